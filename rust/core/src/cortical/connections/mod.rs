//! Dendritic segments and their synapses. Memory is taken as cells are used.

mod activity;
mod editing;
mod index;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub(super) use activity::Activity;
pub use editing::Growth;
use index::Index;
use serde::{Deserialize, Serialize};

use super::ROUNDING;
use super::paged::Paged;
use crate::{Error, Result, ensure};

/// The most cells, and the most sources.
pub(super) const MAX_CELLS: u32 = 1 << 25;
/// The cell of a segment number that is not in use, and the segment of such a slot.
const VACANT: u32 = u32::MAX;
/// After this many confirmations a segment is as safe from eviction as it can be.
const PROVEN: u16 = 3;

/// The settings of [`Connections`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConnectionsConfig {
    /// How many cells can have segments.
    pub cells: u32,
    /// The permanence from which a synapse is connected.
    pub connected_permanence: f64,
}

/// A link to a segment from a cell, or from an external input, numbered after the cells.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Synapse {
    /// Where its signal comes from.
    pub source: u32,
    /// How established it is, from 0 to 1.
    pub permanence: f32,
}

#[derive(Debug, Clone)]
struct Segment {
    cell: u32,
    /// Its place in the index.
    slot: u32,
    confirmations: u16,
    /// How many of its synapses are connected.
    connected: u16,
    last_used: u64,
    synapses: Vec<Synapse>,
}

impl Segment {
    fn recount(&mut self, threshold: f32) {
        self.connected = self.synapses.iter().map(|s| u16::from(s.permanence >= threshold)).sum();
    }
}

/// A segment with enough active synapses to learn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Match {
    pub cell: u32,
    pub segment: u32,
    /// How many of its synapses are active, and how many of those are connected.
    pub active: u16,
    pub connected: u16,
}

/// Cells, their segments and those segments' synapses: what a temporal memory has learned, or
/// the material for a learning rule of one's own.
#[derive(Debug, Clone)]
pub struct Connections {
    config: ConnectionsConfig,
    segments: Vec<Segment>,
    vacant: BTreeSet<u32>,
    /// Each cell's segments, in rising order.
    by_cell: Paged<Vec<u32>>,
    index: Index,
}

impl Connections {
    fn threshold(&self) -> f32 {
        self.config.connected_permanence as f32 - ROUNDING
    }

    /// How many segments there are.
    pub fn segment_count(&self) -> usize {
        self.segments.len() - self.vacant.len()
    }

    /// One more than the highest number that a segment has had.
    pub fn segment_bound(&self) -> usize {
        self.segments.len()
    }

    /// How many synapses there are.
    pub fn synapse_count(&self) -> usize {
        self.segments.iter().map(|segment| segment.synapses.len()).sum()
    }

    /// The numbers of a cell's segments.
    pub fn segments(&self, cell: u32) -> Result<&[u32]> {
        let cells = self.config.cells;
        ensure!(cell < cells, "there are {cells} cells, so no cell {cell}");
        Ok(self.of_cell(cell))
    }

    /// A segment's cell and its synapses.
    pub fn segment(&self, segment: u32) -> Result<(u32, &[Synapse])> {
        let found = self.segments.get(segment as usize).filter(|found| found.cell != VACANT);
        let found =
            found.ok_or_else(|| Error::Invalid(format!("there is no segment {segment}")))?;
        Ok((found.cell, &found.synapses))
    }

    /// The segments that have a synapse from `source`, in rising order.
    pub fn segments_from(&self, source: u32) -> Vec<u32> {
        let mut segments = Vec::from_iter(self.index.reached_by(source));
        segments.sort_unstable();
        segments
    }

    pub(super) fn of_cell(&self, cell: u32) -> &[u32] {
        self.by_cell.list(cell)
    }

    pub(super) fn synapses(&self, segment: u32) -> &[Synapse] {
        &self.segments[segment as usize].synapses
    }

    /// The segments with at least `least` active synapses, in no order.
    ///
    /// The index does not say which synapses are connected, so learning seldom has to update it.
    /// On most segments all are or none is, and only the others are read.
    pub(super) fn matches(&mut self, activity: &Activity, least: u16) -> Vec<Match> {
        let mut matches = Vec::with_capacity(64);
        self.index.excited(activity.sources(), least, |segment, active| {
            matches.push(Match { cell: VACANT, segment, active, connected: 0 });
        });
        let threshold = self.threshold();
        let works =
            |s: &Synapse| u16::from(activity.contains(s.source) & (s.permanence >= threshold));
        for found in &mut matches {
            let Segment { cell, connected, synapses, .. } = &self.segments[found.segment as usize];
            found.cell = *cell;
            found.connected = match usize::from(*connected) {
                0 => 0,
                all if all == synapses.len() => found.active,
                _ => synapses.iter().map(works).sum(),
            };
        }
        matches
    }

    pub(super) fn create(&mut self, cell: u32, now: u64) -> u32 {
        if self.index.is_stale() {
            self.reindex();
        }
        let segment = self.vacant.pop_first().unwrap_or(self.segments.len() as u32);
        let (slot, synapses) = (self.index.enrol(segment), Vec::new());
        let fresh =
            Segment { cell, slot, confirmations: 0, connected: 0, last_used: now, synapses };
        match self.segments.get_mut(segment as usize) {
            Some(vacancy) => *vacancy = fresh,
            None => self.segments.push(fresh),
        }
        let of_cell = self.by_cell.entry(cell as usize);
        of_cell.insert(of_cell.partition_point(|&other| other < segment), segment);
        segment
    }

    /// Makes the index anew, with segments that learned together side by side. Returns whether no
    /// segment has two synapses from one source.
    fn reindex(&mut self) -> bool {
        let in_use = (0u32..).zip(&self.segments).filter(|(_, segment)| segment.cell != VACANT);
        let mut order = Vec::from_iter(in_use.map(|(number, segment)| (segment.last_used, number)));
        order.sort_unstable();
        self.index = Index::default();
        let mut distinct = true;
        for (_, number) in order {
            let Segment { slot, synapses, .. } = &mut self.segments[number as usize];
            *slot = self.index.enrol(number);
            synapses.iter().for_each(|synapse| distinct &= self.index.link(synapse.source, *slot));
        }
        distinct
    }

    pub(super) fn destroy(&mut self, segment: u32) {
        let Segment { cell, slot, synapses, .. } = &mut self.segments[segment as usize];
        self.index.retire(*slot);
        self.by_cell.entry(*cell as usize).retain(|&other| other != segment);
        (*cell, *synapses) = (VACANT, Vec::new());
        self.vacant.insert(segment);
    }

    /// Notes that a segment's context came again and was followed by its column.
    pub(super) fn confirm(&mut self, segment: u32, now: u64) {
        let segment = &mut self.segments[segment as usize];
        segment.confirmations = PROVEN.min(segment.confirmations + 1);
        segment.last_used = now;
    }

    /// The segment to give up for a new one, and its cell.
    ///
    /// Noise makes segments that are never confirmed. Those go first, so that a burst of noise
    /// replaces its own segments and spares the learned ones.
    pub(super) fn most_dispensable(&self, cells: impl Iterator<Item = u32>) -> Option<(u32, u32)> {
        let mut weakest = None;
        for cell in cells {
            let standings = self.of_cell(cell).iter().map(|&segment| {
                let Segment { confirmations, last_used, .. } = self.segments[segment as usize];
                (confirmations, last_used, segment, cell)
            });
            weakest = standings.chain(weakest).min();
            if let Some((0, ..)) = weakest {
                break;
            }
        }
        weakest.map(|(.., segment, cell)| (segment, cell))
    }

    /// Adds `changes[1]` to the active synapses and `changes[0]` to the others. With `prune`, those
    /// that reach zero are removed.
    pub(super) fn reweigh(
        &mut self,
        segment: u32,
        is_active: impl Fn(u32) -> bool,
        changes: [f32; 2],
        prune: bool,
    ) {
        let (threshold, mut any_spent, mut connected) = (self.threshold(), false, 0);
        let learner = &mut self.segments[segment as usize];
        for Synapse { source, permanence } in &mut learner.synapses {
            *permanence = (*permanence + changes[usize::from(is_active(*source))]).clamp(0.0, 1.0);
            any_spent |= *permanence < ROUNDING;
            connected += u16::from(*permanence >= threshold);
        }
        learner.connected = connected;
        if any_spent && prune {
            self.prune(segment, |synapse| synapse.permanence < ROUNDING);
        }
    }

    pub(super) fn prune(&mut self, segment: u32, mut doomed: impl FnMut(&Synapse) -> bool) {
        let threshold = self.threshold();
        let segment = &mut self.segments[segment as usize];
        for synapse in segment.synapses.extract_if(.., |synapse| doomed(synapse)) {
            self.index.unlink(synapse.source, segment.slot);
        }
        segment.recount(threshold);
    }

    /// Adds synapses from sources that the segment does not have yet.
    pub(super) fn extend(&mut self, segment: u32, sources: &[u32], permanence: f32) {
        let connected = if permanence >= self.threshold() { sources.len() as u16 } else { 0 };
        let segment = &mut self.segments[segment as usize];
        segment.connected += connected;
        segment.synapses.reserve_exact(sources.len());
        segment.synapses.extend(sources.iter().map(|&source| Synapse { source, permanence }));
        for &source in sources {
            self.index.link(source, segment.slot);
        }
    }
}
