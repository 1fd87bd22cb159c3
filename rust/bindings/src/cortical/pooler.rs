//! The spatial pooler.

use htmrs_core::cortical::{Model, each_step};
use htmrs_core::state::parse;
use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;

use super::input::numbers;
use super::model::{self, model_class};
use super::sdr::{Sdr, batch, wrap};
use crate::call::{detached, exception};

model_class!(SpatialPooler);

#[pymethods]
impl SpatialPooler {
    /// The columns that `input` activates.
    #[pyo3(signature = (input, learn=true))]
    fn step(&mut self, py: Python<'_>, input: &Sdr, learn: bool) -> PyResult<Sdr> {
        detached(py, || self.0.step(&input.0, learn).map(Sdr))
    }

    /// `step` for each of the inputs: SDRs, or the rows of a dense array.
    #[pyo3(signature = (inputs, learn=true))]
    fn run(&mut self, inputs: &Bound<'_, PyAny>, learn: bool) -> PyResult<Vec<Sdr>> {
        let steps = batch(inputs, Some(self.0.input_size()))?;
        detached(inputs.py(), || each_step(&steps, |input| self.0.step(input, learn).map(Sdr)))
    }

    /// Forgets the scores that persist, as at the start of a new sequence.
    fn reset(&mut self) {
        self.0.reset();
    }

    /// How many active inputs each column was connected to on the last step.
    #[getter]
    fn overlaps<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u16>> {
        self.0.overlaps().to_pyarray(py)
    }

    /// How many connected synapses each column has.
    #[getter]
    fn connected_counts<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        self.0.connected_counts().into_pyarray(py)
    }

    /// One value for each column: "boost", "active_duty", "overlap_duty", "min_overlap_duty" or
    /// "score".
    fn statistic<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyArray1<f32>>> {
        Ok(self.0.statistic(parse(name.into()).map_err(exception)?).to_pyarray(py))
    }

    /// Replaces what `statistic` gives.
    fn set_statistic(&mut self, name: &str, values: &Bound<'_, PyAny>) -> PyResult<()> {
        let which = parse(name.into()).map_err(exception)?;
        self.0.set_statistic(which, &numbers(values)?).map_err(exception)
    }

    /// The inputs to which a column can connect, and the permanence for each.
    fn synapses<'py>(
        &self,
        py: Python<'py>,
        column: usize,
    ) -> PyResult<(Sdr, Bound<'py, PyArray1<f32>>)> {
        let (inputs, permanences): (_, Vec<_>) =
            self.0.synapses(column).map_err(exception)?.unzip();
        let inputs = wrap(htmrs_core::cortical::Sdr::new(self.0.input_size(), inputs))?;
        Ok((inputs, permanences.into_pyarray(py)))
    }

    /// Replaces what `synapses` gives.
    fn set_synapses(
        &mut self,
        column: usize,
        inputs: &Sdr,
        permanences: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        self.0.set_synapses(column, &inputs.0, &numbers(permanences)?).map_err(exception)
    }

    /// The permanence of a column's synapse from `input`, if it has one.
    fn permanence(&self, column: usize, input: u32) -> Option<f32> {
        self.0.permanence(column, input)
    }

    /// How many synapses there are, connected or not.
    #[getter]
    fn synapse_count(&self) -> usize {
        self.0.synapse_count()
    }

    /// How far a column's rivals reach under local inhibition. Learning keeps it up to date.
    #[getter]
    fn inhibition_radius(&self) -> u32 {
        self.0.inhibition_radius
    }

    #[setter]
    fn set_inhibition_radius(&mut self, radius: u32) {
        self.0.inhibition_radius = radius;
    }

    /// How many steps have been taken.
    #[getter]
    fn steps(&self) -> u64 {
        self.0.steps
    }

    #[setter]
    fn set_steps(&mut self, steps: u64) {
        self.0.steps = steps;
    }

    /// How many steps have learned.
    #[getter]
    fn learning_steps(&self) -> u64 {
        self.0.learning_steps
    }

    #[setter]
    fn set_learning_steps(&mut self, steps: u64) {
        self.0.learning_steps = steps;
    }

    fn _configure(&mut self, json: &str) -> PyResult<()> {
        self.0.configure(crate::state::parse(json)?).map_err(exception)
    }
}
