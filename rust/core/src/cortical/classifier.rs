//! The SDR classifier (Cui, Ahmad & Hawkins 2016): online softmax regression on active bits.

use serde::{Deserialize, Serialize};

use super::{Model, Sdr};
use crate::simd::{Floats, LANES, Simd, flat, flat_mut, vectorised};
use crate::state::State;
use crate::{Backend, Result, ensure};

/// A limit on memory, since each active bit has a weight for each class.
const MAX_CLASSES: usize = 1 << 20;
/// The most input bits times classes. Only bits that have been active take memory.
const MAX_WEIGHTS: usize = 1 << 29;
/// As many as a temporal memory can have cells.
const MAX_INPUTS: u32 = 1 << 25;
/// A limit on the learning rate, far above any that is of use.
const MAX_RATE: f64 = 1e6;
/// How many vectors of sums stay in registers.
const AT_ONCE: usize = 4;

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
    /// Each input bit's weights, for the classes that were known when it last learned, and
    /// zeros to the end of a vector.
    weights: Vec<Vec<Floats>>,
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
        let rows = pattern.active().iter().map(|&bit| &self.weights[bit as usize][..]);
        let rows = Vec::from_iter(rows);
        let mut sums = Vec::with_capacity(self.classes.div_ceil(LANES) + AT_ONCE);
        // The same sums in wider registers, so every back end gives the same results.
        vectorised!(Backend::current(), |simd| {
            for first in (0..self.classes.div_ceil(LANES)).step_by(AT_ONCE) {
                sums.extend(sum_of_rows(simd, &rows, first));
            }
        });
        let sums = &flat(&sums)[..self.classes];
        let highest = sums.iter().copied().fold(f32::MIN, f32::max);
        let mut odds = Vec::from_iter(sums.iter().map(|sum| f64::from(libm::expf(sum - highest))));
        let total: f64 = odds.iter().sum();
        odds.iter_mut().for_each(|odds| *odds /= total);
        Ok(odds)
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
        let changes = padded(excess.iter().map(|excess| change(excess) as f32));
        vectorised!(Backend::current(), |simd| {
            for &bit in pattern.active() {
                let weights = &mut self.weights[bit as usize];
                if weights.len() < changes.len() {
                    weights.resize(changes.len(), Floats::default());
                }
                for (weight, change) in weights.iter_mut().zip(&changes) {
                    *weight = simd.floats(simd.add(simd.load(weight), simd.load(change)));
                }
            }
        });
        Ok(())
    }
}

/// The sums of the rows' vectors from `first` on. A row that is too short adds nothing.
#[inline(always)]
fn sum_of_rows(simd: impl Simd, rows: &[&[Floats]], first: usize) -> [Floats; AT_ONCE] {
    let mut sums = [simd.splat(0.0); AT_ONCE];
    for row in rows {
        for (place, sum) in sums.iter_mut().enumerate() {
            if let Some(weights) = row.get(first + place) {
                *sum = simd.add(*sum, simd.load(weights));
            }
        }
    }
    let mut floats = [Floats::default(); AT_ONCE];
    for (floats, sum) in floats.iter_mut().zip(sums) {
        *floats = simd.floats(sum);
    }
    floats
}

fn padded(values: impl ExactSizeIterator<Item = f32>) -> Vec<Floats> {
    let mut vectors = vec![Floats::default(); values.len().div_ceil(LANES)];
    flat_mut(&mut vectors).iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
    vectors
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
        let rows = || self.weights.iter().map(|row| flat(row).iter().copied().take(self.classes));
        state.set_array("weight_counts", rows().map(|row| row.len() as u32));
        state.set_array("weights", rows().flatten());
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
        let rows = state.rows::<f32>("weights", &counts)?;
        ensure!(rows.iter().flatten().all(|w| w.abs() < 1e30), "a weight is out of range");
        self.weights = rows.into_iter().map(|row| padded(row.into_iter())).collect();
        self.classes = classes as usize;
        Ok(())
    }
}
