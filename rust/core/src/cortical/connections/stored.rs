//! Connections as plain data.

use super::editing::MAX_SYNAPSES;
use super::{Connections, ConnectionsConfig, MAX_CELLS, PROVEN, Segment, Synapse, VACANT};
use crate::cortical::{Model, ensure_counts, ensure_fractions};
use crate::state::State;
use crate::{Result, ensure};

impl Model for Connections {
    type Config = ConnectionsConfig;

    fn new(config: ConnectionsConfig) -> Result<Self> {
        ensure_counts(MAX_CELLS, &[("cells", config.cells)])?;
        ensure_fractions(&[("connected_permanence", config.connected_permanence)])?;
        let (segments, vacant, by_cell, index) = Default::default();
        Ok(Self { config, segments, vacant, by_cell, index })
    }

    fn config(&self) -> &ConnectionsConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        let segments = || self.segments.iter();
        let synapses = || segments().flat_map(|segment| &segment.synapses);
        state.set_array("segment_cells", segments().map(|segment| segment.cell));
        state.set_array("confirmations", segments().map(|s| u32::from(s.confirmations)));
        state.set_array("last_used", segments().map(|segment| segment.last_used));
        state.set_array("synapse_counts", segments().map(|segment| segment.synapses.len() as u32));
        state.set_array("synapse_sources", synapses().map(|synapse| synapse.source));
        state.set_array("permanences", synapses().map(|synapse| synapse.permanence));
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        self.read_within(state, MAX_CELLS, MAX_SYNAPSES as u32)
    }
}

impl Connections {
    /// Like [`Model::read`], with tighter limits on the sources and on a segment's synapses.
    pub(crate) fn read_within(&mut self, state: &mut State, bound: u32, most: u32) -> Result<()> {
        let cells: Vec<u32> = state.array("segment_cells")?;
        let confirmations = state.array_of::<u32>("confirmations", cells.len())?;
        let last_used = state.array_of("last_used", cells.len())?;
        let counts = state.array_of("synapse_counts", cells.len())?;
        let sources = state.rows::<u32>("synapse_sources", &counts)?;
        let permanences = state.rows::<f32>("permanences", &counts)?;
        for (i, (sources, permanences)) in sources.into_iter().zip(permanences).enumerate() {
            let (number, cell) = (i as u32, cells[i]);
            let room = if cell == VACANT { 0 } else { most };
            ensure!(counts[i] <= room, "segment {number} has too many synapses");
            ensure!(sources.iter().all(|&s| s < bound), "segment {number} has an unknown source");
            ensure!(
                permanences.iter().all(|p| (0.0..=1.0).contains(p)),
                "permanences go from 0 to 1"
            );
            if cell == VACANT {
                self.vacant.insert(number);
            } else {
                self.segments(cell)?;
                self.by_cell.entry(cell as usize).push(number);
            }
            let synapses = sources.into_iter().zip(permanences);
            let mut segment = Segment {
                cell,
                slot: 0,
                confirmations: confirmations[i].min(PROVEN.into()) as u16,
                connected: 0,
                last_used: last_used[i],
                synapses: synapses
                    .map(|(source, permanence)| Synapse { source, permanence })
                    .collect(),
            };
            segment.recount(self.threshold());
            self.segments.push(segment);
        }
        ensure!(self.reindex(), "a segment has two synapses from one source");
        Ok(())
    }
}
