//! Weka's ARFF format, dense and sparse.
//!
//! As in Weka, whitespace and commas both separate tokens, `%` starts a comment, either quote encloses a token
//! with backslash escapes, and only an unquoted `?` is a missing value.

use std::collections::HashSet;
use std::io::Read;

use super::header::{Declaration, Header};
use super::input::{Input, split_lines};
use super::record::{Field, MAX_COLUMN_COUNT, Record, check_density, make_cell_error};
use crate::error::{CellError, Error, FileError, Result, TableError};
use crate::table::options::CsvReader;
use crate::table::parse::date::is_valid_format;

#[derive(Debug, PartialEq)]
enum Token {
    Word(String),
    Missing,
    OpenBrace,
    CloseBrace,
}

struct Attribute {
    name: String,
    /// The declared values, if it is nominal.
    values: Option<HashSet<String>>,
    /// Its value where a sparse row omits it.
    default: String,
}

pub struct ArffReader<R> {
    input: Input<R>,
    attributes: Vec<Attribute>,
    ignores_weights: bool,
    /// The number of cells in the rows so far, and the number of tokens that described them.
    cell_count: u64,
    token_count: u64,
}

/// Returns whether the first line that is neither blank nor a comment starts with `@relation`.
pub fn is_arff(text: &[u8]) -> bool {
    let line =
        split_lines(text).map(<[u8]>::trim_ascii).find(|line| !line.is_empty() && !line.starts_with(b"%"));
    line.and_then(|line| line.get(..9)).is_some_and(|keyword| keyword.eq_ignore_ascii_case(b"@relation"))
}

impl<R: Read> ArffReader<R> {
    pub fn open(input: Input<R>, options: &CsvReader) -> Result<(Self, Header)> {
        let ignores_weights = options.ignores_weights;
        let mut reader =
            Self { input, attributes: Vec::new(), ignores_weights, cell_count: 0, token_count: 0 };
        let mut header = Header::default();
        reader.read_tokens()?;
        loop {
            let is_keyword = |word: &str, keyword| word.eq_ignore_ascii_case(keyword);
            match reader.read_tokens()?.as_deref() {
                Some([Token::Word(word)]) if is_keyword(word, "@data") && !header.names.is_empty() => break,
                Some([Token::Word(word), Token::Word(name), rest @ ..]) if is_keyword(word, "@attribute") => {
                    let (declaration, attribute) = parse_attribute(name, rest).ok_or_else(|| {
                        reader
                            .make_syntax_error("numeric, string, date with a supported pattern, or {values}")
                    })?;
                    header.names.push(name.clone());
                    header.declarations.push(declaration);
                    reader.attributes.push(attribute);
                }
                _ => return Err(reader.make_syntax_error("@attribute, or @data after the attributes")),
            }
            if header.names.len() > MAX_COLUMN_COUNT {
                return Err(reader
                    .input
                    .make_error(FileError::TooManyColumns { line: reader.input.line - 1 }));
            }
        }
        header.is_blank = vec![false; header.names.len()];
        Ok((reader, header))
    }

    /// Reads the next instance. Returns `false` at the end of the file.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let Some(tokens) = self.read_tokens()? else { return Ok(false) };
        record.clear(self.input.line - 1);
        let mut tokens = &tokens[..];
        if let [values @ .., Token::OpenBrace, Token::Word(weight), Token::CloseBrace] = tokens
            && !values.is_empty()
        {
            if !self.ignores_weights && weight.parse() != Ok(1.0) {
                return Err(make_cell_error(
                    record.line,
                    self.attributes.len(),
                    CellError::InstanceWeight(weight.clone()),
                ));
            }
            tokens = values;
        }
        self.cell_count += self.attributes.len() as u64;
        self.token_count += tokens.len() as u64;
        check_density(self.cell_count, self.token_count)?;
        if let [Token::OpenBrace, pairs @ .., Token::CloseBrace] = tokens {
            for pair in pairs.chunks(2) {
                let index = if let [Token::Word(index), _] = pair { index.parse().ok() } else { None };
                let index = index
                    .filter(|index| (record.fields.len()..self.attributes.len()).contains(index))
                    .ok_or_else(|| {
                        self.make_syntax_error("pairs of an ascending attribute index and a value")
                    })?;
                self.push_defaults(record, index);
                self.push_value(record, &pair[1])?;
            }
            self.push_defaults(record, self.attributes.len());
        } else {
            tokens.iter().try_for_each(|token| self.push_value(record, token))?;
        }
        Ok(true)
    }

    fn push_defaults(&self, record: &mut Record, end: usize) {
        for attribute in &self.attributes[record.fields.len()..end] {
            let field = record.store(attribute.default.as_bytes());
            record.fields.push(field);
        }
    }

    fn push_value(&self, record: &mut Record, token: &Token) -> Result<()> {
        let field = match (token, self.attributes.get(record.fields.len())) {
            (Token::Word(value), Some(Attribute { name, values: Some(values), .. }))
                if !values.contains(value) =>
            {
                let cause = CellError::UndeclaredValue(value.clone());
                let column = record.fields.len() + 1;
                return Err(
                    TableError::Cell { line: record.line, column, name: Some(name.clone()), cause }.into()
                );
            }
            (Token::Word(value), _) => record.store(value.as_bytes()),
            (Token::Missing, _) => Field::EMPTY,
            (Token::OpenBrace | Token::CloseBrace, _) => return Err(self.make_syntax_error("a value")),
        };
        record.fields.push(field);
        Ok(())
    }

    /// Returns the tokens of the next line that has any.
    fn read_tokens(&mut self) -> Result<Option<Vec<Token>>> {
        while let Some(length) = self.input.peek_line()? {
            let tokens = tokenize(&self.input.text()[..length], self.input.line)?;
            self.input.consume(length, 1);
            if !tokens.is_empty() {
                return Ok(Some(tokens));
            }
        }
        Ok(None)
    }

    fn make_syntax_error(&self, expected: &'static str) -> Error {
        self.input.make_error(FileError::ArffSyntax { line: self.input.line - 1, expected })
    }
}

fn tokenize(mut text: &[u8], line: u64) -> Result<Vec<Token>> {
    let mut tokens = Vec::new();
    // A sparse row has two tokens for each column, and five more at most.
    while tokens.len() <= 2 * MAX_COLUMN_COUNT + 5 {
        let make_error = |cause| make_cell_error(line, tokens.len(), cause);
        let make_word = |bytes| {
            String::from_utf8(bytes).map(Token::Word).map_err(|_| make_error(CellError::InvalidEncoding))
        };
        let is_separator = |byte: u8| byte <= b' ' || byte == b',';
        text = &text[text.iter().take_while(|&&byte| is_separator(byte)).count()..];
        let (token, length) = match text {
            [] | [b'%', ..] => return Ok(tokens),
            [b'{', ..] => (Token::OpenBrace, 1),
            [b'}', ..] => (Token::CloseBrace, 1),
            [b'"' | b'\'', ..] => {
                let (value, length) = unquote(text).ok_or_else(|| make_error(CellError::UnclosedQuote))?;
                (make_word(value)?, length)
            }
            _ => {
                let length =
                    text.iter().take_while(|&&byte| !is_separator(byte) && !b"%{}".contains(&byte)).count();
                (
                    if &text[..length] == b"?" {
                        Token::Missing
                    } else {
                        make_word(text[..length].to_vec())?
                    },
                    length,
                )
            }
        };
        tokens.push(token);
        text = &text[length..];
    }
    Err(Error::LimitExceeded {
        name: "the number of tokens in an ARFF line",
        actual: tokens.len() as u64,
        limit: tokens.len() as u64 - 1,
    })
}

/// Returns the value and the length of the quoted token at the start of `text`.
fn unquote(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let mut value = Vec::new();
    let mut rest = &text[1..];
    loop {
        let (byte, length) = match *rest {
            [byte, ..] if byte == text[0] => return Some((value, text.len() - rest.len() + 1)),
            [b'\\', a @ b'0'..=b'1', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return None,
        };
        value.push(byte);
        rest = &rest[length..];
    }
}

fn parse_attribute(name: &str, tokens: &[Token]) -> Option<(Declaration, Attribute)> {
    let mut attribute = Attribute { name: name.to_owned(), values: None, default: String::new() };
    let declaration = match tokens {
        [Token::OpenBrace, values @ .., Token::CloseBrace] => {
            let get_value = |token: &Token| match token {
                Token::Word(value) => Some(value.clone()),
                Token::Missing => Some("?".to_owned()),
                Token::OpenBrace | Token::CloseBrace => None,
            };
            attribute.default = values.first().and_then(get_value).unwrap_or_default();
            attribute.values = Some(values.iter().map(get_value).collect::<Option<_>>()?);
            Declaration::Nominal
        }
        [Token::Word(type_name), rest @ ..] => match (type_name.to_ascii_lowercase().as_str(), rest) {
            // Weka ignores a range after a numeric type.
            ("numeric" | "real" | "integer", _) => {
                attribute.default = "0".to_owned();
                Declaration::Numeric
            }
            ("string", []) => Declaration::String,
            ("date", []) => Declaration::Date(None),
            ("date", [Token::Word(pattern)]) => Declaration::Date(Some(convert_date_pattern(pattern)?)),
            _ => return None,
        },
        _ => return None,
    };
    Some((declaration, attribute))
}

/// Converts a pattern of Java's `SimpleDateFormat` to a `strptime` format.
fn convert_date_pattern(pattern: &str) -> Option<String> {
    let mut format = String::new();
    for (index, part) in pattern.split('\'').enumerate() {
        for run in part.chars().collect::<Vec<_>>().chunk_by(|a, b| a == b) {
            let literal = run.iter().collect::<String>().replace('%', "%%");
            format += match (run[0], run.len()) {
                (character, _) if index % 2 == 1 || !character.is_ascii_alphabetic() => &literal,
                ('y', 2) => "%y",
                ('y', _) => "%Y",
                ('M', 1 | 2) => "%m",
                ('M', 3) => "%b",
                ('M', _) => "%B",
                ('d', _) => "%d",
                ('E', 1..=3) => "%a",
                ('E', _) => "%A",
                ('H', _) => "%H",
                ('h', _) => "%I",
                ('m', _) => "%M",
                ('s', _) => "%S",
                ('S', _) => "%f",
                ('a', _) => "%p",
                ('Z', _) | ('X', 2) => "%z",
                ('X', _) => "%:z",
                _ => return None,
            };
        }
    }
    is_valid_format(&format).then_some(format)
}
