//! Errors in parsing a matrix from text.

/// An error of [`str2num`](crate::str2num) or [`load_ascii`](crate::load_ascii). Lines count from 1.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MatrixTextError {
    /// A token is not a number.
    #[error("line {line}: {token:?} is not a number: {}", suggest_token_fix(token))]
    #[non_exhaustive]
    InvalidNumber {
        /// The line number.
        line: u64,
        /// The first 40 characters of the token.
        token: String,
    },

    /// A comma is not preceded by a number.
    #[error("line {line}: expected a number before a comma")]
    #[non_exhaustive]
    MissingNumber {
        /// The line number.
        line: u64,
    },

    /// A cell contains a spreadsheet error value.
    #[error("line {line}: {value} is a spreadsheet error value: correct it, or remove the row")]
    #[non_exhaustive]
    SpreadsheetError {
        /// The line number.
        line: u64,
        /// The error value, such as `"#DIV/0!"`.
        value: String,
    },

    /// The length of a row differs from that of the first row.
    #[error("line {line}: a row has {actual} number(s), but the first row has {expected}")]
    #[non_exhaustive]
    RowLengthMismatch {
        /// The line on which the row ends.
        line: u64,
        /// The length of the first row.
        expected: usize,
        /// The length of this row.
        actual: usize,
    },

    /// Adjacent matrices in a row differ in their number of rows.
    #[error("line {line}: a matrix with {actual} row(s) cannot be concatenated beside one with {expected}")]
    #[non_exhaustive]
    BlockHeightMismatch {
        /// The line on which the second matrix ends.
        line: u64,
        /// The row count of the first matrix.
        expected: usize,
        /// The row count of the second matrix.
        actual: usize,
    },

    /// A `[` or `{` is not closed.
    #[error("line {line}: a bracket is not closed")]
    #[non_exhaustive]
    UnclosedBracket {
        /// The number of the last line.
        line: u64,
    },

    /// Text other than a comment follows the matrix, or an operator follows a closing bracket.
    #[error("line {line}: unexpected text after a complete value: pass one matrix, without arithmetic")]
    #[non_exhaustive]
    TrailingText {
        /// The line number.
        line: u64,
    },

    /// A file in Octave's text format contains more than one variable.
    #[error(
        "line {line}: a second Octave variable starts here: save one variable per file, or use `save -v7` and MatFile"
    )]
    #[non_exhaustive]
    MultipleVariables {
        /// The line on which the second variable starts.
        line: u64,
    },

    /// A variable in Octave's text format is not a real two-dimensional matrix.
    #[error(
        "line {line}: the Octave variable has the type {name:?}, but must be a real two-dimensional matrix"
    )]
    #[non_exhaustive]
    UnsupportedOctaveType {
        /// The line that declares the type.
        line: u64,
        /// The first 40 characters of the type, after its dimension count if that is above 2.
        name: String,
    },

    /// The numbers of a variable in Octave's text format contradict its header.
    #[error("line {line}: the numbers of the Octave variable do not match its declared type and size")]
    #[non_exhaustive]
    OctaveHeaderMismatch {
        /// The line that declares the type.
        line: u64,
    },

    /// A line without brackets contains both semicolons and commas.
    #[error("line {line}: the commas may be decimal separators: use CsvReader")]
    #[non_exhaustive]
    AmbiguousComma {
        /// The line number.
        line: u64,
    },
}

/// Returns advice for the most likely reason that `token` is not a number.
fn suggest_token_fix(token: &str) -> &'static str {
    if token.contains('\0') {
        "the text is not UTF-8 or ASCII; convert it, or open a MAT-file with MatFile"
    } else if token.contains(':') {
        "a range must be finite and, in a file, in brackets; for times of day, use CsvReader"
    } else if token == "pi"
        || token.contains(['[', ']', '{', '}', '(', ')', '=', '\'', '+', '-', '*', '/', '^'])
    {
        "pass one matrix of numeric literals and ranges, without arithmetic or function calls"
    } else {
        "for a table with a header or text columns, use CsvReader"
    }
}
