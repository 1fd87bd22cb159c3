//! The back end for any CPU: loops over arrays, which the compiler vectorises as it can.

use super::{LANES, ROUNDER, Simd, Words};

/// The back end that needs no special instructions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Portable;

macro_rules! lane_by_lane {
    ($($name:ident($($argument:ident: $input:ident),+) -> $output:ident = $value:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::$input),+) -> Self::$output {
            let mut result = Self::$output::default();
            for lane in 0..LANES {
                $(let $argument = $argument[lane];)+
                result[lane] = $value;
            }
            result
        }
    )+};
}

impl Simd for Portable {
    type F = [f32; LANES];
    type I = [i32; LANES];
    const BYTES_PER_WORD: usize = 2;
    const MANY_REGISTERS: bool = false;

    lane_by_lane! {
        add(a: F, b: F) -> F = a + b;
        sub(a: F, b: F) -> F = a - b;
        mul(a: F, b: F) -> F = a * b;
        div(a: F, b: F) -> F = a / b;
        min(a: F, b: F) -> F = if a < b { a } else { b };
        max(a: F, b: F) -> F = if a > b { a } else { b };
        sqrt(a: F) -> F = a.sqrt();
        mul_add(a: F, b: F, c: F) -> F = a * b + c;
        add_words(a: I, b: I) -> I = a.wrapping_add(b);
        sub_words(a: I, b: I) -> I = a.wrapping_sub(b);
        and_words(a: I, b: I) -> I = a & b;
        min_words(a: I, b: I) -> I = a.min(b);
        max_words(a: I, b: I) -> I = a.max(b);
        if_less(a: I, b: I, then: I, otherwise: I) -> I = if a < b { then } else { otherwise };
        if_below(a: F, b: F, then: F, otherwise: F) -> F = if a < b { then } else { otherwise };
        shift_left(a: I, bits: I) -> I = a << bits;
        to_float(a: I) -> F = a as f32;
        round(a: F) -> I = (a + ROUNDER).to_bits() as i32 - ROUNDER.to_bits() as i32;
        to_bits(a: F) -> I = a.to_bits() as i32;
        as_float(bits: I) -> F = f32::from_bits(bits as u32);
    }

    #[inline(always)]
    fn dot(self, mut sum: Self::I, unsigned: Self::I, signed: Self::I) -> Self::I {
        // A product of two bytes fits in sixteen bits, and those multiply quickly.
        let [mut products, signed]: [[i16; 2 * LANES]; 2] = bytemuck::cast([unsigned, signed]);
        products.iter_mut().zip(signed).for_each(|(product, factor)| *product *= factor);
        for (sum, pair) in sum.iter_mut().zip(bytemuck::cast::<_, Self::I>(products)) {
            *sum += (pair << 16 >> 16) + (pair >> 16);
        }
        sum
    }

    #[inline(always)]
    fn dot16(self, mut sum: Self::I, a: Self::I, b: Self::I) -> Self::I {
        let [a, b]: [[i16; 2 * LANES]; 2] = bytemuck::cast([a, b]);
        for lane in 0..LANES {
            sum[lane] += i32::from(a[2 * lane]) * i32::from(b[2 * lane])
                + i32::from(a[2 * lane + 1]) * i32::from(b[2 * lane + 1]);
        }
        sum
    }

    #[inline(always)]
    fn dot7(self, mut sum: Self::I, a: Self::I, b: Self::I) -> Self::I {
        // Two products of seven-bit numbers fit in sixteen bits, and those multiply quickly.
        let [mut pairs, b]: [[u16; 2 * LANES]; 2] = bytemuck::cast([a, b]);
        for (a, b) in pairs.iter_mut().zip(b) {
            *a = (*a & 0xff) * (b & 0xff) + (*a >> 8) * (b >> 8);
        }
        for (sum, pairs) in sum.iter_mut().zip(bytemuck::cast::<_, Self::I>(pairs)) {
            *sum += (pairs & 0xffff) + (pairs >> 16);
        }
        sum
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::F {
        [value; LANES]
    }

    #[inline(always)]
    fn splat_word(self, value: i32) -> Self::I {
        [value; LANES]
    }

    #[inline(always)]
    fn load_words(self, words: &[i32; LANES]) -> Self::I {
        *words
    }

    #[inline(always)]
    fn words(self, vector: Self::I) -> Words {
        Words(vector)
    }

    #[inline(always)]
    fn interleave(self, a: Self::I, b: Self::I) -> [Self::I; 2] {
        let mut pairs = [[0; 2]; LANES];
        for lane in 0..LANES {
            pairs[lane] = [a[lane], b[lane]];
        }
        bytemuck::cast(pairs)
    }

    #[inline(always)]
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [Self::F; 4] {
        std::array::from_fn(|column| rows.map(|row| row[column]))
    }

    #[inline(always)]
    fn less_mask(self, a: Self::I, b: Self::I) -> u16 {
        (0..LANES).fold(0, |mask, lane| mask | u16::from(a[lane] < b[lane]) << lane)
    }
}
