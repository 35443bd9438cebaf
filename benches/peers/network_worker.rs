//! Verifies and times `Network` on a file that networks.py writes, and prints the result as JSON.
//!
//! The file has the samples `P`, and a `net` with a `tansig` layer and a `purelin` layer.

#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code)]
#[path = "../../src/kernel/reference.rs"]
mod reference;

use std::hint::black_box;

use common::timer::measure;
use newp::mat::MatFile;
use newp::nalgebra::DMatrix;
use newp::{Perceptron, TransferFcn};
use serde_json::json;

fn main() {
    let Some(path) = std::env::args().nth(1) else {
        return eprintln!("run benches/peers/run.sh networks instead");
    };
    let file = MatFile::open(path).unwrap();
    let net = file.network("net").unwrap();
    let p = file.matrix("P").unwrap();
    let outputs = net.sim(&p).unwrap();
    assert!(outputs == compute_reference_outputs(&file, &p), "sim differs from the reference loop");

    let mut a = vec![0.0; net.outputs()];
    let x = &p.as_slice()[..net.inputs()];
    let mut sim_one = || net.sim_one(black_box(x), &mut a).unwrap();
    let allocation_count = allocation_counter::measure(&mut sim_one).count_total;
    let single_timing = measure(sim_one);
    assert!(a == outputs.column(0).as_slice(), "sim_one differs from sim");
    let timing = measure(|| net.sim(&p).unwrap());
    let result = json!({
        "seconds": timing.min,
        "spread": timing.spread(),
        "single_seconds": single_timing.min,
        "allocation_count": allocation_count,
        "sum": outputs.sum(),
    });
    println!("{result}");
}

fn compute_reference_outputs(file: &MatFile, p: &DMatrix<f64>) -> DMatrix<f64> {
    let read = |field: &str| file.matrix(&format!("net.{field}"));
    let mut values = p.clone();
    if let Ok(gains) = read("inputs{1}.processSettings{1}.gain") {
        let offsets = read("inputs{1}.processSettings{1}.xoffset").unwrap();
        values = p.map_with_location(|row, _, value| (value - offsets[row]) * gains[row] - 1.0);
    }
    for (weights, biases, transfer_fcn) in
        [("IW{1}", "b{1}", TransferFcn::Tansig), ("LW{2,1}", "b{2}", TransferFcn::Purelin)]
    {
        let layer = Perceptron::from_weights(&read(weights).unwrap(), &read(biases).unwrap()).unwrap();
        let weights = reference::collect_weights(&layer);
        let outputs = values.column_iter().flat_map(|x| {
            let sample = x.iter().copied().enumerate().collect();
            reference::compute_outputs(
                transfer_fcn,
                &reference::compute_net_inputs(&weights, &sample).unwrap(),
            )
        });
        values = DMatrix::from_iterator(layer.neurons(), p.ncols(), outputs);
    }
    values
}
