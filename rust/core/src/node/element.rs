//! The two kinds of number that patterns are made of.

use super::keying::{Bytes, Centred, Keying, Rounded};

/// `u8` or `f32`.
pub trait Element: Copy + PartialEq + Send + Sync {
    /// The type of a squared distance.
    type Distance: Copy + Default + Send + Sync;
    /// The quickest keys, which go first if the fine ones are inexact too.
    type Rough: Keying<Self>;
    /// The most exact keys.
    type Fine: Keying<Self>;

    /// The squared distance, with no shortcut taken.
    fn squared_distance(a: &[Self], b: &[Self]) -> f64;
    /// A squared distance as it is reported.
    fn report(squared_distance: f64) -> Self::Distance;
    /// A squared distance as it was reported.
    fn reported(distance: Self::Distance) -> f64;
    /// Whether no value is NaN or infinite.
    fn all_finite(values: &[Self]) -> bool;
}

impl Element for u8 {
    type Distance = i64;
    type Rough = Bytes;
    type Fine = Bytes;

    #[inline(always)]
    fn squared_distance(a: &[u8], b: &[u8]) -> f64 {
        let mut total = 0;
        for (a, b) in a.chunks(Bytes::MAX_WIDTH).zip(b.chunks(Bytes::MAX_WIDTH)) {
            let mut sum = 0;
            for (&a, &b) in a.iter().zip(b) {
                sum += (i32::from(a) - i32::from(b)).pow(2);
            }
            total += i64::from(sum);
        }
        total as f64
    }

    fn report(squared_distance: f64) -> i64 {
        squared_distance as i64
    }

    fn reported(distance: i64) -> f64 {
        distance as f64
    }

    fn all_finite(_: &[u8]) -> bool {
        true
    }
}

impl Element for f32 {
    type Distance = f32;
    type Rough = Rounded;
    type Fine = Centred;

    #[inline(always)]
    fn squared_distance(a: &[f32], b: &[f32]) -> f64 {
        let square = |a: f32, b: f32| (f64::from(a) - f64::from(b)).powi(2);
        let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
        let mut sums = [0.0; 8];
        for (a, b) in a_chunks.iter().zip(b_chunks) {
            for lane in 0..8 {
                sums[lane] += square(a[lane], b[lane]);
            }
        }
        let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| square(a, b)).sum();
        sums.iter().sum::<f64>() + rest
    }

    fn report(squared_distance: f64) -> f32 {
        squared_distance as f32
    }

    fn reported(distance: f32) -> f64 {
        distance.into()
    }

    #[inline(always)]
    fn all_finite(values: &[f32]) -> bool {
        values.iter().fold(true, |finite, value| finite & value.is_finite())
    }
}
