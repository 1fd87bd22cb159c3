//! The random distributed scalar encoder, which needs no range.

use serde::{Deserialize, Serialize};

use super::MAX_BITS;
use crate::cortical::{Random, Sdr, ensure_counts};
use crate::{Result, ensure};

/// With fewer codes than this, unrelated values would often share one.
const FEWEST_CODES: f64 = 10_000.0;
/// From here on, not every whole number is a float.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Encodes a number of any size.
///
/// The output has one lane for each active bit. Each step of `resolution` redraws the bit of one
/// lane, in turn, so exactly `active_bits` are active and neighbours share all but one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DistributedEncoder {
    /// How many bits an output has.
    pub size: u32,
    /// How many of them are active.
    pub active_bits: u32,
    /// The change of value that moves one bit.
    pub resolution: f64,
    /// Chooses the bits.
    pub seed: u64,
}

impl DistributedEncoder {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { size, active_bits, resolution, .. } = *self;
        ensure_counts(MAX_BITS, &[("size", size), ("active_bits", active_bits)])?;
        ensure!(
            resolution > 0.0 && resolution.is_finite(),
            "the resolution must be positive and finite, got {resolution}"
        );
        ensure!(
            f64::from(size / active_bits).powi(active_bits as i32) >= FEWEST_CODES,
            "{active_bits} active bits of {size} cannot tell values apart: raise the size"
        );
        Ok(())
    }

    /// The SDR for `value`.
    pub fn encode(&self, value: f64) -> Result<Sdr> {
        self.validate()?;
        if value.is_nan() {
            return Ok(Sdr::empty(self.size));
        }
        ensure!(value.is_finite(), "expected a finite value, got {value}");
        let (first, lanes) = (self.bucket(value), i64::from(self.active_bits));
        let edge = |lane| lane * i64::from(self.size) / lanes;
        let bits = (0..lanes).map(|lane| {
            let bucket = first.wrapping_add(lane.wrapping_sub(first).rem_euclid(lanes));
            let width = (edge(lane + 1) - edge(lane)) as usize;
            edge(lane) as u32 + Random::stream(self.seed, bucket as u64).below(width) as u32
        });
        Ok(Sdr::from_sorted(self.size, bits.collect()))
    }

    fn bucket(&self, value: f64) -> i64 {
        let steps = value / self.resolution;
        if steps.abs() >= EXACT {
            // Neighbouring floats are whole steps apart here, so each has a code of its own.
            return Random::new(value.to_bits()).bits() as i64;
        }
        // 0.3 / 0.1 falls just short of 3.
        (steps + 1e-9).floor() as i64
    }
}
