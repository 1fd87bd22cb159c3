//! Hierarchical Temporal Memory. Every algorithm of htmrs lives here; nothing here knows Python.

mod error;
pub mod interrupt;
pub mod threads;

pub use error::{Error, Result};
