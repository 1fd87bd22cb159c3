//! When a transition gets a clone of the state to which it leads.

use super::graph::{EdgeId, Graph, MAX_ORDER, NONE, ROOT, StateId};
use super::prediction::TINY;

/// No state is cloned that has this many ancestors, which bounds the work in a step.
const DEEPEST: usize = 20;
/// Until it has this many states, a memory splits at every step and so recalls whatever it saw.
pub(super) const YOUNG: u32 = 1024;
/// A split is due when the transition's count, times the say that the clone would have, is this.
const WORTH: f32 = 0.5;
/// Past the first number of transitions, a split costs one count more for each second number.
const CROWDED: [u32; 2] = [32_768, 1024];
/// A context that recurs within this many steps is carried on however crowded the memory is.
const LATELY: u64 = 4096;
/// The count at which a context is carried on through a state that has long been sure.
const SETTLED: f32 = 8.0;
/// Orders this far apart are not evenly spaced by chance, so the symbols need no checking.
const LONG_LAP: u32 = 32;

/// How a transition came to be counted.
#[derive(Debug, Clone, Copy)]
pub(super) struct Occasion {
    /// How often it was taken since it was last counted.
    pub times: u32,
    /// Whether its state has lately taken no other, against long odds.
    pub on_a_streak: bool,
    /// Whether the context of its state reaches back to the start of the sequence.
    pub opening: bool,
    /// While a sequence is being learned by heart, the number of the first state that it added.
    pub own_states: Option<StateId>,
    /// How many steps ago its state was last the current one.
    pub gap: u64,
}

impl Graph {
    /// The state to which `edge` leads, after any splitting.
    #[inline]
    pub fn advance(&mut self, edge: EdgeId, occasion: Occasion) -> StateId {
        let (mut leading, mut doubled) = (edge, false);
        while leading != NONE && self.edges[leading].to == NONE {
            let count = self.edges[leading].count as u32;
            let before = count.saturating_sub(occasion.times);
            doubled |= count ^ before > before;
            leading = self.edges[leading].up;
        }
        let shared = if leading == NONE { ROOT } else { self.enter(leading) };
        let unshared = shared == ROOT || occasion.own_states.is_some_and(|first| shared >= first);
        let at_once = unshared || self.states.len() < YOUNG || occasion.on_a_streak;
        // Weighing a split takes as long as a step, so it waits for a count's next power of two.
        if !(at_once || doubled) {
            return shared;
        }
        self.deserving(edge, shared, at_once, occasion)
            .map_or(shared, |edge| self.clone_for(edge, shared))
    }

    /// The deepest transition from `edge` upwards that has earned a clone of `shared`.
    fn deserving(
        &self,
        edge: EdgeId,
        shared: StateId,
        at_once: bool,
        occasion: Occasion,
    ) -> Option<EdgeId> {
        let Self { states, edges, .. } = self;
        let lineage = || self.lineage(shared).map(|id| &states[id]);
        let (say, depth) = lineage()
            .fold((1.0, 0), |(say, depth), state| (say * (1.0 - state.stop) + TINY, depth + 1));
        let crowding = (edges.len().saturating_sub(CROWDED[0]) / CROWDED[1]) as f32;
        // A clone needs more counts the more successors it has to tell apart.
        let variety = (0.03 + states[shared].stop) * states[shared].degree.saturating_sub(4) as f32;
        let settled = lineage().take_while(|state| state.degree <= 1).nth(2).is_some();
        let carrying = if settled { SETTLED } else { 2.0 }
            + if occasion.gap < LATELY { 0.0 } else { 0.1 * crowding };
        let earned = |&id: &EdgeId| {
            let (count, from) = (edges[id].count, &states[edges[id].from]);
            // Where there is no fork, a clone adds nothing yet. It carries its context on to
            // where that may matter, such as the end of a shared middle.
            let carries = from.degree == 1 || (occasion.opening && id == edge);
            let due = count * say >= WORTH + crowding + variety || (carries && count >= carrying);
            (at_once || due) && from.order.max(states[shared].order) < MAX_ORDER
        };
        let earned = self.upwards(edge).take_while(|&id| edges[id].to == NONE).find(earned)?;
        let looping = || occasion.own_states.is_none() && self.unrolls(earned, shared);
        (depth <= DEEPEST && !looping()).then_some(earned)
    }

    /// Whether a clone of `shared` for `edge` would only add one more lap of a loop to its context.
    fn unrolls(&self, edge: EdgeId, shared: StateId) -> bool {
        let (edge, state) = (&self.edges[edge], &self.states[shared]);
        let mut orders = self.lineage(shared).skip(1).map(|id| self.states[id].order);
        let (Some(parent), Some(grandparent)) = (orders.next(), orders.next()) else {
            return false;
        };
        let (lap, order) = (state.order - parent, self.states[edge.from].order + 1);
        let a_lap_ago = || self.context(edge.from).nth(lap as usize - 1);
        state.degree <= 1
            && state.total <= 1.1 * edge.count + 1.0
            && parent - grandparent == lap
            // The start of a sequence counts as one more symbol.
            && [order, order - 1].contains(&(state.order + lap))
            && (lap > LONG_LAP || a_lap_ago() == Some(edge.symbol))
    }
}
