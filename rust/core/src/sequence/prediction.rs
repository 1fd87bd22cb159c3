//! What a state expects next.
//!
//! A state's own estimate is its counts, smoothed towards its parent's estimate. The prediction
//! blends the own estimates of a state and its ancestors by how well each has done, as context
//! tree weighting does (Willems, Shtarkov & Tjalkens 1995). So a needless split costs little.

use std::collections::BTreeMap;

use super::Symbol;
use super::graph::{Graph, NONE, ROOT, State, StateId};

/// The share of the root's spare probability that any one unknown symbol gets.
pub(super) const UNKNOWN: f32 = 1.0 / 256.0;
/// No probability is smaller, which keeps surprise finite and arithmetic fast.
pub(super) const TINY: f32 = 1e-18;
/// The share of noise that favours no symbol, so that a rare one is never quite ruled out.
pub(super) const EVEN: f32 = 0.5;
/// The more kinds of successor a state has seen, the more it expects another.
pub(super) const SPARE_A_SUCCESSOR: f32 = 0.75;

/// The share of a state's spare probability that follows the root, as noise does, and not its
/// parent. The more of the parent's counts are the state's own, the less the parent has to add.
#[inline]
pub(super) fn noise(total: f32, parents_unit: f32) -> f32 {
    0.02 + 0.25 * (total * parents_unit).min(1.0)
}

/// The probability that does not follow any counts.
struct Left {
    /// For each known symbol.
    known: f32,
    /// For all unknown symbols together.
    unknown: f32,
}

impl State {
    /// The counts that a state keeps for surprises. It leans more on a parent that has a context.
    pub fn spare_for(parent: StateId, degree: u32) -> f32 {
        let base = if parent == NONE || parent == ROOT { 1.0 / 64.0 } else { 1.25 };
        base + SPARE_A_SUCCESSOR * degree as f32
    }

    /// The probability that one count is worth in its own estimate, and the spare probability.
    #[inline]
    pub fn shares(&self) -> (f32, f32) {
        let unit = 1.0 / (self.total + self.spare);
        (unit, self.spare * unit)
    }
}

impl Graph {
    /// The probability that `symbol` comes after `state`, and the state to which it leads.
    pub fn follow(&self, state: StateId, symbol: Symbol) -> (f32, StateId) {
        let nearest = self.find_nearest(state, symbol);
        let (mut edge, mut probability) = (nearest.unwrap_or(NONE), 0.0);
        let left = self.blend(state, |state, kept, worth| {
            probability *= kept;
            if edge != NONE && self.edges[edge].from == state {
                probability += worth * self.edges[edge].count;
                edge = self.edges[edge].up;
            }
        });
        match nearest {
            Some(edge) => ((probability + left.known).max(TINY), self.destination(edge)),
            None => ((left.unknown * UNKNOWN).max(TINY), ROOT),
        }
    }

    /// The probability of each known symbol, if the current state is one of `states` by weight.
    pub fn expect(&self, states: impl Iterator<Item = (StateId, f64)>) -> BTreeMap<Symbol, f64> {
        let (mut worths, mut lineage, mut even) = (BTreeMap::new(), Vec::new(), 0.0);
        for (state, mut weight) in states {
            let left = self.blend(state, |state, kept, worth| lineage.push((state, kept, worth)));
            even += weight * f64::from(left.known);
            for (state, kept, worth) in lineage.drain(..).rev() {
                *worths.entry(state).or_insert(0.0) += weight * f64::from(worth);
                weight *= f64::from(kept);
            }
        }
        let mut expected = BTreeMap::new();
        for (state, worth) in worths {
            for edge in self.transitions(state).map(|edge| &self.edges[edge]) {
                *expected.entry(edge.symbol).or_insert(even) += worth * f64::from(edge.count);
            }
        }
        expected
    }

    /// Shows `visit` each state from `deepest` to the root, with the share that it leaves to those
    /// before it and the worth of one of its counts.
    #[inline]
    fn blend(&self, deepest: StateId, mut visit: impl FnMut(StateId, f32, f32)) -> Left {
        let (mut say, mut for_root, mut below) = (0.0, 0.0, 0.0);
        for id in self.lineage(deepest) {
            let state = &self.states[id];
            let stop = if id == deepest { 1.0 } else { state.stop };
            let (unit, spare) = state.shares();
            let astray = say * noise(below, unit);
            for_root = (for_root + astray) * (1.0 - stop);
            say = (say - astray) * (1.0 - stop) + stop;
            if id == ROOT {
                say += (1.0 - EVEN) * for_root;
            }
            visit(id, 1.0 - stop, say * unit);
            (say, below) = (say * spare, state.total);
        }
        let symbols = self.states[ROOT].degree.max(1) as f32;
        Left { known: EVEN * for_root / symbols, unknown: say }
    }
}
