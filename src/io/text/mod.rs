//! Parses a matrix from a MATLAB literal or a text file.

mod code;
mod literal;
mod octave;
mod range;

use std::io::ErrorKind;
use std::path::Path;

#[cfg(feature = "csv")]
pub use code::match_spreadsheet_error;
use nalgebra::DMatrix;

use self::code::{CONTINUATION, extract_code};
use self::literal::{Syntax, parse_literal};
use self::octave::parse_octave_variable;
use super::fallible_string;
use crate::error::{Error, MatrixTextError, Result, map_io_error};

/// Parses a MATLAB matrix literal, such as `[79.1 76.8; 23582 29605]`.
///
/// Spaces or commas separate numbers, and semicolons or line breaks separate rows. The brackets are
/// optional. As in MATLAB, the text may have an assignment before them, a transpose operator `'` after
/// them, comments that start with `%` or `#`, and `...` to continue a line.
///
/// An element is a number, `true`, `false`, a range such as `-5:5` or `(0:0.1:1)'`, or a nested matrix. A cell array
/// in braces is concatenated as by `cell2mat`, so a sequence of samples becomes their matrix.
///
/// # Errors
///
/// - [`Error::MatrixText`] if the rows differ in length, or the text has other syntax, such as arithmetic.
/// - [`Error::Empty`] if the text contains no numbers.
/// - [`Error::LimitExceeded`] if the ranges have over 2²⁶ elements, or brackets are nested over 64 deep.
/// - [`Error::TooLarge`] if an allocation fails.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::str2num("P = [79.1 76.8; 23582 -29605];")?, dmatrix![79.1, 76.8; 23582., -29605.]);
/// assert_eq!(newp::str2num("[1, 2]' % a column")?, dmatrix![1.; 2.]);
/// assert_eq!(newp::str2num("{[2; 2] [1; -2]}")?, dmatrix![2., 1.; 2., -2.]);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn str2num(text: &str) -> Result<DMatrix<f64>> {
    parse_literal(&extract_code(text)?, Syntax::Expression)
}

/// Reads a text file with one matrix row per line, as MATLAB's `load x.txt` does.
///
/// The syntax is that of [`str2num`], except outside brackets. There a semicolon separates numbers, as a comma
/// does, and a colon is an error. It also reads one real variable in Octave's text format: a matrix of any numeric
/// type, a range, or a diagonal or sparse matrix of up to 2²⁶ elements.
///
/// # Errors
///
/// - The errors of [`str2num`].
/// - [`Error::MatrixText`] if the file contains multiple variables or one of another type, or may use decimal commas.
/// - [`Error::Io`] if the file cannot be read.
///
/// # Examples
///
/// ```
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("x.txt");
/// std::fs::write(&path, "1 2 3\n4 5 6\n").unwrap();
/// assert_eq!(newp::load_ascii(&path)?.shape(), (2, 3));
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "load", alias = "dlmread", alias = "readmatrix")]
pub fn load_ascii(path: impl AsRef<Path>) -> Result<DMatrix<f64>> {
    let text = read_text_file(path.as_ref())?;
    let code = extract_code(&text)?;
    if let Some(matrix) = parse_octave_variable(&text, &code)? {
        return Ok(matrix);
    }
    drop(text);
    check_commas(&code)?;
    parse_literal(&code, Syntax::DataFile)
}

fn read_text_file(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| match cause.kind() {
        ErrorKind::OutOfMemory => {
            let len = path.metadata().map_or(0, |metadata| metadata.len());
            Error::TooLarge { name: "text", shape: (len.try_into().unwrap_or(usize::MAX), 1) }
        }
        _ => map_io_error(path)(cause),
    })?;
    fallible_string::from_utf8_lossy(bytes)
}

/// Fails if a line before the first bracket has both semicolons and commas.
fn check_commas(code: &str) -> Result<(), MatrixTextError> {
    if !code.contains(';') {
        return Ok(());
    }
    let mut lines =
        (1..).zip(code.split(['\n', CONTINUATION])).take_while(|(_, code)| !code.contains(['[', '{']));
    match lines.find(|(_, code)| code.trim_end().trim_end_matches(';').contains(';') && code.contains(',')) {
        Some((line, _)) => Err(MatrixTextError::AmbiguousComma { line }),
        None => Ok(()),
    }
}
