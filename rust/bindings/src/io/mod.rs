//! The inner loops of reading and writing files.

pub mod delays;
pub mod formatting;
pub mod packed;
pub mod table;
