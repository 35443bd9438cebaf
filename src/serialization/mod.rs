//! `Serialize` and `Deserialize` for the models.
//!
//! Each model converts to and from a *form*: a plain struct that defines its saved fields. Both
//! directions validate the model, so whatever serializes also deserializes.
//!
//! Binary formats identify a field by its position and a variant by its index. Therefore the fields of
//! a form must keep their order and their serialized names, and the settings' enums may only gain
//! variants at the end.

mod cascade;
mod field;
mod online;
mod perceptron;
mod scaler;
mod weights;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use self::cascade::CascadeForm;
use self::online::OnlineForm;
use self::perceptron::PerceptronForm;
use crate::error::Result;
use crate::model::{Cascade, Perceptron};
use crate::online::Online;

fn serialize_form<S: Serializer>(form: Result<impl Serialize>, serializer: S) -> Result<S::Ok, S::Error> {
    form.map_err(ser::Error::custom)?.serialize(serializer)
}

fn deserialize_form<'de, D: Deserializer<'de>, Form: Deserialize<'de>, T>(
    deserializer: D,
    build_model: impl FnOnce(Form) -> Result<T>,
) -> Result<T, D::Error> {
    build_model(Form::deserialize(deserializer)?).map_err(de::Error::custom)
}

impl Serialize for Perceptron {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_form(PerceptronForm::new(self), serializer)
    }
}

impl<'de> Deserialize<'de> for Perceptron {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_form(deserializer, PerceptronForm::into_perceptron)
    }
}

impl Serialize for Cascade {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_form(CascadeForm::new(self), serializer)
    }
}

impl<'de> Deserialize<'de> for Cascade {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_form(deserializer, CascadeForm::into_cascade)
    }
}

impl Serialize for Online<Perceptron> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_form(OnlineForm::new(self, PerceptronForm::new, |form| form), serializer)
    }
}

impl<'de> Deserialize<'de> for Online<Perceptron> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_form(deserializer, |form: OnlineForm<PerceptronForm>| {
            form.into_online(PerceptronForm::into_perceptron, |form| form)
        })
    }
}

impl Serialize for Online<Cascade> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_form(OnlineForm::new(self, CascadeForm::new, |form| &mut form.output), serializer)
    }
}

impl<'de> Deserialize<'de> for Online<Cascade> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_form(deserializer, |form: OnlineForm<CascadeForm>| {
            form.into_online(CascadeForm::into_cascade, |form| &form.output)
        })
    }
}
