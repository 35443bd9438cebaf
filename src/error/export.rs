//! Errors of `to_source`.

/// An error of [`to_source`](crate::Perceptron::to_source).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// The function name is not an identifier.
    #[error(
        "invalid function name {name:?}: use ASCII letters, digits and underscores, and start with a letter"
    )]
    #[non_exhaustive]
    InvalidIdentifier {
        /// The invalid name.
        name: String,
    },

    /// The function name is a keyword, or is otherwise reserved.
    #[error("invalid function name {name:?}: it is reserved by {reserved_by}")]
    #[non_exhaustive]
    ReservedName {
        /// The invalid name.
        name: String,
        /// `"C"`, `"the C standard library"` or `"Rust"`.
        reserved_by: &'static str,
    },

    /// The name of a Rust function is not in snake case.
    #[error("invalid function name {name:?}: Rust function names must be in snake_case")]
    #[non_exhaustive]
    NotSnakeCase {
        /// The invalid name.
        name: String,
    },
}
