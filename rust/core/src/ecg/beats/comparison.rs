//! How each beat compares with the patient's template.

use std::array::from_fn;

use super::template::{BLOCK, Template};
use super::wave::{
    LATE_P_WAVE, LENGTH, P_WAVE, QRS, T_WAVE, Wave, combine, correlation, dot, energy, levelled,
    plus,
};
use crate::simd::{Backend, Simd, vectorised};
use crate::{Result, ensure, threads};

/// The names of the features. All that are no correlations are sums of squares, bar the first.
pub const FEATURES: [&str; 14] = [
    "readable",
    "P correlation",
    "QRS correlation",
    "T correlation",
    "P residual",
    "QRS residual",
    "late P residual",
    "template late P",
    "QRS",
    "QRS steps",
    "template QRS",
    "template QRS steps",
    "bare P correlation",
    "bare P residual",
];
/// A value for each of [`FEATURES`].
pub type Features = [f32; FEATURES.len()];

/// Millivolts. No sample counts for more, so that sums of squares stay finite.
const HUGE: f32 = 1e9;
/// The most points by which a beat may lag the template at no cost in its residual. Empirical.
const MAX_LAG: f32 = 0.7;
/// The rate of a [`Wave`].
const POINTS_A_SECOND: f32 = 100.0;
/// Enough to outweigh handing a task to another thread.
const BEATS_A_TASK: usize = 256;

/// Consecutive beats.
#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    /// Each beat's leads in turn, in millivolts. NaN marks a missing point.
    pub windows: &'a [Wave],
    /// The RR interval before each beat, in seconds.
    pub rr: &'a [f32],
    /// The later a beat, the likelier it is to be of the template's kind.
    pub lateness: &'a [f32],
    /// The ascending numbers of the beats that may shape the template. The others keep the last one.
    pub steady: &'a [usize],
}

impl Run<'_> {
    /// For each window, writes it on the template's scale, its residual, and its features.
    pub fn compare(
        &self,
        beats: &mut [Wave],
        residuals: &mut [Wave],
        features: &mut [Features],
    ) -> Result<()> {
        let (count, windows) = (self.rr.len(), self.windows.len());
        ensure!(
            self.steady.is_sorted() && self.steady.last().is_some_and(|&last| last < count),
            "expected some of the beats to be steady"
        );
        ensure!(
            windows >= count && windows.is_multiple_of(count) && self.lateness.len() == count,
            "expected windows, an RR interval and a lateness for each beat"
        );
        ensure!(
            [beats.len(), residuals.len(), features.len()] == [windows; 3],
            "the output does not fit the beats"
        );
        let leads = windows / count;
        let templates = threads::map(0..leads, |lead| {
            Ok(vectorised!(Backend::current(), |s| {
                Template::by_block(
                    s,
                    #[inline(always)]
                    |number| cleaned(s, &self.windows[number * leads + lead]),
                    self.steady,
                    self.lateness,
                )
            }))
        })?;
        let mut blocks = Vec::new();
        for (block, &end) in self.steady.iter().step_by(BLOCK).skip(1).chain([&count]).enumerate() {
            blocks.resize(end, block.min(templates[0].len() - 1));
        }

        let size = BEATS_A_TASK * leads;
        let outputs = beats.chunks_mut(size).zip(residuals.chunks_mut(size));
        let tasks = outputs.zip(features.chunks_mut(size)).enumerate();
        threads::map(tasks, |(task, ((beats, residuals), features))| {
            vectorised!(Backend::current(), |s| for in_task in 0..beats.len() {
                let index = task * size + in_task;
                let (number, window) = (index / leads, &self.windows[index]);
                let template = &templates[index % leads][blocks[number]];
                (beats[in_task], residuals[in_task]) = set_against(s, window, template);
                let rr = self.rr[number];
                features[in_task] =
                    features_of(s, window, &beats[in_task], &residuals[in_task], template, rr);
            });
            Ok(())
        })
        .map(drop)
    }
}

#[inline(always)]
fn has_gap<S: Simd>(s: S, window: &Wave) -> bool {
    dot(s, window, window).is_nan()
}

/// `wave` with the mean of its other points wherever `window` has none.
#[cold]
fn filled(wave: &Wave, window: &Wave) -> Wave {
    let known = || wave.iter().zip(window).filter(|(_, raw)| !raw.is_nan()).map(|(point, _)| point);
    let mean = known().sum::<f32>() / known().count().max(1) as f32;
    from_fn(|i| if window[i].is_nan() { mean } else { wave[i] })
}

#[inline(always)]
fn cleaned<S: Simd>(s: S, window: &Wave) -> Wave {
    let wave = combine(
        s,
        window,
        &[HUGE; LENGTH],
        #[inline(always)]
        |point, most| s.max(s.min(point, most), s.splat(-HUGE)),
    );
    levelled(s, &if has_gap(s, window) { filled(&wave, window) } else { wave })
}

/// The beat on the template's scale, and its residual.
#[inline(always)]
fn set_against<S: Simd>(s: S, window: &Wave, template: &Template) -> (Wave, Wave) {
    let mut beat = plus(s, &[0.0; LENGTH], template.gain, &cleaned(s, window));
    let mut residual = plus(s, &beat, -1.0, template.wave());
    if has_gap(s, window) {
        residual = filled(&residual, window);
        beat = plus(s, template.wave(), 1.0, &residual);
    }
    let slope = QRS.of(s, &template.slope);
    let lag = dot(s, &QRS.of(s, &residual), &slope) / (energy(s, &slope) + 1e-6);
    (beat, plus(s, &residual, -lag.clamp(-MAX_LAG, MAX_LAG), &template.slope))
}

#[inline(always)]
fn features_of<S: Simd>(
    s: S,
    window: &Wave,
    beat: &Wave,
    residual: &Wave,
    template: &Template,
    rr: f32,
) -> Features {
    let expected = &plus(s, beat, -1.0, residual);
    let (qrs, template_qrs) = (QRS.centred(s, beat), QRS.centred(s, expected));
    // An early P wave rides on the T wave of the beat before, which is taken to be the template's.
    let since = ((rr * POINTS_A_SECOND + 0.5) as usize).min(LENGTH);
    let bare =
        plus(s, &P_WAVE.levelled(s, beat), -1.0, &P_WAVE.levelled(s, &template.held[since..]));
    let template_p = P_WAVE.levelled(s, expected);
    [
        f32::from(
            template.gain != 0.0
                && !(has_gap(s, window) && QRS.points(window).iter().any(|point| point.is_nan())),
        ),
        correlation(s, &P_WAVE.centred(s, beat), &P_WAVE.centred(s, expected), 1e-3),
        correlation(s, &qrs, &template_qrs, 1e-4),
        correlation(s, &T_WAVE.centred(s, beat), &T_WAVE.centred(s, expected), 1e-2),
        energy(s, &P_WAVE.centred(s, residual)),
        energy(s, &QRS.centred(s, residual)),
        energy(s, &LATE_P_WAVE.levelled(s, residual)),
        energy(s, &LATE_P_WAVE.levelled(s, expected)),
        energy(s, &qrs),
        energy(s, &QRS.steps(s, beat)),
        energy(s, &template_qrs),
        energy(s, &QRS.steps(s, expected)),
        correlation(s, &bare, &template_p, 1e-3),
        energy(s, &plus(s, &bare, -1.0, &template_p)),
    ]
}
