//! Which columns win. Scores are finite and not negative; a column that may not win has -1.

use std::ops::ControlFlow;

use super::config::MAX_UNITS;
use super::grid::Grid;

/// Orders columns by score. Ties go by a fixed shuffle of the columns, the same everywhere.
///
/// Widening the score leaves 29 low bits free, and floats compare in bulk on every CPU.
pub fn rank(column: usize, score: f32) -> f64 {
    let shuffled = (column as u64).wrapping_mul(0x9E_3779) % MAX_UNITS;
    f64::from_bits(f64::from(score).to_bits() | shuffled)
}

/// The `count` best columns, in rising order.
pub fn global(scores: &[f32], count: usize) -> Vec<u32> {
    // At least `count` columns reach the `count`th best of the lanes' maxima, and few others do.
    let mut maxima = vec![0.0; 4 * count];
    for chunk in scores.chunks(maxima.len()) {
        for (maximum, &score) in maxima.iter_mut().zip(chunk) {
            *maximum = if score > *maximum { score } else { *maximum };
        }
    }
    let floor = *maxima.select_nth_unstable_by_key(3 * count, |score| score.to_bits()).1;
    let mut candidates = vec![0; scores.len()];
    let mut found = 0;
    for (column, &score) in (0u32..).zip(scores) {
        candidates[found] = column;
        found += usize::from(score >= floor);
    }
    candidates.truncate(found);
    if found > count {
        let rank = |&column: &u32| rank(column as usize, scores[column as usize]).to_bits();
        let mut ranks = Vec::from_iter(candidates.iter().map(rank));
        let lowest = *ranks.select_nth_unstable(found - count).1;
        return candidates.iter().copied().filter(|column| rank(column) >= lowest).collect();
    }
    candidates
}

/// The columns that are among the best `winners(area)` within `radius` of themselves.
pub fn local(
    scores: &[f32],
    grid: Grid,
    radius: usize,
    winners: impl Fn(usize) -> usize,
) -> Vec<u32> {
    // Most columns meet enough better ones after a few of their neighbours.
    const AT_ONCE: usize = 128;
    let ranks = Vec::from_iter(scores.iter().enumerate().map(|(column, &s)| rank(column, s)));
    let wins = |&column: &usize| {
        let (of_column, places) = (ranks[column], winners(grid.area(column, radius)));
        let mut better = 0;
        let outcome = grid.try_runs(column, radius, &mut |run| {
            ranks[run].chunks(AT_ONCE).try_for_each(|rivals| {
                better += rivals.iter().filter(|&&rank| rank > of_column).count();
                if better < places { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        outcome.is_continue()
    };
    (0..scores.len())
        .filter(|&column| scores[column] >= 0.0)
        .filter(wins)
        .map(|c| c as u32)
        .collect()
}
