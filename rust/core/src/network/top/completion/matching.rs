//! Which landmarks are most like the visible part of an input.

use super::Compared;
use super::blocks::{Block, WORDS};
use super::ranking::Ranking;
use crate::network::top::code::{Code, PER_WORD};
use crate::network::top::landmarks::RUN;
use crate::simd::{Floats, LANES, Simd, flat, flat_mut};

/// A match must have this share of itself in view, or any speck would match a whole picture.
const LEAST_SEEN: f32 = 0.06;
/// Cells that are less visible than this are skipped.
pub const INVISIBLE: f32 = 0.05;

/// A landmark compared with the visible cells.
#[derive(Debug, Clone, Copy)]
pub struct Match {
    pub landmark: usize,
    pub cosine: f32,
    /// The share of the landmark that lies in them.
    pub seen: f32,
}

/// For each cell, its share of each landmark's squared length.
#[derive(Debug, Clone)]
pub struct Shares(Vec<Floats>);

impl Shares {
    pub fn new(landmarks: &[Vec<Block>], cells: usize, vectors: usize) -> Self {
        let mut shares = vec![Floats::default(); cells * vectors];
        for (landmark, blocks) in landmarks.iter().enumerate() {
            for block in blocks {
                flat_mut(&mut shares)[block.cell as usize * vectors * LANES + landmark] +=
                    block.share;
            }
        }
        Self(shares)
    }

    /// Writes each landmark's sum of shares in some `cells`, each with its weight.
    #[inline(always)]
    fn sum<S: Simd, const N: usize>(&self, s: S, cells: &[(usize, f32)], sums: &mut [Floats]) {
        let (rows, runs) = (self.0.as_chunks::<N>().0, sums.len() / N);
        for (run, results) in sums.as_chunks_mut::<N>().0.iter_mut().enumerate() {
            let mut sums = [s.splat(0.0); N];
            for &(cell, weight) in cells {
                let shares = &rows[cell * runs + run];
                for i in 0..N {
                    sums[i] = s.mul_add(s.load(&shares[i]), s.splat(weight), sums[i]);
                }
            }
            for i in 0..N {
                results[i] = s.floats(sums[i]);
            }
        }
    }
}

/// Memory for comparing an input with every landmark.
#[derive(Default)]
pub struct Matcher {
    /// What weighing takes from the input. It has fewer words than what is left.
    withheld: Code,
    cells: Vec<(usize, f32)>,
    seen: Vec<Floats>,
    cosines: Vec<Floats>,
    ranking: Ranking,
    /// The last call's matches, the best first.
    pub best: Vec<Match>,
}

impl Matcher {
    /// Finds the `count` landmarks, at most 32, that are most like `input` in its visible cells.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        s: S,
        Compared { code, cosines: whole, landmarks }: Compared,
        input: &[Block],
        visibility: &[f32],
        shares: &Shares,
        count: usize,
    ) {
        let scale = s.splat(self.weigh(input, visibility));
        self.withheld.inverse_length = code.inverse_length;
        landmarks.cosines(&self.withheld, &mut self.cosines);
        self.seen.resize(landmarks.vectors(), Floats::default());
        if S::MANY_REGISTERS {
            shares.sum::<S, RUN>(s, &self.cells, &mut self.seen);
        } else {
            shares.sum::<S, { RUN / 2 }>(s, &self.cells, &mut self.seen);
        }
        for ((cosines, whole), seen) in self.cosines.iter_mut().zip(whole).zip(&self.seen) {
            // A little of what is not seen counts against a landmark, as a smaller gap is likelier.
            let seen = s.load(seen);
            let length = s.sqrt(s.add(seen, s.mul(s.splat(0.01), s.sub(s.splat(1.0), seen))));
            let cosine = s.div(
                s.mul(s.max(s.sub(s.load(whole), s.load(cosines)), s.splat(0.0)), scale),
                length,
            );
            *cosines = s.floats(s.if_below(s.splat(LEAST_SEEN), seen, cosine, s.splat(-1.0)));
        }
        let highest = self.ranking.highest(s, &self.cosines, count);
        let (cosines, seen) = (flat(&self.cosines), flat(&self.seen));
        let landmarks = highest.iter().copied();
        self.best.clear();
        self.best.extend(landmarks.map(|landmark| Match {
            landmark,
            cosine: cosines[landmark],
            seen: seen[landmark],
        }));
    }

    /// Notes the visible cells and what is withheld, and returns how much longer the input is than what is left.
    ///
    /// Both sides are weighed by visibility, which is the same as weighing the input twice.
    #[inline(always)]
    fn weigh(&mut self, input: &[Block], visibility: &[f32]) -> f32 {
        self.withheld.words.resize(input.len() * WORDS, Default::default());
        self.cells.resize(input.len(), Default::default());
        let (withheld, visible_cells) = (&mut self.withheld.words[..], &mut self.cells[..]);
        let (mut words, mut cells, mut last, mut squares) = (0, 0, u16::MAX, f32::MIN_POSITIVE);
        for block in input {
            let visible = visibility[block.cell as usize];
            let weight = visible * visible;
            squares += weight * block.share;
            let (mut rest, factor) = ([0; LANES], (256.0 * weight) as u16);
            for (rest, &feature) in rest.iter_mut().zip(block.words.as_flattened()) {
                *rest = feature - ((u16::from(feature) * factor + 128) >> 8) as u8;
            }
            // Each is written whether it is kept or not, since a branch on that is unpredictable.
            for (index, &word) in (u32::from(block.vector) * WORDS as u32..).zip(rest.as_chunks().0)
            {
                withheld[words] = (index, word);
                words += usize::from(word != [0; PER_WORD]);
            }
            visible_cells[cells] = (block.cell as usize, weight);
            cells += usize::from((visible > INVISIBLE) & (block.cell != last));
            last = block.cell;
        }
        self.withheld.words.truncate(words);
        self.cells.truncate(cells);
        1.0 / squares.sqrt()
    }
}
