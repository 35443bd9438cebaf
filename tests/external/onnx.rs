//! `to_onnx`: the ONNX checker accepts each model, and ONNX Runtime computes the crate's results.

use std::assert_matches;
use std::path::PathBuf;

use newp::approx::relative_eq;
use newp::mat::{MatFile, MatWriter};
use newp::nalgebra::{DMatrix, dmatrix};
use newp::{
    Cascade, Column, CsvReader, Dataset, Error, Model, Network, Perceptron, TableClassifier, TransferFcn,
    init,
};
use tempfile::TempDir;

const TOLERANCE: f64 = 1e-9;

/// The expected value of one output of a model, with one column per sample.
struct ExpectedOutput {
    name: &'static str,
    values: DMatrix<f64>,
}

impl ExpectedOutput {
    /// Calls `compute` on each sample. A sample that it rejects has NaN.
    fn from_function(
        name: &'static str,
        row_count: usize,
        p: &DMatrix<f64>,
        compute: impl Fn(&[f64], &mut [f64]) -> newp::Result<()>,
    ) -> Self {
        let mut values = DMatrix::zeros(row_count, p.ncols());
        for (x, y) in p.as_slice().chunks(p.nrows()).zip(values.as_mut_slice().chunks_mut(row_count)) {
            if compute(x, y).is_err() {
                y.fill(f64::NAN);
            }
        }
        Self { name, values }
    }

    fn from_classifier(p: &DMatrix<f64>, classify: impl Fn(&[f64]) -> newp::Result<usize>) -> Self {
        let compute_class = |column| classify(p.column(column).as_slice()).map_or(-1.0, |class| class as f64);
        Self { name: "class", values: DMatrix::from_fn(1, p.ncols(), |_, column| compute_class(column)) }
    }
}

/// Models to run in one Python process, each in its own directory.
struct Suite {
    root: TempDir,
    cases: Vec<(PathBuf, Vec<ExpectedOutput>)>,
}

impl Suite {
    fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), cases: Vec::new() }
    }

    /// Returns the directory of the case.
    fn add_case(
        &mut self,
        name: &str,
        model: &[u8],
        p: &DMatrix<f64>,
        outputs: Vec<ExpectedOutput>,
    ) -> PathBuf {
        let directory = self.root.path().join(name);
        std::fs::create_dir(&directory).unwrap();
        std::fs::write(directory.join("model.onnx"), model).unwrap();
        MatWriter::new().matrix("p", p).unwrap().save(directory.join("samples.mat")).unwrap();
        self.cases.push((directory.clone(), outputs));
        directory
    }

    fn add_model(&mut self, name: &str, net: &impl Model, p: &DMatrix<f64>) -> PathBuf {
        let is_calibrated = net.probabilities(p).is_ok();
        let p = &append_invalid_samples(p);
        let mut outputs = vec![
            ExpectedOutput::from_function("outputs", net.output_layer().neurons(), p, |x, y| {
                net.sim_one(x, y)
            }),
            ExpectedOutput::from_classifier(p, |x| net.classify_one(x)),
        ];
        if is_calibrated {
            let compute = |x: &[f64], y: &mut [f64]| net.probabilities_one(x, y);
            outputs.push(ExpectedOutput::from_function("probabilities", net.classes(), p, compute));
        }
        self.add_case(name, &net.to_onnx().unwrap(), p, outputs)
    }

    fn add_network(&mut self, name: &str, net: &Network, p: &DMatrix<f64>) {
        let p = &append_invalid_samples(p);
        let outputs = vec![
            ExpectedOutput::from_function("outputs", net.outputs(), p, |x, y| net.sim_one(x, y)),
            ExpectedOutput::from_classifier(p, |x| net.classify_one(x)),
        ];
        self.add_case(name, &net.to_onnx().unwrap(), p, outputs);
    }

    fn assert_runtime_agrees(&self) {
        assert!(!self.cases.is_empty());
        let directories = self.cases.iter().map(|(directory, _)| directory);
        crate::capture_stdout(crate::create_python_command("run_onnx.py").args(directories));
        for (directory, outputs) in &self.cases {
            let results = MatFile::open(directory.join("results.mat")).unwrap();
            assert_eq!(results.names().len(), 2 * outputs.len(), "{directory:?}");
            for ExpectedOutput { name, values } in outputs {
                for variable in [name.to_string(), format!("{name}_single")] {
                    let actual = results.matrix(&variable).unwrap();
                    assert_eq!(actual.shape(), values.shape(), "{directory:?}: {variable}");
                    for (index, (&actual, &expected)) in actual.iter().zip(values).enumerate() {
                        assert!(
                            actual.is_nan() && expected.is_nan()
                                || relative_eq!(
                                    actual,
                                    expected,
                                    epsilon = TOLERANCE,
                                    max_relative = TOLERANCE
                                ),
                            "{directory:?}: {variable} of sample {} is {actual}, not {expected}",
                            index / values.nrows()
                        );
                    }
                }
            }
        }
    }
}

/// Appends copies of the first sample in which one of the first inputs is not finite.
fn append_invalid_samples(p: &DMatrix<f64>) -> DMatrix<f64> {
    let mut values = p.as_slice().to_vec();
    for input in 0..p.nrows().min(9) {
        for invalid in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            values.extend((0..p.nrows()).map(|row| if row == input { invalid } else { p[row] }));
        }
    }
    DMatrix::from_vec(p.nrows(), values.len() / p.nrows(), values)
}

/// Returns each sample of `p` at each of `scales`.
fn scale_samples(p: &DMatrix<f64>, scales: &[f64]) -> DMatrix<f64> {
    let values = scales.iter().flat_map(|scale| p.iter().map(move |value| scale * value));
    DMatrix::from_iterator(p.nrows(), p.ncols() * scales.len(), values)
}

fn create_random_net(input_count: usize, neuron_count: usize) -> Perceptron {
    let mut net = Perceptron::new_p(&vec![[0.0, 1.0]; input_count], neuron_count).unwrap();
    net.init(init::rands, init::rands, &mut newp::rng(1)).unwrap();
    net
}

#[test]
#[ignore = "needs ONNX Runtime"]
fn perceptrons_match_with_every_transfer_function_and_scaler() {
    use TransferFcn::{Compet, Hardlim, Hardlims, Logsig, Purelin, Tansig};

    // The rows are skewed, discrete and constant, so their robust scalers have different numbers of segments.
    let mut p = newp::rng(2).rand(5, 200).map(|value| (8.0 * value).exp() - 50.0);
    p.row_mut(1).apply(|value| *value = value.signum());
    p.row_mut(2).fill(3.0);
    let samples = scale_samples(&p, &[1.0, -30.0, 1e-3]);
    let labels = Vec::from_fn(p.ncols(), |column| usize::from(p[(0, column)] > 0.0));
    let scalers = [None, newp::mapminmax(&p).ok(), newp::mapstd(&p).ok(), newp::maprobust(&p).ok()];
    assert_eq!(scalers.iter().flatten().count(), 3);

    let mut suite = Suite::new();
    for transfer_fcn in [Hardlim, Hardlims, Compet, Purelin, Logsig, Tansig] {
        for neuron_count in [1, 3].into_iter().filter(|&count| count > 1 || transfer_fcn != Compet) {
            for (index, scaler) in scalers.iter().enumerate() {
                let mut net = create_random_net(5, neuron_count);
                net.transfer_fcn = transfer_fcn;
                net.set_scaler(scaler.clone()).unwrap();
                if index > 1 {
                    net.calibrate(&p, &labels).unwrap();
                }
                suite.add_model(&format!("{transfer_fcn:?}_{neuron_count}_{index}"), &net, &samples);
            }
        }
    }
    suite.assert_runtime_agrees();
}

#[test]
#[ignore = "needs ONNX Runtime"]
fn ties_overflow_and_names_match() {
    let mut suite = Suite::new();
    // Sums of small integers are exact in any order.
    let weights = dmatrix![1., 0.; 0., 2.; 0., 2.; 1., 0.];
    let mut net = Perceptron::from_weights(&weights, &DMatrix::<f64>::zeros(4, 1)).unwrap();
    let p = dmatrix![0., 2., 1., -1., 3., 0.; 0., 1., 1., -1., 1., f64::MAX];
    assert_matches!(net.sim(&p), Err(Error::Overflow { .. }));
    suite.add_model("hardlim", &net, &p);
    net.transfer_fcn = TransferFcn::Compet;
    net.class_names = ["a \"b\" \\", "größe 尺寸", "two\nlines\0", ""].map(String::from).into();
    net.input_names = ["x", "🌸"].map(String::from).into();
    let directory = suite.add_model("compet", &net, &p);

    // The second input overflows in the scaler, and has no weight in the sparse layer.
    let mut hidden = Perceptron::from_weights(&dmatrix![1., 0.; 0., 0.], &dmatrix![0.; -1.]).unwrap();
    hidden.set_scaler(Some(newp::Scaler::new(&[[0.0, 2.0], [0.0, 0.5]]).unwrap())).unwrap();
    suite.add_model("cascade", &Cascade::from_layers(hidden, create_random_net(2, 3)).unwrap(), &p);

    suite.assert_runtime_agrees();
    for (file, expected) in [("class_names.json", net.class_names), ("input_names.json", net.input_names)] {
        let json = std::fs::read(directory.join(file)).unwrap();
        assert_eq!(serde_json::from_slice::<Vec<String>>(&json).unwrap(), expected);
    }
}

#[test]
#[ignore = "needs ONNX Runtime"]
fn cascades_match_and_stay_sparse() {
    let mut suite = Suite::new();
    let Dataset { p, labels, .. } = Dataset::read_csv("examples/data/digits.csv", Column::Last).unwrap();
    suite.add_model("fitted_perceptron", &Perceptron::fit(&p, &labels).unwrap(), &p);
    let fitted = Cascade::fit(&p, &labels).unwrap();
    let dense_size = fitted.hidden().neurons() * fitted.inputs() * size_of::<f64>();
    assert!(fitted.to_onnx().unwrap().len() < dense_size / 2);
    suite.add_model("fitted_cascade", &fitted, &p);

    for (name, density) in [("dense", 1.0), ("sparse", 0.1), ("zero", 0.0)] {
        let mut rng = newp::rng(3);
        let weights = rng.rand(50, 64).zip_map(&rng.rand(50, 64), |a, b| (a - 0.5) * f64::from(b < density));
        let mut hidden = Perceptron::from_weights(&weights, &rng.rand(50, 1).add_scalar(-0.5)).unwrap();
        hidden.transfer_fcn = TransferFcn::Hardlims;
        let mut output = create_random_net(50, 1);
        output.transfer_fcn = TransferFcn::Purelin;
        suite.add_model(name, &Cascade::from_layers(hidden, output).unwrap(), &p.columns(0, 100).into());
    }
    suite.assert_runtime_agrees();
}

#[test]
#[ignore = "needs ONNX Runtime"]
fn table_model_net_matches_on_encoded_rows() {
    let mut suite = Suite::new();
    // A table with only text gives a `Perceptron`.
    for (file, has_header, label) in [("penguins.csv", true, "island"), ("messages.tsv", false, "column 1")] {
        let table = CsvReader::new().header(has_header).read_table(format!("examples/data/{file}")).unwrap();
        let model = TableClassifier::fit(&table, label).unwrap();
        let p = model.encode(&table).unwrap();
        let net = model.cascade().map_or_else(|| model.perceptron().unwrap().to_onnx(), Cascade::to_onnx);
        let probabilities = model.probabilities(&table).unwrap();
        let find_class = |label| model.class_names().iter().position(|name| name == label).unwrap();
        let classes: Vec<_> = model.predict(&table).unwrap().into_iter().map(find_class).collect();
        let outputs = vec![
            ExpectedOutput {
                name: "outputs",
                values: newp::ind2vec(&classes, probabilities.nrows()).unwrap(),
            },
            ExpectedOutput {
                name: "class",
                values: DMatrix::from_fn(1, p.ncols(), |_, row| classes[row] as f64),
            },
            ExpectedOutput { name: "probabilities", values: probabilities },
        ];
        suite.add_case(file, &net.unwrap(), &p, outputs);
    }
    suite.assert_runtime_agrees();
}

/// The fixture has every transfer function, processing function and kind of connection.
#[test]
#[ignore = "needs ONNX Runtime"]
fn networks_match() {
    let file = MatFile::open("tests/fixtures/feedforward.mat").unwrap();
    let mut suite = Suite::new();
    for name in file.fields("valid").unwrap() {
        let p = scale_samples(&file.matrix(&format!("valid.{name}.p")).unwrap(), &[1.0, 0.1, 30.0, 700.0]);
        suite.add_network(&name, &file.network(&format!("valid.{name}.net")).unwrap(), &p);
    }
    suite.assert_runtime_agrees();
}

mod matlab {
    use super::*;
    use crate::matlab::resolve_path;

    #[test]
    #[ignore = "needs ONNX Runtime and NEWP_MAT_FILES"]
    fn saved_nets_match() {
        let mut suite = Suite::new();
        for name in [
            "fitnet_workspace",
            "nested_in_struct",
            "newff_version_6",
            "no_processing",
            "patternnet",
            "removed_output_row",
            "three_layers",
        ] {
            let net = Network::load(resolve_path(&format!("networks/{name}.mat"))).unwrap();
            suite.add_network(
                name,
                &net,
                &newp::load_ascii(resolve_path(&format!("networks/{name}.p.txt"))).unwrap(),
            );
        }
        let net = Network::load(resolve_path("networks/many_input_ports.mat")).unwrap();
        suite.add_network("many_input_ports", &net, &newp::rng(0).rand(net.inputs(), 50));
        for name in ["ocr_logsig", "ocr_purelin", "or_gate", "rands_start", "seven_segment"] {
            let file = MatFile::open(resolve_path(&format!("real/{name}.mat"))).unwrap();
            let net = file.perceptron(&file.find_nets().unwrap()[0]).unwrap();
            suite.add_model(name, &net, &newp::rng(0).rand(net.inputs(), 50));
        }
        suite.assert_runtime_agrees();
    }
}

#[test]
#[ignore = "needs 2 GiB of memory"]
fn model_of_2_gib_is_rejected() {
    // The first net has 2 GiB of parameters. The second has 8 bytes less, and exceeds the limit with its graph.
    for (input_count, neuron_count) in [(16_383, 16_384), (16_384, 16_383)] {
        let net = Perceptron::new_p(&vec![[0.0, 1.0]; input_count], neuron_count).unwrap();
        assert_matches!(
            net.to_onnx().map(|bytes| bytes.len()),
            Err(Error::LimitExceeded { actual, limit: 0x7fff_ffff, .. }) if actual >= 1 << 31
        );
    }
}
