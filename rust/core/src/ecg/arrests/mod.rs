//! Measures the trace where the detector's beats are in doubt, for those who must tell
//! fibrillation, asystole and artefact apart.

pub mod screening;
pub mod silence;
mod texture;
pub mod windows;

use std::ops::Range;

use super::qrs::Evidence;
use crate::{Result, ensure};

/// What the detector found in a signal. Positions count its samples.
#[derive(Debug, Clone, Copy)]
pub struct Beats<'a> {
    r_peaks: &'a [i64],
    evidence: &'a [Evidence],
    fs: f64,
}

impl<'a> Beats<'a> {
    /// The `r_peaks` ascend, and each has its `evidence`.
    pub fn new(r_peaks: &'a [i64], evidence: &'a [Evidence], fs: f64) -> Result<Self> {
        ensure!(
            r_peaks.len() == evidence.len() && r_peaks.is_sorted() && fs >= 1.0,
            "expected ascending beats with evidence for each, and a sampling rate"
        );
        Ok(Self { r_peaks, evidence, fs })
    }

    fn len(&self) -> usize {
        self.r_peaks.len()
    }

    /// The seconds before a beat. The first is given one.
    fn rr(&self, beat: usize) -> f32 {
        let Some(before) = beat.checked_sub(1) else { return 1.0 };
        ((self.r_peaks[beat] as f64 - self.r_peaks[before] as f64) / self.fs) as f32
    }

    /// The number of beats before a time in seconds.
    fn before(&self, time: f64) -> usize {
        self.r_peaks.partition_point(|&r_peak| (r_peak as f64) < time * self.fs)
    }

    /// The beats up to `reach` places from one.
    fn near(&self, beat: usize, reach: usize) -> Range<usize> {
        beat.saturating_sub(reach)..(beat + reach + 1).min(self.len())
    }
}

/// The lower median of the values that are not NaN, or NaN.
fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut known: Vec<f32> = values.filter(|value| !value.is_nan()).collect();
    let Some(last) = known.len().checked_sub(1) else { return f32::NAN };
    *known.select_nth_unstable_by(last / 2, f32::total_cmp).1
}
