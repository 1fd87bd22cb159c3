//! One lead of sixteen beats, a beat a lane, and arithmetic on its parts.

use std::ops::Range;

use crate::by_lane;
use crate::simd::{Floats, LANES, Simd, lane_sums};

/// The points in a beat's window. They are 10 ms apart, and the QRS complex is centred on point 32.
pub const LENGTH: usize = 80;
/// One lead of one beat.
pub type Wave = [f32; LENGTH];
/// One lead of a beat in each lane.
pub(super) type Waves = [Floats; LENGTH];

/// From 260 to 70 ms before the centre, which covers a normal PR interval of 120 to 200 ms.
pub(super) const P_WAVE: Range<usize> = 6..25;
/// The part of the P wave that the beat before seldom reaches.
pub(super) const LATE_P_WAVE: Range<usize> = 9..25;
/// From 100 ms before the centre to 120 ms after it, so that a broad complex fits too.
pub(super) const QRS: Range<usize> = 22..44;
/// From 120 to 400 ms after the centre, where a normal QT interval has ended.
pub(super) const T_WAVE: Range<usize> = 44..72;

/// Millivolts. No sample counts for more, so that sums of squares stay finite.
const HUGE: f32 = 1e9;

/// Sixteen windows as they were cut, in which NaN marks a missing point.
pub(super) struct Windows(pub Waves);

impl Windows {
    #[inline(always)]
    pub fn load(&mut self, windows: [&Wave; LANES]) {
        by_lane::load(windows.map(|window| &window[..]), &mut self.0);
    }

    /// 1 in the lanes that have all these `points`, and 0 in the others.
    #[inline(always)]
    pub fn whole<S: Simd>(&self, s: S, points: Range<usize>) -> S::F {
        let mut largest = s.splat_word(0);
        for point in &self.0[points] {
            largest = s.max_words(largest, s.to_bits(s.abs(s.load(point))));
        }
        if_known(s, s.as_float(largest), s.splat(1.0), s.splat(0.0))
    }

    /// Writes the windows without gaps or huge values, and less the lines that fit them best.
    /// Returns whether there were gaps.
    #[inline(always)]
    pub fn clean<S: Simd>(&self, s: S, waves: &mut Waves) -> bool {
        for (point, raw) in waves.iter_mut().zip(&self.0) {
            *point = s.floats(s.max(s.min(s.load(raw), s.splat(HUGE)), s.splat(-HUGE)));
        }
        let gaps = s.floats(self.whole(s, 0..LENGTH)).contains(&0.0);
        if gaps {
            self.fill(s, waves);
        }
        level(s, waves);
        gaps
    }

    /// Gives `waves` the mean of their other points wherever the windows have none.
    #[inline(always)]
    pub fn fill<S: Simd>(&self, s: S, waves: &mut Waves) {
        let (zero, one) = (s.splat(0.0), s.splat(1.0));
        let (mut sum, mut count) = (zero, zero);
        for (point, raw) in waves.iter().zip(&self.0) {
            sum = s.add(sum, if_known(s, s.load(raw), s.load(point), zero));
            count = s.add(count, if_known(s, s.load(raw), one, zero));
        }
        let mean = s.div(sum, s.max(count, one));
        for (point, raw) in waves.iter_mut().zip(&self.0) {
            *point = s.floats(if_known(s, s.load(raw), s.load(point), mean));
        }
    }
}

/// `then` where `value` is not NaN, and `otherwise` elsewhere.
#[inline(always)]
pub(super) fn if_known<S: Simd>(s: S, value: S::F, then: S::F, otherwise: S::F) -> S::F {
    s.if_below(s.splat(-1.0), s.abs(value), then, otherwise)
}

/// Takes away the mean of `points`.
#[inline(always)]
pub(super) fn centre<S: Simd>(s: S, points: &mut [Floats]) {
    let mean = s.mul(lane_sums(s, points), s.splat((points.len() as f32).recip()));
    for point in points {
        *point = s.floats(s.sub(s.load(point), mean));
    }
}

/// Takes away the straight line that fits `points` best.
#[inline(always)]
pub(super) fn level<S: Simd>(s: S, points: &mut [Floats]) {
    centre(s, points);
    let count = points.len() as f32;
    let first = s.splat((1.0 - count) / 2.0);
    let (mut time, mut moment) = (first, s.splat(0.0));
    for point in &*points {
        (moment, time) = (s.mul_add(s.load(point), time, moment), s.add(time, s.splat(1.0)));
    }
    let (fall, mut time) = (s.mul(moment, s.splat(12.0 / (count - count * count * count))), first);
    for point in points {
        (*point, time) =
            (s.floats(s.mul_add(fall, time, s.load(point))), s.add(time, s.splat(1.0)));
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(s: S, a: &[Floats], b: &[Floats]) -> S::F {
    let mut sum = s.splat(0.0);
    for (a, b) in a.iter().zip(b) {
        sum = s.mul_add(s.load(a), s.load(b), sum);
    }
    sum
}

/// The sum of the squared changes from each point to the next.
#[inline(always)]
pub(super) fn steps<S: Simd>(s: S, points: &[Floats]) -> S::F {
    let mut sum = s.splat(0.0);
    for (from, to) in points.iter().zip(&points[1..]) {
        let step = s.sub(s.load(to), s.load(from));
        sum = s.mul_add(step, step, sum);
    }
    sum
}

/// Sums of squares and products of two parts of waves, once each is centred.
pub(super) struct Likeness<F> {
    pub ours: F,
    pub theirs: F,
    /// That of their difference.
    pub residual: F,
    /// It fades to 0 for parts that are faint.
    pub correlation: F,
}

/// A part whose energy is below `faint` has little to correlate.
#[inline(always)]
pub(super) fn likeness<S: Simd>(s: S, a: &[Floats], b: &[Floats], faint: f32) -> Likeness<S::F> {
    let share = s.splat((a.len() as f32).recip());
    let means = (s.mul(lane_sums(s, a), share), s.mul(lane_sums(s, b), share));
    let [mut ours, mut theirs, mut residual, mut product] = [s.splat(0.0); 4];
    for (a, b) in a.iter().zip(b) {
        let (a, b) = (s.sub(s.load(a), means.0), s.sub(s.load(b), means.1));
        (ours, theirs) = (s.mul_add(a, a, ours), s.mul_add(b, b, theirs));
        (residual, product) =
            (s.mul_add(s.sub(a, b), s.sub(a, b), residual), s.mul_add(a, b, product));
    }
    let faint = s.splat(faint);
    let lengths = s.mul(s.sqrt(s.add(ours, faint)), s.sqrt(s.add(theirs, faint)));
    Likeness { ours, theirs, residual, correlation: s.div(product, lengths) }
}
