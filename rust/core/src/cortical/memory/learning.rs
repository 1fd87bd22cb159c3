//! How segments learn. `teachers` are the last step's winners, from which synapses grow.

use std::ops::Range;

use super::TemporalMemory;
use crate::Result;
use crate::cortical::connections::Match;

impl TemporalMemory {
    /// Chooses the winner among the `cells` of a column that was not predicted, and teaches it.
    pub(super) fn burst(
        &mut self,
        cells: Range<u32>,
        matches: &[Match],
        teachers: Option<&mut [u32]>,
    ) -> u32 {
        if let Some(best) = matches.iter().rev().max_by_key(|m| m.active) {
            if let Some(teachers) = teachers {
                self.reinforce(best, teachers);
            }
            return best.cell;
        }
        let chosen = self.kept_winner(&cells).unwrap_or_else(|| self.least_used(cells.clone()));
        let Some(teachers) = teachers.filter(|teachers| !teachers.is_empty()) else {
            return chosen;
        };
        let cell = self.make_room(chosen, (chosen..cells.end).chain(cells.start..chosen));
        let segment = self.connections.create(cell, self.steps);
        let size = self.config.sample_size.min(self.config.max_synapses_per_segment);
        let sources = self.random.choose(teachers, size as usize);
        self.connections.extend(segment, sources, self.config.initial_permanence as f32);
        cell
    }

    /// The last step's winner among `cells`, if there is a choice and winners are kept.
    fn kept_winner(&self, cells: &Range<u32>) -> Option<u32> {
        let winners = self.winner_cells.active();
        let first = *winners.get(winners.partition_point(|&cell| cell < cells.start))?;
        (self.config.keep_winners && cells.len() > 1 && first < cells.end).then_some(first)
    }

    /// A random one of the cells that have the fewest segments.
    fn least_used(&mut self, cells: Range<u32>) -> u32 {
        let mut loads = Vec::with_capacity(cells.len());
        loads.extend(cells.clone().map(|cell| self.connections.of_cell(cell).len() as u32));
        let fewest = loads.iter().copied().min().unwrap_or(0);
        let tie = self.random.below(loads.iter().filter(|&&load| load == fewest).count());
        let mut ties = cells.clone().zip(loads).filter(|&(_, load)| load == fewest);
        ties.nth(tie).map_or(cells.start, |(cell, _)| cell)
    }

    /// A cell with room for a segment: `cell`, or else the one of `others` that best spares one.
    fn make_room(&mut self, cell: u32, others: impl Iterator<Item = u32>) -> u32 {
        let limit = self.config.max_segments_per_cell as usize;
        if self.connections.of_cell(cell).len() >= limit
            && let Some((segment, owner)) = self.connections.most_dispensable(others)
        {
            self.connections.destroy(segment);
            return owner;
        }
        cell
    }

    /// Gives `cell` an empty segment, in place of another if it is full, and returns its number.
    pub fn create_segment(&mut self, cell: u32) -> Result<u32> {
        self.connections.segments(cell)?;
        self.make_room(cell, cell..cell + 1);
        self.matches = None;
        Ok(self.connections.create(cell, self.steps))
    }

    /// Strengthens a segment that was right, and fills up its sample of the context.
    pub(super) fn reinforce(&mut self, right: &Match, teachers: &[u32]) {
        let (segment, config) = (right.segment, &self.config);
        let changes = [-config.decrement as f32, config.increment as f32];
        self.connections.reweigh(segment, |source| self.activity.contains(source), changes, true);
        self.connections.confirm(segment, self.steps);
        let size = config.sample_size.min(config.max_synapses_per_segment) as usize;
        if usize::from(right.active) >= size {
            return;
        }
        let synapses = self.connections.synapses(segment);
        let is_new =
            |&source: &u32| !synapses.iter().fold(false, |has, s| has | (s.source == source));
        let mut fresh = Vec::from_iter(teachers.iter().copied().filter(is_new));
        let sources = self.random.choose(&mut fresh, size - usize::from(right.active));
        let excess = (synapses.len() + sources.len())
            .saturating_sub(config.max_synapses_per_segment as usize);
        if excess > 0 {
            let mut idle = synapses.to_vec();
            idle.retain(|synapse| !self.activity.contains(synapse.source));
            idle.sort_by(|a, b| a.permanence.total_cmp(&b.permanence));
            self.connections.prune(segment, |synapse| idle[..excess].contains(synapse));
        }
        self.connections.extend(segment, sources, config.initial_permanence as f32);
    }

    /// Weakens segments that matched in columns that stayed silent.
    pub(super) fn punish(&mut self, mistaken: &[Match]) {
        if self.config.punishment == 0.0 {
            return;
        }
        let changes = [0.0, -self.config.punishment as f32];
        for &Match { segment, .. } in mistaken {
            self.connections.reweigh(
                segment,
                |source| self.activity.contains(source),
                changes,
                true,
            );
            // With too few synapses to match, it could never learn again.
            if self.connections.synapses(segment).len()
                < self.config.matching_threshold.max(1) as usize
            {
                self.connections.destroy(segment);
            }
        }
    }
}
