//! Segments and synapses.

use htmrs_core::cortical::{Growth, Model};
use pyo3::prelude::*;

use super::model::{self, model_class};
use super::sdr::{Sdr, generator, indices};
use crate::call::exception;

model_class!(Connections);

/// Gives a class the methods that read its connections, which `$path` reaches from its model.
macro_rules! reading_methods {
    ($name:ident $(, $path:ident)?) => {
        #[pymethods]
        impl $name {
            /// How many segments there are.
            #[getter]
            fn segment_count(&self) -> usize {
                self.0$(.$path())?.segment_count()
            }

            /// One more than the highest number that a segment has had.
            #[getter]
            fn segment_bound(&self) -> usize {
                self.0$(.$path())?.segment_bound()
            }

            /// How many synapses there are.
            #[getter]
            fn synapse_count(&self) -> usize {
                self.0$(.$path())?.synapse_count()
            }

            /// The numbers of a cell's segments.
            fn segments(&self, cell: u32) -> PyResult<Vec<u32>> {
                self.0$(.$path())?.segments(cell).map(<[u32]>::to_vec).map_err(exception)
            }

            /// The numbers of the segments that have a synapse from `source`.
            fn segments_from(&self, source: u32) -> Vec<u32> {
                self.0$(.$path())?.segments_from(source)
            }

            /// The cell of each of the segments.
            fn cells_of<'py>(
                &self,
                segments: &Bound<'py, PyAny>,
            ) -> PyResult<Bound<'py, numpy::PyArray1<u32>>> {
                let cell = |segment| Ok(self.0$(.$path())?.segment(segment).map_err(exception)?.0);
                let cells = super::sdr::indices(segments)?.into_iter().map(cell);
                Ok(numpy::PyArray1::from_vec(segments.py(), cells.collect::<PyResult<_>>()?))
            }

            /// A segment's cell, and the permanence of its synapse from each source.
            fn segment(
                &self,
                segment: u32,
            ) -> PyResult<(u32, std::collections::BTreeMap<u32, f32>)> {
                let (cell, synapses) = self.0$(.$path())?.segment(segment).map_err(exception)?;
                Ok((cell, synapses.iter().map(|s| (s.source, s.permanence)).collect()))
            }

            /// The permanence of a segment's synapse from `source`, if it has one.
            fn permanence(&self, segment: u32, source: u32) -> Option<f32> {
                let (_, synapses) = self.0$(.$path())?.segment(segment).ok()?;
                Some(synapses.iter().find(|synapse| synapse.source == source)?.permanence)
            }

            /// Two arrays shaped (segment_bound,): how many of each segment's connected synapses
            /// come from `active` sources, and how many of all its synapses do.
            fn activity<'py>(
                &mut self,
                py: Python<'py>,
                active: &Sdr,
            ) -> (Bound<'py, numpy::PyArray1<u16>>, Bound<'py, numpy::PyArray1<u16>>) {
                let (connected, all) = self.0.activity(&active.0);
                (numpy::PyArray1::from_vec(py, connected), numpy::PyArray1::from_vec(py, all))
            }
        }
    };
}
pub(super) use reading_methods;

reading_methods!(Connections);

#[pymethods]
impl Connections {
    /// Gives `cell` an empty segment, and returns its number. If the cell has `limit` segments, the
    /// one with the least permanence in all gives way.
    #[pyo3(signature = (cell, limit=None))]
    fn create_segment(&mut self, cell: u32, limit: Option<u32>) -> PyResult<u32> {
        self.0.create_segment(cell, limit.unwrap_or(u32::MAX)).map_err(exception)
    }

    /// Removes a segment. Its number will be used again.
    fn destroy_segment(&mut self, segment: u32) -> PyResult<()> {
        self.0.destroy_segment(segment).map_err(exception)
    }

    /// Sets the permanence of a segment's synapse from `source`, which is made if need be.
    fn set_permanence(&mut self, segment: u32, source: u32, permanence: f32) -> PyResult<()> {
        self.0.set_permanence(segment, source, permanence).map_err(exception)
    }

    /// Removes a segment's synapse from `source`, if it has one.
    fn destroy_synapse(&mut self, segment: u32, source: u32) -> PyResult<()> {
        self.0.destroy_synapse(segment, source).map_err(exception)
    }

    /// Adds synapses from a random `count` of the `candidates` that the segment lacks. Weak ones
    /// from other sources give way, so that it has at most `limit`.
    #[pyo3(signature = (segment, candidates, permanence, count=None, limit=None, seed=None))]
    fn grow(
        &mut self,
        segment: u32,
        candidates: &Bound<'_, PyAny>,
        permanence: f32,
        count: Option<usize>,
        limit: Option<usize>,
        seed: Option<u64>,
    ) -> PyResult<()> {
        let growth = Growth { permanence, count, limit };
        self.0.grow(segment, indices(candidates)?, growth, &mut generator(seed)).map_err(exception)
    }

    /// One Hebbian update: synapses from `active` sources gain `increment`, and the others lose
    /// `decrement`. With `prune`, those that reach zero are removed.
    #[pyo3(signature = (segment, active, increment, decrement, prune=true))]
    fn adapt(
        &mut self,
        segment: u32,
        active: &Sdr,
        increment: f32,
        decrement: f32,
        prune: bool,
    ) -> PyResult<()> {
        self.0.adapt(segment, &active.0, (increment, decrement), prune).map_err(exception)
    }
}
