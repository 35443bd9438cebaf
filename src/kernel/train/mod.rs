//! The training loop. [`Trainer::train_epoch`] runs one of three implementations that give the same weights:
//!
//! - [`sample_loop`] follows the reference implementation, one sample at a time. Read it first.
//! - [`tile_loop`] uses the quantized strategy, 16 samples at a time.
//! - [`short_loop`] trains one neuron on short samples, for which a tile has too much overhead.

mod layer_trainer;
mod sample_loop;
mod short_loop;
mod state;
mod tile_loop;
mod trainer;

pub use layer_trainer::LayerTrainer;
pub use state::TrainerSettings;
pub use trainer::{Trainer, sum_updates};
