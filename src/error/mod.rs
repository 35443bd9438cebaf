//! The error type, and the argument checks that many functions share.

mod checks;
mod constraint;
mod export;
mod hints;
#[cfg(feature = "mat")]
mod mat;
mod matrix_text;
#[cfg(feature = "plot")]
mod plot;
#[cfg(any(feature = "mat", feature = "serde"))]
mod saved_model;
#[cfg(feature = "csv")]
mod table;
mod variants;

pub(crate) use checks::{check_length, check_limit, check_not_empty, check_ranges, check_shape, check_value};
pub use constraint::{Constraint, RangeConstraint};
pub use export::ExportError;
#[cfg(feature = "mat")]
pub use mat::{Corruption, FileFormat, MatError, NetFeature, ValueType};
pub use matrix_text::MatrixTextError;
#[cfg(feature = "plot")]
pub use plot::PlotError;
#[cfg(any(feature = "mat", feature = "serde"))]
pub use saved_model::SavedModelError;
#[cfg(feature = "csv")]
pub use table::{CellError, FileError, RecordError, TableError};
pub(crate) use variants::map_io_error;
pub use variants::{Error, Result};
