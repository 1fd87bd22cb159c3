//! The inner loops of reading and writing files. What a file's contents mean is left to the caller.

pub mod delays;
pub mod formatting;
pub mod packed;
pub mod table;
