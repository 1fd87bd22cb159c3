//! How far each beat can be believed: positive for a heartbeat, negative for noise.
//!
//! There is a test for each kind of noise, and a beat is as credible as its worst result. Each term
//! is a weight times the distance from a borderline value. No one term decides, since irregular,
//! wide or oddly shaped beats matter most in an ECG.

use super::candidates::Candidate;
use super::lead::Lead;
use super::mixture::Mixture;
use super::traits::{self, Traits};
use super::{BLOCK, RATE};
use crate::simd::{Backend, vectorised};

/// The best lead counts for this much, and the mean of all for the rest.
const BEST_LEAD: f32 = 0.4;
/// A single beat counts for no more, so that it takes several to change a verdict.
const MOST: f32 = 5.5;
/// A few ectopic beats can look like artefacts, so such looks count for still less.
const WORST_LOOKS: f32 = -3.0;
/// A beat has no twin above this novelty, and is a step above this lopsidedness.
const NOVEL: f32 = -1.5;
const STEP: f32 = 1.6;

#[derive(Debug, Clone, Copy)]
pub struct Credibility {
    /// Positive for a heartbeat, negative for noise.
    pub score: f32,
    /// Whether it is a step, or unlike all beats nearby, on every lead.
    pub is_stranger: bool,
}

/// The credibility of each of `beats`, from all leads together.
pub fn of_beats(
    backend: Backend,
    beats: &[Candidate],
    leads: &[Lead],
    mixture: &Mixture,
) -> Vec<Credibility> {
    let rr_intervals = RrInterval::of_beats(beats);
    let (mut mean, mut best) = (vec![0.0; beats.len()], vec![f32::MIN; beats.len()]);
    let mut is_stranger = vec![true; beats.len()];
    for (number, lead) in leads.iter().enumerate() {
        let traits = vectorised!(backend, |s| traits::measure(s, beats, lead));
        for (index, traits) in traits.iter().enumerate() {
            let (beat, rr) = (&beats[index], &rr_intervals[index]);
            let block = beat.tick / BLOCK;
            let looks = against_motion(traits, rr).min(against_pops(traits, rr, beat.floor));
            mean[index] += mixture.shares[number][block] * looks;
            if mixture.has_say(number, block) {
                is_stranger[index] &= traits.novelty > NOVEL || traits.lopsidedness > STEP;
                best[index] = best[index].max(looks);
            }
        }
    }
    let of_beat = |(index, beat)| {
        let looks: f32 = BEST_LEAD * best[index] + (1.0 - BEST_LEAD) * mean[index];
        let (looks, contrast) = (looks.max(WORST_LOOKS), against_hiss(beat));
        // The worse result counts, or their sum if both are bad.
        let score = looks.min(contrast).min(looks + contrast).clamp(-MOST, MOST);
        Credibility { score, is_stranger: is_stranger[index] }
    };
    beats.iter().enumerate().map(of_beat).collect()
}

/// The peaks of steady noise neither stand out from the floor nor look like their neighbours.
fn against_hiss(beat: &Candidate) -> f32 {
    // A run of broad beats has little height and a high floor, but is far too large to be hiss.
    if beat.cycle.is_some() {
        return MOST;
    }
    let contrast = (beat.height / beat.floor.max(f32::MIN_POSITIVE)).ln();
    let with_correlation = contrast - 1.3 + 3.5 * (beat.correlation.max(0.5) - 0.8);
    // Hum repeats perfectly, so correlation alone is never enough.
    5.0 * with_correlation.min(contrast - 0.4)
}

/// A moving electrode makes uneven bumps on a restless baseline, and no two are quite the same.
fn against_motion(traits: &Traits, rr: &RrInterval) -> f32 {
    // The stir is bounded, since tall P and T waves can dwarf a true QRS complex.
    let calm = 5.5 * (-0.8 - traits.stir.min(-0.3)) + 1.7 * (-0.3 - traits.wander);
    let rhythm = 2.6 * (-1.5 - rr.change) + 4.0 * (-0.5 - rr.length.min(-0.2));
    // A tachycardia leaves no time for calm, least of all one of broad, ventricular waves.
    let breadth = if rr.local < -0.6 { (-2.0 - traits.sharpness).max(0.0) } else { 0.0 };
    let haste = 20.0 * (-0.7 - rr.local).max(0.0) + 25.0 * breadth;
    let has_twin = 4.0 * (-3.1 - traits.novelty);
    // Keeping time excuses beats that the recorder has mangled. Noise can too, so it proves nothing.
    let keeps_time = (4.0 * (-2.6 - rr.unevenness)).min(-0.3);
    (calm + rhythm + haste + (-2.0 - traits.novelty)).max(has_twin).max(keeps_time)
}

/// A loose electrode makes steps and spikes at random times.
fn against_pops(traits: &Traits, rr: &RrInterval, floor: f32) -> f32 {
    // Muscle noise sharpens a true beat.
    let spike = -0.7 + 3.0 * floor;
    let shape = (8.0 * (STEP - traits.lopsidedness)).min(11.5 * (spike - traits.sharpness));
    shape + 3.2 * (-2.0 - rr.surprise) + 1.2 * (-2.5 - traits.novelty)
}

/// The RR interval before a beat, in logarithms.
struct RrInterval {
    /// Its length in seconds.
    length: f32,
    /// The local RR: the longer of it and the one before.
    local: f32,
    /// How much it differs from the one before.
    change: f32,
    /// How much it differs from the nearest of the three before; bigeminy and trigeminy repeat.
    surprise: f32,
    /// The median change from one interval to the next, among the nine around it.
    unevenness: f32,
}

impl RrInterval {
    fn of_beats(beats: &[Candidate]) -> Vec<Self> {
        let seconds = |pair: &[Candidate]| ((pair[1].peak - pair[0].peak) / RATE) as f32;
        let log_rr: Vec<f32> = beats.windows(2).map(|pair| seconds(pair).ln()).collect();
        let changes: Vec<f32> = log_rr.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let of_beat = |index: usize| {
            // The first beats borrow the RR intervals of the first one that follows four intervals.
            let index = index.max(4).min(log_rr.len());
            let back = |lag: usize| log_rr.get(index.saturating_sub(lag + 1)).map_or(0.0, |&x| x);
            let from = |lag: usize| (back(0) - back(lag)).abs() + 0.03;
            // A pause or a gap before a beat is no worse than any other large change.
            let surprise = from(1).min(from(2)).min(from(3)).min(0.5).ln();
            let unevenness = unevenness(&changes[index.saturating_sub(4)..]);
            Self {
                length: back(0),
                local: back(0).max(back(1)),
                change: from(1).ln(),
                surprise,
                unevenness,
            }
        };
        (0..beats.len()).map(of_beat).collect()
    }
}

/// From the median of the first eight `changes`. A few may be small by chance, so they count as uneven.
fn unevenness(changes: &[f32]) -> f32 {
    let count = changes.len().min(8);
    let near: [f32; 8] = std::array::from_fn(|i| changes.get(i).copied().unwrap_or(f32::INFINITY));
    // The median is the highest value that no more than half are below. Counting needs no branch.
    let if_low =
        |x: f32| if near.iter().filter(|&&other| other < x).count() <= count / 2 { x } else { 0.0 };
    if count < 4 { 0.0 } else { (near.map(if_low).into_iter().fold(0.0, f32::max) + 0.01).ln() }
}
