//! Compares the predictions of a `TableClassifier` with a table's labels.

use hashbrown::HashMap;

use super::classifier::TableClassifier;
use super::encoder::CategoryMatcher;
use super::frame::{Labels, Table};
use super::parse::number::canonicalize_number;
use super::parse::text::fold_case;
use crate::error::{Result, check_not_empty};
use crate::memory;
use crate::toolbox::confusion::Confusion;
use crate::toolbox::metrics::Metrics;

impl TableClassifier {
    /// Compares the predictions with the table's labels. A class that was not in training is added at the end.
    /// Rows in which every cell is empty are skipped.
    ///
    /// # Errors
    ///
    /// The same as [`predict`](Self::predict), or if the table is empty or a label is missing.
    pub fn evaluate(&self, table: &Table) -> Result<Confusion> {
        let table = &*table.drop_blank_rows()?;
        let labels = self.match_labels(table)?;
        let predictions = self.classify(&self.compute_net_inputs(&self.encode_table(table)?)?)?;
        Confusion::new(&labels.classes, &predictions)?.with_names(&labels.names)
    }

    /// Like [`evaluate`](Self::evaluate), but also measures the probabilities. The confusion matrix uses the
    /// model's [threshold](Self::set_threshold). A class that was not in training has probability 0.
    ///
    /// # Errors
    ///
    /// The same as [`evaluate`](Self::evaluate).
    ///
    /// # Examples
    ///
    /// ```
    /// let (train, test) = newp::Table::read_csv("examples/data/penguins.csv")?.split("species", 0.25, 0)?;
    /// assert!(newp::TableClassifier::fit(&train, "species")?.compute_metrics(&test)?.log_loss() < 0.2);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn compute_metrics(&self, table: &Table) -> Result<Metrics> {
        let table = &*table.drop_blank_rows()?;
        check_not_empty("samples in the table", table.rows())?;
        let Labels { classes, names } = self.match_labels(table)?;

        let net_inputs = self.compute_net_inputs(&self.encode_table(table)?)?;
        let predictions = self.classify(&net_inputs)?;
        let mut probabilities = memory::try_zero_matrix("outputs", names.len(), table.rows())?;
        probabilities.rows_mut(0, net_inputs.nrows()).copy_from(&self.to_probabilities(net_inputs)?);
        Metrics::from_predictions(&classes, probabilities, &predictions)?.with_names(&names)
    }

    /// Returns the labels of `table` as indices of the model's classes, which unknown classes follow.
    pub(super) fn match_labels(&self, table: &Table) -> Result<Labels> {
        Ok(self.match_classes(table.read_labels(table.find_column(self.label())?)?))
    }

    pub(super) fn match_classes(&self, labels: Labels) -> Labels {
        let mut names = self.class_names().to_vec();
        let make_key = |name: &str| fold_case(canonicalize_number(&name.replace(',', ".")));
        let keys: Vec<_> = names.iter().map(|name| make_key(name)).collect();
        let exact: HashMap<_, _> = self.class_names().iter().zip(0..).collect();
        let by_key: HashMap<_, _> = keys.iter().zip(0..).collect();
        let matcher = CategoryMatcher::new(&keys);
        let find_class = |name: String| {
            let key = make_key(&name);
            exact
                .get(&name)
                .or(by_key.get(&key))
                .copied()
                .or_else(|| matcher.find_loosely(&key))
                .unwrap_or_else(|| {
                    names.push(name);
                    names.len() - 1
                })
        };
        let indices: Vec<_> = labels.names.into_iter().map(find_class).collect();
        Labels { classes: labels.classes.into_iter().map(|class| indices[class]).collect(), names }
    }
}
