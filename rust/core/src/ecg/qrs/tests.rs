use proptest::prelude::*;

use super::filters::{around, block_extremes, extremes, median, moving_mean, moving_median};
use super::resampling::to_ticks;
use super::series::Series;
use super::*;
use crate::simd::{LANES, Simd};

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
        fs in prop_oneof![10.0..2000.0, 10.0..1e6],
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
    fn every_back_end_finds_the_same(noise in values(), loudness in 0.0f32..0.1, leads in 1usize..4) {
        let lead = trace(&(90..6000).step_by(170).collect::<Vec<_>>(), 6000);
        let noisy = |i: usize| lead[i / leads] + loudness * noise[i * i % noise.len()];
        let signal: Vec<f32> = (0..leads * lead.len()).map(noisy).collect();
        let expected = detect(&signal, leads, FS)?;
        for backend in Backend::supported() {
            prop_assert_eq!(&detect_on(backend, &signal, leads, FS)?, &expected);
        }
    }

    #[test]
    fn windows_match_the_naive_ones(signal in values(), places in any::<[usize; LANES]>(), before in 0usize..30) {
        let (series, places) = (Series::of(&signal), places.map(|place| place % signal.len()));
        for backend in Backend::supported() {
            let found = vectorised!(backend, |s| series.windows::<_, 21>(s, &places, before).map(|x| s.floats(x).0));
            let at = |i: usize| places.map(|place| signal[(place + i).saturating_sub(before).min(signal.len() - 1)]);
            prop_assert_eq!(found, std::array::from_fn(at));
        }
    }

    #[test]
    fn moving_means_and_extremes_match_the_naive_ones(signal in values()) {
        for backend in Backend::supported() {
            let narrow = vectorised!(backend, |s| moving_mean::<_, 3>(s, &signal));
            let wide = vectorised!(backend, |s| moving_mean::<_, 20>(s, &signal));
            for (reach, means) in [(3, narrow), (20, wide)] {
                for (centre, mean) in means.iter().enumerate() {
                    let at = |i: usize| signal[(centre + i).saturating_sub(reach).min(signal.len() - 1)];
                    let naive = (0..=2 * reach).map(at).sum::<f32>() / (2 * reach + 1) as f32;
                    prop_assert!((mean - naive).abs() < 1e-4);
                }
            }
            let (low, high) = vectorised!(backend, |s| block_extremes(s, &Series::of(&signal)));
            prop_assert_eq!((low.to_vec(), high.to_vec()), signal.chunks(BLOCK).map(extremes).unzip());
        }
    }

    #[test]
    fn moving_median_matches_the_naive_one(signal in values(), reach in 0usize..45, missing in -5.0f32..5.0) {
        // Rounding makes ties.
        let coarse = |&x: &f32| if x < missing { f32::NAN } else { (4.0 * x).round().abs() };
        let signal: Vec<f32> = signal.iter().map(coarse).collect();
        for backend in Backend::supported() {
            for (centre, found) in moving_median(backend, &signal, reach).into_iter().enumerate() {
                let mut near = signal[around(centre, reach, signal.len())].to_vec();
                near.retain(|x| !x.is_nan());
                prop_assert_eq!((!found.is_nan()).then_some(found), (!near.is_empty()).then(|| median(&near)));
            }
        }
    }

    #[test]
    fn peaks_match_the_naive_ones(signal in values()) {
        let mut series = Series::zeros(signal.len());
        series.iter_mut().zip(signal).for_each(|(coarse, x)| *coarse = (x * x).round());
        let is_peak = |&tick: &usize| {
            let yields = |other: usize| series[other] < series[tick] || (series[other] == series[tick] && other >= tick);
            series[tick] > 20.0 && around(tick, 10, series.len()).all(yields)
        };
        for backend in Backend::supported() {
            let found = vectorised!(backend, |s| peaks::above(s, &series, 20.0));
            prop_assert_eq!(found, (0..series.len()).filter(is_peak).collect::<Vec<_>>());
        }
    }

    #[test]
    fn ticks_are_means_of_repeated_samples_without_spikes(
        signal in values(),
        copies in 1usize..8,
        fifths in 1usize..50,
        (leads, lead) in (1usize..4).prop_flat_map(|leads| (Just(leads), 0..leads)),
    ) {
        // High powers leave spikes.
        let own: Vec<f32> = signal.repeat(copies).iter().map(|x| (x / 5.0).powi(7)).collect();
        let (fs, mut clean) = (RATE * fifths as f64 / 5.0, own.clone());
        for (start, &[a, b, c, d, e]) in own.windows(5).filter_map(|near| near.first_chunk()).enumerate() {
            if fs >= 100.0 && (2.0 * c - b - d).abs() > 6.0 * ((b - a).abs() + (d - b).abs() + (e - d).abs()) {
                clean[start + 2] = b.midpoint(d);
            }
        }
        let fifth = |i: usize| clean[(i / 5).min(clean.len() - 1)];
        let signal: Vec<f32> = own.iter().flat_map(|&x| (0..leads).map(move |i| if i == lead { x } else { 9.0 })).collect();
        for backend in Backend::supported() {
            let found = to_ticks(backend, Samples { signal: &signal, leads, lead }, fs);
            prop_assert!(found.len().abs_diff((5 * own.len()).div_ceil(fifths)) <= 1);
            for (tick, mean) in found.iter().enumerate() {
                let naive = (tick * fifths..(tick + 1) * fifths).map(fifth).sum::<f32>() / fifths as f32;
                prop_assert!((mean - naive).abs() < 1e-4, "{mean} for {naive} at {tick}");
            }
        }
    }

    #[test]
    fn correlations_match_the_naive_ones(noise in values(), loudness in 0.0f32..0.1) {
        let mut signal = trace(&(90..8000).step_by(170).collect::<Vec<_>>(), 8000);
        signal.iter_mut().enumerate().for_each(|(i, x)| *x += loudness * noise[i * i % noise.len()]);
        let backend = Backend::current();
        let leads = [Lead::new(backend, Samples { signal: &signal, leads: 1, lead: 0 }, FS, true)];
        let mixture = Mixture::new(backend, &leads);
        let mut found = candidates::find(backend, &leads, &mixture);
        let clear: Vec<usize> = (0..found.len()).step_by(3).collect();
        let ranges: Vec<_> = (0..found.len()).map(|index| around(index / 3, 10, clear.len())).collect();
        let shapes = vectorised!(backend, |s| shapes::Shapes::new(s, &found, &leads, &mixture));
        vectorised!(backend, |s| shapes.compare(s, &mut found, &clear, &ranges));
        for (index, (candidate, range)) in found.iter().zip(ranges).enumerate() {
            let others = clear[range].iter().filter(|&&other| other != index);
            let all: Vec<f32> = others.map(|&other| shapes.correlation(index, other)).collect();
            prop_assert!((shapes.correlation(index, index) - 1.0).abs() < 1e-4);
            prop_assert!((candidate.correlation - extremes(&all).1.max(0.0)).abs() < 1e-4);
            prop_assert!((candidate.typicality - all.iter().sum::<f32>() / all.len() as f32).abs() < 1e-4);
        }
    }
}
