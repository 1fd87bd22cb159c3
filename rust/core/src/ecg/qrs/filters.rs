//! Filters without delay. Beyond its ends, a signal keeps its first and last value.

use std::iter::repeat_n;
use std::ops::Range;

/// The indices within `reach` of `centre` in a sequence of `len` items.
pub fn around(centre: usize, reach: usize, len: usize) -> Range<usize> {
    centre.saturating_sub(reach)..(centre + reach + 1).min(len)
}

/// The `N` values from `start` on.
pub fn window<const N: usize>(signal: &[f32], start: isize) -> [f32; N] {
    let inside = usize::try_from(start).ok().and_then(|start| signal.get(start..)?.first_chunk());
    let at = |i: usize| signal[i.saturating_add_signed(start).min(signal.len() - 1)];
    inside.copied().unwrap_or_else(|| std::array::from_fn(at))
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

/// The means over consecutive spans of `step` samples, where `step` need not be whole.
pub fn resample(signal: &[f32], step: f64) -> Vec<f32> {
    let last = signal.len() - 1;
    let (mut summed, mut sum, mut area_before) = (0, 0.0, 0.0);
    (1..=(signal.len() as f64 / step).ceil() as usize)
        .map(|span| {
            let end = span as f64 * step;
            let whole = (end as usize).min(last);
            sum += f64::from(signal[summed..whole].iter().sum::<f32>());
            summed = whole;
            let area = sum + (end - whole as f64) * f64::from(signal[whole]);
            ((area - std::mem::replace(&mut area_before, area)) / step) as f32
        })
        .collect()
}

fn padded(signal: &[f32], before: usize, after: usize) -> Vec<f32> {
    let (first, last) = (signal[0], signal[signal.len() - 1]);
    repeat_n(first, before).chain(signal.iter().copied()).chain(repeat_n(last, after)).collect()
}

/// A binomial low-pass filter. At 125 Hz it halves 23 Hz and leaves under 1% of mains hum.
pub fn smooth(signal: &[f32]) -> Vec<f32> {
    let weighted = |x: &[f32]| (x[0] + x[4] + 4.0 * (x[1] + x[3]) + 6.0 * x[2]) / 16.0;
    // Hum would not cancel against padding, nor against the last tick, which may be cut short.
    let inner: Vec<f32> = signal[..signal.len() - 1].windows(5).map(weighted).collect();
    if inner.is_empty() { signal.to_vec() } else { padded(&inner, 2, 3) }
}

/// The mean of the values within `reach` of each.
pub fn moving_mean(signal: &[f32], reach: usize) -> Vec<f32> {
    // Unlike a running total, a fresh sum forgets a huge artefact exactly. A tile of sums stays in
    // vector registers while the shifted copies are added.
    const TILE: usize = 32;
    let width = 2 * reach + 1;
    let source = padded(signal, reach, reach + TILE);
    let mut means = Vec::with_capacity(signal.len() + TILE);
    for start in (0..signal.len()).step_by(TILE) {
        let mut sums = [0.0; TILE];
        for shifted in source[start..].windows(TILE).take(width) {
            sums.iter_mut().zip(shifted).for_each(|(sum, x)| *sum += x);
        }
        means.extend(sums.map(|sum| sum / width as f32));
    }
    means.truncate(signal.len());
    means
}

/// `signal` less its moving mean.
pub fn high_pass(signal: &[f32], reach: usize) -> Vec<f32> {
    let mut rest = moving_mean(signal, reach);
    rest.iter_mut().zip(signal).for_each(|(mean, x)| *mean = x - *mean);
    rest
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
pub fn moving_median(values: &[f32], reach: usize) -> Vec<f32> {
    let mut sorted: Vec<f32> = Vec::new();
    let mut held = 0..0;
    (0..values.len())
        .map(|centre| {
            let wanted = around(centre, reach, values.len());
            for &new in values[held.end..wanted.end].iter().filter(|x| !x.is_nan()) {
                sorted.insert(sorted.partition_point(|&x| x < new), new);
            }
            for &old in values[held.start..wanted.start].iter().filter(|x| !x.is_nan()) {
                sorted.remove(sorted.partition_point(|&x| x < old));
            }
            held = wanted;
            sorted.get(sorted.len() / 2).copied().unwrap_or(f32::NAN)
        })
        .collect()
}
