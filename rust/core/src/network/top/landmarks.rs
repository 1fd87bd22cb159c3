//! The codes that the top node compares its input with.

use std::sync::OnceLock;

use rand::RngExt;

use super::code::{Code, PER_WORD};
use crate::seeding::Random;
use crate::simd::{Backend, Floats, LANES, Simd, Words, flat, vectorised};
use crate::{Result, interrupt};

/// Vectors of landmarks that are summed together. The count is padded to a multiple of it.
pub const RUN: usize = 8;
/// Landmarks that are stored side by side for dense codes.
pub const PANEL: usize = 8;
/// Codes this close are the same for all purposes.
const SAME: f32 = 1e-4;

#[derive(Debug, Clone)]
pub struct Landmarks {
    pub codes: Vec<Code>,
    /// For each word of a code, its row of `rows`; none, if it is zero in every landmark.
    row_of_word: Vec<Option<u32>>,
    /// For each run of landmarks, a row for each word, so that a sparse code reads only the rows
    /// that it needs. Those of neighbouring words lie together, which helps the CPU to read ahead.
    rows: Vec<Words>,
    /// The vectors in a run: as many as the registers hold.
    run: usize,
    inverse_lengths: Vec<Floats>,
    panels: OnceLock<Panels>,
}

/// The landmarks as dense codes read them: straight through.
#[derive(Debug, Clone)]
pub struct Panels {
    /// For each [`PANEL`] of landmarks, all their words.
    pub words: Vec<[i32; PANEL]>,
    /// For each landmark, the sum of the features in its odd words.
    pub odd_sums: Vec<i32>,
}

impl Landmarks {
    pub fn new(codes: Vec<Code>, features: usize) -> Self {
        let vectors = codes.len().div_ceil(LANES).next_multiple_of(RUN);
        let mut row_of_word = vec![None; features / PER_WORD];
        codes
            .iter()
            .flat_map(|code| &code.words)
            .for_each(|&(word, _)| row_of_word[word as usize] = Some(0));
        let used =
            row_of_word.iter_mut().flatten().zip(0..).map(|(row, number)| *row = number).count();
        let run = vectorised!(Backend::current(), |s| longest_run(s, vectors));
        let mut rows = vec![Words::default(); used * vectors];
        let mut inverse_lengths = vec![Floats::default(); vectors];
        for (landmark, code) in codes.iter().enumerate() {
            let (vector, lane) = (landmark / LANES, landmark % LANES);
            inverse_lengths[vector][lane] = code.inverse_length;
            for &(index, word) in &code.words {
                let row = row_of_word[index as usize].unwrap_or_default() as usize;
                rows[(vector / run * used + row) * run + vector % run][lane] =
                    i32::from_ne_bytes(word);
            }
        }
        Self { codes, row_of_word, rows, run, inverse_lengths, panels: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// The number of vectors that hold one value for each landmark.
    pub fn vectors(&self) -> usize {
        self.inverse_lengths.len()
    }

    /// Writes the cosine of `code` with each landmark, and zeros after the last.
    pub fn cosines(&self, code: &Code, cosines: &mut Vec<Floats>) {
        self.cosines_on(Backend::current(), code, cosines);
    }

    /// One over each landmark's length, and zeros after the last.
    #[inline(always)]
    pub fn inverse_lengths(&self) -> &[f32] {
        flat(&self.inverse_lengths)
    }

    pub fn panels(&self) -> &Panels {
        self.panels.get_or_init(|| {
            let (size, panels) = (self.row_of_word.len(), self.len().div_ceil(PANEL));
            let (mut words, mut odd_sums) =
                (vec![[0; PANEL]; panels * size], vec![0; panels * PANEL]);
            for (landmark, code) in self.codes.iter().enumerate() {
                for &(index, word) in &code.words {
                    words[landmark / PANEL * size + index as usize][landmark % PANEL] =
                        i32::from_ne_bytes(word);
                    odd_sums[landmark] +=
                        (index % 2) as i32 * word.map(i32::from).iter().sum::<i32>();
                }
            }
            Panels { words, odd_sums }
        })
    }

    fn cosines_on(&self, backend: Backend, code: &Code, cosines: &mut Vec<Floats>) {
        cosines.resize(self.vectors(), Floats::default());
        vectorised!(backend, |s| self.cosines_with(s, code, cosines));
    }

    #[inline(always)]
    fn cosines_with<S: Simd>(&self, s: S, code: &Code, cosines: &mut [Floats]) {
        if self.run == 2 * RUN {
            self.cosines_in_runs::<S, { 2 * RUN }>(s, code, cosines);
        } else if self.run == RUN {
            self.cosines_in_runs::<S, RUN>(s, code, cosines);
        } else {
            self.cosines_in_runs::<S, { RUN / 2 }>(s, code, cosines);
        }
    }

    #[inline(always)]
    fn cosines_in_runs<S: Simd, const N: usize>(&self, s: S, code: &Code, cosines: &mut [Floats]) {
        let (rows, used) = (self.rows.as_chunks::<N>().0, self.rows.len() / self.vectors().max(1));
        for (run, cosines) in cosines.as_chunks_mut::<N>().0.iter_mut().enumerate() {
            let mut sums = [s.splat_word(0); N];
            for &(index, word) in &code.words {
                let Some(row) = self.row_of_word[index as usize] else { continue };
                let (word, landmarks) =
                    (s.splat_word(i32::from_ne_bytes(word)), &rows[run * used + row as usize]);
                for i in 0..N {
                    sums[i] = s.dot7(sums[i], word, s.load_words(&landmarks[i]));
                }
            }
            for i in 0..N {
                let scale =
                    s.mul(s.load(&self.inverse_lengths[run * N + i]), s.splat(code.inverse_length));
                cosines[i] = s.floats(s.mul(s.to_float(sums[i]), scale));
            }
        }
    }
}

fn longest_run<S: Simd>(_: S, vectors: usize) -> usize {
    match S::MANY_REGISTERS {
        true if vectors.is_multiple_of(2 * RUN) => 2 * RUN,
        true => RUN,
        false => RUN / 2,
    }
}

/// A code that could become a landmark.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub code: Code,
    pub class: u32,
    /// Candidates of a lower rank are all taken before any of a higher one.
    pub rank: u8,
    /// The fingerprint of the example that it came from, if that is in the present batch.
    pub source: Option<u64>,
}

/// The indices of up to `count` candidates that spread over all classes and away from `present`.
///
/// The classes take turns. Each draws a candidate with a chance that grows with its distance from
/// the codes chosen so far, which covers rare forms without favouring outliers alone.
pub fn spread_out(
    candidates: &[Candidate],
    present: &[Code],
    count: usize,
    features: usize,
    random: &mut Random,
) -> Result<Vec<usize>> {
    let table = Landmarks::new(
        candidates.iter().map(|candidate| candidate.code.clone()).collect(),
        features,
    );
    let mut gaps: Vec<f32> = vec![1.0; table.len()];
    let mut cosines = Vec::new();
    let mut cover = |code: &Code, gaps: &mut [f32]| {
        table.cosines(code, &mut cosines);
        for (gap, cosine) in gaps.iter_mut().zip(flat(&cosines)) {
            *gap = if 1.0 - cosine < SAME { 0.0 } else { gap.min(1.0 - cosine) };
        }
        interrupt::check()
    };
    present.iter().try_for_each(|code| cover(code, &mut gaps))?;

    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by_key(|&index| (candidates[index].rank, candidates[index].class));
    let mut chosen = Vec::new();
    for rank in order.chunk_by(|&a, &b| candidates[a].rank == candidates[b].rank) {
        let mut turns: std::collections::VecDeque<_> =
            rank.chunk_by(|&a, &b| candidates[a].class == candidates[b].class).collect();
        while let Some(class) = turns.pop_front().filter(|_| chosen.len() < count) {
            let mut lot =
                random.random::<f32>() * class.iter().map(|&index| gaps[index]).sum::<f32>();
            let open = || class.iter().copied().filter(|&index| gaps[index] > 0.0);
            let drawn = open().find(|&index| {
                lot -= gaps[index];
                lot < 0.0
            });
            if let Some(index) = drawn.or(open().next()) {
                chosen.push(index);
                cover(&candidates[index].code, &mut gaps)?;
                turns.push_back(class);
            }
        }
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{matrices, seeded};

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn cosines_match_the_dense_definition(
            (words, landmarks, inputs) in matrices(prop_oneof![Just([0; 4]), Just([127; 4]), [0..128u8, 0..128, 0..128, 0..128]], 30),
        ) {
            let dense = |values: &[[u8; 4]]| values.chunks(words).map(<[_]>::concat).collect::<Vec<Vec<u8>>>();
            let dot = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(&a, &b)| f32::from(a) * f32::from(b)).sum::<f32>();
            let landmarks = dense(&landmarks);
            let table = Landmarks::new(landmarks.iter().map(|l| Code::from_features(l)).collect(), 4 * words);
            for (backend, input) in Backend::supported().into_iter().cycle().zip(dense(&inputs)) {
                let mut cosines = Vec::new();
                table.cosines_on(backend, &Code::from_features(&input), &mut cosines);
                for (landmark, found) in landmarks.iter().zip(flat(&cosines)) {
                    let lengths = (dot(landmark, landmark) * dot(&input, &input)).sqrt().max(1.0);
                    prop_assert!((found - dot(landmark, &input) / lengths).abs() < 1e-5);
                }
            }
        }
    }
}
