//! Finds the heartbeats in an ECG of any number of leads, whatever their polarity and gain.
//!
//! Each lead gives an envelope of its QRS band. The envelopes are mixed, each weighted by how clean
//! it is at that moment, and the mixture's peaks are the candidates. The beats are the sequence of
//! candidates that best joins evidence (height, and correlation with the beats around) to a
//! plausible rhythm. Broad waves, which the envelope undervalues, are judged by their place among
//! the others. Runs of "beats" that look more like noise are unreadable, and so are silences that
//! do not look like a pause.
//!
//! The constants were chosen on MIT-BIH's DS1 and on the training records of its supraventricular
//! companion: as they are, on one lead, faster and slower, and with noise added. The noise
//! came from the first half of each record of the Noise Stress Test Database.

mod candidates;
mod credibility;
mod evidence;
mod filters;
mod gaps;
mod lead;
mod mixture;
mod noise;
mod peaks;
mod resampling;
mod rhythm;
mod series;
mod shapes;
mod silence;
mod spikes;
#[cfg(test)]
mod tests;
mod traits;
mod waves;

use std::ops::Range;

use crate::simd::{Backend, vectorised};
use crate::{Result, ensure, threads};
pub use evidence::Evidence;
use lead::Lead;
use mixture::Mixture;
use resampling::Samples;

/// Every lead is brought to this rate, in Hz, so that one set of filters serves all recordings.
const RATE: f64 = 125.0;
/// Slowly changing features are kept once for each block of this many ticks (0.2 s).
const BLOCK: usize = 25;
/// The heart cannot beat twice within this many ticks.
const REFRACTORY: usize = ticks(0.2);
/// A shorter gap cannot hide a QRS complex.
const SHORTEST_GAP_SECONDS: f64 = 0.04;

/// The number of ticks, which are samples at [`RATE`], in a time.
const fn ticks(seconds: f64) -> usize {
    (seconds * RATE + 0.5) as usize
}

const fn blocks(seconds: f64) -> usize {
    ticks(seconds) / BLOCK
}

/// What [`detect`] found, counted in samples of its input.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Detection {
    /// The main peak of each QRS complex, ascending.
    pub beats: Vec<usize>,
    /// What speaks for each of the beats.
    pub evidence: Vec<Evidence>,
    /// Gaps, flat stretches and noise: ascending, apart from each other, and free of beats.
    pub unreadable: Vec<Range<usize>>,
}

/// Finds the beats in `signal`, which holds `leads` values for each sample and NaN in its gaps.
pub fn detect(signal: &[f32], leads: usize, fs: f64) -> Result<Detection> {
    detect_on(Backend::current(), signal, leads, fs)
}

fn detect_on(backend: Backend, signal: &[f32], leads: usize, fs: f64) -> Result<Detection> {
    ensure!(
        leads > 0 && signal.len().is_multiple_of(leads),
        "{} values are not whole samples of {leads} leads",
        signal.len()
    );
    ensure!((10.0..=1e6).contains(&fs), "the sampling rate must be 10 Hz to 1 MHz, got {fs}");
    let samples = signal.len() / leads;
    if samples == 0 {
        return Ok(Detection::default());
    }
    let is_whole = !vectorised!(backend, |s| gaps::any_missing(s, signal));
    let leads = threads::map(0..leads, |lead| {
        Ok(Lead::new(backend, Samples { signal, leads, lead }, fs, is_whole))
    })?;
    let mixture = Mixture::new(backend, &leads);
    let candidates = candidates::find(backend, &leads, &mixture);
    let beats = rhythm::choose(backend, &candidates);
    let credibility = credibility::of_beats(backend, &beats, &leads, &mixture);
    let mut gaps =
        leads[1..].iter().fold(leads[0].gaps.clone(), |all, lead| gaps::shared(all, &lead.gaps));
    gaps.retain(|gap| gap.len() as f64 >= SHORTEST_GAP_SECONDS * fs || gap.len() == samples);
    let tick_at = |sample: usize| (sample as f64 * RATE / fs) as usize;
    let gap_ticks: Vec<_> = gaps.iter().map(|gap| tick_at(gap.start)..tick_at(gap.end)).collect();
    let (kept, noisy) = noise::separate(&beats, &credibility, &gap_ticks, &leads, &mixture)?;

    // A tick averages the samples from its own time to the next tick's.
    let sample_at = |tick: f64| ((tick * fs / RATE) as usize).min(samples);
    let noisy = noisy.iter().map(|span| sample_at(span.start as f64)..sample_at(span.end as f64));
    let unreadable = union(noisy.chain(gaps).collect());

    let is_readable = |sample: &usize| {
        let next = unreadable.partition_point(|span| span.end <= *sample);
        unreadable.get(next).is_none_or(|span| !span.contains(sample))
    };
    let evidence = evidence::of_beats(backend, &beats, &credibility, &candidates, &leads, &mixture);
    let (beats, evidence) = kept
        .into_iter()
        .map(|index| (sample_at(beats[index].peak + 0.5).min(samples - 1), evidence[index]))
        .filter(|(sample, _)| is_readable(sample))
        .unzip();
    Ok(Detection { beats, evidence, unreadable })
}

/// The same positions as ascending ranges that do not touch.
fn union(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    spans
}
