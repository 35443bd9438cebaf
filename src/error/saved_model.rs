//! Errors in restoring a saved model.

/// An error in restoring a saved model. A serde deserializer reports only its message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavedModelError {
    /// The model has a format version that this release does not read.
    #[error(
        "the format version{} is {version}, but this release reads versions 1 to {max_version}: update newp",
        path.as_ref().map(|path| format!(" of `{path}`")).unwrap_or_default()
    )]
    #[non_exhaustive]
    UnsupportedVersion {
        /// The variable path of the net, if it is in a MAT-file.
        path: Option<String>,
        /// The saved version. A MAT-file stores it as a double.
        version: f64,
        /// The latest version that this release reads.
        max_version: u32,
    },

    /// The saved model lacks a field that its format version has.
    #[error("the saved field `{name}` is missing")]
    #[non_exhaustive]
    MissingField {
        /// The name of the field.
        name: &'static str,
    },

    /// The input indices of a neuron with sparse weights are out of order or out of range.
    #[error(
        "the saved field `wiring` must list strictly ascending input indices below {input_count}, but does not \
         for neuron {neuron} (from 0)"
    )]
    #[non_exhaustive]
    InvalidSparseIndices {
        /// The index of the neuron.
        neuron: usize,
        /// The input count of the layer.
        input_count: usize,
    },

    /// A saved `Online` has the sums for weight averaging but `average` is false, or the reverse.
    #[error("the saved field `lag` must be present if and only if `average` is true")]
    AveragingStateMismatch,
}
