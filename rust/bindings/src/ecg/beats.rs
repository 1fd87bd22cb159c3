//! Features of a run of heartbeats.

use htmrs_core::ecg::beats::{FEATURES, LENGTH, Run};
use numpy::{PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{values, zeros};
use crate::call::detached;

type Series<'py> = PyReadonlyArray1<'py, f32>;
type ByLead<'py> = Bound<'py, PyArray3<f32>>;

/// The scaled beats, their residuals from the template, their features, and the features' names.
#[pyfunction]
pub fn compare_with_template<'py>(
    windows: PyReadonlyArray3<'py, f32>,
    rr: Series<'py>,
    lateness: Series<'py>,
    steady: PyReadonlyArray1<'py, usize>,
) -> PyResult<(ByLead<'py>, ByLead<'py>, ByLead<'py>, Vec<&'static str>)> {
    let (py, shape) = (windows.py(), windows.shape());
    let run = Run {
        windows: values(&windows)?.as_chunks().0,
        rr: values(&rr)?,
        lateness: values(&lateness)?,
        steady: values(&steady)?,
    };
    let table = |width| -> PyResult<ByLead> { zeros(py, &[shape[0], shape[1], width]) };
    let tables = [table(LENGTH)?, table(LENGTH)?, table(FEATURES.len())?];
    let [mut beats, mut residuals, mut features] = tables.each_ref().map(|table| table.readwrite());
    let (beats, residuals, features) = (
        beats.as_slice_mut()?.as_chunks_mut().0,
        residuals.as_slice_mut()?.as_chunks_mut().0,
        features.as_slice_mut()?.as_chunks_mut().0,
    );
    detached(py, || run.compare(beats, residuals, features))?;
    let [beats, residuals, features] = tables;
    Ok((beats, residuals, features, FEATURES.to_vec()))
}
