//! [`TrainRecord`], and the reasons that training stops.

use std::fmt;
use std::ops::RangeInclusive;

use crate::toolbox::settings::{LearnFcn, PerformFcn};

/// Why training stopped. The reasons are tested before each epoch, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// The `on_epoch` callback returned `Break`.
    Cancelled,
    /// The performance was at most `goal`.
    GoalMet,
    /// `epochs` epochs were completed.
    MaxEpochs,
    /// `time` had elapsed.
    MaxTime,
    /// The validation performance failed to improve `max_fail` times.
    Validation,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cancelled => "cancelled",
            Self::GoalMet => "goal met",
            Self::MaxEpochs => "epoch limit reached",
            Self::MaxTime => "time limit reached",
            Self::Validation => "validation stopped improving",
        })
    }
}

/// The toolbox's `tr`: the performance at each epoch, and how the run ended.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![2., 1., -2., -1.; 2., -2., 2., 0.];
/// let t = dmatrix![0., 1., 0., 1.];
/// let tr = newp::Perceptron::from_data(&p, &t)?.train(&p, &t)?;
/// assert_eq!(tr.epoch(), 0..=1);
/// assert_eq!(tr.perf, [0.5, 0.0]);
/// assert_eq!(tr.final_perf(), 0.0);
/// assert_eq!(tr.to_string(), "goal met at epoch 1, perf 0");
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "tr")]
pub struct TrainRecord {
    /// The number of completed epochs.
    #[doc(alias = "num_epochs")]
    pub epochs: usize,
    /// The performance on the training set before any update, and after each epoch. It describes the
    /// averaged net if `average` is set, and counts the margin and the sample weights.
    pub perf: Vec<f64>,
    /// The same on the validation set, with no margin or sample weights. Empty if there was none.
    pub vperf: Vec<f64>,
    /// Why the run stopped.
    pub stop: Stop,
    /// The epoch whose weights the net kept.
    pub kept_epoch: usize,
    /// The `goal` of the run.
    pub goal: f64,
    /// The function that `perf` and `vperf` are values of.
    pub perform_fcn: PerformFcn,
    /// The learning function, if the `perf` of a `Purelin` layer grew tenfold, but not enough to be an error.
    pub(super) diverging_learn_fcn: Option<LearnFcn>,
}

impl TrainRecord {
    /// The epochs that `perf` and `vperf` have a value for.
    pub fn epoch(&self) -> RangeInclusive<usize> {
        0..=self.epochs
    }

    /// The training performance at `kept_epoch`.
    pub fn final_perf(&self) -> f64 {
        self.perf.get(self.kept_epoch).copied().unwrap_or(f64::NAN)
    }

    /// The first epoch with the lowest `vperf`, or the lowest `perf` if there was no validation set. The net has
    /// the weights of `kept_epoch`, which may differ unless `keep_best` is set.
    pub fn best_epoch(&self) -> usize {
        let scores = if self.vperf.is_empty() { &self.perf } else { &self.vperf };
        (0..scores.len()).min_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0)
    }

    /// The training performance at [`best_epoch`](Self::best_epoch).
    pub fn best_perf(&self) -> f64 {
        self.perf.get(self.best_epoch()).copied().unwrap_or(f64::NAN)
    }

    /// The validation performance at [`best_epoch`](Self::best_epoch), if there was a validation set.
    pub fn best_vperf(&self) -> Option<f64> {
        self.vperf.get(self.best_epoch()).copied()
    }
}

impl fmt::Display for TrainRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_perf = |value: f64| match value {
            1e9.. => format!("{value:.3e}"),
            _ => ((value * 1e6).round() / 1e6).to_string(),
        };
        write!(f, "{} at epoch {}", self.stop, self.epochs)?;
        if self.kept_epoch != self.epochs {
            write!(f, ", kept epoch {}", self.kept_epoch)?;
        }
        write!(f, ", perf {}", format_perf(self.final_perf()))?;
        if let Some(&vperf) = self.vperf.get(self.kept_epoch) {
            write!(f, ", vperf {}", format_perf(vperf))?;
        }
        match self.diverging_learn_fcn {
            Some(LearnFcn::Learnwh { .. }) => write!(f, "; training is diverging: lower the learning rate"),
            Some(learn_fcn) => {
                write!(f, "; training is diverging under {learn_fcn}: use Learnwh with a small rate")
            }
            None => Ok(()),
        }
    }
}
