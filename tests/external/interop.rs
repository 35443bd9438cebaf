//! Octave and SciPy read this crate's files, compute the nets' outputs, and save files that it reads back.

use std::process::Command;

use newp::mat::{MatFile, MatWriter};
use newp::nalgebra_sparse::CscMatrix;
use newp::{Cascade, Perceptron, TrainFcn};

/// Runs `program` with an input path and an output path, and checks the file that it writes.
fn assert_round_trip(program: &mut Command, class_names: [&str; 3]) {
    let rng = &mut newp::rng(1);
    // The samples are large enough for the writer to store some blocks without compression.
    let p = rng.rand(600, 30);
    let t = newp::ind2vec(&[0, 1, 2].repeat(10), 3).unwrap();
    let mut net = Perceptron::from_data(&p, &t).unwrap();
    net.class_names = class_names.map(String::from).into();
    net.train_fcn = TrainFcn::Trainr { seed: 4 };
    net.train_param.average = true;
    let mut cascade = Cascade::new(net.ranges(), 50, 3, rng).unwrap();
    cascade.train(&p, &t).unwrap();
    let tr = net.train(&p, &t).unwrap();
    let sparse = CscMatrix::from(&t);

    let directory = tempfile::tempdir().unwrap();
    let input_path = directory.path().join("input.mat");
    let output_path = directory.path().join("output.mat");
    let writer = MatWriter::new().perceptron("net", &net).unwrap().cascade("cascade", &cascade).unwrap();
    writer
        .matrix("P", &p)
        .unwrap()
        .matrix("T", &sparse)
        .unwrap()
        .record("tr", &tr)
        .unwrap()
        .save(&input_path)
        .unwrap();
    assert_eq!(
        crate::capture_stdout(program.arg(&input_path).arg(&output_path)).lines().collect::<Vec<_>>(),
        class_names
    );

    let file = MatFile::open(output_path).unwrap();
    assert_eq!(file.matrix("A").unwrap(), net.sim(&p).unwrap());
    assert_eq!(file.matrix("A2").unwrap(), cascade.sim(&p).unwrap());
    assert_eq!((file.matrix("P").unwrap(), file.sparse("T").unwrap()), (p, sparse));
    assert_eq!(file.matrix("tr.perf").unwrap().as_slice(), tr.perf);
    assert_eq!((file.perceptron("net").unwrap(), file.cascade("cascade").unwrap()), (net, cascade));
}

#[test]
#[ignore = "needs Octave"]
fn files_round_trip_through_octave() {
    assert_round_trip(
        Command::new("octave-cli").args(["--norc", "tests/scripts/exchange.m"]),
        ["plain", "größe 尺寸", "🌸"],
    );
}

#[test]
#[ignore = "needs SciPy"]
fn files_round_trip_through_scipy() {
    assert_round_trip(
        crate::create_python_command("exchange.py").env("PYTHONUTF8", "1"),
        ["plain", "größe 尺寸", "🌸"],
    );
}

#[test]
#[ignore = "needs Octave"]
fn sparse_logical_matrices_from_octave_are_read() {
    let directory = tempfile::tempdir().unwrap();
    let script = "a = sparse(true(2, 2)); b = sparse(logical([1 0 1; 0 0 1])); c = sparse(false(2, 3)); d = a(1); save -v7 x.mat";
    crate::capture_stdout(
        Command::new("octave-cli").args(["--norc", "--eval", script]).current_dir(&directory),
    );
    let file = MatFile::open(directory.path().join("x.mat")).unwrap();
    let values = ["a", "b", "c", "d"].map(|name| file.matrix(name).unwrap().as_slice().to_vec());
    assert_eq!(values, [vec![1.0; 4], vec![1., 0., 0., 0., 1., 1.], vec![0.0; 6], vec![1.0]]);
}
