//! The saved form of a [`Scaler`].

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::kernel::{Affine, PiecewiseLinear};
use crate::lossless_float::LosslessFloat;
use crate::toolbox::scaler::Scaler;

/// The piecewise linear scaling of one input.
#[derive(Serialize, Deserialize)]
#[serde(rename = "MapForm")]
pub struct InputScalingForm {
    range: [LosslessFloat; 2],
    #[serde(rename = "limits")]
    clip_limits: [LosslessFloat; 2],
    /// The input offset, gain and output offset of each affine segment.
    #[serde(rename = "lines")]
    segments: Vec<[LosslessFloat; 3]>,
}

pub fn encode_scaler(scaler: &Scaler) -> Vec<InputScalingForm> {
    let inputs = scaler.ranges().iter().zip(scaler.scaling().functions());
    let forms = inputs.map(|(range, function)| InputScalingForm {
        range: range.map(LosslessFloat),
        clip_limits: function.clip_range.map(LosslessFloat),
        segments: function.segments().map(|segment| segment.to_array().map(LosslessFloat)).collect(),
    });
    forms.collect()
}

pub fn decode_scaler(forms: &[InputScalingForm]) -> Result<Scaler> {
    let decode_segment = |segment: &[LosslessFloat; 3]| Affine::new(segment[0].0, segment[1].0, segment[2].0);
    // An input without segments has no function, so `from_functions` rejects the scaler.
    let functions = forms.iter().filter_map(|form| {
        PiecewiseLinear::new(form.clip_limits.map(f64::from), form.segments.iter().map(decode_segment))
    });
    Scaler::from_functions(forms.iter().map(|form| form.range.map(f64::from)).collect(), functions.collect())
}
