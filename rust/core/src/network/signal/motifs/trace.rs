//! What a node slides along: one channel, averaged to the node's time scale, or its differences.

use std::ops::Range;

use super::MotifPlan;
use crate::simd::{Backend, LANES, Simd, vectorised};

/// The steps in a patch.
pub(super) const FIELD: usize = 8;
/// Scaled samples are held within this, so that squares of their patches stay finite.
const LARGEST: f32 = 1e9;
/// A step is the sum of at most this many means.
pub(super) const MAX_SPACING: usize = 4;

/// Brings a channel to a mean of 0 and a spread of 1, over all training examples together.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Scale {
    pub channel: usize,
    pub offset: f32,
    pub gain: f32,
    /// The mean of the envelope.
    pub swing: f32,
}

impl Scale {
    /// This scale, with the offset and gain that suit `traces`.
    pub fn fitted<'a>(self, traces: impl Iterator<Item = &'a [f32]> + Clone) -> Self {
        let count = traces.clone().map(<[f32]>::len).sum::<usize>() as f64;
        let offset =
            (traces.clone().map(|trace| sum(trace, f64::from)).sum::<f64>() / count) as f32;
        let squares = traces.map(|trace| sum(trace, |value| f64::from(value - offset).powi(2)));
        let gain = (count / squares.sum::<f64>()).sqrt() as f32;
        Self { offset, gain: if gain.is_normal() { gain } else { 1.0 }, ..self }
    }

    /// The scale that applies to one trace.
    pub fn of(self, samples: &[f32], relative: bool) -> Self {
        if relative { self.fitted(std::iter::once(samples)) } else { self }
    }
}

/// Several partial sums, so that the additions need not wait for each other.
#[inline(always)]
fn sum(values: &[f32], term: impl Fn(f32) -> f64) -> f64 {
    let ((vectors, rest), mut sums) = (values.as_chunks::<LANES>(), [0.0; LANES]);
    for vector in vectors {
        sums.iter_mut().zip(vector).for_each(|(sum, &value)| *sum += term(value));
    }
    sums.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

/// How a node reads the pyramid.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sampling {
    /// The level, in which a value is the mean of `2^level` samples.
    pub level: usize,
    /// Values from one step of a patch to the next.
    pub spacing: usize,
    /// Values from one patch to the next.
    pub skip: usize,
}

impl Sampling {
    /// For a `step` and a `stride` in samples, both powers of two.
    pub fn new(step: usize, stride: usize) -> Self {
        let hop = step.min(stride);
        Self { level: hop.ilog2() as usize, spacing: step / hop, skip: stride / hop }
    }
}

/// The pyramids of a channel and of its envelope.
#[derive(Default)]
pub(super) struct Pyramids([Pyramid; 2]);

impl Pyramids {
    /// Builds those that some plan needs.
    pub fn build<'a>(
        &mut self,
        backend: Backend,
        samples: &[f32],
        scale: &Scale,
        plans: impl Iterator<Item = &'a MotifPlan> + Clone,
    ) {
        let scale = &scale.of(samples, plans.clone().any(|plan| plan.relative));
        for (pyramid, envelope) in self.0.iter_mut().zip([false, true]) {
            if plans.clone().any(|plan| plan.envelope == envelope) {
                vectorised!(backend, |_s| pyramid.build(samples, scale, envelope));
            }
        }
    }

    #[inline(always)]
    pub fn of(&self, plan: &MotifPlan) -> &Pyramid {
        &self.0[usize::from(plan.envelope)]
    }
}

/// A channel, the means of its pairs of samples, the means of pairs of those, and so on.
#[derive(Default)]
pub(super) struct Pyramid {
    values: Vec<f32>,
    levels: Vec<Range<usize>>,
}

impl Pyramid {
    #[inline(always)]
    fn build(&mut self, samples: &[f32], scale: &Scale, envelope: bool) {
        // A vector may be read from any place in a level.
        self.values.resize(2 * samples.len() + LANES, 0.0);
        if envelope {
            for ((value, a), b) in self.values.iter_mut().zip(samples).zip(&samples[1..]) {
                *value = swing((b - a) * scale.gain) - scale.swing;
            }
        } else {
            for (value, sample) in self.values.iter_mut().zip(samples) {
                *value = ((sample - scale.offset) * scale.gain).clamp(-LARGEST, LARGEST);
            }
        }
        self.levels.clear();
        let mut level = 0..samples.len() - usize::from(envelope);
        while !level.is_empty() {
            self.levels.push(level.clone());
            let (below, above) = self.values.split_at_mut(level.end);
            for (mean, [a, b]) in above.iter_mut().zip(below[level.start..].as_chunks().0) {
                *mean = 0.5 * (a + b);
            }
            level = level.end..level.end + level.len() / 2;
        }
    }

    /// Writes the steps, differenced so many times, between zeros. Returns the number of patches.
    ///
    /// The zeros let patches reach over the ends, and go on for a vector of patches after the last.
    #[inline(always)]
    pub fn trace<S: Simd>(
        &self,
        s: S,
        sampling: Sampling,
        differences: usize,
        trace: &mut Vec<f32>,
    ) -> usize {
        const WEIGHTS: [&[f32]; 3] = [&[1.0], &[-1.0, 1.0], &[1.0, -2.0, 1.0]];
        let Sampling { level, spacing, skip } = sampling;
        let level = self.levels.get(level).cloned().unwrap_or_default();
        let (reach, taps) = ((FIELD - 1) * spacing, (differences + 1) * spacing);
        let (steps, margin) = ((level.len() + 1).saturating_sub(taps), reach / 2 + 1);
        let length = steps + 2 * margin + LANES * (skip + 1);
        if trace.len() < length {
            trace.resize(length, 0.0);
        }
        trace[..margin].fill(0.0);
        let vectors = &mut trace[margin..].as_chunks_mut().0[..steps.div_ceil(LANES)];
        for (index, vector) in vectors.iter_mut().enumerate() {
            let (mut first, mut total) = (level.start + index * LANES, s.splat(0.0));
            for weight in WEIGHTS[differences] {
                let mut step = load(s, &self.values, first);
                for offset in 1..spacing {
                    step = s.add(step, load(s, &self.values, first + offset));
                }
                total = s.mul_add(step, s.splat(weight / spacing as f32), total);
                first += spacing;
            }
            *vector = s.floats(total).0;
        }
        trace[margin + steps..length].fill(0.0);
        (steps + 2 * margin - reach - 1) / skip + 1
    }
}

/// The envelope at a change from one sample to the next. The root keeps spikes from ruling it.
#[inline(always)]
pub(super) fn swing(change: f32) -> f32 {
    change.abs().min(LARGEST).sqrt()
}

/// The vector that begins at `first`.
#[inline(always)]
pub(super) fn load<S: Simd>(s: S, values: &[f32], first: usize) -> S::F {
    s.load(&values[first..first + LANES].as_chunks().0[0])
}
