//! MAT-files, matrices as text, and atomic writes.

#[cfg(feature = "mat")]
mod atomic;
#[cfg(feature = "mat")]
mod mat_net;
#[cfg(feature = "mat")]
mod mat_variables;
mod text;
