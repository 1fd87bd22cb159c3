//! Which columns win. Scores are finite and not negative; a column that may not win has -1.

use std::ops::{AddAssign, ControlFlow};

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
    let candidates = positions(scores.iter().map(|&score| score >= floor));
    let found = candidates.len();
    if found > count {
        let rank = |&column: &u32| rank(column as usize, scores[column as usize]).to_bits();
        let mut ranks = Vec::from_iter(candidates.iter().map(rank));
        let lowest = *ranks.select_nth_unstable(found - count).1;
        return candidates.iter().copied().filter(|column| rank(column) >= lowest).collect();
    }
    candidates
}

/// The columns that are among the best `winners(area)` within `radius` of themselves.
///
/// `keys` are the bits of scores or of ranks. A rival with an equal key counts as better only if it
/// has already won, and columns take their turns in rising order.
pub fn local<Key: Copy + Ord + From<i8> + AddAssign>(
    mut keys: Vec<Key>,
    grid: Grid,
    radius: usize,
    winners: impl Fn(usize) -> usize,
) -> Vec<u32> {
    // Most columns meet enough better ones after a few of their neighbours.
    const AT_ONCE: usize = 128;
    let most = winners(Grid { wrap: true, ..grid }.area(0, radius));
    let mut won = contenders(&keys, grid, radius, most);
    won.retain(|&column| {
        let column = column as usize;
        let places = if grid.wrap { most } else { winners(grid.area(column, radius)) };
        let (key, mut better) = (keys[column], 0);
        let outcome = grid.try_runs(column, radius, &mut |run| {
            keys[run].chunks(AT_ONCE).try_for_each(|rivals| {
                better += rivals.iter().map(|&rival| u32::from(rival > key)).sum::<u32>() as usize;
                if better < places { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        });
        // The next key up beats the winner's equals, and no one else that it did not beat.
        keys[column] += i8::from(outcome.is_continue()).into();
        outcome.is_continue()
    });
    won
}

/// The columns that can win, in rising order. In a tile whose columns are all each other's rivals,
/// only the best `most` and their equals can.
fn contenders<Key: Copy + Ord + From<i8>>(
    keys: &[Key],
    grid: Grid,
    radius: usize,
    most: usize,
) -> Vec<u32> {
    let (grid, reach) = (Grid { wrap: false, ..grid }, radius / 2);
    let (mut floors, mut tile) = (vec![Key::from(0); keys.len()], Vec::new());
    for centre in grid.tile_centres(reach) {
        tile.clear();
        grid.runs(centre, reach, |run| tile.extend_from_slice(&keys[run]));
        if let Some(place) = tile.len().checked_sub(most) {
            let floor = Key::from(0).max(*tile.select_nth_unstable(place).1);
            grid.runs(centre, reach, |run| floors[run].fill(floor));
        }
    }
    positions(keys.iter().zip(floors).map(|(&key, floor)| key >= floor))
}

/// Where `passes` is true, found with no branch to mispredict.
fn positions(passes: impl ExactSizeIterator<Item = bool>) -> Vec<u32> {
    let (mut positions, mut found) = (vec![0; passes.len()], 0);
    for (position, passed) in (0u32..).zip(passes) {
        positions[found] = position;
        found += usize::from(passed);
    }
    positions.truncate(found);
    positions
}
