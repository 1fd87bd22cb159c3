//! Encoders: similar values become SDRs that share bits (Purdy 2016).

mod coordinate;
mod date;
mod distributed;
mod grid_cells;
mod scalar;

pub use coordinate::CoordinateEncoder;
pub use date::{DateEncoder, DateField};
pub use distributed::DistributedEncoder;
pub use grid_cells::GridCellEncoder;
pub use scalar::ScalarEncoder;
use serde::{Deserialize, Serialize};

use super::{Model, Sdr};
use crate::state::State;
use crate::{Result, ensure};

/// A limit on the size of a code.
const MAX_BITS: u32 = 1 << 28;
/// From here on, not every whole number is a float.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Turns a row of numbers into an SDR. NaN stands for a missing value, and activates nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoder {
    /// A number in a known range.
    Scalar(ScalarEncoder),
    /// A number of any size.
    Distributed(DistributedEncoder),
    /// A moment, in seconds since 1970 on the local clock.
    Date(Box<DateEncoder>),
    /// A position on a plane.
    GridCells(GridCellEncoder),
    /// A point on a grid, and then a radius.
    Coordinate(CoordinateEncoder),
    /// Several encoders side by side, each with its own values.
    Concatenation(Vec<Encoder>),
}

impl Encoder {
    /// How many numbers make one input.
    pub fn arity(&self) -> usize {
        match self {
            Self::Concatenation(parts) => parts.iter().map(Self::arity).sum(),
            Self::GridCells(_) => 2,
            Self::Coordinate(encoder) => encoder.axes as usize + 1,
            _ => 1,
        }
    }

    /// How many bits an output has. Fails on settings that are out of range.
    pub fn size(&self) -> Result<u32> {
        let size = match self {
            Self::Scalar(encoder) => encoder.size().into(),
            Self::Distributed(encoder) => encoder.validate().map(|()| encoder.size.into())?,
            Self::Date(encoder) => encoder.size()?,
            Self::GridCells(encoder) => encoder.validate().map(|()| encoder.size.into())?,
            Self::Coordinate(encoder) => encoder.validate().map(|()| encoder.size.into())?,
            Self::Concatenation(parts) => {
                parts.iter().map(|part| part.size().map(u64::from)).sum::<Result<_>>()?
            }
        };
        ensure!((1..=MAX_BITS.into()).contains(&size), "expected 1 to {MAX_BITS} bits, got {size}");
        Ok(size as u32)
    }

    /// The SDR for [`Self::arity`] numbers.
    pub fn encode(&self, mut values: &[f64]) -> Result<Sdr> {
        let arity = self.arity();
        ensure!(values.len() == arity, "expected {arity} values, got {}", values.len());
        match self {
            Self::Scalar(encoder) => encoder.encode(values[0]),
            Self::Distributed(encoder) => encoder.encode(values[0]),
            Self::Date(encoder) => encoder.encode(values[0]),
            Self::GridCells(encoder) => encoder.encode(values[0], values[1]),
            Self::Coordinate(encoder) => encoder.encode(&values[..arity - 1], values[arity - 1]),
            Self::Concatenation(parts) => {
                let codes = parts.iter().map(|part| {
                    let of_part;
                    (of_part, values) = values.split_at(part.arity());
                    part.encode(of_part)
                });
                Sdr::concatenate(&codes.collect::<Result<Vec<_>>>()?)
            }
        }
    }
}

/// An encoder learns nothing, so it is its own settings.
impl Model for Encoder {
    type Config = Self;

    fn new(encoder: Self) -> Result<Self> {
        encoder.size().map(|_| encoder)
    }

    fn config(&self) -> &Self {
        self
    }

    fn write(&self, _: &mut State) {}

    fn read(&mut self, _: &mut State) -> Result<()> {
        Ok(())
    }
}
