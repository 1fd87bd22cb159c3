//! One lead of one beat, and arithmetic on its parts.

use crate::simd::{LANES, Simd};

/// The points in a beat's window. They are 10 ms apart, and the QRS complex is centred on point 32.
pub const LENGTH: usize = 80;
/// One lead of one beat.
pub type Wave = [f32; LENGTH];

/// From 260 to 70 ms before the centre, which covers a normal PR interval of 120 to 200 ms.
pub(super) const P_WAVE: Span = Span { start: 6, length: 19 };
/// The part of the P wave that the beat before seldom reaches.
pub(super) const LATE_P_WAVE: Span = Span { start: 9, length: 16 };
/// From 100 ms before the centre to 120 ms after it, so that a broad complex fits too.
pub(super) const QRS: Span = Span { start: 22, length: 22 };
/// From 120 to 400 ms after the centre, where a normal QT interval has ended.
pub(super) const T_WAVE: Span = Span { start: 44, length: 28 };

const PART: usize = 2 * LANES;
/// A span's points, with zeros after them to fill whole vectors.
pub(super) type Part = [f32; PART];

/// Where in a wave something lies.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: usize,
    pub length: usize,
}

impl Span {
    #[inline(always)]
    pub fn of<S: Simd>(self, s: S, wave: &[f32]) -> Part {
        let points = &wave[self.start..][..PART];
        combine(
            s,
            &points.as_chunks().0[0],
            &flat(self.length),
            #[inline(always)]
            |point, inside| s.mul(point, inside),
        )
    }

    pub fn points(self, wave: &Wave) -> &[f32] {
        &wave[self.start..][..self.length]
    }

    /// The points less their mean.
    #[inline(always)]
    pub fn centred<S: Simd>(self, s: S, wave: &[f32]) -> Part {
        without(s, &self.of(s, wave), &flat(self.length))
    }

    /// The points less the straight line that fits them best.
    #[inline(always)]
    pub fn levelled<S: Simd>(self, s: S, wave: &[f32]) -> Part {
        without(s, &self.centred(s, wave), &ramp(self.length))
    }

    /// The change from each point to the next.
    #[inline(always)]
    pub fn steps<S: Simd>(self, s: S, wave: &Wave) -> Part {
        let from = Self { length: self.length - 1, ..self };
        plus(s, &from.of(s, &wave[1..]), -1.0, &from.of(s, wave))
    }
}

/// A wave less the straight line that fits it best.
#[inline(always)]
pub(super) fn levelled<S: Simd>(s: S, wave: &Wave) -> Wave {
    const LINES: [Wave; 2] = [flat(LENGTH), ramp(LENGTH)];
    without(s, &without(s, wave, &LINES[0]), &LINES[1])
}

#[inline(always)]
pub(super) fn dot<S: Simd, const N: usize>(s: S, a: &[f32; N], b: &[f32; N]) -> f32 {
    let mut sums = s.splat(0.0);
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        sums = s.mul_add(s.load(a), s.load(b), sums);
    }
    s.sum(sums)
}

#[inline(always)]
pub(super) fn energy<S: Simd>(s: S, part: &Part) -> f32 {
    dot(s, part, part)
}

/// It fades to 0 for parts whose energy is below `faint`.
#[inline(always)]
pub(super) fn correlation<S: Simd>(s: S, a: &Part, b: &Part, faint: f32) -> f32 {
    dot(s, a, b) / ((energy(s, a) + faint).sqrt() * (energy(s, b) + faint).sqrt())
}

/// `a + times * b`.
#[inline(always)]
pub(super) fn plus<S: Simd, const N: usize>(
    s: S,
    a: &[f32; N],
    times: f32,
    b: &[f32; N],
) -> [f32; N] {
    combine(
        s,
        a,
        b,
        #[inline(always)]
        |a, b| s.mul_add(b, s.splat(times), a),
    )
}

/// `join` of `a` and `b`, point by point.
#[inline(always)]
pub(super) fn combine<S: Simd, const N: usize>(
    s: S,
    a: &[f32; N],
    b: &[f32; N],
    join: impl Fn(S::F, S::F) -> S::F,
) -> [f32; N] {
    let (mut joined, a, b) = ([0.0; N], a.as_chunks().0, b.as_chunks().0);
    for i in 0..N / LANES {
        joined.as_chunks_mut().0[i] = s.floats(join(s.load(&a[i]), s.load(&b[i]))).0;
    }
    joined
}

/// `points` less their projection on `line`.
#[inline(always)]
fn without<S: Simd, const N: usize>(s: S, points: &[f32; N], line: &[f32; N]) -> [f32; N] {
    plus(s, points, -dot(s, points, line) * dot(s, line, line).recip(), line)
}

#[inline(always)]
const fn flat<const N: usize>(length: usize) -> [f32; N] {
    line(length, 1.0, 0.0)
}

#[inline(always)]
const fn ramp<const N: usize>(length: usize) -> [f32; N] {
    line(length, (1.0 - length as f32) / 2.0, 1.0)
}

#[inline(always)]
const fn line<const N: usize>(length: usize, first: f32, slope: f32) -> [f32; N] {
    let (mut points, mut i) = ([0.0; N], 0);
    while i < length {
        points[i] = first + slope * i as f32;
        i += 1;
    }
    points
}
