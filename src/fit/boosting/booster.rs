//! [`Booster`]: gradient boosting of the log loss on one fold. Each tree has a value for every class in each leaf.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};

use super::features::{CODES_PER_BIN, Feature};
use super::tree::{
    Candidate, Derivatives, Example, GRADIENT_COUNT, L2_PENALTY, Split, TreeGrower, TreeLimits,
};
use crate::error::Result;
use crate::fit::labeled_data::{Fold, LabeledData};
use crate::kernel::vectorize;
use crate::memory;

/// The lower limit of a probability, which prevents subnormal numbers.
const MIN_PROBABILITY: f32 = 1e-12;

pub struct Tree {
    pub splits: Vec<Split>,
    /// The change in each class's logit, leaf by leaf.
    pub leaf_values: Vec<f32>,
}

#[derive(Clone, Copy)]
pub struct BoostingSettings {
    pub limits: TreeLimits,
    pub learning_rate: f32,
    /// The expected number of examples of a tree.
    pub example_count: usize,
}

pub struct Booster<'a> {
    features: &'a [Feature],
    pub fold: &'a Fold,
    pub trees: Vec<Tree>,
    rng: Xoshiro256PlusPlus,
    classes: Vec<u32>,
    /// 0 for a validation sample.
    weights: Vec<f32>,
    /// The probabilities of all samples, class by class. They are updated by multiplication, which needs no `exp`.
    probabilities: Vec<f32>,
    /// Each sample's weight times the probability of the wrong classes, which bounds its gradients.
    residuals: Vec<f32>,
    /// The sum of the squared gains of each feature. Squaring discounts the many small gains of an irrelevant one.
    gains: Vec<f32>,
    /// The sum of the second derivatives of each class, which is large if the class is often confused.
    class_curvatures: Vec<f32>,
}

impl<'a> Booster<'a> {
    pub fn new(features: &'a [Feature], data: &LabeledData, fold: &'a Fold, seed: u64) -> Result<Self> {
        let sample_count = data.classes.len();
        let mut weights = vec![0.0; sample_count];
        fold.train.iter().for_each(|&column| weights[column] = data.sample_weights[column] as f32);
        let priors: Vec<_> =
            data.compute_log_priors().values.into_iter().map(|logit| libm::exp(logit) as f32).collect();
        let mut probabilities = memory::try_zeros("outputs", sample_count, priors.len())?;
        probabilities.chunks_mut(sample_count).zip(&priors).for_each(|(row, &prior)| row.fill(prior));
        Ok(Self {
            features,
            fold,
            trees: Vec::new(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            classes: data.classes.iter().map(|&class| class as u32).collect(),
            residuals: weights
                .iter()
                .zip(&data.classes)
                .map(|(weight, &class)| weight * (1.0 - priors[class]))
                .collect(),
            weights,
            probabilities,
            gains: vec![0.0; features.len()],
            class_curvatures: priors,
        })
    }

    /// Returns the probability of `class` for the sample in `column`.
    #[inline(always)]
    pub fn get_probability(&self, class: usize, column: usize) -> f32 {
        self.probabilities[class * self.classes.len() + column]
    }

    /// Grows a tree on `required_features`, or on a random subset of the features if that is empty.
    pub fn add_tree(&mut self, settings: BoostingSettings, required_features: &[usize]) {
        let mut examples = self.draw_examples(settings.example_count);
        let features =
            if required_features.is_empty() { self.draw_features() } else { required_features.to_vec() };
        let draw_candidate =
            |feature| Candidate { feature, offset: self.rng.random::<u8>() % CODES_PER_BIN as u8 };
        let candidates: Vec<_> = features.into_iter().map(draw_candidate).collect();
        let grower = TreeGrower { features: self.features, candidates: &candidates, limits: settings.limits };
        let (splits, leaves) = grower.grow(&mut examples);
        splits.iter().for_each(|split| self.gains[split.feature] += split.gain * split.gain);

        let class_count = self.class_curvatures.len();
        // Every class takes a Newton step, and the softmax is invariant to their mean.
        let step_size = settings.learning_rate * (class_count - 1) as f32 / class_count as f32;
        let mut leaf_values = vec![0.0; leaves.len() * class_count];
        for class in 0..if class_count == 2 { 1 } else { class_count } {
            self.class_curvatures[class] = 0.0;
            for (leaf, range) in leaves.iter().enumerate() {
                let sums = examples[range.clone()].iter().map(|example| self.differentiate(example, class));
                let [gradient, curvature] =
                    sums.fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]]);
                let step = step_size * gradient / (curvature + L2_PENALTY);
                leaf_values[leaf * class_count + class] = step.clamp(-1.0, 1.0);
                self.class_curvatures[class] += curvature;
            }
        }
        if class_count == 2 {
            leaf_values.as_chunks_mut().0.iter_mut().for_each(|[first, second]| *second = -*first);
        }
        let tree = Tree { splits, leaf_values };
        vectorize(
            #[inline(always)]
            || self.apply_tree(&tree),
        );
        self.trees.push(tree);
    }

    /// Returns the negative gradient of an example's weighted loss in the logit of `class`, and the second derivative.
    #[inline(always)]
    fn differentiate(&self, example: &Example, class: usize) -> [f32; 2] {
        let column = example.column as usize;
        let probability = self.get_probability(class, column);
        let target = f32::from(self.classes[column] as usize == class);
        [example.weight * (target - probability), example.weight * probability * (1.0 - probability)]
    }

    /// Draws samples with probabilities in proportion to their residuals, and reweights them to avoid a bias.
    fn draw_examples(&mut self, expected_count: usize) -> Vec<Example> {
        let (chunks, remainder) = self.residuals.as_chunks::<16>();
        let sums =
            chunks.iter().fold([0.0; 16], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
        let total = sums.iter().chain(remainder).sum::<f32>();
        let rate = expected_count as f32 / total.max(MIN_PROBABILITY);

        // A multiplicative hash of the column is random enough, and is vectorized.
        let salt = self.rng.next_u32();
        let mut columns = vec![0; self.residuals.len()];
        vectorize(
            #[inline(always)]
            || {
                for (column, (is_drawn, residual)) in columns.iter_mut().zip(&self.residuals).enumerate() {
                    let hash = (column as u32 ^ salt).wrapping_mul(0x9e37_79b1);
                    let uniform = ((hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b) >> 8) as i32 as f32;
                    *is_drawn = u32::from(uniform < residual * (rate * (1 << 24) as f32));
                }
            },
        );
        let mut count = 0;
        for column in 0..columns.len() {
            let is_drawn = std::mem::replace(&mut columns[column], 0);
            columns[count] = column as u32;
            count += is_drawn as usize;
        }
        let classes = self.draw_classes();
        let create_example = |&column: &u32| {
            let weight = self.weights[column as usize] / (rate * self.residuals[column as usize]).min(1.0);
            let mut example = Example { derivatives: Derivatives::default(), column, weight };
            for (lane, &class) in classes.iter().enumerate() {
                let [gradient, curvature] = self.differentiate(&example, class);
                example.derivatives.0[lane] = gradient;
                example.derivatives.0[GRADIENT_COUNT] += curvature;
            }
            example
        };
        columns[..count].iter().map(create_example).collect()
    }

    /// Draws the classes whose gradients determine the splits. Those that are often confused are preferred.
    fn draw_classes(&mut self) -> Vec<usize> {
        if self.class_curvatures.len() == 2 {
            return vec![0];
        }
        let draw_priority = |curvature: &f32| curvature.sqrt() / (1.0 - self.rng.random::<f32>());
        let mut priorities: Vec<_> = self.class_curvatures.iter().map(draw_priority).zip(0..).collect();
        priorities.sort_by(|a, b| b.0.total_cmp(&a.0));
        priorities.into_iter().take(GRADIENT_COUNT).map(|(_, class)| class).collect()
    }

    /// Draws a random subset of the features. After the first trees, it prefers those that had high gains.
    fn draw_features(&mut self) -> Vec<usize> {
        let feature_count = self.features.len() as f32;
        let mean_gain = self.gains.iter().sum::<f32>() / feature_count;
        let max_rate = 0.5 + 1.5 / feature_count;
        let base_rate = 4.0 / feature_count.sqrt();
        // Every feature is first drawn about four times, whatever its gain.
        let min_factor = if self.trees.len() < self.features.len().isqrt().max(8) { 1.0 } else { 0.15 };
        let compute_rate = |gain: f32| {
            // The ratio is NaN before the first split, and `min` and `max` then return their other argument.
            let ratio = gain / mean_gain;
            (base_rate * (ratio / 2.0).max(1.0)).min(max_rate) * f32::min(10.0 * ratio, 1.0).max(min_factor)
        };
        (0..self.gains.len())
            .filter(|&feature| self.rng.random::<f32>() < compute_rate(self.gains[feature]))
            .collect()
    }

    /// Updates the probabilities and the residuals of all samples.
    #[inline(always)]
    fn apply_tree(&mut self, tree: &Tree) {
        let sample_count = self.classes.len();
        let mut leaves = vec![0u8; sample_count];
        for (split, new_leaf) in tree.splits.iter().zip(1..) {
            let feature = &self.features[split.feature];
            let (first, last) = feature.to_code_range(split.condition).into_inner();
            let &Split { parent, outcome, .. } = split;
            for (leaf, code) in leaves.iter_mut().zip(&feature.codes) {
                let is_moved =
                    (*leaf == parent as u8) & ((code.wrapping_sub(first) <= last - first) == outcome);
                *leaf = if is_moved { new_leaf } else { *leaf };
            }
        }
        let class_count = self.class_curvatures.len();
        let mut totals = vec![0.0; sample_count];
        let mut factors = [0.0; 256];
        for (class, row) in self.probabilities.chunks_mut(sample_count).enumerate() {
            for (factor, values) in factors.iter_mut().zip(tree.leaf_values.chunks(class_count)) {
                *factor = libm::expf(values[class]);
            }
            for ((probability, total), &leaf) in row.iter_mut().zip(&mut totals).zip(&leaves) {
                *probability = *probability * factors[usize::from(leaf)] + MIN_PROBABILITY;
                *total += *probability;
            }
        }
        totals.iter_mut().for_each(|total| *total = 1.0 / *total);
        self.residuals.fill(0.0);
        for (row, class) in self.probabilities.chunks_mut(sample_count).zip(0..) {
            let samples = totals.iter().zip(&self.classes).zip(&self.weights);
            for ((probability, residual), ((scale, &label), &weight)) in
                row.iter_mut().zip(&mut self.residuals).zip(samples)
            {
                *probability *= scale;
                *residual += *probability * if label == class { 0.0 } else { weight };
            }
        }
    }
}
