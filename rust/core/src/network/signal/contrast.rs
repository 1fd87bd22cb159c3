//! Beliefs as deviations from their means in training.
//!
//! Pooled over a long signal, a rare group's belief is small but sure, and it would be lost beside
//! the common groups'. Measured against its own spread, each has the same say.

use crate::Result;
use crate::simd::{Floats, Simd};
use crate::state::State;

/// A belief counts for no more beyond this many standard deviations: the three-sigma rule.
pub(super) const REACH: f32 = 3.0;
/// The least standard deviation, so that a belief that never varied does not amplify rounding.
pub(super) const LEAST_SPREAD: f32 = 1e-3;

/// For each belief, the mean of its square root in training, and the gain of a deviation from it.
#[derive(Debug, Clone)]
pub(super) struct Contrast {
    means: Vec<f32>,
    gains: Vec<f32>,
}

impl Contrast {
    /// `roots` has, for each belief, its square root in each example.
    pub fn learn(roots: &[Vec<f32>]) -> Self {
        let describe = |roots: &Vec<f32>| {
            let count = roots.len() as f32;
            let mean = roots.iter().sum::<f32>() / count;
            let variance = roots.iter().map(|root| (root - mean).powi(2)).sum::<f32>() / count;
            (mean, 1.0 / (REACH * (variance.sqrt() + LEAST_SPREAD)))
        };
        let (means, gains) = roots.iter().map(describe).unzip();
        Self { means, gains }
    }

    /// Replaces each belief with one whose square root is 1 at its mean, and from 0 to 2.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, s: S, beliefs: &mut [Floats]) {
        for ((belief, &mean), &gain) in beliefs.iter_mut().zip(&self.means).zip(&self.gains) {
            let deviation = s.sub(s.sqrt(s.load(belief)), s.splat(mean));
            let root = s.mul_add(deviation, s.splat(gain), s.splat(1.0));
            // Never quite zero, since a cell's beliefs are then scaled by their sum.
            let root = s.min(s.max(root, s.splat(1e-3)), s.splat(2.0));
            *belief = s.floats(s.mul(root, root));
        }
    }

    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set_array("usual", self.means.clone());
        state.set_array("gains", self.gains.clone());
        state
    }

    pub fn restore(mut state: State, width: usize) -> Result<Self> {
        Ok(Self { means: state.finite("usual", width)?, gains: state.finite("gains", width)? })
    }
}
