//! The `newp` command: argument parsing and printing. docs/cli.md is its manual.

#![forbid(unsafe_code)]

mod evaluate;
mod export;
mod failure;
mod fit;
mod input;
mod inspect;
mod messages;
mod output;
mod predict;
mod report;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::Failure;

/// Fits classifiers to tables, and runs the nets that newp or MATLAB saved
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Fit a classifier to a table, and save it
    Fit(fit::Arguments),
    /// Print a prediction for each row of a table, as CSV
    Predict(predict::Arguments),
    /// Compare a model's predictions with a table's labels
    Evaluate(evaluate::Arguments),
    /// Describe a model, a MATLAB workspace or a table
    Inspect(inspect::Arguments),
    /// Write a net as C, Rust or ONNX
    Export(export::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Fit(arguments) => fit::run(&arguments),
        Command::Predict(arguments) => predict::run(&arguments),
        Command::Evaluate(arguments) => evaluate::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
    };
    match result {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Message(message)) => {
            output::print_diagnostic(format_args!("error: {message}"));
            ExitCode::FAILURE
        }
    }
}
