//! Sparse distributed representations.

use std::collections::HashSet;

use super::{Random, ensure_fractions};
use crate::{Result, ensure};

/// A row of bits, few of them active, held as the sorted positions of those that are.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Sdr {
    size: u32,
    active: Vec<u32>,
}

impl Sdr {
    /// An SDR with no active bit.
    pub fn empty(size: u32) -> Self {
        Self { size, active: Vec::new() }
    }

    /// An SDR with the given bits active, which may come in any order but only once each.
    pub fn new(size: u32, mut active: Vec<u32>) -> Result<Self> {
        active.sort_unstable();
        if let Some(&last) = active.last() {
            ensure!(last < size, "bit {last} is outside an SDR of {size} bits");
        }
        for pair in active.windows(2) {
            ensure!(pair[0] != pair[1], "bit {} is given twice", pair[0]);
        }
        Ok(Self { size, active })
    }

    pub(super) fn from_sorted(size: u32, active: Vec<u32>) -> Self {
        debug_assert!(active.is_sorted_by(|a, b| a < b) && active.iter().all(|&bit| bit < size));
        Self { size, active }
    }

    pub(super) fn from_unsorted(size: u32, mut active: Vec<u32>) -> Self {
        active.sort_unstable();
        active.dedup();
        Self::from_sorted(size, active)
    }

    /// An SDR that is active where `bits` is true.
    pub fn from_dense(bits: &[bool]) -> Result<Self> {
        let size = checked_size(bits.len() as u64)?;
        let active = (0..size).zip(bits).filter(|&(_, &bit)| bit).map(|(i, _)| i);
        Ok(Self { size, active: active.collect() })
    }

    /// An SDR with `count` active bits, chosen by Floyd's algorithm.
    pub fn random(size: u32, count: u32, random: &mut Random) -> Result<Self> {
        const MOST: u32 = 1 << 28;
        ensure!(count <= MOST, "at most {MOST} bits can be drawn, got {count}");
        ensure!(count <= size, "cannot activate {count} of {size} bits");
        let mut chosen = HashSet::with_capacity(count as usize);
        for top in size - count..size {
            if !chosen.insert(random.below(top as usize + 1) as u32) {
                chosen.insert(top);
            }
        }
        Ok(Self::from_unsorted(size, chosen.into_iter().collect()))
    }

    /// The parts side by side.
    pub fn concatenate<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let mut whole = Self::empty(0);
        for part in parts {
            let offset = whole.size;
            whole.size = checked_size(u64::from(offset) + u64::from(part.size))?;
            whole.active.extend(part.active.iter().map(|bit| offset + bit));
        }
        Ok(whole)
    }

    /// How many bits there are, active or not.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// The active bits, in rising order.
    pub fn active(&self) -> &[u32] {
        &self.active
    }

    /// Whether `bit` is active.
    pub fn contains(&self, bit: u32) -> bool {
        self.active.binary_search(&bit).is_ok()
    }

    /// Fails unless there are `size` bits. `role` says what the SDR was given as.
    pub fn ensure_size(&self, size: u32, role: &str) -> Result<()> {
        ensure!(self.size == size, "{role} must have {size} bits, got {}", self.size);
        Ok(())
    }

    /// How many bits are active in both.
    pub fn overlap(&self, other: &Self) -> Result<usize> {
        other.ensure_size(self.size, "the other SDR")?;
        // Up to this size, clearing a bit for each place is quicker than searching.
        const SMALL: usize = 8192;
        if self.size as usize > SMALL {
            return Ok(self.active.iter().filter(|&&bit| other.contains(bit)).count());
        }
        let (mut words, word) = ([0u64; SMALL / 64], |bit: u32| bit as usize % SMALL / 64);
        other.active.iter().for_each(|&bit| words[word(bit)] |= 1 << (bit % 64));
        Ok(self.active.iter().map(|&bit| (words[word(bit)] >> (bit % 64) & 1) as usize).sum())
    }

    /// The bits that are active in both.
    pub fn intersection(&self, other: &Self) -> Result<Self> {
        self.filter(other, true)
    }

    /// The bits that are active here and not in `other`.
    pub fn difference(&self, other: &Self) -> Result<Self> {
        self.filter(other, false)
    }

    fn filter(&self, other: &Self, in_other: bool) -> Result<Self> {
        other.ensure_size(self.size, "the other SDR")?;
        let kept = self.active.iter().copied().filter(|&bit| other.contains(bit) == in_other);
        Ok(Self::from_sorted(self.size, kept.collect()))
    }

    /// The bits that are active in either.
    pub fn union(&self, other: &Self) -> Result<Self> {
        other.ensure_size(self.size, "the other SDR")?;
        Ok(Self::from_unsorted(self.size, [self.active(), other.active()].concat()))
    }

    /// A random `count` of the active bits, or all of them if there are no more.
    pub fn subsample(&self, count: usize, random: &mut Random) -> Self {
        Self::from_unsorted(self.size, random.choose(&mut self.active.clone(), count).to_vec())
    }

    /// A copy in which `fraction` of the active bits have moved to places that were inactive.
    pub fn with_noise(&self, fraction: f64, random: &mut Random) -> Result<Self> {
        ensure_fractions(&[("the noise", fraction)])?;
        let count = self.active.len();
        let moved = (fraction * count as f64).round() as usize;
        let free = self.size - count as u32;
        ensure!(moved <= free as usize, "cannot move {moved} bits: only {free} are inactive");
        let mut active = self.subsample(count - moved, random).active;
        let mut passed = 0;
        for rank in Self::random(free, moved as u32, random)?.active {
            while self.active.get(passed).is_some_and(|&bit| bit <= rank + passed as u32) {
                passed += 1;
            }
            active.push(rank + passed as u32);
        }
        Ok(Self::from_unsorted(self.size, active))
    }

    /// One bit for each `width` bits, active if any of them is: from cells to their columns.
    pub fn coarsen(&self, width: u32) -> Result<Self> {
        ensure!(
            width > 0 && self.size.is_multiple_of(width),
            "{} bits do not divide into groups of {width}",
            self.size
        );
        let groups = self.active.iter().map(|bit| bit / width);
        Ok(Self::from_unsorted(self.size / width, groups.collect()))
    }

    /// The share of the active bits that `predicted` lacks: the anomaly score. Zero if none is.
    pub fn anomaly(&self, predicted: &Self) -> Result<f64> {
        let count = self.active.len();
        Ok((count - self.overlap(predicted)?) as f64 / count.max(1) as f64)
    }
}

fn checked_size(bits: u64) -> Result<u32> {
    ensure!(bits <= u32::MAX.into(), "an SDR has at most {} bits, got {bits}", u32::MAX);
    Ok(bits as u32)
}
