//! The spatial pooler's settings and their limits.

use serde::{Deserialize, Serialize};

use crate::cortical::{ensure_counts, ensure_fractions};
use crate::{Result, ensure};

pub(super) const MAX_AXES: usize = 8;
/// The most inputs, and the most columns.
pub(super) const MAX_UNITS: u64 = 1 << 24;
/// Each pair of an input and a column takes one bit.
const MAX_PAIRS: u64 = 1 << 33;

/// The settings of a [`super::SpatialPooler`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PoolerConfig {
    /// The input's length along each axis.
    pub input_shape: Vec<u32>,
    /// The number of columns along each axis.
    pub column_shape: Vec<u32>,
    /// How far from its place over the input a column reaches; everywhere if `None`.
    pub potential_radius: Option<u32>,
    /// The share of the inputs within reach to which a column can connect.
    pub potential_fraction: f64,
    /// Whether neighbourhoods continue around the edges.
    pub wrap_around: bool,
    /// Whether all columns compete together, or each with its neighbours.
    pub global_inhibition: bool,
    /// Under local inhibition, whether a tie goes by a fixed shuffle of the columns. If not, a tied
    /// rival counts only once it has won, so that ties leave no neighbourhood short of winners.
    pub shuffle_ties: bool,
    /// Whether the inhibition radius measures a field around the edge that it wraps over. If not,
    /// such a field counts as spanning the whole input.
    pub wrap_spans: bool,
    /// The share of competing columns that win.
    pub density: f64,
    /// The number of competing columns that win. If given, it replaces `density`.
    pub winners: Option<u32>,
    /// The least overlap with which a column can win.
    pub stimulus_threshold: u32,
    /// The permanence from which a synapse counts.
    pub connected_permanence: f64,
    /// What a winner's synapses from active inputs gain.
    pub increment: f64,
    /// What its other synapses lose.
    pub decrement: f64,
    /// How strongly columns that seldom win are favoured.
    pub boost_strength: f64,
    /// The number of steps over which duty cycles are averaged.
    pub duty_period: u32,
    /// A column is starved if it is stimulated less than this share as often as its best rival.
    pub starved_below: f64,
    /// What all of a starved column's synapses gain on each step.
    pub starved_increment: f64,
    /// The number of steps between updates of the inhibition radius and the starvation limits.
    pub update_period: u32,
    /// The share of a column's score that carries over to the next step, slowing the output.
    pub persistence: f64,
    /// Chooses the first synapses.
    pub seed: u64,
}

impl Default for PoolerConfig {
    fn default() -> Self {
        Self {
            input_shape: vec![1024],
            column_shape: vec![2048],
            potential_radius: None,
            potential_fraction: 0.5,
            wrap_around: true,
            global_inhibition: true,
            shuffle_ties: false,
            wrap_spans: true,
            density: 0.02,
            winners: None,
            stimulus_threshold: 1,
            connected_permanence: 0.2,
            increment: 0.03,
            decrement: 0.005,
            boost_strength: 0.0,
            duty_period: 1000,
            starved_below: 0.001,
            starved_increment: 0.02,
            update_period: 50,
            persistence: 0.0,
            seed: 0,
        }
    }
}

impl PoolerConfig {
    pub(super) fn validate(&self) -> Result<()> {
        let inputs = units("input_shape", &self.input_shape)?;
        let columns = units("column_shape", &self.column_shape)?;
        ensure!(
            inputs * columns <= MAX_PAIRS,
            "inputs times columns may be at most {MAX_PAIRS}, got {inputs} times {columns}"
        );
        ensure!(
            self.input_shape.len() == self.column_shape.len()
                || self.global_inhibition && self.potential_radius.is_none(),
            "with topology, inputs and columns need the same number of axes, got {:?} and {:?}",
            self.input_shape,
            self.column_shape
        );
        ensure_fractions(&[
            ("potential_fraction", self.potential_fraction),
            ("density", self.density),
            ("connected_permanence", self.connected_permanence),
            ("increment", self.increment),
            ("decrement", self.decrement),
            ("starved_below", self.starved_below),
            ("starved_increment", self.starved_increment),
            ("persistence", self.persistence),
        ])?;
        ensure!(self.potential_fraction > 0.0, "potential_fraction must be above 0");
        ensure!(self.density > 0.0 || self.winners.is_some(), "density must be above 0");
        ensure!(self.persistence < 1.0, "persistence must be below 1");
        ensure!(
            self.boost_strength >= 0.0 && (self.boost_strength as f32).is_finite(),
            "boost_strength must be 0 or more, got {}",
            self.boost_strength
        );
        ensure_counts(columns as u32, &[("winners", self.winners.unwrap_or(1))])?;
        let periods = [("duty_period", self.duty_period), ("update_period", self.update_period)];
        ensure_counts(u32::MAX, &periods)
    }

    /// How many of `rivals` competing columns win.
    pub(crate) fn winners_among(&self, rivals: usize) -> usize {
        // Neighbourhoods are small, and rounding each one down would thin the whole output.
        let rounding = if self.global_inhibition { 1e-4 } else { 0.5 };
        let by_density = (self.density * rivals as f64 + rounding) as usize;
        self.winners.map_or(by_density, |winners| winners as usize).clamp(1, rivals)
    }
}

fn units(name: &str, shape: &[u32]) -> Result<u64> {
    let units = shape.iter().fold(1u64, |units, &length| units.saturating_mul(length.into()));
    ensure!(
        (1..=MAX_AXES).contains(&shape.len()) && (1..=MAX_UNITS).contains(&units),
        "{name} must have 1 to {MAX_AXES} axes and 1 to {MAX_UNITS} places, got {shape:?}"
    );
    Ok(units)
}
