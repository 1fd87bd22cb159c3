//! The segment of signal around each R peak: smoothed, centred on the QRS complex, and resampled.

use serde::Deserialize;

use crate::simd::{Backend, Floats, LANES, Simd, flat, reset, vectorised};
use crate::{Result, Rows, ensure, threads};

/// Segments in a task: enough to outweigh handing it to another thread.
const SEGMENTS_A_TASK: usize = 128;
/// Times that a centre moves to the middle of the change around it. Empirical.
const CENTRINGS: usize = 3;
/// A channel whose background is quieter than this share of its burst has no more say for it.
/// Empirical.
const QUIET: f32 = 0.15;
/// The most samples of the signal that one segment may draw on, in each channel: a limit on memory.
const MAX_SPAN: f32 = 1e6;

/// How segments are cut. Distances count the signal's own samples.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Segmenter {
    /// A segment's points before its centre.
    pub before: usize,
    /// All its points.
    pub length: usize,
    /// The distance between two points.
    pub spacing: f32,
    /// Half the width of the Hann window that smooths the signal.
    pub blur: f32,
    /// How far around a centre change pulls at it, and how far from its R peak it may move.
    pub reach: f32,
}

/// The surroundings of one R peak, with the channels interleaved.
#[derive(Default)]
struct Span {
    filled: Vec<f32>,
    smooth: Vec<Floats>,
    change: Vec<f32>,
}

impl Segmenter {
    /// Writes a segment for each R peak, channel after channel, and how far its centre moved.
    ///
    /// `signal` has a row for each sample. A point in a gap or beyond either end is NaN.
    pub fn cut(
        &self,
        signal: Rows<f32>,
        r_peaks: &[i64],
        segments: &mut [f32],
        shifts: &mut [f32],
    ) -> Result<()> {
        let sizes = [self.length as f32 * self.spacing, self.blur, self.reach];
        ensure!(
            self.before < self.length && sizes.iter().all(|&size| size > 0.0 && size <= MAX_SPAN),
            "cannot cut segments as {self:?}"
        );
        let (size, taps) = (signal.width() * self.length, self.taps());
        ensure!(
            segments.len() == r_peaks.len() * size && shifts.len() == r_peaks.len(),
            "the output does not fit the R peaks"
        );
        let outputs =
            segments.chunks_mut(SEGMENTS_A_TASK * size).zip(shifts.chunks_mut(SEGMENTS_A_TASK));
        let tasks = r_peaks.chunks(SEGMENTS_A_TASK).zip(outputs);
        threads::for_each(tasks, Span::default, |span, (r_peaks, (segments, shifts))| {
            for ((&r_peak, segment), shift) in
                r_peaks.iter().zip(segments.chunks_exact_mut(size)).zip(shifts)
            {
                vectorised!(Backend::current(), |s| *shift =
                    self.cut_one(s, signal, r_peak, &taps, span, segment));
            }
            Ok(())
        })
    }

    fn taps(&self) -> Vec<f32> {
        let half = self.blur as i32;
        let hann = |tap: i32| 1.0 + (std::f32::consts::PI * tap as f32 / self.blur).cos();
        let total: f32 = (-half..=half).map(hann).sum();
        (-half..=half).map(|tap| hann(tap) / total).collect()
    }

    #[inline(always)]
    fn cut_one<S: Simd>(
        &self,
        s: S,
        signal: Rows<f32>,
        r_peak: i64,
        taps: &[f32],
        span: &mut Span,
        segment: &mut [f32],
    ) -> f32 {
        let (channels, half) = (signal.width(), taps.len() / 2);
        let [lead, tail] = [self.before, self.length - self.before].map(|points| {
            ((points as f32 * self.spacing).max(self.reach) + self.reach) as usize + 4
        });
        let first = r_peak.saturating_sub((lead + half) as i64);
        let known = |row: usize, channel: usize| {
            let row = usize::try_from(first.saturating_add(row as i64)).ok()?;
            let value = (row < signal.len()).then(|| signal.row(row)[channel]);
            value.filter(|value| value.is_finite())
        };
        // The spare rows fill up the last vector.
        let rows = lead + tail + 2 * half + LANES.div_ceil(channels);
        let whole = usize::try_from(first)
            .ok()
            .and_then(|first| {
                signal.values().get(first.checked_mul(channels)?..)?.get(..rows * channels)
            })
            .filter(|values| values.iter().fold(true, |all, value| all & value.is_finite()));
        let values = whole.unwrap_or_else(|| bridge(known, rows, channels, &mut span.filled));

        span.smooth.resize(((lead + tail) * channels).div_ceil(LANES), Floats::default());
        for (vector, smooth) in span.smooth.iter_mut().enumerate() {
            let mut sum = s.splat(0.0);
            for (tap, &weight) in taps.iter().enumerate() {
                let values = &values[vector * LANES + tap * channels..][..LANES];
                sum = s.mul_add(s.load(&values.as_chunks().0[0]), s.splat(weight), sum);
            }
            *smooth = s.floats(sum);
        }
        let smooth = &flat(&span.smooth)[..(lead + tail) * channels];
        let shift = self.centre(smooth, channels, lead, &mut span.change);
        let start = lead as f32 + shift - self.before as f32 * self.spacing;
        for point in 0..self.length {
            let position = start + point as f32 * self.spacing;
            let row = position as usize;
            let weights = catmull_rom(position - row as f32);
            let near = &smooth[(row - 1) * channels..][..4 * channels];
            for channel in 0..channels {
                let value = (0..4).map(|i| weights[i] * near[i * channels + channel]).sum();
                let present = whole.is_some() || known(row + half, channel).is_some();
                segment[channel * self.length + point] = if present { value } else { f32::NAN };
            }
        }
        shift
    }

    /// How far from the row `r_peak` the squared slopes have their local centroid.
    ///
    /// Each channel counts by how far its burst stands out, so a noisy one cannot lead astray.
    #[inline(always)]
    fn centre(&self, smooth: &[f32], channels: usize, r_peak: usize, change: &mut Vec<f32>) -> f32 {
        let step = (self.spacing as usize).max(1);
        let half = (2.0 * self.reach) as usize / step;
        let (first, inner) = (r_peak - half * step, half.div_ceil(2)..=half + half / 2);
        reset(change, 2 * (2 * half + 1));
        let (change, of_channel) = change.split_at_mut(2 * half + 1);
        for channel in 0..channels {
            for (point, square) in of_channel.iter_mut().enumerate() {
                let at = (first + point * step) * channels + channel;
                *square = (smooth[at + channels] - smooth[at - channels]).powi(2);
            }
            let (total, burst): (f32, f32) =
                (of_channel.iter().sum(), of_channel[inner.clone()].iter().sum());
            let say = 1.0 / (total - (1.0 - QUIET) * burst + 1e-30);
            change
                .iter_mut()
                .zip(&*of_channel)
                .for_each(|(change, square)| *change += say * square);
        }
        let mut shift = 0.0;
        for _ in 0..CENTRINGS {
            let (mut mass, mut moment) = (1e-30, 0.0);
            for (point, change) in change.iter().enumerate() {
                let distance = (point as f32 - half as f32) * step as f32 - shift;
                let pull = change * (1.0 - (distance * self.reach.recip()).powi(2)).max(0.0);
                (mass, moment) = (mass + pull, moment + pull * distance);
            }
            // Values so large that they overflow leave the centre where it is.
            if (moment / mass).is_finite() {
                shift = (shift + moment / mass).clamp(-self.reach, self.reach);
            }
        }
        shift
    }
}

/// `rows` of values in which each gap holds the last known value, so that it adds no slope.
#[cold]
fn bridge(
    known: impl Fn(usize, usize) -> Option<f32>,
    rows: usize,
    channels: usize,
    filled: &mut Vec<f32>,
) -> &[f32] {
    reset(filled, rows * channels);
    for channel in 0..channels {
        let mut held = (0..rows).find_map(|row| known(row, channel)).unwrap_or(0.0);
        for row in 0..rows {
            held = known(row, channel).unwrap_or(held);
            filled[row * channels + channel] = held;
        }
    }
    filled
}

/// The weights of four samples for a point `t` of the way from the second to the third.
#[inline(always)]
fn catmull_rom(t: f32) -> [f32; 4] {
    let u = 1.0 - t;
    [-0.5 * t * u * u, u * (1.0 + t - 1.5 * t * t), t * (1.0 + u - 1.5 * u * u), -0.5 * u * t * t]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const SEGMENTER: Segmenter =
        Segmenter { before: 10, length: 25, spacing: 3.6, blur: 6.0, reach: 36.0 };

    fn cut(segmenter: Segmenter, signal: &[f32], channels: usize, r_peak: i64) -> (Vec<f32>, f32) {
        let (mut segment, mut shift) = (vec![0.0; channels * segmenter.length], [0.0]);
        let signal = Rows::new(signal, channels).unwrap();
        segmenter.cut(signal, &[r_peak], &mut segment, &mut shift).unwrap();
        (segment, shift[0])
    }

    fn bump(time: f32) -> f32 {
        (-((time - 300.3) / 6.0).powi(2) / 2.0).exp()
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn segments_are_the_smoothed_signal_around_the_burst(r_peak in 285..315i64, gain in -9f32..9.0) {
            let signal: Vec<f32> = (0..600).flat_map(|t| [bump(t as f32), gain * bump(t as f32)]).collect();
            let (segment, shift) = cut(SEGMENTER, &signal, 2, r_peak);
            prop_assert!((r_peak as f32 + shift - 300.3).abs() < 0.2);
            for (point, (first, second)) in segment.iter().zip(&segment[25..]).enumerate() {
                let time = r_peak as f32 + shift + (point as f32 - 10.0) * 3.6;
                let taps = SEGMENTER.taps().into_iter().zip(-6..);
                let expected: f32 = taps.map(|(weight, tap)| weight * bump(time + tap as f32)).sum();
                prop_assert!((first - expected).abs() < 1e-3 && (second - gain * expected).abs() < 1e-2);
            }
        }

        #[test]
        fn only_points_beyond_the_ends_are_missing(
            r_peak in -200..400i64, channels in 1..20usize, spacing in 0.3f32..30.0, reach in 0.1f32..50.0,
        ) {
            let segmenter = Segmenter { spacing, reach, ..SEGMENTER };
            let (segment, _) = cut(segmenter, &vec![2.0; 200 * channels], channels, r_peak);
            for (index, value) in segment.iter().enumerate() {
                let time = r_peak as f32 + ((index % 25) as f32 - 10.0) * spacing;
                prop_assert!(!(0.1..199.9).contains(&time) || (value - 2.0).abs() < 1e-4);
                prop_assert!((-0.1..200.1).contains(&time) || value.is_nan());
            }
        }
    }

    #[test]
    fn a_loud_channel_of_noise_hardly_moves_the_centre() {
        let noise = |t: f32| 20.0 * ((0.31 * t).sin() + (0.23 * t).cos());
        let signal: Vec<f32> = (0..600).flat_map(|t| [bump(t as f32), noise(t as f32)]).collect();
        assert!((290.0 + cut(SEGMENTER, &signal, 2, 290).1 - 300.3).abs() < 2.0);
    }
}
