//! The preallocated state of online learning, so that learning from one sample does not allocate.

use crate::data::argument::diagnose_sample_overflow;
use crate::error::{Error, Result};
use crate::kernel::{Overflow, OverflowCheck, Sample, Targets, Trainer, UpdateMode, Value};
use crate::model::ModelRef;

#[derive(Clone, Debug)]
pub struct OnlineState {
    pub trainer: Trainer,
    pub sample_buffer: SampleBuffer,
    /// The targets of one sample.
    pub target_buffer: Targets,
}

impl OnlineState {
    /// Fails if the settings of `model` are invalid for online learning.
    pub fn new(model: ModelRef) -> Result<Self> {
        let output = model.output_layer();
        model.check_settings()?;
        if output.to_update_mode()? == UpdateMode::Batch {
            return Err(Error::OnlineWithTrainb);
        }
        // The weights are updated in place, so an overflow must be detected before it is written.
        let settings = output.to_trainer_settings(OverflowCheck::Eager)?;
        let index_count = model.hidden_layer().map_or(0, |hidden| hidden.neurons());
        Ok(Self {
            trainer: Trainer::new(settings, output.weights())?,
            sample_buffer: SampleBuffer { values: vec![0.0; output.inputs()], indices: vec![0; index_count] },
            target_buffer: Targets::try_zeros(output.transfer()?, output.neurons(), 1)?,
        })
    }

    /// Returns the existing `state`, or tries to create it for `model`.
    #[inline]
    pub fn get_or_try_init<'s>(state: &'s mut Option<Self>, model: ModelRef) -> Result<&'s mut Self> {
        match state {
            Some(state) => Ok(state),
            None => Ok(state.insert(Self::new(model)?)),
        }
    }
}

/// Storage for one input of the output layer.
#[derive(Clone, Debug)]
pub struct SampleBuffer {
    values: Vec<f64>,
    /// For a cascade, the hidden neurons with nonzero outputs.
    indices: Vec<usize>,
}

impl SampleBuffer {
    /// Passes `x` through the scaler and the hidden layer of `model`, and returns the input of the output layer.
    #[inline]
    pub fn transform_sample<'s, T: Value>(
        &'s mut self,
        model: ModelRef,
        x: Sample<'s, T>,
    ) -> Result<Sample<'s>> {
        let sample = model.prepare_sample(x)?;
        let indices = match (model.kernel_hidden_layer(), x.indices) {
            (Some(hidden), _) => {
                let mut count = 0;
                let push_output = |neuron, output| {
                    self.indices[count] = neuron;
                    self.values[count] = output;
                    count += 1;
                };
                hidden
                    .for_each_nonzero_output(sample, push_output)
                    .map_err(|Overflow| diagnose_sample_overflow(x))?;
                &self.indices[..count]
            }
            (None, Some(indices)) if !sample.is_densified() => {
                self.values.iter_mut().zip(sample.entries()).for_each(|(output, (_, value))| *output = value);
                indices
            }
            (None, _) => {
                sample.write_dense(&mut self.values);
                return Ok(Sample::dense(&self.values));
            }
        };
        Ok(Sample { indices: Some(indices), values: &self.values[..indices.len()] })
    }
}
