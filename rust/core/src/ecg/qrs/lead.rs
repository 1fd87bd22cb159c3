//! One lead, filtered, with how tall its beats and how loud its noise are at each moment.

use std::iter::zip;
use std::ops::Range;

use super::filters::{
    around, extremes, high_pass, moving_mean, moving_median, resample, runs, smooth,
};
use super::{BLOCK, RATE, blocks, spikes, ticks};

/// A heart never holds a lead at exactly one value for this long.
const FLAT_SECONDS: f64 = 1.0;
/// The line across a gap joins means over a cycle of the mains, so that hum makes no step.
const HUM_SECONDS: f64 = 0.02;
/// Larger values are no measurements, and their squares would overflow.
const LARGEST_VALUE: f32 = 1e12;
/// Two moving means of these reaches are taken off, which leaves about 7 to 25 Hz.
const BAND_REACHES: [usize; 2] = [ticks(0.04), ticks(0.056)];
const ENVELOPE_REACH: usize = ticks(0.024);
const BASELINE_REACH: usize = ticks(0.16);
/// The floor is at least these shares of the hiss, and of a lasting change in it.
const HUM_LEAK: f32 = 0.0008;
const HUM_CLICK: f32 = 0.003;

pub struct Lead {
    /// The samples of the input that are missing or flat.
    gaps: Vec<Range<usize>>,
    /// For each tick, the signal without hum.
    pub trace: Vec<f32>,
    /// For each tick, the signal without baseline wander and hum.
    pub wave: Vec<f32>,
    /// For each tick, the amplitude of the QRS band.
    pub envelope: Vec<f32>,
    /// For each block, the envelope's highest value within 0.6 s; NaN in a gap.
    pub tallest: Vec<f32>,
    /// For each block, the envelope's usual height at a beat; NaN in a gap.
    pub level: Vec<f32>,
    /// For each block, the envelope's height between beats.
    pub floor: Vec<f32>,
    /// For each block, the amplitude of what is faster than the QRS band.
    pub hiss: Vec<f32>,
}

impl Lead {
    pub fn new(mut samples: Vec<f32>, fs: f64) -> Self {
        let gaps = bridge_gaps(&mut samples, fs);
        spikes::remove(&mut samples, fs);
        let resampled = resample(&samples, fs / RATE);
        let trace = smooth(&resampled);
        let mut power = high_pass(&high_pass(&trace, BAND_REACHES[0]), BAND_REACHES[1]);
        power.iter_mut().for_each(|x| *x *= *x);
        let mut envelope = moving_mean(&power, ENVELOPE_REACH);
        envelope.iter_mut().for_each(|x| *x = x.sqrt());

        let (lowest, mut highest): (Vec<f32>, Vec<f32>) =
            envelope.chunks(BLOCK).map(extremes).unzip();
        let block_at = |sample: usize| sample as f64 * RATE / fs / BLOCK as f64;
        for gap in &gaps {
            let end =
                if gap.end == samples.len() { highest.len() } else { block_at(gap.end) as usize };
            let start = block_at(gap.start).ceil() as usize;
            highest[start.min(end)..end].fill(f32::NAN);
        }
        let wave = high_pass(&trace, BASELINE_REACH);
        let hiss: Vec<f32> = zip(resampled.chunks(BLOCK), trace.chunks(BLOCK))
            .map(|(rough, smooth)| zip(rough, smooth).map(|(a, b)| (a - b).abs()).sum())
            .collect();
        let mut floor = moving_mean(&lowest, blocks(0.6));
        allow_for_hum(&mut floor, &hiss);
        let tallest = tallest_near(&highest);
        Self { gaps, wave, level: beat_level(&tallest), tallest, floor, hiss, trace, envelope }
    }
}

/// Raises the floor by what hum leaks into the QRS band, and by its click as it starts or stops.
fn allow_for_hum(floor: &mut [f32], hiss: &[f32]) {
    zip(floor.iter_mut(), hiss).for_each(|(floor, hiss)| *floor = floor.max(HUM_LEAK * hiss));
    // A beat or a pacemaker's spike hisses too, but never for three blocks.
    let lasting = |start: usize| hiss.get(start..start + 3).map(|near| extremes(near).0);
    for (block, floor) in floor.iter_mut().enumerate().skip(3) {
        if let Some((before, after)) = lasting(block - 3).zip(lasting(block + 1)) {
            *floor = floor.max(HUM_CLICK * (after - before).abs());
        }
    }
}

/// For each block, the highest of the values near it.
fn tallest_near(highest: &[f32]) -> Vec<f32> {
    let of_block = |block: usize| {
        let near = &highest[around(block, blocks(0.6), highest.len())];
        if highest[block].is_nan() { f32::NAN } else { near.iter().copied().fold(0.0, f32::max) }
    };
    (0..highest.len()).map(of_block).collect()
}

/// For each block, the usual height of a beat.
fn beat_level(tallest: &[f32]) -> Vec<f32> {
    let recent = moving_median(tallest, blocks(8.0));
    // Without this longer view, the P waves of a heart block would soon pass for beats.
    let each_second: Vec<f32> = tallest.iter().step_by(blocks(1.0)).copied().collect();
    let lasting = moving_median(&each_second, 30);
    (0..tallest.len())
        .map(|block| {
            let level = recent[block].max(0.5 * lasting[block / blocks(1.0)]);
            if tallest[block] > 0.0 { level } else { f32::NAN }
        })
        .collect()
}

/// Draws a line across each missing or flat stretch, so that its edges are not taken for beats.
fn bridge_gaps(samples: &mut [f32], fs: f64) -> Vec<Range<usize>> {
    let flat = (FLAT_SECONDS * fs) as usize;
    // A flat run must cover one of these probes, so most samples are never compared.
    let mut probe = 0;
    while let Some(&value) = samples.get(probe) {
        let same = |x: &&f32| **x == value;
        let start = probe - samples[..probe].iter().rev().take_while(same).count();
        let end = probe + samples[probe..].iter().take_while(same).count();
        if end - start >= flat {
            samples[start..end].fill(f32::NAN);
        }
        probe = end.max(probe + flat);
    }
    let gaps = runs(samples, |x| x.is_nan() || x.abs() > LARGEST_VALUE);
    let mean = |x: &[f32]| (!x.is_empty()).then(|| x.iter().sum::<f32>() / x.len() as f32);
    for (index, gap) in gaps.iter().enumerate() {
        let reach = gap.len().min((HUM_SECONDS * fs).ceil() as usize);
        let next = gaps.get(index + 1).map_or(samples.len(), |next| next.start);
        let before = mean(&samples[gap.start.saturating_sub(reach)..gap.start]);
        let after = mean(&samples[gap.end..next.min(gap.end + reach)]).or(before).unwrap_or(0.0);
        let before = before.unwrap_or(after);
        let slope = (after - before) / (gap.len() + 1) as f32;
        for (step, sample) in samples[gap.clone()].iter_mut().enumerate() {
            *sample = before + slope * (step + 1) as f32;
        }
    }
    gaps
}

/// The samples at which every lead has a gap.
pub fn shared_gaps(leads: &[Lead]) -> Vec<Range<usize>> {
    leads[1..].iter().fold(leads[0].gaps.clone(), |shared, lead| {
        let overlaps = |gap: Range<usize>| {
            let first = lead.gaps.partition_point(|other| other.end <= gap.start);
            let met = lead.gaps[first..].iter().take_while(move |other| other.start < gap.end);
            met.map(move |other| other.start.max(gap.start)..other.end.min(gap.end))
        };
        shared.into_iter().flat_map(overlaps).collect()
    })
}
