//! File input and output: MAT-files, matrices as text, and atomic writes.

#[cfg(any(feature = "mat", feature = "plot"))]
#[cfg_attr(all(target_family = "wasm", target_os = "unknown"), path = "atomic_unsupported.rs")]
pub mod atomic;
pub mod fallible_string;
#[cfg(feature = "mat")]
pub mod mat;
pub mod text;

/// The format version of saved nets, in MAT-files and in serde formats. All earlier versions are readable.
#[cfg(any(feature = "mat", feature = "serde"))]
pub(crate) const FORMAT_VERSION: u32 = 3;
