//! Compares single-sample inference and online training with a naive scalar implementation.

mod common;

use std::hint::black_box;

use common::timer::{measure, measure_interleaved};
use common::{Problem, Shape, create_net, generate_problem};
use newp::export::Language;
use newp::{Cascade, Fit, Model, Online, Perceptron, TransferFcn};

/// The indices and values of a sample. A dense sample has every index.
type Sample<'a> = (&'a [usize], &'a [f64]);

/// The values of the `AVERAGED` parameter of [`Baseline`]'s methods.
const CURRENT_WEIGHTS: bool = false;
const AVERAGED_WEIGHTS: bool = true;

struct SparseNeuron {
    /// The input index and value of each nonzero weight.
    weights: Vec<(usize, f64)>,
    bias: f64,
}

/// The naive implementation of an averaged multiclass perceptron, with an optional hidden layer. It gives the
/// same results as the crate, skips zeros, and does not validate its arguments.
struct Baseline {
    hidden: Vec<SparseNeuron>,
    /// The matrix `[iw b]` of the output layer, in column-major order.
    weights: Vec<f64>,
    /// The sum of the updates to each weight, each multiplied by the number of preceding samples. The averaged
    /// weight is `weight - weighted_update_sum / sample_count`.
    weighted_update_sums: Vec<f64>,
    sample_count: f64,
    /// The index and value of each nonzero input of the output layer, ending with the constant input of the bias.
    active_inputs: Vec<(usize, f64)>,
    net_inputs: Vec<f64>,
}

impl Baseline {
    fn from_layers(hidden: Option<&Perceptron>, output: &Perceptron) -> Self {
        let to_sparse_neuron = |layer: &Perceptron, neuron: usize| SparseNeuron {
            weights: layer.iw().row(neuron).iter().copied().enumerate().filter(|&(_, w)| w != 0.0).collect(),
            bias: layer.b()[neuron],
        };
        let weights: Vec<_> = output.iw().iter().chain(&output.b()).copied().collect();
        Self {
            hidden: hidden.map_or_default(|layer| {
                Vec::from_fn(layer.neurons(), |neuron| to_sparse_neuron(layer, neuron))
            }),
            weighted_update_sums: vec![0.0; weights.len()],
            weights,
            sample_count: 0.0,
            active_inputs: Vec::new(),
            net_inputs: vec![0.0; output.neurons()],
        }
    }

    fn compute_net_inputs<const AVERAGED: bool>(&mut self, (indices, values): Sample) {
        let Self { hidden, weights, weighted_update_sums, sample_count, active_inputs, net_inputs } = self;
        active_inputs.clear();
        for (index, neuron) in hidden.iter().enumerate() {
            let sum = neuron.weights.iter().fold(0.0, |sum, &(input, weight)| sum + weight * values[input]);
            if sum + neuron.bias >= 0.0 {
                active_inputs.push((index, 1.0));
            }
        }
        if hidden.is_empty() {
            active_inputs.extend(indices.iter().copied().zip(values.iter().copied()));
        }
        active_inputs.push((weights.len() / net_inputs.len() - 1, 1.0));
        net_inputs.fill(0.0);
        for &(input, value) in &*active_inputs {
            let start = input * net_inputs.len();
            let column = weights[start..].iter().zip(&weighted_update_sums[start..]);
            for (sum, (weight, update_sum)) in net_inputs.iter_mut().zip(column) {
                *sum += if AVERAGED { weight - update_sum / *sample_count } else { *weight } * value;
            }
        }
    }

    fn classify<const AVERAGED: bool>(&mut self, x: Sample) -> usize {
        self.compute_net_inputs::<AVERAGED>(x);
        let scores = &self.net_inputs;
        (1..scores.len()).fold(0, |best, class| if scores[class] > scores[best] { class } else { best })
    }

    /// Replaces `net_inputs` with their softmax, at an arbitrary temperature.
    fn compute_probabilities(&mut self, x: Sample) {
        let class = self.classify::<CURRENT_WEIGHTS>(x);
        let max = self.net_inputs[class];
        self.net_inputs.iter_mut().for_each(|n| *n = ((*n - max) / 100.0).exp());
        let sum: f64 = self.net_inputs.iter().sum();
        self.net_inputs.iter_mut().for_each(|n| *n /= sum);
    }

    fn learn_class(&mut self, x: Sample, label: usize) {
        let predicted = self.classify::<CURRENT_WEIGHTS>(x);
        let neuron_count = self.net_inputs.len();
        if predicted != label {
            for (neuron, error) in [(label, 1.0), (predicted, -1.0)] {
                for &(input, value) in &self.active_inputs {
                    self.weights[input * neuron_count + neuron] += error * value;
                    self.weighted_update_sums[input * neuron_count + neuron] +=
                        self.sample_count * error * value;
                }
            }
        }
        self.sample_count += 1.0;
    }
}

/// Evaluates and unwraps `$call`, with `$x` bound to a slice if `$sample` is dense, or else to the sparse sample.
macro_rules! call_with_sample {
    ($net:expr, $sample:expr, |$x:ident| $call:expr) => {
        match $sample {
            (_, $x) if $x.len() == $net.inputs() => $call.unwrap(),
            $x => $call.unwrap(),
        }
    };
}

/// Prints one row of the table. `hidden` is the hidden layer of `net`, if it has one.
fn benchmark_model(
    name: &str,
    mut net: impl Model,
    hidden: Option<&Perceptron>,
    samples: &[Sample],
    labels: &[usize],
) {
    let output = net.output_layer_mut();
    // Setting a parameter resets the average, so that it starts from no samples, like the baseline's.
    output.set_b(&output.b().into_owned()).unwrap();
    output.transfer_fcn = TransferFcn::Compet;
    output.train_param.average = true;
    output.train_param.margin = None;
    let mut baseline = Baseline::from_layers(hidden, output);
    let mut outputs = vec![0.0; output.neurons()];
    let mut online = Online::new(net.clone());
    net.calibrate(&newp::rng(0).rand(net.inputs(), 2), &[0, 1]).unwrap();
    let labeled_samples = samples.iter().copied().zip(labels.iter().copied());
    let print_cell = |call_baseline: &mut dyn FnMut(Sample, usize),
                      call_newp: &mut dyn FnMut(Sample, usize)| {
        let [baseline_time, time] = measure_interleaved([
            &mut || labeled_samples.clone().for_each(|(x, label)| call_baseline(black_box(x), label)),
            &mut || labeled_samples.clone().for_each(|(x, label)| call_newp(black_box(x), label)),
        ]);
        print!(" {}, **{:.1}×** |", time.per_item(samples.len()), time.speedup_over(baseline_time));
    };

    print!("| {name} |");
    for &x in samples {
        assert_eq!(
            baseline.classify::<CURRENT_WEIGHTS>(x),
            call_with_sample!(net, x, |x| net.classify_one(x))
        );
    }
    print_cell(&mut |x, _| _ = black_box(baseline.classify::<CURRENT_WEIGHTS>(x)), &mut |x, _| {
        _ = black_box(call_with_sample!(net, x, |x| net.classify_one(x)))
    });
    print_cell(&mut |x, _| black_box(&mut baseline).compute_net_inputs::<CURRENT_WEIGHTS>(x), &mut |x, _| {
        call_with_sample!(net, x, |x| net.net_input_one(x, black_box(&mut outputs)))
    });
    print_cell(&mut |x, _| black_box(&mut baseline).compute_probabilities(x), &mut |x, _| {
        call_with_sample!(net, x, |x| net.probabilities_one(x, black_box(&mut outputs)))
    });

    for (x, label) in labeled_samples.clone() {
        baseline.learn_class(x, label);
        call_with_sample!(net, x, |x| online.learn_class(x, label));
        assert_eq!(
            baseline.classify::<AVERAGED_WEIGHTS>(x),
            call_with_sample!(net, x, |x| online.classify_one(x))
        );
    }
    print_cell(&mut |x, _| _ = black_box(baseline.classify::<AVERAGED_WEIGHTS>(x)), &mut |x, _| {
        _ = black_box(call_with_sample!(net, x, |x| online.classify_one(x)))
    });
    print_cell(&mut |x, label| black_box(&mut baseline).learn_class(x, label), &mut |x, label| {
        _ = call_with_sample!(net, x, |x| online.learn_class(x, label))
    });
    let add_class_time =
        measure(|| call_with_sample!(net, samples[0], |x| online.clone().add_class(x, None)));
    println!(" {add_class_time} | {} |", measure(|| net.to_source(Language::C, "net")));
}

/// The source of a model's hidden layer.
#[derive(Clone, Copy)]
enum HiddenLayer {
    None,
    /// `Cascade::new`, with this many neurons.
    Random(usize),
    /// `Fit::cascade`, with this many neurons.
    Fitted(usize),
}

fn benchmark_dense(input_count: usize, hidden: HiddenLayer, class_count: usize) {
    let Problem { p, t } = generate_problem(Shape::new(input_count, 2000, class_count));
    let labels: Vec<_> = newp::vec2ind(&t).into_iter().flatten().collect();
    let indices: Vec<_> = (0..input_count).collect();
    let samples: Vec<_> = p.as_slice().chunks(input_count).map(|x| (&indices[..], x)).take(1000).collect();
    let mut perceptron = create_net(input_count, class_count, 2);
    let (constructor, cascade) = match hidden {
        HiddenLayer::None => {
            perceptron.train(&p, &t).unwrap();
            return benchmark_model(
                &format!("{input_count} → {class_count}"),
                perceptron,
                None,
                &samples,
                &labels,
            );
        }
        HiddenLayer::Random(size) => {
            ("new", Cascade::new(perceptron.ranges(), size, class_count, &mut newp::rng(0)))
        }
        HiddenLayer::Fitted(size) => ("fit", Fit::new().hidden(size).cascade(&p, &labels)),
    };
    let mut cascade = cascade.unwrap();
    let hidden_count = cascade.hidden().neurons();
    cascade.set_scaler(None).unwrap();
    cascade.output = create_net(hidden_count, class_count, 2);
    cascade.train(&p, &t).unwrap();
    let name = format!("{input_count} → {hidden_count} → {class_count}, from `{constructor}`");
    benchmark_model(&name, cascade.clone(), Some(cascade.hidden()), &samples, &labels);
}

fn benchmark_sparse(input_count: usize, nonzero_count: usize, class_count: usize) {
    let Problem { p, t } = generate_problem(Shape::new(nonzero_count, 1000, class_count));
    let labels: Vec<_> = newp::vec2ind(&t).into_iter().flatten().collect();
    // Each sample has one nonzero value in each block of inputs, so its indices are ascending.
    let block_size = input_count / nonzero_count;
    let indices = p.map_with_location(|block, _, value| {
        block * block_size + (value.abs() * block_size as f64) as usize % block_size
    });
    let samples: Vec<_> =
        indices.as_slice().chunks(nonzero_count).zip(p.as_slice().chunks(nonzero_count)).collect();
    let name = format!("{nonzero_count} of {input_count} → {class_count}");
    benchmark_model(&name, create_net(input_count, class_count, 1), None, &samples, &labels);
}

fn main() {
    println!("Each cell has the time per call, its spread, and the speedup over the plain loop.\n");
    println!(
        "| net | `classify_one` | `net_input_one` | `probabilities_one` | `Online::classify_one` | `learn_class` | `add_class` | `to_source` |"
    );
    println!("| --- |{}", " ---: |".repeat(7));
    for (input_count, class_count) in [(4, 3), (64, 10), (784, 10)] {
        benchmark_dense(input_count, HiddenLayer::None, class_count);
    }
    benchmark_sparse(1000, 10, 2);
    benchmark_sparse(200_000, 40, 20);
    for (input_count, hidden_count) in [(4, 100), (30, 2048), (784, 4000), (2000, 16_384)] {
        benchmark_dense(input_count, HiddenLayer::Random(hidden_count), 2);
        benchmark_dense(input_count, HiddenLayer::Fitted(hidden_count), 2);
        benchmark_dense(input_count, HiddenLayer::Random(hidden_count), 200);
    }
}
