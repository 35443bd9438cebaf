//! Fits a `TableClassifier`: learns the encoders, and then a net on their inputs.

use super::classifier::{LabelColumn, TableClassifier};
use super::encoder::{
    ColumnEncoder, EncodedColumn, EncodedTable, MAX_INDICATOR_COUNT, Requirement, Scores, check_encoders,
    encode_each, learn_encoders,
};
use super::frame::{Labels, Table};
use super::kind::Kind;
use crate::data::samples::sealed::Samples as _;
use crate::error::{Error, Result, TableError, check_not_empty};
use crate::fit::{CascadeInputs, Fit, LabeledData, fit_cascade, fit_perceptron};
use crate::kernel::Condition;
use crate::model::AnyModel;

const MAX_CLASS_COUNT: usize = 1000;

/// A cascade reads samples in random order, which is faster from a dense copy. This limits the copy to 32 MiB.
const MAX_COPIED_VALUE_COUNT: usize = 1 << 22;

impl Fit<'_> {
    /// The same as [`TableClassifier::fit`].
    ///
    /// # Errors
    ///
    /// The same as [`TableClassifier::fit`], if a sample weight is invalid, or if it is cancelled.
    pub fn table(mut self, table: &Table, label: &str) -> Result<TableClassifier> {
        let label_index = table.name_index.find(label)?;
        let weights = self.select_row_weights(table)?;
        let table = &*table.drop_blank_rows()?;
        let (encoders, labels) = learn_columns(table, label_index)?;
        self.fit_net(table, label_index, encoders, &labels, weights)
    }

    /// Returns the weight of each row that is not blank.
    pub(super) fn select_row_weights(&self, table: &Table) -> Result<Vec<f64>> {
        let weights = self.copy_sample_weights(table.rows())?;
        Ok(table.list_filled_rows().map(|row| weights[row]).collect())
    }

    /// Adds the scores and the conditions to `encoders`, and fits the net.
    pub(super) fn fit_net(
        &mut self,
        table: &Table,
        label_index: usize,
        mut encoders: Vec<ColumnEncoder>,
        labels: &Labels,
        weights: Vec<f64>,
    ) -> Result<TableClassifier> {
        self.progress.report(0.0)?;
        let data = self.create_data(&labels.classes, weights, &table.group_inputs(label_index, &encoders))?;
        let class_names = labels.names[..data.label_count()].to_vec();
        let name = table.columns[label_index].name.clone();
        let label = LabelColumn { name, threshold: None, class_weights: data.label_weights.clone() };
        let columns = encoders.iter().zip(table.list_columns_except(label_index));
        let columns = encode_each(table, columns.filter(|(encoder, _)| encoder.input_count() > 0))?;
        let mut input_encoders: Vec<_> =
            encoders.iter_mut().filter(|encoder| encoder.input_count() > 0).collect();
        let is_linear =
            self.hidden.is_none() && input_encoders.iter().all(|encoder| encoder.kind == Kind::Text);

        let mut p = EncodedTable::new(table.rows());
        let mut log_probability_inputs = Vec::new();
        let column_count = columns.len();
        for (encoder, mut column) in input_encoders.iter_mut().zip(columns) {
            if !is_linear {
                self.progress.report(0.0)?;
                let is_only_input = p.input_count == 0 && p.columns.len() + 1 == column_count;
                let requirement = if is_only_input { Requirement::Required } else { Requirement::Optional };
                column = summarize_terms(encoder, column, &data, requirement)?;
            }
            if encoder.kind == Kind::Text
                && encoder.scores.as_ref().is_some_and(|scores| scores.class_count > 2)
            {
                log_probability_inputs.push(p.input_count);
            }
            p.push_column(column, encoder.input_count());
        }
        let net = if is_linear {
            let mut net = fit_perceptron(&p.to_sparse()?.as_argument("the table"), data, &mut self.progress)?;
            net.class_names = class_names;
            AnyModel::Perceptron(Box::new(net))
        } else {
            let inputs = CascadeInputs::Encoder { log_probability_inputs: &log_probability_inputs };
            let is_small = p.row_count.saturating_mul(p.input_count) <= MAX_COPIED_VALUE_COUNT;
            let copy = is_small.then(|| p.to_dense()).transpose()?;
            let samples =
                copy.as_ref().map_or_else(|| p.as_argument("the table"), |p| p.as_argument("the table"));
            let (mut net, conditions) =
                fit_cascade(&samples, &data, inputs, self.hidden, &mut self.progress)?;
            for condition in conditions {
                let index = p.columns.partition_point(|&(first_input, _)| first_input <= condition.input) - 1;
                input_encoders[index]
                    .conditions
                    .push(Condition { input: condition.input - p.columns[index].0, ..condition });
            }
            net.output.class_names = class_names;
            AnyModel::Cascade(Box::new(net))
        };
        TableClassifier::new(label, encoders, net)
    }
}

/// Returns the validated encoders and labels of a table that has no blank rows.
pub fn learn_columns(table: &Table, label_index: usize) -> Result<(Vec<ColumnEncoder>, Labels)> {
    check_not_empty("samples in the table", table.rows())?;
    let (encoders, labels) = learn_encoders(table, label_index)?;
    let Labels { classes, names } = &labels;
    if classes.iter().all(|&class| class == classes[0]) {
        let name = table.columns[label_index].name.clone();
        return Err(TableError::OneClass { name, class: names[classes[0]].clone() }.into());
    }
    let limit = (classes.len() / 2).clamp(100, MAX_CLASS_COUNT);
    if names.len() > limit {
        return Err(Error::TooManyClasses { class_count: names.len(), sample_count: classes.len(), limit });
    }
    check_encoders(&encoders, names)?;
    Ok((encoders, labels))
}

impl Table {
    /// Groups the rows that are identical in every column that has inputs.
    pub(super) fn group_inputs(&self, label_index: usize, encoders: &[ColumnEncoder]) -> Vec<usize> {
        let columns = encoders.iter().zip(self.list_columns_except(label_index));
        self.group_duplicates(
            columns.filter_map(|(encoder, column)| (encoder.input_count() > 0).then_some(column)),
        )
    }
}

/// Replaces the terms of a text, or of many categories, by class scores. Returns the new inputs of the training rows.
fn summarize_terms(
    encoder: &mut ColumnEncoder,
    encoded: EncodedColumn,
    data: &LabeledData,
    requirement: Requirement,
) -> Result<EncodedColumn> {
    match encoded {
        EncodedColumn::Coded(terms)
            if encoder.kind == Kind::Text || encoder.terms.len() > MAX_INDICATOR_COUNT =>
        {
            let (scores, encoded) =
                Scores::learn(encoder.kind, encoder.terms.len(), &terms, data, requirement)?;
            encoder.scores = Some(scores);
            Ok(encoded)
        }
        encoded => Ok(encoded),
    }
}

impl TableClassifier {
    /// Learns to predict the column `label` from the others. [`Fit`] has the options.
    ///
    /// Each column's [`Kind`] is inferred from these rows, unless [`Table::with_kind`] has set it. The net is a
    /// [`Cascade`](crate::Cascade), or a [`Perceptron`](crate::Perceptron) if every input is free text. Rows in which
    /// every cell is empty are skipped.
    ///
    /// # Errors
    ///
    /// If the label column is absent, has missing values, or has one class or over 1000; a column is ambiguous or
    /// has invalid cells; no column is an input; or the table has over 2¹⁸ columns or 2²⁰ inputs. One error lists
    /// every invalid column.
    pub fn fit(table: &Table, label: &str) -> Result<Self> {
        Fit::new().table(table, label)
    }
}
