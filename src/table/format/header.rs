//! Detects which of the first rows are titles, the header, and samples.
//!
//! Only rows that cannot be samples are skipped, so that a malformed sample causes an error.

use hashbrown::HashSet;

use super::head::{Head, Row, ValueType};
use super::record::make_cell_error;
use crate::error::{CellError, Result, check_not_empty};
use crate::table::options::CsvReader;
use crate::table::parse::number::parse_plain_number;

/// The type that an ARFF file declares for a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Declaration {
    Numeric,
    Nominal,
    String,
    /// With its `strptime` format, unless that is ISO 8601.
    Date(Option<String>),
}

/// The columns of a file.
#[derive(Debug, Default)]
pub struct Header {
    /// A name for each column, which may be empty. There are none if the file has no header.
    pub names: Vec<String>,
    /// For each column, whether it has no name, and no value in the first rows.
    pub is_blank: Vec<bool>,
    /// The unnamed column of row labels that pandas and R write.
    pub row_label_index: Option<usize>,
    /// Empty unless the file is ARFF.
    pub declarations: Vec<Declaration>,
    /// The line of the first sample.
    pub first_line: u64,
}

impl Header {
    pub(super) fn detect(head: &Head, options: &CsvReader) -> Result<Self> {
        check_not_empty("rows in the table", head.rows.len())?;
        let start = count_titles(head, options);
        let row = &head.rows[start];
        let below = &head.rows[start + 1..];
        let commented = find_commented_header(head, row).filter(|_| options.header != Some(false));
        let is_header = match options.header {
            _ if commented.is_some() && row.has_number() => false,
            Some(is_header) => is_header,
            None if options.is_named_in(&row.cells) => true,
            None => classify_row(head, row, below)
                .ok_or_else(|| make_cell_error(row.line, 0, CellError::AmbiguousHeader))?,
        };
        let names = if is_header { extract_names(head, row, below)? } else { commented.unwrap_or_default() };
        if let Some(index) = names.iter().position(|name| name.contains('\u{fffd}')) {
            return Err(make_cell_error(row.line, index, CellError::InvalidEncoding));
        }

        // Without a header, a single token in a text column is a sample whose other cells are missing.
        let is_sample = |row: &Row| {
            let index = row.cells.len() - 1;
            names.is_empty()
                && row.length == head.length
                && head.types.get(index) == Some(&ValueType::Text)
                && head.rows[start..].iter().any(|other| !other.get_cell(index).is_empty())
        };
        let start = head.rows[..start].iter().position(is_sample).unwrap_or(start);
        let samples = &head.rows[start + usize::from(is_header)..];
        let is_named = |index: usize| names.get(index).is_some_and(|name| !name.is_empty());
        let is_blank = Vec::from_fn(head.length.max(names.len()), |index| {
            !is_named(index) && samples.iter().all(|row| row.get_cell(index).is_empty())
        });
        // Row labels are numbers or never repeat. Any other unnamed column is data.
        let has_row_labels = |&index: &usize| {
            let labels: HashSet<_> = samples.iter().map(|row| row.get_cell(index)).collect();
            let are_integers = labels.iter().all(|label| label.parse::<u64>().is_ok());
            let is_text = head.types.get(index) == Some(&ValueType::Text);
            !names.is_empty()
                && !is_named(index)
                && (are_integers || is_text && labels.len() == samples.len())
        };
        let row_label_index = is_blank.iter().position(|is_blank| !is_blank).filter(has_row_labels);
        let first_line = if is_header { row.next_line } else { head.rows[start].line };
        Ok(Self { names, is_blank, row_label_index, declarations: Vec::new(), first_line })
    }
}

/// Counts the rows above the table: all those above a clear header, or else those with a single word.
fn count_titles(head: &Head, options: &CsvReader) -> usize {
    let width = head.types.len();
    let is_header = |row: &Row| {
        options.header != Some(false) && (options.is_named_in(&row.cells) || head.is_clear_header(row))
    };
    let is_sample = |row: &Row| {
        let typed_count = head.types.iter().filter(|&&value_type| value_type != ValueType::Text).count();
        let value_count =
            head.typed_cells(row).filter(|(cell, value_type)| value_type.parse(cell).is_some()).count();
        row.length == head.length && typed_count > 0 && value_count == typed_count
    };
    let is_full = |row: &Row| row.cells.len() == width && !row.cells[0].starts_with(['#', '%']);
    if let Some(index) = head.rows.iter().position(is_full)
        && is_header(&head.rows[index])
        && !head.rows[..index].iter().any(is_sample)
    {
        return index;
    }
    let count_leading_blanks = |row: &Row| row.cells.iter().take_while(|cell| cell.is_empty()).count();
    let left_margin = head.regular_rows().skip(1).map(count_leading_blanks).min().unwrap_or(0);
    let is_title = |row: &Row| {
        let index = count_leading_blanks(row);
        let is_single_word = index + 1 == row.cells.len() && ValueType::Number.rejects(&row.cells[index]);
        let is_aligned = index <= left_margin || width > left_margin + 2 && index + 1 < width;
        is_single_word && width > left_margin + 1 && is_aligned && ValueType::Date.rejects(&row.cells[index])
    };
    head.rows.iter().position(|row| !is_title(row)).unwrap_or(0)
}

/// Returns whether `row` is a header, or `None` if it could also be a sample.
fn classify_row(head: &Head, row: &Row, below: &[Row]) -> Option<bool> {
    let parse_values = |row| -> Vec<_> {
        head.typed_cells(row).filter_map(|(cell, value_type)| value_type.parse(cell)).collect()
    };
    let has_words = head.typed_cells(row).any(|(cell, value_type)| value_type.rejects(cell));
    let values = parse_values(row);
    let text_columns = (0..head.types.len()).filter(|&index| {
        head.types[index] == ValueType::Text && ValueType::Number.rejects(row.get_cell(index))
    });
    let (recurring, unique): (Vec<_>, Vec<_>) = text_columns
        .partition(|&index| below.iter().any(|other| other.get_cell(index) == row.get_cell(index)));
    match (has_words, values.is_empty()) {
        (true, true) => (recurring.is_empty() || !unique.is_empty()).then_some(true),
        (true, false) => None,
        (false, true) => {
            let is_filled =
                |&index: &usize| below.iter().chain([row]).any(|row| !row.get_cell(index).is_empty());
            Some(
                recurring.is_empty()
                    && !unique.is_empty()
                    && unique.len() + 1 >= (0..head.types.len()).filter(is_filled).count(),
            )
        }
        (false, false) => {
            // Names can be numbers: pandas counts from 0, and a spectrum has wavelengths.
            let is_next_evenly_spaced =
                below.first().is_some_and(|next| is_evenly_spaced(&parse_values(next)));
            let is_count =
                values.len() > 2 && values.iter().zip(0..).all(|(&value, count)| value == f64::from(count));
            let has_few_values = |&index: &usize| {
                2 * HashSet::<_>::from_iter(below.iter().map(|row| row.get_cell(index))).len() < below.len()
            };
            let is_monotonic =
                values.len() > 1 && (values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b));
            let has_unusual_word = unique.iter().any(has_few_values)
                || !unique.is_empty() && is_evenly_spaced(&values) && !is_next_evenly_spaced;
            let could_be_header = is_count && !is_next_evenly_spaced
                || is_monotonic && has_unusual_word && recurring.is_empty();
            (!could_be_header).then_some(false)
        }
    }
}

fn is_evenly_spaced(values: &[f64]) -> bool {
    values.len() > 2 && values.array_windows().all(|[a, b, c]| b - a == c - b)
}

/// Returns the names in `header`. It may lack the first, if that column holds row labels.
fn extract_names(head: &Head, header: &Row, below: &[Row]) -> Result<Vec<String>> {
    let mut names = header.cells.clone();
    let width = head.types.len();
    if header.length < width {
        let labels: HashSet<_> = below.iter().map(|row| row.get_cell(0)).collect();
        let is_fraction = |cell: &&str| parse_plain_number(cell).is_some() && cell.contains(['.', ',']);
        let are_labels = labels.len() == below.len() && !labels.iter().any(is_fraction);
        let is_only_text_column =
            head.types.iter().rposition(|&value_type| value_type != ValueType::Number) == Some(0);
        // A last cell that is usually empty could be a trailing delimiter, with a stray value after it.
        let is_last_sparse = 2 * below.iter().filter(|row| row.cells.len() < width).count() > below.len();
        if header.length + 1 < width || is_last_sparse || !(are_labels || is_only_text_column) {
            let cause = CellError::ShortHeader { expected: head.length, actual: header.length };
            return Err(make_cell_error(header.line, header.length, cause));
        }
        names.insert(0, String::new());
    }
    names.resize(width.max(names.len()), String::new());
    Ok(names)
}

/// Returns the names in the comment above `first_row`, where NumPy and Octave write the header.
fn find_commented_header(head: &Head, first_row: &Row) -> Option<Vec<String>> {
    let mut names = head.comments.iter().rfind(|comment| comment.line < first_row.line)?.cells.clone();
    match names[0].strip_prefix(['#', '%'])?.trim() {
        "" => _ = names.remove(0),
        name => names[0] = name.to_owned(),
    }
    let is_name = |name: &String| parse_plain_number(name).is_none() && !name.contains('=');
    (names.len() > 1 && names.len() == head.types.len() && names.iter().all(is_name)).then_some(names)
}
