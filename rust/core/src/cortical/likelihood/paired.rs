//! The likelihood of two anomaly scores in a row, against a baseline that fades.

use serde::{Deserialize, Serialize};

use super::{MAX_SCORE, ensure_score, upper_tail};
use crate::cortical::{Model, ensure_counts};
use crate::state::State;
use crate::{Result, ensure};

/// The least mean and deviation of the baseline. With these, one score of 0.1 on a silent stream
/// has a log likelihood of 0.21, and two have 0.40, as in htm.core 2.2.
const FLOOR: f64 = 0.03;

/// The settings of a [`PairedLikelihood`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PairedConfig {
    /// The number of steps over which the baseline fades, and the first step that has a result.
    pub period: u32,
}

/// Says how unusual the last two anomaly scores are for their stream.
///
/// The baseline starts at a mean of one, the score of a memory that knows nothing. So it grows
/// sensitive only over several periods.
#[derive(Debug, Clone)]
pub struct PairedLikelihood {
    config: PairedConfig,
    steps: u64,
    mean: f64,
    variance: f64,
    /// The chance of a score as high as the last one.
    last_tail: f64,
}

impl PairedLikelihood {
    fn tail(&self, score: f64) -> f64 {
        upper_tail(score, self.mean.max(FLOOR), self.variance.sqrt().max(FLOOR))
    }

    /// What [`Self::step`] would return, without recording the score.
    pub fn peek(&self, score: f64) -> Result<f64> {
        ensure_score(score)?;
        let ready = self.steps + 1 >= self.config.period.into();
        Ok(if ready { 1.0 - self.tail(score) * self.last_tail } else { 0.0 })
    }

    /// One less the chance of two scores as high as this one and the last, or zero before step
    /// `period`.
    pub fn step(&mut self, score: f64) -> Result<f64> {
        let likelihood = self.peek(score)?;
        self.last_tail = self.tail(score);
        let (kept, excess) = (libm::exp(-1.0 / f64::from(self.config.period)), score - self.mean);
        self.mean += (1.0 - kept) * excess;
        self.variance = kept * (self.variance + (1.0 - kept) * excess * excess);
        self.steps += 1;
        Ok(likelihood)
    }

    /// How many scores have been recorded.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The baseline's mean.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The baseline's variance.
    pub fn variance(&self) -> f64 {
        self.variance
    }
}

impl Model for PairedLikelihood {
    type Config = PairedConfig;

    fn new(config: PairedConfig) -> Result<Self> {
        ensure_counts(u32::MAX, &[("period", config.period)])?;
        Ok(Self { config, steps: 0, mean: 1.0, variance: 0.0, last_tail: 1.0 })
    }

    fn config(&self) -> &PairedConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        state.set("steps", self.steps);
        state.set("mean", self.mean);
        state.set("variance", self.variance);
        state.set("last_tail", self.last_tail);
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        self.steps = state.get_count("steps")?;
        (self.mean, self.variance) = (state.get("mean")?, state.get("variance")?);
        self.last_tail = state.get("last_tail")?;
        ensure!(
            self.mean.abs() <= MAX_SCORE
                && self.variance >= 0.0
                && (0.0..=1.0).contains(&self.last_tail),
            "the stored baseline is out of range"
        );
        Ok(())
    }
}
