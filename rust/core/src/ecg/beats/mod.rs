//! Features of a run of heartbeats, which the beat model's branches then look at.
//!
//! A stored beat model learned from these features, so a change to a constant here changes its
//! results. docs/results.md says on which records the beat model's settings were chosen.

mod comparison;
mod template;
mod wave;

pub use comparison::{FEATURES, Features, Run};
pub use wave::{LENGTH, Wave};
