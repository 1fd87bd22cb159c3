//! First-generation networks.

pub mod image;
pub mod signal;
pub mod stream;
pub mod top;
