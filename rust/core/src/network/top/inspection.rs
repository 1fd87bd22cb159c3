//! What the top node can tell about an input and about its classes.

use super::TopNode;
use super::code::{Code, PER_WORD};
use super::completion::Expectation;
use crate::node::strongest;
use crate::simd::{Floats, LANES, flat, flat_mut};

impl TopNode {
    /// What the landmarks expect of an input that gave `code`.
    pub(in crate::network) fn expect(&self, code: &Code) -> Expectation {
        let (landmarks, mut cosines) = (&self.landmarks, Vec::new());
        landmarks.cosines(code, &mut cosines);
        let completed = self
            .completer
            .as_ref()
            .and_then(|completer| completer.expect(code, &cosines, landmarks));
        completed.unwrap_or_else(|| Expectation {
            whole: self.dense([(&landmarks.codes[strongest(flat(&cosines))], 1.0)]),
            hidden: Vec::new(),
        })
    }

    /// The landmark of `class` that is most like its others. All zeros if the class has none.
    pub(in crate::network) fn typical(&self, class: u32) -> Vec<Floats> {
        let similarity = |index: usize| {
            let mut cosines = Vec::new();
            self.landmarks.cosines(&self.landmarks.codes[index], &mut cosines);
            (self.landmarks_of(class).map(|other| flat(&cosines)[other]).sum::<f32>(), index)
        };
        let best = self.landmarks_of(class).map(similarity).max_by(|a, b| a.0.total_cmp(&b.0));
        self.dense(best.map(|(_, index)| (&self.landmarks.codes[index], 1.0)))
    }

    /// For each cell, its part in the lead of the winning class's logit over the runner-up's.
    pub(in crate::network) fn votes(&self, code: &mut Code) -> Vec<f32> {
        let (mut kernels, mut probabilities) = (Vec::new(), vec![0.0; self.classes()]);
        self.classify(code, &mut kernels, &mut probabilities);
        let mut ranking: Vec<usize> = (0..self.classes()).collect();
        ranking.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
        let rivals = [ranking[0], ranking[1.min(ranking.len() - 1)]];
        let weights = |rank: usize| flat(&self.weights[rivals[rank] * kernels.len()..]);
        // The gradient of the lead, times how the input differs from what the two classes share.
        let lead = |index: usize| {
            self.settings.sharpness
                * flat(&kernels)[index]
                * (weights(0)[index] - weights(1)[index])
        };
        let gradient = self.dense(
            self.landmarks.codes.iter().enumerate().map(|(index, code)| (code, lead(index))),
        );
        let mut input = self.dense([(&*code, 1.0)]);
        for class in rivals {
            let share = -0.5 / self.landmarks_of(class as u32).count() as f32;
            for index in self.landmarks_of(class as u32) {
                add_code(&mut input, &self.landmarks.codes[index], share);
            }
        }
        let size = self.shape.features_per_cell;
        let cells = flat(&gradient).chunks_exact(size).zip(flat(&input).chunks_exact(size));
        cells
            .map(|(gradient, input)| gradient.iter().zip(input).map(|(a, b)| a * b).sum())
            .collect()
    }

    fn landmarks_of(&self, class: u32) -> impl Iterator<Item = usize> {
        (0..self.landmarks.len()).filter(move |&index| self.landmark_classes[index] == class)
    }

    /// A weighted sum of codes of length 1.
    fn dense<'a>(&self, codes: impl IntoIterator<Item = (&'a Code, f32)>) -> Vec<Floats> {
        let mut sum = vec![Floats::default(); self.shape.features / LANES];
        codes.into_iter().for_each(|(code, weight)| add_code(&mut sum, code, weight));
        sum
    }
}

/// Adds `weight` times a code of length 1.
fn add_code(dense: &mut [Floats], code: &Code, weight: f32) {
    let dense = flat_mut(dense).as_chunks_mut::<PER_WORD>().0;
    for &(index, word) in &code.words {
        for (sum, feature) in dense[index as usize].iter_mut().zip(word) {
            *sum += weight * code.inverse_length * f32::from(feature);
        }
    }
}
