//! Changes to a fitted `TableClassifier`: its threshold, its calibration and its output weights.

use super::classifier::TableClassifier;
use super::frame::{Labels, Table};
use super::learner::{AveragedLearner, LearnerState, LogisticLearner};
use crate::data::rng::fill_permutation;
use crate::data::samples::sealed::Samples as _;
use crate::error::{Error, Result, TableError, check_not_empty};
use crate::kernel::{Selection, Weights};
use crate::model::{AnyModel, Logits, WeightMetadata, WeightedLabel};
use crate::toolbox::metrics::Threshold;

/// The terms of a text are nearly uncorrelated, so a linear model needs no centering or averaging.
const LINEAR_STEP_SIZE: f64 = 0.5;

impl TableClassifier {
    /// From now on, predicts `class` if its probability is at least `threshold`, and otherwise the most probable
    /// other class. The threshold is saved with the model, and does not change the probabilities.
    ///
    /// # Errors
    ///
    /// If `class` is not one of [`class_names`](Self::class_names), or `threshold` is not from 0 to 1.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::read_csv("examples/data/penguins.csv")?.drop_missing("sex")?;
    /// let metrics = newp::Fit::new().cross_validate(&table, "sex", 3)?;
    /// let mut model = newp::TableClassifier::fit(&table, "sex")?;
    /// model.set_threshold("FEMALE", metrics.find_threshold(0, 0.98)?)?;
    /// assert!(model.evaluate(&table)?.recall(0) > Some(0.97));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn set_threshold(&mut self, class: &str, threshold: f64) -> Result<()> {
        let labels = self.match_classes(Labels { classes: vec![0], names: vec![class.to_owned()] });
        let class = self.check_known_classes(labels)?[0];
        self.label.threshold = Some(Threshold::new(class, threshold, self.class_names().len())?);
        Ok(())
    }

    /// Removes the [threshold](Self::set_threshold), so that the most probable class is predicted.
    pub fn clear_threshold(&mut self) {
        self.label.threshold = None;
    }

    /// Fits the temperature and the biases to rows that the model was not trained on (Platt scaling). The
    /// probabilities then match the class frequencies of `table`, also after [`balanced`](crate::Fit::balanced).
    /// Choose a threshold again afterwards.
    ///
    /// # Errors
    ///
    /// The same as [`evaluate`](Self::evaluate), or if `table` has an unknown class. The model is then unchanged.
    pub fn calibrate(&mut self, table: &Table) -> Result<()> {
        let table = &*table.drop_blank_rows()?;
        check_not_empty("samples in the table", table.rows())?;
        let classes = self.check_known_classes(self.match_labels(table)?)?;
        let net_inputs = self.compute_net_inputs(&self.encode_table(table)?)?;

        // The biases move along the log ratios of the observed and the expected class frequencies.
        let probabilities = self.to_probabilities(net_inputs.clone())?;
        let mut counts = vec![1.0; self.class_names().len()];
        classes.iter().for_each(|&class| counts[class] += 1.0);
        let compute_log_ratio =
            |class: usize| libm::log(counts[class] / (1.0 + probabilities.row(class).iter().sum::<f64>()));
        let offsets =
            Logits { class_count: counts.len(), values: Vec::from_fn(counts.len(), compute_log_ratio) };
        let labels: Vec<_> = classes.iter().map(|&class| WeightedLabel { class, weight: 1.0 }).collect();
        let coefficients =
            Logits::from_net_inputs(net_inputs)?.calibrate(&labels, Some(&offsets))?.coefficients;

        let temperature = 1.0 / coefficients[0];
        let mut weights = self.output_layer().weights().try_clone()?;
        for (class, offset) in offsets.values.iter().enumerate() {
            weights.set_bias(class, weights.biases()[class] + temperature * coefficients[1] * offset);
        }
        self.replace_output_weights(weights, temperature)?;
        self.label.class_weights.clear();
        Ok(())
    }

    /// Learns from new rows, by one shuffled pass of stochastic gradient descent on the log loss, so the
    /// probabilities stay calibrated. Only the output weights change: new categories and words are not added.
    /// Recent rows count most, so a large file should not be sorted by its label.
    ///
    /// A cascade predicts with the moving average of its weights over about 1,000 rows. From its first update it
    /// also stores the latest weights, so a saved model resumes with the same bits.
    ///
    /// # Errors
    ///
    /// The same as [`predict`](Self::predict), or if a label is missing or is an unknown class. The model is then
    /// unchanged.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::{CsvReader, Table, TableClassifier};
    ///
    /// let mut model = TableClassifier::fit(&Table::read_csv("examples/data/penguins.csv")?, "species")?;
    /// for chunk in CsvReader::new().read_chunks("examples/data/penguins.csv", 100)? {
    ///     model.update(&chunk?)?;
    /// }
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "partial_fit")]
    pub fn update(&mut self, table: &Table) -> Result<()> {
        let table = &*table.drop_blank_rows()?;
        let classes = self.check_known_classes(self.match_labels(table)?)?;
        let p = self.encode_table(table)?;
        if table.rows() == 0 {
            return Ok(());
        }
        let mut rows = vec![0; table.rows()];
        fill_permutation(&mut rows, |row| row, 0, 0);
        let output = self.output_layer();
        let temperature = output.temperature()?;
        let mut learner = LogisticLearner::new(output.weights(), temperature, &self.label.class_weights)?;
        let Some(rule_layer) = &self.rule_layer else {
            let p = p.to_sparse()?;
            let p = p.as_argument("the table");
            let mut reader = p.matrix().with_scaling(self.net.as_model_ref().scaling()).reader();
            for row in rows {
                learner.learn(reader.read_sample(row).entries(), classes[row], LINEAR_STEP_SIZE);
            }
            return self.replace_output_weights(learner.to_weights()?, temperature);
        };

        // The fit averaged the output weights over every row of every epoch.
        let fit_row_count =
            output.parameters.metadata.averaged_count as f64 / output.shuffled_epochs.max(1) as f64;
        let mut learner = match &self.learner_state {
            Some(state) => AveragedLearner::new(learner, state)?,
            None => AveragedLearner::new(learner, &LearnerState::new(output.weights(), fit_row_count)?)?,
        };
        rule_layer.visit_active_neurons(&p, Selection::from_indices(&rows), |row, neurons| {
            learner.learn(neurons, classes[row])
        });
        let (weights, state) = learner.finish()?;
        self.replace_output_weights(weights, temperature)?;
        self.learner_state = Some(state);
        Ok(())
    }

    /// Returns the classes of `labels`, which `match_classes` has numbered.
    fn check_known_classes(&self, labels: Labels) -> Result<Vec<usize>> {
        match labels.classes.iter().find(|&&class| class >= self.class_names().len()) {
            Some(&class) => Err(TableError::ClassNotInModel {
                class: labels.names[class].clone(),
                available: self.class_names().to_vec(),
            }
            .into()),
            None => Ok(labels.classes),
        }
    }

    fn replace_output_weights(&mut self, weights: Weights, temperature: f64) -> Result<()> {
        if !weights.is_finite() {
            return Err(Error::Overflow { column: None });
        }
        let parameters = match &mut self.net {
            AnyModel::Perceptron(net) => &mut net.parameters,
            AnyModel::Cascade(net) => &mut net.output.parameters,
        };
        let metadata = WeightMetadata { temperature: Some(temperature), ..parameters.metadata };
        parameters.modify_weights(|old| *old = weights);
        parameters.metadata = metadata;
        Ok(())
    }
}
