//! Encoders, of numbers only: Python turns dates and categories into those.

use htmrs_core::cortical::{Model, each_step};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use super::model::{self, model_class};
use super::sdr::{Sdr, wrap};
use crate::call::{detached, exception};

model_class!(Encoder);

#[pymethods]
impl Encoder {
    /// How many bits an output has.
    #[getter]
    fn size(&self) -> PyResult<u32> {
        self.0.size().map_err(exception)
    }

    fn _encode(&self, values: Vec<f64>) -> PyResult<Sdr> {
        wrap(self.0.encode(&values))
    }

    fn _encode_rows(&self, py: Python<'_>, rows: PyReadonlyArray2<f64>) -> PyResult<Vec<Sdr>> {
        super::input::check_size(rows.as_any())?;
        let rows = rows.as_array().to_owned();
        detached(py, || each_step(rows.rows(), |row| self.0.encode(&row.to_vec()).map(Sdr)))
    }
}
