//! The spatial pooler (Cui, Ahmad & Hawkins 2017).

mod config;
mod grid;
mod inhibition;
mod stored;
mod synapses;
#[cfg(test)]
mod tests;
mod wiring;

pub use config::PoolerConfig;
use serde::{Deserialize, Serialize};
use synapses::{BLOCK, Pool, Synapses};

use super::Sdr;
use crate::simd::vectorised;
use crate::{Backend, Result, ensure};

/// Boost factors stay below this, so that scores stay finite.
const MAX_BOOST: f32 = 1e18;

/// A number that the pooler keeps for each column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnStatistic {
    /// What its overlap is multiplied by.
    Boost,
    /// How often it has won lately.
    ActiveDuty,
    /// How often it has been stimulated lately.
    OverlapDuty,
    /// The overlap duty under which it is starved.
    MinOverlapDuty,
    /// Its boosted overlap on the last step, with what persisted from earlier ones.
    Score,
}

/// Maps inputs to a few active columns, so that similar inputs share columns.
#[derive(Debug, Clone)]
pub struct SpatialPooler {
    config: PoolerConfig,
    synapses: Synapses,
    /// Indexed by [`ColumnStatistic`].
    statistics: [Vec<f32>; 5],
    overlaps: Vec<u16>,
    /// How far a column's rivals reach under local inhibition. Learning keeps it up to date.
    pub inhibition_radius: u32,
    /// How many steps have been taken.
    pub steps: u64,
    /// How many of them learned.
    pub learning_steps: u64,
}

impl SpatialPooler {
    /// A pooler with random synapses.
    pub fn new(config: PoolerConfig) -> Result<Self> {
        let mut pooler = Self::unwired(config)?;
        pooler.config.wire(&mut pooler.synapses)?;
        pooler.inhibition_radius = pooler.config.inhibition_radius(&pooler.synapses);
        Ok(pooler)
    }

    fn unwired(config: PoolerConfig) -> Result<Self> {
        config.validate()?;
        let (inputs, columns) = (config.inputs().len(), config.columns().len());
        Ok(Self {
            synapses: Synapses::new(inputs, columns, config.connected_permanence as f32),
            statistics: [1.0, 0.0, 0.0, 0.0, 0.0].map(|value| vec![value; columns]),
            overlaps: vec![0; columns],
            inhibition_radius: 0,
            steps: 0,
            learning_steps: 0,
            config,
        })
    }

    /// Changes the settings. Synapses stay as they are.
    pub fn configure(&mut self, config: PoolerConfig) -> Result<()> {
        config.validate()?;
        let fixed = |c: &PoolerConfig| {
            (c.input_shape.clone(), c.column_shape.clone(), c.connected_permanence)
        };
        ensure!(
            fixed(&config) == fixed(&self.config),
            "shapes and connected_permanence cannot change"
        );
        let old = std::mem::replace(&mut self.config, config);
        if old.boost_strength != self.config.boost_strength {
            self.update_boosts();
        }
        if old.global_inhibition != self.config.global_inhibition {
            self.inhibition_radius = self.config.inhibition_radius(&self.synapses);
        }
        Ok(())
    }

    /// How many bits an input has.
    pub fn input_size(&self) -> u32 {
        self.config.inputs().len() as u32
    }

    /// How many columns there are.
    pub fn columns(&self) -> u32 {
        self.overlaps.len() as u32
    }

    /// The columns that `input` activates.
    pub fn step(&mut self, input: &Sdr, learn: bool) -> Result<Sdr> {
        input.ensure_size(self.input_size(), "the pooler's input")?;
        self.overlaps = self.synapses.overlaps(input.active());
        let winners = self.compete();
        self.steps = self.steps.saturating_add(1);
        if learn {
            self.learning_steps = self.learning_steps.saturating_add(1);
            self.adapt(input, &winners);
            self.keep_columns_in_use(&winners);
        }
        Ok(Sdr::from_sorted(self.columns(), winners))
    }

    /// Forgets the scores that persist, as at the start of a new sequence.
    pub fn reset(&mut self) {
        self.statistics[ColumnStatistic::Score as usize].fill(0.0);
    }

    fn compete(&mut self) -> Vec<u32> {
        let config = &self.config;
        let [boosts, .., scores] = &mut self.statistics;
        let (kept, threshold) = (config.persistence as f32, config.stimulus_threshold as f32);
        let entries = scores.iter_mut().zip(&self.overlaps).zip(&*boosts);
        let entries = Vec::from_iter(entries.map(|((score, &overlap), boost)| {
            *score = f32::from(overlap) * boost + decayed(*score, kept);
            if f32::from(overlap) >= threshold { *score } else { -1.0 }
        }));
        if config.global_inhibition {
            return inhibition::global(&entries, config.winners_among(entries.len()));
        }
        let (grid, radius) = (config.columns(), self.inhibition_radius as usize);
        let winners = |area| config.winners_among(area);
        if config.shuffle_ties {
            let rank = |(column, &score)| inhibition::rank(column, score).to_bits() as i64;
            inhibition::local(entries.iter().enumerate().map(rank).collect(), grid, radius, winners)
        } else {
            let keys = entries.into_iter().map(|score| score.to_bits() as i32);
            inhibition::local(keys.collect(), grid, radius, winners)
        }
    }

    fn adapt(&mut self, input: &Sdr, winners: &[u32]) {
        let blocks = (input.size() as usize).div_ceil(BLOCK);
        let mut changes = vec![[-self.config.decrement as f32; BLOCK]; blocks];
        for &bit in input.active() {
            changes.as_flattened_mut()[bit as usize] = self.config.increment as f32;
        }
        // The same sums in wider registers, so every back end gives the same permanences.
        vectorised!(Backend::current(), |_simd| {
            for &column in winners {
                self.synapses.adapt(column as usize, |block| &changes[block]);
            }
        });
    }

    /// Homeostasis: boosts columns that seldom win and strengthens those that are starved.
    fn keep_columns_in_use(&mut self, winners: &[u32]) {
        let rate = 1.0 / self.learning_steps.min(self.config.duty_period.into()) as f32;
        let stimulus = self.config.stimulus_threshold.max(1);
        let [_, active_duty, overlap_duty, min_duty, _] = &mut self.statistics;
        active_duty.iter_mut().for_each(|duty| *duty = decayed(*duty, 1.0 - rate));
        winners.iter().for_each(|&column| active_duty[column as usize] += rate);
        let mut any_starved = false;
        for ((duty, &overlap), least) in overlap_duty.iter_mut().zip(&self.overlaps).zip(&*min_duty)
        {
            let gain = if u32::from(overlap) >= stimulus { rate } else { 0.0 };
            *duty = decayed(*duty, 1.0 - rate) + gain;
            any_starved |= *duty < *least;
        }
        if any_starved {
            for column in (0..min_duty.len()).filter(|&c| overlap_duty[c] < min_duty[c]) {
                self.synapses.raise(column, self.config.starved_increment as f32);
            }
        }
        if self.config.boost_strength > 0.0 {
            self.update_boosts();
        }
        if self.learning_steps.is_multiple_of(self.config.update_period.into()) {
            self.inhibition_radius = self.config.inhibition_radius(&self.synapses);
            self.update_starvation_limits();
        }
    }

    fn update_boosts(&mut self) {
        let config = &self.config;
        let [boosts, duties, ..] = &mut self.statistics;
        let targets = if config.global_inhibition {
            vec![config.winners_among(duties.len()) as f32 / duties.len() as f32; duties.len()]
        } else {
            config.columns().local_means(duties, self.inhibition_radius as usize)
        };
        for ((boost, duty), target) in boosts.iter_mut().zip(&*duties).zip(targets) {
            *boost = exp(config.boost_strength as f32 * (target - duty));
        }
    }

    fn update_starvation_limits(&mut self) {
        let [_, _, duties, limits, _] = &mut self.statistics;
        // Duties are not negative, so their bits have their order, and integers compare in bulk.
        let highest = |duties: &[f32]| duties.iter().map(|duty| duty.to_bits()).fold(0, u32::max);
        let limit = |best| f32::from_bits(best) * self.config.starved_below as f32;
        if self.config.global_inhibition {
            return limits.fill(limit(highest(duties)));
        }
        for (column, of_column) in limits.iter_mut().enumerate() {
            let (mut best, radius) = (0, self.inhibition_radius as usize);
            self.config
                .columns()
                .runs(column, radius, |run| best = best.max(highest(&duties[run])));
            *of_column = limit(best);
        }
    }

    /// How many active inputs each column was connected to on the last step.
    pub fn overlaps(&self) -> &[u16] {
        &self.overlaps
    }

    /// One value for each column.
    pub fn statistic(&self, which: ColumnStatistic) -> &[f32] {
        &self.statistics[which as usize]
    }

    /// Replaces one value for each column.
    pub fn set_statistic(&mut self, which: ColumnStatistic, values: &[f32]) -> Result<()> {
        let columns = self.overlaps.len();
        ensure!(values.len() == columns, "expected {columns} values, got {}", values.len());
        let most = if which == ColumnStatistic::Score { f32::MAX } else { MAX_BOOST };
        for value in values {
            ensure!(
                (0.0..=most).contains(value),
                "expected values from 0 to {most:e}, got {value}"
            );
        }
        // Negative zero would break the comparisons of bits.
        self.statistics[which as usize] = values.iter().map(|value| value.abs()).collect();
        Ok(())
    }

    /// How many connected synapses each column has.
    pub fn connected_counts(&self) -> Vec<u32> {
        self.synapses.pools().iter().map(Pool::connected_count).collect()
    }

    /// The input and the permanence of each of a column's synapses, by rising input.
    pub fn synapses(&self, column: usize) -> Result<impl Iterator<Item = (u32, f32)>> {
        self.ensure_column(column)?;
        Ok(self.synapses.pools()[column].synapses())
    }

    /// The permanence of a column's synapse from `input`, if it has one.
    pub fn permanence(&self, column: usize, input: u32) -> Option<f32> {
        self.synapses.pools().get(column)?.permanence(input)
    }

    /// How many synapses there are, connected or not.
    pub fn synapse_count(&self) -> usize {
        self.synapses.pools().iter().map(|pool| pool.synapses().count()).sum()
    }

    /// Replaces a column's synapses: one permanence for each active bit of `inputs`.
    pub fn set_synapses(&mut self, column: usize, inputs: &Sdr, permanences: &[f32]) -> Result<()> {
        self.ensure_column(column)?;
        inputs.ensure_size(self.input_size(), "a column's inputs")?;
        let (count, given) = (inputs.active().len(), permanences.len());
        ensure!(count == given, "expected {count} permanences, got {given}");
        ensure!(permanences.iter().all(|p| (0.0..=1.0).contains(p)), "permanences go from 0 to 1");
        let synapses =
            Vec::from_iter(inputs.active().iter().copied().zip(permanences.iter().copied()));
        self.synapses.replace(column, Pool::new(&synapses));
        Ok(())
    }

    fn ensure_column(&self, column: usize) -> Result<()> {
        let columns = self.overlaps.len();
        ensure!(column < columns, "there are {columns} columns, so no column {column}");
        Ok(())
    }
}

/// `value * kept`, but zero before it becomes subnormal, which some CPUs are slow to multiply.
fn decayed(value: f32, kept: f32) -> f32 {
    if value < 1e-30 { 0.0 } else { value * kept }
}

/// e to the `x`, to three digits and under [`MAX_BOOST`]. Unlike the system's, it vectorises and
/// is the same on every platform.
fn exp(x: f32) -> f32 {
    let y = x.clamp(-41.0, 41.0) / 64.0;
    let series = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let root = series.iter().fold(1.0 / 720.0, |sum, term| sum * y + term);
    (0..6).fold(root, |power, _| power * power)
}
