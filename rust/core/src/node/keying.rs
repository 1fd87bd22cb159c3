//! Ways to rank coincidences for a pattern with one multiplication a dimension.
//!
//! The key of a coincidence `c` for a pattern `p` is `|p - c|²`, but for a constant. The square is
//! expanded, so nearly all the work is the product of `p` and `c`, on values packed into words.

use crate::Rows;
use crate::simd::{Floats, LANES, Simd};

/// One way to pack values of type `T` and to make keys of them.
pub trait Keying<T>: Sized + Sync {
    /// Whether keys are inexact, so that the runner-up must be tracked too.
    const INEXACT: bool;

    /// A keying for these coincidences, unless it cannot serve them.
    fn new(coincidences: Rows<T>) -> Option<Self>;
    /// How many values a word holds.
    fn per_word<S: Simd>() -> usize;
    /// Lays out a pattern in whole vectors of words, and returns its term of the key.
    fn pack_pattern<S: Simd>(&self, s: S, pattern: &[T], words: &mut [i32]) -> i32;
    /// Lays out a coincidence in whole vectors of words, and returns its term of the key.
    fn pack_coincidence<S: Simd>(&self, s: S, coincidence: &[T], words: &mut [i32]) -> i32;
    /// Adds one word's share of the product.
    fn multiply_add<S: Simd>(s: S, sum: S::I, patterns: S::I, coincidence: S::I) -> S::I;

    /// The key, from the product and the two terms.
    #[inline(always)]
    fn key<S: Simd>(s: S, product: S::I, _patterns: S::I, coincidence: S::I) -> S::I {
        s.sub_words(coincidence, s.add_words(product, product))
    }

    /// Whether the lowest key surely marks the nearest coincidence.
    fn is_clear(&self, pattern_term: i32, lowest: i32, second: i32) -> bool;
}

/// Exact keys for bytes.
#[derive(Debug, Clone)]
pub struct Bytes;

impl Bytes {
    /// The most dimensions for which a key cannot overflow.
    pub const MAX_WIDTH: usize = 16_384;

    #[inline(always)]
    fn pack<S: Simd>(values: &[u8], shift: u8, words: &mut [i32]) {
        if S::BYTES_PER_WORD == 4 {
            for (part, &value) in bytemuck::cast_slice_mut::<_, u8>(words).iter_mut().zip(values) {
                *part = value.wrapping_sub(shift);
            }
        } else {
            for (part, &value) in bytemuck::cast_slice_mut::<_, i16>(words).iter_mut().zip(values) {
                *part = i16::from(value) - i16::from(shift);
            }
        }
    }
}

impl Keying<u8> for Bytes {
    const INEXACT: bool = false;

    fn new(coincidences: Rows<u8>) -> Option<Self> {
        (coincidences.width() <= Self::MAX_WIDTH).then_some(Self)
    }

    fn per_word<S: Simd>() -> usize {
        S::BYTES_PER_WORD
    }

    #[inline(always)]
    fn pack_pattern<S: Simd>(&self, _: S, pattern: &[u8], words: &mut [i32]) -> i32 {
        Self::pack::<S>(pattern, 0, words);
        0
    }

    #[inline(always)]
    fn pack_coincidence<S: Simd>(&self, _: S, coincidence: &[u8], words: &mut [i32]) -> i32 {
        // One side of the product must be signed. The shift changes all of a pattern's keys alike.
        Self::pack::<S>(coincidence, 128, words);
        coincidence.iter().map(|&value| i32::from(value).pow(2)).sum()
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(s: S, sum: S::I, patterns: S::I, coincidence: S::I) -> S::I {
        s.dot(sum, patterns, coincidence)
    }

    fn is_clear(&self, _: i32, _: i32, _: i32) -> bool {
        true
    }
}

/// Keys in floats, kept as their bits, which sort as integers do while they are not negative.
pub struct Centred {
    /// Values are taken relative to the mean coincidence, so that a shared offset costs no digits.
    centre: Vec<f32>,
}

impl Keying<f32> for Centred {
    const INEXACT: bool = true;

    #[inline(always)]
    fn new(coincidences: Rows<f32>) -> Option<Self> {
        let (mut centre, share) =
            (vec![0.0; coincidences.width()], 1.0 / coincidences.len() as f32);
        for coincidence in coincidences.iter() {
            centre.iter_mut().zip(coincidence).for_each(|(mean, value)| *mean += share * value);
        }
        Some(Self { centre })
    }

    fn per_word<S: Simd>() -> usize {
        1
    }

    #[inline(always)]
    fn pack_pattern<S: Simd>(&self, s: S, pattern: &[f32], words: &mut [i32]) -> i32 {
        let mut squares = s.splat(0.0);
        for (vector, words) in words.as_chunks_mut().0.iter_mut().enumerate() {
            let centred = self.centred(s, pattern, vector);
            squares = s.mul_add(centred, centred, squares);
            *words = s.words(s.to_bits(centred)).0;
        }
        s.sum(squares).to_bits() as i32
    }

    #[inline(always)]
    fn pack_coincidence<S: Simd>(&self, s: S, coincidence: &[f32], words: &mut [i32]) -> i32 {
        let term = self.pack_pattern(s, coincidence, words);
        bytemuck::cast_slice_mut::<_, f32>(words).iter_mut().for_each(|value| *value *= -2.0);
        term
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(s: S, sum: S::I, patterns: S::I, coincidence: S::I) -> S::I {
        s.to_bits(s.mul_add(s.as_float(patterns), s.as_float(coincidence), s.as_float(sum)))
    }

    #[inline(always)]
    fn key<S: Simd>(s: S, product: S::I, patterns: S::I, coincidence: S::I) -> S::I {
        s.to_bits(s.add(s.add(s.as_float(product), s.as_float(coincidence)), s.as_float(patterns)))
    }

    #[inline(always)]
    fn is_clear(&self, pattern_term: i32, lowest: i32, second: i32) -> bool {
        let [pattern, lowest, second]: [f32; 3] = bytemuck::cast([pattern_term, lowest, second]);
        // A key errs by at most (width + 8) / 2 epsilons of |p|² + 2|p||c| + |c|², and a
        // coincidence that is in the running has |c| <= |p| + √lowest.
        let magnitude = (2.0 * pattern.sqrt() + lowest.abs().sqrt()).powi(2);
        let error = (self.centre.len() + 8) as f32 * (f32::EPSILON * magnitude + f32::MIN_POSITIVE);
        second - lowest > error && magnitude < f32::MAX / 4.0
    }
}

impl Centred {
    /// One vector of `values` less the centre, and zeros past their end.
    #[inline(always)]
    fn centred<S: Simd>(&self, s: S, values: &[f32], vector: usize) -> S::F {
        let start = values.len().min(vector * LANES);
        if let (Some(values), Some(centre)) =
            (values[start..].first_chunk(), self.centre[start..].first_chunk())
        {
            return s.sub(s.load(values), s.load(centre));
        }
        let mut rest = Floats::default();
        for ((rest, value), centre) in
            rest.iter_mut().zip(&values[start..]).zip(&self.centre[start..])
        {
            *rest = value - centre;
        }
        s.load(&rest)
    }
}

/// Keys for floats that are rounded to 16-bit integers, which multiply twice as fast.
///
/// Rounding moves a distance by a known amount at most, and few contests are closer than that.
pub struct Rounded {
    centred: Centred,
    scale: f32,
    /// No key overflows while every rounded value is within this.
    limit: f32,
}

impl Rounded {
    /// The term of a pattern that reaches past the limit.
    const OUT_OF_RANGE: i32 = -1;
}

impl Keying<f32> for Rounded {
    const INEXACT: bool = true;

    #[inline(always)]
    fn new(coincidences: Rows<f32>) -> Option<Self> {
        // In more dimensions, distances grow so alike that rounding leaves most contests open.
        if coincidences.width() > 96 || coincidences.len() * coincidences.width() < 2048 {
            return None;
        }
        let centred = Centred::new(coincidences)?;
        let offsets = coincidences.iter().flat_map(|values| values.iter().zip(&centred.centre));
        let reach = offsets
            .map(|(value, centre)| (value - centre).abs().to_bits())
            .max()
            .map(f32::from_bits)?;
        let limit = (2f32.powi(29) / coincidences.width() as f32).sqrt() - 2.0;
        let scale = limit / (1.2 * reach);
        (reach.is_normal() && scale.is_normal()).then_some(Self { centred, scale, limit })
    }

    fn per_word<S: Simd>() -> usize {
        2
    }

    #[inline(always)]
    fn pack_pattern<S: Simd>(&self, s: S, pattern: &[f32], words: &mut [i32]) -> i32 {
        let (highest, lowest) = (s.splat(self.limit), s.splat(-self.limit));
        let (mut squares, mut outside) = (s.splat_word(0), 0);
        let halves = bytemuck::cast_slice_mut::<_, i16>(words).as_chunks_mut::<LANES>().0;
        for (vector, halves) in halves.iter_mut().enumerate().take(pattern.len().div_ceil(LANES)) {
            let scaled = s.mul(self.centred.centred(s, pattern, vector), s.splat(self.scale));
            outside |= s.above(s.mul(scaled, scaled), self.limit * self.limit).0;
            let rounded = s.round(s.min(s.max(scaled, lowest), highest));
            let high_half = s.shift_left(rounded, s.splat_word(16));
            squares = s.dot16(squares, high_half, high_half);
            halves
                .iter_mut()
                .zip(s.words(rounded).0)
                .for_each(|(half, value)| *half = value as i16);
        }
        if outside == 0 { s.words(squares).iter().sum() } else { Self::OUT_OF_RANGE }
    }

    #[inline(always)]
    fn pack_coincidence<S: Simd>(&self, s: S, coincidence: &[f32], words: &mut [i32]) -> i32 {
        self.pack_pattern(s, coincidence, words)
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(s: S, sum: S::I, patterns: S::I, coincidence: S::I) -> S::I {
        s.dot16(sum, patterns, coincidence)
    }

    #[inline(always)]
    fn is_clear(&self, pattern_term: i32, lowest: i32, second: i32) -> bool {
        // Rounding moves each of the pattern and a coincidence by half a step a dimension at most.
        let distance = |key: i32| (f64::from(key) + f64::from(pattern_term)).sqrt();
        let error = 2.02 * (self.centred.centre.len() as f64).sqrt();
        pattern_term != Self::OUT_OF_RANGE && distance(second) - distance(lowest) > error
    }
}
