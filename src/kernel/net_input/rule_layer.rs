//! Inference for a cascade whose last inputs are the outcomes of [`Condition`]s on the others.
//!
//! A *rule* is a hidden neuron that is active if several conditions all have given outcomes. With one bit per
//! sample, it is a bitwise AND, so the outcomes are never stored as numbers. The other neurons and the output layer
//! sum in the reference order, with one sample per lane.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::condition::{Condition, RuleSets};
use crate::kernel::parallel::run_jobs;
use crate::kernel::simd::{LANES, LaneMask, chunk_starts, detect_level, load};
use crate::kernel::storage::{Layer, PiecewiseLinear, Scaling, Selection, Weights};
use crate::kernel::tuning::compute_job_size;

const BLOCK_SIZE: usize = LaneMask::BITS as usize;

/// Samples that are stored input by input.
pub trait InputSource: Sync {
    /// Writes the nonzero inputs of `samples` to `block[input * lane_count + position]`.
    fn write_block(&self, samples: Selection, lane_count: usize, block: &mut [f64]);
}

/// A hidden layer of threshold neurons on the scaled inputs, and then rules.
#[derive(Clone)]
pub struct RuleLayer {
    input_count: usize,
    /// The inputs that have a weight, with their scaling.
    scaled_inputs: Vec<(usize, PiecewiseLinear)>,
    /// The nonzero weights of the neurons before the rules, each with its input.
    weights: Vec<(usize, f64)>,
    /// The number of weights and the bias of each of these neurons.
    neurons: Vec<(usize, f64)>,
    conditions: Vec<Condition>,
    /// The conditions of the rules, each as twice its index plus the required outcome.
    literals: Vec<u32>,
    /// The number of rules in each run of rules of equal length, and that length. A run is stored by position, so
    /// that the inner loop is long.
    rule_runs: Vec<(usize, usize)>,
    rule_count: usize,
    /// The same rules for single samples. They take megabytes, so they are created on first use.
    rule_sets: OnceLock<RuleSets>,
}

impl RuleLayer {
    /// Returns `None` if a neuron that has a weight on a condition is not a rule, or precedes one that has none.
    pub fn new(layer: &Layer, scaling: &Scaling, conditions: Vec<Condition>) -> Option<Self> {
        let input_count = layer.input_count().checked_sub(conditions.len())?;
        let (functions, outcome_functions) = scaling.functions().split_at_checked(input_count)?;
        let mut weights = Vec::new();
        let mut neurons = Vec::new();
        let mut rules = Vec::new();
        for (neuron, &bias) in layer.biases().iter().enumerate() {
            let row = layer.list_nonzero_weights(neuron);
            if rules.is_empty() && row.iter().all(|&(input, _)| input < input_count) {
                neurons.push((row.len(), bias));
                weights.extend(row);
                continue;
            }
            let required_count = row.iter().filter(|&&(_, weight)| weight == 1.0).count();
            let is_literal = |&(input, weight): &(usize, f64)| input >= input_count && weight.abs() == 1.0;
            if bias != -(required_count as f64) || !row.iter().all(is_literal) {
                return None;
            }
            let encode_literal =
                |&(input, weight): &(usize, f64)| 2 * (input - input_count) as u32 + u32::from(weight > 0.0);
            rules.push(Vec::from_iter(row.iter().map(encode_literal)));
        }
        let iter_runs = || rules.chunk_by(|a, b| a.len() == b.len());
        let rule_runs = iter_runs().map(|run| (run.len(), run[0].len())).collect();
        let literals = iter_runs()
            .flat_map(|run| {
                (0..run[0].len()).flat_map(move |position| run.iter().map(move |rule| rule[position]))
            })
            .collect();
        let mut used_inputs: Vec<_> = weights.iter().map(|&(input, _)| input).collect();
        used_inputs.sort_unstable();
        used_inputs.dedup();
        let scaled_inputs = used_inputs.into_iter().map(|input| (input, functions[input].clone())).collect();
        let is_valid = conditions.is_sorted()
            && rules.len().saturating_mul(conditions.len()) <= Weights::MAX_PARAMETER_COUNT
            && conditions.iter().all(|condition| condition.input < input_count)
            && outcome_functions
                .iter()
                .all(|function| [0.0, 1.0].map(|outcome| function.apply(outcome)) == [0.0, 1.0]);
        is_valid.then_some(Self {
            input_count,
            scaled_inputs,
            weights,
            neurons,
            conditions,
            literals,
            rule_runs,
            rule_count: rules.len(),
            rule_sets: OnceLock::new(),
        })
    }

    pub fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    /// Calls `visit` with a range of rules, and one literal of each, until it has visited every literal.
    #[inline(always)]
    fn visit_literals(&self, mut visit: impl FnMut(Range<usize>, &[u32])) {
        let mut literals = &self.literals[..];
        let mut first_rule = 0;
        for &(rule_count, length) in &self.rule_runs {
            let run = literals.split_off(..rule_count * length).unwrap_or_default();
            run.chunks(rule_count).for_each(|literals| visit(first_rule..first_rule + rule_count, literals));
            first_rule += rule_count;
        }
    }

    fn create_rule_sets(&self) -> RuleSets {
        let mut requirements = Vec::new();
        self.visit_literals(|rules, literals| {
            requirements.extend(
                rules.zip(literals).map(|(rule, literal)| (rule, *literal as usize / 2, literal % 2 == 1)),
            );
        });
        RuleSets::new(&self.conditions, self.rule_count, requirements.into_iter())
    }

    /// Writes the exact net inputs of the `output` layer, sample by sample.
    pub fn compute_net_inputs(&self, output: &Weights, source: &impl InputSource, net_inputs: &mut [f64]) {
        let class_count = output.neuron_count;
        let sample_count = net_inputs.len() / class_count;
        if sample_count == 1 {
            return self.compute_job::<1>(output, source, 0, net_inputs);
        }
        let cycles_per_sample =
            self.weights.len() / 4 + output.input_count * class_count / 4 + 4 * self.input_count;
        let job_size = compute_job_size(sample_count, cycles_per_sample).next_multiple_of(BLOCK_SIZE);
        let jobs = (0..).step_by(job_size).zip(net_inputs.chunks_mut(job_size * class_count));
        let Ok(()) = run_jobs::<_, Infallible>(
            sample_count.saturating_mul(cycles_per_sample),
            jobs,
            |(start, net_inputs)| {
                self.compute_job::<BLOCK_SIZE>(output, source, start, net_inputs);
                Ok(())
            },
        );
    }

    fn compute_job<const N: usize>(
        &self,
        output: &Weights,
        source: &impl InputSource,
        start: usize,
        net_inputs: &mut [f64],
    ) {
        let class_count = output.neuron_count;
        let mut workspace = Workspace::<N>::new(self);
        // Negating every term of a sum negates it exactly, so two opposite neurons need one sum.
        let is_opposite = |input| output.weight(0, input) == -output.weight(1, input);
        let is_symmetric = N > 1 && class_count == 2 && (0..output.input_count).all(is_opposite);
        for (start, net_inputs) in (start..).step_by(N).zip(net_inputs.chunks_mut(N * class_count)) {
            let samples = Selection::from_range(start..start + net_inputs.len() / class_count);
            let active = workspace.find_active_neurons(self, source, samples);
            let mut sums = [0.0; N];
            for (class, bias) in output.biases().iter().enumerate() {
                sums = if is_symmetric && class == 1 {
                    sums.map(|sum| -sum)
                } else {
                    dispatch!(detect_level(), _ => sum_active_weights(output, class, active))
                };
                net_inputs
                    .chunks_mut(class_count)
                    .zip(sums)
                    .for_each(|(sample, sum)| sample[class] = sum + bias);
            }
        }
    }

    /// Calls `visit` with each of `samples` and its active neurons.
    pub fn visit_active_neurons(
        &self,
        source: &impl InputSource,
        samples: Selection,
        mut visit: impl FnMut(usize, &[usize]),
    ) {
        let mut workspace = Workspace::<BLOCK_SIZE>::new(self);
        let mut neurons = vec![0; self.neurons.len() + self.rule_count];
        for block in chunk_starts(samples.len, BLOCK_SIZE).map(|start| samples.slice(start, BLOCK_SIZE)) {
            let active = workspace.find_active_neurons(self, source, block);
            for lane in 0..block.len {
                let mut count = 0;
                for &(neuron, mask) in active {
                    neurons[count] = neuron as usize;
                    count += (mask >> lane & 1) as usize;
                }
                visit(block.column(lane), &neurons[..count]);
            }
        }
    }
}

/// The buffers for a block of `N` samples.
struct Workspace<const N: usize> {
    inputs: Vec<[f64; N]>,
    /// For each condition, the samples for which it is false, and those for which it is true.
    outcomes: Vec<[LaneMask; 2]>,
    /// For each rule, the samples for which it holds.
    rule_masks: Vec<LaneMask>,
    active: Vec<(u32, LaneMask)>,
}

impl<const N: usize> Workspace<N> {
    fn new(layer: &RuleLayer) -> Self {
        let active = Vec::with_capacity(layer.neurons.len() + layer.rule_count);
        Self {
            inputs: vec![[0.0; N]; layer.input_count],
            outcomes: Vec::new(),
            rule_masks: Vec::new(),
            active,
        }
    }

    /// Returns each neuron that is active in some lane, with those lanes, in ascending order.
    fn find_active_neurons(
        &mut self,
        layer: &RuleLayer,
        source: &impl InputSource,
        samples: Selection,
    ) -> &[(u32, LaneMask)] {
        let inputs = &mut self.inputs[..];
        inputs.fill([0.0; N]);
        source.write_block(samples, N, inputs.as_flattened_mut());
        self.active.resize(layer.neurons.len(), (0, 0));
        let active = &mut self.active[..];
        let mut count = 0;
        let mut rule_words = Vec::new();
        dispatch!(detect_level(), simd => {
            if N == 1 {
                rule_words = layer.rule_sets.get_or_init(|| layer.create_rule_sets()).find_active_rules(inputs.as_flattened());
            } else {
                self.outcomes.resize(layer.conditions.len(), [0; 2]);
                for (outcomes, condition) in self.outcomes.iter_mut().zip(&layer.conditions) {
                    let mask = compare_lanes(simd, &inputs[condition.input], condition.threshold);
                    *outcomes = [!mask, mask];
                }
            }
            for (input, function) in &layer.scaled_inputs {
                inputs[*input].iter_mut().for_each(|value| *value = function.apply(*value));
            }
            let mut weights = &layer.weights[..];
            for (neuron, &(weight_count, bias)) in (0..).zip(&layer.neurons) {
                let mut sums = [0.0; N];
                for &(input, weight) in weights.split_off(..weight_count).unwrap_or_default() {
                    sums.iter_mut().zip(&inputs[input]).for_each(|(sum, value)| *sum += weight * value);
                }
                // A rounded sum of two numbers has the sign of their exact sum.
                let mask = compare_lanes(simd, &sums, -bias);
                // Writing every entry avoids an unpredictable branch.
                active[count] = (neuron, mask);
                count += usize::from(mask != 0);
            }
        });
        self.active.truncate(count);
        let first_rule = layer.neurons.len();
        if N == 1 {
            for (start, mut word) in (0..).step_by(64).zip(rule_words) {
                while word != 0 && start + (word.trailing_zeros() as usize) < layer.rule_count {
                    self.active.push(((first_rule + start) as u32 + word.trailing_zeros(), 1));
                    word &= word - 1;
                }
            }
            return &self.active;
        }
        self.rule_masks.clear();
        self.rule_masks.resize(layer.rule_count, LaneMask::MAX);
        let outcomes = self.outcomes.as_flattened();
        layer.visit_literals(|rules, literals| {
            self.rule_masks[rules]
                .iter_mut()
                .zip(literals)
                .for_each(|(mask, &literal)| *mask &= outcomes[literal as usize]);
        });
        self.active.resize(count + layer.rule_count, (0, 0));
        let active = &mut self.active[..];
        for (neuron, &mask) in (first_rule as u32..).zip(&self.rule_masks) {
            active[count] = (neuron, mask);
            count += usize::from(mask != 0);
        }
        &active[..count]
    }
}

/// Returns the lanes whose value is at least `threshold`.
#[inline(always)]
fn compare_lanes<S: Simd, const N: usize>(simd: S, values: &[f64; N], threshold: f64) -> LaneMask {
    let mut mask = LaneMask::from(N == 1 && values[0] >= threshold);
    for (index, vector) in values.as_chunks::<LANES>().0.iter().enumerate() {
        mask |= (load(simd, vector).simd_ge(f64x8::splat(simd, threshold)).to_bitmask() as LaneMask)
            << (index * LANES);
    }
    mask
}

#[inline(always)]
fn sum_active_weights<const N: usize>(
    output: &Weights,
    class: usize,
    active: &[(u32, LaneMask)],
) -> [f64; N] {
    // A table is faster than expanding the bits of a mask.
    static NIBBLE_LANES: [[u64; 4]; 16] = {
        let mut table = [[0; 4]; 16];
        let mut index = 0;
        while index < 64 {
            table[index / 4][index % 4] = ((index / 4) as u64 >> (index % 4) & 1).wrapping_neg();
            index += 1;
        }
        table
    };
    let mut sums = [0.0; N];
    for &(neuron, mask) in active {
        let weight = output.weight(class, neuron as usize).to_bits();
        for (index, sums) in sums.chunks_mut(4).enumerate() {
            let lanes = &NIBBLE_LANES[(mask >> (4 * index) & 15) as usize];
            sums.iter_mut().zip(lanes).for_each(|(sum, lane)| *sum += f64::from_bits(weight & lane));
        }
    }
    sums
}
