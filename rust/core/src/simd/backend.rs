//! Which back end runs.

use std::sync::OnceLock;

#[cfg(target_arch = "aarch64")]
use super::neon::Neon;
use super::portable::Portable;
use super::{LANES, Simd, Words};
#[cfg(target_arch = "x86_64")]
use super::{avx2::Avx2, avx512::Avx512};

/// A set of instructions that this CPU has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Backend {
    /// Plain Rust, for any CPU.
    Portable(Portable),
    /// AVX2 with FMA.
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2<false>),
    /// AVX2 with AVX-VNNI.
    #[cfg(target_arch = "x86_64")]
    Avx2Vnni(Avx2<true>),
    /// AVX-512 with VNNI.
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    /// NEON, which every 64-bit Arm CPU has.
    #[cfg(target_arch = "aarch64")]
    Neon(Neon<false>),
    /// NEON with its dot products.
    #[cfg(target_arch = "aarch64")]
    NeonDot(Neon<true>),
}

/// Evaluates `body` with `simd` bound to the back end, compiled for its instructions.
macro_rules! vectorised {
    ($backend:expr, |$simd:ident| $body:expr) => {
        match $backend {
            $crate::simd::Backend::Portable($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx2($simd) => $simd.enable(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx2Vnni($simd) => $simd.enable(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Backend::Avx512($simd) => $simd.enable(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Backend::Neon($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Backend::NeonDot($simd) => $simd.enable(
                #[inline(always)]
                || $body,
            ),
        }
    };
}
pub(crate) use vectorised;

impl Backend {
    const PORTABLE: Self = Self::Portable(Portable);

    /// Every back end that this CPU can run, fastest first.
    pub fn supported() -> Vec<Self> {
        let candidates = [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Self::Avx2Vnni),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            Neon::detect().map(Self::NeonDot),
            #[cfg(target_arch = "aarch64")]
            Neon::detect().map(Self::Neon),
            Some(Self::PORTABLE),
        ];
        candidates.into_iter().flatten().collect()
    }

    /// The back end in use: the one that `HTMRS_SIMD` names, or else the fastest.
    ///
    /// A back end may reach a kind of CPU that it never ran on, so it must first agree with the
    /// portable one.
    pub fn current() -> Self {
        static CHOSEN: OnceLock<Backend> = OnceLock::new();
        *CHOSEN.get_or_init(|| {
            let wanted = std::env::var("HTMRS_SIMD").unwrap_or_default();
            let mut sound = Self::supported();
            sound.retain(|backend| backend.fingerprint() == Self::PORTABLE.fingerprint());
            let named = sound.iter().find(|backend| backend.name().eq_ignore_ascii_case(&wanted));
            *named.unwrap_or(&sound[0])
        })
    }

    /// `"avx512"`, `"avx2-vnni"`, `"avx2"`, `"neon-dot"`, `"neon"` or `"portable"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2Vnni(_) => "avx2-vnni",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            #[cfg(target_arch = "aarch64")]
            Self::NeonDot(_) => "neon-dot",
        }
    }

    fn fingerprint(self) -> [Words; 12] {
        vectorised!(self, |simd| use_every_operation(simd))
    }
}

#[inline(always)]
fn use_every_operation<S: Simd>(s: S) -> [Words; 12] {
    let ramp = |start: i32, step: i32| -> [i32; LANES] {
        std::hint::black_box(std::array::from_fn(|lane| start + step * lane as i32))
    };
    let (a, b) = (s.load_words(&ramp(255, -17)), s.load_words(&ramp(1, 8)));
    let (x, y) = (s.to_float(a), s.to_float(b));
    let [extreme, short_extreme] =
        [S::BYTES_PER_WORD, S::BYTES_PER_SHORT].map(|parts| if parts == 4 { 0x80 } else { 0xff80 });
    let bytes = s.load_words(&ramp(0x7f7f_7f7f, -0x0102_0304));
    let [low, high] = s.interleave(a, b);
    let table = [0, 20, 50, 90].map(|start| s.floats(s.to_float(s.load_words(&ramp(start, 1)))));
    let rows = super::flat(&table).as_chunks().0;
    let columns = s.columns(std::array::from_fn(|lane| &rows[lane]));
    let nan = s.splat(std::hint::black_box(f32::NAN));
    let factors = [s.shorten(s.for_dot_short(a)), s.for_dot_short(s.splat_word(short_extreme))];
    let (short, other) = (s.dot_short(s.shorten(b), factors[0], factors[1]), s.shorten(high));
    [
        s.words(s.lengthen(s.add_short(s.min_short(short, other), s.max_short(short, other)))),
        s.words(s.to_bits(
            s.div(s.sub(columns[0], s.sqrt(columns[1])), s.mul_add(columns[2], y, columns[3])),
        )),
        s.words(s.and_words(bytes, s.to_bits(s.if_below(x, y, s.abs(s.sub(x, y)), x)))),
        s.words(s.to_bits(s.if_below(nan, y, y, s.add(s.min(nan, x), s.max(nan, y))))),
        s.words(s.dot(s.dot16(b, a, s.splat_word(-3)), a, s.splat_word(extreme))),
        s.words(s.dot7(s.splat_word(s.less_mask(a, b).into()), bytes, bytes)),
        s.words(s.if_less(a, b, low, high)),
        s.words(s.sub_words(s.min_words(a, b), s.max_words(low, high))),
        s.words(s.add_words(s.shift_left(b, s.splat_word(9)), s.round(s.sqrt(y)))),
        s.words(s.to_bits(s.mul_add(x, y, s.sub(x, y)))),
        s.words(s.to_bits(s.div(s.sqrt(x), s.add(x, y)))),
        s.words(s.to_bits(s.mul(s.min(x, y), s.max(x, s.splat(100.0))))),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_back_end_agrees_with_the_portable_one() {
        for backend in Backend::supported() {
            assert_eq!(backend.fingerprint(), Backend::PORTABLE.fingerprint(), "{backend:?}");
        }
    }
}
