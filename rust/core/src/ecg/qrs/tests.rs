use proptest::prelude::*;

use super::filters::{around, median, moving_mean, moving_median, resample, window};
use super::*;

const FS: f64 = 250.0;

/// Narrow spikes with T waves at `beats`, on a slow wander.
fn trace(beats: &[usize], samples: usize) -> Vec<f32> {
    let bell = |distance: f32, width: f32| (-0.5 * (distance / width).powi(2)).exp();
    let wave = |distance: f32| bell(distance, 2.5) + 0.3 * bell(distance - 65.0, 12.0);
    let beats_at = |i: usize| beats.iter().map(|&beat| wave(i as f32 - beat as f32)).sum::<f32>();
    (0..samples).map(|i| beats_at(i) + 0.1 * (i as f32 / 150.0).sin()).collect()
}

fn assert_close(found: &[usize], expected: &[usize]) {
    assert_eq!(found.len(), expected.len(), "found {found:?}");
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(*b) <= 1), "found {found:?}");
}

#[test]
fn a_gap_in_one_lead_is_covered_by_the_other() {
    let beats: Vec<usize> = (100..5000).step_by(210).collect();
    let lead = trace(&beats, 5000);
    let unless =
        |missing: Range<usize>, i: usize| if missing.contains(&i) { f32::NAN } else { lead[i] };
    let both: Vec<f32> =
        (0..5000).flat_map(|i| [unless(1000..2400, i), unless(2050..3500, i)]).collect();
    let found = detect(&both, 2, FS).unwrap();
    assert_eq!(found.unreadable, vec![2050..2400; 1]);
    let outside: Vec<usize> =
        beats.into_iter().filter(|beat| !(2050..2400).contains(beat)).collect();
    assert_close(&found.beats, &outside);
}

fn values() -> impl Strategy<Value = Vec<f32>> {
    prop::collection::vec(-5.0f32..5.0, 1..700)
}

proptest! {
    #![proptest_config(crate::testing::seeded(48))]

    #[test]
    fn beats_are_found_at_any_gain_and_polarity(
        intervals in prop::collection::vec(110usize..350, 2..20),
        gain in prop::sample::select(vec![-1000.0f32, -1.0, 0.001, 1.0]),
    ) {
        let beats: Vec<usize> = intervals.iter().scan(0, |at, step| { *at += step; Some(*at - 80) }).collect();
        let signal: Vec<f32> = trace(&beats, beats[beats.len() - 1] + 30).iter().map(|x| x * gain).collect();
        let found = detect(&signal, 1, FS).unwrap();
        assert_close(&found.beats, &beats);
        prop_assert!(found.unreadable.is_empty());
    }

    #[test]
    fn any_input_gives_ordered_results(
        pieces in prop::collection::vec((prop::num::f32::ANY, 1usize..60), 0..200),
        leads in 1usize..4,
        fs in 50.0..2000.0,
    ) {
        let mut signal: Vec<f32> = pieces.iter().flat_map(|&(x, count)| vec![x; count]).collect();
        signal.truncate(signal.len() / leads * leads);
        let Detection { beats, unreadable, .. } = detect(&signal, leads, fs).unwrap();
        prop_assert!(beats.is_sorted_by(|a, b| a < b));
        prop_assert!(unreadable.is_sorted_by(|a, b| a.end < b.start));
        prop_assert!(beats.iter().all(|beat| *beat < signal.len() / leads));
        prop_assert!(!beats.iter().any(|beat| unreadable.iter().any(|span| span.contains(beat))));
    }

    #[test]
    fn a_window_matches_the_naive_one(signal in values(), start in -40isize..740) {
        let at = |i: usize| signal[(start + i as isize).clamp(0, signal.len() as isize - 1) as usize];
        prop_assert_eq!(window::<24>(&signal, start), std::array::from_fn(at));
    }

    #[test]
    fn moving_mean_matches_the_naive_one(signal in values(), reach in 0usize..25) {
        for (centre, mean) in moving_mean(&signal, reach).into_iter().enumerate() {
            let at = |i: usize| signal[(centre + i).saturating_sub(reach).min(signal.len() - 1)];
            let naive = (0..=2 * reach).map(at).sum::<f32>() / (2 * reach + 1) as f32;
            prop_assert!((mean - naive).abs() < 1e-4);
        }
    }

    #[test]
    fn moving_median_matches_the_naive_one(signal in values(), reach in 0usize..25) {
        for (centre, found) in moving_median(&signal, reach).into_iter().enumerate() {
            prop_assert_eq!(found, median(&signal[around(centre, reach, signal.len())]));
        }
    }

    #[test]
    fn resampling_matches_means_of_repeated_samples(signal in values(), quarters in 1usize..40) {
        let repeated: Vec<f32> = signal.iter().flat_map(|&x| [x; 4]).collect();
        let found = resample(&signal, quarters as f64 / 4.0);
        prop_assert_eq!(found.len(), repeated.len().div_ceil(quarters));
        for (span, mean) in repeated.chunks_exact(quarters).zip(found) {
            prop_assert!((mean - span.iter().sum::<f32>() / quarters as f32).abs() < 1e-3);
        }
    }
}
