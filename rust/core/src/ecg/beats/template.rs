//! The template: the patient's dominant beat, as it drifts.

use super::wave::{LENGTH, QRS, Wave, Waves, Windows};
use crate::by_lane;
use crate::ecg::running::mirrored;
use crate::simd::{Floats, LANES, Simd};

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
}

impl Template {
    /// For each block of the `steady` beats, the median of the late ones in it and around it.
    #[inline(always)]
    pub fn by_block<'a, S: Simd>(
        s: S,
        window: impl Fn(usize) -> &'a Wave,
        steady: &[usize],
        lateness: &[f32],
    ) -> Vec<Self> {
        // A few beats left over at the end must not count as a whole block.
        let blocks = (steady.len() / BLOCK).max(1);
        let beats: Vec<_> =
            mirrored(steady.len(), 0).take(blocks * BLOCK).map(|index| steady[index]).collect();
        let later = |a: usize, b: usize| if lateness[b] > lateness[a] { b } else { a };
        let (mut of_block, mut waves) = (vec![[0.0; LENGTH]; blocks], Vec::new());
        let mut windows = Windows([Floats::default(); LENGTH]);
        let mut winners: Vec<Waves> = vec![windows.0; WINNERS_A_BLOCK];
        for (beats, medians) in beats.chunks(LANES * BLOCK).zip(of_block.chunks_mut(LANES)) {
            for (place, winners) in winners.iter_mut().enumerate() {
                windows.load(by_lane::each(medians.len(), |block| {
                    let rivals = &beats[block * BLOCK + place * RIVALS..][..RIVALS];
                    window(rivals.iter().copied().fold(rivals[0], later))
                }));
                windows.clean(s, winners);
            }
            for (point, middle) in windows.0.iter_mut().enumerate() {
                *middle = median::<S, WINNERS_A_BLOCK>(s, |place| &winners[place][point]);
            }
            by_lane::store(&windows.0, medians.as_flattened_mut(), LENGTH);
        }
        for block in 0..blocks {
            // The blocks at either end count once, or a short run there would become the template.
            let first = block
                .saturating_sub(BLOCKS_A_MEDIAN / 2)
                .min(blocks.saturating_sub(BLOCKS_A_MEDIAN));
            let around: [&Wave; BLOCKS_A_MEDIAN] =
                std::array::from_fn(|i| &of_block[(first + i) % blocks]);
            let mut wave = [0.0; LENGTH];
            for (part, points) in wave.as_chunks_mut().0.iter_mut().enumerate() {
                *points = median::<S, BLOCKS_A_MEDIAN>(s, |i| &around[i].as_chunks().0[part]).0;
            }
            waves.push(wave);
        }
        // Whichever way round its electrodes are, a lead's largest deflection points up.
        let sign = waves.iter().map(skew).sum::<f32>().signum();
        waves.iter().map(|wave| Self::new(wave, sign)).collect()
    }

    fn new(wave: &Wave, sign: f32) -> Self {
        let mean = wave[QRS].iter().sum::<f32>() / QRS.len() as f32;
        let length = wave[QRS].iter().map(|point| (point - mean).powi(2)).sum::<f32>().sqrt();
        let gain = if length > FLAT { sign / length } else { 0.0 };
        Self { gain, held: std::array::from_fn(|i| gain * wave[i.min(LENGTH - 1)]) }
    }
}

/// The median of an odd number of vectors, lane by lane.
#[inline(always)]
fn median<'a, S: Simd, const N: usize>(s: S, vector: impl Fn(usize) -> &'a [f32; LANES]) -> Floats {
    let mut values = [s.splat(0.0); N];
    for (index, value) in values.iter_mut().enumerate() {
        *value = s.load(vector(index));
    }
    for settled in 0..=N / 2 {
        for other in settled + 1..N {
            let (a, b) = (values[settled], values[other]);
            (values[settled], values[other]) = (s.min(a, b), s.max(a, b));
        }
    }
    s.floats(values[N / 2])
}

/// The third moment of the QRS complex about its median.
fn skew(wave: &Wave) -> f32 {
    let mut points = wave[QRS].to_vec();
    points.sort_unstable_by(f32::total_cmp);
    let median = points[QRS.len() / 2].midpoint(points[(QRS.len() - 1) / 2]);
    points.iter().map(|point| (point - median).powi(3)).sum()
}
