//! Networks over signals: branches, each with a sensor of its own, under one top node.
//!
//! A signal needs no sweeps, since time itself carries it past the nodes. Sixteen examples go up
//! together, one in each lane of a vector.
//!
//! Constants named `MAX_` are limits on time and memory. The others are empirical, unless they say
//! otherwise.

mod branch;
mod branches;
mod contrast;
mod learning;
pub mod motifs;
mod signals;
#[cfg(test)]
mod tests;

pub use branch::{BranchPlan, Sense};
pub use branches::Branches;
pub use signals::Signals;
