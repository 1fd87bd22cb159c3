//! The peaks that might be beats, and the evidence for each.

use std::ops::Range;

use super::filters::around;
use super::lead::Lead;
use super::mixture::Mixture;
use super::peaks::{self, SWING_REACH};
use super::series::in_lanes;
use super::shapes::Shapes;
use super::waves::{self, Build};
use super::{BLOCK, REFRACTORY, ticks};
use crate::simd::{Backend, LANES, vectorised};

/// A candidate is a peak above this height.
const LOWEST: f32 = 0.08;
/// A clear one is above this height, and above this share of all that is within this reach.
const LOWEST_CLEAR: f32 = 0.45;
const RIVAL: f32 = 0.8;
const CLEAR_REACH: usize = ticks(0.32);
/// Clear ones set the local RR and the shapes to compare with, so artefacts must not be among them.
/// Between these floors the lowest clear height therefore rises to this one.
const NOISY_FLOORS: Range<f32> = 0.06..0.08;
const LOWEST_CLEAR_IN_NOISE: f32 = 0.6;
/// A candidate is compared with this many clear ones on each side.
const NEIGHBOURS: usize = 10;

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    /// Where the envelope peaks.
    pub tick: usize,
    /// Where the wave peaks, in ticks.
    pub peak: f64,
    /// The envelope's height, as a share of a usual beat's.
    pub height: f32,
    /// The envelope's height between the beats nearby.
    pub floor: f32,
    /// The best correlation of its shape with that of a clear beat nearby.
    pub correlation: f32,
    /// The mean of those correlations.
    pub typicality: f32,
    /// Whether it is tall and has no much taller neighbour.
    pub clear: bool,
    /// In a run of large waves that repeat fast and evenly, the ticks from one to the next.
    pub cycle: Option<f32>,
}

impl Candidate {
    /// The whole and the fractional part of the peak of each of up to sixteen candidates.
    #[inline(always)]
    pub fn peaks(found: &[Self]) -> ([usize; LANES], [f32; LANES]) {
        let peaks = in_lanes(found, |candidate| candidate.peak);
        (peaks.map(|peak| peak as usize), peaks.map(|peak| peak.fract() as f32))
    }
}

/// Every peak of the mixture that is not negligible, in order of time.
pub fn find(backend: Backend, leads: &[Lead], mixture: &Mixture) -> Vec<Candidate> {
    let envelope = &mixture.envelope;
    let peaks_of = |series, lowest| vectorised!(backend, |s| peaks::above(s, series, lowest));
    // A beat as round as a sine leaves no mark on the envelope.
    let ticks =
        with_those_apart(&peaks_of(envelope, LOWEST), &peaks_of(&mixture.bulk, waves::BULKY));
    let mut found: Vec<Candidate> = ticks
        .into_iter()
        .map(|tick| Candidate {
            tick,
            peak: tick as f64,
            height: envelope[tick].max(LOWEST),
            floor: mixture.floor[tick / BLOCK],
            correlation: 0.0,
            typicality: 0.0,
            clear: false,
            cycle: None,
        })
        .collect();
    let clear = mark_clear(&mut found);
    let ranges = clear_near(&found, clear.len());
    vectorised!(backend, |s| peaks::place(s, &mut found, &clear, &ranges, leads, mixture));
    let mut builds = vectorised!(backend, |s| Build::of_all(s, &found, leads, mixture));
    let t_waves = waves::tall_t_waves(&found, &builds, leads, mixture);
    let (clear, ranges) = if t_waves.is_empty() {
        (clear, ranges)
    } else {
        for (qrs, t) in t_waves {
            // The T wave may have set the level, and so made its QRS complex look low.
            found[qrs].height = found[qrs].height.max(found[t].height);
            found[t].height = 0.0;
        }
        (found, builds) =
            found.into_iter().zip(builds).filter(|(wave, _)| wave.height > 0.0).unzip();
        let clear = mark_clear(&mut found);
        let ranges = clear_near(&found, clear.len());
        (clear, ranges)
    };
    let shapes = vectorised!(backend, |s| Shapes::new(s, &found, leads, mixture));
    vectorised!(backend, |s| shapes.compare(s, &mut found, &clear, &ranges));
    waves::mark_runs(&mut found, &builds, &shapes);
    if waves::raise_lone_beats(&mut found, &builds) {
        // Those beats count towards the local RR too, or in bigeminy each would seem far too early.
        mark_clear(&mut found);
    }
    found
}

/// All of `ticks`, and those of `others` that are not beside one of them, in order.
fn with_those_apart(mut ticks: &[usize], others: &[usize]) -> Vec<usize> {
    let mut all = Vec::with_capacity(ticks.len() + others.len());
    for &other in others {
        while let Some((&tick, rest)) =
            ticks.split_first().filter(|(tick, _)| *tick + SWING_REACH < other)
        {
            all.push(tick);
            ticks = rest;
        }
        if ticks.first().is_none_or(|&next| next > other + SWING_REACH) {
            all.push(other);
        }
    }
    all.extend(ticks);
    all
}

/// For each candidate, the nearest of the `clear` ones, itself included if it is one.
fn clear_near(found: &[Candidate], clear: usize) -> Vec<Range<usize>> {
    let mut before = 0;
    let of_candidate = |candidate: &Candidate| {
        let near = around(before, NEIGHBOURS, clear);
        before += usize::from(candidate.clear);
        near
    };
    found.iter().map(of_candidate).collect()
}

/// Marks the candidates that are tall and have no much taller neighbour, and returns their indices.
fn mark_clear(found: &mut [Candidate]) -> Vec<usize> {
    let is_clear = |&index: &usize| {
        let Candidate { tick, height, floor, .. } = found[index];
        let noise = (floor - NOISY_FLOORS.start) / (NOISY_FLOORS.end - NOISY_FLOORS.start);
        let near = |other: &&Candidate| other.tick.abs_diff(tick) <= CLEAR_REACH;
        let before = found[..index].iter().rev().take_while(near);
        // In a tachycardia the next beat is as near as a T wave, but about as tall as this one.
        let share =
            |other: &Candidate| if other.tick.abs_diff(tick) <= REFRACTORY { 1.0 } else { RIVAL };
        height > LOWEST_CLEAR + (LOWEST_CLEAR_IN_NOISE - LOWEST_CLEAR) * noise.clamp(0.0, 1.0)
            && before
                .chain(found[index + 1..].iter().take_while(near))
                .all(|other| share(other) * other.height <= height)
    };
    let clear: Vec<usize> = (0..found.len()).filter(is_clear).collect();
    found.iter_mut().for_each(|candidate| candidate.clear = false);
    clear.iter().for_each(|&index| found[index].clear = true);
    clear
}
