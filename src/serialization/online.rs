//! The saved form of an [`Online`].

use serde::{Deserialize, Serialize};

use super::perceptron::PerceptronForm;
use super::weights::WeightsForm;
use crate::error::{Error, Result, check_length};
use crate::model::WeightMetadata;
use crate::model_trait::Model;
use crate::online::Online;

/// `NetForm` is the form of either model.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Online")]
pub struct OnlineForm<NetForm> {
    /// The net with its latest weights, not their average.
    net: NetForm,
    #[serde(rename = "presented")]
    presented_count: u64,
    /// The sum from which the averaged perceptron computes its weights, if `average` is set.
    #[serde(rename = "lag")]
    weighted_update_sum: Option<WeightsForm>,
}

impl<NetForm> OnlineForm<NetForm> {
    /// `encode_net` converts the net to its form, and `select_output` returns that form's output layer.
    pub fn new<N: Model>(
        online: &Online<N>,
        encode_net: fn(&N) -> Result<NetForm>,
        select_output: fn(&mut NetForm) -> &mut PerceptronForm,
    ) -> Result<Self> {
        online.check_settings()?;
        let mut net = encode_net(online.current())?;
        let average = online.average();
        select_output(&mut net).extension.value.online_averaged_count.value =
            average.map(|average| average.sample_count);
        Ok(Self {
            net,
            presented_count: online.presented(),
            weighted_update_sum: average
                .map(|average| WeightsForm::from_dense(average.weighted_update_sum))
                .transpose()?,
        })
    }

    /// `decode_net` converts the form to a net, and `select_output` returns that form's output layer.
    pub fn into_online<N: Model>(
        self,
        decode_net: fn(NetForm) -> Result<N>,
        select_output: fn(&NetForm) -> &PerceptronForm,
    ) -> Result<Online<N>> {
        // In version 1, the average covers every presented sample.
        let averaged_count = select_output(&self.net)
            .extension
            .value
            .online_averaged_count
            .value
            .unwrap_or(self.presented_count);
        let actual = self.presented_count.max(averaged_count);
        let limit = WeightMetadata::MAX_SAMPLE_COUNT;
        if actual > limit {
            return Err(Error::LimitExceeded { name: "the presented sample count", actual, limit });
        }
        let net = decode_net(self.net)?;
        let (neuron_count, input_count) = net.output_layer().layer().shape();
        let weighted_update_sum = match self.weighted_update_sum {
            Some(sum) => {
                check_length("lag.biases", sum.biases.len(), neuron_count)?;
                Some(sum.into_dense(input_count)?)
            }
            None => None,
        };
        Online::from_saved(net, self.presented_count, weighted_update_sum, averaged_count)
    }
}
