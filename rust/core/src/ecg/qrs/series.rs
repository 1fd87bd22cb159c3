//! Values in order of time, laid out so that vectors can be read from anywhere near them.

use std::ops::{Deref, DerefMut};

use crate::simd::{Floats, LANES, Simd, flat, flat_mut};

/// No filter or window reaches farther than this beyond either end.
const MARGIN: usize = 4 * LANES;

/// A slice of floats between two margins, which hold zeros until [`Series::hold_ends`].
pub struct Series {
    vectors: Vec<Floats>,
    len: usize,
}

impl Series {
    pub fn zeros(len: usize) -> Self {
        Self { vectors: vec![Floats::default(); (len + 2 * MARGIN).div_ceil(LANES)], len }
    }

    /// At least one value, with its ends held.
    pub fn of(values: &[f32]) -> Self {
        let mut series = Self::zeros(values.len());
        series.copy_from_slice(values);
        series.hold_ends();
        series
    }

    /// Makes the series keep its first and last value beyond its ends.
    pub fn hold_ends(&mut self) {
        let (first, last) = (self[0], self[self.len - 1]);
        flat_mut(&mut self.vectors)[..MARGIN].fill(first);
        flat_mut(&mut self.vectors)[MARGIN + self.len..].fill(last);
    }

    /// Makes the series zero beyond its last value.
    pub fn clear_end(&mut self) {
        flat_mut(&mut self.vectors)[MARGIN + self.len..].fill(0.0);
    }

    /// The values from `before` places before `at`, to the end of the margin.
    #[inline(always)]
    pub fn onward(&self, at: usize, before: usize) -> &[f32] {
        &flat(&self.vectors)[MARGIN + at - before..]
    }

    /// The values from `at` to the end of the margin.
    #[inline(always)]
    pub fn onward_mut(&mut self, at: usize) -> &mut [f32] {
        &mut flat_mut(&mut self.vectors)[MARGIN + at..]
    }

    /// The vectors that hold the values. The last may reach into the margin.
    #[inline(always)]
    pub fn vectors_mut(&mut self) -> &mut [Floats] {
        &mut self.vectors[MARGIN / LANES..][..self.len.div_ceil(LANES)]
    }

    /// For each vector, its values and those within `reach` of them.
    #[inline(always)]
    pub fn surroundings(&self, reach: usize) -> impl Iterator<Item = &[f32]> {
        let starts = (0..self.len.div_ceil(LANES)).map(|vector| vector * LANES);
        starts.map(move |start| &self.onward(start, reach)[..LANES + 2 * reach])
    }

    /// A window in each lane: the `N` values from `before` places before each of `places` on.
    #[inline(always)]
    pub fn windows<S: Simd, const N: usize>(
        &self,
        s: S,
        places: &[usize; LANES],
        before: usize,
    ) -> [S::F; N] {
        windows(s, self.onward(0, before), places)
    }
}

impl Deref for Series {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &flat(&self.vectors)[MARGIN..][..self.len]
    }
}

impl DerefMut for Series {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut flat_mut(&mut self.vectors)[MARGIN..][..self.len]
    }
}

/// The first values of a slice.
#[inline(always)]
pub fn vector<S: Simd>(s: S, values: &[f32]) -> S::F {
    s.load(&values[..LANES].as_chunks().0[0])
}

/// In each lane, the `N` values from that lane's start on. Up to three more must follow them.
#[inline(always)]
pub fn windows<S: Simd, const N: usize>(
    s: S,
    values: &[f32],
    starts: &[usize; LANES],
) -> [S::F; N] {
    let mut rows: [&[[f32; 4]]; LANES] = [&[]; LANES];
    let last = values.len().checked_sub(N.next_multiple_of(4)).expect("a window fits");
    for lane in 0..LANES {
        assert!(starts[lane] <= last);
        rows[lane] = values[starts[lane]..][..N.next_multiple_of(4)].as_chunks().0;
    }
    let mut windows = [s.splat(0.0); N];
    for (four, columns) in windows.chunks_mut(4).enumerate() {
        let mut parts = [&[0.0; 4]; LANES];
        for lane in 0..LANES {
            parts[lane] = &rows[lane][four];
        }
        columns.copy_from_slice(&s.columns(parts)[..columns.len()]);
    }
    windows
}

/// Something of each of up to sixteen `items`. The lanes that are left repeat the last.
#[inline(always)]
pub fn in_lanes<T, U>(items: &[T], part: impl Fn(&T) -> U) -> [U; LANES] {
    std::array::from_fn(|lane| part(&items[lane.min(items.len() - 1)]))
}

/// The lowest and the highest of `vectors`, lane by lane.
#[inline(always)]
pub fn lane_extremes<S: Simd>(s: S, vectors: &[S::F]) -> (S::F, S::F) {
    let (mut low, mut high) = (vectors[0], vectors[0]);
    for &vector in &vectors[1..] {
        (low, high) = (s.min(vector, low), s.max(vector, high));
    }
    (low, high)
}

/// The dot product of two windows, lane by lane.
///
/// Nothing in the detector is fused, so that every back end finds the same beats.
#[inline(always)]
pub fn lane_dot<S: Simd>(s: S, a: &[S::F], b: &[S::F]) -> S::F {
    let mut sum = s.splat(0.0);
    for (&a, &b) in a.iter().zip(b) {
        sum = s.add(sum, s.mul(a, b));
    }
    sum
}

/// Turns a window into its second differences, which are two fewer.
#[inline(always)]
pub fn to_bends<S: Simd>(s: S, window: &mut [S::F]) -> &mut [S::F] {
    let count = window.len() - 2;
    for i in 0..count {
        window[i] = s.add(s.sub(window[i], s.add(window[i + 1], window[i + 1])), window[i + 2]);
    }
    &mut window[..count]
}

/// Moves a window on by a fraction of a tick, which leaves it one value shorter.
#[inline(always)]
pub fn shift<S: Simd>(s: S, window: &mut [S::F], fractions: S::F) -> &mut [S::F] {
    let count = window.len() - 1;
    for i in 0..count {
        window[i] = s.add(window[i], s.mul(fractions, s.sub(window[i + 1], window[i])));
    }
    &mut window[..count]
}
