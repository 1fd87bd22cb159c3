//! Measuring the trace where beats are in doubt.

use htmrs_core::ecg::arrests::silence::{self, Silence};
use htmrs_core::ecg::arrests::{Beats, screening, windows};
use htmrs_core::ecg::qrs::Evidence;
use numpy::{
    PyArray1, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
};
use pyo3::prelude::*;

use crate::arrays::{rows, values, zeros};
use crate::call::{detached, exception};

/// The R peaks, the fields of each one's evidence in turn, and the sampling rate.
#[derive(FromPyObject)]
pub struct Detected<'py>(PyReadonlyArray1<'py, i64>, PyReadonlyArray1<'py, f32>, f64);

impl Detected<'_> {
    fn run<T: Send>(
        &self,
        work: impl FnOnce(Beats) -> htmrs_core::Result<T> + Send,
    ) -> PyResult<T> {
        let (r_peaks, fields, fs) = (values(&self.0)?, values(&self.1)?, self.2);
        let named =
            |&[amplitude, height, floor, rival, correlation, typicality, credibility]: &[f32;
                  7]| {
                Evidence { amplitude, height, floor, rival, correlation, typicality, credibility }
            };
        let evidence: Vec<Evidence> = fields.as_chunks::<7>().0.iter().map(named).collect();
        detached(self.0.py(), || work(Beats::new(r_peaks, &evidence, fs)?))
    }
}

type Block<'py> = Bound<'py, PyArray3<f32>>;

/// The waves and the features of `traces`, which are shaped (windows, leads, points).
#[pyfunction]
pub fn trace_windows<'py>(
    traces: PyReadonlyArray3<'py, f32>,
    middles: PyReadonlyArray1<'py, f64>,
    beats: Detected<'py>,
) -> PyResult<(Block<'py>, Block<'py>)> {
    let (py, traces, middles) = (traces.py(), rows(&traces)?, values(&middles)?);
    let waves: Block = zeros(py, &[middles.len(), 2, windows::POINTS])?;
    let features: Block = zeros(py, &[middles.len(), windows::FEATURES, 1])?;
    let (mut first, mut second) = (waves.readwrite(), features.readwrite());
    let (first, second) = (first.as_slice_mut()?, second.as_slice_mut()?);
    beats.run(|beats| windows::describe(traces, middles, beats, first, second))?;
    Ok((waves, features))
}

type List<'py, T> = Bound<'py, PyArray1<T>>;

/// The fields of a `Screening` in turn, with rows run together.
#[pyfunction]
pub fn screen_beats<'py>(
    beats: Detected<'py>,
    unreadable: PyReadonlyArray2<'py, i64>,
    length: usize,
) -> PyResult<(List<'py, bool>, [List<'py, i64>; 4])> {
    let (py, unreadable) = (unreadable.py(), values(&unreadable)?.as_chunks().0);
    let found = beats.run(|beats| Ok(screening::screen(beats, unreadable, length)))?;
    let lists = [
        found.sample.iter().map(|&second| second as i64).collect(),
        found.crowded.into_flattened(),
        found.jolts.into_flattened(),
        found.sparse.into_flattened(),
    ];
    Ok((PyArray1::from_vec(py, found.doubtful), lists.map(|list| PyArray1::from_vec(py, list))))
}

/// The measures of a `signal`'s seconds and leads, run together. `traces` are its smoothed seconds.
#[pyfunction]
pub fn measure_seconds<'py>(
    signal: PyReadonlyArray2<'py, f32>,
    fs: f64,
    traces: PyReadonlyArray3<'py, f32>,
) -> PyResult<List<'py, f32>> {
    let (py, signal, traces) = (signal.py(), rows(&signal)?, rows(&traces)?);
    Ok(PyArray1::from_vec(py, detached(py, || silence::measure(signal, fs, traces))?))
}

/// Rows of measures: of a flank, and of the silence beside it.
type Measured<'py> = (PyReadonlyArray2<'py, f32>, PyReadonlyArray2<'py, f32>);

fn silence_of<'a>((flank, inside): &'a Measured) -> PyResult<Silence<'a>> {
    Silence::new(rows(flank)?, rows(inside)?).map_err(exception)
}

/// Whether a silence is the trace of its flank, only without the beats.
#[pyfunction]
pub fn silence_follows_on(measured: Measured) -> PyResult<bool> {
    Ok(silence_of(&measured)?.follows_on())
}

/// Whether small QRS complexes go on in a silence.
#[pyfunction]
pub fn silence_shows_qrs(measured: Measured) -> PyResult<bool> {
    Ok(silence_of(&measured)?.shows_qrs())
}

/// The seconds of a silence in which the heart is still.
#[pyfunction]
pub fn still_seconds(measured: Measured, stop: bool, resume: bool) -> PyResult<List<bool>> {
    Ok(PyArray1::from_vec(measured.0.py(), silence_of(&measured)?.still(stop, resume)))
}
