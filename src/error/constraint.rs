//! Constraints on numeric values and input ranges.

use std::fmt;

/// A constraint on a numeric setting or argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constraint {
    /// The value is not NaN.
    NotNan,
    /// The value is finite and greater than 0.
    Positive,
    /// The value is finite and at least 0.
    NonNegative,
    /// The value is greater than 0 and less than 1.
    Fraction,
    /// The value of an `Option` is greater than 0.
    PositiveOrNone,
    /// The value is at least 0 and at most 1.
    Probability,
}

impl Constraint {
    pub(super) fn is_satisfied_by(self, value: f64) -> bool {
        match self {
            Self::NotNan => !value.is_nan(),
            Self::Positive | Self::PositiveOrNone => value > 0.0 && value.is_finite(),
            Self::NonNegative => value >= 0.0 && value.is_finite(),
            Self::Fraction => value > 0.0 && value < 1.0,
            Self::Probability => (0.0..=1.0).contains(&value),
        }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NotNan => "a number",
            Self::Positive => "finite and positive",
            Self::NonNegative => "finite and not negative",
            Self::Fraction => "between 0 and 1, exclusive",
            Self::Probability => "between 0 and 1",
            Self::PositiveOrNone => "positive, or None to disable it",
        })
    }
}

/// A constraint on the `[min, max]` range of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RangeConstraint {
    /// `min <= max`, so neither is NaN.
    Ordered,
    /// The range is ordered, and both bounds are finite.
    Finite,
    /// Both bounds are below 10³⁰⁷ in magnitude, and the width is zero or a normal `f64`.
    Normal,
}

impl RangeConstraint {
    pub(super) fn is_satisfied_by(self, [min, max]: [f64; 2]) -> bool {
        match self {
            Self::Ordered => min <= max,
            Self::Finite => min <= max && min.is_finite() && max.is_finite(),
            Self::Normal => min.abs().max(max.abs()) < 1e307 && ((max - min).is_normal() || min == max),
        }
    }
}

impl fmt::Display for RangeConstraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ordered => "ordered as [min, max]",
            Self::Finite => "finite and ordered as [min, max]: compute it with minmax",
            Self::Normal => {
                "finite, below 1e307, and of a width that is not subnormal: compute it with minmax"
            }
        })
    }
}
