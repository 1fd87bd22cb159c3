//! How nodes learn, without labels: whitening, then motifs from runs of patches, then grades.

use faer::{Mat, Side};
use rand::RngExt;
use rand::seq::{SliceRandom, index};

use super::Examples;
use super::node::{COINCIDENCE_UNIT, MEMBERS, MotifNode, MotifPlan, UNIT, Whitening};
use super::trace::{FIELD, MAX_SPACING, Pyramids, Sampling, Scale, swing};
use crate::node::winners;
use crate::seeding::{Random, random};
use crate::simd::{Backend, vectorised};
use crate::{Error, Result, Rows, interrupt, threads};

/// A node learns from this many runs, out of at most this many channels of examples.
const RUNS: usize = 512;
const TRACES: usize = 128;
/// A channel's mean and spread come from about this many samples, in at least so many examples.
const SCALE_SAMPLES: usize = 1 << 16;
const SCALE_EXAMPLES: usize = 64;
/// Whitening treats each direction as if it also had this share of the mean variance.
const NOISE_FLOOR: f64 = 0.01;
/// A patch is faint below this share of the mean length, by the number of differences.
const FAINT: [f32; 3] = [0.2, 0.6, 0.2];
/// The places from one patch of a run to the next. A place is a quarter of a step, or a sample.
const LAG: usize = 2;
/// Grades are quantiles of the matches with this many patches, and each spans this share of them.
const GRADED: usize = 256;
const GRADE_SPAN: f32 = 0.15;

type Patch = [f32; FIELD];
/// Patches that follow each other.
type Run = [Patch; MEMBERS];

pub(super) fn learn(
    plans: &[MotifPlan],
    channels: &[usize],
    examples: &Examples,
    seed: u64,
) -> Result<(Vec<Scale>, Vec<MotifNode>)> {
    let mut shared = random(seed, 0);
    let scale = |&channel| scale(examples, channel, plans[0].relative, &mut shared);
    let scales: Vec<_> = channels.iter().map(scale).collect();
    let runs = watch(plans, &scales, examples, &mut shared)?;
    let nodes = threads::map(plans.iter().zip(runs).enumerate(), |(index, (&plan, runs))| {
        memorise(plan, runs, &mut random(seed, index + 1))
    })?;
    Ok((scales, nodes))
}

fn scale(examples: &Examples, channel: usize, relative: bool, random: &mut Random) -> Scale {
    let wanted = (SCALE_SAMPLES / examples.trace(0, channel).len()).max(SCALE_EXAMPLES);
    let chosen = index::sample(random, examples.count(), wanted.min(examples.count()));
    let traces = Vec::from_iter(chosen.iter().map(|example| examples.trace(example, channel)));
    let scale = Scale { channel, ..Scale::default() }.fitted(traces.iter().copied());
    let (mut count, mut swings) = (0.0, 0.0);
    for trace in traces {
        let gain = scale.of(trace, relative).gain;
        let envelope = trace.windows(2).map(|pair| swing((pair[1] - pair[0]) * gain));
        (count, swings) =
            (count + trace.len() as f64, swings + envelope.map(f64::from).sum::<f64>());
    }
    Scale { swing: (swings / count) as f32, ..scale }
}

/// For each node, runs from random places, in a random order.
fn watch(
    plans: &[MotifPlan],
    scales: &[Scale],
    examples: &Examples,
    random: &mut Random,
) -> Result<Vec<Vec<Run>>> {
    let traces = examples.count() * scales.len();
    let chosen = index::sample(random, traces, TRACES.min(traces));
    let (mut pyramids, mut trace) = (Pyramids::default(), Vec::new());
    let (mut runs, backend) = (vec![Vec::new(); plans.len()], Backend::current());
    for index in chosen.iter() {
        let scale = &scales[index % scales.len()];
        let samples = examples.trace(index / scales.len(), scale.channel);
        pyramids.build(backend, samples, scale, plans.iter());
        for (plan, runs) in plans.iter().zip(&mut runs) {
            let sampling = Sampling::new(plan.step, plan.step.div_ceil(MAX_SPACING));
            let places = vectorised!(backend, |s| pyramids.of(plan).trace(
                s,
                sampling,
                plan.differences,
                &mut trace
            ));
            for _ in 0..RUNS.max(2 * plan.groups).div_ceil(chosen.len()) {
                let first = random.random_range(0..=places.saturating_sub((MEMBERS - 1) * LAG + 1));
                runs.push(std::array::from_fn(|member| {
                    std::array::from_fn(|step| {
                        trace[first + member * LAG + step * sampling.spacing]
                    })
                }));
            }
        }
        interrupt::check()?;
    }
    runs.iter_mut().for_each(|runs| runs.shuffle(random));
    Ok(runs)
}

fn memorise(plan: MotifPlan, mut runs: Vec<Run>, random: &mut Random) -> Result<MotifNode> {
    let matrix = whitening(&runs)?;
    for patch in runs.as_flattened_mut() {
        *patch = matrix.map(|row| dot(&row, patch));
    }
    let mean = runs.iter().map(|run| length(&run[0])).sum::<f32>() / runs.len() as f32;
    let faint = (FAINT[plan.differences] * mean).powi(2).max(1e-6);
    let mut members = motifs(&runs, plan.groups, random)?.into_flattened();
    if plan.random_groups {
        members.shuffle(random);
    }
    let coincidences: Vec<_> =
        members.iter().map(|patch| bytes(patch, 1e-20, COINCIDENCE_UNIT)).collect();
    let graded: Vec<_> = runs[..GRADED].iter().map(|run| bytes(&run[0], faint, UNIT)).collect();
    let grades = grades(&coincidences, &graded);
    Ok(MotifNode::new(plan, Whitening { matrix, faint }, coincidences, grades, Backend::current()))
}

/// The inverse of the Cholesky factor of the patches' second moments.
fn whitening(runs: &[Run]) -> Result<[Patch; FIELD]> {
    let mut moments = [[0.0; FIELD]; FIELD];
    for [patch, ..] in runs {
        for (row, &a) in moments.iter_mut().zip(patch) {
            row.iter_mut().zip(patch).for_each(|(sum, &b)| *sum += f64::from(a) * f64::from(b));
        }
    }
    let floor = NOISE_FLOOR * (0..FIELD).map(|i| moments[i][i]).sum::<f64>() / FIELD as f64 + 1e-9;
    let moments = Mat::from_fn(FIELD, FIELD, |i, j| {
        (moments[i][j] + floor * f64::from(i == j)) / runs.len() as f64
    });
    let factor = moments.llt(Side::Lower);
    let factor = factor.map_err(|_| Error::Invalid("signals must be finite".into()))?;
    let mut inverse = Mat::<f64>::identity(FIELD, FIELD);
    factor.L().solve_lower_triangular_in_place(&mut inverse);
    Ok(std::array::from_fn(|i| std::array::from_fn(|j| inverse[(i, j)] as f32)))
}

/// Memorises some runs, the strong ones sooner, and moves each to the mean of the runs like it.
fn motifs(runs: &[Run], count: usize, random: &mut Random) -> Result<Vec<Run>> {
    let lengths: Vec<f32> = runs.iter().map(|run| length(run.as_flattened()) + 1e-9).collect();
    let waits: Vec<f32> =
        lengths.iter().map(|length| -libm::logf(1.0 - random.random::<f32>()) / length).collect();
    let mut order: Vec<usize> = (0..runs.len()).collect();
    order.sort_by(|&a, &b| waits[a].total_cmp(&waits[b]));
    let direction = |&index: &usize| runs[index].map(|patch| patch.map(|v| v / lengths[index]));
    let mut motifs: Vec<Run> = order[..count].iter().map(direction).collect();
    let (seen, known) = (runs.as_flattened().as_flattened(), motifs.as_flattened().as_flattened());
    let won = winners(Rows::new(seen, MEMBERS * FIELD)?, known)?.0;
    for (run, winner) in runs.iter().zip(won) {
        let sums = motifs[winner as usize].as_flattened_mut();
        sums.iter_mut().zip(run.as_flattened()).for_each(|(sum, value)| *sum += value);
    }
    Ok(motifs)
}

/// Each motif's two grades: one below its median match, and one above.
fn grades(coincidences: &[[i8; FIELD]], patches: &[[i8; FIELD]]) -> Vec<[i32; 4]> {
    let steps: [[i16; GRADED]; FIELD] =
        std::array::from_fn(|step| std::array::from_fn(|patch| patches[patch][step].into()));
    let of_motif = |(motif, members): (usize, &[[i8; FIELD]])| {
        let mut matches = [i16::MIN; GRADED];
        for coincidence in members {
            let mut sums = [0; GRADED];
            for (values, &weight) in steps.iter().zip(coincidence) {
                sums.iter_mut().zip(values).for_each(|(sum, v)| *sum += v * i16::from(weight));
            }
            matches.iter_mut().zip(sums).for_each(|(best, sum)| *best = sum.max(*best));
        }
        matches.sort_unstable();
        let quantile = |share: f32| i32::from(matches[(share * GRADED as f32) as usize]);
        // Multiples of irrational numbers spread the motifs' grades evenly over each half.
        let [fair, good] = [(0.01, 0.618_034), (0.5, 0.414_214)].map(|(half, turn)| {
            let share = half + (0.49 - GRADE_SPAN) * (0.5 + turn * motif as f32).fract();
            [quantile(share), quantile(share + GRADE_SPAN).max(quantile(share) + 1)]
        });
        [fair[0], fair[1], good[0], good[1]]
    };
    coincidences.chunks(MEMBERS).enumerate().map(of_motif).collect()
}

/// A whitened patch as a node matches it.
pub(super) fn bytes(patch: &Patch, faint: f32, unit: f32) -> [i8; FIELD] {
    let gain = unit / (dot(patch, patch) + faint).sqrt();
    patch.map(|value| (value * gain + 0.5f32.copysign(value)) as i8)
}

pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn length(values: &[f32]) -> f32 {
    dot(values, values).sqrt()
}
