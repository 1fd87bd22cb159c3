//! Two kinds of forgetting: old counts fade as new ones come, and a full memory drops states.

use super::SequenceMemory;
use super::graph::{Edge, Graph, NONE, ROOT, START, State, StateId, some};
use super::prediction::TINY;

/// There is room for this many transitions a state.
pub(super) const EDGES_A_STATE: u32 = 8;
/// The share of the room that is still taken after forgetting.
const KEPT: f64 = 2.0 / 3.0;

impl Graph {
    /// Halves the counts of each state from `deepest` up whose total has passed `horizon`.
    #[cold]
    pub fn fade(&mut self, deepest: StateId, horizon: f32) {
        let due = self.lineage(deepest).filter(|&id| self.states[id].total > horizon);
        Vec::from_iter(due).into_iter().for_each(|id| self.halve(id));
    }

    fn halve(&mut self, id: StateId) {
        let (mut edge, mut total) = (self.states[id].newest, 0.0);
        while edge != NONE {
            let Edge { count, older, .. } = &mut self.edges[edge];
            *count = (*count / 2.0).max(TINY);
            (total, edge) = (total + f64::from(*count), *older);
        }
        self.states[id].total = total as f32;
        self.states[id].ends /= 2.0;
    }
}

impl SequenceMemory {
    /// Whether another step, which can add two states, might pass the cap.
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        let (graph, cap) = (&self.graph, self.config.max_states);
        graph.states.len() + 2 > cap || graph.edges.len() >= EDGES_A_STATE * cap
    }

    /// Drops the states that have been of least use, and the symbols that only they knew.
    /// Returns what stands for `current` afterwards.
    #[cold]
    pub(super) fn forget(&mut self, current: StateId) -> StateId {
        let (old, numbers) = (&self.graph, self.renumbered());
        let renumber = |id| some(id).map_or(NONE, |id| numbers[id as usize]);
        let mut states: Vec<_> = (old.states.0.iter().zip(&numbers))
            .filter(|&(_, &number)| number != NONE)
            .map(|(state, _)| State { parent: renumber(state.parent), latest: NONE, ..*state })
            .collect();
        let mut edges = Vec::new();
        for (id, edge) in (0..).zip(&old.edges.0).filter(|(_, edge)| renumber(edge.from) != NONE) {
            let (from, at_root) = (renumber(edge.from), old.upwards(id).last().unwrap_or(id));
            if renumber(old.edges[at_root].to) == NONE {
                let total = &mut states[from as usize].total;
                *total = (*total - edge.count).max(0.0);
            } else {
                edges.push(Edge {
                    from,
                    to: renumber(edge.to),
                    led_to: renumber(edge.led_to),
                    ..*edge
                });
            }
        }
        let survivor = |id| old.lineage(id).find_map(|id| some(renumber(id))).unwrap_or(ROOT);
        let current = survivor(current);
        self.stream.state = survivor(self.stream.state);
        self.graph = Graph::assemble(states, edges).expect("ancestors outlast their clones");
        self.last_forgot = self.steps;
        current
    }

    /// Each state's new number, or none if it is to go.
    ///
    /// The most recently used stay. Each fourfold of a state's visits counts as being one round of
    /// forgetting more recent, so that a burst of noise does not wipe out what is well learned.
    fn renumbered(&self) -> Vec<StateId> {
        let (states, round) = (&self.graph.states, (self.steps - self.last_forgot) as f64);
        let bonus =
            |state: &State| round * libm::log2(1.0 + f64::from(state.total + state.ends)) / 2.0;
        let mut worth: Vec<_> = states.0.iter().map(|s| s.seen as f64 + bonus(s)).collect();
        worth[START as usize] = f64::INFINITY;
        let mut ranked: Vec<StateId> = (0..states.len()).collect();
        ranked.sort_by_cached_key(|&id| states[id].order);
        for &id in ranked[1..].iter().rev() {
            let parent = states[id].parent as usize;
            worth[parent] = worth[parent].max(worth[id as usize]);
        }
        ranked.sort_by(|&a, &b| worth[b as usize].total_cmp(&worth[a as usize]));

        let room = (KEPT * f64::from(self.config.max_states)) as u32;
        let (mut numbers, mut edges) = (vec![NONE; ranked.len()], 0);
        for &id in &ranked[..ranked.len().min(room as usize)] {
            // The root keeps a transition only for a state that stays.
            edges += if id == ROOT { 0 } else { states[id].degree + 1 };
            if edges > EDGES_A_STATE * room && id > START {
                break;
            }
            numbers[id as usize] = 0;
        }
        numbers.iter_mut().filter(|number| **number != NONE).zip(0..).for_each(|(n, new)| *n = new);
        numbers
    }
}
