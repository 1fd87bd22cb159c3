//! One level over a stream: how its node learns, and what it makes of each sample.

use std::collections::VecDeque;

use rand::seq::index;
use serde::{Deserialize, Serialize};

use super::chain::{Chain, Order, normalise};
use crate::node::{Input, MAX_COINCIDENCES, MAX_PATTERN, Memory, NodePlan, Rule, winners};
use crate::seeding::random;
use crate::simd::LANES;
use crate::state::State;
use crate::{Result, Rows, ensure, threads};

/// Coincidences are chosen among this many patches, and this many values, at most.
const MAX_SAMPLE: [usize; 2] = [8192, 1 << 25];
/// A likelihood falls by a factor of e over this many spreads of squared distance,
const LIKELIHOOD_SPREADS: f32 = 0.25;
/// and by no more than this power of e, so that one wild sample cannot undo a firm prediction.
const FARTHEST: f32 = 12.0;
/// Exact repeats have no spread, so it is at least this share of the patches' mean square.
const LEAST_SPREAD: f32 = 0.05;

/// What a level over a stream is to be. `None` leaves a setting to the data.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StreamPlan {
    /// The samples in a patch, of all channels.
    pub field: usize,
    /// Samples from one patch to the next.
    pub stride: usize,
    /// About how many of its latest beliefs the level's output is the mean of.
    pub pool: usize,
    /// How far a patch must be from every coincidence to become one.
    pub max_distance: Option<f32>,
    /// The most coincidences.
    pub max_coincidences: Option<usize>,
    /// The most groups.
    pub groups: Option<usize>,
    /// How states' beliefs become beliefs in groups.
    pub rule: Rule,
    /// How much of the past the prior rests on.
    pub order: Order,
    /// Whether the node sees only how each channel moves within a patch, and not where it is.
    pub relative: bool,
    /// An ablation: deals the states into the groups at random.
    pub random_groups: bool,
    /// An ablation with no node: the patch itself is the level's belief.
    pub raw: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Level {
    pub plan: StreamPlan,
    /// The mean of each channel.
    pub means: Vec<f32>,
    pub node: Option<Node>,
}

#[derive(Debug, Clone)]
pub(super) struct Node {
    /// One patch a row.
    coincidences: Vec<f32>,
    /// The mean squared distance from a training patch to its coincidence.
    spread: f32,
    pub chain: Chain,
    /// The group of each state.
    groups: Vec<u32>,
}

/// What a level remembers of one stream.
#[derive(Debug, Clone, Default)]
pub(super) struct Trace {
    /// The latest samples.
    window: VecDeque<f32>,
    states: Vec<f32>,
    /// How many patches it has seen.
    pub steps: usize,
    /// The latest belief in each group, and their running mean.
    pub groups: Vec<f32>,
    pub pooled: Vec<f32>,
}

impl StreamPlan {
    fn validate(&self, channels: usize) -> Result<()> {
        let Self { field, stride, pool, .. } = *self;
        ensure!((1..=field).contains(&stride) && pool > 0, "a level's sizes do not fit together");
        ensure!(
            (1..=MAX_PATTERN).contains(&field.saturating_mul(channels)),
            "a patch may have {MAX_PATTERN} values, got {field} samples of {channels} channels"
        );
        ensure!(!self.relative || field > 1, "nothing moves within a field of one sample");
        Ok(())
    }
}

impl Level {
    pub fn learn(plan: StreamPlan, recordings: &[Rows<f32>], seed: u64) -> Result<Self> {
        let channels = recordings[0].width();
        plan.validate(channels)?;
        let (mut sums, mut samples) = (vec![0.0; channels], 0.0);
        for sample in recordings.iter().flat_map(Rows::iter) {
            sums.iter_mut().zip(sample).for_each(|(sum, &value)| *sum += f64::from(value));
            samples += 1.0;
        }
        let means = sums.iter().map(|sum| (sum / samples) as f32).collect();
        let level = Self { plan, means, node: None };
        let node = (!plan.raw).then(|| level.learn_node(recordings, seed)).transpose()?;
        Ok(Self { node, ..level })
    }

    fn learn_node(&self, recordings: &[Rows<f32>], seed: u64) -> Result<Node> {
        let StreamPlan { max_distance, max_coincidences, groups, random_groups, .. } = self.plan;
        let plan = NodePlan { max_distance, max_coincidences, groups, random_groups, seed };
        plan.validate()?;
        let width = self.width();
        let windows: Vec<Vec<&[f32]>> = (recordings.iter())
            .map(|recording| recording.values().windows(width).step_by(self.shift()).collect())
            .collect();
        let patches = |windows: &[&[f32]]| -> Vec<f32> {
            windows.iter().flat_map(|window| self.patch(window)).collect()
        };
        let (all, at_once) = (windows.concat(), MAX_SAMPLE[0].min(MAX_SAMPLE[1] / width));
        let chosen = index::sample(&mut random(seed, 0), all.len(), at_once.min(all.len()));
        let sample = patches(&Vec::from_iter(chosen.iter().map(|index| all[index])));
        let Memory { coincidences, spread, .. } =
            plan.coincidences(Input::Patch { width }, &sample)?;
        let squares: f64 = sample.iter().map(|&value| f64::from(value).powi(2)).sum();
        let spread = spread.max(LEAST_SPREAD * (squares / chosen.len() as f64) as f32).max(1e-36);

        let runs = threads::map(windows.iter(), |windows| {
            let nearest =
                |windows| Ok(winners(Rows::new(&patches(windows), width)?, &coincidences)?.0);
            Ok(windows.chunks(at_once).map(nearest).collect::<Result<Vec<_>>>()?.concat())
        })?;
        let chain = Chain::learn(&runs, self.plan.order)?;
        let groups = plan.groups(0, &chain.adjacency())?;
        Ok(Node { coincidences, spread, chain, groups })
    }

    /// The values in a patch.
    fn width(&self) -> usize {
        self.plan.field * self.means.len()
    }

    /// The values from one patch to the next.
    fn shift(&self) -> usize {
        self.plan.stride * self.means.len()
    }

    pub fn coincidences(&self) -> usize {
        self.node.as_ref().map_or(0, |node| node.coincidences.len() / self.width())
    }

    /// The number of beliefs that it gives.
    pub fn outputs(&self) -> usize {
        let groups = |node: &Node| node.groups.iter().max().map_or(0, |&last| last as usize + 1);
        self.node.as_ref().map_or(2 * self.width(), groups)
    }

    /// Takes one sample. Returns whether that completed a patch, and so changed the beliefs.
    pub fn step(&self, sample: &[f32], trace: &mut Trace) -> bool {
        trace.window.extend(sample);
        if trace.window.len() < self.width() {
            return false;
        }
        let patch = self.patch(trace.window.make_contiguous());
        trace.window.drain(..self.shift());
        if let Some(node) = &self.node {
            let likelihoods = node.likelihoods(&patch);
            trace.states = node.chain.believe(self.plan.order, &trace.states, &likelihoods);
            trace.groups = vec![0.0; self.outputs()];
            for (&group, &belief) in node.groups.iter().zip(&trace.states) {
                let group = &mut trace.groups[group as usize];
                *group =
                    if self.plan.rule == Rule::Max { group.max(belief) } else { *group + belief };
            }
        } else {
            // The top node takes square roots, which gives back the two halves of the wave.
            let halves = |&value: &f32| [value.max(0.0).powi(2), value.min(0.0).powi(2)];
            trace.groups = patch.iter().flat_map(halves).collect();
        }
        normalise(&mut trace.groups);
        trace.steps += 1;
        trace.pooled.resize(trace.groups.len(), 0.0);
        let rate = 1.0 / trace.steps.min(self.plan.pool) as f32;
        for (mean, belief) in trace.pooled.iter_mut().zip(&trace.groups) {
            *mean = (1.0 - rate) * *mean + rate * belief;
        }
        true
    }

    /// A window of samples as the node matches it.
    fn patch(&self, window: &[f32]) -> Vec<f32> {
        let (mut patch, mut origin) = (window.to_vec(), self.means.clone());
        if self.plan.relative {
            origin.fill(0.0);
            for sample in window.chunks_exact(origin.len()) {
                origin.iter_mut().zip(sample).for_each(|(sum, value)| *sum += value);
            }
            origin.iter_mut().for_each(|sum| *sum /= self.plan.field as f32);
        }
        for sample in patch.chunks_exact_mut(origin.len()) {
            sample.iter_mut().zip(&origin).for_each(|(value, origin)| *value -= origin);
        }
        if self.plan.relative {
            // Sizes shrink to their square roots, or the largest would take every coincidence.
            let scale = patch.iter().map(|value| value * value).sum::<f32>().sqrt().sqrt();
            patch.iter_mut().for_each(|value| *value /= scale.max(f32::MIN_POSITIVE));
        }
        patch
    }

    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("plan", self.plan);
        state.set_array("means", self.means.clone());
        if let Some(node) = &self.node {
            state.set("spread", node.spread);
            state.set_array("coincidences", node.coincidences.clone());
            state.set_array("groups", node.groups.clone());
            state.nest("chain", node.chain.store());
        }
        state
    }

    pub fn restore(mut state: State, channels: usize) -> Result<Self> {
        let plan: StreamPlan = state.get("plan")?;
        plan.validate(channels)?;
        let level = Self { plan, means: state.finite("means", channels)?, node: None };
        if plan.raw {
            return Ok(level);
        }
        let (coincidences, spread): (Vec<f32>, f32) =
            (state.array("coincidences")?, state.get("spread")?);
        let known = Rows::new(&coincidences, level.width())?.len();
        let chain = Chain::restore(state.part("chain"), known)?;
        let groups: Vec<u32> = state.array_of("groups", chain.states())?;
        ensure!(
            known <= MAX_COINCIDENCES
                && coincidences.iter().all(|value| value.is_finite())
                && (spread.is_normal() && spread > 0.0)
                && groups.iter().all(|&group| (group as usize) < groups.len()),
            "a node holds an impossible number"
        );
        Ok(Self { node: Some(Node { coincidences, spread, chain, groups }), ..level })
    }
}

impl Node {
    /// A Gaussian in the distance from `patch` to each coincidence, 1 at the closest.
    fn likelihoods(&self, patch: &[f32]) -> Vec<f32> {
        let rows = self.coincidences.chunks_exact(patch.len());
        let distances: Vec<f32> = rows.map(|row| squared_distance(row, patch)).collect();
        let closest = distances.iter().copied().fold(f32::INFINITY, f32::min);
        let spreads = distances.iter().map(|distance| (distance - closest) / self.spread);
        spreads.map(|spreads| (-(spreads / LIKELIHOOD_SPREADS).min(FARTHEST)).exp()).collect()
    }
}

/// Sums in lanes, so that the compiler may use vectors.
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += (a[lane] - b[lane]).powi(2));
    }
    a_rest.iter().zip(b_rest).map(|(a, b)| (a - b).powi(2)).chain(sums).sum()
}
