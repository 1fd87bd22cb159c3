//! How each beat departs from the patient's usual one.

use std::array::from_fn;

use super::usual::{BLOCK, Usual};
use super::wave::{
    LATE_P_WAVE, LENGTH, P_WAVE, QRS, T_WAVE, Wave, combine, correlation, dot, energy, levelled,
    plus,
};
use crate::simd::{Backend, Simd, vectorised};
use crate::{Result, ensure, threads};

/// The names of the measures. All that are no correlations are sums of squares, bar the first.
pub const MEASURES: [&str; 14] = [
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
/// A value for each of [`MEASURES`].
pub type Measures = [f32; MEASURES.len()];

/// Millivolts. No sample counts for more.
const HUGE: f32 = 1e9;
/// The most points by which a beat may lag the usual one without departing from it.
const MAX_LAG: f32 = 0.7;
const POINTS_A_SECOND: f32 = 100.0;
const BEATS_A_TASK: usize = 256;

/// Consecutive beats.
#[derive(Debug, Clone, Copy)]
pub struct Run<'a> {
    /// Each beat's leads in turn, in millivolts. NaN marks a missing point.
    pub windows: &'a [Wave],
    /// The seconds before each beat.
    pub intervals: &'a [f32],
    /// The later a beat, the likelier it is to be of the usual kind.
    pub lateness: &'a [f32],
    /// The ascending numbers of the beats that may be usual. The others keep the last usual beat.
    pub steady: &'a [usize],
}

impl Run<'_> {
    /// For each window, writes it on the usual beat's scale, its departure, and its measures.
    pub fn compare(
        &self,
        beats: &mut [Wave],
        departures: &mut [Wave],
        measures: &mut [Measures],
    ) -> Result<()> {
        let (count, windows) = (self.intervals.len(), self.windows.len());
        ensure!(
            self.steady.is_sorted() && self.steady.last().is_some_and(|&last| last < count),
            "expected some of the beats to be steady"
        );
        ensure!(
            windows >= count && windows.is_multiple_of(count) && self.lateness.len() == count,
            "expected windows, an interval and a lateness for each beat"
        );
        ensure!(
            [beats.len(), departures.len(), measures.len()] == [windows; 3],
            "the output does not fit the beats"
        );
        let leads = windows / count;
        let usual = threads::map(0..leads, |lead| {
            Ok(vectorised!(Backend::current(), |s| {
                Usual::by_block(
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
            blocks.resize(end, block.min(usual[0].len() - 1));
        }

        let size = BEATS_A_TASK * leads;
        let outputs = beats.chunks_mut(size).zip(departures.chunks_mut(size));
        let tasks = outputs.zip(measures.chunks_mut(size)).enumerate();
        threads::map(tasks, |(task, ((beats, departures), measures))| {
            vectorised!(Backend::current(), |s| for own in 0..beats.len() {
                let index = task * size + own;
                let (number, window) = (index / leads, &self.windows[index]);
                let usual = &usual[index % leads][blocks[number]];
                (beats[own], departures[own]) = set_against(s, window, usual);
                let seconds = self.intervals[number];
                measures[own] = measure(s, window, &beats[own], &departures[own], usual, seconds);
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

/// The beat on the usual one's scale, and its departure from that.
#[inline(always)]
fn set_against<S: Simd>(s: S, window: &Wave, usual: &Usual) -> (Wave, Wave) {
    let mut beat = plus(s, &[0.0; LENGTH], usual.gain, &cleaned(s, window));
    let mut departure = plus(s, &beat, -1.0, usual.wave());
    if has_gap(s, window) {
        departure = filled(&departure, window);
        beat = plus(s, usual.wave(), 1.0, &departure);
    }
    let slope = QRS.of(s, &usual.slope);
    let lag = dot(s, &QRS.of(s, &departure), &slope) / (energy(s, &slope) + 1e-6);
    (beat, plus(s, &departure, -lag.clamp(-MAX_LAG, MAX_LAG), &usual.slope))
}

#[inline(always)]
fn measure<S: Simd>(
    s: S,
    window: &Wave,
    beat: &Wave,
    departure: &Wave,
    usual: &Usual,
    seconds: f32,
) -> Measures {
    let expected = &plus(s, beat, -1.0, departure);
    let (qrs, usual_qrs) = (QRS.centred(s, beat), QRS.centred(s, expected));
    // An early P wave rides on the T wave of the beat before, which is taken to be the usual one.
    let since = ((seconds * POINTS_A_SECOND + 0.5) as usize).min(LENGTH);
    let bare = plus(s, &P_WAVE.levelled(s, beat), -1.0, &P_WAVE.levelled(s, &usual.held[since..]));
    let usual_p = P_WAVE.levelled(s, expected);
    [
        f32::from(
            usual.gain != 0.0
                && !(has_gap(s, window) && QRS.points(window).iter().any(|point| point.is_nan())),
        ),
        correlation(s, &P_WAVE.centred(s, beat), &P_WAVE.centred(s, expected), 1e-3),
        correlation(s, &qrs, &usual_qrs, 1e-4),
        correlation(s, &T_WAVE.centred(s, beat), &T_WAVE.centred(s, expected), 1e-2),
        energy(s, &P_WAVE.centred(s, departure)),
        energy(s, &QRS.centred(s, departure)),
        energy(s, &LATE_P_WAVE.levelled(s, departure)),
        energy(s, &LATE_P_WAVE.levelled(s, expected)),
        energy(s, &qrs),
        energy(s, &QRS.steps(s, beat)),
        energy(s, &usual_qrs),
        energy(s, &QRS.steps(s, expected)),
        correlation(s, &bare, &usual_p, 1e-3),
        energy(s, &plus(s, &bare, -1.0, &usual_p)),
    ]
}
