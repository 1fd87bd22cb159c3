//! Signal networks' branches.

use htmrs_core::network::signal::{self, BranchPlan, Signals};
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::top::TopNode;
use crate::arrays::values;
use crate::call::{detached, exception};
use crate::state::{Stored, export, import, parse};

/// For each branch, an array of examples, channels and samples.
type Inputs<'py> = Vec<PyReadonlyArray3<'py, f32>>;

fn signals<'a>(inputs: &'a Inputs<'_>) -> PyResult<Vec<Signals<'a>>> {
    let borrow = |input: &'a PyReadonlyArray3<'_, f32>| {
        Signals::new(values(input)?, input.shape()[1], input.shape()[2]).map_err(exception)
    };
    inputs.iter().map(borrow).collect()
}

/// A new table with a row of `width` for each example, which `write` fills.
fn table<'py>(
    py: Python<'py>,
    inputs: &Inputs<'py>,
    width: usize,
    write: impl FnOnce(&[Signals], &mut [f32]) -> htmrs_core::Result<()> + Send,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let signals = signals(inputs)?;
    let count = signals.first().map_or(0, Signals::count);
    crate::arrays::table(py, count, width, |rows| write(&signals, rows))
}

#[pyclass(frozen, module = "htmrs._core")]
pub struct Branches(signal::Branches);

#[pymethods]
impl Branches {
    #[staticmethod]
    fn learn(py: Python<'_>, plans: &str, inputs: Inputs<'_>, seed: u64) -> PyResult<Self> {
        let (plans, signals): (Vec<BranchPlan>, _) = (parse(plans)?, signals(&inputs)?);
        detached(py, || signal::Branches::learn(&plans, &signals, seed)).map(Self)
    }

    fn learn_top(
        &self,
        earlier: Option<&TopNode>,
        settings: &str,
        inputs: Inputs<'_>,
        labels: PyReadonlyArray1<'_, u32>,
        seed: u64,
    ) -> PyResult<TopNode> {
        let (py, settings, signals) = (labels.py(), parse(settings)?, signals(&inputs)?);
        let (earlier, labels) = (earlier.map(|top| &top.0), values(&labels)?);
        detached(py, || self.0.learn_top(earlier, settings, &signals, labels, seed)).map(TopNode)
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        inputs: Inputs<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        table(py, &inputs, self.0.width(), |signals, rows| self.0.transform(signals, rows))
    }

    fn classify<'py>(
        &self,
        py: Python<'py>,
        top: &TopNode,
        inputs: Inputs<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        table(py, &inputs, top.0.classes(), |signals, rows| self.0.classify(&top.0, signals, rows))
    }

    fn classify_and_transform<'py>(
        &self,
        py: Python<'py>,
        top: &TopNode,
        inputs: Inputs<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let width = top.0.classes() + self.0.width();
        table(py, &inputs, width, |signals, rows| {
            self.0.classify_and_transform(&top.0, signals, rows)
        })
    }

    fn check_top(&self, top: &TopNode) -> PyResult<()> {
        self.0.check_top(&top.0).map_err(exception)
    }

    fn store<'py>(&self, py: Python<'py>) -> Stored<'py> {
        export(py, self.0.store())
    }

    #[staticmethod]
    fn restore(stored: Stored<'_>) -> PyResult<Self> {
        signal::Branches::restore(import(stored)?).map(Self).map_err(exception)
    }
}
