//! The few split states that matter, for a node that groups over them.

use std::collections::BTreeMap;

use super::graph::{Graph, NONE, ROOT, START, StateId, some};
use super::{Config, SequenceMemory, Symbol};
use crate::Result;

/// By how many nats a state must predict better than its ancestor, at least.
const LEAST_GAIN: f64 = 4.0;

/// A state for each element of `sequences`, numbered in order of appearance.
///
/// Elements share a state only if they share a symbol, and differ in state only if their contexts
/// tell something about what is to come. There are at most `room` states beyond one a symbol.
pub(crate) fn split_states(sequences: &[Vec<Symbol>], room: usize) -> Result<Vec<Vec<u32>>> {
    let mut memory = SequenceMemory::new(Config { max_states: 1 << 18, horizon: 1 << 22 })?;
    sequences.iter().try_for_each(|sequence| memory.learn_whole(sequence, &[], false))?;
    let (graph, mut least_gain) = (&memory.graph, LEAST_GAIN);
    let mut informative = graph.informative(least_gain);
    while informative.iter().filter(|&&informative| informative).count() > room {
        least_gain *= 1.5;
        informative = graph.informative(least_gain);
    }
    let mut numbers = BTreeMap::new();
    let number = |sequence: &Vec<Symbol>| {
        let mut state = START;
        let states = sequence.iter().map(|&symbol| {
            state = graph.next(state, symbol);
            let context = graph.lineage(state).find(|&id| informative[id as usize]).unwrap_or(NONE);
            let next = numbers.len() as u32;
            *numbers.entry((context, symbol)).or_insert(next)
        });
        states.collect()
    };
    Ok(sequences.iter().map(number).collect())
}

impl Graph {
    /// Whether each state predicts better than a shorter context, or leads to one that does.
    fn informative(&self, least_gain: f64) -> Vec<bool> {
        let mut informative = vec![false; self.states.0.len()];
        let mut shortest_first: Vec<StateId> = (START + 1..self.states.len()).collect();
        shortest_first.sort_by_key(|&id| self.states[id].order);
        for &id in shortest_first.iter().filter(|&&id| self.states[id].parent != ROOT) {
            let stands_in =
                |&id: &StateId| informative[id as usize] || self.states[id].parent == ROOT;
            let shorter = self.lineage(id).skip(1).find(stands_in).unwrap_or(ROOT);
            let price = least_gain + f64::from(self.states[id].degree);
            informative[id as usize] = self.gain(id, shorter) > price;
        }
        for &id in shortest_first.iter().rev() {
            if let Some(entry) = some(self.states[id].entry).filter(|_| informative[id as usize]) {
                informative[self.edges[entry].from as usize] = true;
            }
        }
        informative
    }

    /// By how many nats a state's own frequencies explain its counts better than an ancestor's.
    fn gain(&self, state: StateId, ancestor: StateId) -> f64 {
        let share =
            |edge| f64::from(self.edges[edge].count / self.states[self.edges[edge].from].total);
        let gains = self.transitions(state).filter_map(|edge| {
            let above = self.find(ancestor, self.edges[edge].symbol)?;
            Some(f64::from(self.edges[edge].count) * libm::log(share(edge) / share(above)))
        });
        gains.sum()
    }
}
