//! A retina with levels above it: everything below the top node.

use super::level::{Level, Workspace};
use super::picture::Picture;
use super::retina::{Eye, Gaze, Pose, Retina};
use super::sheet::{Extent, Sheet};
use crate::simd::{Backend, vectorised};
use crate::state::State;
use crate::{Error, Result, ensure, interrupt, threads};

/// The most levels in a hierarchy.
const MAX_LEVELS: usize = 32;
/// Pictures in a task: enough to outweigh handing it to another thread.
pub(super) const PICTURES_A_TASK: usize = 16;

/// The part of a network that learns without labels.
#[derive(Debug, Clone)]
pub struct Hierarchy {
    pub(super) retina: Retina,
    pub(super) levels: Vec<Level>,
}

/// One picture on its way up: the retina's sheet, then each level's.
#[derive(Default)]
pub(super) struct Pass {
    eye: Eye,
    pub work: Workspace,
    pub sheets: Vec<Sheet>,
}

impl Pass {
    pub fn top(&self) -> &Sheet {
        self.sheets.last().expect("a pass begins at the retina")
    }
}

impl Hierarchy {
    /// A bare retina. [`Self::learn_level`] adds to it.
    pub fn new(retina: Retina) -> Result<Self> {
        retina.validate()?;
        Ok(Self { retina, levels: Vec::new() })
    }

    /// The rows, columns and channels of the output.
    pub fn output_shape(&self) -> [usize; 3] {
        let Extent { rows, columns, channels } = self.output();
        [rows, columns, channels]
    }

    /// The same hierarchy with another amount of pooling in its highest level.
    pub fn pooled(&self, pool: [usize; 2]) -> Result<Self> {
        let mut pooled = self.clone();
        let highest =
            pooled.levels.last_mut().ok_or(Error::Invalid("there is no level to pool".into()))?;
        *highest = highest.pooled(pool)?;
        Ok(pooled)
    }

    /// Writes each picture's beliefs as the top node sees them: square roots, of length 1.
    ///
    /// # Panics
    /// If `features` does not hold [`Self::output_shape`] values for each picture.
    pub fn transform(&self, pictures: &[Picture], features: &mut [f32]) -> Result<()> {
        let width: usize = self.output_shape().iter().product();
        assert_eq!(features.len(), pictures.len() * width);
        let tasks =
            pictures.chunks(PICTURES_A_TASK).zip(features.chunks_mut(PICTURES_A_TASK * width));
        threads::for_each(tasks, Pass::default, |pass, (pictures, features)| {
            for (&picture, features) in pictures.iter().zip(features.chunks_exact_mut(width)) {
                self.perceive(picture, pass)?;
                let total = pass.top().values().iter().sum::<f32>().max(f32::MIN_POSITIVE);
                for (features, beliefs) in
                    features.chunks_exact_mut(self.output().channels).zip(pass.top().cells())
                {
                    features
                        .iter_mut()
                        .zip(beliefs)
                        .for_each(|(feature, belief)| *feature = (belief / total).sqrt());
                }
            }
            Ok(())
        })
    }

    /// All that the hierarchy is.
    pub fn store(&self) -> State {
        let mut state = State::default();
        state.set("retina", self.retina);
        state.set("levels", self.levels.len());
        for (index, level) in self.levels.iter().enumerate() {
            state.nest(&format!("level{index}"), level.store());
        }
        state
    }

    /// The hierarchy that [`Self::store`] described.
    pub fn restore(mut state: State) -> Result<Self> {
        let mut hierarchy = Self::new(state.get("retina")?)?;
        for index in 0..state.get::<usize>("levels")? {
            hierarchy = hierarchy
                .under(Level::restore(state.part(&format!("level{index}")), hierarchy.output())?)?;
        }
        Ok(hierarchy)
    }

    /// This hierarchy with `level` on top.
    pub(super) fn under(&self, level: Level) -> Result<Self> {
        ensure!(self.levels.len() < MAX_LEVELS, "a network may have {MAX_LEVELS} levels");
        let levels = self.levels.iter().cloned().chain([level]).collect();
        Ok(Self { retina: self.retina, levels })
    }

    pub(super) fn output(&self) -> Extent {
        let [rows, columns] = self.retina.shape;
        self.levels.last().map_or(Extent { rows, columns, channels: 1 }, Level::output)
    }

    /// Passes a picture up through every level.
    pub(super) fn perceive(&self, picture: Picture, pass: &mut Pass) -> Result<Gaze> {
        let gaze = self.look(picture, pass)?;
        self.ascend(pass);
        Ok(gaze)
    }

    /// Passes a picture up in each of `poses`, and shows `visit` each result.
    pub(super) fn sweep(
        &self,
        picture: Picture,
        poses: impl IntoIterator<Item = Pose>,
        pass: &mut Pass,
        mut visit: impl FnMut(&mut Pass),
    ) -> Result<()> {
        let gaze = self.look(picture, pass)?;
        let gaze_for = self.retina.poser(gaze, &pass.sheets[0]);
        for pose in poses {
            let (eye, sheet) = (&mut pass.eye, &mut pass.sheets[0]);
            vectorised!(Backend::current(), |s| self.retina.expose(
                s,
                picture,
                gaze_for(pose),
                eye,
                sheet
            ));
            self.ascend(pass);
            visit(pass);
            interrupt::check()?;
        }
        Ok(())
    }

    /// Takes a picture as far as the retina.
    pub(super) fn look(&self, picture: Picture, pass: &mut Pass) -> Result<Gaze> {
        pass.sheets.resize_with(1 + self.levels.len(), Sheet::default);
        vectorised!(Backend::current(), |s| self.retina.look(
            s,
            picture,
            &mut pass.eye,
            &mut pass.sheets[0]
        ))
    }

    fn ascend(&self, pass: &mut Pass) {
        for (index, level) in self.levels.iter().enumerate() {
            let (below, above) = pass.sheets.split_at_mut(index + 1);
            vectorised!(Backend::current(), |s| level.infer(
                s,
                &below[index],
                &mut pass.work,
                &mut above[0]
            ));
        }
    }
}
