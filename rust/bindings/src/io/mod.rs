//! The inner loops of reading and writing files.

pub mod formatting;
pub mod packed;
pub mod table;
