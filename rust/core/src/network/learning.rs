//! How a level learns: coincidences, then their adjacency under sweeps, then groups.

use rand::seq::{IndexedRandom, SliceRandom};
use serde::Deserialize;

use super::fields::Fields;
use super::hierarchy::{Hierarchy, Pass};
use super::level::{Layout, Level, MAX_GROUPS};
use super::node::{MAX_COINCIDENCES, Memory, keep_shape_only, strongest};
use super::picture::Picture;
use super::random;
use super::retina::Pose;
use crate::node::{Dendrogram, add_time_adjacency, learn_coincidences, nearest};
use crate::simd::{Backend, LANES, vectorised};
use crate::{Result, Rows, ensure, threads};

/// Unless told otherwise, a node has this many coincidences at most: at the bottom, and above.
const USUAL_ROOM: [usize; 2] = [96, 512];
/// Times that bottom coincidences move to the mean of their patterns.
const REFINEMENTS: usize = 6;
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
    pub(super) fn check_sizes(&self) -> Result<()> {
        let count = self.max_coincidences.unwrap_or(1);
        ensure!(
            (1..=MAX_COINCIDENCES).contains(&count),
            "max_coincidences must be 1 to {MAX_COINCIDENCES}, got {count}"
        );
        let groups = self.groups.unwrap_or(1);
        ensure!(
            (1..=MAX_GROUPS).contains(&groups),
            "groups must be 1 to {MAX_GROUPS}, got {groups}"
        );
        Ok(())
    }

    fn validate(&self) -> Result<()> {
        self.check_sizes()?;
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
        let lesson = Lesson { below: self, plan, nodes: plan.layout.nodes(&fields), fields };

        let samples = lesson.sample_patterns(&pictures)?;
        let mut memories =
            threads::map(samples.into_iter(), |sample| plan.coincidences(&lesson.fields, &sample))?;
        let cells: usize = memories.iter().map(|memory| memory.groups.len().pow(2)).sum();
        ensure!(
            cells <= MAX_FLOATS,
            "{} separate nodes of this size need too much memory; share them or lower max_coincidences",
            lesson.nodes
        );
        memories
            .iter_mut()
            .for_each(|memory| memory.adjacency = vec![0.0; memory.groups.len().pow(2)]);
        for pictures in pictures.chunks(PICTURES_A_ROUND) {
            lesson.count_transitions(pictures, &mut memories)?;
        }
        threads::map(memories.iter_mut().enumerate(), |(node, memory)| plan.group(node, memory))?;
        if self.levels.is_empty() {
            let draft = self.under(Level::new(plan.layout, self.output(), memories.clone())?)?;
            for (memory, appearance) in memories.iter_mut().zip(draft.appearances(&pictures)?) {
                memory.appearance = appearance;
            }
        }
        self.under(Level::new(plan.layout, self.output(), memories)?)
    }
}

struct Lesson<'a> {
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

impl Lesson<'_> {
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
                    self.fields.gather(&work.scene, active, &mut work.patterns);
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

impl LevelPlan {
    /// A node's coincidences, as yet all in one group.
    pub(super) fn coincidences(&self, fields: &Fields, sample: &[f32]) -> Result<Memory> {
        let patterns = Rows::new(sample, fields.width())?;
        let mut memory = Memory::default();
        if patterns.is_empty() {
            return Ok(memory);
        }
        // A coincidence should stand for many patterns, or its transitions are too few to count.
        let affordable = match fields.at_bottom() {
            true => (2 * patterns.len().isqrt()).clamp(16, USUAL_ROOM[0]),
            false => (6 * patterns.len().isqrt()).clamp(16, USUAL_ROOM[1]),
        };
        let room = self.max_coincidences.unwrap_or(affordable);
        let (max_distance, room) = match self.max_distance {
            Some(given) => (given, self.max_coincidences.unwrap_or(8 * room)),
            None if fields.at_bottom() => (closest_spacing(patterns, room)?, room),
            // Any spacing at all leaves too few tuples. The common ones come first in a shuffle.
            None => (0.0, room),
        };
        let mut kept = learn_coincidences(patterns, max_distance.into(), room + 1)?;
        memory.table_full = kept.len() > room && self.max_distance.is_some();
        kept.truncate(room);
        memory.coincidences = kept.iter().flat_map(|&index| patterns.row(index)).copied().collect();
        memory.groups = vec![0; kept.len()];
        memory.max_distance = max_distance;
        if fields.at_bottom() {
            for _ in 0..REFINEMENTS {
                move_to_means(patterns, &mut memory.coincidences)?;
            }
        }
        let distances = winners(patterns, &memory.coincidences)?.1;
        memory.spread = distances.iter().sum::<f32>() / distances.len() as f32;
        Ok(memory)
    }

    /// Joins a node's coincidences that follow each other.
    pub(super) fn group(&self, node: usize, memory: &mut Memory) -> Result<()> {
        let count = memory.groups.len();
        if count == 0 {
            return Ok(());
        }
        let dendrogram = Dendrogram::new(Rows::new(&memory.adjacency, count)?)?;
        // Merging stops where groups follow each other no more than by chance. Spare channels of a
        // vector cost nothing and keep more detail, as long as groups stay more than singletons.
        let found =
            dendrogram.groups_at(1.0).next_multiple_of(LANES).min(count.div_ceil(3)).min(4 * LANES);
        let groups = self.groups.unwrap_or(found);
        memory.groups = dendrogram.cut(groups).into_iter().map(|group| group as u32).collect();
        if self.random_groups {
            memory.groups.shuffle(&mut random(self.seed.rotate_left(17), node));
        }
        Ok(())
    }
}

/// Nearly the smallest `max_distance` at which the patterns all fit in the table.
fn closest_spacing(patterns: Rows<f32>, room: usize) -> Result<f32> {
    let longest =
        patterns.iter().map(|pattern| pattern.iter().map(|v| v * v).sum()).fold(0.0, f32::max);
    let (mut too_close, mut enough) = (0.0, 2.0 * longest.sqrt());
    for _ in 0..9 {
        let middle = (too_close + enough) / 2.0;
        let fills = learn_coincidences(patterns, f64::from(middle), room + 1)?.len() > room;
        *if fills { &mut too_close } else { &mut enough } = middle;
    }
    Ok(enough)
}

/// Moves each coincidence to the mean of the patterns that it wins, which averages out their noise.
fn move_to_means(patterns: Rows<f32>, coincidences: &mut [f32]) -> Result<()> {
    let width = patterns.width();
    let mut counts = vec![0.0; coincidences.len() / width];
    for (pattern, winner) in patterns.iter().zip(winners(patterns, coincidences)?.0) {
        counts[winner as usize] += 1.0;
        for (mean, value) in coincidences[winner as usize * width..].iter_mut().zip(pattern) {
            *mean += (value - *mean) / counts[winner as usize];
        }
    }
    Ok(())
}

pub(super) fn winners(patterns: Rows<f32>, coincidences: &[f32]) -> Result<(Vec<i64>, Vec<f32>)> {
    let (mut winners, mut distances) = (vec![0; patterns.len()], vec![0.0; patterns.len()]);
    nearest(patterns, Rows::new(coincidences, patterns.width())?, &mut winners, &mut distances)?;
    Ok((winners, distances))
}
