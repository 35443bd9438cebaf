//! Training on a data set: `train`, its builder, `adapt`, and the design of linear layers.
//!
//! A call to `train` passes through these files, in this order:
//!
//! | file | role |
//! | --- | --- |
//! | [`builder`] | validates the arguments, and prepares the samples and targets |
//! | [`epoch_loop`] | evaluates and trains until the [`monitor`] gives a reason to stop |
//! | [`epoch_runner`] | shuffles the samples, and calls the kernel's `LayerTrainer::train_epoch` |

mod adapt;
mod builder;
mod epoch_loop;
mod epoch_runner;
mod learning_functions;
mod least_squares;
mod linear;
mod monitor;
mod record;
mod redraw;
mod settings;

pub use adapt::Adapted;
pub use builder::Training;
pub use epoch_runner::EpochRunner;
pub use learning_functions::{learnp, learnpn, learnwh};
pub use linear::{maxlinlr, maxlinlr_with_bias};
#[cfg(feature = "separability")]
pub use monitor::compute_deadline;
pub use record::{Stop, TrainRecord};
pub use redraw::Draws;
