//! Exports a fitted net as a MAT-file, ONNX, C source, and `no_std` Rust source.

mod common;

use newp::export::Language;
use newp::{Column, Dataset, Fit};

fn main() -> common::Result {
    let digits = Dataset::read_csv(common::get_data_path("digits.csv"), Column::Last)?;
    let mut net = Fit::new().hidden(512).cascade(&digits.p, &digits.labels)?;
    net.output.class_names = digits.class_names;

    net.save(common::prepare_output("digits.mat")?)?;
    std::fs::write(common::prepare_output("digits.onnx")?, net.to_onnx()?)?;
    std::fs::write(common::prepare_output("digits.c")?, net.to_source(Language::C, "digit")?)?;
    std::fs::write(common::prepare_output("digits.rs")?, net.to_source(Language::Rust, "digit")?)?;
    Ok(())
}
