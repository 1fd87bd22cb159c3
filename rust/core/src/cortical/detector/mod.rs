//! Anomaly detection on a stream of numbers: several temporal memories, each with its own view.

mod alarm;
mod range;
mod view;

use alarm::Alarm;
pub use alarm::AlarmConfig;
use serde::{Deserialize, Serialize};
pub use view::{Context, ViewConfig};
use view::{Past, View};

use super::{Model, ensure_counts};
use crate::state::State;
use crate::{Result, ensure};

/// A limit on memory, since each view has a temporal memory.
const MAX_VIEWS: u32 = 32;
/// A limit on the rows that are remembered.
const MAX_HISTORY: u32 = 1 << 20;
/// Values up to this size can be summed and subtracted.
const MAX_MAGNITUDE: f64 = 1e300;

/// The settings of an [`AnomalyDetector`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DetectorConfig {
    /// The lowest value that is expected, if it is known.
    pub minimum: Option<f64>,
    /// The highest value that is expected, if it is known.
    pub maximum: Option<f64>,
    /// The detector remembers at least this many rows, and fewer than twice as many.
    pub history: u32,
    /// The memories.
    pub views: Vec<ViewConfig>,
    /// The rules that turn their surprise into a score.
    pub alarm: AlarmConfig,
}

impl Default for DetectorConfig {
    fn default() -> Self {
        let view = |context, span, levels, active_bits, threshold, weight| ViewConfig {
            context,
            span,
            levels,
            active_bits,
            threshold,
            weight,
        };
        let views = vec![
            view(Context::Sequence, 1, 24, 8, 4, 2.0),
            view(Context::Clock, 1, 64, 8, 1, 2.0),
            view(Context::Clock, 1, 64, 16, 1, 1.0),
            view(Context::Earlier, 24, 64, 8, 6, 4.0),
            view(Context::Earlier, 32, 40, 8, 6, 4.0),
            view(Context::Earlier, 48, 40, 8, 6, 1.0),
        ];
        Self { minimum: None, maximum: None, history: 16_384, views, alarm: AlarmConfig::default() }
    }
}

/// What the detector makes of one row. Both numbers go from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Verdict {
    /// The weighted share of the memories' columns that was not predicted.
    pub surprise: f64,
    /// How much that deserves an alarm; one half is the usual threshold.
    pub score: f64,
}

/// Scores each row of a stream from the rows before it.
///
/// The encoders divide a range into levels. When a value falls outside it, or old rows are
/// dropped, the range is fitted again and the memories learn the remembered rows anew.
/// A sentinel, far from all other values, does not widen the range, and is not learned.
#[derive(Debug, Clone)]
pub struct AnomalyDetector {
    config: DetectorConfig,
    views: Vec<View>,
    alarm: Alarm,
    range: Option<(f64, f64)>,
    seconds: Vec<f64>,
    values: Vec<f64>,
    /// Those of `values` that are no sentinels.
    learned: Vec<f64>,
}

impl AnomalyDetector {
    /// Fails on a row that [`Self::step`] would refuse.
    pub fn check(seconds: f64, value: f64) -> Result<()> {
        ensure!(!seconds.is_infinite(), "expected a finite time");
        ensure!(
            value.is_nan() || value.abs() <= MAX_MAGNITUDE,
            "expected a value within ±{MAX_MAGNITUDE:e}, got {value:e}"
        );
        Ok(())
    }

    /// Takes a moment, in seconds on the local clock, and its value.
    ///
    /// A value of NaN is missing: it scores zero and changes nothing. A time of NaN is midnight.
    pub fn step(&mut self, seconds: f64, value: f64) -> Result<Verdict> {
        Self::check(seconds, value)?;
        if value.is_nan() {
            return Ok(Verdict::default());
        }
        let history = self.config.history as usize;
        if self.values.len() + 1 >= 2 * history {
            self.seconds.drain(..self.seconds.len() - history);
            self.values.drain(..self.values.len() - history);
            self.range = None;
        }
        let expected = self.range.is_some_and(|range| holds(range, value)) || self.remembers(value);
        let range = match self.range {
            Some(range) if expected && !self.hides_sentinel(range) => range,
            _ => self.refit(value)?,
        };
        self.seconds.push(if seconds.is_nan() { 0.0 } else { seconds });
        self.values.push(value);
        let surprise = self.learn(self.values.len() - 1, range)?;
        // The memories see no sentinel, yet one that is new, or is now an outage, is news.
        let is_news = !holds(range, value) && self.lasts_longer_than_ever(value);
        let surprise = if is_news { 1.0 } else { surprise };
        Ok(Verdict { surprise, score: self.alarm.score(surprise, &self.config.alarm) })
    }

    /// The time and the value of the last row that had a value.
    pub fn last_row(&self) -> Option<(f64, f64)> {
        self.seconds.last().copied().zip(self.values.last().copied())
    }

    /// Whether every row so far has scored zero because it came too early.
    pub fn warming_up(&self) -> bool {
        self.alarm.warming_up(&self.config.alarm)
    }

    fn learn(&mut self, row: usize, range: (f64, f64)) -> Result<f64> {
        if !holds(range, self.values[row]) {
            return Ok(0.0);
        }
        self.learned.push(self.values[row]);
        let past = Past { values: &self.learned, seconds: self.seconds[row], range };
        let (mut surprise, mut total) = (0.0, 0.0);
        for (view, config) in self.views.iter_mut().zip(&self.config.views) {
            surprise += config.weight * view.step(past)?;
            total += config.weight;
        }
        Ok(surprise / total)
    }

    fn remembers(&self, value: f64) -> bool {
        self.values.iter().rev().any(|&old| old == value)
    }

    /// Whether the last row makes its run of `value` the longest since the warm-up.
    fn lasts_longer_than_ever(&self, value: f64) -> bool {
        let count = self.alarm.rows_since_warm_up(&self.config.alarm).min(self.values.len());
        let mut runs = self.values[self.values.len() - count..].rsplit(|&old| old != value);
        let present = runs.next().map_or(0, <[f64]>::len);
        runs.try_fold(0, |longest, run| (run.len() < present).then_some(run.len().max(longest)))
            .is_some_and(|longest| longest + 1 == present)
    }

    /// Whether `range` holds a sentinel, as it does if that came before the stream showed its span.
    fn hides_sentinel(&self, range: (f64, f64)) -> bool {
        // Looking takes a sort, so it is done ever less often.
        self.values.len().is_power_of_two() && {
            let fitted = range::fit(self.values.clone(), self.stated());
            self.values.iter().any(|&value| holds(range, value) && !holds(fitted, value))
        }
    }

    fn stated(&self) -> range::Stated {
        (self.config.minimum, self.config.maximum)
    }

    /// Chooses a range for `value` and all that is remembered, and learns those rows anew.
    fn refit(&mut self, value: f64) -> Result<(f64, f64)> {
        let range = range::fit([&self.values[..], &[value]].concat(), self.stated());
        self.range = Some(range);
        self.learned.clear();
        self.views = self.config.views.iter().map(View::new).collect::<Result<_>>()?;
        (0..self.values.len()).try_for_each(|row| self.learn(row, range).map(drop))?;
        Ok(range)
    }
}

fn holds((low, high): (f64, f64), value: f64) -> bool {
    (low..=high).contains(&value)
}

impl Model for AnomalyDetector {
    type Config = DetectorConfig;

    fn new(config: DetectorConfig) -> Result<Self> {
        config.minimum.iter().chain(&config.maximum).try_for_each(|&end| Self::check(0.0, end))?;
        if let (Some(minimum), Some(maximum)) = (config.minimum, config.maximum) {
            ensure!(minimum <= maximum, "the minimum, {minimum}, is above the maximum, {maximum}");
        }
        ensure_counts(MAX_HISTORY, &[("history", config.history)])?;
        ensure_counts(MAX_VIEWS, &[("the number of views", config.views.len() as u32)])?;
        config.alarm.validate()?;
        let views = config.views.iter().map(View::new).collect::<Result<_>>()?;
        let (seconds, values, learned) = Default::default();
        Ok(Self { config, views, alarm: Alarm::default(), range: None, seconds, values, learned })
    }

    fn config(&self) -> &DetectorConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        state.set("alarm", &self.alarm);
        state.set("range", self.range);
        state.set_array("seconds", self.seconds.clone());
        state.set_array("values", self.values.clone());
        for (i, view) in self.views.iter().enumerate() {
            state.set_part(&format!("view{i}"), &view.memory);
        }
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        self.alarm = state.get("alarm")?;
        self.range = state.get("range")?;
        self.values = state.array("values")?;
        self.seconds = state.array_of("seconds", self.values.len())?;
        let ordered = self.range.map_or(self.values.is_empty(), |(low, high)| low <= high);
        ensure!(
            ordered
                && self.values.iter().all(|value| value.abs() <= MAX_MAGNITUDE)
                && self.seconds.iter().all(|seconds| seconds.is_finite()),
            "the detector's history is out of range"
        );
        let in_range = |&value: &f64| self.range.is_some_and(|range| holds(range, value));
        self.learned = self.values.iter().copied().filter(in_range).collect();
        let mut views = self.views.iter_mut().enumerate();
        views.try_for_each(|(i, view)| view.memory.read(&mut state.part(&format!("view{i}"))))
    }
}
