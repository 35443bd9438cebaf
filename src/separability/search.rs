//! The working-set algorithm that decides separability.

use std::time::Duration;

use super::budget::TimeBudget;
use super::certificate::find_hull_intersection;
use super::problem::Problem;
use super::result::Separability;
use super::solver::{Normalization, maximize_margin};
use crate::data::argument::MatrixArgument;
use crate::data::ranges::compute_ranges;
use crate::data::samples::Samples;
use crate::data::targets;
use crate::error::{Error, Result};
use crate::model::{AsAnyModel, Perceptron};
use crate::toolbox::settings::TransferFcn;

/// Tests whether the samples `p` are linearly separable, so that a perceptron can converge on them. The time
/// limit is about 30 seconds.
///
/// `t` is one row of targets: 0 and 1, or −1 and 1. For several neurons, test each `t.row(i)`.
///
/// # Errors
///
/// Returns an error if `p` is empty or not finite, `t` is not one row with a column for each sample, or a
/// target has another value.
///
/// # Examples
///
/// ```
/// use std::assert_matches;
///
/// use newp::nalgebra::{self, dmatrix};
/// use newp::{Separability, separability};
///
/// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
/// assert_matches!(separability(&p, &dmatrix![0., 0., 0., 1.])?, Separability::Separable { .. });
/// let xor = separability(&p, &dmatrix![0., 1., 1., 0.])?;
/// assert_matches!(&xor, Separability::Inseparable { samples, .. } if samples == &[0, 1, 2, 3]);
/// println!("{xor}");
/// # Ok::<(), newp::Error>(())
/// ```
pub fn separability(p: &impl Samples, t: &impl Samples) -> Result<Separability> {
    separability_within(p, t, Duration::from_secs(30))
}

/// Runs [`separability`] with the time limit `time`. A step that is estimated to exceed the limit is not
/// started, so a problem that is too large returns `Undecided` immediately.
///
/// # Errors
///
/// Returns the errors of [`separability`].
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let result = newp::separability_within(&dmatrix![1., 2.], &dmatrix![0., 1.], std::time::Duration::ZERO)?;
/// assert_eq!(result, newp::Separability::Undecided);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn separability_within(p: &impl Samples, t: &impl Samples, time: Duration) -> Result<Separability> {
    decide_separability(&p.as_argument("p"), &t.as_argument("t"), TimeBudget::new(time)?)
}

/// Maximizes the margin on a small working set, adds the samples that violate that margin most, and repeats.
/// This is fast because few samples are usually support vectors.
fn decide_separability(p: &MatrixArgument, t: &MatrixArgument, budget: TimeBudget) -> Result<Separability> {
    let (input_count, sample_count) = p.shape();
    if t.shape() != (1, sample_count) {
        return Err(Error::SampleTargetMismatch {
            argument: "p",
            p_shape: p.shape(),
            t_shape: t.shape(),
            input_count,
            neuron_count: 1,
        });
    }
    let mut net = Perceptron::new_p(&compute_ranges(p)?, 1)?;
    let (targets, low) = targets::pack_binary_targets(t)?;
    net.transfer_fcn = if low == 0.0 { TransferFcn::Hardlim } else { TransferFcn::Hardlims };
    let problem = Problem { samples: p.matrix(), targets: &targets };
    let normalization = Normalization::new(net.ranges());

    let first_sign = problem.get_sign(0);
    let Some(opposite_sample) = (1..sample_count).find(|&column| problem.get_sign(column) != first_sign)
    else {
        // There is one class, so the bias alone classifies every sample.
        net.parameters.weights_mut().set_bias(0, first_sign);
        return Ok(build_separable(problem, net, 1.0));
    };
    let samples_per_iteration = 50 + input_count.min(500);
    let stride = sample_count.div_ceil(samples_per_iteration);
    let mut working_set: Vec<_> = (0..sample_count).step_by(stride).chain([opposite_sample]).collect();
    let mut verified_result = Separability::Undecided;
    loop {
        working_set.sort_unstable();
        working_set.dedup();
        let Some(solution) = maximize_margin(problem, &normalization, &working_set, budget) else {
            return Ok(verified_result);
        };
        let margins = normalization
            .write_weights(&mut net, &solution)
            .and_then(|()| compute_functional_margins(problem, &net, p));
        let working_set_margin = margins.as_ref().map_or(0.0, |margins| {
            working_set.iter().map(|&column| margins[column]).fold(f64::INFINITY, f64::min)
        });
        let Some(margins) = margins.filter(|_| working_set_margin > 0.0) else {
            let certificate = find_hull_intersection(problem, &working_set, &solution.multipliers, budget);
            return Ok(certificate.unwrap_or(verified_result));
        };

        let min_margin = margins.iter().copied().fold(f64::INFINITY, f64::min);
        if min_margin > 0.0 && classifies_all_correctly(problem, &net, p) {
            verified_result = build_separable(problem, net.clone(), min_margin);
        }
        let mut violators: Vec<_> =
            (0..sample_count).filter(|&column| margins[column] < 0.999 * working_set_margin).collect();
        if violators.is_empty() {
            return Ok(verified_result);
        }
        violators.sort_by(|&a, &b| margins[a].total_cmp(&margins[b]));
        working_set.extend(violators.iter().take(samples_per_iteration));
    }
}

/// Returns y · (w·p + b) for each sample, which is positive on the correct side. Returns `None` on overflow.
fn compute_functional_margins(problem: Problem, net: &Perceptron, p: &MatrixArgument) -> Option<Vec<f64>> {
    let net_inputs = net.as_model_ref().net_input(p).ok()?;
    Some(net_inputs.iter().enumerate().map(|(column, n)| n * problem.get_sign(column)).collect())
}

fn classifies_all_correctly(problem: Problem, net: &Perceptron, p: &MatrixArgument) -> bool {
    net.as_model_ref().sim(p).is_ok_and(|outputs| {
        outputs
            .iter()
            .enumerate()
            .all(|(column, &output)| (output == 1.0) == (problem.get_sign(column) > 0.0))
    })
}

/// Builds the result for a net whose functional margins are all at least `min_margin`.
///
/// With the bias as the weight of a constant input of 1, Novikoff's theorem bounds the number of updates by
/// (‖(w, b)‖ · max ‖(p, 1)‖ / `min_margin`)².
fn build_separable(problem: Problem, net: Perceptron, min_margin: f64) -> Separability {
    let compute_norm = |values: &[f64]| values.iter().fold(0.0, |norm: f64, value| norm.hypot(*value));
    let mut reader = problem.samples.reader();
    let max_sample_norm = (0..problem.samples.sample_count)
        .map(|column| compute_norm(reader.read_sample(column).values))
        .fold(0.0, f64::max);
    let weight_norm = compute_norm(net.weights().as_slice());
    let bound = (weight_norm.hypot(net.b()[0]) / min_margin * max_sample_norm.hypot(1.0)).powi(2);
    Separability::Separable {
        net: Box::new(net),
        margin: min_margin / weight_norm,
        // The factor prevents a rounding error from lowering an integer bound by 1.
        max_updates: (bound * (1.0 + 1e-9)).floor(),
    }
}
