//! Filters without delay. Beyond its ends, a signal keeps its first and last value.

use std::ops::Range;

use super::BLOCK;
use super::series::{Series, lane_extremes, vector};
use crate::simd::{Backend, LANES, Simd, Words, vectorised};

/// The indices within `reach` of `centre` in a sequence of `len` items.
pub fn around(centre: usize, reach: usize, len: usize) -> Range<usize> {
    centre.saturating_sub(reach)..(centre + reach + 1).min(len)
}

/// The runs of consecutive items for which `holds` is true.
pub fn runs<T>(items: &[T], holds: impl Fn(&T) -> bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut end = 0;
    while let Some(skipped) = items[end..].iter().position(&holds) {
        let start = end + skipped;
        end = start + items[start..].iter().take_while(|item| holds(item)).count();
        found.push(start..end);
    }
    found
}

/// A binomial low-pass filter. At 125 Hz it halves 23 Hz and leaves under 1% of mains hum.
#[inline(always)]
pub fn smooth<S: Simd>(s: S, signal: &Series) -> Series {
    let len = signal.len();
    if len <= 5 {
        return Series::of(signal);
    }
    let mut smooth = Series::zeros(len);
    for (smooth, near) in smooth.vectors_mut().iter_mut().zip(signal.surroundings(2)) {
        let outer = s.add(vector(s, near), vector(s, &near[4..]));
        let inner = s.mul(s.splat(4.0), s.add(vector(s, &near[1..]), vector(s, &near[3..])));
        let sum = s.add(s.add(outer, inner), s.mul(s.splat(6.0), vector(s, &near[2..])));
        *smooth = s.floats(s.mul(sum, s.splat(1.0 / 16.0)));
    }
    // Hum would not cancel against padding, nor against the last tick, which may be cut short.
    let (first, last) = (smooth[2], smooth[len - 4]);
    smooth[..2].fill(first);
    smooth[len - 3..].fill(last);
    smooth.hold_ends();
    smooth
}

/// Writes what `finish` makes of each value of `signal` and the mean of those within `REACH` of it.
#[inline(always)]
pub fn with_moving_mean<S: Simd, const REACH: usize>(
    s: S,
    signal: &Series,
    output: &mut Series,
    finish: impl Fn(S::F, S::F) -> S::F,
) {
    // Unlike a running total, a fresh sum forgets a huge artefact exactly. It is made of shorter
    // sums, which neighbours share.
    const TILE: usize = 16;
    let (width, part) = (2 * REACH + 1, const { (2 * REACH + 1).isqrt() });
    let mut parts = [[0.0; LANES]; TILE + 3];
    for (tile, output) in output.vectors_mut().chunks_mut(TILE).enumerate() {
        let count = output.len() + (width - part).div_ceil(LANES);
        let source = &signal.onward(tile * TILE * LANES, REACH)[..count * LANES + part];
        for (number, sums) in parts[..count].iter_mut().enumerate() {
            *sums = s.floats(spaced_sum(s, &source[number * LANES..], part, 1)).0;
        }
        for (number, output) in output.iter_mut().enumerate() {
            let near = &source[number * LANES..][..LANES + 2 * REACH];
            let mut sum =
                spaced_sum(s, &parts.as_flattened()[number * LANES..], width / part, part);
            for rest in width / part * part..width {
                sum = s.add(sum, vector(s, &near[rest..]));
            }
            *output =
                s.floats(finish(vector(s, &near[REACH..]), s.div(sum, s.splat(width as f32))));
        }
    }
    output.hold_ends();
}

/// The sum of `count` vectors of `values` that begin `spacing` apart.
#[inline(always)]
fn spaced_sum<S: Simd>(s: S, values: &[f32], count: usize, spacing: usize) -> S::F {
    let values = &values[..(count - 1) * spacing + LANES];
    let mut sum = vector(s, values);
    for term in 1..count {
        sum = s.add(sum, vector(s, &values[term * spacing..]));
    }
    sum
}

/// The mean of the values within `REACH` of each.
#[inline(always)]
pub fn moving_mean<S: Simd, const REACH: usize>(s: S, values: &[f32]) -> Series {
    let mut means = Series::zeros(values.len());
    with_moving_mean::<S, REACH>(
        s,
        &Series::of(values),
        &mut means,
        #[inline(always)]
        |_, mean| mean,
    );
    means
}

/// The blocks of `signal`, sixteen at a time from `first` on, each in a lane.
#[inline(always)]
fn blocks_from<S: Simd>(s: S, signal: &Series, first: usize) -> [S::F; BLOCK] {
    let last = signal.len().div_ceil(BLOCK) - 1;
    signal.windows(s, &std::array::from_fn(|lane| (first + lane).min(last) * BLOCK), 0)
}

/// The lowest and the highest value of each block.
#[inline(always)]
pub fn block_extremes<S: Simd>(s: S, signal: &Series) -> (Series, Series) {
    let blocks = signal.len().div_ceil(BLOCK);
    let (mut lowest, mut highest) = (Series::zeros(blocks), Series::zeros(blocks));
    for (number, (lowest, highest)) in
        lowest.vectors_mut().iter_mut().zip(highest.vectors_mut()).enumerate()
    {
        let (low, high) = lane_extremes(s, &blocks_from(s, signal, number * LANES));
        (*lowest, *highest) = (s.floats(low), s.floats(high));
    }
    (lowest, highest)
}

/// The sum of each block of a signal that is zero beyond its end.
#[inline(always)]
pub fn block_sums<S: Simd>(s: S, signal: &Series) -> Series {
    let mut sums = Series::zeros(signal.len().div_ceil(BLOCK));
    for (number, sums) in sums.vectors_mut().iter_mut().enumerate() {
        let mut sum = s.splat(0.0);
        for values in blocks_from(s, signal, number * LANES) {
            sum = s.add(sum, values);
        }
        *sums = s.floats(sum);
    }
    sums
}

/// The lowest and the highest value.
pub fn extremes(values: &[f32]) -> (f32, f32) {
    values.iter().fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)))
}

/// The upper median, or zero if there are no values.
pub fn median(values: &[f32]) -> f32 {
    if values.is_empty() {
        return 0.0;
    }
    *values.to_vec().select_nth_unstable_by(values.len() / 2, f32::total_cmp).1
}

/// The [`median`] of the values within `reach` of each, leaving out NaN; NaN where none is left.
///
/// The values must not be negative.
pub fn moving_median(backend: Backend, values: &[f32], reach: usize) -> Vec<f32> {
    // Such floats sort as their bits do. A place without a value sorts last.
    const VACANT: i32 = i32::MAX;
    let key = |index: usize| {
        values.get(index).filter(|x| !x.is_nan()).map_or(VACANT, |x| x.to_bits() as i32)
    };
    let vectors = (2 * reach + 1).div_ceil(LANES);
    // A vector on each side stands for what is lower and higher than all.
    let mut sorted = vec![Words([VACANT; LANES]); vectors + 2];
    sorted[0] = Words([i32::MIN; LANES]);
    let (mut next, mut count) = (sorted.clone(), 0);
    let mut medians = vec![0.0; values.len()];
    vectorised!(backend, |s| for entering in 0..values.len() + reach {
        let (old, new) = (key(entering.wrapping_sub(2 * reach + 1)), key(entering));
        replace(s, bytemuck::cast_slice(&sorted), old, new, &mut next[1..=vectors]);
        std::mem::swap(&mut sorted, &mut next);
        count = count + usize::from(new != VACANT) - usize::from(old != VACANT);
        if let Some(centre) = entering.checked_sub(reach) {
            // The bits of a vacant place are those of NaN.
            medians[centre] = bytemuck::cast_slice(&sorted)[LANES + count / 2];
        }
    });
    medians
}

/// Writes `sorted`, which has a vector to spare at each end, with one `old` key replaced by `new`.
#[inline(always)]
fn replace<S: Simd>(s: S, sorted: &[i32], old: i32, new: i32, output: &mut [Words]) {
    let (old, new) = (s.splat_word(old), s.splat_word(new));
    for (number, output) in output.iter_mut().enumerate() {
        let near = &sorted[(number + 1) * LANES - 1..][..LANES + 2];
        let [before, here, after] = [0, 1, 2].map(|shift| &near[shift..].as_chunks().0[0]);
        let (before, here, after) = (s.load_words(before), s.load_words(here), s.load_words(after));
        // Once the old key is gone, each place gets the new one if it lies between these two.
        let (low, high) = (s.if_less(before, old, before, here), s.if_less(here, old, here, after));
        *output = s.words(s.min_words(s.max_words(low, new), high));
    }
}
