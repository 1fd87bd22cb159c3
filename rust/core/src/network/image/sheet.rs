//! What passes between levels: a grid of cells, each with one or more channels.

use crate::simd::{Floats, LANES, flat, flat_mut, reset};

/// The size of a [`Sheet`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Extent {
    pub rows: usize,
    pub columns: usize,
    pub channels: usize,
}

impl Extent {
    pub fn cells(self) -> usize {
        self.rows * self.columns
    }

    /// The floats set aside for a cell: one for a pixel, and whole vectors for beliefs.
    pub fn depth(self) -> usize {
        if self.channels == 1 { 1 } else { self.channels.next_multiple_of(LANES) }
    }
}

/// Ink from the retina, or beliefs in a level's groups. Blank cells hold zeros.
#[derive(Debug, Clone, Default)]
pub(super) struct Sheet {
    pub extent: Extent,
    pub vectors: Vec<Floats>,
    /// A node whose input is no stronger than this stays silent.
    pub threshold: f32,
}

impl Sheet {
    /// Makes this a blank sheet of `extent`, keeping its memory.
    #[inline(always)]
    pub fn blank(&mut self, extent: Extent) {
        (self.extent, self.threshold) = (extent, 0.0);
        reset(&mut self.vectors, (extent.cells() * extent.depth()).div_ceil(LANES));
    }

    /// Every cell's floats, row after row.
    #[inline(always)]
    pub fn values(&self) -> &[f32] {
        &flat(&self.vectors)[..self.extent.cells() * self.extent.depth()]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f32] {
        &mut flat_mut(&mut self.vectors)[..self.extent.cells() * self.extent.depth()]
    }

    /// Each cell's channels in turn.
    pub fn cells(&self) -> impl Iterator<Item = &[f32]> {
        self.values().chunks_exact(self.extent.depth()).map(|cell| &cell[..self.extent.channels])
    }
}
