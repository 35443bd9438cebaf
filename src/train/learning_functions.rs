//! The toolbox's learning functions, which compute a weight change without a net.

use nalgebra::DMatrix;

use super::settings::build_learning_rule;
use crate::data::argument::MatrixArgument;
use crate::data::samples::Samples;
use crate::error::{Result, check_not_empty, check_shape};
use crate::kernel::sum_updates;
use crate::toolbox::settings::LearnFcn;

/// The perceptron rule's `dW = e·pᵀ`, summed over the columns. For `db`, pass a row of ones as `p`.
///
/// # Errors
///
/// If `p` and `e` differ in their number of columns or are not finite, or a sum overflows.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::learnp(&dmatrix![1.; 2.], &dmatrix![-1.])?, dmatrix![-1., -2.]);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn learnp(p: &impl Samples, e: &impl Samples) -> Result<DMatrix<f64>> {
    compute_weight_change(LearnFcn::Learnp, &p.as_argument("p"), &e.as_argument("e"))
}

/// Like [`learnp`], with each sample divided by √(1 + ‖p‖²).
///
/// # Errors
///
/// The same as [`learnp`].
pub fn learnpn(p: &impl Samples, e: &impl Samples) -> Result<DMatrix<f64>> {
    compute_weight_change(LearnFcn::Learnpn, &p.as_argument("p"), &e.as_argument("e"))
}

/// Like [`learnp`], multiplied by the learning rate `lr`.
///
/// # Errors
///
/// The same as [`learnp`], or if `lr` is not positive.
pub fn learnwh(p: &impl Samples, e: &impl Samples, lr: f64) -> Result<DMatrix<f64>> {
    compute_weight_change(LearnFcn::Learnwh { lr }, &p.as_argument("p"), &e.as_argument("e"))
}

fn compute_weight_change(
    learn_fcn: LearnFcn,
    p: &MatrixArgument,
    e: &MatrixArgument,
) -> Result<DMatrix<f64>> {
    check_shape(e.name, e.shape(), (e.row_count(), p.column_count()))?;
    check_not_empty("inputs", p.row_count())?;
    check_not_empty("neurons", e.row_count())?;
    let rule = build_learning_rule(learn_fcn, LearnFcn::Learnp)?;
    p.check_finite()?;
    e.check_finite()?;
    let change = sum_updates(rule, p.matrix(), e.matrix())?;
    Ok(DMatrix::from_column_slice(change.neuron_count, change.input_count, change.as_slice()))
}
