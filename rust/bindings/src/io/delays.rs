//! Telling time that a recording lost from samples that only came late.

use htmrs_core::io::delays;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::values;
use crate::call::detached;

#[pyfunction]
pub fn least_delays<'py>(
    py: Python<'py>,
    steps: PyReadonlyArray1<'py, f64>,
    rows: PyReadonlyArray1<'py, i64>,
    period: f64,
    starts: PyReadonlyArray1<'py, u64>,
    reach: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (steps, rows, starts) = (values(&steps)?, values(&rows)?, values(&starts)?);
    Ok(detached(py, || delays::least_delays(steps, rows, period, starts, reach))?.into_pyarray(py))
}
