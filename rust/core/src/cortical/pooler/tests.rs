//! The fast paths against the obvious ways of doing the same.

use proptest::prelude::*;

use super::grid::Grid;
use super::*;
use crate::cortical::{Model, Random};
use crate::testing::seeded;

type Pools = Vec<Vec<(u32, f32)>>;

fn neighbours(grid: Grid, centre: usize, radius: usize) -> Vec<usize> {
    let near = |&place: &usize| {
        grid.axes().all(|(length, stride)| {
            let apart = (place / stride % length).abs_diff(centre / stride % length);
            apart <= radius || grid.wrap && length - apart <= radius
        })
    };
    (0..grid.len()).filter(near).collect()
}

fn dense(pooler: &SpatialPooler) -> Pools {
    (0..pooler.overlaps.len()).map(|column| pooler.synapses(column).unwrap().collect()).collect()
}

fn naive_winners(pooler: &SpatialPooler, overlaps: &[u16]) -> Vec<u32> {
    let config = &pooler.config;
    let eligible = |column: usize| u32::from(overlaps[column]) >= config.stimulus_threshold;
    let shuffled = config.global_inhibition || config.shuffle_ties;
    let rank = |column: usize| {
        let score = f32::from(overlaps[column]) * pooler.statistic(ColumnStatistic::Boost)[column];
        if shuffled { inhibition::rank(column, score) } else { score.into() }
    };
    let radius = if config.global_inhibition { 10_000 } else { pooler.inhibition_radius as usize };
    let mut won = Vec::new();
    for column in (0..overlaps.len()).filter(|&column| eligible(column)) {
        let rivals = neighbours(config.columns(), column, radius);
        let beats = |&&rival: &&usize| {
            rank(rival) > rank(column)
                || rank(rival) == rank(column) && won.contains(&(rival as u32))
        };
        let better = rivals.iter().filter(|&&rival| eligible(rival)).filter(beats).count();
        if better < config.winners_among(rivals.len()) {
            won.push(column as u32);
        }
    }
    won
}

/// The overlaps, the winners and the synapses after a learning step.
fn naive_step(pooler: &SpatialPooler, input: &Sdr) -> (Vec<u16>, Vec<u32>, Pools) {
    let mut pools = dense(pooler);
    let counts =
        |&&(bit, permanence): &&(u32, f32)| input.contains(bit) && permanence >= 0.2 - 1e-6;
    let overlaps =
        Vec::from_iter(pools.iter().map(|pool| pool.iter().filter(counts).count() as u16));
    let winners = naive_winners(pooler, &overlaps);
    for &column in &winners {
        for (bit, permanence) in &mut pools[column as usize] {
            *permanence =
                (*permanence + if input.contains(*bit) { 0.2 } else { -0.1 }).clamp(0.0, 1.0);
        }
    }
    (overlaps, winners, pools)
}

prop_compose! {
    fn configs()(
        axes in prop::collection::vec((1..14u32, 1..20u32), 1..=2),
        potential_radius in prop::option::of(0..6u32),
        (wrap_around, global_inhibition, shuffle_ties, seed) in any::<(bool, bool, bool, u64)>(),
        potential_fraction in 0.1..1.0,
        density in 0.05..0.6,
        stimulus_threshold in 0..3u32,
        boost_strength in prop::sample::select(&[0.0, 4.0][..]),
    ) -> PoolerConfig {
        let (input_shape, column_shape) = axes.into_iter().unzip();
        PoolerConfig {
            input_shape, column_shape, potential_radius, wrap_around, global_inhibition, seed,
            potential_fraction, density, stimulus_threshold, boost_strength, shuffle_ties,
            increment: 0.2, decrement: 0.1, starved_below: 0.0, update_period: 3,
            ..PoolerConfig::default()
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_step_matches_the_naive_pooler(config in configs()) {
        let mut random = Random::new(config.seed);
        let mut pooler = SpatialPooler::new(config.clone()).unwrap();
        for _ in 0..8 {
            let size = pooler.input_size();
            let count = random.below(size as usize + 1) as u32;
            let input = Sdr::random(size, count, &mut random).unwrap();
            let (overlaps, winners, expected) = naive_step(&pooler, &input);
            prop_assert_eq!(pooler.step(&input, true).unwrap().active().to_vec(), winners);
            prop_assert_eq!(pooler.overlaps(), overlaps);
            prop_assert_eq!(dense(&pooler), expected);
        }
        prop_assert_eq!(SpatialPooler::restore(pooler.store()).unwrap().store(), pooler.store());
    }

    #[test]
    fn pools_are_the_stated_share_of_the_inputs_in_reach(config in configs()) {
        let pooler = SpatialPooler::new(config.clone()).unwrap();
        let (inputs, radius) = (config.inputs(), config.potential_radius.unwrap_or(99) as usize);
        for (column, pool) in dense(&pooler).iter().enumerate() {
            let reach = neighbours(inputs, config.columns().project(column, &inputs), radius);
            let share = reach.len() as f64 * config.potential_fraction;
            prop_assert!(pool.iter().all(|&(input, _)| reach.contains(&(input as usize))));
            prop_assert_eq!(pool.len() as f64, share.round().max(1.0));
        }
    }

    #[test]
    fn local_means_match_sums_over_neighbours(config in configs(), radius in 0..8usize) {
        let grid = config.inputs();
        let values = Vec::from_iter((0..grid.len()).map(|place| (place * place % 17) as f32));
        for (place, mean) in grid.local_means(&values, radius).into_iter().enumerate() {
            let near = neighbours(grid, place, radius);
            let expected = near.iter().map(|&other| values[other]).sum::<f32>() / near.len() as f32;
            prop_assert!((mean - expected).abs() < 1e-4);
        }
    }
}

#[test]
fn overlaps_span_several_bands_and_saturate() {
    for (inputs, columns) in [(300, 1300), (70_000, 2)] {
        let shapes = PoolerConfig {
            input_shape: vec![inputs],
            column_shape: vec![columns],
            ..Default::default()
        };
        let connected_permanence = if columns == 2 { 0.0 } else { 0.5 };
        let config = PoolerConfig { potential_fraction: 1.0, connected_permanence, ..shapes };
        let mut pooler = SpatialPooler::new(config).unwrap();
        pooler.step(&Sdr::new(inputs, (0..inputs).collect()).unwrap(), false).unwrap();
        let counts = pooler.connected_counts().into_iter().map(|count| count.min(65_535) as u16);
        assert_eq!(pooler.overlaps(), Vec::from_iter(counts));
    }
}

#[test]
fn exp_has_three_digits() {
    for x in (-410..=410).map(|step| step as f32 / 10.0) {
        assert!((exp(x) / x.exp() - 1.0).abs() < 2e-3, "e^{x} is not {}", exp(x));
    }
    assert!(exp(f32::MAX) < MAX_BOOST);
}
