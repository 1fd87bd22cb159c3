//! What sets a heartbeat apart from the bumps, steps and spikes that an electrode makes.

use std::array::from_fn;

use super::candidates::{Candidate, dot};
use super::filters::{around, window};
use super::lead::Lead;
use super::ticks;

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
pub fn measure(beats: &[Candidate], lead: &Lead) -> Vec<Traits> {
    let bends: Vec<Bends> = beats.iter().map(|beat| bends(&lead.wave, beat.peak)).collect();
    let powers: Vec<f32> =
        bends.iter().map(|bends| dot(bends, bends) + f32::MIN_POSITIVE).collect();
    let mut novelty = vec![1.0f32; beats.len()];
    for index in 0..beats.len() {
        for other in index.saturating_sub(TWIN_REACH)..index {
            let unlike =
                1.0 - 2.0 * dot(&bends[index], &bends[other]) / (powers[index] + powers[other]);
            novelty[index] = novelty[index].min(unlike);
            novelty[other] = novelty[other].min(unlike);
        }
    }
    let baseline = |index: usize| lead.trace[beats[index].tick.saturating_sub(ticks(0.088))];
    let of_beat = |(index, beat): (usize, &Candidate)| {
        let start = beat.tick as isize - QRS_REACH as isize;
        let power = |start: isize| {
            let wave: [f32; 2 * QRS_REACH] = window(&lead.wave, start);
            dot(&wave, &wave) + f32::MIN_POSITIVE
        };
        let (before, during) = (power(start - 2 * QRS_REACH as isize), power(start));
        // The envelope of a wide complex may peak at either end of it.
        let trace: [f32; 4 * QRS_REACH + 1] = window(&lead.trace, start - QRS_REACH as isize);
        let slopes = trace.windows(2).map(|pair| pair[1] - pair[0]);
        let (up, down) = slopes
            .fold((f32::MIN_POSITIVE, f32::MIN_POSITIVE), |(up, down), slope| {
                (up.max(slope), down.max(-slope))
            });
        let moved = around(index, 1, beats.len())
            .filter(|&other| other != index)
            .map(|other| (baseline(other) - baseline(index)).abs() / lead.envelope[beat.tick])
            .fold(9.0, f32::min);
        Traits {
            novelty: (novelty[index] + 0.01).ln(),
            stir: 0.5 * (before / during).clamp(0.01, 4.0).ln(),
            wander: (moved + 0.1).ln(),
            lopsidedness: (up / down).max(down / up).min(20.0).ln(),
            sharpness: 0.5 * (powers[index] / during).clamp(0.01, 4.0).ln(),
        }
    };
    beats.iter().enumerate().map(of_beat).collect()
}

type Bends = [f32; BENDS_TICKS];

/// The wave's second differences around `peak`. Slow artefacts hardly change them.
fn bends(wave: &[f32], peak: f64) -> Bends {
    let near: [f32; BENDS_TICKS + 3] = window(wave, peak as isize - BENDS_TICKS as isize / 2);
    let (bend, fraction) =
        (|i: usize| near[i] - 2.0 * near[i + 1] + near[i + 2], peak.fract() as f32);
    from_fn(|i| bend(i) + fraction * (bend(i + 1) - bend(i)))
}
