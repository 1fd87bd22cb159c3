//! Statistics over the values around each value of a series, which is mirrored at its ends.
//!
//! Each row is a series of its own. A window of an even width has the extra value before its centre.

use crate::simd::{Backend, Floats, LANES, Simd, Words, vectorised};
use crate::{Result, Rows, by_lane, ensure};

/// Time grows with the width, so wide windows would need another method.
const MAX_WIDTH: usize = 4095;

/// For each value, the mean of the `width` values around it.
pub fn mean(series: Rows<f32>, width: usize) -> Result<Vec<f32>> {
    check(width)?;
    let (mut means, mut padded) = (Vec::with_capacity(series.values().len()), Vec::new());
    for row in series.iter() {
        padded.clear();
        pad(row, width, &mut padded);
        let mut sum: f64 = padded[..width].iter().copied().map(f64::from).sum();
        means.extend(padded.iter().zip(&padded[width..]).map(|(&old, &new)| {
            let mean = sum / width as f64;
            sum += f64::from(new) - f64::from(old);
            mean as f32
        }));
    }
    Ok(means)
}

/// For each value, the sum of the `width` values around it. It alone counts none beyond the ends.
pub fn sum(series: Rows<f32>, width: usize) -> Vec<f32> {
    let (length, before) = (series.width(), width / 2);
    let (mut sums, mut totals) = (Vec::with_capacity(series.values().len()), vec![0.0; length + 1]);
    for row in series.iter() {
        let mut total = 0.0;
        for (so_far, &value) in totals[1..].iter_mut().zip(row) {
            total += f64::from(value);
            *so_far = total;
        }
        let around = |at: usize| {
            totals[(at + (width - before)).min(length)] - totals[at.saturating_sub(before)]
        };
        sums.extend((0..length).map(|at| around(at) as f32));
    }
    sums
}

/// For each value, a percentile of the `width` values around it.
pub fn percentile(series: Rows<f32>, width: usize, percentile: usize) -> Result<Vec<f32>> {
    check(width)?;
    ensure!(percentile <= 100, "expected a percentile, got {percentile}");
    Ok(rank(Backend::current(), series, width, (width * percentile / 100).min(width - 1)))
}

fn check(width: usize) -> Result<()> {
    ensure!((1..=MAX_WIDTH).contains(&width), "expected a width up to {MAX_WIDTH}, got {width}");
    Ok(())
}

/// Appends `row`, with the `width` values beyond its ends that a sliding window takes in.
fn pad(row: &[f32], width: usize, padded: &mut Vec<f32>) {
    let before = width / 2;
    padded.extend(mirrored(row.len(), before).take(before).map(|index| row[index]));
    padded.extend_from_slice(row);
    padded.extend(mirrored(row.len(), row.len()).take(width - before).map(|index| row[index]));
}

/// Each lane slides a sorted window along its own part of the rows, with no branch to mispredict.
fn rank(backend: Backend, series: Rows<f32>, width: usize, rank: usize) -> Vec<f32> {
    let (mut padded, stride) = (Vec::new(), series.width() + width);
    series.iter().for_each(|row| pad(row, width, &mut padded));
    let part = padded.len().saturating_sub(width).div_ceil(LANES);
    padded.resize(LANES * part + width, 0.0);
    let (mut steps, mut ranked) =
        (vec![Floats::default(); part + width], vec![Floats::default(); part]);
    let mut sorted = vec![Words([i32::MAX; LANES]); width + 1];
    by_lane::load(std::array::from_fn(|lane| &padded[lane * part..]), &mut steps);
    vectorised!(backend, |s| {
        let steps = reorder(&mut steps);
        sorted[..width].copy_from_slice(&steps[..width]);
        sort(s, &mut sorted[..width]);
        for (step, ranked) in ranked.iter_mut().enumerate() {
            *ranked = bytemuck::cast(sorted[rank]);
            // A step moves a value by one place at most, so those further off can no longer matter.
            let near = rank.saturating_sub(part - step)..=width.min(rank + part - step);
            replace(s, &mut sorted[near], &steps[step], &steps[step + width]);
        }
        reorder(&mut ranked);
    });
    by_lane::store(&ranked, &mut padded, part.max(1));
    for row in 1..series.len() {
        padded.copy_within(row * stride..row * stride + series.width(), row * series.width());
    }
    padded.truncate(series.values().len());
    padded
}

/// Takes `old` out of each lane and puts `new` in. The last of `sorted` is only read.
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

/// Sorts each lane by merge exchange (Batcher 1968), whose comparisons do not depend on the values.
#[inline(always)]
fn sort<S: Simd>(s: S, keys: &mut [Words]) {
    let halvings = |from: usize| std::iter::successors(Some(from), |size| Some(size / 2));
    let top = keys.len().next_power_of_two() / 2;
    for bit in halvings(top).take_while(|&bit| bit > 0) {
        let merges = halvings(top).take_while(|&size| size > bit).map(|size| (size - bit, bit));
        for (distance, first) in [(bit, 0)].into_iter().chain(merges) {
            let mut low = first;
            while low + distance < keys.len() {
                let (a, b) = (s.load_words(&keys[low]), s.load_words(&keys[low + distance]));
                keys[low] = s.words(s.min_words(a, b));
                keys[low + distance] = s.words(s.max_words(a, b));
                // The next index that has `bit` as the first has it.
                low = ((low | bit) + 1) & !bit | first;
            }
        }
    }
}

/// Turns floats' bits into integers that sort as the floats do, and back.
#[inline(always)]
fn reorder(values: &mut [Floats]) -> &[Words] {
    for bits in bytemuck::cast_slice_mut::<_, i32>(values) {
        *bits ^= *bits >> 31 & i32::MAX;
    }
    bytemuck::cast_slice(values)
}

/// The indices below `count`, to and fro without end, from `before` steps ahead of the first.
pub(super) fn mirrored(count: usize, before: usize) -> impl Iterator<Item = usize> {
    let lap = 2 * count;
    (lap - before % lap..lap).chain((0..lap).cycle()).map(move |step| step.min(lap - 1 - step))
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
        vec((-20..20i8).prop_map(|value| f32::from(value) / 4.0), 1..150)
    }

    /// The sorted window around each value of `row`.
    fn windows(row: &[f32], width: usize) -> impl Iterator<Item = Vec<f32>> {
        let (count, width) = (row.len() as i64, width as i64);
        (-width / 2..count - width / 2).map(move |first| {
            let laps = (first..first + width).map(|at| at.rem_euclid(2 * count));
            let mut window: Vec<_> =
                laps.map(|at| row[at.min(2 * count - 1 - at) as usize]).collect();
            window.sort_by(f32::total_cmp);
            window
        })
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn statistics_are_those_of_each_window(values in series(), rows in 1..4usize, width in 1..80usize, at: usize) {
            let length = values.len().div_ceil(rows);
            let series = Rows::new(&values[..values.len() / length * length], length).unwrap();
            let each = || series.iter().flat_map(|row| windows(row, width));
            let ranked: Vec<_> = each().map(|window| window[at % width]).collect();
            for backend in Backend::supported() {
                prop_assert_eq!(&rank(backend, series, width, at % width), &ranked);
            }
            let means: Vec<_> = each().map(|window| window.iter().sum::<f32>() / width as f32).collect();
            prop_assert_eq!(mean(series, width).unwrap(), means);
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
