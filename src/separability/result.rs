//! [`Separability`].

use std::fmt;

use crate::model::Perceptron;

/// The result of [`separability`](crate::separability()). Its `Display` output includes advice for training.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Separability {
    /// One neuron can classify every sample correctly.
    #[non_exhaustive]
    Separable {
        /// A separating net, verified with `sim`.
        net: Box<Perceptron>,
        /// The distance from its decision boundary to the nearest sample. It is infinite if there is one class.
        margin: f64,
        /// An upper bound on the updates that `learnp` makes from zero weights, for any order of the samples,
        /// by the perceptron convergence theorem. Each epoch before convergence makes at least one update.
        max_updates: f64,
    },
    /// No neuron can classify every sample correctly, because the convex hulls of the two classes intersect.
    #[non_exhaustive]
    Inseparable {
        /// The ascending column indices of an inseparable subset of at most R + 2 samples, for R inputs.
        samples: Vec<usize>,
        /// A positive weight for each of `samples`. The weights of each class sum to 1, and the weighted means
        /// of the two classes are equal up to rounding.
        weights: Vec<f64>,
    },
    /// Neither result could be verified within the time limit.
    Undecided,
}

impl fmt::Display for Separability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_DISPLAYED_SAMPLES: usize = 12;
        match self {
            Self::Separable { margin, max_updates, .. } => {
                let updates =
                    if *max_updates < 1e9 { format!("{max_updates}") } else { format!("{max_updates:.1e}") };
                write!(
                    f,
                    "separable, with a margin of {margin:.3e}: from zero weights, learnp converges within {updates} \
                     updates. If training stops before that, allow more epochs or scale the inputs with mapminmax"
                )
            }
            Self::Inseparable { samples, .. } => {
                let displayed = &samples[..samples.len().min(MAX_DISPLAYED_SAMPLES)];
                let suffix = if samples.len() > displayed.len() { " and others" } else { "" };
                write!(
                    f,
                    "not separable: no neuron classifies all of the samples {displayed:?}{suffix} (from 0) correctly, \
                     after any number of epochs. Check their targets, use a Cascade, or accept some errors and set \
                     average or keep_best"
                )
            }
            Self::Undecided => f.write_str(
                "undecided: neither a separating net nor an inseparable subset could be verified. Allow more time \
                 with separability_within, use fewer samples, or scale the inputs",
            ),
        }
    }
}
