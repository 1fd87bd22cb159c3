//! A borrowed batch of signals.

use crate::simd::{Floats, reset};
use crate::{Result, Rows, ensure};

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
    pub(super) fn load(
        &self,
        examples: &[usize],
        channel: usize,
        step: usize,
        trace: &mut Vec<Floats>,
    ) {
        reset(trace, self.traces.width() / step);
        for (&example, lane) in examples.iter().zip(0..crate::simd::LANES) {
            let samples = self.traces.row(example * self.channels + channel);
            if step == 1 {
                trace.iter_mut().zip(samples).for_each(|(lanes, &sample)| lanes[lane] = sample);
            } else {
                for (lanes, samples) in trace.iter_mut().zip(samples.chunks_exact(step)) {
                    lanes[lane] = samples.iter().sum::<f32>() / step as f32;
                }
            }
        }
    }
}
