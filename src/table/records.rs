//! Builds a `Table` from `Serialize` records.

use std::fmt::Display;
use std::sync::Arc;

use serde::ser::{self, Impossible, Serialize};

use super::builder::{push_number, push_text};
use super::cell::Cell;
use super::column::{ParseOptions, TableColumn};
use super::format::check_density;
use super::frame::Table;
use super::names::NameIndex;
use super::parse::number::Mark;
use super::storage::Cells;
use crate::error::{CellError, RecordError, Result, TableError};

impl Table {
    /// Creates a table with a row for each struct or map, and a column for each field, in order of first occurrence.
    ///
    /// A field is a number, a `bool`, a `char`, a string, a unit enum variant, or an `Option` or a newtype of one.
    /// Strings are read like the cells of a CSV file, so they can be dates or amounts. `None`, NaN and a field that a
    /// record omits are missing values. A nested struct requires `#[serde(flatten)]`. An integer that an `f64` cannot
    /// hold keeps its digits as a label, a category or an identifier.
    ///
    /// # Errors
    ///
    /// If a record is not a struct or a map, has a field that is not a single value, has two fields of one name, or
    /// fails to serialize. If the records have so few fields in common that nearly all of a large table is empty.
    ///
    /// # Examples
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Customer {
    ///     plan: &'static str,
    ///     age: Option<u8>,
    /// }
    ///
    /// let customers = [Customer { plan: "basic", age: Some(31) }, Customer { plan: "plus", age: None }];
    /// let table = newp::Table::from_records(&customers)?;
    /// assert_eq!(table.numbers("age")?, [Some(31.0), None]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "struct2table")]
    pub fn from_records(records: impl IntoIterator<Item: Serialize>) -> Result<Self> {
        let mut writer = RecordWriter::default();
        for record in records {
            writer.target = Target::Record;
            writer.next_column = 0;
            if let Err(cause) = record.serialize(&mut writer) {
                let field = if let Target::Cell(column) = writer.target { Some(column) } else { None };
                let field = field.map(|column| writer.names.swap_remove(column));
                return Err(TableError::Record { index: writer.row, field, cause }.into());
            }
            writer.row += 1;
            check_density(writer.row as u64 * writer.columns.len() as u64, writer.field_count)?;
        }
        let mut options = ParseOptions::default();
        options.marks.is_used = Mark::ALL.map(|mark| {
            mark == Mark::Point && writer.has_floats
                || writer.columns.iter().any(|cells| cells.uses_decimal_mark(mark))
        });
        let options = Arc::new(options);
        let make_column = |(position, (name, mut cells)): (usize, (String, Cells))| {
            cells.pad_to(writer.row);
            TableColumn::new(name, position, options.clone(), cells)
        };
        Ok(Self {
            columns: writer.names.into_iter().zip(writer.columns).enumerate().map(make_column).collect(),
            name_index: Arc::new(writer.name_index),
            lines: (1..=writer.row as u64).collect(),
            ..Self::default()
        })
    }
}

/// What the next serialized value is.
#[derive(Clone, Copy, Default)]
enum Target {
    #[default]
    Record,
    /// The name of a field.
    Key,
    /// A cell of this column.
    Cell(usize),
}

#[derive(Default)]
struct RecordWriter {
    names: Vec<String>,
    name_index: NameIndex,
    columns: Vec<Cells>,
    row: usize,
    target: Target,
    /// The column after that of the previous field. It is usually the next field's, which saves a hash lookup.
    next_column: usize,
    field_count: u64,
    /// In a CSV file, a float would show that the decimal mark is a point.
    has_floats: bool,
}

type Outcome<T = ()> = Result<T, RecordError>;

impl RecordWriter {
    /// Makes the column `name` the target, and adds it if it is new.
    #[inline]
    fn select_column(&mut self, name: &str) -> Outcome {
        let is_next = self.names.get(self.next_column).is_some_and(|next| next == name);
        let column = if is_next { self.next_column } else { self.find_or_add_column(name.trim()) };
        self.target = Target::Cell(column);
        self.next_column = column + 1;
        self.field_count += 1;
        if self.columns[column].len() > self.row {
            return Err(RecordError::DuplicateField);
        }
        self.columns[column].pad_to(self.row);
        Ok(())
    }

    fn find_or_add_column(&mut self, name: &str) -> usize {
        self.name_index.get_exact(name).first().copied().unwrap_or_else(|| {
            self.name_index.push(name.to_owned());
            self.names.push(name.to_owned());
            self.columns.push(Cells::default());
            self.columns.len() - 1
        })
    }

    /// Writes a single value: by `push` if it is a cell, or as `key` if it is the name of a field.
    #[inline]
    fn write(
        &mut self,
        key: impl Display,
        push: impl FnOnce(&mut Cells) -> Result<(), CellError>,
    ) -> Outcome {
        match self.target {
            Target::Record => self.reject(),
            Target::Key => self.select_column(&key.to_string()),
            Target::Cell(column) => push(&mut self.columns[column]).map_err(ser::Error::custom),
        }
    }

    fn reject<T>(&self) -> Outcome<T> {
        Err(if let Target::Cell(_) = self.target {
            RecordError::NestedField
        } else {
            RecordError::NoFieldNames
        })
    }
}

impl ser::Error for RecordError {
    fn custom<T: Display>(message: T) -> Self {
        Self::Serialization(message.to_string())
    }
}

macro_rules! serialize_integers {
    ($($method:ident: $integer:ty),*) => {$(
        fn $method(self, value: $integer) -> Outcome {
            self.write(value, |cells| push_number(cells, value))
        }
    )*};
}

macro_rules! reject_sequences {
    ($($method:ident($($parameter:ty),*) -> $state:ident),*) => {$(
        type $state = Impossible<(), RecordError>;

        fn $method(self, $(_: $parameter),*) -> Outcome<Self::$state> {
            self.reject()
        }
    )*};
}

impl ser::Serializer for &mut RecordWriter {
    type Ok = ();
    type Error = RecordError;
    type SerializeMap = Self;
    type SerializeStruct = Self;

    serialize_integers!(
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128
    );

    reject_sequences!(
        serialize_seq(Option<usize>) -> SerializeSeq,
        serialize_tuple(usize) -> SerializeTuple,
        serialize_tuple_struct(&'static str, usize) -> SerializeTupleStruct,
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeTupleVariant,
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeStructVariant
    );

    fn serialize_f64(self, value: f64) -> Outcome {
        self.has_floats = true;
        self.write(value, |cells| push_number(cells, value))
    }

    /// Converts through the shortest decimal, so that `0.1f32` equals the `0.1` of a file.
    fn serialize_f32(self, value: f32) -> Outcome {
        self.serialize_f64(value.to_string().parse().map_err(ser::Error::custom)?)
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Outcome {
        match self.target {
            Target::Key => self.select_column(text),
            _ => self.write(text, |cells| push_text(cells, text)),
        }
    }

    fn serialize_bool(self, value: bool) -> Outcome {
        self.serialize_str(if value { "true" } else { "false" })
    }

    fn serialize_char(self, value: char) -> Outcome {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_bytes(self, _: &[u8]) -> Outcome {
        self.reject()
    }

    fn serialize_none(self) -> Outcome {
        self.write("", |cells| cells.push(Cell::Empty))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Outcome {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, name: &'static str) -> Outcome {
        self.serialize_str(name)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Outcome {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Outcome {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Outcome {
        self.reject()
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Self> {
        if let Target::Record = self.target { Ok(self) } else { self.reject() }
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Outcome<Self> {
        self.serialize_map(None)
    }
}

impl ser::SerializeMap for &mut RecordWriter {
    type Ok = ();
    type Error = RecordError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome {
        self.target = Target::Key;
        key.serialize(&mut **self)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        value.serialize(&mut **self)?;
        self.target = Target::Key;
        Ok(())
    }

    fn end(self) -> Outcome {
        Ok(())
    }
}

impl ser::SerializeStruct for &mut RecordWriter {
    type Ok = ();
    type Error = RecordError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Outcome {
        ser::SerializeMap::serialize_entry(self, name, value)
    }

    fn skip_field(&mut self, name: &'static str) -> Outcome {
        self.serialize_field(name, &())
    }

    fn end(self) -> Outcome {
        Ok(())
    }
}
