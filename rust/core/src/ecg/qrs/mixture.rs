//! The leads' envelopes as one, in which a usual beat has a height of 1.

use std::iter::zip;

use super::filters::moving_mean;
use super::lead::Lead;
use super::series::{Series, vector};
use super::{BLOCK, blocks};
use crate::simd::{Backend, LANES, Simd, vectorised};

/// Below this share of a beat's height, a lower floor does not make a lead much better.
const CLEAN_FLOOR: f32 = 0.05;
/// Above this share of its level, a lead shows a beat and not just a P wave.
const BEATING: f32 = 0.7;
/// Up to this unevenness, which ectopic beats and breathing cause, a lead loses no weight.
const EVEN: f32 = 0.15;
/// A peak of more than this many times the level is likely a jolt, and is left to the other leads.
const TALLEST_BEAT: f32 = 2.5;
/// A lead has a say with this much of an even share.
const SAY: f32 = 0.25;
/// A usual QRS complex peaks at this many times its envelope.
const PEAK_TO_ENVELOPE: f32 = 2.7;

pub struct Mixture {
    /// For each tick, the weighted mean of the envelopes.
    pub envelope: Series,
    /// For each tick, the same of the waves' sizes, in which a broad beat counts as much as any.
    pub bulk: Series,
    /// For each block, the envelope's height between beats.
    pub floor: Vec<f32>,
    /// For each block, the amplitude of what is faster than the QRS band.
    pub hiss: Vec<f32>,
    /// For each lead and block, its share of the mixture.
    pub shares: Vec<Vec<f32>>,
    /// For each lead and block, its share divided by its level.
    pub gains: Vec<Vec<f32>>,
}

impl Mixture {
    pub fn new(backend: Backend, leads: &[Lead]) -> Self {
        let shares = shares(backend, leads);
        let blocks = leads[0].level.len();
        let (mut floor, mut hiss) = (vec![0.0; blocks], vec![0.0; blocks]);
        let mut gains = shares.clone();
        for (lead, gains) in zip(leads, &mut gains) {
            for (gain, level) in zip(gains.iter_mut(), &lead.level) {
                *gain = if *gain > 0.0 { *gain / level } else { 0.0 };
            }
            for (mixed, own) in [(&mut floor, &lead.floor), (&mut hiss, &lead.hiss)] {
                zip(mixed, zip(&*gains, own.iter())).for_each(|(sum, (gain, x))| *sum += gain * x);
            }
        }
        let (envelope, bulk) = vectorised!(backend, |s| envelope_and_bulk(s, leads, &gains));
        Self { envelope, bulk, floor, hiss, shares, gains }
    }

    /// Whether a lead is clean enough, beside the others, to be believed on its own.
    #[inline(always)]
    pub fn has_say(&self, lead: usize, block: usize) -> bool {
        self.shares[lead][block] * self.shares.len() as f32 >= SAY
    }
}

#[inline(always)]
fn envelope_and_bulk<S: Simd>(s: S, leads: &[Lead], gains: &[Vec<f32>]) -> (Series, Series) {
    const VECTORS: usize = BLOCK.div_ceil(LANES);
    let ticks = leads[0].envelope.len();
    let (mut envelope, mut bulk) = (Series::zeros(ticks), Series::zeros(ticks));
    for block in 0..ticks.div_ceil(BLOCK) {
        let (mut envelopes, mut bulks) = ([s.splat(0.0); VECTORS], [s.splat(0.0); VECTORS]);
        for (lead, gains) in zip(leads, gains) {
            let (gain, of_wave) = (s.splat(gains[block]), s.splat(gains[block] / PEAK_TO_ENVELOPE));
            let own = &lead.envelope.onward(block * BLOCK, 0)[..VECTORS * LANES];
            let wave = &lead.wave.onward(block * BLOCK, 0)[..VECTORS * LANES];
            for i in 0..VECTORS {
                envelopes[i] = s.add(envelopes[i], s.mul(gain, vector(s, &own[i * LANES..])));
                bulks[i] = s.add(bulks[i], s.mul(of_wave, s.abs(vector(s, &wave[i * LANES..]))));
            }
        }
        // What reaches into the next block is written over in its turn.
        for (mixed, sums) in [(&mut envelope, envelopes), (&mut bulk, bulks)] {
            let mixed = &mut mixed.onward_mut(block * BLOCK).as_chunks_mut().0[..VECTORS];
            for i in 0..VECTORS {
                mixed[i] = s.floats(sums[i]).0;
            }
        }
    }
    envelope.clear_end();
    bulk.clear_end();
    (envelope, bulk)
}

/// For each lead and block, its share of the mixture.
fn shares(backend: Backend, leads: &[Lead]) -> Vec<Vec<f32>> {
    if let [only] = leads {
        return vec![only.level.iter().map(|&level| f32::from(level > 0.0)).collect()];
    }
    let mut beating = vec![false; leads[0].level.len()];
    for lead in leads {
        let shows = zip(lead.tallest.iter(), &lead.level)
            .map(|(&tallest, level)| tallest > BEATING * level);
        zip(&mut beating, shows).for_each(|(beating, shows)| *beating |= shows);
    }
    let mut shares: Vec<Vec<f32>> =
        leads.iter().map(|lead| cleanness(backend, lead, &beating)).collect();
    let mut totals = vec![0.0f32; beating.len()];
    for shares in &shares {
        zip(&mut totals, shares).for_each(|(total, share)| *total += share);
    }
    for shares in &mut shares {
        zip(shares, &totals).for_each(|(share, total)| *share /= total.max(f32::MIN_POSITIVE));
    }
    shares
}

/// For each block, about the lead's ratio of signal power to noise power; zero in a gap.
fn cleanness(backend: Backend, lead: &Lead, beating: &[bool]) -> Vec<f32> {
    let (unevenness, blocks) = (unevenness(backend, lead), beating.len());
    let [levels, tallest, floor, unevenness] =
        [&lead.level[..], &lead.tallest, &lead.floor, &unevenness].map(|values| &values[..blocks]);
    let of_block = |block: usize| {
        let level = levels[block];
        // A lead that is silent while another beats has a low floor too, and must not drown it.
        let signal = if beating[block] { level.min(2.0 * tallest[block]) } else { level };
        // So has one that only pops, but its peaks come in all heights.
        let popping = 1.0 + (10.0 * (unevenness[block] - EVEN).max(0.0)).powi(2);
        let jolt = (tallest[block] / (TALLEST_BEAT * level)).max(1.0);
        let ratio = signal / (floor[block] + CLEAN_FLOOR * level) / jolt;
        if level > 0.0 { ratio.powi(2) / popping } else { 0.0 }
    };
    (0..blocks).map(of_block).collect()
}

/// For each block, how far the peaks around it stray from the lead's level, from 0 to 1.
fn unevenness(backend: Backend, lead: &Lead) -> Series {
    let stray = |(&tallest, &level): (&f32, &f32)| {
        if level > 0.0 { (tallest.max(level) / tallest.min(level) - 1.0).min(1.0) } else { 0.0 }
    };
    let strays: Vec<f32> = lead.tallest.iter().zip(&lead.level).map(stray).collect();
    vectorised!(backend, |s| moving_mean::<_, { blocks(4.0) }>(s, &strays))
}
