//! The back end for AVX-512 with VNNI: a vector is one register.

use std::arch::x86_64::*;

use super::{LANES, Simd, Words};

/// Proof that the CPU has these instructions: only [`Avx512::detect`] makes one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vnni")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    /// Runs `work` in a function that is compiled for these instructions.
    #[inline(always)]
    pub(crate) fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,bmi1,popcnt")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the CPU has the features.
        unsafe { enabled(work) }
    }
}

macro_rules! one_register {
    ($($name:ident($($argument:ident: $input:ident),+) -> $output:ident = $value:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::$input),+) -> Self::$output {
            // SAFETY: `self` proves that the CPU has the instruction, and it touches no memory.
            unsafe { $value }
        }
    )+};
}

impl Simd for Avx512 {
    type F = __m512;
    type I = __m512i;
    const BYTES_PER_WORD: usize = 4;
    const MANY_REGISTERS: bool = true;

    one_register! {
        add(a: F, b: F) -> F = _mm512_add_ps(a, b);
        sub(a: F, b: F) -> F = _mm512_sub_ps(a, b);
        mul(a: F, b: F) -> F = _mm512_mul_ps(a, b);
        div(a: F, b: F) -> F = _mm512_div_ps(a, b);
        min(a: F, b: F) -> F = _mm512_min_ps(a, b);
        max(a: F, b: F) -> F = _mm512_max_ps(a, b);
        sqrt(a: F) -> F = _mm512_sqrt_ps(a);
        mul_add(a: F, b: F, c: F) -> F = _mm512_fmadd_ps(a, b, c);
        add_words(a: I, b: I) -> I = _mm512_add_epi32(a, b);
        sub_words(a: I, b: I) -> I = _mm512_sub_epi32(a, b);
        and_words(a: I, b: I) -> I = _mm512_and_si512(a, b);
        min_words(a: I, b: I) -> I = _mm512_min_epi32(a, b);
        max_words(a: I, b: I) -> I = _mm512_max_epi32(a, b);
        shift_left(a: I, bits: I) -> I = _mm512_sllv_epi32(a, bits);
        to_float(a: I) -> F = _mm512_cvtepi32_ps(a);
        round(a: F) -> I = _mm512_cvtps_epi32(a);
        to_bits(a: F) -> I = _mm512_castps_si512(a);
        as_float(bits: I) -> F = _mm512_castsi512_ps(bits);
        if_less(a: I, b: I, then: I, otherwise: I) -> I =
            _mm512_mask_blend_epi32(_mm512_cmplt_epi32_mask(a, b), otherwise, then);
        if_below(a: F, b: F, then: F, otherwise: F) -> F =
            _mm512_mask_blend_ps(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b), otherwise, then);
        dot(sum: I, unsigned: I, signed: I) -> I = _mm512_dpbusd_epi32(sum, unsigned, signed);
        dot16(sum: I, a: I, b: I) -> I = _mm512_dpwssd_epi32(sum, a, b);
        dot7(sum: I, a: I, b: I) -> I = _mm512_dpbusd_epi32(sum, a, b);
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::F {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm512_set1_ps(value) }
    }

    #[inline(always)]
    fn splat_word(self, value: i32) -> Self::I {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm512_set1_epi32(value) }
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
        let low = self.load_words(&[0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23]);
        let high = self.add_words(low, self.splat_word(8));
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { [_mm512_permutex2var_epi32(a, low, b), _mm512_permutex2var_epi32(a, high, b)] }
    }

    #[inline(always)]
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [Self::F; 4] {
        // SAFETY: `self` proves that the CPU has the instructions.
        unsafe {
            let mut fours = [_mm512_setzero_ps(); 4];
            for (row, four) in fours.iter_mut().enumerate() {
                *four = _mm512_castps128_ps512(bytemuck::cast(*rows[row]));
                *four = _mm512_insertf32x4::<1>(*four, bytemuck::cast(*rows[row + 4]));
                *four = _mm512_insertf32x4::<2>(*four, bytemuck::cast(*rows[row + 8]));
                *four = _mm512_insertf32x4::<3>(*four, bytemuck::cast(*rows[row + 12]));
            }
            let [a, b, c, d] = fours;
            let low = (_mm512_unpacklo_ps(a, c), _mm512_unpacklo_ps(b, d));
            let high = (_mm512_unpackhi_ps(a, c), _mm512_unpackhi_ps(b, d));
            [
                _mm512_unpacklo_ps(low.0, low.1),
                _mm512_unpackhi_ps(low.0, low.1),
                _mm512_unpacklo_ps(high.0, high.1),
                _mm512_unpackhi_ps(high.0, high.1),
            ]
        }
    }

    #[inline(always)]
    fn less_mask(self, a: Self::I, b: Self::I) -> u16 {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { _mm512_cmplt_epi32_mask(a, b) }
    }
}
