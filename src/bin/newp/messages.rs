//! The library's errors, with flags in place of the Rust methods that their messages name.
//!
//! A message has the form `condition: hint`. The condition is kept, and the hint is replaced.

use newp::{CellError, Error, FileError, MatError, TableError};

pub fn format_error(error: &Error) -> String {
    let message = error.to_string();
    match error {
        Error::Table(error) => format_table_error(error),
        Error::Empty { name: "rows in the table", .. } => "the table is empty".to_owned(),
        Error::Empty { name: "samples in the table" | "samples", .. } => "the table has no rows".to_owned(),
        Error::Overflow { .. } => replace_hint(&message, "scale the inputs down"),
        Error::Mat(MatError::MultipleNets { names, .. }) => {
            format!("the file has {} nets: select one with --net, from: {}", names.len(), names.join(", "))
        }
        Error::Mat(MatError::SparseMatrixTooLarge { .. }) => {
            replace_hint(&message, "save fewer inputs or samples")
        }
        _ => message,
    }
}

pub fn format_table_error(error: &TableError) -> String {
    let message = error.to_string();
    let hint = match error {
        TableError::Cell { cause, .. } => get_cell_hint(cause),
        TableError::File { cause: FileError::NotText, .. } => Some(
            "save the table as \"CSV UTF-8\", or give the path of a workbook or a MAT-file, with its usual extension",
        ),
        TableError::InputColumnCount { input_count, names, .. } if names.len() > *input_count => Some(
            "transpose the file if its samples are columns, or else exclude the other columns with --ignore or --id",
        ),
        TableError::BlankColumnBetweenInputs { .. } => Some("fill it in, or give its number in --ignore"),
        TableError::Columns { errors, .. } => {
            let lines: String =
                errors.iter().take(100).map(|error| format!("\n  {}", format_table_error(error))).collect();
            return format!("{} columns cannot be read:{lines}", errors.len());
        }
        TableError::ColumnNotFound { .. } => {
            return message.replace("sheet with `sheet`", "sheet with --sheet");
        }
        TableError::InvalidFoldCount { .. } => return message.replacen("fold_count", "--folds", 1),
        TableError::InvalidDateFormat { .. } => return message.replacen("date_format", "--date-format", 1),
        TableError::InvalidSeparator { .. } | TableError::UnknownEncoding { .. } => {
            return format!("--{message}");
        }
        TableError::RequiresNet => Some("use --label instead of --targets"),
        TableError::RequiresTableModel => Some("remove --importance"),
        _ => None,
    };
    hint.map_or_else(|| message.clone(), |hint| replace_hint(&message, hint))
}

fn get_cell_hint(cause: &CellError) -> Option<&'static str> {
    Some(match cause {
        CellError::InvalidEncoding => "set it, as in --encoding windows-1252",
        CellError::UnclosedQuote => "close it, or read quotes as ordinary characters with --quotes no",
        CellError::AmbiguousQuote => "read them as rows with --quotes no, or as one cell with --quotes yes",
        CellError::AmbiguousHeader => "choose with --header yes or --header no",
        CellError::AmbiguousComment => "choose with --comments yes or --comments no",
        CellError::InstanceWeight(_) => "discard the weights with --ignore-weights",
        CellError::InvalidNumber(_) => {
            "correct it, list it in --missing-values, or use --ignore if the column is not an input"
        }
        CellError::InvalidDate(_) => "correct it, add its --date-format, or list it in --missing-values",
        CellError::UnexpectedValues { .. } => {
            "correct these, list them in --missing-values, or fit with the column in --categories or --ignore"
        }
        CellError::MixedDecimalMarks(_)
        | CellError::MixedUnits { .. }
        | CellError::MixedDatesAndTimes { .. } => {
            "correct it, or fit with the column in --categories or --ignore"
        }
        CellError::AmbiguousDecimalMark(_) => "choose with --decimal-comma yes or --decimal-comma no",
        CellError::AmbiguousDate(_) => "set them, as in --date-format %d/%m/%Y or --date-format %b-%y",
        CellError::ChangedNotation => "correct the cells, or set --decimal-comma or --date-format",
        CellError::AmbiguousIdentifier => {
            "name the column in --ignore if it is an identifier, or else in --numbers"
        }
        CellError::UnsupportedNotation(_) => "set --date-format, or name the column in --ignore or --text",
        CellError::MissingLabels { .. } => {
            "remove them with --drop-missing COLUMN or, if a marker such as NA is a class, list the classes in --classes"
        }
        CellError::ErrorLabel(_) => {
            "correct it, or list it in --missing-values and use --drop-missing COLUMN"
        }
        CellError::SimilarLabels { .. } => {
            "spell them alike or, if they are two, list the classes in --classes"
        }
        CellError::UnknownClass { .. } => {
            "correct it, list the classes in --classes in the order of a net's outputs, or use --targets for a regression net"
        }
        _ => return None,
    })
}

fn replace_hint(message: &str, hint: &str) -> String {
    format!("{}: {hint}", message.rsplit_once(": ").map_or(message, |(condition, _)| condition))
}
