//! The caller's data: samples, targets, labels, splits and random numbers.

pub mod argument;
#[cfg(feature = "csv")]
pub mod csc;
pub mod folds;
pub mod labels;
pub mod ranges;
pub mod rng;
pub mod sample_rows;
pub mod samples;
pub mod split;
pub mod targets;
