//! Restarting the weight average, after concept drift or to add a class.

use super::learning::Online;
use super::state::OnlineState;
use crate::data::samples::{Element, OneSample};
use crate::error::{Error, Result};
use crate::kernel::Weights;
use crate::model::{Perceptron, WeightMetadata};
use crate::model_trait::Model;
use crate::toolbox::settings::{LearnFcn, TransferFcn};

/// The maximum number of samples that the weights count as after `reset_average`. With none, the mean would follow
/// the next few mistakes.
const RETAINED_SAMPLES_AFTER_RESET: u64 = 40;

/// The factor on weights that were trained with a margin, in `reset_average`. A larger one takes more updates to
/// overwrite, and a smaller one discards weights that may still be valid. A power of two changes no prediction.
const RESET_WEIGHT_FACTOR: f64 = 0.125;

/// The number of samples per class that the previous mean counts as after `add_class`. With its full count, a new
/// class would need as many samples again to affect the mean.
const RETAINED_SAMPLES_PER_CLASS: u64 = 20;

/// The lower limit on the total of [`RETAINED_SAMPLES_PER_CLASS`]. A run of samples of the new class has no
/// counterexamples, so the current weights predict that class too often. This keeps a run of 50 from dominating the mean.
const MIN_RETAINED_SAMPLES: u64 = 300;

/// The target norm of the existing weights, in units of one update. A larger norm slows learning the new
/// class, and a smaller one makes the net forget the others.
const TARGET_NORM_IN_UPDATES: f64 = 10.0;

impl<Net: Model> Online<Net> {
    /// Forgets the earlier samples, for a stream that drifts. It does nothing unless `average` is set.
    ///
    /// The mean restarts from the [`current`](Self::current) weights, which count as at most 40 samples. Weights
    /// that were trained with a margin are many updates large, so if more samples were averaged, they are also
    /// divided by 8, which changes none of their predictions. Accuracy can fall for the next few hundred samples,
    /// so call this when the data has changed, not on every chunk.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut net = newp::Perceptron::new_p(&[[-1.0, 1.0]], 1)?;
    /// net.train_param.average = true;
    /// let mut online = newp::Online::new(net);
    /// for class in [1; 1000].into_iter().chain([0; 10]) {
    ///     online.learn_class(&[1.0], class)?;
    /// }
    /// online.reset_average();
    /// assert_eq!(online.net().iw(), online.current().iw());
    /// assert_eq!(online.classify_one(&[1.0])?, 0);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn reset_average(&mut self) {
        let Some(sample_count) = self.average().map(|average| average.sample_count) else { return };
        let output = self.net.output_layer_mut();
        let mut temperature = output.parameters.metadata.temperature;
        let has_margin = output.train_param.margin.is_some_and(|margin| margin > 0.0);
        // The condition on the count makes a repeated call change nothing.
        if has_margin && sample_count > RETAINED_SAMPLES_AFTER_RESET {
            scale_weights(output, RESET_WEIGHT_FACTOR);
            temperature = temperature.map(|value| value * RESET_WEIGHT_FACTOR).filter(|&value| value > 0.0);
        }
        output.parameters.metadata =
            WeightMetadata { averaged_count: sample_count.min(RETAINED_SAMPLES_AFTER_RESET), temperature };
        self.state = OnlineState::new(self.net.as_model_ref()).ok();
    }

    /// Adds a class, learns `x` as its first sample, and returns its index.
    ///
    /// The new neuron starts as the mean of the others, so it does not change their predictions until it is
    /// trained. A single threshold neuron is first converted to two `Compet` neurons. If any class has a name,
    /// each unnamed class is named by its index.
    ///
    /// With `average`, a new class would need thousands of samples to compete with well-trained classes. So
    /// learning restarts from the mean, which counts as at most 300 samples, or 20 per class if that is more. The
    /// weights and the margin of threshold neurons are also divided by a power of two, up to 64, which changes no
    /// prediction. A few hundred samples of the new class then suffice. Interleave them with samples of the other
    /// classes: after a run of more than about 50, those classes lose accuracy.
    ///
    /// # Errors
    ///
    /// The same as [`learn_one`](Self::learn_one), or if `name` is already used or the layer would be too large.
    /// The net is then unchanged.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut online = newp::Online::new(newp::Perceptron::new_p(&[[0.0, 1.0]; 3], 2)?);
    /// let class = online.add_class(&[0.0, 0.0, 1.0], Some("spam"))?;
    /// assert_eq!(online.classify_one(&[0.0, 0.0, 1.0])?, class);
    /// assert_eq!(online.current().class_names, ["0", "1", "spam"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn add_class<X: Element>(&mut self, x: impl OneSample<X>, name: Option<&str>) -> Result<usize> {
        let model = self.net.as_model_ref();
        let state = OnlineState::get_or_try_init(&mut self.state, model)?;
        let sample = state.sample_buffer.transform_sample(model, x.as_sample())?;
        // The bias is a weight on the constant input 1.
        let squared_sample_norm = sample.values.iter().fold(1.0, |sum, value| sum + value * value);

        let mut net = self.net();
        let output = net.output_layer_mut();
        let class = output.classes();
        let averaged_count = output.parameters.metadata.averaged_count;
        let is_threshold = !output.transfer_fcn.is_smooth();
        if is_threshold && output.neurons() == 1 {
            output.transfer_fcn = TransferFcn::Compet;
        }
        if is_threshold && output.train_param.average {
            shrink_weights(output, squared_sample_norm);
        }
        *output.parameters.weights_mut() = append_class_neuron(output.weights())?;
        output.parameters.metadata.averaged_count =
            averaged_count.min(MIN_RETAINED_SAMPLES.max(RETAINED_SAMPLES_PER_CLASS * class as u64));
        if name.is_some() || !output.class_names.is_empty() {
            let names = &mut output.class_names;
            names.extend((names.len()..class).map(|class| class.to_string()));
            let name = name.map_or_else(|| class.to_string(), str::to_owned);
            if names.contains(&name) {
                return Err(Error::DuplicateClassName { name });
            }
            names.push(name);
        }

        let state = Some(OnlineState::new(net.as_model_ref())?);
        let mut extended = Self { net, sample_count: self.sample_count, state };
        extended.learn_class(x, class)?;
        *self = extended;
        Ok(class)
    }
}

/// Halves the weights and the margin until the RMS neuron norm is at most [`TARGET_NORM_IN_UPDATES`] updates.
fn shrink_weights(layer: &mut Perceptron, squared_sample_norm: f64) {
    let squared_update_norm = match layer.learn_fcn {
        LearnFcn::Learnpn => 1.0,
        rule => rule.rate() * rule.rate() * squared_sample_norm,
    };
    let original = layer.weights();
    let squared_neuron_norm =
        original.as_slice().iter().map(|weight| weight * weight).sum::<f64>() / original.neuron_count as f64;
    let is_sufficient = |factor: &f64| {
        factor * factor * squared_neuron_norm
            <= TARGET_NORM_IN_UPDATES * TARGET_NORM_IN_UPDATES * squared_update_norm
    };
    let factor =
        [1.0, 0.5, 0.25, 0.125, 0.0625, 0.03125].into_iter().find(is_sufficient).unwrap_or(1.0 / 64.0);
    scale_weights(layer, factor);
    layer.train_param.margin = layer.train_param.margin.map(|margin| margin * factor);
}

/// Multiplies the weights and biases by `factor`, which is at most 1 and so cannot cause an overflow.
fn scale_weights(layer: &mut Perceptron, factor: f64) {
    let original = layer.weights().clone();
    // Adding +0.0 turns an underflow to −0.0 into +0.0.
    let _ = layer.parameters.weights_mut().zip_apply(&original, |_, weight| weight * factor + 0.0);
}

/// Returns weights with one neuron per existing class, followed by their mean.
fn append_class_neuron(original: &Weights) -> Result<Weights> {
    let class_count = original.neuron_count.max(2);
    let mut extended = Weights::try_zeros(class_count + 1, original.input_count)?;
    // `values` has one weight or bias per original neuron. A single neuron represents class 1.
    let compute_value = |values: &[f64], class: usize| match values {
        [single] => [-single, *single, 0.0][class],
        _ if class < class_count => values[class],
        _ => values.iter().map(|value| value / class_count as f64).sum::<f64>().clamp(f64::MIN, f64::MAX),
    };
    for (input, weights) in original.as_slice().chunks(original.neuron_count).enumerate() {
        (0..=class_count).for_each(|class| extended.set_weight(class, input, compute_value(weights, class)));
    }
    (0..=class_count).for_each(|class| extended.set_bias(class, compute_value(original.biases(), class)));
    if original.neuron_count == 1 {
        // A net input of zero predicted class 1, but `Compet` would break the tie towards class 0.
        extended.set_bias(0, extended.biases()[0].next_down().max(f64::MIN));
    }
    Ok(extended)
}
