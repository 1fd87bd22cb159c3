//! The index against reading every segment, through edits of every kind.

use proptest::prelude::*;

use super::*;
use crate::cortical::{Model, Random, Sdr};
use crate::testing::seeded;

const SOURCES: u32 = 90;

fn edit(connections: &mut Connections, random: &mut Random) -> Result<()> {
    let segment = random.below(connections.segment_bound()) as u32;
    let (source, permanence) = (random.below(SOURCES as usize) as u32, random.below(11) as f32);
    let (some, permanence) = (Sdr::random(SOURCES, 30, random)?, permanence / 10.0);
    let growth = Growth { permanence, count: Some(9), limit: Some(14) };
    match random.below(9) {
        0..3 => {
            let segment = connections.create_segment(random.below(40) as u32, 2)?;
            connections.grow(segment, some.active().to_vec(), growth, random)
        }
        3 => connections.grow(segment, some.active().to_vec(), growth, random),
        4 => connections.destroy_segment(segment),
        5 => connections.set_permanence(segment, source, permanence),
        6 => connections.destroy_synapse(segment, source),
        way => connections.adapt(segment, &some, (0.1, permanence), way == 7),
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_index_stays_true(seed in any::<u64>()) {
        let config = ConnectionsConfig { cells: 40, connected_permanence: 0.5 };
        let (mut connections, mut random) = (Connections::new(config).unwrap(), Random::new(seed));
        for step in 0..700 {
            // Some edits name a segment that is gone.
            let _ = edit(&mut connections, &mut random);
            if step == 600 {
                connections = Connections::restore(connections.store()).unwrap();
            }
            let active = Sdr::random(SOURCES, random.below(50) as u32, &mut random).unwrap();
            let counts = |least: f32| {
                let counts = |s: &&Synapse| active.contains(s.source) && s.permanence >= least;
                let each = connections.segments.iter();
                Vec::from_iter(each.map(|s| s.synapses.iter().filter(counts).count() as u16))
            };
            let expected = (counts(0.4999), counts(0.0));
            prop_assert_eq!(connections.activity(&active), expected);
            let source = step % SOURCES;
            let has = |&s: &u32| connections.synapses(s).iter().any(|s| s.source == source);
            let expected = Vec::from_iter((0..connections.segment_bound() as u32).filter(has));
            prop_assert_eq!(connections.segments_from(source), expected);
        }
    }
}
