//! Pooling: neighbouring nodes share their beliefs in a coarser grid of cells.

use super::resample::bell;
use super::sheet::{Extent, Sheet};
use crate::simd::{Backend, Floats, LANES, Simd, vectorised};

/// The cells along one axis that a node feeds, with weights that sum to 1.
type Shares = [(usize, f32); 3];

#[derive(Debug, Clone)]
pub(super) struct Pooling {
    pub output: Extent,
    /// For each row of nodes, and for each column.
    shares: [Vec<Shares>; 2],
}

impl Pooling {
    /// Cells `spacing` nodes apart. A spacing of 1 pools nothing, and one as large as the grid, all.
    pub fn new(grid: [usize; 2], spacing: [usize; 2], channels: usize) -> Self {
        let cells = [0, 1].map(|axis| grid[axis].div_ceil(spacing[axis]));
        let shares = [0, 1].map(|axis| {
            (0..grid[axis]).map(|node| shares(node, grid[axis], cells[axis])).collect()
        });
        Self { output: Extent { rows: cells[0], columns: cells[1], channels }, shares }
    }

    /// Adds sixteen channels of one node's beliefs, starting at channel `LANES * vector`.
    #[inline(always)]
    pub fn add<S: Simd>(
        &self,
        s: S,
        node: [u16; 2],
        vector: usize,
        beliefs: &Floats,
        sheet: &mut Sheet,
    ) {
        let depth = self.output.depth() / LANES;
        for (row, down) in self.shares[0][usize::from(node[0])] {
            let beliefs = s.mul(s.load(beliefs), s.splat(down));
            for (column, across) in self.shares[1][usize::from(node[1])] {
                let cell =
                    &mut sheet.vectors[(row * self.output.columns + column) * depth + vector];
                *cell = s.floats(s.mul_add(beliefs, s.splat(across), s.load(cell)));
            }
        }
    }

    /// Beliefs for each node that would pool into `pooled`.
    ///
    /// With no `steps` this interpolates. Each step of Richardson-Lucy deconvolution sharpens it.
    pub fn unpool(&self, pooled: &Sheet, steps: usize) -> Sheet {
        let [rows, columns] = [0, 1].map(|axis| self.shares[axis].len());
        let (mut nodes, mut ratios) = (Sheet::default(), pooled.clone());
        nodes.blank(Extent { rows, columns, ..self.output });
        let depth = self.output.depth() / LANES;
        vectorised!(Backend::current(), |s| {
            let mut awake = Vec::new();
            for (index, beliefs) in nodes.vectors.iter_mut().enumerate() {
                let (place, vector) = (index / depth, index % depth);
                let node = [(place / columns) as u16, (place % columns) as u16];
                *beliefs = s.floats(self.interpolate(s, node, vector, pooled));
                awake.extend((s.sum(s.load(beliefs)) > 0.0).then_some((index, node, vector)));
            }
            for _ in 0..if self.output.cells() == rows * columns { 0 } else { steps } {
                ratios.blank(self.output);
                for &(index, node, vector) in &awake {
                    self.add(s, node, vector, &nodes.vectors[index], &mut ratios);
                }
                for (ratio, wanted) in ratios.vectors.iter_mut().zip(&pooled.vectors) {
                    *ratio = s.floats(s.div(s.load(wanted), s.max(s.load(ratio), s.splat(1e-9))));
                }
                for &(index, node, vector) in &awake {
                    let scaled = s.mul(
                        s.load(&nodes.vectors[index]),
                        self.interpolate(s, node, vector, &ratios),
                    );
                    // Subnormal numbers are slow.
                    nodes.vectors[index] = s.floats(s.max(scaled, s.splat(1e-15)));
                }
            }
        });
        nodes
    }

    #[inline(always)]
    fn interpolate<S: Simd>(&self, s: S, node: [u16; 2], vector: usize, sheet: &Sheet) -> S::F {
        let (depth, mut sum) = (self.output.depth() / LANES, s.splat(0.0));
        for (row, down) in self.shares[0][usize::from(node[0])] {
            for (column, across) in self.shares[1][usize::from(node[1])] {
                let cell = &sheet.vectors[(row * self.output.columns + column) * depth + vector];
                sum = s.mul_add(s.load(cell), s.splat(down * across), sum);
            }
        }
        sum
    }
}

fn shares(node: usize, nodes: usize, cells: usize) -> Shares {
    if cells == nodes {
        return [(node, 0.0), (node, 1.0), (node, 0.0)];
    }
    let position = (node as f32 + 0.5) * cells as f32 / nodes as f32 - 0.5;
    [-1.0, 0.0, 1.0].map(|step| {
        let cell = position.round() + step;
        ((cell as usize).min(cells - 1), bell(position - cell))
    })
}
