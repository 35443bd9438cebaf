//! The timer, memory measurement and synthetic data that the benchmarks share.

// Each benchmark uses only some of these items.
#![allow(dead_code)]

pub mod timer;

use newp::nalgebra::DMatrix;
use newp::rand::rngs::Xoshiro256PlusPlus;
use newp::rand::{RngExt, SeedableRng};
use newp::{Perceptron, init};

/// The dimensions of a classification problem.
#[derive(Clone, Copy)]
pub struct Shape {
    pub input_count: usize,
    pub sample_count: usize,
    pub neuron_count: usize,
}

impl Shape {
    pub const fn new(input_count: usize, sample_count: usize, neuron_count: usize) -> Self {
        Self { input_count, sample_count, neuron_count }
    }
}

/// Samples and their targets.
pub struct Problem {
    pub p: DMatrix<f64>,
    pub t: DMatrix<f64>,
}

/// Generates uniform samples that a random linear classifier labels. Every 20th label is then randomized.
pub fn generate_problem(Shape { input_count, sample_count, neuron_count }: Shape) -> Problem {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let p = DMatrix::from_fn(input_count, sample_count, |_, _| rng.random_range(-1.0..1.0));
    let mut teacher = create_net(input_count, neuron_count, 0);
    teacher.init(init::rands, init::zeros, &mut rng).unwrap();
    let mut labels = teacher.classify(&p).unwrap();
    for label in labels.iter_mut().step_by(20) {
        *label = rng.random_range(0..teacher.classes());
    }
    Problem { p, t: teacher.targets(&labels).unwrap() }
}

/// Creates a net with zero weights and an unreachable goal, so that it trains for exactly `epochs` epochs.
pub fn create_net(input_count: usize, neuron_count: usize, epochs: usize) -> Perceptron {
    let mut net = Perceptron::new_p(&vec![[-1.0, 1.0]; input_count], neuron_count).unwrap();
    net.train_param.epochs = epochs;
    net.train_param.goal = -1.0;
    net
}

/// Returns the peak resident set size of the process in bytes, or `None` except on Linux.
pub fn read_peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(1024.0 * kibibytes)
}

/// Returns the result of `function`, and its peak increase of the resident set size in bytes. The increase is
/// NaN except on Linux.
pub fn measure_peak_memory<T>(function: impl FnOnce() -> T) -> (T, f64) {
    // Writing 5 resets the peak to the current resident set size.
    let before = std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| read_peak_memory());
    let result = function();
    (result, read_peak_memory().zip(before).map_or(f64::NAN, |(after, before)| after - before))
}
