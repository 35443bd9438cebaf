//! Predictions of a `TableClassifier`, for a table or for one row.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::classifier::TableClassifier;
use super::column::TableColumn;
use super::encoder::{EncodedTable, encode_columns, find_input_columns};
use super::frame::Table;
use super::parse::text::trim;
use super::rows::combine_errors;
use crate::data::labels::argmax;
use crate::data::samples::sealed::Samples as _;
use crate::error::{Error, Result, TableError};
use crate::kernel::{RuleLayer, Selection};
use crate::memory;
use crate::model::Logits;

/// The values of one column that a model does not know. See [`TableClassifier::find_unseen_categories`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnseenCategories {
    /// The name of the column.
    pub column: String,
    /// Each value with its number of rows, most frequent first.
    pub values: Vec<(String, usize)>,
}

impl TableClassifier {
    /// Returns the class of each row: the most probable one, unless a [threshold](Self::set_threshold) is set. Each
    /// column is parsed as in training, and an unseen category is no error.
    ///
    /// # Errors
    ///
    /// If a column that the model uses is absent, or has a cell that its parser rejects.
    pub fn predict(&self, table: &Table) -> Result<Vec<&str>> {
        let classes = self.classify(&self.compute_net_inputs(&self.encode_table(table)?)?)?;
        Ok(classes.into_iter().map(|class| self.class_names()[class].as_str()).collect())
    }

    /// Returns the probabilities, with a row for each of [`class_names`](Self::class_names) and a column for each
    /// row of `table`.
    ///
    /// # Errors
    ///
    /// The same as [`predict`](Self::predict).
    #[doc(alias = "predict_proba")]
    pub fn probabilities(&self, table: &Table) -> Result<DMatrix<f64>> {
        self.to_probabilities(self.compute_net_inputs(&self.encode_table(table)?)?)
    }

    /// Returns the class of one row, given as pairs of a name and a cell. Names may differ in case, and have underscores
    /// for spaces. An omitted cell is a missing value, and a name that the model does not use is ignored, so check the
    /// spelling against [`columns`](Self::columns).
    ///
    /// # Errors
    ///
    /// If a column is given twice, or a cell cannot be parsed.
    pub fn predict_row(
        &self,
        cells: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<&str> {
        let classes = self.classify(&self.compute_net_inputs(&self.encode_row(cells)?)?)?;
        Ok(&self.class_names()[classes[0]])
    }

    /// Returns the probability of each of [`class_names`](Self::class_names) for one row, which is given as for
    /// [`predict_row`](Self::predict_row).
    ///
    /// # Errors
    ///
    /// The same as [`predict_row`](Self::predict_row).
    ///
    /// # Examples
    ///
    /// ```
    /// let model = newp::TableClassifier::fit(&newp::Table::read_csv("examples/data/penguins.csv")?, "species")?;
    /// let probabilities = model.probabilities_row([("island", "Biscoe"), ("flipper_length_mm", "225"), ("bill_depth_mm", "14")])?;
    /// assert!(model.class_names()[2] == "Gentoo" && probabilities[2] > 0.5);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn probabilities_row(
        &self,
        cells: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Vec<f64>> {
        Ok(self.to_probabilities(self.compute_net_inputs(&self.encode_row(cells)?)?)?.data.into())
    }

    /// Returns the inputs of the net, with a column for each row of `table`. They can be passed to
    /// [`cascade`](Self::cascade) or [`perceptron`](Self::perceptron), to an [`Online`](crate::Online) copy of it,
    /// or to its exported source. The matrix is dense and can have thousands of rows.
    ///
    /// # Errors
    ///
    /// The same as [`predict`](Self::predict), or if the matrix cannot be allocated.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::read_csv("examples/data/penguins.csv")?;
    /// let model = newp::TableClassifier::fit(&table, "species")?;
    /// assert_eq!(model.cascade().unwrap().probabilities(&model.encode(&table)?)?, model.probabilities(&table)?);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "transform")]
    pub fn encode(&self, table: &Table) -> Result<DMatrix<f64>> {
        let encoded = self.encode_table(table)?;
        let conditions = self.rule_layer.as_ref().map_or(&[][..], RuleLayer::conditions);
        let mut p = memory::try_zero_matrix("values", encoded.input_count + conditions.len(), table.rows())?;
        for (row, mut sample) in p.column_iter_mut().enumerate() {
            encoded
                .visit_inputs(Selection::from_range(row..row + 1), |_, input, value| sample[input] = value);
            for (input, condition) in (encoded.input_count..).zip(conditions) {
                sample[input] = f64::from(sample[condition.input] >= condition.threshold);
            }
        }
        Ok(p)
    }

    /// Returns each column of categories in which `table` has values that the model does not know. These include
    /// the values that were in only one of 200 or more training rows. Missing values are not listed.
    ///
    /// # Errors
    ///
    /// If a column that the model uses is absent.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::{Table, TableClassifier};
    ///
    /// let train = Table::new().with_text("plan", ["basic", "pro"].repeat(10))?.with_text("churn", ["yes", "no"].repeat(10))?;
    /// let model = TableClassifier::fit(&train, "churn")?;
    /// let unseen = model.find_unseen_categories(&Table::new().with_text("plan", ["Pro", "team", "team"])?)?;
    /// assert_eq!(unseen[0].column, "plan");
    /// assert_eq!(unseen[0].values, [("team".to_owned(), 2)]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn find_unseen_categories(&self, table: &Table) -> Result<Vec<UnseenCategories>> {
        let mut unseen = Vec::new();
        for (encoder, column) in find_input_columns(&self.encoders, self.label(), table)? {
            let values = encoder.count_unseen_categories(column).map_err(table.locate(column))?;
            unseen.extend(
                (!values.is_empty()).then(|| UnseenCategories { column: encoder.name.clone(), values }),
            );
        }
        Ok(unseen)
    }

    pub(super) fn encode_table(&self, table: &Table) -> Result<EncodedTable> {
        encode_columns(&self.encoders, self.label(), table)
    }

    /// Exact names are matched first, and no cell is used twice.
    fn encode_row(
        &self,
        cells: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<EncodedTable> {
        let cells = Vec::from_iter(cells);
        let mut positions = vec![None; self.encoders.len() + 1];
        let mut inexact = Vec::new();
        let make_duplicate_error =
            |name: &str| Err(TableError::DuplicateColumn { name: name.to_owned() }.into());
        // The cells are usually in the order of the model's columns.
        let mut next_index = 0;
        for (position, (name, _)) in cells.iter().enumerate() {
            let name = trim(name.as_ref());
            let is_next = self.name_index.is_unique_name(next_index, name);
            let candidates = if is_next { &[next_index] } else { self.name_index.get_exact(name) };
            next_index = candidates.first().map_or(next_index, |index| index + 1);
            match candidates.iter().find(|&&index| positions[index].is_none()) {
                Some(&index) => positions[index] = Some(position),
                None if candidates.is_empty() => inexact.push((position, name)),
                None => return make_duplicate_error(name),
            }
        }
        let is_exact: Vec<_> = positions.iter().map(Option::is_some).collect();
        for (position, name) in inexact {
            let mut candidates = self.name_index.get_similar(name).iter().filter(|&&index| !is_exact[index]);
            match candidates.clone().find(|&&index| positions[index].is_none()) {
                Some(&index) => positions[index] = Some(position),
                None if candidates.next().is_some() => return make_duplicate_error(name),
                None => {}
            }
        }

        let mut entries = Vec::with_capacity(self.encoders.len());
        let mut input_count = 0;
        let mut errors = Vec::new();
        let mut scratch = TableColumn::new(String::new(), 0, Arc::default(), Default::default());
        for (encoder, position) in self.encoders.iter().zip(positions) {
            let first_input = input_count;
            input_count += encoder.input_count();
            if input_count == first_input {
                continue;
            }
            let text = position.map_or("", |position| trim(cells[position].1.as_ref()));
            let mut add_input = |input, value| entries.push((first_input + input, value));
            if let Some(value) = encoder.encode_plain_number(text) {
                add_input(0, value);
                continue;
            }
            match encoder.encode_cell(text, &mut scratch) {
                Ok(inputs) => encoder.apply_scores(inputs)?.for_each(0, add_input),
                Err((_, cause)) => {
                    let column = position.unwrap_or(0) + 1;
                    errors.push(TableError::Cell {
                        line: 1,
                        column,
                        name: Some(encoder.name.clone()),
                        cause,
                    });
                }
            }
        }
        combine_errors(errors)?;
        Ok(EncodedTable::from_row(entries, input_count))
    }

    pub(super) fn compute_net_inputs(&self, p: &EncodedTable) -> Result<DMatrix<f64>> {
        let Some(rule_layer) = &self.rule_layer else {
            return self.net.as_model_ref().net_input(&p.to_sparse()?.as_argument("the table"));
        };
        let mut net_inputs = memory::try_zero_matrix("outputs", self.class_names().len(), p.row_count)?;
        rule_layer.compute_net_inputs(self.output_layer().weights(), p, net_inputs.as_mut_slice());
        if net_inputs.iter().all(|value| value.is_finite()) {
            Ok(net_inputs)
        } else {
            Err(Error::Overflow { column: None })
        }
    }

    pub(super) fn to_probabilities(&self, net_inputs: DMatrix<f64>) -> Result<DMatrix<f64>> {
        Ok(Logits::from_net_inputs(net_inputs)?.into_probabilities(self.output_layer().temperature()?))
    }

    pub(super) fn classify(&self, net_inputs: &DMatrix<f64>) -> Result<Vec<usize>> {
        let Some(threshold) = self.label.threshold else { return argmax(net_inputs) };
        let probabilities = self.to_probabilities(net_inputs.clone())?;
        Ok(probabilities
            .as_slice()
            .chunks(net_inputs.nrows())
            .map(|column| threshold.classify(column))
            .collect())
    }
}
