//! Feedback from the top node: filling in what is hidden.
//!
//! A blank cell may be blank or hidden, so it is taken as evidence of nothing. The landmarks that
//! best explain the other cells say what the blank ones should hold.

use faer::Mat;
use faer::linalg::solvers::Solve;

use super::CodeShape;
use super::code::{Code, PER_WORD, squared_length};
use super::landmarks::Landmarks;
use super::regression::factorise;
use crate::simd::{Backend, Floats, LANES, Simd, flat, flat_mut, reset, vectorised};

/// Landmarks that take part in filling a gap.
const MATCHES: usize = 20;
/// A gap is believed in if it leaves at most this share of the distance to the nearest landmark.
const CONVINCING: f32 = 0.65;
/// A match must have this share of itself in view, or any speck would match a whole picture.
const LEAST_SEEN: f32 = 0.06;
/// An input with this cosine to a landmark lacks nothing that matters.
const WHOLE: f32 = 0.95;
/// Feedback begins when this share of the nearest landmark is blank in the input.
const SUSPICIOUS: f32 = 0.03;
/// Cells that are less visible than this are skipped.
const INVISIBLE: f32 = 0.05;

/// The landmarks cell by cell, for comparing them over part of the input.
#[derive(Debug, Clone)]
pub struct Completer {
    cells: usize,
    columns: usize,
    words_per_cell: u32,
    /// For each cell, its share of each landmark's squared length.
    shares: Vec<Floats>,
}

/// An input with its hidden cells filled in.
pub struct Completion {
    pub code: Code,
    /// The share of it that was not hidden.
    pub seen: f32,
    /// The cosine of that part with the landmark most like it.
    pub cosine: f32,
    pub expectation: Expectation,
}

/// Features that the landmarks predict, on the scale at which the input has length 1.
pub struct Expectation {
    pub whole: Vec<Floats>,
    /// The part that the input lacks. Empty if nothing seems hidden.
    pub hidden: Vec<Floats>,
}

/// A landmark compared with the visible cells.
struct Match {
    landmark: usize,
    cosine: f32,
    /// The share of the landmark that lies in them.
    seen: f32,
}

impl Completer {
    pub fn new(landmarks: &Landmarks, shape: CodeShape) -> Self {
        let CodeShape { features_per_cell, columns, .. } = shape;
        let (cells, vectors) = (landmarks.features() / features_per_cell, landmarks.vectors());
        let words_per_cell = (features_per_cell / PER_WORD) as u32;
        let mut completer = Self { cells, columns, words_per_cell, shares: Vec::new() };
        let mut shares = vec![Floats::default(); cells * vectors];
        for (landmark, code) in landmarks.codes.iter().enumerate() {
            for (cell, share) in completer.shares_of(code).into_iter().enumerate() {
                flat_mut(&mut shares)[cell * vectors * LANES + landmark] = share;
            }
        }
        completer.shares = shares;
        completer
    }

    /// Fills in the cells of `code` that seem hidden.
    ///
    /// `nearest` is the landmark most like the whole code, with its cosine. The result is `None`
    /// unless supposing a hidden part explains the rest much better than that landmark does.
    pub fn complete(
        &self,
        code: &Code,
        nearest: (usize, f32),
        landmarks: &Landmarks,
        sharpness: f32,
    ) -> Option<Completion> {
        if nearest.1 > WHOLE {
            return None;
        }
        vectorised!(Backend::current(), |s| self
            .complete_with(s, code, nearest, landmarks, sharpness))
    }

    #[inline(always)]
    fn complete_with<S: Simd>(
        &self,
        s: S,
        code: &Code,
        (nearest, cosine): (usize, f32),
        landmarks: &Landmarks,
        sharpness: f32,
    ) -> Option<Completion> {
        // Relative to an ordinary cell that is not blank.
        let mut strengths = self.shares_of(code);
        let ordinary = strengths.iter().map(|share| share * share).sum::<f32>().max(1e-9);
        strengths.iter_mut().for_each(|strength| *strength /= ordinary);
        let blankness = |strength: f32| (1.0 - 10.0 * strength).max(0.0);
        let expected = self.shares_of(&landmarks.codes[nearest]);
        let missing: f32 = expected
            .iter()
            .zip(&strengths)
            .map(|(share, &strength)| share * blankness(strength))
            .sum();
        if missing < SUSPICIOUS {
            return None;
        }

        let mut visibility: Vec<f32> =
            strengths.iter().map(|strength| (2.0 * strength).min(1.0)).collect();
        let first = self.matches(s, code, &visibility, landmarks);
        if first.first()?.cosine <= cosine {
            return None;
        }
        self.refine(&mut visibility, &strengths, &first[..first.len().min(4)], landmarks);
        let matches = self.matches(s, code, &visibility, landmarks);
        if 1.0 - matches.first()?.cosine > CONVINCING * (1.0 - cosine) {
            return None;
        }
        let expected = self.expectation(s, &matches, &visibility, landmarks, sharpness)?;
        let (code, expectation) = self.merge(s, code, expected, &visibility);
        Some(Completion { code, seen: matches[0].seen, cosine: matches[0].cosine, expectation })
    }

    /// Each cell's share of a code's squared length.
    #[inline(always)]
    fn shares_of(&self, code: &Code) -> Vec<f32> {
        let (mut shares, scale) = (vec![0.0; self.cells], code.inverse_length.powi(2));
        for &(index, word) in &code.words {
            shares[self.cell_of(index)] += scale * squared_length(word) as f32;
        }
        shares
    }

    #[inline(always)]
    fn cell_of(&self, word: u32) -> usize {
        // The usual case spares a division.
        (if self.words_per_cell == 4 { word / 4 } else { word / self.words_per_cell }) as usize
    }

    /// Trusts a faint cell after all if the best matches are as faint there, and distrusts one
    /// that they show to be partly hidden.
    #[inline(always)]
    fn refine(
        &self,
        visibility: &mut [f32],
        strengths: &[f32],
        best: &[Match],
        landmarks: &Landmarks,
    ) {
        let mut expected = vec![0.0; self.cells];
        for found in best {
            let shares = self.shares_of(&landmarks.codes[found.landmark]);
            expected.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
        }
        let visible = |cells: &[f32]| {
            cells.iter().zip(&*visibility).map(|(cell, visible)| cell * visible).sum::<f32>()
        };
        let scale = visible(strengths) / visible(&expected).max(1e-9);
        let mut intact = Vec::with_capacity(self.cells);
        for ((visible, strength), expected) in visibility.iter_mut().zip(strengths).zip(expected) {
            let present = (strength + 0.02) / (scale * expected + 0.02);
            *visible = present.min(1.0) * (20.0 * strength).min(1.0);
            intact.push(if scale * expected < 0.1 { 1.0 } else { *visible });
        }
        // A stroke that is cut off looks unlike any whole one, so cells beside a gap count less.
        for (cell, visible) in visibility.iter_mut().enumerate() {
            let beside = [cell.wrapping_sub(1), cell + 1]
                .into_iter()
                .filter(|other| other / self.columns == cell / self.columns);
            let worst = beside.filter_map(|other| intact.get(other)).copied().fold(1.0, f32::min);
            *visible *= worst.sqrt();
        }
    }

    /// The landmarks most like the code in its visible cells, the best first.
    #[inline(always)]
    fn matches<S: Simd>(
        &self,
        s: S,
        code: &Code,
        visibility: &[f32],
        landmarks: &Landmarks,
    ) -> Vec<Match> {
        let mut seen = vec![Floats::default(); landmarks.vectors()];
        for (shares, &visible) in self.shares.chunks_exact(seen.len()).zip(visibility) {
            if visible > INVISIBLE {
                for (seen, shares) in seen.iter_mut().zip(shares) {
                    *seen = s.floats(s.mul_add(
                        s.load(shares),
                        s.splat(visible * visible),
                        s.load(seen),
                    ));
                }
            }
        }
        // Both sides are weighed by visibility, which is the same as weighing one side twice.
        let (mut weighed, mut squares) = (Code::default(), f32::MIN_POSITIVE);
        for &(index, word) in &code.words {
            let weight = visibility[self.cell_of(index)].powi(2);
            squares += weight * squared_length(word) as f32;
            let word = word
                .map(|feature| ((u32::from(feature) * (256.0 * weight) as u32 + 128) >> 8) as u8);
            weighed.words.extend((word != [0; PER_WORD]).then_some((index, word)));
        }
        weighed.inverse_length = 1.0 / squares.sqrt();
        let mut cosines = Vec::new();
        landmarks.cosines(&weighed, &mut cosines);

        let mut best: Vec<Match> = Vec::with_capacity(MATCHES + 1);
        for (landmark, (cosine, &seen)) in flat(&cosines).iter().zip(flat(&seen)).enumerate() {
            // A little of what is not seen counts against a landmark, as a smaller gap is likelier.
            let cosine = cosine / (seen + 0.01 * (1.0 - seen)).sqrt();
            if seen > LEAST_SEEN && best.get(MATCHES - 1).is_none_or(|last| cosine > last.cosine) {
                best.insert(
                    best.partition_point(|other| other.cosine >= cosine),
                    Match { landmark, cosine, seen },
                );
                best.truncate(MATCHES);
            }
        }
        best
    }

    /// The whole input as the matches predict it, by kernel regression over the visible cells.
    #[inline(always)]
    fn expectation<S: Simd>(
        &self,
        s: S,
        matches: &[Match],
        visibility: &[f32],
        landmarks: &Landmarks,
        sharpness: f32,
    ) -> Option<Vec<Floats>> {
        // The visible vectors of each match, end to end.
        let vectors = landmarks.features() / LANES;
        let (mut places, mut width) = (vec![None; vectors], 0);
        for (vector, place) in places.iter_mut().enumerate() {
            if visibility[self.cell_of((vector * LANES / PER_WORD) as u32)] > INVISIBLE {
                (*place, width) = (Some(width), width + 1);
            }
        }
        let mut visible = vec![Floats::default(); matches.len() * width];
        for (found, dense) in matches.iter().zip(visible.chunks_exact_mut(width.max(1))) {
            let landmark = &landmarks.codes[found.landmark];
            let scale = landmark.inverse_length / found.seen.sqrt();
            for &(index, word) in &landmark.words {
                if let Some(place) = places[index as usize * PER_WORD / LANES] {
                    let scale = scale * visibility[self.cell_of(index)];
                    add_word(&mut dense[place], index, word, scale);
                }
            }
        }

        let kernel = |cosine: f32| f64::from((sharpness * (cosine - 1.0)).exp());
        let mut system = Mat::zeros(matches.len(), matches.len());
        for i in 0..matches.len() {
            for j in 0..=i {
                let mut sum = s.splat(0.0);
                for (a, b) in visible[i * width..][..width].iter().zip(&visible[j * width..]) {
                    sum = s.mul_add(s.load(a), s.load(b), sum);
                }
                system[(i, j)] = kernel(s.sum(sum));
            }
        }
        let wanted = Mat::from_fn(matches.len(), 1, |i, _| kernel(matches[i].cosine));
        let weights = factorise(system, 0.02).ok()?.solve(wanted);

        let mut expected = vec![Floats::default(); vectors];
        for (found, &weight) in matches.iter().zip(weights.col(0).iter()) {
            add_code(&mut expected, &landmarks.codes[found.landmark], weight as f32);
        }
        Some(expected)
    }

    /// The code where it is visible, and elsewhere `expected`, scaled to agree with it.
    #[inline(always)]
    fn merge<S: Simd>(
        &self,
        s: S,
        code: &Code,
        mut expected: Vec<Floats>,
        visibility: &[f32],
    ) -> (Code, Expectation) {
        let mut given = Vec::new();
        reset(&mut given, expected.len());
        add_code(&mut given, code, 1.0);
        let visible = |vector: usize| visibility[self.cell_of((vector * LANES / PER_WORD) as u32)];
        let (mut overlap, mut squares) = (s.splat(0.0), s.splat(f32::MIN_POSITIVE));
        for (vector, (expected, given)) in expected.iter_mut().zip(&given).enumerate() {
            *expected = s.floats(s.max(s.load(expected), s.splat(0.0)));
            let weighed = s.mul(s.load(expected), s.splat(visible(vector).powi(2)));
            overlap = s.mul_add(weighed, s.load(given), overlap);
            squares = s.mul_add(weighed, s.load(expected), squares);
        }
        let scale = s.sum(overlap) / s.sum(squares);
        let (mut beliefs, mut hidden) = (given.clone(), given.clone());
        for (vector, (expected, given)) in expected.iter_mut().zip(&given).enumerate() {
            let (whole, given) = (s.mul(s.load(expected), s.splat(scale)), s.load(given));
            let (shown, unseen) = (s.splat(visible(vector)), s.splat(1.0 - visible(vector)));
            let root = s.mul_add(given, shown, s.mul(whole, unseen));
            beliefs[vector] = s.floats(s.mul(root, root));
            let lacking = s.max(s.sub(s.mul(whole, whole), s.mul(given, given)), s.splat(0.0));
            (*expected, hidden[vector]) =
                (s.floats(whole), s.floats(s.sqrt(s.mul(lacking, unseen))));
        }
        let mut merged = Code::default();
        merged.set(s, &beliefs);
        (merged, Expectation { whole: expected, hidden })
    }
}

/// Adds `weight` times a code of length 1.
#[inline(always)]
pub fn add_code(dense: &mut [Floats], code: &Code, weight: f32) {
    for &(index, word) in &code.words {
        add_word(
            &mut dense[index as usize * PER_WORD / LANES],
            index,
            word,
            weight * code.inverse_length,
        );
    }
}

#[inline(always)]
fn add_word(vector: &mut Floats, index: u32, word: [u8; PER_WORD], scale: f32) {
    let sums = &mut vector.as_chunks_mut::<PER_WORD>().0[index as usize % (LANES / PER_WORD)];
    for i in 0..PER_WORD {
        sums[i] += scale * f32::from(word[i]);
    }
}
