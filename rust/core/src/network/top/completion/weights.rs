//! How much each match counts, by kernel regression over the visible cells.

use super::blocks::Block;
use super::matching::{INVISIBLE, Match};
use crate::simd::{Floats, LANES, Simd, Words, flat, flat_mut, prefetch, reset};

/// Landmarks that take part in filling a gap.
pub const MATCHES: usize = 20;
const RIDGE: f32 = 0.02;
/// Matches that are compared with one at a time, sharing each read of it.
const TOGETHER: usize = 4;

/// An equation for each match: a value for each match, and in place [`MATCHES`] what is wanted.
type System = [[Floats; 2]; MATCHES];

/// Memory for the visible parts of the matches.
#[derive(Default)]
pub struct Regression {
    /// For each vector of a code, its place among the visible ones, which count from 1.
    places: Vec<u16>,
    /// For each visible vector, its visibility squared.
    weights: Vec<Floats>,
    /// The visible blocks of one match, after a place for all the others.
    gathered: Vec<[f32; 4]>,
    /// For each match and each sixteen visible vectors, their words, with a vector a lane.
    words: Vec<[Words; 4]>,
}

impl Regression {
    /// The weight of each of `matches`, given each `landmark`'s blocks and inverse length.
    #[inline(always)]
    pub fn weights<'a, S: Simd>(
        &mut self,
        s: S,
        matches: &[Match],
        landmark: impl Fn(usize) -> (&'a [Block], f32),
        sharpness: f32,
    ) -> Option<[f32; MATCHES]> {
        let (groups, mut scales) = (self.weights.len(), [Floats::default(); 2]);
        self.words.resize(matches.len() * groups, Default::default());
        for (blocks, _) in matches.iter().map(|found| landmark(found.landmark)) {
            (0..blocks.len()).step_by(2).for_each(|index| prefetch(blocks, index));
        }
        for (number, found) in matches.iter().enumerate() {
            let (blocks, inverse_length) = landmark(found.landmark);
            flat_mut(&mut scales)[number] = inverse_length / found.seen.sqrt();
            self.gather(s, blocks, number);
        }
        let mut system = System::default();
        for (row, (equation, found)) in system.iter_mut().zip(matches).enumerate() {
            // The system is symmetric, and only its upper half is read.
            for first in (row..matches.len()).step_by(TOGETHER) {
                let others = std::array::from_fn(|i| (first + i).min(matches.len() - 1));
                flat_mut(equation)[first..][..TOGETHER]
                    .copy_from_slice(&self.products(s, row, others));
            }
            for (products, others) in equation.iter_mut().zip(&scales) {
                *products = s.floats(
                    s.mul(s.load(products), s.mul(s.load(others), s.splat(flat(&scales)[row]))),
                );
            }
            flat_mut(equation)[MATCHES] = found.cosine;
            for cosines in equation {
                *cosines = s
                    .floats(s.exp(s.mul(s.splat(sharpness), s.sub(s.load(cosines), s.splat(1.0)))));
            }
        }
        solve(s, &mut system[..matches.len()])
    }

    /// Takes note of which of the `vectors` of a code are visible. Only those of `input` can be.
    #[inline(always)]
    pub fn look_through(&mut self, input: &[Block], visibility: &[f32], vectors: usize) {
        reset(&mut self.places, vectors);
        reset(&mut self.weights, input.len().div_ceil(LANES));
        let mut count = 0;
        for block in input {
            let visible = visibility[block.cell as usize];
            if visible > INVISIBLE {
                flat_mut(&mut self.weights)[count] = visible * visible;
                count += 1;
                self.places[block.vector as usize] = count as u16;
            }
        }
        self.weights.truncate(count.div_ceil(LANES));
    }

    #[inline(always)]
    fn gather<S: Simd>(&mut self, s: S, blocks: &[Block], number: usize) {
        let groups = self.weights.len();
        reset(&mut self.gathered, 1 + groups * LANES);
        let (gathered, places) = (&mut self.gathered[..], &self.places[..]);
        for block in blocks {
            gathered[usize::from(places[block.vector as usize])] = bytemuck::cast(block.words);
        }
        let groups =
            self.words[number * groups..].iter_mut().zip(gathered[1..].as_chunks::<LANES>().0);
        for (words, rows) in groups {
            let columns = s.columns(std::array::from_fn(|lane| &rows[lane]));
            for i in 0..4 {
                words[i] = s.words(s.to_bits(columns[i]));
            }
        }
    }

    /// The weighed products of one match with some others.
    #[inline(always)]
    fn products<S: Simd>(&self, s: S, one: usize, others: [usize; TOGETHER]) -> [f32; TOGETHER] {
        let of = |number: usize| &self.words[number * self.weights.len()..][..self.weights.len()];
        let (one, others) = (of(one), [of(others[0]), of(others[1]), of(others[2]), of(others[3])]);
        let mut sums = [s.splat(0.0); TOGETHER];
        for (group, weights) in self.weights.iter().enumerate() {
            for i in 0..TOGETHER {
                let mut products = s.splat_word(0);
                for word in 0..4 {
                    products = s.dot7(
                        products,
                        s.load_words(&one[group][word]),
                        s.load_words(&others[i][group][word]),
                    );
                }
                sums[i] = s.mul_add(s.to_float(products), s.load(weights), sums[i]);
            }
        }
        // Each step halves the lanes that are left of each sum, and keeps the four in order.
        let [a, b, c, d] = sums;
        let all = halved(s, halved(s, a, c), halved(s, b, d));
        let all = s.floats(all);
        std::array::from_fn(|i| (all[i] + all[i + 4]) + (all[i + 8] + all[i + 12]))
    }
}

/// The sums of the two halves of `a` and of `b`, in turns.
#[inline(always)]
fn halved<S: Simd>(s: S, a: S::F, b: S::F) -> S::F {
    let [low, high] = s.interleave(s.to_bits(a), s.to_bits(b));
    s.add(s.as_float(low), s.as_float(high))
}

/// Gaussian elimination. The system is too small for a library's overhead, and needs no pivoting.
#[inline(always)]
fn solve<S: Simd>(s: S, system: &mut [[Floats; 2]]) -> Option<[f32; MATCHES]> {
    let mut inverses = [0.0; MATCHES];
    for done in 0..system.len() {
        let (pivot, rest) = system[done..].split_first_mut()?;
        let diagonal = flat(pivot)[done] + RIDGE;
        inverses[done] = (diagonal > 0.0).then(|| diagonal.recip())?;
        for (equation, &factor) in rest.iter_mut().zip(&flat(pivot)[done + 1..]) {
            let factor = s.splat(-factor * inverses[done]);
            for half in 0..2 {
                equation[half] =
                    s.floats(s.mul_add(s.load(&pivot[half]), factor, s.load(&equation[half])));
            }
        }
    }
    let mut weights = [0.0; MATCHES];
    for (row, equation) in system.iter().enumerate().rev() {
        let known =
            (row + 1..system.len()).rev().map(|other| flat(equation)[other] * weights[other]);
        weights[row] = (flat(equation)[MATCHES] - known.sum::<f32>()) * inverses[row];
    }
    Some(weights)
}
