//! One node: how it matches patches with its motifs, and how cells pool the matches.

use serde::{Deserialize, Serialize};

use super::trace::{FIELD, MAX_SPACING, Sampling, load};
use crate::node::MAX_GROUPS;
use crate::simd::{Backend, Floats, LANES, Simd, Words, vectorised};
use crate::state::State;
use crate::{Result, ensure};

/// The coincidences in a motif.
pub(super) const MEMBERS: usize = 4;
/// What a cell keeps of a motif: the shares of time in which it matches fairly and well, and its
/// best match.
pub(super) const POOLS: usize = 3;
/// Patches are at most this long, so that their values fit in bytes.
pub(super) const UNIT: f32 = 127.0;
/// Coincidences are this long, so that their products with patches suit [`Simd::dot_short`].
pub(super) const COINCIDENCE_UNIT: f32 = 104.0;
/// Added to the values of a patch, which the CPU takes as unsigned.
const ZERO: i32 = 128;
/// The patches that are made at a time. The sums of their matches fit in a word.
const PIECE: usize = 256;
const MAX_STEP: usize = 1 << 26;

/// What a node is to be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct MotifPlan {
    /// Samples that are averaged into one step: a power of two.
    pub step: usize,
    /// Samples from one patch to the next: a power of two, from a quarter of a step to a patch.
    pub stride: usize,
    /// 0 to see the steps, 1 to see their differences, and 2 for the differences of those.
    pub differences: usize,
    /// Whether to see the signal's envelope, which follows the size of its fastest changes.
    pub envelope: bool,
    /// Whether each channel of each signal is first brought to a mean of 0 and a spread of 1.
    /// All nodes must agree.
    pub relative: bool,
    /// The number of motifs.
    pub groups: usize,
    /// An ablation: deals the coincidences into the groups at random.
    pub random_groups: bool,
}

impl MotifPlan {
    pub(super) fn validate(&self) -> Result<()> {
        let Self { step, stride, differences, groups, .. } = *self;
        ensure!(
            step.is_power_of_two() && step <= MAX_STEP,
            "step must be a power of two up to {MAX_STEP}, got {step}"
        );
        ensure!(
            stride.is_power_of_two() && (step / MAX_SPACING..=step * FIELD).contains(&stride),
            "a stride of {stride} samples does not suit a step of {step}"
        );
        ensure!(differences <= 2, "differences must be 0 to 2, got {differences}");
        ensure!(
            (1..=MAX_GROUPS).contains(&groups),
            "groups must be 1 to {MAX_GROUPS}, got {groups}"
        );
        Ok(())
    }

    pub(super) fn sampling(&self) -> Sampling {
        Sampling::new(self.step, self.stride)
    }
}

/// Makes the steps of a patch uncorrelated and of equal spread, so that fine detail counts as much
/// as the slow waves under it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Whitening {
    /// Lower triangular.
    pub matrix: [[f32; FIELD]; FIELD],
    /// The square of the length below which a patch counts as faint, and matches less.
    pub faint: f32,
}

#[derive(Debug, Clone)]
pub(super) struct MotifNode {
    pub plan: MotifPlan,
    pub whitening: Whitening,
    /// Motif by motif.
    pub coincidences: Vec<[i8; FIELD]>,
    /// For each motif, the matches between which it comes to match fairly, and then well.
    pub grades: Vec<[i32; 4]>,
    panels: Vec<Panel>,
}

/// Sixteen motifs, a lane each, in a back end's [short form](Simd::shorten).
#[derive(Debug, Clone, Default)]
struct Panel {
    words: [[Words; FIELD / 2]; MEMBERS],
    /// Takes [`ZERO`] out of the matches again.
    starts: [Words; MEMBERS],
    grades: [Words; 4],
}

/// A piece of a trace as patches, word by word.
pub(super) struct Patches([[i32; PIECE]; FIELD / 2]);

impl Default for Patches {
    fn default() -> Self {
        Self([[0; PIECE]; FIELD / 2])
    }
}

impl MotifNode {
    pub fn new(
        plan: MotifPlan,
        whitening: Whitening,
        coincidences: Vec<[i8; FIELD]>,
        grades: Vec<[i32; 4]>,
        backend: Backend,
    ) -> Self {
        let mut node = Self { plan, whitening, coincidences, grades, panels: Vec::new() };
        node.panels = vectorised!(backend, |s| node.pack(s));
        node
    }

    #[inline(always)]
    fn pack<S: Simd>(&self, s: S) -> Vec<Panel> {
        let bits = 32 / S::BYTES_PER_SHORT;
        let mut panels = vec![Panel::default(); self.plan.groups.div_ceil(LANES)];
        for (motif, members) in self.coincidences.chunks(MEMBERS).enumerate() {
            let (panel, lane) = (&mut panels[motif / LANES], motif % LANES);
            for (member, coincidence) in members.iter().enumerate() {
                for (step, &value) in coincidence.iter().enumerate() {
                    let part = i32::from(value) & ((1 << bits) - 1);
                    panel.words[member][step / S::BYTES_PER_SHORT][lane] |=
                        part << (step % S::BYTES_PER_SHORT * bits);
                    panel.starts[member][lane] -= ZERO * i32::from(value);
                }
            }
            for (lanes, grade) in panel.grades.iter_mut().zip(self.grades[motif]) {
                lanes[lane] = grade;
            }
        }
        for Panel { words, starts, grades } in &mut panels {
            for words in words.as_flattened_mut() {
                *words = s.words(s.shorten(s.for_dot_short(s.load_words(words))));
            }
            for numbers in starts.iter_mut().chain(grades) {
                *numbers = s.words(s.shorten(s.load_words(numbers)));
            }
        }
        panels
    }

    /// Fills `pooled`, which is zero, and is an array of [`POOLS`], cells and vectors of motifs.
    #[inline(always)]
    pub fn slide<S: Simd>(
        &self,
        s: S,
        trace: &[f32],
        places: usize,
        cells: usize,
        patches: &mut Patches,
        pooled: &mut [Floats],
    ) {
        let vectors = self.panels.len();
        for first in (0..places).step_by(PIECE) {
            let count = PIECE.min(places - first);
            self.make_patches(s, trace, first, count, patches);
            for cell in 0..cells {
                // Cells share a place if there are too few.
                let start = cell * places / cells;
                let end = ((cell + 1) * places / cells).max(start + 1);
                let here = start.max(first)..end.min(first + count);
                if here.is_empty() {
                    continue;
                }
                for (vector, panel) in self.panels.iter().enumerate() {
                    let [fair, good, best] = panel.pool(s, patches, here.start - first, here.len());
                    let at = |pool: usize| (pool * cells + cell) * vectors + vector;
                    let length = s.splat((end - start) as f32);
                    for (pool, sum) in [fair, good].into_iter().enumerate() {
                        let sum = s.add(s.div(sum, length), s.load(&pooled[at(pool)]));
                        pooled[at(pool)] = s.floats(sum);
                    }
                    pooled[at(2)] = s.floats(s.max(best, s.load(&pooled[at(2)])));
                }
            }
        }
    }

    /// Whitens `count` patches, and shrinks each to less than [`UNIT`]: the fainter, the shorter.
    #[inline(always)]
    fn make_patches<S: Simd>(
        &self,
        s: S,
        trace: &[f32],
        first: usize,
        count: usize,
        patches: &mut Patches,
    ) {
        let Sampling { spacing, skip, .. } = self.plan.sampling();
        for vector in 0..count.div_ceil(LANES) {
            let start = (first + vector * LANES) * skip;
            let mut steps = [s.splat(0.0); FIELD];
            if skip == 1 {
                for (index, step) in steps.iter_mut().enumerate() {
                    *step = load(s, trace, start + index * spacing);
                }
            } else {
                let mut square = [Words::default(); LANES];
                for (lane, row) in square.iter_mut().enumerate() {
                    *row = s.words(s.to_bits(load(s, trace, start + lane * skip)));
                }
                s.transpose(&mut square);
                for (step, row) in steps.iter_mut().zip(&square) {
                    *step = s.as_float(s.load_words(row));
                }
            }
            let (mut white, mut squares) = ([s.splat(0.0); FIELD], s.splat(self.whitening.faint));
            for (index, row) in self.whitening.matrix.iter().enumerate() {
                for column in 0..FIELD {
                    if column <= index {
                        white[index] = s.mul_add(steps[column], s.splat(row[column]), white[index]);
                    }
                }
                squares = s.mul_add(white[index], white[index], squares);
            }
            let gain = s.div(s.splat(UNIT), s.sqrt(squares));
            for word in 0..FIELD / S::BYTES_PER_SHORT {
                let mut packed = s.splat_word(0);
                for part in 0..S::BYTES_PER_SHORT {
                    let value = white[word * S::BYTES_PER_SHORT + part];
                    let byte = s.round(s.mul_add(value, gain, s.splat(ZERO as f32)));
                    let shift = s.splat_word((part * 32 / S::BYTES_PER_SHORT) as i32);
                    packed = s.add_words(packed, s.shift_left(byte, shift));
                }
                patches.0[word].as_chunks_mut().0[vector] = s.words(s.for_dot_short(packed)).0;
            }
        }
    }

    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("faint", self.whitening.faint);
        state.set_array("whitening", self.whitening.matrix.concat());
        state.set_array("coincidences", self.coincidences.iter().flatten().map(|&v| v as u8));
        state.set_array("grades", self.grades.iter().flatten().map(|&grade| grade as f32));
        state
    }

    pub fn restore(plan: MotifPlan, mut state: State, backend: Backend) -> Result<Self> {
        let matrix: Vec<f32> = state.finite("whitening", FIELD * FIELD)?;
        let matrix = std::array::from_fn(|row| matrix.as_chunks().0[row]);
        let whitening = Whitening { matrix, faint: state.get("faint")? };
        let bytes: Vec<u8> = state.array_of("coincidences", plan.groups * MEMBERS * FIELD)?;
        let coincidences: Vec<_> =
            bytes.as_chunks().0.iter().map(|row| row.map(|v| v as i8)).collect();
        let length =
            |row: &[i8; FIELD]| row.iter().map(|&v| f32::from(v).powi(2)).sum::<f32>().sqrt();
        // Rounding each step adds less than this.
        let longest = COINCIDENCE_UNIT + 1.5;
        ensure!(coincidences.iter().all(|row| length(row) < longest), "a motif is too long");
        let grades: Vec<f32> = state.finite("grades", plan.groups * 4)?;
        let grades: Vec<[i32; 4]> =
            grades.as_chunks().0.iter().map(|row| row.map(|grade| (grade as i16).into())).collect();
        ensure!(
            whitening.faint > 0.0 && grades.iter().all(|&[a, b, c, d]| a < b && c < d),
            "a node's grades are out of order"
        );
        Ok(Self::new(plan, whitening, coincidences, grades, backend))
    }
}

impl Panel {
    /// Over some patches: how many match each motif fairly, how many well, and the best match.
    ///
    /// A motif matches as well as its best member. A match within a grade counts in part.
    #[inline(always)]
    fn pool<S: Simd>(&self, s: S, patches: &Patches, first: usize, count: usize) -> [S::F; POOLS] {
        let mut grades = [s.splat_word(0); 4];
        for (grade, words) in grades.iter_mut().zip(&self.grades) {
            *grade = s.load_words(words);
        }
        let (mut sums, mut best) = ([s.splat_word(0); 2], s.shorten(s.splat_word(i16::MIN.into())));
        for place in first..(first + count).min(PIECE) {
            let mut strongest = self.matches(s, 0, patches, place);
            for member in 1..MEMBERS {
                strongest = s.max_short(strongest, self.matches(s, member, patches, place));
            }
            for (pool, sum) in sums.iter_mut().enumerate() {
                let above = s.max_short(strongest, grades[2 * pool]);
                *sum = s.add_words(*sum, s.lengthen(s.min_short(above, grades[2 * pool + 1])));
            }
            best = s.max_short(best, strongest);
        }
        for grade in &mut grades {
            *grade = s.lengthen(*grade);
        }
        let best = s.add(
            s.mul(s.to_float(s.lengthen(best)), s.splat(0.5 / (UNIT * COINCIDENCE_UNIT))),
            s.splat(0.5),
        );
        let mut pools = [s.min(best, s.splat(1.0)); POOLS];
        for pool in 0..2 {
            let (low, high) = (s.to_float(grades[2 * pool]), s.to_float(grades[2 * pool + 1]));
            let above = s.sub(s.to_float(sums[pool]), s.mul(low, s.splat(count as f32)));
            pools[pool] = s.div(above, s.sub(high, low));
        }
        pools
    }

    #[inline(always)]
    fn matches<S: Simd>(&self, s: S, member: usize, patches: &Patches, place: usize) -> S::I {
        let mut sum = s.load_words(&self.starts[member]);
        for word in 0..FIELD / S::BYTES_PER_SHORT {
            let patch = s.splat_word(patches.0[word][place]);
            sum = s.dot_short(sum, patch, s.load_words(&self.words[member][word]));
        }
        sum
    }
}
