//! Regions and hierarchies of them.

use htmrs_core::cortical::{Hierarchy, Model, each_step};
use htmrs_core::{Error, ensure};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use super::model::{self, model_class};
use super::sdr::{Sdr, batch, wrap};
use crate::call::{detached, exception};

model_class!(Region);

#[pymethods]
impl Region {
    /// Takes one input, and returns the share of its columns that was not predicted.
    #[pyo3(signature = (input, learn=true))]
    fn step(&mut self, py: Python<'_>, input: &Sdr, learn: bool) -> PyResult<f64> {
        detached(py, || self.0.step(&input.0, learn))
    }

    /// `step` for each of the inputs: SDRs, or the rows of a dense array.
    #[pyo3(signature = (inputs, learn=true))]
    fn run<'py>(
        &mut self,
        inputs: &Bound<'py, PyAny>,
        learn: bool,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, steps) = (inputs.py(), batch(inputs, Some(self.0.pooler().input_size()))?);
        Ok(detached(py, || each_step(&steps, |input| self.0.step(input, learn)))?.into_pyarray(py))
    }

    /// Like `run`, but returns the active cells after each step.
    #[pyo3(signature = (inputs, learn=true))]
    fn run_cells(&mut self, inputs: &Bound<'_, PyAny>, learn: bool) -> PyResult<Vec<Sdr>> {
        let steps = batch(inputs, Some(self.0.pooler().input_size()))?;
        let step = |input| self.0.step(input, learn).map(|_| self.active_cells());
        detached(inputs.py(), || each_step(&steps, step))
    }

    /// Ends a sequence: the next step has no context.
    fn reset(&mut self) {
        self.0.reset();
    }

    /// The columns that the last input activated.
    #[getter]
    fn active_columns(&self) -> Sdr {
        Sdr(self.0.active_columns().clone())
    }

    /// The cells that it activated, which stand for that input in its context.
    #[getter]
    fn active_cells(&self) -> Sdr {
        Sdr(self.0.memory().active_cells().clone())
    }

    /// The columns that are expected on the next step, narrowed by any feedback.
    #[getter]
    fn predicted_columns(&mut self, py: Python<'_>) -> PyResult<Sdr> {
        wrap(py.detach(|| self.0.predicted_columns()))
    }
}

/// Runs a tree on one batch for each sensor, and returns anomaly scores shaped (steps, regions).
///
/// Regions come children first, each with its number of children and whether it gives feedback.
#[pyfunction]
pub fn run_hierarchy<'py>(
    py: Python<'py>,
    mut regions: Vec<(PyRefMut<'py, Region>, usize, bool)>,
    streams: Vec<Bound<'py, PyAny>>,
    learn: bool,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (count, mut trees) = (regions.len(), Vec::new());
    for (region, children, feedback) in &mut regions {
        let children = trees.split_off(trees.len().saturating_sub(*children));
        trees.push(Hierarchy { top: &mut region.0, children, feedback: *feedback });
    }
    let mut tree =
        trees.pop().ok_or_else(|| exception(Error::Invalid("expected a region".into())))?;
    let streams = streams.iter().map(|stream| batch(stream, None)).collect::<PyResult<Vec<_>>>()?;
    let rows = detached(py, || {
        let lengths = Vec::from_iter(streams.iter().map(Vec::len));
        ensure!(
            lengths.windows(2).all(|pair| pair[0] == pair[1]),
            "every sensor needs the same number of steps, got {lengths:?}"
        );
        // With no sensors at all, one step is still tried, and says how many it needs.
        each_step(0..lengths.first().copied().unwrap_or(1), |step| {
            tree.step(&Vec::from_iter(streams.iter().map(|stream| &stream[step])), learn)
        })
    })?;
    Ok(Array2::from_shape_fn((rows.len(), count), |(i, j)| rows[i][j]).into_pyarray(py))
}
