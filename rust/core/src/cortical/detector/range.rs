//! The range that the levels divide. It leaves out sentinels, such as 9999 for "no reading".

/// A range that must grow grows by this share more, so that it seldom has to.
const HEADROOM: f64 = 0.25;
/// One value is a sentinel if it lies this many times the others' span away from them, and several
/// are if they lie twice as far. With less, NAB's score falls.
const FAR: f64 = 5.0;
/// More distinct values than this, however far out, are a new level and no sentinels.
const MOST_SENTINELS: usize = 4;

/// The lowest and the highest value, or where none is stated, `None`.
pub type Stated = (Option<f64>, Option<f64>);

/// A range for the `stated` ends and for all `values` but sentinels. `values` is not empty.
pub fn fit(mut values: Vec<f64>, (minimum, maximum): Stated) -> (f64, f64) {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    let last = values.len() - 1;
    // The span without so many values at each end, if those lie far outside it.
    let without = |(below, above): (usize, usize)| {
        let inner = [values[below], values[last - above]].into_iter().chain(minimum).chain(maximum);
        let (low, high) = inner.fold((f64::MAX, f64::MIN), |(l, h), v| (l.min(v), h.max(v)));
        let gap = FAR * (below + above).min(2) as f64 * (high - low);
        let far_below = below == 0 || values[below - 1] < low - gap;
        let far_above = above == 0 || values[last + 1 - above] > high + gap;
        (far_below && far_above).then_some((low, high))
    };
    // Sentinels are a minority of the distinct values, though they may fill most rows.
    let most = MOST_SENTINELS.min(last / 2);
    let cuts = (0..=most).rev().flat_map(|all| (0..=all).map(move |below| (below, all - below)));
    let (low, high) = cuts.filter_map(without).next().expect("leaving out nothing always works");
    let room = |edge, given| if given == Some(edge) { 0.0 } else { HEADROOM * (high - low) };
    (low - room(low, minimum), high + room(high, maximum))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_far_values_are_left_out() {
        let with = |more: &[f64], stated| fit([&[0.0, 1.0, 2.0, 3.0, 4.0], more].concat(), stated);
        assert_eq!(with(&[9999.0; 50], (None, None)), (-1.0, 5.0));
        assert_eq!(with(&[-999.0, 9999.0, 1e300], (None, None)), (-1.0, 5.0));
        assert_eq!(with(&[8.0, 9999.0], (None, None)), (-2.0, 10.0));
        assert_eq!(with(&[96.0, 97.0, 98.0, 99.0, 100.0], (None, None)), (-25.0, 125.0));
        assert_eq!(with(&[100.0, 9999.0], (Some(0.0), Some(100.0))), (0.0, 100.0));
    }
}
