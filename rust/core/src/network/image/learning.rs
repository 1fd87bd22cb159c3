//! How a level learns: coincidences, then their adjacency under sweeps, then groups.

use rand::seq::{IndexedRandom, SliceRandom};
use serde::Deserialize;

use super::fields::Fields;
use super::hierarchy::{Hierarchy, Pass};
use super::level::{Layout, Level};
use super::picture::Picture;
use super::retina::Pose;
use crate::node::{Memory, NodePlan, add_time_adjacency, keep_shape_only, strongest, winners};
use crate::seeding::random;
use crate::simd::{Backend, LANES, vectorised};
use crate::{Result, Rows, ensure, threads};

/// Levels learn from this many pictures at most, since more no longer change what they find.
const MAX_PICTURES: usize = 400;
/// Coincidences are chosen among this many patterns a node at most.
const MAX_SAMPLE: usize = 16_384;
/// A bound on the floats in all nodes' samples, and on those in their adjacency matrices.
const MAX_FLOATS: usize = 1 << 27;
/// Pictures that are swept before their transitions are counted and forgotten.
const PICTURES_A_ROUND: usize = 64;

/// What a level is to be. `None` leaves a setting to the data.
#[derive(Debug, Clone, Deserialize)]
pub struct LevelPlan {
    /// The arrangement of its nodes.
    pub layout: Layout,
    /// How far a pattern must be from every coincidence to become one.
    pub max_distance: Option<f32>,
    /// The most coincidences in a node.
    pub max_coincidences: Option<usize>,
    /// The most groups in a node.
    pub groups: Option<usize>,
    /// Runs of poses through which each picture moves.
    pub sweeps: Vec<Vec<Pose>>,
    /// How many frames back a transition reaches.
    pub memory: usize,
    /// An ablation: deals the coincidences into the groups at random.
    pub random_groups: bool,
    /// Decides every random choice.
    pub seed: u64,
}

impl LevelPlan {
    fn node(&self) -> NodePlan {
        let Self { max_distance, max_coincidences, groups, random_groups, seed, .. } = *self;
        NodePlan { max_distance, max_coincidences, groups, random_groups, seed }
    }

    fn validate(&self) -> Result<()> {
        self.node().validate()?;
        ensure!(
            (1..=1024).contains(&self.poses().count()),
            "the sweeps must have 1 to 1024 frames in all"
        );
        self.poses().try_for_each(|pose| pose.validate())
    }

    fn poses(&self) -> impl Iterator<Item = Pose> {
        self.sweeps.iter().flatten().copied()
    }
}

impl Hierarchy {
    /// This hierarchy with one more level, which learns from `pictures` in motion.
    pub fn learn_level(&self, plan: &LevelPlan, pictures: &[Picture]) -> Result<Self> {
        plan.validate()?;
        ensure!(!pictures.is_empty(), "there are no pictures to learn from");
        let pictures: Vec<_> =
            pictures.sample(&mut random(plan.seed, 0), MAX_PICTURES).copied().collect();
        let fields = plan.layout.fields(self.output())?;
        let learner = Learner { below: self, plan, nodes: plan.layout.nodes(&fields), fields };

        let samples = learner.sample_patterns(&pictures)?;
        let mut memories = threads::map(samples.into_iter(), |sample| {
            plan.node().coincidences(learner.fields.node_input(), &sample)
        })?;
        let cells: usize = memories.iter().map(|memory| memory.groups.len().pow(2)).sum();
        ensure!(
            cells <= MAX_FLOATS,
            "{} separate nodes of this size need too much memory; share them or lower max_coincidences",
            learner.nodes
        );
        memories
            .iter_mut()
            .for_each(|memory| memory.adjacency = vec![0.0; memory.groups.len().pow(2)]);
        for pictures in pictures.chunks(PICTURES_A_ROUND) {
            learner.count_transitions(pictures, &mut memories)?;
        }
        threads::map(memories.iter_mut().enumerate(), |(node, memory)| {
            memory.groups = plan.node().groups(node, &memory.adjacency)?;
            Ok(())
        })?;
        if self.levels.is_empty() {
            let undrawn = self.under(Level::new(plan.layout, self.output(), memories.clone())?)?;
            for (memory, appearance) in memories.iter_mut().zip(undrawn.appearances(&pictures)?) {
                memory.appearance = appearance;
            }
        }
        self.under(Level::new(plan.layout, self.output(), memories)?)
    }
}

/// A level while it learns, over the hierarchy that feeds it.
struct Learner<'a> {
    below: &'a Hierarchy,
    plan: &'a LevelPlan,
    fields: Fields,
    nodes: usize,
}

/// What one node saw of one picture.
#[derive(Clone, Default)]
struct Seen {
    /// The place and the frame of each pattern.
    times: Vec<(usize, usize)>,
    patterns: Vec<f32>,
}

impl Learner<'_> {
    /// What each node sees as `picture` moves through `poses`.
    fn watch(&self, picture: Picture, poses: impl IntoIterator<Item = Pose>) -> Result<Vec<Seen>> {
        let (mut seen, mut frame) = (vec![Seen::default(); self.nodes], 0);
        self.below.sweep(
            picture,
            poses,
            &mut Pass::default(),
            |Pass { sheets, work, .. }| {
                let input = &sheets[sheets.len() - 1];
                vectorised!(Backend::current(), |s| self.fields.open(s, input, &mut work.scene));
                for active in work.scene.active.chunks(LANES) {
                    vectorised!(Backend::current(), |s| self.fields.gather(
                        s,
                        &work.scene,
                        active,
                        &mut work.patterns
                    ));
                    if self.fields.at_bottom() {
                        vectorised!(Backend::current(), |s| _ =
                            keep_shape_only(s, &mut work.patterns));
                    }
                    for (lane, &node) in active.iter().enumerate() {
                        let place = self.fields.place(node);
                        let seen = &mut seen[place % self.nodes];
                        seen.times.push((place, frame));
                        seen.patterns.extend(work.patterns.iter().map(|values| values[lane]));
                    }
                }
                frame += 1;
            },
        )?;
        Ok(seen)
    }

    /// For each node, a shuffled sample of what it sees. Above the bottom, each child's message is
    /// reduced to its best group.
    fn sample_patterns(&self, pictures: &[Picture]) -> Result<Vec<Vec<f32>>> {
        let width = self.fields.width();
        let wanted = MAX_SAMPLE.min(MAX_FLOATS / 8 / (self.nodes * width));
        ensure!(
            wanted >= 16,
            "{} separate nodes that see {width} values each are too many; share them",
            self.nodes
        );
        let quota = wanted.div_ceil(pictures.len());
        let poses: Vec<Pose> = self.plan.poses().collect();
        let by_picture = threads::map(pictures.iter().enumerate(), |(index, &picture)| {
            let mut random = random(self.plan.seed, 1 + index);
            // A shared node sees so many places that a few frames fill its sample.
            let frames =
                if self.nodes == 1 { (8 * quota).div_ceil(self.fields.places()) } else { quota };
            let seen = self.watch(picture, poses.sample(&mut random, frames).copied())?;
            let sample = |seen: Seen| -> Vec<f32> {
                let patterns: Vec<&[f32]> = seen.patterns.chunks_exact(width).collect();
                patterns
                    .sample(&mut random, quota)
                    .flat_map(|pattern| pattern.iter().copied())
                    .collect()
            };
            Ok(seen.into_iter().map(sample).collect::<Vec<_>>())
        })?;
        threads::map(0..self.nodes, |node| {
            let mut patterns: Vec<&[f32]> =
                by_picture.iter().flat_map(|samples| samples[node].chunks_exact(width)).collect();
            patterns.shuffle(&mut random(!self.plan.seed, node));
            let mut sample = patterns.concat();
            if !self.fields.at_bottom() {
                for message in sample.chunks_exact_mut(self.fields.values_per_cell()) {
                    let best = strongest(message);
                    message.fill(0.0);
                    message[best] = 1.0;
                }
            }
            Ok(sample)
        })
    }

    fn count_transitions(&self, pictures: &[Picture], memories: &mut [Memory]) -> Result<()> {
        let opens_sweep: Vec<bool> = self
            .plan
            .sweeps
            .iter()
            .flat_map(|sweep| (0..sweep.len()).map(|frame| frame == 0))
            .collect();
        let by_picture = threads::map(pictures.iter(), |&picture| {
            let seen = self.watch(picture, self.plan.poses())?;
            seen.iter()
                .zip(&*memories)
                .map(|(seen, memory)| self.runs(seen, memory, &opens_sweep))
                .collect::<Result<Vec<_>>>()
        })?;
        threads::map(memories.iter_mut().enumerate(), |(node, memory)| {
            let (mut winners, mut starts) = (Vec::new(), Vec::new());
            for &(winner, opens_run) in by_picture.iter().flat_map(|runs| &runs[node]) {
                starts.extend(opens_run.then_some(winners.len()));
                winners.push(winner);
            }
            add_time_adjacency(
                &winners,
                &starts,
                self.plan.memory,
                memory.groups.len(),
                &mut memory.adjacency,
            )
        })?;
        Ok(())
    }

    /// The winners at each place through time. A new sweep or a blank frame opens a new run.
    fn runs(&self, seen: &Seen, memory: &Memory, opens_sweep: &[bool]) -> Result<Vec<(u16, bool)>> {
        if memory.groups.is_empty() {
            return Ok(Vec::new());
        }
        let winners =
            winners(Rows::new(&seen.patterns, self.fields.width())?, &memory.coincidences)?.0;
        let mut events: Vec<_> = seen.times.iter().copied().zip(winners).collect();
        events.sort_by_key(|&((place, _), _)| place);
        let mut expected = None;
        let runs = events.into_iter().map(|((place, frame), winner)| {
            let follows = expected.replace((place, frame + 1)) == Some((place, frame));
            (winner as u16, !follows || opens_sweep[frame])
        });
        Ok(runs.collect())
    }
}
