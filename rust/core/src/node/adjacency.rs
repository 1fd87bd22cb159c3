//! Time adjacency: how often each coincidence follows each other one.
//!
//! A float stops counting at 2^24, and drifts long before if the weights are thirds. So frequent
//! transitions are summed as integers, and only then added to the matrix.

use std::ops::Range;

use crate::simd::{Backend, prefetch, vectorised};
use crate::{Result, ensure, interrupt, threads};

/// The longest transition memory.
pub const MAX_MEMORY: usize = 1000;
/// Winners that are checked and then counted while they are still in the cache.
const BLOCK: usize = 2048;
/// A matrix with more cells than this is unlikely to fit in the cache.
const CACHED_CELLS: usize = 1 << 22;

/// Adds the transitions in `winners` to `matrix`, which is `size` by `size`.
///
/// `matrix[i][j]` counts `j` following `i`; lag `k` weighs `(memory - k + 1) / memory`. `starts`
/// holds the indices, ascending, at which a new sweep begins; no transition crosses one. On an
/// error the matrix is unchanged.
pub fn add_time_adjacency<W: Copy + Sync + Into<i64>>(
    winners: &[W],
    starts: &[usize],
    memory: usize,
    size: usize,
    matrix: &mut [f32],
) -> Result<()> {
    ensure!((1..=MAX_MEMORY).contains(&memory), "memory must be 1 to {MAX_MEMORY}, got {memory}");
    ensure!(size.checked_mul(size) == Some(matrix.len()), "the matrix must be {size} by {size}");
    ensure!(
        starts.is_sorted() && starts.last().is_none_or(|&last| last <= winners.len()),
        "starts must ascend and lie between 0 and {}, the number of winners",
        winners.len()
    );
    let sweeps = Sweeps { winners, starts, memory, size };
    let transitions = winners.len() * memory;
    if transitions < 4 * matrix.len() {
        sweeps.add_directly(matrix)
    } else {
        sweeps.add_by_tables(matrix)
    }
}

struct Sweeps<'a, W> {
    winners: &'a [W],
    starts: &'a [usize],
    memory: usize,
    size: usize,
}

impl<W: Copy + Sync + Into<i64>> Sweeps<'_, W> {
    /// For few transitions a cell: the time does not depend on the size of the matrix.
    fn add_directly(&self, matrix: &mut [f32]) -> Result<()> {
        // Nothing may fail once the matrix begins to change.
        self.check(0..self.winners.len())?;
        let memory = self.memory as f32;
        // Above this count, adding one weight would round, so the rest are summed first.
        let crowded = if self.memory.is_power_of_two() { 2f32.powi(23) / memory } else { 16.0 };
        let (unit, mut rest) = (1.0 / memory, Vec::new());
        let (length, block) = (self.winners.len(), BLOCK.div_ceil(self.memory));
        for times in (0..length).step_by(block).map(|first| first..length.min(first + block)) {
            if matrix.len() > CACHED_CELLS {
                self.visit(times.clone(), |cell, _| prefetch(matrix, cell));
            }
            self.visit(times, |cell, weight| match &mut matrix[cell] {
                count if *count < crowded => *count += weight as f32 * unit,
                _ => rest.push((cell, weight)),
            });
        }
        rest.sort_unstable_by_key(|&(cell, _)| cell);
        for same in rest.chunk_by(|a, b| a.0 == b.0) {
            let total: u64 = same.iter().map(|&(_, weight)| u64::from(weight)).sum();
            matrix[same[0].0] += total as f32 / memory;
        }
        Ok(())
    }

    /// For many transitions: each thread counts a stretch of time in a table of its own.
    fn add_by_tables(&self, matrix: &mut [f32]) -> Result<()> {
        let (length, cells) = (self.winners.len(), matrix.len());
        let worthwhile = length * self.memory / (cells + (1 << 15));
        let parts = if worthwhile > 1 { worthwhile.min(threads::count()) } else { 1 };
        let no_overflow = u32::MAX as usize / (self.memory * (self.memory + 1) / 2);
        let stretch = length.div_ceil(parts).clamp(1, no_overflow);
        let mut carried: Vec<u64> = Vec::new();
        let mut tables: Vec<Box<[u32]>> = Vec::new();
        for round in (0..length).step_by(stretch * parts) {
            if !tables.is_empty() {
                carried = (0..cells).map(|cell| total(&carried, &tables, cell)).collect();
            }
            tables = threads::map(0..parts, |part| {
                let start = length.min(round + part * stretch);
                let mut table = vec![0; cells].into_boxed_slice();
                let end = length.min(start + stretch);
                for first in (start..end).step_by(BLOCK) {
                    let times = first..end.min(first + BLOCK);
                    self.check(times.clone())?;
                    self.visit(times, |cell, weight| table[cell] += weight);
                    interrupt::check()?;
                }
                Ok(table)
            })?;
        }
        let memory = self.memory as f32;
        match (&tables[..], carried.is_empty()) {
            ([table], true) => {
                matrix
                    .iter_mut()
                    .zip(table)
                    .for_each(|(sum, &count)| *sum += count as f32 / memory);
            }
            _ => {
                for (cell, sum) in matrix.iter_mut().enumerate() {
                    *sum += total(&carried, &tables, cell) as f32 / memory;
                }
            }
        }
        Ok(())
    }

    /// Calls `count(cell, weight * memory)` for each transition that ends at one of `times`.
    #[inline(always)]
    fn visit(&self, times: Range<usize>, mut count: impl FnMut(usize, u32)) {
        let (mut time, size) = (times.start, self.size);
        for next_sweep in self.starts.partition_point(|&start| start <= time).. {
            let start = next_sweep.checked_sub(1).map_or(0, |sweep| self.starts[sweep]);
            let end = self.starts.get(next_sweep).map_or(times.end, |&next| next.min(times.end));
            for lag in 1..=self.memory.min(end.saturating_sub(start + 1)) {
                let (first, weight) = (time.max(start + lag), (self.memory - lag + 1) as u32);
                for (&from, &to) in
                    self.winners[first - lag..].iter().zip(&self.winners[first..end])
                {
                    count(from.into() as usize * size + to.into() as usize, weight);
                }
            }
            time = end;
            if time == times.end {
                break;
            }
        }
    }

    /// Fails unless every winner that [`Self::visit`] would read is a row of the matrix.
    fn check(&self, times: Range<usize>) -> Result<()> {
        let winners = &self.winners[times.start.saturating_sub(self.memory)..times.end];
        let highest = vectorised!(Backend::current(), |_simd| highest_unsigned(winners));
        ensure!(
            highest < self.size as u64,
            "winners must be at least 0 and below {}, got {}",
            self.size,
            highest as i64
        );
        Ok(())
    }
}

/// Negative winners count as the highest of all.
#[inline(always)]
fn highest_unsigned<W: Copy + Into<i64>>(winners: &[W]) -> u64 {
    winners.iter().fold(0, |highest, &winner| highest.max(winner.into() as u64))
}

fn total(carried: &[u64], tables: &[Box<[u32]>], cell: usize) -> u64 {
    carried.get(cell).unwrap_or(&0) + tables.iter().map(|table| u64::from(table[cell])).sum::<u64>()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn matches_counting_pair_by_pair(
            winners in vec(0..3u8, 0..120), mut starts in vec(0..120usize, 0..9),
            memory in 1..6usize, size in prop::sample::select(vec![3usize, 200]),
        ) {
            starts.retain(|&start| start <= winners.len());
            starts.sort();
            let mut expected = vec![0; size * size];
            for to in 0..winners.len() {
                for from in to.saturating_sub(memory)..to {
                    if !starts.iter().any(|&start| from < start && start <= to) {
                        expected[winners[from] as usize * size + winners[to] as usize] += memory - (to - from) + 1;
                    }
                }
            }
            let expected: Vec<f32> = expected.iter().map(|&n| 1.0 + n as f32 / memory as f32).collect();
            let mut matrix = vec![1.0; size * size];
            add_time_adjacency(&winners, &starts, memory, size, &mut matrix).unwrap();
            prop_assert!(matrix.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-4));
        }
    }

    #[test]
    fn counts_past_the_range_of_a_table() {
        let (length, mut matrix) = (20_000, [0.0]);
        add_time_adjacency(&vec![0u8; length], &[], MAX_MEMORY, 1, &mut matrix).unwrap();
        let weights = (1..=MAX_MEMORY).map(|lag| (length - lag) * (MAX_MEMORY - lag + 1));
        assert_eq!(matrix, [weights.sum::<usize>() as f32 / MAX_MEMORY as f32]);
    }
}
