//! The top node's input: the highest beliefs as a sparse vector of small integers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::simd::{Floats, LANES, Simd, Words, largest};

/// A word with no feature above this is dropped, which keeps codes sparse even under noise.
const FAINTEST: f32 = 14.0;
/// The features in a word.
pub const PER_WORD: usize = 4;
/// The largest feature. Seven bits keep products exact and fast on every back end.
pub const FULL_SCALE: f32 = 127.0;

/// Only a code's direction counts: the similarity of two codes is their cosine.
#[derive(Debug, Clone, Default)]
pub struct Code {
    /// The words that are not zero, each after its index.
    pub words: Vec<(u32, [u8; PER_WORD])>,
    /// One over the vector's length.
    pub inverse_length: f32,
}

impl Code {
    /// Takes the square roots of `beliefs`, so that cosines compare them as distributions.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, s: S, beliefs: &[Floats]) {
        let scale = FULL_SCALE * FULL_SCALE / largest(s, beliefs).max(1e-30);
        let faintest = FAINTEST.powi(2) / scale;
        // Each word is written whether it is kept or not, since a branch on that is unpredictable.
        self.words.clear();
        for (part, beliefs) in beliefs.chunks(64).enumerate() {
            let mut awake = 0u64;
            for (vector, beliefs) in beliefs.iter().enumerate() {
                awake |= u64::from(s.above(s.load(beliefs), faintest).0 != 0) << vector;
            }
            let (mut words, mut count) = ([(0, [0; PER_WORD]); 64 * LANES / PER_WORD], 0);
            while awake != 0 {
                let vector = awake.trailing_zeros() as usize;
                awake &= awake - 1;
                let (first, beliefs) =
                    ((part * 64 + vector) * LANES / PER_WORD, s.load(&beliefs[vector]));
                let (strong, features) = (
                    s.above(beliefs, faintest).0,
                    s.words(s.round(s.sqrt(s.mul(beliefs, s.splat(scale))))),
                );
                let mut bytes = [0; LANES];
                bytes.iter_mut().zip(features.0).for_each(|(byte, feature)| *byte = feature as u8);
                for (word, &bytes) in bytes.as_chunks().0.iter().enumerate() {
                    words[count % words.len()] = ((first + word) as u32, bytes);
                    count += usize::from(strong >> (word * PER_WORD) & 0xf != 0);
                }
            }
            self.words.extend_from_slice(&words[..count]);
        }
        if self.words.is_empty() {
            // A blank needs a direction too: one feature of one corner, which is like nothing else.
            self.words.push(((beliefs.len() * LANES / PER_WORD - 1) as u32, [0, 0, 0, 1]));
        }
        self.measure();
    }

    /// The same for equal codes, and almost surely not for others.
    pub fn fingerprint(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.words)
    }

    /// The code of a dense vector of features.
    pub fn from_features(features: &[u8]) -> Self {
        let words = (0..).zip(features.as_chunks().0.iter().copied());
        let mut code = Self {
            words: words.filter(|&(_, word)| word != [0; PER_WORD]).collect(),
            inverse_length: 0.0,
        };
        code.measure();
        code
    }

    /// Writes the features that are not zero into a dense vector.
    pub fn write_features(&self, features: &mut [u8]) {
        let dense = features.as_chunks_mut().0;
        self.words.iter().for_each(|&(index, word)| dense[index as usize] = word);
    }

    #[inline(always)]
    fn measure(&mut self) {
        let squares: u32 = self.words.iter().map(|&(_, word)| squared_length(word)).sum();
        self.inverse_length = if squares == 0 { 0.0 } else { 1.0 / (squares as f32).sqrt() };
    }
}

/// [`Code::set`] for an input a lane: writes every word, and returns the inverse lengths.
#[inline(always)]
pub fn by_lane<S: Simd>(s: S, beliefs: &[Floats], words: &mut [Words]) -> Floats {
    let (zero, parts) = (s.splat_word(0), beliefs.as_chunks::<PER_WORD>().0);
    let mut largest = s.splat(1e-30);
    for part in parts {
        largest = s.max(largest, strongest(s, part));
    }
    let scale = s.div(s.splat(FULL_SCALE * FULL_SCALE), largest);
    let (faintest, mut squares) = (s.to_bits(s.div(s.splat(FAINTEST.powi(2)), scale)), zero);
    for (part, word) in parts.iter().zip(words) {
        let mut packed = zero;
        for belief in part.iter().rev() {
            let feature = s.round(s.sqrt(s.mul(s.load(belief), scale)));
            packed = s.add_words(s.shift_left(packed, s.splat_word(8)), feature);
        }
        packed = s.if_less(faintest, s.to_bits(strongest(s, part)), packed, zero);
        (*word, squares) = (s.words(packed), s.dot7(squares, packed, packed));
    }
    s.floats(s.div(s.splat(1.0), s.sqrt(s.max(s.to_float(squares), s.splat(1.0)))))
}

#[inline(always)]
fn strongest<S: Simd>(s: S, [a, b, c, d]: &[Floats; PER_WORD]) -> S::F {
    s.max(s.max(s.load(a), s.load(b)), s.max(s.load(c), s.load(d)))
}

#[inline(always)]
pub fn squared_length(word: [u8; PER_WORD]) -> u32 {
    word.iter().map(|&feature| u32::from(feature).pow(2)).sum()
}
