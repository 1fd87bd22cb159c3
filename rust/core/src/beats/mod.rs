//! Measurements on a run of heartbeats, which the beat model's branches then look at.

mod comparison;
mod neighbours;
mod usual;
mod wave;

pub use comparison::{MEASURES, Measures, Run};
pub use neighbours::{last_above, running_percentile};
pub use wave::{LENGTH, Wave};
