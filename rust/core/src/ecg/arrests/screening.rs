//! Finds the places where the detector's beats are anything but plain, which alone are looked at
//! again. The limits were chosen on training records, to pass on nearly all fibrillation and
//! little else.

use std::ops::Range;

use super::{Beats, median};
use crate::ecg::qrs::Evidence;

/// The detector finds up to 300 beats a minute, and begins to drop some a little before that.
const RAPID_RR: f32 = 60.0 / 270.0;
/// A rapid rhythm has at least this many beats.
const FEWEST_RAPID: usize = 10;
/// Seconds without a beat that may hide fibrillation, or a run of broad beats.
const SILENCE: f64 = 1.8;
/// A stray beat has under this share of its neighbours' typicality, and is off time by over this
/// share. It may be a jolt if it is also this many times as large as they are.
const TYPICAL: f32 = 0.8;
const ON_TIME: f32 = 0.2;
const LARGE: f32 = 1.5;
/// What lies this many seconds from a beat belongs to it.
const BEAT_REACH: f64 = 0.2;
/// The seconds between two beats of a run that have room for more.
const ROOMY: Range<f32> = 0.43..1.6;

/// What is worth a second look.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Screening {
    /// For each second, whether anything near it is in doubt.
    pub doubtful: Vec<bool>,
    /// The seconds to look at first, ascending: enough of the doubtful ones to come upon any
    /// fibrillation, and those of the `jolts` and of the `sparse` intervals.
    pub sample: Vec<usize>,
    /// Where beats may come too fast for the detector, in samples. They may overlap.
    pub crowded: Vec<[i64; 2]>,
    /// Large, stray beats: each one's second, and the start and stop, in samples, of all that is
    /// lost if it is artefact.
    pub jolts: Vec<[i64; 3]>,
    /// Intervals between odd beats in which a tall peak was passed over: each one's second, and
    /// the R peaks on both sides.
    pub sparse: Vec<[i64; 3]>,
}

/// Screens the `beats` of `length` samples, of which some stretches are `unreadable`.
pub fn screen(beats: Beats, unreadable: &[[i64; 2]], length: usize) -> Screening {
    let (fs, end) = (beats.fs, length as i64);
    let seconds = (length as f64 / fs).ceil() as usize;
    let Some(last) = seconds.checked_sub(1) else { return Screening::default() };
    let second_of = |sample: i64| ((sample as f64 / fs) as usize).min(last);

    let mut marked = vec![false; seconds];
    let edges = || [0].into_iter().chain(beats.r_peaks.iter().copied()).chain([end]);
    let between = edges().zip(edges().skip(1)).map(<[i64; 2]>::from);
    let lasts = |[start, stop]: [i64; 2], time: f64| stop as f64 - start as f64 >= time * fs;
    for span in between.filter(|&span| lasts(span, SILENCE)).chain(unreadable.iter().copied()) {
        let [start, stop] = span.map(|edge| ((edge as f64 / fs + 0.5) as usize).min(seconds));
        marked[start.min(stop)..stop].fill(true);
    }
    for beat in (0..beats.len()).filter(|&beat| is_suspect(beats, beat)) {
        marked[second_of(beats.r_peaks[beat])] = true;
    }
    let near = |second: usize| &marked[second.saturating_sub(1)..=(second + 1).min(last)];
    let doubtful: Vec<bool> = (0..seconds).map(|second| near(second).contains(&true)).collect();

    let mut found = Screening::default();
    let shortest = f64::from(RAPID_RR) * FEWEST_RAPID as f64;
    found.crowded.extend(unreadable.iter().filter(|&&span| lasts(span, shortest)));
    for (beat, &r_peak) in beats.r_peaks.iter().enumerate() {
        if is_crowded(beats, beat) {
            found.crowded.push([r_peak; 2]);
        }
        if doubtful[second_of(r_peak)] && is_jolt(beats, beat) {
            let [start, stop] = surroundings(beats, beat, end);
            found.jolts.push([second_of(r_peak) as i64, start, stop]);
        }
        if ends_sparse_interval(beats, beat) {
            let before = beats.r_peaks[beat - 1];
            found.sparse.push([second_of(before.midpoint(r_peak)) as i64, before, r_peak]);
        }
    }
    // Fibrillation marks two seconds running, and a window reaches well beyond its own.
    let in_pair = |second: usize| near(second).iter().filter(|&&marked| marked).count() >= 2;
    found
        .sample
        .extend((0..seconds).step_by(2).filter(|&second| marked[second] && in_pair(second)));
    found.sample.extend(found.jolts.iter().chain(&found.sparse).map(|row| row[0] as usize));
    found.sample.sort_unstable();
    found.sample.dedup();
    Screening { doubtful, ..found }
}

/// Whether several of the four beats around one are odd, restless or unusual.
fn is_suspect(beats: Beats, beat: usize) -> bool {
    let four = &beats.evidence[beat.saturating_sub(1)..(beat + 3).min(beats.len())];
    let count = |holds: fn(&Evidence) -> bool| four.iter().filter(|beat| holds(beat)).count();
    count(|beat| beat.correlation < 0.88 || beat.credibility < 0.0) >= 2
        || count(|beat| beat.floor > 0.11) >= 3
        || count(|beat| beat.typicality < 0.6) >= 3
}

/// Whether, before most of seven fast beats, the detector passed over a peak as tall as they are.
fn is_crowded(beats: Beats, beat: usize) -> bool {
    let is_hurried = |&beat: &usize| {
        let Evidence { rival, height, floor, .. } = beats.evidence[beat];
        (rival > 0.7 * height || floor > 0.2) && beats.rr(beat) < 3.0 * RAPID_RR
    };
    is_hurried(&beat) && beats.near(beat, 3).filter(is_hurried).count() >= 4
}

fn ends_sparse_interval(beats: Beats, beat: usize) -> bool {
    beat > 0
        && beats.evidence[beat].rival > 0.4
        && beats.evidence[beat - 1..=beat].iter().all(|beat| beat.typicality < 0.75)
        && ROOMY.contains(&beats.rr(beat))
        // What is passed over in every interval is a T wave or a pacemaker's spike.
        && exceeds_most(beats, beat, |own, other| own.rival > 2.0 * other.rival)
}

fn is_jolt(beats: Beats, beat: usize) -> bool {
    exceeds_most(beats, beat, |own, other| own.amplitude > LARGE * other.amplitude)
        && is_stray(beats, beat)
}

fn is_stray(beats: Beats, beat: usize) -> bool {
    let keeps_time = |beat: usize| {
        let local = median(beats.near(beat, 4).map(|other| beats.rr(other)));
        (1..beats.len()).contains(&beat) && (beats.rr(beat) - local).abs() < ON_TIME * local
    };
    exceeds_most(beats, beat, |own, other| own.typicality < TYPICAL * other.typicality)
        && !(keeps_time(beat) && beat + 1 < beats.len() && keeps_time(beat + 1))
}

/// Whether a beat compares so with most of the 41 around it.
fn exceeds_most(beats: Beats, beat: usize, than: impl Fn(&Evidence, &Evidence) -> bool) -> bool {
    let (own, near) = (&beats.evidence[beat], &beats.evidence[beats.near(beat, 20)]);
    2 * near.iter().filter(|other| than(own, other)).count() > near.len()
}

/// From the last sound beat before a jolt to the first after it. A stray one beside it is unsound.
fn surroundings(beats: Beats, jolt: usize, end: i64) -> [i64; 2] {
    let (r_peaks, reach) = (beats.r_peaks, (BEAT_REACH * beats.fs).round() as i64);
    let first = jolt - usize::from(jolt > 0 && is_stray(beats, jolt - 1));
    let last = jolt + usize::from(jolt + 1 < beats.len() && is_stray(beats, jolt + 1));
    let start = first.checked_sub(1).map_or(0, |before| r_peaks[before].saturating_add(reach));
    let stop = r_peaks.get(last + 1).map_or(end, |after| after.saturating_sub(reach));
    [start.min(r_peaks[first]), stop.max(r_peaks[last].saturating_add(1))]
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Evidence = Evidence {
        amplitude: 1.0,
        height: 1.0,
        floor: 0.02,
        rival: 0.1,
        correlation: 0.99,
        typicality: 0.95,
        credibility: 4.0,
    };

    /// A beat a second for a minute, at 100 Hz, after some `change`.
    fn screened(change: impl Fn(&mut Vec<i64>, &mut Vec<Evidence>)) -> Screening {
        let mut r_peaks: Vec<i64> = (50..6000).step_by(100).collect();
        let mut evidence = vec![PLAIN; r_peaks.len()];
        change(&mut r_peaks, &mut evidence);
        screen(Beats::new(&r_peaks, &evidence[..r_peaks.len()], 100.0).unwrap(), &[], 6000)
    }

    #[test]
    fn plain_beats_need_no_second_look() {
        assert_eq!(screened(|_, _| ()), Screening { doubtful: vec![false; 60], ..<_>::default() });
    }

    #[test]
    fn a_silence_is_sampled() {
        let found = screened(|r_peaks, _| r_peaks.retain(|at| !(2000..2600).contains(at)));
        assert_eq!(found.sample, [20, 22, 24, 26]);
    }

    #[test]
    fn a_jolt_takes_the_stray_beat_beside_it() {
        let found = screened(|r_peaks, evidence| {
            (r_peaks[30], r_peaks[31]) = (3000, 3040);
            evidence[30..32].fill(Evidence { correlation: 0.3, typicality: 0.1, ..PLAIN });
            evidence[30].amplitude = 3.0;
        });
        assert_eq!(found.jolts, [[30, 2970, 3230]]);
    }
}
