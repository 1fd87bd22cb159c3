//! How a node learns: its coincidences from a sample of patterns, and its groups from their adjacency.
//!
//! The network in between counts the adjacency, since only it knows what follows what.

use rand::seq::SliceRandom;

use super::coincidences::learn_coincidences;
use super::grouping::Dendrogram;
use super::memory::{Input, MAX_COINCIDENCES, MAX_GROUPS, Memory};
use super::search::nearest;
use crate::seeding::random;
use crate::simd::LANES;
use crate::{Result, Rows, ensure};

/// Unless told otherwise, a node has this many coincidences at most: at the bottom, and above.
/// Both are empirical.
const DEFAULT_ROOM: [usize; 2] = [96, 512];
/// Times that bottom coincidences move to the mean of their patterns: steps of k-means. Empirical.
const REFINEMENTS: usize = 6;

/// What a node is to be. `None` leaves a setting to the data.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NodePlan {
    /// How far a pattern must be from every coincidence to become one.
    pub max_distance: Option<f32>,
    pub max_coincidences: Option<usize>,
    /// The most groups.
    pub groups: Option<usize>,
    /// An ablation: deals the coincidences into the groups at random.
    pub random_groups: bool,
    /// Decides how they are dealt.
    pub seed: u64,
}

impl NodePlan {
    pub fn validate(&self) -> Result<()> {
        let count = self.max_coincidences.unwrap_or(1);
        ensure!(
            (1..=MAX_COINCIDENCES).contains(&count),
            "max_coincidences must be 1 to {MAX_COINCIDENCES}, got {count}"
        );
        let groups = self.groups.unwrap_or(1);
        ensure!(
            (1..=MAX_GROUPS).contains(&groups),
            "groups must be 1 to {MAX_GROUPS}, got {groups}"
        );
        Ok(())
    }

    /// A node's coincidences, as yet all in one group.
    pub fn coincidences(&self, input: Input, sample: &[f32]) -> Result<Memory> {
        let patterns = Rows::new(sample, input.width())?;
        let at_bottom = matches!(input, Input::Patch { .. });
        let mut memory = Memory::default();
        if patterns.is_empty() {
            return Ok(memory);
        }
        // A coincidence should stand for many patterns, or its transitions are too few to count.
        let affordable = match at_bottom {
            true => (2 * patterns.len().isqrt()).clamp(16, DEFAULT_ROOM[0]),
            false => (6 * patterns.len().isqrt()).clamp(16, DEFAULT_ROOM[1]),
        };
        let room = self.max_coincidences.unwrap_or(affordable);
        let (max_distance, room) = match self.max_distance {
            Some(given) => (given, self.max_coincidences.unwrap_or(8 * room)),
            None if at_bottom => (closest_spacing(patterns, room)?, room),
            // Any spacing at all leaves too few tuples. The common ones come first in a shuffle.
            None => (0.0, room),
        };
        let mut kept = learn_coincidences(patterns, max_distance.into(), room + 1)?;
        memory.table_full = kept.len() > room && self.max_distance.is_some();
        kept.truncate(room);
        memory.coincidences = kept.iter().flat_map(|&index| patterns.row(index)).copied().collect();
        memory.groups = vec![0; kept.len()];
        memory.max_distance = max_distance;
        if at_bottom {
            for _ in 0..REFINEMENTS {
                move_to_means(patterns, &mut memory.coincidences)?;
            }
        }
        let distances = winners(patterns, &memory.coincidences)?.1;
        memory.spread = distances.iter().sum::<f32>() / distances.len() as f32;
        Ok(memory)
    }

    /// The group of each row of the square `adjacency`: those that follow each other are joined.
    ///
    /// `node` tells the nodes of one level apart, so that their random groups differ.
    pub fn groups(&self, node: usize, adjacency: &[f32]) -> Result<Vec<u32>> {
        let count = adjacency.len().isqrt();
        if count == 0 {
            return Ok(Vec::new());
        }
        let dendrogram = Dendrogram::new(Rows::new(adjacency, count)?)?;
        // Merging stops where groups follow each other no more than by chance. Spare channels of a
        // vector cost nothing and keep more detail, as long as groups stay more than singletons.
        let found =
            dendrogram.groups_at(1.0).next_multiple_of(LANES).min(count.div_ceil(3)).min(4 * LANES);
        let cut = dendrogram.cut(self.groups.unwrap_or(found));
        let mut groups: Vec<u32> = cut.into_iter().map(|group| group as u32).collect();
        if self.random_groups {
            groups.shuffle(&mut random(self.seed.rotate_left(17), node));
        }
        Ok(groups)
    }
}

/// Nearly the smallest `max_distance` at which the patterns all fit in the table.
fn closest_spacing(patterns: Rows<f32>, room: usize) -> Result<f32> {
    let longest =
        patterns.iter().map(|pattern| pattern.iter().map(|v| v * v).sum()).fold(0.0, f32::max);
    let (mut too_close, mut enough) = (0.0, 2.0 * longest.sqrt());
    for _ in 0..9 {
        let middle = (too_close + enough) / 2.0;
        let fills = learn_coincidences(patterns, f64::from(middle), room + 1)?.len() > room;
        *if fills { &mut too_close } else { &mut enough } = middle;
    }
    Ok(enough)
}

/// Moves each coincidence to the mean of the patterns that it wins, which averages out their noise.
fn move_to_means(patterns: Rows<f32>, coincidences: &mut [f32]) -> Result<()> {
    let width = patterns.width();
    let mut counts = vec![0.0; coincidences.len() / width];
    for (pattern, winner) in patterns.iter().zip(winners(patterns, coincidences)?.0) {
        counts[winner as usize] += 1.0;
        for (mean, value) in coincidences[winner as usize * width..].iter_mut().zip(pattern) {
            *mean += (value - *mean) / counts[winner as usize];
        }
    }
    Ok(())
}

/// For each pattern, its nearest coincidence and the squared distance to it.
pub(crate) fn winners(patterns: Rows<f32>, coincidences: &[f32]) -> Result<(Vec<i64>, Vec<f32>)> {
    let (mut winners, mut distances) = (vec![0; patterns.len()], vec![0.0; patterns.len()]);
    nearest(patterns, Rows::new(coincidences, patterns.width())?, &mut winners, &mut distances)?;
    Ok((winners, distances))
}
