//! A borrowed matrix.

use std::slice::ChunksExact;

use crate::{Result, ensure};

/// Rows of equal, non-zero width, one after another in memory.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a, T> {
    values: &'a [T],
    width: usize,
}

impl<'a, T> Rows<'a, T> {
    /// Reads `values` as rows of `width`.
    pub fn new(values: &'a [T], width: usize) -> Result<Self> {
        ensure!(
            width > 0 && values.len().is_multiple_of(width),
            "{} values do not make rows of {width}",
            values.len()
        );
        Ok(Self { values, width })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.len() / self.width
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The number of values in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All values, row after row.
    pub fn values(&self) -> &'a [T] {
        self.values
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, index: usize) -> &'a [T] {
        &self.values[index * self.width..][..self.width]
    }

    /// Each row in turn.
    pub fn iter(&self) -> ChunksExact<'a, T> {
        self.values.chunks_exact(self.width)
    }

    /// The matrix in pieces of at most `rows` rows.
    pub fn chunks(&self, rows: usize) -> impl ExactSizeIterator<Item = Self> + use<'a, T> {
        let width = self.width;
        self.values.chunks(rows * width).map(move |values| Self { values, width })
    }
}
