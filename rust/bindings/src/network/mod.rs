//! First-generation networks.

pub mod image;
pub mod motifs;
pub mod signal;
pub mod stream;
pub mod top;
