//! File formats. Each yields a header, and then records of typed cells.

mod arff;
#[cfg(feature = "excel")]
mod biff;
mod delimited;
mod dialect;
mod head;
mod header;
mod input;
#[cfg(feature = "excel")]
mod opendocument;
mod record;
mod source;
mod splitter;
#[cfg(feature = "excel")]
mod workbook;
#[cfg(feature = "excel")]
mod worksheet;

pub use header::Declaration;
#[cfg(feature = "serde")]
pub use record::check_density;
pub use record::{Field, Record};
pub use source::Source;
