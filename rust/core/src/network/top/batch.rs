//! Classifying many dense inputs at once, an input a lane, without feedback.

use super::TopNode;
use super::code::{self, FULL_SCALE, PER_WORD};
use super::landmarks::{PANEL, Panels};
use crate::by_lane;
use crate::simd::{Floats, LANES, Simd, Words, flat, lane_sums, reset};

/// Vectors of inputs that share each read of the landmarks, where there are registers for it.
const TOGETHER: usize = 2;

/// The codes of the inputs that wait to be classified, and memory that classifying reuses.
#[derive(Default)]
pub struct Batch {
    /// For each vector of inputs, its words.
    words: Vec<Words>,
    inverse_lengths: Vec<Floats>,
    /// For each vector of inputs, its logits.
    logits: Vec<Floats>,
}

impl Batch {
    /// The inputs that are best classified at a time.
    pub const SIZE: usize = TOGETHER * LANES;

    /// Adds a vector of inputs.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, s: S, beliefs: &[Floats]) {
        let start = self.words.len();
        self.words.resize(start + beliefs.len() / PER_WORD, Words::default());
        self.inverse_lengths.push(code::by_lane(s, beliefs, &mut self.words[start..]));
    }
}

impl TopNode {
    /// Begins a row of `width` with the probabilities of each input of `batch`, and empties it.
    #[inline(always)]
    pub(in crate::network) fn classify_all<S: Simd>(
        &self,
        s: S,
        batch: &mut Batch,
        rows: &mut [f32],
        width: usize,
    ) {
        let (vectors, classes) = (batch.inverse_lengths.len(), self.classes());
        reset(&mut batch.logits, vectors * classes);
        if S::MANY_REGISTERS && vectors == TOGETHER {
            self.add_logits::<S, TOGETHER, PANEL>(s, batch, 0);
        } else {
            for vector in 0..vectors {
                if S::MANY_REGISTERS {
                    self.add_logits::<S, 1, PANEL>(s, batch, vector);
                } else {
                    self.add_logits::<S, 1, { PANEL / 2 }>(s, batch, vector);
                }
            }
        }
        for (logits, rows) in batch.logits.chunks_mut(classes).zip(rows.chunks_mut(LANES * width)) {
            softmax(s, logits);
            by_lane::store(logits, rows, width);
        }
        batch.words.clear();
        batch.inverse_lengths.clear();
    }

    /// Compares `V` vectors of inputs, from the `first` on, with `N` landmarks at a time.
    #[inline(always)]
    fn add_logits<S: Simd, const V: usize, const N: usize>(
        &self,
        s: S,
        batch: &mut Batch,
        first: usize,
    ) {
        let (size, classes) = (self.shape.features / PER_WORD, self.classes());
        let inputs: [&[Words]; V] =
            std::array::from_fn(|v| &batch.words[(first + v) * size..][..size]);
        let (Panels { words: panels, odd_sums }, padded) =
            (self.landmarks.panels(), self.landmarks.vectors() * LANES);
        for landmark in (0..self.landmarks.len()).step_by(N) {
            let (panel, part) = (&panels[landmark / PANEL * size..][..size], landmark % PANEL / N);
            let mut products = [[s.splat_word(0); N]; V];
            if S::BYTES_PER_WORD == 4 {
                for word in 0..size {
                    let theirs = &panel[word].as_chunks::<N>().0[part];
                    for n in 0..N {
                        for v in 0..V {
                            let ours = s.load_words(&inputs[v][word]);
                            products[v][n] = s.dot7(products[v][n], ours, s.splat_word(theirs[n]));
                        }
                    }
                }
            } else {
                for (products, input) in products.iter_mut().zip(inputs) {
                    *products = by_differences(s, input, panel, part, &odd_sums[landmark..]);
                }
            }
            let inverse_lengths = &self.landmarks.inverse_lengths()[landmark..][..N];
            for (v, products) in products.iter().enumerate() {
                let (ours, mut kernels) =
                    (s.load(&batch.inverse_lengths[first + v]), [s.splat(0.0); N]);
                for n in 0..N {
                    let scale = s.mul(s.splat(inverse_lengths[n]), ours);
                    kernels[n] = self.settings.kernel(s, s.mul(s.to_float(products[n]), scale));
                }
                for (class, logit) in
                    batch.logits[(first + v) * classes..][..classes].iter_mut().enumerate()
                {
                    let weights = &flat(&self.weights)[class * padded + landmark..][..N];
                    let mut sum = s.load(logit);
                    for n in 0..N {
                        sum = s.mul_add(kernels[n], s.splat(weights[n]), sum);
                    }
                    *logit = s.floats(sum);
                }
            }
        }
    }
}

/// The products of `input` with `N` landmarks, which are a `part` of a panel, for a CPU that cannot
/// sum bytes' products at once. Each odd word is taken from full scale, and its product subtracted.
#[inline(always)]
fn by_differences<S: Simd, const N: usize>(
    s: S,
    input: &[Words],
    panel: &[[i32; PANEL]],
    part: usize,
    odd_sums: &[i32],
) -> [S::I; N] {
    let full = s.splat_word(i32::from_ne_bytes([FULL_SCALE as u8; PER_WORD]));
    let mut products = [full; N];
    for n in 0..N {
        products[n] = s.splat_word(FULL_SCALE as i32 * odd_sums[n]);
    }
    for ([even, odd], theirs) in input.as_chunks().0.iter().zip(panel.as_chunks::<2>().0) {
        let (even, odd) = (s.load_words(even), s.sub_words(full, s.load_words(odd)));
        let theirs = [&theirs[0].as_chunks::<N>().0[part], &theirs[1].as_chunks::<N>().0[part]];
        for n in 0..N {
            let (plus, minus) =
                ([even, s.splat_word(theirs[0][n])], [odd, s.splat_word(theirs[1][n])]);
            products[n] = s.dot7_difference(products[n], plus, minus);
        }
    }
    products
}

#[inline(always)]
fn softmax<S: Simd>(s: S, logits: &mut [Floats]) {
    let mut highest = s.splat(f32::MIN);
    for logit in &*logits {
        highest = s.max(highest, s.load(logit));
    }
    for logit in &mut *logits {
        *logit = s.floats(s.exp(s.sub(s.load(logit), highest)));
    }
    let total = lane_sums(s, logits);
    for logit in logits {
        *logit = s.floats(s.div(s.load(logit), total));
    }
}
