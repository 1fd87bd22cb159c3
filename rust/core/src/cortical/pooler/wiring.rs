//! Where columns get their synapses, and how far those reach.

use super::PoolerConfig;
use super::grid::Grid;
use super::synapses::{BLOCK, Pool, Synapses};
use crate::cortical::Random;
use crate::{Result, ensure, threads};

/// The most permanences that a pooler holds, at four bytes each.
const MAX_PERMANENCES: usize = 1 << 30;
/// About how many inputs one task draws synapses for.
const TASK_INPUTS: usize = 1 << 18;

impl PoolerConfig {
    pub(super) fn inputs(&self) -> Grid<'_> {
        Grid { shape: &self.input_shape, wrap: self.wrap_around }
    }

    pub(super) fn columns(&self) -> Grid<'_> {
        Grid { shape: &self.column_shape, wrap: self.wrap_around }
    }

    fn radius(&self) -> usize {
        self.potential_radius.map_or(self.inputs().len(), |radius| radius as usize)
    }

    /// Gives every column a random pool.
    pub(super) fn wire(&self, synapses: &mut Synapses) -> Result<()> {
        let (inputs, columns) = (self.inputs(), self.columns().len());
        let middle = inputs.axes().map(|(length, stride)| length / 2 * stride).sum();
        let mut lanes = 0;
        inputs.runs(middle, self.radius(), |run| lanes += run.len().next_multiple_of(BLOCK));
        let lanes = lanes.min(inputs.len().next_multiple_of(BLOCK));
        ensure!(
            lanes * columns <= MAX_PERMANENCES,
            "a pooler holds at most {MAX_PERMANENCES} permanences and this one needs {}: use fewer \
             columns or a smaller potential_radius",
            lanes * columns
        );
        let per_task = TASK_INPUTS.div_ceil(lanes);
        let pools = threads::map((0..columns).step_by(per_task), |first| {
            let mut drawn = Vec::new();
            let of_task = first..columns.min(first + per_task);
            Ok(Vec::from_iter(of_task.map(|column| self.random_pool(column, &mut drawn))))
        })?;
        for (column, pool) in pools.into_iter().flatten().enumerate() {
            synapses.replace(column, pool);
        }
        Ok(())
    }

    /// An exact share of the inputs within reach, about half of them connected.
    fn random_pool(&self, column: usize, drawn: &mut Vec<(u32, f32)>) -> Pool {
        let (inputs, radius) = (self.inputs(), self.radius());
        let centre = self.columns().project(column, &inputs);
        let mut unseen = inputs.area(centre, radius);
        let wanted = ((unseen as f64 * self.potential_fraction).round() as usize).max(1);
        let (mut random, mut taken) = (Random::stream(self.seed, column as u64), 0);
        drawn.resize(wanted + 1, (0, 0.0));
        // Selection sampling (Knuth's algorithm S) with no branch: a rejected draw is overwritten.
        inputs.runs(centre, radius, |run| {
            for input in run {
                let bits = random.bits();
                drawn[taken] = (input as u32, f32::from(bits as u16) / 32768.0);
                taken +=
                    usize::from((((bits >> 32) * unseen as u64) >> 32) < (wanted - taken) as u64);
                unseen -= 1;
            }
        });
        let (pool, connected) = (&mut drawn[..wanted], self.connected_permanence as f32);
        for (_, draw) in pool.iter_mut() {
            *draw = draw.min(1.0) * connected + (*draw - 1.0).max(0.0) * (1.0 - connected);
        }
        // A column with too few connected synapses could never win, and so never learn.
        let working = pool.iter().filter(|synapse| synapse.1 >= connected).count();
        let lacking = (self.stimulus_threshold as usize).saturating_sub(working);
        let idle = pool.iter_mut().filter(|synapse| synapse.1 < connected);
        idle.take(lacking).for_each(|synapse| synapse.1 = connected);
        Pool::new(pool)
    }

    /// Half the mean width of the columns' connected fields, measured in columns.
    pub(super) fn inhibition_radius(&self, synapses: &Synapses) -> u32 {
        let (inputs, columns) = (self.inputs(), self.columns());
        let widest = self.column_shape.iter().copied().max().unwrap_or(1);
        if self.global_inhibition {
            return widest;
        }
        let mut total = 0.0;
        for ((length, stride), &across) in inputs.axes().zip(&self.column_shape) {
            let positions = Vec::from_iter((0..inputs.len()).map(|input| input / stride % length));
            let width = |(column, pool): (usize, &Pool)| {
                // Turn a ring so that the field lies in its middle, clear of the seam.
                let centre = positions[columns.project(column, &inputs)];
                let turn = if self.wrap_around && self.wrap_spans {
                    (length + length / 2 - centre) % length
                } else {
                    0
                };
                let turned = pool.connected_inputs().map(|input| positions[input] + turn);
                let places = turned.map(|at| at.min(at.wrapping_sub(length)));
                let (low, end) =
                    places.fold((length, 0), |(low, end), at| (at.min(low), end.max(at + 1)));
                end.saturating_sub(low)
            };
            let widths: usize = synapses.pools().iter().enumerate().map(width).sum();
            total += widths as f64 * f64::from(across) / length as f64;
        }
        let diameter = total / (columns.len() * self.column_shape.len()) as f64;
        let radius = (((diameter - 1.0) / 2.0).round() as u32).max(1);
        // Every neighbourhood has a winner, so one that is too small would exceed the density.
        let ring = Grid { wrap: true, ..columns };
        let roomy = |&radius: &u32| {
            self.winners.is_some() || ring.area(0, radius as usize) as f64 * self.density >= 1.0
        };
        (radius..widest).find(roomy).unwrap_or(widest)
    }
}
