//! Hierarchies over pictures. They are immutable, so threads can share them.

use htmrs_core::Rows;
use htmrs_core::network::{self, Picture, Verdict};
use numpy::{
    PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use super::top::TopNode;
use crate::arrays::{rows, values, zeros};
use crate::call::{detached, exception};
use crate::state::{Stored, export, import, parse};

/// Pictures of one size. A list of stacks can hold pictures of any sizes.
#[derive(FromPyObject)]
pub enum Stack<'py> {
    Bytes(PyReadonlyArray3<'py, u8>),
    Floats(PyReadonlyArray3<'py, f32>),
}

fn pictures<'a>(stacks: &'a [Stack<'_>]) -> PyResult<Vec<Picture<'a>>> {
    fn split<'a, T: numpy::Element>(
        stack: &'a PyReadonlyArray3<'_, T>,
        wrap: fn(Rows<'a, T>) -> Picture<'a>,
        pictures: &mut Vec<Picture<'a>>,
    ) -> PyResult<()> {
        for pixels in rows(stack)?.iter() {
            pictures.push(wrap(Rows::new(pixels, stack.shape()[2]).map_err(exception)?));
        }
        Ok(())
    }
    let mut pictures = Vec::new();
    for stack in stacks {
        match stack {
            Stack::Bytes(stack) => split(stack, Picture::Bytes, &mut pictures)?,
            Stack::Floats(stack) => split(stack, Picture::Floats, &mut pictures)?,
        }
    }
    Ok(pictures)
}

fn shaped_like<'py>(
    py: Python<'py>,
    pictures: &[Picture],
    results: Vec<Vec<f32>>,
) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
    results
        .into_iter()
        .zip(pictures)
        .map(|(pixels, picture)| PyArray1::from_vec(py, pixels).reshape(picture.shape()))
        .collect()
}

#[pyclass(frozen, module = "htmrs._core")]
pub struct Hierarchy(network::Hierarchy);

#[pymethods]
impl Hierarchy {
    #[new]
    fn new(retina: &str) -> PyResult<Self> {
        network::Hierarchy::new(parse(retina)?).map(Self).map_err(exception)
    }

    #[getter]
    fn output_shape(&self) -> (usize, usize, usize) {
        self.0.output_shape().into()
    }

    fn learn_level(&self, py: Python<'_>, plan: &str, stacks: Vec<Stack<'_>>) -> PyResult<Self> {
        let (plan, pictures) = (parse(plan)?, pictures(&stacks)?);
        detached(py, || self.0.learn_level(&plan, &pictures)).map(Self)
    }

    fn pooled(&self, pool: [usize; 2]) -> PyResult<Self> {
        self.0.pooled(pool).map(Self).map_err(exception)
    }

    fn learn_top(
        &self,
        earlier: Option<&TopNode>,
        training: &str,
        stacks: Vec<Stack<'_>>,
        labels: PyReadonlyArray1<'_, u32>,
    ) -> PyResult<TopNode> {
        let (py, training, pictures, labels) =
            (labels.py(), parse(training)?, pictures(&stacks)?, values(&labels)?);
        detached(py, || self.0.learn_top(earlier.map(|top| &top.0), &training, &pictures, labels))
            .map(TopNode)
    }

    fn transform<'py>(
        &self,
        py: Python<'py>,
        stacks: Vec<Stack<'py>>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let pictures = pictures(&stacks)?;
        let features: Bound<PyArray2<f32>> =
            zeros(py, &[pictures.len(), self.0.output_shape().iter().product()])?;
        let mut output = features.readwrite();
        let output = output.as_slice_mut()?;
        detached(py, || self.0.transform(&pictures, output))?;
        Ok(features)
    }

    /// A row for each picture: its probabilities, then its familiarity, novelty and hidden share.
    fn classify<'py>(
        &self,
        py: Python<'py>,
        top: &TopNode,
        stacks: Vec<Stack<'py>>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (pictures, classes) = (pictures(&stacks)?, top.0.classes());
        let table = detached(py, || {
            let mut probabilities = vec![0.0; pictures.len() * classes];
            let mut verdicts = vec![Verdict::default(); pictures.len()];
            self.0.classify(&top.0, &pictures, &mut probabilities, &mut verdicts)?;
            let rows = probabilities.chunks_exact(classes).zip(verdicts);
            Ok(rows
                .flat_map(|(row, v)| {
                    row.iter().copied().chain([v.familiarity, v.novel.into(), v.hidden])
                })
                .collect())
        })?;
        PyArray1::from_vec(py, table).reshape([pictures.len(), classes + 3])
    }

    fn reconstruct<'py>(
        &self,
        py: Python<'py>,
        top: &TopNode,
        stacks: Vec<Stack<'py>>,
    ) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
        let pictures = pictures(&stacks)?;
        shaped_like(py, &pictures, detached(py, || self.0.reconstruct(&top.0, &pictures))?)
    }

    fn explain<'py>(
        &self,
        py: Python<'py>,
        top: &TopNode,
        stacks: Vec<Stack<'py>>,
    ) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
        let pictures = pictures(&stacks)?;
        shaped_like(py, &pictures, detached(py, || self.0.explain(&top.0, &pictures))?)
    }

    fn typical<'py>(
        &self,
        py: Python<'py>,
        top: &TopNode,
        number: u32,
        shape: [usize; 2],
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        PyArray1::from_vec(py, detached(py, || self.0.typical(&top.0, number, shape))?)
            .reshape(shape)
    }

    fn select(
        &self,
        py: Python<'_>,
        stacks: Vec<Stack<'_>>,
        count: usize,
        seed: u64,
    ) -> PyResult<Vec<usize>> {
        let pictures = pictures(&stacks)?;
        detached(py, || self.0.select(&pictures, count, seed))
    }

    fn check_top(&self, top: &TopNode) -> PyResult<()> {
        self.0.check_top(&top.0).map_err(exception)
    }

    fn store<'py>(&self, py: Python<'py>) -> Stored<'py> {
        export(py, self.0.store())
    }

    #[staticmethod]
    fn restore(stored: Stored<'_>) -> PyResult<Self> {
        network::Hierarchy::restore(import(stored)?).map(Self).map_err(exception)
    }
}
