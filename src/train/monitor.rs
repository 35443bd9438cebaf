//! [`Monitor`]: records the performance of each epoch, tracks the best epoch, and decides when to stop.

use std::cmp::Ordering;
use std::io::Write;
use std::time::{Duration, Instant};

use super::record::{Stop, TrainRecord};
use crate::error::{Error, Result};
use crate::kernel::Weights;
use crate::model::{Perceptron, WeightMetadata};
use crate::toolbox::settings::TransferFcn;
use crate::toolbox::train_param::TrainParam;

/// The growth of a `Purelin` layer's `perf` at which the record reports divergence, and at which training fails.
const DIVERGENCE_WARNING_FACTOR: f64 = 10.0;
const DIVERGENCE_ERROR_FACTOR: f64 = 1e20;

/// Returns the instant that is `timeout` from now, or `None` if that is not representable.
pub fn compute_deadline(timeout: Duration) -> Result<Option<Instant>> {
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        return Err(Error::ClockUnavailable);
    }
    Ok(Instant::now().checked_add(timeout))
}

/// The state of a layer that training modifies.
pub struct Checkpoint {
    weights: Weights,
    metadata: WeightMetadata,
    shuffled_epochs: u64,
}

impl Checkpoint {
    pub fn capture(layer: &Perceptron) -> Result<Self> {
        let weights = layer.weights().try_clone()?;
        Ok(Self { weights, metadata: layer.parameters.metadata, shuffled_epochs: layer.shuffled_epochs })
    }

    pub fn restore(self, layer: &mut Perceptron) {
        layer.parameters.modify_weights(|weights| *weights = self.weights);
        layer.parameters.metadata = self.metadata;
        layer.shuffled_epochs = self.shuffled_epochs;
    }
}

/// The performance after one epoch, on the training set and on the optional validation set.
#[derive(Clone, Copy)]
pub struct Performance {
    pub perf: f64,
    pub vperf: Option<f64>,
}

pub struct Monitor {
    param: TrainParam,
    deadline: Option<Instant>,
    perf: Vec<f64>,
    vperf: Vec<f64>,
    /// The lowest `vperf` so far, or the lowest `perf` if there is no validation set.
    best_score: f64,
    /// The epoch of `best_score` and its state, if the settings can restore it.
    best_epoch: Option<(usize, Checkpoint)>,
    /// The number of epochs since the best one whose `vperf` was worse.
    failure_count: usize,
}

impl Monitor {
    pub fn new(param: TrainParam) -> Result<Self> {
        Ok(Self {
            param,
            deadline: param.time.map(compute_deadline).transpose()?.flatten(),
            perf: Vec::new(),
            vperf: Vec::new(),
            best_score: f64::INFINITY,
            best_epoch: None,
            failure_count: 0,
        })
    }

    /// The number of recorded evaluations, which is the index of the next one. Epoch 0 evaluates the initial weights.
    pub fn evaluation_count(&self) -> usize {
        self.perf.len()
    }

    pub fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Whether `epochs` and `time` allow training after the evaluation that is about to be recorded.
    pub fn allows_another_epoch(&self) -> bool {
        self.evaluation_count() < self.param.epochs && !self.is_past_deadline()
    }

    /// Records the `performance` of `layer`. Fails if training has diverged.
    pub fn record_epoch(&mut self, layer: &Perceptron, performance: Performance) -> Result<()> {
        let Performance { perf, vperf } = performance;
        let epoch = self.evaluation_count();
        self.perf.push(perf);
        self.vperf.extend(vperf);
        if self.has_diverged_by(layer, DIVERGENCE_ERROR_FACTOR) {
            return Err(layer.to_divergence_error());
        }
        if self.param.show.is_some_and(|interval| epoch.is_multiple_of(interval)) {
            let vperf = vperf.map(|vperf| format!(", validation {vperf:.6}")).unwrap_or_default();
            print_progress(
                layer,
                &format!("epoch {epoch}/{}, {} {perf:.6}{vperf}", self.param.epochs, layer.perform_fcn),
            );
        }

        // As in the toolbox, `max_fail` has no effect without a validation set.
        let tracks_best_epoch = self.param.keep_best || self.param.max_fail.is_some() && vperf.is_some();
        // Zero weights predict one class for every sample, which scores well if that class is frequent.
        if !tracks_best_epoch || epoch == 0 && perf > 0.0 && layer.weights().is_zero() {
            return Ok(());
        }
        let score = vperf.unwrap_or(perf);
        match score.total_cmp(&self.best_score) {
            Ordering::Less => {
                self.best_score = score;
                self.failure_count = 0;
                self.best_epoch = None; // frees the old checkpoint before the new one is allocated
                self.best_epoch = Some((epoch, Checkpoint::capture(layer)?));
            }
            Ordering::Equal => {}
            Ordering::Greater => self.failure_count += usize::from(vperf.is_some()),
        }
        Ok(())
    }

    /// Whether the last `perf` of a `Purelin` layer exceeds `factor` times the first. Other layers cannot diverge.
    fn has_diverged_by(&self, layer: &Perceptron, factor: f64) -> bool {
        let first = self.perf[0];
        let last = self.perf[self.perf.len() - 1];
        layer.transfer_fcn == TransferFcn::Purelin && first > 0.0 && last > factor * first
    }

    /// Tests the stop conditions in the toolbox's order. `has_timed_out` is the condition for [`Stop::MaxTime`].
    pub fn find_stop_reason(&self, has_timed_out: impl FnOnce() -> bool) -> Option<Stop> {
        let TrainParam { epochs, goal, max_fail, .. } = self.param;
        if self.perf.last().is_some_and(|&perf| perf <= goal) {
            Some(Stop::GoalMet)
        } else if self.evaluation_count() > epochs {
            Some(Stop::MaxEpochs)
        } else if has_timed_out() {
            Some(Stop::MaxTime)
        } else {
            max_fail.is_some_and(|max_fail| self.failure_count >= max_fail).then_some(Stop::Validation)
        }
    }

    /// Restores the best epoch to `layer` if the settings require it, and returns the record.
    pub fn finish(self, layer: &mut Perceptron, stop: Stop) -> TrainRecord {
        let is_diverging = self.has_diverged_by(layer, DIVERGENCE_WARNING_FACTOR);
        let Self { param, perf, vperf, best_epoch, .. } = self;
        let epochs = perf.len() - 1;
        let mut kept_epoch = epochs;
        if let Some((epoch, checkpoint)) = best_epoch.filter(|_| param.keep_best || stop == Stop::Validation)
        {
            kept_epoch = epoch;
            // The shuffle counter is not rolled back, so that the next run uses new permutations.
            Checkpoint { shuffled_epochs: layer.shuffled_epochs, ..checkpoint }.restore(layer);
        }
        let perform_fcn = layer.perform_fcn;
        let record = TrainRecord {
            epochs,
            perf,
            vperf,
            stop,
            kept_epoch,
            goal: param.goal,
            perform_fcn,
            diverging_learn_fcn: is_diverging.then(|| layer.find_max_rate_learn_fcn()),
        };
        if param.show.is_some() {
            print_progress(layer, &record.to_string());
        }
        record
    }
}

fn print_progress(layer: &Perceptron, message: &str) {
    // Unlike `eprintln!`, this does not panic if standard error is a closed pipe.
    let _ = writeln!(std::io::stderr(), "{}: {message}", layer.train_fcn);
}
