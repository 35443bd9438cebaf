//! Reading arbitrary bytes as a MAT-file must not panic, and a net that loads must round-trip or simulate.

#![no_main]

use newp::Perceptron;
use newp::export::Language;
use newp::mat::MatFile;
use newp::nalgebra::DMatrix;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(model) = newp::TableClassifier::from_bytes(bytes) {
        let _ = model.to_string();
        let _ = model.predict_row(model.columns().iter().map(|&(name, _)| (name, "1")));
    }
    let Ok(file) = MatFile::from_bytes(bytes) else { return };
    for path in file.find_nets().unwrap_or_default().iter().take(3) {
        if let Ok(net) = file.network(path) {
            check_network(&net);
        }
    }
    for name in file.names().into_iter().take(3) {
        let _ = file.matrix(name);
        let _ = file.sparse(name);
        let _ = file.texts(name);
        let _ = file.text(name);
        let _ = file.fields(name);
        let _ = file.cascade(name);
        for path_suffix in ["{2}", "{1,2}.x", "(2).x", ".IW{1}"] {
            let _ = file.matrix(&format!("{name}{path_suffix}"));
        }
        if let Ok(net) = file.perceptron(name) {
            assert_eq!(Perceptron::from_bytes(&net.to_bytes().unwrap()).unwrap(), net);
        }
    }
});

/// Checks that a batch and a single sample give the same result, and that printing and exporting do not panic.
fn check_network(net: &newp::Network) {
    let _ = net.to_string();
    if net.inputs() > 10_000 {
        return;
    }
    let p = DMatrix::from_element(net.inputs(), 8, 0.5);
    let mut a = DMatrix::zeros(net.outputs(), 1);
    let single = net.sim_one(p.column(0).as_slice(), a.as_mut_slice()).ok().map(|()| a.map(f64::to_bits));
    assert_eq!(net.sim(&p).ok().map(|outputs| outputs.columns(3, 1).map(f64::to_bits)), single);
    let _ = net.to_source(Language::C, "net");
    let _ = net.to_onnx();
}
