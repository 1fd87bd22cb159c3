//! Writing columns as rows of text.

use htmrs_core::io::formatting::{self, Field};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arrays::values;
use crate::call::detached;

#[derive(FromPyObject)]
pub enum Given<'py> {
    Fixed(String),
    Numbers(PyReadonlyArray1<'py, f64>, u32),
    Words(PyReadonlyArray1<'py, i64>, Vec<String>),
}

#[pyfunction]
pub fn format_rows<'py>(
    py: Python<'py>,
    rows: usize,
    fields: Vec<Given<'py>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let fields = fields.iter().map(|given| {
        Ok(match given {
            Given::Fixed(text) => Field::Fixed(text),
            Given::Numbers(numbers, places) => Field::Numbers(values(numbers)?, *places),
            Given::Words(codes, words) => Field::Words(values(codes)?, words),
        })
    });
    let fields = fields.collect::<PyResult<Vec<_>>>()?;
    Ok(PyBytes::new(py, &detached(py, || formatting::format_rows(rows, &fields))?))
}
