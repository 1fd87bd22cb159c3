//! From surprise to a score that reports each event once.

use serde::{Deserialize, Serialize};

use crate::{Result, ensure};

/// The settings of the rules that turn surprise into a score.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AlarmConfig {
    /// How many rows at the start score zero, while everything is new.
    pub warm_up: u32,
    /// For how many rows after a peak of surprise only a higher one scores.
    pub hold: u32,
    /// The surprise that scores one half.
    pub midpoint: f64,
}

impl Default for AlarmConfig {
    fn default() -> Self {
        Self { warm_up: 150, hold: 100, midpoint: 0.08 }
    }
}

impl AlarmConfig {
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(self.midpoint > 0.0, "midpoint must be above 0, got {}", self.midpoint);
        Ok(())
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Alarm {
    rows: u64,
    peak: f64,
    since_peak: u32,
}

impl Alarm {
    pub fn warming_up(&self, config: &AlarmConfig) -> bool {
        self.rows <= config.warm_up.into()
    }

    /// With the row that is about to be scored.
    pub fn rows_since_warm_up(&self, config: &AlarmConfig) -> usize {
        self.rows.saturating_add(1).saturating_sub(config.warm_up.into()) as usize
    }

    pub fn score(&mut self, surprise: f64, config: &AlarmConfig) -> f64 {
        self.rows = self.rows.saturating_add(1);
        self.since_peak = self.since_peak.saturating_add(1);
        if self.since_peak > config.hold {
            self.peak = 0.0;
        }
        if surprise <= self.peak {
            return 0.0;
        }
        (self.peak, self.since_peak) = (surprise, 0);
        if self.warming_up(config) { 0.0 } else { surprise / (surprise + config.midpoint) }
    }
}
