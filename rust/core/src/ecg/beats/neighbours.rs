//! Statistics over the values around each value of a series.

use crate::simd::{Backend, LANES, Simd, Words, vectorised};
use crate::{Result, ensure};

/// Time grows with the width, so wide windows would need another method.
const MAX_WIDTH: usize = 4095;

/// For each value, a percentile of the odd `width` of values around it, mirrored at the ends.
pub fn running_percentile(values: &[f32], width: usize, percentile: usize) -> Result<Vec<f32>> {
    ensure!(
        width % 2 == 1 && width <= MAX_WIDTH && percentile <= 100,
        "expected an odd width up to {MAX_WIDTH} and a percentile, got {width} and {percentile}"
    );
    Ok(running_rank(Backend::current(), values, width, (width * percentile / 100).min(width - 1)))
}

/// Each lane slides a sorted window along its own part of the series, with no branch to mispredict.
fn running_rank(backend: Backend, values: &[f32], width: usize, rank: usize) -> Vec<f32> {
    if values.is_empty() {
        return Vec::new();
    }
    let part = values.len().div_ceil(LANES);
    let keys: Vec<i32> = mirrored(values.len(), width / 2)
        .take(LANES * part + width)
        .map(|index| ordered(values[index].to_bits() as i32))
        .collect();
    let steps: Vec<Words> = (0..part + width)
        .map(|step| Words(std::array::from_fn(|lane| keys[lane * part + step])))
        .collect();
    let mut sorted = vec![Words([i32::MAX; LANES]); width + 1];
    let mut ranked = vec![0.0; LANES * part];
    vectorised!(backend, |s| {
        for filled in 0..width {
            replace(s, &mut sorted[..filled + 2], &Words([i32::MAX; LANES]), &steps[filled]);
        }
        for step in 0..part {
            for lane in 0..LANES {
                ranked[lane * part + step] = f32::from_bits(ordered(sorted[rank][lane]) as u32);
            }
            replace(s, &mut sorted, &steps[step], &steps[step + width]);
        }
    });
    ranked.truncate(values.len());
    ranked
}

/// Takes `old` out of each lane and puts `new` in. The last of `sorted` is a sentinel, and stays.
#[inline(always)]
fn replace<S: Simd>(s: S, sorted: &mut [Words], old: &Words, new: &Words) {
    let (old, new) = (s.load_words(old), s.load_words(new));
    let (mut below, mut here) = (s.splat_word(i32::MIN), s.load_words(&sorted[0]));
    for place in 1..sorted.len() {
        let above = s.load_words(&sorted[place]);
        let kept = s.if_less(here, old, here, above);
        sorted[place - 1] = s.words(s.min_words(s.max_words(below, new), kept));
        (below, here) = (kept, above);
    }
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
fn ordered(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}

/// The indices below `count`, to and fro without end, from `before` steps ahead of the first.
pub(super) fn mirrored(count: usize, before: usize) -> impl Iterator<Item = usize> {
    let lap = 2 * count;
    (0..count).chain((0..count).rev()).cycle().skip(lap - before % lap)
}

/// For each value, the index of the nearest earlier one that exceeds it by `margin`, or -1.
pub fn last_above(values: &[f32], margin: f32) -> Vec<i64> {
    // The values that nothing later has reached, which therefore descend.
    let mut peaks: Vec<(f32, i64)> = Vec::new();
    let find = |(&value, index)| {
        while peaks.pop_if(|&mut (peak, _)| peak <= value).is_some() {}
        let higher = peaks.partition_point(|&(peak, _)| peak > value + margin);
        let found = peaks[..higher].last().map_or(-1, |&(_, index)| index);
        peaks.push((value, index));
        found
    };
    values.iter().zip(0..).map(find).collect()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Few distinct values, so that many tie.
    fn series() -> impl Strategy<Value = Vec<f32>> {
        vec((-20..20i8).prop_map(|value| f32::from(value) / 4.0), 0..150)
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn ranks_are_those_of_each_sorted_window(values in series(), half in 0..40usize, rank: usize) {
            let (width, count) = (2 * half + 1, values.len() as i64);
            let naive = |centre: i64| {
                let laps = (-(half as i64)..=half as i64).map(|by| (centre + by).rem_euclid(2 * count));
                let mut window: Vec<_> = laps.map(|at| values[at.min(2 * count - 1 - at) as usize]).collect();
                window.sort_by(f32::total_cmp);
                window[rank % width]
            };
            let expected: Vec<_> = (0..count).map(naive).collect();
            for backend in Backend::supported() {
                prop_assert_eq!(&running_rank(backend, &values, width, rank % width), &expected);
            }
        }

        #[test]
        fn the_last_above_is_found_by_looking_back(values in series(), margin in 0f32..4.0) {
            for (index, found) in last_above(&values, margin).into_iter().enumerate() {
                let naive = values[..index].iter().rposition(|&value| value > values[index] + margin);
                prop_assert_eq!(found, naive.map_or(-1, |index| index as i64));
            }
        }
    }
}
