//! Octave's text format, in which comments such as `# type: matrix` describe the numbers that follow.

use nalgebra::DMatrix;

use super::code::{CONTINUATION, parse_number, split_lines, to_invalid_number_error};
use super::range::{NumberRange, check_implicit_count};
use crate::error::{MatrixTextError, Result, check_not_empty};
use crate::memory;

/// The number of characters of a type name that its error stores.
const MAX_REPORTED_TYPE_LEN: usize = 40;

/// The element types that may precede `matrix` or `scalar`.
const REAL_TYPES: [&str; 11] =
    ["", "bool", "float", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"];

/// How the numbers of a variable represent its elements.
#[derive(Clone, Copy)]
enum Layout {
    /// One line per row.
    Rows,
    /// The dimensions, and then the elements in column-major order.
    Columns,
    /// The start, the limit and the step.
    Range,
    Diagonal,
    /// The row number, column number and value of each stored element.
    Sparse,
}

/// Parses a file whose header declares a layout other than one line per row. Returns `None` for any other file
/// with at most one variable. `code` is `text` without comments.
pub fn parse_octave_variable(text: &str, code: &str) -> Result<Option<DMatrix<f64>>> {
    let find_values = |key: &'static str| {
        let lines = (1..).zip(split_lines(text));
        lines.filter_map(move |(line, line_text)| {
            Some((line, line_text.strip_prefix("# ")?.strip_prefix(key)?.trim()))
        })
    };
    let find_count = |key| find_values(key).next().and_then(|(_, value)| value.parse::<usize>().ok());
    let mut name_lines = find_values("name:").map(|(line, _)| line);
    let Some(name_line) = name_lines.next() else { return Ok(None) };
    let (line, type_name) =
        find_values("type:").find(|&(line, _)| line == name_line + 1).unwrap_or((name_line, "matrix"));
    let layout = find_layout(type_name, find_count("ndims:")).ok_or_else(|| {
        let dimensions =
            find_count("ndims:").filter(|&count| count > 2).map(|count| format!("{count}-dimensional "));
        let name = dimensions
            .unwrap_or_default()
            .chars()
            .chain(type_name.chars().take(MAX_REPORTED_TYPE_LEN))
            .collect();
        MatrixTextError::UnsupportedOctaveType { line, name }
    })?;
    if let Some(line) = name_lines.next() {
        return Err(MatrixTextError::MultipleVariables { line }.into());
    }

    let mismatch_error = || MatrixTextError::OctaveHeaderMismatch { line };
    let allocate_declared_matrix = || {
        let (row_count, column_count) =
            find_count("rows:").zip(find_count("columns:")).ok_or_else(mismatch_error)?;
        check_implicit_count(row_count.saturating_mul(column_count))?;
        check_not_empty("numbers", row_count * column_count)?;
        memory::try_zero_matrix("values", row_count, column_count)
    };
    let matrix = match layout {
        Layout::Rows => return Ok(None),
        Layout::Columns => match &parse_numbers(code)?[..] {
            &[rows, columns, ref values @ ..]
                if (rows as usize).checked_mul(columns as usize) == Some(values.len()) =>
            {
                let values = memory::try_collect("values", values.iter().copied())?;
                DMatrix::from_vec(rows as usize, columns as usize, values)
            }
            _ => return Err(mismatch_error().into()),
        },
        Layout::Range => {
            let [start, limit, step] = parse_numbers(code)?[..] else { return Err(mismatch_error().into()) };
            let range = NumberRange::new(start, step, limit).ok_or_else(mismatch_error)?;
            check_implicit_count(range.len)?;
            let values = (0..range.len).map(|index| range.compute_octave_element(index));
            DMatrix::from_vec(1, range.len, memory::try_collect("values", values)?)
        }
        Layout::Diagonal => {
            let mut matrix = allocate_declared_matrix()?;
            let diagonal = parse_numbers(code)?;
            if diagonal.len() != matrix.nrows().min(matrix.ncols()) {
                return Err(mismatch_error().into());
            }
            matrix.set_partial_diagonal(diagonal.into_iter());
            matrix
        }
        Layout::Sparse => {
            let mut matrix = allocate_declared_matrix()?;
            let numbers = parse_numbers(code)?;
            if find_count("nnz:").and_then(|count| count.checked_mul(3)) != Some(numbers.len()) {
                return Err(mismatch_error().into());
            }
            for &[row, column, value] in numbers.as_chunks().0 {
                let position = (row as usize).checked_sub(1).zip((column as usize).checked_sub(1));
                *position.and_then(|position| matrix.get_mut(position)).ok_or_else(mismatch_error)? = value;
            }
            matrix
        }
    };
    check_not_empty("numbers", matrix.len())?;
    Ok(Some(matrix))
}

/// Returns `None` unless the type is real and has two dimensions.
fn find_layout(type_name: &str, dimension_count: Option<usize>) -> Option<Layout> {
    let type_name = type_name.strip_prefix("global ").unwrap_or(type_name);
    let is_real =
        |suffix| type_name.strip_suffix(suffix).is_some_and(|prefix| REAL_TYPES.contains(&prefix.trim()));
    match (type_name, dimension_count) {
        ("range" | "double_range", _) => Some(Layout::Range),
        ("diagonal matrix" | "float diagonal matrix", _) => Some(Layout::Diagonal),
        ("sparse matrix" | "sparse bool matrix", _) => Some(Layout::Sparse),
        (_, None) if type_name == "bool" || is_real("scalar") || is_real("matrix") => Some(Layout::Rows),
        (_, Some(2)) if is_real("matrix") => Some(Layout::Columns),
        _ => None,
    }
}

fn parse_numbers(code: &str) -> Result<Vec<f64>> {
    let mut numbers = Vec::new();
    for (line, line_code) in (1..).zip(code.split(['\n', CONTINUATION])) {
        for token in line_code.split_whitespace() {
            memory::try_reserve("values", &mut numbers, 1)?;
            numbers.push(parse_number(token).ok_or_else(|| to_invalid_number_error(line, token))?);
        }
    }
    Ok(numbers)
}
