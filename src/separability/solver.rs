//! Margin maximization on a working set, as a second-order cone program for Clarabel:
//!
//! maximize δ subject to yᵢ(w·zᵢ + b) ≥ δ and ‖w‖ ≤ 1, where zᵢ is sample i normalized to \[−1, 1\].
//!
//! The program is always feasible. If δ is zero, the Lagrange multipliers of the constraints are sample
//! weights under which the means of the two classes are equal.

use std::collections::BTreeMap;

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, SolverStatus, SupportedConeT};

use super::budget::{MULTIPLY_ADDS_PER_SECOND, TimeBudget};
use super::problem::Problem;
use crate::model::Perceptron;

/// The cost of the solver's setup and fill-reducing ordering, in multiply-adds for each stored value.
const SETUP_COST_PER_VALUE: f64 = 500.0;

/// The map z = (p − shift) / scale of one input.
#[derive(Clone, Copy)]
struct InputTransform {
    shift: f64,
    scale: f64,
}

/// Maps each input into \[−1, 1\].
pub struct Normalization {
    transforms: Vec<InputTransform>,
}

impl Normalization {
    /// An input whose range contains zero is not shifted, so that sparse samples stay sparse.
    pub fn new(ranges: &[[f64; 2]]) -> Self {
        let to_transform = |&[min, max]: &[f64; 2]| {
            let shift = if min <= 0.0 && max >= 0.0 { 0.0 } else { min };
            InputTransform { shift, scale: (max - shift).max(shift - min) }
        };
        Self { transforms: ranges.iter().map(to_transform).collect() }
    }

    /// Converts `solution` to weights on the original inputs, and writes them to `net`. Returns `None` if a
    /// weight or the bias is not finite.
    pub fn write_weights(&self, net: &mut Perceptron, solution: &Solution) -> Option<()> {
        let weights = net.parameters.weights_mut();
        weights.fill_zeros();
        let mut bias = solution.bias;
        for &(input, normalized_weight) in &solution.weights {
            let InputTransform { shift, scale } = self.transforms[input];
            let weight = Some(normalized_weight / scale).filter(|weight| weight.is_finite())?;
            weights.set_weight(0, input, weight);
            bias -= weight * shift;
        }
        bias.is_finite().then(|| weights.set_bias(0, bias))
    }
}

pub struct Solution {
    /// The index and weight of each normalized input that is nonzero in the working set.
    weights: Vec<(usize, f64)>,
    bias: f64,
    /// The Lagrange multiplier of each sample in the working set.
    pub multipliers: Vec<f64>,
}

/// Returns the solver's last iterate, which is unverified, or `None` if the time budget is insufficient.
pub fn maximize_margin(
    problem: Problem,
    normalization: &Normalization,
    working_set: &[usize],
    budget: TimeBudget,
) -> Option<Solution> {
    // Clarabel checks its time limit only between iterations, each of which factorizes the KKT system.
    let sample_count = working_set.len();
    let value_count: usize =
        working_set.iter().map(|&column| problem.samples.value_range(column..column + 1).len()).sum();
    let iteration_cost = value_count as f64 * sample_count.min(problem.samples.input_count) as f64;
    if !budget.allows_step(value_count as f64 * SETUP_COST_PER_VALUE + 2.0 * iteration_cost) {
        return None;
    }

    // Clarabel's constraints are A·x + s = b, with s in a cone and A in CSC format. Here x is (δ, bias, w).
    let mut entries_by_input = BTreeMap::<usize, Vec<(usize, f64)>>::new();
    let mut reader = problem.samples.reader();
    for (row, &column) in working_set.iter().enumerate() {
        for (input, value) in reader.read_sample(column).entries() {
            let InputTransform { shift, scale } = normalization.transforms[input];
            if value != shift {
                let coefficient = -problem.get_sign(column) * (value - shift) / scale;
                entries_by_input.entry(input).or_default().push((row, coefficient));
            }
        }
    }
    let input_count = entries_by_input.len();

    let mut column_offsets = vec![0];
    let mut entries = Vec::new();
    let mut push_column = |column: &mut dyn Iterator<Item = (usize, f64)>| {
        entries.extend(column);
        column_offsets.push(entries.len());
    };
    push_column(&mut (0..sample_count).map(|row| (row, 1.0)));
    push_column(&mut working_set.iter().map(|&column| -problem.get_sign(column)).enumerate());
    for (index, column) in entries_by_input.values().enumerate() {
        push_column(&mut column.iter().copied().chain([(sample_count + 1 + index, -1.0)]));
    }
    let (row_indices, values) = entries.into_iter().unzip();
    let a =
        CscMatrix::new(sample_count + 1 + input_count, input_count + 2, column_offsets, row_indices, values);
    let mut objective = vec![0.0; a.n];
    objective[0] = -1.0;
    let mut b = vec![0.0; a.m];
    b[sample_count] = 1.0;
    let cones =
        [SupportedConeT::NonnegativeConeT(sample_count), SupportedConeT::SecondOrderConeT(input_count + 1)];

    let settings = DefaultSettings {
        verbose: false,
        time_limit: budget.remaining_seconds() - iteration_cost / MULTIPLY_ADDS_PER_SECOND,
        tol_gap_abs: 1e-12,
        tol_feas: 1e-12,
        ..Default::default()
    };
    let mut solver =
        DefaultSolver::new(&CscMatrix::zeros((a.n, a.n)), &objective, &a, &b, &cones, settings).ok()?;
    solver.solve();
    let solution = solver.solution;
    (solution.status != SolverStatus::MaxTime).then(|| Solution {
        weights: entries_by_input.into_keys().zip(solution.x[2..].iter().copied()).collect(),
        bias: solution.x[1],
        multipliers: solution.z[..sample_count].to_vec(),
    })
}
