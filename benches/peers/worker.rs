//! Times newp on the files that compare.py writes, and prints the result as JSON.
//!
//! ```text
//! worker OPERATION PREFIX INPUTS SAMPLES CLASSES EPOCHS dense|sparse RULE checked|unchecked
//! ```
//!
//! The operation is `train`, `sim`, `classify`, `scan` (read the samples once per epoch) or `converges`.
//! `checked` verifies the results against the reference implementation.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../../src/kernel/reference.rs"]
mod reference;

use std::hint::black_box;

use common::timer::{measure, to_json};
use newp::nalgebra::DMatrix;
use newp::nalgebra_sparse::CscMatrix;
use newp::{Perceptron, Samples, TrainFcn, TransferFcn};
use serde_json::{Value, json};

struct Job<'a> {
    operation: &'a str,
    untrained: Perceptron,
    labels: Vec<usize>,
    verifies_results: bool,
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [operation, prefix, inputs, samples, classes, epochs, storage, rule, verification] = &arguments[..]
    else {
        return eprintln!("run benches/peers/run.sh instead");
    };
    let [input_count, sample_count, class_count, epochs] =
        [inputs, samples, classes, epochs].map(|argument| argument.parse().unwrap());

    let neuron_count = if class_count == 2 && rule != "compet" { 1 } else { class_count };
    let mut untrained = common::create_net(input_count, neuron_count, epochs);
    match rule.as_str() {
        "shuffled" => untrained.train_fcn = TrainFcn::Trainr { seed: 0 },
        "averaged" => untrained.train_param.average = true,
        "margin" => untrained.train_param.margin = Some(1.0),
        "compet" => untrained.transfer_fcn = TransferFcn::Compet,
        _ => {}
    }
    let labels = read_array(prefix, "labels");
    let values = read_array::<f64>(prefix, "values");
    let job = Job { operation, untrained, labels, verifies_results: verification == "checked" };

    let result = if operation == "scan" {
        to_json(measure(|| (0..epochs).for_each(|_| _ = black_box(scan_values(&values)))))
    } else if storage == "sparse" {
        let offsets = read_array(prefix, "offsets");
        let rows = read_array(prefix, "rows");
        let p = CscMatrix::try_from_csc_data(input_count, sample_count, offsets, rows, values).unwrap();
        job.run(&p, &|q| {
            p.col(q).row_indices().iter().copied().zip(p.col(q).values().iter().copied()).collect()
        })
    } else {
        let p = DMatrix::from_vec(input_count, sample_count, values);
        job.run(&p, &|q| p.column(q).iter().copied().enumerate().collect())
    };
    println!("{result}");
}

fn read_array<T: bytemuck::Pod>(prefix: &str, extension: &str) -> Vec<T> {
    bytemuck::pod_collect_to_vec(&std::fs::read(format!("{prefix}.{extension}")).unwrap())
}

/// Reads every value, at the memory bandwidth of one core.
fn scan_values(values: &[f64]) -> u64 {
    fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
        black_box(values).iter().fold(0, |checksum, value| checksum ^ value.to_bits())
    })
}

impl Job<'_> {
    /// Returns the timing of the operation or, for `converges`, whether the error reaches 0 before the last epoch.
    fn run(&self, p: &impl Samples, get_sample: &dyn Fn(usize) -> reference::Sample) -> Value {
        let t = self.untrained.targets(&self.labels).unwrap();
        let mut net = self.untrained.clone();
        let record = net.train(p, &t).unwrap();
        if self.operation == "converges" {
            return json!({ "converges": record.perf[..record.epochs].contains(&0.0) });
        }
        if self.operation == "train" {
            if self.verifies_results {
                let set = reference::LabeledSet { sample: get_sample, targets: t.as_slice(), weights: None };
                let expected = reference::train(&self.untrained, &set, None).unwrap();
                assert!(expected.weights == reference::collect_weights(&net) && expected.perf == record.perf);
            }
            return to_json(measure(|| self.untrained.clone().train(p, &t).unwrap()));
        }
        if self.verifies_results {
            verify_inference(&net, p, get_sample);
        }
        to_json(match self.operation {
            "sim" => measure(|| net.sim(p).unwrap()),
            _ => measure(|| net.classify(p).unwrap()),
        })
    }
}

/// Asserts that `sim` and `classify` match the reference implementation.
fn verify_inference(net: &Perceptron, p: &impl Samples, get_sample: &dyn Fn(usize) -> reference::Sample) {
    let outputs = net.sim(p).unwrap();
    let weights = reference::collect_weights(net);
    for (q, class) in net.classify(p).unwrap().into_iter().enumerate() {
        let net_inputs = reference::compute_net_inputs(&weights, &get_sample(q)).unwrap();
        assert_eq!(outputs.column(q).as_slice(), reference::compute_outputs(net.transfer_fcn, &net_inputs));
        let expected =
            if net.neurons() == 1 { outputs[q] as usize } else { reference::find_argmax(&net_inputs, None) };
        assert_eq!(class, expected);
    }
}
