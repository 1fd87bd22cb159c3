//! What is particular to the ECG: finding the beats, cutting them out, and measuring them.

pub mod arrests;
pub mod beats;
pub mod paper;
pub mod qrs;
pub mod running;
pub mod segments;
pub mod viterbi;
