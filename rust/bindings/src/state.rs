//! Between the core's settings and stored state, and Python's JSON text and numpy arrays.

use std::collections::BTreeMap;

use htmrs_core::state::{self, Array, State};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;

use crate::call::exception;

/// JSON text, and flat arrays by name.
pub type Stored<'py> = (String, BTreeMap<String, Bound<'py, PyAny>>);

/// Reads settings from JSON text.
pub fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let value = serde_json::from_str(json).map_err(|error| {
        PyValueError::new_err(format!("a setting is not a finite number: {error}"))
    })?;
    state::parse(value).map_err(exception)
}

macro_rules! conversions {
    ($($variant:ident),+) => {
        fn to_numpy(py: Python<'_>, array: Array) -> Bound<'_, PyAny> {
            match array {
                $(Array::$variant(values) => PyArray1::from_vec(py, values).into_any()),+
            }
        }

        fn from_numpy(array: &Bound<'_, PyAny>) -> Option<Array> {
            None$(.or_else(|| Some(Array::$variant(array.cast::<PyArray1<_>>().ok()?.to_vec().ok()?))))+
        }
    };
}
conversions!(U8, U32, U64, F32, F64);

pub fn export(py: Python<'_>, state: State) -> Stored<'_> {
    let arrays = state.arrays.into_iter().map(|(name, array)| (name, to_numpy(py, array)));
    (serde_json::Value::Object(state.values).to_string(), arrays.collect())
}

pub fn import((json, arrays): Stored<'_>) -> PyResult<State> {
    // An array of a foreign type is left out, and the model then says which one it misses.
    let arrays = arrays.into_iter().filter_map(|(name, array)| Some((name, from_numpy(&array)?)));
    Ok(State { values: parse(&json)?, arrays: arrays.collect() })
}
