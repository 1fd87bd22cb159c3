//! One trained node: its coincidences, their groups, and its upward message.

use super::codebook::{Codebook, TILE};
use super::keying::Bytes;
use super::memory::{Input, Memory};
use super::propagation::{Membership, Propagator, Rule};
use super::short_patches::ShortPatches;
use crate::simd::{Backend, Floats, Simd, Words, lane_sums, vectorised};
use crate::{Result, Rows, ensure};

/// A likelihood falls by a factor of e over this many spreads of squared distance. Empirical.
pub(super) const LIKELIHOOD_SPREADS: f32 = 0.85;
/// Beyond the first spread, a message fades by a factor of e over this many more. Empirical.
const FADING_SPREADS: f32 = 2.0;

/// Patches have length 1 at most, and are matched as bytes: zero is this byte,
pub(super) const BYTE_ZERO: f32 = 128.0;
/// and 1 is this many more.
pub(super) const BYTE_UNIT: f32 = 127.0;
/// The largest squared distance between two patches of length 1.
pub(super) const FARTHEST: f32 = 4.0;
/// A patch whose squared length is well below this is even, and has no shape.
pub(super) const EVEN: f32 = 1e-3;

#[derive(Debug, Clone)]
pub(crate) struct Node {
    pub memory: Memory,
    /// Each coincidence's share of its group's activity.
    frequencies: Vec<f32>,
    matcher: Matcher,
    /// A faster way to the same beliefs, where it applies.
    pub short_patches: Option<ShortPatches>,
}

#[derive(Debug, Clone)]
enum Matcher {
    /// At the bottom, a likelihood is Gaussian in the distance.
    Distance(Codebook<Bytes>, Membership),
    /// Above, it is the product of the children's messages.
    Product(Propagator),
}

impl Node {
    pub fn new(memory: Memory, input: Input, groups: usize, rule: Rule) -> Result<Self> {
        let known = memory.groups.iter().all(|&group| (group as usize) < groups);
        ensure!(known, "a coincidence is in a group that its level lacks");
        let membership = Membership::exclusive(&memory.groups, groups, rule);
        let mut short_patches = None;
        let matcher = match input {
            Input::Patch { width } => {
                let bytes: Vec<u8> = memory.coincidences.iter().copied().map(as_byte).collect();
                let bytes = Rows::new(&bytes, width)?;
                if rule == Rule::Max {
                    short_patches = vectorised!(Backend::current(), |s| ShortPatches::new(
                        s, &memory, width, groups
                    ));
                }
                let codebook = vectorised!(Backend::current(), |s| Codebook::new(s, Bytes, bytes));
                Matcher::Distance(codebook, membership)
            }
            Input::Messages { children, values } => {
                let messages = memory.coincidences.chunks_exact(values).zip((0..children).cycle());
                let factors =
                    messages.map(|(message, child)| (child * values + strongest(message)) as u32);
                Matcher::Product(Propagator::with_factors(factors.collect(), children, membership))
            }
        };
        let rows = memory.adjacency.chunks(memory.groups.len().max(1));
        let activity: Vec<f32> = rows.map(|row| row.iter().sum::<f32>().max(1.0)).collect();
        let mut totals = vec![0.0; groups];
        memory
            .groups
            .iter()
            .zip(&activity)
            .for_each(|(&group, count)| totals[group as usize] += count);
        let frequencies = memory
            .groups
            .iter()
            .zip(activity)
            .map(|(&group, count)| count / totals[group as usize])
            .collect();
        Ok(Self { memory, frequencies, matcher, short_patches })
    }

    /// Writes the likelihood of each coincidence of a bottom node.
    #[inline(always)]
    pub fn likelihoods<S: Simd>(
        &self,
        s: S,
        patches: &mut [Floats],
        likelihoods: &mut Vec<Floats>,
    ) {
        if let Matcher::Distance(codebook, _) = &self.matcher {
            closeness(s, codebook, patches, likelihoods);
            likelihoods.truncate(self.memory.groups.len());
            to_likelihoods(s, likelihoods, precision(&self.memory));
        }
    }

    /// Writes the belief in each group for `lanes` patterns. `scores` is scratch space.
    ///
    /// Beliefs sum to 1 for a familiar pattern. They fade for an unfamiliar one: what is left is
    /// flat and so, like a blank, it is evidence of nothing.
    #[inline(always)]
    pub fn believe<S: Simd>(
        &self,
        s: S,
        patterns: &mut [Floats],
        lanes: usize,
        scores: &mut Vec<Floats>,
        beliefs: &mut [Floats],
    ) {
        let (codebook, membership) = match &self.matcher {
            Matcher::Distance(codebook, membership) => (codebook, membership),
            Matcher::Product(propagator) => {
                return propagator.believe(s, patterns, lanes, scores, beliefs);
            }
        };
        closeness(s, codebook, patterns, scores);
        let scores = &mut scores[..self.memory.groups.len()];
        let precision = precision(&self.memory);
        let closest;
        if membership.rule == Rule::Max {
            // The likeliest coincidence of a group is its closest, which spares most exponentials.
            membership.gather(s, scores, beliefs);
            closest = to_likelihoods(s, beliefs, precision);
        } else {
            closest = to_likelihoods(s, scores, precision);
            membership.gather(s, scores, beliefs);
        }
        let total = lane_sums(s, beliefs);
        let scale = s.div(familiarity(s, closest, precision), s.max(total, s.splat(1.0)));
        for belief in beliefs {
            *belief = s.floats(s.mul(s.load(belief), scale));
        }
    }

    /// The probability of each coincidence, given a prior over groups and perhaps some evidence.
    pub fn posterior(&self, prior: &[f32], likelihoods: Option<&[f32]>) -> Vec<f32> {
        let (groups, frequencies) = (&self.memory.groups, &self.frequencies);
        // Evidence can overrule the prior, so no group is ruled out when there is some.
        let open_mind = if likelihoods.is_some() {
            prior.iter().sum::<f32>() / prior.len() as f32 + 1e-9
        } else {
            0.0
        };
        let joint = |index: usize| {
            (prior[groups[index] as usize] + open_mind)
                * likelihoods.map_or(frequencies[index], |given| given[index])
        };
        let mut posterior: Vec<f32> = (0..groups.len()).map(joint).collect();
        let total = posterior.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        posterior.iter_mut().for_each(|probability| *probability /= total);
        posterior
    }
}

pub(super) fn as_byte(value: f32) -> u8 {
    value.mul_add(BYTE_UNIT, BYTE_ZERO).round() as u8
}

/// Exact repeats have no spread at all, so it has a floor.
#[inline(always)]
pub(super) fn precision(memory: &Memory) -> f32 {
    1.0 / memory.spread.max(0.03)
}

/// From 1 for a patch that is near its `closest` coincidence, down to 0.
#[inline(always)]
pub(super) fn familiarity<S: Simd>(s: S, closest: S::F, precision: f32) -> S::F {
    let spreads = s.mul(s.sub(s.splat(FARTHEST), closest), s.splat(precision));
    let excess = s.max(s.sub(spreads, s.splat(1.0)), s.splat(0.0));
    s.exp(s.mul(excess, s.splat(-1.0 / FADING_SPREADS)))
}

/// Writes [`FARTHEST`] less the squared distance from each patch to each coincidence.
#[inline(always)]
fn closeness<S: Simd>(
    s: S,
    codebook: &Codebook<Bytes>,
    patches: &mut [Floats],
    closeness: &mut Vec<Floats>,
) {
    let squares = keep_shape_only(s, patches);
    let bits = s.splat_word(32 / S::BYTES_PER_WORD as i32);
    for word in 0..codebook.words() {
        let mut packed = s.splat_word(0);
        for values in patches[word * S::BYTES_PER_WORD..].iter().take(S::BYTES_PER_WORD).rev() {
            let bytes = s.round(s.mul_add(s.load(values), s.splat(BYTE_UNIT), s.splat(BYTE_ZERO)));
            packed = s.add_words(s.shift_left(packed, bits), bytes);
        }
        patches[word] = s.floats(s.as_float(packed));
    }
    // A key is the squared distance in bytes, less the patch's squared length, plus a constant.
    let constant = s.splat_word((patches.len() as f32 * BYTE_ZERO * BYTE_ZERO) as i32);
    let (scale, offset) = (s.splat(BYTE_UNIT.powi(-2)), s.sub(s.splat(FARTHEST), squares));
    let words = &bytemuck::cast_slice::<_, Words>(patches).as_chunks::<1>().0[..codebook.words()];
    closeness.resize(codebook.tiles() * TILE, Floats::default());
    for (tile, closeness) in closeness.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
        let keys = codebook.keys(s, tile, words, &[Words::default()]);
        for place in 0..TILE {
            closeness[place] = s.floats(s.mul_add(
                s.to_float(s.sub_words(constant, keys[place][0])),
                scale,
                offset,
            ));
        }
    }
}

/// Turns closeness into a Gaussian likelihood, 1 at the closest, and returns that closeness.
#[inline(always)]
fn to_likelihoods<S: Simd>(s: S, scores: &mut [Floats], precision: f32) -> S::F {
    let mut closest = s.splat(0.0);
    for score in &*scores {
        closest = s.max(closest, s.load(score));
    }
    let sharpness = s.splat(precision / LIKELIHOOD_SPREADS);
    for score in scores {
        *score = s.floats(s.exp(s.mul(s.sub(s.load(score), closest), sharpness)));
    }
    closest
}

/// Removes the level and contrast of patches, a patch a lane, and returns their squared lengths.
///
/// These are 1, but for a patch that is almost even, which stays near the origin.
#[inline(always)]
pub(crate) fn keep_shape_only<S: Simd>(s: S, patches: &mut [Floats]) -> S::F {
    let sum = lane_sums(s, patches);
    let mean = s.mul(sum, s.splat(1.0 / patches.len() as f32));
    let mut squares = s.splat(0.0);
    for values in &*patches {
        let centred = s.sub(s.load(values), mean);
        squares = s.mul_add(centred, centred, squares);
    }
    let scale = s.div(s.splat(1.0), s.sqrt(s.add(squares, s.splat(EVEN))));
    for values in patches {
        *values = s.floats(s.mul(s.sub(s.load(values), mean), scale));
    }
    s.mul(squares, s.mul(scale, scale))
}

/// The index of the largest value; the first, if several are.
pub(crate) fn strongest(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}
