//! The fitting procedure for a [`Cascade`]: boosted rules and random features share one hidden layer, and their
//! output weights are blended on held-out samples.

use std::collections::BTreeSet;

use super::boosting::{BoostedRules, RuleLimits, boost_rules};
use super::labeled_data::{Fold, LabeledData};
use super::output_layer::{MarginSelection, create_calibrated_layer, get_class_weight};
use super::progress::Progress;
use super::random_features::RandomFeatures;
use super::rules::{Literal, RuleSet, create_step_rules};
use super::sampler::Neuron;
use crate::data::argument::MatrixArgument;
use crate::error::{Result, check_not_empty};
use crate::kernel::{Affine, Condition, SparseWeights, WORD_BITS, Weights};
use crate::model::{BlendTerm, Cascade, Logits, Perceptron, fit_blend};
use crate::toolbox::robust::fit_robust_scaler;
use crate::toolbox::scaler::Scaler;

/// The limit for two classes. It is doubled for more.
const MAX_BINARY_RULE_COUNT: usize = 8192;

/// The maximum number of conditions in a rule.
const MAX_RULE_LENGTH: usize = 8;

/// The maximum number of steps that approximate one input that is a log probability, and all such inputs.
const MAX_STEPS_PER_INPUT: usize = 16;
const MAX_STEP_COUNT: usize = 2048;

// The budget of a random layer that dominates the blend.
const RESAMPLING_ROUNDS: f64 = 8.0;
const RESAMPLING_SAMPLES: f64 = 40_000.0;
const FINAL_EPOCHS: f64 = 9.5;

/// What the caller can supply to a cascade.
#[derive(Clone, Copy)]
pub enum CascadeInputs<'a> {
    /// Only the rows of `p`, on which one neuron can compute a rule of one condition.
    Matrix,
    /// Also an input for each [`Condition`], on which one neuron can compute any rule.
    #[cfg_attr(not(feature = "csv"), expect(dead_code))]
    Encoder {
        /// The first row of each run of rows that are the log probabilities of the classes.
        log_probability_inputs: &'a [usize],
    },
}

/// Returns the cascade, and the conditions whose outcomes it takes as inputs after the rows of `p`.
pub fn fit_cascade(
    p: &MatrixArgument,
    data: &LabeledData,
    inputs: CascadeInputs,
    hidden_count: Option<usize>,
    progress: &mut Progress,
) -> Result<(Cascade, Vec<Condition>)> {
    progress.report(0.0)?;
    let max_random_count = hidden_count.unwrap_or_else(|| choose_random_count(p, data));
    check_not_empty("hidden neurons", max_random_count)?;
    Weights::check_size(max_random_count, p.row_count())?;
    Weights::check_size(data.label_count(), max_random_count)?;
    let max_rule_count = choose_max_rule_count(p, data, max_random_count)
        .min(hidden_count.map_or(usize::MAX, |count| count / 2));
    let scaler = fit_robust_scaler(p)?;
    let (columns, search_data) = data.subsample(choose_search_sample_count(p, data))?;
    let folds = search_data.create_folds();

    let mut rule_models = Vec::new();
    let mut limits = RuleLimits { rule_count: max_rule_count, depth: 1 };
    if let CascadeInputs::Encoder { log_probability_inputs } = inputs {
        let input_count = log_probability_inputs.len() * data.class_count();
        let step_count =
            (MAX_STEP_COUNT.min(max_rule_count / 2) / input_count.max(1)).min(MAX_STEPS_PER_INPUT);
        for &first_input in log_probability_inputs.iter().filter(|_| step_count > 0) {
            let validation = folds.iter().flat_map(|fold| &fold.validation).map(|&index| columns[index]);
            rule_models.push(create_step_rules(
                p.matrix(),
                first_input,
                data.class_count(),
                step_count,
                validation,
            ));
        }
        limits = RuleLimits { rule_count: max_rule_count - input_count * step_count, depth: MAX_RULE_LENGTH };
    }
    let BoostedRules { rules, logits, input_gains } =
        boost_rules(p.matrix(), &columns, &search_data, &folds, limits, |fraction| {
            progress.report(0.4 * fraction)
        })?;
    rule_models.push((rules, logits));

    // A quarter of the random layer is enough to select the margin and the blend.
    let mut random = RandomFeatures::new(p, &scaler, data, &input_gains)?;
    random.resize(max_random_count.div_ceil(4))?;
    let selection = random.select_margin(&columns, &search_data, &folds)?;
    let (random_coefficient, rules) = blend_models(&selection, rule_models, inputs, &search_data, &folds);

    // Each neuron costs prediction time, so a layer with a small coefficient in the blend is smaller, and trained less.
    let relevance = if hidden_count.is_some() { 1.0 } else { (1.5 * random_coefficient).min(1.0) };
    let budget_fraction = relevance * relevance;
    let justified_count =
        ((budget_fraction * max_random_count as f64) as usize + 1).next_multiple_of(WORD_BITS);
    random.resize(
        hidden_count.map_or(justified_count.min(max_random_count), |count| count - rules.rule_count()),
    )?;
    // A large margin indicates label noise. With few samples, resampling would overfit that noise.
    let noise_factor = if selection.margin > 1.0 { (data.order.len() as f64 / 6000.0).min(1.0) } else { 1.0 };
    let round_count = (budget_fraction * noise_factor * noise_factor * RESAMPLING_ROUNDS) as usize;
    let (columns, search_data) = data.subsample((budget_fraction * RESAMPLING_SAMPLES) as usize + 1)?;
    for round in 0..round_count {
        progress.report(0.5 + 0.2 * round as f64 / round_count as f64)?;
        random.resample(&columns, &search_data, selection.margin)?;
    }
    let epoch_count = (budget_fraction * FINAL_EPOCHS) as usize + 1;
    let trained = random.train_output(data, selection.margin, epoch_count, |fraction| {
        progress.report(1.0 - 0.3 * (1.0 - fraction))
    })?;

    let (rule_literals, rule_weights): (Vec<_>, Vec<_>) = rules.list_by_length().into_iter().unzip();
    let (hidden, conditions) = create_hidden_layer(&random.neurons, &rule_literals, &scaler, inputs)?;
    let temperature = trained.train_param.margin.unwrap_or(1.0) / selection.calibration.coefficients[0];
    let ranges = vec![[0.0, 1.0]; hidden.neurons()];
    let output = create_calibrated_layer(data, &ranges, &trained, temperature, |class, neuron| {
        let get_random_weight =
            || random_coefficient / temperature * get_class_weight(&trained, class, neuron);
        match neuron {
            None => get_random_weight() + rules.biases[class],
            Some(neuron) if neuron < random.neurons.len() => get_random_weight(),
            Some(neuron) => rule_weights[neuron - random.neurons.len()][class],
        }
    })?;
    Ok((Cascade::from_layers(hidden, output)?, conditions))
}

/// Fits the blend to the validation logits. Returns the coefficient of the calibrated random layer, and the sum of
/// everything else.
fn blend_models(
    selection: &MarginSelection,
    rule_models: Vec<(RuleSet, Logits)>,
    inputs: CascadeInputs,
    data: &LabeledData,
    folds: &[Fold],
) -> (f64, RuleSet) {
    let [random_scale, random_offset] = [0, 1].map(|term| selection.calibration.coefficients[term]);
    let class_offsets = data.compute_class_offsets();
    // The prior is the mean of the calibrated models.
    let create_term = |logits, scale: f64| {
        let prior_mean = scale / (rule_models.len() + 1) as f64;
        BlendTerm { logits, prior_mean, prior_deviation: 0.2 * scale, min_coefficient: 0.0 }
    };
    let mut terms =
        vec![create_term(&selection.logits, random_scale), BlendTerm::from_class_offsets(&class_offsets)];
    terms.extend(rule_models.iter().map(|(_, logits)| create_term(logits, 1.0)));
    let coefficients = fit_blend(&terms, &data.collect_validation_labels(folds)).coefficients;

    // The random layer is yet to grow and be resampled, so its validation logits understate it. The more it
    // contributes already, the more of the blend is replaced by that layer alone. Rules of one condition add
    // less to the grown layer than longer ones do.
    let validated_coefficient = coefficients[0] / random_scale;
    let replacement_rate = if matches!(inputs, CascadeInputs::Matrix) { 3.0 } else { 1.0 };
    // On separable data all the coefficients are large, so only their ratio shows which model matters.
    let relative_coefficient =
        validated_coefficient / (validated_coefficient + coefficients[2..].iter().sum::<f64>()).max(1.0);
    let replaced = (replacement_rate * relative_coefficient * relative_coefficient).min(1.0);
    let interpolate = |blended: f64, alone: f64| (1.0 - replaced) * blended + replaced * alone;
    let offset = interpolate(coefficients[1], random_offset);
    let mut rules = RuleSet::new(class_offsets.values.iter().map(|logit| offset * logit).collect());
    for ((model, _), &coefficient) in rule_models.into_iter().zip(&coefficients[2..]) {
        rules.add_scaled(model, interpolate(coefficient, 0.0));
    }
    (interpolate(validated_coefficient, 1.0), rules)
}

/// Creates a layer of `neurons` and then a neuron for each rule. Also returns the conditions that are its extra inputs.
fn create_hidden_layer(
    neurons: &[Neuron],
    rules: &[&Vec<Literal>],
    scaler: &Scaler,
    inputs: CascadeInputs,
) -> Result<(Perceptron, Vec<Condition>)> {
    let mut ranges = scaler.ranges().to_vec();
    let mut functions = scaler.scaling().functions().to_vec();
    let first_condition = ranges.len();
    let literals = rules.iter().copied().flatten().filter(|_| !matches!(inputs, CascadeInputs::Matrix));
    let conditions = Vec::from_iter(literals.map(|literal| literal.condition).collect::<BTreeSet<_>>());
    ranges.resize(first_condition + conditions.len(), [0.0, 1.0]);
    functions.resize(ranges.len(), Affine::new(0.0, 1.0, 0.0).into());

    let mut weights = SparseWeights::new(ranges.len());
    for neuron in neurons {
        weights.push_neuron(neuron.weights.iter().copied(), neuron.bias)?;
    }
    for &literals in rules {
        let mut entries = Vec::new();
        let mut bias = 0.0;
        for literal in literals {
            let Condition { input, threshold } = literal.condition;
            let sign = if literal.outcome { 1.0 } else { -1.0 };
            match conditions.binary_search(&literal.condition) {
                // The sum reaches 0 only if every literal holds.
                Ok(index) => {
                    entries.push((first_condition + index, sign));
                    bias -= f64::from(literal.outcome);
                }
                Err(_) => {
                    entries.push((input, sign));
                    bias -= sign * functions[input].apply(threshold);
                }
            }
        }
        weights.push_neuron(entries, bias)?;
    }
    let mut layer = Perceptron::from_layer(&ranges, weights.into())?;
    layer.scaler = Some(Scaler::from_functions(ranges, functions)?);
    Ok((layer, conditions))
}

/// Each rule adds a neuron and at most one input, and both layers must stay within their size limit.
fn choose_max_rule_count(p: &MatrixArgument, data: &LabeledData, random_count: usize) -> usize {
    let rule_count = MAX_BINARY_RULE_COUNT * (data.class_count() - 1).min(2);
    let fits = |&rule_count: &usize| {
        let neuron_count = random_count + rule_count;
        Weights::check_size(neuron_count, p.row_count() + rule_count)
            .and(Weights::check_size(data.label_count(), neuron_count))
            .is_ok()
    };
    (1..=64).rev().map(|part| rule_count * part / 64).find(fits).unwrap_or(0)
}

/// Chooses the number of samples for boosting and validation, which store a byte per input and a float per class.
fn choose_search_sample_count(p: &MatrixArgument, data: &LabeledData) -> usize {
    ((1 << 24) / (count_nonzero_inputs(p, data) + 4 * data.class_count())).clamp(16_000, 120_000)
}

/// Chooses one random neuron per four samples. The upper limit keeps time and memory proportional to the data.
fn choose_random_count(p: &MatrixArgument, data: &LabeledData) -> usize {
    let max_count = count_nonzero_inputs(p, data).saturating_mul(32).clamp(4096, 16_384);
    let count = (p.column_count() / 4).clamp(2048, max_count).next_multiple_of(WORD_BITS);
    count.min(Weights::MAX_PARAMETER_COUNT / p.row_count().saturating_add(1)).max(1)
}

/// Estimates the mean number of nonzero inputs of a sample, in which a one-hot category counts once.
fn count_nonzero_inputs(p: &MatrixArgument, data: &LabeledData) -> usize {
    let mut reader = p.matrix().reader();
    let count_nonzero =
        |&column: &usize| reader.read_sample(column).values.iter().filter(|&&value| value != 0.0).count();
    let columns = data.take_columns(100);
    columns.iter().map(count_nonzero).sum::<usize>() / columns.len()
}
