//! Message fragments that are computed from the fields of an error.

/// Joins the first 40 `names` with commas.
#[cfg(any(feature = "csv", feature = "mat"))]
pub fn format_names(names: &[String]) -> String {
    const MAX_DISPLAYED: usize = 40;
    let ellipsis = if names.len() > MAX_DISPLAYED { ", …" } else { "" };
    format!("{}{ellipsis}", names[..names.len().min(MAX_DISPLAYED)].join(", "))
}

/// Transposing a column-major view of row-major data gives the right shape, but scrambles the values.
pub const TRANSPOSE_HINT: &str = ", so use SampleRows if the data is row-major, or else transpose it";

/// Names the matrix to transpose, if that would make the shapes of the samples and the targets valid.
pub fn suggest_transpose(
    p_shape: (usize, usize),
    t_shape: (usize, usize),
    input_count: usize,
    neuron_count: usize,
) -> &'static str {
    if p_shape.0 == input_count && t_shape == (p_shape.1, neuron_count) {
        ", so use SampleRows if the data is row-major, or else transpose the targets"
    } else if t_shape.0 == neuron_count && p_shape == (t_shape.1, input_count) {
        ", so use SampleRows if the data is row-major, or else transpose the samples"
    } else if p_shape.0 == t_shape.0 {
        ", so use SampleRows if the data is row-major, or else transpose both"
    } else {
        ""
    }
}

/// Names the setting or function that accepts the target `value`, for a net that outputs `low` and 1.
pub fn suggest_target_encoding(value: f64, low: f64) -> &'static str {
    if value == -1.0 {
        ": for targets of -1 and 1, set transfer_fcn to Hardlims"
    } else if value == 0.0 && low == -1.0 {
        ": for targets of 0 and 1, set transfer_fcn to Hardlim"
    } else if value.fract() == 0.0 {
        ": convert class indices to targets with ind2vec"
    } else {
        ""
    }
}

/// Names the cause of a `Purelin` layer's divergence, and the setting that prevents it.
pub fn suggest_divergence_fix(rate: f64, bias_rate: f64, fixed_rate_fcn: Option<&str>) -> String {
    match fixed_rate_fcn {
        Some(name) => format!(
            "{name} is a rule for threshold neurons, and its steps are too large for Purelin: use \
             with_learn_fcn(LearnFcn::Learnwh {{ lr }}), with lr from maxlinlr_with_bias"
        ),
        None => format!(
            "scale the inputs down, or lower the learning rate, which is {rate} for the weights and {bias_rate} for \
             the biases, by with_learn_fcn(LearnFcn::Learnwh {{ lr }})"
        ),
    }
}
