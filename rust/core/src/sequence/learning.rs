//! One step of learning: count the transition, and weigh each order by how well it foresaw it.

use super::graph::{EdgeId, NONE, ROOT, StateId};
use super::prediction::{EVEN, SPARE_A_SUCCESSOR, TINY, UNKNOWN, noise};
use super::splitting::Occasion;
use super::{SequenceMemory, Symbol};

/// Neither a state nor its clones are ever written off, so either can make a comeback.
const STOP: [f32; 2] = [1e-4, 0.999];
/// A state that takes one transition again and again, against these odds, is on a streak.
const STREAK: f32 = 1e-6;
/// From this step on, a common transition is counted in batches, which spares most of the work.
const BATCHES_FROM: u64 = 1 << 16;
/// The largest batch.
pub(super) const MAX_BATCH: u32 = 32;

/// One state's part in a step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    state: StateId,
    /// The probability of the symbol: first from the state's counts, and then smoothed.
    estimate: f32,
    /// What one count is worth, and how many the state had.
    unit: f32,
    total: f32,
    spare: f32,
}

/// Where a symbol stands in its sequence.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    /// How many symbols came before it.
    pub position: usize,
    /// If the sequence is learned by heart, the number of the first state that it added.
    pub own_states: Option<StateId>,
}

impl Place {
    pub const IN_A_STREAM: Self = Self { position: usize::MAX, own_states: None };
}

impl SequenceMemory {
    /// Learns that `symbol` came after `state`, and returns the next state.
    #[inline]
    pub(super) fn learn_step(&mut self, state: StateId, symbol: Symbol, place: Place) -> StateId {
        let state = if self.is_full() { self.forget(state) } else { state };
        self.steps += 1;
        let edge = self.graph.connect(state, symbol);
        let (state, taken) = (&mut self.graph.states[state], &mut self.graph.edges[edge]);
        let streak = state.streak * (taken.count + 1.0) / (state.total + 1.0);
        let streak = if state.latest == edge { streak } else { 1.0 };
        let on_a_streak = streak < STREAK;
        let gap = self.steps - state.seen;
        (state.seen, state.latest) = (self.steps, edge);
        state.streak = if on_a_streak { 1.0 } else { streak };

        taken.pending += 1;
        // The orders are weighed on a sample of the steps, which must not depend on the symbol.
        let weigh =
            self.steps < BATCHES_FROM || lottery(self.steps) * batch(state.total / 2.0) < 1.0;
        let waits = (taken.pending as f32) < batch(taken.count) && taken.led_to != NONE;
        if waits && !weigh && !on_a_streak {
            return taken.led_to;
        }
        let times = std::mem::take(&mut taken.pending);
        let opening = state.order as usize > place.position;
        let own_states = place.own_states.filter(|_| opening);
        self.count(edge, times);
        if weigh {
            self.weigh();
        }
        let next =
            self.graph.advance(edge, Occasion { times, on_a_streak, opening, own_states, gap });
        if self.steps >= BATCHES_FROM {
            self.graph.edges[edge].led_to = next;
        }
        next
    }

    /// Counts `edge`, and those above it, `times` over.
    #[inline]
    fn count(&mut self, mut edge: EdgeId, times: u32) {
        let Self { graph, links, config, .. } = self;
        let (states, edges) = (&mut graph.states.0[..], &mut graph.edges.0[..]);
        let mut overdue = false;
        links.clear();
        while let Some(taken) = edges.get_mut(edge as usize) {
            let state = &mut states[taken.from as usize];
            let (unit, spare) = state.shares();
            let (estimate, total) = (taken.count * unit, state.total);
            links.push(Link { state: taken.from, estimate, unit, total, spare });
            if taken.count == 0.0 {
                state.degree += 1;
                state.spare += SPARE_A_SUCCESSOR;
            }
            state.total += times as f32;
            taken.count += times as f32;
            overdue |= state.total > config.horizon as f32;
            edge = taken.up;
        }
        if overdue {
            graph.fade(links[0].state, config.horizon as f32);
        }
    }

    /// Bayes' rule at each state between the deepest and the root: did its own estimate foresee
    /// what was just counted, or did its clones?
    #[inline]
    fn weigh(&mut self) {
        let (root, links) = self.links.split_last_mut().expect("every lineage has the root");
        let at_root = if root.estimate > 0.0 { root.estimate } else { root.spare * UNKNOWN };
        let even =
            if root.estimate > 0.0 { 1.0 / self.graph.states[ROOT].degree as f32 } else { 0.0 };
        let as_noise = (1.0 - EVEN) * at_root + EVEN * even;
        let (mut estimate, mut unit_above) = (at_root, root.unit);
        for link in links.iter_mut().rev() {
            let astray = link.spare * noise(link.total, unit_above);
            estimate =
                (link.estimate + TINY + astray * as_noise) + (link.spare - astray) * estimate;
            (link.estimate, unit_above) = (estimate, link.unit);
        }
        let mut blend = estimate;
        for link in links.iter().skip(1) {
            let stop = &mut self.graph.states[link.state].stop;
            let share = *stop * link.estimate;
            blend = share + (1.0 - *stop) * blend;
            *stop = (share / blend).clamp(STOP[0], STOP[1]);
        }
    }
}

/// How many steps may wait to be added to `count`. It then lags by less than chance moves it.
#[inline]
fn batch(count: f32) -> f32 {
    (count / 16.0).min(MAX_BATCH as f32)
}

/// A number from 0 to 1 that looks random, and is the same whenever `step` is.
#[inline]
fn lottery(step: u64) -> f32 {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = step.wrapping_mul(GOLDEN);
    ((mixed ^ mixed >> 32).wrapping_mul(GOLDEN) >> 40) as u32 as f32 / (1 << 24) as f32
}
