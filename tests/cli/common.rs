//! A temporary directory to run the binary in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use newp::{Table, TableClassifier};
use serde_json::Value;

/// The files that every directory starts with.
const INITIAL_FILES: [&str; 6] = [
    "examples/data/iris.csv",
    "examples/data/patternnet.mat",
    "examples/data/penguins.csv",
    "tests/fixtures/feedforward.mat",
    "tests/fixtures/fruit.xlsx",
    "tests/fixtures/workspace.mat",
];

/// The model in `penguins.mat`.
pub static PENGUINS: LazyLock<TableClassifier> = LazyLock::new(|| {
    TableClassifier::fit(&Table::read_csv("examples/data/penguins.csv").unwrap(), "species").unwrap()
});

pub struct Directory(tempfile::TempDir);

pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Directory {
    pub fn new() -> Self {
        let directory = Self(tempfile::tempdir().unwrap());
        for source in INITIAL_FILES.map(Path::new) {
            fs::copy(source, directory.0.path().join(source.file_name().unwrap())).unwrap();
        }
        PENGUINS.save(directory.join("penguins.mat")).unwrap();
        directory
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.join(name)).unwrap()
    }

    /// Saves a perceptron with one neuron, whose output is the sum of its inputs, as `sum.mat`.
    pub fn save_linear_net(&self, input_count: usize) {
        let weights = newp::nalgebra::DMatrix::from_element(1, input_count, 1.0);
        let mut net = newp::Perceptron::from_weights(&weights, &newp::str2num("0").unwrap()).unwrap();
        net.transfer_fcn = newp::TransferFcn::Purelin;
        net.save(self.join("sum.mat")).unwrap();
    }

    /// `arguments` are separated by spaces.
    pub fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_newp"));
        command.args(arguments.split(' ')).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        run_command(&mut self.create_command(arguments))
    }

    #[track_caller]
    pub fn run_json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).stdout).unwrap()
    }

    /// Asserts that the command fails without a panic, and that its message has `expected` and no Rust name.
    #[track_caller]
    pub fn assert_error(&self, arguments: &str, expected: &str) {
        let output = self.create_command(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments}: {}: {message}", output.status);
        assert!(message.starts_with("error: ") && message.contains(expected), "{arguments}: {message}");
        let rust_names =
            ["::", "(true)", "(false)", "(\"", "MatFile", "with_kind", "date_format", "missing_values"];
        assert!(!rust_names.iter().any(|name| message.contains(name)), "{arguments}: {message}");
    }
}

#[track_caller]
pub fn run_command(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{command:?}: {stderr}");
    Output { stdout: String::from_utf8(output.stdout).unwrap(), stderr }
}

impl Output {
    pub fn get_header(&self) -> &str {
        self.stdout.lines().next().unwrap()
    }

    /// Returns one column of the CSV output, without its header.
    pub fn parse_column(&self, index: usize) -> Vec<String> {
        let mut reader = csv::Reader::from_reader(self.stdout.as_bytes());
        reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
    }

    /// Returns the numbers in the columns from `first_index`, row by row.
    pub fn parse_numbers(&self, first_index: usize) -> Vec<f64> {
        let cells = self.stdout.lines().skip(1).flat_map(|line| line.split(',').skip(first_index));
        cells.map(|cell| if cell.is_empty() { f64::NAN } else { cell.parse().unwrap() }).collect()
    }
}
