//! A position on a plane, as the grid cells of the entorhinal cortex give it (Hafting et al. 2005).

use serde::{Deserialize, Serialize};

use crate::cortical::{Random, Sdr, ensure_counts, ensure_fractions};
use crate::{Result, ensure};

/// Every cell is ranked for every position.
const MAX_CELLS: u32 = 1 << 24;
/// The height of a triangle with sides of one.
const HEIGHT: f64 = 0.866_025_403_784_438_6;
/// Steps that spread points evenly over a square: the plastic number to the powers -1 and -2.
const SPREAD: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

/// Encodes a position. Each period has a module of cells, which fire on hexagonal lattices that
/// differ only by a shift. In each module, the cells that are nearest to their lattice are active.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GridCellEncoder {
    /// How many bits an output has.
    pub size: u32,
    /// The share of each module that is active.
    pub sparsity: f64,
    /// Each module's scale. A cell's spots are 0.87 of it apart.
    pub periods: Vec<f64>,
    /// Turns and shifts the lattices.
    pub seed: u64,
}

impl GridCellEncoder {
    pub(super) fn validate(&self) -> Result<()> {
        ensure_counts(MAX_CELLS, &[("size", self.size)])?;
        ensure_counts(self.size, &[("the number of periods", self.periods.len() as u32)])?;
        for period in &self.periods {
            ensure!(*period > 0.0 && period.is_finite(), "a period must be above 0, got {period}");
        }
        ensure_fractions(&[("sparsity", self.sparsity)])
    }

    /// The SDR for a position.
    pub fn encode(&self, x: f64, y: f64) -> Result<Sdr> {
        self.validate()?;
        if x.is_nan() || y.is_nan() {
            return Ok(Sdr::empty(self.size));
        }
        let edge = |module| (module * u64::from(self.size) / self.periods.len() as u64) as u32;
        let mut active = Vec::new();
        for (module, period) in (0..).zip(&self.periods) {
            let mut random = Random::stream(self.seed, module);
            let (sin, cos) = libm::sincos(orientation(&mut random));
            let spacing = period * HEIGHT;
            // Along two of the lattice's axes, 60 degrees apart.
            let second = (y * cos - x * sin) / spacing / HEIGHT;
            let first = (x * cos + y * sin) / spacing - second / 2.0;
            ensure!(first.is_finite(), "expected a finite position, got {x} and {y}");
            let phase = [first, second].map(|along| along.fract() + random.fraction());
            let cells = edge(module)..edge(module + 1);
            let count = (self.sparsity * cells.len() as f64).round() as usize;
            let mut ranked = Vec::from_iter(cells.map(|cell| {
                let shifted = [0, 1].map(|axis| phase[axis] + f64::from(cell) * SPREAD[axis]);
                (squared_distance(shifted).to_bits(), cell)
            }));
            if count < ranked.len() {
                ranked.select_nth_unstable(count);
            }
            active.extend(ranked[..count].iter().map(|&(_, cell)| cell));
        }
        Sdr::new(self.size, active)
    }
}

/// An angle 5 to 14 degrees off the lattice's lines of symmetry. Paths often follow an axis, and
/// one that ran along a row of spots would never meet the cells between the rows.
fn orientation(random: &mut Random) -> f64 {
    let (line, side) = (30.0 * random.below(2) as f64, [-1.0, 1.0][random.below(2)]);
    (line + side * (5.0 + 9.0 * random.fraction())).to_radians()
}

/// From a point in the lattice's coordinates to the nearest spot.
fn squared_distance(point: [f64; 2]) -> f64 {
    let [a, b] = point.map(|along| along - along.floor());
    let corners = [(a, b), (a - 1.0, b), (a, b - 1.0), (a - 1.0, b - 1.0)];
    corners.into_iter().map(|(a, b)| a * a + a * b + b * b).fold(f64::MAX, f64::min)
}
