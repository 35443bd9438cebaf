//! Data sets and nets that several tests share.

use std::time::Duration;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Cascade, Confusion, LearnFcn, Perceptron, PerformFcn, Scaler, TrainFcn, TransferFcn, init};

use crate::digests::parse_csv;
pub use crate::digests::{LabeledData, flatten_parameters, load_digits};

/// The four input combinations of a two-input logic gate.
pub fn gate_inputs() -> DMatrix<f64> {
    dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.]
}

pub fn and_targets() -> DMatrix<f64> {
    dmatrix![0., 0., 0., 1.]
}

pub fn xor_targets() -> DMatrix<f64> {
    dmatrix![0., 1., 1., 0.]
}

/// Creates a net with zero weights and input ranges of `[0, 1]`.
pub fn create_net(input_count: usize, neuron_count: usize) -> Perceptron {
    Perceptron::new_p(&vec![[0.0, 1.0]; input_count], neuron_count).unwrap()
}

/// Creates a net with the weights `iw` and the same `bias` for every neuron.
pub fn create_net_with(iw: DMatrix<f64>, bias: f64) -> Perceptron {
    let mut net = create_net(iw.ncols(), iw.nrows());
    net.set_iw(&iw).unwrap();
    net.set_b(&DMatrix::from_element(iw.nrows(), 1, bias)).unwrap();
    net
}

/// Creates a net with one linear neuron, which the Widrow-Hoff rule trains at the learning rate `lr`.
pub fn create_linear_net(input_count: usize, lr: f64) -> Perceptron {
    let mut net = create_net(input_count, 1).with_learn_fcn(LearnFcn::Learnwh { lr });
    net.transfer_fcn = TransferFcn::Purelin;
    net.perform_fcn = PerformFcn::Mse;
    net
}

pub fn load_iris() -> LabeledData {
    parse_csv(include_str!("../../examples/data/iris.csv"))
}

/// Returns the samples and labels at the indices `columns`.
pub fn select_samples(p: &DMatrix<f64>, labels: &[usize], columns: &[usize]) -> LabeledData {
    (p.select_columns(columns), columns.iter().map(|&column| labels[column]).collect())
}

pub fn compute_accuracy(true_labels: &[usize], predictions: &[usize]) -> f64 {
    Confusion::new(true_labels, predictions).unwrap().accuracy()
}

/// Runs `task` in a new rayon pool.
pub fn run_with_threads<T: Send>(thread_count: usize, task: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap().install(task)
}

/// Loads a result of another library in row-major order. tests/scripts/make_fixtures.py generates them.
pub fn load_peer_result(name: &str) -> Vec<f64> {
    let results: serde_json::Value = serde_json::from_str(include_str!("../fixtures/peers.json")).unwrap();
    let rows = results[name].as_array().unwrap().iter();
    rows.flat_map(|row| row.as_str().unwrap().split(' ')).map(|value| value.parse().unwrap()).collect()
}

/// Creates a net in which no field has its default value. The format_1 fixtures contain this net, so it
/// must not change.
pub fn create_customized_net() -> Perceptron {
    let mut net =
        Perceptron::new_p(&[[0.0, 0.0], [f64::NEG_INFINITY, f64::INFINITY], [-0.1, 1e300]], 2).unwrap();
    net.init(init::rands, init::randsmall, &mut newp::rng(3)).unwrap();
    net.transfer_fcn = TransferFcn::Compet;
    net.learn_fcn = LearnFcn::Learnpn;
    net.train_fcn = TrainFcn::Trainr { seed: u32::MAX };
    net.perform_fcn = PerformFcn::Sse;
    net.input_names = ["plain", "größe 尺寸", "🌸 'quoted'"].map(String::from).into();
    net.class_names = ["", "two\nlines"].map(String::from).into();
    net.train_param.epochs = 3;
    net.train_param.goal = f64::NEG_INFINITY;
    net.train_param.average = true;
    net.train_param.margin = Some(0.1);
    net.train(&newp::rng(4).rand(3, 2), &newp::ind2vec(&[0, 1], 2).unwrap()).unwrap();
    net.train_param.show = Some(7);
    net.train_param.max_fail = Some(6);
    net.train_param.keep_best = true;
    net.train_param.time = Some(Duration::from_millis(1500));
    net
}

/// Creates a cascade with non-default settings, whose output layer is [`create_customized_net`].
#[allow(dead_code)] // Only the tests of the `mat` and `serde` features call it.
pub fn create_customized_cascade() -> Cascade {
    let mut hidden = Perceptron::new_p(&[[-5.0, 5.0]; 2], 3).unwrap().with_learn_fcn(LearnFcn::Learnpn);
    hidden.init(init::randnr, init::rands, &mut newp::rng(5)).unwrap();
    hidden.transfer_fcn = TransferFcn::Hardlims;
    hidden.train_fcn = TrainFcn::Trainb;
    hidden.train_param.epochs = 11;
    hidden.input_names = ["x", "y"].map(String::from).into();
    hidden.class_names = ["a", "b", "c"].map(String::from).into();
    let scaler = Scaler::new(&[[0.1, 7.0], [3.0, 3.0]]).unwrap().zero_constant_rows();
    hidden.set_scaler(Some(scaler)).unwrap();
    Cascade::from_layers(hidden, create_customized_net()).unwrap()
}
