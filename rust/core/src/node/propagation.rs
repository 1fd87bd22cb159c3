//! Upward belief propagation: from children's messages to a belief in each group.

use serde::{Deserialize, Serialize};

use crate::simd::{Backend, Floats, LANES, Simd, lane_sums, reset, vectorised};
use crate::{Result, Rows, ensure, threads};

/// How the likelihoods of a group's coincidences become the belief in the group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// Sum-product: all explanations count.
    Sum,
    /// Max-product: only the best one does.
    Max,
}

/// Writes, for each row of `messages`, a belief in each group, scaled to sum to 1.
///
/// A row of `messages` holds one message from each child, end to end. A coincidence names a group
/// of each child, and its likelihood is the product of those groups' messages. `membership` weighs
/// each coincidence in each group. Where no coincidence is possible, the belief is flat.
///
/// # Panics
/// If `beliefs` does not hold a value for each row of messages and each group.
pub fn propagate(
    messages: Rows<f32>,
    coincidences: Rows<i64>,
    membership: Rows<f32>,
    rule: Rule,
    beliefs: &mut [f32],
) -> Result<()> {
    let children = coincidences.width();
    ensure!(
        messages.width().is_multiple_of(children),
        "expected messages from {children} children"
    );
    let propagator = Propagator::new(coincidences, messages.width() / children, membership, rule)?;
    propagator.run_on(Backend::current(), messages, beliefs)
}

/// The coincidences of each group, with their weights.
#[derive(Debug, Clone)]
pub(crate) struct Membership {
    groups: Vec<Vec<(u32, f32)>>,
    /// For weights that are mostly not zero: each band of groups' weights for every coincidence.
    bands: Vec<[f32; BAND]>,
    pub rule: Rule,
}

/// Groups that are summed together when membership is dense.
const BAND: usize = 6;

impl Membership {
    /// Each coincidence wholly in one of `count` groups.
    pub fn exclusive(group_of: &[u32], count: usize, rule: Rule) -> Self {
        let mut groups = vec![Vec::new(); count];
        for (coincidence, &group) in group_of.iter().enumerate() {
            groups[group as usize].push((coincidence as u32, 1.0));
        }
        Self { groups, bands: Vec::new(), rule }
    }

    fn weighted(weights: Rows<f32>, rule: Rule) -> Result<Self> {
        let mut groups = vec![Vec::new(); weights.width()];
        for (coincidence, row) in weights.iter().enumerate() {
            for (group, &weight) in row.iter().enumerate().filter(|&(_, &weight)| weight != 0.0) {
                ensure!(
                    is_weight(weight),
                    "membership must be finite and not negative, got {weight}"
                );
                groups[group].push((coincidence as u32, weight));
            }
        }
        let mut bands = Vec::new();
        if 3 * groups.iter().map(Vec::len).sum::<usize>()
            > weights.len() * groups.len().next_multiple_of(BAND)
        {
            for first in (0..groups.len()).step_by(BAND) {
                bands.extend(
                    weights
                        .iter()
                        .map(|row| std::array::from_fn(|i| *row.get(first + i).unwrap_or(&0.0))),
                );
            }
        }
        Ok(Self { groups, bands, rule })
    }

    /// Writes each group's belief, not yet scaled. A lane is a sample.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, s: S, likelihoods: &[Floats], beliefs: &mut [Floats]) {
        if self.bands.is_empty() {
            for (members, belief) in self.groups.iter().zip(beliefs) {
                // Two running values, so that one step need not wait for the last.
                let (mut even, mut odd) = (s.splat(0.0), s.splat(0.0));
                for &(coincidence, weight) in members {
                    (even, odd) = (
                        odd,
                        self.include(s, even, s.load(&likelihoods[coincidence as usize]), weight),
                    );
                }
                *belief = s.floats(self.include(s, even, odd, 1.0));
            }
            return;
        }
        for (band, beliefs) in
            self.bands.chunks_exact(likelihoods.len()).zip(beliefs.chunks_mut(BAND))
        {
            let mut running = [s.splat(0.0); BAND];
            for (weights, likelihood) in band.iter().zip(likelihoods) {
                for i in 0..BAND {
                    running[i] = self.include(s, running[i], s.load(likelihood), weights[i]);
                }
            }
            for (belief, running) in beliefs.iter_mut().zip(running) {
                *belief = s.floats(running);
            }
        }
    }

    #[inline(always)]
    fn include<S: Simd>(&self, s: S, belief: S::F, likelihood: S::F, weight: f32) -> S::F {
        match self.rule {
            Rule::Sum => s.mul_add(likelihood, s.splat(weight), belief),
            Rule::Max => s.max(s.mul(likelihood, s.splat(weight)), belief),
        }
    }
}

/// One node above the bottom level, ready to take sixteen samples at a time.
#[derive(Debug, Clone)]
pub(crate) struct Propagator {
    /// For each coincidence and child, the place of its factor in a row of messages.
    factors: Vec<u32>,
    children: usize,
    membership: Membership,
}

#[derive(Default)]
struct Scratch {
    messages: Vec<Floats>,
    likelihoods: Vec<Floats>,
    beliefs: Vec<Floats>,
}

impl Propagator {
    fn new(
        coincidences: Rows<i64>,
        child_groups: usize,
        membership: Rows<f32>,
        rule: Rule,
    ) -> Result<Self> {
        ensure!(
            membership.len() == coincidences.len(),
            "membership has {} rows for {} coincidences",
            membership.len(),
            coincidences.len()
        );
        let children = coincidences.width();
        ensure!(children * child_groups < 1 << 32, "a sample may have at most 2^32 messages");
        let mut factors = Vec::with_capacity(coincidences.values().len());
        for (child, &group) in coincidences.iter().flat_map(|tuple| tuple.iter().enumerate()) {
            ensure!(
                (0..child_groups as i64).contains(&group),
                "coincidences must name child groups from 0 to {}, got {group}",
                child_groups - 1
            );
            factors.push((child * child_groups) as u32 + group as u32);
        }
        Ok(Self::with_factors(factors, children, Membership::weighted(membership, rule)?))
    }

    pub fn with_factors(factors: Vec<u32>, children: usize, membership: Membership) -> Self {
        Self { factors, children, membership }
    }

    /// Writes each group's belief, scaled to sum to 1. A lane is a sample; `lanes` are in use.
    #[inline(always)]
    pub fn believe<S: Simd>(
        &self,
        s: S,
        messages: &[Floats],
        lanes: usize,
        likelihoods: &mut Vec<Floats>,
        beliefs: &mut [Floats],
    ) {
        likelihoods.resize(self.factors.len() / self.children, Floats::default());
        for (factors, likelihood) in self.factors.chunks_exact(self.children).zip(&mut *likelihoods)
        {
            let mut product = s.load(&messages[factors[0] as usize]);
            for &factor in &factors[1..] {
                product = s.mul(product, s.load(&messages[factor as usize]));
            }
            *likelihood = s.floats(product);
        }
        self.membership.gather(s, likelihoods, beliefs);
        let total = lane_sums(s, beliefs);
        let scale = s.div(s.splat(1.0), total);
        for belief in &mut *beliefs {
            *belief = s.floats(s.mul(s.load(belief), scale));
        }
        for (lane, total) in s.floats(total)[..lanes].iter().enumerate() {
            if !(1e-30..1e30).contains(total) {
                self.believe_by_logarithms(messages, lane, beliefs);
            }
        }
    }

    /// The slow way for one lane, where a product of many messages leaves the range of a float.
    #[cold]
    fn believe_by_logarithms(&self, messages: &[Floats], lane: usize, beliefs: &mut [Floats]) {
        let logs: Vec<f64> = messages.iter().map(|message| f64::from(message[lane]).ln()).collect();
        let product = |factors: &[u32]| factors.iter().map(|&factor| logs[factor as usize]).sum();
        let products: Vec<f64> = self.factors.chunks_exact(self.children).map(product).collect();
        let groups = &self.membership.groups;
        let best = groups.iter().flatten().map(|m| products[m.0 as usize]).fold(f64::MIN, f64::max);
        let belief = |members: &Vec<(u32, f32)>| {
            let terms = members
                .iter()
                .map(|&(i, weight)| (products[i as usize] - best).exp() * f64::from(weight));
            if self.membership.rule == Rule::Sum { terms.sum() } else { terms.fold(0.0, f64::max) }
        };
        let unscaled: Vec<f64> = groups.iter().map(belief).collect();
        let total: f64 = unscaled.iter().sum();
        for (belief, value) in beliefs.iter_mut().zip(unscaled) {
            belief[lane] =
                if total > 0.0 { (value / total) as f32 } else { 1.0 / groups.len() as f32 };
        }
    }

    fn run_on(&self, backend: Backend, messages: Rows<f32>, beliefs: &mut [f32]) -> Result<()> {
        let groups = self.membership.groups.len();
        assert_eq!(beliefs.len(), messages.len() * groups);
        let rows =
            ((1 << 20) / (self.factors.len() + messages.width()) + 1).next_multiple_of(LANES);
        let tasks = messages.chunks(rows).zip(beliefs.chunks_mut(rows * groups));
        threads::for_each(tasks, Scratch::default, |scratch, (messages, beliefs)| {
            vectorised!(backend, |s| self.run(s, messages, beliefs, scratch))
        })
    }

    #[inline(always)]
    fn run<S: Simd>(
        &self,
        s: S,
        messages: Rows<f32>,
        beliefs: &mut [f32],
        scratch: &mut Scratch,
    ) -> Result<()> {
        let sound = messages.values().iter().fold(true, |sound, &m| sound & is_weight(m));
        ensure!(
            sound,
            "messages must be finite and not negative; found NaN, infinity or a value below 0"
        );
        let groups = self.membership.groups.len();
        reset(&mut scratch.messages, messages.width());
        reset(&mut scratch.beliefs, groups);
        for (block, beliefs) in messages.chunks(LANES).zip(beliefs.chunks_mut(LANES * groups)) {
            for (lane, row) in block.iter().enumerate() {
                for (message, &value) in scratch.messages.iter_mut().zip(row) {
                    message[lane % LANES] = value;
                }
            }
            self.believe(
                s,
                &scratch.messages,
                block.len(),
                &mut scratch.likelihoods,
                &mut scratch.beliefs,
            );
            for (lane, row) in beliefs.chunks_exact_mut(groups).enumerate() {
                for (value, belief) in row.iter_mut().zip(&scratch.beliefs) {
                    *value = belief[lane % LANES];
                }
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn is_weight(value: f32) -> bool {
    (0.0..=f32::MAX).contains(&value)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const CHILD_GROUPS: usize = 3;

    fn weights(count: usize) -> impl Strategy<Value = Vec<f32>> {
        vec(prop_oneof![1 => Just(0.0), 4 => 0.01..1.0f32], count)
    }

    fn problems() -> impl Strategy<Value = (usize, usize, Vec<f32>, Vec<i64>, Vec<f32>)> {
        (1..40usize, 1..7usize, 1..20usize, 1..6usize).prop_flat_map(
            |(samples, children, count, groups)| {
                let tuples = vec(0..CHILD_GROUPS as i64, count * children);
                (
                    Just(children),
                    Just(groups),
                    weights(samples * children * CHILD_GROUPS),
                    tuples,
                    weights(count * groups),
                )
            },
        )
    }

    proptest! {
        #![proptest_config(seeded(96))]

        #[test]
        fn matches_the_definition_at_any_scale(
            (children, groups, messages, tuples, membership) in problems(),
            rule in prop::sample::select(vec![Rule::Sum, Rule::Max]),
            scale in prop::sample::select(vec![1.0, 1e-12f32, 1e12]),
        ) {
            let messages: Vec<f32> = messages.iter().map(|message| message * scale).collect();
            let messages = Rows::new(&messages, children * CHILD_GROUPS).unwrap();
            let tuples = Rows::new(&tuples, children).unwrap();
            let membership = Rows::new(&membership, groups).unwrap();
            let mut expected = Vec::new();
            for row in messages.iter() {
                let mut belief = vec![0.0; groups];
                for (tuple, weights) in tuples.iter().zip(membership.iter()) {
                    let factor = |child: usize| f64::from(row[child * CHILD_GROUPS + tuple[child] as usize]);
                    let likelihood: f64 = (0..children).map(factor).product();
                    for (belief, &weight) in belief.iter_mut().zip(weights) {
                        let term = likelihood * f64::from(weight);
                        *belief = if rule == Rule::Sum { *belief + term } else { term.max(*belief) };
                    }
                }
                let total: f64 = belief.iter().sum();
                expected.extend(belief.iter().map(|b| if total > 0.0 { b / total } else { 1.0 / groups as f64 }));
            }
            let propagator = Propagator::new(tuples, CHILD_GROUPS, membership, rule).unwrap();
            for backend in Backend::supported() {
                let mut beliefs = vec![0.0; expected.len()];
                propagator.run_on(backend, messages, &mut beliefs).unwrap();
                for (&found, expected) in beliefs.iter().zip(&expected) {
                    prop_assert!((f64::from(found) - expected).abs() < 1e-5, "{backend:?}: {found} for {expected}");
                }
            }
        }
    }
}
