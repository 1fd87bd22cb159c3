//! A point on a grid of any number of axes, with a radius: the geospatial encoder of Purdy 2016.

use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::{EXACT, MAX_BITS};
use crate::cortical::random::scramble;
use crate::cortical::{Random, Sdr, ensure_counts};
use crate::{Result, ensure};

/// Every point within the radius is ranked, and this many take about a second.
const MAX_POINTS: f64 = (1u64 << 27) as f64;
/// A limit far above the number of axes on which a radius of one is possible.
const MAX_AXES: u32 = 1024;

/// Encodes a point and a radius. Every point of the grid has a fixed random rank and bit, and the
/// points of highest rank within the radius activate theirs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoordinateEncoder {
    /// How many coordinates a point has.
    pub axes: u32,
    /// How many bits an output has.
    pub size: u32,
    /// The most that are active. Two points may have the same bit.
    pub active_bits: u32,
    /// Chooses the ranks and the bits.
    pub seed: u64,
}

impl CoordinateEncoder {
    pub(super) fn validate(&self) -> Result<()> {
        ensure_counts(MAX_AXES, &[("axes", self.axes)])?;
        ensure_counts(MAX_BITS, &[("size", self.size)])?;
        ensure_counts(self.size, &[("active_bits", self.active_bits)])
    }

    /// The SDR for a point. All numbers are rounded to whole ones.
    pub fn encode(&self, point: &[f64], radius: f64) -> Result<Sdr> {
        self.validate()?;
        let (axes, given) = (self.axes as usize, point.len());
        ensure!(given == axes, "expected {axes} coordinates, got {given}");
        if radius.is_nan() || point.iter().any(|along| along.is_nan()) {
            return Ok(Sdr::empty(self.size));
        }
        ensure!(point.iter().all(|along| along.abs() < EXACT), "a coordinate is too large");
        ensure!(radius >= 0.0, "the radius must be 0 or more, got {radius}");
        ensure!(
            (2.0 * radius.round() + 1.0).powi(axes as i32) <= MAX_POINTS,
            "at most {MAX_POINTS} points can be within the radius, and {radius} is too large"
        );
        let mut best = BinaryHeap::new();
        each_rank(point, radius.round() as i64, self.seed, &mut |rank| {
            if best.len() < self.active_bits as usize {
                best.push(rank);
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| rank < **worst) {
                *worst = rank;
            }
        });
        let bit = |rank| Random::new(rank).below(self.size as usize) as u32;
        Ok(Sdr::from_unsorted(self.size, best.into_iter().map(bit).collect()))
    }
}

/// Visits the hash of each point within `radius`. `hash` is that of the axes before these.
fn each_rank(point: &[f64], radius: i64, hash: u64, visit: &mut impl FnMut(u64)) {
    let Some((along, rest)) = point.split_first() else { return visit(hash) };
    let (centre, hash) = (along.round() as i64, Random::new(hash).bits());
    for along in centre - radius..=centre + radius {
        each_rank(rest, radius, scramble(hash.wrapping_add_signed(along)), visit);
    }
}
