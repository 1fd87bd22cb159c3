//! From the samples of one lead to its ticks.

use super::series::{Series, windows};
use super::{RATE, spikes};
use crate::simd::{Backend, LANES, Simd, vectorised};

/// About this many samples are taken at a time, which keeps them in the fastest cache.
const TILE: f64 = 2048.0;

/// One lead of a signal that holds `leads` values for each sample.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub signal: &'a [f32],
    pub leads: usize,
    pub lead: usize,
}

impl Samples<'_> {
    pub fn len(&self) -> usize {
        self.signal.len() / self.leads
    }

    #[inline(always)]
    pub fn at(&self, sample: usize) -> f32 {
        self.signal[sample * self.leads + self.lead]
    }

    /// Fills `values` with the samples from `start` on, and with the last one beyond the end.
    #[inline(always)]
    pub fn read(&self, start: usize, values: &mut [f32]) {
        let (inside, beyond) = values.split_at_mut(values.len().min(self.len() - start));
        let rows = &self.signal[start * self.leads..][..inside.len() * self.leads];
        // The usual counts are spelled out, since the compiler then uses vectors.
        match (self.leads, self.lead) {
            (1, _) => inside.copy_from_slice(rows),
            (2, 0) => column(rows, 2, 0, inside),
            (2, _) => column(rows, 2, 1, inside),
            (leads, lead) => column(rows, leads, lead, inside),
        }
        beyond.fill(self.at(self.len() - 1));
    }
}

#[inline(always)]
fn column(rows: &[f32], width: usize, column: usize, values: &mut [f32]) {
    for (value, row) in values.iter_mut().zip(rows.chunks_exact(width)) {
        *value = row[column];
    }
}

/// For each tick, the mean of the samples from its time to the next tick's, without their spikes.
pub fn to_ticks(backend: Backend, samples: Samples, fs: f64) -> Series {
    vectorised!(backend, |s| to_ticks_with(s, samples, fs))
}

#[inline(always)]
fn to_ticks_with<S: Simd>(s: S, samples: Samples, fs: f64) -> Series {
    let (step, mut tile) = (fs / RATE, spikes::Tile::default());
    let mut ticks = Series::zeros((samples.len() as f64 / step).ceil() as usize);
    let spans = Spans::new(step);
    let vectors = (TILE / step / LANES as f64).ceil() as usize;
    for (number, means) in ticks.vectors_mut().chunks_mut(vectors).enumerate() {
        let time = |vector: usize| ((number * vectors + vector) * LANES) as f64 * step;
        let first = (time(0) as usize).min(samples.len() - 1);
        let count = time(means.len()) as usize - first + spans.taps + 2;
        let values = tile.read(s, samples, first, count, fs);
        for (vector, means) in means.iter_mut().enumerate() {
            *means = s.floats(spans.means(s, values, time(vector) - first as f64));
        }
    }
    ticks
}

/// Sixteen consecutive spans of `step` samples, where `step` need not be whole.
struct Spans {
    step: f32,
    /// No span touches more samples than this multiple of four.
    taps: usize,
    /// The whole and the fractional part of each one's start, counted from the first's.
    wholes: [i32; LANES],
    fractions: [f32; LANES],
}

impl Spans {
    fn new(step: f64) -> Self {
        let starts: [f64; LANES] = std::array::from_fn(|lane| lane as f64 * step);
        Self {
            step: step as f32,
            taps: (step.ceil() as usize + 1).next_multiple_of(4),
            wholes: starts.map(|start| start as i32),
            fractions: starts.map(|start| start.fract() as f32),
        }
    }

    /// The mean of `values` over each span, if the first begins at `start`.
    #[inline(always)]
    fn means<S: Simd>(&self, s: S, values: &[f32], start: f64) -> S::F {
        let (zero, one, whole) = (s.splat(0.0), s.splat(1.0), start as i32);
        let fractions = s.add(s.load(&self.fractions), s.splat((start - f64::from(whole)) as f32));
        let carries = s.if_below(fractions, one, zero, one);
        let wholes = s.add_words(s.load_words(&self.wholes), s.splat_word(whole));
        let starts = s.words(s.add_words(wholes, s.round(carries))).map(|at| at as u32 as usize);
        // The sums are of differences from the first sample, so that an offset costs no digits.
        let [first, b, c, d] = windows(s, values, &starts);
        let (mut sum, mut left) = (zero, s.add(s.sub(fractions, carries), s.splat(self.step)));
        let mut add = {
            #[inline(always)]
            |samples: &[S::F]| {
                for &sample in samples {
                    left = s.sub(left, one);
                    sum = s.add(sum, s.mul(s.sub(sample, first), s.min(s.max(left, zero), one)));
                }
            }
        };
        add(&[b, c, d]);
        for four in 1..self.taps / 4 {
            add(&windows::<S, 4>(s, &values[4 * four..], &starts));
        }
        s.add(first, s.mul(sum, s.splat(self.step.recip())))
    }
}
