//! The transfer, learning, training and performance functions of a net, with the toolbox's names.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::error::Error;
use crate::kernel::{Activation, Transfer};

/// How net inputs become outputs.
///
/// The first three are *thresholds*, and give MATLAB's bits. The last three are *smooth*: their errors
/// are real numbers, and agree with MATLAB's only to rounding, because its sums and its `exp` round
/// differently. All six are bit-identical on every CPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[doc(alias = "transferFcn")]
pub enum TransferFcn {
    /// 1 where the net input is at least 0, and 0 elsewhere.
    #[default]
    Hardlim,
    /// 1 where the net input is at least 0, and −1 elsewhere. Errors are then ±2.
    Hardlims,
    /// 1 at the highest net input (the first on a tie), and 0 elsewhere. Targets are one-hot, and a
    /// mistake updates the target neuron and the predicted neuron: the multi-class perceptron.
    Compet,
    /// The net input itself. Targets are any numbers, and the rule should be `Learnwh`: with a rate of
    /// 1, as `Learnp` has, training mostly diverges.
    Purelin,
    /// 1/(1 + e⁻ⁿ). Targets are from 0 to 1.
    Logsig,
    /// 2/(1 + e⁻²ⁿ) − 1. Targets are from −1 to 1.
    Tansig,
}

impl TransferFcn {
    #[inline]
    pub(crate) fn to_transfer(self) -> Transfer {
        match self {
            Self::Hardlim => Transfer::Threshold { low: 0.0 },
            Self::Hardlims => Transfer::Threshold { low: -1.0 },
            Self::Compet => Transfer::Competitive,
            Self::Purelin => Transfer::Smooth(Activation::Linear),
            Self::Logsig => Transfer::Smooth(Activation::Logistic),
            Self::Tansig => Transfer::Smooth(Activation::Tanh),
        }
    }

    /// See [`Transfer::low`].
    #[inline]
    pub(crate) fn low(self) -> f64 {
        self.to_transfer().low()
    }

    pub(crate) fn is_smooth(self) -> bool {
        matches!(self.to_transfer(), Transfer::Smooth(_))
    }
}

/// How an error e = t − a changes the weights, or the biases.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[doc(alias = "learnFcn")]
pub enum LearnFcn {
    /// The perceptron rule: W += e·pᵀ, and b += e.
    #[default]
    Learnp,
    /// The normalized rule, which an outlier does not slow down: W += e·pᵀ/√(1 + ‖p‖²), and
    /// b += e/√2.
    ///
    /// As in the toolbox, this scales the bias and the weights differently, so it can fail to
    /// converge on separable data. P = \[0 4 −5 4; −1 0 −7 1\], T = \[0 1 1 1\] is such a case.
    Learnpn,
    /// The Widrow-Hoff rule: W += lr·e·pᵀ, and b += lr·e.
    #[doc(alias = "LMS", alias = "adaline")]
    Learnwh {
        /// The learning rate, which must be positive. The toolbox's default is 0.01.
        #[cfg_attr(feature = "serde", serde(with = "crate::lossless_float"))]
        lr: f64,
    },
    /// A saved net's function, such as `learngd`, that this crate does not implement.
    Lacking(FcnName),
}

impl LearnFcn {
    /// The toolbox's default learning rate for `learnwh`.
    pub(crate) const DEFAULT_LEARNING_RATE: f64 = 0.01;

    pub(crate) fn rate(self) -> f64 {
        match self {
            Self::Learnwh { lr } => lr,
            Self::Learnp | Self::Learnpn | Self::Lacking(_) => 1.0,
        }
    }
}

/// Rates are compared by their bits, so that every value equals itself.
impl PartialEq for LearnFcn {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Learnwh { lr }, Self::Learnwh { lr: other }) => lr.to_bits() == other.to_bits(),
            (Self::Lacking(name), Self::Lacking(other)) => name == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Eq for LearnFcn {}

impl Hash for LearnFcn {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::mem::discriminant(self), self.rate().to_bits()).hash(state);
    }
}

/// The order in which training presents the samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[doc(alias = "trainFcn")]
pub enum TrainFcn {
    /// In column order, with an update after each.
    #[default]
    Trainc,
    /// In a fresh permutation each epoch, with an update after each. The toolbox draws its samples
    /// with replacement instead.
    ///
    /// The net counts its shuffled epochs, so ten calls of one epoch use the same permutations as one
    /// call of ten. [`init`](crate::Perceptron::init) resets the count.
    #[doc(alias = "shuffle")]
    Trainr {
        /// Fixes the permutations, on every platform and in every release.
        seed: u32,
    },
    /// Batch training: all errors come from the same weights. The updates are summed, and applied once an epoch.
    Trainb,
    /// A saved net's function, such as `trainlm`, that this crate does not implement.
    Lacking(FcnName),
}

/// The function that summarizes the errors in the training record. It never changes an update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[doc(alias = "performFcn")]
pub enum PerformFcn {
    /// The mean absolute error.
    #[default]
    Mae,
    /// The mean squared error.
    Mse,
    /// The sum of squared errors.
    Sse,
    /// A saved net's function, such as `crossentropy`, that this crate does not implement.
    Lacking(FcnName),
}

/// Displays each function as the toolbox spells it.
macro_rules! impl_display {
    ($($function:ty { $($variant:ident => $name:literal),* } $(or $lacking:ident)?;)*) => {$(
        impl fmt::Display for $function {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant { .. } => $name,)* $(Self::$lacking(name) => name.as_str())? })
            }
        }
    )*};
}

impl_display! {
    TransferFcn { Hardlim => "hardlim", Hardlims => "hardlims", Compet => "compet", Purelin => "purelin", Logsig => "logsig", Tansig => "tansig" };
    LearnFcn { Learnp => "learnp", Learnpn => "learnpn", Learnwh => "learnwh" } or Lacking;
    TrainFcn { Trainc => "trainc", Trainr => "trainr", Trainb => "trainb" } or Lacking;
    PerformFcn { Mae => "mae", Mse => "mse", Sse => "sse" } or Lacking;
}

/// The name of a function in a saved net that this crate does not implement. Inference on such a net is
/// correct, but training fails until you set another function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FcnName([u8; 31]);

impl FcnName {
    #[cfg(any(feature = "mat", feature = "serde"))]
    pub(crate) fn new(name: &str) -> Self {
        let mut bytes = [0; 31];
        let len = name.floor_char_boundary(bytes.len());
        bytes[..len].copy_from_slice(&name.as_bytes()[..len]);
        Self(bytes)
    }

    /// The error for training a net whose field `setting` has this function.
    pub(crate) fn to_unsupported_error(self, setting: &'static str) -> Error {
        Error::UnsupportedFunction { setting, name: self.as_str().to_owned() }
    }

    /// The name, truncated to 31 bytes. It is empty if the saved net had no function for that setting.
    pub fn as_str(&self) -> &str {
        self.0.utf8_chunks().next().map_or("", |chunk| chunk.valid().trim_end_matches('\0'))
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for FcnName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_str().serialize(serializer)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for FcnName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self::new(&name))
    }
}

impl fmt::Debug for FcnName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
