//! SDRs, one at a time and in batches.

use std::hash::{BuildHasher, RandomState};

use htmrs_core::cortical::{self as core, Random};
use numpy::prelude::*;
use numpy::{AllowTypeChange, PyArray1, PyArray2, PyArrayLike2, PyArrayLikeDyn, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::input::{self, MAX_BITS, check_size};
use crate::arrays::zeros;
use crate::call::exception;

/// A sparse distributed representation: `size` bits, of which those in `active` are on.
///
/// It cannot be changed, so operations return a new one. Those that draw at random take a `seed`.
#[pyclass(name = "SDR", module = "htmrs.cortical", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct Sdr(pub core::Sdr);

pub fn wrap(result: htmrs_core::Result<core::Sdr>) -> PyResult<Sdr> {
    result.map(Sdr).map_err(exception)
}

/// Whole numbers that index something, from an array or any other iterable.
pub fn indices(values: &Bound<'_, PyAny>) -> PyResult<Vec<u32>> {
    let narrow = |&value: &i64| {
        let refusal = || format!("expected 0 to {}, got {value}", u32::MAX);
        u32::try_from(value).map_err(|_| PyValueError::new_err(refusal()))
    };
    if let Ok(array) = values.cast::<PyArray1<u32>>() {
        check_size(values)?;
        Ok(array.try_readonly()?.as_array().to_vec())
    } else if let Ok(array) = values.cast::<PyArray1<i64>>() {
        check_size(values)?;
        array.try_readonly()?.as_array().iter().map(narrow).collect()
    } else {
        input::each(values, |value| narrow(&value.extract()?))
    }
}

/// The steps of a batch: SDRs, or the rows of a dense array. Each must have `size` bits, if given.
pub fn batch(steps: &Bound<'_, PyAny>, size: Option<u32>) -> PyResult<Vec<core::Sdr>> {
    let sdrs: Vec<_> = if let Ok(array) = steps.cast::<PyUntypedArray>() {
        if array.ndim() != 2 {
            let message =
                format!("expected a row of bits for each step, got shape {:?}", array.shape());
            return Err(PyValueError::new_err(message));
        }
        check_size(steps)?;
        let dense: PyArrayLike2<bool, AllowTypeChange> = steps.extract()?;
        let row = |row: numpy::ndarray::ArrayView1<bool>| core::Sdr::from_dense(&row.to_vec());
        dense.as_array().rows().into_iter().map(|bits| row(bits).map_err(exception)).collect()
    } else {
        input::each(steps, |step| Ok(step.cast::<Sdr>()?.get().0.clone()))
    }?;
    let size = size.or(sdrs.first().map(core::Sdr::size)).unwrap_or(0);
    sdrs.iter().try_for_each(|sdr| sdr.ensure_size(size, "every step")).map_err(exception)?;
    Ok(sdrs)
}

/// The bits of `rows`, one row after another, in an array of `shape`.
fn dense<'py, D: numpy::ndarray::Dimension>(
    py: Python<'py>,
    shape: &[usize],
    rows: &[core::Sdr],
) -> PyResult<Bound<'py, numpy::PyArray<bool, D>>> {
    let array = zeros(py, shape)?;
    let mut writable = array.readwrite();
    let bits = writable.as_slice_mut()?;
    for (i, row) in rows.iter().enumerate() {
        row.active().iter().for_each(|&bit| bits[i * row.size() as usize + bit as usize] = true);
    }
    Ok(array)
}

pub fn generator(seed: Option<u64>) -> Random {
    Random::new(seed.unwrap_or_else(|| RandomState::new().hash_one(())))
}

#[pymethods]
impl Sdr {
    #[new]
    #[pyo3(signature = (size, active=None))]
    fn new(size: u32, active: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        wrap(core::Sdr::new(size, active.map_or(Ok(Vec::new()), indices)?))
    }

    /// An SDR that is active where `bits`, flattened row by row, is not zero.
    #[staticmethod]
    fn from_dense(bits: &Bound<'_, PyAny>) -> PyResult<Self> {
        check_size(bits)?;
        let bits: PyArrayLikeDyn<bool, AllowTypeChange> = bits.extract()?;
        let bits = bits.as_array();
        wrap(core::Sdr::from_dense(bits.as_standard_layout().as_slice().unwrap_or_default()))
    }

    /// An SDR with `count` active bits at random.
    #[staticmethod]
    #[pyo3(signature = (size, count, seed=None))]
    fn random(size: u32, count: u32, seed: Option<u64>) -> PyResult<Self> {
        wrap(core::Sdr::random(size, count, &mut generator(seed)))
    }

    /// The parts side by side.
    #[staticmethod]
    fn concatenate(parts: &Bound<'_, PyAny>) -> PyResult<Self> {
        let parts = input::each(parts, |part| Ok(part.cast_into::<Self>()?))?;
        wrap(core::Sdr::concatenate(parts.iter().map(|part| &part.get().0)))
    }

    /// A boolean array with one row for each of the SDRs.
    #[staticmethod]
    fn stack<'py>(sdrs: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<bool>>> {
        let rows = batch(sdrs, None)?;
        let shape = (rows.len(), rows.first().map_or(0, |row| row.size() as usize));
        if shape.0 as u64 * shape.1 as u64 > MAX_BITS {
            return Err(PyValueError::new_err(format!(
                "a dense array of shape {shape:?} is too large"
            )));
        }
        dense(sdrs.py(), &[shape.0, shape.1], &rows)
    }

    /// How many bits there are, active or not.
    #[getter]
    fn size(&self) -> u32 {
        self.0.size()
    }

    /// How many bits are active.
    #[getter]
    fn count(&self) -> usize {
        self.0.active().len()
    }

    /// The share of the bits that is active.
    #[getter]
    fn sparsity(&self) -> f64 {
        self.count() as f64 / f64::from(self.size().max(1))
    }

    /// The active bits, in rising order.
    #[getter]
    fn active<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        self.0.active().to_pyarray(py)
    }

    /// Every bit, as a boolean array.
    #[getter]
    fn dense<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<bool>>> {
        dense(py, &[self.size() as usize], std::slice::from_ref(&self.0))
    }

    /// How many bits are active in both.
    fn overlap(&self, other: &Self) -> PyResult<usize> {
        self.0.overlap(&other.0).map_err(exception)
    }

    /// The anomaly score: the share of the active bits that `predicted` lacks.
    fn anomaly(&self, predicted: &Self) -> PyResult<f64> {
        self.0.anomaly(&predicted.0).map_err(exception)
    }

    /// A random `count` of the active bits, or all of them if there are no more.
    #[pyo3(signature = (count, seed=None))]
    fn subsample(&self, count: usize, seed: Option<u64>) -> Self {
        Self(self.0.subsample(count, &mut generator(seed)))
    }

    /// A copy in which `fraction` of the active bits have moved.
    #[pyo3(signature = (fraction, seed=None))]
    fn with_noise(&self, fraction: f64, seed: Option<u64>) -> PyResult<Self> {
        wrap(self.0.with_noise(fraction, &mut generator(seed)))
    }

    /// One bit for each `width` bits, active if any of them is: from cells to their columns.
    fn coarsen(&self, width: u32) -> PyResult<Self> {
        wrap(self.0.coarsen(width))
    }

    fn __and__(&self, other: &Self) -> PyResult<Self> {
        wrap(self.0.intersection(&other.0))
    }

    fn __or__(&self, other: &Self) -> PyResult<Self> {
        wrap(self.0.union(&other.0))
    }

    fn __sub__(&self, other: &Self) -> PyResult<Self> {
        wrap(self.0.difference(&other.0))
    }

    fn __getnewargs__(&self) -> (u32, Vec<u32>) {
        (self.size(), self.0.active().to_vec())
    }

    fn __repr__(&self) -> String {
        format!("SDR({}, {:?})", self.size(), self.0.active())
    }
}
