//! The size of the core's thread pool.

use htmrs_core::threads;
use pyo3::prelude::*;

use crate::call::detached;

/// The number of threads that a call may use.
#[pyfunction]
pub fn get_num_threads() -> usize {
    threads::count()
}

/// Sets the number of threads; zero restores the default.
#[pyfunction]
pub fn set_num_threads(py: Python<'_>, count: usize) -> PyResult<()> {
    detached(py, || threads::set_count(count))
}
