//! The four kernels.

use htmrs_core::node::{self, Element, Rule};
use numpy::{
    PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
    PyReadwriteArray2, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{rows, values, zeros};
use crate::call::detached;

/// A matrix of either kind that the search takes.
#[derive(FromPyObject)]
pub enum Patterns<'py> {
    Bytes(PyReadonlyArray2<'py, u8>),
    Floats(PyReadonlyArray2<'py, f32>),
}

#[derive(FromPyObject)]
pub enum Winners<'py> {
    Long(PyReadonlyArray1<'py, i64>),
    Short(PyReadonlyArray1<'py, i32>),
}

type Found<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyAny>);

#[pyfunction]
pub fn nearest<'py>(patterns: Patterns<'py>, coincidences: Patterns<'py>) -> PyResult<Found<'py>> {
    fn search<'py, T>(
        patterns: PyReadonlyArray2<'py, T>,
        coincidences: PyReadonlyArray2<'py, T>,
    ) -> PyResult<Found<'py>>
    where
        T: Element<Distance: numpy::Element> + numpy::Element,
    {
        let (py, patterns, coincidences) = (patterns.py(), rows(&patterns)?, rows(&coincidences)?);
        let winners: Bound<PyArray1<i64>> = zeros(py, &[patterns.len()])?;
        let distances: Bound<PyArray1<T::Distance>> = zeros(py, &[patterns.len()])?;
        let mut outputs = (winners.readwrite(), distances.readwrite());
        let slices = (outputs.0.as_slice_mut()?, outputs.1.as_slice_mut()?);
        detached(py, || node::nearest(patterns, coincidences, slices.0, slices.1))?;
        Ok((winners, distances.into_any()))
    }
    match (patterns, coincidences) {
        (Patterns::Bytes(patterns), Patterns::Bytes(coincidences)) => {
            search(patterns, coincidences)
        }
        (Patterns::Floats(patterns), Patterns::Floats(coincidences)) => {
            search(patterns, coincidences)
        }
        _ => Err(PyValueError::new_err(
            "patterns and coincidences must have the same dtype, got uint8 and float32",
        )),
    }
}

#[pyfunction]
pub fn learn_coincidences(
    py: Python<'_>,
    patterns: Patterns<'_>,
    max_distance: f64,
    max_coincidences: usize,
) -> PyResult<Vec<usize>> {
    match patterns {
        Patterns::Bytes(patterns) => {
            let patterns = rows(&patterns)?;
            detached(py, || node::learn_coincidences(patterns, max_distance, max_coincidences))
        }
        Patterns::Floats(patterns) => {
            let patterns = rows(&patterns)?;
            detached(py, || node::learn_coincidences(patterns, max_distance, max_coincidences))
        }
    }
}

#[pyfunction]
pub fn add_time_adjacency(
    winners: Winners<'_>,
    starts: PyReadonlyArray1<'_, usize>,
    memory: usize,
    matrix: Bound<'_, PyArray2<f32>>,
) -> PyResult<()> {
    let (py, size, starts) = (matrix.py(), matrix.shape()[0], values(&starts)?);
    let borrowed = matrix.try_readwrite().ok().filter(|matrix| matrix.is_c_contiguous());
    let mut matrix: PyReadwriteArray2<f32> = borrowed
        .ok_or_else(|| PyValueError::new_err("out is read-only, or in use by another thread"))?;
    let matrix = matrix.as_slice_mut()?;
    match winners {
        Winners::Long(winners) => {
            let winners = values(&winners)?;
            detached(py, || node::add_time_adjacency(winners, starts, memory, size, matrix))
        }
        Winners::Short(winners) => {
            let winners = values(&winners)?;
            detached(py, || node::add_time_adjacency(winners, starts, memory, size, matrix))
        }
    }
}

#[pyfunction]
pub fn temporal_groups<'py>(
    adjacency: PyReadonlyArray2<'py, f32>,
    groups: usize,
) -> PyResult<Bound<'py, PyArray1<i64>>> {
    let (py, adjacency) = (adjacency.py(), rows(&adjacency)?);
    let groups = detached(py, || node::temporal_groups(adjacency, groups))?;
    Ok(PyArray1::from_iter(py, groups.into_iter().map(|group| group as i64)))
}

#[pyfunction]
pub fn propagate<'py>(
    messages: PyReadonlyArray3<'py, f32>,
    coincidences: PyReadonlyArray2<'py, i64>,
    membership: PyReadonlyArray2<'py, f32>,
    maximise: bool,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, rule) = (messages.py(), if maximise { Rule::Max } else { Rule::Sum });
    let (messages, coincidences, membership) =
        (rows(&messages)?, rows(&coincidences)?, rows(&membership)?);
    let beliefs: Bound<PyArray2<f32>> = zeros(py, &[messages.len(), membership.width()])?;
    let mut output = beliefs.readwrite();
    let output = output.as_slice_mut()?;
    detached(py, || node::propagate(messages, coincidences, membership, rule, output))?;
    Ok(beliefs)
}

/// The instruction set in use.
#[pyfunction]
pub fn backend() -> &'static str {
    htmrs_core::Backend::current().name()
}
