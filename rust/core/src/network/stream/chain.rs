//! A node's Markov chain: states that each show one coincidence, their transitions and groups.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::sequence::{Symbol, split_states};
use crate::state::State;
use crate::{Result, ensure};

/// The most states beyond one for each coincidence.
const MAX_SPLITS: usize = 2048;
/// The chance of a jump to any state at all, which lets a stream begin or change anywhere.
const JUMP: f32 = 0.05;
/// A state with less belief predicts nothing, which spares most of the work.
const FAINT: f32 = 1e-4;

/// How much of the past a node's prior rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// None. A group is a set of coincidences.
    None,
    /// The last coincidence.
    First,
    /// As much as helps. A coincidence has a state for each context, and a group is a sequence.
    Variable,
}

#[derive(Debug, Clone)]
pub(super) struct Chain {
    /// The coincidence that each state shows.
    coincidences: Vec<u32>,
    /// How often each state followed another, or itself, in the order of the first state.
    counts: Vec<(u32, u32, f32)>,
    /// Where each state's counts begin, and where the last one's end.
    firsts: Vec<usize>,
    /// One over each state's count, and its share of all counts.
    units: Vec<f32>,
    shares: Vec<f32>,
}

impl Chain {
    /// The chain of these runs of winning coincidences.
    pub fn learn(runs: &[Vec<Symbol>], order: Order) -> Result<Self> {
        // A coincidence that lasts is one element. Its duration becomes a transition to itself.
        let stays = |run| <[Symbol]>::chunk_by(run, Symbol::eq);
        let elements: Vec<Vec<_>> =
            runs.iter().map(|run| stays(run).map(|stay| stay[0]).collect()).collect();
        let room = if order == Order::Variable { MAX_SPLITS } else { 0 };
        let (mut coincidences, mut counts) = (Vec::new(), BTreeMap::new());
        for (run, states) in runs.iter().zip(split_states(&elements, room)?) {
            let mut before = None;
            for (stay, state) in stays(run).zip(states) {
                if state as usize == coincidences.len() {
                    coincidences.push(stay[0] as u32);
                }
                for _ in stay {
                    if let Some(before) = before.replace(state) {
                        *counts.entry((before, state)).or_insert(0u64) += 1;
                    }
                }
            }
        }
        let counts = counts.into_iter().map(|((from, to), count)| (from, to, count as f32));
        Ok(Self::new(coincidences, counts.collect()))
    }

    fn new(coincidences: Vec<u32>, counts: Vec<(u32, u32, f32)>) -> Self {
        // One count more is for what has not been seen: it goes to a jump.
        let mut totals = vec![1.0; coincidences.len()];
        counts.iter().for_each(|&(from, _, count)| totals[from as usize] += count);
        let all: f32 = totals.iter().sum();
        let (units, shares) = totals.iter().map(|total| (1.0 / total, total / all)).unzip();
        let first = |state| counts.partition_point(|&(from, _, _)| (from as usize) < state);
        let firsts = (0..=coincidences.len()).map(first).collect();
        Self { coincidences, counts, firsts, units, shares }
    }

    pub fn states(&self) -> usize {
        self.coincidences.len()
    }

    /// The counts as a square matrix.
    pub fn adjacency(&self) -> Vec<f32> {
        let mut matrix = vec![0.0; self.states().pow(2)];
        for &(from, to, count) in &self.counts {
            matrix[from as usize * self.states() + to as usize] = count;
        }
        matrix
    }

    /// The belief in each state, from the coincidences' likelihoods and the belief of a step ago,
    /// which is empty if there was none. Without an order, all states are equally likely before.
    pub fn believe(&self, order: Order, before: &[f32], likelihoods: &[f32]) -> Vec<f32> {
        let mut belief = match order {
            Order::None => vec![1.0; self.states()],
            Order::First | Order::Variable => self.predict(before),
        };
        let shown = self.coincidences.iter().map(|&index| likelihoods[index as usize]);
        belief.iter_mut().zip(shown).for_each(|(belief, likelihood)| *belief *= likelihood);
        normalise(&mut belief);
        belief
    }

    fn predict(&self, before: &[f32]) -> Vec<f32> {
        let mut prior = vec![0.0; self.states()];
        for (from, &belief) in before.iter().enumerate().filter(|&(_, &belief)| belief > FAINT) {
            let unit = (1.0 - JUMP) * belief * self.units[from];
            for &(_, to, count) in &self.counts[self.firsts[from]..self.firsts[from + 1]] {
                prior[to as usize] += unit * count;
            }
        }
        let jump = (1.0 - prior.iter().sum::<f32>()).max(JUMP);
        prior.iter_mut().zip(&self.shares).for_each(|(prior, share)| *prior += jump * share);
        prior
    }

    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set_array("coincidences", self.coincidences.clone());
        state.set_array("pairs", self.counts.iter().flat_map(|&(from, to, _)| [from, to]));
        state.set_array("counts", self.counts.iter().map(|&(_, _, count)| count));
        state
    }

    /// For a node with `known` coincidences.
    pub fn restore(mut state: State, known: usize) -> Result<Self> {
        let (shown, pairs): (Vec<u32>, Vec<u32>) =
            (state.array("coincidences")?, state.array("pairs")?);
        let counts: Vec<f32> = state.finite("counts", pairs.len().div_ceil(2))?;
        ensure!(
            (1..=known + MAX_SPLITS).contains(&shown.len())
                && shown.iter().all(|&index| (index as usize) < known)
                && pairs.len().is_multiple_of(2)
                && pairs.chunks(2).is_sorted()
                && pairs.iter().all(|&state| (state as usize) < shown.len())
                && counts.iter().all(|count| (1.0..1e18).contains(count)),
            "a node's chain is impossible"
        );
        let counts = pairs.chunks(2).zip(counts).map(|(pair, count)| (pair[0], pair[1], count));
        Ok(Self::new(shown, counts.collect()))
    }
}

/// Scales `values` to sum to 1, unless all are zero.
pub(super) fn normalise(values: &mut [f32]) {
    let total = values.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    values.iter_mut().for_each(|value| *value /= total);
}
