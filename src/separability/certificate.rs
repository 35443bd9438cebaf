//! Refines the solver's approximate multipliers into a verified certificate of inseparability.
//!
//! The convex hulls of the classes intersect if there are weights λ ≥ 0 that sum to 1 in each class and
//! satisfy Σ λᵢyᵢpᵢ = 0. For R inputs these are R + 2 linear equations, so by Carathéodory's theorem R + 2
//! samples are sufficient.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};

use super::budget::TimeBudget;
use super::problem::Problem;
use super::result::Separability;

/// The threshold below which a value is treated as zero. All values are scaled to a magnitude of about 1.
const TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy)]
struct WeightedSample {
    column: usize,
    weight: f64,
}

/// Returns `Inseparable` with a subset of `working_set`, or `None` if no certificate can be verified in time.
pub fn find_hull_intersection(
    problem: Problem,
    working_set: &[usize],
    multipliers: &[f64],
    budget: TimeBudget,
) -> Option<Separability> {
    // The multipliers of each class sum to 1/2.
    let mut support: Vec<_> = working_set
        .iter()
        .zip(multipliers)
        .map(|(&column, multiplier)| WeightedSample { column, weight: 2.0 * multiplier })
        .filter(|sample| sample.weight > TOLERANCE)
        .collect();
    support.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    reduce_to_basis(build_system(problem, &support, budget)?, &mut support);
    support.retain(|sample| sample.weight > 0.0);

    // The remaining columns are linearly independent, so the system determines their weights. Samples with a
    // negligible weight are removed until the solution is verified.
    loop {
        let system = build_system(problem, &support, budget)?;
        let weights = solve_least_squares(&system)?;
        for (sample, &weight) in support.iter_mut().zip(&weights) {
            sample.weight = weight;
        }
        if weights.min() > TOLERANCE * TOLERANCE && is_residual_within_rounding(&system, &weights) {
            support.sort_by_key(|sample| sample.column);
            let (samples, weights) = support.iter().map(|sample| (sample.column, sample.weight)).unzip();
            return Some(Separability::Inseparable { samples, weights });
        }
        support.retain(|sample| sample.weight > TOLERANCE);
        if support.len() == weights.len() {
            return None;
        }
    }
}

/// Builds the coefficient matrix, with a column for each sample. It has a row for each class, then a row for
/// each non-constant input, relative to the first sample and scaled to a maximum magnitude of 1.
///
/// Returns `None` if there are fewer than two samples, a coefficient overflows, or solving would take too long.
fn build_system(problem: Problem, support: &[WeightedSample], budget: TimeBudget) -> Option<DMatrix<f64>> {
    let sample_count = support.len();
    let mut values_by_input = BTreeMap::new();
    let mut reader = problem.samples.reader();
    for (index, sample) in support.iter().enumerate() {
        for (input, value) in reader.read_sample(sample.column).entries().filter(|&(_, value)| value != 0.0) {
            values_by_input.entry(input).or_insert_with(|| DVector::zeros(sample_count))[index] = value;
        }
        if !budget.allows_step((values_by_input.len() * sample_count) as f64 * sample_count as f64) {
            return None;
        }
    }
    let signs =
        DVector::from_iterator(sample_count, support.iter().map(|sample| problem.get_sign(sample.column)));
    let mut rows = vec![signs.map(|sign| f64::from(sign > 0.0)), signs.map(|sign| f64::from(sign < 0.0))];
    for values in values_by_input.into_values() {
        let differences = values.add_scalar(-values[0]).component_mul(&signs);
        let max_magnitude = differences.amax();
        if max_magnitude > 0.0 {
            rows.push(differences / max_magnitude);
        }
    }
    let system = DMatrix::from_columns(&rows).transpose();
    (sample_count > 1 && system.iter().all(|value| value.is_finite())).then_some(system)
}

/// Returns the right-hand side (1, 1, 0, …, 0) of the system.
fn build_right_hand_side(row_count: usize) -> DVector<f64> {
    DVector::from_fn(row_count, |row, _| f64::from(row < 2))
}

/// Carathéodory reduction: redistributes the weights, preserving `tableau · weights`, until the columns with
/// nonzero weights are linearly independent. Pivoting expresses each later column in terms of the basis.
fn reduce_to_basis(mut tableau: DMatrix<f64>, support: &mut [WeightedSample]) {
    // For each row, the index in `support` of its basic column.
    let mut basis: Vec<Option<usize>> = vec![None; tableau.nrows()];
    for index in 0..support.len() {
        let column = tableau.column(index).into_owned();
        let pivot_row = (0..basis.len())
            .filter(|&row| basis[row].is_none() && column[row].abs() > TOLERANCE)
            .max_by(|&a, &b| column[a].abs().total_cmp(&column[b].abs()))
            .or_else(|| transfer_weight_to_basis(support, index, &column, &basis));
        let Some(pivot_row) = pivot_row else { continue };
        basis[pivot_row] = Some(index);
        for mut later_column in tableau.columns_range_mut(index + 1..).column_iter_mut() {
            let factor = later_column[pivot_row] / column[pivot_row];
            later_column.axpy(-factor, &column, 1.0);
            later_column[pivot_row] = factor;
        }
    }
}

/// Transfers weight from `support[index]`, whose `column` is a linear combination of the basis, to the basic
/// samples. If a basic weight reaches zero first (the simplex ratio test), returns its row.
fn transfer_weight_to_basis(
    support: &mut [WeightedSample],
    index: usize,
    column: &DVector<f64>,
    basis: &[Option<usize>],
) -> Option<usize> {
    let basic_rows = basis.iter().enumerate().filter_map(|(row, &basic)| Some((row, basic?)));
    let mut amount = support[index].weight;
    let mut leaving_row = None;
    for (row, basic) in basic_rows.clone().filter(|&(row, _)| column[row] < -TOLERANCE) {
        let ratio = support[basic].weight / -column[row];
        if ratio < amount {
            amount = ratio;
            leaving_row = Some(row);
        }
    }
    support[index].weight -= amount;
    for (row, basic) in basic_rows {
        let weight = &mut support[basic].weight;
        *weight = if Some(row) == leaving_row { 0.0 } else { (*weight + amount * column[row]).max(0.0) };
    }
    leaving_row
}

/// Solves the system by QR decomposition with iterative refinement.
fn solve_least_squares(system: &DMatrix<f64>) -> Option<DVector<f64>> {
    if system.ncols() > system.nrows() {
        return None;
    }
    let (q, r) = system.clone().qr().unpack();
    let mut weights = DVector::zeros(system.ncols());
    for _ in 0..3 {
        let residual = build_right_hand_side(system.nrows()) - system * &weights;
        weights += r.solve_upper_triangular(&q.tr_mul(&residual))?;
    }
    Some(weights)
}

/// Returns whether the residual of each equation is within the rounding error bound of its terms.
fn is_residual_within_rounding(system: &DMatrix<f64>, weights: &DVector<f64>) -> bool {
    let error_bounds = system.abs() * weights * (4.0 * (weights.len() + 2) as f64 * f64::EPSILON);
    let residuals = system * weights - build_right_hand_side(system.nrows());
    residuals.iter().zip(&error_bounds).all(|(residual, bound)| residual.abs() <= *bound)
}
