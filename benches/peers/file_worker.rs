//! Times newp's file input and output for files.py, and prints the results as JSON.
//!
//! ```text
//! file_worker read FILE.mat|FILE.csv|FILE.txt
//! file_worker save perceptron WEIGHTS.mat MODEL.mat
//! file_worker save cascade|table DATA.csv MODEL.mat
//! ```
//!
//! `save` builds a model from the matrices `W` and `b`, or fits one to the column `label`. It then times saving, loading
//! and exporting that model.

#[path = "../common/mod.rs"]
mod common;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use common::timer::{Timing, measure, to_json};
use newp::export::Language;
use newp::mat::MatFile;
use newp::{Cascade, Column, Dataset, Model, Perceptron, Table, TableClassifier};
use serde_json::{Value, json};

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["read", path] => measure_file_read(path),
        ["save", "table", data_path, model_path] => measure_table_model(data_path, model_path),
        ["save", "cascade", data_path, model_path] => {
            let data = Dataset::read_csv(data_path, "label").unwrap();
            let net = Cascade::fit(&data.p, &data.labels).unwrap();
            measure_net(&net, &[net.hidden(), &net.output], model_path)
        }
        ["save", "perceptron", weights_path, model_path] => {
            let file = MatFile::open(weights_path).unwrap();
            let net =
                Perceptron::from_weights(&file.matrix("W").unwrap(), &file.matrix("b").unwrap()).unwrap();
            measure_net(&net, &[&net], model_path)
        }
        _ => return eprintln!("run benches/peers/run.sh files instead"),
    };
    println!("{result}");
}

/// Returns the timing, the peak memory as a multiple of the result's size, and the sum of the values.
fn measure_file_read(path: &str) -> Value {
    let read_file = || match Path::new(path).extension().unwrap().to_str() {
        Some("mat") => (MatFile::open(path).unwrap().matrix("P").unwrap(), Vec::new()),
        Some("txt") => (newp::load_ascii(path).unwrap(), Vec::new()),
        _ => Dataset::read_csv(path, Column::Last).map(|data| (data.p, data.labels)).unwrap(),
    };
    let ((p, labels), peak_bytes) = common::measure_peak_memory(read_file);
    let mut result = to_json(measure(read_file));
    result["memory_ratio"] = json!(peak_bytes / (8 * (p.len() + labels.len())) as f64);
    result["sum"] = json!(p.sum());
    result
}

fn measure_table_model(data_path: &str, path: &str) -> Value {
    let model = TableClassifier::fit(&Table::read_csv(data_path).unwrap(), "label").unwrap();
    let save_timing = measure(|| model.save(path).unwrap());
    assert!(TableClassifier::load(path).unwrap() == model);
    json!({
        "save": to_json(save_timing),
        "write": to_json(measure_plain_write(path)),
        "load": to_json(measure(|| TableClassifier::load(path).unwrap())),
    })
}

/// The baseline of `to_source` formats the nonzero weights of `layers`. That of `to_onnx` copies its result.
fn measure_net<M: Model + PartialEq>(net: &M, layers: &[&Perceptron], path: &str) -> Value {
    let save_timing = measure(|| net.save(path).unwrap());
    assert!(M::load(path).unwrap() == *net);
    let mut weights = Vec::new();
    for layer in layers {
        weights.extend(layer.iw().iter().chain(&layer.b()).filter(|&&weight| weight != 0.0));
    }
    let format_weights = || {
        let mut text = String::new();
        weights.iter().for_each(|weight: &f64| write!(text, " {weight:?},").unwrap());
        text
    };
    let onnx = net.to_onnx().unwrap();
    json!({
        "save": to_json(save_timing),
        "write": to_json(measure_plain_write(path)),
        "load": to_json(measure(|| M::load(path).unwrap())),
        "to_source": to_json(measure(|| net.to_source(Language::C, "net").unwrap())),
        "format": to_json(measure(format_weights)),
        "to_onnx": to_json(measure(|| net.to_onnx().unwrap())),
        "copy": to_json(measure(|| onnx.clone())),
    })
}

/// Rewrites the file at `path` with its own bytes. Like `save`, it waits until they are on the disk.
fn measure_plain_write(path: &str) -> Timing {
    let bytes = std::fs::read(path).unwrap();
    measure(|| {
        let mut file = std::fs::File::create(path).unwrap();
        file.write_all(&bytes).unwrap();
        file.sync_all().unwrap();
    })
}
