//! The saved form of a [`Perceptron`].

use std::fmt;
use std::time::Duration;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::field::{Field, Presence};
use super::scaler::{InputScalingForm, decode_scaler, encode_scaler};
use super::weights::{WeightsForm, collect_sparse_indices};
use crate::error::{Result, SavedModelError};
use crate::io::FORMAT_VERSION;
use crate::kernel::Layer;
use crate::lossless_float::LosslessFloat;
use crate::memory;
use crate::model::{AsAnyModel, Perceptron, WeightMetadata};
use crate::toolbox::settings::{LearnFcn, PerformFcn, TrainFcn, TransferFcn};
use crate::toolbox::train_param::TrainParam;

/// `remote = "Self"` derives inherent `serialize` and `deserialize` functions, which the trait
/// implementations below call.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Perceptron", remote = "Self")]
pub struct PerceptronForm {
    version: Version,
    transfer_fcn: TransferFcn,
    learn_fcn: LearnFcn,
    bias_learn_fcn: LearnFcn,
    train_fcn: TrainFcn,
    perform_fcn: PerformFcn,
    train_param: TrainParamForm,
    shuffled_epochs: u64,
    input_names: Vec<String>,
    class_names: Vec<String>,
    ranges: Vec<[LosslessFloat; 2]>,
    layer: WeightsForm,
    #[serde(rename = "added", default)]
    pub extension: Field<Version2Fields>,
}

/// The fields that format version 2 added.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename = "Added")]
pub struct Version2Fields {
    /// The number of samples over which the saved weights are averaged.
    #[serde(rename = "averaged")]
    averaged_count: u64,
    /// In the output layer of an `Online` with `average` set: the sample count of its running average.
    #[serde(rename = "streamed", default)]
    pub online_averaged_count: Field<Option<u64>>,
    #[serde(default)]
    temperature: Field<Option<LosslessFloat>>,
    #[serde(default)]
    scaler: Field<Option<Vec<InputScalingForm>>>,
    /// In a sparse layer: the input indices of each neuron's non-zero weights.
    #[serde(rename = "wiring", default)]
    sparse_indices: Field<Option<Vec<Vec<u32>>>>,
}

impl Version2Fields {
    /// A format without null, such as TOML, omits each field that is `None`. Other formats omit no field, and write
    /// a null for `streamed` or `wiring`. So a missing field is lost data if another field is null.
    fn check_complete(&self) -> Result<(), SavedModelError> {
        let fields = [
            ("streamed", self.online_averaged_count.presence()),
            ("temperature", self.temperature.presence()),
            ("scaler", self.scaler.presence()),
            ("wiring", self.sparse_indices.presence()),
        ];
        let find_field = |expected| fields.iter().find(|&&(_, presence)| presence == expected);
        match (find_field(Presence::Missing), find_field(Presence::Null)) {
            (Some(&(name, _)), Some(_)) => Err(SavedModelError::MissingField { name }),
            _ => Ok(()),
        }
    }
}

/// A supported format version. It is validated as soon as it is read, because a later version may
/// change the fields that follow it.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version(u32);

impl TryFrom<u32> for Version {
    type Error = SavedModelError;

    fn try_from(version: u32) -> Result<Self, SavedModelError> {
        match version {
            1..=FORMAT_VERSION => Ok(Self(version)),
            _ => Err(SavedModelError::UnsupportedVersion {
                path: None,
                version: version.into(),
                max_version: FORMAT_VERSION,
            }),
        }
    }
}

impl From<Version> for u32 {
    fn from(version: Version) -> Self {
        version.0
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "TrainParam")]
struct TrainParamForm {
    epochs: u64,
    goal: LosslessFloat,
    time: Option<Duration>,
    show: Option<u64>,
    max_fail: Option<u64>,
    margin: Option<LosslessFloat>,
    average: bool,
    keep_best: bool,
}

impl TrainParamForm {
    fn new(param: &TrainParam) -> Self {
        let TrainParam { epochs, goal, time, show, max_fail, margin, average, keep_best } = *param;
        Self {
            epochs: epochs as u64,
            goal: LosslessFloat(goal),
            time,
            show: show.map(|count| count as u64),
            max_fail: max_fail.map(|count| count as u64),
            margin: margin.map(LosslessFloat),
            average,
            keep_best,
        }
    }

    fn into_train_param(self) -> TrainParam {
        // On a 32-bit target, counts saturate.
        let to_usize = |count: u64| count.try_into().unwrap_or(usize::MAX);
        TrainParam {
            epochs: to_usize(self.epochs),
            goal: self.goal.into(),
            time: self.time,
            show: self.show.map(to_usize),
            max_fail: self.max_fail.map(to_usize),
            margin: self.margin.map(f64::from),
            average: self.average,
            keep_best: self.keep_best,
        }
    }
}

impl PerceptronForm {
    pub fn new(net: &Perceptron) -> Result<Self> {
        net.as_model_ref().check_settings()?;
        Ok(Self {
            version: Version(FORMAT_VERSION),
            transfer_fcn: net.transfer_fcn,
            learn_fcn: net.learn_fcn,
            bias_learn_fcn: net.bias_learn_fcn,
            train_fcn: net.train_fcn,
            perform_fcn: net.perform_fcn,
            train_param: TrainParamForm::new(&net.train_param),
            shuffled_epochs: net.shuffled_epochs,
            input_names: net.input_names.clone(),
            class_names: net.class_names.clone(),
            ranges: memory::try_collect("ranges", net.ranges().iter().map(|range| range.map(LosslessFloat)))?,
            layer: match net.layer() {
                Layer::Dense(weights) => WeightsForm::from_dense(weights)?,
                Layer::Sparse(sparse_weights, _) => WeightsForm::from_sparse(sparse_weights)?,
            },
            extension: Field::from(Version2Fields {
                averaged_count: net.parameters.metadata.averaged_count,
                online_averaged_count: None.into(),
                temperature: net.parameters.metadata.temperature.map(LosslessFloat).into(),
                scaler: net.scaler.as_ref().map(encode_scaler).into(),
                sparse_indices: net.layer().as_sparse().map(collect_sparse_indices).into(),
            }),
        })
    }

    pub fn into_perceptron(self) -> Result<Perceptron> {
        if self.version.0 >= 2 && !self.extension.is_present {
            return Err(SavedModelError::MissingField { name: "added" }.into());
        }
        let extension = self.extension.value;
        extension.check_complete()?;
        let ranges = memory::try_collect("ranges", self.ranges.iter().map(|range| range.map(f64::from)))?;
        let layer = match &extension.sparse_indices.value {
            Some(indices) => Layer::from(self.layer.into_sparse(ranges.len(), indices)?),
            None => Layer::Dense(self.layer.into_dense(ranges.len())?),
        };
        let mut net = Perceptron::from_layer(&ranges, layer)?;
        net.transfer_fcn = self.transfer_fcn;
        net.learn_fcn = self.learn_fcn;
        net.bias_learn_fcn = self.bias_learn_fcn;
        net.train_fcn = self.train_fcn;
        net.perform_fcn = self.perform_fcn;
        net.train_param = self.train_param.into_train_param();
        net.shuffled_epochs = self.shuffled_epochs;
        net.input_names = self.input_names;
        net.class_names = self.class_names;
        net.set_scaler(extension.scaler.value.as_deref().map(decode_scaler).transpose()?)?;
        net.parameters.metadata =
            WeightMetadata::from_saved(extension.averaged_count, extension.temperature.value.map(f64::from))?;
        net.as_model_ref().check_settings()?;
        Ok(net)
    }
}

impl Serialize for PerceptronForm {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Formats with field names use the derived code. In positional formats, the field count depends on
/// the version, which the derived code cannot express.
impl<'de> Deserialize<'de> for PerceptronForm {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[rustfmt::skip]
        const FIELDS: &[&str] = &[
            "version", "transfer_fcn", "learn_fcn", "bias_learn_fcn", "train_fcn", "perform_fcn", "train_param",
            "shuffled_epochs", "input_names", "class_names", "ranges", "layer", "added",
        ];
        deserializer.deserialize_struct("Perceptron", FIELDS, FormVisitor)
    }
}

struct FormVisitor;

impl<'de> Visitor<'de> for FormVisitor {
    type Value = PerceptronForm;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a saved Perceptron")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<PerceptronForm, A::Error> {
        PerceptronForm::deserialize(MapAccessDeserializer::new(fields))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<PerceptronForm, A::Error> {
        fn read_field<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(fields: &mut A) -> Result<T, A::Error> {
            fields.next_element()?.ok_or_else(|| de::Error::custom("the saved Perceptron has too few fields"))
        }
        let fields = &mut fields;
        let version: Version = read_field(fields)?;
        Ok(PerceptronForm {
            version,
            transfer_fcn: read_field(fields)?,
            learn_fcn: read_field(fields)?,
            bias_learn_fcn: read_field(fields)?,
            train_fcn: read_field(fields)?,
            perform_fcn: read_field(fields)?,
            train_param: read_field(fields)?,
            shuffled_epochs: read_field(fields)?,
            input_names: read_field(fields)?,
            class_names: read_field(fields)?,
            ranges: read_field(fields)?,
            layer: read_field(fields)?,
            extension: if version.0 >= 2 { read_field(fields)? } else { Field::default() },
        })
    }
}
