//! Learning coincidences: keep each pattern that is unlike all those kept so far.

use super::{Element, nearest};
use crate::simd::{Backend, vectorised};
use crate::{Result, Rows, ensure, interrupt};

/// The indices of the patterns that become coincidences, in order.
///
/// A pattern is kept when it is farther than `max_distance` from every one kept before it.
pub fn learn_coincidences<T: Element>(
    patterns: Rows<T>,
    max_distance: f64,
    max_coincidences: usize,
) -> Result<Vec<usize>> {
    ensure!(max_distance >= 0.0, "max_distance must be 0 or more, got {max_distance}");
    ensure!(max_coincidences > 0, "max_coincidences must be at least 1");
    ensure!(!patterns.is_empty(), "there are no patterns to learn from");
    ensure!(T::all_finite(patterns.values()), "patterns hold NaN or infinity");

    let (width, limit) = (patterns.width(), max_distance * max_distance);
    let (mut kept, mut table) = (vec![0], patterns.row(0).to_vec());
    let (mut start, mut step) = (1, 64);
    let (mut winners, mut distances) = (Vec::new(), Vec::new());
    while start < patterns.len() && kept.len() < max_coincidences {
        // The fast search rules out most of a block. Only the rest meet the block's own newcomers.
        let end = patterns.len().min(start + step);
        let block = Rows::new(&patterns.values()[start * width..end * width], width)?;
        winners.resize(block.len(), 0);
        distances.resize(block.len(), T::Distance::default());
        nearest(block, Rows::new(&table, width)?, &mut winners, &mut distances)?;

        let known = kept.len();
        for (offset, pattern) in block.iter().enumerate() {
            // Rounding a reported float must not decide a pattern that lies on the limit.
            if T::reported(distances[offset]) + f64::from(f32::MIN_POSITIVE) < limit * 0.999 {
                continue;
            }
            let nearest_known = &table[winners[offset] as usize * width..][..width];
            let newcomers = table[known * width..].chunks_exact(width);
            let rivals = std::iter::once(nearest_known).chain(newcomers);
            if vectorised!(Backend::current(), |_simd| far_from_all(pattern, rivals, limit)) {
                kept.push(start + offset);
                table.extend_from_slice(pattern);
                if kept.len() == max_coincidences {
                    break;
                }
                interrupt::check()?;
            }
        }
        start = end;
        step = if kept.len() - known > 64 { step / 2 } else { (step * 2).min(1 << 16) };
    }
    Ok(kept)
}

#[inline(always)]
fn far_from_all<'a, T: Element + 'a>(
    pattern: &[T],
    rivals: impl Iterator<Item = &'a [T]>,
    limit: f64,
) -> bool {
    for rival in rivals {
        if T::squared_distance(pattern, rival) <= limit {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{matrices, seeded};

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn matches_learning_one_pattern_at_a_time(
            (width, values, _) in matrices(0u8..6, 8), distance in 0..6u8, most in 1..400usize,
        ) {
            let (patterns, distance) = (Rows::new(&values, width).unwrap(), f64::from(distance));
            let mut expected: Vec<usize> = Vec::new();
            for (index, pattern) in patterns.iter().enumerate() {
                let far = |&kept: &usize| u8::squared_distance(pattern, patterns.row(kept)).sqrt() > distance;
                if expected.len() < most && expected.iter().all(far) {
                    expected.push(index);
                }
            }
            let floats: Vec<f32> = values.iter().map(|&value| value.into()).collect();
            let floats = Rows::new(&floats, width).unwrap();
            prop_assert_eq!(&learn_coincidences(patterns, distance, most).unwrap(), &expected);
            prop_assert_eq!(&learn_coincidences(floats, distance, most).unwrap(), &expected);
        }
    }
}
