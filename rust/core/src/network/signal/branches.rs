//! Branches side by side, and a batch's whole pass through them and the top node.

use super::Signals;
use super::branch::{Branch, BranchPlan, Workspace, check_width};
use crate::network::top::{Batch, Code, CodeShape, Examples};
use crate::network::{TopNode, TopSettings};
use crate::simd::{Backend, Floats, LANES, Simd, flat_mut, vectorised};
use crate::state::State;
use crate::{Result, by_lane, ensure, threads};

/// A limit on what a stored model may ask for.
const MAX_BRANCHES: usize = 64;
/// Examples in a task: enough to outweigh handing it to another thread.
const EXAMPLES_A_TASK: usize = 4 * LANES;
/// With this many values in an example, one vector of them is enough.
const LONG: usize = 2048;

/// The part of a signal network that learns without labels.
///
/// Its methods take one [`Signals`] for each branch, all of the same examples.
#[derive(Debug, Clone)]
pub struct Branches(pub(super) Vec<Branch>);

/// Up to sixteen examples on their way up.
#[derive(Default)]
pub(super) struct Pass {
    work: Workspace,
    /// Each belief, with an example a lane.
    by_belief: Vec<Floats>,
    /// Each example's beliefs in turn.
    by_example: Vec<Floats>,
}

impl Branches {
    /// Branches that have each watched their own input.
    pub fn learn(plans: &[BranchPlan], inputs: &[Signals], seed: u64) -> Result<Self> {
        ensure!(count(inputs, plans.len())? > 0, "there are no signals to learn from");
        Self::new(threads::map(plans.iter().zip(inputs).enumerate(), |(index, (&plan, input))| {
            Branch::learn(plan, input, seed.wrapping_add(index as u64))
        })?)
    }

    fn new(branches: Vec<Branch>) -> Result<Self> {
        let (count, branches) = (branches.len(), Self(branches));
        ensure!(
            (1..=MAX_BRANCHES).contains(&count),
            "a network may have 1 to {MAX_BRANCHES} branches, got {count}"
        );
        check_width(branches.width())?;
        Ok(branches)
    }

    /// The number of beliefs that reach the top node.
    pub fn width(&self) -> usize {
        self.0.iter().map(Branch::width).sum()
    }

    /// A top node that knows these examples, and all that `earlier` knew. Classes count from 0.
    pub fn learn_top(
        &self,
        earlier: Option<&TopNode>,
        settings: TopSettings,
        inputs: &[Signals],
        labels: &[u32],
        seed: u64,
    ) -> Result<TopNode> {
        let count = self.check(inputs)?;
        ensure!(count == labels.len(), "there are {count} signals and {} labels", labels.len());
        let mut examples = Labelled { branches: self, inputs, labels, kept: None };
        // The top node asks for a code up to three times. Beside long signals, codes are small.
        if 2 * self.width() <= values(inputs) {
            let all: Vec<usize> = (0..count).collect();
            let codes = threads::map(all.chunks(LANES), |indices| examples.codes(indices))?;
            examples.kept = Some(codes.into_iter().flatten().collect());
        }
        TopNode::learn(earlier, settings, &examples, seed)
    }

    /// Writes each example's beliefs as the top node sees them: square roots, of length 1.
    pub fn transform(&self, inputs: &[Signals], features: &mut [f32]) -> Result<()> {
        let width = self.width();
        self.write_rows(inputs, features, width, |pass, (): &mut (), examples, rows| {
            for (examples, rows) in examples.chunks(LANES).zip(rows.chunks_mut(LANES * width)) {
                let beliefs = self.believe(Backend::current(), inputs, examples, pass);
                by_lane::store(self.roots(beliefs), rows, width);
            }
        })
    }

    /// Writes each example's probability of each class.
    pub fn classify(
        &self,
        top: &TopNode,
        inputs: &[Signals],
        probabilities: &mut [f32],
    ) -> Result<()> {
        self.classify_in_rows(top, inputs, probabilities, top.classes())
    }

    /// Writes for each example the row of [`Self::classify`] and then that of [`Self::transform`],
    /// from one pass through the branches.
    pub fn classify_and_transform(
        &self,
        top: &TopNode,
        inputs: &[Signals],
        rows: &mut [f32],
    ) -> Result<()> {
        self.classify_in_rows(top, inputs, rows, top.classes() + self.width())
    }

    /// Rows whose `width` leaves room after the probabilities get the beliefs too.
    fn classify_in_rows(
        &self,
        top: &TopNode,
        inputs: &[Signals],
        output: &mut [f32],
        width: usize,
    ) -> Result<()> {
        self.check_top(top)?;
        let (backend, classes) = (Backend::current(), top.classes());
        self.write_rows(inputs, output, width, |pass, batch: &mut Batch, examples, rows| {
            let batches = examples.chunks(Batch::SIZE).zip(rows.chunks_mut(Batch::SIZE * width));
            for (examples, rows) in batches {
                for (examples, rows) in examples.chunks(LANES).zip(rows.chunks_mut(LANES * width)) {
                    let beliefs = self.believe(backend, inputs, examples, pass);
                    vectorised!(backend, |s| batch.push(s, beliefs));
                    if width > classes {
                        by_lane::store(self.roots(beliefs), &mut rows[classes..], width);
                    }
                }
                vectorised!(backend, |s| top.classify_all(s, batch, rows, width));
            }
        })
    }

    /// Turns `beliefs` into their square roots, of length 1 and without padding.
    fn roots<'a>(&self, beliefs: &'a mut [Floats]) -> &'a [Floats] {
        let total: f32 = self.0.iter().map(|branch| branch.plan.weight).sum();
        let beliefs = &mut beliefs[..self.width()];
        vectorised!(Backend::current(), |s| for belief in &mut *beliefs {
            *belief = s.floats(s.sqrt(s.div(s.load(belief), s.splat(total))));
        });
        beliefs
    }

    /// Fails unless `top` takes what these branches give.
    pub fn check_top(&self, top: &TopNode) -> Result<()> {
        ensure!(top.shape() == self.code_shape(), "the top node was trained under other branches");
        Ok(())
    }

    /// All that the branches are.
    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("branches", self.0.len());
        for (index, branch) in self.0.iter().enumerate() {
            state.nest(&format!("branch{index}"), branch.store());
        }
        state
    }

    /// The branches that [`Self::store`] described.
    pub fn restore(mut state: State) -> Result<Self> {
        let count: usize = state.get("branches")?;
        let branch = |index| Branch::restore(state.part(&format!("branch{index}")));
        Self::new((0..count).map(branch).collect::<Result<_>>()?)
    }

    /// Nothing in a signal is taken for hidden, so a code is a single cell.
    fn code_shape(&self) -> CodeShape {
        let features = self.width().next_multiple_of(LANES);
        CodeShape { features, features_per_cell: features, columns: 1 }
    }

    /// The number of examples in `inputs`, if they suit the branches.
    fn check(&self, inputs: &[Signals]) -> Result<usize> {
        self.0.iter().zip(inputs).try_for_each(|(branch, signals)| branch.check(signals))?;
        count(inputs, self.0.len())
    }

    /// Has `write` turn a few examples at a time into their rows of `output`, on all threads.
    fn write_rows<Scratch: Default>(
        &self,
        inputs: &[Signals],
        output: &mut [f32],
        width: usize,
        write: impl Fn(&mut Pass, &mut Scratch, &[usize], &mut [f32]) + Sync,
    ) -> Result<()> {
        let all: Vec<usize> = (0..self.check(inputs)?).collect();
        ensure!(output.len() == all.len() * width, "the output does not fit the examples");
        let each = if values(inputs) < LONG { EXAMPLES_A_TASK } else { LANES };
        let tasks = all.chunks(each).zip(output.chunks_mut(each * width));
        threads::for_each(tasks, <(Pass, Scratch)>::default, |(pass, scratch), (examples, rows)| {
            write(pass, scratch, examples, rows);
            Ok(())
        })
    }

    /// The beliefs of up to sixteen examples, a lane each, padded to a multiple of sixteen.
    pub(super) fn believe<'a>(
        &self,
        backend: Backend,
        inputs: &[Signals],
        examples: &[usize],
        pass: &'a mut Pass,
    ) -> &'a mut [Floats] {
        pass.by_belief.resize(self.code_shape().features, Floats::default());
        let mut rest = &mut pass.by_belief[..];
        for (branch, signals) in self.0.iter().zip(inputs) {
            let beliefs;
            (beliefs, rest) = rest.split_at_mut(branch.width());
            branch.believe(backend, signals, examples, &mut pass.work, beliefs);
        }
        &mut pass.by_belief
    }

    /// The same, with the examples end to end.
    pub(super) fn perceive<'a>(
        &self,
        backend: Backend,
        inputs: &[Signals],
        examples: &[usize],
        pass: &'a mut Pass,
    ) -> &'a [Floats] {
        let features = self.believe(backend, inputs, examples, pass).len();
        pass.by_example.resize(features, Floats::default());
        by_lane::store(&pass.by_belief, flat_mut(&mut pass.by_example), features);
        &pass.by_example[..examples.len() * features / LANES]
    }
}

/// The values in one example of the largest input.
fn values(inputs: &[Signals]) -> usize {
    inputs.iter().map(|input| input.shape().iter().product()).max().unwrap_or(0)
}

/// The number of examples, which every branch's input must have.
fn count(inputs: &[Signals], branches: usize) -> Result<usize> {
    ensure!(inputs.len() == branches, "{branches} branches got {} inputs", inputs.len());
    let count = inputs.first().map_or(0, Signals::count);
    ensure!(
        inputs.iter().all(|input| input.count() == count),
        "the branches' inputs differ in their number of examples"
    );
    Ok(count)
}

struct Labelled<'a> {
    branches: &'a Branches,
    inputs: &'a [Signals<'a>],
    labels: &'a [u32],
    kept: Option<Vec<Code>>,
}

impl Examples for Labelled<'_> {
    fn shape(&self) -> CodeShape {
        self.branches.code_shape()
    }

    fn labels(&self) -> &[u32] {
        self.labels
    }

    fn views(&self) -> usize {
        1
    }

    fn codes(&self, indices: &[usize]) -> Result<Vec<Code>> {
        if let Some(kept) = &self.kept {
            return Ok(indices.iter().map(|&index| kept[index].clone()).collect());
        }
        let (mut codes, mut pass) = (vec![Code::default(); indices.len()], Pass::default());
        for (examples, codes) in indices.chunks(LANES).zip(codes.chunks_mut(LANES)) {
            let beliefs =
                self.branches.perceive(Backend::current(), self.inputs, examples, &mut pass);
            for (beliefs, code) in beliefs.chunks_exact(beliefs.len() / examples.len()).zip(codes) {
                vectorised!(Backend::current(), |s| code.set(s, beliefs));
            }
        }
        Ok(codes)
    }
}
