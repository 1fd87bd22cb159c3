//! The anomaly detector, on numbers only: Python turns moments into seconds.

use htmrs_core::cortical::{self as core, Model, each_step};
use htmrs_core::ensure;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::input::numbers;
use super::model::{self, model_class};
use crate::call::detached;

model_class!(AnomalyDetector);

type Column<'py> = Bound<'py, PyArray1<f64>>;

#[pymethods]
impl AnomalyDetector {
    /// Whether every row so far has scored zero because it came too early.
    #[getter]
    fn warming_up(&self) -> bool {
        self.0.warming_up()
    }

    fn _step(&mut self, py: Python<'_>, seconds: f64, value: f64) -> PyResult<f64> {
        Ok(detached(py, || self.0.step(seconds, value))?.score)
    }

    /// Each row's score and surprise.
    fn _run<'py>(
        &mut self,
        py: Python<'py>,
        seconds: &Bound<'py, PyAny>,
        values: &Bound<'py, PyAny>,
    ) -> PyResult<(Column<'py>, Column<'py>)> {
        let (seconds, values) = (numbers::<f64>(seconds)?, numbers::<f64>(values)?);
        let verdicts = detached(py, || {
            let (times, count) = (seconds.len(), values.len());
            ensure!(times == count, "expected a timestamp for each of {count} values, got {times}");
            let rows = || seconds.iter().copied().zip(values.iter().copied());
            rows().try_for_each(|(seconds, value)| core::AnomalyDetector::check(seconds, value))?;
            each_step(rows(), |(seconds, value)| self.0.step(seconds, value))
        })?;
        let (scores, surprises): (Vec<_>, Vec<_>) =
            verdicts.iter().map(|v| (v.score, v.surprise)).unzip();
        Ok((scores.into_pyarray(py), surprises.into_pyarray(py)))
    }
}
