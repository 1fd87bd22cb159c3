//! Dendritic segments and their synapses, with an index from each source to its segments.

use std::collections::BTreeSet;

use crate::cortical::ROUNDING;
use crate::state::State;
use crate::{Error, Result, ensure};

/// The cell of a segment number that is not in use.
const VACANT: u32 = u32::MAX;
/// After this many confirmations a segment is as safe from eviction as it can be.
const PROVEN: u32 = 3;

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
    confirmations: u32,
    last_used: u64,
    synapses: Vec<Synapse>,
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

/// The sources that are active, both as a list and for looking up.
#[derive(Debug, Clone)]
pub(super) struct Activity {
    sources: Vec<u32>,
    flags: Vec<bool>,
}

impl Activity {
    pub fn new(sources: u32) -> Self {
        Self { sources: Vec::new(), flags: vec![false; sources as usize] }
    }

    pub fn set(&mut self, active: impl Iterator<Item = u32>) {
        self.sources.drain(..).for_each(|source| self.flags[source as usize] = false);
        self.sources.extend(active);
        self.sources.iter().for_each(|&source| self.flags[source as usize] = true);
    }

    pub fn contains(&self, source: u32) -> bool {
        self.flags[source as usize]
    }
}

/// What a temporal memory has learned.
#[derive(Debug, Clone)]
pub struct Connections {
    segments: Vec<Segment>,
    vacant: BTreeSet<u32>,
    /// Each cell's segments, in rising order.
    by_cell: Vec<Vec<u32>>,
    /// The segments that each source reaches, in an order on which no result depends.
    by_source: Vec<Vec<u32>>,
    /// For each segment, a counter that is zero between calls.
    tallies: Vec<u16>,
}

impl Connections {
    pub(super) fn new(cells: u32, sources: u32) -> Self {
        Self {
            segments: Vec::new(),
            vacant: BTreeSet::new(),
            by_cell: vec![Vec::new(); cells as usize],
            by_source: vec![Vec::new(); sources as usize],
            tallies: Vec::new(),
        }
    }

    /// How many segments there are.
    pub fn segment_count(&self) -> usize {
        self.segments.len() - self.vacant.len()
    }

    /// How many synapses there are.
    pub fn synapse_count(&self) -> usize {
        self.segments.iter().map(|segment| segment.synapses.len()).sum()
    }

    /// The numbers of a cell's segments.
    pub fn segments(&self, cell: u32) -> Result<&[u32]> {
        let cells = self.by_cell.len();
        ensure!((cell as usize) < cells, "there are {cells} cells, so no cell {cell}");
        Ok(&self.by_cell[cell as usize])
    }

    /// A segment's cell and its synapses.
    pub fn segment(&self, segment: u32) -> Result<(u32, &[Synapse])> {
        let found = self.segments.get(segment as usize).filter(|found| found.cell != VACANT);
        let found =
            found.ok_or_else(|| Error::Invalid(format!("there is no segment {segment}")))?;
        Ok((found.cell, &found.synapses))
    }

    pub(super) fn by_cell(&self) -> &[Vec<u32>] {
        &self.by_cell
    }

    pub(super) fn synapses(&self, segment: u32) -> &[Synapse] {
        &self.segments[segment as usize].synapses
    }

    /// The segments with at least `threshold` active synapses, ordered by cell.
    ///
    /// One count over the index finds them. Few segments match, so only those are read to see
    /// which synapses are connected, and learning never has to update a second index.
    pub(super) fn matches(
        &mut self,
        activity: &Activity,
        threshold: u16,
        connected: f32,
    ) -> Vec<Match> {
        let lists = activity.sources.iter().map(|&source| &self.by_source[source as usize][..]);
        let reached = preloaded(lists);
        let tallies = &mut self.tallies[..];
        let mut found = Vec::new();
        for &segments in &reached {
            for &segment in segments {
                let tally = &mut tallies[segment as usize];
                *tally += 1;
                if *tally == threshold {
                    found.push(segment);
                }
            }
        }
        let cell = |segment: u32| self.segments[segment as usize].cell;
        let mut order =
            Vec::from_iter(found.iter().map(|&s| u64::from(cell(s)) << 32 | u64::from(s)));
        order.sort_unstable();
        let synapses =
            preloaded(order.iter().map(|&key| &self.segments[key as u32 as usize].synapses[..]));
        let (flags, connected) = (&activity.flags[..], connected - ROUNDING);
        let works = |s: &Synapse| u16::from(flags[s.source as usize] & (s.permanence >= connected));
        let matches = Vec::from_iter(order.iter().zip(synapses).map(|(&key, synapses)| Match {
            cell: (key >> 32) as u32,
            segment: key as u32,
            active: tallies[key as u32 as usize],
            connected: synapses.iter().map(works).sum(),
        }));
        // Clearing in bulk is some thirty times quicker for each counter than one at a time.
        if reached.iter().map(|segments| segments.len()).sum::<usize>() * 32 > tallies.len() {
            tallies.fill(0);
        } else {
            reached.into_iter().flatten().for_each(|&segment| tallies[segment as usize] = 0);
        }
        matches
    }

    pub(super) fn create(&mut self, cell: u32, now: u64) -> u32 {
        let fresh = Segment { cell, confirmations: 0, last_used: now, synapses: Vec::new() };
        let segment = self.vacant.pop_first().unwrap_or(self.segments.len() as u32);
        match self.segments.get_mut(segment as usize) {
            Some(vacancy) => *vacancy = fresh,
            None => {
                self.segments.push(fresh);
                self.tallies.push(0);
            }
        }
        let of_cell = &mut self.by_cell[cell as usize];
        of_cell.insert(of_cell.partition_point(|&other| other < segment), segment);
        segment
    }

    pub(super) fn destroy(&mut self, segment: u32) {
        self.prune(segment, |_| true);
        let cell = std::mem::replace(&mut self.segments[segment as usize].cell, VACANT);
        self.by_cell[cell as usize].retain(|&other| other != segment);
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
            let standings = self.by_cell[cell as usize].iter().map(|&segment| {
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

    /// Adds `changes[1]` to the active synapses and `changes[0]` to the others. Those that reach
    /// zero are removed.
    pub(super) fn adapt(&mut self, segment: u32, activity: &Activity, changes: [f32; 2]) {
        let mut any_spent = false;
        for Synapse { source, permanence } in &mut self.segments[segment as usize].synapses {
            let changed = *permanence + changes[usize::from(activity.contains(*source))];
            *permanence = if changed < 1.0 { changed } else { 1.0 };
            any_spent |= changed < ROUNDING;
        }
        if any_spent {
            self.prune(segment, |synapse| synapse.permanence < ROUNDING);
        }
    }

    pub(super) fn prune(&mut self, segment: u32, mut doomed: impl FnMut(&Synapse) -> bool) {
        for synapse in self.segments[segment as usize].synapses.extract_if(.., |s| doomed(s)) {
            let reached = &mut self.by_source[synapse.source as usize];
            if let Some(place) = reached.iter().rposition(|&other| other == segment) {
                reached.swap_remove(place);
            }
        }
    }

    /// Adds synapses from sources that the segment does not have yet.
    pub(super) fn grow(&mut self, segment: u32, sources: &[u32], permanence: f32) {
        let synapses = &mut self.segments[segment as usize].synapses;
        synapses.reserve_exact(sources.len());
        synapses.extend(sources.iter().map(|&source| Synapse { source, permanence }));
        sources.iter().for_each(|&source| self.by_source[source as usize].push(segment));
    }

    pub(super) fn write(&self, state: &mut State) {
        let segments = || self.segments.iter();
        let synapses = || segments().flat_map(|segment| &segment.synapses);
        state.set_array("segment_cells", segments().map(|segment| segment.cell));
        state.set_array("confirmations", segments().map(|segment| segment.confirmations));
        state.set_array("last_used", segments().map(|segment| segment.last_used));
        state.set_array("synapse_counts", segments().map(|segment| segment.synapses.len() as u32));
        state.set_array("synapse_sources", synapses().map(|synapse| synapse.source));
        state.set_array("permanences", synapses().map(|synapse| synapse.permanence));
    }

    pub(super) fn read(&mut self, state: &mut State, max_synapses: u32) -> Result<()> {
        let cells: Vec<u32> = state.array("segment_cells")?;
        let confirmations = state.array_of("confirmations", cells.len())?;
        let last_used = state.array_of("last_used", cells.len())?;
        let counts = state.array_of("synapse_counts", cells.len())?;
        let sources = state.rows::<u32>("synapse_sources", &counts)?;
        let permanences = state.rows::<f32>("permanences", &counts)?;
        self.tallies = vec![0; cells.len()];
        for (i, (sources, permanences)) in sources.into_iter().zip(permanences).enumerate() {
            let (segment, cell) = (i as u32, cells[i]);
            let room = if cell == VACANT { 0 } else { max_synapses };
            ensure!(counts[i] <= room, "segment {segment} has too many synapses");
            ensure!(
                permanences.iter().all(|p| (0.0..=1.0).contains(p)),
                "permanences go from 0 to 1"
            );
            if cell == VACANT {
                self.vacant.insert(segment);
            } else {
                self.segments(cell)?;
                self.by_cell[cell as usize].push(segment);
            }
            for &source in &sources {
                let reached = self.by_source.get_mut(source as usize);
                let reached = reached.filter(|reached| reached.last() != Some(&segment));
                let bad =
                    || Error::Invalid(format!("segment {segment} has a bad source, {source}"));
                reached.ok_or_else(bad)?.push(segment);
            }
            let synapses = sources.into_iter().zip(permanences);
            self.segments.push(Segment {
                cell,
                confirmations: PROVEN.min(confirmations[i]),
                last_used: last_used[i],
                synapses: synapses
                    .map(|(source, permanence)| Synapse { source, permanence })
                    .collect(),
            });
        }
        Ok(())
    }
}

/// The lists, after a first read of each, so that their cache misses overlap.
fn preloaded<'a, T: Copy>(lists: impl Iterator<Item = &'a [T]>) -> Vec<&'a [T]> {
    let lists = Vec::from_iter(lists);
    for list in &lists {
        if let (Some(&first), Some(&last)) = (list.first(), list.last()) {
            std::hint::black_box([first, list[list.len() / 2], last]);
        }
    }
    lists
}
