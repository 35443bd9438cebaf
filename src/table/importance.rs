//! Permutation importance.
//!
//! Shuffling one column changes only the neurons that have a weight on its inputs. Their net inputs are updated
//! by the difference, so the time is in proportion to the number of columns.

use super::classifier::TableClassifier;
use super::encoder::EncodedTable;
use super::frame::Table;
use crate::data::rng::fill_permutation;
use crate::error::{Result, check_not_empty};
use crate::kernel::Condition;
use crate::model::{ModelRef, apply_softmax};

const MAX_ROW_COUNT: usize = 4000;

impl TableClassifier {
    /// Returns the increase in the log loss when each column is shuffled, in descending order. Use held-out rows; at
    /// most 4000 are sampled. Correlated columns share their importance.
    ///
    /// # Errors
    ///
    /// The same as [`evaluate`](Self::evaluate).
    #[doc(alias = "permutation_importance")]
    pub fn importance(&self, table: &Table) -> Result<Vec<(&str, f64)>> {
        let table = table.drop_blank_rows()?;
        check_not_empty("samples in the table", table.rows())?;
        let labels = self.match_labels(&table)?.classes;
        let encoded = self.encode_table(&table)?;
        let mut rows = shuffle_indices(table.rows());
        rows.truncate(MAX_ROW_COUNT);
        let donors = shuffle_indices(rows.len()).into_iter().map(|index| rows[index]);

        let mut scorer = IncrementalScorer::new(self, &encoded)?;
        let mut increases: Vec<_> =
            self.list_input_encoders().map(|encoder| (encoder.name.as_str(), 0.0)).collect();
        for (&row, donor) in rows.iter().zip(donors) {
            let loss = scorer.start_row(row, labels[row]);
            for (column, (_, increase)) in increases.iter_mut().enumerate() {
                scorer.replace_cell(column, Some(row), donor);
                *increase +=
                    (scorer.compute_loss(labels[row], ChangeMode::Discard) - loss) / rows.len() as f64;
            }
        }
        increases.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(increases)
    }
}

fn shuffle_indices(count: usize) -> Vec<usize> {
    let mut indices = vec![0; count];
    fill_permutation(&mut indices, |index| index, 0, 0);
    indices
}

#[derive(PartialEq)]
enum ChangeMode {
    Keep,
    Discard,
}

/// The net inputs of the first layer and of the output layer.
#[derive(Clone)]
struct NetInputs {
    first: Vec<f64>,
    output: Vec<f64>,
}

/// Scores a sample that differs in a few inputs from one whose net inputs are known.
struct IncrementalScorer<'a> {
    model: ModelRef<'a>,
    temperature: f64,
    encoded: &'a EncodedTable,
    conditions: &'a [Condition],
    /// The nonzero weights of the first layer on each input, each with its neuron.
    weights_by_input: Vec<Vec<(usize, f64)>>,
    /// The net inputs if every input of a column is 0, and those of the current row.
    at_zero: NetInputs,
    current: NetInputs,
    /// The pending change in the net input of each neuron of the first layer, and the neurons that may have one.
    changes: Vec<f64>,
    changed_neurons: Vec<usize>,
    /// The old and the new value of each input that may change.
    values: Vec<(usize, [f64; 2])>,
}

impl<'a> IncrementalScorer<'a> {
    fn new(classifier: &'a TableClassifier, encoded: &'a EncodedTable) -> Result<Self> {
        let model = classifier.net.as_model_ref();
        let conditions = classifier.rule_layer.as_ref().map_or(&[][..], |layer| layer.conditions());
        let layer = model.first_layer().layer();
        let mut weights_by_input = vec![Vec::new(); layer.input_count()];
        for neuron in 0..layer.neuron_count() {
            layer
                .list_nonzero_weights(neuron)
                .into_iter()
                .for_each(|(input, weight)| weights_by_input[input].push((neuron, weight)));
        }
        let mut zero_sample = vec![0.0; encoded.input_count];
        zero_sample.extend(conditions.iter().map(|condition| f64::from(0.0 >= condition.threshold)));
        let mut at_zero = NetInputs {
            first: vec![0.0; layer.neuron_count()],
            output: vec![0.0; classifier.class_names().len()],
        };
        model.first_layer().net_input_one(&zero_sample, &mut at_zero.first)?;
        match classifier.cascade() {
            Some(net) => net.net_input_one(&zero_sample, &mut at_zero.output)?,
            None => at_zero.output.clone_from(&at_zero.first),
        }
        Ok(Self {
            model,
            temperature: model.output_layer().temperature()?,
            encoded,
            conditions,
            weights_by_input,
            changes: vec![0.0; layer.neuron_count()],
            current: at_zero.clone(),
            at_zero,
            changed_neurons: Vec::new(),
            values: Vec::new(),
        })
    }

    /// Makes `row` the current one, and returns its loss.
    fn start_row(&mut self, row: usize, label: usize) -> f64 {
        self.current.clone_from(&self.at_zero);
        (0..self.encoded.columns.len()).for_each(|column| self.replace_cell(column, None, row));
        self.compute_loss(label, ChangeMode::Keep)
    }

    /// Adds the effect of replacing the cell of `old_row`, or zeros, by that of `new_row` to the pending changes.
    fn replace_cell(&mut self, column: usize, old_row: Option<usize>, new_row: usize) {
        let (first_input, inputs) = &self.encoded.columns[column];
        let mut values = std::mem::take(&mut self.values);
        inputs.for_each(new_row, |input, value| values.push((first_input + input, [0.0, value])));
        let new_count = values.len();
        old_row.into_iter().for_each(|row| {
            inputs.for_each(row, |input, value| {
                match values[..new_count].binary_search_by_key(&(first_input + input), |entry| entry.0) {
                    Ok(index) => values[index].1[0] = value,
                    Err(_) => values.push((first_input + input, [value, 0.0])),
                }
            });
        });
        for (input, [old, new]) in values.drain(..) {
            let scale =
                |value| self.model.scaling().map_or(value, |scaling| scaling.functions()[input].apply(value));
            self.change_input(input, scale(new) - scale(old));
            // The conditions are sorted, so those whose outcomes change are consecutive.
            let count_up_to = |value: f64| {
                self.conditions
                    .partition_point(|&condition| condition <= Condition { input, threshold: value + 0.0 })
            };
            for index in count_up_to(old.min(new))..count_up_to(old.max(new)) {
                self.change_input(self.encoded.input_count + index, (new - old).signum());
            }
        }
        self.values = values;
    }

    fn change_input(&mut self, input: usize, change: f64) {
        for &(neuron, weight) in self.weights_by_input[input].iter().filter(|_| change != 0.0) {
            self.changes[neuron] += change * weight;
            self.changed_neurons.push(neuron);
        }
    }

    /// Returns the log loss after the pending changes, and clears them.
    fn compute_loss(&mut self, label: usize, mode: ChangeMode) -> f64 {
        let mut logits = self.current.output.clone();
        let weights = self.model.output_layer().weights();
        for neuron in self.changed_neurons.drain(..) {
            let old = self.current.first[neuron];
            let new = old + std::mem::take(&mut self.changes[neuron]);
            if self.model.hidden_layer().is_none() {
                logits[neuron] += new - old;
            } else if (new >= 0.0) != (old >= 0.0) {
                let sign = if new >= 0.0 { 1.0 } else { -1.0 };
                logits
                    .iter_mut()
                    .enumerate()
                    .for_each(|(class, logit)| *logit += sign * weights.weight(class, neuron));
            }
            if mode == ChangeMode::Keep {
                self.current.first[neuron] = new;
            }
        }
        if mode == ChangeMode::Keep {
            self.current.output.clone_from(&logits);
        }
        apply_softmax(&mut logits, self.temperature);
        -libm::log(logits.get(label).map_or(f64::EPSILON, |probability| probability.max(f64::EPSILON)))
    }
}
