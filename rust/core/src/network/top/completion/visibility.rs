//! How far each cell of an input can be trusted to be in view, from 0 to 1.

use super::blocks::{self, Block};
use crate::simd::{Floats, LANES, Simd, flat, flat_mut, reset};

/// Each has a value for each cell.
#[derive(Default)]
pub struct Visibility {
    /// The input's share there, relative to an ordinary cell that is not blank.
    strengths: Vec<Floats>,
    expected: Vec<Floats>,
    /// With a vector of whole cells before and after.
    intact: Vec<Floats>,
    visible: Vec<Floats>,
}

impl Visibility {
    /// A first guess, from how strong each of the input's `cells` is.
    #[inline(always)]
    pub fn guess<S: Simd>(&mut self, s: S, input: &[Block], cells: usize) {
        reset(&mut self.strengths, cells.div_ceil(LANES));
        blocks::add_shares(flat_mut(&mut self.strengths), input);
        let ordinary = s.splat(dot(s, &self.strengths, &self.strengths).max(1e-9));
        self.visible.resize(self.strengths.len(), Floats::default());
        for (strengths, visible) in self.strengths.iter_mut().zip(&mut self.visible) {
            let strength = s.div(s.load(strengths), ordinary);
            *strengths = s.floats(strength);
            *visible = s.floats(s.min(s.add(strength, strength), s.splat(1.0)));
        }
    }

    #[inline(always)]
    pub fn of_cells(&self) -> &[f32] {
        flat(&self.visible)
    }

    /// The share of a landmark that is blank in the input.
    #[inline(always)]
    pub fn missing(&self, landmark: &[Block]) -> f32 {
        let blankness = |block: &Block| 1.0 - 10.0 * flat(&self.strengths)[block.cell as usize];
        landmark.iter().map(|block| block.share * blankness(block).max(0.0)).sum()
    }

    /// Trusts a faint cell after all if the `best` matches are as faint there, and distrusts one
    /// that they show to be partly hidden. `edges` is 1 for a row's first cell, and for its last.
    #[inline(always)]
    pub fn refine<'a, S: Simd>(
        &mut self,
        s: S,
        best: impl Iterator<Item = &'a [Block]>,
        edges: &[[Floats; 2]],
    ) {
        reset(&mut self.expected, self.strengths.len());
        best.for_each(|landmark| blocks::add_shares(flat_mut(&mut self.expected), landmark));
        let scale = dot(s, &self.strengths, &self.visible)
            / dot(s, &self.expected, &self.visible).max(1e-9);
        let (one, faint) = (s.splat(1.0), s.splat(0.02));
        self.intact.clear();
        self.intact.push(s.floats(one));
        for ((visible, strengths), expected) in
            self.visible.iter_mut().zip(&self.strengths).zip(&self.expected)
        {
            let (strength, expected) = (s.load(strengths), s.mul(s.splat(scale), s.load(expected)));
            let present = s.min(s.div(s.add(strength, faint), s.add(expected, faint)), one);
            *visible = s.floats(s.mul(present, s.min(s.mul(s.splat(20.0), strength), one)));
            self.intact.push(s.floats(s.if_below(expected, s.splat(0.1), one, s.load(visible))));
        }
        self.intact.push(s.floats(one));
        // A stroke that is cut off looks unlike any whole one, so cells beside a gap count less.
        let [left, right] =
            [LANES - 1, LANES + 1].map(|start| flat(&self.intact)[start..].as_chunks().0);
        for (vector, (visible, [first, last])) in self.visible.iter_mut().zip(edges).enumerate() {
            let left = s.max(s.load(&left[vector]), s.load(first));
            let right = s.max(s.load(&right[vector]), s.load(last));
            *visible = s.floats(s.mul(s.load(visible), s.sqrt(s.min(left, right))));
        }
    }
}

/// The `edges` for [`Visibility::refine`].
pub fn edges(cells: usize, columns: usize) -> Vec<[Floats; 2]> {
    let at = |first: usize, column: usize| {
        Floats(std::array::from_fn(|lane| f32::from((first + lane) % columns == column)))
    };
    (0..cells).step_by(LANES).map(|first| [at(first, 0), at(first, columns - 1)]).collect()
}

#[inline(always)]
fn dot<S: Simd>(s: S, a: &[Floats], b: &[Floats]) -> f32 {
    let mut sums = s.splat(0.0);
    for (a, b) in a.iter().zip(b) {
        sums = s.mul_add(s.load(a), s.load(b), sums);
    }
    s.sum(sums)
}
