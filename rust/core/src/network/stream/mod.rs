//! Networks over streams: one node a level, which takes a sample at a time.
//!
//! A node here keeps a belief over the states of a Markov chain. What the chain predicts is the
//! prior for the next patch, and groups are made of states, so a group can be a sequence.
//!
//! Constants named `MAX_` are limits on time and memory. The others are empirical: docs/results.md
//! says on which trials the stream network's design was chosen.

mod chain;
mod level;
mod levels;

pub use level::StreamPlan;
pub use levels::{Stream, StreamLevels};
