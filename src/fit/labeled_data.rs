//! [`LabeledData`]: the validated labels and sample weights, with stratified subsamples and folds.

use crate::data::folds::{Slot, shuffle_stratified};
use crate::data::labels::check_labels;
use crate::data::targets::pack_labels;
use crate::error::{Error, Result};
use crate::kernel::Targets;
use crate::model::{Logits, WeightedLabel};
use crate::toolbox::settings::TransferFcn;

const MAX_CLASSES: usize = 1 << 16;

/// The maximum ratio between two class weights.
const MAX_CLASS_WEIGHT_RATIO: f64 = 1000.0;

/// Small data sets get this many folds. Larger ones get fewer of the same size, and then smaller ones.
const MAX_FOLD_COUNT: usize = 6;

/// The number of validation samples that is enough for early stopping and calibration.
const VALIDATION_SAMPLE_COUNT: usize = 3000;

/// How much each class counts in training.
#[derive(Clone, Copy, Debug, Default)]
pub enum ClassWeighting {
    #[default]
    Uniform,
    /// Inversely proportional to the total weight of its samples.
    Balanced,
}

/// A *class* here is an index into `labels`, so classes are consecutive even if the caller's labels are not.
pub struct LabeledData {
    /// The distinct labels, in ascending order.
    pub labels: Vec<usize>,
    /// The class of each sample.
    pub classes: Vec<usize>,
    /// Their mean is about 1.
    pub sample_weights: Vec<f64>,
    /// The total weight of each class. A subsample keeps those of the whole data set.
    pub class_weights: Vec<f64>,
    /// The factor by which balancing multiplied the sample weights of each label. Empty without balancing.
    #[cfg_attr(not(feature = "csv"), expect(dead_code))]
    pub label_weights: Vec<f64>,
    pub targets: Targets,
    pub slots: Vec<Slot>,
    /// The columns that have a positive weight, in an order in which every contiguous slice is stratified.
    pub order: Vec<usize>,
    pub seed: u32,
}

/// The columns of one cross-validation fold.
pub struct Fold {
    /// In stratified order.
    pub train: Vec<usize>,
    pub validation: Vec<usize>,
}

impl LabeledData {
    /// `weights` are finite and not negative. `groups` is from `group_duplicates`.
    pub fn new(
        labels: &[usize],
        mut weights: Vec<f64>,
        weighting: ClassWeighting,
        groups: &[usize],
        seed: u32,
    ) -> Result<Self> {
        check_labels(labels, MAX_CLASSES)?;
        let max_weight = weights.iter().copied().fold(0.0, f64::max);
        // Boosting is in single precision, in which a smaller relative weight is about 0.
        weights.iter_mut().for_each(|weight| {
            *weight = Some(*weight / max_weight).filter(|&ratio| ratio > 1e-30).unwrap_or(0.0)
        });
        let mut distinct: Vec<_> = labels
            .iter()
            .zip(&weights)
            .filter_map(|(&label, &weight)| (weight > 0.0).then_some(label))
            .collect();
        distinct.sort_unstable();
        distinct.dedup();
        distinct.shrink_to_fit();
        match distinct[..] {
            [] => return Err(Error::Empty { name: "samples with a positive weight" }),
            [label] => return Err(Error::OneClass { label }),
            _ => {}
        }
        let sample_count = labels.len();
        let limit = 1000.max(sample_count / 2);
        if distinct.len() > limit {
            return Err(Error::TooManyClasses { class_count: distinct.len(), sample_count, limit });
        }
        let classes: Vec<_> = labels.iter().map(|label| distinct.binary_search(label).unwrap_or(0)).collect();

        let sum_by_class = |weights: &[f64]| {
            sum_by_class(distinct.len(), classes.iter().copied().zip(weights.iter().copied()))
        };
        let mut label_weights = Vec::new();
        if let ClassWeighting::Balanced = weighting {
            let totals = sum_by_class(&weights);
            let max_total = totals.iter().copied().fold(0.0, f64::max);
            let compute_factor = |total: &f64| (max_total / total).min(MAX_CLASS_WEIGHT_RATIO);
            let mean_factor = totals.iter().map(|total| total * compute_factor(total)).sum::<f64>()
                / totals.iter().sum::<f64>();
            label_weights.resize(distinct[distinct.len() - 1] + 1, 0.0);
            distinct
                .iter()
                .zip(&totals)
                .for_each(|(&label, total)| label_weights[label] = compute_factor(total) / mean_factor);
            weights
                .iter_mut()
                .zip(&classes)
                .for_each(|(weight, &class)| *weight *= label_weights[distinct[class]]);
        }
        let mean =
            weights.iter().sum::<f64>() / weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        weights.iter_mut().for_each(|weight| *weight /= mean);
        let class_weights = sum_by_class(&weights);
        // Zero-weight samples form their own stratum, so that the other samples fill every fold evenly.
        let strata =
            Vec::from_fn(
                sample_count,
                |column| if weights[column] > 0.0 { classes[column] } else { distinct.len() },
            );
        let mut first_columns = vec![None; sample_count];
        let find_group = |column: usize| {
            if weights[column] > 0.0 { *first_columns[groups[column]].get_or_insert(column) } else { column }
        };
        let slots = shuffle_stratified(&strata, &Vec::from_fn(sample_count, find_group), seed);
        Ok(Self {
            label_weights,
            ..Self::from_slots(distinct, classes, weights, class_weights, slots, seed)?
        })
    }

    fn from_slots(
        labels: Vec<usize>,
        classes: Vec<usize>,
        sample_weights: Vec<f64>,
        class_weights: Vec<f64>,
        slots: Vec<Slot>,
        seed: u32,
    ) -> Result<Self> {
        // The bit patterns of positive floats sort like their values.
        let mut keys: Vec<_> = slots.iter().map(|slot| slot.position.to_bits()).zip(0..).collect();
        keys.sort_unstable();
        let order = keys
            .into_iter()
            .map(|(_, column)| column)
            .filter(|&column| sample_weights[column] > 0.0)
            .collect();
        let transfer_fcn = choose_transfer_fcn(labels.len());
        let neuron_count = if transfer_fcn == TransferFcn::Compet { labels.len() } else { 1 };
        let mut targets = Targets::try_zeros(transfer_fcn.to_transfer(), neuron_count, classes.len())?;
        pack_labels(&classes, &mut targets)?;
        Ok(Self {
            labels,
            classes,
            sample_weights,
            class_weights,
            label_weights: Vec::new(),
            targets,
            slots,
            order,
            seed,
        })
    }

    pub fn class_count(&self) -> usize {
        self.labels.len()
    }

    /// The highest label plus one.
    pub fn label_count(&self) -> usize {
        self.labels[self.labels.len() - 1] + 1
    }

    /// The transfer function of the layer that is trained on `targets`.
    pub fn transfer_fcn(&self) -> TransferFcn {
        choose_transfer_fcn(self.class_count())
    }

    /// The logarithm of each class's fraction of the total weight.
    pub fn compute_log_priors(&self) -> Logits {
        let total = self.class_weights.iter().sum::<f64>();
        let values = self.class_weights.iter().map(|weight| libm::log(weight / total)).collect();
        Logits { class_count: self.class_count(), values }
    }

    /// The direction in which calibration may move the biases: the log priors. A class that is never validated is
    /// raised to the rarest one that is, because validation would otherwise push it down without limit.
    pub fn compute_class_offsets(&self) -> Logits {
        let mut offsets = self.compute_log_priors();
        let validated =
            self.order.iter().map(|&column| self.slots[column]).filter(|slot| !slot.is_whole_stratum);
        let min = validated.map(|slot| offsets.values[slot.stratum]).fold(0.0, f64::min);
        offsets.values.iter_mut().for_each(|offset| *offset = offset.max(min));
        offsets
    }

    /// Up to `max_count` columns, in which each class has its usual frequency.
    pub fn take_columns(&self, max_count: usize) -> &[usize] {
        &self.order[..max_count.min(self.order.len())]
    }

    /// Returns the fraction of each stratum to take for about `count` samples. Rare classes are oversampled.
    fn compute_sampling_rates(&self, count: usize) -> Vec<f64> {
        let sizes = sum_by_class(
            self.class_count(),
            self.order.iter().map(|&column| (self.slots[column].stratum, 1.0)),
        );
        let min_count = (count as f64 / (4 * self.class_count()) as f64).max(2.0);
        sizes
            .iter()
            .map(|size| (count as f64 / self.order.len() as f64).max(min_count / size).min(1.0))
            .collect()
    }

    /// Returns about `max_count` columns in ascending order, and their data, with the columns renumbered from 0.
    /// The weights compensate for the oversampling of rare classes.
    pub fn subsample(&self, max_count: usize) -> Result<(Vec<usize>, Self)> {
        let rates = self.compute_sampling_rates(max_count);
        let min_rate = rates.iter().copied().fold(1.0, f64::min);
        let get_rate = |column: usize| rates[self.slots[column].stratum];
        let is_selected = |&column: &usize| {
            self.sample_weights[column] > 0.0 && self.slots[column].position < get_rate(column)
        };
        let columns: Vec<_> = (0..self.classes.len()).filter(is_selected).collect();
        let rescale_slot = |&column: &usize| Slot {
            position: self.slots[column].position / get_rate(column),
            ..self.slots[column]
        };
        let data = Self::from_slots(
            self.labels.clone(),
            columns.iter().map(|&column| self.classes[column]).collect(),
            columns.iter().map(|&column| self.sample_weights[column] * min_rate / get_rate(column)).collect(),
            self.class_weights.clone(),
            columns.iter().map(rescale_slot).collect(),
            self.seed,
        )?;
        Ok((columns, data))
    }

    /// Creates an even number of folds with disjoint validation sets, which cover a small data set.
    pub fn create_folds(&self) -> Vec<Fold> {
        let fold_count =
            (MAX_FOLD_COUNT * VALIDATION_SAMPLE_COUNT / self.order.len()).clamp(2, MAX_FOLD_COUNT) / 2 * 2;
        let rates = self.compute_sampling_rates(VALIDATION_SAMPLE_COUNT);
        let find_fold = |&column: &usize| {
            let Slot { stratum, position, is_whole_stratum } = self.slots[column];
            (!is_whole_stratum).then(|| (position / rates[stratum].min(1.0 / MAX_FOLD_COUNT as f64)) as usize)
        };
        let mut folds = Vec::from_fn(fold_count, |index| {
            let (validation, train) = self.order.iter().partition(|column| find_fold(column) == Some(index));
            Fold { train, validation }
        });
        folds.retain(|fold| !fold.validation.is_empty() && !fold.train.is_empty());
        if folds.is_empty() {
            folds.push(Fold { train: self.order.clone(), validation: self.order.clone() });
        }
        folds
    }

    /// Returns the labels of the validation sets of `folds`, weighted so that each class has its total weight.
    pub fn collect_validation_labels(&self, folds: &[Fold]) -> Vec<WeightedLabel> {
        let samples = || {
            folds
                .iter()
                .flat_map(|fold| &fold.validation)
                .map(|&column| (self.classes[column], self.sample_weights[column]))
        };
        let totals = sum_by_class(self.class_count(), samples());
        samples()
            .map(|(class, weight)| WeightedLabel {
                class,
                weight: weight / totals[class] * self.class_weights[class],
            })
            .collect()
    }
}

fn sum_by_class(class_count: usize, values: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let mut sums = vec![0.0; class_count];
    values.for_each(|(class, value)| sums[class] += value);
    sums
}

/// Two competing neurons would be negations of each other, so two classes use one threshold neuron.
fn choose_transfer_fcn(class_count: usize) -> TransferFcn {
    if class_count == 2 { TransferFcn::Hardlim } else { TransferFcn::Compet }
}
