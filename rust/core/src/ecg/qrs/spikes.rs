//! Single wrong samples, as a bad cable or a lost byte leaves them.

/// A spike stands out from both its neighbours by this many times the steps beside it. Sampled at
/// 100 Hz or more, a QRS complex is too broad for that.
const ISOLATION: f32 = 6.0;
const LOWEST_RATE: f64 = 100.0;
/// Samples that are checked together, since most have no spike among them.
const TILE: usize = 64;

/// Whether the middle one of five samples is a spike.
#[inline(always)]
fn is_spike([a, b, c, d, e]: [f32; 5]) -> bool {
    let beside = (b - a).abs() + (d - b).abs() + (e - d).abs();
    (2.0 * c - b - d).abs() > ISOLATION * beside
}

/// Replaces each spike in one lead by the mean of its neighbours.
pub fn remove(samples: &mut [f32], fs: f64) {
    if fs < LOWEST_RATE {
        return;
    }
    let five = |near: &[f32]| [near[0], near[1], near[2], near[3], near[4]];
    for start in (0..samples.len()).step_by(TILE) {
        let end = samples.len().min(start + TILE + 4);
        let tile = &mut samples[start..end];
        if tile.windows(5).fold(false, |any, near| any | is_spike(five(near))) {
            for at in 2..tile.len() - 2 {
                if is_spike(five(&tile[at - 2..])) {
                    tile[at] = tile[at - 1].midpoint(tile[at + 1]);
                }
            }
        }
    }
}
