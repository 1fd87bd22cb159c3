//! Cutting beats out of a signal.

use htmrs_core::ecg::segments::Segmenter;
use numpy::{PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{rows, values, zeros};
use crate::call::detached;
use crate::state::parse;

type Segments<'py> = (Bound<'py, PyArray3<f32>>, Bound<'py, PyArray1<f32>>);

/// The segment of `signal` at each R peak, and how far from the peak its centre lies.
///
/// The segments go into `out`, if there is one.
#[pyfunction]
#[pyo3(signature = (settings, signal, r_peaks, out = None))]
pub fn segments<'py>(
    settings: &str,
    signal: PyReadonlyArray2<'py, f32>,
    r_peaks: PyReadonlyArray1<'py, i64>,
    out: Option<Bound<'py, PyArray3<f32>>>,
) -> PyResult<Segments<'py>> {
    let (py, segmenter): (_, Segmenter) = (r_peaks.py(), parse(settings)?);
    let (signal, r_peaks) = (rows(&signal)?, values(&r_peaks)?);
    let shape = [r_peaks.len(), signal.width(), segmenter.length];
    let segments = out.map_or_else(|| zeros(py, &shape), Ok)?;
    let (mut output, mut shifts) = (segments.try_readwrite()?, vec![0.0; r_peaks.len()]);
    values(&output)?;
    let output = output.as_slice_mut()?;
    detached(py, || segmenter.cut(signal, r_peaks, output, &mut shifts))?;
    Ok((segments, PyArray1::from_vec(py, shifts)))
}
