//! The sequence memory, on numbers only: Python gives each symbol a number.

use htmrs_core::sequence::{self as core, Recollection, Symbol};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::values;
use crate::call::{detached, exception};
use crate::state::{Stored, export, import, parse};

type Symbols<'py> = PyReadonlyArray1<'py, Symbol>;
type Times<'py> = PyReadonlyArray1<'py, f64>;
type Bits<'py> = Bound<'py, PyArray1<f64>>;

#[derive(FromPyObject)]
struct Cue<'py>(Symbols<'py>, Vec<(usize, Vec<(Symbol, f64)>)>, Times<'py>);

impl Cue<'_> {
    fn borrow(&self) -> PyResult<core::Cue<'_>> {
        Ok(core::Cue { symbols: values(&self.0)?, soft: &self.1, durations: values(&self.2)? })
    }
}

/// The symbols, their durations, where the cue lies, the tempo and the confidence.
type Recalled = (Vec<Symbol>, Vec<f64>, (usize, usize), f64, f64);

#[pyclass(module = "htmrs._core")]
pub struct SequenceMemory(core::SequenceMemory);

#[pymethods]
impl SequenceMemory {
    #[new]
    fn new(config: &str) -> PyResult<Self> {
        core::SequenceMemory::new(parse(config)?).map(Self).map_err(exception)
    }

    fn config(&self) -> String {
        serde_json::json!(self.0.config()).to_string()
    }

    fn states(&self) -> usize {
        self.0.states()
    }

    fn symbols(&self) -> Vec<Symbol> {
        self.0.symbols()
    }

    fn learn(&mut self, symbols: Symbols<'_>, durations: Times<'_>) -> PyResult<()> {
        let (py, symbols, durations) = (symbols.py(), values(&symbols)?, values(&durations)?);
        detached(py, || self.0.learn(symbols, durations))
    }

    /// One step is over sooner than the GIL could be released.
    fn step(&mut self, symbol: Symbol, time: Option<f64>, learn: bool) -> PyResult<f64> {
        Ok(self.0.run(&[symbol], time.as_slice(), learn).map_err(exception)?[0])
    }

    fn run<'py>(
        &mut self,
        symbols: Symbols<'py>,
        times: Times<'py>,
        learn: bool,
    ) -> PyResult<Bits<'py>> {
        let (py, symbols, times) = (symbols.py(), values(&symbols)?, values(&times)?);
        Ok(PyArray1::from_vec(py, detached(py, || self.0.run(symbols, times, learn))?))
    }

    fn hear(&mut self, symbols: Symbols<'_>) -> PyResult<()> {
        let (py, symbols) = (symbols.py(), values(&symbols)?);
        detached(py, || self.0.hear(symbols))
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn surprise<'py>(&self, symbols: Symbols<'py>) -> PyResult<Bits<'py>> {
        let (py, symbols) = (symbols.py(), values(&symbols)?);
        Ok(PyArray1::from_vec(py, detached(py, || self.0.surprise(symbols))?))
    }

    fn predict(&self, py: Python, cue: Option<Cue>, steps: usize) -> PyResult<Vec<(Symbol, f64)>> {
        let cue = cue.as_ref().map(Cue::borrow).transpose()?;
        detached(py, || self.0.predict(cue, steps))
    }

    fn time_to_next(&self, py: Python, cue: Option<Cue>) -> PyResult<Option<f64>> {
        let cue = cue.as_ref().map(Cue::borrow).transpose()?;
        detached(py, || self.0.time_to_next(cue))
    }

    fn recall(&self, py: Python, cue: Cue, limit: usize) -> PyResult<Recalled> {
        let cue = cue.borrow()?;
        let Recollection { symbols, durations, cue, tempo, confidence } =
            detached(py, || self.0.recall(cue, limit))?;
        Ok((symbols, durations, (cue.start, cue.end), tempo, confidence))
    }

    fn store<'py>(&self, py: Python<'py>) -> Stored<'py> {
        export(py, self.0.store())
    }

    #[staticmethod]
    fn restore(stored: Stored<'_>) -> PyResult<Self> {
        core::SequenceMemory::restore(import(stored)?).map(Self).map_err(exception)
    }
}
