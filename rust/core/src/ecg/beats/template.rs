//! The template: the patient's dominant beat, as it drifts.

use super::wave::{LENGTH, QRS, Wave, energy};
use crate::ecg::running::mirrored;
use crate::simd::Simd;

/// The latest of this many beats in a row is seldom ectopic, even where most beats are.
const RIVALS: usize = 4;
/// With [`RIVALS`], this makes a block 60 beats, or about a minute.
const WINNERS_A_BLOCK: usize = 15;
/// The steady beats that share one template.
pub(super) const BLOCK: usize = RIVALS * WINNERS_A_BLOCK;
/// So a template follows about five minutes of the recording.
const BLOCKS_A_MEDIAN: usize = 5;
/// Millivolts. A lead whose template has a smaller QRS complex is flat: this is far below any
/// recorder's resolution.
const FLAT: f32 = 1e-5;

/// One lead's template during one block.
pub(super) struct Template {
    /// What gives the QRS complex a length of 1 and points it up; 0 if the lead is flat.
    pub gain: f32,
    /// The beat times `gain`. Its last value is held for as long again.
    pub held: [f32; 2 * LENGTH],
    pub slope: Wave,
}

impl Template {
    /// For each block of the `steady` beats, the median of the late ones in it and around it.
    #[inline(always)]
    pub fn by_block<S: Simd>(
        s: S,
        beat: impl Fn(usize) -> Wave,
        steady: &[usize],
        lateness: &[f32],
    ) -> Vec<Self> {
        // A few beats left over at the end must not count as a whole block.
        let blocks = (steady.len() / BLOCK).max(1);
        let mut beats = mirrored(steady.len(), 0).map(|index| steady[index]);
        let (mut of_block, mut waves) = (Vec::new(), Vec::new());
        for _ in 0..blocks {
            let mut winners = [[0.0; LENGTH]; WINNERS_A_BLOCK];
            for winner in &mut winners {
                let later = |a: usize, b: usize| if lateness[b] > lateness[a] { b } else { a };
                *winner = beat(beats.by_ref().take(RIVALS).reduce(later).unwrap_or_default());
            }
            of_block.push(median(s, winners));
        }
        for block in 0..blocks {
            // The blocks at either end count once, or a short run there would become the template.
            let first = block
                .saturating_sub(BLOCKS_A_MEDIAN / 2)
                .min(blocks.saturating_sub(BLOCKS_A_MEDIAN));
            waves.push(median::<S, BLOCKS_A_MEDIAN>(
                s,
                std::array::from_fn(|i| of_block[(first + i) % blocks]),
            ));
        }
        // Whichever way round its electrodes are, a lead's largest deflection points up.
        let sign = waves.iter().map(skew).sum::<f32>().signum();
        waves.iter().map(|wave| Self::new(wave, sign, energy(s, &QRS.centred(s, wave)))).collect()
    }

    fn new(wave: &Wave, sign: f32, energy: f32) -> Self {
        let gain = if energy.sqrt() > FLAT { sign / energy.sqrt() } else { 0.0 };
        let held: [f32; 2 * LENGTH] = std::array::from_fn(|i| gain * wave[i.min(LENGTH - 1)]);
        let slope = std::array::from_fn(|i| {
            let (before, after) = (i.saturating_sub(1), (i + 1).min(LENGTH - 1));
            (held[after] - held[before]) / (after - before) as f32
        });
        Self { gain, held, slope }
    }

    #[inline(always)]
    pub fn wave(&self) -> &Wave {
        &self.held.as_chunks().0[0]
    }
}

/// The median of an odd number of waves, point by point.
#[inline(always)]
fn median<S: Simd, const N: usize>(s: S, mut waves: [Wave; N]) -> Wave {
    for settled in 0..=N / 2 {
        let (least, others) = waves[settled..].split_at_mut(1);
        for other in others {
            for (a, b) in least[0].as_chunks_mut().0.iter_mut().zip(other.as_chunks_mut().0) {
                let (one, other) = (s.load(a), s.load(b));
                (*a, *b) = (s.floats(s.min(one, other)).0, s.floats(s.max(one, other)).0);
            }
        }
    }
    waves[N / 2]
}

/// The third moment of the QRS complex about its median.
fn skew(wave: &Wave) -> f32 {
    let mut points = QRS.points(wave).to_vec();
    points.sort_unstable_by(f32::total_cmp);
    let median = points[QRS.length / 2].midpoint(points[(QRS.length - 1) / 2]);
    points.iter().map(|point| (point - median).powi(3)).sum()
}
