//! A run of active bits that slides along with the value.

use serde::{Deserialize, Serialize};

use super::MAX_BITS;
use crate::cortical::{Sdr, ensure_counts};
use crate::{Error, Result, ensure};

/// Keeps quotients such as 24 / (1 / 30) on the side of a whole number where they belong.
const SLACK: f64 = 1e-9;

/// Encodes a number in a known range.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Layout")]
pub struct ScalarEncoder {
    size: u32,
    minimum: f64,
    maximum: f64,
    active_bits: u32,
    resolution: f64,
    periodic: bool,
    clip: bool,
}

/// Settings as they are given: the size and the resolution each follow from the other.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Layout {
    size: Option<u32>,
    minimum: f64,
    maximum: f64,
    active_bits: u32,
    resolution: Option<f64>,
    periodic: bool,
    clip: bool,
}

impl TryFrom<Layout> for ScalarEncoder {
    type Error = Error;

    fn try_from(layout: Layout) -> Result<Self> {
        let Layout { size, minimum, maximum, active_bits, resolution, periodic, clip } = layout;
        let resolution = resolution.unwrap_or_else(|| {
            let positions =
                size.unwrap_or(0).saturating_sub(if periodic { 0 } else { active_bits });
            (maximum - minimum) / f64::from(positions)
        });
        if let Some(size) = size {
            ensure!(active_bits < size, "{active_bits} active bits need a size above {size}");
        }
        let encoder = Self::new(minimum, maximum, active_bits, resolution, periodic)?;
        ensure!(size.is_none_or(|size| size == encoder.size), "size and resolution disagree");
        Ok(Self { clip, ..encoder })
    }
}

impl ScalarEncoder {
    /// An encoder whose run moves one bit for each `resolution`, around a ring if `periodic`.
    pub fn new(
        minimum: f64,
        maximum: f64,
        active_bits: u32,
        resolution: f64,
        periodic: bool,
    ) -> Result<Self> {
        ensure!(
            minimum < maximum && (maximum - minimum).is_finite(),
            "the minimum must be finite and below the maximum, got {minimum} and {maximum}"
        );
        ensure!(
            resolution > 0.0 && resolution.is_finite(),
            "the resolution must be positive and finite, got {resolution}"
        );
        ensure_counts(MAX_BITS, &[("active_bits", active_bits)])?;
        let positions = ((maximum - minimum) / resolution * (1.0 - SLACK)).ceil();
        let size = positions + if periodic { 0.0 } else { active_bits.into() };
        ensure!(size <= MAX_BITS.into(), "an encoder has at most {MAX_BITS} bits, got {size}");
        ensure!(size > active_bits.into(), "{active_bits} active bits need a size above {size}");
        let size = size as u32;
        Ok(Self { size, minimum, maximum, active_bits, resolution, periodic, clip: false })
    }

    /// The same encoder, but values out of range are clipped, or wrapped if it is periodic.
    pub fn clipping(self) -> Self {
        Self { clip: true, ..self }
    }

    /// How many bits an output has.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The SDR for `value`.
    pub fn encode(&self, value: f64) -> Result<Sdr> {
        let Self { size, minimum, maximum, active_bits, .. } = *self;
        if value.is_nan() {
            return Ok(Sdr::empty(size));
        }
        ensure!(
            (minimum..=maximum).contains(&value)
                || self.clip && (value.is_finite() || !self.periodic),
            "expected a value from {minimum} to {maximum}, got {value}"
        );
        let offset = if self.periodic {
            (value - minimum).rem_euclid(maximum - minimum)
        } else {
            value.clamp(minimum, maximum) - minimum
        };
        let start = (offset / self.resolution + SLACK).round() as u32 % size;
        let end = start + active_bits;
        let wrapped = 0..end.saturating_sub(size);
        Ok(Sdr::from_sorted(size, wrapped.chain(start..end.min(size)).collect()))
    }
}
