//! A spatial pooler and a temporal memory as one unit, open to feedback from above.

use serde::{Deserialize, Serialize};

use super::{MemoryConfig, Model, PoolerConfig, Sdr, SpatialPooler, TemporalMemory};
use crate::state::State;
use crate::{Result, ensure};

/// The settings of a [`Region`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RegionConfig {
    /// The pooler's settings.
    pub pooler: PoolerConfig,
    /// The memory's settings. Its number of columns is taken from the pooler.
    pub memory: MemoryConfig,
}

/// Pools its input into columns and learns their sequences.
///
/// Feedback acts as on a pyramidal cell's apical dendrite: it activates nothing, but where the
/// sequence so far could go on in several ways, it picks the ones that it has accompanied before.
#[derive(Debug, Clone)]
pub struct Region {
    config: RegionConfig,
    pooler: SpatialPooler,
    memory: TemporalMemory,
    /// Learns which columns follow which feedback.
    apical: Option<TemporalMemory>,
    active_columns: Sdr,
}

impl Region {
    /// The pooler.
    pub fn pooler(&self) -> &SpatialPooler {
        &self.pooler
    }

    /// The memory.
    pub fn memory(&self) -> &TemporalMemory {
        &self.memory
    }

    /// The columns that the last input activated.
    pub fn active_columns(&self) -> &Sdr {
        &self.active_columns
    }

    /// Takes one input, and returns the share of its columns that was not predicted.
    pub fn step(&mut self, input: &Sdr, learn: bool) -> Result<f64> {
        let columns = self.pooler.step(input, learn)?;
        let anomaly = columns.anomaly(&self.predicted_columns()?)?;
        self.memory.step(&columns, learn)?;
        if let Some(apical) = &mut self.apical {
            apical.step(&columns, learn)?;
        }
        self.active_columns = columns;
        Ok(anomaly)
    }

    /// The columns that are expected on the next step.
    pub fn predicted_columns(&mut self) -> Result<Sdr> {
        let possible = self.memory.predicted_columns();
        let Some(apical) = &mut self.apical else { return Ok(possible) };
        let favoured = possible.intersection(&apical.predicted_columns())?;
        // Feedback that backs less than half a pattern has no opinion.
        Ok(if 2 * favoured.active().len() >= self.usual_winners() { favoured } else { possible })
    }

    fn usual_winners(&self) -> usize {
        self.config.pooler.winners_among(self.pooler.columns() as usize)
    }

    /// Takes the active columns of the region above as a hint for the next step.
    pub fn take_feedback(&mut self, above: &Self) -> Result<()> {
        let apical = match &mut self.apical {
            Some(apical) => apical,
            absent => {
                let sample = above.usual_winners().min(32) as u32;
                absent.insert(TemporalMemory::new(MemoryConfig {
                    cells_per_column: 1,
                    external_inputs: above.pooler.columns(),
                    recurrent: false,
                    // The region above also hears this one, so rival contexts share many columns.
                    activation_threshold: (3 * sample).div_ceil(4),
                    matching_threshold: (3 * sample).div_ceil(4),
                    sample_size: sample,
                    // Steady feedback expects a whole sequence at once, and is not wrong to.
                    punishment: 0.0,
                    max_segments_per_cell: 128,
                    max_synapses_per_segment: 2 * sample,
                    ..self.config.memory
                })?)
            }
        };
        apical.set_external(&above.active_columns, &above.active_columns)
    }

    /// Ends a sequence.
    pub fn reset(&mut self) {
        self.pooler.reset();
        self.memory.reset();
        self.apical.iter_mut().for_each(TemporalMemory::reset);
        self.active_columns = Sdr::empty(self.pooler.columns());
    }
}

impl Model for Region {
    type Config = RegionConfig;

    fn new(config: RegionConfig) -> Result<Self> {
        Self::over(SpatialPooler::new(config.pooler.clone())?, config)
    }

    fn config(&self) -> &RegionConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        state.set_part("pooler", &self.pooler);
        state.set_part("memory", &self.memory);
        state.set_sdr("active_columns", &self.active_columns);
        if let Some(apical) = &self.apical {
            state.set("apical", apical.config());
            state.set_part("apical", apical);
        }
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        self.pooler.read(&mut state.part("pooler"))?;
        self.read_above_pooler(state)
    }

    fn restore(mut state: State) -> Result<Self> {
        state.backfill("/pooler", "shuffle_ties", true);
        state.backfill("/memory", "keep_winners", false);
        let config: RegionConfig = state.get("config")?;
        let pooler = SpatialPooler::stored(config.pooler.clone(), state.part("pooler"))?;
        ensure!(config.memory.columns == pooler.columns(), "the memory is for other columns");
        let mut region = Self::over(pooler, config)?;
        region.read_above_pooler(&mut state)?;
        Ok(region)
    }
}

impl Region {
    fn over(pooler: SpatialPooler, mut config: RegionConfig) -> Result<Self> {
        config.memory.columns = pooler.columns();
        let memory = TemporalMemory::new(config.memory.clone())?;
        let active_columns = Sdr::empty(pooler.columns());
        Ok(Self { config, pooler, memory, apical: None, active_columns })
    }

    fn read_above_pooler(&mut self, state: &mut State) -> Result<()> {
        self.memory.read(&mut state.part("memory"))?;
        if let Some(config) = state.get::<Option<MemoryConfig>>("apical")? {
            ensure!(config.columns == self.pooler.columns(), "the feedback is for other columns");
            ensure!(config.cells_per_column == 1, "the feedback has one cell for each column");
            self.apical.insert(TemporalMemory::new(config)?).read(&mut state.part("apical"))?;
        }
        state.read_sdr("active_columns", &mut self.active_columns)
    }
}
