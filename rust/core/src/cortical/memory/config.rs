//! The temporal memory's settings and their limits.

use serde::{Deserialize, Serialize};

use crate::cortical::connections::MAX_CELLS;
use crate::cortical::{ensure_counts, ensure_fractions};
use crate::{Result, ensure};

/// The settings of a [`super::TemporalMemory`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryConfig {
    /// How many columns there are.
    pub columns: u32,
    /// How many cells each has: the more, the more contexts it can tell apart.
    pub cells_per_column: u32,
    /// How many bits from outside can serve as context.
    pub external_inputs: u32,
    /// Whether the memory's own cells serve as context. If not, only external inputs do.
    pub recurrent: bool,
    /// Whether a column that stays active, and matches nothing, keeps its winner cell. Then an
    /// input that does not change is learned as one state. If not, each repeat is a new context.
    pub keep_winners: bool,
    /// The number of active connected synapses with which a segment predicts its cell.
    pub activation_threshold: u32,
    /// The number of active synapses, connected or not, with which a segment can learn.
    pub matching_threshold: u32,
    /// The number of active synapses that a learning segment grows to.
    pub sample_size: u32,
    /// The permanence of a new synapse.
    pub initial_permanence: f64,
    /// The permanence from which a synapse is connected.
    pub connected_permanence: f64,
    /// What a learning segment's active synapses gain.
    pub increment: f64,
    /// What its other synapses lose.
    pub decrement: f64,
    /// What a matching segment's active synapses lose when its column stays silent.
    pub punishment: f64,
    /// The most segments on a cell.
    pub max_segments_per_cell: u32,
    /// The most synapses on a segment.
    pub max_synapses_per_segment: u32,
    /// Chooses cells and synapses.
    pub seed: u64,
}

impl Default for MemoryConfig {
    fn default() -> Self {
        Self {
            columns: 2048,
            cells_per_column: 32,
            external_inputs: 0,
            recurrent: true,
            keep_winners: true,
            activation_threshold: 13,
            matching_threshold: 10,
            sample_size: 20,
            initial_permanence: 0.21,
            connected_permanence: 0.5,
            increment: 0.1,
            decrement: 0.1,
            punishment: 0.0,
            max_segments_per_cell: 32,
            max_synapses_per_segment: 64,
            seed: 0,
        }
    }
}

impl MemoryConfig {
    pub(super) fn validate(&self) -> Result<()> {
        let sizes = [("columns", self.columns), ("cells_per_column", self.cells_per_column)];
        ensure_counts(MAX_CELLS, &sizes)?;
        let cells = u64::from(self.columns) * u64::from(self.cells_per_column);
        let sources = cells + u64::from(self.external_inputs);
        ensure!(
            sources <= MAX_CELLS.into(),
            "a memory has at most {MAX_CELLS} cells and external inputs, got {sources}"
        );
        ensure_counts(u32::MAX, &[("max_segments_per_cell", self.max_segments_per_cell)])?;
        let most = ("max_synapses_per_segment", self.max_synapses_per_segment);
        ensure_counts(
            u16::MAX.into(),
            &[most, ("activation_threshold", self.activation_threshold)],
        )?;
        ensure!(
            self.matching_threshold <= self.activation_threshold,
            "the matching threshold ({}) must not exceed the activation threshold ({})",
            self.matching_threshold,
            self.activation_threshold
        );
        ensure_fractions(&[
            ("initial_permanence", self.initial_permanence),
            ("connected_permanence", self.connected_permanence),
            ("increment", self.increment),
            ("decrement", self.decrement),
            ("punishment", self.punishment),
        ])
    }

    /// How many cells there are in all.
    pub fn cells(&self) -> u32 {
        self.columns * self.cells_per_column
    }
}
