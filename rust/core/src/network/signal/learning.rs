//! How a branch learns: the range of each channel, then coincidences, adjacency and groups.

use rand::RngExt;
use rand::seq::{SliceRandom, index};

use super::Signals;
use super::branch::{Branch, BranchPlan, Scale, Sense, Workspace, check_width};
use super::contrast::Contrast;
use crate::node::{Input, Memory, NodePlan, add_time_adjacency, keep_shape_only, winners};
use crate::seeding::{Random, random};
use crate::simd::{Backend, Floats, LANES, Simd, vectorised};
use crate::{Result, Rows, interrupt};

/// A branch learns from about this many samples, since more no longer change what it finds.
const SAMPLES_WATCHED: usize = 1 << 18;
/// A run is no longer than this, or than two fields, so that many examples have their turn.
const LONGEST_RUN: usize = 512;
/// Coincidences are chosen among this many patches at most.
const MAX_SAMPLE: usize = 16_384;
/// The share of a channel's statistics that lies beyond each of its outer grades.
const TAIL: f32 = 0.005;
/// The mean and spread of each belief come from this many examples at most.
const CONTRAST_EXAMPLES: usize = 256;

/// A stretch of one channel of one example, seen step by step.
#[derive(Default, Clone)]
struct Run {
    /// Its row of cells.
    row: usize,
    steps: Vec<f32>,
    /// The statistic of the patch that begins at each step.
    statistics: Vec<f32>,
}

impl Branch {
    pub fn learn(plan: BranchPlan, signals: &Signals, seed: u64) -> Result<Self> {
        let (shape, mut random) = (signals.shape(), random(seed, 0));
        plan.validate(shape)?;
        let runs = watch(&plan, signals, &mut random)?;
        let mut statistics = vec![Vec::new(); plan.rows(shape[0])];
        runs.iter().for_each(|run| statistics[run.row].extend(&run.statistics));
        let scales: Vec<_> = statistics.into_iter().map(|row| scale(plan.sense, row)).collect();
        let node = (plan.sense == Sense::Shape)
            .then(|| plan.node(memorise(&plan, &runs, &scales, &mut random)?))
            .transpose()?;
        let mut branch = Self { plan, shape, scales, node, contrast: None };
        if plan.contrast {
            check_width(branch.width())?;
            branch.contrast = Some(Contrast::learn(&branch.roots(signals, &mut random)?));
        }
        Ok(branch)
    }

    /// For each belief, the square root of its share of its cell in some of the examples.
    fn roots(&self, signals: &Signals, random: &mut Random) -> Result<Vec<Vec<f32>>> {
        let chosen = index::sample(random, signals.count(), CONTRAST_EXAMPLES.min(signals.count()));
        let (mut work, mut beliefs) = (Workspace::default(), Vec::new());
        let mut roots = vec![Vec::new(); self.width()];
        let to_share = self.cell_count() as f32 / self.plan.weight;
        for examples in chosen.into_vec().chunks(LANES) {
            beliefs.resize(self.width(), Floats::default());
            let beliefs = &mut beliefs[..];
            self.believe(Backend::current(), signals, examples, &mut work, beliefs);
            for (roots, lanes) in roots.iter_mut().zip(&*beliefs) {
                roots.extend((0..examples.len()).map(|lane| (lanes[lane] * to_share).sqrt()));
            }
            interrupt::check()?;
        }
        Ok(roots)
    }
}

/// A random run from every channel of some of the examples.
fn watch(plan: &BranchPlan, signals: &Signals, random: &mut Random) -> Result<Vec<Run>> {
    let [channels, samples] = signals.shape();
    let length = plan.steps(samples).min(LONGEST_RUN.max(2 * plan.field));
    let wanted = (SAMPLES_WATCHED / (channels * length)).max(4 * LANES).min(signals.count());
    let (mut runs, mut trace) = (Vec::new(), Vec::new());
    for examples in index::sample(random, signals.count(), wanted).into_vec().chunks(LANES) {
        for channel in 0..channels {
            vectorised!(Backend::current(), |s| plan
                .trace(s, signals, examples, channel, &mut trace));
            let steps = &trace[random.random_range(0..=trace.len() - length)..][..length];
            let statistic =
                |patch| vectorised!(Backend::current(), |s| s.floats(plan.statistic(s, patch)));
            let statistics: Vec<_> = steps.windows(plan.field).map(statistic).collect();
            runs.extend((0..examples.len()).map(|lane| Run {
                row: channel % plan.rows(channels),
                steps: steps.iter().map(|lanes| lanes[lane]).collect(),
                statistics: statistics.iter().map(|lanes| lanes[lane]).collect(),
            }));
        }
        interrupt::check()?;
    }
    Ok(runs)
}

/// Grades span the statistics from 0 to 1. For the other senses, the mean size becomes 1.
fn scale(sense: Sense, mut statistics: Vec<f32>) -> Scale {
    let (offset, span) = if matches!(sense, Sense::Level | Sense::Swing) {
        statistics.sort_unstable_by(f32::total_cmp);
        let tail = (TAIL * statistics.len() as f32) as usize;
        (statistics[tail], statistics[statistics.len() - 1 - tail] - statistics[tail])
    } else {
        (
            0.0,
            statistics.iter().map(|statistic| statistic.abs()).sum::<f32>()
                / statistics.len() as f32,
        )
    };
    Scale { offset, gain: if span.is_normal() { 1.0 / span } else { 1.0 } }
}

/// The node's coincidences and groups. Patches that follow each other in a run are adjacent.
fn memorise(
    plan: &BranchPlan,
    runs: &[Run],
    scales: &[Scale],
    random: &mut Random,
) -> Result<Memory> {
    let node = NodePlan {
        max_distance: None,
        max_coincidences: Some(plan.coincidences),
        groups: Some(plan.groups),
        random_groups: plan.random_groups,
        seed: random.random(),
    };
    let (mut patches, mut starts, mut swings) = (vec![], vec![], vec![]);
    for run in runs.iter().filter(|run| run.statistics.iter().any(|&swing| swing > 0.0)) {
        let gain = scales[run.row].gain;
        starts.push(swings.len());
        swings.extend(run.statistics.iter().map(|swing| swing * gain));
        add_shapes(&run.steps, gain, plan.field, &mut patches);
    }
    if patches.is_empty() {
        return Ok(Memory::default());
    }
    let patches = Rows::new(&patches, plan.field)?;

    // Faint patches are mostly noise and will count for little, so they get few coincidences.
    let mut sample: Vec<_> = (0..swings.len())
        .filter(|&index| index == 0 || random.random::<f32>() < swings[index])
        .map(|index| patches.row(index))
        .collect();
    let sample = sample.partial_shuffle(random, MAX_SAMPLE).0.concat();
    let mut memory = node.coincidences(Input::Patch { width: plan.field }, &sample)?;
    let (count, winners) = (memory.groups.len(), winners(patches, &memory.coincidences)?.0);
    memory.adjacency = vec![0.0; count * count];
    add_time_adjacency(&winners, &starts, 1, count, &mut memory.adjacency)?;
    memory.groups = node.groups(0, &memory.adjacency)?;
    Ok(memory)
}

/// Appends every patch of `steps`, as the node will match it.
fn add_shapes(steps: &[f32], gain: f32, field: usize, patches: &mut Vec<f32>) {
    let mut lanes = vec![crate::simd::Floats::default(); field];
    for first in (0..=steps.len() - field).step_by(LANES) {
        let count = LANES.min(steps.len() - field + 1 - first);
        for (offset, lanes) in lanes.iter_mut().enumerate() {
            (0..count).for_each(|lane| lanes[lane] = gain * steps[first + lane + offset]);
        }
        vectorised!(Backend::current(), |s| _ = keep_shape_only(s, &mut lanes));
        patches.extend((0..count).flat_map(|lane| lanes.iter().map(move |values| values[lane])));
    }
}
