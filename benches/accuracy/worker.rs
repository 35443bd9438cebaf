//! Fits newp for the accuracy comparison: `worker Cascade|Perceptron|TableClassifier|TableCalls DIRECTORY INPUTS`.
//!
//! models.py writes the `train`, `test` and `labels` files in the directory. This program writes the test set's
//! `probabilities` there, and prints the times and the peak memory of the process as JSON. `TableCalls` is a
//! `TableClassifier` whose other methods are timed too.

#[path = "../common/mod.rs"]
mod common;

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Read;
use std::path::Path;

use common::timer::{Timing, measure};
use newp::nalgebra::DMatrix;
use newp::nalgebra_sparse::CscMatrix;
use newp::{Cascade, Fit, Perceptron, Samples, Table, TableClassifier};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Evaluation {
    fit_timing: Timing,
    /// The seconds for each other call that was timed.
    call_seconds: Vec<(&'static str, f64)>,
    /// The class probabilities of the test set, with a column for each sample.
    probabilities: DMatrix<f64>,
}

fn main() -> Result<()> {
    let [_, model_name, directory, input_count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: worker Cascade|Perceptron|TableClassifier|TableCalls DIRECTORY INPUTS".into());
    };
    let directory = Path::new(directory);
    let input_count = input_count.parse()?;
    let labels = read_array(&directory.join("labels"))?;
    let train_stem = directory.join("train");
    let test_stem = directory.join("test");
    let Evaluation { fit_timing, call_seconds, probabilities } = if model_name.starts_with("Table") {
        evaluate_table_classifier(model_name, directory, &labels)?
    } else if directory.join("train.rows").exists() {
        evaluate_net(
            model_name,
            &read_sparse(&train_stem, input_count)?,
            &labels,
            &read_sparse(&test_stem, input_count)?,
        )?
    } else {
        evaluate_net(
            model_name,
            &read_dense(&train_stem, input_count)?,
            &labels,
            &read_dense(&test_stem, input_count)?,
        )?
    };
    fs::write(directory.join("probabilities"), bytemuck::cast_slice(probabilities.as_slice()))?;

    let peak_bytes = common::read_peak_memory().ok_or("cannot read VmHWM from /proc/self/status")?;
    let result = serde_json::json!({ "seconds": fit_timing.min, "spread": fit_timing.spread(), "peak_bytes": peak_bytes, "call_seconds": call_seconds });
    println!("{result}");
    Ok(())
}

/// Times `fit`, and returns the model of its last round.
fn measure_fit<M>(fit: impl Fn() -> newp::Result<M>) -> Result<(M, Timing)> {
    let mut result = None;
    let timing = measure(|| {
        // Drops the previous model first, so that it does not count toward the peak memory.
        result = None;
        result = Some(fit());
    });
    Ok((result.expect("`measure` runs at least one round")?, timing))
}

fn evaluate_net<P: Samples>(model_name: &str, p: &P, labels: &[usize], test_p: &P) -> Result<Evaluation> {
    if model_name == "Cascade" {
        let (net, fit_timing) = measure_fit(|| Cascade::fit(p, labels))?;
        Ok(Evaluation { fit_timing, call_seconds: Vec::new(), probabilities: net.probabilities(test_p)? })
    } else {
        let (net, fit_timing) = measure_fit(|| Perceptron::fit(p, labels))?;
        Ok(Evaluation { fit_timing, call_seconds: Vec::new(), probabilities: net.probabilities(test_p)? })
    }
}

/// The fitting time includes reading the CSV file.
fn evaluate_table_classifier(model_name: &str, directory: &Path, labels: &[usize]) -> Result<Evaluation> {
    let read_train = || {
        Table::read_csv(directory.join("train.csv"))?.with_text("label", labels.iter().map(usize::to_string))
    };
    let (model, fit_timing) = measure_fit(|| TableClassifier::fit(&read_train()?, "label"))?;

    // Reorders the rows from the model's class order to label order.
    let test = Table::read_csv(directory.join("test.csv"))?;
    let model_probabilities = model.probabilities(&test)?;
    let class_count = labels.iter().max().map_or(0, |max_label| max_label + 1);
    let mut probabilities = DMatrix::zeros(class_count, model_probabilities.ncols());
    for (class_name, row) in model.class_names().iter().zip(model_probabilities.row_iter()) {
        probabilities.set_row(class_name.parse()?, &row);
    }
    let call_seconds =
        if model_name == "TableCalls" { measure_calls(&model, &read_train()?, &test)? } else { Vec::new() };
    Ok(Evaluation { fit_timing, call_seconds, probabilities })
}

/// Times the calls that `measure_peer_calls` in models.py does.
fn measure_calls(model: &TableClassifier, train: &Table, test: &Table) -> Result<Vec<(&'static str, f64)>> {
    let names = test.names();
    let columns = names.iter().map(|name| test.text(name)).collect::<newp::Result<Vec<_>>>()?;
    // As in a request, the cells of a row are adjacent in memory.
    let join_cells =
        |row: usize| Vec::from_iter(columns.iter().map(|column| column[row].unwrap_or(""))).join("\0");
    let lines = Vec::from_fn(test.rows().min(200), join_cells);
    let rows = Vec::from_iter(lines.iter().map(|line| Vec::from_iter(line.split('\0'))));
    let single = measure(|| {
        for cells in &rows {
            black_box(model.predict_row(names.iter().zip(cells)).expect("the batch had no error"));
        }
    });
    let batch = measure(|| model.probabilities(test));
    let mut updated = model.clone();
    let update = measure(|| updated.update(train).expect("the fit had no error"));
    let folds = measure(|| Fit::new().cross_validate(train, "label", 5).expect("the fit had no error"));
    Ok(vec![
        ("cross-validation", folds.min),
        ("update, per row", update.per_item(train.rows()).min),
        ("batch, per row", batch.per_item(test.rows()).min),
        ("single row", single.per_item(rows.len()).min),
    ])
}

fn read_array<T: bytemuck::Pod>(path: &Path) -> Result<Vec<T>> {
    let mut values = bytemuck::zeroed_vec(fs::metadata(path)?.len() as usize / size_of::<T>());
    File::open(path)?.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}

fn read_dense(stem: &Path, input_count: usize) -> Result<DMatrix<f64>> {
    let values = read_array(&stem.with_extension("values"))?;
    Ok(DMatrix::from_vec(input_count, values.len() / input_count, values))
}

fn read_sparse(stem: &Path, input_count: usize) -> Result<CscMatrix<f64>> {
    let offsets = read_array(&stem.with_extension("offsets"))?;
    let rows = read_array(&stem.with_extension("rows"))?;
    let values = read_array(&stem.with_extension("values"))?;
    Ok(CscMatrix::try_from_csc_data(input_count, offsets.len() - 1, offsets, rows, values)?)
}
