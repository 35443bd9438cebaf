//! Tables of numbers, dates, categories and text: reading them, and classifying their rows.
//!
//! Each layer uses only those above it.
//!
//! | layer | files |
//! | --- | --- |
//! | the text of one cell | `parse/`, `cell.rs` |
//! | file formats, as records of cells | `options.rs`, `format/` |
//! | the selected columns of each record | `names.rs`, `rows.rs` |
//! | storage, and parsing a whole column | `storage.rs`, `load.rs`, `column.rs`, `values.rs`, `labels.rs` |
//! | `Table`, `Dataset`, and reading them | `frame.rs`, `builder.rs`, `records.rs`, `dataset.rs`, `reader.rs` |
//! | column kinds, and encoding them as inputs | `inference.rs`, `identifier.rs`, `encoder/` |
//! | `TableClassifier` | `learner.rs`, `classifier.rs`, `predict.rs`, `evaluate.rs`, `update.rs`, `fit.rs`, `cross_validation.rs`, `importance.rs`, `persistence/` |
//! | any saved model on a table, for the command line | `batch/` |

#[cfg(feature = "mat")]
pub mod batch;
mod builder;
mod cell;
mod classifier;
mod column;
mod cross_validation;
mod dataset;
mod encoder;
mod evaluate;
mod fit;
mod format;
mod frame;
mod identifier;
mod importance;
mod inference;
mod kind;
mod labels;
mod learner;
mod load;
mod names;
mod options;
mod parse;
mod persistence;
mod predict;
mod reader;
#[cfg(feature = "serde")]
mod records;
mod rows;
mod storage;
mod update;
mod values;

pub use builder::{NumberValue, TextValue};
pub use classifier::TableClassifier;
pub use dataset::Dataset;
pub use frame::Table;
pub use kind::Kind;
pub use options::{Column, CsvReader};
pub use predict::UnseenCategories;
pub use reader::Chunks;
