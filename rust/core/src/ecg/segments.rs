//! The segment of signal around each R peak: smoothed, centred on the QRS complex, and resampled.

use std::borrow::Cow;

use serde::Deserialize;

use crate::simd::{Backend, Floats, LANES, Simd, lane_sums, reset, vectorised};
use crate::{Result, Rows, by_lane, ensure, threads};

/// Segments in a task: enough to outweigh handing it to another thread.
const SEGMENTS_A_TASK: usize = 128;
/// Times that a centre moves to the middle of the change around it. Empirical.
const CENTRINGS: usize = 3;
/// A channel whose background is quieter than this share of its burst has no more say for it.
/// Empirical.
const QUIET: f32 = 0.15;
/// The most samples of the signal that one segment may draw on, in each channel: a limit on memory.
const MAX_SPAN: f32 = 1e6;
/// Fewer segments are cut together where they would draw on more values than this: 64 MB.
const MAX_TOGETHER: usize = 1 << 24;
/// The values of a span that are interpolated while they are in the cache.
const VALUES_A_PIECE: usize = 256;
/// A point lies among four smoothed samples, which are one later in some lanes than in others.
const NEAR: usize = 5;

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

/// The surroundings of an R peak in each lane, with the channels interleaved.
struct Spans<'a> {
    values: [&'a [f32]; LANES],
    channels: usize,
    /// The smoothed row of the R peak. A smoothed row draws on the row of its number and those after.
    r_peak: usize,
    taps: &'a [f32],
}

/// Memory that cutting reuses. Its vectors have a segment a lane.
#[derive(Default)]
struct Workspace {
    values: Vec<Floats>,
    weights: Vec<Floats>,
    change: Vec<Floats>,
    points: Vec<Floats>,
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
        let span = self.surroundings().iter().sum::<usize>() + taps.len();
        let together = (MAX_TOGETHER / (span * signal.width())).clamp(1, LANES);
        threads::for_each(tasks, Workspace::default, |work, (r_peaks, (segments, shifts))| {
            let outputs = segments.chunks_mut(together * size).zip(shifts.chunks_mut(together));
            for (r_peaks, (segments, shifts)) in r_peaks.chunks(together).zip(outputs) {
                let moved = self.cut_together(signal, r_peaks, &taps, work, segments);
                shifts.copy_from_slice(&moved[..r_peaks.len()]);
            }
            Ok(())
        })
    }

    /// The smoothed rows that a segment may draw on, before its R peak and from it on.
    fn surroundings(&self) -> [usize; 2] {
        [self.before, self.length - self.before].map(|points| {
            ((points as f32 * self.spacing).max(self.reach) + self.reach) as usize + 4
        })
    }

    fn taps(&self) -> Vec<f32> {
        let half = self.blur as i32;
        let hann = |tap: i32| 1.0 + (std::f32::consts::PI * tap as f32 / self.blur).cos();
        let total: f32 = (-half..=half).map(hann).sum();
        (-half..=half).map(|tap| hann(tap) / total).collect()
    }

    /// Writes up to sixteen segments, and returns their shifts.
    fn cut_together(
        &self,
        signal: Rows<f32>,
        r_peaks: &[i64],
        taps: &[f32],
        work: &mut Workspace,
        segments: &mut [f32],
    ) -> Floats {
        let (channels, half, [lead, tail]) = (signal.width(), taps.len() / 2, self.surroundings());
        let first = |lane: usize| r_peaks[lane].saturating_sub((lead + half) as i64);
        let known = |lane: usize, row: usize, channel: usize| {
            let row = usize::try_from(first(lane).saturating_add(row as i64)).ok()?;
            let value = (row < signal.len()).then(|| signal.row(row)[channel]);
            value.filter(|value| value.is_finite())
        };
        let rows = lead + tail + taps.len() + NEAR;
        let span = |lane: usize| {
            let start = usize::try_from(first(lane)).ok().and_then(|row| row.checked_mul(channels));
            let whole =
                start.and_then(|start| signal.values().get(start..)?.get(..rows * channels));
            match whole.filter(|values| all_finite(values)) {
                Some(whole) => Cow::Borrowed(whole),
                None => {
                    Cow::Owned(bridge(|row, channel| known(lane, row, channel), rows, channels))
                }
            }
        };
        let held: Vec<_> = (0..r_peaks.len()).map(span).collect();
        let values = by_lane::each(held.len(), |lane| &*held[lane]);
        let spans = Spans { values, channels, r_peak: lead, taps };

        let shifts = vectorised!(Backend::current(), |s| self.centre(s, &spans, work));
        let starts = shifts.map(|shift| lead as f32 + shift - self.before as f32 * self.spacing);
        vectorised!(Backend::current(), |s| self.resample(s, &spans, starts, work));
        by_lane::store(&work.points, segments, work.points.len());
        for (lane, segment) in segments.chunks_mut(work.points.len()).enumerate() {
            if let Cow::Owned(_) = held[lane] {
                for (channel, points) in segment.chunks_mut(self.length).enumerate() {
                    for (point, value) in points.iter_mut().enumerate() {
                        let row = (starts[lane] + point as f32 * self.spacing) as usize;
                        *value = known(lane, row + half, channel).map_or(f32::NAN, |_| *value);
                    }
                }
            }
        }
        shifts
    }

    /// How far from the R peak the squared slopes have their local centroid.
    ///
    /// Each channel counts by how far its burst stands out, so a noisy one cannot lead astray.
    #[inline(always)]
    fn centre<S: Simd>(&self, s: S, spans: &Spans, work: &mut Workspace) -> Floats {
        let (&Spans { channels, taps, .. }, zero) = (spans, s.splat(0.0));
        let step = (self.spacing as usize).max(1);
        let half = (2.0 * self.reach) as usize / step;
        let (first, inner) = (spans.r_peak - half * step - 1, half.div_ceil(2)..=half + half / 2);
        let values = room(&mut work.values, (2 * half * step + taps.len() + 2) * channels);
        by_lane::load(spans.values.map(|values| &values[first * channels..]), values);
        // The smoothed slope, from pairs of samples, so that a flat channel has none at all.
        let tap = |index: usize| taps.get(index).unwrap_or(&0.0);
        let slope: Vec<f32> =
            (0..=taps.len() / 2).map(|i| tap(i) - tap(i.wrapping_sub(2))).collect();
        reset(&mut work.change, 2 * (2 * half + 1));
        let (change, of_channel) = work.change.split_at_mut(2 * half + 1);
        for channel in 0..channels {
            for (point, square) in of_channel.iter_mut().enumerate() {
                let (values, mut sum) = (&values[point * step * channels + channel..], zero);
                for (i, &weight) in slope.iter().enumerate() {
                    let (early, late) =
                        (&values[i * channels], &values[(taps.len() + 1 - i) * channels]);
                    sum = s.mul_add(s.sub(s.load(late), s.load(early)), s.splat(weight), sum);
                }
                *square = s.floats(s.mul(sum, sum));
            }
            let burst = s.mul(lane_sums(s, &of_channel[inner.clone()]), s.splat(1.0 - QUIET));
            let background = s.add(s.sub(lane_sums(s, of_channel), burst), s.splat(1e-30));
            let say = s.div(s.splat(1.0), background);
            for (change, square) in change.iter_mut().zip(&*of_channel) {
                *change = s.floats(s.mul_add(say, s.load(square), s.load(change)));
            }
        }
        let mut shift = zero;
        for _ in 0..CENTRINGS {
            let (mut mass, mut moment) = (s.splat(1e-30), zero);
            for (point, change) in change.iter().enumerate() {
                let distance = s.sub(s.splat((point as f32 - half as f32) * step as f32), shift);
                let share = s.mul(distance, s.splat(self.reach.recip()));
                let pull =
                    s.mul(s.load(change), s.max(s.sub(s.splat(1.0), s.mul(share, share)), zero));
                (mass, moment) = (s.add(mass, pull), s.mul_add(pull, distance, moment));
            }
            let by = s.div(moment, mass);
            let moved = s.min(s.max(s.add(shift, by), s.splat(-self.reach)), s.splat(self.reach));
            // Values so large that they overflow leave the centre where it is.
            shift = s.if_below(s.abs(by), s.splat(f32::INFINITY), moved, shift);
        }
        s.floats(shift)
    }

    /// Writes the `points` of each channel in turn, the first of which lie at the rows `starts`.
    #[inline(always)]
    fn resample<S: Simd>(&self, s: S, spans: &Spans, starts: [f32; LANES], work: &mut Workspace) {
        let (&Spans { channels, taps, .. }, Workspace { values, weights, points, .. }) =
            (spans, work);
        let (wholes, zero) = (starts.map(|start| start as usize), s.splat(0.0));
        let (starts, floors) = (s.load(&starts), s.load(&wholes.map(|whole| whole as f32)));
        let padded = [&[0.0; NEAR - 1], taps, &[0.0; NEAR - 1]].concat();
        let row = |point: usize| (point as f32 * self.spacing) as usize;
        points.resize(channels * self.length, Floats::default());
        weights.resize(taps.len() + NEAR - 1, Floats::default());
        let rows_a_piece = (VALUES_A_PIECE / channels).max(4 * weights.len());
        let piece = ((rows_a_piece as f32 / self.spacing) as usize).clamp(1, self.length);
        for first in (0..self.length).step_by(piece) {
            let last = (first + piece).min(self.length) - 1;
            let values = room(values, (row(last) - row(first) + weights.len()) * channels);
            let from =
                |lane: usize| &spans.values[lane][(wholes[lane] + row(first) - 1) * channels..];
            by_lane::load(std::array::from_fn(from), values);
            for point in first..=last {
                let position = s.add(starts, s.splat(point as f32 * self.spacing));
                let near =
                    catmull_rom(s, s.sub(position, s.add(floors, s.splat(row(point) as f32))));
                // Smoothing and interpolating make one filter, which all channels share.
                for (weight, taps) in weights.iter_mut().zip(padded.windows(NEAR)) {
                    let mut sum = s.mul(near[0], s.splat(taps[NEAR - 1]));
                    for i in 1..NEAR {
                        sum = s.mul_add(near[i], s.splat(taps[NEAR - 1 - i]), sum);
                    }
                    *weight = s.floats(sum);
                }
                let rows = &values[(row(point) - row(first)) * channels..];
                // Two channels share each read of the weights. Without its level, a flat one stays flat.
                for channel in (0..channels).step_by(2) {
                    let pair = [channel, (channel + 1).min(channels - 1)];
                    let middle = &rows[weights.len() / 2 * channels..];
                    let (levels, mut sums) =
                        ([s.load(&middle[pair[0]]), s.load(&middle[pair[1]])], [zero; 2]);
                    for (weight, row) in weights.iter().zip(rows.chunks_exact(channels)) {
                        for i in 0..2 {
                            let value = s.sub(s.load(&row[pair[i]]), levels[i]);
                            sums[i] = s.mul_add(value, s.load(weight), sums[i]);
                        }
                    }
                    for i in 0..2 {
                        points[pair[i] * self.length + point] = s.floats(s.add(sums[i], levels[i]));
                    }
                }
            }
        }
    }
}

/// Room for `count` vectors, which hold anything.
fn room(vectors: &mut Vec<Floats>, count: usize) -> &mut [Floats] {
    vectors.resize(count.max(vectors.len()), Floats::default());
    &mut vectors[..count]
}

fn all_finite(values: &[f32]) -> bool {
    let (vectors, rest) = values.as_chunks();
    let largest = vectorised!(Backend::current(), |s| {
        let mut largest = s.splat_word(0);
        for vector in vectors {
            largest = s.max_words(largest, s.to_bits(s.abs(s.load(vector))));
        }
        s.floats(s.as_float(largest))
    });
    largest.iter().chain(rest).all(|value| value.is_finite())
}

/// `rows` of values in which each gap holds the last known value, so that it adds no slope.
#[cold]
fn bridge(known: impl Fn(usize, usize) -> Option<f32>, rows: usize, channels: usize) -> Vec<f32> {
    let mut filled = vec![0.0; rows * channels];
    for channel in 0..channels {
        let mut held = (0..rows).find_map(|row| known(row, channel)).unwrap_or(0.0);
        for row in 0..rows {
            held = known(row, channel).unwrap_or(held);
            filled[row * channels + channel] = held;
        }
    }
    filled
}

/// The weights of five samples for a point that lies `beyond` the second, by 0 to 2.
#[inline(always)]
fn catmull_rom<S: Simd>(s: S, beyond: S::F) -> [S::F; NEAR] {
    let (zero, one) = (s.splat(0.0), s.splat(1.0));
    let t = s.if_below(beyond, one, beyond, s.sub(beyond, one));
    let (u, mut four) = (s.sub(one, t), [zero; NEAR + 1]);
    for (from, to, outer, inner) in [(t, u, 1, 2), (u, t, 4, 3)] {
        four[outer] = s.mul(s.mul(s.splat(-0.5), from), s.mul(to, to));
        four[inner] = s.mul(to, s.mul_add(s.mul_add(from, s.splat(-1.5), one), from, one));
    }
    let mut weights = [zero; NEAR];
    for i in 0..NEAR {
        weights[i] = s.if_below(beyond, one, four[i + 1], four[i]);
    }
    weights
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
        fn a_segment_does_not_depend_on_those_cut_with_it(
            r_peaks in prop::collection::vec(-50..650i64, 1..40), channels in 1..4usize,
        ) {
            let signal: Vec<f32> = (0..600 * channels).map(|i| ((i * i % 97) as f32).sin()).collect();
            let (mut segments, mut shifts) = (vec![0.0; r_peaks.len() * channels * 25], vec![0.0; r_peaks.len()]);
            SEGMENTER.cut(Rows::new(&signal, channels)?, &r_peaks, &mut segments, &mut shifts)?;
            for ((&r_peak, segment), shift) in r_peaks.iter().zip(segments.chunks(channels * 25)).zip(shifts) {
                let alone = cut(SEGMENTER, &signal, channels, r_peak);
                prop_assert_eq!(format!("{alone:?}"), format!("{:?}", (segment, shift)));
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
