//! The margin of a picture, which shows what its background is.

/// The margin is sampled on a lattice of this many points a side.
const SAMPLES_A_SIDE: usize = 24;

/// Points in the outer eighth of a picture on every side, which is mostly background.
#[derive(Default)]
pub(super) struct Margin {
    shape: [usize; 2],
    points: Vec<usize>,
    /// The values there, as integers that sort as they do.
    samples: Vec<i32>,
}

impl Margin {
    #[inline(always)]
    pub fn sample<T: Copy + Into<f32>>(&mut self, pixels: &[T], shape: [usize; 2]) {
        if self.shape != shape {
            self.place_points(shape);
        }
        self.samples.clear();
        self.samples.extend(
            self.points.iter().map(|&point| sortable(pixels[point].into().to_bits() as i32)),
        );
    }

    #[inline(always)]
    pub fn quantile(&mut self, share: f32) -> f32 {
        let (rank, first) = ((self.samples.len() as f32 * share) as usize, self.samples[0]);
        // On clean paper nearly all samples are the same, and counting them is quicker.
        let below = self.samples.iter().filter(|&&sample| sample < first).count();
        let equal = self.samples.iter().filter(|&&sample| sample == first).count();
        let found = if (below..below + equal).contains(&rank) {
            first
        } else {
            *self.samples.select_nth_unstable(rank).1
        };
        f32::from_bits(sortable(found) as u32)
    }

    /// The share of the points that differ from their right-hand neighbour by less than `step`.
    pub fn smoothness(&self, pixels: &[f32], step: f32) -> f32 {
        let smooth = |&&point: &&usize| {
            pixels.get(point + 1).is_some_and(|next| (next - pixels[point]).abs() < step)
        };
        self.points.iter().filter(smooth).count() as f32 / self.points.len() as f32
    }

    fn place_points(&mut self, shape: [usize; 2]) {
        let inner = SAMPLES_A_SIDE / 8..SAMPLES_A_SIDE * 7 / 8;
        // Each point is nudged within its square, so that the lattice cannot keep step with a grid.
        let place = |index: usize, nudge: usize, side: usize| {
            (8 * index + nudge * 5 % 8) * side / (8 * SAMPLES_A_SIDE)
        };
        let lattice = (0..SAMPLES_A_SIDE)
            .flat_map(|row| (0..SAMPLES_A_SIDE).map(move |column| (row, column)));
        let margin =
            lattice.filter(|(row, column)| !(inner.contains(row) && inner.contains(column)));
        self.points = margin
            .map(|(row, column)| {
                place(row, column, shape[0]) * shape[1] + place(column, row, shape[1])
            })
            .collect();
        self.shape = shape;
    }
}

/// Between the bits of a float and an integer that sorts as the float does, either way.
#[inline(always)]
fn sortable(bits: i32) -> i32 {
    bits ^ (bits >> 31 & i32::MAX)
}
