//! `TableClassifier`: an encoder for each column, and a net from `fit`.

use std::fmt;

use super::encoder::ColumnEncoder;
use super::kind::Kind;
use super::learner::LearnerState;
use super::names::NameIndex;
use crate::error::{Result, TableError, check_length};
use crate::kernel::{Condition, RuleLayer};
use crate::model::{AnyModel, Cascade, Perceptron};
use crate::toolbox::metrics::Threshold;
use crate::toolbox::settings::TransferFcn;

/// A classifier for the rows of a [`Table`](crate::Table) of numbers, dates, categories, text and missing values.
///
/// It stores how each column is parsed and encoded, so it takes raw rows in any file format. It finds columns by
/// name, in any order, and ignores others. Its `Display` shows how each column is used, and why. Two classifiers
/// are equal if they compute the same function of the parsed values, however their training files spelled them.
///
/// # Examples
///
/// ```
/// use newp::{Table, TableClassifier};
///
/// let (train, test) = Table::read_csv("examples/data/penguins.csv")?.split("species", 0.25, 0)?;
/// let model = TableClassifier::fit(&train, "species")?;
/// println!("{model}");
/// assert!(model.evaluate(&test)?.accuracy() > 0.95);
/// assert_eq!(model.predict_row([("island", "Biscoe"), ("body_mass_g", "5900"), ("bill_depth_mm", "14.5")])?, "Gentoo");
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone)]
pub struct TableClassifier {
    pub(super) label: LabelColumn,
    pub(super) encoders: Vec<ColumnEncoder>,
    /// Only the output layer may change, because `rule_layer` is derived from the hidden one.
    pub(super) net: AnyModel,
    /// The hidden layer of a cascade, in the form that serves it.
    pub(super) rule_layer: Option<RuleLayer>,
    /// Present after the first update of a cascade.
    pub(super) learner_state: Option<LearnerState>,
    /// The names of `encoders`, and then that of the label.
    pub(super) name_index: NameIndex,
}

/// What the model stores about the column that it predicts.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct LabelColumn {
    pub name: String,
    pub threshold: Option<Threshold>,
    /// The weight of a sample of each class, if the probabilities assume balanced classes. Otherwise it is empty.
    pub class_weights: Vec<f64>,
}

impl TableClassifier {
    /// Checks that the parts, which may come from a file, match each other.
    pub(super) fn new(label: LabelColumn, encoders: Vec<ColumnEncoder>, net: AnyModel) -> Result<Self> {
        let mut conditions = Vec::new();
        let mut input_count = 0;
        for encoder in &encoders {
            conditions.extend(
                encoder
                    .conditions
                    .iter()
                    .map(|&condition| Condition { input: input_count + condition.input, ..condition }),
            );
            input_count += encoder.input_count();
        }
        let model = net.as_model_ref();
        model.check_layers()?;
        check_length("the saved columns' inputs", input_count + conditions.len(), model.input_count())?;
        let output = model.output_layer();
        check_length("class_names", output.class_names.len(), output.classes())?;
        check_length("class_names", output.class_names.len(), output.neurons())?;
        let create_rule_layer = |hidden: &Perceptron| {
            let scaling = model.scaling().filter(|_| hidden.transfer_fcn == TransferFcn::Hardlim);
            scaling
                .and_then(|scaling| RuleLayer::new(hidden.layer(), scaling, conditions))
                .ok_or_else(|| TableError::InvalidSavedColumn { name: "conditions".to_owned() })
        };
        let rule_layer = model.hidden_layer().map(create_rule_layer).transpose()?;
        let names = encoders.iter().map(|encoder| &encoder.name).chain([&label.name]);
        let name_index = NameIndex::new(names.cloned(), &[]);
        Ok(Self { label, encoders, net, rule_layer, learner_state: None, name_index })
    }

    /// The name of the column that is predicted.
    pub fn label(&self) -> &str {
        &self.label.name
    }

    /// The classes, sorted: as numbers, if they all are.
    pub fn class_names(&self) -> &[String] {
        &self.output_layer().class_names
    }

    /// The name and the kind of each column of the training table, except the label.
    pub fn columns(&self) -> Vec<(&str, Kind)> {
        self.encoders.iter().map(|encoder| (encoder.name.as_str(), encoder.kind)).collect()
    }

    /// The net, unless it is linear. It takes the samples that [`encode`](Self::encode) returns.
    pub fn cascade(&self) -> Option<&Cascade> {
        if let AnyModel::Cascade(net) = &self.net { Some(net) } else { None }
    }

    /// The net, if it is linear. It takes the samples that [`encode`](Self::encode) returns.
    pub fn perceptron(&self) -> Option<&Perceptron> {
        if let AnyModel::Perceptron(net) = &self.net { Some(net) } else { None }
    }

    /// The class and the probability from [`set_threshold`](Self::set_threshold), if there is one.
    pub fn threshold(&self) -> Option<(&str, f64)> {
        self.label
            .threshold
            .map(|Threshold { class, min_probability }| (self.class_names()[class].as_str(), min_probability))
    }

    pub(super) fn output_layer(&self) -> &Perceptron {
        self.net.as_model_ref().output_layer()
    }

    /// The encoders of the columns that have inputs.
    pub(super) fn list_input_encoders(&self) -> impl Iterator<Item = &ColumnEncoder> {
        self.encoders.iter().filter(|encoder| encoder.input_count() > 0)
    }
}

impl PartialEq for TableClassifier {
    fn eq(&self, other: &Self) -> bool {
        self.label == other.label
            && self.encoders == other.encoders
            && self.net == other.net
            && self.learner_state == other.learner_state
    }
}

impl fmt::Debug for TableClassifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { label, encoders, net, .. } = self;
        f.debug_struct("TableClassifier")
            .field("label", label)
            .field("encoders", encoders)
            .field("net", net)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for TableClassifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} classes, by ", self.label(), self.class_names().len())?;
        match &self.net {
            AnyModel::Perceptron(net) => write!(f, "a Perceptron on {} inputs", net.inputs())?,
            AnyModel::Cascade(net) => write!(
                f,
                "a Cascade on {} inputs, with {} hidden neurons",
                net.inputs(),
                net.hidden().neurons()
            )?,
        }
        if let Some((class, threshold)) = self.threshold() {
            write!(f, "; predicts {class:?} from a probability of {threshold:.4}")?;
        }
        self.encoders.iter().try_for_each(|encoder| write!(f, "\n  {}: {encoder}", encoder.name))
    }
}
