//! Sixteen-lane vectors on every CPU, and the choice of back end at run time.
//!
//! An algorithm is written once over [`Simd`], marked `#[inline(always)]`, and entered through
//! [`vectorised!`], which compiles it for each back end. This module is the only home of `unsafe`.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512;
mod backend;
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod neon;
mod portable;

use std::ops::{Deref, DerefMut};

pub use backend::Backend;
pub(crate) use backend::vectorised;
use bytemuck::{Pod, Zeroable};

/// The number of values in a vector, on every back end.
pub(crate) const LANES: usize = 16;

/// Adding this to a float below 2^22 rounds it to a whole number, and leaves that in the low bits.
const ROUNDER: f32 = 12_582_912.0;

macro_rules! aligned_lanes {
    ($(#[$doc:meta])* $name:ident, $element:ty) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
        #[repr(C, align(64))]
        pub struct $name(pub [$element; LANES]);

        impl Deref for $name {
            type Target = [$element; LANES];
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl DerefMut for $name {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }
    };
}

aligned_lanes!(
    /// A vector of floats in memory, on a cache line of its own.
    Floats,
    f32
);
aligned_lanes!(
    /// A vector of 32-bit words in memory, on a cache line of its own.
    Words,
    i32
);

/// The operations of one back end. Holding a value proves that the CPU has them.
#[allow(missing_docs, reason = "most operations are the scalar ones, lane by lane")]
pub trait Simd: Copy {
    type F: Copy;
    type I: Copy;
    /// How many bytes a word packs for [`Simd::dot`]: four as bytes, or two as 16-bit numbers.
    const BYTES_PER_WORD: usize;
    /// The same for [`Simd::dot_short`].
    const BYTES_PER_SHORT: usize = Self::BYTES_PER_WORD;
    /// Whether there are registers enough for two dozen vectors.
    const MANY_REGISTERS: bool;

    fn splat(self, value: f32) -> Self::F;
    fn add(self, a: Self::F, b: Self::F) -> Self::F;
    fn sub(self, a: Self::F, b: Self::F) -> Self::F;
    fn mul(self, a: Self::F, b: Self::F) -> Self::F;
    fn div(self, a: Self::F, b: Self::F) -> Self::F;
    fn min(self, a: Self::F, b: Self::F) -> Self::F;
    fn max(self, a: Self::F, b: Self::F) -> Self::F;
    fn sqrt(self, a: Self::F) -> Self::F;
    /// `a * b + c`, fused where the CPU can.
    fn mul_add(self, a: Self::F, b: Self::F, c: Self::F) -> Self::F;

    fn splat_word(self, value: i32) -> Self::I;
    fn load_words(self, words: &[i32; LANES]) -> Self::I;
    fn words(self, vector: Self::I) -> Words;
    fn add_words(self, a: Self::I, b: Self::I) -> Self::I;
    fn sub_words(self, a: Self::I, b: Self::I) -> Self::I;
    fn and_words(self, a: Self::I, b: Self::I) -> Self::I;
    fn min_words(self, a: Self::I, b: Self::I) -> Self::I;
    fn max_words(self, a: Self::I, b: Self::I) -> Self::I;
    /// `then` where `a < b`, and `otherwise` elsewhere.
    fn if_less(self, a: Self::I, b: Self::I, then: Self::I, otherwise: Self::I) -> Self::I;
    /// The same for floats. A comparison with NaN gives `otherwise`.
    fn if_below(self, a: Self::F, b: Self::F, then: Self::F, otherwise: Self::F) -> Self::F;
    fn shift_left(self, a: Self::I, bits: Self::I) -> Self::I;
    /// `sum` plus, in each word, the products of `unsigned`'s parts with `signed`'s.
    fn dot(self, sum: Self::I, unsigned: Self::I, signed: Self::I) -> Self::I;
    /// Like [`Simd::dot`] for two signed 16-bit numbers a word on every back end.
    fn dot16(self, sum: Self::I, a: Self::I, b: Self::I) -> Self::I;
    /// Like [`Simd::dot`] for four bytes a word on every back end. No byte may exceed 127.
    fn dot7(self, sum: Self::I, a: Self::I, b: Self::I) -> Self::I;
    /// `a0 b0 a1 b1 ...`, as two vectors.
    fn interleave(self, a: Self::I, b: Self::I) -> [Self::I; 2];
    /// The four columns of a table that has a row for each lane.
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [Self::F; 4];

    /// A bit for each lane, the first lowest, that is set where `a < b`.
    fn less_mask(self, a: Self::I, b: Self::I) -> u16;

    fn to_float(self, a: Self::I) -> Self::F;
    /// The nearest whole number, for values below 2^22.
    fn round(self, a: Self::F) -> Self::I;
    fn to_bits(self, a: Self::F) -> Self::I;
    fn as_float(self, bits: Self::I) -> Self::F;

    #[inline(always)]
    fn load(self, values: &[f32; LANES]) -> Self::F {
        self.as_float(self.load_words(bytemuck::cast_ref(values)))
    }

    #[inline(always)]
    fn floats(self, vector: Self::F) -> Floats {
        bytemuck::cast(self.words(self.to_bits(vector)))
    }

    /// `sum` plus [`Simd::dot7`] of the first pair, less that of the second. Where products must be
    /// widened before they are summed, the difference needs only one widening.
    #[inline(always)]
    fn dot7_difference(self, sum: Self::I, plus: [Self::I; 2], minus: [Self::I; 2]) -> Self::I {
        let less = self.dot7(self.splat_word(0), minus[0], minus[1]);
        self.sub_words(self.dot7(sum, plus[0], plus[1]), less)
    }

    /// The *short* form of numbers that fit in 16 bits, which may take fewer registers. That of
    /// sixteen equal numbers is sixteen equal words.
    #[inline(always)]
    fn shorten(self, a: Self::I) -> Self::I {
        a
    }

    /// Undoes [`Simd::shorten`].
    #[inline(always)]
    fn lengthen(self, short: Self::I) -> Self::I {
        short
    }

    /// Turns words of [`Simd::BYTES_PER_SHORT`] parts into words that [`Simd::dot_short`] takes,
    /// once they are shortened or splatted.
    #[inline(always)]
    fn for_dot_short(self, words: Self::I) -> Self::I {
        words
    }

    /// [`Simd::dot`] in the short form. Where a word has two parts, their products must sum to
    /// within 16 bits. So must the last of a series of sums, though those before it need not.
    #[inline(always)]
    fn dot_short(self, sum: Self::I, unsigned: Self::I, signed: Self::I) -> Self::I {
        self.dot(sum, unsigned, signed)
    }

    /// A sum beyond 16 bits may be cut off there.
    #[inline(always)]
    fn add_short(self, a: Self::I, b: Self::I) -> Self::I {
        self.add_words(a, b)
    }

    #[inline(always)]
    fn min_short(self, a: Self::I, b: Self::I) -> Self::I {
        self.min_words(a, b)
    }

    #[inline(always)]
    fn max_short(self, a: Self::I, b: Self::I) -> Self::I {
        self.max_words(a, b)
    }

    #[inline(always)]
    fn abs(self, a: Self::F) -> Self::F {
        self.as_float(self.and_words(self.to_bits(a), self.splat_word(i32::MAX)))
    }

    /// The sum of the lanes. Every back end adds them in the same order.
    #[inline(always)]
    fn sum(self, vector: Self::F) -> f32 {
        self.fold(
            vector,
            #[inline(always)]
            |a, b| self.add(a, b),
        )
    }

    /// Joins the lanes in pairs until one is left, without leaving the registers.
    #[inline(always)]
    fn fold(self, mut vector: Self::F, join: impl Fn(Self::F, Self::F) -> Self::F) -> f32 {
        for _ in 0..LANES.ilog2() {
            let [low, high] = self.interleave(self.to_bits(vector), self.to_bits(vector));
            vector = join(self.as_float(low), self.as_float(high));
        }
        self.floats(vector)[0]
    }

    /// The lanes in which `values` are above `threshold`, which is not negative.
    #[inline(always)]
    fn above(self, values: Self::F, threshold: f32) -> Lanes {
        Lanes(self.less_mask(self.to_bits(self.splat(threshold)), self.to_bits(values)))
    }

    /// `e^x` for `x <= 0`, to six digits. It stops at 1e-26, well clear of slow subnormal numbers.
    #[inline(always)]
    fn exp(self, x: Self::F) -> Self::F {
        self.exp2(self.mul(self.max(x, self.splat(-60.0)), self.splat(std::f32::consts::LOG2_E)))
    }

    /// `2^power`, to six digits. The power must be within 100 of zero.
    #[inline(always)]
    fn exp2(self, power: Self::F) -> Self::F {
        const POWER_OF_TWO: [f32; 5] =
            [0.009_671_3, 0.055_507_1, 0.240_221_2, std::f32::consts::LN_2, 1.0];
        let rounded = self.add(power, self.splat(ROUNDER));
        let fraction = self.sub(power, self.sub(rounded, self.splat(ROUNDER)));
        let mut result = self.splat(0.001_327_6);
        for coefficient in POWER_OF_TWO {
            result = self.mul_add(result, fraction, self.splat(coefficient));
        }
        let exponent = self.shift_left(self.to_bits(rounded), self.splat_word(23));
        self.as_float(self.add_words(self.to_bits(result), exponent))
    }

    /// The natural logarithm of a positive, normal number, to six digits and alike on every back end.
    #[inline(always)]
    fn ln(self, x: Self::F) -> Self::F {
        // The power of two that leaves a factor between the root of a half and that of two.
        let least = self.to_bits(self.splat(std::f32::consts::FRAC_1_SQRT_2));
        let power =
            self.and_words(self.sub_words(self.to_bits(x), least), self.splat_word(-1 << 23));
        let (factor, one) =
            (self.as_float(self.sub_words(self.to_bits(x), power)), self.splat(1.0));
        let ratio = self.div(self.sub(factor, one), self.add(factor, one));
        let mut series = self.splat(2.0 / 7.0);
        for coefficient in [2.0 / 5.0, 2.0 / 3.0, 2.0] {
            series = self.add(self.mul(series, self.mul(ratio, ratio)), self.splat(coefficient));
        }
        let of_power =
            self.mul(self.to_float(power), self.splat(std::f32::consts::LN_2 / 8_388_608.0));
        self.add(self.mul(series, ratio), of_power)
    }

    /// Exchanges the rows and columns of a square of words.
    #[inline(always)]
    fn transpose(self, square: &mut [Words; LANES]) {
        let mut rows = [self.splat_word(0); LANES];
        for i in 0..LANES {
            rows[i] = self.load_words(&square[i]);
        }
        for _ in 0..LANES.ilog2() {
            let before = rows;
            for i in 0..LANES / 2 {
                [rows[2 * i], rows[2 * i + 1]] = self.interleave(before[i], before[i + LANES / 2]);
            }
        }
        for i in 0..LANES {
            square[i] = self.words(rows[i]);
        }
    }
}

/// A set of lanes, which yields their numbers in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lanes(pub u16);

impl Iterator for Lanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lane as usize)
    }
}

/// Asks for `values[index]` to be brought into the cache, where the CPU takes such hints.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it may be given any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(values.as_ptr().wrapping_add(index).cast());
    }
}

/// The sum of `vectors`, lane by lane.
#[inline(always)]
pub(crate) fn lane_sums<S: Simd>(s: S, vectors: &[Floats]) -> S::F {
    let mut sums = s.splat(0.0);
    for vector in vectors {
        sums = s.add(sums, s.load(vector));
    }
    sums
}

/// The largest value in `vectors`, or 0.
#[inline(always)]
pub(crate) fn largest<S: Simd>(s: S, vectors: &[Floats]) -> f32 {
    let mut largest = s.splat(0.0);
    for vector in vectors {
        largest = s.max(largest, s.load(vector));
    }
    s.fold(
        largest,
        #[inline(always)]
        |a, b| s.max(a, b),
    )
}

/// The whole vectors in `values`, and what is left over with zeros after it.
#[inline(always)]
pub(crate) fn in_vectors(values: &[f32]) -> (&[[f32; LANES]], [f32; LANES]) {
    let ((vectors, rest), mut last) = (values.as_chunks(), [0.0; LANES]);
    last[..rest.len()].copy_from_slice(rest);
    (vectors, last)
}

/// Vectors as one run of floats.
#[inline(always)]
pub(crate) fn flat(vectors: &[Floats]) -> &[f32] {
    bytemuck::cast_slice(vectors)
}

/// Vectors as one run of floats that can be changed.
#[inline(always)]
pub(crate) fn flat_mut(vectors: &mut [Floats]) -> &mut [f32] {
    bytemuck::cast_slice_mut(vectors)
}

/// Makes `vectors` hold `count` vectors of zeros, keeping its memory.
#[inline(always)]
pub(crate) fn reset<T: Zeroable + Clone>(vectors: &mut Vec<T>, count: usize) {
    vectors.clear();
    vectors.resize(count, T::zeroed());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_has_six_digits() {
        for backend in Backend::supported() {
            for x in (0..6000).map(|step| step as f32 * -0.01) {
                let found = vectorised!(backend, |s| s.floats(s.exp(s.splat(x))))[0];
                assert!((found / x.exp() - 1.0).abs() < 1e-5, "{backend:?}: e^{x} is not {found}");
            }
        }
    }

    #[test]
    fn ln_has_six_digits() {
        for backend in Backend::supported() {
            for x in (-6000..6000).map(|step| (step as f32 * 0.01).exp()) {
                let found = vectorised!(backend, |s| s.floats(s.ln(s.splat(x))))[0];
                assert!(
                    (found - x.ln()).abs() <= 1e-6 * x.ln().abs(),
                    "{backend:?}: ln {x} is not {found}"
                );
            }
        }
    }

    #[test]
    fn products_of_any_bytes_are_exact() {
        #[inline(always)]
        fn product<S: Simd>(s: S, unsigned: u8, signed: i8) -> (i32, usize) {
            let spread = |value: i32| match S::BYTES_PER_WORD {
                4 => (value & 0xff).wrapping_mul(0x0101_0101),
                _ => (value & 0xffff).wrapping_mul(0x0001_0001),
            };
            let (a, b) =
                (s.splat_word(spread(unsigned.into())), s.splat_word(spread(signed.into())));
            (s.words(s.dot(s.splat_word(5), a, b))[LANES - 1], S::BYTES_PER_WORD)
        }
        for backend in Backend::supported() {
            for (a, b) in (0..=u8::MAX).flat_map(|a| (i8::MIN..=i8::MAX).map(move |b| (a, b))) {
                let (found, parts) = vectorised!(backend, |s| product(s, a, b));
                assert_eq!(found, 5 + parts as i32 * i32::from(a) * i32::from(b), "{backend:?}");
            }
        }
    }

    #[test]
    fn transpose_exchanges_rows_and_columns() {
        for backend in Backend::supported() {
            let numbered = |across: usize, down: usize| {
                std::array::from_fn(|i| {
                    Words(std::array::from_fn(|j| (i * down + j * across) as i32))
                })
            };
            let mut square = numbered(1, LANES);
            vectorised!(backend, |s| s.transpose(&mut square));
            assert_eq!(square, numbered(LANES, 1));
        }
    }
}
