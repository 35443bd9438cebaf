//! Linear least squares, by Householder QR decomposition with column pivoting.
//!
//! nalgebra's solvers either require full rank, or call platform functions whose last bits differ between targets.

use nalgebra::{DMatrix, DVector, DVectorView};

use crate::error::{Error, Result};

/// Returns an `x` that minimizes ‖`a`·`x` − `b`‖. It is zero in the rows for linearly dependent columns of `a`.
pub fn solve_least_squares(mut a: DMatrix<f64>, mut b: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let (row_count, column_count) = a.shape();
    // A column is dependent if this little of its norm remains. The test is independent of the column's unit.
    let tolerance = row_count.max(column_count) as f64 * f64::EPSILON;
    let min_norms = Vec::from_fn(column_count, |column| tolerance * compute_norm(a.column(column)));
    let mut remaining_columns: Vec<_> = (0..column_count).collect();
    let mut pivots = Vec::new();
    for row in 0..row_count {
        let norms = remaining_columns
            .iter()
            .map(|&column| (column, compute_norm(a.column(column).rows_range(row..))));
        let independent = norms.filter(|&(column, norm)| norm > min_norms[column]);
        let Some((pivot, norm)) = independent.reduce(|best, next| if next.1 > best.1 { next } else { best })
        else {
            break;
        };
        // The reflection I − v·vᵀ / |v₀| maps the pivot column to a multiple of the first unit vector.
        let mut reflector: DVector<f64> = a.column(pivot).rows_range(row..) / norm;
        reflector[0] += 1f64.copysign(reflector[0]);
        let reflect = |matrix: &mut DMatrix<f64>, column: usize| {
            let mut values = matrix.view_range_mut(row.., column);
            values.axpy(-reflector.dot(&values) / reflector[0].abs(), &reflector, 1.0);
        };
        remaining_columns.iter().for_each(|&column| reflect(&mut a, column));
        (0..b.ncols()).for_each(|column| reflect(&mut b, column));
        remaining_columns.retain(|&column| column != pivot);
        pivots.push(pivot);
    }

    let mut x = DMatrix::zeros(column_count, b.ncols());
    for target in 0..b.ncols() {
        for (row, &pivot) in pivots.iter().enumerate().rev() {
            let known_sum: f64 =
                pivots[row + 1..].iter().map(|&column| a[(row, column)] * x[(column, target)]).sum();
            x[(pivot, target)] = (b[(row, target)] - known_sum) / a[(row, pivot)];
        }
    }
    let is_finite = a.iter().chain(&x).chain(&min_norms).all(|value| value.is_finite());
    if is_finite { Ok(x) } else { Err(Error::Overflow { column: None }) }
}

/// The Euclidean norm, scaled so that no square overflows or underflows.
fn compute_norm(values: DVectorView<f64>) -> f64 {
    let scale = values.amax().max(f64::MIN_POSITIVE);
    scale * values.iter().map(|value| (value / scale) * (value / scale)).sum::<f64>().sqrt()
}
