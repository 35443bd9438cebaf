//! MAT-files: save nets for Octave, SciPy and MATLAB, and read the workspaces that they save.
//!
//! For a file with one net, use [`save`](crate::Perceptron::save) and [`load`](crate::Perceptron::load).
//! [`Network::load`](crate::Network::load) reads any feed-forward net. For multiple variables, use [`MatWriter`] and
//! [`MatFile`]. docs/files.md describes the fields of a saved net.
//!
//! # Limits
//!
//! A variable may have 2 GiB after decompression, 2²⁹ values, 2²² cells and fields, 64 levels of
//! nesting and 64 dimensions. A larger one gives [`Error::LimitExceeded`](crate::Error::LimitExceeded).
//!
//! # Examples
//!
//! ```
//! use newp::mat::{MatFile, MatWriter};
//! use newp::nalgebra::{self, dmatrix};
//!
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("lab.mat");
//! let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
//! let t = dmatrix![0., 0., 0., 1.];
//! let mut net = newp::Perceptron::from_data(&p, &t)?;
//! let tr = net.train(&p, &t)?;
//! MatWriter::new().matrix("P", &p)?.perceptron("net", &net)?.record("tr", &tr)?.save(&path)?;
//!
//! let file = MatFile::open(&path)?;
//! assert_eq!(file.names(), ["P", "net", "tr"]);
//! assert_eq!(file.matrix("net.IW{1}")?, dmatrix![2., 1.]);
//! assert_eq!(file.matrix("tr.perf")?.as_slice(), tr.perf);
//! assert_eq!(file.perceptron("net")?, net);
//! # Ok::<(), newp::Error>(())
//! ```

mod architecture;
pub(crate) mod array;
mod compressor;
mod format;
mod load_net;
mod load_network;
mod model_methods;
mod net_search;
mod net_struct;
mod parser;
mod path;
mod processing;
mod reader;
mod save_net;
mod scaler;
mod writer;

pub use reader::MatFile;
pub use writer::MatWriter;

pub use crate::error::{Corruption, FileFormat, NetFeature, ValueType};
