//! [`Error`], with one variant for each failure condition.

use std::fmt;
use std::path::{Path, PathBuf};

use super::constraint::{Constraint, RangeConstraint};
use super::export::ExportError;
use super::hints::{TRANSPOSE_HINT, suggest_divergence_fix, suggest_target_encoding, suggest_transpose};
#[cfg(feature = "mat")]
use super::mat::MatError;
use super::matrix_text::MatrixTextError;
#[cfg(feature = "plot")]
use super::plot::PlotError;
#[cfg(any(feature = "mat", feature = "serde"))]
use super::saved_model::SavedModelError;
#[cfg(feature = "csv")]
use super::table::TableError;

/// The result type of this crate's fallible functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The reason that a call failed. The model, and any file at the call's path, are unchanged.
///
/// Later releases may add variants and fields, so match with `_` and `..`. Shapes are (rows, columns).
/// Matrix indices count from 0, and line numbers from 1.
///
/// # Examples
///
/// ```
/// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
/// let result = net.classify_one(&[1.0, 2.0, 3.0]);
/// assert!(matches!(result, Err(newp::Error::LengthMismatch { expected: 2, actual: 3, .. })));
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A count that must be positive is zero.
    #[error("the number of {name} is 0, but must be at least 1")]
    #[non_exhaustive]
    Empty {
        /// The items that are counted, such as `"samples"` or `"neurons"`.
        name: &'static str,
    },

    /// A matrix exceeds its size limit, or its allocation failed.
    #[error("cannot allocate {name}: {} × {} elements exceed the size limit or available memory", shape.0, shape.1)]
    #[non_exhaustive]
    TooLarge {
        /// The contents of the matrix, such as `"weights"`.
        name: &'static str,
        /// The requested shape.
        shape: (usize, usize),
    },

    /// A quantity exceeds a documented limit.
    #[error("{name} is {actual}, which exceeds the limit of {limit}")]
    #[non_exhaustive]
    LimitExceeded {
        /// The limited quantity.
        name: &'static str,
        /// Its value.
        actual: u64,
        /// Its maximum value.
        limit: u64,
    },

    /// The row count of the samples differs from the input count of the net.
    #[error(
        "{argument} is {} × {}, but the net has {input_count} input(s): each sample is a column{}",
        shape.0, shape.1, if shape.1 == *input_count { TRANSPOSE_HINT } else { "" }
    )]
    #[non_exhaustive]
    InputCountMismatch {
        /// The name of the argument.
        argument: &'static str,
        /// The shape of the samples.
        shape: (usize, usize),
        /// The input count of the net.
        input_count: usize,
    },

    /// The shapes of the samples and the targets do not match each other or the net.
    #[error(
        "{argument} is {} × {} and its targets are {} × {}, but the net requires {input_count} × Q and \
         {neuron_count} × Q: each sample is a column{}",
        p_shape.0, p_shape.1, t_shape.0, t_shape.1, suggest_transpose(*p_shape, *t_shape, *input_count, *neuron_count)
    )]
    #[non_exhaustive]
    SampleTargetMismatch {
        /// The name of the samples: `"p"` or `"validation p"`.
        argument: &'static str,
        /// The shape of the samples.
        p_shape: (usize, usize),
        /// The shape of the targets.
        t_shape: (usize, usize),
        /// The input count of the net.
        input_count: usize,
        /// The output neuron count of the net.
        neuron_count: usize,
    },

    /// There is one label per row of a matrix instead of one per column.
    #[error("the matrix is {} × {}, with {} labels: each sample is a column{TRANSPOSE_HINT}", shape.0, shape.1, shape.0)]
    #[non_exhaustive]
    SamplesInRows {
        /// The shape of the matrix.
        shape: (usize, usize),
    },

    /// The values of a [`SampleRows`](crate::SampleRows) end within a row.
    #[error("values has {value_count} element(s), which is not a multiple of input_count, {input_count}")]
    #[non_exhaustive]
    IncompleteRow {
        /// The number of values.
        value_count: usize,
        /// The length of a row.
        input_count: usize,
    },

    /// The rows of a [`SampleRows`](crate::SampleRows) differ in length.
    #[error("row {row} (from 0) has {actual} element(s), but the first row has {expected}")]
    #[non_exhaustive]
    RowLengthMismatch {
        /// The index of the row.
        row: usize,
        /// The length of the first row.
        expected: usize,
        /// The length of this row.
        actual: usize,
    },

    /// A matrix has the wrong shape.
    #[error("{argument} is {} × {}, but must be {} × {}", actual.0, actual.1, expected.0, expected.1)]
    #[non_exhaustive]
    ShapeMismatch {
        /// The name of the argument.
        argument: &'static str,
        /// The required shape.
        expected: (usize, usize),
        /// The actual shape.
        actual: (usize, usize),
    },

    /// A slice has the wrong length.
    #[error("{argument} has {actual} element(s), but must have {expected}")]
    #[non_exhaustive]
    LengthMismatch {
        /// The name of the argument.
        argument: &'static str,
        /// The required length.
        expected: usize,
        /// The actual length.
        actual: usize,
    },

    /// An index is not less than the number of items.
    #[error("{name} index {index} is out of range 0..{count}")]
    #[non_exhaustive]
    IndexOutOfRange {
        /// The kind of item: `"sample"`, `"row"`, `"class"` or `"input"`.
        name: &'static str,
        /// The invalid index.
        index: usize,
        /// The number of items.
        count: usize,
    },

    /// The indices of a sparse sample are not strictly ascending.
    #[error(
        "index {index} at position {position} of the sparse sample is not greater than the previous index: sort the \
         indices, and sum the values of duplicates"
    )]
    #[non_exhaustive]
    IndicesNotAscending {
        /// The position in the slice of indices.
        position: usize,
        /// The index at that position.
        index: usize,
    },

    /// A value is NaN or infinite.
    #[error(
        "{argument} contains {value} at row {row}, column {column} (from 0): replace it with a finite value"
    )]
    #[non_exhaustive]
    NotFinite {
        /// The name of the argument.
        argument: &'static str,
        /// The row index of the value.
        row: usize,
        /// The column index of the value.
        column: usize,
        /// The invalid value.
        value: f64,
    },

    /// A target is not one of the two outputs of a threshold transfer function.
    #[error(
        "{argument} contains {value} at row {row}, column {column} (from 0), but the net outputs only {low} and 1{}",
        suggest_target_encoding(*value, *low)
    )]
    #[non_exhaustive]
    InvalidTarget {
        /// The name of the argument.
        argument: &'static str,
        /// The row index of the value.
        row: usize,
        /// The column index of the value.
        column: usize,
        /// The invalid value.
        value: f64,
        /// The output of an inactive neuron: 0 or −1.
        low: f64,
    },

    /// A call that takes no net requires binary targets, and a target is not binary.
    #[error(
        "{argument} contains {value} at row {row}, column {column} (from 0), but must contain only 0 and 1, or only -1 \
         and 1: convert class indices with ind2vec, and plot real values with plotfit"
    )]
    #[non_exhaustive]
    NotBinary {
        /// The name of the argument.
        argument: &'static str,
        /// The row index of the value.
        row: usize,
        /// The column index of the value.
        column: usize,
        /// The invalid value.
        value: f64,
    },

    /// A target is outside the output range of a smooth transfer function.
    #[error(
        "{argument} contains {value} at row {row}, column {column} (from 0), but the net's outputs are between {min} \
         and {max}: scale the targets, or choose another transfer_fcn"
    )]
    #[non_exhaustive]
    TargetOutOfRange {
        /// The name of the argument.
        argument: &'static str,
        /// The row index of the value.
        row: usize,
        /// The column index of the value.
        column: usize,
        /// The invalid value.
        value: f64,
        /// The minimum output.
        min: f64,
        /// The maximum output.
        max: f64,
    },

    /// A target column for `Compet` is not one-hot.
    #[error(
        "column {column} (from 0) of {argument} has {one_count} ones, but Compet requires exactly one: build the \
         targets with ind2vec"
    )]
    #[non_exhaustive]
    NotOneHot {
        /// The name of the argument.
        argument: &'static str,
        /// The column index.
        column: usize,
        /// The number of elements that equal 1.
        one_count: usize,
    },

    /// A label is not less than the number of classes.
    #[error("label {label} at position {position} is out of range 0..{class_count}: classes count from 0")]
    #[non_exhaustive]
    LabelOutOfRange {
        /// The position in the slice of labels.
        position: usize,
        /// The invalid label.
        label: usize,
        /// The number of classes.
        class_count: usize,
    },

    /// All the labels passed to `fit` are equal.
    #[error("every label is {label}: a classifier requires samples of at least two classes")]
    #[non_exhaustive]
    OneClass {
        /// The only label.
        label: usize,
    },

    /// The labels have too many distinct values for the number of samples.
    #[error(
        "{class_count} classes in {sample_count} samples exceed the limit of {limit}: check that the label column \
         is not an identifier or a measurement"
    )]
    #[non_exhaustive]
    TooManyClasses {
        /// The number of classes.
        class_count: usize,
        /// The number of samples.
        sample_count: usize,
        /// The maximum number of classes for `sample_count` samples.
        limit: usize,
    },

    /// No label has a class whose recall is required.
    #[error("class {name:?} has no samples, so its recall is undefined")]
    #[non_exhaustive]
    ClassWithoutSamples {
        /// The name of the class.
        name: String,
    },

    /// The class probabilities of a sample do not sum to 1.
    #[error(
        "column {column} (from 0) of probabilities sums to {sum}, but must sum to 1, with one row per class"
    )]
    #[non_exhaustive]
    ProbabilitiesNotNormalized {
        /// The index of the sample.
        column: usize,
        /// The sum of its probabilities.
        sum: f64,
    },

    /// `add_class` received the name of an existing class.
    #[error("a class named {name:?} already exists")]
    #[non_exhaustive]
    DuplicateClassName {
        /// The duplicate name.
        name: String,
    },

    /// A sample weight is negative, NaN or infinite.
    #[error(
        "sample_weights contains {value} at position {position}, but each must be finite and not negative"
    )]
    #[non_exhaustive]
    InvalidSampleWeight {
        /// The position in `sample_weights`.
        position: usize,
        /// The invalid value.
        value: f64,
    },

    /// Every sample weight is zero.
    #[error("sample_weights are all zero: at least one must be positive")]
    AllSampleWeightsZero,

    /// A split ratio is negative or not finite, or all three are zero.
    #[error("the ratios are {train}, {val} and {test}, but must be finite, not negative, and not all zero")]
    #[non_exhaustive]
    InvalidRatios {
        /// The ratio of the training set.
        train: f64,
        /// The ratio of the validation set.
        val: f64,
        /// The ratio of the test set.
        test: f64,
    },

    /// The range of an input violates a constraint.
    #[error("the range [{min:?}, {max:?}] of input {input} (from 0) must be {constraint}")]
    #[non_exhaustive]
    InvalidRange {
        /// The index of the input.
        input: usize,
        /// The lower bound of the range.
        min: f64,
        /// The upper bound of the range.
        max: f64,
        /// The violated constraint.
        constraint: RangeConstraint,
    },

    /// A numeric setting or argument violates a constraint.
    #[error("{name} is {value}, but must be {constraint}")]
    #[non_exhaustive]
    InvalidValue {
        /// The name of the setting or argument.
        name: &'static str,
        /// The invalid value.
        value: f64,
        /// The violated constraint.
        constraint: Constraint,
    },

    /// `transfer_fcn` is `Compet`, but the layer has one neuron.
    #[error("transfer_fcn is Compet, which requires at least two neurons: use Hardlim for one")]
    CompetWithOneNeuron,

    /// `margin` is set, but `transfer_fcn` is smooth.
    #[error(
        "margin is undefined for the smooth transfer functions Purelin, Logsig and Tansig: set it to None"
    )]
    MarginWithSmoothTransfer,

    /// `average` is set, but `train_fcn` is `Trainb`.
    #[error("average requires an update after each sample, but train_fcn is Trainb: use Trainc or Trainr")]
    AverageWithTrainb,

    /// The `train_fcn` of an `Online` net is `Trainb`.
    #[error("Online updates after each sample, but train_fcn is Trainb: use Trainc")]
    OnlineWithTrainb,

    /// The hidden layer of a cascade is neither `Hardlim` nor `Hardlims`.
    #[error("the hidden layer's transfer_fcn is {name}, but must be Hardlim or Hardlims")]
    #[non_exhaustive]
    InvalidHiddenTransfer {
        /// The name of the transfer function.
        name: String,
    },

    /// The output layer of a cascade has a scaler.
    #[error(
        "the output layer has a scaler, but its inputs are the hidden outputs: call set_scaler on the cascade"
    )]
    ScalerOnOutputLayer,

    /// A scaler has a coefficient that is not finite, unsorted segments, or an input without a segment.
    #[error("the scaler must have finite segments in ascending order for each input")]
    InvalidScaler,

    /// A loaded net is set to a toolbox function that this crate does not implement.
    #[error(
        "the loaded net's {setting} is {}, which newp does not implement: inference works, but set {setting} before \
         training",
        if name.is_empty() { "empty" } else { name }
    )]
    #[non_exhaustive]
    UnsupportedFunction {
        /// The field of the net, such as `"train_fcn"`.
        setting: &'static str,
        /// The name of the function.
        name: String,
    },

    /// A time limit is set on a target that has no clock.
    #[error("a time limit requires a clock, and this WebAssembly target has none")]
    ClockUnavailable,

    /// The net has no temperature for its current weights.
    #[error("the net is not calibrated for its current weights: call calibrate with held-out samples")]
    NotCalibrated,

    /// The progress callback of a [`Fit`](crate::Fit) returned `Break`.
    #[error("the fit was cancelled")]
    Cancelled,

    /// A net input, norm, weight, average or performance value overflowed `f64`.
    #[error(
        "arithmetic overflow{}: scale the inputs down, for example with mapminmax",
        column.map(|column| format!(" at column {column} (from 0)")).unwrap_or_default()
    )]
    #[non_exhaustive]
    Overflow {
        /// The index of the sample that caused it, if one did.
        column: Option<usize>,
    },

    /// A net input or the performance overflowed `f64` on the validation set.
    #[error(
        "arithmetic overflow in the validation set{}: scale the inputs and targets down, for example with mapminmax",
        column.map(|column| format!(", at its column {column} (from 0)")).unwrap_or_default()
    )]
    #[non_exhaustive]
    ValidationOverflow {
        /// The index of the validation sample that caused it, if one did.
        column: Option<usize>,
    },

    /// The errors of `Purelin` neurons overflowed, or `perf` reached 10²⁰ times its initial value.
    #[error("training diverged: {}", suggest_divergence_fix(*rate, *bias_rate, *fixed_rate_fcn))]
    #[non_exhaustive]
    Diverged {
        /// The learning rate of the weights: 1 for `Learnp` and `Learnpn`.
        rate: f64,
        /// The learning rate of the biases.
        bias_rate: f64,
        /// `"Learnp"` or `"Learnpn"`, if the higher rate is the fixed rate of that function.
        fixed_rate_fcn: Option<&'static str>,
    },

    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The path of the file.
        path: PathBuf,
        /// The error from the operating system.
        cause: std::io::Error,
    },

    /// Text is not a valid matrix.
    #[error(transparent)]
    MatrixText(#[from] MatrixTextError),

    /// A MAT-file cannot be read or written as requested.
    #[cfg(feature = "mat")]
    #[error(transparent)]
    Mat(#[from] MatError),

    /// A saved model is invalid or unsupported.
    #[cfg(any(feature = "mat", feature = "serde"))]
    #[error(transparent)]
    SavedModel(#[from] SavedModelError),

    /// A net cannot be exported as source code.
    #[error(transparent)]
    Export(#[from] ExportError),

    /// A figure cannot be drawn.
    #[cfg(feature = "plot")]
    #[error(transparent)]
    Plot(#[from] PlotError),

    /// A table cannot be read or used as requested.
    #[cfg(feature = "csv")]
    #[error(transparent)]
    Table(#[from] TableError),
}

/// Prints the message, because `unwrap` and a `main` that returns the error use `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Returns a function for `map_err` that attaches `path` to an I/O error.
pub(crate) fn map_io_error(path: &Path) -> impl Fn(std::io::Error) -> Error {
    |cause| Error::Io { path: path.to_owned(), cause }
}
