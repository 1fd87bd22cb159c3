//! The base of `htmrs.compat`'s SDR. Programs make these calls several times a step, and a frame
//! of Python costs more than the work. Unusual arguments go to methods of the Python subclass.

use htmrs_core::cortical as core;
use numpy::PyArray1;
use numpy::prelude::*;
use pyo3::exceptions::PyRuntimeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyInt, PyList, PyTuple};

use super::encoder::Encoder;
use super::sdr::{Sdr, indices};

/// A shaped, changeable holder of an SDR.
#[pyclass(subclass, module = "htmrs.cortical._native")]
pub struct Holder {
    bits: Py<Sdr>,
    /// A dense array that replaces `bits` when they are next needed.
    pending: Option<Py<PyArray1<i8>>>,
    #[pyo3(get, set, name = "_shape")]
    shape: Py<PyTuple>,
    /// Whether the subclass's dense array shows the present bits.
    #[pyo3(get, set, name = "_shown")]
    shown: bool,
    /// Whether to call the subclass's `_notify` on each assignment.
    #[pyo3(get, set, name = "_followed")]
    followed: bool,
}

/// htm.core raises this for a bad value.
fn refusal(error: htmrs_core::Error) -> PyErr {
    PyRuntimeError::new_err(error.to_string())
}

/// The items of a list that holds nothing but Python's own whole numbers, none negative.
fn plain_list(values: &Bound<'_, PyAny>) -> Option<Vec<u32>> {
    let list = values.cast_exact::<PyList>().ok()?;
    let mut numbers = Vec::with_capacity(list.len());
    for item in list {
        numbers.push(plain_number(&item)?);
    }
    Some(numbers)
}

fn plain_number(value: &Bound<'_, PyAny>) -> Option<u32> {
    value.cast_exact::<PyInt>().ok()?.extract::<i64>().ok()?.try_into().ok()
}

/// The shape and the size for dimensions that are a plain number or list, and valid.
fn plain_shape<'py>(given: &Bound<'py, PyAny>) -> Option<(Bound<'py, PyTuple>, u32)> {
    if let Some(size) = plain_number(given) {
        return Some((PyTuple::new(given.py(), [given]).ok()?, size));
    }
    let lengths = plain_list(given).filter(|lengths| !lengths.is_empty())?;
    let size = lengths.iter().try_fold(1, |size, &length| length.checked_mul(size))?;
    Some((given.cast::<PyList>().ok().filter(|_| size > 0)?.to_tuple(), size))
}

impl Holder {
    /// The present bits.
    fn settled<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, Sdr>> {
        let (py, mut holder) = (this.py(), this.try_borrow_mut()?);
        if let Some(array) = holder.pending.take() {
            let dense = array.bind(py).try_readonly()?;
            let dense = Vec::from_iter(dense.as_slice()?.iter().map(|&value| value != 0));
            let bits = core::Sdr::from_dense(&dense).map_err(refusal)?;
            bits.ensure_size(holder.bits.get().0.size(), "the dense array").map_err(refusal)?;
            holder.bits = Py::new(py, Sdr(bits))?;
        }
        Ok(holder.bits.bind(py).clone())
    }

    /// Assigns an encoder's code for one number. A holder with no shape yet takes the code's.
    pub fn take_code<'py>(
        this: Bound<'py, Self>,
        encoder: &core::Encoder,
        value: f64,
    ) -> PyResult<Bound<'py, Self>> {
        let code = encoder.encode(&[value]).map_err(refusal)?;
        let (py, mut holder) = (this.py(), this.try_borrow_mut()?);
        if holder.size() == 0 && holder.shape.bind(py).is_empty() {
            holder.shape = PyTuple::new(py, [code.size()])?.unbind();
        } else {
            holder.bits.get().0.ensure_size(code.size(), "the output").map_err(refusal)?;
        }
        holder.replace(Py::new(py, Sdr(code))?);
        Self::announce(&this, holder).map(|()| this)
    }

    fn replace(&mut self, bits: Py<Sdr>) {
        (self.bits, self.pending, self.shown) = (bits, None, false);
    }

    fn fill<'py>(this: Bound<'py, Self>, bits: core::Sdr) -> PyResult<Bound<'py, Self>> {
        let bits = Py::new(this.py(), Sdr(bits))?;
        Self::_assign(this, bits)
    }

    /// Ends an assignment.
    fn announce(this: &Bound<'_, Self>, holder: PyRefMut<'_, Self>) -> PyResult<()> {
        if holder.followed {
            drop(holder);
            this.call_method0(intern!(this.py(), "_notify"))?;
        }
        Ok(())
    }
}

#[pymethods]
impl Holder {
    /// Takes any arguments, since a program's subclass may have its own.
    #[new]
    #[pyo3(signature = (*args, **kwargs))]
    fn new(args: &Bound<'_, PyTuple>, kwargs: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        static NOTHING: PyOnceLock<Py<Sdr>> = PyOnceLock::new();
        let (py, _) = (args.py(), kwargs);
        let bits = NOTHING.get_or_try_init(py, || Py::new(py, Sdr(core::Sdr::empty(0))))?;
        let (bits, shape) = (bits.clone_ref(py), PyTuple::empty(py).unbind());
        Ok(Self { bits, shape, pending: None, shown: false, followed: false })
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __init__(
        this: &Bound<'_, Self>,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        if let (1, None) = (args.len(), kwargs)
            && let Some((shape, size)) = plain_shape(&args.get_item(0)?)
        {
            let bits = Py::new(this.py(), Sdr(core::Sdr::empty(size)))?;
            return Self::_start(this.clone(), bits, shape.unbind()).map(drop);
        }
        this.call_method(intern!(this.py(), "_start_from"), args, kwargs).map(drop)
    }

    fn _start(
        this: Bound<'_, Self>,
        bits: Py<Sdr>,
        shape: Py<PyTuple>,
    ) -> PyResult<Bound<'_, Self>> {
        *this.try_borrow_mut()? =
            Self { bits, shape, pending: None, shown: false, followed: false };
        Ok(this)
    }

    #[getter(_bits)]
    fn bits<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, Sdr>> {
        Self::settled(this)
    }

    fn _assign(this: Bound<'_, Self>, bits: Py<Sdr>) -> PyResult<Bound<'_, Self>> {
        let mut holder = this.try_borrow_mut()?;
        holder.replace(bits);
        Self::announce(&this, holder).map(|()| this)
    }

    /// Assigns the subclass's dense array, without reading it yet.
    fn _assign_later(this: &Bound<'_, Self>, dense: Py<PyArray1<i8>>) -> PyResult<()> {
        let mut holder = this.try_borrow_mut()?;
        (holder.pending, holder.shown) = (Some(dense), true);
        Self::announce(this, holder)
    }

    fn _encode<'py>(
        this: Bound<'py, Self>,
        encoder: &Encoder,
        value: f64,
    ) -> PyResult<Bound<'py, Self>> {
        Self::take_code(this, &encoder.0, value)
    }

    /// Assigns two or more parts side by side, if all is flat and the sizes add up. Says whether so.
    fn _join(this: &Bound<'_, Self>, parts: &Bound<'_, PyList>) -> PyResult<bool> {
        let is_flat = |holder: &Bound<'_, Self>| holder.borrow().shape.bind(this.py()).len() == 1;
        let mut all = Vec::with_capacity(parts.len());
        for part in parts {
            let Some(part) = part.cast::<Self>().ok().filter(|part| is_flat(part)) else {
                return Ok(false);
            };
            all.push(Self::settled(part)?);
        }
        let whole =
            core::Sdr::concatenate(all.iter().map(|part| &part.get().0)).map_err(refusal)?;
        let fits = all.len() > 1 && is_flat(this) && whole.size() == this.try_borrow()?.size();
        if fits {
            Self::fill(this.clone(), whole)?;
        }
        Ok(fits)
    }

    /// How many bits there are, active or not.
    #[getter]
    fn size(&self) -> u32 {
        self.bits.get().0.size()
    }

    /// The active bits, in rising order.
    #[getter]
    fn sparse<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyArray1<u32>>> {
        Ok(Self::settled(this)?.get().0.active().to_pyarray(this.py()))
    }

    #[setter]
    fn set_sparse(this: &Bound<'_, Self>, values: &Bound<'_, PyAny>) -> PyResult<()> {
        let active = match plain_list(values) {
            Some(active) => active,
            None if values.is_instance_of::<PyArray1<u32>>() => indices(values)?,
            None => indices(&this.call_method1(intern!(this.py(), "_indices"), (values,))?)?,
        };
        let bits = core::Sdr::new(this.try_borrow()?.size(), active).map_err(refusal)?;
        Self::fill(this.clone(), bits).map(drop)
    }

    /// The bits of `other`, which must have the same dimensions.
    fn _matching<'py>(
        this: &Bound<'py, Self>,
        other: &Bound<'py, Self>,
    ) -> PyResult<Bound<'py, Sdr>> {
        let shape = |holder: &Bound<'py, Self>| holder.borrow().shape.bind(holder.py()).clone();
        let (ours, theirs) = (shape(this), shape(other));
        // Flat shapes are equal if the sizes are, which is quicker to see.
        let is_flat_pair = ours.len() == 1 && theirs.len() == 1;
        let bits = Self::settled(other)?;
        if !(is_flat_pair && bits.get().0.size() == this.borrow().size()) && ours.ne(&theirs)? {
            let (ours, theirs) = (ours.to_list(), theirs.to_list());
            return Err(PyRuntimeError::new_err(format!(
                "expected dimensions {ours}, got {theirs}"
            )));
        }
        Ok(bits)
    }

    /// How many bits are active in both.
    #[pyo3(name = "getOverlap")]
    fn overlap(this: &Bound<'_, Self>, other: &Bound<'_, Self>) -> PyResult<usize> {
        let theirs = Self::_matching(this, other)?;
        Self::settled(this)?.get().0.overlap(&theirs.get().0).map_err(refusal)
    }
}
