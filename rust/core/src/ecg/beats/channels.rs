//! Features as the beat model's branches see them.

use crate::simd::{Backend, Floats, LANES, Simd, vectorised};
use crate::{Result, by_lane, ensure};

/// A row for each beat, with the `tanh` of each of the `features` over its scale.
pub fn levelled_off(features: &[(&[f32], f32)]) -> Result<Vec<f32>> {
    let (width, count) = (features.len(), features.first().map_or(0, |(values, _)| values.len()));
    ensure!(
        features.iter().all(|(values, _)| values.len() == count),
        "expected a value of each feature for each beat"
    );
    let (mut rows, mut lanes) = (vec![0.0; count * width], vec![Floats::default(); width]);
    for first in (0..count).step_by(LANES) {
        vectorised!(Backend::current(), |s| for (lanes, &(values, scale)) in
            lanes.iter_mut().zip(features)
        {
            match values[first..].first_chunk() {
                Some(whole) => lanes.0 = *whole,
                None => lanes[..count - first].copy_from_slice(&values[first..]),
            }
            *lanes = s.floats(tanh(s, s.load(lanes), scale));
        });
        by_lane::store(&lanes, &mut rows[first * width..], width);
    }
    Ok(rows)
}

#[inline(always)]
fn tanh<S: Simd>(s: S, value: S::F, scale: f32) -> S::F {
    let (zero, one) = (s.splat(0.0), s.splat(1.0));
    let fall = s.exp(s.mul(s.abs(value), s.splat(-2.0 / scale)));
    let size = s.div(s.sub(one, fall), s.add(one, fall));
    s.if_below(value, zero, s.sub(zero, size), size)
}
