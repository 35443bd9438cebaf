//! [`Predictor`]: applies a saved model to consecutive chunks of one table.

use std::collections::BTreeSet;

use nalgebra::DMatrix;

use super::columns::is_unnamed;
use super::net::{ModelView, Net};
use super::notation::Notations;
use super::saved_model::SavedModel;
use crate::error::{Result, TableError, check_length};
use crate::table::classifier::TableClassifier;
use crate::table::column::TableColumn;
use crate::table::encoder::find_input_columns;
use crate::table::frame::Table;
use crate::table::kind::Kind;

/// The number of unseen values that are kept for each column.
const MAX_EXAMPLE_COUNT: usize = 5;

/// Applies a [`SavedModel`] to consecutive chunks of one table. See [the module](crate::batch) for an example.
///
/// A table model finds its columns by name. So does a net that has input names, if the table has a header. Any other
/// net takes the columns in order, except the [IDs](Self::id) and the [ignored](Self::ignore) ones. Columns are
/// selected as in [`Table::resolve_names`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Predictor {
    pub(super) model: SavedModel,
    pub(super) ids: Vec<String>,
    ignored: Vec<String>,
    class_names: Vec<String>,
    is_classifier: bool,
    notations: Notations,
    ordered_inputs: Vec<String>,
    unseen: Vec<UnseenSummary>,
}

/// The results for one chunk.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// The name of each ID column, and its cells as they were written.
    pub ids: Vec<(String, Vec<String>)>,
    /// An index into [`Predictor::class_names`] for each row. It is `None` unless the model
    /// [is a classifier](Predictor::is_classifier), and for a net if every cell of the row is empty.
    pub classes: Vec<Option<usize>>,
    /// A column for each row: its probabilities if the model [is calibrated](Predictor::is_calibrated), and
    /// otherwise the outputs of `sim`. For a net, they are NaN if every cell of the row is empty.
    pub values: DMatrix<f64>,
}

/// The categories of one column that a table model does not know, in all chunks so far.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnseenSummary {
    /// The name of the column.
    pub column: String,
    /// The number of rows that have such a value.
    pub row_count: usize,
    /// The first five values in sorted order.
    pub examples: BTreeSet<String>,
}

impl Predictor {
    /// Creates a predictor with no ID or ignored columns.
    pub fn new(model: SavedModel) -> Self {
        let (class_names, is_classifier) = match model.as_view() {
            ModelView::Table(model) => (model.class_names().to_vec(), true),
            ModelView::Net(net) => (net.list_class_names(), net.is_classifier()),
        };
        Self {
            model,
            ids: Vec::new(),
            ignored: Vec::new(),
            class_names,
            is_classifier,
            notations: Notations::default(),
            ordered_inputs: Vec::new(),
            unseen: Vec::new(),
        }
    }

    /// Copies columns to [`Predictions::ids`].
    pub fn id(mut self, selection: &str) -> Self {
        self.ids.push(selection.to_owned());
        self
    }

    /// Excludes columns from the inputs.
    pub fn ignore(mut self, selection: &str) -> Self {
        self.ignored.push(selection.to_owned());
        self
    }

    /// Names the classes of a net in the order of its outputs, and makes it a classifier.
    ///
    /// # Errors
    ///
    /// Unless there is one name for each class.
    pub fn with_class_names(self, class_names: Vec<String>) -> Result<Self> {
        check_length("class_names", class_names.len(), self.class_names.len())?;
        Ok(Self { class_names, is_classifier: true, ..self })
    }

    /// The model.
    pub fn model(&self) -> &SavedModel {
        &self.model
    }

    /// The names of the classes. If a net has none, the classes of several outputs count from 1, as in MATLAB's
    /// `vec2ind`, and those of a single output are the limits of its saved range. Without a range, they are `0` and `1`,
    /// or `-1` and `1`.
    pub fn class_names(&self) -> &[String] {
        &self.class_names
    }

    /// Whether predictions have a class. They have none for a net without class names whose output layer is linear,
    /// or has several threshold neurons.
    pub fn is_classifier(&self) -> bool {
        self.is_classifier
    }

    /// Whether [`Predictions::values`] are calibrated probabilities.
    pub fn is_calibrated(&self) -> bool {
        match self.model.as_view() {
            ModelView::Table(_) => true,
            ModelView::Net(net) => net.is_calibrated(),
        }
    }

    /// The named columns that [`predict`](Self::predict) has matched by their order, because the net has no input
    /// names to check them against.
    pub fn ordered_inputs(&self) -> &[String] {
        &self.ordered_inputs
    }

    /// The columns that have had unseen categories, sorted by name.
    pub fn unseen_categories(&self) -> &[UnseenSummary] {
        &self.unseen
    }

    /// Predicts the next chunk. The decimal mark and the date order of a column carry over from earlier chunks.
    ///
    /// # Errors
    ///
    /// If the columns do not match the model's inputs, a cell cannot be parsed, an input of a net is missing, or the
    /// notation of a column differs from that in earlier chunks.
    pub fn predict(&mut self, mut chunk: Table) -> Result<Predictions> {
        self.notations.apply_decimal_marks(&mut chunk);
        self.record_columns(&chunk)?;
        let (classes, values) = match self.model.as_view() {
            ModelView::Table(model) => {
                self.check_excluded_columns(model, &chunk)?;
                let net_inputs = model.compute_net_inputs(&model.encode_table(&chunk)?)?;
                (
                    model.classify(&net_inputs)?.into_iter().map(Some).collect(),
                    model.to_probabilities(net_inputs)?,
                )
            }
            ModelView::Net(net) => self.predict_filled_rows(net, &chunk)?,
        };
        self.count_unseen_categories(&chunk)?;
        let copy_cells = |column: &TableColumn| {
            (column.name.clone(), Vec::from_fn(chunk.rows(), |row| column.get_text(row)))
        };
        let ids = chunk.resolve_columns(&self.ids)?.into_iter().map(copy_cells).collect();
        Ok(Predictions { ids, classes, values })
    }

    /// Returns the class and the values of each row, which are `None` and NaN if every cell is empty.
    fn predict_filled_rows(&self, net: Net, chunk: &Table) -> Result<(Vec<Option<usize>>, DMatrix<f64>)> {
        let (filled_classes, filled_values) = self.run_net(net, &*chunk.drop_blank_rows()?, &[], |p| {
            Ok((if self.is_classifier { net.classify(p)? } else { Vec::new() }, net.compute_values(p)?))
        })?;
        let mut classes = vec![None; chunk.rows()];
        let mut values = DMatrix::from_element(filled_values.nrows(), chunk.rows(), f64::NAN);
        for (index, row) in chunk.list_filled_rows().enumerate() {
            classes[row] = filled_classes.get(index).copied();
            values.set_column(row, &filled_values.column(index));
        }
        Ok((classes, values))
    }

    /// Calls `run` on the matrix of the net's inputs, which do not include `labels`.
    pub(super) fn run_net<T>(
        &self,
        net: Net,
        table: &Table,
        labels: &[&TableColumn],
        run: impl FnOnce(&DMatrix<f64>) -> Result<T>,
    ) -> Result<T> {
        let columns = self.select_net_inputs(net, table, labels)?;
        run(&table.to_matrix(&columns)?).map_err(table.locate_sample(&columns))
    }

    fn select_net_inputs<'a>(
        &self,
        net: Net,
        table: &'a Table,
        labels: &[&TableColumn],
    ) -> Result<Vec<&'a TableColumn>> {
        let excluded =
            [&table.resolve_columns(&self.ids)?, &table.resolve_columns(&self.ignored)?, labels].concat();
        let columns = table.select_inputs(net.input_names(), self.model.input_count(), &excluded)?;
        self.check_inputs(table, &columns)?;
        Ok(columns)
    }

    pub(super) fn check_excluded_columns(&self, model: &TableClassifier, table: &Table) -> Result<()> {
        let inputs = find_input_columns(&model.encoders, model.label(), table)?;
        self.check_inputs(table, &Vec::from_iter(inputs.into_iter().map(|(_, column)| column)))
    }

    /// Fails if an input is ignored, or is an ID without a header, which would mean that the columns are shifted.
    fn check_inputs(&self, table: &Table, inputs: &[&TableColumn]) -> Result<()> {
        let unnamed_ids = table.resolve_columns(&self.ids)?.into_iter().filter(|column| is_unnamed(column));
        let mut excluded = unnamed_ids.chain(table.resolve_columns(&self.ignored)?);
        match excluded.find(|column| inputs.iter().any(|input| input.position == column.position)) {
            Some(column) => Err(TableError::ExcludedInput { name: column.name.clone() }.into()),
            None => Ok(()),
        }
    }

    /// Records the notation of each input column, and the order of a net's columns.
    fn record_columns(&mut self, chunk: &Table) -> Result<()> {
        if let ModelView::Net(net) = self.model.as_view() {
            let columns = self.select_net_inputs(net, chunk, &[])?;
            if net.input_names().is_empty() && columns.len() > 1 && !columns.iter().copied().all(is_unnamed) {
                self.ordered_inputs = columns.iter().map(|column| column.name.clone()).collect();
            }
            for column in columns {
                self.notations.record_decimal_mark(chunk, column, None)?;
            }
        }
        let SavedModel::Table(model) = &mut self.model else { return Ok(()) };
        let mut date_orders = Vec::new();
        for (encoder, column) in find_input_columns(&model.encoders, model.label(), chunk)? {
            match encoder.kind {
                Kind::Numbers => self.notations.record_decimal_mark(chunk, column, Some(&encoder.parser))?,
                Kind::DateTime => {
                    date_orders.push(self.notations.record_date_order(chunk, column, &encoder.parser)?)
                }
                _ => {}
            }
        }
        let date_encoders = model.encoders.iter_mut().filter(|encoder| encoder.kind == Kind::DateTime);
        date_encoders.zip(date_orders).for_each(|(encoder, order)| encoder.parser.date_order = order);
        Ok(())
    }

    pub(super) fn count_unseen_categories(&mut self, chunk: &Table) -> Result<()> {
        let SavedModel::Table(model) = &self.model else { return Ok(()) };
        for unseen in model.find_unseen_categories(chunk)? {
            let index = self.unseen.binary_search_by(|summary| summary.column.cmp(&unseen.column));
            let index = index.unwrap_or_else(|index| {
                let summary =
                    UnseenSummary { column: unseen.column, row_count: 0, examples: BTreeSet::new() };
                self.unseen.insert(index, summary);
                index
            });
            let summary = &mut self.unseen[index];
            for (value, row_count) in unseen.values {
                summary.row_count += row_count;
                summary.examples.insert(value);
                if summary.examples.len() > MAX_EXAMPLE_COUNT {
                    summary.examples.pop_last();
                }
            }
        }
        Ok(())
    }
}
