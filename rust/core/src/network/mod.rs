//! First-generation networks: a retina, levels of nodes, and a top node that gives the class.
//!
//! A picture goes up through [`Retina`] and each level as a `Sheet`, and reaches the [`TopNode`]
//! as a `Code`. Everything learned is immutable: learning returns a new value, so one model can
//! serve many threads, and an interrupted call loses nothing.

mod appearance;
mod classifier;
mod feedback;
mod fields;
mod hierarchy;
mod learning;
mod level;
mod margin;
mod node;
mod picture;
mod pooling;
mod reconstruction;
mod resample;
mod retina;
mod shading;
mod sheet;
pub mod signal;
pub mod stream;
mod top;

pub use classifier::Training;
pub use hierarchy::Hierarchy;
pub use learning::LevelPlan;
pub use level::Layout;
pub use picture::Picture;
pub use retina::{Pose, Retina};
pub use top::{TopNode, TopSettings, Verdict};

/// The seeded generator behind every random choice.
type Random = rand_pcg::Pcg64Mcg;

/// A generator of its own for each `task`, so that results do not depend on the threads.
fn random(seed: u64, task: usize) -> Random {
    rand::SeedableRng::seed_from_u64(seed ^ (task as u64).rotate_left(32))
}
