//! The spatial pooler as plain data.

use super::ColumnStatistic::{self, ActiveDuty, Boost, MinOverlapDuty, OverlapDuty, Score};
use super::{PoolerConfig, SpatialPooler};
use crate::Result;
use crate::cortical::{Model, Sdr};
use crate::state::State;

const STATISTICS: [(&str, ColumnStatistic); 5] = [
    ("boost", Boost),
    ("active_duty", ActiveDuty),
    ("overlap_duty", OverlapDuty),
    ("min_overlap_duty", MinOverlapDuty),
    ("score", Score),
];

impl Model for SpatialPooler {
    type Config = PoolerConfig;

    fn new(config: PoolerConfig) -> Result<Self> {
        Self::new(config)
    }

    fn config(&self) -> &PoolerConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        let pools = self.synapses.pools();
        let synapses = || pools.iter().flat_map(|pool| pool.synapses());
        state.set_array("synapse_counts", pools.iter().map(|pool| pool.synapses().count() as u32));
        state.set_array("synapse_inputs", synapses().map(|(input, _)| input));
        state.set_array("permanences", synapses().map(|(_, permanence)| permanence));
        for (name, which) in STATISTICS {
            state.set_array(name, self.statistic(which).to_vec());
        }
        state.set_array("overlaps", self.overlaps.iter().map(|&overlap| u32::from(overlap)));
        state.set("inhibition_radius", self.inhibition_radius);
        state.set("steps", self.steps);
        state.set("learning_steps", self.learning_steps);
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        let columns = self.overlaps.len();
        let counts = state.array_of("synapse_counts", columns)?;
        let inputs = state.rows("synapse_inputs", &counts)?;
        let permanences = state.rows("permanences", &counts)?;
        for (column, (inputs, permanences)) in inputs.into_iter().zip(permanences).enumerate() {
            self.set_synapses(column, &Sdr::new(self.input_size(), inputs)?, &permanences)?;
        }
        for (name, which) in STATISTICS {
            self.set_statistic(which, &state.array(name)?)?;
        }
        let overlaps = state.array_of::<u32>("overlaps", columns)?;
        self.overlaps = overlaps.into_iter().map(|overlap| overlap as u16).collect();
        self.inhibition_radius = state.get("inhibition_radius")?;
        self.steps = state.get("steps")?;
        self.learning_steps = state.get("learning_steps")?;
        Ok(())
    }

    fn restore(mut state: State) -> Result<Self> {
        state.backfill("", "shuffle_ties", true);
        Self::stored(state.get("config")?, state)
    }
}

impl SpatialPooler {
    /// Draws no synapses, since the stored ones would replace them.
    pub(crate) fn stored(config: PoolerConfig, mut state: State) -> Result<Self> {
        // Before anything is allocated for columns that are only claimed.
        config.validate()?;
        let counts = state.array_of::<u32>("synapse_counts", config.columns().len())?;
        state.set_array("synapse_counts", counts);
        let mut pooler = Self::unwired(config)?;
        pooler.read(&mut state)?;
        Ok(pooler)
    }
}
