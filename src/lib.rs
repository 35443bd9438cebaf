//! Perceptrons with the API of MATLAB's Neural Network Toolbox, its results bit for bit on every
//! CPU, and the speed of SIMD.
//!
//! # A toolbox script, line by line
//!
//! Samples are columns: `p` is R × Q, for R inputs and Q samples, and `t` is S × Q, for S neurons.
//! Both are borrowed, and may be any matrix or view of exact numbers: see [`Samples`].
//!
//! ```
//! use newp::nalgebra::{self, dmatrix};
//! use newp::{Perceptron, Stop, init};
//!
//! let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];       // P = [0 0 1 1; 0 1 0 1];
//! let t = dmatrix![0., 0., 0., 1.];                       // T = [0 0 0 1];
//! let mut net = Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;  // net = newp([0 1; 0 1], 1);
//! let mut rng = newp::rng(0);                             // rng(0);
//! net.init(init::rands, init::zeros, &mut rng)?;          // ...initFcn = 'rands'; net = init(net);
//! net.train_param.epochs = 20;                            // net.trainParam.epochs = 20;
//! let tr = net.train(&p, &t)?;                            // [net, tr] = train(net, P, T);
//! assert_eq!(tr.stop, Stop::GoalMet);
//! assert_eq!(net.sim(&p)?, t);                            // A = sim(net, P);
//! # Ok::<(), newp::Error>(())
//! ```
//!
//! # Fitting a classifier
//!
//! `fit` chooses every setting from the data. [`Perceptron::fit`] learns linear boundaries. For
//! nonlinear ones, a [`Cascade`] adds a frozen random hidden layer.
//!
//! ```
//! use newp::{Cascade, Confusion};
//!
//! // Three rings around the center of the unit square.
//! let mut rng = newp::rng(0);
//! let [(p, labels), (test, true_labels)] = [2000, 500].map(|samples| {
//!     let p = rng.rand(2, samples);
//!     let ring = |distance: f64| ((5.0 * distance) as usize).min(2);
//!     let labels: Vec<_> = p.column_iter().map(|point| ring(point.add_scalar(-0.5).norm())).collect();
//!     (p, labels)
//! });
//!
//! let net = Cascade::fit(&p, &labels)?;
//! assert!(Confusion::new(&true_labels, &net.classify(&test)?)?.accuracy() > 0.95);
//! assert_eq!(net.classify_one(&[0.5, 0.5])?, 0);
//! assert_eq!(net.probabilities(&test)?.shape(), (3, 500));
//! # Ok::<(), newp::Error>(())
//! ```
//!
//! [`Fit`] has a seed, balanced classes and progress. For `train`, [`Training`] adds a validation set,
//! sample weights and a callback. [`Online`] learns from a stream, and [`export`] writes a net as C or
//! Rust. [`Model`] is for code that works with either net.
//!
//! # Guarantees
//!
//! - **Results are bit-identical.** A net input is the `f64` sum from left to right, plus the bias.
//!   No CPU, thread count, batch size, element type, storage or feature changes a result. The smooth
//!   kinds of [`TransferFcn`] are reproducible too, but agree with MATLAB only to rounding.
//! - **Bad input is an [`Error`] that names the cause**, and leaves the net unchanged.
//! - **Sizes from a file, and products of arguments, are allocated fallibly**, and give [`Error::TooLarge`].
//!   Other allocations, such as copies of an existing model, abort on failure as a `Vec` does.
//! - **Models are `Send + Sync`**, and inference takes `&self`. Large calls spawn their own threads, and so
//!   never wait for a rayon pool. The limit is the size of the enclosing pool, or else `RAYON_NUM_THREADS`, or else
//!   the number of CPUs.
//!
//! # Features
//!
//! | feature | default | adds |
//! | --- | --- | --- |
//! | `mat` | yes | `save`, `load`, `Network` for the feed-forward nets that MATLAB saved, and the `mat` module for MATLAB's workspaces |
//! | `parallel` | yes | threads |
//! | `cli` | | the `newp` command |
//! | `csv` | | `Table`, `TableClassifier`, `Dataset` and `CsvReader`: from a file to a served classifier |
//! | `excel` | | workbooks, wherever a CSV file goes |
//! | `onnx` | | `to_onnx`, to run a model in other languages |
//! | `plot` | | the `plot` module, for SVG figures |
//! | `separability` | | `separability`: whether training can converge, and if not, why |
//! | `serde` | | `Serialize` and `Deserialize` for the models and `Online` |
//! | `sparse` | | `nalgebra_sparse::CscMatrix` wherever a matrix goes |

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod data;
mod error;
pub mod export;
mod fit;
mod io;
mod kernel;
#[cfg(feature = "serde")]
mod lossless_float;
mod memory;
mod model;
mod model_trait;
mod online;
#[cfg(feature = "plot")]
pub mod plot;
#[cfg(feature = "separability")]
mod separability;
#[cfg(feature = "serde")]
mod serialization;
#[cfg(feature = "csv")]
mod table;
mod toolbox;
mod train;

#[cfg(feature = "sparse")]
pub use nalgebra_sparse;
pub use {approx, nalgebra, rand};

pub use data::labels::{argmax, ind2vec, vec2ind};
pub use data::ranges::minmax;
pub use data::rng::{Twister, rng};
pub use data::sample_rows::SampleRows;
pub use data::samples::{Element, OneSample, Samples};
pub use data::split::{Split, divideind, dividerand, dividestratified};
#[cfg(feature = "mat")]
pub use error::MatError;
#[cfg(feature = "plot")]
pub use error::PlotError;
#[cfg(any(feature = "mat", feature = "serde"))]
pub use error::SavedModelError;
#[cfg(feature = "csv")]
pub use error::{CellError, FileError, RecordError, TableError};
pub use error::{Constraint, Error, ExportError, MatrixTextError, RangeConstraint, Result};
pub use fit::Fit;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use io::atomic::open_atomically;
#[cfg(feature = "mat")]
pub use io::mat;
pub use io::text::{load_ascii, str2num};
#[doc(hidden)]
pub use kernel::{FastPath, KernelConfig};
#[cfg(feature = "mat")]
pub use model::Network;
pub use model::{Cascade, Perceptron};
pub use model_trait::Model;
pub use online::Online;
#[cfg(feature = "separability")]
pub use separability::{Separability, separability, separability_within};
#[cfg(all(feature = "csv", feature = "mat"))]
pub use table::batch;
#[cfg(feature = "csv")]
pub use table::{
    Chunks, Column, CsvReader, Dataset, Kind, NumberValue, Table, TableClassifier, TextValue,
    UnseenCategories,
};
pub use toolbox::confusion::Confusion;
pub use toolbox::init;
pub use toolbox::metrics::Metrics;
pub use toolbox::perform::{mae, mse, sse};
pub use toolbox::robust::maprobust;
pub use toolbox::scaler::{Scaler, mapminmax, mapstd};
pub use toolbox::settings::{FcnName, LearnFcn, PerformFcn, TrainFcn, TransferFcn};
pub use toolbox::train_param::TrainParam;
pub use toolbox::transfer::{hardlim, hardlims, logsig, purelin, tansig};
pub use train::{
    Adapted, Draws, Stop, TrainRecord, Training, learnp, learnpn, learnwh, maxlinlr, maxlinlr_with_bias,
};

// `kernel/reference.rs` is shared with the benchmarks, so it refers to this crate by name.
#[cfg(test)]
extern crate self as newp;

/// Runs the code in the README and the manual as doctests.
#[cfg(all(doctest, feature = "csv", feature = "mat", feature = "onnx", feature = "plot", feature = "serde"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/export.md")]
#[doc = include_str!("../docs/fit.md")]
#[doc = include_str!("../docs/matlab.md")]
#[doc = include_str!("../docs/serving.md")]
#[doc = include_str!("../docs/tables.md")]
#[doc = include_str!("../docs/training.md")]
struct Manual;
