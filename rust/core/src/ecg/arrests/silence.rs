//! Tells a still heart from a loose lead, and its P waves from beats.
//!
//! Both can give a quiet trace. But a heart stops and starts between one beat and the next, on
//! every lead, and leaves the baseline and the background noise as they were. A lead comes off with
//! a jolt, and is then dead, adrift or noisy. A silence is compared with its flank, the seconds
//! with beats beside it. The limits were chosen on cinc2015, vfdb and DS1.

use std::ops::Range;

use super::median;
use super::windows::remove_baseline;
use crate::ecg::running::mirrored;
use crate::{Result, Rows, ensure};

/// Points a second, enough to show how steep a wave is.
pub const RATE: usize = 128;
/// Anything under this many mV counts as flat.
const FLAT_MV: f32 = 0.15;
/// A P wave is at most this many mV high.
const P_WAVE_MV: f32 = 0.5;
/// A P wave has at most this share of a QRS complex's height.
const P_WAVE_SHARE: f32 = 0.45;
/// At its steepest, a wave that would cover its height in the first of these seconds is a QRS
/// complex, and one that needs the second is not. In between, it is one if within a factor of the
/// patient's.
const QRS_RISE: [f32; 2] = [0.021, 0.025];
const SAME_RISE: f32 = 1.15;
/// Smoothing leaves less than this share of a pacemaker's spike, and most of a QRS complex.
const SPIKE_SHARE: f32 = 0.4;
/// In a second, for two chambers at up to 120 a minute.
const MOST_SPIKES: usize = 4;
/// Restless waves of this many mV could hide beats.
const CHAOS_MV: f32 = 0.2;
/// The background noise may rise by the first factor. On a dead lead it falls by the second, and
/// nothing moves by this many mV.
const NOISIER: f32 = 2.5;
const MUTED: f32 = 0.4;
const DEAD_MV: f32 = 0.02;

/// One second of one lead, in mV. All is NaN in a gap.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Second {
    /// The height of the waves, without the baseline.
    swing: f32,
    level: f32,
    hiss: f32,
    /// The seconds in which the steepest wave would cover its height. It is NaN if that is lost
    /// in the hiss, and infinite where a pacemaker's spike gets no answer.
    rise: f32,
}

/// The numbers in a [`Second`].
pub const MEASURES: usize = size_of::<Second>() / size_of::<f32>();

/// The [`MEASURES`] of each lead in each of the first seconds of a `signal`.
///
/// `traces` has a row for each of those seconds, with its smoothed leads at [`RATE`].
pub fn measure(signal: Rows<f32>, fs: f64, traces: Rows<f32>) -> Result<Vec<f32>> {
    let (leads, samples) = (signal.width(), fs as usize);
    let first = |second: usize| (second as f64 * fs) as usize;
    ensure!(
        samples >= 10 && traces.width() == leads * RATE && first(traces.len()) <= signal.len(),
        "expected a smoothed trace for whole seconds of each lead"
    );
    let (mut seconds, mut raw) = (Vec::with_capacity(traces.len() * leads), Vec::new());
    for second in 0..traces.len() {
        let rows = &signal.values()[first(second) * leads..][..samples * leads];
        for (lead, trace) in traces.row(second).as_chunks().0.iter().enumerate() {
            raw.clear();
            raw.extend(rows[lead..].iter().step_by(leads));
            seconds.push(Second::of(&raw, *trace));
        }
    }
    Ok(bytemuck::cast_slice(&seconds).to_vec())
}

fn height(values: &[f32]) -> f32 {
    let widen = |(low, high): (f32, f32), &value: &f32| (low.min(value), high.max(value));
    let (low, high) = values.iter().fold((f32::MAX, f32::MIN), widen);
    high - low
}

impl Second {
    fn of(raw: &[f32], mut trace: [f32; RATE]) -> Self {
        let level = trace.iter().sum::<f32>() / RATE as f32;
        if !level.is_finite() {
            return Self { swing: f32::NAN, level: f32::NAN, hiss: f32::NAN, rise: f32::NAN };
        }
        // The quietest eighth of a second has no wave in it.
        let eighth = (raw.len() - 2) / 8;
        let bends = |part: usize| {
            let triples = raw[part * eighth..][..eighth + 2].windows(3);
            triples.map(|x| (x[0] - 2.0 * x[1] + x[2]).abs()).sum::<f32>() / eighth as f32
        };
        let hiss = (0..8).map(bends).fold(f32::NAN, f32::min);

        // A second is judged by what it holds beside a pacemaker's spikes.
        let (mut wave, mut spikes) = (Wave::steepest(&trace), 0);
        while spikes < MOST_SPIKES && wave.is_spike(raw) {
            let beside = trace[wave.points.start].midpoint(trace[wave.points.end - 1]);
            trace[wave.points].fill(beside);
            (wave, spikes) = (Wave::steepest(&trace), spikes + 1);
        }
        trace.iter_mut().for_each(|value| *value -= level);
        remove_baseline(&mut trace, RATE / 3 + 1);
        let swing = height(&trace);
        // A spike can hide a small QRS complex, but not the T wave after it.
        let rise = match spikes {
            0 => wave.rise,
            _ if swing < FLAT_MV => f32::INFINITY,
            _ => 0.0,
        };
        Self { swing, level, hiss, rise }
    }
}

/// The surroundings of a second's steepest stroke.
struct Wave {
    points: Range<usize>,
    height: f32,
    rise: f32,
}

impl Wave {
    fn steepest(trace: &[f32; RATE]) -> Self {
        let slopes: [f32; RATE - 1] = std::array::from_fn(|at| (trace[at + 1] - trace[at]).abs());
        let steepest = slopes.iter().copied().fold(0.0, f32::max);
        let at = slopes.iter().position(|&slope| slope == steepest).unwrap_or(0);
        let points = at.saturating_sub(8)..(at + 10).min(RATE);
        let height = height(&trace[points.clone()]);
        let gentle = slopes.iter().filter(|&&slope| steepest > 8.0 * slope).count();
        let stands_out = 2 * gentle >= RATE && height > 2.0 * DEAD_MV;
        let rise = if stands_out { height / steepest / RATE as f32 } else { f32::NAN };
        Self { points, height, rise }
    }

    fn is_spike(&self, raw: &[f32]) -> bool {
        let [start, stop] = [self.points.start, self.points.end].map(|at| at * raw.len() / RATE);
        !self.rise.is_nan() && self.height < SPIKE_SHARE * height(&raw[start..stop])
    }
}

/// What is usual for one lead in a flank.
struct Usual {
    height: f32,
    level: f32,
    hiss: f32,
    /// A wave that rises faster than this is a QRS complex.
    qrs_rise: f32,
    shows_beats: bool,
}

/// Some seconds without beats, beside their flank.
pub struct Silence<'a> {
    leads: Vec<Usual>,
    seconds: Vec<&'a [Second]>,
}

impl<'a> Silence<'a> {
    /// Both have a row for each second, from [`measure`].
    pub fn new(flank: Rows<f32>, inside: Rows<'a, f32>) -> Result<Self> {
        let count = flank.width() / MEASURES;
        ensure!(
            flank.width() == count * MEASURES && inside.width() == flank.width(),
            "expected the measures of the same leads in a silence and in its flank"
        );
        let flank: &[Second] = bytemuck::cast_slice(flank.values());
        let usual = |lead: usize| {
            let seconds = || flank.iter().skip(lead).step_by(count);
            let rise = SAME_RISE * median(seconds().map(|second| second.rise));
            Usual {
                height: seconds().map(|second| second.swing).fold(0.0, f32::max),
                level: median(seconds().map(|second| second.level)),
                hiss: median(seconds().map(|second| second.hiss)),
                qrs_rise: QRS_RISE[0].max(rise).min(QRS_RISE[1]),
                shows_beats: true,
            }
        };
        let mut leads: Vec<Usual> = (0..count).map(usual).collect();
        let heights = || leads.iter().map(|lead| lead.height);
        let middle = median(heights()).midpoint(-median(heights().map(|height| -height)));
        leads.iter_mut().for_each(|lead| lead.shows_beats = lead.height > 0.3 * middle);
        Ok(Self { leads, seconds: bytemuck::cast_slice(inside.values()).chunks(count).collect() })
    }

    /// Whether all the seconds are the trace of their flank, only without its beats.
    pub fn follows_on(&self) -> bool {
        let is_as_before = |lead: usize, second: &Second| {
            let (usual, hiss) = (&self.leads[lead], self.seconds.iter().map(|x| x[lead].hiss));
            (second.level - usual.level).abs() < usual.height.max(P_WAVE_MV)
                && median(hiss) <= NOISIER * usual.hiss + 1e-3
        };
        (0..self.seconds.len()).all(|at| self.is_quiet(at, is_as_before))
    }

    /// For each second, whether a live lead shows a still heart, given that it is seen to `stop`
    /// at the first or to `resume` after the last.
    pub fn still(&self, stop: bool, resume: bool) -> Vec<bool> {
        let count = self.seconds.len();
        if count == 0 {
            return Vec::new();
        }
        // What lies beyond a dead stretch is not known to be on the patient.
        let is_dead = |at: usize| (0..self.leads.len()).all(|lead| self.is_dead(at, lead));
        let (first_dead, last_dead) = ((0..count).position(is_dead), (0..count).rposition(is_dead));
        let is_known = |at: usize| {
            (stop && first_dead.is_none_or(|dead| at < dead))
                || (resume && last_dead.is_none_or(|dead| at > dead))
        };
        let quiet: Vec<bool> = (0..count).map(|at| self.is_quiet(at, |_, _| true)).collect();
        let around: Vec<bool> = mirrored(count, 2).take(count + 4).map(|at| quiet[at]).collect();
        let is_mostly_quiet = |at: usize| around[at..at + 5].iter().filter(|&&x| x).count() >= 3;
        let still: Vec<bool> = (0..count).map(|at| is_known(at) && is_mostly_quiet(at)).collect();
        // Among waves that could hide beats, no P wave stands out.
        let is_chaotic = |_: &Usual, x: &Second| x.rise.is_nan() && x.swing > CHAOS_MV;
        let is_beating = self.mostly(&still, is_qrs) || self.mostly(&still, is_chaotic);
        if is_beating { vec![false; count] } else { still }
    }

    /// Whether small QRS complexes go on in any lead, as when an electrode loses contact in part.
    pub fn shows_qrs(&self) -> bool {
        self.mostly(&vec![true; self.seconds.len()], is_qrs)
    }

    /// Whether something holds in most of the `chosen` seconds of any lead.
    fn mostly(&self, chosen: &[bool], holds: impl Fn(&Usual, &Second) -> bool) -> bool {
        let seconds = || self.seconds.iter().zip(chosen).filter(|(_, chosen)| **chosen);
        self.leads.iter().enumerate().any(|(lead, usual)| {
            2 * seconds().filter(|(x, _)| holds(usual, &x[lead])).count() > seconds().count()
        })
    }

    /// Whether most of the live leads that showed the beats show no more than P waves.
    fn is_quiet(&self, at: usize, provided: impl Fn(usize, &Second) -> bool) -> bool {
        let mut votes = 0;
        for (lead, (usual, second)) in self.leads.iter().zip(self.seconds[at]).enumerate() {
            if usual.shows_beats && !self.is_dead(at, lead) {
                let limit = (P_WAVE_SHARE * usual.height).clamp(FLAT_MV, P_WAVE_MV);
                votes += if second.swing < limit && provided(lead, second) { 1 } else { -1 };
            }
        }
        votes > 0
    }

    /// A lead that pauses for a second or two is not dead.
    fn is_dead(&self, at: usize, lead: usize) -> bool {
        let is_muted = |x: &&[Second]| {
            x[lead].swing < DEAD_MV && x[lead].hiss <= MUTED * self.leads[lead].hiss
        };
        let near = &self.seconds[at.saturating_sub(2)..(at + 3).min(self.seconds.len())];
        let swing = self.seconds[at][lead].swing;
        swing.is_nan() || swing < 1e-4 || near.windows(3).any(|three| three.iter().all(is_muted))
    }
}

fn is_qrs(usual: &Usual, second: &Second) -> bool {
    second.rise < usual.qrs_rise
}
