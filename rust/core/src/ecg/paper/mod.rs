//! Following a trace across a picture of a printout.

mod cheapest_path;

pub use cheapest_path::{Costs, cheapest_path};
