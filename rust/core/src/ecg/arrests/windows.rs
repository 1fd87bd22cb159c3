//! A few seconds of trace around a moment, as the trace model sees them.

use super::texture::{TEXTURE, TINY, mean, peakedness, size, slopes, texture};
use super::{Beats, median};
use crate::simd::{Backend, Simd, vectorised};
use crate::{Result, Rows, ensure, threads};

/// A window's rate in Hz.
pub const RATE: usize = 64;
/// A window's points, which are those of 4 s.
pub const POINTS: usize = 4 * RATE;
/// The numbers that describe a window.
pub const FEATURES: usize = 2 * OF_A_LEAD + 2 * OF_BEATS + 1;
const OF_A_LEAD: usize = 4 + 2 * TEXTURE;
const OF_BEATS: usize = 8;
/// A moving mean of this many points is the baseline, which leaves what is above about 1 Hz.
const BASELINE: usize = 49;
const WINDOWS_A_TASK: usize = 32;

/// Writes two leads of waves and the features of each of some windows.
///
/// `traces` has a row for each window, lead after lead, with NaN in gaps. `middles` are their
/// times in seconds. The first feature is the logarithm of the size of the middle 2 s, in mV, in
/// the lead where that is larger.
pub fn describe(
    traces: Rows<f32>,
    middles: &[f64],
    beats: Beats,
    waves: &mut [f32],
    features: &mut [f32],
) -> Result<()> {
    let count = middles.len();
    ensure!(
        traces.width().is_multiple_of(POINTS)
            && (traces.len(), waves.len(), features.len())
                == (count, count * 2 * POINTS, count * FEATURES),
        "expected leads of {POINTS} points for each window, and room for its description"
    );
    let outputs = waves
        .chunks_mut(WINDOWS_A_TASK * 2 * POINTS)
        .zip(features.chunks_mut(WINDOWS_A_TASK * FEATURES));
    threads::for_each(outputs.enumerate(), Vec::new, |leads, (task, (waves, features))| {
        let outputs = waves.chunks_exact_mut(2 * POINTS).zip(features.chunks_exact_mut(FEATURES));
        for (window, (waves, features)) in (task * WINDOWS_A_TASK..).zip(outputs) {
            let (trace, middle) = (traces.row(window), middles[window]);
            let of_trace = vectorised!(Backend::current(), |s| of_leads(s, trace, leads, waves));
            let evidence = [2.0, 1.0].map(|reach| of_beats(beats, middle, reach));
            let relative = [against_the_patient(beats, middle, of_trace[0][0])];
            let all =
                of_trace.as_flattened().iter().chain(evidence.as_flattened()).chain(&relative);
            features.iter_mut().zip(all).for_each(|(feature, value)| *feature = *value);
        }
        Ok(())
    })
}

/// One lead of a window.
struct Lead {
    /// Without the baseline.
    waves: [f32; POINTS],
    size_with_baseline: f32,
    /// That of the slopes, or -1 if the lead is dead.
    peakedness: f32,
}

impl Lead {
    #[inline(always)]
    fn new(trace: &[f32]) -> Self {
        // A gap holds the value before it: most short ones are where an amplifier is saturated.
        let mut held = trace.iter().copied().find(|value| value.is_finite()).unwrap_or(0.0);
        let mut waves = [0.0; POINTS];
        for (wave, &value) in waves.iter_mut().zip(trace) {
            held = if value.is_finite() { value } else { held };
            // No recorder gives more, and the fourth power of more could overflow.
            *wave = held.clamp(-1e6, 1e6);
        }
        let level = mean(&waves, |x| x);
        waves.iter_mut().for_each(|wave| *wave -= level);
        let size_with_baseline = size(&waves);
        remove_baseline(&mut waves, BASELINE);
        let is_live = size(&waves) > 2.0 * TINY;
        let peakedness = if is_live { peakedness(&slopes(&waves)) } else { -1.0 };
        Self { waves, size_with_baseline, peakedness }
    }
}

/// Subtracts the mean of the `width` points around each, mirrored at the ends. They are fewer
/// than the points, which are at most [`POINTS`].
#[inline(always)]
pub(super) fn remove_baseline(trace: &mut [f32], width: usize) {
    let (before, mut totals) = (trace[..width / 2].iter().rev(), [0.0; 2 * POINTS]);
    let mut total = 0.0;
    for (next, value) in
        totals[1..].iter_mut().zip(before.chain(&*trace).chain(trace.iter().rev().take(width / 2)))
    {
        total += value;
        *next = total;
    }
    for ((value, start), stop) in trace.iter_mut().zip(&totals).zip(&totals[width..]) {
        *value -= (stop - start) / width as f32;
    }
}

/// Of the live leads, the two at a quarter and at half of the way down from the most peaked. So
/// among twelve leads, a few loose or popping ones are passed over. One lead stands for both.
#[inline(always)]
fn of_leads<S: Simd>(
    s: S,
    traces: &[f32],
    leads: &mut Vec<Lead>,
    waves: &mut [f32],
) -> [[f32; OF_A_LEAD]; 2] {
    leads.clear();
    for trace in traces.chunks_exact(POINTS) {
        leads.push(Lead::new(trace));
    }
    leads.sort_by(|a, b| b.peakedness.total_cmp(&a.peakedness));
    let live = leads.iter().filter(|lead| lead.peakedness >= 0.0).count();
    let (first, second) = waves.split_at_mut(POINTS);
    let mut numbers = [of_lead(s, &leads[live / 4], first); 2];
    if live / 4 == live / 2 {
        second.copy_from_slice(first);
    } else {
        numbers[1] = of_lead(s, &leads[live / 2], second);
    }
    let (one, other) = (numbers[0][0], numbers[1][0]);
    (numbers[0][0], numbers[1][0]) = (one.max(other), one.min(other));
    numbers
}

#[inline(always)]
fn of_lead<S: Simd>(s: S, lead: &Lead, waves: &mut [f32]) -> [f32; OF_A_LEAD] {
    let (whole, middle) = (size(&lead.waves), size(&lead.waves[RATE..POINTS - RATE]));
    let second = size(&lead.waves[(POINTS - RATE) / 2..][..RATE]);
    let mut inner = [0.0; POINTS - 2 * RATE];
    waves.iter_mut().zip(&lead.waves).for_each(|(scaled, wave)| *scaled = wave / whole);
    inner.iter_mut().zip(&lead.waves[RATE..]).for_each(|(scaled, wave)| *scaled = wave / middle);
    let mut numbers = [0.0; OF_A_LEAD];
    let sizes = [middle, middle / whole, second / whole, lead.size_with_baseline / whole];
    numbers[..4].copy_from_slice(&sizes.map(f32::ln));
    numbers[4..4 + TEXTURE].copy_from_slice(&texture(s, waves));
    numbers[4 + TEXTURE..].copy_from_slice(&texture(s, &inner));
    numbers
}

/// The rate and evenness of the beats within `reach` seconds, and their mean evidence.
fn of_beats(beats: Beats, middle: f64, reach: f64) -> [f32; OF_BEATS] {
    let within = beats.before(middle - reach)..beats.before(middle + reach);
    if within.is_empty() {
        return [0.0, 0.8, 0.5, 0.25, 0.8, 0.6, 0.3, -3.0];
    }
    let (count, mut sums) = (within.len() as f32, [0.0; OF_BEATS]);
    for beat in within {
        let [before, own] = [beat.saturating_sub(1), beat].map(|beat| beats.rr(beat).max(0.1));
        let evidence = &beats.evidence[beat];
        let values = [
            count / reach as f32,
            (own / before).ln().abs().min(0.6).sqrt(),
            evidence.height.clamp(0.0, 2.0),
            evidence.floor.clamp(0.0, 0.4),
            evidence.rival.clamp(0.0, 1.2),
            (1.0 - evidence.correlation).abs().sqrt(),
            evidence.typicality,
            evidence.credibility,
        ];
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    }
    sums.map(|sum| sum / count)
}

/// The logarithm of a size, against that of the 21 nearest beats.
fn against_the_patient(beats: Beats, middle: f64, log_size: f32) -> f32 {
    let near = &beats.evidence[beats.near(beats.before(middle), 10)];
    let usual = median(near.iter().map(|beat| beat.amplitude));
    if usual.is_nan() { -1.5 } else { (log_size - (usual + TINY).ln()).clamp(-4.0, 1.0) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ecg::running;
    use crate::testing::seeded;

    fn described(traces: &[f32]) -> (Vec<f32>, Vec<f32>) {
        let (mut waves, mut features) = (vec![0.0; 2 * POINTS], vec![0.0; FEATURES]);
        let (traces, beats) = (Rows::new(traces, traces.len()), Beats::new(&[], &[], 250.0));
        describe(traces.unwrap(), &[2.0], beats.unwrap(), &mut waves, &mut features).unwrap();
        (waves, features)
    }

    proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn waves_are_the_trace_less_its_running_mean(
            trace in prop::collection::vec(-2f32..2.0, POINTS),
        ) {
            let baseline = running::mean(Rows::new(&trace, POINTS).unwrap(), BASELINE).unwrap();
            let naive: Vec<f32> = trace.iter().zip(baseline).map(|(x, base)| x - base).collect();
            let (waves, _) = described(&[&[0.0; POINTS], &trace[..]].concat());
            for (found, expected) in waves.iter().zip(naive.iter().cycle()) {
                prop_assert!((found - expected / size(&naive)).abs() < 1e-4);
            }
        }

        #[test]
        fn any_trace_has_finite_features(
            trace in prop::collection::vec(prop::num::f32::ANY, POINTS),
        ) {
            let (waves, features) = described(&trace);
            prop_assert!(waves.iter().chain(&features).all(|value| value.is_finite()));
        }
    }
}
