//! One way of looking at a stream: a temporal memory that expects a level in a context.

use serde::{Deserialize, Serialize};

use crate::cortical::{MemoryConfig, ScalarEncoder, TemporalMemory, ensure_counts};
use crate::{Result, ensure};

/// Seconds in a day.
const DAY: f64 = 86_400.0;

/// What a view's memory predicts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Context {
    /// Its own cells on the row before.
    Sequence,
    /// The time of day.
    Clock,
    /// The level of the span before.
    Earlier,
}

/// The settings of one view.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ViewConfig {
    /// What the memory predicts from.
    pub context: Context,
    /// How many rows are averaged into a level.
    pub span: u32,
    /// How many levels the range is cut into.
    pub levels: u32,
    /// How many columns a level activates.
    pub active_bits: u32,
    /// How many bits a context must share with a learned one to count as the same.
    pub threshold: u32,
    /// How much this view's surprise counts.
    pub weight: f64,
}

/// The rows up to the present one, and the range in which they lie.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub values: &'a [f64],
    pub seconds: f64,
    pub range: (f64, f64),
}

impl Past<'_> {
    /// The mean of `span` rows that ended `ago` rows ago, from 0 to 1 within the range.
    fn level(&self, span: usize, ago: usize) -> f64 {
        let end = self.values.len().saturating_sub(ago).max(1);
        let rows = &self.values[end.saturating_sub(span)..end];
        let (low, high) = self.range;
        let above = rows.iter().map(|value| value - low).sum::<f64>() / rows.len() as f64;
        if low < high { above / (high - low) } else { 0.0 }
    }
}

#[derive(Debug, Clone)]
pub struct View {
    config: ViewConfig,
    levels: ScalarEncoder,
    clock: ScalarEncoder,
    pub memory: TemporalMemory,
}

impl View {
    pub fn new(config: &ViewConfig) -> Result<Self> {
        let ViewConfig { context, span, levels, active_bits, threshold, weight } = *config;
        ensure_counts(4096, &[("span", span), ("levels", levels)])?;
        ensure_counts(64, &[("active_bits", active_bits)])?;
        ensure_counts(active_bits, &[("threshold", threshold)])?;
        ensure!(weight > 0.0 && weight <= 1e6, "a view's weight must be above 0, got {weight}");
        let levels = ScalarEncoder::new(0.0, 1.0, active_bits, 1.0 / f64::from(levels), false)?;
        // Moments share no bits once they are a quarter of a day apart.
        let clock =
            ScalarEncoder::new(0.0, DAY, active_bits, DAY / f64::from(4 * active_bits), true)?;
        let memory = TemporalMemory::new(MemoryConfig {
            columns: levels.size(),
            cells_per_column: 1,
            recurrent: context == Context::Sequence,
            external_inputs: match context {
                Context::Sequence => 0,
                Context::Clock => clock.size(),
                Context::Earlier => levels.size(),
            },
            activation_threshold: threshold,
            matching_threshold: threshold,
            sample_size: active_bits,
            max_synapses_per_segment: 4 * active_bits,
            // What has happened once is no longer news: learn it at once, and keep it.
            initial_permanence: 0.5,
            connected_permanence: 0.5,
            decrement: 0.0,
            ..MemoryConfig::default()
        })?;
        Ok(Self {
            config: config.clone(),
            levels: levels.clipping(),
            clock: clock.clipping(),
            memory,
        })
    }

    /// Learns the present row, and returns the share of its columns that was not predicted.
    pub fn step(&mut self, past: Past) -> Result<f64> {
        let span = self.config.span as usize;
        let context = match self.config.context {
            Context::Sequence => None,
            Context::Clock => Some(self.clock.encode(past.seconds)?),
            Context::Earlier => Some(self.levels.encode(past.level(span, span))?),
        };
        if let Some(context) = context {
            self.memory.set_external(&context, &context)?;
        }
        let columns = self.levels.encode(past.level(span, 0))?;
        // Learning from every row would widen each context a little at a time, and so follow a
        // stuck or drifting stream without ever being surprised.
        let surprised = columns.anomaly(&self.memory.predicted_columns())? > 0.0;
        self.memory.step(&columns, surprised)
    }
}
