//! Random numbers for the first generation.

/// The seeded generator behind every random choice.
pub(crate) type Random = rand_pcg::Pcg64Mcg;

/// A generator of its own for each `task`, so that results do not depend on the threads.
pub(crate) fn random(seed: u64, task: usize) -> Random {
    rand::SeedableRng::seed_from_u64(seed ^ (task as u64).rotate_left(32))
}
