//! Telling time that a recording lost from samples that only came late.

use std::collections::VecDeque;

use crate::{Result, ensure};

/// From each of the `starts`, the least delay that builds up over one to `reach` steps.
///
/// Each of the `steps` is the time that so many `rows` took, and a row should take `period`.
pub fn least_delays(
    steps: &[f64],
    rows: &[i64],
    period: f64,
    starts: &[u64],
    reach: usize,
) -> Result<Vec<f64>> {
    ensure!(steps.len() == rows.len() && reach > 0, "expected rows for each step, and a reach");
    ensure!(
        starts.is_sorted_by(|a, b| a < b) && starts.last() < Some(&(steps.len() as u64)),
        "expected ascending places among the steps"
    );
    let (mut delays, mut closed) = (Vec::with_capacity(starts.len()), 0);
    let (mut at, mut total) = (0, 0.0);
    // The stretches between windows' ends whose least total no later one undercuts.
    let mut lows = VecDeque::<(usize, f64)>::new();
    while let Some(&oldest) = starts.get(closed) {
        let stop = (oldest as usize).saturating_add(reach).min(steps.len());
        let next = starts.get(delays.len()).map_or(usize::MAX, |&start| start as usize);
        let edge = stop.min(next);
        let mut least = f64::INFINITY;
        for (step, &count) in steps[at..edge].iter().zip(&rows[at..edge]) {
            total += step - count as f64 * period;
            least = if total < least { total } else { least };
        }
        while lows.back().is_some_and(|&(_, low)| low >= least) {
            lows.pop_back();
        }
        lows.push_back((at, least));
        at = edge;
        if edge == next {
            delays.push(total);
        } else {
            while lows.front().is_some_and(|&(first, _)| first < oldest as usize) {
                lows.pop_front();
            }
            delays[closed] = lows.front().map_or(f64::NAN, |&(_, low)| low) - delays[closed];
            closed += 1;
        }
    }
    Ok(delays)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn delays_match_a_search_of_each_window(
            given in prop::collection::vec((0..9, 1..4i64, prop::bool::weighted(0.3)), 0..60),
            reach in 1..70usize,
        ) {
            let steps = Vec::from_iter(given.iter().map(|item| f64::from(item.0)));
            let rows = Vec::from_iter(given.iter().map(|item| item.1));
            let starts = Vec::from_iter((0..given.len() as u64).filter(|&at| given[at as usize].2));
            let searched = |&start: &u64| {
                let window = steps.iter().zip(&rows).skip(start as usize).take(reach);
                let totals = window.scan(0.0, |total, (step, &count)| {
                    *total += step - 2.0 * count as f64;
                    Some(*total)
                });
                totals.fold(f64::INFINITY, f64::min)
            };
            let expected = Vec::from_iter(starts.iter().map(searched));
            prop_assert_eq!(least_delays(&steps, &rows, 2.0, &starts, reach)?, expected);
        }
    }
}
