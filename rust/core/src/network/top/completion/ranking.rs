//! The highest few of many scores, found by counting, which needs few branches.

use crate::simd::{Floats, LANES, Lanes, Simd, Words};

/// The most that can be asked for.
const MOST: usize = 2 * LANES;

/// Memory for the scores that may be among the highest. Their bits sort as they do.
#[derive(Default)]
pub struct Ranking {
    places: Vec<usize>,
    bits: Vec<Words>,
    ranked: Vec<usize>,
}

impl Ranking {
    /// The places of the `count` highest `scores` that are not negative, in an even number of vectors.
    ///
    /// The highest is first, and so is the earlier of two that are equal.
    #[inline(always)]
    pub fn highest<S: Simd>(&mut self, s: S, scores: &[Floats], count: usize) -> &[usize] {
        let too_low = s.splat_word(least_of_highest(s, scores, count) - 1);
        self.places.clear();
        for (vector, scores) in scores.iter().enumerate() {
            let high = Lanes(s.less_mask(too_low, s.to_bits(s.load(scores))));
            self.places.extend(high.map(|lane| vector * LANES + lane));
        }
        self.bits.clear();
        self.bits.resize(self.places.len().div_ceil(LANES), Words([-1; LANES]));
        let scores: &[i32] = bytemuck::cast_slice(scores);
        for (bits, &place) in bytemuck::cast_slice_mut(&mut self.bits).iter_mut().zip(&self.places)
        {
            *bits = scores[place];
        }
        self.ranked.clear();
        self.ranked.resize(self.places.len(), usize::MAX);
        for &place in &self.places {
            let mut rank = count_above(s, &self.bits, scores[place]);
            while self.ranked[rank] != usize::MAX {
                rank += 1;
            }
            self.ranked[rank] = place;
        }
        &self.ranked[..count.min(self.ranked.len())]
    }
}

/// The `count`th highest of the maxima of [`MOST`] parts. So many scores reach it, and few more.
#[inline(always)]
fn least_of_highest<S: Simd>(s: S, scores: &[Floats], count: usize) -> i32 {
    let mut maxima = [Words::default(); MOST / LANES];
    for part in scores.as_chunks::<{ MOST / LANES }>().0 {
        for (maxima, scores) in maxima.iter_mut().zip(part) {
            *maxima = s.words(s.max_words(s.load_words(maxima), s.to_bits(s.load(scores))));
        }
    }
    let mut least = i32::MAX;
    for &maximum in bytemuck::cast_slice(&maxima) {
        least =
            least.min(if count_above(s, &maxima, maximum) < count { maximum } else { i32::MAX });
    }
    least
}

#[inline(always)]
fn count_above<S: Simd>(s: S, all: &[Words], one: i32) -> usize {
    let mut count = 0;
    for others in all {
        count += s.less_mask(s.splat_word(one), s.load_words(others)).count_ones() as usize;
    }
    count
}
