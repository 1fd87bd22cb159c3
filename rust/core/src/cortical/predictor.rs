//! Predicting the class that comes some steps later.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Classifier, ClassifierConfig, Model, Sdr};
use crate::state::State;
use crate::{Result, ensure};

/// A limit on memory, since each horizon has a classifier.
const MAX_HORIZONS: usize = 4096;
/// The most probabilities in one answer, which all the horizons share.
const MAX_PROBABILITIES: usize = 1 << 26;

/// The settings of a [`Predictor`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PredictorConfig {
    /// How many steps ahead to predict. Zero is the present step.
    pub steps: Vec<u32>,
    /// How far one example moves the weights.
    pub learning_rate: f64,
}

/// One [`Classifier`] for each number of steps ahead.
#[derive(Debug, Clone)]
pub struct Predictor {
    config: PredictorConfig,
    classifiers: Vec<Classifier>,
    /// The patterns that still await a class, with their record numbers, oldest first.
    history: VecDeque<(u64, Sdr)>,
}

impl Predictor {
    /// How many classes there are: one more than the highest that has been learned.
    pub fn classes(&self) -> usize {
        self.classifiers.iter().map(Classifier::classes).max().unwrap_or(0)
    }

    /// For each of the steps, the probability of each class.
    pub fn infer(&self, pattern: &Sdr) -> Result<Vec<Vec<f64>>> {
        self.classifiers.iter().map(|classifier| classifier.infer(pattern)).collect()
    }

    /// Fails on an example that [`Self::learn`] would refuse.
    pub fn check(&self, pattern: &Sdr, classes: &[u32]) -> Result<()> {
        if let Some((_, last)) = self.history.back() {
            pattern.ensure_size(last.size(), "the pattern")?;
        }
        self.classifiers.iter().try_for_each(|classifier| classifier.check(pattern, classes))?;
        self.ensure_room(classes.iter().max().map_or(0, |&highest| highest as usize + 1))
    }

    fn ensure_room(&self, classes: usize) -> Result<()> {
        let most = MAX_PROBABILITIES / self.classifiers.len();
        ensure!(classes <= most, "with this many steps there are at most {most} classes");
        Ok(())
    }

    /// Takes the next pattern and its classes, and teaches those to the patterns before it.
    ///
    /// `record` numbers the step, so that gaps can be left. It is the next one by default.
    pub fn learn(&mut self, pattern: &Sdr, classes: &[u32], record: Option<u64>) -> Result<()> {
        self.check(pattern, classes)?;
        let last = self.history.back().map(|&(last, _)| last);
        let record = record.unwrap_or(last.map_or(0, |last| last.saturating_add(1)));
        if let Some(last) = last {
            ensure!(record >= last, "record numbers must not fall: {record} came after {last}");
        }
        if last == Some(record) {
            self.history.pop_back();
        }
        self.history.push_back((record, pattern.clone()));
        let longest = self.config.steps.iter().copied().max().unwrap_or(0);
        self.history
            .drain(..self.history.partition_point(|(then, _)| record - then > longest.into()));
        for (&steps, classifier) in self.config.steps.iter().zip(&mut self.classifiers) {
            if let Some(then) = record.checked_sub(steps.into())
                && let Ok(place) = self.history.binary_search_by_key(&then, |&(then, _)| then)
            {
                classifier.learn(&self.history[place].1, classes)?;
            }
        }
        Ok(())
    }

    /// Ends a sequence: earlier patterns learn nothing from later classes.
    pub fn reset(&mut self) {
        self.history.clear();
    }
}

impl Model for Predictor {
    type Config = PredictorConfig;

    fn new(config: PredictorConfig) -> Result<Self> {
        let count = config.steps.len();
        ensure!(
            (1..=MAX_HORIZONS).contains(&count),
            "expected 1 to {MAX_HORIZONS} steps, got {count}"
        );
        let classifier = Classifier::new(ClassifierConfig { learning_rate: config.learning_rate })?;
        Ok(Self { config, classifiers: vec![classifier; count], history: VecDeque::new() })
    }

    fn config(&self) -> &PredictorConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        for (i, classifier) in self.classifiers.iter().enumerate() {
            state.set_part(&format!("classifier{i}"), classifier);
        }
        let patterns = || self.history.iter().map(|(_, pattern)| pattern);
        state.set("pattern_size", patterns().next().map_or(0, Sdr::size));
        state.set_array("records", self.history.iter().map(|&(record, _)| record));
        state.set_array("bit_counts", patterns().map(|pattern| pattern.active().len() as u32));
        state.set_array("bits", patterns().flat_map(Sdr::active).copied());
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        for (i, classifier) in self.classifiers.iter_mut().enumerate() {
            classifier.read(&mut state.part(&format!("classifier{i}")))?;
        }
        self.ensure_room(self.classes())?;
        let (size, records) = (state.get("pattern_size")?, state.array::<u64>("records")?);
        ensure!(records.is_sorted_by(|a, b| a < b), "record numbers must rise");
        let counts = state.array_of("bit_counts", records.len())?;
        for (record, bits) in records.into_iter().zip(state.rows("bits", &counts)?) {
            self.history.push_back((record, Sdr::new(size, bits)?));
        }
        Ok(())
    }
}
