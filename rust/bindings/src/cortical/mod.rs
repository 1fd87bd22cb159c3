//! `htmrs.cortical._native`: the second generation. `htmrs.cortical` subclasses what is here.

mod classifier;
mod connections;
mod detector;
mod encoder;
mod holder;
mod input;
mod likelihood;
mod memory;
mod model;
mod number_encoder;
mod pooler;
mod region;
mod sdr;

#[pyo3::pymodule(submodule)]
pub mod cortical {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        classifier::{Classifier, Predictor},
        connections::Connections,
        detector::AnomalyDetector,
        encoder::Encoder,
        holder::Holder,
        likelihood::{AnomalyLikelihood, PairedLikelihood, log_likelihood},
        memory::TemporalMemory,
        number_encoder::NumberEncoder,
        pooler::SpatialPooler,
        region::{Region, run_hierarchy},
        sdr::Sdr,
    };

    /// Lets Python import this module beside its stub.
    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.py().import("sys")?.getattr("modules")?.set_item("htmrs.cortical._native", module)
    }
}
