//! `newp export`.

use newp::Network;
use newp::export::Language;

use crate::common::{Directory, PENGUINS};

#[test]
fn each_format_equals_that_of_the_library() {
    let directory = Directory::new();
    let net = Network::load("examples/data/patternnet.mat").unwrap();
    assert_eq!(
        directory.run("export patternnet.mat --format c").stdout,
        net.to_source(Language::C, "net").unwrap()
    );
    directory.run("export patternnet.mat --format rust --name iris --output iris.rs");
    assert_eq!(directory.read("iris.rs"), net.to_source(Language::Rust, "iris").unwrap());
    directory.run("export patternnet.mat --format onnx --output iris.onnx");
    assert_eq!(std::fs::read(directory.join("iris.onnx")).unwrap(), net.to_onnx().unwrap());
    directory.assert_error("export patternnet.mat --format c --name int", "--name: invalid function name");
}

#[test]
fn table_model_requires_net_only() {
    let directory = Directory::new();
    directory.assert_error("export penguins.mat --format c", "--net-only");
    let expected = PENGUINS.cascade().unwrap().to_source(Language::C, "net").unwrap();
    assert!(directory.run("export penguins.mat --format c --net-only").stdout == expected);
}
