//! Motif nodes: a level that looks at a signal at many time scales, for a linear top node.
//!
//! A motif is a temporal group: coincidences that follow each other. Each lane of a vector holds
//! one motif, so a signal goes up alone, and signals may have any lengths.

mod examples;
mod learning;
mod node;
mod readout;
#[cfg(test)]
mod tests;
mod trace;

pub use examples::Examples;
pub use node::MotifPlan;
use node::{MotifNode, POOLS, Patches};
pub use readout::Readout;
use trace::{Pyramids, Scale};

use crate::simd::{Backend, Floats, LANES, Simd, flat, flat_mut, reset, vectorised};
use crate::state::State;
use crate::{Result, ensure, threads};

const MAX_NODES: usize = 64;
const MAX_WIDTH: usize = 1 << 20;
/// The signals in a task, which share each pass over the top node's weights.
const BATCH: usize = 8;

/// Nodes that each slide along some channels, and the cells that pool their beliefs over time.
///
/// A signal's beliefs lie between 0 and 1. They form an array of pools, channels and motifs.
#[derive(Debug, Clone)]
pub struct Motifs {
    nodes: Vec<MotifNode>,
    scales: Vec<Scale>,
    cells: usize,
    backend: Backend,
}

/// Memory that a signal's pass reuses.
#[derive(Default)]
struct Workspace {
    pyramids: Pyramids,
    trace: Vec<f32>,
    patches: Patches,
    pooled: Vec<Floats>,
}

impl Motifs {
    /// Learns a node for each plan from the given `channels` of the examples.
    pub fn learn(
        plans: &[MotifPlan],
        cells: usize,
        channels: &[usize],
        examples: &Examples,
        seed: u64,
    ) -> Result<Self> {
        check_size(plans, cells, channels.len())?;
        ensure!(examples.count() > 0, "there are no signals to learn from");
        examples.check_channels(channels.iter().copied())?;
        let (scales, nodes) = learning::learn(plans, channels, examples, seed)?;
        Ok(Self { nodes, scales, cells, backend: Backend::current() })
    }

    /// The pools, channels and motifs of a signal's beliefs.
    ///
    /// The pools are, for each cell, the share of its time in which a motif matches fairly; then
    /// likewise well; then its best match. With several cells, the same of all time follow.
    pub fn shape(&self) -> [usize; 3] {
        let motifs = self.nodes.iter().map(|node| node.plan.groups).sum();
        [pools(self.cells), self.scales.len(), motifs]
    }

    /// The number of beliefs in a signal.
    pub fn width(&self) -> usize {
        self.shape().iter().product()
    }

    /// Writes a row of beliefs for each example.
    pub fn believe(&self, examples: &Examples, rows: &mut [f32]) -> Result<()> {
        self.check(examples, rows.len(), self.width())?;
        let tasks = rows.chunks_mut(self.width()).enumerate();
        threads::for_each(tasks, Workspace::default, |work, (example, row)| {
            self.believe_one(examples, example, work, row);
            Ok(())
        })
    }

    /// Writes a row of the classes' scores for each example.
    pub fn score(&self, top: &Readout, examples: &Examples, rows: &mut [f32]) -> Result<()> {
        let (width, classes) = (self.width(), top.classes());
        ensure!(top.width() == width, "expected weights for {width} beliefs, got {}", top.width());
        self.check(examples, rows.len(), classes)?;
        let vectors = width.div_ceil(LANES);
        let scratch = || (Workspace::default(), Vec::new(), Vec::new());
        let tasks = rows.chunks_mut(BATCH * classes).enumerate();
        threads::for_each(tasks, scratch, |(work, beliefs, sums), (batch, scores)| {
            beliefs.resize(BATCH * vectors, Floats::default());
            let rows = beliefs.chunks_mut(vectors).take(scores.len() / classes);
            for (example, row) in (batch * BATCH..).zip(rows) {
                self.believe_one(examples, example, work, flat_mut(row));
            }
            vectorised!(self.backend, |s| top.score(s, beliefs, sums, scores));
            Ok(())
        })
    }

    fn check(&self, examples: &Examples, values: usize, width: usize) -> Result<()> {
        ensure!(values == examples.count() * width, "expected a row of {width} for each signal");
        examples.check_channels(self.scales.iter().map(|scale| scale.channel))
    }

    fn believe_one(
        &self,
        examples: &Examples,
        index: usize,
        work: &mut Workspace,
        row: &mut [f32],
    ) {
        let [pools, channels, motifs] = self.shape();
        let Workspace { pyramids, trace, patches, pooled } = work;
        for (channel, scale) in self.scales.iter().enumerate() {
            let samples = examples.trace(index, scale.channel);
            pyramids.build(self.backend, samples, scale, self.nodes.iter().map(|node| &node.plan));
            let mut first = channel * motifs;
            for node in &self.nodes {
                let (sampling, groups) = (node.plan.sampling(), node.plan.groups);
                reset(pooled, pools * groups.div_ceil(LANES));
                vectorised!(self.backend, |s| {
                    let places =
                        pyramids.of(&node.plan).trace(s, sampling, node.plan.differences, trace);
                    node.slide(s, trace, places, self.cells, patches, pooled);
                    self.add_totals(s, pooled);
                    for (pool, beliefs) in pooled.chunks(groups.div_ceil(LANES)).enumerate() {
                        let to = &mut row[pool * channels * motifs + first..][..groups];
                        let (whole, rest) = to.as_chunks_mut();
                        whole.iter_mut().zip(beliefs).for_each(|(to, from)| *to = from.0);
                        if !rest.is_empty() {
                            rest.copy_from_slice(&flat(beliefs)[groups - rest.len()..groups]);
                        }
                    }
                });
                first += groups;
            }
        }
    }

    #[inline(always)]
    fn add_totals<S: Simd>(&self, s: S, pooled: &mut [Floats]) {
        let vectors = pooled.len() / pools(self.cells);
        let (by_cell, totals) = pooled.split_at_mut(POOLS * self.cells * vectors);
        let share = s.splat(1.0 / self.cells as f32);
        let pools = totals.chunks_mut(vectors).zip(by_cell.chunks(self.cells * vectors));
        for (pool, (totals, cells)) in pools.enumerate() {
            for cell in cells.chunks(vectors) {
                for (total, belief) in totals.iter_mut().zip(cell) {
                    let (so_far, belief) = (s.load(total), s.load(belief));
                    let best = pool == POOLS - 1;
                    *total = s.floats(if best {
                        s.max(so_far, belief)
                    } else {
                        s.add(so_far, s.mul(belief, share))
                    });
                }
            }
        }
    }

    /// All that was learned.
    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("plans", Vec::from_iter(self.nodes.iter().map(|node| node.plan)));
        state.set("cells", self.cells);
        state.set_array("channels", self.scales.iter().map(|scale| scale.channel as u64));
        state.set_array("offsets", self.scales.iter().map(|scale| scale.offset));
        state.set_array("gains", self.scales.iter().map(|scale| scale.gain));
        state.set_array("swings", self.scales.iter().map(|scale| scale.swing));
        for (index, node) in self.nodes.iter().enumerate() {
            state.nest(&format!("node{index}"), node.store());
        }
        state
    }

    /// The reverse of [`Self::store`].
    pub fn restore(mut state: State) -> Result<Self> {
        let (plans, cells): (Vec<MotifPlan>, _) = (state.get("plans")?, state.get("cells")?);
        let channels: Vec<u64> = state.array("channels")?;
        check_size(&plans, cells, channels.len())?;
        let offsets: Vec<f32> = state.finite("offsets", channels.len())?;
        let gains: Vec<f32> = state.finite("gains", channels.len())?;
        let swings: Vec<f32> = state.finite("swings", channels.len())?;
        let scales = channels.iter().enumerate().map(|(i, &channel)| Scale {
            channel: channel as usize,
            offset: offsets[i],
            gain: gains[i],
            swing: swings[i],
        });
        let backend = Backend::current();
        let restore =
            |(index, plan)| MotifNode::restore(plan, state.part(&format!("node{index}")), backend);
        let nodes = plans.into_iter().enumerate().map(restore).collect::<Result<_>>()?;
        Ok(Self { nodes, scales: scales.collect(), cells, backend })
    }
}

fn pools(cells: usize) -> usize {
    POOLS.saturating_mul(cells.saturating_add(usize::from(cells > 1)))
}

fn check_size(plans: &[MotifPlan], cells: usize, channels: usize) -> Result<()> {
    let count = plans.len();
    ensure!((1..=MAX_NODES).contains(&count), "expected 1 to {MAX_NODES} branches, got {count}");
    plans.iter().try_for_each(MotifPlan::validate)?;
    let agree = plans.iter().all(|plan| plan.relative == plans[0].relative);
    ensure!(agree, "either all branches are relative, or none is");
    let motifs: usize = plans.iter().map(|plan| plan.groups).sum();
    let width = pools(cells).saturating_mul(channels).saturating_mul(motifs);
    ensure!(
        (1..=MAX_WIDTH).contains(&width),
        "the top node takes 1 to {MAX_WIDTH} beliefs and the branches give {width}; use fewer cells or channels"
    );
    Ok(())
}
