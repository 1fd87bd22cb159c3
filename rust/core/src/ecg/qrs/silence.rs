//! Tells a pause of the heart from a stretch in which its beats cannot be seen.

use std::ops::Range;

use super::filters::{extremes, median};
use super::lead::Lead;
use super::mixture::Mixture;
use super::{BLOCK, blocks, ticks};

/// The stretch between two beats 2 s apart, less some doubt about where each peaks.
const SHORTEST_PAUSE: usize = ticks(1.45);
/// A longer silence is more often a loose electrode than a still heart, and looks the same.
const LONGEST_PAUSE: usize = ticks(9.6);
/// A pause is compared with this much on each side, and may be this many times as restless.
const FLANK: usize = blocks(4.0);
const RISE: f32 = 1.5;
/// Above this floor, beats may have been missed.
const QUIET_FLOOR: f32 = 0.07;
/// The T wave of the beat before is over this far into the stretch.
const SETTLED: usize = ticks(0.4);
/// A saturated amplifier's trace slides, or sits away from the baseline, by more than this many
/// times the lead's level: a little over the height of a QRS complex.
const SWING: f32 = 5.0;
/// Less is enough if the hiss falls to this share, since a still heart does not silence the muscles.
const MUTED_SWING: f32 = 2.0;
const MUTED: f32 = 0.5;

/// Whether a stretch without beats is too long, too restless or too far adrift to pass for a pause.
pub fn hides_beats(stretch: Range<usize>, leads: &[Lead], mixture: &Mixture) -> bool {
    if stretch.len() < SHORTEST_PAUSE {
        return false;
    }
    let within = stretch.start / BLOCK..stretch.end / BLOCK;
    let rises = |values: &[f32]| {
        let [before, inside, after] = medians(values, &within, FLANK);
        inside > RISE * before.max(after)
    };
    let middle = within.start.midpoint(within.end);
    let is_steady = |(number, lead): (usize, &Lead)| {
        let (low, high) = extremes(&lead.trace[stretch.start + SETTLED..stretch.end]);
        let [before, inside, after] = medians(&lead.trace, &stretch, FLANK * BLOCK);
        let away = (inside - before).abs().min((inside - after).abs());
        let [hiss_before, hiss, hiss_after] = medians(&lead.hiss, &within, FLANK);
        let is_muted = hiss < MUTED * hiss_before.min(hiss_after);
        let limit = if is_muted { MUTED_SWING } else { SWING } * lead.level[middle];
        mixture.has_say(number, middle) && (high - low).max(away) < limit
    };
    stretch.len() > LONGEST_PAUSE
        || median(&mixture.floor[within.clone()]) > QUIET_FLOOR
        || rises(&mixture.floor)
        || rises(&mixture.hiss)
        || !leads.iter().enumerate().any(is_steady)
}

/// The medians of the `flank` values before `span`, of those in it, and of as many after it.
fn medians(values: &[f32], span: &Range<usize>, flank: usize) -> [f32; 3] {
    let before = span.start.saturating_sub(flank)..span.start;
    let after = span.end..values.len().min(span.end + flank);
    [before, span.clone(), after].map(|part| median(&values[part]))
}
