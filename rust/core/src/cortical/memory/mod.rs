//! The temporal memory (Hawkins & Ahmad 2016).

mod config;
mod learning;
#[cfg(test)]
mod tests;

pub use config::MemoryConfig;

use super::connections::{Activity, Match};
use super::{Connections, ConnectionsConfig, Model, Random, Sdr};
use crate::state::State;
use crate::{Result, ensure};

/// Learns sequences of active columns. A column's cells stand for the contexts in which it occurs.
#[derive(Debug, Clone)]
pub struct TemporalMemory {
    config: MemoryConfig,
    connections: Connections,
    random: Random,
    steps: u64,
    anomaly: Option<f64>,
    active_cells: Sdr,
    winner_cells: Sdr,
    external_active: Sdr,
    external_winners: Sdr,
    /// The segments that the present context excites, and that context. Found on demand.
    matches: Option<Vec<Match>>,
    activity: Activity,
}

impl TemporalMemory {
    /// A memory with no segments.
    pub fn new(config: MemoryConfig) -> Result<Self> {
        config.validate()?;
        let (cells, external) = (config.cells(), config.external_inputs);
        let connected_permanence = config.connected_permanence;
        Ok(Self {
            connections: Connections::new(ConnectionsConfig { cells, connected_permanence })?,
            random: Random::new(config.seed),
            steps: 0,
            anomaly: None,
            active_cells: Sdr::empty(cells),
            winner_cells: Sdr::empty(cells),
            external_active: Sdr::empty(external),
            external_winners: Sdr::empty(external),
            matches: None,
            activity: Activity::default(),
            config,
        })
    }

    /// Adds context from outside for the next step. Synapses grow only from the `winners`.
    pub fn set_external(&mut self, active: &Sdr, winners: &Sdr) -> Result<()> {
        active.ensure_size(self.config.external_inputs, "the external input")?;
        winners.ensure_size(self.config.external_inputs, "the external winners")?;
        if *active != self.external_active {
            self.external_active.clone_from(active);
            self.matches = None;
        }
        self.external_winners.clone_from(winners);
        Ok(())
    }

    /// Activates cells in `columns`, and returns the share of them that was not predicted.
    pub fn step(&mut self, columns: &Sdr, learn: bool) -> Result<f64> {
        columns.ensure_size(self.config.columns, "the memory's input")?;
        self.matches();
        let matches = self.matches.take().unwrap_or_default();
        let mut teachers = Vec::from_iter(self.context(&self.winner_cells, &self.external_winners));
        let (width, threshold) = (self.config.cells_per_column, self.config.activation_threshold);
        let count = columns.active().len();
        let (mut active, mut winners) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut ahead, mut bursts) = (&matches[..], 0);
        for cells in columns.active().iter().map(|column| column * width..(column + 1) * width) {
            let mistaken = take_below(&mut ahead, cells.start);
            let of_column = take_below(&mut ahead, cells.end);
            if learn {
                self.punish(mistaken);
            }
            let mut predicted = false;
            for right in of_column.iter().filter(|m| u32::from(m.connected) >= threshold) {
                predicted = true;
                if winners.last() != Some(&right.cell) {
                    active.push(right.cell);
                    winners.push(right.cell);
                }
                if learn {
                    self.reinforce(right, &teachers);
                }
            }
            if !predicted {
                bursts += 1;
                active.extend(cells.clone());
                winners.push(self.burst(cells, of_column, learn.then_some(&mut teachers[..])));
            }
        }
        if learn {
            self.punish(ahead);
            self.steps += 1;
        }
        let anomaly = f64::from(bursts) / count.max(1) as f64;
        self.enter(active, winners, Some(anomaly));
        Ok(anomaly)
    }

    /// Ends a sequence: the next step has no context.
    pub fn reset(&mut self) {
        self.enter(Vec::new(), Vec::new(), None);
    }

    fn enter(&mut self, active: Vec<u32>, winners: Vec<u32>, anomaly: Option<f64>) {
        self.active_cells = Sdr::from_sorted(self.config.cells(), active);
        self.winner_cells = Sdr::from_sorted(self.config.cells(), winners);
        self.external_active = Sdr::empty(self.config.external_inputs);
        self.external_winners = Sdr::empty(self.config.external_inputs);
        self.matches = None;
        self.anomaly = anomaly;
    }

    /// The memory's own cells and the external inputs, as one list of sources.
    fn context<'a>(
        &self,
        internal: &'a Sdr,
        external: &'a Sdr,
    ) -> impl Iterator<Item = u32> + use<'a> {
        let (cells, internal) =
            (internal.size(), if self.config.recurrent { internal.active() } else { &[] });
        internal.iter().copied().chain(external.active().iter().map(move |bit| cells + bit))
    }

    fn matches(&mut self) -> &[Match] {
        let context = self.context(&self.active_cells, &self.external_active);
        self.matches.get_or_insert_with(|| {
            self.activity.set(context);
            let threshold = self.config.matching_threshold.max(1) as u16;
            let mut matches = self.connections.matches(&self.activity, threshold);
            matches.sort_unstable_by_key(|m| u64::from(m.cell) << 32 | u64::from(m.segment));
            matches
        })
    }

    fn active_matches(&mut self) -> impl Iterator<Item = &Match> {
        let threshold = self.config.activation_threshold;
        self.matches().iter().filter(move |m| u32::from(m.connected) >= threshold)
    }

    /// The segments that could learn on the next step.
    pub fn matching_segments(&mut self) -> Vec<u32> {
        self.matches().iter().map(|m| m.segment).collect()
    }

    /// The segments that predict their cells for the next step.
    pub fn active_segments(&mut self) -> Vec<u32> {
        self.active_matches().map(|m| m.segment).collect()
    }

    /// The cells that are predicted for the next step. Asking changes no later result.
    pub fn predicted_cells(&mut self) -> Sdr {
        self.predicted_groups(1)
    }

    /// The columns of those cells.
    pub fn predicted_columns(&mut self) -> Sdr {
        self.predicted_groups(self.config.cells_per_column)
    }

    fn predicted_groups(&mut self, width: u32) -> Sdr {
        let mut groups = Vec::from_iter(self.active_matches().map(|m| m.cell / width));
        groups.dedup();
        Sdr::from_sorted(self.config.cells() / width, groups)
    }

    /// The predicted cells of the active columns, and all cells of those that had none.
    pub fn active_cells(&self) -> &Sdr {
        &self.active_cells
    }

    /// The active cells that stand for this context, and from which synapses grow.
    pub fn winner_cells(&self) -> &Sdr {
        &self.winner_cells
    }

    /// What the last step returned, unless there has been none since a reset.
    pub fn anomaly(&self) -> Option<f64> {
        self.anomaly
    }

    /// The segments and synapses.
    pub fn connections(&self) -> &Connections {
        &self.connections
    }

    /// [`Connections::activity`] for any sources. Asking changes no later result.
    pub fn activity(&mut self, active: &Sdr) -> (Vec<u16>, Vec<u16>) {
        self.connections.activity(active)
    }
}

/// Splits off the leading matches whose cells are below `cell`.
fn take_below<'a>(matches: &mut &'a [Match], cell: u32) -> &'a [Match] {
    let taken;
    (taken, *matches) = matches.split_at(matches.iter().take_while(|m| m.cell < cell).count());
    taken
}

impl Model for TemporalMemory {
    type Config = MemoryConfig;

    fn new(config: MemoryConfig) -> Result<Self> {
        Self::new(config)
    }

    fn config(&self) -> &MemoryConfig {
        &self.config
    }

    fn write(&self, state: &mut State) {
        self.connections.write(state);
        state.set("random", &self.random);
        state.set("steps", self.steps);
        state.set("anomaly", self.anomaly);
        state.set_sdr("active_cells", &self.active_cells);
        state.set_sdr("winner_cells", &self.winner_cells);
        state.set_sdr("external_active", &self.external_active);
        state.set_sdr("external_winners", &self.external_winners);
    }

    fn read(&mut self, state: &mut State) -> Result<()> {
        let sources = self.config.cells() + self.config.external_inputs;
        self.connections.read_within(state, sources, self.config.max_synapses_per_segment)?;
        self.random = state.get("random")?;
        self.steps = state.get_count("steps")?;
        self.anomaly = state.get("anomaly")?;
        ensure!(self.anomaly.is_none_or(|a| (0.0..=1.0).contains(&a)), "anomaly is out of range");
        state.read_sdr("active_cells", &mut self.active_cells)?;
        state.read_sdr("winner_cells", &mut self.winner_cells)?;
        state.read_sdr("external_active", &mut self.external_active)?;
        state.read_sdr("external_winners", &mut self.external_winners)
    }

    fn restore(mut state: State) -> Result<Self> {
        state.backfill("", "keep_winners", false);
        let mut memory = Self::new(state.get("config")?)?;
        memory.read(&mut state)?;
        Ok(memory)
    }
}
