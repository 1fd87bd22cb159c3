//! Motif nodes over signals of any lengths.

use htmrs_core::network::signal::motifs::{self, Examples, MotifPlan, Readout};
use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{rows, values};
use crate::call::{detached, exception};
use crate::state::{Stored, export, import, parse};

/// All values, each signal's first index and number of samples, and the number of channels.
type Batch<'py> = (PyReadonlyArray1<'py, f32>, PyReadonlyArray2<'py, u64>, usize);

fn examples<'a>((all, spans, channels): &'a Batch<'_>) -> PyResult<Examples<'a>> {
    Examples::new(values(all)?, values(spans)?.as_chunks().0, *channels).map_err(exception)
}

/// A new table with a row of `width` for each signal, which `write` fills.
fn table<'py>(
    batch: &Batch<'py>,
    width: usize,
    write: impl FnOnce(&Examples, &mut [f32]) -> htmrs_core::Result<()> + Send,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, examples) = (batch.0.py(), examples(batch)?);
    crate::arrays::table(py, examples.count(), width, |rows| write(&examples, rows))
}

#[pyclass(frozen, module = "htmrs._core")]
pub struct Motifs(motifs::Motifs);

#[pymethods]
impl Motifs {
    #[staticmethod]
    fn learn(
        plans: &str,
        cells: usize,
        channels: &str,
        batch: Batch<'_>,
        seed: u64,
    ) -> PyResult<Self> {
        let (plans, channels): (Vec<MotifPlan>, Vec<usize>) = (parse(plans)?, parse(channels)?);
        let examples = examples(&batch)?;
        let learn = || motifs::Motifs::learn(&plans, cells, &channels, &examples, seed);
        detached(batch.0.py(), learn).map(Self)
    }

    #[getter]
    fn shape(&self) -> (usize, usize, usize) {
        self.0.shape().into()
    }

    fn believe<'py>(&self, batch: Batch<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        table(&batch, self.0.width(), |examples, rows| self.0.believe(examples, rows))
    }

    fn score<'py>(
        &self,
        means: PyReadonlyArray1<'py, f32>,
        gains: PyReadonlyArray1<'py, f32>,
        weights: PyReadonlyArray2<'py, f32>,
        batch: Batch<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let top = Readout::new(values(&means)?, values(&gains)?, rows(&weights)?);
        let top = top.map_err(exception)?;
        table(&batch, top.classes(), |examples, rows| self.0.score(&top, examples, rows))
    }

    fn store<'py>(&self, py: Python<'py>) -> Stored<'py> {
        export(py, self.0.store())
    }

    #[staticmethod]
    fn restore(stored: Stored<'_>) -> PyResult<Self> {
        motifs::Motifs::restore(import(stored)?).map(Self).map_err(exception)
    }
}
