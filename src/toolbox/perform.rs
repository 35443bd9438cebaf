//! The toolbox's performance functions.

use super::settings::PerformFcn;
use crate::data::argument::MatrixArgument;
use crate::data::samples::Samples;
use crate::error::{Error, Result, check_not_empty};
use crate::kernel::{Loss, LossSum};

impl PerformFcn {
    pub(crate) fn to_loss(self) -> Result<Loss> {
        match self {
            Self::Mae => Ok(Loss::Absolute),
            Self::Mse | Self::Sse => Ok(Loss::Squared),
            Self::Lacking(name) => Err(name.to_unsupported_error("perform_fcn")),
        }
    }

    /// Converts a total loss to the performance. `Mae` and `Mse` divide by the weighted number of outputs.
    pub(crate) fn normalize_sum(self, sum: LossSum, neuron_count: usize) -> Result<f64> {
        let divisor = match self {
            Self::Mae | Self::Mse => neuron_count as f64 * sum.total_weight,
            Self::Sse | Self::Lacking(_) => 1.0,
        };
        if sum.total_loss.is_finite() && divisor.is_finite() {
            Ok(sum.total_loss / divisor)
        } else {
            Err(Error::Overflow { column: None })
        }
    }

    /// Computes the performance from a matrix of errors.
    pub(crate) fn evaluate(self, e: &MatrixArgument) -> Result<f64> {
        let (neuron_count, sample_count) = e.shape();
        check_not_empty("errors", neuron_count.min(sample_count))?;
        let loss = self.to_loss()?;
        let mut total_loss = 0.0;
        e.for_each_finite(|_, errors| {
            total_loss += errors.values.iter().fold(0.0, |sum, &error| sum + loss.apply(error))
        })?;
        self.normalize_sum(LossSum { total_loss, total_weight: sample_count as f64 }, neuron_count)
    }
}

/// The mean absolute error.
///
/// # Errors
///
/// If `e` is empty or not finite, or the sum overflows.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::mae(&dmatrix![2., 0.; -2., 0.])?, 1.0);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn mae(e: &impl Samples) -> Result<f64> {
    PerformFcn::Mae.evaluate(&e.as_argument("e"))
}

/// The mean squared error.
///
/// # Errors
///
/// The same as [`mae`].
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::mse(&dmatrix![2., 0.; -2., 0.])?, 2.0);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn mse(e: &impl Samples) -> Result<f64> {
    PerformFcn::Mse.evaluate(&e.as_argument("e"))
}

/// The sum of squared errors.
///
/// # Errors
///
/// The same as [`mae`].
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::sse(&dmatrix![2., 0.; -2., 0.])?, 8.0);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn sse(e: &impl Samples) -> Result<f64> {
    PerformFcn::Sse.evaluate(&e.as_argument("e"))
}
