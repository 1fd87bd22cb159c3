//! Whether a beat's outline comes again.

use super::wave::dot;
use crate::simd::{Backend, Floats, LANES, Simd, vectorised};
use crate::{Result, Rows, by_lane, ensure, threads};

/// Odd beats that share each read of a vector of beats.
const TOGETHER: usize = 8;
/// Enough to outweigh handing a task to another thread.
const BEATS_A_TASK: usize = 1024;

/// Each beat's highest correlation with another that is next to it or `odd`, or -1 if there is none.
pub fn nearest_correlations(outlines: Rows<f32>, odd: &[usize]) -> Result<Vec<f32>> {
    let (count, width) = (outlines.len(), outlines.width());
    ensure!(odd.iter().all(|&beat| beat < count), "expected odd beats among the {count}");
    let mut tiles = Vec::new();
    for beats in odd.chunks(TOGETHER) {
        let beats: [usize; TOGETHER] = std::array::from_fn(|n| beats[n.min(beats.len() - 1)]);
        let rows = beats.map(|beat| outlines.row(beat));
        let scales = rows.map(|row| 1.0 / (row.iter().map(|x| x * x).sum::<f32>().sqrt() + 1e-6));
        let points = (0..width).map(|point| std::array::from_fn(|n| rows[n][point] * scales[n]));
        tiles.push(Tile { beats, points: points.collect() });
    }
    let by_task = threads::map((0..count).step_by(BEATS_A_TASK), |start| {
        let (mut ours, mut next) = (vec![Floats::default(); width], vec![Floats::default(); width]);
        let (mut with_odd, mut with_next) = (Vec::new(), Vec::new());
        for first in (start..count.min(start + BEATS_A_TASK)).step_by(LANES) {
            for (lanes, first) in [(&mut ours, first), (&mut next, (first + 1).min(count - 1))] {
                by_lane::load(
                    by_lane::each(count - first, |lane| outlines.row(first + lane)),
                    lanes,
                );
            }
            vectorised!(Backend::current(), |s| {
                let scale = inverse_length(s, &ours);
                with_odd.extend(highest(s, &ours, scale, first, &tiles).0);
                with_next.extend(
                    s.floats(s.mul(s.mul(dot(s, &ours, &next), scale), inverse_length(s, &next))).0,
                );
            });
        }
        Ok((with_odd, with_next))
    })?;
    let (with_odd, with_next): (Vec<_>, Vec<_>) = by_task.into_iter().unzip();
    let (mut nearest, with_next) = (with_odd.concat(), with_next.concat());
    nearest.truncate(count);
    for side in [0, 1].into_iter().filter(|_| count > 1) {
        let pairs = nearest[side..].iter_mut().zip(&with_next[..count - 1]);
        pairs.for_each(|(nearest, &adjacent)| *nearest = nearest.max(adjacent));
    }
    Ok(nearest)
}

/// Some odd beats, with their outlines at length 1.
struct Tile {
    beats: [usize; TOGETHER],
    points: Vec<[f32; TOGETHER]>,
}

#[inline(always)]
fn inverse_length<S: Simd>(s: S, outlines: &[Floats]) -> S::F {
    s.div(s.splat(1.0), s.add(s.sqrt(dot(s, outlines, outlines)), s.splat(1e-6)))
}

/// For the beats from `first` on, a lane each, the highest correlation with another in `tiles`.
#[inline(always)]
fn highest<S: Simd>(
    s: S,
    outlines: &[Floats],
    scale: S::F,
    first: usize,
    tiles: &[Tile],
) -> Floats {
    let mut highest = s.splat(-1.0);
    for tile in tiles {
        let mut products = [s.splat(0.0); TOGETHER];
        let at_a_time = if S::MANY_REGISTERS { TOGETHER } else { TOGETHER / 2 };
        for start in (0..TOGETHER).step_by(at_a_time) {
            for (ours, theirs) in outlines.iter().zip(&tile.points) {
                for n in start..start + at_a_time {
                    products[n] = s.mul_add(s.load(ours), s.splat(theirs[n]), products[n]);
                }
            }
        }
        for (product, beat) in products.into_iter().zip(tile.beats) {
            let mut correlations = s.floats(s.mul(product, scale));
            if let Some(with_itself) = correlations.get_mut(beat.wrapping_sub(first)) {
                *with_itself = -1.0;
            }
            highest = s.max(highest, s.load(&correlations));
        }
    }
    s.floats(highest)
}
