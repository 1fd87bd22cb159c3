//! From active sources to the segments that they excite.
//!
//! Segments that are made on the same step sample the same sources. So each segment takes the next
//! free slot, and one entry says which slots in a block of them a source reaches. That makes the
//! lists about nine times shorter, and lets whole blocks be ruled out at once.

use super::VACANT;
use crate::cortical::lanes::{LANE_MASKS, set_lanes};
use crate::cortical::paged::Paged;

const BLOCK: usize = u32::BITS as usize;
/// Marks a counter that holds a place among the promising blocks. No count gets this high.
const PROMISING: u32 = 1 << 31;

#[derive(Debug, Clone, Copy)]
struct Entry {
    block: u32,
    lanes: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Index {
    /// Each source's entries, by rising block.
    by_source: Paged<Vec<Entry>>,
    /// Each slot's segment. A slot is used once: its entries outlast it, and are ignored.
    owners: Vec<u32>,
    retired: usize,
    /// For each block, a counter that is zero between calls.
    counters: Vec<u32>,
}

impl Index {
    /// A slot for `segment`.
    pub fn enrol(&mut self, segment: u32) -> u32 {
        self.owners.push(segment);
        self.counters.resize(self.owners.len().div_ceil(BLOCK), 0);
        self.owners.len() as u32 - 1
    }

    pub fn retire(&mut self, slot: u32) {
        self.owners[slot as usize] = VACANT;
        self.retired += 1;
    }

    /// Whether so many slots are retired that a new index would repay its making.
    pub fn is_stale(&self) -> bool {
        self.retired > BLOCK + self.owners.len() / 3
    }

    /// Notes a synapse, and returns whether it is new.
    #[inline]
    pub fn link(&mut self, source: u32, slot: u32) -> bool {
        let (block, lane) = (slot / BLOCK as u32, 1 << (slot % BLOCK as u32));
        let entries = self.by_source.entry(source as usize);
        let place = match entries.last() {
            Some(last) if last.block == block => Ok(entries.len() - 1),
            Some(last) if last.block > block => entries.binary_search_by_key(&block, |e| e.block),
            _ => Err(entries.len()),
        };
        let place = place.unwrap_or_else(|place| {
            entries.insert(place, Entry { block, lanes: 0 });
            place
        });
        let is_new = entries[place].lanes & lane == 0;
        entries[place].lanes |= lane;
        is_new
    }

    pub fn unlink(&mut self, source: u32, slot: u32) {
        let entries = self.by_source.entry(source as usize);
        if let Ok(place) = entries.binary_search_by_key(&(slot / BLOCK as u32), |e| e.block) {
            entries[place].lanes &= !(1 << (slot % BLOCK as u32));
            if entries[place].lanes == 0 {
                entries.remove(place);
            }
        }
    }

    /// The segments that `source` reaches.
    pub fn reached_by(&self, source: u32) -> impl Iterator<Item = u32> {
        let slots = self.by_source.list(source).iter().flat_map(|entry| {
            set_lanes(entry.lanes).map(|lane| entry.block as usize * BLOCK + lane)
        });
        slots.map(|slot| self.owners[slot]).filter(|&segment| segment != VACANT)
    }

    /// Visits each segment that at least `threshold` of the `sources` reach, with their number.
    pub fn excited(&mut self, sources: &[u32], threshold: u16, mut visit: impl FnMut(u32, u16)) {
        let lists = preloaded(sources.iter().map(|&source| self.by_source.list(source)));
        let counters = &mut self.counters[..];
        // No segment is reached by more sources than its block is.
        let mut promising = Vec::with_capacity(BLOCK);
        for &entries in &lists {
            for entry in entries {
                let counter = &mut counters[entry.block as usize];
                *counter += 1;
                if *counter == u32::from(threshold) {
                    promising.push(entry.block as usize);
                }
            }
        }
        let mut tallies = vec![[[0u16; 8]; BLOCK / 8]; promising.len()];
        (PROMISING..).zip(&promising).for_each(|(place, &block)| counters[block] = place);
        for &entries in if promising.is_empty() { &[][..] } else { &lists } {
            for entry in entries {
                if let Some(place) = counters[entry.block as usize].checked_sub(PROMISING) {
                    tally(&mut tallies[place as usize], entry.lanes);
                }
            }
        }
        for (block, tallies) in promising.into_iter().zip(&tallies) {
            let tallies = tallies.as_flattened();
            let enough = tallies.iter().enumerate().map(|(i, &n)| u32::from(n >= threshold) << i);
            for lane in set_lanes(enough.sum()) {
                let segment = self.owners[block * BLOCK + lane];
                if segment != VACANT {
                    visit(segment, tallies[lane]);
                }
            }
        }
        // Clearing in bulk is some fifteen times quicker for each counter than one at a time.
        if lists.iter().map(|entries| entries.len()).sum::<usize>() * 16 > counters.len() {
            counters.fill(0);
        } else {
            lists.into_iter().flatten().for_each(|entry| counters[entry.block as usize] = 0);
        }
    }
}

/// Adds one to the tally of each of the `lanes`.
#[inline(always)]
fn tally(tallies: &mut [[u16; 8]; BLOCK / 8], lanes: u32) {
    for (tallies, byte) in tallies.iter_mut().zip(lanes.to_le_bytes()) {
        let masks = LANE_MASKS[usize::from(byte)];
        *tallies = std::array::from_fn(|lane| tallies[lane].wrapping_sub(masks[lane]));
    }
}

/// The lists, after a first read of each, so that their cache misses overlap.
fn preloaded<'a>(lists: impl Iterator<Item = &'a [Entry]>) -> Vec<&'a [Entry]> {
    let mut lists = Vec::from_iter(lists);
    lists.retain(|list| !list.is_empty());
    for list in &lists {
        std::hint::black_box([list[0], list[list.len() / 2], list[list.len() - 1]]);
    }
    lists
}
