//! What a node takes in and what it has learned, with the limits on both.

use crate::state::State;
use crate::{Result, ensure};

/// The most coincidences in a node. Their adjacency matrix then takes 256 MiB.
pub(crate) const MAX_COINCIDENCES: usize = 8192;
/// The most groups in a node: a limit on the size of its messages.
pub(crate) const MAX_GROUPS: usize = 1024;
/// The most values that one node may see. Their squared distances as bytes still fit in 32 bits.
pub(crate) const MAX_PATTERN: usize = 1 << 14;

/// What a node's patterns are made of.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Input {
    /// At the bottom: a patch of `width` values from a sensor.
    Patch { width: usize },
    /// Above: a message of `values` values from each of its `children`.
    Messages { children: usize, values: usize },
}

impl Input {
    /// The number of values in a pattern.
    pub fn width(self) -> usize {
        match self {
            Self::Patch { width } => width,
            Self::Messages { children, values } => children * values,
        }
    }
}

/// What a node learned.
#[derive(Debug, Clone, Default)]
pub(crate) struct Memory {
    /// One pattern a row. Above the bottom, a pattern has a 1 at one value of each child's message.
    pub coincidences: Vec<f32>,
    pub groups: Vec<u32>,
    /// How often each coincidence followed each other one.
    pub adjacency: Vec<f32>,
    /// The mean input under each coincidence, where the network can draw it. Otherwise empty.
    pub appearance: Vec<f32>,
    pub max_distance: f32,
    /// Whether learning stopped for lack of room.
    pub table_full: bool,
    /// The mean squared distance from a training pattern to its coincidence.
    pub spread: f32,
}

impl Memory {
    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("max_distance", self.max_distance);
        state.set("table_full", self.table_full);
        state.set("spread", self.spread);
        state.set_array("coincidences", self.coincidences.clone());
        state.set_array("groups", self.groups.clone());
        state.set_array("appearance", self.appearance.clone());
        state.set_array("adjacency", self.adjacency.clone());
        state
    }

    /// For coincidences of `width` values, whose appearances have `detail` values each.
    pub fn restore(mut state: State, width: usize, detail: usize) -> Result<Self> {
        let groups: Vec<u32> = state.array("groups")?;
        let count = groups.len();
        ensure!(count <= MAX_COINCIDENCES, "a node has {count} coincidences");
        Ok(Self {
            coincidences: state.finite("coincidences", count * width)?,
            adjacency: state.finite("adjacency", count * count)?,
            appearance: state.finite("appearance", count * detail)?,
            max_distance: state.get("max_distance")?,
            table_full: state.get("table_full")?,
            spread: state.get("spread")?,
            groups,
        })
    }
}
