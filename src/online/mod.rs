//! Online learning: [`Online`] updates a model from a stream of samples.

mod inference;
mod learning;
mod restart;
mod state;

pub use learning::Online;
