//! The toolbox's linear nets: `newlin`, `newlind` and `maxlinlr`, without delays.

use nalgebra::DMatrix;

use super::learning_functions::learnp;
use super::least_squares::solve_least_squares;
use crate::data::ranges::minmax;
use crate::data::samples::Samples;
use crate::error::{Constraint, Error, Result, check_not_empty, check_value};
use crate::model::{AsAnyModel, Perceptron};
use crate::toolbox::settings::{LearnFcn, PerformFcn, TrainFcn, TransferFcn};

impl Perceptron {
    /// Creates a linear layer (ADALINE) with zero weights, and the settings of the toolbox's `newlin`: `Purelin`,
    /// `Learnwh` at the learning rate `lr`, `Trainb` and `Mse`. [`maxlinlr_with_bias`] gives a stable rate.
    ///
    /// # Errors
    ///
    /// The same as [`new_p`](Self::new_p), or if `lr` is not finite and positive.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let p = dmatrix![1., 2., 3.];
    /// let mut net = newp::Perceptron::new_lin(&newp::minmax(&p)?, 1, 0.05)?;
    /// assert!(net.train(&p, &dmatrix![3., 5., 7.])?.best_perf() < 1e-12);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "newlin", alias = "linearlayer")]
    pub fn new_lin(ranges: &[[f64; 2]], neurons: usize, lr: f64) -> Result<Self> {
        let mut net = Self::new_p(ranges, neurons)?.with_learn_fcn(LearnFcn::Learnwh { lr });
        check_value("lr", lr, Constraint::Positive)?;
        net.transfer_fcn = TransferFcn::Purelin;
        net.train_fcn = TrainFcn::Trainb;
        net.perform_fcn = PerformFcn::Mse;
        Ok(net)
    }

    /// Designs the linear layer with the least squared error on `p` and `t`. Its settings are those of
    /// [`new_lin`](Self::new_lin), at the toolbox's default rate.
    ///
    /// If several layers have that error, the weights of redundant inputs are 0, as in MATLAB's `T / [P; ones]`.
    ///
    /// # Errors
    ///
    /// If `p` and `t` differ in their number of columns, are empty or are not finite, or the arithmetic overflows.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::approx::assert_relative_eq;
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let net = newp::Perceptron::new_lind(&dmatrix![1., 2., 3.], &dmatrix![2.0, 4.1, 5.9])?;
    /// assert_relative_eq!(net.sim(&dmatrix![1., 2., 3.])?, dmatrix![2.05, 4.0, 5.95], epsilon = 1e-12);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "newlind", alias = "lstsq")]
    pub fn new_lind(p: &impl Samples, t: &impl Samples) -> Result<Self> {
        let t = t.as_argument("t");
        let mut net = Self::new_lin(&minmax(p)?, t.row_count(), LearnFcn::DEFAULT_LEARNING_RATE)?;
        let p = p.as_argument("p");
        net.as_model_ref().prepare_targets(&p, &t)?;
        let design_matrix = append_bias_input(p.to_dense()?).transpose();
        let parameters = solve_least_squares(design_matrix, t.to_dense()?.transpose())?.transpose();
        net.set_iw(&parameters.columns(0, p.row_count()))?;
        net.set_b(&parameters.columns(p.row_count(), 1))?;
        Ok(net)
    }
}

/// The toolbox's `maxlinlr(P)`, for a layer without biases: 0.9999 divided by the largest eigenvalue of P·Pᵀ.
///
/// A [`Perceptron`] has biases, so train it at [`maxlinlr_with_bias`].
///
/// # Errors
///
/// If `p` is empty, all zero or not finite, or a sum overflows.
///
/// # Examples
///
/// ```
/// assert_eq!(format!("{:.4}", newp::maxlinlr(&newp::str2num("-5:5")?)?), "0.0091");
/// # Ok::<(), newp::Error>(())
/// ```
pub fn maxlinlr(p: &impl Samples) -> Result<f64> {
    compute_max_rate(copy_samples(p)?)
}

/// The toolbox's `maxlinlr(P, 'bias')`: the highest learning rate at which batch training of a linear layer
/// converges without oscillating. It is [`maxlinlr`] with a further input that is always 1.
///
/// # Errors
///
/// If `p` is empty or not finite, or a sum overflows.
pub fn maxlinlr_with_bias(p: &impl Samples) -> Result<f64> {
    compute_max_rate(append_bias_input(copy_samples(p)?))
}

fn copy_samples(p: &impl Samples) -> Result<DMatrix<f64>> {
    let p = p.as_argument("p");
    check_not_empty("inputs", p.row_count())?;
    check_not_empty("samples", p.column_count())?;
    p.to_dense()
}

fn append_bias_input(p: DMatrix<f64>) -> DMatrix<f64> {
    let input_count = p.nrows();
    p.insert_row(input_count, 1.0)
}

fn compute_max_rate(p: DMatrix<f64>) -> Result<f64> {
    // P·Pᵀ and Pᵀ·P have the same largest eigenvalue, so this uses the smaller matrix.
    let factor = if p.nrows() > p.ncols() { p.transpose() } else { p };
    // Unlike nalgebra's product, the perceptron rule's sum e·pᵀ has the same bits on every CPU.
    let gram_matrix = learnp(&factor, &factor).map_err(|error| match error {
        Error::Overflow { .. } => Error::Overflow { column: None },
        error => error,
    })?;
    let eigenvalue = gram_matrix.symmetric_eigenvalues().max();
    check_value("the largest eigenvalue of p·pᵀ", eigenvalue, Constraint::Positive)?;
    Ok(0.9999 / eigenvalue)
}
