//! A borrowed batch of signals.

use crate::simd::{Floats, Simd, lane_sums};
use crate::{Result, Rows, by_lane, ensure};

/// Samples that are averaged while they are still in the cache.
const SAMPLES_A_PIECE: usize = 256;

/// What one branch sees of some examples: for each, its channels one after another.
#[derive(Debug, Clone, Copy)]
pub struct Signals<'a> {
    traces: Rows<'a, f32>,
    channels: usize,
}

impl<'a> Signals<'a> {
    /// Reads `values` as an array of examples, `channels` and `samples`.
    pub fn new(values: &'a [f32], channels: usize, samples: usize) -> Result<Self> {
        let traces = Rows::new(values, samples)?;
        ensure!(
            channels > 0 && traces.len().is_multiple_of(channels),
            "{} traces do not make signals of {channels} channels",
            traces.len()
        );
        Ok(Self { traces, channels })
    }

    /// The number of examples.
    pub fn count(&self) -> usize {
        self.traces.len() / self.channels
    }

    /// The channels and samples of an example.
    pub fn shape(&self) -> [usize; 2] {
        [self.channels, self.traces.width()]
    }

    /// Writes one channel of up to sixteen examples, a lane each, as means of `step` samples.
    #[inline(always)]
    pub(super) fn load<S: Simd>(
        &self,
        s: S,
        examples: &[usize],
        channel: usize,
        step: usize,
        trace: &mut Vec<Floats>,
    ) {
        let (samples, piece) = (self.traces.width(), SAMPLES_A_PIECE.div_ceil(step));
        let steps = samples / step;
        trace.resize(steps + piece.min(steps) * (step - 1), Floats::default());
        for first in (0..steps).step_by(piece) {
            let count = piece.min(steps - first);
            let part = &mut trace[first..][..count * step];
            self.load_values(examples, channel * samples + first * step, part);
            if step > 1 {
                for mean in 0..count {
                    let sum = lane_sums(s, &part[mean * step..][..step]);
                    part[mean] = s.floats(s.div(sum, s.splat(step as f32)));
                }
            }
        }
        trace.truncate(steps);
    }

    /// Fills `values` from up to sixteen examples, a lane each, from the `first` of their values on.
    pub(super) fn load_values(&self, examples: &[usize], first: usize, values: &mut [Floats]) {
        let size = self.channels * self.traces.width();
        let row = |lane: usize| &self.traces.values()[examples[lane] * size + first..];
        by_lane::load(by_lane::each(examples.len(), row), values);
    }
}
