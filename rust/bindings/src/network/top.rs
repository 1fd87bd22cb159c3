//! Top nodes. They are immutable, so threads can share them.

use htmrs_core::network;
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::call::exception;
use crate::state::{Stored, export, import};

type HeldOut<'py> = (Bound<'py, PyArray1<u32>>, Bound<'py, PyArray2<f32>>);

#[pyclass(frozen, module = "htmrs._core")]
pub struct TopNode(pub network::TopNode);

#[pymethods]
impl TopNode {
    #[getter]
    fn classes(&self) -> usize {
        self.0.classes()
    }

    /// The classes of the held-out examples, and a row of scores for each.
    fn held_out<'py>(&self, py: Python<'py>) -> PyResult<HeldOut<'py>> {
        let padded = self.0.held_out().flat_map(|(_, scores)| {
            scores.iter().copied().chain(std::iter::repeat(0.0)).take(self.0.classes())
        });
        let classes = PyArray1::from_iter(py, self.0.held_out().map(|(class, _)| class));
        let scores = PyArray1::from_iter(py, padded).reshape([classes.len(), self.0.classes()])?;
        Ok((classes, scores))
    }

    fn store<'py>(&self, py: Python<'py>) -> Stored<'py> {
        export(py, self.0.store())
    }

    #[staticmethod]
    fn restore(stored: Stored<'_>) -> PyResult<Self> {
        network::TopNode::restore(import(stored)?).map(Self).map_err(exception)
    }
}
