use faer::Mat;
use faer::linalg::solvers::Solve;
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::seeding::random;
use crate::testing::seeded;

const CELLS: usize = 42;
const COLUMNS: usize = 7;
const SETTINGS: TopSettings =
    TopSettings { landmarks: 512, sharpness: 2.0, ridge: 0.1, feedback: true };

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(features: &[u8]) -> Vec<f64> {
    let values: Vec<f64> = features.iter().map(|&feature| feature.into()).collect();
    values.iter().map(|value| value / dot(&values, &values).sqrt()).collect()
}

fn shares(unit: &[f64]) -> Vec<f64> {
    unit.chunks(unit.len() / CELLS).map(|cell| dot(cell, cell)).collect()
}

/// Each landmark's cosine over what is visible, number and share in view; the best first.
fn naive_matches(input: &[u8], landmarks: &[Vec<f64>], visible: &[f64]) -> Vec<(f64, usize, f64)> {
    let weight = |feature: usize| visible[feature * CELLS / input.len()].powi(2);
    let features = || input.iter().map(|&feature| f64::from(feature)).enumerate();
    let weighed: Vec<f64> =
        features().map(|(i, x)| (x * (256.0 * weight(i)).floor() / 256.0).round()).collect();
    let length = features().map(|(i, x)| weight(i) * x * x).sum::<f64>().sqrt();
    let counted: Vec<f64> = visible.iter().map(|&x| if x > 0.05 { x * x } else { 0.0 }).collect();
    let compare = |(number, landmark): (usize, &Vec<f64>)| {
        let seen = dot(&shares(landmark), &counted);
        (dot(&weighed, landmark) / length / (0.01 + 0.99 * seen).sqrt(), number, seen)
    };
    let mut all: Vec<_> =
        landmarks.iter().enumerate().map(compare).filter(|found| found.2 > 0.06).collect();
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all
}

/// The whole input, as the landmarks predict it.
fn naive_prediction(input: &[u8], landmarks: &[Vec<f64>]) -> Vec<f64> {
    let (given, own) = (unit(input), shares(&unit(input)));
    let strengths: Vec<f64> = own.iter().map(|share| share / dot(&own, &own)).collect();
    let guess: Vec<f64> = strengths.iter().map(|strength| (2.0 * strength).min(1.0)).collect();
    let first = naive_matches(input, landmarks, &guess);
    let first: Vec<_> =
        first.iter().take(FIRST_MATCHES).map(|found| shares(&landmarks[found.1])).collect();
    let expected: Vec<f64> =
        (0..CELLS).map(|cell| first.iter().map(|shares| shares[cell]).sum()).collect();
    let expected = |cell: usize| expected[cell] * dot(&strengths, &guess) / dot(&expected, &guess);
    let alone = |cell: usize| {
        ((strengths[cell] + 0.02) / (expected(cell) + 0.02)).min(1.0)
            * (20.0 * strengths[cell]).min(1.0)
    };
    let in_its_row = |cell: usize| {
        let beside = (0..CELLS)
            .filter(|other| other.abs_diff(cell) == 1 && other / COLUMNS == cell / COLUMNS);
        alone(cell)
            * beside.filter(|&other| expected(other) >= 0.1).map(alone).fold(1.0, f64::min).sqrt()
    };
    let visible: Vec<f64> = (0..CELLS).map(in_its_row).collect();
    let through = |values: &[f64], least: f64| -> Vec<f64> {
        let cells = values.chunks(values.len() / CELLS).zip(&visible);
        cells
            .flat_map(|(cell, &x)| cell.iter().map(move |value| value * x * f64::from(x > least)))
            .collect()
    };

    let mut best = naive_matches(input, landmarks, &visible);
    best.truncate(MATCHES);
    let parts: Vec<_> = best.iter().map(|found| through(&landmarks[found.1], 0.05)).collect();
    let kernel = |cosine: f64| (2.0 * (cosine - 1.0)).exp();
    let entry = |i: usize, j: usize| {
        kernel(dot(&parts[i], &parts[j]) / (best[i].2 * best[j].2).sqrt())
            + 0.02 * f64::from(i == j)
    };
    let wanted = Mat::from_fn(best.len(), 1, |i, _| kernel(best[i].0));
    let weights = Mat::from_fn(best.len(), best.len(), entry).partial_piv_lu().solve(wanted);
    let feature = |at: usize| {
        (0..best.len()).map(|i| weights[(i, 0)] * landmarks[best[i].1][at]).sum::<f64>().max(0.0)
    };
    let whole: Vec<f64> = (0..input.len()).map(feature).collect();
    let shown = through(&whole, 0.0);
    let scale = dot(&shown, &through(&given, 0.0)) / dot(&shown, &shown);
    whole.iter().map(|value| value * scale).collect()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn a_prediction_matches_its_definition(seed in any::<u64>(), count in 3..200usize, vectors in 1..3usize) {
        let (size, mut random) = (vectors * LANES, random(seed, 0));
        // Two kinds of drawing, whose cells are blank, faint or strong.
        let cell = |_| [0, 30, 100, 100].map(|most| (0..size).map(|_| random.random_range(0..=most)).collect::<Vec<u8>>());
        let cells: Vec<_> = (0..CELLS).map(cell).collect();
        let mut drawing = |kind: usize| -> Vec<u8> {
            let features = cells.iter().enumerate().flat_map(|(at, cell)| &cell[(at + kind) % 4]);
            features.map(|&feature| feature + random.random_range(0..=feature / 4)).collect()
        };
        let (known, mut input): (Vec<_>, _) = ((0..count).map(|i| drawing(i % 2)).collect(), drawing(0));
        input[10 * size..25 * size].fill(0);

        let shape = CodeShape { features: CELLS * size, features_per_cell: size, columns: COLUMNS };
        let landmarks = Landmarks::new(known.iter().map(|known| Code::from_features(known)).collect(), shape.features);
        let (code, mut cosines) = (Code::from_features(&input), Vec::new());
        landmarks.cosines(&code, &mut cosines);
        let compared = Compared { code: &code, cosines: &cosines, landmarks: &landmarks };
        let expected = naive_prediction(&input, &known.iter().map(|known| unit(known)).collect::<Vec<_>>());
        let (completer, mut work) = (Completer::new(&landmarks, shape, SETTINGS).unwrap(), Work::default());
        for backend in Backend::supported() {
            prop_assert!(completer.predict(backend, compared, &mut work).is_some());
            for (&found, expected) in flat(&work.whole).iter().zip(&expected) {
                prop_assert!((f64::from(found) - expected).abs() < 1e-4, "{found} for {expected}");
            }
        }
    }

    #[test]
    fn the_highest_are_those_that_sorting_finds(levels in prop::collection::vec(-20..9i8, 128), count in 1..=32usize) {
        let scores: Vec<Floats> = levels.as_chunks().0.iter().map(|&levels: &[i8; LANES]| Floats(levels.map(f32::from))).collect();
        let mut expected: Vec<usize> = (0..128).filter(|&place| levels[place] >= 0).collect();
        expected.sort_by_key(|&place| -levels[place]);
        expected.truncate(count);
        for backend in Backend::supported() {
            let mut ranking = ranking::Ranking::default();
            prop_assert_eq!(vectorised!(backend, |s| ranking.highest(s, &scores, count).to_vec()), &expected[..]);
        }
    }
}
