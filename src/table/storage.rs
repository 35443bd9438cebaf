//! The cells of a column, in nine bytes each, with text stored once.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::cell::{Cell, SheetDate};
use super::parse::number::{Literal, Mark, Notation, load_word};
use crate::error::CellError;
use crate::memory;

const KEY_LENGTH: usize = 12;

/// The key of a string in a hash table. A short string is its own key, padded with 0xff, so its lookup does not read
/// the pool's text. The key of a longer one is its hash, padded with 0xfe. UTF-8 has neither byte.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
#[repr(Rust, packed(4))]
struct Key(u64, u32);

impl Key {
    /// `buffer` starts with a string of `length` bytes, which is at most [`KEY_LENGTH`].
    #[inline(always)]
    fn from_prefix(buffer: &[u8], length: usize) -> Self {
        const PADDING: &[u8] = [[0; KEY_LENGTH], [0xff; KEY_LENGTH], [0xff; KEY_LENGTH]].as_flattened();
        let padding = &PADDING[KEY_LENGTH - length..];
        let load =
            |offset| load_word(buffer.get(offset..).unwrap_or_default()) | load_word(&padding[offset..]);
        Self(load(0), load(8) as u32)
    }
}

/// Strings in one buffer, each with an index.
#[derive(Clone, Debug, Default)]
pub struct StringPool {
    text: String,
    ends: Vec<u32>,
    /// The key and the index of each interned string.
    table: HashTable<(Key, u32)>,
    hasher: DefaultHashBuilder,
}

impl StringPool {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start as usize..self.ends[index] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Returns the index of `value`, and adds it if it is new.
    fn intern(&mut self, value: &str) -> Result<u32, CellError> {
        self.find(value, value.as_bytes()).or_else(|key| self.append(value, Some(key)))
    }

    /// Returns the index of `value`, or else its key. `buffer` starts with `value`.
    #[inline(always)]
    fn find(&self, value: &str, buffer: &[u8]) -> Result<u32, Key> {
        if value.len() > KEY_LENGTH {
            return self.find_long(value);
        }
        let key = Key::from_prefix(buffer, value.len());
        self.table.find(self.hasher.hash_one(key), |entry| entry.0 == key).map(|entry| entry.1).ok_or(key)
    }

    #[inline(never)]
    fn find_long(&self, value: &str) -> Result<u32, Key> {
        let key = Key(self.hasher.hash_one(value), 0xfefe_fefe);
        let is_equal = |&(other, index): &(Key, u32)| other == key && self.get(index as usize) == value;
        self.table.find(self.hasher.hash_one(key), is_equal).map(|entry| entry.1).ok_or(key)
    }

    /// Adds `value`, and returns its index. Without a `key`, [`find`](Self::find) does not return that index.
    fn append(&mut self, value: &str, key: Option<Key>) -> Result<u32, CellError> {
        let Self { text, ends, table, hasher } = self;
        let index = ends.len() as u32;
        let end = u32::try_from(text.len() + value.len()).map_err(|_| CellError::ColumnTooLarge)?;
        text.try_reserve(value.len()).and(ends.try_reserve(1)).map_err(|_| CellError::ColumnTooLarge)?;
        text.push_str(value);
        ends.push(end);
        if let Some(key) = key {
            table.insert_unique(hasher.hash_one(key), (key, index), |entry| hasher.hash_one(entry.0));
        }
        Ok(index)
    }
}

/// The type of a cell, which determines the meaning of its payload. A tag below `COMMA` is a literal with that
/// many fraction digits after a point, and one from `COMMA` up to `NUMBER` is a literal with a comma.
mod tag {
    pub const COMMA: u8 = 32;
    pub const NUMBER: u8 = 64;
    pub const EMPTY: u8 = 65;
    pub const DATE: u8 = 66;
    pub const TEXT: u8 = 67;
}

/// A sequence of cells. Empty cells at the end are not stored, so a blank column takes no memory.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    length: usize,
    tags: Vec<u8>,
    /// The bits of a number, or an index into `dates` or `strings`.
    payloads: Vec<u64>,
    dates: Vec<SheetDate>,
    strings: StringPool,
}

impl Cells {
    /// The hash table has at most this many strings, plus two for each cell that did not add a string. A column of
    /// unique values thus keeps a small table. A string that is not in the table is stored again if it repeats.
    const BASE_TABLE_LENGTH: usize = 1 << 12;

    pub fn len(&self) -> usize {
        self.length
    }

    /// Appends empty cells until there are `length`.
    #[cfg(feature = "serde")]
    pub fn pad_to(&mut self, length: usize) {
        self.length = self.length.max(length);
    }

    /// Removes every cell, and keeps the allocations.
    pub fn clear(&mut self) {
        self.length = 0;
        self.tags.clear();
        self.payloads.clear();
        self.dates.clear();
        self.strings.text.clear();
        self.strings.ends.clear();
        self.strings.table.clear();
    }

    pub fn is_blank(&self) -> bool {
        self.tags.is_empty()
    }

    #[inline(always)]
    pub fn push(&mut self, cell: Cell) -> Result<(), CellError> {
        let (tag, payload) = match cell {
            Cell::Empty => {
                self.length += 1;
                return Ok(());
            }
            Cell::Literal(Literal { value, fraction_digits, mark }) => {
                (fraction_digits + if mark == Mark::Comma { tag::COMMA } else { 0 }, value.to_bits())
            }
            Cell::Number(value) => (tag::NUMBER, value.to_bits()),
            Cell::Date(date) => {
                self.dates.push(date);
                (tag::DATE, self.dates.len() as u64 - 1)
            }
            Cell::Text(text) => return self.push_text(text, text.as_bytes()),
        };
        self.push_tagged(tag, payload)
    }

    /// Appends `text`, which is not empty. `buffer` starts with it, and a lookup is fastest if more bytes follow.
    #[inline(always)]
    pub fn push_text(&mut self, text: &str, buffer: &[u8]) -> Result<(), CellError> {
        let strings = &mut self.strings;
        let index = match strings.find(text, buffer) {
            Ok(index) => index,
            Err(key) => {
                let max_table_length = Self::BASE_TABLE_LENGTH + 2 * (self.length - strings.len());
                strings.append(text, (strings.table.len() < max_table_length).then_some(key))?
            }
        };
        self.push_tagged(tag::TEXT, index.into())
    }

    #[inline(always)]
    fn push_tagged(&mut self, tag: u8, payload: u64) -> Result<(), CellError> {
        if self.tags.len() < self.length || self.tags.len() == self.tags.capacity() {
            self.prepare_push()?;
        }
        self.tags.push(tag);
        self.payloads.push(payload);
        self.length += 1;
        Ok(())
    }

    /// Stores the pending empty cells, and reserves space for one more.
    #[cold]
    fn prepare_push(&mut self) -> Result<(), CellError> {
        let count = self.length + 1 - self.tags.len();
        self.tags.try_reserve(count).map_err(|_| CellError::ColumnTooLarge)?;
        self.payloads
            .try_reserve_exact(self.tags.capacity() - self.payloads.len())
            .map_err(|_| CellError::ColumnTooLarge)?;
        self.tags.resize(self.length, tag::EMPTY);
        self.payloads.resize(self.length, 0);
        Ok(())
    }

    #[inline]
    pub fn get(&self, row: usize) -> Cell<'_> {
        let Some(&tag) = self.tags.get(row) else { return Cell::Empty };
        let payload = self.payloads[row];
        match tag {
            ..tag::NUMBER => {
                let mark = if tag < tag::COMMA { Mark::Point } else { Mark::Comma };
                Cell::Literal(Literal {
                    value: f64::from_bits(payload),
                    fraction_digits: tag % tag::COMMA,
                    mark,
                })
            }
            tag::NUMBER => Cell::Number(f64::from_bits(payload)),
            tag::DATE => Cell::Date(self.dates[payload as usize]),
            tag::TEXT => Cell::Text(self.strings.get(payload as usize)),
            _ => Cell::Empty,
        }
    }

    /// The text of the `Text` cells, so that each string is parsed once.
    pub fn strings(&self) -> &StringPool {
        &self.strings
    }

    /// Returns the index in [`strings`](Self::strings) of the `Text` cell at `row`.
    #[inline]
    pub fn get_string_index(&self, row: usize) -> usize {
        self.payloads[row] as usize
    }

    /// Returns whether some literal has `mark` as an unambiguous decimal mark.
    pub fn uses_decimal_mark(&self, mark: Mark) -> bool {
        let first_tag = if mark == Mark::Comma { tag::COMMA } else { 0 };
        let has_mark = |tag: &u8| (first_tag + 1..first_tag + tag::COMMA).contains(tag);
        let is_decimal = |row| matches!(self.get(row), Cell::Literal(literal) if literal.notation() == Notation::Decimal(mark));
        // Unlike `any`, this `fold` is vectorized.
        self.tags.iter().fold(false, |found, tag| found | has_mark(tag))
            && (0..self.tags.len()).any(is_decimal)
    }

    pub fn select(&self, rows: &[usize]) -> Result<Self, CellError> {
        let mut selected = Self::default();
        rows.iter().try_for_each(|&row| selected.push(self.get(row)))?;
        Ok(selected)
    }

    /// Converts the cells to text, with each workbook date as `format_date` writes it.
    pub fn to_dictionary(&self, format_date: fn(SheetDate) -> String) -> Result<Dictionary, CellError> {
        let mut values = StringPool::default();
        let string_codes: Vec<_> =
            self.strings.iter().map(|text| values.intern(text)).collect::<Result<_, _>>()?;
        let mut other_codes = HashMap::new();
        let mut codes = memory::try_zeros("rows", self.length, 1).map_err(|_| CellError::ColumnTooLarge)?;
        for (row, code) in codes.iter_mut().enumerate() {
            *code = match self.get(row) {
                Cell::Text(_) => string_codes[self.get_string_index(row)],
                Cell::Date(date) => values.intern(&format_date(date))?,
                Cell::Empty => values.intern("")?,
                cell => match other_codes.entry((self.tags[row], self.payloads[row])) {
                    hashbrown::hash_map::Entry::Occupied(entry) => *entry.get(),
                    hashbrown::hash_map::Entry::Vacant(entry) => {
                        *entry.insert(values.intern(&cell.to_string())?)
                    }
                },
            };
        }
        Ok(Dictionary { values, codes })
    }
}

/// A dictionary-encoded column of text.
#[derive(Clone, Debug)]
pub struct Dictionary {
    /// The distinct values, in order of first occurrence among cells of their type.
    pub values: StringPool,
    /// The index in `values` of each row.
    pub codes: Vec<u32>,
}

impl Dictionary {
    /// Returns each distinct value with its number of rows.
    pub fn count_values(&self) -> Vec<(&str, usize)> {
        let mut counts: Vec<_> = self.values.iter().map(|value| (value, 0)).collect();
        self.codes.iter().for_each(|&code| counts[code as usize].1 += 1);
        counts
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.codes.iter().map(|&code| self.values.get(code as usize))
    }
}
