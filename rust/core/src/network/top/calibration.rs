//! From scores to probabilities, by way of the scores that examples got while held out.

use rand::RngExt;

use crate::seeding::Random;
use crate::state::State;
use crate::{Result, ensure};

/// The most that one class's scores are raised against another's.
const MAX_GAIN: f32 = 1.25;
/// The most held-out examples that are kept.
pub const MAX_TRIALS: usize = 1024;

/// How one example fared against the others.
#[derive(Debug, Clone)]
pub struct Trial {
    pub class: u32,
    /// May be shorter than the number of classes, if more came later.
    pub scores: Vec<f32>,
    /// The cosine with the nearest landmark that came from another example.
    pub familiarity: f32,
}

/// A bounded, even sample of all trials so far.
#[derive(Debug, Clone, Default)]
pub struct Trials(pub Vec<Trial>);

impl Trials {
    /// Mixes in trials of a batch that makes up `share` of all examples seen.
    pub fn add(&mut self, trials: Vec<Trial>, share: f64, random: &mut Random) {
        let mut old = self.0.len();
        let room = (MAX_TRIALS - old).max((share * MAX_TRIALS as f64).ceil() as usize);
        for trial in trials.into_iter().take(room) {
            if self.0.len() == MAX_TRIALS {
                self.0.remove(random.random_range(0..old));
                old -= 1;
            }
            self.0.push(trial);
        }
    }

    /// The factor by which each class's score becomes its logit.
    pub fn logit_scales(&self, class_counts: &[u64]) -> Vec<f32> {
        // The only example of a class is bound to fail when held out, which says nothing.
        let fair: Vec<&Trial> =
            self.0.iter().filter(|trial| class_counts[trial.class as usize] > 1).collect();
        // A varied class gets low scores when held out, and so would lose its unusual members to
        // the compact classes. Its gain makes up for that.
        let mean_score = |class: usize| {
            let scores = fair
                .iter()
                .filter(|trial| trial.class as usize == class)
                .map(|trial| trial.scores[class]);
            let (count, sum) =
                scores.fold((10.0, 10.0), |(count, sum), score| (count + 1.0, sum + score));
            sum / count
        };
        let of_class: Vec<f32> = (0..class_counts.len()).map(mean_score).collect();
        let best = of_class.iter().copied().fold(0.1, f32::max);
        let gains: Vec<f32> =
            of_class.iter().map(|score| (best / score.max(0.1)).powi(3).min(MAX_GAIN)).collect();
        // With nothing to go by, a clear win outweighs all the other classes together.
        let untried = 4.0 + 2.0 * (gains.len() as f32).ln();
        let sharpness = if fair.is_empty() { untried } else { Self::best_sharpness(&fair, &gains) };
        gains.iter().map(|gain| gain * sharpness).collect()
    }

    /// The sharpness of highest likelihood. Platt's soft targets keep it finite with no errors.
    fn best_sharpness(trials: &[&Trial], gains: &[f32]) -> f32 {
        let doubt = 1.0 / (trials.len() + 2) as f32;
        let mut probabilities = vec![0.0; gains.len()];
        let (mut low, mut high) = (0.5f32, 50.0);
        for _ in 0..16 {
            let sharpness = (low * high).sqrt();
            let mut slope = 0.0;
            for trial in trials {
                let logit = |class: usize| gains[class] * trial.scores.get(class).unwrap_or(&0.0);
                probabilities
                    .iter_mut()
                    .enumerate()
                    .for_each(|(class, p)| *p = sharpness * logit(class));
                softmax(&mut probabilities);
                for (class, probability) in probabilities.iter().enumerate() {
                    let target = (1.0 - doubt) * f32::from(class == trial.class as usize)
                        + doubt / gains.len() as f32;
                    slope += (target - probability) * logit(class);
                }
            }
            *if slope > 0.0 { &mut low } else { &mut high } = sharpness;
        }
        low
    }

    /// The familiarity that all but `share` of the held-out examples reached.
    pub fn familiarity_quantile(&self, share: f32) -> f32 {
        let mut all: Vec<f32> = self.0.iter().map(|trial| trial.familiarity).collect();
        all.sort_by(f32::total_cmp);
        // A stray blank among the examples must not make everything seem familiar.
        let stray = all.get(all.len() / 2).map_or(0.0, |median| median / 2.0);
        all.retain(|&familiarity| familiarity >= stray);
        all.get((share * all.len() as f32) as usize).copied().unwrap_or(0.5)
    }

    pub fn store(&self, classes: usize) -> State {
        let mut state = State::default();
        let padded = |trial: &Trial| {
            trial.scores.clone().into_iter().chain(std::iter::repeat(0.0)).take(classes)
        };
        state.set_array("classes", self.0.iter().map(|trial| trial.class));
        state.set_array("scores", self.0.iter().flat_map(padded));
        state.set_array("familiarities", self.0.iter().map(|trial| trial.familiarity));
        state
    }

    pub fn restore(mut state: State, classes: usize) -> Result<Self> {
        let labels: Vec<u32> = state.array("classes")?;
        ensure!(
            labels.len() <= MAX_TRIALS && labels.iter().all(|&label| (label as usize) < classes),
            "the held-out examples do not fit the classes"
        );
        let scores: Vec<f32> = state.finite("scores", labels.len() * classes)?;
        let familiarities = state.finite("familiarities", labels.len())?;
        let trials = labels.into_iter().zip(scores.chunks_exact(classes)).zip(familiarities);
        Ok(Self(
            trials
                .map(|((class, scores), familiarity)| Trial {
                    class,
                    scores: scores.to_vec(),
                    familiarity,
                })
                .collect(),
        ))
    }
}

/// Turns logits into probabilities.
pub fn softmax(values: &mut [f32]) {
    let highest = values.iter().copied().fold(f32::MIN, f32::max);
    values.iter_mut().for_each(|value| *value = (*value - highest).exp());
    let total: f32 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= total);
}
