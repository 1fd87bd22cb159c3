//! Pictures as the network believes them to be, and the regions that decided their class.

use super::appearance::Canvas;
use super::classifier::Recall;
use super::hierarchy::Hierarchy;
use super::picture::{Picture, with_pixels};
use super::resample::Window;
use super::retina::Gaze;
use super::sheet::Sheet;
use crate::network::top::TopNode;
use crate::simd::Floats;
use crate::{Result, ensure, threads};

/// The variance of a drawing's error on its strokes, where full ink is 1.
const STROKE_DOUBT: f32 = 0.1;
/// A filled-in stroke is as wide as its position is uncertain. Only its core, above this, is drawn.
const CORE_OF_STROKE: f32 = 0.35;

impl Hierarchy {
    /// Each picture in its own size and grey levels, with noise gone and hidden parts filled in.
    pub fn reconstruct(&self, top: &TopNode, pictures: &[Picture]) -> Result<Vec<Vec<f32>>> {
        self.check_drawing(top)?;
        threads::map(pictures.iter(), |&picture| {
            let mut recall = Recall::default();
            let gaze = self.recall(picture, &mut recall)?;
            let expectation = top.expect(&recall.code);
            let scale = recall.pass.top().values().iter().sum();
            let seen = self.redraw(&mut recall.pass, &self.beliefs_from(&expectation.whole, scale));
            let hidden = self.imagine(&self.beliefs_from(&expectation.hidden, scale));
            let [seen, hidden] =
                [seen, hidden].map(|canvas| canvas.projected(gaze.window, picture.shape()));
            let pixels: Vec<f32> = with_pixels!(picture, |pixels| pixels
                .values()
                .iter()
                .map(|&pixel| Into::into(pixel))
                .collect());
            Ok(fuse(&pixels, gaze, seen.values(), hidden.values()))
        })
    }

    /// The most typical example of `class` that the top node knows, as ink from 0 to 1.
    pub fn typical(&self, top: &TopNode, class: u32, shape: [usize; 2]) -> Result<Vec<f32>> {
        self.check_drawing(top)?;
        ensure!(
            shape.iter().all(|side| (1..=1 << 14).contains(side)),
            "cannot draw a picture of {shape:?}"
        );
        let mut beliefs = self.beliefs_from(&top.typical(class), 1.0);
        // A code has no scale, so its strongest cell is given that of one clear stroke.
        let nodes_a_cell = self
            .levels
            .iter()
            .map(|level| level.layout.pool[0].max(level.layout.pool[1]) as f32)
            .product::<f32>();
        let strongest = beliefs.cells().map(|cell| cell.iter().sum()).fold(1e-30, f32::max);
        beliefs.values_mut().iter_mut().for_each(|belief| *belief *= nodes_a_cell / strongest);
        let ink = self.imagine(&beliefs).projected(Window::whole(shape), shape);
        let darkest = ink.values().iter().copied().fold(1e-30, f32::max);
        Ok(ink.values().iter().map(|ink| ink / darkest).collect())
    }

    /// For each picture, how much each pixel's region favoured the winning class over the next.
    pub fn explain(&self, top: &TopNode, pictures: &[Picture]) -> Result<Vec<Vec<f32>>> {
        self.check_drawing(top)?;
        threads::map(pictures.iter(), |&picture| {
            let mut recall = Recall::default();
            let gaze = self.recall(picture, &mut recall)?;
            let (votes, extent) = (top.votes(&mut recall.code), self.output());
            // Resampling takes ink, which is never negative, so each side is drawn by itself.
            let [in_favour, against] = [1.0, -1.0].map(|sign: f32| {
                let mut cells = Canvas::default();
                cells.blank(super::sheet::Extent { channels: 1, ..extent });
                cells
                    .values_mut()
                    .iter_mut()
                    .zip(&votes)
                    .for_each(|(cell, vote)| *cell = (sign * vote).max(0.0));
                cells.projected(gaze.window, picture.shape())
            });
            Ok(in_favour.values().iter().zip(against.values()).map(|(a, b)| a - b).collect())
        })
    }

    fn check_drawing(&self, top: &TopNode) -> Result<()> {
        ensure!(!self.levels.is_empty(), "a network with no levels has nothing to draw with");
        self.check_top(top)
    }

    /// The beliefs that features are the square roots of, times `scale`.
    fn beliefs_from(&self, features: &[Floats], scale: f32) -> Sheet {
        let mut beliefs = Sheet::default();
        beliefs.blank(self.output());
        for (belief, root) in beliefs.values_mut().iter_mut().zip(crate::simd::flat(features)) {
            *belief = scale * root * root;
        }
        beliefs
    }
}

/// Joins the drawings of the `seen` and `hidden` parts with the picture's own pixels.
///
/// Near the ink that was seen, a pixel is believed as far as it agrees with the drawing, since it
/// is sharper. Anywhere else it is noise.
fn fuse(pixels: &[f32], gaze: Gaze, seen: &[f32], hidden: &[f32]) -> Vec<f32> {
    let darkest = seen.iter().copied().fold(1e-30, f32::max);
    let strokes = pixels.iter().zip(seen).filter(|&(_, &ink)| ink > 0.7 * darkest);
    // The retina's contrast suffers under noise, and says nothing of polarity.
    let contrast = median(strokes.map(|(pixel, ink)| (pixel - gaze.paper) / ink).collect());
    if contrast.abs() < f32::MIN_POSITIVE {
        return vec![gaze.paper; pixels.len()];
    }
    let observed = |pixel: f32| (pixel - gaze.paper) / contrast;
    let mut errors: Vec<f32> =
        pixels.iter().zip(seen).map(|(&pixel, ink)| (observed(pixel) - ink).abs()).collect();
    // Clipping at white can hide half of the noise, so the median alone would miss it.
    errors.sort_by(f32::total_cmp);
    let grain = errors[errors.len() * 2 / 3];
    let noise = (2.0 * grain).powi(2) + 1e-4;
    let outliers = errors.len() - errors.partition_point(|&error| error < 3.0 * grain + 0.3);
    let odds = 2.0 * outliers as f32 / errors.len() as f32;
    let (lowest, highest) =
        pixels.iter().fold((f32::MAX, f32::MIN), |(low, high), &p| (low.min(p), high.max(p)));

    let fused = pixels.iter().zip(seen).zip(hidden).map(|((&pixel, &ink), &filling)| {
        let doubt = STROKE_DOUBT * (2.0 * ink).clamp(0.0, 1.0);
        let (error, variance) = (observed(pixel) - ink, doubt + noise);
        let agrees =
            (-0.5 * error * error / variance).exp() / (std::f32::consts::TAU * variance).sqrt();
        let believed = ink + error * doubt / variance * agrees / (agrees + odds + 1e-9);
        (gaze.paper + contrast * believed.max(((filling - CORE_OF_STROKE) * 2.2).min(1.0)))
            .clamp(lowest, highest)
    });
    fused.collect()
}

fn median(mut values: Vec<f32>) -> f32 {
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}
