//! `newp export`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use newp::Error;
use newp::batch::SavedModel;
use newp::export::Language;

use crate::failure::{Result, fail, name_flag};
use crate::input::ModelArguments;
use crate::output::{check_outputs, write_output};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// The format to write
    #[arg(long)]
    format: Format,
    /// The name of the function, in C or Rust
    #[arg(long, default_value = "net")]
    name: String,
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Export the net of a table model, which takes encoded columns, without its encoders
    #[arg(long)]
    net_only: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    C,
    Rust,
    Onnx,
}

pub fn run(arguments: &Arguments) -> Result {
    let output = arguments.output.as_deref();
    check_outputs(&[&arguments.model.path], &[("--output", output)])?;
    let model = arguments.model.load()?;
    if matches!(model, SavedModel::Table(_)) && !arguments.net_only {
        return fail(
            "the encoders of a table model cannot be exported: for a net that takes raw numbers, fit with --numeric; \
             for the net that takes encoded columns, add --net-only",
        );
    }
    let bytes = match arguments.format {
        Format::C => model.to_source(Language::C, &arguments.name).map(String::into_bytes),
        Format::Rust => model.to_source(Language::Rust, &arguments.name).map(String::into_bytes),
        Format::Onnx if output.is_none() && std::io::stdout().is_terminal() => {
            return fail("ONNX is a binary format: name a file with --output, or redirect standard output");
        }
        Format::Onnx => model.to_onnx(),
    };
    let bytes = bytes.map_err(|error| match error {
        Error::Export(_) => name_flag("--name")(error),
        error => error.into(),
    })?;
    write_output(output, |output| Ok(output.write_all(&bytes)?))
}
