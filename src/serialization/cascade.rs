//! The saved form of a [`Cascade`].

use serde::{Deserialize, Serialize};

use super::perceptron::PerceptronForm;
use crate::error::Result;
use crate::model::{AsAnyModel, Cascade};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Cascade")]
pub struct CascadeForm {
    input_names: Vec<String>,
    hidden: PerceptronForm,
    pub output: PerceptronForm,
}

impl CascadeForm {
    pub fn new(net: &Cascade) -> Result<Self> {
        net.as_model_ref().check_settings()?;
        Ok(Self {
            input_names: net.input_names.clone(),
            hidden: PerceptronForm::new(net.hidden())?,
            output: PerceptronForm::new(&net.output)?,
        })
    }

    pub fn into_cascade(self) -> Result<Cascade> {
        let mut net = Cascade::from_layers(self.hidden.into_perceptron()?, self.output.into_perceptron()?)?;
        net.input_names = self.input_names;
        net.as_model_ref().check_settings()?;
        Ok(net)
    }
}
