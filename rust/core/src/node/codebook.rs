//! Coincidences laid out so that many patterns meet several of them at once, in registers.

use super::keying::Keying;
use crate::Rows;
use crate::simd::Words;
use crate::simd::{LANES, Simd};

/// How many coincidences a tile holds. Six fill the registers of AVX2 and of AVX-512.
pub(crate) const TILE: usize = 6;

/// Coincidences in tiles, for the back end that packed them.
#[derive(Debug, Clone)]
pub(crate) struct Codebook<K> {
    pub keying: K,
    /// For each tile, each word of its coincidences.
    panels: Vec<[i32; TILE]>,
    /// For each tile, its coincidences' terms of the key.
    terms: Vec<[i32; TILE]>,
    words: usize,
}

impl<K> Codebook<K> {
    /// Packs `coincidences` as `keying` says.
    #[inline(always)]
    pub fn new<S: Simd, T>(s: S, keying: K, coincidences: Rows<T>) -> Self
    where
        K: Keying<T>,
    {
        let words = coincidences.width().div_ceil(K::per_word::<S>());
        let tiles = coincidences.len().div_ceil(TILE);
        let mut panels = vec![[0; TILE]; tiles * words];
        // Spare places in the last tile are infinitely far, as an integer and as a float.
        let mut terms = vec![[f32::INFINITY.to_bits() as i32; TILE]; tiles];
        let mut packed = vec![0; words.next_multiple_of(LANES)];
        for (index, coincidence) in coincidences.iter().enumerate() {
            let (tile, place) = (index / TILE, index % TILE);
            terms[tile][place] = keying.pack_coincidence(s, coincidence, &mut packed);
            for (panel, &word) in panels[tile * words..][..words].iter_mut().zip(&packed) {
                panel[place] = word;
            }
        }
        Self { keying, panels, terms, words }
    }

    /// The number of words in a pattern.
    pub fn words(&self) -> usize {
        self.words
    }

    /// The number of tiles.
    pub fn tiles(&self) -> usize {
        self.terms.len()
    }

    /// The keys of one tile for `V` vectors of patterns, given word by word with a pattern a lane.
    #[inline(always)]
    pub fn keys<S: Simd, T, const V: usize>(
        &self,
        s: S,
        tile: usize,
        patterns: &[[Words; V]],
        pattern_terms: &[Words; V],
    ) -> [[S::I; V]; TILE]
    where
        K: Keying<T>,
    {
        let mut sums = [[s.splat_word(0); V]; TILE];
        for (words, panel) in patterns.iter().zip(&self.panels[tile * self.words..][..self.words]) {
            for place in 0..TILE {
                let coincidence = s.splat_word(panel[place]);
                for v in 0..V {
                    let patterns = s.load_words(&words[v]);
                    sums[place][v] = K::multiply_add(s, sums[place][v], patterns, coincidence);
                }
            }
        }
        for (sums, &term) in sums.iter_mut().zip(&self.terms[tile]) {
            for v in 0..V {
                sums[v] = K::key(s, sums[v], s.load_words(&pattern_terms[v]), s.splat_word(term));
            }
        }
        sums
    }
}
