//! Features of a run of heartbeats.

use htmrs_core::ecg::beats::{self, Comparison, FEATURES, Run};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::arrays::{rows, values};
use crate::call::detached;

type Series<'py> = PyReadonlyArray1<'py, f32>;
type Flat<'py> = Bound<'py, PyArray1<f32>>;

/// The fields of a `Comparison` in their order, and the names of its features.
#[pyfunction]
pub fn compare_with_template<'py>(
    windows: PyReadonlyArray3<'py, f32>,
    rr: Series<'py>,
    lateness: Series<'py>,
    steady: PyReadonlyArray1<'py, usize>,
) -> PyResult<([Flat<'py>; 6], Vec<&'static str>)> {
    let (py, (windows, rest)) = (windows.py(), values(&windows)?.as_chunks());
    let run = Run {
        windows: if rest.is_empty() { windows } else { &[] },
        rr: values(&rr)?,
        lateness: values(&lateness)?,
        steady: values(&steady)?,
    };
    let Comparison { beats, residuals, outlines, features, noise, trust } =
        detached(py, || run.compare())?;
    let tables = [beats, residuals, outlines, features, noise, trust];
    Ok((tables.map(|table| PyArray1::from_vec(py, table)), FEATURES.to_vec()))
}

#[pyfunction]
pub fn nearest_correlations<'py>(
    outlines: PyReadonlyArray3<'py, f32>,
    odd: PyReadonlyArray1<'py, usize>,
) -> PyResult<Flat<'py>> {
    let (py, outlines, odd) = (odd.py(), rows(&outlines)?, values(&odd)?);
    Ok(PyArray1::from_vec(py, detached(py, || beats::nearest_correlations(outlines, odd))?))
}

/// The rows, end to end.
#[pyfunction]
pub fn levelled_off<'py>(
    py: Python<'py>,
    features: Vec<(Series<'py>, f32)>,
) -> PyResult<Flat<'py>> {
    let features = features.iter().map(|(series, scale)| Ok((values(series)?, *scale)));
    let features = features.collect::<PyResult<Vec<_>>>()?;
    Ok(PyArray1::from_vec(py, detached(py, || beats::levelled_off(&features))?))
}
