//! The shapes of the candidates' waves, and how alike they are.

use std::ops::Range;

use super::candidates::Candidate;
use super::lead::Lead;
use super::mixture::Mixture;
use super::series::{Series, in_lanes, lane_dot, shift};
use super::{BLOCK, ticks};
use crate::simd::{Floats, LANES, Simd};

/// A shape takes in the start of the T wave, which tells a beat from a P wave.
const LEAD_IN: usize = ticks(0.128);
const TICKS: usize = ticks(0.32);
/// Clear candidates that are compared at a time, sharing each read of the others' shapes.
const TOGETHER: usize = 4;

/// Sixteen candidates on one lead.
struct Group {
    /// The wave around each one's peak, scaled to a length of 1.
    shapes: [Floats; TICKS],
    /// The lead's share of the mixture at each.
    shares: Floats,
}

/// The groups of each lead.
pub struct Shapes(Vec<Vec<Group>>);

impl Shapes {
    #[inline(always)]
    pub fn new<S: Simd>(s: S, found: &[Candidate], leads: &[Lead], mixture: &Mixture) -> Self {
        let mut of_leads = Vec::new();
        for (lead, shares) in leads.iter().zip(&mixture.shares) {
            let mut groups = Vec::with_capacity(found.len().div_ceil(LANES));
            for found in found.chunks(LANES) {
                let shares = Floats(in_lanes(found, |candidate| shares[candidate.tick / BLOCK]));
                groups.push(Group { shapes: shapes(s, &lead.wave, found), shares });
            }
            of_leads.push(groups);
        }
        Self(of_leads)
    }

    /// The correlation of two candidates' shapes, over all leads.
    pub fn correlation(&self, one: usize, other: usize) -> f32 {
        let on_lead = |groups: &Vec<Group>| {
            let (a, b) = (&groups[one / LANES], &groups[other / LANES]);
            let products = a.shapes.iter().zip(&b.shapes);
            a.shares[one % LANES]
                * products.map(|(a, b)| a[one % LANES] * b[other % LANES]).sum::<f32>()
        };
        self.0.iter().map(on_lead).sum()
    }

    /// Gives each candidate its best and its mean correlation with its own range of `clear` ones.
    #[inline(always)]
    pub fn compare<S: Simd>(
        &self,
        s: S,
        found: &mut [Candidate],
        clear: &[usize],
        ranges: &[Range<usize>],
    ) {
        for (number, (found, ranges)) in
            found.chunks_mut(LANES).zip(ranges.chunks(LANES)).enumerate()
        {
            let (mut best, mut mean) = (s.splat(0.0), s.splat(0.0));
            for groups in &self.0 {
                let (highest, average) = correlations(s, groups, number, clear, ranges);
                let shares = s.load(&groups[number].shares);
                best = s.add(best, s.mul(shares, highest));
                mean = s.add(mean, s.mul(shares, average));
            }
            let (best, mean) = (s.floats(best), s.floats(mean));
            for (lane, candidate) in found.iter_mut().enumerate() {
                (candidate.correlation, candidate.typicality) = (best[lane], mean[lane]);
            }
        }
    }
}

#[inline(always)]
fn shapes<S: Simd>(s: S, wave: &Series, found: &[Candidate]) -> [Floats; TICKS] {
    let (wholes, fractions) = Candidate::peaks(found);
    let mut near: [S::F; TICKS + 1] = wave.windows(s, &wholes, LEAD_IN);
    let near = shift(s, &mut near, s.load(&fractions));
    let length = s.sqrt(lane_dot(s, near, near));
    let scale = s.div(s.splat(1.0), s.max(length, s.splat(f32::MIN_POSITIVE)));
    let mut shapes = [Floats::default(); TICKS];
    for i in 0..TICKS {
        shapes[i] = s.floats(s.mul(near[i], scale));
    }
    shapes
}

/// The highest and the mean correlation of each member of a group with its range, but for itself.
#[inline(always)]
fn correlations<S: Simd>(
    s: S,
    groups: &[Group],
    number: usize,
    clear: &[usize],
    ranges: &[Range<usize>],
) -> (S::F, S::F) {
    let (zero, one) = (s.splat(0.0), s.splat(1.0));
    let starts = s.load_words(&in_lanes(ranges, |range| range.start as i32));
    let ends = s.load_words(&in_lanes(ranges, |range| range.end as i32));
    let members = s.load_words(&std::array::from_fn(|lane| (number * LANES + lane) as i32));
    let (mut highest, mut sum, mut count) = (zero, zero, zero);
    let all = ranges[0].start..ranges[ranges.len() - 1].end;
    for first in all.clone().step_by(TOGETHER) {
        let others: [usize; TOGETHER] =
            std::array::from_fn(|i| clear[(first + i).min(all.end - 1)]);
        let columns = others.map(|other| (&groups[other / LANES].shapes, other % LANES));
        let mut products = [zero; TOGETHER];
        for (tick, shapes) in groups[number].shapes.iter().enumerate() {
            for (product, (other, lane)) in products.iter_mut().zip(columns) {
                *product = s.add(*product, s.mul(s.load(shapes), s.splat(other[tick][lane])));
            }
        }
        for i in 0..TOGETHER {
            let (place, other) = (s.splat_word((first + i) as i32), s.splat_word(others[i] as i32));
            let (yes, no) = (s.to_bits(one), s.to_bits(zero));
            let within = s.if_less(place, starts, no, s.if_less(place, ends, yes, no));
            let counts = s.as_float(s.if_less(
                other,
                members,
                within,
                s.if_less(members, other, within, no),
            ));
            let product = s.mul(products[i], counts);
            (highest, sum, count) =
                (s.max(product, highest), s.add(sum, product), s.add(count, counts));
        }
    }
    (highest, s.div(sum, s.max(count, one)))
}
