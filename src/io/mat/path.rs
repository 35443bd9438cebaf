//! Resolves variable paths in MATLAB's syntax, such as `runs(2).net.IW{1,1}`.

use super::array::{Array, ArrayData};
use super::format::MAX_REPORTED_NAMES;
use crate::error::{MatError, Result, ValueType};

/// Returns the length of the variable or field name at the start of `path`.
pub fn find_name_end(path: &str) -> usize {
    path.find(['.', '{', '(']).unwrap_or(path.len())
}

impl Array {
    /// Returns the nested array that `path[start..]` selects. `path[..start]` names `self` in errors.
    ///
    /// The path is a sequence of `.field`, `(i).field`, `(i,j).field`, `{i}` and `{i,j}`.
    pub fn resolve_path(&mut self, path: &str, start: usize) -> Result<&mut Self> {
        let mut cursor = PathCursor { path, position: start };
        let mut array = self;
        while !cursor.remaining().is_empty() {
            array = cursor.select_child(array)?;
        }
        Ok(array)
    }
}

struct PathCursor<'a> {
    path: &'a str,
    /// The byte offset of the first unparsed character.
    position: usize,
}

impl<'a> PathCursor<'a> {
    fn consumed(&self) -> &'a str {
        &self.path[..self.position]
    }

    fn remaining(&self) -> &'a str {
        &self.path[self.position..]
    }

    fn syntax_error(&self) -> MatError {
        MatError::InvalidPath { path: self.path.to_owned() }
    }

    /// Consumes one path segment, and returns the cell or field of `parent` that it selects.
    fn select_child<'b>(&mut self, parent: &'b mut Array) -> Result<&'b mut Array, MatError> {
        let shape = parent.shape;
        let actual = parent.value_type();
        let has_subscript = self.remaining().starts_with('(');
        let expected =
            if self.remaining().starts_with('{') { ValueType::CellArray } else { ValueType::Struct };
        match &mut parent.data {
            ArrayData::Cells(cells) if actual == expected => {
                Ok(&mut cells[self.parse_subscript('}', shape)?])
            }
            ArrayData::Struct { fields, values } if actual == expected => {
                if !has_subscript && shape != (1, 1) {
                    return Err(MatError::MissingSubscript { path: self.consumed().to_owned(), shape });
                }
                let element_index = if has_subscript { self.parse_subscript(')', shape)? } else { 0 };
                let Some(field_index) = fields.find_index(self.parse_field_name()?) else {
                    let names = fields.iter().take(MAX_REPORTED_NAMES);
                    let available = names.map(|name| String::from_utf8_lossy(name).into_owned()).collect();
                    return Err(MatError::NotFound { path: self.consumed().to_owned(), available });
                };
                Ok(&mut values[element_index * fields.count() + field_index])
            }
            _ if has_subscript => Err(self.syntax_error()),
            _ => Err(MatError::TypeMismatch { path: self.consumed().to_owned(), expected, actual }),
        }
    }

    /// Consumes `.name`, and returns the name.
    fn parse_field_name(&mut self) -> Result<&'a str, MatError> {
        let text = self.remaining().strip_prefix('.').ok_or_else(|| self.syntax_error())?;
        let name = &text[..find_name_end(text)];
        self.position += 1 + name.len();
        Ok(name)
    }

    /// Consumes a 1-based subscript with its brackets, and returns the 0-based column-major index.
    fn parse_subscript(&mut self, closing_bracket: char, shape: (usize, usize)) -> Result<usize, MatError> {
        let (row_count, column_count) = shape;
        let (text, _) =
            self.remaining()[1..].split_once(closing_bracket).ok_or_else(|| self.syntax_error())?;
        self.position += text.len() + 2;
        let subscripts: Result<Vec<usize>, _> = text.split(',').map(|number| number.trim().parse()).collect();
        match subscripts.map_err(|_| self.syntax_error())?[..] {
            [index] if (1..=row_count.saturating_mul(column_count)).contains(&index) => Ok(index - 1),
            [row, column] if (1..=row_count).contains(&row) && (1..=column_count).contains(&column) => {
                Ok(row - 1 + (column - 1).saturating_mul(row_count))
            }
            _ => Err(MatError::SubscriptOutOfRange { path: self.consumed().to_owned(), shape }),
        }
    }
}
