//! The one way into the core: without the GIL, open to Ctrl-C, with errors as Python exceptions.

use std::cell::Cell;

use htmrs_core::{Error, interrupt};
use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

thread_local! {
    /// What a signal handler raised, kept while the core unwinds.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// The Python exception for an error of the core.
pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Interrupted => RAISED.take().unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
    }
}

fn signal_handler_raised() -> bool {
    Python::attach(|py| py.check_signals()).map_err(|raised| RAISED.set(Some(raised))).is_err()
}

/// Runs `work` with the GIL released.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> htmrs_core::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| interrupt::watch(signal_handler_raised, work)).map_err(exception)
}
