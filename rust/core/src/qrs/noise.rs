//! Tells the stretches in which beats can be trusted from those that hold only noise.

use std::ops::Range;

use super::candidates::Candidate;
use super::filters::{median, moving_median, runs};
use super::lead::Lead;
use super::mixture::Mixture;
use super::{BLOCK, blocks, ticks};

/// What lies this close to a beat belongs to it.
const BEAT_REACH: usize = ticks(0.2);
const SHORTEST_PAUSE: usize = ticks(2.0);
/// A longer silence is more often a loose electrode than a still heart, and looks the same.
const LONGEST_PAUSE: usize = ticks(10.0);

/// A pause is compared with this much on each side, and may be this many times as restless.
const FLANK: usize = blocks(4.0);
const RISE: f32 = 1.5;
/// Above this floor, beats may have been missed.
const QUIET_FLOOR: f32 = 0.07;
/// An amplifier shows no beats while it recovers from a jolt, and its baseline drifts this far:
/// about the height of a QRS complex.
const SATURATED_DRIFT: f32 = 4.0;
/// Beats are judged together with this many on each side.
const COMPANY: usize = 3;
const PLAINLY_GOOD: f32 = 0.7;

/// The beats to keep, and the unreadable ticks between them.
pub fn separate(
    beats: &[Candidate],
    leads: &[Lead],
    mixture: &Mixture,
) -> (Vec<Candidate>, Vec<Range<usize>>) {
    let noise = in_noise(beats);
    let (mut kept, mut unreadable) = (Vec::new(), Vec::new());
    let (mut since, mut dropped) = (None, false);
    // The end of the recording closes the last stretch, as a beat would.
    for (beat, is_noise) in beats.iter().map(Some).zip(noise).chain([(None, false)]) {
        if is_noise {
            dropped = true;
            continue;
        }
        let start = since.map_or(0, |last: &Candidate| last.tick + BEAT_REACH);
        let end = beat.map_or(mixture.envelope.len(), |next| next.tick.saturating_sub(BEAT_REACH));
        let beatless = since.is_none() && beat.is_none();
        if dropped || beatless || hides_beats(start..end, leads, mixture) {
            unreadable.push(start..end);
        }
        kept.extend(beat);
        (since, dropped) = (beat, false);
    }
    (kept, unreadable)
}

/// Positive for a beat that stands out from the floor, looks like its neighbours, or some of both.
fn credibility(beat: &Candidate) -> f32 {
    let contrast = (beat.height / beat.floor.max(f32::MIN_POSITIVE)).ln();
    let credibility = contrast - 1.6 + 3.5 * (beat.likeness.max(0.5) - 0.8);
    // Hum repeats perfectly, so likeness alone is never enough.
    credibility.min(contrast - 0.4)
}

/// For each beat, whether it is one of a run of doubtful ones.
fn in_noise(beats: &[Candidate]) -> Vec<bool> {
    let own: Vec<f32> = beats.iter().map(credibility).collect();
    let shared = moving_median(&own, COMPANY);
    let mut noise = vec![false; beats.len()];
    // Noise throws up a fair beat now and then, so it ends only where beats are plainly good.
    for doubtful in runs(&shared, |&credibility| credibility < PLAINLY_GOOD) {
        let bad = shared[doubtful.clone()].iter().filter(|&&credibility| credibility < 0.0).count();
        if 10 * bad > 3 * doubtful.len() {
            let poor = |i: &usize| own[*i] < PLAINLY_GOOD;
            let start = doubtful.clone().find(poor).unwrap_or(doubtful.end);
            let end = doubtful.rev().find(poor).map_or(start, |last| last + 1);
            let start = start - (0..start).rev().take_while(poor).count();
            let end = end + (end..beats.len()).take_while(poor).count();
            noise[start..end].fill(true);
        }
    }
    noise
}

/// Whether a stretch without beats is too long or too restless to pass for a pause.
fn hides_beats(stretch: Range<usize>, leads: &[Lead], mixture: &Mixture) -> bool {
    let interval = stretch.len() + 2 * BEAT_REACH;
    if interval < SHORTEST_PAUSE {
        return false;
    }
    let (first, end) = (stretch.start / BLOCK, stretch.end / BLOCK);
    let rises = |values: &[f32]| {
        let before = median(&values[first.saturating_sub(FLANK)..first]);
        let after = median(&values[end..values.len().min(end + FLANK)]);
        median(&values[first..end]) > RISE * before.max(after)
    };
    // The T wave of the beat before is over by then.
    let settled = first + blocks(0.6);
    let drift = |(lead, gains): (&Lead, &Vec<f32>)| {
        gains[settled] * (lead.offset[end - 1] - lead.offset[settled]).abs()
    };
    interval > LONGEST_PAUSE
        || leads.iter().zip(&mixture.gains).map(drift).sum::<f32>() > SATURATED_DRIFT
        || median(&mixture.floor[first..end]) > QUIET_FLOOR
        || rises(&mixture.floor)
        || rises(&mixture.hiss)
}
