//! Compares the crate with a naive scalar implementation that gives bit-identical results.

mod common;

use std::hint::black_box;
use std::marker::PhantomData;

use common::timer::{Timing, measure_interleaved};
use common::{Problem, Shape, create_net, generate_problem};
use newp::nalgebra::DMatrix;
use newp::{LearnFcn, Online, Perceptron, TransferFcn};

/// A transfer function as a type, so that the baseline is compiled separately for each.
trait Activation: Clone {
    const TRANSFER_FCN: TransferFcn;
    const LEARNING_RATE: f64 = 1e-3;
    const LEARN_FCN: LearnFcn = LearnFcn::Learnwh { lr: Self::LEARNING_RATE };

    fn apply(net_input: f64) -> f64;
}

#[derive(Clone)]
struct Hardlim;

#[derive(Clone)]
struct Purelin;

#[derive(Clone)]
struct Logsig;

impl Activation for Hardlim {
    const TRANSFER_FCN: TransferFcn = TransferFcn::Hardlim;
    const LEARNING_RATE: f64 = 1.0;
    const LEARN_FCN: LearnFcn = LearnFcn::Learnp;

    fn apply(net_input: f64) -> f64 {
        f64::from(net_input >= 0.0)
    }
}

impl Activation for Purelin {
    const TRANSFER_FCN: TransferFcn = TransferFcn::Purelin;

    fn apply(net_input: f64) -> f64 {
        net_input
    }
}

impl Activation for Logsig {
    const TRANSFER_FCN: TransferFcn = TransferFcn::Logsig;

    fn apply(net_input: f64) -> f64 {
        1.0 / (1.0 + libm::exp(-net_input))
    }
}

/// The naive implementation. It does not validate its arguments.
#[derive(Clone)]
struct Baseline<A> {
    /// The matrix `[iw b]` in row-major order.
    parameters: Vec<f64>,
    activation: PhantomData<A>,
}

impl<A: Activation> Baseline<A> {
    fn from_net(net: &Perceptron) -> Self {
        Self { parameters: flatten_parameters(net), activation: PhantomData }
    }

    fn compute_output(row: &[f64], x: &[f64]) -> f64 {
        A::apply(row.iter().zip(x).fold(0.0, |sum, (w, x)| sum + w * x) + row[x.len()])
    }

    fn sim_one(&self, x: &[f64], outputs: &mut [f64]) {
        for (row, output) in self.parameters.chunks_exact(x.len() + 1).zip(outputs) {
            *output = Self::compute_output(row, x);
        }
    }

    fn learn_one(&mut self, x: &[f64], targets: &[f64]) {
        for (row, target) in self.parameters.chunks_exact_mut(x.len() + 1).zip(targets) {
            let step = (target - Self::compute_output(row, x)) * A::LEARNING_RATE;
            if step != 0.0 {
                row.iter_mut().zip(x).for_each(|(w, x)| *w += step * x);
                row[x.len()] += step;
            }
        }
    }

    /// Returns the mean absolute error before training and after each epoch.
    fn train(&mut self, problem: &Problem, epochs: usize) -> Vec<f64> {
        let mut perf = Vec::new();
        for epoch in 0..=epochs {
            if epoch > 0 {
                iterate_samples(problem).for_each(|(x, t)| self.learn_one(x, t));
            }
            let sum_errors = |(x, targets): (&[f64], &[f64])| -> f64 {
                let rows = self.parameters.chunks_exact(x.len() + 1);
                rows.zip(targets).map(|(row, target)| (target - Self::compute_output(row, x)).abs()).sum()
            };
            perf.push(iterate_samples(problem).map(sum_errors).sum::<f64>() / problem.t.len() as f64);
        }
        perf
    }
}

fn flatten_parameters(net: &Perceptron) -> Vec<f64> {
    let mut parameters = Vec::new();
    for neuron in 0..net.neurons() {
        parameters.extend(net.iw().row(neuron).iter());
        parameters.push(net.b()[neuron]);
    }
    parameters
}

/// Iterates over the inputs and targets of each sample.
fn iterate_samples(Problem { p, t }: &Problem) -> impl Iterator<Item = (&[f64], &[f64])> {
    p.as_slice().chunks_exact(p.nrows()).zip(t.as_slice().chunks_exact(t.nrows()))
}

fn create_untrained_net<A: Activation>(Problem { p, t }: &Problem, epochs: usize) -> Perceptron {
    let mut net = create_net(p.nrows(), t.nrows(), epochs).with_learn_fcn(A::LEARN_FCN);
    net.transfer_fcn = A::TRANSFER_FCN;
    net
}

fn print_row(operation: &str, net: &Perceptron, baseline: Timing, timing: Timing) {
    println!(
        "| {operation} | {} | {} | {} | {baseline} | {timing} | **{:.1}×** |",
        net.transfer_fcn,
        net.inputs(),
        net.neurons(),
        timing.speedup_over(baseline)
    );
}

fn benchmark_train<A: Activation>(data_name: &str, problem: &Problem, epochs: usize) {
    let Problem { p, t } = problem;
    let net = create_untrained_net::<A>(problem, epochs);
    let baseline = Baseline::<A>::from_net(&net);
    let mut actual = net.clone();
    let mut expected = baseline.clone();
    assert_eq!(actual.train(p, t).unwrap().perf, expected.train(problem, epochs));
    assert_eq!(flatten_parameters(&actual), expected.parameters);

    let [baseline_time, time] = measure_interleaved([
        &mut || _ = black_box(black_box(baseline.clone()).train(black_box(problem), epochs)),
        &mut || _ = black_box(black_box(net.clone()).train(black_box(p), t)),
    ]);
    print_row(&format!("`train`, {} {data_name}, {epochs} epoch(s)", p.ncols()), &net, baseline_time, time);
}

fn benchmark_synthetic_train<A: Activation>(shape: Shape, epochs: usize) {
    benchmark_train::<A>("samples", &generate_problem(shape), epochs);
}

fn benchmark_single_samples<A: Activation>(input_count: usize, neuron_count: usize) {
    let sample_count = (200_000 / input_count).clamp(20, 5000);
    let problem = &generate_problem(Shape::new(input_count, sample_count, neuron_count));
    let untrained = create_untrained_net::<A>(problem, 1);
    let train_baseline = || {
        let mut baseline = Baseline::<A>::from_net(&untrained);
        for (x, t) in iterate_samples(problem) {
            black_box(&mut baseline).learn_one(black_box(x), black_box(t));
        }
        baseline
    };
    let train_online = || {
        let mut online = Online::new(untrained.clone());
        for (x, t) in iterate_samples(problem) {
            black_box(&mut online).learn_one(black_box(x), black_box(t)).unwrap();
        }
        online
    };
    let baseline = train_baseline();
    let net = train_online().net();
    assert_eq!(flatten_parameters(&net), baseline.parameters);
    let [baseline_time, adapt_time, online_time] = measure_interleaved([
        &mut || _ = black_box(train_baseline()),
        &mut || _ = black_box(untrained.clone().adapt_sequence(&problem.p, &problem.t)),
        &mut || _ = black_box(train_online()),
    ])
    .map(|timing| timing.per_item(sample_count));
    print_row("`adapt_sequence`, per sample", &net, baseline_time, adapt_time);
    print_row("`learn_one`", &net, baseline_time, online_time);

    let mut expected = vec![0.0; neuron_count];
    let mut actual = vec![0.0; neuron_count];
    let [baseline_time, time] = measure_interleaved([
        &mut || {
            for (x, _) in iterate_samples(problem) {
                black_box(&baseline).sim_one(black_box(x), black_box(&mut expected));
            }
        },
        &mut || {
            for (x, _) in iterate_samples(problem) {
                black_box(&net).sim_one(black_box(x), black_box(&mut actual)).unwrap();
            }
        },
    ])
    .map(|timing| timing.per_item(sample_count));
    assert_eq!(actual, expected);
    print_row("`sim_one`", &net, baseline_time, time);
}

fn load_digits() -> Problem {
    let cells = include_str!("../examples/data/digits.csv").lines().skip(1).flat_map(|line| line.split(','));
    let table = DMatrix::from_iterator(65, 1797, cells.map(|cell| cell.parse::<f64>().unwrap()));
    let t = DMatrix::from_fn(10, 1797, |digit, q| f64::from(table[(64, q)] == digit as f64));
    Problem { p: table.rows(0, 64).into(), t }
}

fn main() {
    println!("| operation | function | R | S | plain loop | newp | ratio |");
    println!("| --- | --- |{}", " ---: |".repeat(5));
    benchmark_train::<Hardlim>("digits", &load_digits(), 100);
    for (shape, epochs) in [
        (Shape::new(784, 60_000, 1), 10),
        (Shape::new(15, 10, 1), 3),
        (Shape::new(15, 10, 2), 3),
        (Shape::new(15, 10, 1), 1000),
        (Shape::new(2, 1000, 1), 1),
        (Shape::new(2, 1_000_000, 1), 1),
        (Shape::new(4, 1000, 3), 1),
        (Shape::new(16, 1000, 1), 1),
        (Shape::new(100, 100, 10), 1),
        (Shape::new(100_000, 100, 1), 1),
        (Shape::new(100, 2000, 1000), 1),
    ] {
        benchmark_synthetic_train::<Hardlim>(shape, epochs);
    }
    for (input_count, neuron_count) in
        [(2, 1), (4, 3), (16, 1), (64, 1), (64, 10), (784, 1), (784, 10), (100_000, 1)]
    {
        benchmark_single_samples::<Hardlim>(input_count, neuron_count);
    }
    for shape in [
        Shape::new(4, 1000, 1),
        Shape::new(64, 2000, 10),
        Shape::new(256, 600, 10),
        Shape::new(784, 5000, 10),
        Shape::new(100, 2000, 100),
    ] {
        benchmark_synthetic_train::<Purelin>(shape, 10);
        benchmark_synthetic_train::<Logsig>(shape, 10);
        benchmark_single_samples::<Purelin>(shape.input_count, shape.neuron_count);
        benchmark_single_samples::<Logsig>(shape.input_count, shape.neuron_count);
    }
}
