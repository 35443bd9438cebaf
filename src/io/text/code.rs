//! Removes comments from text, and parses the numbers in the remaining code.

use crate::error::{MatrixTextError, Result};
use crate::io::fallible_string;

/// In code, this replaces the line break after `...`. It is whitespace, but counts as a line.
pub const CONTINUATION: char = '\r';

/// The number of characters of an invalid token that its error stores.
const MAX_REPORTED_TOKEN_LEN: usize = 40;

/// Returns the spreadsheet error at the start of `text`, such as `#DIV/0!`, `#NAME?`, `#N/A` or a translation of
/// one. It starts with `#`, but is data and not a comment.
pub fn match_spreadsheet_error(text: &str) -> Option<&str> {
    let name = text.strip_prefix('#')?;
    let length = name
        .find(|c: char| !(c.is_uppercase() || c.is_ascii_digit() || "/_¡¿".contains(c)))
        .unwrap_or(name.len());
    let (name, rest) = name.split_at(length);
    if name.contains(char::is_uppercase) && rest.starts_with(['!', '?']) {
        return Some(&text[..length + 2]);
    }
    ["N/A", "N/B", "N/D", "NV", "GETTING_DATA"].contains(&name).then(|| &text[..=length])
}

/// Splits `text` at `\n`, `\r\n` and `\r`, after its byte order mark.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'))
}

/// Returns `text` without comments, with `\n` or [`CONTINUATION`] between lines, and with ASCII minus signs.
pub fn extract_code(text: &str) -> Result<String> {
    let mut code = fallible_string::with_capacity(text.len())?;
    let mut comment_depth = 0_usize;
    let mut separator = None;
    for (line, line_text) in (1..).zip(split_lines(text)) {
        code.extend(separator);
        match line_text.trim() {
            "%{" | "#{" => comment_depth += 1,
            "%}" | "#}" => comment_depth = comment_depth.saturating_sub(1),
            _ => {}
        }
        if comment_depth > 0 {
            separator = separator.or(Some('\n'));
            continue;
        }
        // Two searches for one character are faster than one search for either.
        let comment_start = ['%', '#'].into_iter().filter_map(|marker| line_text.find(marker)).min();
        let (line_code, comment) = line_text.split_at(comment_start.unwrap_or(line_text.len()));
        if let Some(value) = match_spreadsheet_error(comment).map(str::to_owned) {
            return Err(MatrixTextError::SpreadsheetError { line, value }.into());
        }
        let continuation = line_code.find("...");
        for (index, part) in
            line_code[..continuation.unwrap_or(line_code.len())].split('\u{2212}').enumerate()
        {
            code.extend([if index > 0 { "-" } else { "" }, part]);
        }
        separator = Some(if continuation.is_some() { CONTINUATION } else { '\n' });
    }
    Ok(code)
}

/// Returns the number, from 1, of the line that contains the byte `offset` of `code`.
pub fn find_line_number(code: &str, offset: usize) -> u64 {
    1 + code[..offset].matches(['\n', CONTINUATION]).count() as u64
}

/// Parses a decimal number, whose exponent may start with `d`, or a logical value.
pub fn parse_number(token: &str) -> Option<f64> {
    token.parse().ok().or_else(|| match token {
        "true" => Some(1.0),
        "false" => Some(0.0),
        _ => token.replacen(['d', 'D'], "e", 1).parse().ok(),
    })
}

pub fn to_invalid_number_error(line: u64, token: &str) -> MatrixTextError {
    MatrixTextError::InvalidNumber { line, token: token.chars().take(MAX_REPORTED_TOKEN_LEN).collect() }
}
