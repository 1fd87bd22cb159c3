//! The message of a bottom node under the max-product rule, for patches that fit in registers.
//!
//! It gives what [`Node::believe`](super::Node::believe) gives. A group's nearest coincidence is
//! found in whole numbers, and several patches go together, so that none waits for the last.

use super::inference::{BYTE_UNIT, BYTE_ZERO, EVEN, FARTHEST, LIKELIHOOD_SPREADS, familiarity};
use crate::Rows;
use crate::simd::{Floats, Simd};

/// The most values in a patch. A shorter one is filled up with zeros.
pub(super) const WIDTH: usize = 8;
const ZERO: i32 = BYTE_ZERO as i32;

#[derive(Debug, Clone)]
pub(crate) struct ShortPatches {
    groups: Vec<Vec<Coincidence>>,
    width: usize,
    precision: f32,
}

#[derive(Debug, Clone, Copy)]
struct Coincidence {
    /// Its signed values, four to a word and two to a word.
    words: [[i32; WIDTH / 2]; 2],
    /// With twice its product with a patch, this makes a number that grows as they get closer.
    term: i32,
}

/// What a node makes of some vectors of patches, beside the likelihoods of its groups.
pub(crate) struct Seen<F, const N: usize> {
    /// What turns the likelihoods into beliefs.
    pub scales: [F; N],
    /// The patches' lengths, once their level is taken away.
    pub swings: [F; N],
}

impl ShortPatches {
    /// For `coincidences` as bytes, each in one of `count` groups.
    pub(super) fn new(
        coincidences: Rows<u8>,
        groups: &[u32],
        count: usize,
        precision: f32,
    ) -> Self {
        let mut matcher =
            Self { groups: vec![Vec::new(); count], width: coincidences.width(), precision };
        for (bytes, &group) in coincidences.iter().zip(groups) {
            let values: [i16; WIDTH] = std::array::from_fn(|i| {
                bytes.get(i).map_or(0, |&byte| (i32::from(byte) - ZERO) as i16)
            });
            let [low, high] = bytemuck::cast(values.map(|value| value as i8));
            let term = bytes.iter().map(|&byte| ZERO.pow(2) - i32::from(byte).pow(2)).sum();
            let words = [[low, high, 0, 0], bytemuck::cast(values)];
            matcher.groups[group as usize].push(Coincidence { words, term });
        }
        matcher
    }

    /// Writes each group's likelihood for `patches` times `gain`, which have a patch a lane.
    #[inline(always)]
    pub fn believe<S: Simd, const N: usize>(
        &self,
        s: S,
        patches: [&[Floats]; N],
        gain: f32,
        likelihoods: &mut [[Floats; N]],
    ) -> Seen<S::F, N> {
        let zero = s.splat(0.0);
        let (mut words, mut offsets, mut swings) =
            ([[s.splat_word(0); WIDTH / 2]; N], [zero; N], [zero; N]);
        for n in 0..N {
            (words[n], offsets[n], swings[n]) = self.pack(s, patches[n], gain);
        }
        let mut closest = [zero; N];
        for (members, closeness) in self.groups.iter().zip(&mut *likelihoods) {
            let mut best = [s.splat_word(i32::MIN); N];
            for member in members {
                let theirs = &member.words[usize::from(S::BYTES_PER_WORD == 2)];
                for n in 0..N {
                    let mut product = s.splat_word(0);
                    for word in 0..WIDTH / S::BYTES_PER_WORD {
                        product = s.dot(product, words[n][word], s.splat_word(theirs[word]));
                    }
                    let key = s.add_words(s.add_words(product, s.splat_word(member.term)), product);
                    best[n] = s.max_words(best[n], key);
                }
            }
            for n in 0..N {
                let close = s.mul_add(
                    s.to_float(best[n]),
                    s.splat(1.0 / (BYTE_UNIT * BYTE_UNIT)),
                    offsets[n],
                );
                let close = s.max(close, zero);
                (closeness[n], closest[n]) = (s.floats(close), s.max(closest[n], close));
            }
        }
        let (sharpness, mut scales) = (s.splat(self.precision / LIKELIHOOD_SPREADS), [zero; N]);
        for group in likelihoods {
            for n in 0..N {
                let likelihood = s.exp(s.mul(s.sub(s.load(&group[n]), closest[n]), sharpness));
                (group[n], scales[n]) = (s.floats(likelihood), s.add(scales[n], likelihood));
            }
        }
        for n in 0..N {
            scales[n] = s.div(familiarity(s, closest[n], self.precision), scales[n]);
        }
        Seen { scales, swings }
    }

    /// A patch's shape as words, the closeness that it has to the origin, and its swing.
    #[inline(always)]
    fn pack<S: Simd>(&self, s: S, patch: &[Floats], gain: f32) -> ([S::I; WIDTH / 2], S::F, S::F) {
        let (patch, zero) = (&patch[..self.width], s.splat(0.0));
        let (mut sum, mut squares, mut centred) = (zero, zero, [zero; WIDTH]);
        for i in 0..WIDTH {
            if i < patch.len() {
                centred[i] = s.mul(s.load(&patch[i]), s.splat(gain));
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
            ([s.splat_word(0); WIDTH / 2], s.splat_word(32 / S::BYTES_PER_WORD as i32));
        for i in (0..WIDTH).rev() {
            let byte = s.mul_add(s.mul(centred[i], scale), s.splat(BYTE_UNIT), s.splat(BYTE_ZERO));
            let word = &mut words[i / S::BYTES_PER_WORD];
            *word = s.add_words(s.shift_left(*word, bits), s.round(byte));
        }
        (words, s.sub(s.splat(FARTHEST), s.mul(squares, s.mul(scale, scale))), s.sqrt(squares))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use crate::node::{Input, Memory, Node, Rule};
    use crate::simd::{Backend, Floats, LANES, Simd, vectorised};
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn beliefs_are_those_of_the_general_node(
            width in 2..=8usize,
            groups in vec(0..5u32, 1..20),
            shapes in vec(-0.35f32..0.35, 160),
            values in vec(-3f32..3.0, 8 * LANES),
            spread in 0f32..1.0,
        ) {
            let coincidences = shapes[..groups.len() * width].to_vec();
            let adjacency = vec![1.0; groups.len().pow(2)];
            let memory = Memory { coincidences, groups, adjacency, spread, ..Memory::default() };
            let node = Node::new(memory, Input::Patch { width }, 5, Rule::Max)?;
            let patch: Vec<_> = values.as_chunks().0[..width].iter().copied().map(Floats).collect();
            let mut expected = [Floats::default(); 5];
            vectorised!(Backend::current(), |s| node.believe(s, &mut patch.clone(), LANES, &mut Vec::new(), &mut expected));
            for backend in Backend::supported() {
                let (short, mut found) = (node.short_patches.as_ref().unwrap(), [[Floats::default()]; 5]);
                let scale = vectorised!(backend, |s| s.floats(short.believe(s, [&patch[..]], 1.0, &mut found).scales[0]));
                for ([found], expected) in found.iter().zip(expected) {
                    prop_assert!((0..LANES).all(|lane| (found[lane] * scale[lane] - expected[lane]).abs() < 1e-4));
                }
            }
        }
    }
}
