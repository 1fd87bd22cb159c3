//! Between numpy arrays and the core's slices.

use htmrs_core::Rows;
use numpy::ndarray::Dimension;
use numpy::{Element, PyArray2, PyArrayMethods, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::{detached, exception};

/// An array's values in C order. `as_slice` alone would also take Fortran order, and misread it.
pub fn values<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    let slice = array.as_slice().ok().filter(|_| array.is_c_contiguous());
    slice.ok_or_else(|| PyValueError::new_err("expected an aligned, C-contiguous array"))
}

/// An array as rows along its first axis.
pub fn rows<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<Rows<'a, T>> {
    Rows::new(values(array)?, array.shape().iter().skip(1).product()).map_err(exception)
}

/// A new array of zeros, which Python can refuse with a `MemoryError`, and Rust's allocator cannot.
pub fn zeros<'py, T: Element, D: Dimension>(
    py: Python<'py>,
    shape: &[usize],
) -> PyResult<Bound<'py, numpy::PyArray<T, D>>> {
    static ZEROS: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
    Ok(ZEROS.import(py, "numpy", "zeros")?.call1((shape, numpy::dtype::<T>(py)))?.cast_into()?)
}

/// A new table of floats, which `write` fills without the GIL.
pub fn table(
    py: Python<'_>,
    count: usize,
    width: usize,
    write: impl FnOnce(&mut [f32]) -> htmrs_core::Result<()> + Send,
) -> PyResult<Bound<'_, PyArray2<f32>>> {
    let table: Bound<PyArray2<f32>> = zeros(py, &[count, width])?;
    let mut output = table.readwrite();
    let output = output.as_slice_mut()?;
    detached(py, || write(output))?;
    Ok(table)
}
