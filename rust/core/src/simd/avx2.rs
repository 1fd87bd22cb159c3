//! The back ends for AVX2 with FMA, with and without AVX-VNNI: a vector is two registers.

use std::arch::x86_64::*;

use super::{LANES, Simd, Words};

/// Picks bytes 0 and 2 of each word, for each half of it.
const BOTH_BYTES_TWICE: __m256i =
    bytemuck::must_cast([[0x0200_0200, 0x0604_0604, 0x0a08_0a08, 0x0e0c_0e0c]; 2]);

/// Proof that the CPU has these instructions: only [`Avx2::detect`] makes one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Avx2<const VNNI: bool>(());

impl<const VNNI: bool> Avx2<VNNI> {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
            && (!VNNI || is_x86_feature_detected!("avxvnni"));
        present.then_some(Self(()))
    }

    /// Runs `work` in a function that is compiled for these instructions.
    #[inline(always)]
    pub(crate) fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,fma,bmi1,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        #[target_feature(enable = "avx2,fma,bmi1,popcnt,avxvnni")]
        fn with_vnni<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the CPU has the features.
        unsafe { if VNNI { with_vnni(work) } else { enabled(work) } }
    }
}

macro_rules! two_registers {
    ($($name:ident($($argument:ident: $input:ident),+) -> $output:ident = $value:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::$input),+) -> Self::$output {
            // SAFETY: `self` proves that the CPU has the instruction, and it touches no memory.
            unsafe {
                [
                    { $(let $argument = $argument[0];)+ $value },
                    { $(let $argument = $argument[1];)+ $value },
                ]
            }
        }
    )+};
}

/// A short vector is one register: the low half of each word has one of the first eight lanes,
/// and the high half one of the last.
macro_rules! short {
    ($($name:ident($($argument:ident),+) = $value:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::I),+) -> Self::I {
            $(let $argument = $argument[0];)+
            // SAFETY: `self` proves that the CPU has the instruction, and it touches no memory.
            [unsafe { $value }; 2]
        }
    )+};
}

impl<const VNNI: bool> Simd for Avx2<VNNI> {
    type F = [__m256; 2];
    type I = [__m256i; 2];
    // The older instruction for bytes saturates unless one side has only seven bits.
    const BYTES_PER_WORD: usize = if VNNI { 4 } else { 2 };
    const BYTES_PER_SHORT: usize = 2;
    const MANY_REGISTERS: bool = false;

    two_registers! {
        add(a: F, b: F) -> F = _mm256_add_ps(a, b);
        sub(a: F, b: F) -> F = _mm256_sub_ps(a, b);
        mul(a: F, b: F) -> F = _mm256_mul_ps(a, b);
        div(a: F, b: F) -> F = _mm256_div_ps(a, b);
        min(a: F, b: F) -> F = _mm256_min_ps(a, b);
        max(a: F, b: F) -> F = _mm256_max_ps(a, b);
        sqrt(a: F) -> F = _mm256_sqrt_ps(a);
        mul_add(a: F, b: F, c: F) -> F = _mm256_fmadd_ps(a, b, c);
        add_words(a: I, b: I) -> I = _mm256_add_epi32(a, b);
        sub_words(a: I, b: I) -> I = _mm256_sub_epi32(a, b);
        and_words(a: I, b: I) -> I = _mm256_and_si256(a, b);
        min_words(a: I, b: I) -> I = _mm256_min_epi32(a, b);
        max_words(a: I, b: I) -> I = _mm256_max_epi32(a, b);
        shift_left(a: I, bits: I) -> I = _mm256_sllv_epi32(a, bits);
        to_float(a: I) -> F = _mm256_cvtepi32_ps(a);
        round(a: F) -> I = _mm256_cvtps_epi32(a);
        to_bits(a: F) -> I = _mm256_castps_si256(a);
        as_float(bits: I) -> F = _mm256_castsi256_ps(bits);
        if_less(a: I, b: I, then: I, otherwise: I) -> I =
            _mm256_blendv_epi8(otherwise, then, _mm256_cmpgt_epi32(b, a));
        if_below(a: F, b: F, then: F, otherwise: F) -> F =
            _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps::<_CMP_LT_OQ>(a, b));
        dot(sum: I, a: I, b: I) -> I = match VNNI {
            true => _mm256_dpbusd_avx_epi32(sum, a, b),
            false => _mm256_add_epi32(sum, _mm256_madd_epi16(a, b)),
        };
        dot16(sum: I, a: I, b: I) -> I = match VNNI {
            true => _mm256_dpwssd_avx_epi32(sum, a, b),
            false => _mm256_add_epi32(sum, _mm256_madd_epi16(a, b)),
        };
        dot7(sum: I, a: I, b: I) -> I = match VNNI {
            true => _mm256_dpbusd_avx_epi32(sum, a, b),
            false => _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1))),
        };
        for_dot_short(words: I) -> I = _mm256_shuffle_epi8(words, BOTH_BYTES_TWICE);
    }

    short! {
        dot_short(sum, a, b) = _mm256_add_epi16(sum, _mm256_maddubs_epi16(a, b));
        add_short(a, b) = _mm256_adds_epi16(a, b);
        min_short(a, b) = _mm256_min_epi16(a, b);
        max_short(a, b) = _mm256_max_epi16(a, b);
    }

    #[inline(always)]
    fn shorten(self, a: Self::I) -> Self::I {
        // SAFETY: `self` proves that the CPU has the instructions.
        [unsafe { _mm256_blend_epi16::<0b1010_1010>(a[0], _mm256_slli_epi32::<16>(a[1])) }; 2]
    }

    #[inline(always)]
    fn lengthen(self, short: Self::I) -> Self::I {
        // SAFETY: `self` proves that the CPU has the instructions.
        unsafe {
            let low = _mm256_slli_epi32::<16>(short[0]);
            [_mm256_srai_epi32::<16>(low), _mm256_srai_epi32::<16>(short[0])]
        }
    }

    #[inline(always)]
    fn dot7_difference(
        self,
        mut sum: Self::I,
        [a, b]: [Self::I; 2],
        [c, d]: [Self::I; 2],
    ) -> Self::I {
        for half in 0..2 {
            // SAFETY: `self` proves that the CPU has the instructions.
            sum[half] = unsafe {
                let pairs = _mm256_sub_epi16(
                    _mm256_maddubs_epi16(a[half], b[half]),
                    _mm256_maddubs_epi16(c[half], d[half]),
                );
                _mm256_add_epi32(sum[half], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
            };
        }
        sum
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::F {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { [_mm256_set1_ps(value); 2] }
    }

    #[inline(always)]
    fn splat_word(self, value: i32) -> Self::I {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { [_mm256_set1_epi32(value); 2] }
    }

    #[inline(always)]
    fn load_words(self, words: &[i32; LANES]) -> Self::I {
        bytemuck::cast(*words)
    }

    #[inline(always)]
    fn words(self, vector: Self::I) -> Words {
        bytemuck::cast(vector)
    }

    #[inline(always)]
    fn interleave(self, a: Self::I, b: Self::I) -> [Self::I; 2] {
        let mut result = [a; 2];
        for half in 0..2 {
            // SAFETY: `self` proves that the CPU has the instructions.
            result[half] = unsafe {
                let low = _mm256_unpacklo_epi32(a[half], b[half]);
                let high = _mm256_unpackhi_epi32(a[half], b[half]);
                [
                    _mm256_permute2x128_si256::<0x20>(low, high),
                    _mm256_permute2x128_si256::<0x31>(low, high),
                ]
            };
        }
        result
    }

    #[inline(always)]
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [Self::F; 4] {
        let [mut first, mut second, mut third, mut fourth] = [self.splat(0.0); 4];
        for half in 0..2 {
            // SAFETY: `self` proves that the CPU has the instructions.
            unsafe {
                let mut pairs = [_mm256_setzero_ps(); 4];
                for (pair, row) in pairs.iter_mut().zip(8 * half..) {
                    *pair =
                        _mm256_set_m128(bytemuck::cast(*rows[row + 4]), bytemuck::cast(*rows[row]));
                }
                let [a, b, c, d] = pairs;
                let low = (_mm256_unpacklo_ps(a, c), _mm256_unpacklo_ps(b, d));
                let high = (_mm256_unpackhi_ps(a, c), _mm256_unpackhi_ps(b, d));
                first[half] = _mm256_unpacklo_ps(low.0, low.1);
                second[half] = _mm256_unpackhi_ps(low.0, low.1);
                third[half] = _mm256_unpacklo_ps(high.0, high.1);
                fourth[half] = _mm256_unpackhi_ps(high.0, high.1);
            }
        }
        [first, second, third, fourth]
    }

    #[inline(always)]
    fn less_mask(self, a: Self::I, b: Self::I) -> u16 {
        // SAFETY: `self` proves that the CPU has the instructions.
        unsafe {
            let low = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(b[0], a[0])));
            let high = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(b[1], a[1])));
            (low | high << 8) as u16
        }
    }
}
