//! Stratified k-fold cross-validation of `TableClassifier::fit`.

use super::fit::learn_columns;
use super::frame::{Labels, Table};
use crate::data::folds::shuffle_stratified;
use crate::error::{Result, TableError};
use crate::fit::Fit;
use crate::kernel::map_jobs;
use crate::memory;
use crate::toolbox::metrics::Metrics;

/// Each concurrent fit needs its own memory, so folds run in parallel only up to this many cells and probabilities.
const MAX_CONCURRENT_SIZE: usize = 1 << 22;

impl Fit<'_> {
    /// Fits a [`TableClassifier`](crate::TableClassifier) without each of `fold_count` stratified folds, and returns
    /// the metrics of the out-of-fold probabilities of all rows. Identical rows stay in one fold, as in
    /// [`Table::split`]. Kinds and categories are inferred from all rows. Sample weights apply only to the fits.
    ///
    /// # Errors
    ///
    /// The same as [`table`](Self::table), or if `fold_count` is below 2 or exceeds the distinct rows of a class.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::read_csv("examples/data/penguins.csv")?;
    /// let metrics = newp::Fit::new().cross_validate(&table, "species", 5)?;
    /// assert!(metrics.accuracy() > 0.95 && metrics.roc_auc(0) > Some(0.99));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "cross_val_predict", alias = "crossval")]
    pub fn cross_validate(mut self, table: &Table, label: &str, fold_count: usize) -> Result<Metrics> {
        let label_index = table.name_index.find(label)?;
        let weights = self.select_row_weights(table)?;
        let table = &*table.drop_blank_rows()?;
        let (encoders, labels) = learn_columns(table, label_index)?;
        let groups = table.group_inputs(label_index, &encoders);
        check_fold_count(fold_count, &labels, &groups)?;
        let slots = shuffle_stratified(&labels.classes, &groups, self.seed);

        let list_rows =
            |fold| Vec::from_iter((0..table.rows()).filter(|&row| slots[row].to_fold(fold_count) == fold));
        let predict_fold = |fit: &mut Fit, fold: usize| {
            fit.progress.range = [fold, fold + 1].map(|fold| fold as f64 / fold_count as f64);
            let rows = list_rows(fold);
            let mut weights = weights.clone();
            rows.iter().for_each(|&row| weights[row] = 0.0);
            fit.fit_net(table, label_index, encoders.clone(), &labels, weights)?
                .probabilities(&table.select(&rows)?)
        };
        // Much of a fit is sequential, so threads gain more from whole folds. A callback must stay on this thread.
        let size = table.rows().saturating_mul(table.columns.len() + labels.names.len());
        let folds: Result<Vec<_>> = if self.progress.callback.is_none() && size <= MAX_CONCURRENT_SIZE {
            let create_fit = self.share_options();
            map_jobs(usize::MAX, 0..fold_count, |fold| predict_fold(&mut create_fit(), fold))
                .into_iter()
                .collect()
        } else {
            (0..fold_count).map(|fold| predict_fold(&mut self, fold)).collect()
        };

        let mut probabilities = memory::try_zero_matrix("outputs", labels.names.len(), table.rows())?;
        for (fold, fold_probabilities) in folds?.iter().enumerate() {
            for (row, column) in list_rows(fold).into_iter().zip(fold_probabilities.column_iter()) {
                probabilities.view_mut((0, row), (column.len(), 1)).copy_from(&column);
            }
        }
        Metrics::new(&labels.classes, &probabilities)?.with_names(&labels.names)
    }
}

fn check_fold_count(fold_count: usize, labels: &Labels, groups: &[usize]) -> Result<()> {
    let mut row_counts = vec![0; labels.names.len()];
    let distinct_rows: hashbrown::HashSet<_> = labels.classes.iter().zip(groups).collect();
    distinct_rows.into_iter().for_each(|(&class, _)| row_counts[class] += 1);
    let smallest = row_counts.into_iter().zip(&labels.names).filter(|&(row_count, _)| row_count > 0).min();
    match smallest {
        Some((row_count, class)) if !(2..=row_count).contains(&fold_count) => {
            Err(TableError::InvalidFoldCount { fold_count, class: class.clone(), row_count }.into())
        }
        _ => Ok(()),
    }
}
