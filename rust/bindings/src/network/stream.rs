//! Networks over streams.

use htmrs_core::Rows;
use htmrs_core::network::stream::{self, StreamPlan};
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;

use super::top::TopNode;
use crate::arrays::{rows, zeros};
use crate::call::{detached, exception};
use crate::state::{Stored, export, import, parse};

/// Each has a row for each sample.
type Recordings<'py> = Vec<PyReadonlyArray2<'py, f32>>;
type Table<'py> = Bound<'py, PyArray2<f32>>;

fn borrowed<'a>(recordings: &'a Recordings<'_>) -> PyResult<Vec<Rows<'a, f32>>> {
    recordings.iter().map(rows).collect()
}

#[pyclass(frozen, module = "htmrs._core")]
pub struct StreamLevels(stream::StreamLevels);

#[pymethods]
impl StreamLevels {
    #[staticmethod]
    fn learn(py: Python, plans: &str, recordings: Recordings, seed: u64) -> PyResult<Self> {
        let (plans, recordings): (Vec<StreamPlan>, _) = (parse(plans)?, borrowed(&recordings)?);
        detached(py, || stream::StreamLevels::learn(&plans, &recordings, seed)).map(Self)
    }

    fn learn_top(
        &self,
        py: Python,
        settings: &str,
        recordings: Recordings,
        labels: Vec<u32>,
        seed: u64,
    ) -> PyResult<TopNode> {
        let (settings, recordings) = (parse(settings)?, borrowed(&recordings)?);
        detached(py, || self.0.learn_top(settings, &recordings, &labels, seed)).map(TopNode)
    }

    fn classify(
        &self,
        py: Python,
        top: &TopNode,
        recordings: Recordings,
    ) -> PyResult<Vec<Vec<f64>>> {
        let recordings = borrowed(&recordings)?;
        detached(py, || self.0.classify(&top.0, &recordings))
    }

    fn sizes(&self) -> Vec<[usize; 3]> {
        self.0.sizes()
    }

    fn check_top(&self, top: &TopNode) -> PyResult<()> {
        self.0.check_top(&top.0).map_err(exception)
    }

    fn store<'py>(&self, py: Python<'py>) -> Stored<'py> {
        export(py, self.0.store())
    }

    #[staticmethod]
    fn restore(stored: Stored<'_>) -> PyResult<Self> {
        stream::StreamLevels::restore(import(stored)?).map(Self).map_err(exception)
    }
}

#[pyclass(module = "htmrs._core")]
pub struct Stream {
    levels: Py<StreamLevels>,
    top: Option<Py<TopNode>>,
    stream: stream::Stream,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(levels: Py<StreamLevels>, top: Option<Py<TopNode>>) -> Self {
        Self { levels, top, stream: stream::Stream::default() }
    }

    /// For each sample, the belief in each group and the probability of each class.
    fn run<'py>(
        &mut self,
        samples: PyReadonlyArray2<'py, f32>,
    ) -> PyResult<(Table<'py>, Table<'py>)> {
        let (py, samples) = (samples.py(), rows(&samples)?);
        let (levels, top) = (&self.levels.get().0, self.top.as_ref().map(|top| &top.get().0));
        let groups: Table = zeros(py, &[samples.len(), levels.outputs()])?;
        let classes: Table = zeros(py, &[samples.len(), top.map_or(0, |top| top.classes())])?;
        let (mut by_group, mut by_class) = (groups.readwrite(), classes.readwrite());
        let (by_group, by_class) = (by_group.as_slice_mut()?, by_class.as_slice_mut()?);
        detached(py, || levels.run(top, &mut self.stream, samples, by_group, by_class))?;
        Ok((groups, classes))
    }
}
