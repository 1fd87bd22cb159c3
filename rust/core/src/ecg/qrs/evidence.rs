//! What the detector knows of each beat, for those who judge the rhythm.

use super::candidates::Candidate;
use super::credibility::Credibility;
use super::filters::{around, extremes};
use super::lead::Lead;
use super::mixture::Mixture;
use super::{BLOCK, ticks};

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
    beats: &[Candidate],
    credibility: &[Credibility],
    candidates: &[Candidate],
    leads: &[Lead],
    mixture: &Mixture,
) -> Vec<Evidence> {
    let mut rest = candidates.iter();
    let of_beat = |(beat, credibility): (&Candidate, &Credibility)| {
        let swing = |lead: usize| {
            let trace = &leads[lead].trace;
            let (low, high) = extremes(&trace[around(beat.tick, ticks(0.08), trace.len())]);
            high - low
        };
        let clean = (0..leads.len()).filter(|&lead| mixture.has_say(lead, beat.tick / BLOCK));
        let passed_over = rest.by_ref().take_while(|other| other.tick < beat.tick);
        Evidence {
            amplitude: clean.map(swing).fold(0.0, f32::max),
            height: beat.height,
            floor: beat.floor,
            rival: passed_over.map(|other| other.height).fold(0.0, f32::max),
            correlation: beat.correlation,
            typicality: beat.typicality,
            credibility: credibility.score,
        }
    };
    beats.iter().zip(credibility).map(of_beat).collect()
}
