//! Choosing the inputs that are most worth labelling.

use rand::RngExt;

use super::code::Code;
use super::landmarks::Landmarks;
use crate::seeding::Random;
use crate::simd::flat;
use crate::{Result, threads};

/// Candidates that are weighed for each choice.
const CONTENDERS: usize = 16;

/// The indices of `count` codes such that every code is close to one of them, best first.
///
/// Each step draws a few codes that are poorly covered, and keeps the one that helps all the rest
/// most. Squaring the distance favours rare forms, where the errors are, over common ones.
pub fn cover(
    codes: Vec<Code>,
    count: usize,
    features: usize,
    random: &mut Random,
) -> Result<Vec<usize>> {
    let table = Landmarks::new(codes, features);
    let cost = |cosine: f32| (1.0 - cosine).max(0.0).powi(2);
    let mut costs = vec![1.0f32; table.len()];
    let (mut chosen, mut open) = (Vec::new(), vec![true; table.len()]);
    while chosen.len() < count {
        let mut total = 0.0;
        let running = costs.iter().zip(&open).map(|(&cost, &open)| {
            total += if open { f64::from(cost) + 1e-15 } else { 0.0 };
            total
        });
        let running: Vec<f64> = running.collect();
        let draw = |_| {
            let lot = random.random::<f64>() * total;
            running.partition_point(|&sum| sum <= lot && sum < total)
        };
        let contenders: Vec<usize> = (0..CONTENDERS).map(draw).collect();
        let outcomes = threads::map(contenders.into_iter(), |index| {
            let mut cosines = Vec::new();
            table.cosines(&table.codes[index], &mut cosines);
            let after: Vec<f32> = costs
                .iter()
                .zip(flat(&cosines))
                .map(|(&before, &cosine)| before.min(cost(cosine)))
                .collect();
            // What a code does for itself counts half, or lone artefacts would win.
            let half_cost = f64::from(costs[index]) / 2.0;
            Ok((after.iter().map(|&cost| f64::from(cost)).sum::<f64>() + half_cost, index, after))
        })?;
        let (_, best, after) =
            outcomes.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are contenders");
        chosen.push(best);
        (open[best], costs) = (false, after);
    }
    Ok(chosen)
}
