//! The message of a bottom node under the max-product rule, for patches that fit in registers.
//!
//! It gives what [`Node::believe`](super::Node::believe) gives. A group's nearest coincidence is
//! found in whole numbers, and several patches go together, so that none waits for the last.

use super::Memory;
use super::inference::{
    BYTE_UNIT, BYTE_ZERO, EVEN, FARTHEST, LIKELIHOOD_SPREADS, as_byte, familiarity, precision,
};
use crate::simd::{Floats, Simd};

/// The most values in a patch.
const LONGEST: usize = 16;
const ZERO: i32 = BYTE_ZERO as i32;
/// Rounding makes no patch longer than this, as bytes.
const ROUNDED_UNIT: f32 = BYTE_UNIT + 2.0;
/// A key is a patch's squared length less its squared distance, as bytes, plus this. It then fits
/// in 16 bits at any distance up to [`FARTHEST`].
const KEY_OFFSET: i32 = 16_000;

/// A node's coincidences, packed for one back end.
#[derive(Debug, Clone)]
pub(crate) struct ShortPatches {
    groups: Vec<Vec<Coincidence>>,
    pub width: usize,
    precision: f32,
}

/// Words to be splatted, in the [short form](Simd::shorten).
#[derive(Debug, Clone, Copy)]
struct Coincidence {
    words: [i32; LONGEST / 2],
    /// Takes the patch's [`ZERO`] out of its product with them.
    start: i32,
    /// With twice that product, this makes the key.
    term: i32,
}

/// What a node makes of some vectors of patches, beside the likelihoods of its groups.
pub(crate) struct Seen<F, const N: usize> {
    /// What turns the likelihoods into beliefs.
    pub scales: [F; N],
    /// The patches' lengths, once their level is taken away.
    pub swings: [F; N],
}

impl Coincidence {
    /// `None` if its products might not fit in 16 bits.
    #[inline(always)]
    fn new<S: Simd>(s: S, values: &[f32]) -> Option<Self> {
        let values: [i32; LONGEST] =
            std::array::from_fn(|i| values.get(i).map_or(0, |&v| i32::from(as_byte(v)) - ZERO));
        let length = |values: &[i32]| (values.iter().map(|v| v * v).sum::<i32>() as f32).sqrt();
        let fits = |pair: [i32; 2]| {
            BYTE_ZERO * (pair[0] + pair[1]).abs() as f32 + ROUNDED_UNIT * length(&pair)
                <= f32::from(i16::MAX)
        };
        let pairs = (0..LONGEST / 2).map(|word| [0, 1].map(|part| values[place(2, word, part)]));
        if length(&values) > ROUNDED_UNIT
            || (S::BYTES_PER_SHORT == 2 && !pairs.into_iter().all(fits))
        {
            return None;
        }
        let (bits, mut words) = (32 / S::BYTES_PER_SHORT, [0; LONGEST / 2]);
        for (word, packed) in words.iter_mut().enumerate().take(LONGEST / S::BYTES_PER_SHORT) {
            for part in 0..S::BYTES_PER_SHORT {
                let value = values[place(S::BYTES_PER_SHORT, word, part)];
                *packed |= (value & ((1 << bits) - 1)) << (part * bits);
            }
            *packed = s.words(s.for_dot_short(s.splat_word(*packed)))[0];
        }
        let start = s.shorten(s.splat_word(-ZERO * values.iter().sum::<i32>()));
        let term = s.shorten(s.splat_word(KEY_OFFSET - values.iter().map(|v| v * v).sum::<i32>()));
        Some(Self { words, start: s.words(start)[0], term: s.words(term)[0] })
    }
}

/// Which value of a patch is in a `part` of a `word`, if a word has so many `parts`.
///
/// Those of a word lie apart, since neighbours are often both large.
#[inline(always)]
const fn place(parts: usize, word: usize, part: usize) -> usize {
    let words = LONGEST / 2 / parts;
    word / words * LONGEST / 2 + word % words + part * words
}

impl ShortPatches {
    /// The widths for which [`Self::believe`] can be compiled.
    pub const WIDTHS: [usize; 2] = [LONGEST / 2, LONGEST];

    /// For coincidences of this `width` in `count` groups, unless some do not suit it.
    #[inline(always)]
    pub(super) fn new<S: Simd>(s: S, memory: &Memory, width: usize, count: usize) -> Option<Self> {
        let mut groups = (width <= LONGEST).then(|| vec![Vec::new(); count])?;
        for (values, &group) in memory.coincidences.chunks_exact(width).zip(&memory.groups) {
            groups[group as usize].push(Coincidence::new(s, values)?);
        }
        Some(Self { groups, width, precision: precision(memory) })
    }

    /// Writes each group's likelihood for `patches` times `gain`, which have a patch a lane.
    ///
    /// They are filled up with zeros to `WIDTH`.
    #[inline(always)]
    pub fn believe<S: Simd, const WIDTH: usize, const N: usize>(
        &self,
        s: S,
        patches: [&[Floats]; N],
        gain: f32,
        likelihoods: &mut [[Floats; N]],
    ) -> Seen<S::F, N> {
        let (zero, lowest) = (s.splat(0.0), s.shorten(s.splat_word(i16::MIN.into())));
        let (mut words, mut offsets, mut swings) =
            ([[lowest; LONGEST / 2]; N], [zero; N], [zero; N]);
        for n in 0..N {
            (words[n], offsets[n], swings[n]) = self.pack::<S, WIDTH>(s, patches[n], gain);
        }
        let mut highest = [lowest; N];
        for (members, keys) in self.groups.iter().zip(&mut *likelihoods) {
            let mut best = [lowest; N];
            for member in members {
                let mut products = [s.splat_word(member.start); N];
                for (word, &theirs) in member.words[..WIDTH / S::BYTES_PER_SHORT].iter().enumerate()
                {
                    let theirs = s.splat_word(theirs);
                    for n in 0..N {
                        products[n] = s.dot_short(products[n], words[n][word], theirs);
                    }
                }
                for n in 0..N {
                    let half = s.add_short(products[n], s.splat_word(member.term));
                    best[n] = s.max_short(best[n], s.add_short(half, products[n]));
                }
            }
            for n in 0..N {
                keys[n] = s.floats(s.to_float(s.lengthen(best[n])));
                highest[n] = s.max_short(highest[n], best[n]);
            }
        }
        let sharpness = std::f32::consts::LOG2_E * self.precision / LIKELIHOOD_SPREADS;
        let (unit, mut scales) = (BYTE_UNIT.powi(-2), [zero; N]);
        for n in 0..N {
            let highest = s.to_float(s.lengthen(highest[n]));
            let closest = s.max(s.mul_add(highest, s.splat(unit), offsets[n]), zero);
            // Nothing is further off than `FARTHEST`, and slow subnormal numbers are kept clear of.
            let least = s.max(s.mul(closest, s.splat(-sharpness)), s.splat(-86.0));
            let (offset, mut total) = (s.mul(highest, s.splat(-sharpness * unit)), zero);
            for group in &mut *likelihoods {
                let power = s.mul_add(s.load(&group[n]), s.splat(sharpness * unit), offset);
                let likelihood = s.exp2(s.max(power, least));
                (group[n], total) = (s.floats(likelihood), s.add(total, likelihood));
            }
            scales[n] = s.div(familiarity(s, closest, self.precision), total);
        }
        Seen { scales, swings }
    }

    /// A patch's shape as words, its closeness to a coincidence whose key is 0, and its swing.
    #[inline(always)]
    fn pack<S: Simd, const WIDTH: usize>(
        &self,
        s: S,
        patch: &[Floats],
        gain: f32,
    ) -> ([S::I; LONGEST / 2], S::F, S::F) {
        let (patch, zero) = (&patch[..self.width], s.splat(0.0));
        let (mut sum, mut squares, mut centred) = (zero, zero, [zero; WIDTH]);
        // From the first value, so that a large offset costs no digits, and a flat patch stays flat.
        for i in 1..WIDTH {
            if i < patch.len() {
                centred[i] = s.mul(s.sub(s.load(&patch[i]), s.load(&patch[0])), s.splat(gain));
                sum = s.add(sum, centred[i]);
            }
        }
        let mean = s.mul(sum, s.splat(1.0 / self.width as f32));
        for (i, value) in centred.iter_mut().enumerate() {
            if i < patch.len() {
                *value = s.sub(*value, mean);
                squares = s.mul_add(*value, *value, squares);
            }
        }
        let scale = s.div(s.splat(1.0), s.sqrt(s.add(squares, s.splat(EVEN))));
        let (mut words, bits) =
            ([s.splat_word(0); LONGEST / 2], s.splat_word(32 / S::BYTES_PER_SHORT as i32));
        for (word, packed) in words.iter_mut().enumerate().take(WIDTH / S::BYTES_PER_SHORT) {
            for part in (0..S::BYTES_PER_SHORT).rev() {
                let value = s.mul(centred[place(S::BYTES_PER_SHORT, word, part)], scale);
                let byte = s.round(s.mul_add(value, s.splat(BYTE_UNIT), s.splat(BYTE_ZERO)));
                *packed = s.add_words(s.shift_left(*packed, bits), byte);
            }
            *packed = s.shorten(s.for_dot_short(*packed));
        }
        let at_zero = s.splat(FARTHEST - KEY_OFFSET as f32 * BYTE_UNIT.powi(-2));
        (words, s.sub(at_zero, s.mul(squares, s.mul(scale, scale))), s.sqrt(squares))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::{LONGEST, ShortPatches};
    use crate::node::{Input, Memory, Node, Rule};
    use crate::simd::{Backend, Floats, LANES, Simd, vectorised};
    use crate::testing::seeded;

    fn memory(coincidences: Vec<f32>, groups: Vec<u32>, spread: f32) -> Memory {
        let adjacency = vec![1.0; groups.len().pow(2)];
        Memory { coincidences, groups, adjacency, spread, ..Memory::default() }
    }

    #[test]
    fn coincidences_whose_products_could_overflow_are_left_to_the_general_node() {
        let long = memory(vec![0.9, -0.9, 0.0, 0.0, 0.0], vec![0], 0.1);
        let peaked = memory(vec![0.7, 0.0, 0.0, 0.0, 0.7], vec![0], 0.1);
        fn has_pairs<S: Simd>(_: S) -> bool {
            S::BYTES_PER_SHORT == 2
        }
        for backend in Backend::supported() {
            vectorised!(backend, |s| {
                assert!(ShortPatches::new(s, &long, 5, 1).is_none());
                assert_eq!(ShortPatches::new(s, &peaked, 5, 1).is_none(), has_pairs(s));
            });
        }
    }

    #[test]
    fn a_flat_patch_has_no_swing_at_any_level() {
        let memory = memory(vec![0.1; 13], vec![0], 0.1);
        for (backend, level) in Backend::supported().into_iter().zip([8_388_607.0, 1e6].repeat(3)) {
            let (patch, mut found) = ([Floats([level; LANES]); 13], [[Floats::default()]]);
            let swings = vectorised!(backend, |s| {
                let short = ShortPatches::new(s, &memory, 13, 1).unwrap();
                s.floats(short.believe::<_, LONGEST, 1>(s, [&patch], 0.37, &mut found).swings[0])
            });
            assert_eq!(swings, Floats::default());
        }
    }

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn beliefs_are_those_of_the_general_node(
            width in 2..=16usize,
            groups in vec(0..5u32, 1..20),
            shapes in vec(-0.25f32..0.25, 320),
            values in vec(-3f32..3.0, 16 * LANES),
            spread in 0f32..1.0,
        ) {
            let mut coincidences = shapes[..groups.len() * width].to_vec();
            // The first is as long as any, and the patches in two lanes are it and its opposite.
            let half = width / 2;
            let swing = |i: usize| f32::from(i < half) - f32::from(i >= width - half);
            (0..width).for_each(|i| coincidences[i] = swing(i) / (2.0 * half as f32).sqrt());
            let memory = memory(coincidences, groups, spread);
            let node = Node::new(memory, Input::Patch { width }, 5, Rule::Max)?;
            let mut patch: Vec<_> = values.as_chunks().0[..width].iter().copied().map(Floats).collect();
            (0..width).for_each(|i| (patch[i][0], patch[i][1]) = (swing(i), -swing(i)));
            let mut expected = [Floats::default(); 5];
            vectorised!(Backend::current(), |s| node.believe(s, &mut patch.clone(), LANES, &mut Vec::new(), &mut expected));
            for backend in Backend::supported() {
                let mut found = [[Floats::default()]; 5];
                let scale = vectorised!(backend, |s| {
                    let short = ShortPatches::new(s, &node.memory, width, 5).unwrap();
                    s.floats(short.believe::<_, LONGEST, 1>(s, [&patch[..]], 1.0, &mut found).scales[0])
                });
                for ([found], expected) in found.iter().zip(expected) {
                    prop_assert!((0..LANES).all(|lane| (found[lane] * scale[lane] - expected[lane]).abs() < 1e-4));
                }
            }
        }
    }
}
