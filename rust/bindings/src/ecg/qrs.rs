//! Heartbeat detection.

use htmrs_core::ecg::qrs;
use numpy::{PyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::{arrays, call};

type Positions<'py> = Bound<'py, PyArray1<i64>>;

/// The beats in a signal shaped (samples, leads), the unreadable stretches' starts and stops, and
/// the fields of each beat's evidence in turn.
#[pyfunction]
pub fn detect_qrs<'py>(
    py: Python<'py>,
    signal: PyReadonlyArray2<'py, f32>,
    fs: f64,
) -> PyResult<(Positions<'py>, Positions<'py>, Bound<'py, PyArray1<f32>>)> {
    let (values, leads) = (arrays::values(&signal)?, signal.shape()[1]);
    let found = call::detached(py, || qrs::detect(values, leads, fs))?;
    let edges = found.unreadable.iter().flat_map(|stretch| [stretch.start, stretch.end]);
    let evidence = found.evidence.iter().flat_map(|e| {
        [e.amplitude, e.height, e.floor, e.rival, e.correlation, e.typicality, e.credibility]
    });
    Ok((
        PyArray1::from_iter(py, found.beats.iter().map(|&beat| beat as i64)),
        PyArray1::from_iter(py, edges.map(|edge| edge as i64)),
        PyArray1::from_iter(py, evidence),
    ))
}
