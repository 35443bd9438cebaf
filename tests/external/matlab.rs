//! Files that MATLAB itself saved. They belong to their authors, and are not in this repository.

mod networks;

use std::assert_matches;
use std::path::PathBuf;

use newp::approx::assert_relative_eq;
use newp::mat::{MatFile, ValueType};
use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, MatError, Perceptron, PerformFcn, TrainRecord, dividerand, init};

pub fn resolve_path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("NEWP_MAT_FILES").expect("NEWP_MAT_FILES is not set")).join(name)
}

fn open_workspace(name: &str) -> MatFile {
    MatFile::open(resolve_path(&format!("real/{name}.mat"))).unwrap()
}

/// Reads a vector of 1-based indices, and converts them to 0-based.
fn read_indices(file: &MatFile, indices: &str) -> Vec<usize> {
    file.matrix(indices).unwrap().iter().map(|&index| index as usize - 1).collect()
}

fn to_bits<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u64> {
    values.into_iter().map(|value| value.to_bits()).collect()
}

/// Loads a net with its settings, and resets its weights and biases to zero.
fn load_untrained_net(file: &MatFile, name: &str) -> Perceptron {
    let mut net = file.perceptron(name).unwrap();
    net.init(init::zeros, init::zeros, &mut newp::rng(0)).unwrap();
    net
}

/// Trains `net` on the saved split, and asserts that its weights and performance match MATLAB's bit for bit.
fn replay_training(
    file: &MatFile,
    mut net: Perceptron,
    p_name: &str,
    t_name: &str,
) -> (PerformFcn, TrainRecord) {
    let select_subset = |indices| {
        [p_name, t_name].map(|name| file.matrix(name).unwrap().select_columns(&read_indices(file, indices)))
    };
    let [p, t] = select_subset("tr.trainInd");
    let [val_p, val_t] = select_subset("tr.valInd");
    let tr = net.train_with(&p, &t).validation(&val_p, &val_t).run().unwrap();
    assert_eq!(to_bits(net.iw().iter()), to_bits(&file.matrix("net.IW{1,1}").unwrap()));
    assert_eq!(to_bits(net.b().iter()), to_bits(&file.matrix("net.b{1}").unwrap()));
    assert_eq!(to_bits(&tr.perf), to_bits(&file.matrix("tr.perf").unwrap()));
    assert_eq!(to_bits(&tr.vperf), to_bits(&file.matrix("tr.vperf").unwrap()));
    (net.perform_fcn, tr)
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn training_from_zero_weights_matches_matlab() {
    for (name, p, t, expected) in [
        ("ocr_zero_start", "X_train", "y_train", (PerformFcn::Sse, 6)),
        ("ocr_many_nets", "P", "trainTarget", (PerformFcn::Mae, 15)),
    ] {
        let file = open_workspace(name);
        let (perform_fcn, tr) = replay_training(&file, load_untrained_net(&file, "net"), p, t);
        assert_eq!((perform_fcn, tr.epochs), expected);
    }
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn random_initialization_split_and_training_match_matlab() {
    let file = open_workspace("ocr_random_start");
    let mut rng = newp::rng(0);
    // Skip the random numbers that MATLAB drew before it initialized this net.
    rng.rand(55_690, 1);
    let w = rng.rand(10, 256);
    let b = rng.rand(10, 1);
    assert_eq!((&w, &b), (&file.matrix("W").unwrap(), &file.matrix("b").unwrap()));
    let split = dividerand(750, 0.8, 0.1, 0.1, &mut rng).unwrap();
    assert_eq!(
        [split.train, split.val, split.test],
        ["tr.trainInd", "tr.valInd", "tr.testInd"].map(|set| read_indices(&file, set))
    );

    let mut net = load_untrained_net(&file, "net");
    net.set_iw(&w).and_then(|()| net.set_b(&b)).unwrap();
    let (perform_fcn, tr) = replay_training(&file, net, "matrizFinal1", "targetFinal");
    assert_eq!((perform_fcn, tr.epochs), (PerformFcn::Sse, 20));
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn smooth_layers_match_matlab_within_rounding() {
    for name in ["ocr_purelin", "ocr_logsig"] {
        let file = open_workspace(name);
        let train_indices = read_indices(&file, "tr.trainInd");
        let [p, t] = ["matrizFinal1", "targetFinal"]
            .map(|name| file.matrix(name).unwrap().select_columns(&train_indices));
        let mut net = file.perceptron("net").unwrap();
        let perf = file.matrix("tr.perf").unwrap();
        assert_relative_eq!(
            net.perform(&t, &net.sim(&p).unwrap()).unwrap(),
            perf[perf.len() - 1],
            max_relative = 1e-12
        );

        net.set_iw(&file.matrix("W").unwrap()).and(net.set_b(&file.matrix("b").unwrap())).unwrap();
        net.train_param.epochs = 3;
        if name == "ocr_purelin" {
            // This crate does not implement the toolbox's `learngd`.
            assert_matches!(net.train(&p, &t), Err(Error::UnsupportedFunction { setting: "learn_fcn", name, .. }) if name == "learngd");
            continue;
        }
        assert_relative_eq!(net.train(&p, &t).unwrap().perf[..], perf.as_slice()[..4], max_relative = 1e-8);
    }
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn labels_are_read_from_a_cell_array() {
    let species = open_workspace("iris_text_labels").texts("species").unwrap();
    assert_eq!((species.len(), species[149].as_str()), (150, "virginica"));
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn saved_nets_reproduce_their_saved_outputs() {
    let file = open_workspace("seven_segment");
    for (name, p, t, a) in [("net1", "p", "t", "out1"), ("net3", "out1", "display", "out2")] {
        let [p, t, a] = [p, t, a].map(|name| file.matrix(name).unwrap());
        let mut net = load_untrained_net(&file, name);
        net.train(&p, &t).unwrap();
        assert_eq!(
            (net.train_param.epochs, net.sim(&p).unwrap(), net),
            (20, a, file.perceptron(name).unwrap())
        );
    }

    let gate = Perceptron::load(resolve_path("real/or_gate.mat")).unwrap();
    assert_eq!((gate.iw().into_owned(), gate.b()[0]), (dmatrix![1., 1.], -1.0));

    let file = open_workspace("opaque_settings");
    let net = Perceptron::load(resolve_path("real/opaque_settings.mat")).unwrap();
    assert_eq!(net.train_param, Default::default());
    assert_eq!(
        net.sim(&file.matrix("train{1}").unwrap()).unwrap(),
        file.matrix("Perceptron_outputs{1}").unwrap()
    );
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn rands_with_the_default_seed_matches_matlab() {
    let file = open_workspace("rands_start");
    let mut net = file.perceptron("net").unwrap();
    net.init(init::rands, init::rands, &mut newp::rng(0)).unwrap();
    assert_eq!(net.b(), file.matrix("net.revert.b{1}").unwrap());
    assert_eq!(net.iw(), file.matrix("net.revert.IW{1}").unwrap());
}

#[test]
#[ignore = "needs NEWP_MAT_FILES"]
fn unusable_files_give_specific_errors() {
    let load_net = |name| Perceptron::load(resolve_path(&format!("real/{name}.mat")));
    let mut net = open_workspace("ocr_many_nets").perceptron("AMlogsig").unwrap();
    assert_matches!(
        net.adapt(&DMatrix::<f64>::zeros(256, 1), &DMatrix::<f64>::zeros(10, 1)),
        Err(Error::UnsupportedFunction { setting: "learn_fcn", name, .. }) if name == "traingd"
    );
    assert_matches!(
        load_net("ocr_many_nets"),
        Err(Error::Mat(MatError::MultipleNets { names, .. }))
            if names == ["AMhardlim", "AMlogsig", "AMpurelin", "CLhardlim", "net"]
    );
    assert_matches!(
        load_net("wrong_bias_shape"),
        Err(Error::ShapeMismatch { argument: "b", expected: (10, 1), actual: (10, 500), .. })
    );
    assert_matches!(load_net("header_only"), Err(Error::Mat(MatError::NoNet)));

    // These two files store one sample per row.
    let x = open_workspace("rows_x").matrix("x").unwrap();
    let t = open_workspace("rows_t").matrix("t").unwrap();
    assert_matches!(
        Perceptron::from_data(&x, &t).unwrap().train(&x, &t),
        Err(Error::SampleTargetMismatch { p_shape: (100, 2), t_shape: (100, 1), .. })
    );
}

#[test]
#[ignore = "needs NEWP_MAT_FILES and SciPy"]
fn every_variable_matches_scipy() {
    let files = ["format", "real"]
        .iter()
        .flat_map(|directory| resolve_path(directory).read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    let listing = crate::capture_stdout(crate::create_python_command("list_variables.py").args(files));
    assert!(listing.lines().count() > 100);
    for line in listing.lines() {
        let [path, name, expected] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        match MatFile::open(path).and_then(|file| file.matrix(name)) {
            Err(Error::Mat(MatError::UnsupportedFormat { format, .. })) => {
                assert_eq!(format!("FileFormat::{format:?}"), expected, "{line}");
            }
            Err(Error::Mat(MatError::TypeMismatch { actual, .. })) => {
                // SciPy does not distinguish a char array with one row from one with several.
                let actual = if actual == ValueType::CharMatrix { ValueType::Text } else { actual };
                assert_eq!(format!("ValueType::{actual:?}"), expected, "{line}");
            }
            result => {
                let numbers: Vec<f64> =
                    expected.split(' ').map(|number| number.parse().expect(line)).collect();
                let expected =
                    DMatrix::from_column_slice(numbers[0] as usize, numbers[1] as usize, &numbers[2..]);
                assert_eq!(result.expect(line), expected);
            }
        }
    }
}
