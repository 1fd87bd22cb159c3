//! How each beat compares with the patient's template.

use std::ops::Range;

use super::template::{BLOCK, Template};
use super::wave::{
    LATE_P_WAVE, LENGTH, P_WAVE, QRS, T_WAVE, Wave, Waves, Windows, centre, dot, if_known, level,
    likeness, steps,
};
use crate::ecg::running;
use crate::simd::{Backend, Floats, LANES, Simd, vectorised};
use crate::{Result, Rows, by_lane, ensure, threads};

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

/// The points of a beat that the model sees. Its ends often hold the neighbouring beats.
pub const QRS_AND_T: Range<usize> = 18..66;
/// The same for its residual.
pub const P_TO_T: Range<usize> = 4..72;
/// The points of an outline: every other one, from the end of the P wave through the T wave.
pub const OUTLINE: usize = 24;
const OUTLINE_START: usize = 16;

/// A lead's noise is this percentile of the residuals of so many beats.
const NOISE_PERCENTILE: usize = 25;
const NOISE_BEATS: usize = 9;
/// A lead with less noise than this is trusted hardly more for it.
const QUIET: f32 = 0.01;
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

/// Waves, by beat and lead, are on the scale at which the template's QRS complex has length 1.
#[derive(Debug, Clone)]
pub struct Comparison {
    /// The [`QRS_AND_T`] of each beat, times its lead's trust.
    pub beats: Vec<f32>,
    /// The same for [`P_TO_T`], less the template and what a slight shift in time would explain.
    pub residuals: Vec<f32>,
    /// The [`OUTLINE`] of each beat, centred, times the root of its lead's trust.
    pub outlines: Vec<f32>,
    /// By feature of [`FEATURES`], lead and beat.
    pub features: Vec<f32>,
    /// By lead and beat, the squared residual of the P wave and QRS in the quieter beats nearby.
    pub noise: Vec<f32>,
    /// By lead and beat, the lead's share in the beat's evidence.
    pub trust: Vec<f32>,
}

/// One lead of a beat in each lane, beside its template.
struct Lanes {
    windows: Windows,
    beat: Waves,
    /// The template, with the beat's lag.
    expected: Waves,
    residual: Waves,
}

impl Run<'_> {
    /// Sets each beat against the template of the minutes around it.
    pub fn compare(&self) -> Result<Comparison> {
        let (count, windows) = (self.rr.len(), self.windows.len());
        ensure!(
            self.steady.is_sorted() && self.steady.last().is_some_and(|&last| last < count),
            "expected some of the beats to be steady"
        );
        ensure!(
            windows >= count && windows.is_multiple_of(count) && self.lateness.len() == count,
            "expected windows, an RR interval and a lateness for each beat"
        );
        let leads = windows / count;
        let templates = threads::map(0..leads, |lead| {
            let window = |number| &self.windows[number * leads + lead];
            Ok(vectorised!(Backend::current(), |s| Template::by_block(
                s,
                window,
                self.steady,
                self.lateness
            )))
        })?;
        let mut blocks = Vec::new();
        for (block, &end) in self.steady.iter().step_by(BLOCK).skip(1).chain([&count]).enumerate() {
            blocks.resize(end, block.min(templates[0].len() - 1));
        }

        let widths = [QRS_AND_T.len(), P_TO_T.len(), OUTLINE];
        let mut waves = widths.map(|width| vec![0.0; windows * width]);
        let [beats, residuals, outlines] = &mut waves;
        let size = BEATS_A_TASK * leads;
        let tasks = beats.chunks_mut(size * widths[0]).zip(residuals.chunks_mut(size * widths[1]));
        let tasks = tasks.zip(outlines.chunks_mut(size * widths[2])).enumerate();
        let by_task = threads::map(tasks, |(task, ((beats, residuals), outlines))| {
            let blank = [Floats::default(); LENGTH];
            let mut lanes =
                Lanes { windows: Windows(blank), beat: blank, expected: blank, residual: blank };
            let (start, mut features) = (task * BEATS_A_TASK, Vec::new());
            for first in (start..count.min(start + BEATS_A_TASK)).step_by(LANES) {
                let numbers = by_lane::each(count - first, |lane| first + lane);
                let rr = numbers.map(|number| self.rr[number]);
                for (lead, templates) in templates.iter().enumerate() {
                    lanes.windows.load(numbers.map(|number| &self.windows[number * leads + lead]));
                    let templates = numbers.map(|number| &templates[blocks[number]]);
                    vectorised!(Backend::current(), |s| lanes.set_against(s, templates));
                    let store = |points: &[Floats], rows: &mut [f32]| {
                        let rows = &mut rows[((first - start) * leads + lead) * points.len()..];
                        by_lane::store(points, rows, leads * points.len());
                    };
                    store(&lanes.beat[QRS_AND_T], beats);
                    store(&lanes.residual[P_TO_T], residuals);
                    store(&vectorised!(Backend::current(), |s| lanes.outline(s)), outlines);
                    features.push(vectorised!(Backend::current(), |s| lanes.features(s, templates, rr)));
                }
            }
            Ok(features)
        })?;

        let mut features = Vec::with_capacity(FEATURES.len() * windows + LANES);
        for (feature, lead) in
            (0..FEATURES.len()).flat_map(|feature| (0..leads).map(move |lead| (feature, lead)))
        {
            let end = features.len() + count;
            for by_lead in by_task.iter().flat_map(|task| task.chunks_exact(leads)) {
                features.extend_from_slice(&by_lead[lead][feature].0);
            }
            features.truncate(end);
        }
        let (noise, trust) = noise_and_trust(&features, leads, count)?;
        let [mut beats, mut residuals, mut outlines] = waves;
        weigh::<{ QRS_AND_T.end - QRS_AND_T.start }>(&mut beats, &trust, leads, |trust| trust);
        weigh::<{ P_TO_T.end - P_TO_T.start }>(&mut residuals, &trust, leads, |trust| trust);
        weigh::<OUTLINE>(&mut outlines, &trust, leads, f32::sqrt);
        Ok(Comparison { beats, residuals, outlines, features, noise, trust })
    }
}

fn noise_and_trust(features: &[f32], leads: usize, count: usize) -> Result<(Vec<f32>, Vec<f32>)> {
    let named = |name| {
        let mut tables = FEATURES.iter().zip(features.chunks_exact(leads * count));
        tables.find(|&(&known, _)| known == name).map_or(&[][..], |(_, table)| table)
    };
    let residuals: Vec<f32> =
        named("P residual").iter().zip(named("QRS residual")).map(|(p, qrs)| p + qrs).collect();
    let noise = running::percentile(Rows::new(&residuals, count)?, NOISE_BEATS, NOISE_PERCENTILE)?;
    let mut trust: Vec<f32> = named("readable")
        .iter()
        .zip(&noise)
        .map(|(readable, noise)| readable / (noise + QUIET))
        .collect();
    let mut totals = vec![1e-20; count];
    for of_lead in trust.chunks_exact(count) {
        totals.iter_mut().zip(of_lead).for_each(|(total, trust)| *total += trust);
    }
    for of_lead in trust.chunks_exact_mut(count) {
        of_lead.iter_mut().zip(&totals).for_each(|(trust, total)| *trust /= total);
    }
    Ok((noise, trust))
}

/// Multiplies each wave of `N` points by the `weight` of its lead's trust.
fn weigh<const N: usize>(
    waves: &mut [f32],
    trust: &[f32],
    leads: usize,
    weight: impl Fn(f32) -> f32,
) {
    let count = trust.len() / leads;
    vectorised!(Backend::current(), |_s| {
        for (number, waves) in waves.as_chunks_mut::<N>().0.chunks_exact_mut(leads).enumerate() {
            for (lead, wave) in waves.iter_mut().enumerate() {
                let weight = weight(trust[lead * count + number]);
                wave.iter_mut().for_each(|point| *point *= weight);
            }
        }
    });
}

impl Lanes {
    #[inline(always)]
    fn set_against<S: Simd>(&mut self, s: S, templates: [&Template; LANES]) {
        let Self { windows, beat, expected, residual } = self;
        let (gaps, gain) =
            (windows.clean(s, beat), s.load(&templates.map(|template| template.gain)));
        by_lane::load(templates.map(|template| &template.held[..]), expected);
        for point in 0..LENGTH {
            beat[point] = s.floats(s.mul(s.load(&beat[point]), gain));
            residual[point] = s.floats(s.sub(s.load(&beat[point]), s.load(&expected[point])));
        }
        if gaps {
            windows.fill(s, residual);
            for point in 0..LENGTH {
                let filled = s.add(s.load(&expected[point]), s.load(&residual[point]));
                beat[point] =
                    s.floats(if_known(s, s.load(&windows.0[point]), s.load(&beat[point]), filled));
            }
        }
        // These slopes span two points, and so are twice the template's.
        let (mut moment, mut energy) = (s.splat(0.0), s.splat(4e-6));
        for point in QRS {
            let slope = s.sub(s.load(&expected[point + 1]), s.load(&expected[point - 1]));
            (moment, energy) = (
                s.mul_add(s.load(&residual[point]), slope, moment),
                s.mul_add(slope, slope, energy),
            );
        }
        let half_lag =
            s.max(s.min(s.div(moment, energy), s.splat(MAX_LAG / 2.0)), s.splat(-MAX_LAG / 2.0));
        let mut before = s.load(&expected[P_TO_T.start - 1]);
        for point in P_TO_T {
            let explained = s.mul(half_lag, s.sub(s.load(&expected[point + 1]), before));
            before = s.load(&expected[point]);
            expected[point] = s.floats(s.add(before, explained));
            residual[point] = s.floats(s.sub(s.load(&residual[point]), explained));
        }
    }

    #[inline(always)]
    fn outline<S: Simd>(&self, s: S) -> [Floats; OUTLINE] {
        let mut outline = [Floats::default(); OUTLINE];
        for (point, value) in outline.iter_mut().enumerate() {
            *value = self.beat[OUTLINE_START + 2 * point];
        }
        centre(s, &mut outline);
        outline
    }

    /// Those of [`FEATURES`]. It spoils the P waves.
    #[inline(always)]
    fn features<S: Simd>(
        &mut self,
        s: S,
        templates: [&Template; LANES],
        rr: [f32; LANES],
    ) -> [Floats; FEATURES.len()] {
        let Self { windows, beat, expected, residual } = self;
        let live = templates.map(|template| f32::from(template.gain != 0.0));
        let readable = s.mul(s.load(&live), windows.whole(s, QRS));
        let p = likeness(s, &beat[P_WAVE], &expected[P_WAVE], 1e-3);
        let qrs = likeness(s, &beat[QRS], &expected[QRS], 1e-4);
        let t = likeness(s, &beat[T_WAVE], &expected[T_WAVE], 1e-2);
        let (beat_steps, template_steps) = (steps(s, &beat[QRS]), steps(s, &expected[QRS]));
        level(s, &mut residual[LATE_P_WAVE]);
        let late_residual = dot(s, &residual[LATE_P_WAVE], &residual[LATE_P_WAVE]);

        // An early P wave rides on the T wave of the beat before, which is taken to be the template's.
        let since = rr.map(|rr| ((rr * POINTS_A_SECOND + 0.5) as usize).min(LENGTH));
        let bare = &mut residual[P_WAVE];
        by_lane::load(
            std::array::from_fn(|lane| &templates[lane].held[since[lane] + P_WAVE.start..]),
            bare,
        );
        for (bare, point) in bare.iter_mut().zip(&beat[P_WAVE]) {
            *bare = s.floats(s.sub(s.load(point), s.load(bare)));
        }
        level(s, bare);
        level(s, &mut expected[P_WAVE]);
        let bare = likeness(s, bare, &expected[P_WAVE], 1e-3);
        level(s, &mut expected[LATE_P_WAVE]);
        let late_template = dot(s, &expected[LATE_P_WAVE], &expected[LATE_P_WAVE]);
        let found = [
            readable,
            p.correlation,
            qrs.correlation,
            t.correlation,
            p.residual,
            qrs.residual,
            late_residual,
            late_template,
            qrs.ours,
            beat_steps,
            qrs.theirs,
            template_steps,
            bare.correlation,
            bare.residual,
        ];
        let mut features = [Floats::default(); FEATURES.len()];
        for (feature, found) in features.iter_mut().zip(found) {
            *feature = s.floats(found);
        }
        features
    }
}
