//! [`MatFile`]: indexes the variables of a MAT-file, and parses each on demand.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use flate2::bufread::ZlibDecoder;
use nalgebra::DMatrix;

use super::array::{Array, ArrayData};
use super::format::{ByteOrder, HEADER_LEN, MAX_REPORTED_NAMES, TAG_LEN, VERSION, data_type};
use super::load_net::{load_cascade, load_perceptron};
use super::load_network::load_network;
use super::net_search::{NetPaths, VariableKind};
use super::net_struct::NetStruct;
use super::parser::{Parser, convert_read_error};
use super::path::find_name_end;
use crate::error::{Corruption, FileFormat, MatError, Result, ValueType, map_io_error};
use crate::memory;
use crate::model::{Cascade, Network, Perceptron};

const MAX_READ_BUFFER_LEN: u64 = 1 << 15;

trait Source: Read + Seek + Send {}

impl<S: Read + Seek + Send> Source for S {}

/// The byte range of a variable in the file.
#[derive(Clone, Copy)]
struct Location {
    start: u64,
    len: u64,
    is_compressed: bool,
}

struct Variable {
    name: String,
    kind: VariableKind,
    location: Location,
}

/// A read-only MATLAB workspace: a Level 5 MAT-file, as written by `save`, `save -v7` and `save -v6`.
///
/// A value is selected by a path in MATLAB's syntax, with subscripts from 1: `P`, `tr.perf`,
/// `net.IW{1,1}`, `runs(2).net`. Each call parses only the variable that its path starts with, so
/// variables of unsupported types do not affect the others. See [the module](super) for an example.
pub struct MatFile {
    source: Mutex<Box<dyn Source>>,
    byte_order: ByteOrder,
    variables: Vec<Variable>,
    /// Indices into `variables`, sorted by name and then by index.
    sorted_indices: Vec<usize>,
}

impl fmt::Debug for MatFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MatFile").field("names", &self.names()).finish_non_exhaustive()
    }
}

impl MatFile {
    /// Opens a file, and indexes its variables.
    ///
    /// # Errors
    ///
    /// - [`Error::Io`](crate::Error::Io) if the file cannot be read.
    /// - [`MatError::UnsupportedFormat`] for another format, such as `-v7.3`, `-v4` or Octave's text.
    /// - [`MatError::Corrupt`] or [`MatError::ReadFailed`] if the file is truncated or corrupt.
    ///
    /// # Examples
    ///
    /// ```
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("lab.mat");
    /// use newp::mat::{MatFile, MatWriter};
    ///
    /// MatWriter::new().matrix("P", &newp::rng(0).rand(2, 5))?.save(&path)?;
    /// assert_eq!(MatFile::open(&path)?.names(), ["P"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "load", alias = "matfile")]
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_source(Box::new(File::open(path).map_err(map_io_error(path))?), path)
    }

    /// Indexes the variables of a file in memory. A `Vec` is moved, and a slice is copied.
    ///
    /// # Errors
    ///
    /// The format errors of [`open`](Self::open).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::mat::{MatFile, MatWriter};
    ///
    /// assert!(MatFile::from_bytes(MatWriter::new().into_bytes())?.names().is_empty());
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::from_source(Box::new(Cursor::new(bytes.into())), Path::new(""))
    }

    /// As [`from_bytes`](Self::from_bytes), but the copy is allocated fallibly.
    pub(crate) fn from_slice(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes(memory::try_collect("bytes", bytes.iter().copied())?)
    }

    /// Returns the variable names, in file order.
    #[doc(alias = "who")]
    pub fn names(&self) -> Vec<&str> {
        self.variables.iter().map(|variable| variable.name.as_str()).collect()
    }

    /// Reads a real two-dimensional matrix: numeric, logical or sparse. Values are converted as by
    /// MATLAB's `double`.
    ///
    /// # Errors
    ///
    /// - [`Error::Mat`](crate::Error::Mat) if `path` is invalid or does not exist, the value has another
    ///   type, or the variable is corrupt.
    /// - [`MatError::SparseMatrixTooLarge`] for a sparse matrix with over 2²² elements and a density below 1%.
    /// - [`Error::LimitExceeded`](crate::Error::LimitExceeded) if the variable exceeds a [limit](super#limits).
    /// - [`Error::TooLarge`](crate::Error::TooLarge) if an allocation fails.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 3)?;
    /// let file = newp::mat::MatFile::from_bytes(net.to_bytes()?)?;
    /// assert_eq!(file.matrix("net.IW{1,1}")?.shape(), (3, 2));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn matrix(&self, path: &str) -> Result<DMatrix<f64>> {
        self.read_array(path, |array| array.take_matrix(path))
    }

    /// Returns the field names of a struct, struct array or object, in file order.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix), except that the value must be a struct or an object.
    ///
    /// # Examples
    ///
    /// ```
    /// let file = newp::mat::MatFile::from_bytes(newp::Perceptron::new_p(&[[0.0, 1.0]], 1)?.to_bytes()?)?;
    /// assert_eq!(file.fields("net.layers{1}")?, ["size", "transferFcn"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "fieldnames")]
    pub fn fields(&self, path: &str) -> Result<Vec<String>> {
        self.read_array(path, |array| match &array.data {
            ArrayData::Struct { fields, .. } => {
                Ok(fields.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
            }
            _ => Err(array.type_mismatch_error(path, ValueType::Struct)),
        })
    }

    /// Reads one string: a char array with at most one row.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix), except that the value must be such a char array.
    ///
    /// # Examples
    ///
    /// ```
    /// let file = newp::mat::MatFile::from_bytes(newp::Perceptron::new_p(&[[0.0, 1.0]], 1)?.to_bytes()?)?;
    /// assert_eq!(file.text("net.trainFcn")?, "trainc");
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "char", alias = "string")]
    pub fn text(&self, path: &str) -> Result<String> {
        self.read_array(path, |array| match &mut array.data {
            ArrayData::Text(text) => Ok(std::mem::take(text)),
            _ => Err(array.type_mismatch_error(path, ValueType::Text)),
        })
    }

    /// Reads a cell array of strings, such as a list of labels, in column-major order.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix), except that the value must be a cell array of strings.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]], 1)?;
    /// net.class_names = vec!["off".into(), "on".into()];
    /// assert_eq!(newp::mat::MatFile::from_bytes(net.to_bytes()?)?.texts("net.classNames")?, ["off", "on"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "cellstr")]
    pub fn texts(&self, path: &str) -> Result<Vec<String>> {
        self.read_array(path, |array| array.to_strings(path))
    }

    /// Reads a real matrix in compressed sparse column form. A sparse matrix is never converted to dense.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix), except `SparseMatrixTooLarge`. A dense matrix with columns
    /// but no rows gives [`Error::Empty`](crate::Error::Empty).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::mat::{MatFile, MatWriter};
    /// use newp::nalgebra_sparse::CscMatrix;
    ///
    /// let p = CscMatrix::<f64>::identity(100_000);
    /// let file = MatFile::from_bytes(MatWriter::new().matrix("P", &p)?.into_bytes())?;
    /// assert_eq!(file.sparse("P")?, p);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[cfg(feature = "sparse")]
    pub fn sparse(&self, path: &str) -> Result<nalgebra_sparse::CscMatrix<f64>> {
        use nalgebra_sparse::CscMatrix;

        use super::array::SparseColumns;
        use crate::error::Error;

        self.read_array(path, |array| {
            let (row_count, column_count) = array.shape;
            let SparseColumns { column_offsets, row_indices, values } = match &mut array.data {
                ArrayData::Sparse(sparse) => std::mem::take(&mut **sparse),
                // Each column needs an offset, and no data in the file bounds this column count.
                ArrayData::Numeric(_) if row_count == 0 && column_count > 0 => {
                    return Err(Error::Empty { name: "rows" });
                }
                _ => SparseColumns::from_dense(&array.take_matrix(path)?)?,
            };
            CscMatrix::try_from_csc_data(row_count, column_count, column_offsets, row_indices, values)
                .map_err(|_| Corruption::InvalidSparseIndices.into())
        })
    }

    /// Reads a one-layer net that this crate or MATLAB saved.
    ///
    /// The net may name a training function that this crate does not implement. Inference then works,
    /// and `train` returns an error.
    ///
    /// # Errors
    ///
    /// - The errors of [`matrix`](Self::matrix), except that the value must be a net with valid settings.
    /// - [`MatError::RequiresNetwork`] if only [`network`](Self::network) can read the net, and
    ///   [`MatError::UnsupportedNet`] if that cannot either.
    /// - [`MatError::LayerCountMismatch`] if the net has two layers.
    /// - [`Error::SavedModel`](crate::Error::SavedModel) if the net has a later format version.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::mat::{MatFile, MatWriter};
    ///
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 3)?;
    /// let bytes = MatWriter::new().perceptron("old", &net)?.perceptron("new", &net)?.into_bytes();
    /// assert_eq!(MatFile::from_bytes(bytes)?.perceptron("new")?, net);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn perceptron(&self, path: &str) -> Result<Perceptron> {
        self.read_array(path, |array| load_perceptron(&mut NetStruct::new(array, path)?))
    }

    /// Reads a two-layer net that this crate or MATLAB saved. Its first layer must be `hardlim` or `hardlims`.
    ///
    /// # Errors
    ///
    /// The errors of [`perceptron`](Self::perceptron), except that the net must have two layers.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::mat::{MatFile, MatWriter};
    ///
    /// let net = newp::Cascade::new(&[[0.0, 1.0]; 2], 3, 1, &mut newp::rng(0))?;
    /// let bytes = MatWriter::new().cascade("two", &net)?.into_bytes();
    /// assert_eq!(MatFile::from_bytes(bytes)?.cascade("two")?, net);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn cascade(&self, path: &str) -> Result<Cascade> {
        self.read_array(path, |array| load_cascade(&mut NetStruct::new(array, path)?))
    }

    /// Reads a `Perceptron` or a `Cascade`, and parses its variable only once.
    #[cfg(feature = "csv")]
    pub(crate) fn read_any_model(&self, path: &str) -> Result<crate::model::AnyModel> {
        self.read_array(path, |array| super::load_net::load_any_model(&mut NetStruct::new(array, path)?))
    }

    /// Reads a feed-forward net with any number of layers, for inference.
    ///
    /// # Errors
    ///
    /// - The errors of [`matrix`](Self::matrix), except that the value must be a net.
    /// - [`MatError::UnsupportedNet`], which lists each feature that [`Network`] does not support.
    /// - [`MatError::InconsistentShape`] or [`MatError::InvalidProcessSettings`] if the sizes in the net disagree.
    /// - [`MatError::UnconfiguredNet`] if a layer has no weights, or the net has no output.
    /// - [`Error::NotFinite`](crate::Error::NotFinite) if a weight or a bias is not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// let file = newp::mat::MatFile::open("examples/data/patternnet.mat")?;
    /// assert_eq!(file.network("net")?.outputs(), 3);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn network(&self, path: &str) -> Result<Network> {
        self.read_array(path, |array| load_network(&mut NetStruct::new(array, path)?))
    }

    /// Returns the path of each net, in file order. It parses each struct and cell array, to find nets such as
    /// `results.Network` and `runs(2).net`.
    ///
    /// # Errors
    ///
    /// If one of those variables is corrupt or exceeds a [limit](super#limits).
    ///
    /// # Examples
    ///
    /// ```
    /// assert_eq!(newp::mat::MatFile::open("examples/data/patternnet.mat")?.find_nets()?, ["net"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn find_nets(&self) -> Result<Vec<String>> {
        let mut nets = NetPaths::default();
        for Variable { name, kind, .. } in self.visible_variables() {
            match kind {
                VariableKind::Net | VariableKind::OpaqueNet => nets.push(name)?,
                VariableKind::Container => {
                    self.read_array(name, |array| nets.search(array, &mut name.clone()))?
                }
                VariableKind::TableEncoder | VariableKind::Other => {}
            }
        }
        Ok(nets.paths)
    }

    /// Returns the path of the only net. Nested and opaque nets count only if no variable is a readable net.
    pub(crate) fn find_single_net(&self) -> Result<String> {
        let variables = self.visible_variables().filter(|variable| variable.kind == VariableKind::Net);
        let mut names: Vec<_> = variables.map(|net| net.name.clone()).take(MAX_REPORTED_NAMES).collect();
        if names.is_empty() {
            names = self.find_nets()?;
            names.truncate(MAX_REPORTED_NAMES);
        }
        match names.len() {
            0 => Err(MatError::NoNet.into()),
            1 if names[0] == "net"
                && self.variables.iter().any(|other| other.kind == VariableKind::TableEncoder) =>
            {
                Err(MatError::NetOfTableClassifier.into())
            }
            1 => Ok(names.remove(0)),
            _ => Err(MatError::MultipleNets { names }.into()),
        }
    }

    /// The variables that a path can select: those whose name is valid in a path, and has no later duplicate.
    fn visible_variables(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(|&variable| {
            find_name_end(&variable.name) == variable.name.len()
                && self.find_variable(&variable.name).is_ok_and(|last| std::ptr::eq(last, variable))
        })
    }

    /// Parses the variable that `path` starts with, and calls `convert` on the array at `path`.
    pub(crate) fn read_array<T>(
        &self,
        path: &str,
        convert: impl FnOnce(&mut Array) -> Result<T>,
    ) -> Result<T> {
        let name = &path[..find_name_end(path)];
        let location = self.find_variable(name)?.location;
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        let mut array = create_parser(&mut **source, location, self.byte_order)?.parse_variable()?;
        convert(array.resolve_path(path, name.len())?)
    }

    /// Finds the variable `name`. If there are duplicates, this returns the last, as MATLAB does.
    fn find_variable(&self, name: &str) -> Result<&Variable, MatError> {
        let end = self.sorted_indices.partition_point(|&index| self.variables[index].name.as_str() <= name);
        let candidate = self.sorted_indices[..end].last().map(|&index| &self.variables[index]);
        candidate.filter(|variable| variable.name == name).ok_or_else(|| MatError::NotFound {
            path: name.to_owned(),
            available: self
                .variables
                .iter()
                .take(MAX_REPORTED_NAMES)
                .map(|other| other.name.clone())
                .collect(),
        })
    }

    /// Validates the header and indexes the variables. `file_path` names the source in I/O errors.
    fn from_source(mut source: Box<dyn Source>, file_path: &Path) -> Result<Self> {
        let mut header = Vec::new();
        source.by_ref().take(HEADER_LEN as u64).read_to_end(&mut header).map_err(map_io_error(file_path))?;
        let byte_order = parse_file_header(&header)?;
        let file_len = source.seek(SeekFrom::End(0)).map_err(map_io_error(file_path))?;
        let variables = scan_variables(&mut *source, file_len, byte_order)?;
        let mut sorted_indices = memory::try_collect("variables", 0..variables.len())?;
        sorted_indices.sort_unstable_by_key(|&index| (&variables[index].name, index));
        Ok(Self { source: Mutex::new(source), byte_order, variables, sorted_indices })
    }
}

/// Reads the tag and the array header of each variable, and skips its contents.
fn scan_variables(source: &mut dyn Source, file_len: u64, byte_order: ByteOrder) -> Result<Vec<Variable>> {
    let mut variables = Vec::new();
    let mut offset = HEADER_LEN as u64;
    while offset < file_len {
        let mut tag = [[0; 4]; 2];
        source.seek(SeekFrom::Start(offset)).map_err(convert_read_error)?;
        source.read_exact(tag.as_flattened_mut()).map_err(convert_read_error)?;
        let [data_type, data_len] = tag.map(|bytes| byte_order.decode_u32(bytes));
        let variable_end = offset + TAG_LEN as u64 + u64::from(data_len);
        if variable_end > file_len {
            return Err(Corruption::TruncatedFile { file_len, variable_end }.into());
        }
        // The parser starts at the array's tag. In a compressed element, that is inside the zlib stream.
        let is_compressed = data_type == data_type::COMPRESSED;
        let start = if is_compressed { offset + TAG_LEN as u64 } else { offset };
        let location = Location { start, len: variable_end - start, is_compressed };
        let (name, kind) = create_parser(source, location, byte_order)?.parse_header()?;
        // MATLAB stores the state of its opaque objects in an unnamed variable.
        if !name.is_empty() {
            memory::try_reserve("variables", &mut variables, 1)?;
            variables.push(Variable { name, kind, location });
        }
        offset = variable_end;
    }
    Ok(variables)
}

fn create_parser(
    source: &mut dyn Source,
    location: Location,
    byte_order: ByteOrder,
) -> Result<Parser<Box<dyn Read + '_>>> {
    source.seek(SeekFrom::Start(location.start)).map_err(convert_read_error)?;
    let buffer_len = location.len.min(MAX_READ_BUFFER_LEN) as usize;
    let reader = BufReader::with_capacity(buffer_len, source.take(location.len));
    let reader: Box<dyn Read> = if location.is_compressed {
        Box::new(BufReader::new(ZlibDecoder::new(reader)))
    } else {
        Box::new(reader)
    };
    Ok(Parser::new(reader, byte_order))
}

/// Returns the byte order of a Level 5 header. For any other header, the error names the format.
fn parse_file_header(header: &[u8]) -> Result<ByteOrder, MatError> {
    // A version 4 file starts with a type code below 5000, in either byte order.
    let is_version_4 = |code: &[u8; 4]| u32::from_le_bytes(*code).min(u32::from_be_bytes(*code)) < 5000;
    let is_complete = header.len() == HEADER_LEN;
    // A Level 5 or HDF5 header ends with a 16-bit version and a byte order mark.
    let format = match *header {
        _ if header.first_chunk().is_some_and(is_version_4) => FileFormat::Version4,
        [.., low, high, b'I', b'M'] if is_complete && u16::from_le_bytes([low, high]) == VERSION => {
            return Ok(ByteOrder::LittleEndian);
        }
        [.., high, low, b'M', b'I'] if is_complete && u16::from_be_bytes([high, low]) == VERSION => {
            return Ok(ByteOrder::BigEndian);
        }
        [.., 0, 2, b'I', b'M'] | [.., 2, 0, b'M', b'I'] | [0x89, b'H', b'D', b'F', ..] => FileFormat::Hdf5,
        _ if header.starts_with(b"MATLAB") => return Err(MatError::Corrupt(Corruption::InvalidHeader)),
        _ if header.starts_with(b"# ") => FileFormat::OctaveText,
        _ if header.starts_with(b"Octave-1") => FileFormat::OctaveBinary,
        [] => FileFormat::Empty,
        _ => FileFormat::Unknown,
    };
    Err(MatError::UnsupportedFormat { format })
}
