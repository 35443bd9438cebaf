//! Computations whose results are pinned bit for bit. This file imports no other test module, because
//! tests/wasm includes it.

use newp::nalgebra::DMatrix;
use newp::{Cascade, Fit, LearnFcn, Perceptron, Samples, TrainFcn, TransferFcn};

/// The expected result of [`compute_training_digest`] on [`load_repeated_digits`].
pub const TRAINING: u64 = 18_000_435_610_738_007_379;

/// The expected result of [`compute_smooth_digest`] on [`load_digits`].
pub const SMOOTH: u64 = 12_836_396_932_405_434_194;

/// The expected result of [`compute_fit_digest`] on [`load_digits`]. It changes with the algorithm of `fit`.
pub const FIT: u64 = 5_720_200_079_609_733_764;

/// The expected result of [`compute_linear_digest`] on [`load_digits`].
pub const LINEAR: u64 = 10_200_774_898_089_449_772;

/// A sample matrix, and the label of each column.
pub type LabeledData = (DMatrix<f64>, Vec<usize>);

/// Returns the matrix `[iw b]` in row-major order.
pub fn flatten_parameters(net: &Perceptron) -> Vec<f64> {
    let mut parameters = Vec::new();
    for neuron in 0..net.neurons() {
        parameters.extend(net.iw().row(neuron).iter());
        parameters.push(net.b()[neuron]);
    }
    parameters
}

/// Parses unquoted CSV text whose last column is the class name. Classes are numbered in order of first
/// occurrence.
pub fn parse_csv(text: &str) -> LabeledData {
    let mut values = Vec::new();
    let mut labels = Vec::new();
    let mut class_names = Vec::new();
    for (inputs, class_name) in text.lines().skip(1).map(|line| line.rsplit_once(',').unwrap()) {
        values.extend(inputs.split(',').map(|cell| cell.parse::<f64>().unwrap()));
        if !class_names.contains(&class_name) {
            class_names.push(class_name);
        }
        labels.push(class_names.iter().position(|&name| name == class_name).unwrap());
    }
    (DMatrix::from_vec(values.len() / labels.len(), labels.len(), values), labels)
}

pub fn load_digits() -> LabeledData {
    parse_csv(include_str!("../../examples/data/digits.csv"))
}

/// Repeats the digits until there are enough samples for several threads, and scales them by 0.1 so that
/// sums have rounding errors.
pub fn load_repeated_digits() -> LabeledData {
    let (p, labels) = load_digits();
    let columns: Vec<_> = (0..labels.len()).cycle().take(9000).collect();
    (p.select_columns(&columns) * 0.1, columns.iter().map(|&column| labels[column]).collect())
}

/// Hashes the performance, weights, outputs and net inputs of both models under each training function.
pub fn compute_training_digest(p: &impl Samples, labels: &[usize]) -> u64 {
    let mut results = Vec::new();
    for (neuron_count, train_fcn) in
        [(10, TrainFcn::Trainr { seed: 2 }), (10, TrainFcn::Trainb), (1, TrainFcn::Trainc)]
    {
        let ranges = newp::minmax(p).unwrap();
        let mut cascade = Cascade::new(&ranges, 150, neuron_count, &mut newp::rng(1)).unwrap();
        let mut net = Perceptron::new_p(&[[0.0, 1.0]; 64], neuron_count).unwrap();
        for layer in [&mut net, &mut cascade.output] {
            layer.train_fcn = train_fcn;
            layer.train_param.epochs = 3;
            layer.train_param.average = train_fcn != TrainFcn::Trainb;
        }
        let t = net.targets(&labels.iter().map(|label| label % net.classes()).collect::<Vec<_>>()).unwrap();
        results.extend(net.train(p, &t).unwrap().perf);
        results.extend(cascade.train(p, &t).unwrap().perf);
        results.extend(flatten_parameters(&net));
        results.extend(flatten_parameters(&cascade.output));
        for outputs in [net.sim(p), net.net_input(p), cascade.sim(p), cascade.net_input(p)] {
            results.extend(outputs.unwrap().iter());
        }
    }
    hash_values(&results)
}

/// Hashes the performance and outputs of a net under each smooth transfer function.
pub fn compute_smooth_digest(p: &impl Samples, labels: &[usize]) -> u64 {
    let mut results = Vec::new();
    for transfer_fcn in [TransferFcn::Purelin, TransferFcn::Logsig, TransferFcn::Tansig] {
        let mut net =
            Perceptron::new_p(&[[0.0, 1.0]; 64], 10).unwrap().with_learn_fcn(LearnFcn::Learnwh { lr: 1e-4 });
        net.transfer_fcn = transfer_fcn;
        net.train_param.epochs = 2;
        results.extend(net.train(p, &net.targets(labels).unwrap()).unwrap().perf);
        results.extend(net.sim(p).unwrap().iter());
    }
    hash_values(&results)
}

/// Hashes the probabilities of both fitted models.
pub fn compute_fit_digest(p: &impl Samples, labels: &[usize]) -> u64 {
    let net = Fit::new().balanced().perceptron(p, labels).unwrap();
    let cascade = Fit::new().seed(3).hidden(200).cascade(p, labels).unwrap();
    hash_values(
        &[net.probabilities(p).unwrap().as_slice(), cascade.probabilities(p).unwrap().as_slice()].concat(),
    )
}

/// Hashes the least squares layer and the maximum learning rate.
pub fn compute_linear_digest(p: &impl Samples, labels: &[usize]) -> u64 {
    let mut results =
        flatten_parameters(&Perceptron::new_lind(p, &newp::ind2vec(labels, 10).unwrap()).unwrap());
    results.push(newp::maxlinlr_with_bias(p).unwrap());
    hash_values(&results)
}

#[cfg(feature = "mat")]
pub mod network {
    use newp::Network;
    use newp::mat::MatFile;
    use newp::nalgebra::DMatrix;

    /// The expected result of [`compute_network_digest`].
    pub const NETWORK: u64 = 12_517_762_580_138_859_961;

    pub const FEEDFORWARD_NETS: &[u8] = include_bytes!("../fixtures/feedforward.mat");

    /// A net, samples for it, and the outputs that NumPy computed.
    pub struct NetworkCase {
        pub name: String,
        pub net: Network,
        pub p: DMatrix<f64>,
        pub expected: DMatrix<f64>,
    }

    pub fn open_feedforward_nets() -> MatFile {
        MatFile::from_bytes(FEEDFORWARD_NETS).unwrap()
    }

    /// Loads nets that cover every transfer function, processing function and kind of connection.
    pub fn load_network_cases() -> Vec<NetworkCase> {
        let file = open_feedforward_nets();
        let load_case = |name| NetworkCase {
            net: file.network(&format!("valid.{name}.net")).unwrap(),
            p: file.matrix(&format!("valid.{name}.p")).unwrap(),
            expected: file.matrix(&format!("valid.{name}.y")).unwrap(),
            name,
        };
        file.fields("valid").unwrap().into_iter().map(load_case).collect()
    }

    /// Hashes the outputs of each case, for enough samples to use several threads, at a wide range of scales.
    pub fn compute_network_digest() -> u64 {
        let mut results = Vec::new();
        for NetworkCase { net, p, .. } in load_network_cases() {
            let scale_value = |row, column| p[(row, column % p.ncols())] * (column * column) as f64 * 1e-5;
            let p = DMatrix::from_fn(p.nrows(), 9001, scale_value);
            results.extend(net.sim(&p).unwrap().iter());
            let mut a = vec![0.0; net.outputs()];
            net.sim_one(p.column(300).as_slice(), &mut a).unwrap();
            results.extend(a);
        }
        super::hash_values(&results)
    }
}

pub fn hash_values(values: &[f64]) -> u64 {
    values.iter().fold(0, |hash: u64, value| {
        (hash.rotate_left(7) ^ value.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}
