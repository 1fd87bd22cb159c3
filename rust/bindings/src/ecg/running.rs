//! Statistics over the values around each value of a series.

use htmrs_core::ecg::running;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{rows, values};
use crate::call::detached;

/// The result for each row, end to end.
#[pyfunction]
pub fn running_mean<'py>(
    series: PyReadonlyArray2<'py, f32>,
    width: usize,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (py, series) = (series.py(), rows(&series)?);
    Ok(PyArray1::from_vec(py, detached(py, || running::mean(series, width))?))
}

/// The result for each row, end to end.
#[pyfunction]
pub fn running_sum<'py>(
    series: PyReadonlyArray2<'py, f32>,
    width: usize,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (py, series) = (series.py(), rows(&series)?);
    Ok(PyArray1::from_vec(py, detached(py, || Ok(running::sum(series, width)))?))
}

/// The result for each row, end to end.
#[pyfunction]
pub fn running_percentile<'py>(
    series: PyReadonlyArray2<'py, f32>,
    width: usize,
    percentile: usize,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (py, series) = (series.py(), rows(&series)?);
    Ok(PyArray1::from_vec(py, detached(py, || running::percentile(series, width, percentile))?))
}

#[pyfunction]
pub fn last_above<'py>(
    series: PyReadonlyArray1<'py, f32>,
    margin: f32,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    Ok(PyArray1::from_vec(series.py(), running::last_above(values(&series)?, margin)))
}
