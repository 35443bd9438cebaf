//! A linear separability test that returns a certificate for either result.
//!
//! The solver's output is always verified: a separating net by `sim`, and an intersection of the classes'
//! convex hulls by evaluating its equations.

mod budget;
mod certificate;
mod problem;
mod result;
mod search;
mod solver;

pub use result::Separability;
pub use search::{separability, separability_within};
