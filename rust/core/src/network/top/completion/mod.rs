//! Feedback from the top node: filling in what is hidden.
//!
//! A blank cell may be blank or hidden, so it is taken as evidence of nothing. The landmarks that
//! best explain the other cells say what the blank ones should hold.

mod blocks;
mod matching;
mod ranking;
#[cfg(test)]
mod tests;
mod visibility;
mod weights;

use std::cell::RefCell;

use self::blocks::Block;
use self::matching::{Match, Matcher, Shares};
use self::visibility::Visibility;
use self::weights::{MATCHES, Regression};
use super::code::Code;
use super::landmarks::Landmarks;
use super::{CodeShape, TopSettings};
use crate::simd::{Backend, Floats, LANES, Simd, flat, largest, reset, vectorised};

/// A gap is believed in if it leaves at most this share of the distance to the nearest landmark.
const CONVINCING: f32 = 0.65;
/// An input with this cosine to a landmark lacks nothing that matters.
const WHOLE: f32 = 0.95;
/// Feedback begins when this share of the nearest landmark is blank in the input.
const SUSPICIOUS: f32 = 0.03;
/// Landmarks that say which faint cells are partly hidden.
const FIRST_MATCHES: usize = 4;

/// The landmarks cell by cell, for comparing them over part of the input.
#[derive(Debug, Clone)]
pub struct Completer {
    cells: usize,
    vectors_per_cell: usize,
    sharpness: f32,
    /// For each landmark.
    blocks: Vec<Vec<Block>>,
    shares: Shares,
    edges: Vec<[Floats; 2]>,
}

/// Features that the landmarks predict, on the scale at which the input has length 1.
pub struct Expectation {
    pub whole: Vec<Floats>,
    /// The part that the input lacks. Empty if nothing seems hidden.
    pub hidden: Vec<Floats>,
}

/// A code that has been compared, as a whole, with the landmarks.
#[derive(Clone, Copy)]
pub struct Compared<'a> {
    pub code: &'a Code,
    pub cosines: &'a [Floats],
    pub landmarks: &'a Landmarks,
}

/// One input on its way to being completed.
#[derive(Default)]
struct Work {
    input: Vec<Block>,
    visibility: Visibility,
    matcher: Matcher,
    regression: Regression,
    /// The whole input as the matches predict it.
    whole: Vec<Floats>,
}

thread_local! {
    static WORK: RefCell<Work> = RefCell::default();
}

impl Completer {
    /// `None` unless the `settings` ask for feedback.
    pub fn new(landmarks: &Landmarks, shape: CodeShape, settings: TopSettings) -> Option<Self> {
        let CodeShape { features, features_per_cell, columns } =
            settings.feedback.then_some(shape)?;
        let (cells, vectors_per_cell) = (features / features_per_cell, features_per_cell / LANES);
        let mut blocks = vec![Vec::new(); landmarks.len()];
        for (code, blocks) in landmarks.codes.iter().zip(&mut blocks) {
            blocks::of(code, vectors_per_cell, blocks);
            blocks.shrink_to_fit();
        }
        let (shares, edges) =
            (Shares::new(&blocks, cells, landmarks.vectors()), visibility::edges(cells, columns));
        Some(Self { cells, vectors_per_cell, sharpness: settings.sharpness, blocks, shares, edges })
    }

    /// Fills in the cells of `code` that seem hidden, and returns the best match for the others.
    ///
    /// `cosines` are those of the whole code. The result is `None` unless supposing a hidden part
    /// explains the rest much better than the nearest landmark does.
    pub fn complete(
        &self,
        code: &mut Code,
        cosines: &[Floats],
        landmarks: &Landmarks,
    ) -> Option<Match> {
        WORK.with_borrow_mut(|work| {
            let best =
                self.predict(Backend::current(), Compared { code, cosines, landmarks }, work)?;
            vectorised!(Backend::current(), |s| work.merge(s, code));
            Some(best)
        })
    }

    /// What [`Self::complete`] would fill in.
    pub fn expect(
        &self,
        code: &Code,
        cosines: &[Floats],
        landmarks: &Landmarks,
    ) -> Option<Expectation> {
        let mut work = Work::default();
        self.predict(Backend::current(), Compared { code, cosines, landmarks }, &mut work)?;
        let mut hidden = work.whole.clone();
        for block in &work.input {
            let unseen = 1.0 - work.visibility.of_cells()[block.cell as usize];
            for (value, &given) in
                hidden[block.vector as usize].iter_mut().zip(block.words.as_flattened())
            {
                let lacking = value.powi(2) - (code.inverse_length * f32::from(given)).powi(2);
                *value = (lacking.max(0.0) * unseen).sqrt();
            }
        }
        Some(Expectation { whole: work.whole, hidden })
    }

    /// Writes `work.whole`, if something seems hidden.
    fn predict(&self, backend: Backend, compared: Compared, work: &mut Work) -> Option<Match> {
        let Compared { code, cosines, landmarks } = compared;
        let cosine = vectorised!(backend, |s| largest(s, cosines));
        if cosine > WHOLE {
            return None;
        }
        let nearest = flat(cosines).iter().position(|&other| other == cosine).unwrap_or(0);
        let Work { input, visibility, matcher, regression, whole } = work;
        vectorised!(backend, |s| {
            blocks::of(code, self.vectors_per_cell, input);
            visibility.guess(s, input, self.cells);
        });
        if visibility.missing(&self.blocks[nearest]) < SUSPICIOUS {
            return None;
        }
        let find = |matcher: &mut Matcher, visibility: &Visibility, count| {
            vectorised!(backend, |s| matcher.find(
                s,
                compared,
                input,
                visibility.of_cells(),
                &self.shares,
                count
            ));
            matcher.best.first().copied()
        };
        if find(matcher, visibility, FIRST_MATCHES)?.cosine <= cosine {
            return None;
        }
        let first = matcher.best.iter().map(|found| &self.blocks[found.landmark][..]);
        vectorised!(backend, |s| visibility.refine(s, first, &self.edges));
        let best = find(matcher, visibility, MATCHES)?;
        if 1.0 - best.cosine > CONVINCING * (1.0 - cosine) {
            return None;
        }

        reset(whole, self.cells * self.vectors_per_cell);
        regression.look_through(input, visibility.of_cells(), whole.len());
        let landmark =
            |index: usize| (&self.blocks[index][..], landmarks.codes[index].inverse_length);
        let weights = vectorised!(backend, |s| regression.weights(
            s,
            &matcher.best,
            landmark,
            self.sharpness
        ))?;
        vectorised!(backend, |s| {
            for (found, weight) in matcher.best.iter().zip(weights) {
                let (blocks, inverse_length) = landmark(found.landmark);
                blocks::add(s, whole, blocks, weight * inverse_length);
            }
        });
        vectorised!(backend, |s| work.scale_to_input(s, code.inverse_length));
        Some(best)
    }
}

impl Work {
    /// Makes `whole` agree with the input where that is visible, and nowhere negative.
    #[inline(always)]
    fn scale_to_input<S: Simd>(&mut self, s: S, inverse_length: f32) {
        let (zero, visibility) = (s.splat(0.0), self.visibility.of_cells());
        let (mut overlap, mut squares) = (zero, s.splat(f32::MIN_POSITIVE));
        for block in &self.input {
            let expected = s.max(s.load(&self.whole[block.vector as usize]), zero);
            let weighed = s.mul(expected, s.splat(visibility[block.cell as usize].powi(2)));
            overlap =
                s.mul_add(weighed, s.mul(block.features(s), s.splat(inverse_length)), overlap);
            squares = s.mul_add(weighed, expected, squares);
        }
        let scale = s.splat(s.sum(overlap) / s.sum(squares));
        for whole in &mut self.whole {
            *whole = s.floats(s.mul(s.max(s.load(whole), zero), scale));
        }
    }

    /// Keeps `code` where it is visible, and elsewhere makes it what was predicted.
    #[inline(always)]
    fn merge<S: Simd>(&mut self, s: S, code: &mut Code) {
        for block in &self.input {
            let (visible, whole) = (
                self.visibility.of_cells()[block.cell as usize],
                &mut self.whole[block.vector as usize],
            );
            let given = s.mul(block.features(s), s.splat(code.inverse_length));
            *whole = s.floats(s.mul_add(
                given,
                s.splat(visible),
                s.mul(s.load(whole), s.splat(1.0 - visible)),
            ));
        }
        for root in &mut self.whole {
            *root = s.floats(s.mul(s.load(root), s.load(root)));
        }
        code.set(s, &self.whole);
    }
}
