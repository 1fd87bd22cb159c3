//! Smooth resampling of part of a picture to another size.

use super::sheet::{Extent, Sheet};
use crate::Rows;
use crate::simd::{Backend, Floats, LANES, Simd, reset, vectorised};

/// The width of the smoothing bell, in pixels of the source or of the result, whichever are larger.
const SMOOTHING: f32 = 0.9;

/// A rectangle of a picture in pixels, rows first. It may reach past the edges.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Window {
    pub start: [f32; 2],
    pub size: [f32; 2],
}

impl Window {
    pub fn whole(shape: [usize; 2]) -> Self {
        Self { start: [0.0; 2], size: shape.map(|length| length as f32) }
    }
}

/// A bell that reaches 1.5 either way, and whose copies at whole steps sum to 1.
#[inline(always)]
pub(super) fn bell(distance: f32) -> f32 {
    let distance = distance.abs();
    if distance < 0.5 {
        0.75 - distance * distance
    } else {
        0.5 * (1.5 - distance).max(0.0).powi(2)
    }
}

/// The weights of the run of source pixels from `first` on.
#[derive(Default)]
struct Taps<W> {
    first: usize,
    weights: Vec<W>,
}

/// Keeps its weights from one picture to the next, since they rarely change.
#[derive(Default)]
pub(super) struct Resampler {
    prepared_for: ([usize; 2], Window, [usize; 2]),
    /// For each row of the result.
    down: Vec<Taps<f32>>,
    /// For each vector of a row of the result.
    across: Vec<Taps<Floats>>,
    lines: Vec<f32>,
}

/// Rows that go through the second pass together, so that their sums do not wait on each other.
const ROWS_AT_ONCE: usize = 6;

impl Resampler {
    /// Writes how far `window` of the picture is from the grey level `paper`, at the size `shape`.
    ///
    /// Beyond the picture's edges there is only paper.
    #[inline(always)]
    pub fn ink<S: Simd, T: Copy + PartialEq + Into<f32>>(
        &mut self,
        s: S,
        pixels: Rows<T>,
        paper: f32,
        window: Window,
        shape: [usize; 2],
        sheet: &mut Sheet,
    ) {
        let (width, [rows, columns]) = (pixels.width(), shape);
        self.prepare([pixels.len(), width], window, shape);
        sheet.blank(Extent { rows, columns, channels: 1 });
        reset(&mut self.lines, ROWS_AT_ONCE * width);
        let results = sheet.values_mut().chunks_mut(ROWS_AT_ONCE * columns);
        for (down, results) in self.down.chunks(ROWS_AT_ONCE).zip(results) {
            for (taps, line) in down.iter().zip(self.lines.chunks_exact_mut(width)) {
                sum_rows(s, pixels, paper, taps, line);
            }
            // Most rows of a drawing on clean paper hold no ink at all.
            if self.lines.iter().fold(0, |bits, ink| bits | ink.to_bits()) == 0 {
                continue;
            }
            for (taps, start) in self.across.iter().zip((0..).step_by(LANES)) {
                let mut sums = [s.splat(0.0); ROWS_AT_ONCE];
                let lines: [&[f32]; ROWS_AT_ONCE] = std::array::from_fn(|row| {
                    &self.lines[row * width + taps.first..][..taps.weights.len()]
                });
                for (tap, weights) in taps.weights.iter().enumerate() {
                    for row in 0..ROWS_AT_ONCE {
                        sums[row] = s.mul_add(s.splat(lines[row][tap]), s.load(weights), sums[row]);
                    }
                }
                for (result, sum) in results.chunks_exact_mut(columns).zip(sums) {
                    let (sum, rest) = (s.floats(sum), &mut result[start..]);
                    match rest.first_chunk_mut() {
                        Some(whole) => *whole = sum.0,
                        None => rest.copy_from_slice(&sum[..columns - start]),
                    }
                }
            }
        }
    }

    fn prepare(&mut self, source: [usize; 2], window: Window, shape: [usize; 2]) {
        if self.prepared_for == (source, window, shape) {
            return;
        }
        self.prepared_for = (source, window, shape);
        let taps = |axis: usize, index: usize, taps: &mut Taps<f32>| {
            let step = window.size[axis] / shape[axis] as f32;
            taps.set(window.start[axis] + (index as f32 + 0.5) * step - 0.5, step, source[axis]);
        };
        self.down.resize_with(shape[0], Taps::default);
        self.down.iter_mut().enumerate().for_each(|(row, down)| taps(0, row, down));
        self.across.resize_with(shape[1].div_ceil(LANES), Taps::default);
        let mut single = Taps::default();
        for column in 0..shape[1] {
            taps(1, column, &mut single);
            let across = &mut self.across[column / LANES];
            if column % LANES == 0 {
                across.first = single.first;
                across.weights.clear();
            }
            let offset = single.first - across.first;
            across
                .weights
                .resize(across.weights.len().max(offset + single.weights.len()), Floats::default());
            for (weights, &weight) in across.weights[offset..].iter_mut().zip(&single.weights) {
                weights[column % LANES] = weight;
            }
        }
    }
}

impl Sheet {
    /// This sheet of ink, which shows `window` of a picture, laid back onto all of that picture.
    pub fn projected(&self, window: Window, shape: [usize; 2]) -> Self {
        let sides = [self.extent.rows, self.extent.columns];
        let scale = [0, 1].map(|axis| sides[axis] as f32 / window.size[axis]);
        let inverse = Window {
            start: [0, 1].map(|axis| -window.start[axis] * scale[axis]),
            size: [0, 1].map(|axis| shape[axis] as f32 * scale[axis]),
        };
        let (mut projected, resampler) = (Self::default(), &mut Resampler::default());
        let pixels = Rows::new(self.values(), sides[1]).expect("a sheet has whole rows");
        vectorised!(Backend::current(), |s| resampler.ink(
            s,
            pixels,
            0.0,
            inverse,
            shape,
            &mut projected
        ));
        projected
    }
}

impl Taps<f32> {
    /// The weights around `centre`, for results that are `step` pixels apart.
    fn set(&mut self, centre: f32, step: f32, length: usize) {
        let reach = SMOOTHING * step.max(1.0);
        // Casting rounds toward zero and stops at it, which is all that is needed here.
        self.first = ((centre - 1.5 * reach + 1.0) as usize).min(length);
        let end = ((centre + 1.5 * reach + 1.0) as usize).min(length);
        self.weights.clear();
        self.weights.extend((self.first..end).map(|pixel| bell((pixel as f32 - centre) / reach)));
        let cut_off = self.first == 0 || end == length;
        let total: f32 = self.weights.iter().sum();
        let scale = 1.0 / if cut_off { total.max(reach) } else { total };
        self.weights.iter_mut().for_each(|weight| *weight *= scale);
    }
}

#[inline(always)]
fn sum_rows<S: Simd, T: Copy + PartialEq + Into<f32>>(
    s: S,
    pixels: Rows<T>,
    paper: f32,
    taps: &Taps<f32>,
    line: &mut [f32],
) {
    let width = line.len();
    let rows = &pixels.values()[taps.first * width..][..taps.weights.len() * width];
    if rows.first().is_none_or(|&first| first.into() == paper && all_equal(rows, first)) {
        return line.fill(0.0);
    }
    if width < LANES {
        for (column, sum) in line.iter_mut().enumerate() {
            let ink =
                rows.iter().skip(column).step_by(width).map(|&pixel| (pixel.into() - paper).abs());
            *sum = ink.zip(&taps.weights).map(|(ink, weight)| ink * weight).sum();
        }
        return;
    }
    for vector in 0..width.div_ceil(LANES) {
        // The last vector steps back to end at the edge.
        let start = (vector * LANES).min(width - LANES);
        let mut sum = s.splat(0.0);
        for (tap, &weight) in taps.weights.iter().enumerate() {
            let mut ink = Floats::default();
            for (ink, &pixel) in ink.iter_mut().zip(&rows[tap * width + start..][..LANES]) {
                *ink = (pixel.into() - paper).abs();
            }
            sum = s.mul_add(s.load(&ink), s.splat(weight), sum);
        }
        line[start..][..LANES].copy_from_slice(&*s.floats(sum));
    }
}

#[inline(always)]
fn all_equal<T: Copy + PartialEq>(values: &[T], wanted: T) -> bool {
    // Whole chunks have no branch inside, so they are compared as vectors.
    let same = |chunk: &[T]| chunk.iter().fold(true, |same, &value| same & (value == wanted));
    let (chunks, rest) = values.as_chunks::<64>();
    chunks.iter().all(|chunk| same(chunk))
        && values.last_chunk::<64>().map_or_else(|| same(rest), |last| same(last))
}
