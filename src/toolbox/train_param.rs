//! The toolbox's `trainParam`.

use std::time::Duration;

use super::settings::TrainFcn;
use crate::error::{Constraint, Error, Result, check_value};

/// When training stops, and which weights it keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[doc(alias = "trainParam")]
pub struct TrainParam {
    /// The maximum number of epochs. Default 1000.
    pub epochs: usize,
    /// Training stops once the performance is at most this. Default 0; a negative goal is never met.
    #[cfg_attr(feature = "serde", serde(with = "crate::lossless_float"))]
    pub goal: f64,
    /// Training stops after the first epoch that ends later than this. It is the only setting
    /// that makes a result depend on the machine.
    pub time: Option<Duration>,
    /// The interval, in epochs, of progress lines on standard error. The stop reason is printed too.
    pub show: Option<usize>,
    /// Training stops, and restores its best epoch, once the validation performance has been worse
    /// than its best this many times with no new best between. As in the toolbox, it does nothing
    /// without a validation set.
    pub max_fail: Option<usize>,
    /// A training sample counts as a mistake, for the update and for `perf`, unless its net input is beyond
    /// ±`margin` on the side of its target. With `Compet`, the net input of the target neuron must exceed all
    /// others by more than `margin`. `Some(0.0)` is scikit-learn's rule. It is invalid for smooth neurons.
    #[cfg_attr(feature = "serde", serde(with = "crate::lossless_float::option"))]
    pub margin: Option<f64>,
    /// The averaged perceptron: keeps the mean of the weights after each sample, instead of the final weights.
    /// It is much more accurate if the classes overlap. The net stores the number of samples in its mean, so
    /// further training continues that mean until the weights are set.
    pub average: bool,
    /// The pocket algorithm: restores the epoch with the lowest `perf` (`vperf`, if there is a validation set), the
    /// earliest on a tie. Initial zero weights that make mistakes are never restored.
    #[doc(alias = "pocket")]
    pub keep_best: bool,
}

impl Default for TrainParam {
    fn default() -> Self {
        Self {
            epochs: 1000,
            goal: 0.0,
            time: None,
            show: None,
            max_fail: None,
            margin: None,
            average: false,
            keep_best: false,
        }
    }
}

impl TrainParam {
    pub(crate) fn validate(&self, train_fcn: TrainFcn) -> Result<()> {
        check_value("goal", self.goal, Constraint::NotNan)?;
        for (name, count) in [("show", self.show), ("max_fail", self.max_fail)] {
            count.map_or(Ok(()), |count| check_value(name, count as f64, Constraint::PositiveOrNone))?;
        }
        self.margin.map_or(Ok(()), |margin| check_value("margin", margin, Constraint::NonNegative))?;
        if self.average && train_fcn == TrainFcn::Trainb { Err(Error::AverageWithTrainb) } else { Ok(()) }
    }
}
