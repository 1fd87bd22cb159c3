//! Second-generation HTM (Hawkins & Ahmad 2016).
//!
//! An [`Encoder`] turns values into an [`Sdr`]. A [`SpatialPooler`] maps that to columns, and a
//! [`TemporalMemory`] learns their sequences. A [`Region`] is the two together, and a
//! [`Hierarchy`] stacks regions.
//!
//! ```
//! use htmrs_core::cortical::{MemoryConfig, Random, Sdr, TemporalMemory};
//!
//! let mut random = Random::new(1);
//! let (a, b) = (Sdr::random(2048, 40, &mut random)?, Sdr::random(2048, 40, &mut random)?);
//! let mut memory = TemporalMemory::new(MemoryConfig::default())?;
//! for _ in 0..5 {
//!     memory.step(&a, true)?;
//!     memory.step(&b, true)?;
//!     memory.reset();
//! }
//! memory.step(&a, false)?;
//! assert_eq!(memory.predicted_columns(), b);
//! # Ok::<(), htmrs_core::Error>(())
//! ```

mod classifier;
mod connections;
mod detector;
mod encoders;
mod hierarchy;
mod lanes;
mod likelihood;
mod memory;
mod model;
mod paged;
mod pooler;
mod predictor;
mod random;
mod region;
mod sdr;

pub use classifier::{Classifier, ClassifierConfig};
pub use connections::{Connections, ConnectionsConfig, Growth, Synapse};
pub use detector::{AlarmConfig, AnomalyDetector, Context, DetectorConfig, Verdict, ViewConfig};
pub use encoders::{
    CoordinateEncoder, DateEncoder, DateField, DistributedEncoder, Encoder, GridCellEncoder,
    ScalarEncoder,
};
pub use hierarchy::Hierarchy;
pub use likelihood::{
    AnomalyLikelihood, LikelihoodConfig, PairedConfig, PairedLikelihood, log_likelihood,
};
pub use memory::{MemoryConfig, TemporalMemory};
pub use model::Model;
pub use pooler::{ColumnStatistic, PoolerConfig, SpatialPooler};
pub use predictor::{Predictor, PredictorConfig};
pub use random::Random;
pub use region::{Region, RegionConfig};
pub use sdr::Sdr;

use crate::{Result, ensure, interrupt};

/// Permanences are sums of rounded steps, so one this close to a threshold has reached it.
const ROUNDING: f32 = 1e-6;

/// The result of `step` on each input in turn, open to interruption between steps.
pub fn each_step<Input, Output>(
    inputs: impl IntoIterator<Item = Input>,
    mut step: impl FnMut(Input) -> Result<Output>,
) -> Result<Vec<Output>> {
    inputs.into_iter().map(|input| interrupt::check().and_then(|()| step(input))).collect()
}

fn ensure_fractions(settings: &[(&str, f64)]) -> Result<()> {
    for (name, value) in settings {
        ensure!((0.0..=1.0).contains(value), "{name} must be from 0 to 1, got {value}");
    }
    Ok(())
}

fn ensure_counts(most: u32, settings: &[(&str, u32)]) -> Result<()> {
    for (name, value) in settings {
        ensure!((1..=most).contains(value), "{name} must be from 1 to {most}, got {value}");
    }
    Ok(())
}
