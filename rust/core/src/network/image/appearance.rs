//! What each bottom coincidence looks like, in finer detail than the retina sees.

use super::fields::DETAIL;
use super::hierarchy::{Hierarchy, Pass};
use super::level::Level;
use super::picture::Picture;
use super::resample::bell;
use super::sheet::{Extent, Sheet};
use crate::node::{Memory, Node, strongest};
use crate::{Result, interrupt, threads};

/// Appearances settle after this many pictures.
const PICTURES: usize = 100;

/// Ink at [`DETAIL`] times the retina's size, on the retina's scale of contrast.
pub(super) type Canvas = Sheet;

impl Hierarchy {
    /// For each bottom node, the mean ink under each of its coincidences.
    pub(super) fn appearances(&self, pictures: &[Picture]) -> Result<Vec<Vec<f32>>> {
        let bottom = &self.levels[0];
        // The sums of separate nodes are too large to hold once for each task.
        let at_once = if bottom.layout.shared { 8 } else { PICTURES };
        let pieces = pictures[..pictures.len().min(PICTURES)].chunks(at_once);
        let mut parts = threads::map(pieces, |pictures| self.ink_sums(pictures))?;
        let mut totals = parts.pop().unwrap_or_default();
        for (node, part) in parts.iter().flat_map(|part| part.iter().enumerate()) {
            totals[node].iter_mut().zip(part).for_each(|(total, part)| *total += part);
        }
        let size = bottom.fields.appearance_pixels();
        let means = |sums: &Vec<f32>| {
            let rows = sums.chunks_exact(size + 1);
            rows.flat_map(|row| row[..size].iter().map(|ink| ink / row[size].max(1e-9))).collect()
        };
        Ok(totals.iter().map(means).collect())
    }

    /// For each node and coincidence, the weighted sum of the ink under it and then the weight.
    fn ink_sums(&self, pictures: &[Picture]) -> Result<Vec<Vec<f32>>> {
        let (bottom, size) = (&self.levels[0], self.levels[0].fields.appearance_pixels());
        let blank = |node: &Node| vec![0.0; node.memory.groups.len() * (size + 1)];
        let mut sums: Vec<_> = bottom.nodes.iter().map(blank).collect();
        let (mut pass, mut canvas) = (Pass::default(), Canvas::default());
        for &picture in pictures {
            let gaze = self.look(picture, &mut pass)?;
            self.retina.magnify(picture, gaze, DETAIL, &mut canvas);
            let ink = canvas.values();
            bottom.each_likelihood(&pass.sheets[0], &mut pass.work, |active, likelihoods| {
                let place = bottom.fields.place(active);
                let mut rows = sums[place % bottom.nodes.len()].chunks_exact_mut(size + 1);
                let Some(row) = rows.nth(strongest(likelihoods)) else { return };
                row[size] += active.strength;
                let pixels = bottom.fields.cells_seen(place, DETAIL);
                pixels.for_each(|(offset, pixel)| row[offset] += active.strength * ink[pixel]);
            });
            interrupt::check()?;
        }
        Ok(sums)
    }
}

/// Lays nodes' appearances over each other, and takes their weighted mean.
pub(super) struct Painter<'a> {
    level: &'a Level,
    /// How much each pixel of a field counts: a node knows its own tile best.
    taper: Vec<f32>,
    ink: Canvas,
    weights: Vec<f32>,
}

impl<'a> Painter<'a> {
    pub fn new(level: &'a Level) -> Self {
        let (fields, mut ink) = (&level.fields, Canvas::default());
        ink.blank(Extent {
            rows: fields.input.rows * DETAIL,
            columns: fields.input.columns * DETAIL,
            channels: 1,
        });
        let along = |axis: usize, pixel: usize| {
            let from_tile = (pixel as f32 + 0.5) / DETAIL as f32 - fields.overhang()[axis] as f32;
            let half = fields.stride[axis] as f32 / 2.0;
            bell(((from_tile - half).abs() - half).max(0.0) / 1.2) / bell(0.0)
        };
        let width = fields.field[1] * DETAIL;
        let taper = (0..fields.field[0] * DETAIL * width)
            .map(|i| along(0, i / width) * along(1, i % width))
            .collect();
        Self { level, taper, weights: vec![0.0; ink.extent.cells()], ink }
    }

    pub fn paint(&mut self, place: usize, strength: f32, memory: &Memory, posterior: &[f32]) {
        let mut patch = vec![0.0; self.taper.len()];
        for (appearance, &probability) in memory.appearance.chunks_exact(patch.len()).zip(posterior)
        {
            if probability > 1e-3 {
                patch
                    .iter_mut()
                    .zip(appearance)
                    .for_each(|(ink, pixel)| *ink += probability * pixel);
            }
        }
        let area = self.level.fields.stride.iter().product::<usize>() as f32;
        for (offset, pixel) in self.level.fields.cells_seen(place, DETAIL) {
            let weight = strength * area * self.taper[offset];
            self.ink.values_mut()[pixel] += weight * patch[offset];
            self.weights[pixel] += weight;
        }
    }

    pub fn finish(mut self) -> Canvas {
        // Where the nodes are few and weak, the ink fades.
        for (ink, weight) in self.ink.values_mut().iter_mut().zip(self.weights) {
            *ink /= weight.max(1.0);
        }
        self.ink
    }
}
