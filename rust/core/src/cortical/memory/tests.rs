//! The index of synapses against reading every segment, on memories small enough to fill up.

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

fn naive_matches(memory: &TemporalMemory) -> Vec<Match> {
    let (config, connections) = (&memory.config, &memory.connections);
    let context = Vec::from_iter(memory.context(&memory.active_cells, &memory.external_active));
    let mut matches = Vec::new();
    for cell in 0..config.cells() {
        let segments = connections.segments(cell).unwrap();
        assert!(segments.len() <= config.max_segments_per_cell as usize);
        for &segment in segments {
            let synapses = connections.synapses(segment);
            assert!(synapses.len() <= config.max_synapses_per_segment as usize);
            let firing = || synapses.iter().filter(|synapse| context.contains(&synapse.source));
            let active = firing().count() as u16;
            let connected = firing().filter(|synapse| synapse.permanence > 0.4999).count() as u16;
            if u32::from(active) >= config.matching_threshold.max(1) {
                matches.push(Match { cell, segment, active, connected });
            }
        }
    }
    matches
}

prop_compose! {
    fn configs()(
        cells_per_column in 1..4u32,
        (matching_threshold, sample_size) in (0..4u32, 1..8u32),
        (max_segments_per_cell, max_synapses_per_segment) in (1..5u32, 1..10u32),
        punishment in prop::sample::select(&[0.0, 0.05, 0.3][..]),
        seed in any::<u64>(),
    ) -> MemoryConfig {
        MemoryConfig {
            cells_per_column, matching_threshold, sample_size, max_segments_per_cell,
            max_synapses_per_segment, punishment, seed,
            columns: 24, external_inputs: 6, activation_threshold: 3, initial_permanence: 0.4,
            ..MemoryConfig::default()
        }
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_index_stays_true_and_a_restored_memory_keeps_step(config in configs()) {
        let mut random = Random::new(config.seed);
        let patterns = [4, 4, 4, 5, 7, 0].map(|count| Sdr::random(24, count, &mut random).unwrap());
        let mut memory = TemporalMemory::new(config).unwrap();
        let mut twin = memory.clone();
        for step in 0..150 {
            let (columns, learn) = (&patterns[random.below(patterns.len())], random.below(8) > 0);
            let external = Sdr::random(6, 2, &mut random).unwrap();
            memory.set_external(&external, &external).unwrap();
            twin.set_external(&external, &external).unwrap();
            if step % 20 == 0 {
                twin = TemporalMemory::restore(twin.store()).unwrap();
            }
            prop_assert_eq!(naive_matches(&memory), memory.matches());
            let expected = columns.anomaly(&memory.predicted_columns()).unwrap();
            prop_assert_eq!(memory.step(columns, learn).unwrap(), expected);
            let won = memory.winner_cells().coarsen(memory.config.cells_per_column).unwrap();
            prop_assert_eq!(&won, columns);
            twin.step(columns, learn).unwrap();
        }
        prop_assert_eq!(twin.store(), memory.store());
    }
}
