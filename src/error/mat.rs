//! Errors in reading or writing a MAT-file.

use std::fmt;

use super::hints::format_names;

/// An error in reading or writing a MAT-file. A `path` is a variable path, such as `net.IW{1,1}`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MatError {
    /// The file is not a Level 5 MAT-file.
    #[error(
        "the file is {format}, not a Level 5 MAT-file: in MATLAB or Octave, write one with `save -v7 name.mat`"
    )]
    #[non_exhaustive]
    UnsupportedFormat {
        /// The detected format.
        format: FileFormat,
    },

    /// The file is truncated, or violates the format.
    #[error("the MAT-file is corrupt: {0}")]
    Corrupt(Corruption),

    /// Reading or decompressing a variable failed. A checksum mismatch is one cause.
    #[error("the MAT-file is corrupt or unreadable: {cause}")]
    #[non_exhaustive]
    ReadFailed {
        /// The error from the decompressor or the operating system.
        cause: std::io::Error,
    },

    /// A path is not in MATLAB's syntax, or subscripts a matrix.
    #[error(
        "invalid path `{path}`: use a form such as `tr.perf`, `net.IW{{1,1}}` or `s(2).x`, without matrix subscripts"
    )]
    #[non_exhaustive]
    InvalidPath {
        /// The invalid path.
        path: String,
    },

    /// A variable or field does not exist.
    #[error(
        "`{path}` does not exist; available names: {}",
        if available.is_empty() { "none".to_owned() } else { format_names(available) }
    )]
    #[non_exhaustive]
    NotFound {
        /// The path, up to and including the missing name.
        path: String,
        /// The first 1000 variable or field names at that level.
        available: Vec<String>,
    },

    /// A subscript is outside a cell array or struct array.
    #[error("the last subscript of `{path}` is outside the range 1,1 to {},{}", shape.0, shape.1)]
    #[non_exhaustive]
    SubscriptOutOfRange {
        /// The path, up to and including the invalid subscript.
        path: String,
        /// The shape of the array.
        shape: (usize, usize),
    },

    /// A path accesses a field of a struct array without selecting an element.
    #[error("`{path}` is a {} × {} struct array: select one element, as in `s(1).x`", shape.0, shape.1)]
    #[non_exhaustive]
    MissingSubscript {
        /// The path of the struct array.
        path: String,
        /// The shape of the struct array.
        shape: (usize, usize),
    },

    /// A value does not have the requested type.
    #[error("`{path}` is {actual}, but must be {expected}")]
    #[non_exhaustive]
    TypeMismatch {
        /// The path of the value.
        path: String,
        /// The requested type.
        expected: ValueType,
        /// The type in the file.
        actual: ValueType,
    },

    /// A sparse matrix has over 2²² elements and a density below 1%, so it is not converted to dense.
    #[error(
        "`{path}` is a {} × {} sparse matrix, which is too large to convert to dense: read it with \
         MatFile::sparse (feature `sparse`)",
        shape.0, shape.1
    )]
    #[non_exhaustive]
    SparseMatrixTooLarge {
        /// The path of the matrix.
        path: String,
        /// The shape of the matrix.
        shape: (usize, usize),
    },

    /// No dimension of the samples has the size of a dimension of the targets.
    #[error(
        "the samples are {} × {} and the targets are {} × {}, so their sample counts differ",
        p_shape.0, p_shape.1, t_shape.0, t_shape.1
    )]
    #[non_exhaustive]
    SampleCountMismatch {
        /// The shape of the samples.
        p_shape: (usize, usize),
        /// The shape of the targets.
        t_shape: (usize, usize),
    },

    /// A variable name is not a MATLAB identifier, or is a keyword.
    #[error(
        "invalid variable name {name:?}: it must be a letter followed by up to 62 letters, digits or \
         underscores, and not a MATLAB keyword"
    )]
    #[non_exhaustive]
    InvalidVariableName {
        /// The invalid name.
        name: String,
    },

    /// The writer already has a variable with this name.
    #[error("the file already has a variable named {name:?}")]
    #[non_exhaustive]
    DuplicateVariableName {
        /// The duplicate name.
        name: String,
    },

    /// `load` found no net in the file.
    #[error("the file contains no net")]
    NoNet,

    /// `load` found the net of a `TableClassifier`, whose inputs are encoded columns instead of raw values.
    #[error(
        "the file contains a TableClassifier, whose net takes encoded columns: open it with TableClassifier::load \
         or TableClassifier::from_bytes"
    )]
    NetOfTableClassifier,

    /// `load` found more than one net in the file.
    #[error(
        "the file contains multiple nets; open it with MatFile and select one of: {}",
        format_names(names)
    )]
    #[non_exhaustive]
    MultipleNets {
        /// The paths of the first 1000 nets.
        names: Vec<String>,
    },

    /// A net uses toolbox features that this crate cannot simulate.
    #[error(
        "cannot load the net `{path}`, which has unsupported features: {}",
        format_names(&Vec::from_iter(features.iter().map(NetFeature::to_string)))
    )]
    #[non_exhaustive]
    UnsupportedNet {
        /// The path of the net.
        path: String,
        /// Each distinct unsupported feature, up to 1000.
        features: Vec<NetFeature>,
    },

    /// A net was loaded as a `Perceptron` or a `Cascade`, but only a `Network` can represent it.
    #[error(
        "the net `{path}` has {feature}, which a Perceptron or a Cascade cannot have: load it with Network::load \
         or MatFile::network"
    )]
    #[non_exhaustive]
    RequiresNetwork {
        /// The path of the net.
        path: String,
        /// The first feature that requires a `Network`.
        feature: NetFeature,
    },

    /// The shape of a field contradicts the other fields of its net.
    #[error(
        "`{path}` is {} × {}, but the rest of the net requires {} × {}",
        actual.0, actual.1, expected.0, expected.1
    )]
    #[non_exhaustive]
    InconsistentShape {
        /// The path of the field, such as `net.LW{2,1}`.
        path: String,
        /// The shape that the other fields imply.
        expected: (usize, usize),
        /// The shape in the file.
        actual: (usize, usize),
    },

    /// A one-layer net was loaded as a `Cascade`, or a two-layer net as a `Perceptron`.
    #[error(
        "the net `{path}` has {actual} layer(s), not {expected}: load it as a {}",
        if *actual == 1 { "Perceptron" } else { "Cascade" }
    )]
    #[non_exhaustive]
    LayerCountMismatch {
        /// The path of the net.
        path: String,
        /// The layer count of the requested model.
        expected: usize,
        /// The layer count of the net.
        actual: usize,
    },

    /// A net was saved with an empty weight matrix.
    #[error("the net `{path}` has no weights: configure or train it before saving")]
    #[non_exhaustive]
    UnconfiguredNet {
        /// The path of the net.
        path: String,
    },

    /// The settings of a processing function are missing or invalid.
    #[error(
        "the {function} settings in `{path}{field}` are missing or not finite, or do not match the sizes of the net"
    )]
    #[non_exhaustive]
    InvalidProcessSettings {
        /// The path of the net.
        path: String,
        /// The path of the settings in the net, such as `.inputs{1}.processSettings{2}`.
        field: String,
        /// The name of the processing function.
        function: String,
    },
}

/// The detected format of a file that is not a Level 5 MAT-file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileFormat {
    /// The output of `save -v4`.
    Version4,
    /// HDF5, such as the output of `save -v7.3`.
    Hdf5,
    /// Octave's default text format.
    OctaveText,
    /// The output of Octave's `save -binary`.
    OctaveBinary,
    /// A file of zero bytes.
    Empty,
    /// Any other format.
    Unknown,
}

impl fmt::Display for FileFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Version4 => "a version 4 MAT-file (-v4)",
            Self::Hdf5 => "an HDF5 file (-v7.3)",
            Self::OctaveText => "in Octave's default text format",
            Self::OctaveBinary => "in Octave's binary format",
            Self::Empty => "empty",
            Self::Unknown => "in an unknown format",
        })
    }
}

/// A violation of the Level 5 format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Corruption {
    /// The 128-byte file header is invalid.
    #[error("the file header is truncated or overwritten")]
    InvalidHeader,

    /// A variable extends past the end of the file.
    #[error("it is truncated at byte {file_len}, in a variable that ends at byte {variable_end}")]
    #[non_exhaustive]
    TruncatedFile {
        /// The length of the file in bytes.
        file_len: u64,
        /// The declared end offset of the variable.
        variable_end: u64,
    },

    /// The data of a variable ends before its declared size.
    #[error("a variable is truncated")]
    TruncatedVariable,

    /// The data of a variable continues after its declared size.
    #[error("a variable has trailing bytes")]
    TrailingBytes,

    /// A data element extends past the end of the array that contains it.
    #[error("a data element extends past the end of its array")]
    ElementOutOfBounds,

    /// The size of a data element is not a multiple of the size of its data type.
    #[error("the size of a data element is not a multiple of the size of its data type")]
    InvalidElementSize,

    /// A data element has a data type that is invalid at its position.
    #[error("a data element has type {data_type}, which is invalid for {content}")]
    #[non_exhaustive]
    InvalidElementType {
        /// The type code in the file.
        data_type: u32,
        /// The expected content of the element, such as `"numeric data"`.
        content: &'static str,
    },

    /// An array has no class or no dimensions.
    #[error("an array has no class or no dimensions")]
    IncompleteArrayHeader,

    /// The number of values in a matrix differs from the product of its dimensions.
    #[error("a {} × {} matrix has {value_count} values", shape.0, shape.1)]
    #[non_exhaustive]
    ValueCountMismatch {
        /// The declared shape.
        shape: (usize, usize),
        /// The number of stored values.
        value_count: usize,
    },

    /// The indices of a sparse matrix are invalid.
    #[error("a sparse matrix has indices that are out of order or out of range")]
    InvalidSparseIndices,
}

/// The type of a value in a MAT-file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ValueType {
    /// A real two-dimensional matrix, numeric or logical.
    Matrix,
    /// A real sparse matrix.
    SparseMatrix,
    /// A char array with at most one row.
    Text,
    /// A char array with multiple rows.
    CharMatrix,
    /// A cell array.
    CellArray,
    /// A cell array whose elements are all [`Text`](Self::Text): MATLAB's `cellstr`.
    TextCellArray,
    /// A struct, struct array or object.
    Struct,
    /// A struct or object with the fields `IW` and `layers`.
    Net,
    /// A complex array.
    Complex,
    /// An array with three or more dimensions.
    Multidimensional,
    /// A function handle.
    FunctionHandle,
    /// An object in MATLAB's undocumented format, such as a `table` or a `string`.
    Opaque,
    /// An array with an unknown class code.
    Unknown,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Matrix => "a real two-dimensional matrix",
            Self::SparseMatrix => "a sparse matrix",
            Self::Text => "text (a char array)",
            Self::CharMatrix => "multiple rows of text (a char array)",
            Self::CellArray => "a cell array",
            Self::TextCellArray => "a cell array of strings",
            Self::Struct => "a struct or object",
            Self::Net => "a net",
            Self::Complex => "a complex array",
            Self::Multidimensional => "an array of three or more dimensions",
            Self::FunctionHandle => "a function handle",
            Self::Opaque => "an opaque object, such as a table or a string",
            Self::Unknown => "an array of an unknown class",
        })
    }
}

/// A feature of a toolbox net that a model cannot have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetFeature {
    /// This number of layers.
    #[error("{0} layers")]
    LayerCount(usize),

    /// The named transfer function. The name is `"missing"` if the layer has none.
    #[error("the transfer function {0}")]
    TransferFcn(String),

    /// The named transfer function, in a hidden layer.
    #[error("a hidden {0} layer")]
    HiddenTransferFcn(String),

    /// The named weight function.
    #[error("the weight function {0}")]
    WeightFcn(String),

    /// The named net input function.
    #[error("the net input function {0}")]
    NetInputFcn(String),

    /// Connections other than a sequence of layers from one input to one output.
    #[error("multiple inputs or outputs, or skip connections")]
    Topology,

    /// The named processing function, on an input.
    #[error("the input processing function {0}")]
    InputProcessing(String),

    /// The named processing function, on an output.
    #[error("the output processing function {0}")]
    OutputProcessing(String),

    /// Tapped delay lines.
    #[error("delays")]
    Delays,

    /// A layer that depends on its own output.
    #[error("cyclic layer connections (feedback)")]
    Feedback,

    /// The value at this path, in MATLAB's undocumented format for objects such as a `SeriesNetwork`.
    #[error("the opaque object `{0}`")]
    OpaqueObject(String),
}
