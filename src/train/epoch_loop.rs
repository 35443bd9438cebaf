//! The loop over epochs: evaluate the model, test the stop conditions, and train for one epoch.
//!
//! The model holds the weights after epoch k, while an [`EpochRunner`] trains a separate copy. Epoch k can
//! therefore be evaluated while epoch k + 1 runs speculatively: by a background thread, or, if an epoch has several
//! threads, by those that are idle. If training stops at k, the speculative epoch is discarded.

use std::ops::ControlFlow;

use super::epoch_runner::EpochRunner;
use super::monitor::{Checkpoint, Monitor, Performance};
use super::record::{Stop, TrainRecord};
use crate::data::argument::MatrixArgument;
use crate::error::{Error, Result};
use crate::kernel::{
    BackgroundWorker, LabeledSamples, OverflowCheck, Task, sum_loss, with_background_worker,
};
use crate::model::{AsAnyModel, Perceptron};

/// Trains the output layer of `model` on `training.set`. After an error, the model is unchanged.
///
/// `on_epoch(epoch, perf, model)` is called after each evaluation, and can cancel the run.
pub fn train_model<M: AsAnyModel>(
    model: &mut M,
    training: Evaluator,
    validation: Option<Evaluator>,
    mut on_epoch: impl FnMut(usize, f64, &M) -> ControlFlow<()>,
) -> Result<TrainRecord> {
    let set = training.set;
    let output_layer = model.as_model_ref().output_layer();
    let mut monitor = Monitor::new(output_layer.train_param)?;
    let mut runner = EpochRunner::new(output_layer, set, OverflowCheck::Lazy)?;
    let initial_state = Checkpoint::capture(output_layer)?;
    let background_cycles = if runner.is_parallel() {
        0
    } else {
        set.samples.workload().estimate_evaluation_cycles(set.columns.len, output_layer.train_param.epochs)
    };

    let mut evaluator = ModelEvaluator { model, training, validation };
    let result = with_background_worker(
        background_cycles,
        // The exclusive borrow of the model moves to the worker, and returns with the performance.
        |evaluator: &mut ModelEvaluator<M>| {
            let performance = evaluator.evaluate(Vec::new());
            (evaluator, performance)
        },
        |worker| run_until_stop(&mut evaluator, worker, &mut runner, &mut monitor, &mut on_epoch),
    );
    drop(runner);

    let is_cascade = model.as_model_ref().hidden_layer().is_some();
    let output_layer = model.as_model_mut().into_output_layer();
    match result {
        Ok(stop) => {
            let record = monitor.finish(output_layer, stop);
            // The caller may have replaced the output layer of a cascade by one without a quantized cache.
            if is_cascade {
                output_layer.parameters.enable_quantized_cache();
            }
            output_layer.parameters.refresh_quantized_cache();
            Ok(record)
        }
        Err(error) => {
            initial_state.restore(output_layer);
            Err(diagnose_failure(error, output_layer, set, monitor.evaluation_count()))
        }
    }
}

type EvaluationWorker<'w, Job> = BackgroundWorker<'w, Job, (Job, Result<Performance>)>;

fn run_until_stop<'e, 'a, M: AsAnyModel>(
    mut evaluator: &'e mut ModelEvaluator<'a, M>,
    worker: &EvaluationWorker<&'e mut ModelEvaluator<'a, M>>,
    runner: &mut EpochRunner,
    monitor: &mut Monitor,
    on_epoch: &mut impl FnMut(usize, f64, &M) -> ControlFlow<()>,
) -> Result<Stop> {
    loop {
        let epoch = monitor.evaluation_count();
        let mut speculative_result = None;
        let performance;
        let can_speculate = (runner.is_parallel() || worker.has_thread()) && monitor.allows_another_epoch();
        if !can_speculate {
            performance = evaluator.evaluate(Vec::new());
        } else if runner.is_parallel() {
            let result;
            (result, performance) = runner.run_epoch_as_tasks(|tasks| evaluator.evaluate(tasks));
            speculative_result = Some(result);
        } else {
            (evaluator, performance) =
                worker.run_concurrently(evaluator, || speculative_result = Some(runner.run_epoch()));
        }
        let model = &mut *evaluator.model;
        let performance = performance?;
        monitor.record_epoch(model.as_model_ref().output_layer(), performance)?;

        if on_epoch(epoch, performance.perf, model).is_break() {
            return Ok(Stop::Cancelled);
        }
        // A speculative epoch started before the deadline, so it is kept.
        if let Some(stop) =
            monitor.find_stop_reason(|| speculative_result.is_none() && monitor.is_past_deadline())
        {
            return Ok(stop);
        }
        speculative_result.unwrap_or_else(|| runner.run_epoch())?;
        runner.write_weights(model.as_model_mut().into_output_layer())?;
    }
}

/// Marks an overflow as one in the validation set, so that its column is not taken for a training sample.
pub fn attribute_to_validation(error: Error) -> Error {
    match error {
        Error::Overflow { column } => Error::ValidationOverflow { column },
        error => error,
    }
}

/// Refines the `error` of a run that started from `output_layer` and completed `evaluation_count` evaluations.
fn diagnose_failure(
    error: Error,
    output_layer: &Perceptron,
    set: LabeledSamples,
    evaluation_count: usize,
) -> Error {
    // An overflow in the first evaluation precedes all updates, so it is not divergence.
    let error = if evaluation_count > 0 { output_layer.diagnose_divergence(error) } else { error };
    if !matches!(error, Error::Overflow { .. }) {
        return error;
    }
    // A lazy check may detect an overflow some samples late. A replay with eager checks finds the first sample.
    let replay = EpochRunner::new(output_layer, set, OverflowCheck::Eager)
        .and_then(|mut runner| (0..evaluation_count).try_for_each(|_| runner.run_epoch()));
    replay.err().unwrap_or(error)
}

/// A model, and the sets on which it is evaluated after each epoch.
struct ModelEvaluator<'a, M> {
    model: &'a mut M,
    training: Evaluator<'a>,
    validation: Option<Evaluator<'a>>,
}

impl<M: AsAnyModel> ModelEvaluator<'_, M> {
    /// Runs `tasks` on the threads that evaluate the training set.
    fn evaluate(&mut self, tasks: Vec<Task>) -> Result<Performance> {
        let layer = self.model.as_model_ref().output_layer();
        let perf = self.training.compute_perf(layer, layer.train_param.margin, tasks)?;
        let vperf =
            self.validation.as_mut().map(|validation| validation.compute_perf(layer, None, Vec::new()));
        Ok(Performance { perf, vperf: vperf.transpose().map_err(attribute_to_validation)? })
    }
}

/// Computes the performance function on a training or validation set.
pub struct Evaluator<'a> {
    set: LabeledSamples<'a>,
    /// The caller's samples, which are searched for the cause of an overflow.
    p: &'a MatrixArgument<'a>,
    sample_losses: Vec<f64>,
}

impl<'a> Evaluator<'a> {
    pub fn new(set: LabeledSamples<'a>, p: &'a MatrixArgument) -> Self {
        Self { set, p, sample_losses: Vec::new() }
    }

    fn compute_perf(
        &mut self,
        output_layer: &Perceptron,
        margin: Option<f64>,
        tasks: Vec<Task>,
    ) -> Result<f64> {
        let loss = output_layer.perform_fcn.to_loss()?;
        let sum = sum_loss(output_layer.weights(), self.set, margin, loss, &mut self.sample_losses, tasks)
            .map_err(|at| self.p.diagnose_overflow(at))?;
        output_layer.perform_fcn.normalize_sum(sum, output_layer.neurons())
    }
}
