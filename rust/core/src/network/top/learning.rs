//! How the top node learns, at first and from each later batch.

use std::collections::HashMap;

use faer::Mat;
use rand::seq::SliceRandom;

use super::calibration::{MAX_TRIALS, Trial, Trials};
use super::code::Code;
use super::completion::Completer;
use super::landmarks::{Candidate, Landmarks, spread_out};
use super::regression::{Solution, Sums, least_redundant};
use super::{CodeShape, TopNode, TopSettings};
use crate::seeding::{Random, random};
use crate::simd::{Floats, flat_mut};
use crate::{Result, ensure, threads};

/// Views in a task. Fixed, so that sums are added in the same order on any number of threads.
const VIEWS_A_TASK: usize = 128;
/// The share of held-out examples that would be called novel.
const FALSE_NOVELTY: f32 = 0.015;
/// With this many held-out examples, the threshold of novelty no longer rises.
const SETTLED_TRIALS: usize = 100;
/// Landmarks are chosen among this many times as many candidates.
const CANDIDATES_A_LANDMARK: usize = 4;

/// Labelled inputs. Their codes are made on demand, since all of them may not fit in memory.
pub trait Examples: Sync {
    fn shape(&self) -> CodeShape;
    fn labels(&self) -> &[u32];
    /// How many codes an example has.
    fn views(&self) -> usize;
    /// The codes of the examples at `indices`: for each, the example itself and then its variations.
    fn codes(&self, indices: &[usize]) -> Result<Vec<Code>>;
}

impl TopNode {
    /// A top node that knows `examples`, and all that `earlier` knew.
    pub(in crate::network) fn learn(
        earlier: Option<&Self>,
        settings: TopSettings,
        examples: &impl Examples,
        seed: u64,
    ) -> Result<Self> {
        let (shape, labels) = (examples.shape(), examples.labels());
        ensure!(!labels.is_empty(), "there are no examples to learn from");
        let mut class_counts = earlier.map_or(Vec::new(), |top| top.class_counts.clone());
        let classes =
            labels.iter().map(|&label| label as usize + 1).fold(class_counts.len(), usize::max);
        settings.validate(shape, classes)?;
        // A class that has no landmark would hardly ever be predicted.
        let settings = TopSettings { landmarks: settings.landmarks.max(classes), ..settings };
        ensure!(
            earlier.is_none_or(|top| top.shape == shape),
            "the top node was trained under other levels"
        );
        class_counts.resize(classes, 0);
        labels.iter().for_each(|&label| class_counts[label as usize] += 1);
        let seen: u64 = class_counts.iter().sum();
        let mut random = random(seed, seen as usize);
        let learner =
            Learner { settings, examples, classes, share: labels.len() as f64 / seen as f64 };

        let chosen = learner.landmarks(earlier, &mut random)?;
        let landmark_classes = chosen.iter().map(|candidate| candidate.class).collect();
        let sources: Vec<_> = chosen.iter().map(|candidate| candidate.source).collect();
        let landmarks = Landmarks::new(
            chosen.into_iter().map(|candidate| candidate.code).collect(),
            shape.features,
        );

        let mut sums = match earlier {
            Some(Self { sums, landmarks: old, .. }) => {
                let across = learner.kernel_matrix(old, &landmarks.codes)?;
                sums.carried_over(
                    learner.kernel_matrix(old, &old.codes)?,
                    across.as_ref(),
                    classes,
                )?
            }
            None => Sums::empty(landmarks.len(), classes),
        };
        let identities = learner.add_examples(&landmarks, &mut sums)?;
        let solution =
            sums.solve(learner.kernel_matrix(&landmarks, &landmarks.codes)?, settings.ridge)?;
        let mut trials = earlier.map_or(Trials::default(), |top| top.trials.clone());
        trials.add(
            learner.trials(&landmarks, &sources, &identities, &solution, &mut random)?,
            learner.share,
            &mut random,
        );

        let mut weights = vec![Floats::default(); classes * landmarks.vectors()];
        let scaled = solution.weights.col_iter().zip(trials.logit_scales(&class_counts));
        for (weights, (solved, scale)) in weights.chunks_exact_mut(landmarks.vectors()).zip(scaled)
        {
            flat_mut(weights)
                .iter_mut()
                .zip(solved.iter())
                .for_each(|(weight, &solved)| *weight = solved as f32 * scale);
        }
        let mut least_familiar = trials.familiarity_quantile(FALSE_NOVELTY);
        // A later batch may repeat earlier examples, which would make all others seem strange.
        if let Some(top) = earlier.filter(|top| top.trials.0.len() >= SETTLED_TRIALS) {
            least_familiar = least_familiar.min(top.least_familiar);
        }
        let completer = Completer::new(&landmarks, shape, settings);
        Ok(Self {
            settings,
            shape,
            landmarks,
            landmark_classes,
            class_counts,
            sums,
            trials,
            weights,
            least_familiar,
            completer,
        })
    }
}

/// A top node while it learns from one batch of examples.
struct Learner<'a, E> {
    settings: TopSettings,
    examples: &'a E,
    classes: usize,
    /// The share of these examples in all that the top node has seen.
    share: f64,
}

impl<E: Examples> Learner<'_, E> {
    /// New landmarks from the examples, in place of the earlier ones that are most redundant.
    fn landmarks(&self, earlier: Option<&TopNode>, random: &mut Random) -> Result<Vec<Candidate>> {
        let (room, features, labels) =
            (self.settings.landmarks, self.examples.shape().features, self.examples.labels());
        let old = earlier.map_or(&[][..], |top| &top.landmarks.codes);
        let known = |class: usize| {
            earlier.is_some_and(|top| top.class_counts.get(class).is_some_and(|&count| count > 0))
        };
        let new_classes = (0..self.classes)
            .filter(|&class| !known(class) && labels.contains(&(class as u32)))
            .count();
        let share = self.share.max(new_classes as f64 / self.classes as f64);
        let wanted =
            ((share * room as f64).ceil() as usize).max(room.saturating_sub(old.len())).min(room);

        let candidates = self.candidates(CANDIDATES_A_LANDMARK * wanted, random)?;
        let fresh = spread_out(&candidates, old, wanted, features, random)?;
        let inherited =
            earlier.iter().flat_map(|top| top.landmarks.codes.iter().zip(&top.landmark_classes));
        let inherited = inherited.map(|(code, &class)| Candidate {
            code: code.clone(),
            class,
            rank: 0,
            source: None,
        });
        let all: Vec<_> =
            inherited.chain(fresh.into_iter().map(|index| candidates[index].clone())).collect();
        if all.len() <= room {
            return Ok(all);
        }
        let table =
            Landmarks::new(all.iter().map(|candidate| candidate.code.clone()).collect(), features);
        let classes = Vec::from_iter(all.iter().map(|candidate| candidate.class));
        let kept = least_redundant(self.kernel_matrix(&table, &table.codes)?, &classes, room)?;
        Ok(kept.into_iter().map(|index| all[index].clone()).collect())
    }

    /// Up to `count` codes, evenly from each class. Variations only fill the places left over.
    fn candidates(&self, count: usize, random: &mut Random) -> Result<Vec<Candidate>> {
        let (labels, views) = (self.examples.labels(), self.examples.views());
        let mut taken = vec![0; self.classes];
        let mut order: Vec<(usize, usize)> = self
            .shuffled(random)
            .into_iter()
            .map(|index| {
                taken[labels[index] as usize] += 1;
                (taken[labels[index] as usize], index)
            })
            .collect();
        order.sort_by_key(|&(turn, _)| turn);
        let indices: Vec<usize> = order.into_iter().take(count).map(|(_, index)| index).collect();
        let views_each = count / indices.len();
        let pieces = self.for_pieces(&indices, |indices, codes| {
            let sources: Vec<u64> = codes.iter().step_by(views).map(Code::fingerprint).collect();
            let numbered =
                codes.into_iter().enumerate().filter(|(number, _)| number % views < views_each);
            let candidate = |(number, code)| {
                let index: usize = indices[number / views];
                Candidate {
                    code,
                    class: labels[index],
                    rank: u8::from(number % views > 0),
                    source: Some(sources[number / views]),
                }
            };
            Ok(numbered.map(candidate).collect::<Vec<_>>())
        })?;
        Ok(pieces.into_iter().flatten().collect())
    }

    /// Adds every example to `sums`, and returns their fingerprints.
    fn add_examples(&self, landmarks: &Landmarks, sums: &mut Sums) -> Result<Vec<u64>> {
        let mut identities = Vec::new();
        let (labels, views) = (self.examples.labels(), self.examples.views());
        let all: Vec<usize> = (0..labels.len()).collect();
        // Each piece's sums are as large as the total, so only a few are held at a time.
        let pieces = (10 * threads::count()).min((1 << 25) / landmarks.len().pow(2)).max(1);
        for round in all.chunks(pieces * self.examples_a_task()) {
            let parts = self.for_pieces(round, |indices, codes| {
                let labels: Vec<u32> = indices
                    .iter()
                    .flat_map(|&index| std::iter::repeat_n(labels[index], views))
                    .collect();
                let kernels = self.settings.kernel_matrix(landmarks, &codes);
                let identities: Vec<u64> =
                    codes.iter().step_by(views).map(Code::fingerprint).collect();
                Ok((Sums::of(kernels.as_ref(), &labels, self.classes), identities))
            })?;
            for (part, more) in parts {
                sums.add(&part);
                identities.extend(more);
            }
        }
        Ok(identities)
    }

    /// How a random sample of the examples fare when each in turn is held out, with its copies.
    fn trials(
        &self,
        landmarks: &Landmarks,
        sources: &[Option<u64>],
        identities: &[u64],
        solution: &Solution,
        random: &mut Random,
    ) -> Result<Vec<Trial>> {
        let (labels, views) = (self.examples.labels(), self.examples.views());
        let (mut indices, mut copies) = (self.shuffled(random), HashMap::new());
        indices.retain(|&index| {
            let count = copies.entry((identities[index], labels[index])).or_insert(0);
            *count += 1;
            *count == 1
        });
        indices.truncate(MAX_TRIALS);
        let pieces = self.for_pieces(&indices, |indices, codes| {
            let kernels = self.settings.kernel_matrix(landmarks, &codes);
            let examples: Vec<_> =
                indices.iter().map(|&i| (labels[i], copies[&(identities[i], labels[i])])).collect();
            let trial = |(number, scores): (usize, Option<Vec<f32>>)| {
                let held_out = Some(identities[indices[number]]);
                let others = kernels
                    .col(number * views)
                    .iter()
                    .zip(sources)
                    .filter(|&(_, &source)| source != held_out);
                let nearest = others.map(|(&kernel, _)| kernel as f32).reduce(f32::max)?;
                let familiarity = (1.0 + nearest.ln() / self.settings.sharpness).max(0.0);
                Some(Trial { class: examples[number].0, scores: scores?, familiarity })
            };
            let scores = solution.held_out(kernels.as_ref(), &examples);
            Ok(scores.into_iter().enumerate().filter_map(trial).collect::<Vec<_>>())
        })?;
        Ok(pieces.into_iter().flatten().collect())
    }

    /// [`TopSettings::kernel_matrix`] on all threads.
    fn kernel_matrix(&self, landmarks: &Landmarks, codes: &[Code]) -> Result<Mat<f64>> {
        const COLUMNS: usize = 64;
        let pieces = threads::map(codes.chunks(COLUMNS), |codes| {
            Ok(self.settings.kernel_matrix(landmarks, codes))
        })?;
        Ok(Mat::from_fn(landmarks.len(), codes.len(), |row, column| {
            pieces[column / COLUMNS][(row, column % COLUMNS)]
        }))
    }

    /// Runs `work` on the examples at `indices` and their codes, piece by piece.
    fn for_pieces<T: Send>(
        &self,
        indices: &[usize],
        work: impl Fn(&[usize], Vec<Code>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        threads::map(indices.chunks(self.examples_a_task()), |indices| {
            work(indices, self.examples.codes(indices)?)
        })
    }

    fn examples_a_task(&self) -> usize {
        VIEWS_A_TASK.div_ceil(self.examples.views())
    }

    fn shuffled(&self, random: &mut Random) -> Vec<usize> {
        let mut indices: Vec<usize> = (0..self.examples.labels().len()).collect();
        indices.shuffle(random);
        indices
    }
}
