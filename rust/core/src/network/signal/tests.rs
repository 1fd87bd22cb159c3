//! The vectorised pass against its definition, one example and one number at a time.

use proptest::prelude::*;

use super::branch::{Branch, GRADE_WIDTH, shares};
use super::branches::Pass;
use super::contrast::{LEAST_SPREAD, REACH};
use super::{BranchPlan, Branches, Sense, Signals};
use crate::network::TopSettings;
use crate::network::top::{Batch, Code};
use crate::simd::{Backend, flat, vectorised};
use crate::testing::seeded;

const CHANNELS: usize = 2;
const SAMPLES: usize = 40;
const PLAN: BranchPlan = BranchPlan {
    sense: Sense::Shape,
    step: 1,
    field: 6,
    stride: 2,
    cells: 3,
    mixed: false,
    coincidences: 20,
    groups: 5,
    quiet: 0.3,
    weight: 2.0,
    random_groups: false,
    slope: false,
    contrast: false,
};

fn examples() -> impl Strategy<Value = Vec<f32>> {
    (3..=16usize)
        .prop_flat_map(|count| prop::collection::vec(-5f32..5.0, count * CHANNELS * SAMPLES))
}

fn naive_message(branch: &Branch, row: usize, patch: &[f32]) -> Vec<f32> {
    let (plan, scale) = (branch.plan, branch.scales[row]);
    let mean = patch.iter().sum::<f32>() / patch.len() as f32;
    let swing = patch.iter().map(|x| (x - mean).powi(2)).sum::<f32>().sqrt();
    let Some(node) = &branch.node else {
        let statistic = if plan.sense == Sense::Level { mean } else { swing.powf(0.25) };
        let at =
            ((statistic - scale.offset) * scale.gain).clamp(0.0, 1.0) * (plan.groups - 1) as f32;
        let likelihood = |grade| (-((at - grade as f32) / GRADE_WIDTH).powi(2) / 2.0).exp();
        return (0..plan.groups).map(likelihood).collect();
    };
    let (memory, swing) = (&node.memory, swing * scale.gain);
    let shape = patch.iter().map(|x| (x - mean) * scale.gain / (swing * swing + 1e-3).sqrt());
    let mut nearest = vec![f32::INFINITY; plan.groups];
    for (coincidence, &group) in memory.coincidences.chunks(plan.field).zip(&memory.groups) {
        let distance: f32 = shape.clone().zip(coincidence).map(|(a, b)| (a - b).powi(2)).sum();
        nearest[group as usize] = nearest[group as usize].min(distance / memory.spread.max(0.03));
    }
    let best = nearest.iter().copied().fold(f32::INFINITY, f32::min);
    let likelihoods: Vec<f32> =
        nearest.iter().map(|distance| ((best - distance) / 0.85).exp()).collect();
    let strength = swing * (-(best - 1.0).max(0.0) / 2.0).exp() / likelihoods.iter().sum::<f32>();
    likelihoods.iter().map(|likelihood| likelihood * strength).chain([plan.quiet]).collect()
}

fn naive_beliefs(branch: &Branch, example: &[f32]) -> Vec<f32> {
    let (plan, rows) = (branch.plan, branch.scales.len());
    let depth = branch.width() / rows / plan.cells;
    let mut beliefs = vec![0.0; branch.width()];
    for (channel, trace) in example.chunks(SAMPLES).enumerate() {
        let mean = |step: &[f32]| step.iter().sum::<f32>() / plan.step as f32;
        let (mut steps, row) =
            (trace.chunks_exact(plan.step).map(mean).collect::<Vec<_>>(), channel % rows);
        if plan.slope {
            steps = steps.windows(2).map(|pair| pair[1] - pair[0]).collect();
        }
        for (place, patch) in steps.windows(plan.field).step_by(plan.stride).enumerate() {
            let mut message = naive_message(branch, row, patch);
            message.truncate(if channel == row { depth } else { plan.groups });
            for (cell, share) in shares(place, plan.places(SAMPLES), plan.cells) {
                let cell = &mut beliefs[(row * plan.cells + cell) * depth..];
                cell.iter_mut().zip(&message).for_each(|(sum, belief)| *sum += share * belief);
            }
        }
    }
    for cell in beliefs.chunks_mut(depth) {
        let scale = plan.weight / (rows * plan.cells) as f32 / cell.iter().sum::<f32>();
        cell.iter_mut().for_each(|belief| *belief *= scale);
    }
    beliefs
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn beliefs_match_their_definition_on_every_back_end(
        values in examples(),
        sense in prop::sample::select(vec![Sense::Shape, Sense::Level, Sense::Swing]),
        (step, stride, cells, mixed) in (1..3usize, 1..4usize, 1..5usize, any::<bool>()),
        (slope, field) in (any::<bool>(), 5..11usize),
    ) {
        let plan = BranchPlan { sense, step, stride, cells, mixed, slope, field, ..PLAN };
        let inputs = [Signals::new(&values, CHANNELS, SAMPLES)?];
        let all: Vec<usize> = (0..inputs[0].count()).collect();
        for backend in Backend::supported().into_iter().filter(|&backend| {
            // A node's coincidences are packed for the back end in use.
            sense != Sense::Shape || backend.name() == Backend::current().name()
        }) {
            let (branches, mut pass) = (Branches::learn(&[plan], &inputs, 0)?, Pass::default());
            let found = flat(branches.perceive(backend, &inputs, &all, &mut pass));
            for (found, example) in found.chunks(found.len() / all.len()).zip(values.chunks(CHANNELS * SAMPLES)) {
                for (found, expected) in found.iter().zip(naive_beliefs(&branches.0[0], example)) {
                    // Shapes are matched as bytes.
                    let tolerance = if sense == Sense::Shape { 0.01 + 0.1 * expected } else { 1e-4 };
                    prop_assert!((found - expected).abs() < tolerance, "{found} for {expected}");
                }
            }
        }
    }

    #[test]
    fn single_numbers_are_graded_as_their_pairs_are(values in examples()) {
        let pairs: Vec<f32> = values.iter().flat_map(|&value| [value; 2]).collect();
        let plan = BranchPlan { sense: Sense::Level, field: 1, stride: 1, cells: 1, ..PLAN };
        let inputs = [[Signals::new(&values, 10, 1)?], [Signals::new(&pairs, 10, 2)?]];
        let branches = Branches::learn(&[plan], &inputs[0], 0)?;
        let mut roots = [(); 2].map(|()| vec![0.0; values.len() * plan.groups]);
        for (inputs, roots) in inputs.iter().zip(&mut roots) {
            branches.transform(inputs, roots)?;
        }
        prop_assert_eq!(&roots[0], &roots[1]);
    }

    #[test]
    fn contrast_matches_its_definition(values in examples()) {
        let inputs = [Signals::new(&values, CHANNELS, SAMPLES)?];
        let (count, plan) = (inputs[0].count(), BranchPlan { cells: 1, mixed: true, ..PLAN });
        let width = plan.groups + 1;
        let (mut plain, mut found) = (vec![0.0; count * width], vec![0.0; count * width]);
        Branches::learn(&[plan], &inputs, 0)?.transform(&inputs, &mut plain)?;
        let plan = BranchPlan { contrast: true, ..plan };
        Branches::learn(&[plan], &inputs, 0)?.transform(&inputs, &mut found)?;
        for (plain_row, found) in plain.chunks(width).zip(found.chunks(width)) {
            let deviation = |belief: usize| {
                let all = || plain.iter().skip(belief).step_by(width);
                let mean = all().sum::<f32>() / count as f32;
                let variance = all().map(|root| (root - mean).powi(2)).sum::<f32>() / count as f32;
                (plain_row[belief] - mean) / (variance.sqrt() + LEAST_SPREAD) / REACH
            };
            let roots: Vec<f32> = (0..width).map(|i| 1.0 + deviation(i).clamp(-1.0, 1.0)).collect();
            let length = roots.iter().map(|root| root * root).sum::<f32>().sqrt();
            prop_assert!(roots.iter().zip(found).all(|(a, b)| (a / length - b).abs() < 2e-3));
        }
    }

    #[test]
    fn a_batch_gets_the_probabilities_that_its_examples_get_singly(values in examples()) {
        let inputs = [Signals::new(&values, CHANNELS, SAMPLES)?];
        let (branches, count) = (Branches::learn(&[PLAN], &inputs, 0)?, inputs[0].count());
        let settings = TopSettings { landmarks: 8, sharpness: 2.0, ridge: 0.1, feedback: false };
        let labels: Vec<u32> = (0..3).cycle().take(count).collect();
        let top = branches.learn_top(None, settings, &inputs, &labels, 0)?;
        let (all, mut pass): (Vec<usize>, _) = ((0..count).collect(), Pass::default());
        let by_lane = branches.believe(Backend::current(), &inputs, &all, &mut pass).to_vec();
        let beliefs = branches.perceive(Backend::current(), &inputs, &all, &mut pass);
        for (backend, vectors) in Backend::supported().into_iter().flat_map(|backend| [(backend, 1), (backend, 2)]) {
            let (mut batch, mut together) = (Batch::default(), vec![0.0; 3 * 16 * vectors]);
            (0..vectors).for_each(|_| vectorised!(backend, |s| batch.push(s, &by_lane)));
            vectorised!(backend, |s| top.classify_all(s, &mut batch, &mut together, 3));
            let together = &together[3 * 16 * (vectors - 1)..];
            for (beliefs, together) in beliefs.chunks(beliefs.len() / count).zip(together.chunks(3)) {
                let (mut code, mut singly) = (Code::default(), [0.0; 3]);
                vectorised!(backend, |s| code.set(s, beliefs));
                top.classify(&mut code, &mut Vec::new(), &mut singly);
                prop_assert!(singly.iter().zip(together).all(|(a, b)| (a - b).abs() < 1e-3));
            }
        }
    }
}

#[test]
fn time_groups_the_phases_of_one_wave_and_parts_two_waves() {
    let wave = |turn: f32| (0..400).map(move |time| (turn * time as f32).sin());
    let values: Vec<f32> = wave(0.7).chain(wave(2.3)).collect();
    let inputs = [Signals::new(&values, 1, 400).unwrap()];
    let plan = BranchPlan { field: 12, cells: 1, groups: 2, ..PLAN };
    let mut roots = [0.0; 6];
    Branches::learn(&[plan], &inputs, 0).unwrap().transform(&inputs, &mut roots).unwrap();
    let overlap = roots[0] * roots[3] + roots[1] * roots[4];
    assert!(overlap < 0.05, "{roots:?}");
}
