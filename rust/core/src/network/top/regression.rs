//! Kernel ridge regression on landmarks, kept as sums so that examples can be added at any time.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Accum, Mat, MatRef, Par, Side};

use crate::{Error, Result};

/// Added to the diagonal of a kernel matrix, which landmarks that are alike make nearly singular.
const JITTER: f64 = 1e-4;

/// All that the examples seen so far imply for the fit. With `K` their kernel values against the
/// landmarks and `Y` their classes, one-hot:
#[derive(Debug, Clone)]
pub struct Sums {
    /// `KᵀK`; only the lower triangle is kept up.
    pub gram: Mat<f64>,
    /// `KᵀY`.
    pub targets: Mat<f64>,
}

impl Sums {
    pub fn empty(landmarks: usize, classes: usize) -> Self {
        Self { gram: Mat::zeros(landmarks, landmarks), targets: Mat::zeros(landmarks, classes) }
    }

    /// The sums of some examples, given as one column of kernel values each.
    pub fn of(kernels: MatRef<f64>, labels: &[u32], classes: usize) -> Self {
        let mut sums = Self::empty(kernels.nrows(), classes);
        let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        triangular::matmul(
            &mut sums.gram,
            lower,
            Accum::Replace,
            kernels,
            whole,
            kernels.transpose(),
            whole,
            1.0,
            Par::Seq,
        );
        for (kernel, &label) in kernels.col_iter().zip(labels) {
            let mut target = sums.targets.col_mut(label as usize);
            target += kernel;
        }
        sums
    }

    pub fn add(&mut self, other: &Self) {
        self.gram += &other.gram;
        self.targets += &other.targets;
    }

    /// The sums as they would be against other landmarks.
    ///
    /// The examples are gone, so their kernel values against the new landmarks are interpolated
    /// from those against the old. `old` is the kernel matrix of the old landmarks, and `across`
    /// has a column of kernel values for each new one.
    pub fn carried_over(&self, old: Mat<f64>, across: MatRef<f64>, classes: usize) -> Result<Self> {
        let map = factorise_kernel(old)?.solve(across);
        let gram = Mat::from_fn(self.gram.nrows(), self.gram.ncols(), |i, j| {
            self.gram[(i.max(j), i.min(j))]
        });
        let mut targets = map.transpose() * &self.targets;
        targets.resize_with(map.ncols(), classes, |_, _| 0.0);
        Ok(Self { gram: map.transpose() * gram * &map, targets })
    }

    /// Solves for the weights. `kernel` is the kernel matrix of the landmarks.
    pub fn solve(&self, kernel: Mat<f64>, ridge: f64) -> Result<Solution> {
        let system = factorise(&self.gram + kernel * ridge, JITTER * ridge)?;
        Ok(Solution { weights: system.solve(&self.targets), system })
    }
}

pub struct Solution {
    /// A column for each class.
    pub weights: Mat<f64>,
    system: Llt<f64>,
}

impl Solution {
    /// The scores that each example would get had it been left out, with all its views.
    ///
    /// `kernels` has a column for each view of each example, the example itself first. `examples`
    /// has each one's class and its number of copies, which are left out with it.
    pub fn held_out(&self, kernels: MatRef<f64>, examples: &[(u32, u32)]) -> Vec<Option<Vec<f32>>> {
        let (views, classes) = (kernels.ncols() / examples.len(), self.weights.ncols());
        let fitted = kernels.transpose() * &self.weights;
        let mut whitened = kernels.to_owned();
        self.system.L().solve_lower_triangular_in_place(&mut whitened);
        let scores = |(example, &(label, copies)): (usize, &(u32, u32))| {
            let target = |class: usize| f64::from(class == label as usize);
            let of_example = whitened.subcols(example * views, views);
            let unexplained = Mat::<f64>::identity(views, views)
                - of_example.transpose() * of_example * f64::from(copies);
            let residuals = Mat::from_fn(views, classes, |view, class| {
                target(class) - fitted[(example * views + view, class)]
            });
            // Copies that were shown in other variations can make this impossible.
            let residuals = factorise(unexplained, 1e-7).ok()?.solve(residuals);
            Some((0..classes).map(|class| (target(class) - residuals[(0, class)]) as f32).collect())
        };
        examples.iter().enumerate().map(scores).collect()
    }
}

/// The indices, ascending, of the `count` landmarks that the others can least stand in for.
///
/// The last landmark of a class stays as long as any class has two.
pub fn least_redundant(kernel: Mat<f64>, classes: &[u32], count: usize) -> Result<Vec<usize>> {
    let mut kept: Vec<usize> = (0..kernel.nrows()).collect();
    let mut precision = factorise(kernel, JITTER)?.inverse();
    let mut left = vec![0; classes.iter().max().map_or(0, |&class| class as usize + 1)];
    classes.iter().for_each(|&class| left[class as usize] += 1);
    while kept.len() > count {
        let spare = |place: usize| left[classes[kept[place]] as usize] > 1;
        let diagonal = |place: usize| precision[(kept[place], kept[place])];
        let place = (0..kept.len())
            .max_by(|&a, &b| spare(a).cmp(&spare(b)).then(diagonal(a).total_cmp(&diagonal(b))));
        let gone = kept.remove(place.unwrap_or(0));
        left[classes[gone] as usize] -= 1;
        let column = precision.col(gone).to_owned();
        matmul(
            &mut precision,
            Accum::Add,
            column.as_mat(),
            column.transpose().as_mat(),
            -1.0 / column[gone],
            Par::Seq,
        );
        crate::interrupt::check()?;
    }
    Ok(kept)
}

/// Cholesky factors of a kernel matrix, with ten times the least jitter that makes it positive.
///
/// Its values are rounded to `f32`, so landmarks that are alike give it eigenvalues a little below
/// zero. Jitter that only just outweighs those would blow rounding errors up.
fn factorise_kernel(kernel: Mat<f64>) -> Result<Llt<f64>> {
    let is_ample = |jitter: &f64| factorise(kernel.clone(), jitter / 10.0).is_ok();
    let jitter = [1e-6, 1e-5, 3e-5, 1e-4, 3e-4].into_iter().find(is_ample);
    factorise(kernel, jitter.unwrap_or(1e-3))
}

/// Cholesky factors of a symmetric matrix, from its lower triangle, with `jitter` on the diagonal.
pub fn factorise(mut matrix: Mat<f64>, jitter: f64) -> Result<Llt<f64>> {
    // Rounding errors grow with the entries, and so must the guard against them.
    let size = matrix.nrows();
    (0..size).for_each(|i| matrix[(i, i)] += jitter + 1e-14 * size as f64 * matrix[(i, i)]);
    matrix.llt(Side::Lower).map_err(|_| {
        Error::Invalid("the top node's equations have no solution; raise ridge".into())
    })
}
