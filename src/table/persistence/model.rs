//! The saved columns of a whole model. The label has one only if it has a threshold or class weights.

use super::column::SavedColumn;
use crate::error::{Result, TableError};
use crate::model::AnyModel;
use crate::table::classifier::{LabelColumn, TableClassifier};
use crate::table::learner::LearnerState;
use crate::toolbox::metrics::Threshold;

/// The kinds of the label's saved column. Its numbers are the class weights, and then any threshold with its class.
const LABEL_KIND: &str = "label";
const THRESHOLD_KIND: &str = "label with a threshold";

/// The kind of the last saved column of an updated cascade. Its numbers are the fields of a [`LearnerState`].
const LEARNER_KIND: &str = "update state";

impl TableClassifier {
    pub(super) fn to_saved_columns(&self) -> impl Iterator<Item = SavedColumn> {
        let LabelColumn { name, threshold, class_weights } = self.label.clone();
        let mut numbers = class_weights;
        numbers.extend(
            threshold.iter().flat_map(|threshold| [threshold.min_probability, threshold.class as f64]),
        );
        let kind = if threshold.is_some() { THRESHOLD_KIND } else { LABEL_KIND }.to_owned();
        let label = SavedColumn { name, kind, reason: String::new(), terms: Vec::new(), numbers };
        let learner = self.learner_state.as_ref().map(|state| SavedColumn {
            name: label.name.clone(),
            kind: LEARNER_KIND.to_owned(),
            reason: String::new(),
            terms: Vec::new(),
            numbers: [&[state.row_count][..], &state.means, &state.offsets].concat(),
        });
        let label = Some(label).filter(|label| !label.numbers.is_empty());
        self.encoders.iter().map(SavedColumn::from).chain(label).chain(learner)
    }

    pub(super) fn from_saved(name: String, mut columns: Vec<SavedColumn>, net: AnyModel) -> Result<Self> {
        let class_count = net.as_model_ref().output_layer().classes();
        let learner = columns.pop_if(|column| column.kind == LEARNER_KIND);
        let learner_state = learner.map(|saved| restore_learner_state(saved, &net)).transpose()?;
        let mut label = LabelColumn { name, threshold: None, class_weights: Vec::new() };
        if let Some(saved) =
            columns.pop_if(|column| [LABEL_KIND, THRESHOLD_KIND].contains(&column.kind.as_str()))
        {
            let mut weights = &saved.numbers[..];
            if let ([rest @ .., min_probability, class], THRESHOLD_KIND) = (weights, saved.kind.as_str()) {
                label.threshold = Some(Threshold::new(*class as usize, *min_probability, class_count)?);
                weights = rest;
            }
            if ![0, class_count].contains(&weights.len())
                || !weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight))
            {
                return Err(TableError::InvalidSavedColumn { name: label.name }.into());
            }
            label.class_weights = weights.to_vec();
        }
        let encoders = columns.into_iter().map(SavedColumn::restore).collect::<Result<_>>()?;
        Ok(Self { learner_state, ..Self::new(label, encoders, net)? })
    }
}

fn restore_learner_state(saved: SavedColumn, net: &AnyModel) -> Result<LearnerState> {
    let output = net.as_model_ref().output_layer();
    let mut offsets = saved.numbers;
    let is_valid = offsets.len() == (output.neurons() + 1) * (output.inputs() + 1)
        && offsets.iter().all(|number| number.is_finite())
        && offsets[0] >= 0.0;
    if !is_valid {
        return Err(TableError::InvalidSavedColumn { name: saved.name }.into());
    }
    let row_count = offsets.remove(0);
    let means = offsets.drain(..output.inputs()).collect();
    Ok(LearnerState { row_count, means, offsets })
}
