//! SplitMix64 (Steele, Lea & Flood 2014). Stored models resume its stream, so it never changes.

/// 2^64 divided by the golden ratio: SplitMix64's increment.
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// Scrambles a number, so that neighbouring inputs give unrelated outputs.
pub(super) fn scramble(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}

/// A random number generator whose draws are the same on every platform.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Random(u64);

impl Random {
    /// A generator whose draws depend on `seed` alone.
    pub fn new(seed: u64) -> Self {
        Self(scramble(seed))
    }

    /// One of many independent generators that share a seed.
    pub fn stream(seed: u64, stream: u64) -> Self {
        Self::new(scramble(seed).wrapping_add(stream))
    }

    /// This generator as it will be after `draws` more.
    pub(super) fn skipping(&self, draws: u64) -> Self {
        Self(self.0.wrapping_add(GOLDEN_RATIO.wrapping_mul(draws)))
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_RATIO);
        scramble(self.0)
    }

    /// A whole number under `bound`, or zero if that is zero.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number from 0 up to 1.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Moves a random choice of at most `count` items to the front, and returns them.
    pub fn choose<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a mut [T] {
        let count = count.min(items.len());
        for i in 0..count {
            items.swap(i, i + self.below(items.len() - i));
        }
        &mut items[..count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_match_the_published_generator() {
        let mut random = Random(1_234_567);
        assert_eq!([random.bits(), random.bits()], [6457827717110365317, 3203168211198807973]);
    }
}
