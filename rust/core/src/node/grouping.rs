//! Temporal grouping: agglomerative clustering of a sparse adjacency matrix.
//!
//! The affinity of two groups is the number of transitions between them, either way, over the
//! number that chance would give. That is average linkage on the normalised matrix, with each
//! coincidence weighed by how often it occurs, so a chain of nearest neighbours finds the merges
//! in time that grows with the non-zero entries.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::simd::{Backend, LANES, Lanes, Simd, in_vectors, vectorised};
use crate::{Result, Rows, ensure, interrupt, threads};

/// A group number for each coincidence, numbered in order of first appearance.
pub fn temporal_groups(adjacency: Rows<f32>, groups: usize) -> Result<Vec<usize>> {
    let size = adjacency.len();
    ensure!((1..=size).contains(&groups), "n_groups must be 1 to {size}, got {groups}");
    Ok(Dendrogram::new(adjacency)?.cut(groups))
}

/// Every merge from single coincidences to one group, the strongest first.
pub(crate) struct Dendrogram {
    merges: Vec<Merge>,
}

struct Merge {
    members: [usize; 2],
    affinity: f64,
}

impl Dendrogram {
    pub fn new(adjacency: Rows<f32>) -> Result<Self> {
        let (size, width) = (adjacency.len(), adjacency.width());
        ensure!(size == width, "adjacency must be square, got {size} by {width}");
        let mut graph = Graph::new(adjacency)?;
        let mut merges = graph.merge_neighbours()?;
        merges.sort_by(|a, b| b.affinity.total_cmp(&a.affinity));
        merges.extend(graph.merge_strangers());
        Ok(Self { merges })
    }

    /// How many groups are left after the merges whose affinity is above `affinity`.
    pub fn groups_at(&self, affinity: f64) -> usize {
        1 + self.merges.iter().filter(|merge| merge.affinity <= affinity).count()
    }

    /// The group of each coincidence when `groups` are left, or each alone if there are fewer.
    pub fn cut(&self, groups: usize) -> Vec<usize> {
        let size = self.merges.len() + 1;
        let mut sets = DisjointSets::new(size);
        for Merge { members: [a, b], .. } in &self.merges[..size.saturating_sub(groups)] {
            let (a, b) = (sets.find(*a), sets.find(*b));
            sets.parents[a.max(b)] = a.min(b);
        }
        let (mut numbers, mut used) = (vec![0; size], 0);
        for member in 0..size {
            let first = sets.find(member);
            numbers[member] = if first == member { used } else { numbers[first] };
            used += usize::from(first == member);
        }
        numbers
    }
}

struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn new(size: usize) -> Self {
        Self { parents: (0..size).collect() }
    }

    fn find(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }
}

struct Graph {
    /// Each group's transitions. They may name a group that has since merged, or name one twice.
    links: Vec<Vec<(u32, f32)>>,
    /// Each group's transitions in all, its own among them.
    activity: Vec<f64>,
    total: f64,
    /// The member that stands for each coincidence's group.
    group_of: Vec<u32>,
    members: Vec<Vec<u32>>,
    /// Zero between uses.
    sums: Vec<f32>,
}

impl Graph {
    fn new(adjacency: Rows<f32>) -> Result<Self> {
        let size = adjacency.len();
        let pieces = threads::map(adjacency.chunks((1 << 18) / size + 1), |rows| {
            Ok(vectorised!(Backend::current(), |s| non_zero(s, rows)))
        })?;
        let entries = || {
            pieces.iter().flat_map(|(entries, ends)| {
                ends.iter()
                    .scan(0, move |start, &end| Some(&entries[std::mem::replace(start, end)..end]))
            })
        };
        let (mut degrees, mut activity) = (vec![0; size], vec![0.0; size]);
        for (from, row) in entries().enumerate() {
            degrees[from] += row.len();
            activity[from] += row.iter().map(|&(_, count)| f64::from(count)).sum::<f64>();
            for &(to, count) in row {
                ensure!(count > 0.0, "adjacency must not be negative or NaN, got {count}");
                degrees[to as usize] += 1;
                activity[to as usize] += f64::from(count);
            }
        }
        let total: f64 = activity.iter().sum();
        ensure!(
            total < f32::MAX.into(),
            "adjacency must have a finite sum in float32, got {total:e}"
        );
        let mut links: Vec<Vec<_>> = degrees.into_iter().map(Vec::with_capacity).collect();
        for (from, row) in entries().enumerate() {
            links[from].extend_from_slice(row);
            row.iter().for_each(|&(to, count)| links[to as usize].push((from as u32, count)));
            interrupt::check()?;
        }
        let members = (0..size as u32).map(|member| vec![member]).collect();
        Ok(Self {
            links,
            activity,
            total,
            group_of: (0..size as u32).collect(),
            members,
            sums: vec![0.0; size],
        })
    }

    /// Merges until no transition joins two groups.
    fn merge_neighbours(&mut self) -> Result<Vec<Merge>> {
        let mut merges = Vec::new();
        // Each group with its affinity to the one before. These rise strictly, so a chain ends.
        let mut chain: Vec<(usize, f64)> = Vec::new();
        for seed in 0..self.links.len() {
            while !chain.is_empty() || !self.links[self.group_of[seed] as usize].is_empty() {
                let (group, affinity) = chain.pop().unwrap_or((seed, 0.0));
                let group = self.group_of[group] as usize;
                let previous = chain.last().map(|&(previous, _)| previous);
                match self.closest(group) {
                    Some(next) if next.1 > affinity && Some(next.0) != previous => {
                        chain.extend([(group, affinity), next])
                    }
                    _ => {
                        let Some((previous, _)) = chain.pop() else { continue };
                        merges.extend(self.merge(previous, group, affinity));
                        interrupt::check()?;
                    }
                }
            }
        }
        Ok(merges)
    }

    /// Merges the groups that never follow each other, the least active first.
    fn merge_strangers(&mut self) -> Vec<Merge> {
        let entry = |graph: &Self, group: usize| Reverse((graph.activity[group].to_bits(), group));
        let roots = (0..self.links.len()).filter(|&group| !self.members[group].is_empty());
        let mut queue: BinaryHeap<_> = roots.map(|group| entry(self, group)).collect();
        let mut merges = Vec::new();
        while let (Some(Reverse((_, a))), Some(Reverse((_, b)))) = (queue.pop(), queue.pop()) {
            merges.extend(self.merge(a, b, 0.0));
            queue.push(entry(self, self.group_of[a] as usize));
        }
        merges
    }

    /// The group with the highest affinity to `group`, whose links are tidied on the way.
    fn closest(&mut self, group: usize) -> Option<(usize, f64)> {
        let Self { links, group_of, sums, activity, total, .. } = self;
        let (links, mut distinct) = (&mut links[group], 0);
        // Whether a link repeats is unpredictable, so this loop has no branch on it.
        for link in 0..links.len() {
            let (other, count) = (group_of[links[link].0 as usize], links[link].1);
            links[distinct].0 = other;
            distinct += usize::from((sums[other as usize] == 0.0) & (other as usize != group));
            sums[other as usize] += count;
        }
        links.truncate(distinct);
        sums[group] = 0.0;
        let (mut best, mut highest) = (None, 0.0);
        for (other, count) in links {
            *count = std::mem::take(&mut sums[*other as usize]);
            if f64::from(*count) > highest * activity[*other as usize] {
                (best, highest) =
                    (Some(*other as usize), f64::from(*count) / activity[*other as usize]);
            }
        }
        Some((best?, highest * *total / activity[group]))
    }

    fn merge(&mut self, a: usize, b: usize, affinity: f64) -> Option<Merge> {
        let (a, b) = (self.group_of[a] as usize, self.group_of[b] as usize);
        // Rounding can put a group on the chain twice.
        if a == b {
            return None;
        }
        let (kept, gone) =
            if self.members[a].len() >= self.members[b].len() { (a, b) } else { (b, a) };
        let moved = std::mem::take(&mut self.links[gone]);
        self.links[kept].extend(moved);
        self.activity[kept] += self.activity[gone];
        let members = std::mem::take(&mut self.members[gone]);
        members.iter().for_each(|&member| self.group_of[member as usize] = kept as u32);
        self.members[kept].extend(members);
        Some(Merge { members: [a, b], affinity })
    }
}

/// The columns and values of the entries that are not zero, and where each row's end.
#[inline(always)]
fn non_zero<S: Simd>(s: S, rows: Rows<f32>) -> (Vec<(u32, f32)>, Vec<usize>) {
    let (mut entries, mut ends) = (Vec::new(), Vec::with_capacity(rows.len()));
    for row in rows.iter() {
        let (vectors, last) = in_vectors(row);
        for (vector, counts) in vectors.iter().chain([&last]).enumerate() {
            // Shifting drops the sign, so that -0 is zero and NaN is not.
            let unsigned = s.shift_left(s.to_bits(s.load(counts)), s.splat_word(1));
            let zero = s.splat_word(0);
            for lane in Lanes(s.less_mask(zero, unsigned) | s.less_mask(unsigned, zero)) {
                entries.push(((vector * LANES + lane) as u32, counts[lane]));
            }
        }
        ends.push(entries.len());
    }
    (entries, ends)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Merges the best pair, found by trying all, until `count` groups or no neighbours are left.
    fn naive(adjacency: Rows<f32>, count: usize) -> Vec<Vec<usize>> {
        let everyone: Vec<usize> = (0..adjacency.len()).collect();
        let between = |a: &[usize], b: &[usize]| -> f64 {
            let pair = |i: usize, j: usize| {
                f64::from(adjacency.row(i)[j]) + f64::from(adjacency.row(j)[i])
            };
            a.iter().flat_map(|&i| b.iter().map(move |&j| pair(i, j))).sum()
        };
        let mut groups: Vec<Vec<usize>> = everyone.iter().map(|&i| vec![i]).collect();
        while groups.len() > count {
            let affinity = |a: &[usize], b: &[usize]| {
                between(a, b) / between(a, &everyone) / between(b, &everyone)
            };
            let pairs = (0..groups.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
            let scored = pairs.map(|(i, j)| (affinity(&groups[i], &groups[j]), i, j));
            let Some((_, i, j)) = scored.filter(|s| s.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
            else {
                break;
            };
            let gone = groups.remove(j);
            groups[i].extend(gone);
        }
        groups
    }

    fn square(
        value: impl Strategy<Value = f32> + Clone,
    ) -> impl Strategy<Value = (usize, Vec<f32>)> {
        (1..24usize).prop_flat_map(move |size| (Just(size), vec(value.clone(), size * size)))
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn matches_trying_every_pair(
            (size, mut values) in square(prop_oneof![4 => Just(0.0), 1 => 0.1..9.0f32]), count in 1..9usize,
        ) {
            // Without repeats of their own, coincidences that follow only the same one would tie.
            (0..size).for_each(|i| values[i * size + i] += 1.0 / (i as f32 + 1.3));
            let adjacency = Rows::new(&values, size).unwrap();
            let expected = naive(adjacency, count);
            let mut numbers = vec![0; size];
            for (number, group) in expected.iter().enumerate() {
                group.iter().for_each(|&member| numbers[member] = number);
            }
            prop_assert_eq!(temporal_groups(adjacency, expected.len()).unwrap(), numbers);
        }

        #[test]
        fn ties_and_strangers_still_give_the_number_asked_for(
            (size, values) in square(prop::sample::select(vec![0.0, 0.0, 0.0, 0.1])), count in 1..24usize,
        ) {
            let count = count.min(size);
            let groups = temporal_groups(Rows::new(&values, size).unwrap(), count).unwrap();
            prop_assert!(groups.iter().all(|&group| group < count));
            prop_assert!((0..count).all(|group| groups.contains(&group)));
        }
    }
}
