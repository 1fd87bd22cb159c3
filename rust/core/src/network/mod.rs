//! First-generation networks: levels of nodes over pictures, signals or streams, and a top node
//! that gives the class.
//!
//! Everything learned is immutable: learning returns a new value, so one model can serve many
//! threads, and an interrupted call loses nothing.

pub mod image;
pub mod signal;
pub mod stream;
pub mod top;

pub use image::{Hierarchy, Layout, LevelPlan, Picture, Pose, Retina, Training};
pub use top::{TopNode, TopSettings, Verdict};
