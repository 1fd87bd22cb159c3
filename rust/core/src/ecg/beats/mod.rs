//! Features of a run of heartbeats, which the beat model's branches then look at.
//!
//! A stored beat model learned from these features, so a change to a constant here changes its
//! results. docs/results.md says on which records the beat model's settings were chosen.

mod channels;
mod comparison;
mod recurrence;
mod template;
mod wave;

pub use channels::levelled_off;
pub use comparison::{Comparison, FEATURES, OUTLINE, P_TO_T, QRS_AND_T, Run};
pub use recurrence::nearest_correlations;
pub use wave::{LENGTH, Wave};
