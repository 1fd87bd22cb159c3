//! Tracing printouts.

use htmrs_core::ecg::paper::{self, Costs};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{rows, values};
use crate::call::detached;

/// The height at which the cheapest path leaves each column of shades, shaped (columns, heights).
#[pyfunction]
pub fn cheapest_path<'py>(
    columns: PyReadonlyArray2<'py, u8>,
    across: PyReadonlyArray1<'py, f32>,
    along: PyReadonlyArray1<'py, f32>,
    height: PyReadonlyArray1<'py, f32>,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (py, columns) = (columns.py(), rows(&columns)?);
    let costs =
        Costs { across: values(&across)?, along: values(&along)?, height: values(&height)? };
    let path = detached(py, || paper::cheapest_path(columns, costs))?;
    Ok(PyArray1::from_iter(py, path.into_iter().map(i64::from)))
}
