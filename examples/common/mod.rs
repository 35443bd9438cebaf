//! Paths and a progress bar that the examples share.

// Each example uses only some of these items.
#![allow(dead_code)]

pub mod fashion_mnist;
pub mod glyphs;

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use newp::Fit;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints an error with `Display`, and returns the exit code. Returning the error from `main` would use `Debug`.
pub fn report_result(result: Result) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Returns the path of a file in examples/data.
pub fn get_data_path(file_name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data").join(file_name)
}

/// Creates the directory target/examples, then prints and returns the path of `file_name` in it.
pub fn prepare_output(file_name: &str) -> Result<PathBuf> {
    let output_directory = Path::new("target/examples");
    std::fs::create_dir_all(output_directory)?;
    let path = output_directory.join(file_name);
    writeln!(std::io::stdout(), "writing {}", path.display())?;
    Ok(path)
}

/// Creates a `Fit` that shows a progress bar if standard error is a terminal.
pub fn create_fit_with_progress(message: &'static str) -> Result<Fit<'static>> {
    let style = ProgressStyle::with_template("{msg} {bar:40} {percent}%")?;
    let bar =
        ProgressBar::new(1000).with_style(style).with_message(message).with_finish(ProgressFinish::AndClear);
    Ok(Fit::new().on_progress(move |fraction| {
        bar.set_position((1000.0 * fraction) as u64);
        ControlFlow::Continue(())
    }))
}
