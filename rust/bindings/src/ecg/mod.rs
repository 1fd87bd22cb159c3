//! Finding the beats of an ECG, cutting them out, and measuring them.

pub mod arrests;
pub mod beats;
pub mod paper;
pub mod qrs;
pub mod running;
pub mod segments;
pub mod viterbi;
