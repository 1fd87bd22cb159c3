//! Single wrong samples, as a bad cable or a lost byte leaves them.

use super::resampling::Samples;
use super::series::vector;
use crate::simd::{Floats, LANES, Simd, flat, flat_mut};

/// A spike stands out from both its neighbours by this many times the steps beside it. Sampled at
/// 100 Hz or more, a QRS complex is too broad for that.
const ISOLATION: f32 = 6.0;
const LOWEST_RATE: f64 = 100.0;
/// A sample is judged by this many on each side.
const REACH: usize = 2;

/// Memory for some samples of a lead, with and without their spikes.
#[derive(Default)]
pub struct Tile {
    raw: Vec<f32>,
    clean: Vec<Floats>,
}

impl Tile {
    /// At least `count` samples from `first` on, with each spike replaced by its neighbours' mean.
    #[inline(always)]
    pub fn read<S: Simd>(
        &mut self,
        s: S,
        samples: Samples,
        first: usize,
        count: usize,
        fs: f64,
    ) -> &[f32] {
        self.clean.resize(count.div_ceil(LANES), Floats::default());
        self.raw.resize(self.clean.len() * LANES + 2 * REACH, 0.0);
        // Beside NaN nothing is a spike, which leaves the samples at the ends as they are.
        let missing = REACH.saturating_sub(first);
        self.raw[..missing].fill(f32::NAN);
        samples.read(first + missing - REACH, &mut self.raw[missing..]);
        if fs < LOWEST_RATE {
            return &self.raw[REACH..];
        }
        for (number, clean) in self.clean.iter_mut().enumerate() {
            *clean = s.floats(without_spikes(s, &self.raw[number * LANES..][..LANES + 2 * REACH]));
        }
        let clean = flat_mut(&mut self.clean);
        let near_end = (samples.len() - first).saturating_sub(REACH).min(clean.len())..clean.len();
        clean[near_end.clone()].copy_from_slice(&self.raw[REACH..][near_end]);
        flat(&self.clean)
    }
}

#[inline(always)]
fn without_spikes<S: Simd>(s: S, near: &[f32]) -> S::F {
    let (a, b, c) = (vector(s, near), vector(s, &near[1..]), vector(s, &near[2..]));
    let (d, e) = (vector(s, &near[3..]), vector(s, &near[4..]));
    let beside = s.add(s.add(s.abs(s.sub(b, a)), s.abs(s.sub(d, b))), s.abs(s.sub(e, d)));
    let height = s.abs(s.sub(s.sub(s.add(c, c), b), d));
    s.if_below(s.mul(s.splat(ISOLATION), beside), height, s.mul(s.add(b, d), s.splat(0.5)), c)
}
