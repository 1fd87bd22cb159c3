//! What every model class shares: settings cross as JSON, and what was learned as named arrays.

use std::collections::BTreeMap;

use htmrs_core::cortical::Model;
use pyo3::prelude::*;

use crate::call::detached;
use crate::state;

pub type Arrays<'py> = BTreeMap<String, Bound<'py, PyAny>>;

/// A new model from its settings or, given `arrays`, a stored one from its values.
pub fn build<M: Model<Config: Send> + Send>(
    py: Python<'_>,
    json: String,
    arrays: Option<Arrays>,
) -> PyResult<M> {
    if let Some(arrays) = arrays {
        let stored = state::import((json, arrays))?;
        return detached(py, || M::restore(stored));
    }
    let config = state::parse(&json)?;
    detached(py, || M::new(config))
}

/// Declares the Python class for the core's model of the same name.
macro_rules! model_class {
    ($name:ident) => {
        #[pyclass(subclass, module = "htmrs.cortical._native")]
        pub struct $name(pub htmrs_core::cortical::$name);

        #[pymethods]
        impl $name {
            #[new]
            #[pyo3(signature = (json, arrays=None))]
            fn new(py: Python, json: String, arrays: Option<model::Arrays>) -> PyResult<Self> {
                model::build(py, json, arrays).map(Self)
            }

            fn _config(&self) -> String {
                serde_json::json!(self.0.config()).to_string()
            }

            fn _store<'py>(&self, py: Python<'py>) -> crate::state::Stored<'py> {
                crate::state::export(py, self.0.store())
            }
        }
    };
}
pub(super) use model_class;
