//! One branch: a node that slides along each channel, and cells that pool its beliefs over time.

use serde::{Deserialize, Serialize};

use super::Signals;
use super::contrast::Contrast;
use crate::node::{
    Input, MAX_COINCIDENCES, MAX_GROUPS, MAX_PATTERN, Memory, Node, Rule, ShortPatches,
};
use crate::simd::{Backend, Floats, Simd, lane_sums, reset, vectorised};
use crate::state::State;
use crate::{Result, ensure};

/// The most samples in an example, over all its channels.
const MAX_VALUES: usize = 1 << 26;
/// The most beliefs from all branches together, which is all that the top node takes.
const MAX_WIDTH: usize = 1 << 17;
/// The standard deviation of a grade's likelihood, in grades.
pub(super) const GRADE_WIDTH: f32 = 0.6;
const NARROW: usize = ShortPatches::WIDTHS[0];
const WIDE: usize = ShortPatches::WIDTHS[1];

/// What a branch's node makes of the patch under it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sense {
    /// Its shape, as beliefs in temporal groups. A patch counts by how far it swings.
    Shape,
    /// Its mean, as beliefs in evenly spaced grades.
    Level,
    /// How far it swings, likewise.
    Swing,
    /// An ablation with no node: the samples themselves reach the top node.
    Raw,
}

/// What a branch is to be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BranchPlan {
    /// What the node attends to.
    pub sense: Sense,
    /// Samples that are averaged into one before the node sees them.
    pub step: usize,
    /// Steps in a patch.
    pub field: usize,
    /// Steps from one patch to the next.
    pub stride: usize,
    /// Stretches of time over which beliefs are pooled.
    pub cells: usize,
    /// Whether all channels feed the same cells, so that their number and order do not matter.
    pub mixed: bool,
    /// The most coincidences in a node that senses shape.
    pub coincidences: usize,
    /// The most temporal groups, or the number of grades.
    pub groups: usize,
    /// The swing, relative to the usual one, at which a cell is half blank.
    pub quiet: f32,
    /// The branch's say in the top node, relative to the others'.
    pub weight: f32,
    /// An ablation: deals the coincidences into the groups at random.
    pub random_groups: bool,
    /// Whether the node sees the change from each step to the next, in place of the steps.
    pub slope: bool,
    /// Whether the top node gets each belief's deviation from its mean in training.
    pub contrast: bool,
}

/// Brings a channel's statistic to the range that its node expects.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scale {
    pub offset: f32,
    pub gain: f32,
}

impl Scale {
    #[inline(always)]
    fn apply<S: Simd>(self, s: S, statistic: S::F) -> S::F {
        s.mul(s.sub(statistic, s.splat(self.offset)), s.splat(self.gain))
    }
}

#[derive(Debug, Clone)]
pub(super) struct Branch {
    pub plan: BranchPlan,
    /// The channels and samples of the training examples.
    pub shape: [usize; 2],
    /// One for each channel, or one for all if they are mixed.
    pub scales: Vec<Scale>,
    /// Present if the branch senses shape.
    pub node: Option<Node>,
    pub contrast: Option<Contrast>,
}

/// Memory that a branch's pass reuses.
#[derive(Default)]
pub(super) struct Workspace {
    trace: Vec<Floats>,
    patch: Vec<Floats>,
    scores: Vec<Floats>,
    message: Vec<Floats>,
}

impl BranchPlan {
    pub(super) fn validate(&self, [channels, samples]: [usize; 2]) -> Result<()> {
        let Self { step, field, stride, cells, coincidences, groups, quiet, weight, .. } = *self;
        ensure!(
            (1..=MAX_VALUES).contains(&channels.saturating_mul(samples)),
            "a signal may have {MAX_VALUES} values, got {channels} channels of {samples}"
        );
        ensure!(![step, field, stride, cells].contains(&0), "a branch's sizes must be at least 1");
        ensure!(
            field <= self.steps(samples),
            "a field of {field} steps of {step} does not fit in {samples} samples"
        );
        ensure!(
            self.sense != Sense::Shape || field <= MAX_PATTERN,
            "a node may see {MAX_PATTERN} values, got a field of {field}"
        );
        let places = self.places(samples);
        ensure!(cells <= places, "{places} patches cannot fill {cells} cells");
        ensure!(
            (1..=MAX_COINCIDENCES).contains(&coincidences),
            "coincidences must be 1 to {MAX_COINCIDENCES}, got {coincidences}"
        );
        ensure!(
            (2..=MAX_GROUPS).contains(&groups),
            "groups must be 2 to {MAX_GROUPS}, got {groups}"
        );
        ensure!(
            [quiet, weight].iter().all(|value| (1e-6..=1e6).contains(value)),
            "quiet and weight must be 1e-6 to 1e6, got {quiet} and {weight}"
        );
        Ok(())
    }

    /// The length of the trace that the node slides along.
    pub(super) fn steps(&self, samples: usize) -> usize {
        (samples / self.step).saturating_sub(self.slope.into())
    }

    pub(super) fn places(&self, samples: usize) -> usize {
        (self.steps(samples) - self.field) / self.stride + 1
    }

    /// Writes the trace of one channel of up to sixteen examples, a lane each.
    #[inline(always)]
    pub(super) fn trace<S: Simd>(
        &self,
        s: S,
        signals: &Signals,
        examples: &[usize],
        channel: usize,
        trace: &mut Vec<Floats>,
    ) {
        signals.load(s, examples, channel, self.step, trace);
        if self.slope {
            for step in 1..trace.len() {
                trace[step - 1] = s.floats(s.sub(s.load(&trace[step]), s.load(&trace[step - 1])));
            }
            trace.pop();
        }
    }

    /// The number of rows of cells, each with a scale of its own.
    pub(super) fn rows(&self, channels: usize) -> usize {
        if self.mixed { 1 } else { channels }
    }

    pub(super) fn node(&self, memory: Memory) -> Result<Node> {
        Node::new(memory, Input::Patch { width: self.field }, self.groups, Rule::Max)
    }

    /// The one number that a branch's scale applies to, for a patch a lane.
    #[inline(always)]
    pub(super) fn statistic<S: Simd>(&self, s: S, patch: &[Floats]) -> S::F {
        let mean = s.mul(lane_sums(s, patch), s.splat(1.0 / patch.len() as f32));
        if matches!(self.sense, Sense::Level | Sense::Raw) {
            return mean;
        }
        let mut squares = s.splat(0.0);
        for samples in patch {
            let centred = s.sub(s.load(samples), mean);
            squares = s.mul_add(centred, centred, squares);
        }
        let swing = s.sqrt(squares);
        // A fourth root spreads swings over the grades much as a logarithm would, and allows zero.
        if self.sense == Sense::Swing { s.sqrt(s.sqrt(swing)) } else { swing }
    }
}

impl Branch {
    /// The cells in a row, and the beliefs in a cell. The last of an ungraded cell's is "blank".
    fn cells(&self) -> (usize, usize) {
        match self.plan.sense {
            Sense::Shape => (self.plan.cells, self.plan.groups + 1),
            Sense::Level | Sense::Swing => (self.plan.cells, self.plan.groups),
            Sense::Raw => (1, 2 * self.plan.places(self.shape[1]) + 1),
        }
    }

    /// The number of cells in all rows.
    pub fn cell_count(&self) -> usize {
        self.scales.len() * self.cells().0
    }

    /// The number of beliefs that reach the top node.
    pub fn width(&self) -> usize {
        self.cell_count() * self.cells().1
    }

    /// A branch that pools over all time takes any length that its field fits in.
    pub fn check(&self, signals: &Signals) -> Result<()> {
        let ([channels, samples], found) = (self.shape, signals.shape());
        let timeless = self.plan.cells == 1 && self.plan.sense != Sense::Raw;
        ensure!(
            (timeless || found[1] == samples) && (self.plan.mixed || found[0] == channels),
            "expected {channels} channels of {samples} samples, got {} of {}",
            found[0],
            found[1]
        );
        self.plan.validate(found)
    }

    /// Fills `beliefs` for up to sixteen examples. They sum to the branch's weight.
    pub fn believe(
        &self,
        backend: Backend,
        signals: &Signals,
        examples: &[usize],
        work: &mut Workspace,
        beliefs: &mut [Floats],
    ) {
        let ((cells, depth), [channels, samples]) = (self.cells(), signals.shape());
        if samples == 1 && self.plan.sense == Sense::Level && !self.plan.mixed {
            work.trace.resize(channels, Floats::default());
            signals.load_values(examples, 0, &mut work.trace);
            vectorised!(backend, |s| self.grade_numbers(s, &work.trace, beliefs));
        } else {
            beliefs.fill(Floats::default());
            for channel in 0..channels {
                let row = channel % self.scales.len();
                vectorised!(backend, |s| self.plan.trace(
                    s,
                    signals,
                    examples,
                    channel,
                    &mut work.trace
                ));
                // Mixed channels share one blank, so that a silent channel changes nothing.
                let quiet = if channel == row { self.plan.quiet } else { 0.0 };
                let (scale, row) =
                    (self.scales[row], &mut beliefs[row * cells * depth..][..cells * depth]);
                match self.node.as_ref().and_then(|node| node.short_patches.as_ref()) {
                    Some(node) if node.width <= NARROW => vectorised!(backend, |s| {
                        self.slide_short::<_, NARROW>(s, node, scale, quiet, work, row)
                    }),
                    Some(node) => vectorised!(backend, |s| {
                        self.slide_short::<_, WIDE>(s, node, scale, quiet, work, row)
                    }),
                    None => vectorised!(backend, |s| self.slide(s, scale, quiet, work, row)),
                }
            }
        }
        vectorised!(backend, |s| {
            if let Some(contrast) = &self.contrast {
                normalise(s, beliefs, depth, 1.0);
                contrast.apply(s, beliefs);
            }
            normalise(s, beliefs, depth, self.plan.weight / self.cell_count() as f32);
        });
    }

    /// Where each channel is a single number, there is nothing to slide along or to pool.
    #[inline(always)]
    fn grade_numbers<S: Simd>(&self, s: S, numbers: &[Floats], beliefs: &mut [Floats]) {
        let cells = beliefs.chunks_exact_mut(self.plan.groups);
        for ((number, scale), cell) in numbers.iter().zip(&self.scales).zip(cells) {
            grade(s, scale.apply(s, s.load(number)), cell);
        }
    }

    /// [`Self::slide`] for a node that takes several short patches at a time.
    #[inline(always)]
    fn slide_short<S: Simd, const WIDTH: usize>(
        &self,
        s: S,
        node: &ShortPatches,
        scale: Scale,
        quiet: f32,
        Workspace { trace, message, .. }: &mut Workspace,
        row: &mut [Floats],
    ) {
        const TOGETHER: usize = 3;
        let (plan, (cells, depth)) = (&self.plan, self.cells());
        let places = (trace.len() - plan.field) / plan.stride + 1;
        message.resize(TOGETHER * plan.groups, Floats::default());
        let likelihoods = message.as_chunks_mut::<TOGETHER>().0;
        for first in (0..places).step_by(TOGETHER) {
            let patches =
                std::array::from_fn(|n| &trace[(first + n).min(places - 1) * plan.stride..]);
            let seen = node.believe::<S, WIDTH, TOGETHER>(s, patches, scale.gain, likelihoods);
            let count = TOGETHER.min(places - first);
            let shared: [_; TOGETHER] = std::array::from_fn(|n| shares(first + n, places, cells));
            for cell in shared[0][0].0..=shared[count - 1][1].0 {
                let (mut weights, mut blank) = ([s.splat(0.0); TOGETHER], 0.0);
                for n in 0..TOGETHER {
                    let [before, after] = shared[n]
                        .map(|(own, share)| if own == cell && n < count { share } else { 0.0 });
                    let swing = s.sub(seen.swings[n], s.splat(scale.offset * scale.gain));
                    weights[n] = s.mul(s.mul(seen.scales[n], swing), s.splat(before + after));
                    blank += quiet * (before + after);
                }
                let (groups, last) = row[cell * depth..][..depth].split_at_mut(plan.groups);
                for (pooled, likelihoods) in groups.iter_mut().zip(&*likelihoods) {
                    let mut sum = s.load(pooled);
                    for n in 0..TOGETHER {
                        sum = s.mul_add(s.load(&likelihoods[n]), weights[n], sum);
                    }
                    *pooled = s.floats(sum);
                }
                last[0] = s.floats(s.add(s.load(&last[0]), s.splat(blank)));
            }
        }
    }

    /// Adds the node's message at each place of the trace to a row of cells.
    #[inline(always)]
    fn slide<S: Simd>(
        &self,
        s: S,
        scale: Scale,
        quiet: f32,
        work: &mut Workspace,
        row: &mut [Floats],
    ) {
        let Workspace { trace, patch, scores, message } = work;
        let (plan, (cells, depth)) = (&self.plan, self.cells());
        let patches = trace.windows(plan.field).step_by(plan.stride);
        let (places, gain) = (patches.len(), s.splat(scale.gain));
        reset(message, depth);
        for (place, samples) in patches.enumerate() {
            let statistic = scale.apply(s, plan.statistic(s, samples));
            if let Some(node) = &self.node {
                patch.resize(plan.field, Floats::default());
                for (scaled, sample) in patch.iter_mut().zip(samples) {
                    *scaled = s.floats(s.mul(s.load(sample), gain));
                }
                let groups = &mut message[..plan.groups];
                node.believe(s, patch, crate::simd::LANES, scores, groups);
                for belief in groups {
                    *belief = s.floats(s.mul(s.load(belief), statistic));
                }
                message[plan.groups] = s.floats(s.splat(quiet));
            } else if plan.sense == Sense::Raw {
                // The top node takes square roots, which gives back the two halves of the wave.
                let halves = [statistic, s.sub(s.splat(0.0), statistic)];
                for (belief, half) in row[2 * place..].iter_mut().zip(halves) {
                    let half = s.max(half, s.splat(0.0));
                    *belief = s.floats(s.mul_add(half, half, s.load(belief)));
                }
                row[depth - 1] = s.floats(s.add(s.load(&row[depth - 1]), s.splat(quiet)));
                continue;
            } else {
                grade(s, statistic, message);
            }
            for (cell, share) in shares(place, places, cells) {
                for (pooled, belief) in row[cell * depth..].iter_mut().zip(&*message) {
                    *pooled = s.floats(s.mul_add(s.load(belief), s.splat(share), s.load(pooled)));
                }
            }
        }
    }

    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("plan", self.plan);
        state.set("shape", self.shape);
        state.set_array("offsets", self.scales.iter().map(|scale| scale.offset));
        state.set_array("gains", self.scales.iter().map(|scale| scale.gain));
        if let Some(node) = &self.node {
            state.nest("node", node.memory.store());
        }
        if let Some(contrast) = &self.contrast {
            state.nest("contrast", contrast.store());
        }
        state
    }

    pub fn restore(mut state: State) -> Result<Self> {
        let (plan, shape): (BranchPlan, [usize; 2]) = (state.get("plan")?, state.get("shape")?);
        plan.validate(shape)?;
        let rows = plan.rows(shape[0]);
        let scales = state.finite("offsets", rows)?.into_iter().zip(state.finite("gains", rows)?);
        let node = (plan.sense == Sense::Shape)
            .then(|| plan.node(Memory::restore(state.part("node"), plan.field, 0)?))
            .transpose()?;
        let scales = scales.map(|(offset, gain)| Scale { offset, gain }).collect();
        let mut branch = Self { plan, shape, scales, node, contrast: None };
        if plan.contrast {
            branch.contrast = Some(Contrast::restore(state.part("contrast"), branch.width())?);
        }
        Ok(branch)
    }
}

pub(super) fn check_width(width: usize) -> Result<()> {
    ensure!(
        width <= MAX_WIDTH,
        "the top node takes {MAX_WIDTH} beliefs at most and the branches give {width}; use fewer cells or channels"
    );
    Ok(())
}

/// Scales each cell of `depth` beliefs so that they sum to `total`.
#[inline(always)]
fn normalise<S: Simd>(s: S, beliefs: &mut [Floats], depth: usize, total: f32) {
    for cell in beliefs.chunks_exact_mut(depth) {
        let scale = s.div(s.splat(total), lane_sums(s, cell));
        for belief in cell {
            *belief = s.floats(s.mul(s.load(belief), scale));
        }
    }
}

/// Writes the likelihood of each grade. The first lies at a `statistic` of 0, and the last at 1.
#[inline(always)]
fn grade<S: Simd>(s: S, statistic: S::F, likelihoods: &mut [Floats]) {
    let within = s.min(s.max(statistic, s.splat(0.0)), s.splat(1.0));
    let position = s.mul(within, s.splat((likelihoods.len() - 1) as f32));
    for (grade, likelihood) in likelihoods.iter_mut().enumerate() {
        let distance = s.sub(position, s.splat(grade as f32));
        let exponent = s.mul(s.mul(distance, distance), s.splat(-0.5 / GRADE_WIDTH.powi(2)));
        *likelihood = s.floats(s.exp(exponent));
    }
}

/// The two cells nearest to a place, and its share in each.
#[inline(always)]
pub(super) fn shares(place: usize, places: usize, cells: usize) -> [(usize, f32); 2] {
    let position = ((place as f32 + 0.5) * cells as f32 / places as f32 - 0.5).max(0.0);
    let before = position as usize;
    let beyond = position - before as f32;
    [(before.min(cells - 1), 1.0 - beyond), ((before + 1).min(cells - 1), beyond)]
}
