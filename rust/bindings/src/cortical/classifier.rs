//! The classifier and the predictor.

use htmrs_core::cortical::{self as core, Model, each_step};
use htmrs_core::ensure;
use numpy::ndarray::{Array2, Array3, ArrayView1, s};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use pyo3::prelude::*;
use pyo3::types::PyInt;

use super::model::{self, model_class};
use super::sdr::{Sdr, batch, indices};
use crate::call::{detached, exception};

model_class!(Classifier);
model_class!(Predictor);

/// One class, or several.
fn class_list(classes: &Bound<'_, PyAny>) -> PyResult<Vec<u32>> {
    if let Some(class) = classes.cast::<PyInt>().ok().and_then(|class| class.extract().ok()) {
        return Ok(vec![class]);
    }
    if classes.len().is_err() {
        return indices((classes,).into_pyobject(classes.py())?.as_any());
    }
    indices(classes)
}

type Examples = Vec<(core::Sdr, Vec<u32>)>;

/// Patterns with their classes, and how many classes that makes. `check` may refuse them.
fn examples(
    patterns: &Bound<'_, PyAny>,
    classes: &Bound<'_, PyAny>,
    check: impl Fn(&core::Sdr, &[u32]) -> htmrs_core::Result<()>,
) -> PyResult<(Examples, usize)> {
    let patterns = batch(patterns, None)?;
    let classes = super::input::each(classes, |of_pattern| class_list(&of_pattern))?;
    let checked = || {
        let (expected, given) = (patterns.len(), classes.len());
        ensure!(expected == given, "expected a class for each of {expected} patterns, got {given}");
        patterns
            .iter()
            .zip(&classes)
            .try_for_each(|(pattern, of_pattern)| check(pattern, of_pattern))
    };
    checked().map_err(exception)?;
    let count = classes.iter().flatten().max().map_or(0, |&highest| highest as usize + 1);
    Ok((patterns.into_iter().zip(classes).collect(), count))
}

#[pymethods]
impl Classifier {
    /// Learns that `pattern` belongs to a class, or to several in equal shares.
    fn learn(&mut self, pattern: &Sdr, classes: &Bound<'_, PyAny>) -> PyResult<()> {
        let list = class_list(classes)?;
        detached(classes.py(), || self.0.learn(&pattern.0, &list))
    }

    /// The probability of each class; none before anything has been learned.
    fn infer<'py>(&self, py: Python<'py>, pattern: &Sdr) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(detached(py, || self.0.infer(&pattern.0))?.into_pyarray(py))
    }

    /// `learn` for each pattern and its class or classes.
    fn learn_many(
        &mut self,
        patterns: &Bound<'_, PyAny>,
        classes: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let (examples, _) =
            examples(patterns, classes, |pattern, of_pattern| self.0.check(pattern, of_pattern))?;
        let learn = |(pattern, of_pattern): &(_, Vec<_>)| self.0.learn(pattern, of_pattern);
        detached(patterns.py(), || each_step(&examples, learn).map(drop))
    }

    /// `infer` for each pattern, as rows.
    fn infer_many<'py>(&self, patterns: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, patterns) = (patterns.py(), batch(patterns, None)?);
        let rows = detached(py, || each_step(&patterns, |pattern| self.0.infer(pattern)))?;
        Ok(Array2::from_shape_fn((rows.len(), self.0.classes()), |(i, j)| rows[i][j])
            .into_pyarray(py))
    }
}

#[pymethods]
impl Predictor {
    /// Takes the next pattern and its class or classes, and teaches those to the patterns before.
    ///
    /// `record` numbers the step, so that gaps can be left. It is the next one by default.
    #[pyo3(signature = (pattern, classes, record=None))]
    fn learn(
        &mut self,
        pattern: &Sdr,
        classes: &Bound<'_, PyAny>,
        record: Option<u64>,
    ) -> PyResult<()> {
        let list = class_list(classes)?;
        detached(classes.py(), || self.0.learn(&pattern.0, &list, record))
    }

    /// For each number of steps ahead, the probability of each class.
    fn infer<'py>(
        &self,
        py: Python<'py>,
        pattern: &Sdr,
    ) -> PyResult<std::collections::BTreeMap<u32, Bound<'py, PyArray1<f64>>>> {
        let all = detached(py, || self.0.infer(&pattern.0))?;
        let arrays = all.into_iter().map(|probabilities| probabilities.into_pyarray(py));
        Ok(self.0.config().steps.iter().copied().zip(arrays).collect())
    }

    /// Like `infer`, with lists for arrays.
    fn _infer_lists(
        &self,
        py: Python<'_>,
        pattern: &Sdr,
    ) -> PyResult<std::collections::BTreeMap<u32, Vec<f64>>> {
        let all = detached(py, || self.0.infer(&pattern.0))?;
        Ok(self.0.config().steps.iter().copied().zip(all).collect())
    }

    /// `infer` and then `learn` for each pattern and its class or classes.
    ///
    /// Returns probabilities shaped (patterns, steps, classes), zero for classes not yet learned.
    fn run<'py>(
        &mut self,
        patterns: &Bound<'py, PyAny>,
        classes: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyArray3<f64>>> {
        const MAX_PROBABILITIES: usize = 1 << 30;
        let (examples, count) =
            examples(patterns, classes, |pattern, of_pattern| self.0.check(pattern, of_pattern))?;
        let shape = (examples.len(), self.0.config().steps.len(), count.max(self.0.classes()));
        let all = detached(patterns.py(), || {
            ensure!(
                shape.0 * shape.1 * shape.2 <= MAX_PROBABILITIES,
                "a result of shape {shape:?} is too large: run fewer patterns at a time"
            );
            let mut all = Array3::zeros(shape);
            each_step(examples.iter().enumerate(), |(i, (pattern, of_pattern))| {
                for (j, known) in self.0.infer(pattern)?.iter().enumerate() {
                    all.slice_mut(s![i, j, ..known.len()]).assign(&ArrayView1::from(known));
                }
                self.0.learn(pattern, of_pattern, None)
            })?;
            Ok(all)
        })?;
        Ok(all.into_pyarray(patterns.py()))
    }

    /// Ends a sequence: earlier patterns learn nothing from later classes.
    fn reset(&mut self) {
        self.0.reset();
    }
}
