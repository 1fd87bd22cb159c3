//! A first-generation node: the four kernels, and the learning and inference built on them.
//!
//! A node sees only rows of numbers, so the same one serves pictures, signals and streams.

mod adjacency;
mod codebook;
mod coincidences;
mod element;
mod grouping;
mod inference;
mod keying;
mod learning;
mod memory;
mod propagation;
mod search;
mod short_patches;

pub use adjacency::{MAX_MEMORY, add_time_adjacency};
pub use coincidences::learn_coincidences;
pub use element::Element;
pub use grouping::temporal_groups;
pub(crate) use inference::{Node, keep_shape_only, strongest};
pub(crate) use learning::{NodePlan, winners};
pub(crate) use memory::{Input, MAX_COINCIDENCES, MAX_GROUPS, MAX_PATTERN, Memory};
pub use propagation::{Rule, propagate};
pub use search::nearest;
pub(crate) use short_patches::ShortPatches;
