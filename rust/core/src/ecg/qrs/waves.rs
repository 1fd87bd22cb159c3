//! Tells the broad waves that are beats from those that are T waves.
//!
//! The envelope favours steep waves. It undervalues a broad ventricular beat, and yet a T wave that
//! is tall enough rivals its own QRS complex. Their place among the other waves tells them apart.

use super::candidates::Candidate;
use super::filters::{around, extremes};
use super::lead::Lead;
use super::mixture::Mixture;
use super::series::{in_lanes, lane_dot, lane_extremes, to_bends};
use super::shapes::Shapes;
use super::{BLOCK, REFRACTORY, ticks};
use crate::simd::{LANES, Simd};

/// A T wave peaks between these lags after its QRS complex. From the middle one on, so may an
/// ectopic beat.
const T_LAGS: [f64; 3] = [ticks(0.17) as f64, ticks(0.32) as f64, ticks(0.5) as f64];
/// For its size, a QRS complex bends this many times as much as its T wave. Whatever their sizes,
/// it bends at least this share as much, which a P wave before a broad complex does not.
const SHARPER: f32 = 1.6;
const LEAST_BEND: f32 = 0.45;
/// No T wave is sharper than this, and a usual QRS complex is about twice as sharp.
const BLUNT: f32 = 0.75;
/// A lower T wave passes for no beat anyway, and a lower peak is no QRS complex.
const NOTABLE: f32 = 0.2;
/// Of this many tall T waves on each side, half come at the same lag, within this share.
const HABIT_REACH: usize = 3;
const SAME_LAG: f64 = 0.15;
/// They all lie within this many ticks.
const LONGEST_HABIT: usize = ticks(15.0);
/// After a T wave the trace is back within this share of the wave's height.
const AT_REST: f32 = 0.16;
/// A broad beat is at least this bulky, and then counts as this high.
pub const BULKY: f32 = 0.55;
const LONE_HEIGHT: f32 = 0.5;
/// The beats of a tachycardia are at most this far apart, this alike, and at least this many.
const LONGEST_CYCLE: f64 = ticks(0.55) as f64;
const ALIKE: f32 = 0.8;
const FEWEST_IN_RUN: usize = 4;
/// Hum repeats too, but is no bulkier than this many times the floor that it makes.
const ABOVE_FLOOR: f32 = 2.0;
/// From one to the next, their bulk and their interval change by less than these factors.
const BULK_CHANGE: f32 = 1.6;
const CYCLE_CHANGE: f64 = 1.3;

/// How large a wave is and how sharply it bends, over all leads.
#[derive(Clone, Copy)]
pub struct Build {
    /// Its peak, as a share of a usual beat's.
    bulk: f32,
    bend: f32,
}

impl Build {
    #[inline(always)]
    pub fn of_all<S: Simd>(
        s: S,
        found: &[Candidate],
        leads: &[Lead],
        mixture: &Mixture,
    ) -> Vec<Self> {
        const BULK_REACH: usize = ticks(0.08);
        const REACH: usize = ticks(0.064);
        let mut builds = Vec::with_capacity(found.len());
        for found in found.chunks(LANES) {
            let ticks = in_lanes(found, |candidate| candidate.tick);
            let near: [S::F; 2 * BULK_REACH + 1] = mixture.bulk.windows(s, &ticks, BULK_REACH);
            let (bulks, mut bend) = (s.floats(lane_extremes(s, &near).1), s.splat(0.0));
            for (lead, gains) in leads.iter().zip(&mixture.gains) {
                let mut wave: [S::F; 2 * REACH + 2] = lead.wave.windows(s, &ticks, REACH);
                let bends = to_bends(s, &mut wave);
                let gains = s.load(&ticks.map(|tick| gains[tick / BLOCK]));
                bend = s.add(bend, s.mul(gains, s.sqrt(lane_dot(s, bends, bends))));
            }
            let bends = s.floats(bend);
            builds
                .extend((0..found.len()).map(|lane| Self { bulk: bulks[lane], bend: bends[lane] }));
        }
        builds
    }

    fn sharpness(&self) -> f32 {
        self.bend / self.bulk
    }
}

/// The indices of each QRS complex that has a tall T wave, and of that wave.
pub fn tall_t_waves(
    found: &[Candidate],
    builds: &[Build],
    leads: &[Lead],
    mixture: &Mixture,
) -> Vec<(usize, usize)> {
    let lag = |&(qrs, t): &(usize, usize)| found[t].peak - found[qrs].peak;
    let after_a_beat = |t: usize| {
        let near = (0..t).rev().take_while(|&qrs| lag(&(qrs, t)) < T_LAGS[2]);
        let precedes = |&qrs: &usize| {
            found[qrs].height > NOTABLE
                && builds[qrs].sharpness() > SHARPER * builds[t].sharpness()
                && builds[qrs].bend > LEAST_BEND * builds[t].bend
        };
        let qrs =
            near.filter(precedes).max_by(|&a, &b| builds[a].bend.total_cmp(&builds[b].bend))?;
        let fits = lag(&(qrs, t)) > T_LAGS[0]
            && (lag(&(qrs, t)) < T_LAGS[1] || ends_at_rest(&found[qrs], &found[t], leads, mixture));
        fits.then_some((qrs, t))
    };
    let pairs: Vec<(usize, usize)> = (0..found.len())
        .filter(|&t| found[t].height > NOTABLE && builds[t].sharpness() < BLUNT)
        .filter_map(after_a_beat)
        .collect();
    // An ectopic beat may fall on a T wave, but not on most of them.
    let is_habit = |number: usize| {
        let near = &pairs[around(number, HABIT_REACH, pairs.len())];
        let same =
            near.iter().filter(|other| (lag(other) / lag(&pairs[number]) - 1.0).abs() < SAME_LAG);
        let (first, last) = (near[0].0, near[near.len() - 1].0);
        let qrs = builds[pairs[number].0];
        let as_sharp = |&other: &usize| {
            SHARPER * builds[other].bend.min(builds[other].sharpness() * qrs.bulk) > qrs.bend
        };
        let beats = || (first..=last).filter(as_sharp).count();
        found[last].tick - found[first].tick < LONGEST_HABIT
            && 2 * same.count() > beats().max(2 * HABIT_REACH)
    };
    (0..pairs.len()).filter(|&number| is_habit(number)).map(|number| pairs[number]).collect()
}

/// Whether a wave has no T wave of its own, on the lead that counts most.
fn ends_at_rest(qrs: &Candidate, wave: &Candidate, leads: &[Lead], mixture: &Mixture) -> bool {
    let share = |&lead: &usize| mixture.shares[lead][wave.tick / BLOCK];
    let lead = (0..leads.len()).max_by(|a, b| share(a).total_cmp(&share(b))).unwrap_or(0);
    let trace = &leads[lead].trace;
    let baseline = trace[qrs.tick.saturating_sub(ticks(0.072))];
    let (low, high) = extremes(&trace.onward(wave.peak as usize + ticks(0.14), 0)[..ticks(0.1)]);
    (high - baseline).max(baseline - low) < AT_REST * (trace[wave.peak as usize] - baseline).abs()
}

/// Raises each bulky wave that is too far from any taller one to be its P or T wave.
///
/// Returns whether there was any.
pub fn raise_lone_beats(found: &mut [Candidate], builds: &[Build]) -> bool {
    let mut any = false;
    for index in 0..found.len() {
        let (wave, bulk) = (found[index], builds[index].bulk);
        if wave.height < LONE_HEIGHT && bulk > BULKY {
            let mut before =
                found[..index].iter().rev().take_while(|other| wave.peak - other.peak < T_LAGS[2]);
            if before.all(|other| other.height < wave.height) {
                (found[index].height, any) = (LONE_HEIGHT, true);
            }
        }
    }
    any
}

/// Gives a cycle length to the bulky waves that repeat fast and evenly, as in a tachycardia.
pub fn mark_runs(found: &mut [Candidate], builds: &[Build], shapes: &Shapes) {
    let twin_after = |index: usize| {
        let (lag, bulk) =
            (|other: usize| found[other].peak - found[index].peak, builds[index].bulk);
        let near = (index + 1..found.len()).take_while(|&other| lag(other) < LONGEST_CYCLE);
        (bulk > BULKY.max(ABOVE_FLOOR * found[index].floor)).then_some(())?;
        near.filter(|&other| lag(other) >= REFRACTORY as f64).find(|&other| {
            let ratio = builds[other].bulk / bulk;
            ratio.max(ratio.recip()) < BULK_CHANGE && shapes.correlation(index, other) > ALIKE
        })
    };
    let twins: Vec<Option<usize>> = (0..found.len()).map(twin_after).collect();
    for first in (0..found.len()).filter(|&first| twins[first].is_some()) {
        let mut members = std::iter::successors(Some(first), |&index| twins[index]);
        let run: [Option<usize>; FEWEST_IN_RUN] = std::array::from_fn(|_| members.next());
        if run.contains(&None) {
            continue;
        }
        let run = run.map(Option::unwrap_or_default);
        let cycles: [f32; FEWEST_IN_RUN - 1] =
            std::array::from_fn(|i| (found[run[i + 1]].peak - found[run[i]].peak) as f32);
        let (shortest, longest) = extremes(&cycles);
        if f64::from(longest / shortest) < CYCLE_CHANGE {
            for member in run {
                found[member].cycle = Some(shortest.midpoint(longest));
            }
        }
    }
}
