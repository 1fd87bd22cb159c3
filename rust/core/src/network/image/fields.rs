//! Receptive fields: which part of the sheet below each node of a level sees.

use super::sheet::{Extent, Sheet};
use crate::node::{Input, MAX_PATTERN};
use crate::simd::{Floats, LANES, Simd, in_vectors, reset};
use crate::{Result, ensure};

/// How many times finer than the retina a drawing is.
pub(super) const DETAIL: usize = 2;
/// The share of a child's message that is flat, so that no coincidence is ever ruled out.
const DOUBT: f32 = 0.05;
/// Patterns are read four values at a time, so this many must follow the last.
const OVERREAD: usize = 3;

/// A grid of fields over a sheet.
///
/// Each node owns a tile of `stride` cells, and its field is centred on that tile. A node is
/// active when its tile is not blank, so the work follows the amount of ink, not the area.
#[derive(Debug, Clone)]
pub(super) struct Fields {
    pub input: Extent,
    pub field: [usize; 2],
    pub stride: [usize; 2],
    /// Rows and columns of nodes.
    pub grid: [usize; 2],
    /// The size of the input with the border that fields hang over.
    padded: [usize; 2],
}

/// A node that has something to see.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Active {
    pub row: u16,
    pub column: u16,
    /// The mean ink or belief in the node's tile.
    pub strength: f32,
}

/// One input, ready for patterns to be gathered from it.
#[derive(Default)]
pub(super) struct Scene {
    padded: Vec<f32>,
    strengths: Vec<f32>,
    tiles: Vec<f32>,
    pub active: Vec<Active>,
}

impl Fields {
    pub fn new(input: Extent, field: [usize; 2], stride: [usize; 2]) -> Result<Self> {
        let sides = [input.rows, input.columns];
        ensure!(
            (0..2).all(|axis| (1..=field[axis]).contains(&stride[axis]) && field[axis] <= MAX_PATTERN),
            "a stride must be at least 1 and at most the field, got stride {stride:?} for field {field:?}"
        );
        let grid = [0, 1].map(|axis| sides[axis].div_ceil(stride[axis]));
        let padded = [0, 1].map(|axis| {
            (grid[axis] - 1) * stride[axis] + field[axis] + (field[axis] - stride[axis]) / 2
        });
        let fields = Self { input, field, stride, grid, padded };
        let width = fields.width();
        ensure!(
            width <= MAX_PATTERN,
            "a node may see {MAX_PATTERN} values, and a field of {field:?} has {width}"
        );
        Ok(fields)
    }

    /// Whether the fields see ink, and not the beliefs of a lower level.
    pub fn at_bottom(&self) -> bool {
        self.input.channels == 1
    }

    /// One for ink. A child's message has one value for "blank" and then one for each group.
    pub fn values_per_cell(&self) -> usize {
        if self.at_bottom() { 1 } else { 1 + self.input.channels }
    }

    /// What each node's patterns are made of.
    pub fn node_input(&self) -> Input {
        let cells = self.field[0] * self.field[1];
        if self.at_bottom() {
            Input::Patch { width: cells }
        } else {
            Input::Messages { children: cells, values: self.values_per_cell() }
        }
    }

    /// The number of values in a pattern.
    pub fn width(&self) -> usize {
        self.node_input().width()
    }

    /// The number of pixels in a coincidence's appearance. Only those at the bottom have one.
    pub fn appearance_pixels(&self) -> usize {
        if self.at_bottom() { self.width() * DETAIL * DETAIL } else { 0 }
    }

    /// The number of places in the grid.
    pub fn places(&self) -> usize {
        self.grid[0] * self.grid[1]
    }

    /// A node's place in the grid, counted row after row.
    #[inline(always)]
    pub fn place(&self, node: Active) -> usize {
        usize::from(node.row) * self.grid[1] + usize::from(node.column)
    }

    /// How far a field reaches above and to the left of its tile.
    pub fn overhang(&self) -> [usize; 2] {
        [0, 1].map(|axis| (self.field[axis] - self.stride[axis]) / 2)
    }

    /// Each cell that the node at `place` sees, as its number in the field and in the input, both
    /// at `detail` times their size.
    pub fn cells_seen(&self, place: usize, detail: usize) -> impl Iterator<Item = (usize, usize)> {
        let (node, sides) =
            ([place / self.grid[1], place % self.grid[1]], [self.input.rows, self.input.columns]);
        let [rows, columns] = [0, 1].map(|axis| {
            let (start, overhang) =
                (node[axis] * self.stride[axis] * detail, self.overhang()[axis] * detail);
            let inside =
                move |offset: usize| Some((offset, (start + offset).checked_sub(overhang)?));
            (0..self.field[axis] * detail)
                .filter_map(inside)
                .filter(move |&(_, at)| at < sides[axis] * detail)
        });
        rows.flat_map(move |(down, row)| {
            columns.clone().map(move |(across, column)| {
                (down * self.field[1] * detail + across, row * sides[1] * detail + column)
            })
        })
    }

    /// Takes in `input` and finds the active nodes.
    #[inline(always)]
    pub fn open<S: Simd>(&self, s: S, input: &Sheet, scene: &mut Scene) {
        let (columns, values, [top, left]) =
            (self.input.columns, self.values_per_cell(), self.overhang());
        reset(&mut scene.padded, self.padded[0] * self.padded[1] * values + OVERREAD);
        let mut strengths = input.values();
        if !self.at_bottom() {
            scene.strengths.clear();
            scene.strengths.extend(input.cells().map(|beliefs| beliefs.iter().sum::<f32>()));
            strengths = &scene.strengths;
            self.write_messages(input, strengths, &mut scene.padded);
        } else {
            for (ink, padded) in strengths
                .chunks_exact(columns)
                .zip(scene.padded.chunks_exact_mut(self.padded[1]).skip(top))
            {
                padded[left..][..columns].copy_from_slice(ink);
            }
        }

        let mut threshold = input.threshold;
        if self.stride != [1, 1] {
            self.average_tiles(strengths, &mut scene.tiles);
            // One strong cell is enough to wake a node.
            threshold /= (self.stride[0] * self.stride[1]) as f32;
            strengths = &scene.tiles;
        }
        scene.active.clear();
        let (vectors, last) = in_vectors(strengths);
        let (mut row, mut row_start) = (0, 0);
        for (vector, strengths) in vectors.iter().chain([&last]).enumerate() {
            for lane in s.above(s.load(strengths), threshold) {
                let place = vector * LANES + lane;
                while place >= row_start + self.grid[1] {
                    (row, row_start) = (row + 1, row_start + self.grid[1]);
                }
                let (column, strength) = ((place - row_start) as u16, strengths[lane] - threshold);
                scene.active.push(Active { row, column, strength });
            }
        }
    }

    /// Writes the patterns of up to sixteen nodes, value by value with a node a lane.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        s: S,
        scene: &Scene,
        nodes: &[Active],
        patterns: &mut Vec<Floats>,
    ) {
        patterns.resize(self.width(), Floats::default());
        let mut corners = [0; LANES];
        for (corner, node) in corners.iter_mut().zip(nodes) {
            let [row, column] = [node.row, node.column].map(usize::from);
            *corner = (row * self.stride[0] * self.padded[1] + column * self.stride[1])
                * self.values_per_cell();
        }
        let last = corners.into_iter().max().unwrap_or(0);
        let (values, run) = (self.values_per_cell(), self.field[1] * self.values_per_cell());
        for (row, patterns) in patterns.chunks_exact_mut(run).enumerate() {
            for (four, patterns) in patterns.chunks_mut(4).enumerate() {
                // One bound for all lanes lets the compiler drop the checks.
                let shifted = &scene.padded[row * self.padded[1] * values + 4 * four..][..last + 4];
                let mut rows = [&[0.0; 4]; LANES];
                for lane in 0..LANES {
                    rows[lane] = &shifted[corners[lane].min(last)..][..4].as_chunks().0[0];
                }
                let columns = s.columns(rows);
                for (column, found) in columns.into_iter().enumerate() {
                    if let Some(values) = patterns.get_mut(column) {
                        *values = s.floats(found);
                    }
                }
            }
        }
    }

    fn average_tiles(&self, cells: &[f32], tiles: &mut Vec<f32>) {
        reset(tiles, self.places());
        let share = 1.0 / (self.stride[0] * self.stride[1]) as f32;
        for (row, cells) in cells.chunks_exact(self.input.columns).enumerate() {
            let tiles = &mut tiles[row / self.stride[0] * self.grid[1]..];
            for (tile, cells) in tiles.iter_mut().zip(cells.chunks(self.stride[1])) {
                *tile += share * cells.iter().sum::<f32>();
            }
        }
    }

    /// Turns each child's beliefs into a message that sums to 1. The fainter, the likelier blank.
    fn write_messages(&self, input: &Sheet, strengths: &[f32], padded: &mut [f32]) {
        let (values, [top, left]) = (self.values_per_cell(), self.overhang());
        let flat = DOUBT / values as f32;
        for message in padded.chunks_exact_mut(values) {
            message.fill(flat);
            message[0] += 1.0 - DOUBT;
        }
        let clearly_present = 0.25 * strengths.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        for (cell, (beliefs, &strength)) in input.cells().zip(strengths).enumerate() {
            let (row, column) = (top + cell / self.input.columns, left + cell % self.input.columns);
            let message = &mut padded[(row * self.padded[1] + column) * values..][..values];
            let scale = (1.0 - DOUBT) / strength.max(clearly_present);
            message[0] = (message[0] - scale * strength).max(flat);
            message[1..]
                .iter_mut()
                .zip(beliefs)
                .for_each(|(value, belief)| *value += scale * belief);
        }
    }
}
