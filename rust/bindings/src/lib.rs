//! `htmrs._core`: checks arrays, releases the GIL, calls the core and maps its errors.

mod arrays;
mod call;
mod cortical;
mod ecg;
mod io;
mod network;
mod node;
mod sequence;
mod state;
mod threads;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::cortical::cortical;
    #[pymodule_export]
    use crate::ecg::arrests::{
        measure_seconds, screen_beats, silence_follows_on, silence_shows_qrs, still_seconds,
        trace_windows,
    };
    #[pymodule_export]
    use crate::ecg::beats::{compare_with_template, levelled_off, nearest_correlations};
    #[pymodule_export]
    use crate::ecg::paper::cheapest_path;
    #[pymodule_export]
    use crate::ecg::qrs::detect_qrs;
    #[pymodule_export]
    use crate::ecg::running::{last_above, running_mean, running_percentile, running_sum};
    #[pymodule_export]
    use crate::ecg::segments::segments;
    #[pymodule_export]
    use crate::ecg::viterbi::viterbi_margins;
    #[pymodule_export]
    use crate::io::{
        delays::least_delays, formatting::format_rows, packed::Frames, table::read_table,
    };
    #[pymodule_export]
    use crate::network::image::Hierarchy;
    #[pymodule_export]
    use crate::network::motifs::Motifs;
    #[pymodule_export]
    use crate::network::signal::Branches;
    #[pymodule_export]
    use crate::network::stream::{Stream, StreamLevels};
    #[pymodule_export]
    use crate::network::top::TopNode;
    #[pymodule_export]
    use crate::node::{
        add_time_adjacency, backend, learn_coincidences, nearest, propagate, temporal_groups,
    };
    #[pymodule_export]
    use crate::sequence::SequenceMemory;
    #[pymodule_export]
    use crate::threads::{get_num_threads, set_num_threads};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
