//! Tells the stretches in which beats can be trusted from those that hold only noise.

use std::ops::Range;

use super::candidates::Candidate;
use super::credibility::{self, Credibility};
use super::filters::runs;
use super::lead::Lead;
use super::mixture::Mixture;
use super::silence::hides_beats;
use super::ticks;

/// What lies this close to a beat belongs to it.
const BEAT_REACH: usize = ticks(0.2);
/// The credibility that it costs to pass from heartbeats to noise, or back.
pub const CHANGE_COST: f32 = 10.0;
/// Amid noise, a run of fewer beats than this is believed only from this mean score up.
const ISLAND_BEATS: usize = 40;
const PLAINLY_GOOD: f32 = 3.0;

/// The beats to keep, and the unreadable ticks between them. `gaps` are in ticks too.
pub fn separate(
    beats: &[Candidate],
    gaps: &[Range<usize>],
    leads: &[Lead],
    mixture: &Mixture,
) -> (Vec<Candidate>, Vec<Range<usize>>) {
    let credibility = credibility::of_beats(beats, leads, mixture);
    let mut noise = in_noise(&credibility);
    sink_islands(&mut noise, &credibility);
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
            kept.push(*beat);
        }
    }
    (kept, unreadable)
}

/// For each beat, whether it is noise. These are the verdicts that agree best with the scores, when
/// each change of verdict has its cost: the Viterbi algorithm, for two states.
pub fn in_noise(beats: &[Credibility]) -> Vec<bool> {
    let mut margin = 0.0f32;
    // By how much the best verdicts up to each beat are better if it is a heartbeat.
    let margins: Vec<f32> = beats
        .iter()
        .map(|beat| {
            margin = margin.clamp(-CHANGE_COST, CHANGE_COST) + beat.score;
            margin
        })
        .collect();
    let mut verdict = margin < 0.0;
    let mut noise = vec![false; beats.len()];
    for (noise, margin) in noise.iter_mut().zip(margins).rev() {
        if margin.abs() > CHANGE_COST {
            verdict = margin < 0.0;
        }
        *noise = verdict;
    }
    noise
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
