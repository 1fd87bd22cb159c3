//! How peaked, how even, how fast and how periodic a few seconds of waves are.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use super::windows::{POINTS, RATE};
use crate::simd::{Floats, LANES, Simd, flat};

/// The numbers that describe some waves.
pub const TEXTURE: usize = 17;
/// In mV: about one step of a coarse recorder. It keeps ratios finite on a flat lead.
pub const TINY: f32 = 0.004;
/// The autocorrelation reaches 1.75 s, and the spectrum 16 Hz.
const LAGS: usize = 112;
const BINS: usize = 64;
const BINS_A_HERTZ: usize = 4;
/// In bins: wander, motion and slow rhythms, fibrillation, and its harmonics. QRS complexes have
/// the rest.
const BANDS: [usize; 5] = [0, 6, 12, 28, 52];

/// What the autocorrelation at each lag adds to each bin's share of the power (Blackman and Tukey).
static COSINES: LazyLock<Vec<[Floats; BINS / LANES]>> = LazyLock::new(|| {
    let at_lag = |lag: usize| {
        // Parzen's window, with which no bin is negative.
        let far = lag as f32 / LAGS as f32;
        let taper = 2.0 * (1.0 - far).powi(3) - (1.0 - 2.0 * far).max(0.0).powi(3);
        let weight = taper * if lag == 0 { 2.0 } else { 4.0 } / (RATE * BINS_A_HERTZ) as f32;
        let turns = |bin: usize| (bin as f32 + 0.5) * lag as f32 / (RATE * BINS_A_HERTZ) as f32;
        std::array::from_fn(|vector| {
            Floats(std::array::from_fn(|lane| weight * (TAU * turns(vector * LANES + lane)).cos()))
        })
    };
    (0..LAGS).map(at_lag).collect()
});

/// The mean of a function of `values`, which fill whole vectors.
#[inline(always)]
pub fn mean(values: &[f32], of: impl Fn(f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for vector in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] += of(vector[lane]);
        }
    }
    sums.iter().sum::<f32>() / values.len() as f32
}

/// The root mean square.
#[inline(always)]
pub fn size(waves: &[f32]) -> f32 {
    (mean(waves, |x| x * x) + TINY * TINY).sqrt()
}

/// The logarithm of the kurtosis: 0.4 for a sine, 1.1 for noise, and more for QRS complexes.
#[inline(always)]
pub fn peakedness(waves: &[f32]) -> f32 {
    let power = mean(waves, |x| x * x);
    (mean(waves, |x| (x * x) * (x * x)) / (power * power + 1e-9) + 1e-3).ln().clamp(0.0, 4.0)
}

/// The steps between the `waves`' points, scaled to a size of 1, with zeros after them.
#[inline(always)]
pub fn slopes(waves: &[f32]) -> [f32; POINTS] {
    let mut slopes = [0.0; POINTS];
    for ((slope, before), after) in slopes.iter_mut().zip(waves).zip(&waves[1..]) {
        *slope = after - before;
    }
    let scale = size(&slopes[..waves.len()]).recip();
    slopes.iter_mut().for_each(|slope| *slope *= scale);
    slopes
}

/// Describes whole half seconds of `waves` that have a size of 1.
#[inline(always)]
pub fn texture<S: Simd>(s: S, waves: &[f32]) -> [f32; TEXTURE] {
    let slopes = &slopes(waves)[..waves.len()];
    let likeness = autocorrelation(s, waves);
    let likeness = flat(&likeness);
    let power = spectrum(s, likeness);
    let power = flat(&power);
    let (mut quietest, mut loudest) = (f32::MAX, 0f32);
    for half_second in waves.chunks(RATE / 2) {
        let size = size(half_second);
        (quietest, loudest) = (quietest.min(size), loudest.max(size));
    }
    let peak = (1..BINS).fold(0, |best, bin| if power[bin] > power[best] { bin } else { best });
    let share = |first: usize, stop: usize| power[first..stop.min(BINS)].iter().sum::<f32>();
    let band = |number: usize| share(BANDS[number], BANDS[number + 1]).max(0.0).sqrt();
    let highest = |lags: &[f32]| lags.iter().copied().fold(-1.0, f32::max);
    [
        peakedness(waves),
        peakedness(slopes),
        mean(waves, |x| x * x * x).abs().sqrt(),
        mean(slopes, |slope| f32::from(slope.abs() < 0.3)),
        mean(waves, f32::abs),
        (quietest / loudest).ln(),
        (peak as f32 / BINS_A_HERTZ as f32 + 1.0).ln(),
        share(peak.saturating_sub(BINS_A_HERTZ), peak + BINS_A_HERTZ + 1),
        (mean(likeness, |x| x * x) + 1e-3).ln(),
        // From 500 down to 100 a minute, and slower.
        highest(&likeness[8..39]),
        highest(&likeness[39..100]),
        likeness[..20].iter().copied().fold(1.0, f32::min),
        band(0),
        band(1),
        band(2),
        band(3),
        (1.0 - share(0, BANDS[4])).max(0.0).sqrt(),
    ]
}

#[inline(always)]
fn autocorrelation<S: Simd>(s: S, waves: &[f32]) -> [Floats; LAGS / LANES] {
    let mut padded = [0.0; POINTS + LAGS];
    padded[..waves.len()].copy_from_slice(waves);
    let mut sums = [s.splat(0.0); LAGS / LANES];
    for (point, later) in waves.iter().zip(padded.windows(LAGS)) {
        for (sum, later) in sums.iter_mut().zip(later.as_chunks().0) {
            *sum = s.mul_add(s.splat(*point), s.load(later), *sum);
        }
    }
    let mut likeness = [Floats::default(); LAGS / LANES];
    for (likeness, sum) in likeness.iter_mut().zip(sums) {
        *likeness = s.floats(s.div(sum, s.splat(waves.len() as f32)));
    }
    likeness
}

#[inline(always)]
fn spectrum<S: Simd>(s: S, likeness: &[f32]) -> [Floats; BINS / LANES] {
    let mut sums = [s.splat(0.0); BINS / LANES];
    for (likeness, cosines) in likeness.iter().zip(&*COSINES) {
        for (sum, cosines) in sums.iter_mut().zip(cosines) {
            *sum = s.mul_add(s.splat(*likeness), s.load(cosines), *sum);
        }
    }
    let mut power = [Floats::default(); BINS / LANES];
    for (power, sum) in power.iter_mut().zip(sums) {
        *power = s.floats(sum);
    }
    power
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::simd::{Backend, vectorised};
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn the_autocorrelation_is_the_naive_one(waves in prop::collection::vec(-2f32..2.0, 128)) {
            for backend in Backend::supported() {
                let found = vectorised!(backend, |s| autocorrelation(s, &waves));
                for (lag, found) in flat(&found).iter().enumerate() {
                    let sum: f32 = waves.iter().zip(&waves[lag..]).map(|(a, b)| a * b).sum();
                    prop_assert!((found - sum / 128.0).abs() < 1e-5);
                }
            }
        }

        #[test]
        fn a_sine_has_its_power_at_its_frequency(hertz in 4f32..6.0) {
            let sine = |point| 2f32.sqrt() * (TAU * hertz * point as f32 / RATE as f32).sin();
            let waves: Vec<f32> = (0..POINTS).map(sine).collect();
            for backend in Backend::supported() {
                let found = vectorised!(backend, |s| texture(s, &waves));
                prop_assert!((found[0] - 1.5f32.ln()).abs() < 0.03);
                prop_assert!((found[6].exp() - 1.0 - hertz).abs() < 0.3);
                prop_assert!(found[7] > 0.9 && (found[14] - 1.0).abs() < 0.05);
            }
        }
    }
}
