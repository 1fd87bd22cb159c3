//! Variable-order sequence memory by state splitting (Hawkins, George & Niemasik 2009).
//!
//! It begins as a first-order Markov chain. Where a state is reached in more than one way, a
//! transition gets a clone of that state to itself, and so the order grows where the data need it.
//!
//! The constants of learning and prediction were chosen on random sources like those of
//! examples/log_loss.py. Those of recall and timing are empirical.

mod contexts;
mod forgetting;
mod graph;
mod learning;
mod prediction;
mod recall;
mod remembered;
mod splitting;
mod stored;
#[cfg(test)]
mod tests;
mod timing;

use serde::{Deserialize, Serialize};

use crate::{Result, ensure, interrupt};
pub(crate) use contexts::split_states;
use graph::{Graph, ROOT, START, StateId};
use learning::Place;
pub use recall::{Cue, Recollection};
use remembered::Remembered;
use splitting::YOUNG;
use timing::Pace;

/// Any number serves as a symbol; they need not be small or consecutive.
pub type Symbol = i64;

/// Steps between two chances for Ctrl-C.
const STEPS_AT_ONCE: usize = 1 << 14;

/// What a sequence memory is to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Config {
    /// The most states that it ever holds.
    pub max_states: u32,
    /// A state's counts are halved when they sum to more than this.
    pub horizon: u32,
}

/// Learns sequences, or one endless stream, and predicts and recalls them.
#[derive(Debug, Clone)]
pub struct SequenceMemory {
    config: Config,
    graph: Graph,
    stream: Stream,
    /// How many symbols it has learned, and how many it had when it last dropped states.
    steps: u64,
    last_forgot: u64,
    /// Memory that steps reuse.
    links: Vec<learning::Link>,
    remembered: Remembered,
}

/// Where the endless stream has got to.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Stream {
    state: StateId,
    pace: Pace,
    /// When its latest element began.
    time: Option<f64>,
}

impl Default for Stream {
    fn default() -> Self {
        Self { state: START, pace: Pace::default(), time: None }
    }
}

impl SequenceMemory {
    /// A memory that has learned nothing.
    pub fn new(config: Config) -> Result<Self> {
        for (name, value, least, most) in
            [("max_states", config.max_states, 8, 1 << 26), ("horizon", config.horizon, 2, 1 << 22)]
        {
            ensure!(
                (least..=most).contains(&value),
                "{name} must be {least} to {most}, got {value}"
            );
        }
        let (graph, (stream, links, remembered)) = (Graph::new(), Default::default());
        Ok(Self { config, graph, stream, steps: 0, last_forgot: 0, links, remembered })
    }

    /// The settings in force.
    pub fn config(&self) -> Config {
        self.config
    }

    /// How many states it holds.
    pub fn states(&self) -> usize {
        self.graph.states.0.len()
    }

    /// The symbols that it knows.
    pub fn symbols(&self) -> Vec<Symbol> {
        self.graph.transitions(ROOT).map(|edge| self.graph.edges[edge].symbol).collect()
    }

    /// Learns one whole sequence, and how long its elements last unless `durations` is empty.
    pub fn learn(&mut self, symbols: &[Symbol], durations: &[f64]) -> Result<()> {
        let (elements, given) = (symbols.len(), durations.len());
        ensure!(
            [0, elements, elements.saturating_sub(1)].contains(&given),
            "expected a duration for each of {elements} elements, got {given}"
        );
        check_durations(durations)?;
        self.learn_whole(symbols, durations, elements <= YOUNG as usize)
    }

    /// A sequence that is learned `by_heart` keeps its own repeats apart, and is not taken for a loop.
    fn learn_whole(&mut self, symbols: &[Symbol], durations: &[f64], by_heart: bool) -> Result<()> {
        let (mut state, mut durations) = (START, durations.iter());
        let mut place =
            Place { position: 0, own_states: by_heart.then(|| self.graph.states.len()) };
        for symbols in symbols.chunks(STEPS_AT_ONCE) {
            interrupt::check()?;
            for &symbol in symbols {
                state = self.learn_step(state, symbol, place);
                place.position += 1;
                if let Some(&duration) = durations.next().filter(|duration| !duration.is_nan()) {
                    self.graph.learn_duration(state, duration);
                }
            }
        }
        if !symbols.is_empty() {
            self.graph.states[state].seen = self.steps;
            self.graph.update_lineage(state, |state| state.ends += 1.0);
        }
        Ok(())
    }

    /// Carries the stream on, and returns the surprise at each symbol in bits.
    ///
    /// `times` is empty, or holds the moment at which each element begins.
    pub fn run(&mut self, symbols: &[Symbol], times: &[f64], learn: bool) -> Result<Vec<f64>> {
        let (elements, given) = (symbols.len(), times.len());
        ensure!([0, elements].contains(&given), "expected {elements} times, got {given}");
        let mut before = self.stream.time;
        for &time in times {
            ensure!(time.abs() < 1e300, "times must be finite, got {time}");
            if let Some(before) = before.replace(time) {
                ensure!(time > before, "times must increase, got {time} after {before}");
            }
        }
        let mut times = times.iter().copied();
        surprises(symbols, |symbol| {
            let (Stream { state, pace, time }, now) = (&mut self.stream, times.next());
            if let (Some(began), Some(now)) = (std::mem::replace(time, now), now) {
                pace.observe(self.graph.timing(*state), now - began);
                if learn {
                    self.graph.learn_duration(*state, now - began);
                }
            }
            let (state, (probability, next)) = (*state, self.graph.follow(*state, symbol));
            self.stream.state =
                if learn { self.learn_step(state, symbol, Place::IN_A_STREAM) } else { next };
            in_bits(probability)
        })
    }

    /// Carries the stream on and learns, like [`Self::run`] without times. It spares the surprise.
    pub fn hear(&mut self, symbols: &[Symbol]) -> Result<()> {
        for symbols in symbols.chunks(STEPS_AT_ONCE) {
            interrupt::check()?;
            for &symbol in symbols {
                self.stream.time = None;
                self.stream.state = self.learn_step(self.stream.state, symbol, Place::IN_A_STREAM);
            }
        }
        Ok(())
    }

    /// Begins a new stream. What was learned stays.
    pub fn reset(&mut self) {
        self.stream = Stream::default();
    }

    /// The surprise at each symbol of a whole sequence, in bits. Nothing is learned.
    pub fn surprise(&self, symbols: &[Symbol]) -> Result<Vec<f64>> {
        self.remembered.with(self.steps, symbols.len(), |steps| {
            let mut state = START;
            surprises(symbols, |symbol| {
                let bits;
                (bits, state) = steps.recall(state, symbol, || {
                    let (probability, next) = self.graph.follow(state, symbol);
                    (in_bits(probability), next)
                });
                bits
            })
        })
    }
}

fn in_bits(probability: f32) -> f32 {
    probability.min(1.0).log2().abs()
}

fn surprises(symbols: &[Symbol], mut surprise: impl FnMut(Symbol) -> f32) -> Result<Vec<f64>> {
    let mut bits = Vec::with_capacity(symbols.len());
    for symbols in symbols.chunks(STEPS_AT_ONCE) {
        interrupt::check()?;
        bits.extend(symbols.iter().map(|&symbol| f64::from(surprise(symbol))));
    }
    Ok(bits)
}

fn check_durations(durations: &[f64]) -> Result<()> {
    for &duration in durations.iter().filter(|duration| !duration.is_nan()) {
        ensure!(
            duration > 0.0 && duration.is_finite(),
            "durations must be positive and finite, got {duration}"
        );
    }
    Ok(())
}
