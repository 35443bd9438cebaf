//! Detects the separator of delimited text, and recognizes comments.

use std::collections::HashSet;

use super::head::{Head, MAX_ROW_COUNT, Row, ValueType};
use super::input::{find_line_end, split_lines};
use super::record::Record;
use super::splitter::{Extent, Splitter};
use crate::table::options::CsvReader;
use crate::table::parse::number::{parse_amount, parse_plain_number};

/// The candidates, in order of precedence.
const SEPARATORS: [u8; 5] = *b"\t;|, ";

/// The separator of a file with one column whose values contain commas. Text files do not contain it.
const NO_SEPARATOR: u8 = 0;

/// How a line starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineStart {
    /// With neither `#` nor `%`.
    Plain,
    /// With `#` or `%` as part of a value or a comment: `#102`, `#SPILL!`, `#note`.
    Marker,
    /// With `#` or `%` and then whitespace or another such character, as a comment usually does.
    Comment,
}

impl LineStart {
    #[inline]
    pub fn classify(text: &[u8]) -> Self {
        match &text[text.iter().take_while(|&&byte| byte == b' ').count()..] {
            [b'#' | b'%', b' ' | b'#' | b'%' | b'\r' | b'\n', ..] => Self::Comment,
            [b'#' | b'%', ..] => Self::Marker,
            _ => Self::Plain,
        }
    }
}

/// Returns the separator that gives the most rows one length, and the first rows as it splits them.
pub fn detect_separator(text: &[u8], options: &CsvReader) -> (u8, Head) {
    let first_line = text[..find_line_end(text)].trim_ascii_end();
    let declared = if let &[b's', b'e', b'p', b'=', separator] = first_line { Some(separator) } else { None };
    if let Some(separator) = options.separator.or(declared.filter(|separator| SEPARATORS.contains(separator)))
    {
        let mut head = read_head(text, separator, options);
        head.rows.retain(|row| declared.is_none() || row.line > 1);
        return (separator, head.finish());
    }
    let mut best = None;
    let mut best_count = 0;
    let mut fallback = b',';
    for separator in SEPARATORS.into_iter().filter(|&separator| memchr::memchr(separator, text).is_some()) {
        let head = read_head(text, separator, options);
        let length = head.find_most_frequent_length();
        let count = head.rows.iter().filter(|row| row.length == length && row.cells.len() > 1).count();
        if count <= best_count || 2 * count <= head.rows.len() {
            continue;
        }
        let head = head.finish();
        // Between commas, a number can have a decimal comma only in quotes.
        let splits_numbers =
            separator == b',' && options.decimal_comma == Some(true) && !text.contains(&b'"');
        if !splits_numbers && !splits_one_column(text, separator, &head, options) {
            best_count = count;
            best = Some((separator, head));
            if count > MAX_ROW_COUNT {
                break;
            }
        } else if separator == b',' {
            fallback = NO_SEPARATOR;
        }
    }
    best.unwrap_or_else(|| (fallback, read_head(text, fallback, options).finish()))
}

/// Returns whether `separator` is part of the values of a single column, as in `very good` or `Action|Comedy`.
fn splits_one_column(text: &[u8], separator: u8, head: &Head, options: &CsvReader) -> bool {
    let rows: Vec<_> = head.regular_rows().collect();
    if separator == b'\t' || options.is_named_in(&rows[0].cells) {
        return false;
    }
    let has_numbers = head.types.contains(&ValueType::Number);
    // A first row of one cell is either a title or the header of the only column.
    let has_single_heading = head.rows[0].length == 1;
    let is_uniform = head.rows.iter().skip_while(|row| row.length == 1).all(|row| row.length == head.length);
    let lines =
        || split_lines(text).skip(rows[0].line as usize).take(rows.len()).map(String::from_utf8_lossy);
    if has_single_heading
        && !head.is_clear_header(rows[0])
        && lines().all(|line| parse_amount(&line).is_some())
    {
        return true;
    }
    if separator == b' ' {
        // Sentences can have a number at the same position by chance, so a bare majority is not enough.
        let has_few_words = |index| {
            3 * rows[1..].iter().filter(|row| ValueType::Number.rejects(row.get_cell(index))).count()
                < rows.len()
        };
        let number_count = (0..head.types.len())
            .filter(|&index| head.types[index] == ValueType::Number && has_few_words(index))
            .count();
        let is_grid = is_uniform && head.length >= 3 && rows.len() >= 10;
        return if has_single_heading {
            !(number_count > 0 && head.is_clear_header(rows[0])) && 2 * number_count <= head.length
        } else {
            !(number_count > 0 && (is_uniform || 2 * number_count >= head.length) || is_grid)
        };
    }
    let names: HashSet<_> = rows[0].cells.iter().filter(|name| !name.is_empty()).collect();
    // If every value of a column repeats but its first, that one is a name.
    let has_repeated_values = |index| {
        let mut values: Vec<_> = rows[1..].iter().map(|row| row.get_cell(index)).collect();
        values.sort_unstable();
        values.chunk_by(|a, b| a == b).all(|run| run.len() > 1)
    };
    let has_header = || {
        rows.len() > 4
            && (0..head.types.len()).any(has_repeated_values)
            && !rows[1..].iter().flat_map(|row| &row.cells).any(|cell| names.contains(cell))
    };
    let is_prose = lines().all(|line| line.contains(&format!("{} ", char::from(separator))));
    let follows_blank_line = rows[0].line > head.rows[0].next_line;
    has_single_heading && !has_numbers && !follows_blank_line && (!has_header() || !is_uniform || is_prose)
}

/// Splits the first rows of `text`. A malformed row is left for the main pass to report.
fn read_head(text: &[u8], separator: u8, options: &CsvReader) -> Head {
    let without_tabs: Vec<_>;
    let mut text = text;
    if separator == b' ' {
        without_tabs = text.iter().map(|&byte| if byte == b'\t' { b' ' } else { byte }).collect();
        text = &without_tabs;
    }
    let splitter = Splitter::new(separator, options.quotes != Some(false));
    let line_splitter = Splitter::new(separator, false);
    let mut head = Head::default();
    let mut record = Record { line: 1, ..Record::default() };
    while !text.is_empty() && !head.is_full() {
        let is_comment = options.comments != Some(false) && LineStart::classify(text) == LineStart::Comment;
        let line = &text[..find_line_end(text)];
        let extent = splitter
            .split(if is_comment { line } else { text }, &mut record)
            .or_else(|_| line_splitter.split(line, &mut record))
            .unwrap_or(Extent { byte_count: line.len(), line_count: 1 });
        match Row::new(&record, extent.line_count) {
            // Only the last comment above a row can be the header.
            Some(row) if is_comment => {
                let last_row_line = head.rows.last().map_or(0, |row| row.line);
                head.comments.pop_if(|comment| comment.line > last_row_line);
                head.comments.push(row);
            }
            Some(row) => head.push(remove_trailing_comment(row, separator)),
            None => {}
        }
        text = &text[extent.byte_count..];
        record.line += extent.line_count;
    }
    head
}

fn remove_trailing_comment(mut row: Row, separator: u8) -> Row {
    let starts_comment =
        |pair: &[String]| parse_plain_number(&pair[0]).is_some() && pair[1].starts_with(['#', '%']);
    if separator == b' '
        && let Some(index) = row.cells.windows(2).position(starts_comment)
    {
        row.length = index + 1;
        row.cells.truncate(row.length);
    }
    if let Some(last) = row.cells.last_mut() {
        last.truncate(trim_after_number(last).len());
    }
    row
}

/// Removes the semicolon or the comment that may follow the last number of a row.
pub fn trim_after_number(cell: &str) -> &str {
    let end = cell
        .find(';')
        .or_else(|| cell.find(" #"))
        .or_else(|| cell.find(" %").filter(|&end| end + 2 < cell.len()));
    let is_comment = |&end: &usize| {
        parse_plain_number(cell[..end].trim()).is_some()
            && !cell[end + 1..].trim_start().starts_with(char::is_alphanumeric)
    };
    end.filter(is_comment).map_or(cell, |end| cell[..end].trim_end())
}
