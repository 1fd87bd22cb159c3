//! Choosing between two rhythms along a recording.

use htmrs_core::ecg::viterbi;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::values;
use crate::call::detached;

#[pyfunction]
pub fn viterbi_margins<'py>(
    evidence: PyReadonlyArray1<'py, f32>,
    switch_cost: f32,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (py, evidence) = (evidence.py(), values(&evidence)?);
    Ok(PyArray1::from_vec(py, detached(py, || viterbi::margins(evidence, switch_cost))?))
}
