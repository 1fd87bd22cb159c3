//! What sets a heartbeat apart from the bumps, steps and spikes that an electrode makes.

use super::candidates::Candidate;
use super::lead::Lead;
use super::series::{Series, in_lanes, lane_dot, lane_extremes, shift, to_bends, vector};
use super::ticks;
use crate::simd::{LANES, Simd};

/// A QRS complex lies within this many ticks of its envelope's peak.
const QRS_REACH: usize = ticks(0.064);
/// A beat's twin is sought among this many on each side.
const TWIN_REACH: usize = 4;
const BENDS_TICKS: usize = ticks(0.192);

/// How a beat looks on one lead. Each is the logarithm of a ratio, and lower for a heartbeat.
#[derive(Clone, Copy)]
pub struct Traits {
    /// How far its bends are from those of the most similar beat nearby, size included.
    pub novelty: f32,
    /// The wave just before it, against its own.
    pub stir: f32,
    /// How far the baseline has moved since the beat before, or moves until the next.
    pub wander: f32,
    /// Its steepest slope one way against that the other way: a step does not come back.
    pub lopsidedness: f32,
    /// Its bends against its wave: a spike is narrower than any QRS complex.
    pub sharpness: f32,
}

/// The traits of each of `beats` on `lead`.
#[inline(always)]
pub fn measure<S: Simd>(s: S, beats: &[Candidate], lead: &Lead) -> Vec<Traits> {
    let bends = Bends::of(s, beats, &lead.wave);
    let (novelty, moved) = (bends.novelty(s), baseline_moves(beats, lead));
    let tiny = s.splat(f32::MIN_POSITIVE);
    let mut traits = Vec::with_capacity(beats.len());
    for (number, beats) in beats.chunks(LANES).enumerate() {
        let (first, ticks) = (number * LANES, in_lanes(beats, |beat| beat.tick));
        let wave: [S::F; 4 * QRS_REACH] = lead.wave.windows(s, &ticks, 3 * QRS_REACH);
        let (before, during) = wave.split_at(2 * QRS_REACH);
        let before = s.add(lane_dot(s, before, before), tiny);
        let during = s.add(lane_dot(s, during, during), tiny);
        // The envelope of a wide complex may peak at either end of it.
        let mut slopes: [S::F; 4 * QRS_REACH + 1] = lead.trace.windows(s, &ticks, 2 * QRS_REACH);
        for i in 0..4 * QRS_REACH {
            slopes[i] = s.sub(slopes[i + 1], slopes[i]);
        }
        let (down, up) = lane_extremes(s, &slopes[..4 * QRS_REACH]);
        let (down, up) = (s.max(s.sub(s.splat(0.0), down), tiny), s.max(up, tiny));
        let stir = s.div(before, during);
        let sharpness = s.div(vector(s, bends.powers.onward(first, 0)), during);
        let (least, most) = (s.splat(0.01), s.splat(4.0));
        let ratios = [
            s.add(vector(s, novelty.onward(first, 0)), s.splat(0.01)),
            s.sqrt(s.min(s.max(stir, least), most)),
            s.add(vector(s, moved.onward(first, 0)), s.splat(0.1)),
            s.min(s.div(s.max(up, down), s.min(up, down)), s.splat(20.0)),
            s.sqrt(s.min(s.max(sharpness, least), most)),
        ];
        let mut logs = [[0.0; LANES]; 5];
        for (logs, ratios) in logs.iter_mut().zip(ratios) {
            *logs = s.floats(s.ln(ratios)).0;
        }
        traits.extend((0..beats.len()).map(|lane| {
            let [novelty, stir, wander, lopsidedness, sharpness] =
                logs.each_ref().map(|all| all[lane]);
            Traits { novelty, stir, wander, lopsidedness, sharpness }
        }));
    }
    traits
}

/// For each beat, the baseline's lesser move to a neighbour's, against the beat's envelope.
fn baseline_moves(beats: &[Candidate], lead: &Lead) -> Series {
    let (trace, envelope) = (&lead.trace[..], &lead.envelope[..]);
    let baseline = |beat: &Candidate| trace[beat.tick.saturating_sub(ticks(0.088))];
    let (mut moves, mut before) = (Series::zeros(beats.len()), f32::INFINITY);
    for (index, (least, beat)) in moves.iter_mut().zip(beats).enumerate() {
        let after = beats
            .get(index + 1)
            .map_or(f32::INFINITY, |next| (baseline(next) - baseline(beat)).abs());
        (*least, before) = ((before.min(after) / envelope[beat.tick]).min(9.0), after);
    }
    moves
}

/// The wave's second differences around each beat's peak. Slow artefacts hardly change them.
struct Bends {
    /// For each tick around the peak, a value for each beat.
    ticks: [Series; BENDS_TICKS],
    /// For each beat, the sum of their squares.
    powers: Series,
}

impl Bends {
    #[inline(always)]
    fn of<S: Simd>(s: S, beats: &[Candidate], wave: &Series) -> Self {
        let zeros = || Series::zeros(beats.len());
        let mut all = Self { ticks: std::array::from_fn(|_| zeros()), powers: zeros() };
        for (number, beats) in beats.chunks(LANES).enumerate() {
            let (wholes, fractions) = Candidate::peaks(beats);
            let mut near: [S::F; BENDS_TICKS + 3] = wave.windows(s, &wholes, BENDS_TICKS / 2);
            let bends = shift(s, to_bends(s, &mut near), s.load(&fractions));
            let powers = s.add(lane_dot(s, bends, bends), s.splat(f32::MIN_POSITIVE));
            all.powers.vectors_mut()[number] = s.floats(powers);
            for (series, &bends) in all.ticks.iter_mut().zip(&*bends) {
                series.vectors_mut()[number] = s.floats(bends);
            }
        }
        // Beyond the last beat nothing bends, so nothing there is a twin.
        all.ticks.iter_mut().for_each(Series::clear_end);
        all
    }

    /// For each beat, from 0 to 1, how unlike it is to the most similar one nearby.
    #[inline(always)]
    fn novelty<S: Simd>(&self, s: S) -> Series {
        let mut novelty = Series::zeros(self.powers.len());
        for (number, novelty) in novelty.vectors_mut().iter_mut().enumerate() {
            let mut products = [s.splat(0.0); 2 * TWIN_REACH + 1];
            for series in &self.ticks {
                let near = &series.onward(number * LANES, TWIN_REACH)[..LANES + 2 * TWIN_REACH];
                for (other, product) in products.iter_mut().enumerate() {
                    *product = s.add(
                        *product,
                        s.mul(vector(s, &near[TWIN_REACH..]), vector(s, &near[other..])),
                    );
                }
            }
            let (powers, mut likeness) =
                (self.powers.onward(number * LANES, TWIN_REACH), s.splat(0.0));
            for other in (0..TWIN_REACH).chain(TWIN_REACH + 1..=2 * TWIN_REACH) {
                let both = s.add(vector(s, &powers[TWIN_REACH..]), vector(s, &powers[other..]));
                likeness = s.max(s.div(s.add(products[other], products[other]), both), likeness);
            }
            *novelty = s.floats(s.sub(s.splat(1.0), likeness));
        }
        novelty
    }
}
