//! A recursive descent parser for MATLAB's matrix literals.

use nalgebra::DMatrix;

use super::code::{find_line_number, parse_number, to_invalid_number_error};
use super::range::{NumberRange, check_implicit_count};
use crate::error::{MatrixTextError, Result, check_limit, check_not_empty};
use crate::memory;

const MAX_NESTING_DEPTH: usize = 64;

/// The meaning of text outside brackets.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// The same as inside brackets.
    Expression,
    /// A semicolon separates numbers. A colon is invalid, because `12:30` is more likely a time than a range.
    DataFile,
}

/// Parses the result of `extract_code`.
pub fn parse_literal(code: &str, syntax: Syntax) -> Result<DMatrix<f64>> {
    let mut parser = Parser { code, position: 0, syntax, depth: 0, range_element_count: 0 };
    // If a line break follows `name =`, the text is MATLAB's display of a matrix, with one row per line.
    let matrix = if parser.skip_assignment() && parser.peek() != Some('\n') {
        parser.syntax = Syntax::Expression;
        let matrix = parser.parse_single_element()?;
        parser.end_statement()?;
        matrix
    } else {
        parser.parse_rows(None)?
    };
    check_not_empty("numbers", matrix.len())?;
    Ok(matrix)
}

struct Parser<'a> {
    code: &'a str,
    /// The byte offset of the first unparsed character.
    position: usize,
    syntax: Syntax,
    /// The number of open brackets.
    depth: usize,
    range_element_count: usize,
}

/// Concatenates blocks horizontally into rows, and those vertically.
#[derive(Default)]
struct Concatenation {
    /// The completed rows, in row-major order.
    values: Vec<f64>,
    column_count: usize,
    /// The blocks of the current row, in column-major order.
    row_values: Vec<f64>,
    row_height: usize,
}

impl<'a> Parser<'a> {
    fn remaining(&self) -> &'a str {
        &self.code[self.position..]
    }

    fn line(&self) -> u64 {
        find_line_number(self.code, self.position)
    }

    fn skip_while(&mut self, is_skipped: impl Fn(char) -> bool) {
        self.position = self.code.len() - self.remaining().trim_start_matches(is_skipped).len();
    }

    /// Skips whitespace within a line, and returns the next character.
    #[inline]
    fn peek(&mut self) -> Option<char> {
        self.skip_while(|character| character.is_whitespace() && character != '\n');
        self.remaining().chars().next()
    }

    /// Skips `name =`, and returns whether there was one. The name may have fields and subscripts.
    fn skip_assignment(&mut self) -> bool {
        self.skip_while(char::is_whitespace);
        let first_statement = self.remaining().split(['\n', ';', '[']).next().unwrap_or_default();
        first_statement.find('=').inspect(|offset| self.position += offset + 1).is_some()
    }

    /// Checks that only whitespace and semicolons remain.
    fn end_statement(&mut self) -> Result<(), MatrixTextError> {
        self.skip_while(|character| character.is_whitespace() || character == ';');
        if self.remaining().is_empty() {
            Ok(())
        } else {
            Err(MatrixTextError::TrailingText { line: self.line() })
        }
    }

    fn parse_single_element(&mut self) -> Result<DMatrix<f64>> {
        let mut element = Concatenation::default();
        self.parse_element(&mut element)?;
        let Concatenation { row_values, row_height, .. } = element;
        Ok(DMatrix::from_vec(row_height, row_values.len() / row_height.max(1), row_values))
    }

    fn is_data_file(&self) -> bool {
        self.syntax == Syntax::DataFile && self.depth == 0
    }

    /// Parses rows up to and including `closing_bracket`, or to the end of the code.
    fn parse_rows(&mut self, closing_bracket: Option<char>) -> Result<DMatrix<f64>> {
        let mut concatenation = Concatenation::default();
        let mut follows_element = false;
        loop {
            match self.peek() {
                next if next == closing_bracket => break,
                None => return Err(MatrixTextError::UnclosedBracket { line: self.line() }.into()),
                Some(separator @ ('\n' | ';')) if separator == '\n' || !self.is_data_file() => {
                    self.end_row(&mut concatenation)?
                }
                Some(',' | ';') if follows_element => {}
                Some(',' | ';') => return Err(MatrixTextError::MissingNumber { line: self.line() }.into()),
                Some(_) => {
                    self.parse_element(&mut concatenation)?;
                    follows_element = true;
                    continue;
                }
            }
            self.position += 1;
            follows_element = false;
        }
        self.end_row(&mut concatenation)?;
        self.position += usize::from(closing_bracket.is_some());
        let Concatenation { values, column_count, .. } = concatenation;
        // nalgebra is column-major, so row-major values are the transpose.
        transpose(&DMatrix::from_vec(column_count, values.len() / column_count.max(1), values))
    }

    /// Parses a number, a range or a bracketed matrix, and appends it to the current row.
    fn parse_element(&mut self, concatenation: &mut Concatenation) -> Result<()> {
        if let Some(bracket @ ('[' | '{' | '(')) = self.peek() {
            let start = self.position;
            let block = self.parse_brackets(bracket)?;
            // Concatenation needs enclosing brackets. Without them, this is the end of the statement.
            if self.depth == 0 {
                if !concatenation.values.is_empty() || !concatenation.row_values.is_empty() {
                    return Err(to_invalid_number_error(
                        find_line_number(self.code, start),
                        &bracket.to_string(),
                    )
                    .into());
                }
                self.end_statement()?;
            } else if self.remaining().starts_with(|next| !is_delimiter(next)) {
                return Err(MatrixTextError::TrailingText { line: self.line() }.into());
            }
            return self.append_block(concatenation, block.nrows(), block.iter().copied());
        }
        let start_position = self.position;
        let start = self.parse_number()?;
        if !self.consume_colon() {
            return self.append_block(concatenation, 1, [start].into_iter());
        }
        let second = self.parse_number()?;
        let range = if self.consume_colon() {
            NumberRange::new(start, second, self.parse_number()?)
        } else {
            NumberRange::new(start, 1.0, second)
        };
        let range = range.ok_or_else(|| {
            to_invalid_number_error(self.line(), self.code[start_position..self.position].trim())
        })?;
        self.range_element_count = self.range_element_count.saturating_add(range.len);
        check_implicit_count(self.range_element_count)?;
        self.append_block(concatenation, 1, (0..range.len).map(|index| range.compute_matlab_element(index)))
    }

    /// Parses from the opening `bracket` to the closing one, and an optional transpose operator.
    fn parse_brackets(&mut self, bracket: char) -> Result<DMatrix<f64>> {
        self.position += 1;
        self.depth += 1;
        check_limit("the nesting depth", self.depth, MAX_NESTING_DEPTH)?;
        let block = match bracket {
            '[' => self.parse_rows(Some(']'))?,
            '{' => self.parse_rows(Some('}'))?,
            // Parentheses enclose one element. `(1 -2)` would be a subtraction.
            _ => {
                let element = self.parse_single_element()?;
                if self.peek() != Some(')') {
                    return Err(to_invalid_number_error(self.line(), "(").into());
                }
                self.position += 1;
                element
            }
        };
        self.depth -= 1;
        if self.depth == 0 {
            self.peek();
        }
        // Transposing a cell array would rearrange its cells, and not the elements in them.
        match ["'", ".'"]
            .into_iter()
            .find(|operator| bracket != '{' && self.remaining().starts_with(operator))
        {
            Some(operator) => {
                self.position += operator.len();
                transpose(&block)
            }
            None => Ok(block),
        }
    }

    fn consume_colon(&mut self) -> bool {
        let is_colon = !self.is_data_file() && self.peek() == Some(':');
        self.position += usize::from(is_colon);
        is_colon
    }

    fn parse_number(&mut self) -> Result<f64, MatrixTextError> {
        self.peek();
        let text = self.remaining();
        let ends_at_colon = !self.is_data_file();
        // The usual bytes of a number are skipped without decoding them.
        let start = text.bytes().take_while(|byte| matches!(byte, b'-'..=b'9' | b'+' | b'e')).count();
        let end = text[start..].find(|next| is_delimiter(next) || ends_at_colon && next == ':');
        let len = end.map_or(text.len(), |end| start + end);
        let value = parse_number(&text[..len]).ok_or_else(|| {
            // An empty token is reported as the delimiter that follows it.
            to_invalid_number_error(self.line(), &text[..text.ceil_char_boundary(len.max(1).min(text.len()))])
        })?;
        self.position += len;
        Ok(value)
    }

    /// Appends a column-major block with `height` rows to the current row. An empty block is ignored.
    fn append_block(
        &self,
        concatenation: &mut Concatenation,
        height: usize,
        values: impl ExactSizeIterator<Item = f64>,
    ) -> Result<()> {
        let Concatenation { row_values, row_height, .. } = concatenation;
        if values.len() == 0 {
            return Ok(());
        }
        if !row_values.is_empty() && height != *row_height {
            return Err(MatrixTextError::BlockHeightMismatch {
                line: self.line(),
                expected: *row_height,
                actual: height,
            }
            .into());
        }
        *row_height = height;
        memory::try_reserve("values", row_values, values.len())?;
        row_values.extend(values);
        Ok(())
    }

    /// Checks the length of the current row, and starts the next. Empty rows are ignored.
    fn end_row(&self, concatenation: &mut Concatenation) -> Result<()> {
        let Concatenation { values, column_count, row_values, row_height } = concatenation;
        if row_values.is_empty() {
            return Ok(());
        }
        let actual = row_values.len() / *row_height;
        if !values.is_empty() && actual != *column_count {
            return Err(MatrixTextError::RowLengthMismatch {
                line: self.line(),
                expected: *column_count,
                actual,
            }
            .into());
        }
        *column_count = actual;
        memory::try_reserve("values", values, row_values.len())?;
        (0..*row_height).for_each(|row| values.extend(row_values[row..].iter().step_by(*row_height)));
        row_values.clear();
        Ok(())
    }
}

/// Whether `character` can follow an element.
fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | ']' | '}' | ')')
}

fn transpose(matrix: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let mut transposed = memory::try_zero_matrix("values", matrix.ncols(), matrix.nrows())?;
    matrix.transpose_to(&mut transposed);
    Ok(transposed)
}
