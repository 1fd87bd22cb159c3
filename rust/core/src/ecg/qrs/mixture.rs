//! The leads' envelopes as one, in which a usual beat has a height of 1.

use super::filters::moving_mean;
use super::lead::Lead;
use super::{BLOCK, blocks};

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
    pub envelope: Vec<f32>,
    /// For each tick, the same of the waves' sizes, in which a broad beat counts as much as any.
    pub bulk: Vec<f32>,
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
    pub fn new(leads: &[Lead]) -> Self {
        let (ticks, blocks) = (leads[0].envelope.len(), leads[0].level.len());
        let is_beating = |block: usize| {
            leads.iter().any(|lead| lead.tallest[block] > BEATING * lead.level[block])
        };
        let beating: Vec<bool> = (0..blocks).map(is_beating).collect();
        let mut shares: Vec<Vec<f32>> =
            leads.iter().map(|lead| cleanness(lead, &beating)).collect();
        for block in 0..blocks {
            let total: f32 = shares.iter().map(|share| share[block]).sum();
            shares.iter_mut().for_each(|share| share[block] /= total.max(f32::MIN_POSITIVE));
        }
        let (mut envelope, mut bulk) = (vec![0.0; ticks], vec![0.0; ticks]);
        let (mut floor, mut hiss) = (vec![0.0; blocks], vec![0.0; blocks]);
        let mut gains = shares.clone();
        for (lead, gains) in leads.iter().zip(&mut gains) {
            let parts = envelope.chunks_mut(BLOCK).zip(lead.envelope.chunks(BLOCK));
            for (block, (mixed, of_lead)) in parts.enumerate() {
                if gains[block] > 0.0 {
                    gains[block] /= lead.level[block];
                    floor[block] += gains[block] * lead.floor[block];
                    hiss[block] += gains[block] * lead.hiss[block];
                    mixed.iter_mut().zip(of_lead).for_each(|(sum, x)| *sum += gains[block] * x);
                }
            }
            for ((mixed, wave), gain) in
                bulk.chunks_mut(BLOCK).zip(lead.wave.chunks(BLOCK)).zip(gains)
            {
                let gain = *gain / PEAK_TO_ENVELOPE;
                mixed.iter_mut().zip(wave).for_each(|(sum, x)| *sum += gain * x.abs());
            }
        }
        Self { envelope, bulk, floor, hiss, shares, gains }
    }

    /// Whether a lead is clean enough, beside the others, to be believed on its own.
    pub fn has_say(&self, lead: usize, block: usize) -> bool {
        self.shares[lead][block] * self.shares.len() as f32 >= SAY
    }
}

/// For each block, about the lead's ratio of signal power to noise power; zero in a gap.
fn cleanness(lead: &Lead, beating: &[bool]) -> Vec<f32> {
    let unevenness = unevenness(lead);
    let of_block = |block: usize| {
        let level = lead.level[block];
        // A lead that is silent while another beats has a low floor too, and must not drown it.
        let signal = if beating[block] { level.min(2.0 * lead.tallest[block]) } else { level };
        // So has one that only pops, but its peaks come in all heights.
        let popping = 1.0 + (10.0 * (unevenness[block] - EVEN).max(0.0)).powi(2);
        let jolt = (lead.tallest[block] / (TALLEST_BEAT * level)).max(1.0);
        let ratio = signal / (lead.floor[block] + CLEAN_FLOOR * level) / jolt;
        if level > 0.0 { ratio.powi(2) / popping } else { 0.0 }
    };
    (0..lead.level.len()).map(of_block).collect()
}

/// For each block, how far the peaks around it stray from the lead's level, from 0 to 1.
fn unevenness(lead: &Lead) -> Vec<f32> {
    let stray = |(&tallest, &level): (&f32, &f32)| {
        if level > 0.0 { (tallest.max(level) / tallest.min(level) - 1.0).min(1.0) } else { 0.0 }
    };
    let strays: Vec<f32> = lead.tallest.iter().zip(&lead.level).map(stray).collect();
    moving_mean(&strays, blocks(4.0))
}
