//! A code a vector at a time, which is the form in which it is weighed and summed.

use crate::network::top::code::{Code, PER_WORD};
use crate::simd::{Floats, LANES, Simd};

pub const WORDS: usize = LANES / PER_WORD;

/// The features of one vector of a code.
#[derive(Debug, Clone, Copy, Default)]
pub struct Block {
    pub vector: u16,
    pub cell: u16,
    /// Its share of the code's squared length.
    pub share: f32,
    pub words: [[u8; PER_WORD]; WORDS],
}

impl Block {
    #[inline(always)]
    pub fn squared_length(&self) -> f32 {
        self.words.as_flattened().iter().map(|&feature| i32::from(feature).pow(2)).sum::<i32>()
            as f32
    }

    #[inline(always)]
    pub fn features<S: Simd>(&self, s: S) -> S::F {
        let mut wide = [0; LANES];
        for (wide, &feature) in wide.iter_mut().zip(self.words.as_flattened()) {
            *wide = i32::from(feature);
        }
        s.to_float(s.load_words(&wide))
    }
}

/// Writes, in order, a block for each vector of each cell of `code` that is not blank.
#[inline(always)]
pub fn of(code: &Code, vectors_per_cell: usize, blocks: &mut Vec<Block>) {
    let (mut end, mut last, per_cell) = (0, u32::MAX, vectors_per_cell as u32);
    blocks.clear();
    for &(index, word) in &code.words {
        let vector = index / WORDS as u32;
        // The usual case spares a division.
        let cell = if per_cell == 1 { vector } else { vector / per_cell };
        (end, last) = (end + vectors_per_cell * usize::from(cell != last), cell);
        if blocks.len() < end {
            blocks.resize(end + 4 * LANES, Block::default());
        }
        blocks[end - 1].cell = cell as u16;
        blocks[end - ((cell + 1) * per_cell - vector) as usize].words[index as usize % WORDS] =
            word;
    }
    blocks.truncate(end);
    for of_cell in blocks.chunks_exact_mut(vectors_per_cell) {
        let cell = of_cell[vectors_per_cell - 1].cell;
        for (block, vector) in of_cell.iter_mut().zip(cell * per_cell as u16..) {
            (block.vector, block.cell) = (vector, cell);
            block.share = code.inverse_length.powi(2) * block.squared_length();
        }
    }
}

/// Adds `weight` times the features of `blocks`.
#[inline(always)]
pub fn add<S: Simd>(s: S, dense: &mut [Floats], blocks: &[Block], weight: f32) {
    for block in blocks {
        let sums = &mut dense[block.vector as usize];
        *sums = s.floats(s.mul_add(block.features(s), s.splat(weight), s.load(sums)));
    }
}

/// Adds each block's share to its cell.
#[inline(always)]
pub fn add_shares(cells: &mut [f32], blocks: &[Block]) {
    for block in blocks {
        cells[block.cell as usize] += block.share;
    }
}
