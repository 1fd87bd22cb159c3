#![doc = include_str!("../README.md")]

pub mod beats;
pub mod cortical;
mod error;
pub mod excerpt;
pub mod interrupt;
pub mod network;
pub mod node;
pub mod qrs;
mod rows;
pub mod sequence;
mod simd;
pub mod state;
#[cfg(test)]
mod testing;
pub mod threads;

pub use error::{Error, Result};
pub use rows::Rows;
pub use simd::Backend;
