//! Networks over pictures: a retina, and levels that are grids of nodes.
//!
//! A picture goes up through the [`Retina`] and each level as a `Sheet`, and reaches the
//! [`TopNode`](super::TopNode) as a `Code`.
//!
//! Constants named `MAX_` are limits on time and memory, and those for a task or a round only
//! divide the work. The others are empirical: docs/results.md says on which drawn heartbeats the
//! picture model's settings were chosen.

mod appearance;
mod classifier;
mod feedback;
mod fields;
mod hierarchy;
mod learning;
mod level;
mod margin;
mod picture;
mod pooling;
mod reconstruction;
mod resample;
mod retina;
mod shading;
mod sheet;

pub use classifier::Training;
pub use hierarchy::Hierarchy;
pub use learning::LevelPlan;
pub use level::Layout;
pub use picture::Picture;
pub use retina::{Pose, Retina};
