//! The cheapest path from a picture's left edge to its right, by dynamic programming.
//!
//! A QRS complex is nearly vertical, so the path may climb or fall any distance within one column.
//! Since that cost adds up pixel by pixel, one sweep each way finds the best start for every end.

use crate::{Result, Rows, ensure};

/// What a path pays. The first two tables are indexed by a pixel's shade.
#[derive(Debug, Clone, Copy)]
pub struct Costs<'a> {
    /// For the pixel by which it leaves a column.
    pub across: &'a [f32],
    /// For each pixel that it climbs or falls onto.
    pub along: &'a [f32],
    /// For leaving a column at each height.
    pub height: &'a [f32],
}

const SHADES: usize = 256;

/// The height at which the cheapest path leaves each of the `columns`.
pub fn cheapest_path(columns: Rows<'_, u8>, costs: Costs<'_>) -> Result<Vec<u16>> {
    let height = columns.width();
    ensure!(height <= usize::from(u16::MAX), "expected at most 65535 heights, got {height}");
    ensure!(costs.height.len() == height, "expected a cost for each of the {height} heights");
    ensure!(
        costs.across.len() == SHADES && costs.along.len() == SHADES,
        "expected a cost for each of the {SHADES} shades"
    );
    let (across, along) = (&costs.across[..SHADES], &costs.along[..SHADES]);
    let mut entries = vec![0u16; columns.len() * height];
    let (mut totals, mut falling) = (vec![0f32; height], vec![0f32; height]);
    for (column, entries) in columns.iter().zip(entries.chunks_exact_mut(height)) {
        let mut best = (f32::INFINITY, 0);
        for y in 0..height {
            best = cheaper((totals[y], y as u16), (best.0 + along[usize::from(column[y])], best.1));
            (falling[y], entries[y]) = best;
        }
        best = (f32::INFINITY, 0);
        for y in (0..height).rev() {
            let shade = usize::from(column[y]);
            best = cheaper((totals[y], y as u16), (best.0 + along[shade], best.1));
            let (total, entry) = cheaper((falling[y], entries[y]), best);
            (totals[y], entries[y]) = (total + across[shade] + costs.height[y], entry);
        }
    }
    let mut y = (0..height).min_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0) as u16;
    let mut path = vec![0; columns.len()];
    for (exit, entries) in path.iter_mut().zip(entries.chunks_exact(height)).rev() {
        *exit = y;
        y = entries[usize::from(y)];
    }
    Ok(path)
}

/// Of two (cost, entry) pairs; the first in a tie.
fn cheaper(first: (f32, u16), second: (f32, u16)) -> (f32, u16) {
    if second.0 < first.0 { second } else { first }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn step(column: &[u8], costs: Costs<'_>, entry: usize, exit: usize) -> f32 {
        let passed =
            if entry <= exit { &column[entry + 1..exit + 1] } else { &column[exit..entry] };
        let along: f32 = passed.iter().map(|&shade| costs.along[usize::from(shade)]).sum();
        along + costs.across[usize::from(column[exit])] + costs.height[exit]
    }

    /// The least cost of any path whose exits are `allowed`, trying every pair of heights.
    fn naive(
        columns: Rows<'_, u8>,
        costs: Costs<'_>,
        allowed: impl Fn(usize, usize) -> bool,
    ) -> f32 {
        let heights = 0..columns.width();
        let mut totals = vec![0.0; columns.width()];
        for (x, column) in columns.iter().enumerate() {
            let reach = |exit| {
                let entries = heights.clone().filter(|_| allowed(x, exit));
                let paths = entries.map(|entry| totals[entry] + step(column, costs, entry, exit));
                paths.fold(f32::INFINITY, f32::min)
            };
            totals = heights.clone().map(reach).collect();
        }
        totals.into_iter().fold(f32::INFINITY, f32::min)
    }

    /// Whole numbers, so that sums are exact in any order.
    fn table(length: impl Into<proptest::sample::SizeRange>) -> impl Strategy<Value = Vec<f32>> {
        vec((-3i8..20).prop_map(f32::from), length)
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn no_path_is_cheaper(
            shades in vec(any::<u8>(), 12..200),
            across in table(SHADES), along in table(SHADES), height in table(1..12),
        ) {
            let whole = shades.len() / height.len() * height.len();
            let columns = Rows::new(&shades[..whole], height.len()).unwrap();
            let costs = Costs { across: &across, along: &along, height: &height };
            let path = cheapest_path(columns, costs).unwrap();
            let paid = naive(columns, costs, |x, y| usize::from(path[x]) == y);
            prop_assert_eq!(paid, naive(columns, costs, |_, _| true));
        }
    }

    #[test]
    fn tables_of_the_wrong_size_are_refused() {
        let columns = Rows::new(&[0u8; 6], 3).unwrap();
        let costs = Costs { across: &[0.0; SHADES], along: &[0.0; SHADES], height: &[0.0; 3] };
        assert!(cheapest_path(columns, costs).is_ok());
        assert!(cheapest_path(columns, Costs { height: &[0.0; 2], ..costs }).is_err());
        assert!(cheapest_path(columns, Costs { along: &[0.0; 2], ..costs }).is_err());
    }
}
