#![doc = include_str!("../README.md")]

mod by_lane;
pub mod cortical;
pub mod ecg;
mod error;
pub mod interrupt;
pub mod io;
pub mod network;
pub mod node;
mod rows;
mod seeding;
pub mod sequence;
mod simd;
pub mod state;
#[cfg(test)]
mod testing;
pub mod threads;

pub use ecg::qrs;
pub use error::{Error, Result};
pub use rows::Rows;
pub use simd::Backend;
