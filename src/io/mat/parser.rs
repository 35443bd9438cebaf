//! Parses the decompressed bytes of one variable into an [`Array`].
//!
//! A variable is a data element of type `MATRIX`, which contains further data elements. Each starts with
//! a [`Tag`]. Declared sizes are untrusted, so vectors grow only as their bytes are read.

use std::io::{self, Read};

use super::array::{Array, ArrayData, FieldNames, SparseColumns};
use super::format::{ByteOrder, Limit, class, data_type};
use super::net_search::{VariableKind, has_net_fields};
use crate::error::{Corruption, Error, MatError, Result, ValueType};
use crate::io::fallible_string;
use crate::memory;

/// The maximum number of bytes that are read and decoded at a time.
const CHUNK_LEN: usize = 1 << 16;

/// The data elements that precede the contents of an array.
struct ArrayHeader {
    flags: ArrayFlags,
    dimensions: Vec<usize>,
    name: String,
    /// Empty unless the array is a struct or an object.
    fields: FieldNames,
}

/// The class code and the flags of an array.
#[derive(Clone, Copy)]
struct ArrayFlags(u32);

impl ArrayFlags {
    fn class(self) -> u32 {
        self.0 & class::MASK
    }

    fn is_complex(self) -> bool {
        self.0 & class::COMPLEX_FLAG != 0
    }

    fn is_logical(self) -> bool {
        self.0 & class::LOGICAL_FLAG != 0
    }
}

/// The header of a data element.
#[derive(Clone, Copy)]
struct Tag {
    data_type: u32,
    /// The size of the data in bytes.
    len: usize,
    /// The number of alignment bytes after the data.
    padding: usize,
}

pub struct Parser<R> {
    source: R,
    byte_order: ByteOrder,
    /// The number of bytes read.
    position: usize,
    /// The position at which the innermost array ends.
    array_end: usize,
    // Running totals for the variable, which are checked against their `Limit`s.
    array_count: usize,
    value_count: usize,
    text_bytes: usize,
    buffer: Vec<u8>,
}

impl<R: Read> Parser<R> {
    pub fn new(source: R, byte_order: ByteOrder) -> Self {
        Self {
            source,
            byte_order,
            position: 0,
            array_end: usize::MAX,
            array_count: 0,
            value_count: 0,
            text_bytes: 0,
            buffer: Vec::new(),
        }
    }

    /// Parses only the header of the variable, and returns its name and kind.
    pub fn parse_header(mut self) -> Result<(String, VariableKind)> {
        self.enter_array()?;
        let ArrayHeader { flags, name, fields, .. } = self.read_array_header()?;
        let kind = match flags.class() {
            _ if has_net_fields(&fields) => VariableKind::Net,
            _ if name == "table" && fields.contains("label") && fields.contains("columns") => {
                VariableKind::TableEncoder
            }
            class::CELL | class::STRUCT | class::OBJECT => VariableKind::Container,
            // The names of the type system and of the class follow. The format does not document them.
            class::OPAQUE => match self.read_name().and_then(|_| self.read_name()) {
                Ok(class_name) if class_name.to_ascii_lowercase().ends_with("network") => {
                    VariableKind::OpaqueNet
                }
                _ => VariableKind::Other,
            },
            _ => VariableKind::Other,
        };
        Ok((name, kind))
    }

    pub fn parse_variable(mut self) -> Result<Array> {
        let array = self.read_array(0)?;
        // zlib verifies its checksum only at the end of the stream. Up to 7 bytes of padding may remain.
        match io::copy(&mut self.source.take(64), &mut io::sink()).map_err(convert_read_error)? {
            ..8 => Ok(array),
            _ => Err(Corruption::TrailingBytes.into()),
        }
    }

    /// The number of unread bytes in the innermost array.
    fn remaining_len(&self) -> usize {
        self.array_end - self.position
    }

    /// Reads `len` bytes, which must be at most `CHUNK_LEN`.
    fn read_bytes(&mut self, len: usize) -> Result<&[u8]> {
        if len > self.remaining_len() {
            return Err(Corruption::ElementOutOfBounds.into());
        }
        self.position += len;
        self.buffer.resize(self.buffer.len().max(len), 0);
        self.source.read_exact(&mut self.buffer[..len]).map_err(convert_read_error)?;
        Ok(&self.buffer[..len])
    }

    fn read_u32(&mut self) -> Result<u32> {
        let bytes = self.read_bytes(4)?.as_chunks().0[0];
        Ok(self.byte_order.decode_u32(bytes))
    }

    fn read_tag(&mut self) -> Result<Tag> {
        let first_word = self.read_u32()?;
        // In the small data element format, the upper 16 bits hold the size, and 4 bytes of data follow.
        let small_len = first_word as usize >> 16;
        let len = if small_len == 0 { self.read_u32()? as usize } else { small_len };
        let padded_len = if small_len == 0 { len.checked_next_multiple_of(8) } else { Some(4) };
        match padded_len.and_then(|padded_len| padded_len.checked_sub(len)) {
            Some(padding) if len <= self.remaining_len() => {
                Ok(Tag { data_type: first_word & 0xffff, len, padding })
            }
            _ => Err(Corruption::ElementOutOfBounds.into()),
        }
    }

    /// Reads the data of an element as values of `N` bytes. `decode` receives them in little-endian order.
    fn read_values<const N: usize, T>(&mut self, tag: Tag, decode: impl Fn([u8; N]) -> T) -> Result<Vec<T>> {
        if !tag.len.is_multiple_of(N) {
            return Err(Corruption::InvalidElementSize.into());
        }
        let count = tag.len / N;
        self.value_count += count;
        Limit::VALUE_COUNT.check(self.value_count)?;
        let byte_order = self.byte_order;
        let mut values = Vec::new();
        while values.len() < count {
            let unread_count = count - values.len();
            let chunk = self.read_bytes(CHUNK_LEN.min(unread_count * N))?.as_chunks::<N>().0;
            if values.capacity() - values.len() < chunk.len() {
                // Each reallocation may copy the values, so the capacity grows quickly, up to the declared count.
                let additional = values.len().saturating_mul(15).max(chunk.len()).min(unread_count);
                memory::try_reserve("values", &mut values, additional)?;
            }
            match byte_order {
                ByteOrder::LittleEndian => values.extend(chunk.iter().copied().map(&decode)),
                ByteOrder::BigEndian => values.extend(
                    chunk.iter().map(|bytes| decode(std::array::from_fn(|index| bytes[N - 1 - index]))),
                ),
            }
        }
        self.read_bytes(tag.padding.min(self.remaining_len()))?;
        Ok(values)
    }

    /// Reads numeric data of any type, and converts it to `f64`.
    fn read_numbers(&mut self, tag: Tag) -> Result<Vec<f64>> {
        match tag.data_type {
            data_type::INT8 => self.read_values(tag, |bytes| i8::from_le_bytes(bytes).into()),
            data_type::UINT8 => self.read_values(tag, |bytes| u8::from_le_bytes(bytes).into()),
            data_type::INT16 => self.read_values(tag, |bytes| i16::from_le_bytes(bytes).into()),
            data_type::UINT16 => self.read_values(tag, |bytes| u16::from_le_bytes(bytes).into()),
            data_type::INT32 => self.read_values(tag, |bytes| i32::from_le_bytes(bytes).into()),
            data_type::UINT32 => self.read_values(tag, |bytes| u32::from_le_bytes(bytes).into()),
            data_type::INT64 => self.read_values(tag, |bytes| i64::from_le_bytes(bytes) as f64),
            data_type::UINT64 => self.read_values(tag, |bytes| u64::from_le_bytes(bytes) as f64),
            data_type::SINGLE => self.read_values(tag, |bytes| f32::from_le_bytes(bytes).into()),
            data_type::DOUBLE => self.read_values(tag, f64::from_le_bytes),
            data_type => Err(Corruption::InvalidElementType { data_type, content: "numeric data" }.into()),
        }
    }

    /// Reads a tag and its 32-bit flags, dimensions or indices. `limit` applies to their count.
    fn read_integer_element(&mut self, limit: &Limit) -> Result<Vec<usize>> {
        let tag = self.read_tag()?;
        self.read_integers(tag, limit)
    }

    fn read_integers(&mut self, tag: Tag, limit: &Limit) -> Result<Vec<usize>> {
        let data_type = tag.data_type;
        if !matches!(data_type, data_type::INT32 | data_type::UINT32) {
            return Err(Corruption::InvalidElementType { data_type, content: "sizes or indices" }.into());
        }
        limit.check(tag.len / 4)?;
        self.read_values(tag, |bytes| u32::from_le_bytes(bytes) as usize)
    }

    /// Reads text in any of the format's encodings. Invalid sequences become U+FFFD.
    fn read_text(&mut self, tag: Tag) -> Result<String> {
        self.text_bytes += tag.len;
        Limit::TEXT_BYTES.check(self.text_bytes)?;
        match tag.data_type {
            data_type::UINT16 | data_type::UTF16 => {
                let code_units = self.read_values(tag, u16::from_le_bytes)?;
                let chars = char::decode_utf16(code_units.iter().copied());
                fallible_string::from_chars(chars.map(|result| result.unwrap_or(char::REPLACEMENT_CHARACTER)))
            }
            data_type::UTF32 => {
                let decode =
                    |bytes| char::from_u32(u32::from_le_bytes(bytes)).unwrap_or(char::REPLACEMENT_CHARACTER);
                fallible_string::from_chars(self.read_values(tag, decode)?.iter().copied())
            }
            _ => fallible_string::from_utf8_lossy(self.read_values(tag, u8::from_le_bytes)?),
        }
    }

    fn read_name(&mut self) -> Result<String> {
        let tag = self.read_tag()?;
        Limit::NAME_LEN.check(tag.len)?;
        self.read_text(tag)
    }

    /// Reads the tag of an array, restricts further reads to that array, and returns its size in bytes.
    fn enter_array(&mut self) -> Result<usize> {
        let Tag { data_type, len, .. } = self.read_tag()?;
        if data_type != data_type::MATRIX {
            return Err(Corruption::InvalidElementType { data_type, content: "an array" }.into());
        }
        self.array_end = self.position + len;
        Ok(len)
    }

    fn read_array_header(&mut self) -> Result<ArrayHeader> {
        let flag_words = self.read_integer_element(&Limit::DIMENSION_COUNT)?;
        let flags = ArrayFlags(*flag_words.first().ok_or(Corruption::IncompleteArrayHeader)? as u32);
        let dimensions = match flags.class() {
            class::OPAQUE => vec![1, 1],
            _ => self.read_integer_element(&Limit::DIMENSION_COUNT)?,
        };
        dimensions.iter().try_for_each(|&len| Limit::DIMENSION_LEN.check(len))?;
        let name = self.read_name()?;
        if flags.class() == class::OBJECT {
            let _class_name = self.read_name()?;
        }
        let fields = match flags.class() {
            class::STRUCT | class::OBJECT => self.read_field_names()?,
            _ => FieldNames::default(),
        };
        Ok(ArrayHeader { flags, dimensions, name, fields })
    }

    fn read_field_names(&mut self) -> Result<FieldNames> {
        let width =
            self.read_integer_element(&Limit::DIMENSION_COUNT)?.first().map_or(1, |&width| width.max(1));
        Limit::NAME_LEN.check(width)?;
        let tag = self.read_tag()?;
        let field_count = tag.len / width;
        Limit::FIELD_COUNT.check(field_count)?;
        // Names count as arrays, because a struct with no elements still uses memory for them.
        self.add_to_array_count(field_count)?;
        Ok(FieldNames { width, bytes: self.read_values(tag, u8::from_le_bytes)? })
    }

    fn add_to_array_count(&mut self, count: usize) -> Result<()> {
        self.array_count = self.array_count.saturating_add(count);
        Limit::ARRAY_COUNT.check(self.array_count)
    }

    fn read_array(&mut self, depth: usize) -> Result<Array> {
        Limit::NESTING_DEPTH.check(depth)?;
        let parent_end = self.array_end;
        let len = self.enter_array()?;
        Limit::VARIABLE_BYTES.check(len)?;
        let array = if len == 0 { Array::empty() } else { self.read_array_body(depth)? };
        // Skip the contents of an unsupported array.
        while self.remaining_len() > 0 {
            self.read_bytes(CHUNK_LEN.min(self.remaining_len()))?;
        }
        self.array_end = parent_end;
        Ok(array)
    }

    fn read_array_body(&mut self, depth: usize) -> Result<Array> {
        let ArrayHeader { flags, dimensions, fields, .. } = self.read_array_header()?;
        let (&row_count, other_dimensions) =
            dimensions.split_first().ok_or(Corruption::IncompleteArrayHeader)?;
        let column_count = other_dimensions.iter().copied().fold(1, usize::saturating_mul);
        let shape = (row_count, column_count);
        let element_count = row_count.saturating_mul(column_count);
        let data = match flags.class() {
            class::CELL => ArrayData::Cells(self.read_children(element_count, depth)?),
            class::STRUCT | class::OBJECT => {
                let values = self.read_children(element_count.saturating_mul(fields.count()), depth)?;
                ArrayData::Struct { fields, values: values.into() }
            }
            class::CHAR if element_count == 0 => ArrayData::Text(String::new()),
            class::CHAR if row_count == 1 => {
                ArrayData::Text(self.read_tag().and_then(|tag| self.read_text(tag))?)
            }
            class::CHAR => ArrayData::Unsupported(ValueType::CharMatrix),
            class::FUNCTION => ArrayData::Unsupported(ValueType::FunctionHandle),
            class::OPAQUE => ArrayData::Unsupported(ValueType::Opaque),
            _ if flags.is_complex() => ArrayData::Unsupported(ValueType::Complex),
            _ if dimensions.iter().skip(2).any(|&len| len != 1) => {
                ArrayData::Unsupported(ValueType::Multidimensional)
            }
            class::SPARSE..=class::UINT64 => self.read_matrix(flags, shape)?,
            _ => ArrayData::Unsupported(ValueType::Unknown),
        };
        Ok(Array { shape, data })
    }

    /// Reads the `count` cells or field values of an array at `depth`.
    fn read_children(&mut self, count: usize, depth: usize) -> Result<Vec<Array>> {
        self.add_to_array_count(count)?;
        let mut children = Vec::new();
        for _ in 0..count {
            memory::try_reserve("cells and fields", &mut children, 1)?;
            children.push(self.read_array(depth + 1)?);
        }
        Ok(children)
    }

    /// Reads a real two-dimensional matrix, dense or sparse.
    fn read_matrix(&mut self, flags: ArrayFlags, shape: (usize, usize)) -> Result<ArrayData> {
        let element_count = shape.0.saturating_mul(shape.1);
        if flags.class() != class::SPARSE && !flags.is_logical() {
            Limit::VALUE_COUNT.check(element_count)?;
        }
        let first_tag = self.read_tag()?;
        // Octave writes a sparse logical matrix with a dense class code. It is recognizable by its first
        // element, which contains `INT32` row indices and is not the last.
        let is_octave_sparse = flags.is_logical()
            && first_tag.data_type == data_type::INT32
            && first_tag.len + first_tag.padding < self.remaining_len();
        if flags.class() == class::SPARSE || is_octave_sparse {
            return Ok(ArrayData::Sparse(Box::new(self.read_sparse(first_tag, flags, shape)?)));
        }
        let values = self.read_numbers(first_tag)?;
        if values.len() != element_count {
            return Err(Corruption::ValueCountMismatch { shape, value_count: values.len() }.into());
        }
        Ok(ArrayData::Numeric(values))
    }

    /// Reads and validates a sparse matrix. `row_tag` is the tag of its row indices, which is already read.
    fn read_sparse(
        &mut self,
        row_tag: Tag,
        flags: ArrayFlags,
        shape: (usize, usize),
    ) -> Result<SparseColumns> {
        let (row_count, column_count) = shape;
        let mut row_indices = self.read_integers(row_tag, &Limit::VALUE_COUNT)?;
        let column_offsets = self.read_integer_element(&Limit::VALUE_COUNT)?;
        let stored_count = column_offsets.last().copied().unwrap_or(0);
        let mut value_tag = self.read_tag()?;
        // MATLAB tags the one-byte values of a logical sparse matrix as `DOUBLE`.
        if flags.is_logical() && value_tag.len == row_indices.len() {
            value_tag.data_type = data_type::UINT8;
        }
        let mut values = self.read_numbers(value_tag)?;
        let is_valid_column = |&[start, end]: &[usize; 2]| {
            row_indices.get(start..end).is_some_and(|rows| {
                rows.is_sorted_by(|a, b| a < b) && rows.last().is_none_or(|&last| last < row_count)
            })
        };
        if column_offsets.len() != column_count + 1
            || column_offsets[0] != 0
            || values.len() < stored_count
            || !column_offsets.array_windows().all(is_valid_column)
        {
            return Err(Corruption::InvalidSparseIndices.into());
        }
        row_indices.truncate(stored_count);
        values.truncate(stored_count);
        Ok(SparseColumns { column_offsets, row_indices, values })
    }
}

/// Converts an error from reading or decompressing a variable.
pub fn convert_read_error(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::UnexpectedEof => Corruption::TruncatedVariable.into(),
        _ => MatError::ReadFailed { cause }.into(),
    }
}
