//! Samples, labels, splits and random numbers.

mod labels;
mod rng;
mod samples;
mod splits;
