//! The peaks that might be beats, and the evidence for each.

use super::filters::{around, window};
use super::lead::Lead;
use super::mixture::Mixture;
use super::waves::{self, Build};
use super::{BLOCK, REFRACTORY, ticks};

/// A candidate is above this height, and the highest point within this reach.
const LOWEST: f32 = 0.08;
const REACH: usize = ticks(0.08);
/// Its wave peaks within this reach.
const SWING_REACH: usize = ticks(0.064);
/// A clear one is above this height, and above this share of all that is within this reach.
const LOWEST_CLEAR: f32 = 0.45;
const RIVAL: f32 = 0.8;
const CLEAR_REACH: usize = ticks(0.32);
/// A candidate is compared with this many clear ones on each side.
const NEIGHBOURS: usize = 10;
/// A lead shows a beat well if it gives at least this much of an even share of its height.
const FAIR_PART: f32 = 0.2;
/// A swing against the usual direction must be this much larger to count as the peak.
const USUAL_DIRECTION: f32 = 1.5;
/// A shape takes in the start of the T wave, which tells a beat from a P wave.
const SHAPE_LEAD_IN: usize = ticks(0.128);
const SHAPE_TICKS: usize = ticks(0.32);

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    /// Where the envelope peaks.
    pub tick: usize,
    /// Where the wave peaks, in ticks.
    pub peak: f64,
    /// The envelope's height, as a share of a usual beat's.
    pub height: f32,
    /// The envelope's height between the beats nearby.
    pub floor: f32,
    /// The best correlation of its shape with that of a clear beat nearby.
    pub correlation: f32,
    /// The mean of those correlations.
    pub typicality: f32,
    /// Whether it is tall and has no much taller neighbour.
    pub clear: bool,
    /// In a run of large waves that repeat fast and evenly, the ticks from one to the next.
    pub cycle: Option<f32>,
}

/// Every peak of the mixture that is not negligible, in order of time.
pub fn find(leads: &[Lead], mixture: &Mixture) -> Vec<Candidate> {
    let envelope = &mixture.envelope;
    let mut ticks: Vec<usize> = peaks(envelope, LOWEST).collect();
    // A beat as round as a sine leaves no mark on the envelope.
    let is_apart = |&tick: &usize| {
        ticks
            .get(ticks.partition_point(|&other| other + SWING_REACH < tick))
            .is_none_or(|&next| next > tick + SWING_REACH)
    };
    let round: Vec<usize> = peaks(&mixture.bulk, waves::BULKY).filter(is_apart).collect();
    ticks.extend(round);
    ticks.sort();
    let mut found: Vec<Candidate> = ticks
        .into_iter()
        .map(|tick| Candidate {
            tick,
            peak: tick as f64,
            height: envelope[tick].max(LOWEST),
            floor: mixture.floor[tick / BLOCK],
            correlation: 0.0,
            typicality: 0.0,
            clear: false,
            cycle: None,
        })
        .collect();
    let clear = mark_clear(&mut found);
    place_peaks(&mut found, &clear, leads, mixture);
    let builds: Vec<Build> = found.iter().map(|wave| Build::of(wave, leads, mixture)).collect();
    for (qrs, t) in waves::tall_t_waves(&found, &builds, leads, mixture) {
        // The T wave may have set the level, and so made its QRS complex look low.
        found[qrs].height = found[qrs].height.max(found[t].height);
        found[t].height = 0.0;
    }
    let (mut found, builds): (Vec<Candidate>, Vec<Build>) =
        found.into_iter().zip(builds).filter(|(wave, _)| wave.height > 0.0).unzip();
    let (clear, shapes) = (mark_clear(&mut found), Shapes::new(&found, leads, mixture));
    for (index, candidate) in found.iter_mut().enumerate() {
        (candidate.correlation, candidate.typicality) =
            shapes.compare(index, clear_near(&clear, index));
    }
    waves::mark_runs(&mut found, &builds, &shapes);
    waves::raise_lone_beats(&mut found, &builds);
    // Those beats count towards the local RR too, or in bigeminy each would seem far too early.
    mark_clear(&mut found);
    found
}

/// The clear candidates nearest to candidate `index`, itself included if it is one.
fn clear_near(clear: &[usize], index: usize) -> &[usize] {
    &clear[around(clear.partition_point(|&other| other < index), NEIGHBOURS, clear.len())]
}

/// Moves each peak to the wave's largest swing, in the first lead that shows the beat well.
///
/// Where R and S are about equal, the direction of the beats around decides, so that intervals do
/// not jump by the distance between the two.
fn place_peaks(found: &mut [Candidate], clear: &[usize], leads: &[Lead], mixture: &Mixture) {
    let swings: Vec<Vec<Swing>> = leads
        .iter()
        .map(|lead| found.iter().map(|candidate| Swing::near(&lead.wave, candidate.tick)).collect())
        .collect();
    for (index, candidate) in found.iter_mut().enumerate() {
        let part = |lead: usize| {
            mixture.gains[lead][candidate.tick / BLOCK] * leads[lead].envelope[candidate.tick]
        };
        let enough = FAIR_PART * candidate.height / leads.len() as f32;
        let shows =
            |&lead: &usize| part(lead) >= enough && mixture.has_say(lead, candidate.tick / BLOCK);
        let lead = (0..leads.len()).find(shows).unwrap_or(0);
        let (wave, swings) = (&leads[lead].wave, &swings[lead]);
        let upward = |swing: &Swing| wave[swing.top] + wave[swing.bottom];
        let usual: f32 =
            clear_near(clear, index).iter().map(|&other| upward(&swings[other]).signum()).sum();
        let favour = if usual >= 0.0 { USUAL_DIRECTION } else { 1.0 / USUAL_DIRECTION };
        let Swing { top, bottom } = swings[index];
        candidate.peak =
            vertex(wave, if favour * wave[top] >= -wave[bottom] { top } else { bottom });
    }
}

/// The ticks at which a QRS complex is highest and lowest.
#[derive(Clone, Copy)]
struct Swing {
    top: usize,
    bottom: usize,
}

impl Swing {
    fn near(wave: &[f32], centre: usize) -> Self {
        let mut swing = Self { top: centre, bottom: centre };
        for tick in around(centre, SWING_REACH, wave.len()) {
            if wave[tick] > wave[swing.top] {
                swing.top = tick;
            } else if wave[tick] < wave[swing.bottom] {
                swing.bottom = tick;
            }
        }
        swing
    }
}

/// The turning point of the parabola through `tick` and its neighbours.
fn vertex(wave: &[f32], tick: usize) -> f64 {
    let &[before, at, after] = &wave[around(tick, 1, wave.len())] else { return tick as f64 };
    let shift = 0.5 * (before - after) / (before - 2.0 * at + after);
    tick as f64 + if shift.abs() <= 0.5 { f64::from(shift) } else { 0.0 }
}

/// The ticks at which `values` are above `lowest`, and highest within [`REACH`].
fn peaks(values: &[f32], lowest: f32) -> impl Iterator<Item = usize> {
    let is_highest = |tick: usize, reach: usize| {
        let near = around(tick, reach, values.len());
        values[tick + 1..near.end].iter().all(|&x| x <= values[tick])
            && values[near.start..tick].iter().rev().all(|&x| x < values[tick])
    };
    (0..values.len()).filter(move |&tick| {
        values[tick] > lowest && is_highest(tick, 1) && is_highest(tick, REACH)
    })
}

/// Marks the candidates that are tall and have no much taller neighbour, and returns their indices.
fn mark_clear(found: &mut [Candidate]) -> Vec<usize> {
    let is_clear = |&index: &usize| {
        let Candidate { tick, height, .. } = found[index];
        let near = |other: &&Candidate| other.tick.abs_diff(tick) <= CLEAR_REACH;
        let before = found[..index].iter().rev().take_while(near);
        // In a tachycardia the next beat is as near as a T wave, but about as tall as this one.
        let share =
            |other: &Candidate| if other.tick.abs_diff(tick) <= REFRACTORY { 1.0 } else { RIVAL };
        height > LOWEST_CLEAR
            && before
                .chain(found[index + 1..].iter().take_while(near))
                .all(|other| share(other) * other.height <= height)
    };
    let clear: Vec<usize> = (0..found.len()).filter(is_clear).collect();
    found.iter_mut().for_each(|candidate| candidate.clear = false);
    clear.iter().for_each(|&index| found[index].clear = true);
    clear
}

/// Each candidate's shape on each lead, with the lead's share of the mixture there.
pub struct Shapes(Vec<Vec<(Shape, f32)>>);

impl Shapes {
    fn new(found: &[Candidate], leads: &[Lead], mixture: &Mixture) -> Self {
        let of_lead = |(lead, shares): (&Lead, &Vec<f32>)| {
            found.iter().map(|c| (shape(&lead.wave, c.peak), shares[c.tick / BLOCK])).collect()
        };
        Self(leads.iter().zip(&mixture.shares).map(of_lead).collect())
    }

    /// The correlation of two candidates' shapes, over all leads.
    pub fn correlation(&self, one: usize, other: usize) -> f32 {
        self.0.iter().map(|lead| lead[one].1 * dot(&lead[one].0, &lead[other].0)).sum()
    }

    /// The same for the best match among `others` on each lead, and for their mean.
    fn compare(&self, one: usize, others: &[usize]) -> (f32, f32) {
        let (mut best, mut mean) = (0.0, 0.0);
        for lead in &self.0 {
            let (shape, share) = &lead[one];
            let others = others.iter().filter(|&&other| other != one);
            let (highest, sum, count) = others
                .map(|&other| dot(shape, &lead[other].0))
                .fold((0.0f32, 0.0, 0.0f32), |(high, sum, n), x| (high.max(x), sum + x, n + 1.0));
            best += share * highest;
            mean += share * sum / count.max(1.0);
        }
        (best, mean)
    }
}

type Shape = [f32; SHAPE_TICKS];

/// The wave around `peak`, scaled to a length of 1.
fn shape(wave: &[f32], peak: f64) -> Shape {
    let near: [f32; SHAPE_TICKS + 1] = window(wave, peak as isize - SHAPE_LEAD_IN as isize);
    let fraction = peak.fract() as f32;
    let shape: Shape = std::array::from_fn(|i| near[i] + fraction * (near[i + 1] - near[i]));
    let scale = dot(&shape, &shape).sqrt().max(f32::MIN_POSITIVE).recip();
    shape.map(|x| x * scale)
}

pub fn dot<const N: usize>(a: &[f32; N], b: &[f32; N]) -> f32 {
    const { assert!(N.is_multiple_of(8)) };
    // Separate sums let the compiler use vector instructions.
    let mut sums = [0.0; 8];
    for (a, b) in a.chunks_exact(8).zip(b.chunks_exact(8)) {
        (0..8).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum()
}
