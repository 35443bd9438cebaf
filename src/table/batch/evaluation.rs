//! Compares the results of a saved model with a table's labels or targets.

use std::fmt;

use super::net::{ModelView, Net};
use super::predictor::Predictor;
use crate::error::{Result, TableError, check_not_empty};
use crate::table::classifier::TableClassifier;
use crate::table::column::TableColumn;
use crate::table::frame::Table;
use crate::toolbox::confusion::Confusion;
use crate::toolbox::metrics::Metrics;
use crate::toolbox::perform::{mae, mse};

/// How well a model predicts the classes of a table. It prints as a report.
#[derive(Clone, Debug, PartialEq)]
pub enum Evaluation {
    /// For a calibrated model, or a net whose `softmax` outputs sum to 1.
    Probabilities(Metrics),
    /// For any other net.
    Classes(Confusion),
}

impl Evaluation {
    /// The confusion matrix.
    pub fn confusion(&self) -> &Confusion {
        match self {
            Self::Probabilities(metrics) => metrics.confusion(),
            Self::Classes(confusion) => confusion,
        }
    }

    /// The accuracy of always predicting the table's most frequent class.
    pub fn compute_baseline_accuracy(&self) -> f64 {
        let counts = self.confusion().counts();
        counts.column_sum().max() as f64 / counts.sum() as f64
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Probabilities(metrics) => metrics.fmt(f)?,
            Self::Classes(confusion) => confusion.fmt(f)?,
        }
        write!(
            f,
            "\naccuracy {:.4} by always predicting the most frequent class",
            self.compute_baseline_accuracy()
        )
    }
}

/// The differences between the outputs of a net and its targets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OutputErrors {
    /// The number of rows.
    pub sample_count: usize,
    /// The mean squared error.
    pub mse: f64,
    /// The mean absolute error.
    pub mae: f64,
}

impl Predictor {
    /// Compares the predicted classes with `labels`: one column of classes, or a one-hot column for each class.
    /// One-hot columns match by name or, for a net, else by order. Rows in which every cell is empty are skipped.
    ///
    /// # Errors
    ///
    /// The same as [`predict`](Self::predict), or if the table is empty, a label is missing, or a label is not one
    /// of a net's [classes](Self::class_names).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::batch::{Predictor, SavedModel};
    ///
    /// let names = ["setosa", "versicolor", "virginica"].map(String::from).to_vec();
    /// let mut predictor = Predictor::new(SavedModel::load("examples/data/patternnet.mat")?).with_class_names(names)?;
    /// let evaluation = predictor.evaluate(&newp::Table::read_csv("examples/data/iris.csv")?, &["species"])?;
    /// assert!(evaluation.confusion().accuracy() > 0.95);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn evaluate(&mut self, table: &Table, labels: &[impl AsRef<str>]) -> Result<Evaluation> {
        let evaluation = match self.model.as_view() {
            ModelView::Table(model) => {
                self.check_excluded_columns(model, table)?;
                Evaluation::Probabilities(model.compute_metrics(&relabel(model, table, labels)?)?)
            }
            ModelView::Net(net) => {
                let mut table = table.drop_blank_rows()?.into_owned();
                table.class_names = self.class_names().to_vec();
                self.evaluate_net(net, &table, &table.resolve_columns(labels)?)?
            }
        };
        self.count_unseen_categories(table)?;
        Ok(evaluation)
    }

    fn evaluate_net(&self, net: Net, table: &Table, columns: &[&TableColumn]) -> Result<Evaluation> {
        let names = self.class_names();
        let labels = if let [column] = columns {
            table.read_labels(column)?.classes
        } else {
            let find_class = |column: &&TableColumn| names.iter().position(|name| *name == column.name);
            let classes: Option<Vec<_>> = columns.iter().map(find_class).collect();
            if classes.is_none() {
                check_target_count(columns, names.len())?;
            }
            let indices = table.decode_one_hot(columns)?.into_iter();
            indices.map(|index| classes.as_ref().map_or(index, |classes| classes[index])).collect()
        };
        let (predictions, values) =
            self.run_net(net, table, columns, |p| Ok((net.classify(p)?, net.compute_values(p)?)))?;
        let confusion = Confusion::new(&labels, &predictions)?.with_names(names)?;
        // Output processing can map the outputs of a softmax layer to any range.
        let has_probabilities = net.is_calibrated() || net.has_softmax_output();
        match has_probabilities.then(|| Metrics::from_predictions(&labels, values, &predictions)) {
            Some(Ok(metrics)) => Ok(Evaluation::Probabilities(metrics.with_names(names)?)),
            _ => Ok(Evaluation::Classes(confusion)),
        }
    }

    /// Compares the outputs of a net with `targets`, which has a column of numbers for each output.
    ///
    /// # Errors
    ///
    /// The same as [`predict`](Self::predict), or if the model is a table model, the table is empty, or a target is
    /// missing or not a number.
    pub fn compare_outputs(&self, table: &Table, targets: &[impl AsRef<str>]) -> Result<OutputErrors> {
        let ModelView::Net(net) = self.model.as_view() else { return Err(TableError::RequiresNet.into()) };
        let table = table.drop_blank_rows()?;
        check_not_empty("samples in the table", table.rows())?;
        let columns = table.resolve_columns(targets)?;
        check_target_count(&columns, net.output_count())?;
        let errors = table.to_matrix(&columns)? - self.run_net(net, &table, &columns, |p| net.sim(p))?;
        let mse = mse(&errors).map_err(table.locate_sample(&columns))?;
        Ok(OutputErrors { sample_count: table.rows(), mse, mae: mae(&errors)? })
    }

    /// Computes [`TableClassifier::importance`], with `labels` as in [`evaluate`](Self::evaluate).
    ///
    /// # Errors
    ///
    /// The same as [`evaluate`](Self::evaluate), or if the model is not a table model.
    pub fn compute_importance(&self, table: &Table, labels: &[impl AsRef<str>]) -> Result<Vec<(&str, f64)>> {
        let ModelView::Table(model) = self.model.as_view() else {
            return Err(TableError::RequiresTableModel.into());
        };
        model.importance(&relabel(model, table, labels)?)
    }
}

/// Returns the table with `labels` as one column, which has the name that `model` expects.
fn relabel(model: &TableClassifier, table: &Table, labels: &[impl AsRef<str>]) -> Result<Table> {
    match table.resolve_columns(labels)?[..] {
        [column] => Ok(table.rename_column(column, model.label())),
        _ => table.merge_one_hot(labels, model.label()),
    }
}

fn check_target_count(columns: &[&TableColumn], expected: usize) -> Result<()> {
    if columns.len() != expected {
        return Err(TableError::TargetColumnCount { expected, actual: columns.len() }.into());
    }
    Ok(())
}
