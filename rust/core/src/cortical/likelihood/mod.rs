//! Anomaly likelihood (Ahmad, Lavin, Purdy & Agha 2017).

mod paired;

use std::collections::VecDeque;
use std::f64::consts::SQRT_2;

pub use paired::{PairedConfig, PairedLikelihood};
use serde::{Deserialize, Serialize};

use super::{Model, ensure_counts};
use crate::state::State;
use crate::{Result, ensure};

/// A limit on the scores that are remembered.
const MAX_WINDOW: u32 = 1 << 24;
/// The usual level for an alarm: a log likelihood of one half.
const ALARM: f64 = 0.99999;
/// What is reported in its place while an alarm goes on: a log likelihood of 0.3.
const ONGOING: f64 = 0.999;
/// Squares of scores up to this size can be summed.
const MAX_SCORE: f64 = 1e100;

/// The settings of an [`AnomalyLikelihood`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LikelihoodConfig {
    /// How many scores to ignore at first, while the model that gives them is still learning.
    pub learning_period: u32,
    /// How many more it takes to make a baseline.
    pub baseline: u32,
    /// How many past scores the baseline covers at most.
    pub window: u32,
    /// How many of the latest scores are averaged.
    pub smoothing: u32,
    /// The number of steps between fits of the baseline.
    pub refit_period: u32,
    /// The least mean that the baseline can have.
    pub least_mean: Option<f64>,
    /// Its least deviation. On a stream that is always predicted, one missed column should not be
    /// infinitely unlikely.
    pub least_deviation: f64,
    /// Whether, of consecutive results from 0.99999 up, all but the first become 0.999.
    pub alarm_once: bool,
}

impl Default for LikelihoodConfig {
    fn default() -> Self {
        Self {
            learning_period: 288,
            baseline: 100,
            window: 8640,
            smoothing: 10,
            refit_period: 100,
            least_mean: None,
            least_deviation: 0.02,
            alarm_once: false,
        }
    }
}

/// Says how unusual the latest anomaly scores are for their stream.
#[derive(Debug, Clone)]
pub struct AnomalyLikelihood {
    config: LikelihoodConfig,
    steps: u64,
    /// The scores that will be averaged with the next one.
    recent: VecDeque<f64>,
    averages: VecDeque<f64>,
    /// The mean and the standard deviation of the averages, once there are enough of them.
    normal: Option<(f64, f64)>,
    /// Whether the last likelihood was high enough for an alarm.
    alarmed: bool,
}

impl AnomalyLikelihood {
    fn average(&self, score: f64) -> Result<f64> {
        ensure_score(score)?;
        Ok((self.recent.iter().sum::<f64>() + score) / (self.recent.len() + 1) as f64)
    }

    fn likelihood(&self, average: f64) -> f64 {
        self.normal.map_or(0.5, |(mean, deviation)| upper_tail(mean, average, deviation))
    }

    /// What [`Self::step`] would return, without recording the score.
    pub fn peek(&self, score: f64) -> Result<f64> {
        let likelihood = self.likelihood(self.average(score)?);
        let is_repeat = self.config.alarm_once && self.alarmed && likelihood >= ALARM;
        Ok(if is_repeat { ONGOING } else { likelihood })
    }

    /// The probability that the stream's average score is usually lower than it is now, or one
    /// half until there is a baseline.
    pub fn step(&mut self, score: f64) -> Result<f64> {
        let (likelihood, average) = (self.peek(score)?, self.average(score)?);
        self.alarmed = self.likelihood(average) >= ALARM;
        let config = &self.config;
        remember(&mut self.recent, score, config.smoothing - 1);
        self.steps += 1;
        if self.steps > config.learning_period.into() {
            remember(&mut self.averages, average, config.window);
        }
        let warm_up = u64::from(config.learning_period) + u64::from(config.baseline);
        if self.steps >= warm_up
            && (self.steps - warm_up).is_multiple_of(config.refit_period.into())
        {
            let count = self.averages.len() as f64;
            let mean = self.averages.iter().sum::<f64>() / count;
            let variance =
                self.averages.iter().map(|a| (a - mean) * (a - mean)).sum::<f64>() / count;
            let mean = config.least_mean.map_or(mean, |least| mean.max(least));
            self.normal = Some((mean, variance.sqrt().max(config.least_deviation)));
        }
        Ok(likelihood)
    }
}

fn ensure_score(score: f64) -> Result<()> {
    ensure!(score.abs() <= MAX_SCORE, "expected a finite anomaly score, got {score}");
    Ok(())
}

/// The share of a normal distribution that lies above `value`.
fn upper_tail(value: f64, mean: f64, deviation: f64) -> f64 {
    libm::erfc((value - mean) / (deviation * SQRT_2)) / 2.0
}

fn remember(values: &mut VecDeque<f64>, value: f64, most: u32) {
    values.push_back(value);
    values.drain(..values.len().saturating_sub(most as usize));
}

/// A likelihood on a scale that is easier to read: each further nine in 0.999... adds a tenth.
pub fn log_likelihood(likelihood: f64) -> f64 {
    (libm::log10((1.0 - likelihood).clamp(1e-10, 1.0)) / 10.0).abs()
}

impl Model for AnomalyLikelihood {
    type Config = LikelihoodConfig;

    fn new(config: LikelihoodConfig) -> Result<Self> {
        let LikelihoodConfig { baseline, window, smoothing, refit_period, .. } = config;
        ensure_counts(MAX_WINDOW, &[("window", window), ("smoothing", smoothing)])?;
        ensure_counts(u32::MAX, &[("baseline", baseline), ("refit_period", refit_period)])?;
        ensure!(config.least_deviation > 0.0, "least_deviation must be above 0");
        Ok(Self {
            config,
            steps: 0,
            recent: VecDeque::new(),
            averages: VecDeque::new(),
            normal: None,
            alarmed: false,
        })
    }

    fn config(&self) -> &LikelihoodConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        state.set("steps", self.steps);
        state.set("normal", self.normal);
        state.set("alarmed", self.alarmed);
        state.set_array("recent", self.recent.clone());
        state.set_array("averages", self.averages.clone());
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        self.steps = state.get_count("steps")?;
        self.normal = state.get("normal")?;
        self.alarmed = state.get::<Option<bool>>("alarmed")?.unwrap_or(false);
        self.recent = state.array("recent")?.into();
        self.averages = state.array("averages")?.into();
        ensure!(
            self.recent.iter().chain(&self.averages).all(|score| score.abs() <= MAX_SCORE)
                && self
                    .normal
                    .is_none_or(|(_, deviation)| deviation >= self.config.least_deviation),
            "a stored anomaly score is out of range"
        );
        Ok(())
    }
}
