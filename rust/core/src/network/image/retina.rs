//! The retina: turns a picture of any size, polarity and contrast into a small sheet of ink.

use serde::{Deserialize, Serialize};

use super::margin::Margin;
use super::picture::{Picture, with_pixels};
use super::resample::{Resampler, Window};
use super::shading::remove_shading;
use super::sheet::Sheet;
use crate::node::Element;
use crate::simd::{Backend, Simd, largest, vectorised};
use crate::{Result, ensure};

/// Ink begins this many grains of noise above the haze. A node wakes at one grain more.
const FLOOR_GRAINS: f32 = 1.5;
/// Even on clean paper, a node ignores ink that is fainter than this.
const FAINTEST_INK: f32 = 0.15;
/// A centred window spans this many standard deviations of the ink.
const WINDOW_DEVIATIONS: f32 = 5.0;
/// The longest side of a retina.
const MAX_SIDE: usize = 512;

/// How pictures are looked at.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Retina {
    /// The height and width to which every picture is resampled.
    pub shape: [usize; 2],
    /// Whether to centre the ink and bring it to a standard size, or to keep the picture's frame.
    pub centred: bool,
    /// The grey levels of black and white, for pictures that are not ink on paper.
    pub tones: Option<[f32; 2]>,
}

/// One frame of a sweep: the picture scaled about the centre of its ink, then shifted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    /// Down and to the right, in pixels of the retina.
    pub shift: [f32; 2],
    /// Of height and width.
    pub scale: [f32; 2],
}

impl Pose {
    /// The picture as it is.
    pub const STILL: Self = Self { shift: [0.0; 2], scale: [1.0; 2] };

    pub(super) fn validate(&self) -> Result<()> {
        let shift = self.shift.iter().all(|shift| shift.abs() <= MAX_SIDE as f32);
        let scale = self.scale.iter().all(|scale| (0.05..=20.0).contains(scale));
        ensure!(
            shift && scale,
            "a sweep may shift by {MAX_SIDE} and scale by 0.05 to 20, got {self:?}"
        );
        Ok(())
    }
}

/// Where the retina rests on one picture.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gaze {
    /// The grey level of the background.
    pub paper: f32,
    pub window: Window,
    /// The difference from the paper that became 1 on the sheet.
    pub contrast: f32,
}

/// Memory that the retina reuses.
#[derive(Default)]
pub(super) struct Eye {
    resampler: Resampler,
    of_picture: Margin,
    of_sheet: Margin,
}

impl Eye {
    /// Noise and ruled paper leave a haze, whose level and grain show in the margin.
    #[inline(always)]
    fn haze_and_grain(&mut self, sheet: &Sheet) -> (f32, f32) {
        self.of_sheet.sample(sheet.values(), [sheet.extent.rows, sheet.extent.columns]);
        let haze = self.of_sheet.quantile(0.5);
        (haze, haze - self.of_sheet.quantile(0.16))
    }
}

impl Retina {
    pub(super) fn validate(&self) -> Result<()> {
        let fits = self.shape.iter().all(|side| (1..=MAX_SIDE).contains(side));
        ensure!(fits, "the retina's sides must be 1 to {MAX_SIDE} pixels, got {:?}", self.shape);
        let ordered = |[black, white]: [f32; 2]| black < white && (white - black).is_finite();
        ensure!(self.tones.is_none_or(ordered), "black must be below white, got {:?}", self.tones);
        Ok(())
    }

    /// Writes the picture's ink, from 0 to 1, and returns where the retina came to rest.
    #[inline(always)]
    pub(super) fn look<S: Simd>(
        &self,
        s: S,
        picture: Picture,
        eye: &mut Eye,
        sheet: &mut Sheet,
    ) -> Result<Gaze> {
        let shape = picture.shape();
        ensure!(shape[0] > 0, "a picture is empty");
        let finite = with_pixels!(picture, |pixels| Element::all_finite(pixels.values()));
        ensure!(finite, "a picture holds NaN or infinity");
        let paper = match self.tones {
            Some([black, _]) => black,
            None => {
                with_pixels!(picture, |pixels| eye.of_picture.sample(pixels.values(), shape));
                eye.of_picture.quantile(0.5)
            }
        };
        let mut gaze = Gaze { paper, window: Window::whole(shape), contrast: 0.0 };
        // A small drawing is only roughly found at first, so a centred retina closes in twice.
        for step in 0..if self.centred { 3 } else { 1 } {
            if step > 0 {
                gaze.window = self.around_ink(sheet, gaze.window);
            }
            gaze.contrast = self.expose(s, picture, gaze, eye, sheet);
        }
        ensure!(gaze.contrast.is_finite(), "a picture's grey levels are too far apart for float32");
        Ok(gaze)
    }

    /// The gaze under which the picture seems to take each pose. `sheet` is what `gaze` sees.
    pub(super) fn poser(&self, gaze: Gaze, sheet: &Sheet) -> impl Fn(Pose) -> Gaze + use<> {
        let (centre, shape) = (ink_moments(sheet).0, self.shape);
        move |pose| {
            let mut window = gaze.window;
            for axis in 0..2 {
                let step = window.size[axis] / shape[axis] as f32;
                let reach = (centre[axis] + pose.shift[axis]) / pose.scale[axis];
                window.start[axis] += (centre[axis] - reach) * step;
                window.size[axis] /= pose.scale[axis];
            }
            Gaze { window, ..gaze }
        }
    }

    /// Writes the ink under `gaze`, and returns its contrast.
    #[inline(always)]
    pub(super) fn expose<S: Simd>(
        &self,
        s: S,
        picture: Picture,
        gaze: Gaze,
        eye: &mut Eye,
        sheet: &mut Sheet,
    ) -> f32 {
        with_pixels!(picture, |pixels| {
            eye.resampler.ink(s, pixels, gaze.paper, gaze.window, self.shape, sheet)
        });
        let (floor, contrast) = match self.tones {
            Some([black, white]) => (0.0, white - black),
            None => {
                let (mut haze, mut grain) = eye.haze_and_grain(sheet);
                // Noise changes from pixel to pixel, and shading does not. Nor does an enlarged picture.
                let reduced = gaze.window.size[1] >= 1.5 * self.shape[1] as f32;
                if reduced
                    && grain > 0.0
                    && eye.of_sheet.smoothness(sheet.values(), 0.3 * grain) > 0.7
                {
                    remove_shading(sheet);
                    (haze, grain) = eye.haze_and_grain(sheet);
                }
                let floor = haze + FLOOR_GRAINS * grain;
                let contrast = full_ink(s, sheet, floor) - floor;
                sheet.threshold = (grain / contrast).max(FAINTEST_INK);
                (floor, contrast)
            }
        };
        let scale = if contrast >= f32::MIN_POSITIVE { 1.0 / contrast } else { 0.0 };
        for ink in sheet.values_mut() {
            *ink = ((*ink - floor) * scale).clamp(0.0, 1.0);
        }
        contrast.max(0.0)
    }

    /// Writes the ink under `gaze` at `detail` times the retina's size, on the retina's scale.
    pub(super) fn magnify(&self, picture: Picture, gaze: Gaze, detail: usize, sheet: &mut Sheet) {
        let (shape, resampler) = (self.shape.map(|side| side * detail), &mut Resampler::default());
        with_pixels!(picture, |pixels| vectorised!(Backend::current(), |s| {
            resampler.ink(s, pixels, gaze.paper, gaze.window, shape, sheet)
        }));
        let scale = if gaze.contrast >= f32::MIN_POSITIVE { 1.0 / gaze.contrast } else { 0.0 };
        sheet.values_mut().iter_mut().for_each(|ink| *ink = (*ink * scale).min(4.0));
    }

    /// A window with the retina's proportions that holds the ink with a margin.
    fn around_ink(&self, sheet: &Sheet, window: Window) -> Window {
        let (centre, deviation) = ink_moments(sheet);
        let steps = [0, 1].map(|axis| window.size[axis] / self.shape[axis] as f32);
        let needed = |axis: usize| {
            WINDOW_DEVIATIONS * deviation[axis] * steps[axis] / self.shape[axis] as f32
        };
        let size = self.shape.map(|side| side as f32 * needed(0).max(needed(1)));
        let start =
            [0, 1].map(|axis| window.start[axis] + centre[axis] * steps[axis] - size[axis] / 2.0);
        Window { start, size }
    }
}

/// The strongest ink, unless that is a small blot which would outshine the strokes.
#[inline(always)]
fn full_ink<S: Simd>(s: S, sheet: &Sheet, floor: f32) -> f32 {
    const OUTSHINES: f32 = 2.0;
    let (peak, blot) = (largest(s, &sheet.vectors), sheet.extent.cells() / 150);
    let mut strong = 0;
    for vector in &sheet.vectors {
        strong +=
            s.above(s.load(vector), floor + (peak - floor) / OUTSHINES).0.count_ones() as usize;
    }
    if strong > blot {
        return peak;
    }
    let strokes =
        *sheet.values().to_vec().select_nth_unstable_by(2 * blot, |a, b| b.total_cmp(a)).1 - floor;
    if strokes > 0.03 * (peak - floor) { peak.min(floor + OUTSHINES * strokes) } else { peak }
}

/// The centre and standard deviation of the ink along each axis, in pixels of the sheet.
fn ink_moments(sheet: &Sheet) -> ([f32; 2], [f32; 2]) {
    let sides = [sheet.extent.rows, sheet.extent.columns];
    let mut profiles = sides.map(|side| vec![0.0; side]);
    for (row, inks) in sheet.values().chunks_exact(sides[1]).enumerate() {
        for (column, &ink) in inks.iter().enumerate().filter(|&(_, &ink)| ink > sheet.threshold) {
            profiles[0][row] += ink;
            profiles[1][column] += ink;
        }
    }
    let [down, across] = profiles.map(|profile| {
        // A trace of ink everywhere gives a blank picture a centre too.
        let points = || (0..).zip(&profile).map(|(i, ink)| (i as f32 + 0.5, ink + 1e-6));
        let total: f32 = points().map(|(_, ink)| ink).sum();
        let mean = points().map(|(at, ink)| at * ink).sum::<f32>() / total;
        let variance = points().map(|(at, ink)| (at - mean).powi(2) * ink).sum::<f32>() / total;
        (mean, (variance + 1.0 / 12.0).sqrt())
    });
    ([down.0, across.0], [down.1, across.1])
}
