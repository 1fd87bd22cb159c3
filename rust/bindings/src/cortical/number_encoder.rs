//! The base of `htmrs.compat`'s encoders of numbers, since a frame of Python would add a quarter to
//! their time. Unusual arguments go to methods of the Python subclass.

use htmrs_core::cortical as core;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyTuple};

use super::encoder::Encoder;
use super::holder::Holder;

/// Encodes one number into a [`Holder`].
#[pyclass(subclass, module = "htmrs.cortical._native")]
#[derive(Default)]
pub struct NumberEncoder {
    /// With a copy of its settings, which needs no borrowing.
    model: Option<(Py<Encoder>, core::Encoder)>,
    /// Whether the subclass's `_checked` must see every value.
    #[pyo3(get, set, name = "_category")]
    category: bool,
}

#[pymethods]
impl NumberEncoder {
    /// Takes any arguments, which are for the subclass.
    #[new]
    #[pyo3(signature = (*args, **kwargs))]
    fn new(args: &Bound<'_, PyTuple>, kwargs: Option<&Bound<'_, PyDict>>) -> Self {
        let _ = (args, kwargs);
        Self::default()
    }

    #[getter(_model)]
    fn model(&self) -> Option<&Py<Encoder>> {
        self.model.as_ref().map(|(model, _)| model)
    }

    #[setter(_model)]
    fn set_model(&mut self, model: Option<PyRef<'_, Encoder>>) {
        self.model = model.map(|model| {
            let settings = model.0.clone();
            (model.into(), settings)
        });
    }

    /// The code for `value`, in `output` or else in a new SDR.
    #[pyo3(signature = (value, output=None))]
    fn encode<'py>(
        this: &Bound<'py, Self>,
        value: &Bound<'py, PyAny>,
        output: Option<Bound<'py, Holder>>,
    ) -> PyResult<Bound<'py, Holder>> {
        let (py, own) = (this.py(), this.try_borrow()?);
        let is_plain = value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>();
        let number = if is_plain && !own.category {
            value.extract()?
        } else {
            this.call_method1(intern!(py, "_checked"), (value,))?.extract()?
        };
        let output = match output {
            Some(output) => output,
            None => this.call_method0(intern!(py, "_blank"))?.cast_into()?,
        };
        match &own.model {
            Some((_, settings)) => Holder::take_code(output, settings, number),
            None => {
                let loaded = this.call_method0(intern!(py, "_loaded"))?.cast_into::<Encoder>()?;
                Holder::take_code(output, &loaded.try_borrow()?.0, number)
            }
        }
    }
}
