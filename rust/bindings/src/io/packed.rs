//! Samples as WFDB and EDF files pack them.

use htmrs_core::io::packed::{self, Calibration, Channel, Packing};
use numpy::{PyArray2, PyArrayMethods};
use pyo3::prelude::*;

use crate::arrays::zeros;
use crate::call::{detached, exception};

#[pyclass(frozen, module = "htmrs._core")]
pub struct Frames(packed::Frames);

#[pymethods]
impl Frames {
    /// Each of `channels` is its place in a frame, its offset and its gain.
    #[new]
    fn new(
        bits: usize,
        length: usize,
        run: usize,
        channels: Vec<(usize, f64, f64)>,
        is_edf: bool,
    ) -> PyResult<Self> {
        let calibration = if is_edf { Calibration::Edf } else { Calibration::Wfdb };
        let channels: Vec<_> = channels
            .into_iter()
            .map(|(place, offset, gain)| Channel { place, offset, gain })
            .collect();
        Packing::of(bits)
            .and_then(|packing| packed::Frames::new(packing, calibration, length, run, &channels))
            .map(Self)
            .map_err(exception)
    }

    fn decode<'py>(&self, py: Python<'py>, content: &[u8]) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let values: Bound<PyArray2<f32>> = zeros(py, &self.0.shape(content))?;
        let mut output = values.readwrite();
        let output = output.as_slice_mut()?;
        detached(py, || self.0.decode(content, output))?;
        Ok(values)
    }
}
