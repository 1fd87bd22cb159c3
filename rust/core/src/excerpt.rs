//! Short excerpts of a long signal: smoothed, centred on a burst of change, and resampled.

use serde::Deserialize;

use crate::simd::{Backend, reset, vectorised};
use crate::{Result, Rows, ensure, threads};

/// Excerpts in a task: enough to outweigh handing it to another thread.
const EXCERPTS_A_TASK: usize = 128;
/// Times that a centre moves to the middle of the change around it.
const CENTRINGS: usize = 3;
/// The most samples of the signal that one excerpt may draw on, in each channel.
const MAX_SPAN: f32 = 1e6;

/// How excerpts are cut. Distances count the signal's own samples.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Cutter {
    /// An excerpt's points before its centre.
    pub before: usize,
    /// All its points.
    pub length: usize,
    /// The distance between two points.
    pub spacing: f32,
    /// Half the width of the Hann window that smooths the signal.
    pub blur: f32,
    /// How far around a centre change pulls at it, and how far from its mark it may move.
    pub reach: f32,
}

/// The surroundings of one mark, with the channels interleaved.
#[derive(Default)]
struct Span {
    filled: Vec<f32>,
    smooth: Vec<f32>,
    change: Vec<f32>,
}

impl Cutter {
    /// Writes an excerpt for each mark, channel after channel, and how far its centre moved.
    ///
    /// `signal` has a row for each sample. A point in a gap or beyond either end is NaN.
    pub fn cut(
        &self,
        signal: Rows<f32>,
        marks: &[i64],
        excerpts: &mut [f32],
        shifts: &mut [f32],
    ) -> Result<()> {
        let sizes = [self.length as f32 * self.spacing, self.blur, self.reach];
        ensure!(
            self.before < self.length && sizes.iter().all(|&size| size > 0.0 && size <= MAX_SPAN),
            "cannot cut excerpts as {self:?}"
        );
        let (size, taps) = (signal.width() * self.length, self.taps());
        ensure!(
            excerpts.len() == marks.len() * size && shifts.len() == marks.len(),
            "the output does not fit the marks"
        );
        let outputs =
            excerpts.chunks_mut(EXCERPTS_A_TASK * size).zip(shifts.chunks_mut(EXCERPTS_A_TASK));
        let tasks = marks.chunks(EXCERPTS_A_TASK).zip(outputs);
        threads::for_each(tasks, Span::default, |span, (marks, (excerpts, shifts))| {
            for ((&mark, excerpt), shift) in
                marks.iter().zip(excerpts.chunks_exact_mut(size)).zip(shifts)
            {
                vectorised!(Backend::current(), |_s| *shift =
                    self.cut_one(signal, mark, &taps, span, excerpt));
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
    fn cut_one(
        &self,
        signal: Rows<f32>,
        mark: i64,
        taps: &[f32],
        span: &mut Span,
        excerpt: &mut [f32],
    ) -> f32 {
        let (channels, half) = (signal.width(), taps.len() / 2);
        let [lead, tail] = [self.before, self.length - self.before].map(|points| {
            ((points as f32 * self.spacing).max(self.reach) + self.reach) as usize + 4
        });
        let first = mark.saturating_sub((lead + half) as i64);
        let known = |row: usize, channel: usize| {
            let row = usize::try_from(first.saturating_add(row as i64)).ok()?;
            let value = (row < signal.len()).then(|| signal.row(row)[channel]);
            value.filter(|value| value.is_finite())
        };
        let rows = lead + tail + 2 * half;
        let whole = usize::try_from(first)
            .ok()
            .and_then(|first| {
                signal.values().get(first.checked_mul(channels)?..)?.get(..rows * channels)
            })
            .filter(|values| values.iter().fold(true, |all, value| all & value.is_finite()));
        let values = whole.unwrap_or_else(|| bridge(known, rows, channels, &mut span.filled));

        reset(&mut span.smooth, (lead + tail) * channels);
        for (tap, &weight) in taps.iter().enumerate() {
            for (smooth, value) in span.smooth.iter_mut().zip(&values[tap * channels..]) {
                *smooth += weight * value;
            }
        }
        let shift = self.centre(&span.smooth, channels, lead, &mut span.change);
        let start = lead as f32 + shift - self.before as f32 * self.spacing;
        for point in 0..self.length {
            let position = start + point as f32 * self.spacing;
            let row = position as usize;
            let weights = catmull_rom(position - row as f32);
            let near = &span.smooth[(row - 1) * channels..][..4 * channels];
            for channel in 0..channels {
                let value = (0..4).map(|i| weights[i] * near[i * channels + channel]).sum();
                let present = whole.is_some() || known(row + half, channel).is_some();
                excerpt[channel * self.length + point] = if present { value } else { f32::NAN };
            }
        }
        shift
    }

    /// How far from the row `mark` the squared slopes of all channels have their local centroid.
    #[inline(always)]
    fn centre(&self, smooth: &[f32], channels: usize, mark: usize, change: &mut Vec<f32>) -> f32 {
        let half = (2.0 * self.reach) as usize;
        let near = &smooth[(mark - half - 1) * channels..];
        let slopes = near.iter().zip(&near[2 * channels..]).take((2 * half + 1) * channels);
        change.clear();
        change.extend(slopes.map(|(earlier, later)| (later - earlier).powi(2)));
        for row in 0..=2 * half {
            change[row] = change[row * channels..][..channels].iter().sum();
        }
        let mut shift = 0.0;
        for _ in 0..CENTRINGS {
            let (mut mass, mut moment) = (f32::MIN_POSITIVE, 0.0);
            for (row, change) in change[..=2 * half].iter().enumerate() {
                let distance = row as f32 - half as f32 - shift;
                let pull = change * (1.0 - (distance / self.reach).powi(2)).max(0.0);
                (mass, moment) = (mass + pull, moment + pull * distance);
            }
            // Unlike `clamp`, these two also drop the NaN of an overflow.
            shift = (shift + moment / mass).max(-self.reach).min(self.reach);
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
