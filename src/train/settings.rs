//! Conversion of a net's public settings to the kernel's types, and the checks that training needs.

use crate::data::argument::MatrixArgument;
use crate::data::targets::pack_targets;
use crate::error::{Constraint, Error, Result, check_value};
use crate::kernel::{LearningRule, OverflowCheck, Rates, Targets, TrainerSettings, UpdateMode};
use crate::model::{ModelRef, Perceptron};
use crate::toolbox::settings::{LearnFcn, TrainFcn, TransferFcn};

/// Combines the learning functions of the weights and of the biases.
pub fn build_learning_rule(learn_fcn: LearnFcn, bias_learn_fcn: LearnFcn) -> Result<LearningRule> {
    let validate = |function, setting, rate_name| match function {
        LearnFcn::Learnp | LearnFcn::Learnpn => Ok(()),
        LearnFcn::Learnwh { lr } => check_value(rate_name, lr, Constraint::Positive),
        LearnFcn::Lacking(name) => Err(name.to_unsupported_error(setting)),
    };
    validate(learn_fcn, "learn_fcn", "learn_fcn.lr")?;
    validate(bias_learn_fcn, "bias_learn_fcn", "bias_learn_fcn.lr")?;
    Ok(LearningRule {
        rates: Rates { weight_rate: learn_fcn.rate(), bias_rate: bias_learn_fcn.rate() },
        normalizes_sample: learn_fcn == LearnFcn::Learnpn,
        normalizes_bias: bias_learn_fcn == LearnFcn::Learnpn,
    })
}

impl Perceptron {
    pub(crate) fn to_update_mode(&self) -> Result<UpdateMode> {
        match self.train_fcn {
            TrainFcn::Trainc | TrainFcn::Trainr { .. } if self.train_param.average => {
                Ok(UpdateMode::Averaged)
            }
            TrainFcn::Trainc | TrainFcn::Trainr { .. } => Ok(UpdateMode::Immediate),
            TrainFcn::Trainb => Ok(UpdateMode::Batch),
            TrainFcn::Lacking(name) => Err(name.to_unsupported_error("train_fcn")),
        }
    }

    pub(crate) fn to_trainer_settings(&self, overflow_check: OverflowCheck) -> Result<TrainerSettings> {
        let mode = self.to_update_mode()?;
        Ok(TrainerSettings {
            rule: build_learning_rule(self.learn_fcn, self.bias_learn_fcn)?,
            mode,
            margin: self.train_param.margin,
            overflow_check,
            // Weights that are already a mean continue that mean.
            initial_sample_count: if mode == UpdateMode::Averaged {
                self.parameters.metadata.averaged_count
            } else {
                0
            },
        })
    }

    /// The learning function with the higher rate, which is the more likely cause of divergence.
    pub(super) fn find_max_rate_learn_fcn(&self) -> LearnFcn {
        if self.bias_learn_fcn.rate() > self.learn_fcn.rate() { self.bias_learn_fcn } else { self.learn_fcn }
    }

    pub(super) fn to_divergence_error(&self) -> Error {
        let fixed_rate_fcn = match self.find_max_rate_learn_fcn() {
            LearnFcn::Learnp => Some("Learnp"),
            LearnFcn::Learnpn => Some("Learnpn"),
            LearnFcn::Learnwh { .. } | LearnFcn::Lacking(_) => None,
        };
        Error::Diverged { rate: self.learn_fcn.rate(), bias_rate: self.bias_learn_fcn.rate(), fixed_rate_fcn }
    }

    /// Reports an overflow while training a `Purelin` layer as divergence. Other layers have bounded errors.
    pub(crate) fn diagnose_divergence(&self, error: Error) -> Error {
        match error {
            Error::Overflow { .. } if self.transfer_fcn == TransferFcn::Purelin => self.to_divergence_error(),
            error => error,
        }
    }
}

impl ModelRef<'_> {
    /// Checks the shapes of `p` and `t` against the model, and packs the targets `t`.
    pub(crate) fn prepare_targets(self, p: &MatrixArgument, t: &MatrixArgument) -> Result<Targets> {
        let input_count = self.input_count();
        let neuron_count = self.output_layer().neurons();
        if p.row_count() != input_count || t.shape() != (neuron_count, p.column_count()) {
            return Err(Error::SampleTargetMismatch {
                argument: p.name,
                p_shape: p.shape(),
                t_shape: t.shape(),
                input_count,
                neuron_count,
            });
        }
        pack_targets(t, self.output_layer().transfer()?)
    }
}
