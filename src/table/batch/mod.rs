//! Runs any saved model on a table of any length. The `newp` command is built on this module.
//!
//! # Examples
//!
//! ```
//! use newp::CsvReader;
//! use newp::batch::{Predictor, SavedModel};
//!
//! let model = SavedModel::load("examples/data/patternnet.mat")?;
//! let mut predictor = Predictor::new(model).ignore("species");
//! for chunk in predictor.read_chunks(&CsvReader::new(), "examples/data/iris.csv")? {
//!     let predictions = predictor.predict(chunk?)?;
//!     assert_eq!(predictions.values.shape(), (3, 150));
//!     assert_eq!(predictions.classes[149], Some(2));
//! }
//! # Ok::<(), newp::Error>(())
//! ```

mod chunks;
mod columns;
mod evaluation;
mod net;
mod notation;
mod numeric;
mod predictor;
mod saved_model;
mod workspace;

pub use evaluation::{Evaluation, OutputErrors};
pub use predictor::{Predictions, Predictor, UnseenSummary};
pub use saved_model::SavedModel;
