//! The top node as plain data.

use faer::Mat;

use super::calibration::Trials;
use super::code::{Code, FULL_SCALE};
use super::completion::Completer;
use super::landmarks::Landmarks;
use super::regression::Sums;
use super::{CodeShape, TopNode, TopSettings};
use crate::simd::{Floats, flat, flat_mut};
use crate::state::State;
use crate::{Result, ensure};

impl TopNode {
    /// All that the top node is.
    pub fn store(&self) -> State {
        let (count, mut state) = (self.landmarks.len(), State::default());
        state.set("settings", self.settings);
        state.set("shape", self.shape);
        state.set("least_familiar", self.least_familiar);
        let mut features = vec![0; count * self.shape.features];
        for (code, dense) in
            self.landmarks.codes.iter().zip(features.chunks_exact_mut(self.shape.features))
        {
            code.write_features(dense);
        }
        state.set_array("landmarks", features);
        state.set_array("landmark_classes", self.landmark_classes.clone());
        state.set_array("class_counts", self.class_counts.clone());
        state.set_array(
            "gram",
            (0..count).flat_map(|row| (0..=row).map(move |column| self.sums.gram[(row, column)])),
        );
        state.set_array(
            "targets",
            self.sums.targets.col_iter().flat_map(|class| class.iter().copied()),
        );
        let by_class = self.weights.chunks_exact(self.landmarks.vectors());
        state.set_array("weights", by_class.flat_map(|weights| flat(weights)[..count].to_vec()));
        state.nest("held_out", self.trials.store(self.classes()));
        state
    }

    /// The top node that [`Self::store`] described.
    pub fn restore(mut state: State) -> Result<Self> {
        let (settings, shape): (TopSettings, CodeShape) =
            (state.get("settings")?, state.get("shape")?);
        let class_counts: Vec<u64> = state.array("class_counts")?;
        let landmark_classes: Vec<u32> = state.array("landmark_classes")?;
        let (count, classes) = (landmark_classes.len(), class_counts.len());
        settings.validate(shape, classes)?;
        ensure!(class_counts.iter().all(|&seen| seen < 1 << 48), "a class count is too large");
        ensure!(
            (1..=settings.landmarks).contains(&count)
                && landmark_classes.iter().all(|&class| (class as usize) < classes),
            "the landmarks do not fit the top node's settings"
        );
        let features: Vec<u8> = state.array_of("landmarks", count * shape.features)?;
        ensure!(
            features.iter().all(|&feature| f32::from(feature) <= FULL_SCALE),
            "a landmark is out of range"
        );
        let landmarks = Landmarks::new(
            features.chunks_exact(shape.features).map(Code::from_features).collect(),
            shape.features,
        );

        let gram: Vec<f64> = state.finite("gram", count * (count + 1) / 2)?;
        let targets: Vec<f64> = state.finite("targets", count * classes)?;
        let sums =
            Sums {
                gram: Mat::from_fn(count, count, |i, j| {
                    if j <= i { gram[i * (i + 1) / 2 + j] } else { 0.0 }
                }),
                targets: Mat::from_fn(count, classes, |landmark, class| {
                    targets[class * count + landmark]
                }),
            };
        let stored: Vec<f32> = state.finite("weights", count * classes)?;
        let mut weights = vec![Floats::default(); classes * landmarks.vectors()];
        for (padded, stored) in
            weights.chunks_exact_mut(landmarks.vectors()).zip(stored.chunks_exact(count))
        {
            flat_mut(padded)[..count].copy_from_slice(stored);
        }
        Ok(Self {
            trials: Trials::restore(state.part("held_out"), classes)?,
            least_familiar: state.get("least_familiar")?,
            completer: Completer::new(&landmarks, shape, settings),
            settings,
            shape,
            landmarks,
            landmark_classes,
            class_counts,
            sums,
            weights,
        })
    }
}
