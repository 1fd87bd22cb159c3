//! The temporal memory.

use htmrs_core::cortical::{Model, each_step};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::connections::reading_methods;
use super::model::{self, model_class};
use super::sdr::{Sdr, batch};
use crate::call::{detached, exception};

model_class!(TemporalMemory);
reading_methods!(TemporalMemory, connections);

#[pymethods]
impl TemporalMemory {
    /// Activates cells in `columns`, and returns the share of the columns that was not predicted.
    #[pyo3(signature = (columns, learn=true))]
    fn step(&mut self, py: Python<'_>, columns: &Sdr, learn: bool) -> PyResult<f64> {
        detached(py, || self.0.step(&columns.0, learn))
    }

    /// `step` for each of the inputs: SDRs, or the rows of a dense array.
    #[pyo3(signature = (inputs, learn=true))]
    fn run<'py>(
        &mut self,
        inputs: &Bound<'py, PyAny>,
        learn: bool,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, steps) = (inputs.py(), batch(inputs, Some(self.0.config().columns))?);
        let anomalies = detached(py, || each_step(&steps, |columns| self.0.step(columns, learn)))?;
        Ok(anomalies.into_pyarray(py))
    }

    /// Like `run`, but returns the active cells after each step.
    #[pyo3(signature = (inputs, learn=true))]
    fn run_cells(&mut self, inputs: &Bound<'_, PyAny>, learn: bool) -> PyResult<Vec<Sdr>> {
        let steps = batch(inputs, Some(self.0.config().columns))?;
        let step =
            |columns| self.0.step(columns, learn).map(|_| Sdr(self.0.active_cells().clone()));
        detached(inputs.py(), || each_step(&steps, step))
    }

    /// Adds context from outside for the next step. Synapses grow from `winners`, or from `active`.
    #[pyo3(signature = (active, winners=None))]
    fn set_external(&mut self, active: &Sdr, winners: Option<&Sdr>) -> PyResult<()> {
        self.0.set_external(&active.0, &winners.unwrap_or(active).0).map_err(exception)
    }

    /// Ends a sequence: the next step has no context.
    fn reset(&mut self) {
        self.0.reset();
    }

    /// What the last step returned, or None if there has been none since a reset.
    #[getter]
    fn anomaly(&self) -> Option<f64> {
        self.0.anomaly()
    }

    /// The predicted cells of the active columns, and all cells of those that had none.
    #[getter]
    fn active_cells(&self) -> Sdr {
        Sdr(self.0.active_cells().clone())
    }

    /// The active cells that stand for this context, and from which synapses grow.
    #[getter]
    fn winner_cells(&self) -> Sdr {
        Sdr(self.0.winner_cells().clone())
    }

    /// The cells that are predicted for the next step.
    #[getter]
    fn predicted_cells(&mut self, py: Python<'_>) -> Sdr {
        Sdr(py.detach(|| self.0.predicted_cells()))
    }

    /// The columns that are predicted for the next step.
    #[getter]
    fn predicted_columns(&mut self, py: Python<'_>) -> Sdr {
        Sdr(py.detach(|| self.0.predicted_columns()))
    }

    /// The segments that predict their cells for the next step.
    #[getter]
    fn active_segments(&mut self) -> Vec<u32> {
        self.0.active_segments()
    }

    /// The segments that could learn on the next step.
    #[getter]
    fn matching_segments(&mut self) -> Vec<u32> {
        self.0.matching_segments()
    }

    /// Gives `cell` an empty segment, in place of another if it is full, and returns its number.
    fn create_segment(&mut self, cell: u32) -> PyResult<u32> {
        self.0.create_segment(cell).map_err(exception)
    }
}
