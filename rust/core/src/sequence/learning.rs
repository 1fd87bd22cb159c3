//! One step of learning: count the transition, weigh each order, and split a state if it is due.

use super::graph::{EdgeId, MAX_ORDER, NONE, ROOT, StateId};
use super::prediction::{FROM_PARENT, SPARE_A_SUCCESSOR, TINY, UNKNOWN};
use super::{SequenceMemory, Symbol};

/// No state is cloned that has this many ancestors, which bounds the work in a step.
const DEEPEST: usize = 20;
/// Until it has this many states, a memory splits at every step and so recalls whatever it saw.
const YOUNG: u32 = 1024;
/// A split is due when the transition's count, times the say that the clone would have, is this.
const WORTH: f32 = 0.5;
/// Past the first number of transitions, a split at a fork costs one more for each second number.
const CROWDED: [u32; 2] = [32_768, 1024];
/// A split is also due when a state has taken the same transition against these odds.
const STREAK: f32 = 1e-6;
/// Neither a state nor its clones are ever written off, so either can make a comeback.
const DOUBT: f32 = 1e-3;

/// One state's part in a step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    state: StateId,
    /// The probability of the symbol: first from the state's counts, and then smoothed.
    own: f32,
    spare: f32,
}

impl SequenceMemory {
    /// Learns that `symbol` came after `state`. Returns the probability that it had, and the next
    /// state.
    #[inline]
    pub(super) fn learn_step(&mut self, mut state: StateId, symbol: Symbol) -> (f32, StateId) {
        if self.is_full() {
            state = self.forget(state);
        }
        self.steps += 1;
        let edge = self.graph.connect(state, symbol);
        let probability = self.count(edge);
        let state = &mut self.graph.states[state];
        let streak = if state.latest == edge { state.streak * probability + TINY } else { 1.0 };
        (state.seen, state.latest, state.streak) = (self.steps, edge, streak);
        (probability, self.advance(edge, streak < STREAK))
    }

    /// Counts `edge` and those above it, and returns the probability that their symbol had.
    #[inline]
    fn count(&mut self, mut edge: EdgeId) -> f32 {
        let Self { graph, links, config, .. } = self;
        let (states, edges) = (&mut graph.states.0[..], &mut graph.edges.0[..]);
        let (mut depth, mut known, mut most) = (0, false, 0.0f32);
        while let Some(taken) = edges.get_mut(edge as usize) {
            let state = &mut states[taken.from as usize];
            let (unit, spare) = state.shares();
            let link = Link { state: taken.from, own: taken.count * unit + TINY, spare };
            match links.get_mut(depth) {
                Some(slot) => *slot = link,
                None => links.push(link),
            }
            known = taken.count > 0.0;
            if !known {
                state.degree += 1;
                state.spare += SPARE_A_SUCCESSOR;
            }
            state.total += 1.0;
            taken.count += 1.0;
            most = if state.total > most { state.total } else { most };
            (edge, depth) = (taken.up, depth + 1);
        }

        let (root, links) = links[..depth].split_last_mut().expect("every lineage has the root");
        let at_root = root.own + if known { 0.0 } else { root.spare * UNKNOWN };
        let (mut own, floor) = (at_root, (1.0 - FROM_PARENT) * at_root);
        for link in links.iter_mut().rev() {
            own = (link.own + link.spare * floor) + link.spare * FROM_PARENT * own;
            link.own = own;
        }

        // Bayes' rule at each state between the deepest and the root: its estimate or its clones'?
        let mut blend = own;
        for link in links.iter().skip(1) {
            let stop = &mut states[link.state as usize].stop;
            let share = *stop * link.own;
            blend = share + (1.0 - *stop) * blend;
            *stop = (share / blend).clamp(DOUBT, 1.0 - DOUBT);
        }

        if most > config.horizon as f32 {
            graph.fade(links.first().unwrap_or(root).state, config.horizon as f32);
        }
        blend
    }

    /// The state to which `edge` leads, after any splitting.
    #[inline]
    fn advance(&mut self, edge: EdgeId, on_a_streak: bool) -> StateId {
        let graph = &mut self.graph;
        let (mut leading, mut at_a_milestone) = (edge, false);
        while leading != NONE && graph.edges[leading].to == NONE {
            at_a_milestone |= (graph.edges[leading].count as u32).is_power_of_two();
            leading = graph.edges[leading].up;
        }
        let shared = if leading == NONE { ROOT } else { graph.enter(leading) };
        let at_once = shared == ROOT || graph.states.len() < YOUNG || on_a_streak;
        // Weighing a split takes as long as a step, so it is done only as a count doubles.
        if at_once || at_a_milestone { self.split(edge, shared, at_once) } else { shared }
    }

    /// Clones `shared` for the deepest transition from `edge` upwards that has earned it, if any.
    /// Returns the state to enter.
    fn split(&mut self, edge: EdgeId, shared: StateId, at_once: bool) -> StateId {
        let graph = &mut self.graph;
        let (states, edges) = (&graph.states, &graph.edges);
        let lineage = || graph.lineage(shared).map(|id| &states[id]);
        let (say, depth) = lineage()
            .fold((1.0, 0), |(say, depth), state| (say * (1.0 - state.stop) + TINY, depth + 1));
        let crowding = (edges.len().saturating_sub(CROWDED[0]) / CROWDED[1]) as f32;
        // A clone needs more counts the more successors it has to tell apart.
        let variety = (0.03 + states[shared].stop) * states[shared].degree.saturating_sub(4) as f32;
        let earned = |&id: &EdgeId| {
            let (count, from) = (edges[id].count, &states[edges[id].from]);
            // Along a run without forks the context is only carried on, to where it may matter.
            let price = match from.degree {
                1 if count >= 2.0 => WORTH,
                _ => WORTH + crowding + variety,
            };
            (at_once || count * say >= price) && from.order.max(states[shared].order) < MAX_ORDER
        };
        let Some(edge) = graph.upwards(edge).take_while(|&id| edges[id].to == NONE).find(earned)
        else {
            return shared;
        };
        // A stream that only goes round in a loop would otherwise unroll it for ever.
        let looping = states[shared].total <= edges[edge].count + 1.0
            && lineage().take_while(|state| state.degree <= 1).nth(2).is_some();
        if looping || depth > DEEPEST { shared } else { graph.clone_for(edge, shared) }
    }
}
