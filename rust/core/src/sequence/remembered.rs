//! The outcomes of recent steps. While a memory learns nothing, it takes the same ones many times.

use std::sync::Mutex;

use super::Symbol;
use super::graph::{NONE, StateId};

/// The most steps that are kept: 768 kB.
const MOST: usize = 1 << 15;

/// A copy begins empty.
#[derive(Debug, Default)]
pub(super) struct Remembered(Mutex<Steps>);

#[derive(Debug, Default)]
pub(super) struct Steps {
    /// Each step has one slot that it can be in.
    slots: Vec<Step>,
    /// How many symbols the memory had learned, and how many steps were asked for since.
    learned: u64,
    asked: usize,
}

#[derive(Debug, Clone, Copy)]
struct Step {
    from: (StateId, Symbol),
    outcome: (f32, StateId),
}

impl Clone for Remembered {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Remembered {
    /// Runs `work`, which takes `count` steps in a memory that has `learned` so many symbols.
    pub fn with<T>(&self, learned: u64, count: usize, work: impl FnOnce(&mut Steps) -> T) -> T {
        // A second thread does not wait for the first.
        let (mut shared, mut spare) = (self.0.try_lock(), Steps::default());
        let steps = shared.as_deref_mut().unwrap_or(&mut spare);
        if steps.learned != learned {
            *steps = Steps { learned, ..Steps::default() };
        }
        steps.asked = MOST.min(steps.asked + count);
        // Growing loses what was kept, so it goes in large strides.
        if steps.slots.len() < steps.asked {
            let size = MOST.min(4 * steps.asked.next_power_of_two());
            steps.slots = vec![Step { from: (NONE, 0), outcome: (0.0, NONE) }; size];
        }
        work(steps)
    }
}

impl Steps {
    /// The surprise at `symbol` after `state`, and the next state, as `follow` gives them.
    #[inline]
    pub fn recall(
        &mut self,
        state: StateId,
        symbol: Symbol,
        follow: impl FnOnce() -> (f32, StateId),
    ) -> (f32, StateId) {
        let hash = (state as usize).wrapping_mul(13).wrapping_add(symbol as usize);
        let mask = self.slots.len() - 1;
        let slot = &mut self.slots[hash & mask];
        if slot.from != (state, symbol) {
            *slot = Step { from: (state, symbol), outcome: follow() };
        }
        slot.outcome
    }
}
