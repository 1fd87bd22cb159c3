//! Levels one above another, and a stream's way through them and the top node.

use super::level::{Level, StreamPlan, Trace};
use crate::network::top::{Code, CodeShape, Examples};
use crate::network::{TopNode, TopSettings};
use crate::simd::{Backend, Floats, LANES, flat_mut, vectorised};
use crate::state::State;
use crate::{Result, Rows, ensure, interrupt, threads};

/// A limit on what a stored model may ask for.
const MAX_LEVELS: usize = 32;
/// Sums of squares of larger values would overflow.
const LARGEST: f32 = 1e15;
/// The top node learns from about this many moments, and from at least so many of each recording.
const MOMENTS: [usize; 2] = [4096, 8];

/// The part of a network over streams that learns without labels.
///
/// A recording has a row for each sample, and a column for each channel.
#[derive(Debug, Clone)]
pub struct StreamLevels(Vec<Level>);

/// How far one stream has got.
#[derive(Debug, Clone, Default)]
pub struct Stream {
    traces: Vec<Trace>,
    probabilities: Vec<f32>,
}

impl StreamLevels {
    /// Levels that have learned one after another, bottom first.
    pub fn learn(plans: &[StreamPlan], recordings: &[Rows<f32>], seed: u64) -> Result<Self> {
        check_depth(plans.len())?;
        ensure!(!recordings.is_empty(), "there are no recordings to learn from");
        check_lengths(plans.iter(), recordings)?;
        recordings.iter().try_for_each(|&samples| check_samples(samples, recordings[0].width()))?;
        let mut levels = Self(vec![Level::learn(plans[0], recordings, seed)?]);
        for (&plan, index) in plans[1..].iter().zip(1..) {
            let outputs = threads::map(recordings.iter(), |&recording| {
                let mut roots = Vec::new();
                levels.watch(recording, |trace| roots.extend(message(trace)))?;
                Ok(roots)
            })?;
            let rows = outputs.iter().map(|roots| Rows::new(roots, levels.outputs()));
            let rows: Vec<_> = rows.collect::<Result<_>>()?;
            levels.0.push(Level::learn(plan, &rows, seed.wrapping_add(index))?);
        }
        Ok(levels)
    }

    /// A top node that links moments of each recording to its class. Classes count from 0.
    pub fn learn_top(
        &self,
        settings: TopSettings,
        recordings: &[Rows<f32>],
        labels: &[u32],
        seed: u64,
    ) -> Result<TopNode> {
        let count = recordings.len();
        ensure!(count == labels.len(), "there are {count} recordings and {} labels", labels.len());
        self.check(recordings)?;
        let each = (MOMENTS[0] / count.max(1)).max(MOMENTS[1]);
        let codes = threads::map(recordings.iter(), |&recording| {
            let patches = |samples: usize, Level { plan, .. }: &Level| {
                (samples - plan.field) / plan.stride + 1
            };
            let spacing = self.0.iter().fold(recording.len(), patches).div_ceil(each);
            let mut codes = Vec::new();
            self.watch(recording, |trace| {
                codes.extend(trace.steps.is_multiple_of(spacing).then(|| code(trace)));
            })?;
            Ok(codes)
        })?;
        let labels =
            codes.iter().zip(labels).flat_map(|(moments, &label)| vec![label; moments.len()]);
        let moments =
            Moments { shape: self.code_shape(), labels: labels.collect(), codes: codes.concat() };
        TopNode::learn(None, settings, &moments, seed)
    }

    /// Carries `stream` on. For each sample, writes the highest level's belief in each group and,
    /// given a top node, the probability of each class. Both are even until a patch is complete.
    pub fn run(
        &self,
        top: Option<&TopNode>,
        stream: &mut Stream,
        samples: Rows<f32>,
        groups: &mut [f32],
        probabilities: &mut [f32],
    ) -> Result<()> {
        check_samples(samples, self.channels())?;
        let (width, classes) = (self.outputs(), top.map_or(0, TopNode::classes));
        ensure!(
            groups.len() == samples.len() * width && probabilities.len() == samples.len() * classes,
            "the output does not fit the samples"
        );
        top.map_or(Ok(()), |top| self.check_top(top))?;
        stream.probabilities.resize(classes, 1.0 / classes as f32);
        let mut cosines = Vec::new();
        for (index, (sample, groups)) in samples.iter().zip(groups.chunks_mut(width)).enumerate() {
            if let (Some(trace), Some(top)) = (self.step(sample, &mut stream.traces), top) {
                top.classify(&mut code(trace), &mut cosines, &mut stream.probabilities);
            }
            match stream.traces.last().filter(|trace| trace.steps > 0) {
                Some(trace) => groups.copy_from_slice(&trace.groups),
                None => groups.fill(1.0 / width as f32),
            }
            probabilities[index * classes..][..classes].copy_from_slice(&stream.probabilities);
            interrupt::check()?;
        }
        Ok(())
    }

    /// For each recording, the probability of each class averaged over its moments.
    pub fn classify(&self, top: &TopNode, recordings: &[Rows<f32>]) -> Result<Vec<Vec<f64>>> {
        self.check(recordings)?;
        self.check_top(top)?;
        threads::map(recordings.iter(), |&recording| {
            let (mut sums, mut latest) = (vec![0.0; top.classes()], vec![0.0; top.classes()]);
            let mut cosines = Vec::new();
            self.watch(recording, |trace| {
                top.classify(&mut code(trace), &mut cosines, &mut latest);
                sums.iter_mut().zip(&latest).for_each(|(sum, &chance)| *sum += f64::from(chance));
            })?;
            let total: f64 = sums.iter().sum();
            Ok(sums.iter().map(|sum| sum / total).collect())
        })
    }

    /// The number of channels in a sample.
    fn channels(&self) -> usize {
        self.0[0].means.len()
    }

    /// The number of groups in the highest level.
    pub fn outputs(&self) -> usize {
        self.0.last().map_or(0, Level::outputs)
    }

    /// The coincidences, states and groups of each level.
    pub fn sizes(&self) -> Vec<[usize; 3]> {
        let states = |level: &Level| level.node.as_ref().map_or(0, |node| node.chain.states());
        self.0.iter().map(|level| [level.coincidences(), states(level), level.outputs()]).collect()
    }

    /// Fails unless `top` takes what these levels give.
    pub fn check_top(&self, top: &TopNode) -> Result<()> {
        ensure!(top.shape() == self.code_shape(), "the top node was trained under other levels");
        Ok(())
    }

    /// All that the levels are.
    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("channels", self.channels());
        state.set("levels", self.0.len());
        for (index, level) in self.0.iter().enumerate() {
            state.nest(&format!("level{index}"), level.store());
        }
        state
    }

    /// The levels that [`Self::store`] described.
    pub fn restore(mut state: State) -> Result<Self> {
        let (mut channels, depth, mut levels) =
            (state.get("channels")?, state.get("levels")?, vec![]);
        check_depth(depth)?;
        for index in 0..depth {
            let level = Level::restore(state.part(&format!("level{index}")), channels)?;
            channels = level.outputs();
            levels.push(level);
        }
        Ok(Self(levels))
    }

    /// Passes one sample up as far as it goes. Returns the highest level's trace if that changed.
    fn step<'a>(&self, sample: &[f32], traces: &'a mut Vec<Trace>) -> Option<&'a Trace> {
        traces.resize_with(self.0.len(), Trace::default);
        let mut changed = self.0[0].step(sample, &mut traces[0]);
        for (index, level) in self.0.iter().enumerate().skip(1) {
            changed = changed
                && level.step(&Vec::from_iter(message(&traces[index - 1])), &mut traces[index]);
        }
        traces.last().filter(|_| changed)
    }

    /// Shows `visit` each change of the highest level, over a whole recording.
    fn watch(&self, recording: Rows<f32>, mut visit: impl FnMut(&Trace)) -> Result<()> {
        let mut traces = Vec::new();
        recording.iter().try_for_each(|sample| {
            self.step(sample, &mut traces).map(&mut visit);
            interrupt::check()
        })
    }

    fn check(&self, recordings: &[Rows<f32>]) -> Result<()> {
        recordings.iter().try_for_each(|&samples| check_samples(samples, self.channels()))?;
        check_lengths(self.0.iter().map(|level| &level.plan), recordings)
    }

    /// Nothing in a stream is taken for hidden, so a code is a single cell.
    fn code_shape(&self) -> CodeShape {
        let features = self.outputs().next_multiple_of(LANES);
        CodeShape { features, features_per_cell: features, columns: 1 }
    }
}

/// What a level tells the one above. Between square roots, distance compares distributions.
fn message(trace: &Trace) -> impl Iterator<Item = f32> {
    trace.pooled.iter().map(|belief| belief.sqrt())
}

fn code(trace: &Trace) -> Code {
    let mut beliefs = vec![Floats::default(); trace.pooled.len().div_ceil(LANES)];
    flat_mut(&mut beliefs)[..trace.pooled.len()].copy_from_slice(&trace.pooled);
    let mut code = Code::default();
    vectorised!(Backend::current(), |s| code.set(s, &beliefs));
    code
}

fn check_depth(levels: usize) -> Result<()> {
    ensure!((1..=MAX_LEVELS).contains(&levels), "expected 1 to {MAX_LEVELS} levels, got {levels}");
    Ok(())
}

fn check_samples(samples: Rows<f32>, channels: usize) -> Result<()> {
    ensure!(samples.width() == channels, "expected {channels} channels, got {}", samples.width());
    ensure!(
        samples.values().iter().all(|value| value.abs() <= LARGEST),
        "samples must be finite and within {LARGEST:e} of zero"
    );
    Ok(())
}

/// Fails unless every recording is long enough to reach the highest level.
fn check_lengths<'a>(
    plans: impl DoubleEndedIterator<Item = &'a StreamPlan>,
    recordings: &[Rows<f32>],
) -> Result<()> {
    let needed = plans.rev().fold(1, |patches: usize, plan| {
        patches.saturating_sub(1).saturating_mul(plan.stride).saturating_add(plan.field)
    });
    for (index, samples) in recordings.iter().map(Rows::len).enumerate() {
        ensure!(
            samples >= needed,
            "the levels need {needed} samples, and recording {index} has {samples}"
        );
    }
    Ok(())
}

struct Moments {
    shape: CodeShape,
    labels: Vec<u32>,
    codes: Vec<Code>,
}

impl Examples for Moments {
    fn shape(&self) -> CodeShape {
        self.shape
    }

    fn labels(&self) -> &[u32] {
        &self.labels
    }

    fn views(&self) -> usize {
        1
    }

    fn codes(&self, indices: &[usize]) -> Result<Vec<Code>> {
        Ok(indices.iter().map(|&index| self.codes[index].clone()).collect())
    }
}
