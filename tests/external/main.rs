//! Tests that need other programs or files. They run only with `--ignored`, as in .ci/run.
//!
//! `NEWP_MAT_FILES` is a directory of files that MATLAB saved. `NEWP_PYTHON` is a Python interpreter with SciPy,
//! ONNX and ONNX Runtime. `NEWP_TABLE_FILES` is a directory of public tables.

mod interop;
mod matlab;
#[cfg(feature = "onnx")]
mod onnx;
#[cfg(unix)]
mod process_failures;
#[cfg(feature = "excel")]
mod tables;

use std::process::Command;

/// Runs `command`, asserts that it succeeds, and returns its standard output.
#[track_caller]
fn capture_stdout(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Creates the command that runs a script in tests/scripts.
fn create_python_command(script: &str) -> Command {
    let mut command = Command::new(std::env::var_os("NEWP_PYTHON").unwrap_or("python3".into()));
    command.arg(format!("tests/scripts/{script}"));
    command
}
