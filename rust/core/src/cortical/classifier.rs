//! The SDR classifier (Cui, Ahmad & Hawkins 2016): online softmax regression on active bits.

use serde::{Deserialize, Serialize};

use super::{Model, Sdr};
use crate::state::State;
use crate::{Result, ensure};

/// A limit on memory, since each active bit has a weight for each class.
const MAX_CLASSES: usize = 1 << 20;
/// The most input bits times classes. Only bits that have been active take memory.
const MAX_WEIGHTS: usize = 1 << 29;
/// As many as a temporal memory can have cells.
const MAX_INPUTS: u32 = 1 << 25;
/// A limit on the learning rate, far above any that is of use.
const MAX_RATE: f64 = 1e6;

/// The settings of a [`Classifier`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClassifierConfig {
    /// How far one example moves the weights.
    pub learning_rate: f64,
}

/// Gives the probability of each class, numbered from zero, for an SDR.
#[derive(Debug, Clone)]
pub struct Classifier {
    config: ClassifierConfig,
    classes: usize,
    /// Each input bit's weights, for the classes that were known when it last learned.
    weights: Vec<Vec<f32>>,
}

impl Classifier {
    /// How many classes there are: one more than the highest that has been learned.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The probability of each class; none before anything has been learned.
    pub fn infer(&self, pattern: &Sdr) -> Result<Vec<f64>> {
        if self.classes == 0 {
            return Ok(Vec::new());
        }
        self.check(pattern, &[0])?;
        let mut sums = vec![0.0f32; self.classes];
        for &bit in pattern.active() {
            sums.iter_mut()
                .zip(&self.weights[bit as usize])
                .for_each(|(sum, weight)| *sum += weight);
        }
        let highest = sums.iter().copied().fold(f32::MIN, f32::max);
        let odds = Vec::from_iter(sums.iter().map(|sum| f64::from(libm::expf(sum - highest))));
        let total: f64 = odds.iter().sum();
        Ok(odds.into_iter().map(|odds| odds / total).collect())
    }

    /// Fails on an example that [`Self::learn`] would refuse.
    pub fn check(&self, pattern: &Sdr, classes: &[u32]) -> Result<()> {
        let inputs = pattern.size();
        ensure!(
            (1..=MAX_INPUTS).contains(&inputs),
            "a pattern has 1 to {MAX_INPUTS} bits, got {inputs}"
        );
        if self.classes > 0 {
            pattern.ensure_size(self.weights.len() as u32, "the pattern")?;
        }
        ensure!(!classes.is_empty(), "expected at least one class");
        let limit = MAX_CLASSES.min(MAX_WEIGHTS / inputs as usize);
        for &class in classes {
            ensure!(
                (class as usize) < limit,
                "classes for patterns of {inputs} bits must be below {limit}, got {class}: number \
                 them from zero"
            );
        }
        Ok(())
    }

    /// Learns that `pattern` belongs to `classes`, in equal shares. A class may repeat.
    pub fn learn(&mut self, pattern: &Sdr, classes: &[u32]) -> Result<()> {
        self.check(pattern, classes)?;
        self.weights.resize(pattern.size() as usize, Vec::new());
        self.classes =
            classes.iter().fold(self.classes, |count, &class| count.max(class as usize + 1));
        let mut excess = self.infer(pattern)?;
        classes.iter().for_each(|&class| excess[class as usize] -= 1.0 / classes.len() as f64);
        // Changes too small to matter are dropped before they become subnormal, and slow.
        let change = |excess: &f64| {
            if excess.abs() < 1e-20 { 0.0 } else { -excess * self.config.learning_rate }
        };
        let changes = Vec::from_iter(excess.iter().map(|excess| change(excess) as f32));
        for &bit in pattern.active() {
            let weights = &mut self.weights[bit as usize];
            weights.resize(self.classes, 0.0);
            weights.iter_mut().zip(&changes).for_each(|(weight, change)| *weight += change);
        }
        Ok(())
    }
}

impl Model for Classifier {
    type Config = ClassifierConfig;

    fn new(config: ClassifierConfig) -> Result<Self> {
        let rate = config.learning_rate;
        ensure!(
            rate > 0.0 && rate <= MAX_RATE,
            "the learning rate must be above 0 and at most {MAX_RATE}, got {rate}"
        );
        Ok(Self { config, classes: 0, weights: Vec::new() })
    }

    fn config(&self) -> &ClassifierConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        state.set("classes", self.classes);
        state.set_array("weight_counts", self.weights.iter().map(|row| row.len() as u32));
        state.set_array("weights", self.weights.concat());
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        let classes: u32 = state.get("classes")?;
        let counts = state.array("weight_counts")?;
        if let Some(last) = classes.checked_sub(1) {
            self.check(&Sdr::empty(counts.len() as u32), &[last])?;
        }
        ensure!(
            counts.iter().all(|&count| count <= classes),
            "there are weights for unknown classes"
        );
        self.weights = state.rows("weights", &counts)?;
        ensure!(self.weights.iter().flatten().all(|w| w.abs() < 1e30), "a weight is out of range");
        self.classes = classes as usize;
        Ok(())
    }
}
