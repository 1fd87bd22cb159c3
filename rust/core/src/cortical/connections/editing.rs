//! Changing connections by hand. A call that fails changes nothing.

use super::{Activity, Connections, MAX_CELLS, Synapse};
use crate::cortical::{Random, Sdr, ensure_counts};
use crate::{Result, ensure};

/// Active synapses are counted in 16 bits.
pub(super) const MAX_SYNAPSES: usize = u16::MAX as usize;

/// How [`Connections::grow`] adds synapses.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Growth {
    /// The permanence of a new synapse.
    pub permanence: f32,
    /// The most synapses to add.
    pub count: Option<usize>,
    /// The most that the segment may then have. Weak ones from other sources give way.
    pub limit: Option<usize>,
}

impl Connections {
    /// Gives `cell` an empty segment, and returns its number. If the cell has `limit` segments, the
    /// one with the least permanence in all gives way.
    pub fn create_segment(&mut self, cell: u32, limit: u32) -> Result<u32> {
        ensure_counts(u32::MAX, &[("the limit of segments", limit)])?;
        let mut segments = self.segments(cell)?.to_vec();
        if let Some(excess) = segments.len().checked_sub(limit as usize) {
            let strength = |s| self.synapses(s).iter().fold(0.0, |sum, s| sum + s.permanence.abs());
            segments.sort_by_cached_key(|&segment| f32::to_bits(strength(segment)));
            segments[..=excess].iter().for_each(|&segment| self.destroy(segment));
        }
        Ok(self.create(cell, 0))
    }

    /// Removes a segment. Its number will be used again.
    pub fn destroy_segment(&mut self, segment: u32) -> Result<()> {
        self.segment(segment)?;
        self.destroy(segment);
        Ok(())
    }

    /// Sets the permanence of a segment's synapse from `source`, which is made if need be.
    pub fn set_permanence(&mut self, segment: u32, source: u32, permanence: f32) -> Result<()> {
        let (_, synapses) = self.segment(segment)?;
        let (permanence, threshold) = (clamped(permanence)?, self.threshold());
        if let Some(place) = synapses.iter().position(|synapse| synapse.source == source) {
            let segment = &mut self.segments[segment as usize];
            segment.synapses[place].permanence = permanence;
            segment.recount(threshold);
        } else {
            ensure_room(&[source], synapses.len() + 1)?;
            self.extend(segment, &[source], permanence);
        }
        Ok(())
    }

    /// Removes a segment's synapse from `source`, if it has one.
    pub fn destroy_synapse(&mut self, segment: u32, source: u32) -> Result<()> {
        self.segment(segment)?;
        self.prune(segment, |synapse| synapse.source == source);
        Ok(())
    }

    /// Adds synapses from a random choice of the `candidates` that the segment lacks.
    pub fn grow(
        &mut self,
        segment: u32,
        mut candidates: Vec<u32>,
        growth: Growth,
        random: &mut Random,
    ) -> Result<()> {
        let (permanence, synapses) = (clamped(growth.permanence)?, self.segment(segment)?.1);
        candidates.sort_unstable();
        candidates.dedup();
        let (kept, mut others): (Vec<Synapse>, Vec<Synapse>) =
            synapses.iter().partition(|synapse| candidates.binary_search(&synapse.source).is_ok());
        let kept = sorted_sources(&kept);
        candidates.retain(|source| kept.binary_search(source).is_err());
        let limit = growth.limit.unwrap_or(usize::MAX);
        let room = limit.saturating_sub(kept.len());
        let count = growth.count.unwrap_or(usize::MAX).min(candidates.len()).min(room);
        let excess = (synapses.len() + count).saturating_sub(limit).min(others.len());
        ensure_room(&candidates, synapses.len() + count - excess)?;
        others.sort_by(|a, b| a.permanence.total_cmp(&b.permanence));
        let doomed = sorted_sources(&others[..excess]);
        self.prune(segment, |synapse| doomed.binary_search(&synapse.source).is_ok());
        self.extend(segment, random.choose(&mut candidates, count), permanence);
        Ok(())
    }

    /// One Hebbian update: synapses from `active` sources gain `increment`, and the others lose
    /// `decrement`. With `prune`, those that reach zero are removed.
    pub fn adapt(
        &mut self,
        segment: u32,
        active: &Sdr,
        (increment, decrement): (f32, f32),
        prune: bool,
    ) -> Result<()> {
        self.segment(segment)?;
        ensure!(!increment.is_nan() && !decrement.is_nan(), "a change of permanence is NaN");
        self.reweigh(segment, |source| active.contains(source), [-decrement, increment], prune);
        Ok(())
    }

    /// By segment number: how many connected synapses come from `active` sources, and how many
    /// synapses of either kind do.
    pub fn activity(&mut self, active: &Sdr) -> (Vec<u16>, Vec<u16>) {
        let mut activity = Activity::default();
        activity.set(active.active().iter().copied().take_while(|&source| source < MAX_CELLS));
        let (mut connected, mut all) = (vec![0; self.segments.len()], vec![0; self.segments.len()]);
        for found in self.matches(&activity, 1) {
            connected[found.segment as usize] = found.connected;
            all[found.segment as usize] = found.active;
        }
        (connected, all)
    }
}

fn clamped(permanence: f32) -> Result<f32> {
    ensure!(!permanence.is_nan(), "a permanence is NaN");
    Ok(permanence.clamp(0.0, 1.0))
}

fn sorted_sources(synapses: &[Synapse]) -> Vec<u32> {
    let mut sources = Vec::from_iter(synapses.iter().map(|synapse| synapse.source));
    sources.sort_unstable();
    sources
}

fn ensure_room(sources: &[u32], synapses: usize) -> Result<()> {
    for &source in sources {
        ensure!(source < MAX_CELLS, "a source must be below {MAX_CELLS}, got {source}");
    }
    ensure!(synapses <= MAX_SYNAPSES, "a segment has at most {MAX_SYNAPSES} synapses");
    Ok(())
}
