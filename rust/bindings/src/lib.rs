//! `htmrs._core`: checks arrays, releases the GIL, calls the core and maps its errors.

mod arrays;
mod beats;
mod call;
mod cortical;
mod network;
mod node;
mod qrs;
mod sequence;
mod signal;
mod state;
mod stream;
mod threads;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::beats::{compare_with_template, last_above, running_percentile};
    #[pymodule_export]
    use crate::cortical::cortical;
    #[pymodule_export]
    use crate::network::{Hierarchy, TopNode};
    #[pymodule_export]
    use crate::node::{
        add_time_adjacency, backend, learn_coincidences, nearest, propagate, temporal_groups,
    };
    #[pymodule_export]
    use crate::qrs::detect_qrs;
    #[pymodule_export]
    use crate::sequence::SequenceMemory;
    #[pymodule_export]
    use crate::signal::{Branches, segments};
    #[pymodule_export]
    use crate::stream::{Stream, StreamLevels};
    #[pymodule_export]
    use crate::threads::{get_num_threads, set_num_threads};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
