//! Measurements on a run of heartbeats.

use htmrs_core::beats::{self, LENGTH, MEASURES, Run};
use numpy::{
    PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::arrays::{values, zeros};
use crate::call::detached;

type Series<'py> = PyReadonlyArray1<'py, f32>;
type ByLead<'py> = Bound<'py, PyArray3<f32>>;

#[pyfunction]
pub fn running_percentile<'py>(
    series: Series<'py>,
    width: usize,
    percentile: usize,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (py, series) = (series.py(), values(&series)?);
    let ranked = detached(py, || beats::running_percentile(series, width, percentile))?;
    Ok(PyArray1::from_vec(py, ranked))
}

#[pyfunction]
pub fn last_above<'py>(series: Series<'py>, margin: f32) -> PyResult<Bound<'py, PyArray1<i64>>> {
    Ok(PyArray1::from_vec(series.py(), beats::last_above(values(&series)?, margin)))
}

/// The scaled beats, their departures from the usual one, their measures, and the measures' names.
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
        intervals: values(&rr)?,
        lateness: values(&lateness)?,
        steady: values(&steady)?,
    };
    let table = |width| -> PyResult<ByLead> { zeros(py, &[shape[0], shape[1], width]) };
    let tables = [table(LENGTH)?, table(LENGTH)?, table(MEASURES.len())?];
    let [mut beats, mut departures, mut measures] = tables.each_ref().map(|own| own.readwrite());
    let (beats, departures, measures) = (
        beats.as_slice_mut()?.as_chunks_mut().0,
        departures.as_slice_mut()?.as_chunks_mut().0,
        measures.as_slice_mut()?.as_chunks_mut().0,
    );
    detached(py, || run.compare(beats, departures, measures))?;
    let [beats, departures, measures] = tables;
    Ok((beats, departures, measures, MEASURES.to_vec()))
}
