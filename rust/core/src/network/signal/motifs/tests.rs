use proptest::prelude::*;
use rand::RngExt;

use super::learning::{bytes, dot};
use super::node::{COINCIDENCE_UNIT, MEMBERS, UNIT};
use super::trace::FIELD;
use super::*;
use crate::Rows;
use crate::seeding::random;
use crate::testing::seeded;

/// Random walks of two channels, with their spans.
fn walks(lengths: &[usize], seed: u64) -> (Vec<f32>, Vec<[u64; 2]>) {
    let (mut random, mut values, mut spans) = (random(seed, 0), Vec::new(), Vec::new());
    for &length in lengths {
        spans.push([values.len() as u64, length as u64]);
        let mut value = 0.0;
        values.extend((0..2 * length).map(|_| {
            value = 0.9 * value + random.random_range(-1.0..1.0);
            value
        }));
    }
    (values, spans)
}

/// Each patch of one channel, straight from the samples.
fn naive_patches(plan: &MotifPlan, scale: &Scale, samples: &[f32]) -> Vec<[f32; FIELD]> {
    let hop = plan.step.min(plan.stride);
    let spacing = plan.step / hop;
    let mean = |step: &[f32]| step.iter().sum::<f32>() / step.len() as f32;
    let scaled = samples.iter().map(|sample| (sample - scale.offset) * scale.gain);
    let swings = samples.windows(2).map(|pair| (scale.gain * (pair[1] - pair[0])).abs().sqrt());
    let samples: Vec<f32> = match plan.envelope {
        true => swings.map(|swing| swing - scale.swing).collect(),
        false => scaled.collect(),
    };
    let mut steps: Vec<f32> = samples.windows(plan.step).step_by(hop).map(mean).collect();
    for _ in 0..plan.differences {
        steps = steps.windows(spacing + 1).map(|pair| pair[spacing] - pair[0]).collect();
    }
    let margin = vec![0.0; (FIELD - 1) * spacing / 2 + 1];
    let padded = [&margin[..], &steps, &margin].concat();
    let patches = padded.windows((FIELD - 1) * spacing + 1).step_by(plan.stride / hop);
    patches.map(|patch| std::array::from_fn(|step| patch[step * spacing])).collect()
}

/// The pools of one motif.
fn naive_pools(node: &MotifNode, motif: usize, patches: &[[f32; FIELD]], cells: usize) -> Vec<f32> {
    let matches = patches.iter().map(|patch| {
        let white = node.whitening.matrix.map(|row| dot(&row, patch));
        let patch = bytes(&white, node.whitening.faint, UNIT).map(f32::from);
        let members = node.coincidences[motif * MEMBERS..][..MEMBERS].iter();
        members.map(|member| dot(&member.map(f32::from), &patch)).fold(f32::MIN, f32::max)
    });
    let (matches, grades) = (Vec::from_iter(matches), node.grades[motif].map(|grade| grade as f32));
    let by_cell = || {
        (0..cells).map(|cell| {
            let start = cell * matches.len() / cells;
            &matches[start..((cell + 1) * matches.len() / cells).max(start + 1)]
        })
    };
    let mut pools = Vec::new();
    for [low, high] in grades.as_chunks().0 {
        let part = |found: &f32| ((found - low) / (high - low)).clamp(0.0, 1.0);
        pools.extend(by_cell().map(|cell| cell.iter().map(part).sum::<f32>() / cell.len() as f32));
    }
    let best = |cell: &[f32]| cell.iter().copied().fold(f32::MIN, f32::max);
    pools.extend(
        by_cell().map(|cell| (0.5 + 0.5 * best(cell) / (UNIT * COINCIDENCE_UNIT)).min(1.0)),
    );
    if cells > 1 {
        let mean = |pool: usize| pools[pool * cells..][..cells].iter().sum::<f32>() / cells as f32;
        pools.extend([mean(0), mean(1), best(&pools[2 * cells..])]);
    }
    pools
}

fn on(backend: Backend, motifs: &Motifs) -> Motifs {
    let repack = |node: &MotifNode| MotifNode::restore(node.plan, node.store(), backend).unwrap();
    Motifs { nodes: motifs.nodes.iter().map(repack).collect(), backend, ..motifs.clone() }
}

fn plan(step: usize, stride: usize, differences: usize, groups: usize) -> MotifPlan {
    MotifPlan {
        step,
        stride,
        differences,
        envelope: false,
        relative: false,
        groups,
        random_groups: false,
    }
}

fn plans() -> impl Strategy<Value = Vec<MotifPlan>> {
    let settings = (0..5u32, 0..6u32, 0..3usize, 1..36usize, any::<bool>());
    let plan = settings.prop_map(|(step, stride, differences, groups, envelope)| {
        let stride = ((1usize << step << stride) / 4).max(1);
        MotifPlan { envelope, ..plan(1 << step, stride, differences, groups) }
    });
    prop::collection::vec(plan, 1..3)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn beliefs_match_a_naive_version(
        plans in plans(), cells in 1..6usize, long in 100..700usize, short in 1..40usize,
    ) {
        let (values, spans) = walks(&[long, short, 300], long as u64);
        let examples = Examples::new(&values, &spans, 2).unwrap();
        let motifs = Motifs::learn(&plans, cells, &[1, 0], &examples, 0).unwrap();
        let [pools, _, count] = motifs.shape();
        let mut expected = vec![0.0; 3 * motifs.width()];
        for (example, row) in expected.chunks_mut(motifs.width()).enumerate() {
            let mut column = 0;
            for (scale, node) in motifs.scales.iter().flat_map(|s| motifs.nodes.iter().map(move |n| (s, n))) {
                let patches = naive_patches(&node.plan, scale, examples.trace(example, scale.channel));
                for motif in 0..node.plan.groups {
                    let found = naive_pools(node, motif, &patches, cells);
                    (0..pools).for_each(|pool| row[pool * 2 * count + column] = found[pool]);
                    column += 1;
                }
            }
        }
        for backend in Backend::supported() {
            let mut found = vec![f32::NAN; expected.len()];
            on(backend, &motifs).believe(&examples, &mut found).unwrap();
            // A value that lies halfway may round to the other byte.
            let errors = Vec::from_iter(found.iter().zip(&expected).map(|(a, b)| (a - b).abs()));
            prop_assert!(errors.iter().all(|&error| error < 0.02), "{backend:?}");
            prop_assert!(errors.iter().sum::<f32>() < 2e-5 * errors.len() as f32, "{backend:?}");
        }
    }

    #[test]
    fn scores_are_weighted_sums_of_limited_departures(
        plans in plans(), classes in 1..5usize, count in 1..20usize,
    ) {
        let (values, spans) = walks(&vec![50; count], 0);
        let examples = Examples::new(&values, &spans, 2).unwrap();
        let motifs = Motifs::learn(&plans, 4, &[0, 1], &examples, 0).unwrap();
        let (width, mut random) = (motifs.width(), random(1, 0));
        let mut draw = |count, most| Vec::from_iter((0..count).map(|_| random.random_range(0.0..most)));
        let (means, gains, weights) = (draw(width, 1.0), draw(width, 5.0), draw(classes * width, 0.1));
        let top = Readout::new(&means, &gains, Rows::new(&weights, width).unwrap()).unwrap();
        for backend in Backend::supported() {
            let (mut beliefs, mut scores) = (vec![0.0; count * width], vec![0.0; count * classes]);
            on(backend, &motifs).believe(&examples, &mut beliefs).unwrap();
            on(backend, &motifs).score(&top, &examples, &mut scores).unwrap();
            for (beliefs, scores) in beliefs.chunks(width).zip(scores.chunks(classes)) {
                let departure = |i: usize| ((beliefs[i] - means[i]) * gains[i]).clamp(-1.0, 1.0);
                let departures = Vec::from_iter((0..width).map(departure));
                for (weights, score) in weights.chunks(width).zip(scores) {
                    prop_assert!((dot(weights, &departures) - score).abs() < 1e-3, "{backend:?}");
                }
            }
        }
    }
}

#[test]
fn the_members_of_a_motif_follow_each_other() {
    let values = Vec::from_iter((0..4000).map(|time| (0.15 * time as f32).sin()));
    let examples = Examples::new(&values, &[[0, 4000]], 1).unwrap();
    let likeness = |random_groups| {
        let plan = MotifPlan { random_groups, ..plan(1, 1, 0, 32) };
        let motifs = Motifs::learn(&[plan], 1, &[0], &examples, 0).unwrap();
        let pairs = motifs.nodes[0].coincidences.chunks(MEMBERS).flat_map(|all| all.windows(2));
        let cosines = pairs.map(|pair| dot(&pair[0].map(f32::from), &pair[1].map(f32::from)));
        cosines.sum::<f32>() / (32.0 * 3.0 * COINCIDENCE_UNIT.powi(2))
    };
    assert!(likeness(false) > 0.8 && likeness(true) < 0.3);
}

#[test]
fn relative_nodes_ignore_a_signals_size_and_level() {
    let (mut values, _) = walks(&[200], 0);
    values.extend(Vec::from_iter(values.iter().map(|value| 30.0 * value - 100.0)));
    let examples = Examples::new(&values, &[[0, 400], [400, 400]], 1).unwrap();
    let difference = |relative| {
        let plans =
            [false, true].map(|envelope| MotifPlan { envelope, relative, ..plan(2, 1, 0, 16) });
        let motifs = Motifs::learn(&plans, 1, &[0], &examples, 0).unwrap();
        let mut rows = vec![0.0; 2 * motifs.width()];
        motifs.believe(&examples, &mut rows).unwrap();
        let (small, large) = rows.split_at(motifs.width());
        small.iter().zip(large).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    assert!(difference(true) < 0.005 && difference(false) > 0.1);
}
