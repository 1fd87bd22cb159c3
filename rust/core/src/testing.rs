//! What the property tests share.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same `cases` on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// A width, and patterns and coincidences of that width.
pub fn matrices<T: Strategy + Clone>(
    value: T,
    max_width: usize,
) -> impl Strategy<Value = (usize, Vec<T::Value>, Vec<T::Value>)> {
    (1..max_width, 1..300usize, 1..30usize).prop_flat_map(move |(width, patterns, coincidences)| {
        (
            Just(width),
            vec(value.clone(), width * patterns),
            vec(value.clone(), width * coincidences),
        )
    })
}
