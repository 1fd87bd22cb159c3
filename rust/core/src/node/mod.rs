//! What a first-generation node does: the four kernels.

mod adjacency;
pub(crate) mod codebook;
mod coincidences;
mod element;
mod grouping;
pub(crate) mod keying;
pub(crate) mod propagation;
mod search;

pub use adjacency::{MAX_MEMORY, add_time_adjacency};
pub use coincidences::learn_coincidences;
pub use element::Element;
pub(crate) use grouping::Dendrogram;
pub use grouping::temporal_groups;
pub use propagation::{Rule, propagate};
pub use search::nearest;
