//! The `Display` implementation of [`Perceptron`].

use std::fmt;

use super::perceptron::Perceptron;
use crate::toolbox::settings::{LearnFcn, TrainFcn};

/// The maximum number of neurons, inputs, names, ports or layers that are printed in one list.
pub const MAX_DISPLAYED: usize = 16;

/// Prints the sizes, the settings, the weights and the biases. A precision, as in `{net:.2}`,
/// applies to the weights; a large net shows its first 16 rows and columns.
impl fmt::Display for Perceptron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Perceptron: {} input(s), {} {} neuron(s)",
            self.inputs(),
            self.neurons(),
            self.transfer_fcn
        )?;
        self.write_training_settings(f)?;
        for (label, names) in [("inputs", &self.input_names), ("classes", &self.class_names)] {
            if !names.is_empty() {
                let ellipsis = if names.len() > MAX_DISPLAYED { ", …" } else { "" };
                writeln!(f, "  {label}: {}{ellipsis}", names[..names.len().min(MAX_DISPLAYED)].join(", "))?;
            }
        }
        if self.scaler.is_some() {
            writeln!(f, "  the inputs are scaled first")?;
        }
        self.write_weights(f)
    }
}

impl Perceptron {
    fn write_training_settings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let param = &self.train_param;
        write!(f, "  training: {}", self.train_fcn)?;
        if let TrainFcn::Trainr { seed } = self.train_fcn {
            write!(f, " (seed {seed})")?;
        }
        let format_learn_fcn = |learn_fcn| match learn_fcn {
            LearnFcn::Learnwh { lr } => format!("{learn_fcn} at {lr}"),
            _ => learn_fcn.to_string(),
        };
        write!(f, ", {}", format_learn_fcn(self.learn_fcn))?;
        if self.bias_learn_fcn != self.learn_fcn {
            write!(f, " ({} for biases)", format_learn_fcn(self.bias_learn_fcn))?;
        }
        write!(f, ", up to {} epochs, goal {} ≤ {}", param.epochs, self.perform_fcn, param.goal)?;
        let options = [
            param.margin.map(|margin| format!("margin {margin}")),
            param.average.then(|| "average".to_owned()),
            param.keep_best.then(|| "keep_best".to_owned()),
            param.max_fail.map(|count| format!("max_fail {count}")),
            param.time.map(|time| format!("time {time:?}")),
        ];
        options.iter().flatten().try_for_each(|option| write!(f, ", {option}"))?;
        writeln!(f)
    }

    fn write_weights(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = f.precision().map(|precision| precision.min(20));
        let format_number = |value: f64| match precision {
            Some(precision) => format!("{value:.precision$}"),
            None if value != 0.0 && !(1e-3..1e9).contains(&value.abs()) => format!("{value:.4e}"),
            None if value.fract() == 0.0 => format!("{value}"),
            None => format!("{value:.4}"),
        };
        let format_row = |neuron| {
            let weights =
                (0..self.inputs().min(MAX_DISPLAYED)).map(|input| self.weights().weight(neuron, input));
            weights.chain([self.layer().biases()[neuron]]).map(format_number).collect()
        };
        let rows: Vec<Vec<String>> = (0..self.neurons().min(MAX_DISPLAYED)).map(format_row).collect();
        let width = rows.iter().flatten().map(String::len).max().unwrap_or(0);
        let separator = if self.inputs() > MAX_DISPLAYED { " … |" } else { " |" };
        write!(f, "  W | b:")?;
        for row in &rows {
            write!(f, "\n   ")?;
            for (position, cell) in row.iter().enumerate() {
                write!(f, "{} {cell:>width$}", if position + 1 == row.len() { separator } else { "" })?;
            }
        }
        if self.neurons() > MAX_DISPLAYED { write!(f, "\n    …") } else { Ok(()) }
    }
}
