//! The linear top node's pass: from beliefs to the classes' scores.

use super::BATCH;
use crate::simd::{Floats, LANES, Simd, in_vectors, reset};
use crate::{Result, Rows, ensure};

/// The vectors of each signal's beliefs that stay in the nearest cache while all classes see them.
const TILE: usize = 32;

/// Weights over each belief's departure from its mean, which a gain brings to within -1 and 1.
#[derive(Debug, Clone, Copy)]
pub struct Readout<'a> {
    means: &'a [f32],
    gains: &'a [f32],
    weights: Rows<'a, f32>,
}

impl<'a> Readout<'a> {
    /// `weights` has a row for each class.
    pub fn new(means: &'a [f32], gains: &'a [f32], weights: Rows<'a, f32>) -> Result<Self> {
        ensure!(
            [means.len(), gains.len()] == [weights.width(); 2] && !weights.is_empty(),
            "expected a mean, a gain and a weight in each class for each belief"
        );
        Ok(Self { means, gains, weights })
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn width(&self) -> usize {
        self.weights.width()
    }

    /// `beliefs` has [`BATCH`] rows, of which the first get a row each in `scores`.
    #[inline(always)]
    pub(super) fn score<S: Simd>(
        &self,
        s: S,
        beliefs: &[Floats],
        sums: &mut Vec<[Floats; BATCH]>,
        scores: &mut [f32],
    ) {
        let vectors = beliefs.len() / BATCH;
        let mut tile = [[Floats::default(); BATCH]; TILE];
        reset(sums, self.classes());
        for first in (0..vectors).step_by(TILE) {
            let part = first * LANES..self.width().min((first + TILE) * LANES);
            let tile = &mut tile[..TILE.min(vectors - first)];
            let (means, last_means) = in_vectors(&self.means[part.clone()]);
            let (gains, last_gains) = in_vectors(&self.gains[part.clone()]);
            for (vector, departures) in tile.iter_mut().enumerate() {
                let mean = s.load(means.get(vector).unwrap_or(&last_means));
                let gain = s.load(gains.get(vector).unwrap_or(&last_gains));
                for (signal, departure) in departures.iter_mut().enumerate() {
                    let belief = s.load(&beliefs[signal * vectors + first + vector]);
                    let scaled = s.mul(s.sub(belief, mean), gain);
                    *departure = s.floats(s.min(s.max(scaled, s.splat(-1.0)), s.splat(1.0)));
                }
            }
            for (weights, sums) in self.weights.iter().zip(sums.iter_mut()) {
                let (weights, last) = in_vectors(&weights[part.clone()]);
                let mut totals = [s.splat(0.0); BATCH];
                for (vector, departures) in tile.iter().enumerate() {
                    let weight = s.load(weights.get(vector).unwrap_or(&last));
                    for (total, departure) in totals.iter_mut().zip(departures) {
                        *total = s.mul_add(s.load(departure), weight, *total);
                    }
                }
                for (sum, total) in sums.iter_mut().zip(totals) {
                    *sum = s.floats(s.add(s.load(sum), total));
                }
            }
        }
        for (signal, scores) in scores.chunks_mut(self.classes()).enumerate() {
            for (score, sums) in scores.iter_mut().zip(sums.iter()) {
                *score = s.sum(s.load(&sums[signal]));
            }
        }
    }
}
