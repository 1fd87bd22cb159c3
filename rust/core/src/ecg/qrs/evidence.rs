//! What the detector knows of each beat, for those who judge the rhythm.

use super::candidates::Candidate;
use super::credibility::Credibility;
use super::lead::Lead;
use super::mixture::Mixture;
use super::series::{in_lanes, lane_extremes};
use super::{BLOCK, ticks};
use crate::simd::{Backend, LANES, Simd, vectorised};

/// A beat's swing is measured within this reach.
const REACH: usize = ticks(0.08);

/// What speaks for and against one beat.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Evidence {
    /// Its swing on the clean lead that shows it largest, in the signal's unit.
    pub amplitude: f32,
    /// Its height in the QRS band, as a share of a usual beat's.
    pub height: f32,
    /// The same for the quietest moments around it.
    pub floor: f32,
    /// The same for the tallest peak since the beat before that was taken for no beat.
    pub rival: f32,
    /// The best correlation of its shape with that of a clear beat nearby.
    pub correlation: f32,
    /// The mean of those correlations.
    pub typicality: f32,
    /// Positive for a heartbeat and negative for noise.
    pub credibility: f32,
}

/// The evidence for each of the `beats` that were chosen among `candidates`.
pub(super) fn of_beats(
    backend: Backend,
    beats: &[Candidate],
    credibility: &[Credibility],
    candidates: &[Candidate],
    leads: &[Lead],
    mixture: &Mixture,
) -> Vec<Evidence> {
    let mut rest = candidates.iter();
    let amplitudes = vectorised!(backend, |s| amplitudes(s, beats, leads, mixture));
    let of_beat = |((beat, credibility), amplitude): ((&Candidate, &Credibility), f32)| {
        let passed_over = rest.by_ref().take_while(|other| other.tick < beat.tick);
        Evidence {
            amplitude,
            height: beat.height,
            floor: beat.floor,
            rival: passed_over.map(|other| other.height).fold(0.0, f32::max),
            correlation: beat.correlation,
            typicality: beat.typicality,
            credibility: credibility.score,
        }
    };
    beats.iter().zip(credibility).zip(amplitudes).map(of_beat).collect()
}

#[inline(always)]
fn amplitudes<S: Simd>(s: S, beats: &[Candidate], leads: &[Lead], mixture: &Mixture) -> Vec<f32> {
    let mut amplitudes = Vec::with_capacity(beats.len().next_multiple_of(LANES));
    for beats in beats.chunks(LANES) {
        let (ticks, mut largest) = (in_lanes(beats, |beat| beat.tick), s.splat(0.0));
        for (number, lead) in leads.iter().enumerate() {
            let near: [S::F; 2 * REACH + 1] = lead.trace.windows(s, &ticks, REACH);
            let (low, high) = lane_extremes(s, &near);
            let is_clean = ticks.map(|tick| f32::from(mixture.has_say(number, tick / BLOCK)));
            largest = s.max(s.mul(s.sub(high, low), s.load(&is_clean)), largest);
        }
        amplitudes.extend(s.floats(largest).0);
    }
    amplitudes
}
