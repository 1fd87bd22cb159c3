//! The back ends for 64-bit Arm, without and with its dot products: a vector is four registers.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use super::{LANES, Simd, Words};

/// Proof that the CPU has NEON, and with `DOT` its dot products: only [`Neon::detect`] makes one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neon<const DOT: bool>(());

impl<const DOT: bool> Neon<DOT> {
    pub(super) fn detect() -> Option<Self> {
        let present = is_aarch64_feature_detected!("neon")
            && (!DOT || is_aarch64_feature_detected!("dotprod"));
        present.then_some(Self(()))
    }
}

impl Neon<true> {
    /// Runs `work` in a function that is compiled for these instructions.
    #[inline(always)]
    pub(crate) fn enable<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "dotprod")]
        fn enabled<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: `self` proves that the CPU has the feature.
        unsafe { enabled(work) }
    }
}

/// `sum` plus, in each word, the products of the signed bytes. Its intrinsic is not yet stable.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sum: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
    // SAFETY: the function is compiled for the instruction, which touches only these registers.
    unsafe {
        asm!(
            "sdot {sum:v}.4s, {a:v}.16b, {b:v}.16b",
            sum = inout(vreg) sum,
            a = in(vreg) a,
            b = in(vreg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sum
}

macro_rules! four_registers {
    ($($name:ident($($argument:ident: $input:ident),+) -> $output:ident = $value:expr;)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::$input),+) -> Self::$output {
            // SAFETY: `self` proves that the CPU has the instructions, and they touch no memory.
            unsafe {
                [
                    { $(let $argument = $argument[0];)+ $value },
                    { $(let $argument = $argument[1];)+ $value },
                    { $(let $argument = $argument[2];)+ $value },
                    { $(let $argument = $argument[3];)+ $value },
                ]
            }
        }
    )+};
}

impl<const DOT: bool> Simd for Neon<DOT> {
    type F = [float32x4_t; 4];
    type I = [int32x4_t; 4];
    const BYTES_PER_WORD: usize = if DOT { 4 } else { 2 };
    const MANY_REGISTERS: bool = false;

    four_registers! {
        add(a: F, b: F) -> F = vaddq_f32(a, b);
        sub(a: F, b: F) -> F = vsubq_f32(a, b);
        mul(a: F, b: F) -> F = vmulq_f32(a, b);
        div(a: F, b: F) -> F = vdivq_f32(a, b);
        // Arm's own minimum and maximum treat NaN and -0 otherwise than the other back ends do.
        min(a: F, b: F) -> F = vbslq_f32(vcltq_f32(a, b), a, b);
        max(a: F, b: F) -> F = vbslq_f32(vcgtq_f32(a, b), a, b);
        sqrt(a: F) -> F = vsqrtq_f32(a);
        mul_add(a: F, b: F, c: F) -> F = vfmaq_f32(c, a, b);
        add_words(a: I, b: I) -> I = vaddq_s32(a, b);
        sub_words(a: I, b: I) -> I = vsubq_s32(a, b);
        and_words(a: I, b: I) -> I = vandq_s32(a, b);
        min_words(a: I, b: I) -> I = vminq_s32(a, b);
        max_words(a: I, b: I) -> I = vmaxq_s32(a, b);
        shift_left(a: I, bits: I) -> I = vshlq_s32(a, bits);
        to_float(a: I) -> F = vcvtq_f32_s32(a);
        round(a: F) -> I = vcvtnq_s32_f32(a);
        to_bits(a: F) -> I = vreinterpretq_s32_f32(a);
        as_float(bits: I) -> F = vreinterpretq_f32_s32(bits);
        if_less(a: I, b: I, then: I, otherwise: I) -> I = vbslq_s32(vcltq_s32(a, b), then, otherwise);
        if_below(a: F, b: F, then: F, otherwise: F) -> F = vbslq_f32(vcltq_f32(a, b), then, otherwise);
        dot(sum: I, unsigned: I, signed: I) -> I = if DOT {
            // Both sides must be signed, so 128 is taken off one and its product is put back.
            let minus_128 = vreinterpretq_s32_s8(vdupq_n_s8(i8::MIN));
            let sum = vsubq_s32(sum, sdot(vdupq_n_s32(0), minus_128, signed));
            sdot(sum, veorq_s32(unsigned, minus_128), signed)
        } else {
            // A product of two bytes fits in sixteen bits.
            vpadalq_s16(sum, vmulq_s16(vreinterpretq_s16_s32(unsigned), vreinterpretq_s16_s32(signed)))
        };
        dot16(sum: I, a: I, b: I) -> I = {
            let (a, b) = (vreinterpretq_s16_s32(a), vreinterpretq_s16_s32(b));
            let low = vmull_s16(vget_low_s16(a), vget_low_s16(b));
            vaddq_s32(sum, vpaddq_s32(low, vmull_high_s16(a, b)))
        };
        dot7(sum: I, a: I, b: I) -> I = if DOT {
            sdot(sum, a, b)
        } else {
            // Two products of seven-bit numbers fit in sixteen bits.
            let (a, b) = (vreinterpretq_s8_s32(a), vreinterpretq_s8_s32(b));
            let low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
            vpadalq_s16(sum, vpaddq_s16(low, vmull_high_s8(a, b)))
        };
    }

    #[inline(always)]
    fn splat(self, value: f32) -> Self::F {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { [vdupq_n_f32(value); 4] }
    }

    #[inline(always)]
    fn splat_word(self, value: i32) -> Self::I {
        // SAFETY: `self` proves that the CPU has the instruction.
        unsafe { [vdupq_n_s32(value); 4] }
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
        for quarter in 0..4 {
            let (a, b) = (a[quarter], b[quarter]);
            // SAFETY: `self` proves that the CPU has the instructions.
            result[quarter / 2].as_chunks_mut().0[quarter % 2] =
                unsafe { [vzip1q_s32(a, b), vzip2q_s32(a, b)] };
        }
        result
    }

    #[inline(always)]
    fn columns(self, rows: [&[f32; 4]; LANES]) -> [Self::F; 4] {
        let [mut first, mut second, mut third, mut fourth] = [self.splat(0.0); 4];
        for quarter in 0..4 {
            let row = |number: usize| bytemuck::cast::<_, float32x4_t>(*rows[4 * quarter + number]);
            // SAFETY: `self` proves that the CPU has the instructions.
            unsafe {
                let (even, odd) = (vzipq_f32(row(0), row(2)), vzipq_f32(row(1), row(3)));
                float32x4x2_t(first[quarter], second[quarter]) = vzipq_f32(even.0, odd.0);
                float32x4x2_t(third[quarter], fourth[quarter]) = vzipq_f32(even.1, odd.1);
            }
        }
        [first, second, third, fourth]
    }

    #[inline(always)]
    fn less_mask(self, a: Self::I, b: Self::I) -> u16 {
        let bits = self.load_words(&std::array::from_fn(|lane| 1 << lane));
        let [a, b, c, d] = self.if_less(a, b, bits, self.splat_word(0));
        // SAFETY: `self` proves that the CPU has the instructions.
        unsafe { vaddvq_s32(vorrq_s32(vorrq_s32(a, b), vorrq_s32(c, d))) as u16 }
    }
}
