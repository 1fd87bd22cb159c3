//! Choosing between two rhythms along a recording, when each change of rhythm has a cost.

use crate::{Result, ensure};

/// For each step, by how much the best path that has it in a rhythm beats the best that has not.
///
/// `evidence` is each step's log-odds for the rhythm. The margins that are above 0 mark the Viterbi
/// path, and their size tells how sure it is.
pub fn margins(evidence: &[f32], switch_cost: f32) -> Result<Vec<f32>> {
    ensure!(switch_cost >= 0.0, "the cost of a switch cannot be {switch_cost}");
    // However much the steps so far favour one rhythm, the other is only a switch away.
    let carry = |lead: &mut f32, &step: &f32| {
        let before = *lead;
        *lead = (before + step).clamp(-switch_cost, switch_cost);
        Some(before)
    };
    let mut margins: Vec<f32> = evidence.iter().scan(0.0, carry).collect();
    let after = evidence.iter().rev().scan(0.0, carry);
    for ((margin, step), after) in margins.iter_mut().zip(evidence).rev().zip(after) {
        *margin += step + after;
    }
    Ok(margins)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn margins_are_those_of_trying_every_path(steps in vec(-9..9i8, 0..9), cost in 0..12u8) {
            let evidence: Vec<_> = steps.into_iter().map(f32::from).collect();
            let score = |path: u32| {
                let inside = |step: usize| path >> step & 1 == 1;
                let gained: f32 = (0..evidence.len()).filter(|&at| inside(at)).map(|at| evidence[at]).sum();
                let switches = (1..evidence.len()).filter(|&at| inside(at) != inside(at - 1)).count();
                gained - f32::from(cost) * switches as f32
            };
            for (step, margin) in margins(&evidence, cost.into()).unwrap().into_iter().enumerate() {
                let best = |state: u32| {
                    let paths = (0..1 << evidence.len()).filter(|path| path >> step & 1 == state);
                    paths.map(score).fold(f32::MIN, f32::max)
                };
                prop_assert_eq!(margin, best(1) - best(0));
            }
        }
    }
}
