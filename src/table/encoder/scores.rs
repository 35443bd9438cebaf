//! Replaces the many terms of a column of text or categories by a few inputs: class scores from a linear model.

use hashbrown::HashMap;

use super::encoded::{CodedInputs, EncodedColumn};
use crate::data::csc::CscSamples;
use crate::data::folds::Slot;
use crate::data::samples::sealed::Samples as _;
use crate::error::Result;
use crate::fit::{LabeledData, SCORE_FOLD_COUNT, fit_category_scores, fit_text_scores};
use crate::model::find_max;
use crate::table::kind::Kind;

/// A column with more categories than this has scores, and only this many of its categories have an indicator.
pub const MAX_INDICATOR_COUNT: usize = 32;

/// Whether a column must have a score. A net needs at least one input.
#[derive(Clone, Copy, PartialEq)]
pub enum Requirement {
    Required,
    Optional,
}

/// The inputs are the indicators, and then the log odds of two classes or the log probability of each of more.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    /// It is 1 if the terms did not predict the label, and there is then no score.
    pub class_count: usize,
    /// The terms that also keep an input of their own, in ascending order.
    pub indicator_terms: Vec<usize>,
    /// The weights of every term, class by class, and then the biases.
    pub weights: Vec<f64>,
}

impl Scores {
    /// Fits the scores to the `terms` of the training rows. Also returns the out-of-fold inputs of these rows.
    /// Scores that would only add noise are left out, if `requirement` allows it.
    pub fn learn(
        kind: Kind,
        term_count: usize,
        terms: &CodedInputs,
        data: &LabeledData,
        requirement: Requirement,
    ) -> Result<(Self, EncodedColumn)> {
        let mut samples = CscSamples::new(term_count);
        let mut row_counts = vec![0; term_count];
        for &code in &terms.codes {
            samples.push(terms.get(code))?;
            terms.get(code).iter().for_each(|&(term, _)| row_counts[term] += 1);
        }
        let fit_scores = if kind == Kind::Text { fit_text_scores } else { fit_category_scores };
        let samples = samples.as_argument("the table");
        let models = fit_scores(samples.matrix(), data)?;
        let has_scores =
            requirement == Requirement::Required || models.is_significant(samples.matrix(), data);

        // A frequent category can matter through an interaction, which its score does not capture.
        let is_frequent = |&term: &usize| kind != Kind::Text && 64 * row_counts[term] >= terms.codes.len();
        let mut indicator_terms: Vec<_> = (0..term_count).filter(is_frequent).collect();
        indicator_terms.sort_by_key(|&term| std::cmp::Reverse(row_counts[term]));
        indicator_terms.truncate(MAX_INDICATOR_COUNT);
        indicator_terms.sort_unstable();
        let scores = if has_scores {
            Self { class_count: data.class_count(), indicator_terms, weights: models.overall }
        } else {
            Self { class_count: 1, indicator_terms, weights: vec![0.0; term_count + 1] }
        };

        // A value has different scores in each fold.
        let mut values = Vec::new();
        let mut codes = HashMap::new();
        let find_code = |(&code, slot): (&u32, &Slot)| {
            let fold = slot.to_fold(SCORE_FOLD_COUNT);
            *codes.entry((code, fold)).or_insert_with(|| {
                values.push((&models.out_of_fold[fold][..], terms.get(code)));
                values.len() as u32 - 1
            })
        };
        let codes = terms.codes.iter().zip(&data.slots).map(find_code).collect();
        let encoded = scores.encode_values(codes, values.into_iter())?;
        Ok((scores, encoded))
    }

    pub fn input_count(&self) -> usize {
        self.indicator_terms.len()
            + if self.class_count <= 2 { self.class_count - 1 } else { self.class_count }
    }

    /// Returns the inputs of the rows that have `terms`.
    pub fn encode(&self, mut terms: CodedInputs) -> Result<EncodedColumn> {
        let codes = std::mem::take(&mut terms.codes);
        let values = (0..terms.value_count() as u32).map(|code| (&self.weights[..], terms.get(code)));
        self.encode_values(codes, values)
    }

    /// Encodes the distinct `values` that `codes` index. Each has the weights of a model, and its terms.
    fn encode_values<'a>(
        &self,
        codes: Vec<u32>,
        values: impl ExactSizeIterator<Item = (&'a [f64], &'a [(usize, f64)])>,
    ) -> Result<EncodedColumn> {
        // A value has at most one indicator.
        let mut inputs = CodedInputs::try_with_capacity(codes, values.len(), self.class_count + 1)?;
        for (weights, terms) in values {
            inputs.push_value(|entries| self.write_inputs(weights, terms, entries));
        }
        Ok(EncodedColumn::Coded(inputs))
    }

    fn write_inputs(&self, weights: &[f64], terms: &[(usize, f64)], entries: &mut Vec<(usize, f64)>) {
        let mut logits = weights[weights.len() - self.class_count..].to_vec();
        for &(term, value) in terms {
            entries.extend(self.indicator_terms.binary_search(&term).map(|input| (input, value)));
            logits
                .iter_mut()
                .zip(&weights[term * self.class_count..])
                .for_each(|(logit, weight)| *logit += value * weight);
        }
        let first_input = self.indicator_terms.len();
        match logits[..] {
            [_] => return,
            [first, second] => return entries.push((first_input, second - first)),
            _ => {}
        }
        let max = find_max(&logits);
        let normalizer = max + libm::log(logits.iter().map(|logit| libm::exp(logit - max)).sum());
        entries.extend((first_input..).zip(logits.into_iter().map(|logit| logit - normalizer)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn scores_that_exceed_memory_are_an_error() {
        let class_count = 1 << 23;
        let scores = Scores { class_count, indicator_terms: Vec::new(), weights: vec![0.0; class_count] };
        let mut terms = CodedInputs::default();
        (0..1 << 21).for_each(|_| terms.push_value(|_| ()));
        std::assert_matches!(scores.encode(terms).err(), Some(Error::TooLarge { name: "inputs", .. }));
    }
}
