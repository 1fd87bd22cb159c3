//! Exact nearest-coincidence search.
//!
//! Patterns go through ever finer stages, each of which settles those that it can be sure of:
//! repeats, rough keys, fine keys, and at last plain distances.

use super::Element;
use super::codebook::{Codebook, TILE};
use super::keying::Keying;
use crate::simd::{Backend, LANES, Simd, Words, reset, vectorised};
use crate::{Result, Rows, ensure, threads};

/// Multiplications in a task: enough to outweigh handing it to another thread.
const TASK_WORK: usize = 1 << 25;

/// Finds each pattern's nearest coincidence and its squared distance. Ties go to the lowest index.
///
/// # Panics
/// If `winners` or `distances` is not as long as `patterns`.
pub fn nearest<T: Element>(
    patterns: Rows<T>,
    coincidences: Rows<T>,
    winners: &mut [i64],
    distances: &mut [T::Distance],
) -> Result<()> {
    nearest_on(Backend::current(), patterns, coincidences, winners, distances)
}

fn nearest_on<T: Element>(
    backend: Backend,
    patterns: Rows<T>,
    coincidences: Rows<T>,
    winners: &mut [i64],
    distances: &mut [T::Distance],
) -> Result<()> {
    assert!(winners.len() == patterns.len() && distances.len() == patterns.len());
    let (count, width) = (coincidences.len(), coincidences.width());
    ensure!((1..1 << 30).contains(&count), "expected 1 to 2^30 coincidences, got {count}");
    ensure!(
        patterns.width() == width,
        "patterns have {} dimensions and coincidences have {width}",
        patterns.width()
    );
    let stages = vectorised!(backend, |s| Stages::new(s, coincidences, patterns.len()))?;
    let rows = (TASK_WORK / (count * (width + LANES))).clamp(256, 4096).next_multiple_of(64);
    let tasks = patterns.chunks(rows).zip(winners.chunks_mut(rows).zip(distances.chunks_mut(rows)));
    threads::for_each(tasks, Scratch::default, |scratch, (patterns, (winners, distances))| {
        let mut task = Task { patterns, coincidences, winners, distances, scratch };
        vectorised!(backend, |s| task.run(s, &stages))
    })
}

/// A stage is absent where it cannot serve, or where too few patterns would repay its packing.
struct Stages<T: Element> {
    rough: Option<Codebook<T::Rough>>,
    fine: Option<Codebook<T::Fine>>,
}

impl<T: Element> Stages<T> {
    #[inline(always)]
    fn new<S: Simd>(s: S, coincidences: Rows<T>, patterns: usize) -> Result<Self> {
        ensure!(T::all_finite(coincidences.values()), "coincidences hold NaN or infinity");
        let mut stages = Self { rough: None, fine: None };
        if patterns >= 256
            && T::Fine::INEXACT
            && let Some(keying) = T::Rough::new(coincidences)
        {
            stages.rough = Some(Codebook::new(s, keying, coincidences));
        }
        if patterns >= 4
            && let Some(keying) = T::Fine::new(coincidences)
        {
            stages.fine = Some(Codebook::new(s, keying, coincidences));
        }
        Ok(stages)
    }
}

struct Task<'a, T: Element> {
    patterns: Rows<'a, T>,
    coincidences: Rows<'a, T>,
    winners: &'a mut [i64],
    distances: &'a mut [T::Distance],
    scratch: &'a mut Scratch,
}

#[derive(Default)]
struct Scratch {
    /// For each pattern, the first one of the task that is known to equal it.
    originals: Vec<usize>,
    /// The patterns that no stage has settled yet.
    open: Vec<usize>,
    rows: Vec<Words>,
    columns: Vec<Words>,
    /// Set once the data has proved too crowded for rough keys to pay.
    skip_rough: bool,
}

impl<T: Element> Task<'_, T> {
    #[inline(always)]
    fn run<S: Simd>(&mut self, s: S, stages: &Stages<T>) -> Result<()> {
        ensure!(T::all_finite(self.patterns.values()), "patterns hold NaN or infinity");
        self.find_repeats();
        if let Some(codebook) = stages.rough.as_ref().filter(|_| !self.scratch.skip_rough) {
            let before = self.scratch.open.len();
            self.settle(s, codebook);
            self.scratch.skip_rough = self.scratch.open.len() > before / 2;
        }
        if let Some(codebook) = &stages.fine {
            self.settle(s, codebook);
        }
        while let Some(row) = self.scratch.open.pop() {
            self.record(row, one_by_one(self.patterns.row(row), self.coincidences));
        }
        for (row, &original) in self.scratch.originals.iter().enumerate() {
            self.winners[row] = self.winners[original];
            self.distances[row] = self.distances[original];
        }
        Ok(())
    }

    /// Most patches of a real picture are blank, so a pattern is compared with the one before it
    /// and with the last one that repeated.
    #[inline(always)]
    fn find_repeats(&mut self) {
        let Scratch { originals, open, .. } = self.scratch;
        originals.clear();
        open.clear();
        let (mut previous, mut common) = (0, 0);
        for (row, pattern) in self.patterns.iter().enumerate() {
            let equals = |earlier| {
                let other = self.patterns.row(earlier);
                earlier < row && other[0] == pattern[0] && other == pattern
            };
            if equals(common) {
                originals.push(common);
            } else if equals(previous) {
                common = previous;
                originals.push(common);
            } else {
                previous = row;
                originals.push(row);
                open.push(row);
            }
        }
    }

    #[inline(always)]
    fn settle<S: Simd, K: Keying<T>>(&mut self, s: S, codebook: &Codebook<K>) {
        if S::MANY_REGISTERS && self.scratch.open.len() > 2 * LANES {
            self.settle_in_blocks::<S, K, 4>(s, codebook);
        } else {
            self.settle_in_blocks::<S, K, 1>(s, codebook);
        }
    }

    /// Ranks `V` vectors of open patterns at a time, and leaves open those that are not clear.
    #[inline(always)]
    fn settle_in_blocks<S: Simd, K: Keying<T>, const V: usize>(
        &mut self,
        s: S,
        codebook: &Codebook<K>,
    ) {
        let squares = codebook.words().div_ceil(LANES);
        reset(&mut self.scratch.rows, LANES * squares);
        reset(&mut self.scratch.columns, V * LANES * squares);
        for block in std::mem::take(&mut self.scratch.open).chunks(V * LANES) {
            let terms = self.pack::<S, K, V>(s, &codebook.keying, block);
            let [winners, lowest, second] =
                rank(s, codebook, self.scratch.columns.as_chunks().0, &terms);
            for (place, &row) in block.iter().enumerate() {
                let (v, lane) = (place / LANES, place % LANES);
                if codebook.keying.is_clear(terms[v][lane], lowest[v][lane], second[v][lane]) {
                    let winner = winners[v][lane] as usize;
                    self.record(
                        row,
                        (
                            winner,
                            T::squared_distance(
                                self.patterns.row(row),
                                self.coincidences.row(winner),
                            ),
                        ),
                    );
                } else {
                    self.scratch.open.push(row);
                }
            }
        }
    }

    /// Lays out a block of patterns word by word, a pattern a lane, and returns their terms.
    #[inline(always)]
    fn pack<S: Simd, K: Keying<T>, const V: usize>(
        &mut self,
        s: S,
        keying: &K,
        block: &[usize],
    ) -> [Words; V] {
        let Scratch { rows, columns, .. } = self.scratch;
        let (squares, mut terms) = (rows.len() / LANES, [Words::default(); V]);
        for (v, block) in block.chunks(LANES).enumerate() {
            for (lane, (&row, words)) in
                block.iter().zip(rows.chunks_exact_mut(squares)).enumerate()
            {
                terms[v][lane] =
                    keying.pack_pattern(s, self.patterns.row(row), bytemuck::cast_slice_mut(words));
            }
            for (i, columns) in columns.as_chunks_mut::<V>().0.chunks_exact_mut(LANES).enumerate() {
                let mut square = [Words::default(); LANES];
                for (lane, words) in square.iter_mut().enumerate() {
                    *words = rows[lane * squares + i];
                }
                s.transpose(&mut square);
                for (column, words) in columns.iter_mut().zip(&square) {
                    column[v] = *words;
                }
            }
        }
        terms
    }

    #[inline(always)]
    fn record(&mut self, row: usize, (winner, distance): (usize, f64)) {
        self.winners[row] = winner as i64;
        self.distances[row] = T::report(distance);
    }
}

/// For each lane: the coincidence with the lowest key, that key, and the next lowest.
#[inline(always)]
fn rank<S: Simd, T, K: Keying<T>, const V: usize>(
    s: S,
    codebook: &Codebook<K>,
    patterns: &[[Words; V]],
    terms: &[Words; V],
) -> [[Words; V]; 3] {
    let mut winners = [Words::default(); V];
    let mut best = [Words([i32::MAX; LANES]); V];
    let mut second = best;
    for tile in 0..codebook.tiles() {
        let keys = codebook.keys(s, tile, patterns, terms);
        // Keeps the standings in memory between tiles, since the products need every register.
        std::hint::black_box((&mut winners, &mut best, &mut second));
        for v in 0..V {
            let mut winner = s.load_words(&winners[v]);
            let (mut lowest, mut next) = (s.load_words(&best[v]), s.load_words(&second[v]));
            for (place, keys) in keys.iter().enumerate() {
                let index = s.splat_word((tile * TILE + place) as i32);
                winner = s.if_less(keys[v], lowest, index, winner);
                if K::INEXACT {
                    next = s.min_words(next, s.max_words(keys[v], lowest));
                }
                lowest = s.min_words(keys[v], lowest);
            }
            (winners[v], best[v], second[v]) = (s.words(winner), s.words(lowest), s.words(next));
        }
    }
    [winners, best, second]
}

#[inline(always)]
fn one_by_one<T: Element>(pattern: &[T], coincidences: Rows<T>) -> (usize, f64) {
    let mut best = (0, f64::INFINITY);
    for (index, coincidence) in coincidences.iter().enumerate() {
        let distance = T::squared_distance(pattern, coincidence);
        if distance < best.1 {
            best = (index, distance);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::node::keying::Bytes;
    use crate::testing::{matrices, seeded};

    fn check_every_back_end<T: Element + Into<f32>>(
        width: usize,
        patterns: &[T],
        coincidences: &[T],
    ) {
        let patterns = Rows::new(patterns, width).unwrap();
        let coincidences = Rows::new(coincidences, width).unwrap();
        let distance = |a: &[T], b: &[T]| -> f64 {
            let difference = |(&a, &b): (&T, &T)| f64::from(a.into()) - f64::from(b.into());
            a.iter().zip(b).map(|pair| difference(pair).powi(2)).sum()
        };
        for backend in Backend::supported() {
            let mut winners = vec![0; patterns.len()];
            let mut distances = vec![T::Distance::default(); patterns.len()];
            nearest_on(backend, patterns, coincidences, &mut winners, &mut distances).unwrap();
            for (row, pattern) in patterns.iter().enumerate() {
                let all: Vec<f64> = coincidences.iter().map(|c| distance(pattern, c)).collect();
                let least = all.iter().copied().fold(f64::INFINITY, f64::min);
                let winner = all.iter().position(|&d| d == least).unwrap();
                assert_eq!(winners[row], winner as i64, "{backend:?}");
                assert_eq!(T::reported(distances[row]), T::reported(T::report(least)));
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn bytes_match_the_naive_search((width, patterns, coincidences) in prop_oneof![
            matrices(any::<u8>(), 80), matrices(prop_oneof![Just(0u8), Just(255)], 4)
        ]) {
            check_every_back_end(width, &patterns, &coincidences);
        }

        #[test]
        fn floats_match_the_naive_search_at_any_scale_and_offset(
            (width, patterns, coincidences) in matrices(-4i16..4, 40),
            scale in prop::sample::select(vec![1.0, 0.125, 2f32.powi(-80), 2f32.powi(62), 2f32.powi(100)]),
            offset in prop::sample::select(vec![0.0, 100_000.0]),
        ) {
            let floats = |values: &[i16]| -> Vec<f32> {
                values.iter().map(|&value| (f32::from(value) + offset) * scale).collect()
            };
            check_every_back_end(width, &floats(&patterns), &floats(&coincidences));
        }
    }

    #[test]
    fn rough_keys_settle_only_what_they_can() {
        use rand::{RngExt, SeedableRng};
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(0);
        for (width, reach) in [(5, 1 << 20), (17, 1 << 12), (64, 1 << 12), (40, 2)] {
            let mut draw = |rows: usize, reach: i32| -> Vec<f32> {
                (0..rows * width).map(|_| random.random_range(-reach..=reach) as f32).collect()
            };
            // Each coincidence has a near twin, and the last patterns lie outside their range.
            let mut coincidences = draw(400, reach);
            coincidences.extend(
                draw(100, 1).iter().zip(&coincidences).map(|(a, b)| a + b).collect::<Vec<_>>(),
            );
            check_every_back_end(
                width,
                &[draw(400, reach), draw(50, 3 * reach)].concat(),
                &coincidences,
            );
        }
    }

    #[test]
    fn the_widest_bytes_do_not_overflow() {
        for width in [Bytes::MAX_WIDTH, 3 * Bytes::MAX_WIDTH] {
            let rows = |values: &[u8]| -> Vec<u8> {
                values.iter().flat_map(|&v| vec![v; width]).collect()
            };
            check_every_back_end(width, &rows(&[255, 0, 1, 254, 128]), &rows(&[255, 0, 127]));
        }
    }
}
