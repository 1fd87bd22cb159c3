//! How long elements last, and how fast a sequence is being played.
//!
//! Durations are kept as logarithms, so that another tempo only adds a constant to them.

use serde::{Deserialize, Serialize};

/// The variance of a duration that has always been the same.
const JITTER: f64 = 0.05 * 0.05;
/// How much variance the pace gains with each element.
const DRIFT: f64 = 0.03 * 0.03;
/// The chance of a duration that has nothing to do with the one learned, and its density.
const STRAY: (f64, f64) = (0.02, 0.25);
/// A timing follows about this many of its latest durations.
const REMEMBERED: f32 = 64.0;

/// The running mean and variance of the logarithm of a duration.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Timing {
    pub count: f32,
    pub mean: f32,
    pub variance: f32,
}

/// A Kalman filter's belief in the logarithm of how much longer elements last than they did.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Pace {
    pub mean: f64,
    pub variance: f64,
}

impl Timing {
    pub fn add(&mut self, log_duration: f32) {
        self.count = (self.count + 1.0).min(REMEMBERED);
        let (error, rate) = (log_duration - self.mean, 1.0 / self.count);
        self.mean += rate * error;
        self.variance = (1.0 - rate) * (self.variance + rate * error * error);
    }
}

impl Default for Pace {
    fn default() -> Self {
        Self { mean: 0.0, variance: 9.0 }
    }
}

impl Pace {
    /// Takes in how long an element lasted, and returns the likelihood of that.
    pub fn observe(&mut self, usual: Option<Timing>, duration: f64) -> f64 {
        let Some(usual) = usual else { return STRAY.1 };
        let error = duration.ln() - f64::from(usual.mean) - self.mean;
        let prior = self.variance + DRIFT;
        let variance = prior + f64::from(usual.variance) + JITTER;
        let density =
            (-0.5 * error * error / variance).exp() / (std::f64::consts::TAU * variance).sqrt();
        let likelihood = (1.0 - STRAY.0) * density + STRAY.0 * STRAY.1;
        // One stray duration leaves the pace alone, but widens it so that a second one moves it.
        let (trust, gain) = ((1.0 - STRAY.0) * density / likelihood, prior / variance);
        let (trust, doubt) = if trust > 0.5 { (1.0, 0.0) } else { (0.0, error * error) };
        self.mean += trust * gain * error;
        self.variance = prior * (1.0 - trust * gain) + doubt;
        likelihood
    }

    /// How long an element lasts at this pace.
    pub fn stretch(&self, usual: Timing) -> f64 {
        (f64::from(usual.mean) + self.mean).exp()
    }
}
