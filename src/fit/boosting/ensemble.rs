//! Boosts every fold in lockstep until the validation loss stops falling, and averages their trees as rules.

use super::booster::{Booster, BoostingSettings, Tree};
use super::features::{BIN_COUNT, Feature, quantize_inputs};
use super::interactions::find_interacting_pair;
use super::tree::TreeLimits;
use crate::error::Result;
use crate::fit::labeled_data::{Fold, LabeledData};
use crate::fit::rules::{Literal, RuleSet};
use crate::kernel::{SampleMatrix, map_jobs};
use crate::model::{Logits, WeightedLabel};

/// The number of samples from which the thresholds are estimated.
const QUANTILE_SAMPLE_COUNT: usize = 4096;

/// The number of trees between two evaluations of the validation loss.
const MAX_STAGE_TREE_COUNT: usize = 8;

const MAX_BINARY_LEAF_COUNT: usize = 32;
const MAX_EXAMPLE_COUNT: usize = 8000;
const MAX_STAGE_COUNT: usize = 64;
const MAX_STAGES_WITHOUT_IMPROVEMENT: usize = 3;

/// The fraction of the initial loss by which a stage must reduce the loss to justify its neurons.
const MIN_IMPROVEMENT: f64 = 0.0005;

#[derive(Clone, Copy)]
pub struct RuleLimits {
    pub rule_count: usize,
    /// The maximum number of conditions in a rule.
    pub depth: usize,
}

pub struct BoostedRules {
    pub rules: RuleSet,
    /// The logits of the validation samples, each from the trees of its own fold.
    pub logits: Logits,
    /// For each input, the gain of its splits in excess of what an irrelevant input would achieve.
    pub input_gains: Vec<f64>,
}

/// `data` and `folds` describe `columns` of `samples`. `on_stage` receives an estimate of the completed fraction.
pub fn boost_rules(
    samples: SampleMatrix,
    columns: &[usize],
    data: &LabeledData,
    folds: &[Fold],
    limits: RuleLimits,
    mut on_stage: impl FnMut(f64) -> Result<()>,
) -> Result<BoostedRules> {
    let mut subsample: Vec<_> =
        data.take_columns(QUANTILE_SAMPLE_COUNT).iter().map(|&index| columns[index]).collect();
    subsample.sort_unstable();
    let features = quantize_inputs(samples, columns, &subsample)?;
    let create_booster =
        |(fold, index)| Booster::new(&features, data, fold, u64::from(data.seed) << 8 | index);
    let mut boosters = folds.iter().zip(1..).map(create_booster).collect::<Result<Vec<_>>>()?;
    // A small limit on the rules must still allow a few stages, so it shortens them, and then shrinks the trees.
    let max_stage_split_count = limits.rule_count / (4 * folds.len());
    let stage_tree_count = max_stage_split_count.clamp(1, MAX_STAGE_TREE_COUNT);
    let settings = choose_settings(data, 1 + max_stage_split_count / stage_tree_count, limits.depth);
    let labels = data.collect_validation_labels(folds);
    let compute_loss = |boosters: &[Booster]| {
        let columns = boosters
            .iter()
            .flat_map(|booster| booster.fold.validation.iter().map(move |&column| (booster, column)));
        let compute_term = |((booster, column), label): ((&Booster, _), &WeightedLabel)| {
            -label.weight * f64::from(libm::logf(booster.get_probability(label.class, column)))
        };
        columns.zip(&labels).map(compute_term).sum::<f64>()
    };
    let collect_probabilities = |boosters: &[Booster]| {
        let mut probabilities = Vec::with_capacity(labels.len() * data.class_count());
        for booster in boosters {
            for &column in &booster.fold.validation {
                probabilities
                    .extend((0..data.class_count()).map(|class| booster.get_probability(class, column)));
            }
        }
        probabilities
    };

    let initial_loss = compute_loss(&boosters);
    let mut best_loss = initial_loss;
    let mut best_stage = 0;
    let mut best_probabilities = collect_probabilities(&boosters);
    let cycles_per_tree =
        columns.len().saturating_mul(features.len() + 10 * data.class_count()).saturating_add(100_000);
    let cycles = cycles_per_tree.saturating_mul(stage_tree_count * folds.len());
    let mut required_features = Vec::new();
    for stage in 1..=MAX_STAGE_COUNT {
        map_jobs(cycles, &mut boosters, |booster| {
            (0..stage_tree_count).for_each(|_| booster.add_tree(settings, &required_features));
        });
        on_stage(stage as f64 / (stage + 10) as f64)?;
        let trees = boosters.iter().flat_map(|booster| &booster.trees);
        if trees.map(|tree| tree.splits.len()).sum::<usize>() > limits.rule_count {
            break;
        }
        let loss = compute_loss(&boosters);
        if loss < best_loss - MIN_IMPROVEMENT * initial_loss {
            best_loss = loss;
            best_stage = stage;
            best_probabilities = collect_probabilities(&boosters);
        } else if stage >= best_stage + MAX_STAGES_WITHOUT_IMPROVEMENT {
            break;
        }
        required_features.clear();
        if stage == 1 && limits.depth > 1 && loss > 0.95 * initial_loss {
            required_features.extend(find_interacting_pair(&features, data).into_iter().flatten());
        }
    }

    let mut rules = RuleSet::new(data.compute_log_priors().values);
    let mut input_gains = vec![0.0; samples.input_count];
    // The best of n splits on irrelevant inputs has a gain of the order of ln n.
    let chance_gain = libm::log((BIN_COUNT * features.len().max(1)) as f64);
    for trees in boosters.iter().map(|booster| &booster.trees) {
        trees[..best_stage * stage_tree_count]
            .iter()
            .for_each(|tree| add_rules(tree, &features, 1.0 / folds.len() as f64, &mut rules));
        for split in trees[..best_stage.max(1) * stage_tree_count].iter().flat_map(|tree| &tree.splits) {
            let input = features[split.feature].conditions[split.condition].input;
            input_gains[input] += (f64::from(split.gain) - chance_gain).max(0.0);
        }
    }
    let values =
        best_probabilities.into_iter().map(|probability| f64::from(libm::logf(probability))).collect();
    Ok(BoostedRules { rules, logits: Logits { class_count: data.class_count(), values }, input_gains })
}

fn choose_settings(data: &LabeledData, max_leaf_count: usize, depth: usize) -> BoostingSettings {
    let sample_count = data.order.len();
    // The splits of one tree serve all classes, so several classes need more leaves.
    let leaf_count =
        (sample_count.isqrt() / 5).clamp(4, MAX_BINARY_LEAF_COUNT) * (data.class_count() - 1).min(2);
    // A tree that has one split, or whose splits serve only a few of the classes, achieves less with one step.
    // A large data set also takes longer steps, because the limit on the rules ends its training.
    let is_weak = depth == 1 || data.class_count() > 2;
    BoostingSettings {
        limits: TreeLimits { leaf_count: leaf_count.min(max_leaf_count).max(2), depth },
        learning_rate: if is_weak { 0.45 } else { 0.14 * (sample_count as f32 / 60_000.0).max(1.0) },
        example_count: (sample_count / 2).min(MAX_EXAMPLE_COUNT) + 8,
    }
}

/// Adds a rule for each split of `tree`, which holds for the samples that the split moves.
fn add_rules(tree: &Tree, features: &[Feature], scale: f64, rules: &mut RuleSet) {
    let class_count = rules.biases.len();
    let get_value =
        |leaf: usize, class: usize| scale * f64::from(tree.leaf_values[leaf * class_count + class]);
    rules.biases.iter_mut().enumerate().for_each(|(class, bias)| *bias += get_value(0, class));
    let mut paths = vec![Vec::<Literal>::new()];
    for (split, leaf) in tree.splits.iter().zip(1..) {
        let condition = features[split.feature].conditions[split.condition];
        let extend_path = |path: &[Literal], outcome: bool| {
            // An earlier bound on the same side of the same input is looser.
            let is_needed =
                |literal: &&Literal| literal.condition.input != condition.input || literal.outcome != outcome;
            path.iter().filter(is_needed).copied().chain([Literal { condition, outcome }]).collect::<Vec<_>>()
        };
        paths.push(extend_path(&paths[split.parent], split.outcome));
        paths[split.parent] = extend_path(&paths[split.parent], !split.outcome);
        rules.add(paths[leaf].clone(), |class| get_value(leaf, class) - get_value(split.parent, class));
    }
}
