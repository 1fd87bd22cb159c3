//! Chooses the sequence of candidates with the most evidence, less the cost of its RR intervals.

use super::candidates::Candidate;
use super::filters::moving_median;
use super::{RATE, REFRACTORY, ticks};
use crate::simd::Backend;

/// A beat's own P and T waves peak within this many ticks of it.
const WAVES_REACH: f32 = ticks(0.33) as f32;
/// The cost of a late beat is bounded, so that a true pause is not filled with its P waves.
const PAUSE_COST: f32 = 0.8;
/// Any longer interval costs as much as a pause.
const LOOK_BACK: usize = ticks(3.0);
/// The local RR is the median of this many RR intervals on each side.
const LOCAL_REACH: usize = 16;
/// The least evidence for a wave in a fast and even run of large ones.
const IN_RUN: f32 = 0.5;

/// The beats among `candidates`, by dynamic programming.
pub fn choose(backend: Backend, candidates: &[Candidate]) -> Vec<Candidate> {
    let local_rr = local_rr_intervals(backend, candidates);
    // For each candidate, the best sequence that ends with it.
    let mut endings: Vec<Ending> = Vec::with_capacity(candidates.len());
    // For each candidate, the highest score of those up to it.
    let mut records: Vec<f64> = Vec::with_capacity(candidates.len());
    // The best sequence that ended so long ago that the exact interval no longer matters.
    let mut distant = Ending::EMPTY;
    let mut first_near = 0;
    for (index, beat) in candidates.iter().enumerate() {
        while beat.tick - candidates[first_near].tick > LOOK_BACK {
            distant = distant.or_better(endings[first_near].score, first_near);
            first_near += 1;
        }
        let mut best = distant;
        // The first beat of a recording follows no interval.
        if beat.tick as f32 > local_rr[index] * 1.5 {
            best.score -= f64::from(PAUSE_COST);
        }
        // No interval has a negative cost, so most sequences need not be tried.
        for before in (first_near..index).rev() {
            if records[before] <= best.score {
                break;
            }
            if endings[before].score > best.score {
                let cost = rr_cost(&candidates[before], beat, local_rr[index]);
                best = best.or_better(endings[before].score - f64::from(cost), before);
            }
        }
        best.score += f64::from(evidence(beat));
        records.push(best.score.max(records.last().copied().unwrap_or(0.0)));
        endings.push(best);
    }
    let last = endings
        .iter()
        .enumerate()
        .fold(Ending::EMPTY, |best, (i, end)| best.or_better(end.score, i));
    let backwards = std::iter::successors(last.previous, |&index| endings[index].previous);
    let mut beats: Vec<Candidate> = backwards.map(|index| candidates[index]).collect();
    beats.reverse();
    beats
}

/// A sequence's score, and the candidate through which it was reached.
#[derive(Clone, Copy)]
struct Ending {
    score: f64,
    previous: Option<usize>,
}

impl Ending {
    const EMPTY: Self = Self { score: 0.0, previous: None };

    fn or_better(self, score: f64, previous: usize) -> Self {
        if score > self.score { Self { score, previous: Some(previous) } } else { self }
    }
}

/// For each candidate, the median RR interval between the clear beats around it, in ticks.
fn local_rr_intervals(backend: Backend, candidates: &[Candidate]) -> Vec<f32> {
    let clear: Vec<usize> = candidates.iter().filter(|c| c.clear).map(|c| c.tick).collect();
    let rr: Vec<f32> = clear.windows(2).map(|pair| (pair[1] - pair[0]) as f32).collect();
    let medians = moving_median(backend, &rr, LOCAL_REACH);
    let mut next = 0;
    let local_rr = |candidate: &Candidate| {
        let median = medians.get(next).or(medians.last()).copied();
        next += usize::from(candidate.clear);
        median.unwrap_or(RATE as f32)
    };
    candidates.iter().map(local_rr).collect()
}

/// Positive where a candidate, seen alone, is more likely a beat than not.
fn evidence(candidate: &Candidate) -> f32 {
    let threshold = 0.2 + 1.6 * candidate.floor;
    // Artefacts are often taller than beats, so height counts only up to a point.
    let height = (candidate.height.min(1.3) / threshold).ln();
    let alone = height + 1.15 * (candidate.correlation.max(0.4) - 0.75);
    // A tachycardia raises the floor itself. Of its up and down strokes, the steeper is the beat.
    if candidate.cycle.is_some() {
        alone.max(IN_RUN + 0.3 * candidate.height.min(1.3))
    } else {
        alone
    }
}

fn rr_cost(before: &Candidate, beat: &Candidate, local_rr: f32) -> f32 {
    let rr = (beat.peak - before.peak) as f32;
    if rr < REFRACTORY as f32 {
        return f32::INFINITY;
    }
    if let Some(cycle) = before.cycle.and(beat.cycle).filter(|cycle| rr < 1.3 * cycle) {
        return if rr < 0.7 * cycle { f32::INFINITY } else { (rr / cycle).ln().powi(2) };
    }
    let surprise = (rr / local_rr).ln().powi(2);
    if rr >= local_rr {
        return surprise.min(PAUSE_COST);
    }
    // Of two close peaks, a much smaller one is the other's P or T wave.
    let mismatch = if rr < WAVES_REACH { (before.height / beat.height).ln().abs() } else { 0.0 };
    // On a clean trace an early peak is an ectopic beat; in noise it is more likely an artefact.
    (0.4 + 4.0 * beat.floor) * surprise + mismatch
}
