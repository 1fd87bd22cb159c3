//! Topology: places on a grid of any number of axes, numbered in row-major order.

use std::ops::{ControlFlow, Range};

#[derive(Debug, Clone, Copy)]
pub struct Grid<'a> {
    pub shape: &'a [u32],
    pub wrap: bool,
}

impl Grid<'_> {
    pub fn len(&self) -> usize {
        self.shape.iter().map(|&length| length as usize).product()
    }

    /// Each axis as its length and its stride.
    pub fn axes(&self) -> impl Iterator<Item = (usize, usize)> {
        self.shape.iter().scan(self.len(), |stride, &length| {
            *stride /= length as usize;
            Some((length as usize, *stride))
        })
    }

    /// The place in `below` that lies under `place`, when the two grids cover the same area.
    pub fn project(&self, place: usize, below: &Grid) -> usize {
        let along =
            |((length, stride), (to_length, to_stride)): ((usize, usize), (usize, usize))| {
                (2 * (place / stride % length) + 1) * to_length / (2 * length) * to_stride
            };
        self.axes().zip(below.axes()).map(along).sum()
    }

    /// The positions within `radius` of `at` on an axis, as two runs in rising order.
    fn reach(&self, at: usize, radius: usize, length: usize) -> [Range<usize>; 2] {
        let (start, end) = (at.saturating_sub(radius), at + radius + 1);
        if !self.wrap {
            [start..end.min(length), 0..0]
        } else if 2 * radius + 1 >= length {
            [0..length, 0..0]
        } else if at < radius {
            [0..end, length + at - radius..length]
        } else {
            [0..end.saturating_sub(length), start..end.min(length)]
        }
    }

    /// How many places are within `radius` of `centre` on every axis.
    pub fn area(&self, centre: usize, radius: usize) -> usize {
        let width = |(length, stride): (usize, usize)| {
            let [a, b] = self.reach(centre / stride % length, radius, length);
            a.len() + b.len()
        };
        self.axes().map(width).product()
    }

    /// Visits those places as runs, in rising order, until `visit` breaks.
    pub fn try_runs(
        &self,
        centre: usize,
        radius: usize,
        visit: &mut impl FnMut(Range<usize>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let at =
            |(length, stride): (usize, usize)| self.reach(centre / stride % length, radius, length);
        let mut reaches = [const { [0..0, 0..0] }; super::config::MAX_AXES];
        reaches.iter_mut().zip(self.axes()).for_each(|(reach, axis)| *reach = at(axis));
        descend(self.shape, &reaches, 0, visit)
    }

    /// Visits all of those runs.
    pub fn runs(&self, centre: usize, radius: usize, mut visit: impl FnMut(Range<usize>)) {
        let _ = self.try_runs(centre, radius, &mut |run| {
            visit(run);
            ControlFlow::Continue(())
        });
    }

    /// Places whose neighbourhoods of `radius` cover the grid, and overlap only at its far edges.
    pub fn tile_centres(&self, radius: usize) -> Vec<usize> {
        self.axes().fold(vec![0], |centres, (length, stride)| {
            let along = (0..length).step_by(2 * radius + 1);
            let along = along.map(|start| (start + radius).min(length - 1) * stride);
            centres.iter().flat_map(|centre| along.clone().map(move |at| centre + at)).collect()
        })
    }

    /// For each place, the mean of `values` within `radius`, by running sums along each axis.
    pub fn local_means(&self, values: &[f32], radius: usize) -> Vec<f32> {
        let mut means = values.to_vec();
        for (length, stride) in self.axes() {
            let mut sums = vec![0.0; length + 1];
            for slab in means.chunks_mut(length * stride) {
                for line in 0..stride {
                    for at in 0..length {
                        sums[at + 1] = sums[at] + f64::from(slab[line + at * stride]);
                    }
                    for at in 0..length {
                        let [a, b] = self.reach(at, radius, length);
                        let sum = sums[a.end] - sums[a.start] + sums[b.end] - sums[b.start];
                        slab[line + at * stride] = (sum / (a.len() + b.len()) as f64) as f32;
                    }
                }
            }
        }
        means
    }
}

fn descend(
    shape: &[u32],
    reaches: &[[Range<usize>; 2]],
    outer: usize,
    visit: &mut impl FnMut(Range<usize>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let base = outer * shape[0] as usize;
    for run in reaches[0].iter().filter(|run| !run.is_empty()) {
        let mut run = base + run.start..base + run.end;
        match shape {
            [_] => visit(run)?,
            _ => run.try_for_each(|outer| descend(&shape[1..], &reaches[1..], outer, visit))?,
        }
    }
    ControlFlow::Continue(())
}
