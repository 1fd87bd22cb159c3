//! A hierarchy and a top node together: a batch's whole pass, in learning and in recall.

use std::cell::RefCell;

use serde::Deserialize;

use super::hierarchy::{Hierarchy, PICTURES_A_TASK, Pass};
use super::picture::Picture;
use super::retina::{Gaze, Pose};
use crate::network::top::{Code, CodeShape, Examples, TopNode, TopSettings, Verdict, cover};
use crate::seeding::random;
use crate::simd::{Backend, Floats, LANES, vectorised};
use crate::{Result, ensure, threads};

/// Codes are kept between the steps of learning while their features are at most this many.
const KEPT_FEATURES: usize = 1 << 26;

/// How a top node is to learn from pictures.
#[derive(Debug, Clone, Deserialize)]
pub struct Training {
    /// What the top node is to be.
    pub top: TopSettings,
    /// Poses in which a picture still has its class.
    pub variations: Vec<Pose>,
    /// How many of them each picture is shown in. Pictures take them in turn.
    pub variations_each: usize,
    /// Decides every random choice.
    pub seed: u64,
}

/// Memory for one picture's way from the retina to its class.
#[derive(Default)]
pub(super) struct Recall {
    pub pass: Pass,
    pub code: Code,
    pub cosines: Vec<Floats>,
}

thread_local! {
    /// Kept between calls, because setting it up takes as long as classifying a picture.
    static RECALL: RefCell<Recall> = RefCell::default();
}

impl Hierarchy {
    /// A top node that knows these pictures, and all that `earlier` knew. Classes count from 0.
    pub fn learn_top(
        &self,
        earlier: Option<&TopNode>,
        training: &Training,
        pictures: &[Picture],
        labels: &[u32],
    ) -> Result<TopNode> {
        ensure!(
            pictures.len() == labels.len(),
            "there are {} pictures and {} labels",
            pictures.len(),
            labels.len()
        );
        ensure!(
            training.variations_each <= training.variations.len().min(255),
            "a picture can be shown in at most 255 of the variations"
        );
        training.variations.iter().try_for_each(Pose::validate)?;
        let mut examples =
            Labelled { hierarchy: self, training, pictures, labels, kept: Vec::new() };
        if pictures.len() * examples.views() * self.code_shape().features <= KEPT_FEATURES {
            examples.kept = threads::map(0..pictures.len(), |index| examples.codes(&[index]))?;
        }
        TopNode::learn(earlier, training.top, &examples, training.seed)
    }

    /// Writes each picture's verdict and its probability of each class.
    ///
    /// # Panics
    /// If the outputs do not have one entry for each picture, and for each class.
    pub fn classify(
        &self,
        top: &TopNode,
        pictures: &[Picture],
        probabilities: &mut [f32],
        verdicts: &mut [Verdict],
    ) -> Result<()> {
        self.check_top(top)?;
        assert!(
            probabilities.len() == pictures.len() * top.classes()
                && verdicts.len() == pictures.len()
        );
        let outputs = probabilities
            .chunks_mut(PICTURES_A_TASK * top.classes())
            .zip(verdicts.chunks_mut(PICTURES_A_TASK));
        let tasks = pictures.chunks(PICTURES_A_TASK).zip(outputs);
        threads::for_each(
            tasks,
            || (),
            |(), (pictures, (probabilities, verdicts))| {
                RECALL.with_borrow_mut(|recall| {
                    let outputs = probabilities.chunks_exact_mut(top.classes()).zip(verdicts);
                    for (index, (probabilities, verdict)) in outputs.enumerate() {
                        self.recall(pictures[index], recall)?;
                        // The next picture comes in from memory while the top node works.
                        pictures.get(index + 1).inspect(|next| next.prefetch());
                        *verdict =
                            top.classify(&mut recall.code, &mut recall.cosines, probabilities);
                    }
                    Ok(())
                })
            },
        )
    }

    /// The indices of the `count` pictures that are most worth labelling, best first.
    pub fn select(&self, pictures: &[Picture], count: usize, seed: u64) -> Result<Vec<usize>> {
        ensure!(count <= pictures.len(), "cannot select {count} of {} pictures", pictures.len());
        let codes = threads::map(pictures.chunks(PICTURES_A_TASK), |pictures| {
            let mut recall = Recall::default();
            let code = |&picture| self.recall(picture, &mut recall).map(|_| recall.code.clone());
            pictures.iter().map(code).collect::<Result<Vec<_>>>()
        })?;
        cover(codes.concat(), count, self.code_shape().features, &mut random(seed, 0))
    }

    /// Fails unless `top` takes what this hierarchy gives.
    pub fn check_top(&self, top: &TopNode) -> Result<()> {
        ensure!(top.shape() == self.code_shape(), "the top node was trained under other levels");
        Ok(())
    }

    /// Without paper, darkness is evidence too, and it fills as many features again as there are cells.
    fn code_shape(&self) -> CodeShape {
        let output = self.output();
        let features_per_cell = output.depth().next_multiple_of(LANES);
        let darkness = if self.retina.tones.is_some() {
            output.cells().next_multiple_of(features_per_cell)
        } else {
            0
        };
        CodeShape {
            features: (output.cells() * output.depth()).next_multiple_of(LANES) + darkness,
            features_per_cell,
            columns: output.columns,
        }
    }

    /// Passes a picture up as far as the top node's input.
    pub(super) fn recall(&self, picture: Picture, recall: &mut Recall) -> Result<Gaze> {
        let gaze = self.perceive(picture, &mut recall.pass)?;
        self.encode(&recall.pass, &mut recall.code);
        Ok(gaze)
    }

    fn encode(&self, pass: &Pass, code: &mut Code) {
        let beliefs = &pass.top().vectors;
        if self.retina.tones.is_none() {
            return vectorised!(Backend::current(), |s| code.set(s, beliefs));
        }
        let white: f32 = self
            .levels
            .iter()
            .map(|level| level.fields.places() as f32 / level.output().cells() as f32)
            .product();
        let mut all = beliefs.clone();
        all.resize(self.code_shape().features / LANES, Floats::default());
        for (darkness, cell) in
            crate::simd::flat_mut(&mut all[beliefs.len()..]).iter_mut().zip(pass.top().cells())
        {
            *darkness = (white - cell.iter().sum::<f32>()).max(0.0);
        }
        vectorised!(Backend::current(), |s| code.set(s, &all));
    }
}

struct Labelled<'a> {
    hierarchy: &'a Hierarchy,
    training: &'a Training,
    pictures: &'a [Picture<'a>],
    labels: &'a [u32],
    /// Each picture's codes, or nothing.
    kept: Vec<Vec<Code>>,
}

impl Examples for Labelled<'_> {
    fn shape(&self) -> CodeShape {
        self.hierarchy.code_shape()
    }

    fn labels(&self) -> &[u32] {
        self.labels
    }

    fn views(&self) -> usize {
        1 + self.training.variations_each
    }

    fn codes(&self, indices: &[usize]) -> Result<Vec<Code>> {
        if !self.kept.is_empty() {
            return Ok(indices.iter().flat_map(|&index| self.kept[index].clone()).collect());
        }
        let Training { variations, variations_each: each, .. } = self.training;
        let (mut codes, mut pass) = (Vec::new(), Pass::default());
        for &index in indices {
            let turn =
                (index * each..(index + 1) * each).map(|turn| variations[turn % variations.len()]);
            self.hierarchy.sweep(
                self.pictures[index],
                [Pose::STILL].into_iter().chain(turn),
                &mut pass,
                |pass| {
                    let mut code = Code::default();
                    self.hierarchy.encode(pass, &mut code);
                    codes.push(code);
                },
            )?;
        }
        Ok(codes)
    }
}
