//! [`NeuronSampler`]: random threshold neurons on a few scaled inputs. Each is positioned by an *anchor*, a
//! random training sample.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::correlation::{MAX_CORRELATED_INPUTS, find_correlated_inputs};
use super::labeled_data::LabeledData;
use crate::data::rng::draw_index;
use crate::error::Result;
use crate::kernel::{SampleMatrix, SampleReader};

/// The maximum number of inputs of a hyperplane or a detector.
const MAX_FAN_IN: usize = 6;

#[derive(Clone, Copy)]
enum NeuronKind {
    /// A random direction, near the anchor.
    Hyperplane,
    /// Active for samples that deviate from the mean as the anchor does. On one-hot inputs it is an AND.
    Detector,
    /// Weights that sum to zero on inputs that are correlated, near the anchor. In an image, it detects an edge.
    Comparison,
}

pub struct Neuron {
    kind: NeuronKind,
    pub weights: Vec<(usize, f64)>,
    pub bias: f64,
}

pub struct NeuronSampler<'a> {
    rng: Xoshiro256PlusPlus,
    samples: SampleReader<'a>,
    /// The columns that may be anchors.
    anchor_columns: &'a [usize],
    /// The relative probability of each input, and the running sums of these.
    input_weights: Vec<f64>,
    cumulative_weights: Vec<f64>,
    /// Empty if there are too many inputs to compare.
    correlated_inputs: Vec<Vec<usize>>,
    /// The nonzero scaled inputs of the current anchor.
    anchor: Vec<(usize, f64)>,
}

impl<'a> NeuronSampler<'a> {
    /// Inputs are drawn in proportion to the square root of their `input_gains`, plus the mean of these roots.
    pub fn new(
        samples: SampleMatrix<'a>,
        ranges: &[[f64; 2]],
        data: &'a LabeledData,
        input_gains: &[f64],
    ) -> Result<Self> {
        let mean = input_gains.iter().map(|gain| gain.sqrt()).sum::<f64>() / ranges.len() as f64;
        let floor = if mean > 0.0 { mean } else { 1.0 };
        let compute_weight =
            |(gain, [min, max]): (&f64, &[f64; 2])| if min < max { gain.sqrt() + floor } else { 0.0 };
        let input_weights: Vec<_> = input_gains.iter().zip(ranges).map(compute_weight).collect();
        let accumulate = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(*sum)
        };
        let cumulative_weights = input_weights.iter().scan(0.0, accumulate).collect();
        let allows_comparisons = (2..=MAX_CORRELATED_INPUTS).contains(&samples.input_count);
        let correlated_inputs = if allows_comparisons {
            find_correlated_inputs(samples, data.take_columns(1000))?
        } else {
            Vec::new()
        };
        let rng = Xoshiro256PlusPlus::seed_from_u64(data.seed.into());
        Ok(Self {
            rng,
            samples: samples.reader(),
            anchor_columns: &data.order,
            input_weights,
            cumulative_weights,
            correlated_inputs,
            anchor: Vec::new(),
        })
    }

    /// Draws a neuron of a random kind.
    pub fn draw_random(&mut self) -> Neuron {
        let kind = match draw_index(10, &mut self.rng) {
            0 if !self.correlated_inputs.is_empty() => NeuronKind::Comparison,
            0..=5 => NeuronKind::Detector,
            _ => NeuronKind::Hyperplane,
        };
        self.draw_neuron(kind, Vec::new())
    }

    /// Draws a neuron that has the kind and most of the inputs of a random parent.
    pub fn draw_mutation(&mut self, parents: &[Neuron]) -> Neuron {
        let parent = &parents[draw_index(parents.len(), &mut self.rng)];
        let inputs = parent.weights.iter().map(|&(input, _)| input);
        let inherited = inputs.filter(|_| draw_index(4, &mut self.rng) > 0).collect();
        self.draw_neuron(parent.kind, inherited)
    }

    /// Draws a new anchor, and a neuron on `inputs` and possibly others.
    fn draw_neuron(&mut self, kind: NeuronKind, inputs: Vec<usize>) -> Neuron {
        let column = self.anchor_columns[draw_index(self.anchor_columns.len(), &mut self.rng)];
        let sample = self.samples.read_sample(column);
        self.anchor.clear();
        self.anchor.extend(sample.entries().filter(|&(_, value)| value != 0.0));
        match kind {
            NeuronKind::Hyperplane => self.draw_hyperplane(inputs),
            NeuronKind::Detector => self.draw_detector(inputs),
            NeuronKind::Comparison => self.draw_comparison(inputs.first().copied()),
        }
    }

    fn draw_hyperplane(&mut self, mut inputs: Vec<usize>) -> Neuron {
        let fan_in = 1 + draw_index(MAX_FAN_IN, &mut self.rng);
        while inputs.len() < fan_in {
            inputs.push(self.draw_input());
        }
        let weights = deduplicate(inputs).map(|input| (input, self.draw_uniform(-1.0, 1.0))).collect();
        self.place_near_anchor(NeuronKind::Hyperplane, weights)
    }

    fn draw_comparison(&mut self, input: Option<usize>) -> Neuron {
        let input = input.unwrap_or_else(|| self.draw_input());
        let mut inputs = vec![input];
        for _ in 0..=draw_index(3, &mut self.rng) {
            inputs.push(
                self.correlated_inputs[input][draw_index(self.correlated_inputs[input].len(), &mut self.rng)],
            );
        }
        let mut weights: Vec<_> =
            deduplicate(inputs).map(|input| (input, self.draw_uniform(-1.0, 1.0))).collect();
        let mean = weights.iter().map(|&(_, weight)| weight).sum::<f64>() / weights.len() as f64;
        weights.iter_mut().for_each(|(_, weight)| *weight -= mean);
        self.place_near_anchor(NeuronKind::Comparison, weights)
    }

    /// The weights point from the mean, which is 0, roughly to the anchor. The threshold is over halfway there.
    fn draw_detector(&mut self, mut inputs: Vec<usize>) -> Neuron {
        // The probability of an input also grows with the anchor's absolute value on it.
        let get_weight = |&(input, value): &(usize, f64)| value.abs() * self.input_weights[input];
        let total = self.anchor.iter().map(get_weight).sum::<f64>();
        let fan_in = 1 + draw_index(MAX_FAN_IN, &mut self.rng);
        for _ in inputs.len()..fan_in {
            let mut remaining = total * self.rng.random::<f64>();
            let selected = self.anchor.iter().find(|entry| {
                remaining -= get_weight(entry);
                remaining < 0.0
            });
            inputs.extend(selected.map(|&(input, _)| input));
        }
        // Random magnitudes keep the weights from disclosing the anchor's values.
        let draw_weight = |input| (input, self.anchor_value(input) * self.draw_uniform(0.5, 1.5));
        let weights: Vec<_> = deduplicate(inputs).map(draw_weight).collect();
        let bias = -self.draw_uniform(0.5, 1.0) * self.compute_anchor_dot(&weights);
        Neuron { kind: NeuronKind::Detector, weights, bias }
    }

    fn place_near_anchor(&mut self, kind: NeuronKind, mut weights: Vec<(usize, f64)>) -> Neuron {
        // Many samples may equal the anchor on these inputs. An offset prevents rounding from determining their outputs.
        let norm = weights.iter().map(|&(_, weight)| weight * weight).sum::<f64>().sqrt();
        let threshold = self.compute_anchor_dot(&weights) + norm * self.draw_uniform(-0.3, 0.3);
        // Neurons that are inactive for the mean sample are less correlated, so the output layer converges faster.
        let sign = if threshold < 0.0 { -1.0 } else { 1.0 };
        weights.iter_mut().for_each(|(_, weight)| *weight *= sign);
        Neuron { kind, weights, bias: -sign * threshold }
    }

    fn draw_input(&mut self) -> usize {
        let last = self.cumulative_weights.len() - 1;
        let level = self.draw_uniform(0.0, self.cumulative_weights[last]);
        self.cumulative_weights[..last].partition_point(|&sum| sum <= level)
    }

    fn draw_uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.rng.random::<f64>()
    }

    fn anchor_value(&self, input: usize) -> f64 {
        self.anchor
            .binary_search_by_key(&input, |&(input, _)| input)
            .map_or(0.0, |found| self.anchor[found].1)
    }

    fn compute_anchor_dot(&self, weights: &[(usize, f64)]) -> f64 {
        weights.iter().map(|&(input, weight)| weight * self.anchor_value(input)).sum()
    }
}

fn deduplicate(mut inputs: Vec<usize>) -> impl Iterator<Item = usize> {
    inputs.sort_unstable();
    inputs.dedup();
    inputs.into_iter()
}
