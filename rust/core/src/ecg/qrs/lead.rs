//! One lead, filtered, with how tall its beats and how loud its noise are at each moment.

use std::iter::zip;
use std::ops::Range;

use super::filters::{
    block_extremes, block_sums, moving_mean, moving_median, smooth, with_moving_mean,
};
use super::resampling::{Samples, to_ticks};
use super::series::{Series, vector};
use super::{BLOCK, RATE, blocks, gaps, ticks};
use crate::simd::{Backend, Simd, vectorised};

/// Two moving means of these reaches are taken off, which leaves about 7 to 25 Hz.
const BAND_REACHES: [usize; 2] = [ticks(0.04), ticks(0.056)];
const ENVELOPE_REACH: usize = ticks(0.024);
const BASELINE_REACH: usize = ticks(0.16);
/// A block's floor and tallest peak are sought within this many blocks.
const NEAR: usize = blocks(0.6);
/// The floor is at least these shares of the hiss, and of a lasting change in it.
const HUM_LEAK: f32 = 0.0008;
const HUM_CLICK: f32 = 0.003;

pub struct Lead {
    /// The samples of the input that are missing or flat.
    pub gaps: Vec<Range<usize>>,
    /// For each tick, the signal without hum.
    pub trace: Series,
    /// For each tick, the signal without baseline wander and hum.
    pub wave: Series,
    /// For each tick, the amplitude of the QRS band.
    pub envelope: Series,
    /// For each block, the envelope's highest value within 0.6 s; NaN in a gap.
    pub tallest: Series,
    /// For each block, the envelope's usual height at a beat; NaN in a gap.
    pub level: Vec<f32>,
    /// For each block, the envelope's height between beats.
    pub floor: Series,
    /// For each block, the amplitude of what is faster than the QRS band.
    pub hiss: Series,
}

impl Lead {
    /// If `is_whole`, none of the `samples` is missing.
    pub fn new(backend: Backend, samples: Samples, fs: f64, is_whole: bool) -> Self {
        let flat = gaps::flat_stretches(samples, fs);
        let (mut ticks, gaps) = if is_whole && flat.is_empty() {
            (to_ticks(backend, samples, fs), flat)
        } else {
            let (signal, gaps) = gaps::bridged(samples, &flat, fs);
            (to_ticks(backend, Samples { signal: &signal, leads: 1, lead: 0 }, fs), gaps)
        };
        let trace = vectorised!(backend, |s| smooth(s, &ticks));
        let hiss = vectorised!(backend, |s| hiss(s, &mut ticks, &trace));
        let (envelope, wave) = vectorised!(backend, |s| envelope_and_wave(s, &trace, ticks));

        let (lowest, mut highest) = vectorised!(backend, |s| block_extremes(s, &envelope));
        let block_at = |sample: usize| sample as f64 * RATE / fs / BLOCK as f64;
        for gap in &gaps {
            let end =
                if gap.end == samples.len() { highest.len() } else { block_at(gap.end) as usize };
            let start = block_at(gap.start).ceil() as usize;
            highest[start.min(end)..end].fill(f32::NAN);
        }
        highest.clear_end();
        let mut floor = vectorised!(backend, |s| moving_mean::<_, NEAR>(s, &lowest));
        allow_for_hum(&mut floor, &hiss);
        let tallest = vectorised!(backend, |s| tallest_near(s, &highest));
        let level = beat_level(backend, &tallest);
        Self { gaps, wave, level, tallest, floor, hiss, trace, envelope }
    }
}

/// For each block, the sum of what smoothing took from `ticks`, which are used up.
#[inline(always)]
fn hiss<S: Simd>(s: S, ticks: &mut Series, trace: &Series) -> Series {
    for (ticks, smooth) in zip(ticks.vectors_mut(), trace.surroundings(0)) {
        *ticks = s.floats(s.abs(s.sub(s.load(ticks), vector(s, smooth))));
    }
    ticks.clear_end();
    block_sums(s, ticks)
}

/// The envelope is written over `spare`, since fresh memory takes longer than a filter.
#[inline(always)]
fn envelope_and_wave<S: Simd>(s: S, trace: &Series, spare: Series) -> (Series, Series) {
    let (mut one, mut other) = (spare, Series::zeros(trace.len()));
    with_moving_mean::<S, { BAND_REACHES[0] }>(
        s,
        trace,
        &mut one,
        #[inline(always)]
        |x, mean| s.sub(x, mean),
    );
    with_moving_mean::<S, { BAND_REACHES[1] }>(
        s,
        &one,
        &mut other,
        #[inline(always)]
        |x, mean| s.mul(s.sub(x, mean), s.sub(x, mean)),
    );
    with_moving_mean::<S, ENVELOPE_REACH>(
        s,
        &other,
        &mut one,
        #[inline(always)]
        |_, power| s.sqrt(power),
    );
    with_moving_mean::<S, BASELINE_REACH>(
        s,
        trace,
        &mut other,
        #[inline(always)]
        |x, mean| s.sub(x, mean),
    );
    (one, other)
}

/// Raises the floor by what hum leaks into the QRS band, and by its click as it starts or stops.
fn allow_for_hum(floor: &mut [f32], hiss: &[f32]) {
    zip(floor.iter_mut(), hiss).for_each(|(floor, hiss)| *floor = floor.max(HUM_LEAK * hiss));
    // A beat or a pacemaker's spike hisses too, but never for three blocks.
    let lasting = |near: &[f32]| near[0].min(near[1]).min(near[2]);
    for (floor, near) in zip(floor.iter_mut().skip(3), hiss.windows(7)) {
        *floor = floor.max(HUM_CLICK * (lasting(&near[4..]) - lasting(near)).abs());
    }
}

/// For each block that is not NaN, the highest of the values near it.
#[inline(always)]
fn tallest_near<S: Simd>(s: S, highest: &Series) -> Series {
    let mut tallest = Series::zeros(highest.len());
    for (tallest, near) in zip(tallest.vectors_mut(), highest.surroundings(NEAR)) {
        // Where either is NaN, `max` gives the second.
        let mut high = vector(s, &near[NEAR..]);
        for shift in 0..=2 * NEAR {
            high = s.max(vector(s, &near[shift..]), high);
        }
        *tallest = s.floats(high);
    }
    tallest
}

/// For each block, the usual height of a beat.
fn beat_level(backend: Backend, tallest: &[f32]) -> Vec<f32> {
    let mut levels = moving_median(backend, tallest, blocks(8.0));
    // Without this longer view, the P waves of a heart block would soon pass for beats.
    let each_second: Vec<f32> = tallest.iter().step_by(blocks(1.0)).copied().collect();
    let lasting = moving_median(backend, &each_second, 30);
    for (block, (level, &tallest)) in zip(&mut levels, tallest).enumerate() {
        *level =
            if tallest > 0.0 { level.max(0.5 * lasting[block / blocks(1.0)]) } else { f32::NAN };
    }
    levels
}
