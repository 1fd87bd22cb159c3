//! The random distributed scalar encoder, which needs no range.

use serde::{Deserialize, Serialize};

use super::{EXACT, MAX_BITS};
use crate::cortical::{Random, Sdr, ensure_counts};
use crate::{Result, ensure};

/// With fewer codes than this, unrelated values would often share one.
const FEWEST_CODES: u32 = 10_000;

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
    /// Whether a lane's next bit always differs from its last, if it has three bits or more. Files
    /// from 0.1.0 lack this, and leave it to chance.
    #[serde(default)]
    pub distinct_neighbours: bool,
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
            (size / active_bits).saturating_pow(active_bits.min(16)) >= FEWEST_CODES,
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
        let (first, random) = (self.bucket(value), Random::new(self.seed));
        Ok(if self.distinct_neighbours {
            self.code(first, |bucket, is_odd, width| self.bit(&random, bucket, is_odd, width))
        } else {
            let draw = |bucket, width| Random::stream(self.seed, bucket).below(width);
            self.code(first, |bucket, _, width| draw(bucket, width as usize) as u32)
        })
    }

    /// The bits of the buckets from `first` on, one in each lane. `bit` is told a bucket, whether
    /// that is an odd turn of its lane, and the lane's width.
    fn code(&self, first: i64, bit: impl Fn(u64, bool, u32) -> u32) -> Sdr {
        let lanes = i64::from(self.active_bits);
        let (turn, first_lane) = (first.div_euclid(lanes), first.rem_euclid(lanes));
        let (narrow, spare) = (self.size / self.active_bits, self.size % self.active_bits);
        let (mut edge, mut owed) = (0, 0);
        let mut bits = vec![0; lanes as usize];
        for (lane, slot) in (0..).zip(&mut bits) {
            // The spare bits are dealt evenly among the lanes.
            let is_wide = u32::from(owed + spare >= self.active_bits);
            let turn = turn.wrapping_add((lane < first_lane).into());
            let bucket = turn.wrapping_mul(lanes).wrapping_add(lane) as u64;
            *slot = edge + bit(bucket, turn & 1 == 1, narrow + is_wide);
            (edge, owed) = (edge + narrow + is_wide, owed + spare - is_wide * self.active_bits);
        }
        Sdr::from_sorted(self.size, bits)
    }

    /// A lane's even turns draw freely, and its odd ones avoid the bits on either side.
    #[inline(always)]
    fn bit(&self, random: &Random, bucket: u64, is_odd: bool, width: u32) -> u32 {
        let draw = |bucket, choices: u32| random.skipping(bucket).below(choices as usize) as u32;
        if !is_odd || width < 3 {
            return draw(bucket, width);
        }
        let before = draw(bucket.wrapping_sub(self.active_bits.into()), width);
        let after = draw(bucket.wrapping_add(self.active_bits.into()), width);
        let differ = u32::from(before != after);
        let bit = draw(bucket, width - 1 - differ);
        let bit = bit + u32::from(bit >= before.min(after));
        bit + (differ & u32::from(bit >= before.max(after)))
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
