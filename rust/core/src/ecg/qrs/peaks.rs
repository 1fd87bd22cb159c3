//! Where a series peaks, and where a candidate's wave does.

use std::ops::Range;

use super::candidates::Candidate;
use super::filters::around;
use super::lead::Lead;
use super::mixture::Mixture;
use super::series::{Series, in_lanes, lane_extremes, vector};
use super::{BLOCK, ticks};
use crate::simd::{LANES, Lanes, Simd};

/// A peak is the highest point within this reach.
const REACH: usize = ticks(0.08);
/// A candidate's wave peaks within this reach.
pub const SWING_REACH: usize = ticks(0.064);
/// A lead shows a beat well if it gives at least this much of an even share of its height.
const FAIR_PART: f32 = 0.2;
/// A swing against the usual direction must be this much larger to count as the peak.
const USUAL_DIRECTION: f32 = 1.5;

/// The ticks at which `values` are above `lowest`, and the first to be highest within [`REACH`].
///
/// The values are not negative, and zero beyond their ends.
#[inline(always)]
pub fn above<S: Simd>(s: S, values: &Series, lowest: f32) -> Vec<usize> {
    let mut turns = Turns::default();
    for (number, near) in values.surroundings(1).enumerate() {
        let (before, after) = (s.max(vector(s, near), s.splat(lowest)), vector(s, &near[2..]));
        turns.add(number * LANES, rises_above(s, before, vector(s, &near[1..]), after));
    }
    let mut peaks = Vec::with_capacity(turns.count);
    for turns in turns.ticks[..turns.count].chunks(LANES) {
        let near: [S::F; 2 * REACH + 1] = values.windows(s, &in_lanes(turns, |&tick| tick), REACH);
        let (before, after) =
            (lane_extremes(s, &near[..REACH]).1, lane_extremes(s, &near[REACH + 1..]).1);
        peaks.extend(rises_above(s, before, near[REACH], after).filter_map(|lane| turns.get(lane)));
    }
    peaks
}

/// The lanes in which `here` is above `before`, and not below `after`.
#[inline(always)]
fn rises_above<S: Simd>(s: S, before: S::F, here: S::F, after: S::F) -> Lanes {
    let (before, here, after) = (s.to_bits(before), s.to_bits(here), s.to_bits(after));
    Lanes(s.less_mask(before, here) & !s.less_mask(here, after))
}

/// A list of ticks, with room after its `count` entries.
#[derive(Default)]
struct Turns {
    ticks: Vec<usize>,
    count: usize,
}

impl Turns {
    #[inline(always)]
    fn add(&mut self, first: usize, Lanes(mut lanes): Lanes) {
        if self.ticks.len() < self.count + LANES {
            self.ticks.resize(2 * self.count + 16 * LANES, 0);
        }
        // Three are written whether they are there or not, since a branch on that is unpredictable.
        loop {
            for _ in 0..3 {
                self.ticks[self.count] = first + lanes.trailing_zeros() as usize;
                self.count += usize::from(lanes != 0);
                lanes &= lanes.wrapping_sub(1);
            }
            if lanes == 0 {
                return;
            }
        }
    }
}

/// Moves each peak to the wave's largest swing, in the first lead that shows the beat well.
///
/// Where R and S are about equal, the direction of the candidate's range of `clear` ones decides,
/// so that intervals do not jump by the distance between the two.
#[inline(always)]
pub fn place<S: Simd>(
    s: S,
    found: &mut [Candidate],
    clear: &[usize],
    ranges: &[Range<usize>],
    leads: &[Lead],
    mixture: &Mixture,
) {
    let mut on_leads = Vec::new();
    for Lead { wave, .. } in leads {
        let swings = swings(s, wave, found);
        // How many more of the clear candidates before each point up than down.
        let mut upward = vec![0; clear.len() + 1];
        for (place, &index) in clear.iter().enumerate() {
            let [top, bottom] = swings[index];
            upward[place + 1] = upward[place] + (wave[top] + wave[bottom]).signum() as i32;
        }
        on_leads.push((&wave[..], swings, upward));
    }
    for (index, (candidate, range)) in found.iter_mut().zip(ranges).enumerate() {
        let part = |lead: usize| {
            mixture.gains[lead][candidate.tick / BLOCK] * leads[lead].envelope[candidate.tick]
        };
        let enough = FAIR_PART * candidate.height / leads.len() as f32;
        let shows =
            |&lead: &usize| part(lead) >= enough && mixture.has_say(lead, candidate.tick / BLOCK);
        let lead = if leads.len() > 1 { (0..leads.len()).find(shows).unwrap_or(0) } else { 0 };
        let (wave, swings, upward) = &on_leads[lead];
        let is_up = upward[range.end] >= upward[range.start];
        let favour = if is_up { USUAL_DIRECTION } else { 1.0 / USUAL_DIRECTION };
        let [top, bottom] = swings[index];
        candidate.peak =
            vertex(wave, swings[index][usize::from(favour * wave[top] < -wave[bottom])]);
    }
}

/// The ticks at which each candidate's wave is highest and lowest: its own, or else the first.
#[inline(always)]
fn swings<S: Simd>(s: S, wave: &Series, found: &[Candidate]) -> Vec<[usize; 2]> {
    let mut swings = Vec::with_capacity(found.len().next_multiple_of(LANES));
    for found in found.chunks(LANES) {
        let ticks = in_lanes(found, |candidate| candidate.tick);
        let near: [S::F; 2 * SWING_REACH + 1] = wave.windows(s, &ticks, SWING_REACH);
        let (mut high, mut low) = (near[SWING_REACH], near[SWING_REACH]);
        let (mut top, mut bottom) = (s.splat(0.0), s.splat(0.0));
        for (place, value) in near.into_iter().enumerate() {
            let offset = s.splat(place as f32 - SWING_REACH as f32);
            (top, high) = (s.if_below(high, value, offset, top), s.max(value, high));
            (bottom, low) = (s.if_below(value, low, offset, bottom), s.min(value, low));
        }
        let offsets = [s.words(s.round(top)), s.words(s.round(bottom))];
        let of_lane =
            |lane: usize| offsets.map(|all| ticks[lane].saturating_add_signed(all[lane] as isize));
        swings.extend((0..LANES).map(of_lane));
    }
    swings
}

/// The turning point of the parabola through `tick` and its neighbours.
#[inline(always)]
fn vertex(wave: &[f32], tick: usize) -> f64 {
    let &[before, at, after] = &wave[around(tick, 1, wave.len())] else { return tick as f64 };
    let shift = 0.5 * (before - after) / (before - 2.0 * at + after);
    tick as f64 + if shift.abs() <= 0.5 { f64::from(shift) } else { 0.0 }
}
