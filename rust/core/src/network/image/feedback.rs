//! Top-down belief propagation: from what the top node expects, down to a drawing in ink.

use super::appearance::{Canvas, Painter};
use super::fields::Active;
use super::hierarchy::{Hierarchy, Pass};
use super::level::{Level, Workspace};
use super::sheet::Sheet;
use crate::simd::{Backend, vectorised};

/// A node this close to the strength of its stronger neighbour begins to share the crest with it.
const SHARED_CREST: f32 = 0.8;

impl Hierarchy {
    /// Draws beliefs of the highest level with no help from any input.
    pub(super) fn imagine(&self, beliefs: &Sheet) -> Canvas {
        let (bottom, mut painter) = (&self.levels[0], Painter::new(&self.levels[0]));
        let nodes = bottom.pooling.unpool(&self.descend(beliefs), SHARPENING_STEPS);
        let strengths: Vec<f32> = nodes.cells().map(|beliefs| beliefs.iter().sum()).collect();
        for (place, beliefs) in nodes.cells().enumerate() {
            // Pooling has blurred where the strokes were, so neighbouring nodes inhibit each other.
            let is_line = bottom.fields.stride == [1, 1] && self.retina.tones.is_none();
            let strength = if is_line {
                crest(&strengths, bottom.fields.grid, place)
            } else {
                strengths[place]
            };
            if strength > 0.0 {
                let node = bottom.node_at(place);
                painter.paint(place, strength, &node.memory, &node.posterior(beliefs, None));
            }
        }
        painter.finish()
    }

    /// Draws what the bottom nodes saw in `pass`, as far as `expected` beliefs bear it out.
    pub(super) fn redraw(&self, pass: &mut Pass, expected: &Sheet) -> Canvas {
        let (bottom, mut painter) = (&self.levels[0], Painter::new(&self.levels[0]));
        let priors = bottom.pooling.unpool(&self.descend(expected), 0);
        let neighbours = bottom.pooling.unpool(&pass.sheets[1], 0);
        let (expected, seen) = (relative_strengths(&priors), relative_strengths(&neighbours));
        let priors: Vec<&[f32]> = priors.cells().collect();
        bottom.each_likelihood(&pass.sheets[0], &mut pass.work, |active, likelihoods| {
            let place = bottom.fields.place(active);
            // Ink counts where it is expected, or where plenty of other ink is near it.
            let support = (1.5 * expected[place] + (1.2 * seen[place]).powi(4)).min(1.0);
            let node = bottom.node_at(place);
            painter.paint(
                place,
                active.strength * support,
                &node.memory,
                &node.posterior(priors[place], Some(likelihoods)),
            );
        });
        painter.finish()
    }

    /// The bottom level's pooled beliefs that the highest level's imply.
    fn descend(&self, beliefs: &Sheet) -> Sheet {
        self.levels[1..]
            .iter()
            .rev()
            .fold(beliefs.clone(), |beliefs, level| level.expected_input(&beliefs))
    }
}

/// Steps of deconvolution when pooling is undone.
const SHARPENING_STEPS: usize = 60;

impl Level {
    /// A parent's belief becomes its children's prior, through its coincidences.
    fn expected_input(&self, beliefs: &Sheet) -> Sheet {
        let (fields, mut input) = (&self.fields, Sheet::default());
        input.blank(fields.input);
        let (values, depth) = (fields.values_per_cell(), fields.input.depth());
        for (place, beliefs) in self.pooling.unpool(beliefs, SHARPENING_STEPS).cells().enumerate() {
            let (node, strength) = (self.node_at(place), beliefs.iter().sum::<f32>());
            let coincidences = node.memory.coincidences.chunks_exact(fields.width());
            for (pattern, probability) in coincidences.zip(node.posterior(beliefs, None)) {
                for (child, cell) in fields.cells_seen(place, 1) {
                    let message = &pattern[child * values..][1..values];
                    for (belief, value) in
                        input.values_mut()[cell * depth..].iter_mut().zip(message)
                    {
                        *belief += strength * probability * value;
                    }
                }
            }
        }
        input
    }

    /// Shows `visit` each active bottom node with the likelihood of each of its coincidences.
    pub fn each_likelihood(
        &self,
        input: &Sheet,
        work: &mut Workspace,
        mut visit: impl FnMut(Active, &[f32]),
    ) {
        vectorised!(Backend::current(), |s| self.fields.open(s, input, &mut work.scene));
        for active in work.scene.active.chunks(self.places_at_once()) {
            vectorised!(Backend::current(), |s| self.fields.gather(
                s,
                &work.scene,
                active,
                &mut work.patterns
            ));
            let node = self.node_at(self.fields.place(active[0]));
            vectorised!(Backend::current(), |s| node.likelihoods(
                s,
                &mut work.patterns,
                &mut work.likelihoods
            ));
            for (lane, &active) in active.iter().enumerate() {
                visit(
                    active,
                    &work.likelihoods.iter().map(|lanes| lanes[lane]).collect::<Vec<_>>(),
                );
            }
        }
    }
}

/// Each cell's total belief, over that of an ordinary cell that is not blank.
fn relative_strengths(sheet: &Sheet) -> Vec<f32> {
    let strengths: Vec<f32> = sheet.cells().map(|beliefs| beliefs.iter().sum()).collect();
    let (sum, squares) =
        strengths.iter().fold((0.0, 1e-30), |(sum, squares), s| (sum + s, squares + s * s));
    strengths.iter().map(|strength| strength * sum / squares).collect()
}

/// The strength across the ridge that `place` is the crest of, or zero if it is on a slope.
fn crest(strengths: &[f32], [rows, columns]: [usize; 2], place: usize) -> f32 {
    let at = |down: isize, across: isize| {
        let row = (place / columns).checked_add_signed(down).filter(|&row| row < rows)?;
        let column =
            (place % columns).checked_add_signed(across).filter(|&column| column < columns)?;
        Some(strengths[row * columns + column])
    };
    let sides = [(1, 0), (0, 1)].map(|(down, across)| {
        [at(down, across), at(-down, -across)].map(Option::unwrap_or_default)
    });
    let [a, b] =
        if sides[0][0] + sides[0][1] <= sides[1][0] + sides[1][1] { sides[0] } else { sides[1] };
    let here = strengths[place];
    // A crest between two nodes belongs to both.
    let share = ((here / a.max(b).max(1e-9) - SHARED_CREST) / (1.0 - SHARED_CREST)).clamp(0.0, 1.0);
    share * (here + a + b)
}
