//! [`MatWriter`]: encodes variables as a compressed Level 5 MAT-file.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::array::{Array, ArrayData, SparseColumns};
use super::compressor::{BLOCK_LEN, Compressor};
use super::format::{HEADER_LEN, Limit, TAG_LEN, VERSION, class, data_type};
use super::save_net::{encode_net, encode_train_record};
use crate::data::samples::Samples;
use crate::error::{Error, MatError, Result, ValueType};
use crate::io::atomic::write_atomically;
use crate::memory;
use crate::model::{AsAnyModel, Cascade, ModelRef, Perceptron};
use crate::train::TrainRecord;

/// MATLAB's keywords, which its `load` does not accept as variable names.
#[rustfmt::skip]
const KEYWORDS: [&str; 20] = [
    "break", "case", "catch", "classdef", "continue", "else", "elseif", "end", "for", "function", "global", "if",
    "otherwise", "parfor", "persistent", "return", "spmd", "switch", "try", "while",
];

/// MATLAB's `namelengthmax`.
const MAX_VARIABLE_NAME_LEN: usize = 63;

/// A builder for a MAT-file with multiple variables. See [the module](super) for an example.
#[derive(Clone)]
#[must_use = "nothing is written until `save` is called"]
pub struct MatWriter {
    bytes: Vec<u8>,
    names: BTreeSet<String>,
}

impl fmt::Debug for MatWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MatWriter").field("names", &self.names).finish_non_exhaustive()
    }
}

impl Default for MatWriter {
    fn default() -> Self {
        Self::new()
    }
}

impl MatWriter {
    /// Creates a writer with no variables.
    pub fn new() -> Self {
        // The header is 116 bytes of text, an unused 8-byte offset, the version and the byte order mark.
        let mut bytes = format!("{:116}", "MATLAB 5.0 MAT-file, written by newp").into_bytes();
        bytes.resize(HEADER_LEN - 4, 0);
        bytes.extend(VERSION.to_le_bytes().iter().chain(b"IM"));
        Self { bytes, names: BTreeSet::new() }
    }

    /// Adds a matrix, converted to doubles. A sparse matrix stays sparse, and NaN is allowed.
    ///
    /// # Errors
    ///
    /// - [`MatError::InvalidVariableName`] if `name` is not a MATLAB identifier.
    /// - [`MatError::DuplicateVariableName`] if `name` is already in use.
    /// - [`Error::LimitExceeded`] if the variable exceeds a [limit](super#limits).
    /// - [`Error::TooLarge`] if an allocation fails.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::mat::{MatFile, MatWriter};
    ///
    /// let bytes = MatWriter::new().matrix("P", &newp::rng(0).rand(2, 5))?.into_bytes();
    /// assert_eq!(MatFile::from_bytes(bytes)?.matrix("P")?.shape(), (2, 5));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn matrix(self, name: &str, matrix: &impl Samples) -> Result<Self> {
        let matrix = matrix.as_argument("matrix");
        let columns = matrix.matrix();
        Limit::VARIABLE_BYTES.check(columns.value_count().saturating_mul(size_of::<f64>()))?;
        let mut reader = columns.reader();
        let mut values = Vec::new();
        memory::try_reserve("values", &mut values, columns.value_count())?;
        if columns.value_count() > 0 {
            (0..columns.sample_count)
                .for_each(|column| values.extend_from_slice(reader.read_sample(column).values));
        }
        let data = match columns.pattern {
            Some(pattern) => ArrayData::Sparse(Box::new(SparseColumns {
                column_offsets: memory::try_collect("columns", pattern.column_offsets.iter().copied())?,
                row_indices: memory::try_collect("values", pattern.row_indices.iter().copied())?,
                values,
            })),
            None => ArrayData::Numeric(values),
        };
        self.add_array(name, &Array { shape: matrix.shape(), data })
    }

    /// Adds a one-layer net, as a struct with the toolbox's field names.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix), or if a setting of `net` is invalid.
    pub fn perceptron(self, name: &str, net: &Perceptron) -> Result<Self> {
        self.add_net(name, net.as_model_ref())
    }

    /// Adds a two-layer net, as a struct with the toolbox's field names.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix), or if a setting of `net` is invalid.
    pub fn cascade(self, name: &str, net: &Cascade) -> Result<Self> {
        self.add_net(name, net.as_model_ref())
    }

    /// Validates and adds either model.
    pub(crate) fn add_net(self, name: &str, model: ModelRef) -> Result<Self> {
        model.check_settings()?;
        self.add_array(name, &encode_net(model)?)
    }

    /// Adds a training record, as a struct with the field names of the toolbox's `tr`.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix).
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let p = dmatrix![1., 2.];
    /// let t = dmatrix![0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// let bytes = newp::mat::MatWriter::new().record("tr", &net.train(&p, &t)?)?.into_bytes();
    /// assert_eq!(newp::mat::MatFile::from_bytes(bytes)?.matrix("tr.perf")?[0], 0.5);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn record(self, name: &str, record: &TrainRecord) -> Result<Self> {
        self.add_array(name, &encode_train_record(record))
    }

    /// Writes the file atomically: after an error or a crash, an existing file at `path` is unchanged.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the file is read-only or cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), &self.bytes)
    }

    /// Returns the bytes that [`save`](Self::save) writes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Appends `array` as a compressed variable.
    pub(crate) fn add_array(mut self, name: &str, array: &Array) -> Result<Self> {
        self.check_variable_name(name)?;
        let mut array_count = 0;
        let element = Element::from_array(name, array, &mut array_count)?;
        Limit::VARIABLE_BYTES.check(element.data_len())?;
        Limit::ARRAY_COUNT.check(array_count)?;

        // The size in the tag is a placeholder until the compressed size is known.
        self.bytes.extend([data_type::COMPRESSED, 0].map(u32::to_le_bytes).as_flattened());
        let data_start = self.bytes.len();
        append_compressed(&element, &mut self.bytes)
            .map_err(|_| Error::TooLarge { name: "bytes", shape: (element.data_len(), 1) })?;
        let compressed_len = (self.bytes.len() - data_start) as u32;
        self.bytes[data_start - 4..data_start].copy_from_slice(&compressed_len.to_le_bytes());
        self.names.insert(name.to_owned());
        Ok(self)
    }

    fn check_variable_name(&self, name: &str) -> Result<(), MatError> {
        let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.len() <= MAX_VARIABLE_NAME_LEN
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_identifier || KEYWORDS.contains(&name) {
            return Err(MatError::InvalidVariableName { name: name.to_owned() });
        }
        if self.names.contains(name) {
            return Err(MatError::DuplicateVariableName { name: name.to_owned() });
        }
        Ok(())
    }
}

/// Appends `element` to `output` as a zlib stream. Fails only if an allocation fails.
fn append_compressed(element: &Element, output: &mut Vec<u8>) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(BLOCK_LEN, Compressor::new(output));
    element.write_to(&mut writer)?;
    writer.into_inner()?.finish()
}

/// A tree of data elements. It is built before writing, because each tag contains the size of its data.
enum Element<'a> {
    Bytes { data_type: u32, bytes: Vec<u8> },
    Doubles(&'a [f64]),
    Matrix(Vec<Element<'a>>),
}

impl<'a> Element<'a> {
    /// Encodes each of `values` in 32 bits.
    fn from_integers(data_type: u32, values: impl IntoIterator<Item = usize>) -> Self {
        let bytes = values.into_iter().flat_map(|value| (value as u32).to_le_bytes()).collect();
        Self::Bytes { data_type, bytes }
    }

    /// Uses the narrowest encoding in which each character is one code unit. MATLAB, Octave and SciPy
    /// disagree on the length of any other text.
    fn from_text(text: &str) -> Self {
        match text.chars().max().map_or(0, u32::from) {
            ..0x80 => Self::Bytes { data_type: data_type::UTF8, bytes: text.into() },
            0x80..0x1_0000 => Self::Bytes {
                data_type: data_type::UTF16,
                bytes: text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            },
            _ => Self::from_integers(data_type::UTF32, text.chars().map(|character| character as usize)),
        }
    }

    /// Encodes `array`. Adds its nested arrays and field names to `array_count`, as the parser counts them.
    fn from_array(name: &str, array: &'a Array, array_count: &mut usize) -> Result<Self> {
        let (row_count, column_count) = array.shape;
        Limit::DIMENSION_LEN.check(row_count.max(column_count))?;
        // `nzmax` is the capacity of a sparse matrix.
        let encode_header = |class: u32, nzmax: usize| {
            vec![
                Self::from_integers(data_type::UINT32, [class as usize, nzmax]),
                Self::from_integers(data_type::INT32, [row_count, column_count]),
                Self::Bytes { data_type: data_type::INT8, bytes: name.into() },
            ]
        };
        let mut elements;
        let mut children: &[Array] = &[];
        match &array.data {
            ArrayData::Numeric(values) => {
                elements = encode_header(class::DOUBLE, 0);
                elements.push(Self::Doubles(values));
            }
            ArrayData::Text(text) => {
                elements = encode_header(class::CHAR, 0);
                elements.push(Self::from_text(text));
            }
            ArrayData::Sparse(sparse) => {
                elements = encode_header(class::SPARSE, sparse.values.len().max(1));
                elements.push(Self::from_integers(data_type::INT32, sparse.row_indices.iter().copied()));
                elements.push(Self::from_integers(data_type::INT32, sparse.column_offsets.iter().copied()));
                elements.push(Self::Doubles(&sparse.values));
            }
            ArrayData::Cells(cells) => {
                elements = encode_header(class::CELL, 0);
                children = cells;
            }
            ArrayData::Struct { fields, values } => {
                elements = encode_header(class::STRUCT, 0);
                elements.push(Self::from_integers(data_type::INT32, [fields.width]));
                elements.push(Self::Bytes { data_type: data_type::INT8, bytes: fields.bytes.clone() });
                *array_count += fields.count();
                children = values;
            }
            ArrayData::Unsupported(_) => return Err(array.type_mismatch_error(name, ValueType::Matrix)),
        }
        *array_count += children.len();
        for child in children {
            elements.push(Self::from_array("", child, array_count)?);
        }
        Ok(Self::Matrix(elements))
    }

    /// The size in bytes, without the tag and the padding.
    fn data_len(&self) -> usize {
        match self {
            Self::Bytes { bytes, .. } => bytes.len(),
            Self::Doubles(values) => size_of_val(*values),
            Self::Matrix(elements) => elements
                .iter()
                .map(|element| (element.tag_len() + element.data_len()).next_multiple_of(8))
                .sum(),
        }
    }

    /// Data of 1 to 4 bytes uses the small data element format, whose tag has a 16-bit type and a 16-bit
    /// size. Readers require that format for the width of field names.
    fn tag_len(&self) -> usize {
        match self {
            Self::Bytes { bytes, .. } if (1..=4).contains(&bytes.len()) => TAG_LEN / 2,
            _ => TAG_LEN,
        }
    }

    fn write_to(&self, writer: &mut impl Write) -> io::Result<()> {
        let data_type = match self {
            Self::Bytes { data_type, .. } => *data_type,
            Self::Doubles(_) => data_type::DOUBLE,
            Self::Matrix(_) => data_type::MATRIX,
        };
        let data_len = self.data_len();
        let tag_len = self.tag_len();
        // The size occupies the upper half of the tag, in either format.
        let tag = u64::from(data_type) | (data_len as u64) << (8 * tag_len / 2);
        writer.write_all(&tag.to_le_bytes()[..tag_len])?;
        match self {
            Self::Bytes { bytes, .. } => writer.write_all(bytes)?,
            Self::Doubles(values) => {
                values.iter().try_for_each(|value| writer.write_all(&value.to_le_bytes()))?
            }
            Self::Matrix(elements) => elements.iter().try_for_each(|element| element.write_to(writer))?,
        }
        let unpadded_len = tag_len + data_len;
        writer.write_all(&[0; 8][..unpadded_len.next_multiple_of(8) - unpadded_len])
    }
}
