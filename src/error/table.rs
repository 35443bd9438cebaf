//! Errors in reading or using a table.

use std::path::PathBuf;

use super::hints::format_names;

/// The reason that a table cannot be read or used as requested.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// A file is not a table in a supported format.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The path of the file.
        path: PathBuf,
        /// The condition.
        cause: FileError,
    },

    /// A cell or a row cannot be read.
    #[error("line {line}, column {column}{}: {cause}", name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default())]
    #[non_exhaustive]
    Cell {
        /// The line number, from 1.
        line: u64,
        /// The column number, from 1.
        column: usize,
        /// The name of the column, if the file has a header.
        name: Option<String>,
        /// The condition.
        cause: CellError,
    },

    /// A record cannot be a row.
    #[error("the record at index {index}{}: {cause}", field.as_ref().map(|name| format!(", field `{name}`")).unwrap_or_default())]
    #[non_exhaustive]
    Record {
        /// The index of the record, from 0.
        index: usize,
        /// The name of the field, if the condition is in one.
        field: Option<String>,
        /// The condition.
        cause: RecordError,
    },

    /// More than one column cannot be used.
    #[error("{} columns cannot be read:{}", errors.len(), format_errors(errors))]
    #[non_exhaustive]
    Columns {
        /// A [`Cell`](Self::Cell) error for each column. The message shows the first 100.
        errors: Vec<TableError>,
    },

    /// No column has the requested name.
    #[error(
        "there is no column `{name}`; the available columns are: {}{}",
        format_names(available),
        suggest_sheets(other_sheets)
    )]
    #[non_exhaustive]
    ColumnNotFound {
        /// The requested name.
        name: String,
        /// The names that could be requested.
        available: Vec<String>,
        /// The other sheets, if the table is from a workbook.
        other_sheets: Vec<String>,
    },

    /// No sheet has the requested name.
    #[error("there is no sheet `{name}`; the workbook has: {}", format_names(available))]
    #[non_exhaustive]
    SheetNotFound {
        /// The requested name.
        name: String,
        /// The names of the sheets.
        available: Vec<String>,
    },

    /// A column is requested by name, but the file has no header.
    #[error(
        "cannot find column {name:?}, because the table has no header: give its position{}",
        suggest_sheets(other_sheets)
    )]
    #[non_exhaustive]
    NoHeader {
        /// The requested name.
        name: String,
        /// The other sheets, if the table is from a workbook.
        other_sheets: Vec<String>,
    },

    /// A name that must identify one column belongs to several.
    #[error("more than one column is named {name:?}: rename one")]
    #[non_exhaustive]
    DuplicateColumn {
        /// The duplicate name.
        name: String,
    },

    /// A column is selected twice as an input, or as both an input and the label.
    #[error("the column at position {position} is selected twice, as an input or as the label")]
    #[non_exhaustive]
    ColumnSelectedTwice {
        /// The position of the column, from 0.
        position: usize,
    },

    /// The label column has only one class.
    #[error("column {name:?} is always {class:?}, but a classifier requires at least two classes")]
    #[non_exhaustive]
    OneClass {
        /// The name of the label column.
        name: String,
        /// The only class.
        class: String,
    },

    /// A class name or a label is not one of a model's classes.
    #[error("class {} is not one of the model's classes: {}", quote(class), format_names(available))]
    #[non_exhaustive]
    ClassNotInModel {
        /// The unknown class.
        class: String,
        /// The classes of the model.
        available: Vec<String>,
    },

    /// The number of folds is below 2, or exceeds the size of a class.
    #[error(
        "fold_count is {fold_count}, but must be at least 2, and at most the {row_count} distinct rows of the smallest class, {}",
        quote(class)
    )]
    #[non_exhaustive]
    InvalidFoldCount {
        /// The requested number of folds.
        fold_count: usize,
        /// The smallest class.
        class: String,
        /// Its number of distinct rows.
        row_count: usize,
    },

    /// Every column other than the label is ignored.
    #[error("the table has no column to learn from{}", format_reasons(ignored))]
    #[non_exhaustive]
    NoInputs {
        /// The name of each ignored column, and the reason that it is ignored.
        ignored: Vec<(String, String)>,
    },

    /// The number of columns differs from the input count of a net that takes them in order.
    #[error(
        "the net has {input_count} input(s), but the table has {} column(s) for them ({}): {}",
        names.len(), format_names(names),
        if names.len() > *input_count { "each row must be one sample, and other columns must be ignored" } else { "each row must be one sample" }
    )]
    #[non_exhaustive]
    InputColumnCount {
        /// The input count of the net.
        input_count: usize,
        /// The columns that are not IDs, labels or ignored.
        names: Vec<String>,
    },

    /// A column without a name or a value is between the inputs of a net that takes them in order.
    #[error("`{name}` has no values, but is between the inputs of the net: fill it in, or ignore it")]
    #[non_exhaustive]
    BlankColumnBetweenInputs {
        /// The name of the column.
        name: String,
    },

    /// The number of target or one-hot columns differs from the number of a net's outputs or classes.
    #[error("the net requires {expected} target or one-hot column(s), but {actual} are selected")]
    #[non_exhaustive]
    TargetColumnCount {
        /// The number of outputs or classes.
        expected: usize,
        /// The number of selected columns.
        actual: usize,
    },

    /// An input of the model is an ignored column, or an ID in a table without a header.
    #[error("`{name}` is an input of the model, so it cannot be ignored or be an ID without a header")]
    #[non_exhaustive]
    ExcludedInput {
        /// The name of the column.
        name: String,
    },

    /// The arithmetic of a net overflowed `f64` on a row.
    #[error("line {line}: arithmetic overflow in the net: check the row for extreme values")]
    #[non_exhaustive]
    Overflow {
        /// The line number, from 1.
        line: u64,
    },

    /// Numeric targets are compared with a table model.
    #[error("a table model has no numeric outputs: evaluate it on labels")]
    RequiresNet,

    /// Permutation importance is requested for a net.
    #[error("permutation importance requires a table model: fit one")]
    RequiresTableModel,

    /// The `separator` option is not a valid delimiter.
    #[error(
        "separator is {separator:#04x}, but must be an ASCII character other than a quote or a line break"
    )]
    #[non_exhaustive]
    InvalidSeparator {
        /// The invalid byte.
        separator: u8,
    },

    /// The `encoding` option is not a WHATWG label.
    #[error("encoding is {label:?}, but must be a WHATWG label such as windows-1252, utf-16le or shift_jis")]
    #[non_exhaustive]
    UnknownEncoding {
        /// The invalid label.
        label: String,
    },

    /// The `date_format` option does not describe a date or a time.
    #[error("date_format is {format:?}, but must be a strptime format of a date or a time, such as %d/%m/%Y")]
    #[non_exhaustive]
    InvalidDateFormat {
        /// The invalid format.
        format: String,
    },

    /// The saved form of a column has a missing field, or fields that contradict each other.
    #[error("the saved column {name:?} is invalid")]
    #[non_exhaustive]
    InvalidSavedColumn {
        /// The name of the column or field.
        name: String,
    },
}

fn format_errors(errors: &[TableError]) -> String {
    errors.iter().take(100).map(|error| format!("\n  {error}")).collect()
}

fn suggest_sheets(names: &[String]) -> String {
    if names.is_empty() {
        String::new()
    } else {
        format!("; or choose another sheet with `sheet`: {}", format_names(names))
    }
}

fn format_reasons(ignored: &[(String, String)]) -> String {
    ignored.iter().take(20).map(|(name, reason)| format!("; {name}: ignored ({reason})")).collect()
}

/// The condition in a [`TableError::File`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The file contains NUL bytes.
    #[error(
        "this is not a text file: save the table as \"CSV UTF-8\", or read a workbook by its path with the `excel` feature"
    )]
    NotText,
    /// The file is in the svmlight format.
    #[error("this is the svmlight format, of index:value pairs: save it with a column for each input")]
    Svmlight,
    /// A line of an ARFF file violates the grammar.
    #[error("line {line} is not valid ARFF: expected {expected}")]
    #[non_exhaustive]
    ArffSyntax {
        /// The line number, from 1.
        line: u64,
        /// The tokens that are valid there.
        expected: &'static str,
    },
    /// A workbook is damaged or encrypted. The field is the message of the workbook parser.
    #[error("cannot read the workbook: {0}")]
    InvalidWorkbook(String),
    /// A row exceeds 64 MiB.
    #[error("the row at line {line} exceeds the limit of 64 MiB: check for an unclosed quote")]
    #[non_exhaustive]
    RowTooLong {
        /// The line number, from 1.
        line: u64,
    },
    /// A row has more than 2²⁰ cells.
    #[error("the row at line {line} exceeds the limit of 1048576 columns")]
    #[non_exhaustive]
    TooManyColumns {
        /// The line number, from 1.
        line: u64,
    },
    /// The file ends within a character.
    #[error("the row at line {line} is truncated within a character")]
    #[non_exhaustive]
    Truncated {
        /// The line number, from 1.
        line: u64,
    },
}

/// The condition in a [`TableError::Record`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// The record is not a struct or a map, or a key is not a single value.
    #[error("expected a struct with named fields, or a map whose keys are strings or numbers")]
    NoFieldNames,
    /// A field is a struct, a map, a sequence, or an enum variant with data.
    #[error("expected a single value: use #[serde(flatten)] for a struct or a map, or #[serde(skip)]")]
    NestedField,
    /// Two fields have the same name.
    #[error("the record has another field of this name: rename one")]
    DuplicateField,
    /// Serialization failed with this message.
    #[error("cannot serialize the value: {0}")]
    Serialization(String),
}

/// The condition in a [`TableError::Cell`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CellError {
    /// The text is not valid in the file's encoding.
    #[error(
        "the text is not valid in the encoding, which is UTF-8 by default: set it, as in encoding(\"windows-1252\")"
    )]
    InvalidEncoding,
    /// A quoted cell has no closing quote.
    #[error("a quote is not closed: close it, or read quotes as ordinary characters with quotes(false)")]
    UnclosedQuote,
    /// A quoted cell spans lines, each of which could be a row.
    #[error(
        "this quote spans lines that look like rows: read them as rows with quotes(false), or as one cell with quotes(true)"
    )]
    AmbiguousQuote,
    /// The first row could be a header or a sample.
    #[error("this row could be a header or a sample: choose with header(true) or header(false)")]
    AmbiguousHeader,
    /// A row could be a comment or a sample.
    #[error("this row could be a comment or a sample: choose with comments(true) or comments(false)")]
    AmbiguousComment,
    /// The header has fewer cells than the rows.
    #[error("the header has {actual} cells, but the rows have {expected}: name every column")]
    #[non_exhaustive]
    ShortHeader {
        /// The cell count of the rows.
        expected: usize,
        /// The cell count of the header.
        actual: usize,
    },
    /// A row has fewer cells than the table has columns.
    #[error("the row ends after {actual} of its {expected} cells: complete it, or remove it")]
    #[non_exhaustive]
    ShortRow {
        /// The column count of the table.
        expected: usize,
        /// The cell count of the row.
        actual: usize,
    },
    /// A value is outside the columns of the table.
    #[error("{} is outside the table's columns", quote(.0))]
    ExtraCell(String),
    /// The last row holds totals.
    #[error("this looks like a row of totals: remove it")]
    TotalsRow,
    /// A formula has no stored result.
    #[error("the formula has no stored result: recalculate the workbook and save it, or ignore the column")]
    UncalculatedFormula,
    /// A value of a nominal ARFF attribute is not in its declaration.
    #[error("{} is not among the attribute's declared values", quote(.0))]
    UndeclaredValue(String),
    /// An ARFF instance has a weight other than 1.
    #[error(
        "the instance has the weight {0}, which a table cannot hold: discard the weights with ignore_weights"
    )]
    InstanceWeight(String),
    /// An input of a `Dataset` is empty.
    #[error("the cell is empty: fill it in, remove the row, or read the file as a Table")]
    Empty,
    /// A value is not a finite number.
    #[error("{} is not a finite number: correct it or, in a Table, list it in missing_values", quote(.0))]
    InvalidNumber(String),
    /// A value is not a date or a time in a known format and in the column's order of day and month.
    #[error("{} is not a date in the column's format: correct it, add its date_format, or list it in missing_values", quote(.0))]
    InvalidDate(String),
    /// A column of numbers or dates has a few other values, which may be typing errors.
    #[error(
        "the column holds {expected}, except for {}: correct these, list them in missing_values, or choose another kind with with_kind",
        values.iter().map(|value| quote(value)).collect::<Vec<_>>().join(", ")
    )]
    #[non_exhaustive]
    UnexpectedValues {
        /// `"numbers"` or `"dates"`.
        expected: &'static str,
        /// The distinct values, at most 20.
        values: Vec<String>,
    },
    /// A number has a different decimal mark than others in its column.
    #[error("{} has a different decimal mark than other numbers in the column: correct it, or choose another kind with with_kind", quote(.0))]
    MixedDecimalMarks(String),
    /// The mark in a number could be decimal or a thousands separator.
    #[error("{} could have a decimal mark or a thousands separator: choose with decimal_comma", quote(.0))]
    AmbiguousDecimalMark(String),
    /// A number has a different unit or currency than its column.
    #[error(
        "{} is not in the column's unit or currency, {expected:?}: convert it, or choose another kind with with_kind",
        quote(value)
    )]
    #[non_exhaustive]
    MixedUnits {
        /// The text of the cell.
        value: String,
        /// The unit of the column.
        expected: String,
    },
    /// A percentage is in a column that a model was trained on as plain numbers, which could be of 1 or of 100.
    #[error("{} is a percentage, but the model was trained on plain numbers: write it as a number on their scale", quote(.0))]
    UnexpectedPercentage(String),
    /// Every date of a column is valid in more than one order of day, month and year.
    #[error("the day, month and year in {} are ambiguous: set them with date_format, as in date_format(\"%d/%m/%Y\") or date_format(\"%b-%y\")", quote(.0))]
    AmbiguousDate(String),
    /// A time without a date is in a column of dates, or a date is in a column of times.
    #[error(
        "the column holds {expected}, unlike {}: correct it, or choose another kind with with_kind",
        quote(value)
    )]
    #[non_exhaustive]
    MixedDatesAndTimes {
        /// The text of the cell.
        value: String,
        /// `"dates"` or `"times without a date"`.
        expected: &'static str,
    },
    /// A column could be a measurement, or the row numbers of a file that was sorted by class.
    #[error(
        "the values look like row numbers, but predict the label: use with_kind to choose Kind::Ignored for an identifier, or Kind::Numbers"
    )]
    AmbiguousIdentifier,
    /// The values are nearly all distinct, and start with a number or a date in a notation that cannot be parsed.
    #[error(
        "{} starts with a number or a date, but its notation is not supported: set date_format, or use with_kind to choose Kind::Ignored or Kind::Text",
        quote(.0)
    )]
    UnsupportedNotation(String),
    /// Labels are missing. The location is that of the first.
    #[error(
        "the label is missing in {count} row(s), first here: remove them with Table::drop_missing or, if a marker such as NA is a class, name it with classes"
    )]
    #[non_exhaustive]
    MissingLabels {
        /// The number of rows without a label.
        count: usize,
    },
    /// A label is a spreadsheet error such as `#DIV/0!`.
    #[error("the label {} is a spreadsheet error: correct it, or list it in missing_values and call drop_missing", quote(.0))]
    ErrorLabel(String),
    /// A label is not among the `classes` of the reader.
    #[error("{} is not one of the {class_count} classes: correct it, or list it in classes", quote(label))]
    #[non_exhaustive]
    UnknownClass {
        /// The label.
        label: String,
        /// The number of classes.
        class_count: usize,
    },
    /// Two labels differ only in case, width, a trailing period or zeros.
    #[error(
        "{} and {} may be one class: spell them alike or, if they are two, name both with classes",
        quote(label),
        quote(other)
    )]
    #[non_exhaustive]
    SimilarLabels {
        /// The label in this cell.
        label: String,
        /// The earlier label.
        other: String,
    },
    /// An input or a target of a net is a missing value.
    #[error("the value is missing, but the net requires a number: fill it in, or remove the row")]
    MissingNumber,
    /// The one-hot columns of a row do not select one class.
    #[error("one-hot labels must have 1 in exactly one column, and 0 or -1 in the others")]
    NotOneHot,
    /// A chunk of a file has another decimal mark or date order than the earlier chunks. The location is its start.
    #[error(
        "at or after this line, the decimal mark or the order of day and month differs from that in earlier rows: \
         correct the cells, or set decimal_comma or date_format"
    )]
    ChangedNotation,
    /// The distinct text of a column exceeds 4 GiB or the available memory.
    #[error("the column exceeds the limit of 4 GiB or the available memory")]
    ColumnTooLarge,
}

/// Quotes the first 60 characters of `cell`.
fn quote(cell: &str) -> String {
    let prefix: String = cell.chars().take(60).collect();
    format!("{prefix:?}{}", if prefix.len() < cell.len() { "…" } else { "" })
}
