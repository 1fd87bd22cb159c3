//! Networks over streams: one node a level, which takes a sample at a time.
//!
//! A node here keeps a belief over the states of a Markov chain. What the chain predicts is the
//! prior for the next patch, and groups are made of states, so a group can be a sequence.

mod chain;
mod level;
mod levels;

pub use level::StreamPlan;
pub use levels::{Stream, StreamLevels};
