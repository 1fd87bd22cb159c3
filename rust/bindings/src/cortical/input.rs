//! Lists and arrays from Python. A range or a broadcast array can claim any length at no cost, and
//! Rust ends the process when it cannot allocate, so lengths are checked before anything is copied.

use htmrs_core::ensure;
use numpy::{AllowTypeChange, Element, PyArrayLike1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::call::exception;

const MAX_ITEMS: usize = 1 << 28;
pub const MAX_BITS: u64 = 1 << 33;

fn check_counts(items: usize, values: u64) -> htmrs_core::Result<()> {
    ensure!(items <= MAX_ITEMS, "at most {MAX_ITEMS} items can be passed at once, got {items}");
    ensure!(values <= MAX_BITS, "an array can have at most {MAX_BITS} values, got {values}");
    Ok(())
}

/// Refuses what has too many items or, if it is an array, too many values in all.
pub fn check_size(given: &Bound<'_, PyAny>) -> PyResult<()> {
    let values = given.cast::<PyUntypedArray>().map_or(0, |array| array.len());
    check_counts(given.len().unwrap_or(0), values as u64).map_err(exception)
}

/// What `convert` makes of each item. An endless iterator ends in an error, or at Ctrl-C.
pub fn each<'py, T>(
    items: &Bound<'py, PyAny>,
    convert: impl Fn(Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    const BETWEEN_CHECKS: usize = 1 << 16;
    check_size(items)?;
    let convert = |(count, item): (usize, PyResult<_>)| {
        if count.is_multiple_of(BETWEEN_CHECKS) {
            check_counts(count, 0).map_err(exception)?;
            items.py().check_signals()?;
        }
        convert(item?)
    };
    (1..).zip(items.try_iter()?).map(convert).collect()
}

/// A copy of a flat array or list of numbers.
pub fn numbers<'py, T>(given: &Bound<'py, PyAny>) -> PyResult<Vec<T>>
where
    T: Element + Copy + 'py,
    for<'a> PyArrayLike1<'py, T, AllowTypeChange>: FromPyObject<'a, 'py, Error = PyErr>,
{
    check_size(given)?;
    Ok(given.extract::<PyArrayLike1<T, AllowTypeChange>>()?.as_array().to_vec())
}
