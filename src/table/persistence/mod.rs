//! The saved forms of a `TableClassifier`.

#[cfg(any(feature = "mat", feature = "serde"))]
mod column;
#[cfg(feature = "mat")]
mod mat;
#[cfg(any(feature = "mat", feature = "serde"))]
mod model;
#[cfg(feature = "serde")]
mod serde;
