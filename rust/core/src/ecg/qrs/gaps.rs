//! The stretches in which a lead is missing or flat.

use std::ops::Range;

use super::filters::runs;
use super::resampling::Samples;
use crate::simd::{Simd, in_vectors};

/// A heart never holds a lead at exactly one value for this long.
const FLAT_SECONDS: f64 = 1.0;
/// The line across a gap joins means over a cycle of the mains, so that hum makes no step.
const HUM_SECONDS: f64 = 0.02;
/// Larger values are no measurements, and their squares would overflow.
const LARGEST_VALUE: f32 = 1e12;

/// Whether any of `values` is NaN, or too large to be a measurement.
#[inline(always)]
pub fn any_missing<S: Simd>(s: S, values: &[f32]) -> bool {
    let (vectors, last) = in_vectors(values);
    // As an integer, NaN is above every number.
    let mut largest = s.to_bits(s.abs(s.load(&last)));
    for vector in vectors {
        largest = s.max_words(largest, s.to_bits(s.abs(s.load(vector))));
    }
    s.above(s.as_float(largest), LARGEST_VALUE).next().is_some()
}

/// The stretches in which a lead keeps one value for too long.
pub fn flat_stretches(samples: Samples, fs: f64) -> Vec<Range<usize>> {
    let (shortest, len) = ((FLAT_SECONDS * fs) as usize, samples.len());
    // A flat run must cover one of these probes, so most samples are never compared.
    let (mut probe, mut found) = (0, Vec::new());
    while probe < len {
        let same = |&other: &usize| samples.at(other) == samples.at(probe);
        let start = probe - (0..probe).rev().take_while(same).count();
        let end = probe + (probe..len).take_while(same).count();
        if end - start >= shortest {
            found.push(start..end);
        }
        probe = end.max(probe + shortest);
    }
    found
}

/// A copy of a lead, and its missing or `flat` stretches. A line is drawn across each, so that its
/// edges are not taken for beats.
pub fn bridged(lead: Samples, flat: &[Range<usize>], fs: f64) -> (Vec<f32>, Vec<Range<usize>>) {
    let mut samples = vec![0.0; lead.len()];
    lead.read(0, &mut samples);
    flat.iter().for_each(|stretch| samples[stretch.clone()].fill(f32::NAN));
    let gaps = runs(&samples, |x| x.is_nan() || x.abs() > LARGEST_VALUE);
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
    (samples, gaps)
}

/// The samples that lie in a gap of each of two lists.
pub fn shared(gaps: Vec<Range<usize>>, others: &[Range<usize>]) -> Vec<Range<usize>> {
    let overlaps = |gap: Range<usize>| {
        let first = others.partition_point(|other| other.end <= gap.start);
        let met = others[first..].iter().take_while(move |other| other.start < gap.end);
        met.map(move |other| other.start.max(gap.start)..other.end.min(gap.end))
    };
    gaps.into_iter().flat_map(overlaps).collect()
}
