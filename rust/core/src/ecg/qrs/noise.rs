//! Tells the stretches in which beats can be trusted from those that hold only noise.

use std::ops::Range;

use super::candidates::Candidate;
use super::credibility::Credibility;
use super::filters::runs;
use super::lead::Lead;
use super::mixture::Mixture;
use super::silence::hides_beats;
use super::ticks;
use crate::Result;
use crate::ecg::viterbi;

/// What lies this close to a beat belongs to it.
const BEAT_REACH: usize = ticks(0.2);
/// The credibility that it costs to pass from heartbeats to noise, or back.
const CHANGE_COST: f32 = 10.0;
/// Amid noise, a run of fewer beats than this is believed only from this mean score up.
const ISLAND_BEATS: usize = 40;
const PLAINLY_GOOD: f32 = 3.0;

/// The indices of the beats to keep, and the unreadable ticks between them. `gaps` are in ticks too.
pub fn separate(
    beats: &[Candidate],
    credibility: &[Credibility],
    gaps: &[Range<usize>],
    leads: &[Lead],
    mixture: &Mixture,
) -> Result<(Vec<usize>, Vec<Range<usize>>)> {
    let scores: Vec<f32> = credibility.iter().map(|beat| beat.score).collect();
    let mut noise: Vec<bool> =
        viterbi::margins(&scores, CHANGE_COST)?.iter().map(|&margin| margin < 0.0).collect();
    sink_islands(&mut noise, credibility);
    // Stretch `i` ends at beat `i`, and the last one at the end of the recording.
    let stretch = |i: usize| {
        let start = i.checked_sub(1).map_or(0, |before| beats[before].tick + BEAT_REACH);
        start..beats.get(i).map_or(mixture.envelope.len(), |b| b.tick.saturating_sub(BEAT_REACH))
    };
    let is_noise = |i: usize| noise.get(i) == Some(&true);
    let lost: Vec<bool> = (0..=beats.len())
        .map(|i| {
            let beside_noise = is_noise(i) || i.checked_sub(1).is_some_and(is_noise);
            beats.is_empty() || beside_noise || hides_beats(stretch(i), leads, mixture)
        })
        .collect();

    let mut kept = Vec::new();
    let mut unreadable: Vec<_> = (0..lost.len()).filter(|&i| lost[i]).map(stretch).collect();
    for (i, beat) in beats.iter().enumerate() {
        let span = beat.tick.saturating_sub(BEAT_REACH)..beat.tick + BEAT_REACH;
        let next_gap = gaps.get(gaps.partition_point(|gap| gap.end < span.start));
        let at_edge = lost[i] || lost[i + 1] || next_gap.is_some_and(|gap| gap.start <= span.end);
        // The jolt with which a signal goes or returns is often as tall as a beat.
        if noise[i] || (at_edge && credibility[i].is_stranger) {
            unreadable.push(span);
        } else {
            kept.push(i);
        }
    }
    Ok((kept, unreadable))
}

/// Long noise throws up a run of fair beats now and then.
fn sink_islands(noise: &mut [bool], beats: &[Credibility]) {
    for run in runs(noise, |noise| !noise) {
        let is_island = run.start > 0 && run.end < noise.len() && run.len() < ISLAND_BEATS;
        let total: f32 = beats[run.clone()].iter().map(|beat| beat.score).sum();
        if is_island && total < PLAINLY_GOOD * run.len() as f32 {
            noise[run].fill(true);
        }
    }
}
