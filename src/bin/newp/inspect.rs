//! `newp inspect`.

use std::path::{Path, PathBuf};

use clap::Args;
use newp::CsvReader;
use newp::batch::SavedModel;
use newp::mat::{MatFile, ValueType};

use crate::failure::{Result, name_file};
use crate::input::{ReaderArguments, has_mat_extension, load_model, read_table};
use crate::messages::{format_error, format_table_error};
use crate::output::{check_outputs, print_line};

#[derive(Args)]
pub struct Arguments {
    /// A model, a MATLAB workspace or a table, or - for a table on standard input
    file: PathBuf,
    /// Describe only this net of a workspace
    #[arg(long, value_name = "VARIABLE")]
    net: Option<String>,
    #[command(flatten)]
    reader: ReaderArguments,
}

pub fn run(arguments: &Arguments) -> Result {
    let path = &arguments.file;
    check_outputs(&[path], &[])?;
    if let Some(variable) = &arguments.net {
        return print_line(load_model(path, Some(variable)).map_err(name_file(path))?);
    }
    // A model may be saved under any name. A pipe can be read only once, so it is a table.
    if has_mat_extension(path) || path.is_file() && MatFile::open(path).is_ok() {
        return describe_workspace(path, &MatFile::open(path).map_err(name_file(path))?);
    }
    describe_table(path, &arguments.reader.create_reader())
}

fn describe_table(path: &Path, reader: &CsvReader) -> Result {
    let table = read_table(path, reader)?;
    print_line(format_args!("{} rows, {} columns", table.rows(), table.names().len()))?;
    for (name, kind) in table.names().into_iter().zip(table.infer_kinds()) {
        match kind {
            Ok((kind, reason)) => print_line(format_args!("  {name}: {kind} ({reason})"))?,
            Err(error) => {
                print_line(format_args!("  {name}: cannot be read: {}", format_table_error(&error)))?
            }
        }
    }
    Ok(())
}

fn describe_workspace(path: &Path, file: &MatFile) -> Result {
    let nets = file.find_nets().map_err(name_file(path))?;
    if nets.len() == 1 {
        match SavedModel::load(path) {
            Ok(model @ SavedModel::Table(_)) => return print_line(model),
            model if file.names() == nets => return print_line(model.map_err(name_file(path))?),
            _ => {}
        }
    }
    print_line(format_args!("{} variable(s), {} net(s)", file.names().len(), nets.len()))?;
    for name in file.names().into_iter().filter(|name| !nets.iter().any(|net| net == name)) {
        match file.describe(name) {
            Ok((value_type @ (ValueType::Multidimensional | ValueType::Opaque), _)) => {
                print_line(format_args!("  {name}: {value_type}"))?;
            }
            Ok((value_type, (row_count, column_count))) => {
                print_line(format_args!("  {name}: {row_count} × {column_count}, {value_type}"))?;
            }
            Err(error) => print_line(format_args!("  {name}: {}", format_error(&error)))?,
        }
    }
    for name in &nets {
        match file.model(name) {
            Ok(model) => print_line(format_args!("\n{name}: {model}"))?,
            Err(error) => print_line(format_args!("\n{name}: {}", format_error(&error)))?,
        }
    }
    Ok(())
}
