//! The top node: links the highest beliefs to classes, in a size that training does not change.
//!
//! It compares its input with a fixed number of landmarks, and regresses each class on those
//! similarities. Its thresholds are empirical, unless they say otherwise.

mod batch;
mod calibration;
mod code;
mod completion;
mod inspection;
mod landmarks;
mod learning;
mod regression;
mod selection;
mod stored;

use faer::Mat;
use serde::{Deserialize, Serialize};

pub(super) use self::batch::Batch;
use self::calibration::{Trials, softmax};
pub(super) use self::code::Code;
use self::completion::Completer;
use self::landmarks::Landmarks;
pub(super) use self::learning::Examples;
use self::regression::Sums;
pub(super) use self::selection::cover;
use crate::simd::{Backend, Floats, LANES, Simd, flat, largest, vectorised};
use crate::{Result, ensure};

/// A kernel matrix of this many landmarks takes 128 MiB, and solving it takes cubic time.
const MAX_LANDMARKS: usize = 4096;
/// With the most landmarks, this is one for each class.
const MAX_CLASSES: usize = 4096;
/// Products of codes this long still fit in 32 bits.
const MAX_FEATURES: usize = 1 << 17;

/// What a top node is to be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TopSettings {
    /// The most landmarks. Learning raises it to the number of classes.
    pub landmarks: usize,
    /// How fast the kernel falls: it is `exp(sharpness * (cosine - 1))`.
    pub sharpness: f32,
    /// The weight of smoothness against fit.
    pub ridge: f64,
    /// Whether to fill in parts of the input that seem hidden.
    pub feedback: bool,
}

/// The codes that a top node takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CodeShape {
    pub features: usize,
    /// Neighbouring features that are hidden or seen together. A multiple of sixteen.
    pub features_per_cell: usize,
    /// The cells in a row.
    pub columns: usize,
}

/// A trained top node.
#[derive(Debug, Clone)]
pub struct TopNode {
    settings: TopSettings,
    shape: CodeShape,
    landmarks: Landmarks,
    /// The class of the example behind each landmark.
    landmark_classes: Vec<u32>,
    /// How many examples of each class were seen.
    class_counts: Vec<u64>,
    sums: Sums,
    trials: Trials,
    /// For each class, the weight of each landmark in its logit.
    weights: Vec<Floats>,
    /// An input that is less familiar than this is unlike anything learned.
    least_familiar: f32,
    completer: Option<Completer>,
}

/// What the top node makes of an input, beside its probabilities.
#[derive(Debug, Clone, Copy, Default)]
pub struct Verdict {
    /// The cosine with the nearest landmark, over the part that is not hidden.
    pub familiarity: f32,
    /// Whether the input is unlike anything learned.
    pub novel: bool,
    /// The share of the input that seemed hidden and was filled in.
    pub hidden: f32,
}

impl TopSettings {
    fn validate(&self, shape: CodeShape, classes: usize) -> Result<()> {
        let Self { landmarks, sharpness, ridge, .. } = *self;
        ensure!(
            (1..=MAX_LANDMARKS).contains(&landmarks),
            "landmarks must be 1 to {MAX_LANDMARKS}, got {landmarks}"
        );
        ensure!(
            (0.01..=50.0).contains(&sharpness),
            "sharpness must be 0.01 to 50, got {sharpness}"
        );
        ensure!((1e-6..=1e6).contains(&ridge), "ridge must be 1e-6 to 1e6, got {ridge}");
        ensure!(
            (1..=MAX_CLASSES).contains(&classes),
            "there may be 1 to {MAX_CLASSES} classes, got {classes}"
        );
        let CodeShape { features, features_per_cell, columns } = shape;
        ensure!(
            (1..=MAX_FEATURES).contains(&features),
            "the top node takes {MAX_FEATURES} beliefs at most and the levels give {features}; pool them more"
        );
        ensure!(
            features_per_cell.is_multiple_of(LANES)
                && features.is_multiple_of(features_per_cell)
                && (1..=MAX_FEATURES).contains(&columns),
            "{features} beliefs do not make cells of {features_per_cell}"
        );
        Ok(())
    }

    #[inline(always)]
    fn kernel<S: Simd>(&self, s: S, cosines: S::F) -> S::F {
        s.exp(s.mul(s.splat(self.sharpness), s.sub(cosines, s.splat(1.0))))
    }

    /// Turns cosines into kernel values.
    #[inline(always)]
    fn apply_kernel<S: Simd>(&self, s: S, cosines: &mut [Floats]) {
        for cosine in cosines {
            *cosine = s.floats(self.kernel(s, s.load(cosine)));
        }
    }

    /// A column of kernel values against `landmarks` for each of `codes`.
    fn kernel_matrix(&self, landmarks: &Landmarks, codes: &[Code]) -> Mat<f64> {
        let (mut matrix, mut cosines) = (Mat::zeros(landmarks.len(), codes.len()), Vec::new());
        for (index, code) in codes.iter().enumerate() {
            landmarks.cosines(code, &mut cosines);
            vectorised!(Backend::current(), |s| self.apply_kernel(s, &mut cosines));
            let column = matrix.col_as_slice_mut(index);
            column.iter_mut().zip(flat(&cosines)).for_each(|(wide, &value)| *wide = value.into());
        }
        matrix
    }
}

impl TopNode {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.class_counts.len()
    }

    /// The class of each example that was held out, and its score for each class.
    pub fn held_out(&self) -> impl Iterator<Item = (u32, &[f32])> {
        self.trials.0.iter().map(|trial| (trial.class, &trial.scores[..]))
    }

    pub(super) fn shape(&self) -> CodeShape {
        self.shape
    }

    /// Writes the probability of each class, and replaces `code` if part of it seems hidden.
    pub(super) fn classify(
        &self,
        code: &mut Code,
        cosines: &mut Vec<Floats>,
        probabilities: &mut [f32],
    ) -> Verdict {
        self.landmarks.cosines(code, cosines);
        let completed = self
            .completer
            .as_ref()
            .and_then(|completer| completer.complete(code, cosines, &self.landmarks));
        let (cosine, seen) = match completed {
            Some(best) => {
                self.landmarks.cosines(code, cosines);
                (best.cosine, best.seen)
            }
            None => (vectorised!(Backend::current(), |s| largest(s, cosines)), 1.0),
        };
        let familiarity = cosine.min(1.0);
        vectorised!(Backend::current(), |s| self.logits(s, cosines, probabilities));
        // What was filled in is no evidence, so it must not add confidence.
        probabilities.iter_mut().for_each(|logit| *logit *= seen.sqrt());
        softmax(probabilities);
        Verdict { familiarity, novel: familiarity < self.least_familiar, hidden: 1.0 - seen }
    }

    #[inline(always)]
    fn logits<S: Simd>(&self, s: S, cosines: &mut [Floats], logits: &mut [f32]) {
        self.settings.apply_kernel(s, cosines);
        for (logit, weights) in logits.iter_mut().zip(self.weights.chunks_exact(cosines.len())) {
            let mut sum = s.splat(0.0);
            for (kernel, weight) in cosines.iter().zip(weights) {
                sum = s.mul_add(s.load(kernel), s.load(weight), sum);
            }
            *logit = s.sum(sum);
        }
    }
}
