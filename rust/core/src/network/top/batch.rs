//! Classifying several dense inputs at once, without feedback.

use super::TopNode;
use super::calibration::softmax;
use super::code::Code;
use super::landmarks::TOGETHER;
use crate::simd::{Floats, Simd};

/// Memory that classifying reuses.
#[derive(Default)]
pub struct Batch {
    codes: [Code; TOGETHER],
    words: Vec<[i32; TOGETHER]>,
    cosines: Vec<Floats>,
}

impl TopNode {
    /// Writes a row of probabilities for each input. `beliefs` holds the inputs end to end.
    #[inline(always)]
    pub(in crate::network) fn classify_all<S: Simd>(
        &self,
        s: S,
        beliefs: &[Floats],
        Batch { codes, words, cosines }: &mut Batch,
        probabilities: &mut [f32],
    ) {
        let (size, classes) = (self.shape.features / crate::simd::LANES, self.classes());
        let tiles =
            beliefs.chunks(TOGETHER * size).zip(probabilities.chunks_mut(TOGETHER * classes));
        for (beliefs, rows) in tiles {
            let codes = &mut codes[..beliefs.len() / size];
            for (code, beliefs) in codes.iter_mut().zip(beliefs.chunks_exact(size)) {
                code.set(s, beliefs);
            }
            self.landmarks.cosines_together(s, codes, words, cosines);
            let cosines = cosines.chunks_exact_mut(self.landmarks.vectors());
            for (cosines, row) in cosines.zip(rows.chunks_exact_mut(classes)) {
                self.logits(s, cosines, row);
                softmax(row);
            }
        }
    }
}
