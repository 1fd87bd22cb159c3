//! Anomaly likelihood.

use htmrs_core::cortical::{Model, each_step};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::input::numbers;
use super::model::{self, model_class};
use crate::call::{detached, exception};

/// Declares the Python class for one of the core's likelihoods.
macro_rules! likelihood_class {
    ($name:ident) => {
        model_class!($name);

        #[pymethods]
        impl $name {
            /// Records an anomaly score, and returns its likelihood, from 0 to 1.
            fn step(&mut self, score: f64) -> PyResult<f64> {
                self.0.step(score).map_err(exception)
            }

            /// What `step` would return, without recording the score.
            fn peek(&self, score: f64) -> PyResult<f64> {
                self.0.peek(score).map_err(exception)
            }

            /// `step` for each of the scores.
            fn run<'py>(
                &mut self,
                scores: &Bound<'py, PyAny>,
            ) -> PyResult<Bound<'py, PyArray1<f64>>> {
                let (py, scores) = (scores.py(), numbers::<f64>(scores)?);
                let likelihoods = detached(py, || {
                    scores.iter().try_for_each(|&score| self.0.peek(score).map(drop))?;
                    each_step(scores, |score| self.0.step(score))
                })?;
                Ok(likelihoods.into_pyarray(py))
            }
        }
    };
}

likelihood_class!(AnomalyLikelihood);
likelihood_class!(PairedLikelihood);

#[pymethods]
impl PairedLikelihood {
    /// How many scores have been recorded.
    #[getter]
    fn steps(&self) -> u64 {
        self.0.steps()
    }

    /// The baseline's mean.
    #[getter]
    fn mean(&self) -> f64 {
        self.0.mean()
    }

    /// The baseline's variance.
    #[getter]
    fn variance(&self) -> f64 {
        self.0.variance()
    }
}

/// A likelihood on a scale that is easier to read: each further nine in 0.999... adds a tenth.
#[pyfunction]
pub fn log_likelihood(likelihood: f64) -> f64 {
    htmrs_core::cortical::log_likelihood(likelihood)
}
