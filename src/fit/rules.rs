//! Rules: conjunctions of threshold conditions. A threshold neuron on the conditions' outcomes computes one exactly.

use std::collections::BTreeMap;

use crate::kernel::{Condition, SampleMatrix};
use crate::model::Logits;

/// A condition, with the outcome that a rule requires.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Literal {
    pub condition: Condition,
    pub outcome: bool,
}

/// A model whose logits are `biases` plus the weights of the rules that hold.
pub struct RuleSet {
    /// The sorted literals of each rule, and its weight for each class.
    rules: BTreeMap<Vec<Literal>, Vec<f64>>,
    pub biases: Vec<f64>,
}

impl RuleSet {
    pub fn new(biases: Vec<f64>) -> Self {
        Self { rules: BTreeMap::new(), biases }
    }

    pub fn rule_count(&self) -> usize {
        self.rules.len()
    }

    /// Returns the literals and the weights of each rule. Short rules come first, which makes inference faster.
    pub fn list_by_length(&self) -> Vec<(&Vec<Literal>, &Vec<f64>)> {
        let mut rules = Vec::from_iter(&self.rules);
        rules.sort_by_key(|(literals, _)| literals.len());
        rules
    }

    /// Adds a rule, or adds to the weights of an equal one.
    pub fn add(&mut self, mut literals: Vec<Literal>, get_weight: impl Fn(usize) -> f64) {
        literals.sort_unstable();
        let weights = self.rules.entry(literals).or_insert_with(|| vec![0.0; self.biases.len()]);
        weights.iter_mut().enumerate().for_each(|(class, weight)| *weight += get_weight(class));
    }

    /// Adds `coefficient` times another model.
    pub fn add_scaled(&mut self, other: Self, coefficient: f64) {
        self.biases.iter_mut().zip(other.biases).for_each(|(bias, other)| *bias += coefficient * other);
        for (literals, weights) in other.rules.into_iter().filter(|_| coefficient != 0.0) {
            self.add(literals, |class| coefficient * weights[class]);
        }
    }
}

/// Approximates inputs that are already log probabilities, one per class from `first_input`, by step functions.
/// Trees would need far more rules to pass many classes through. Also returns the logits of `columns`.
pub fn create_step_rules(
    samples: SampleMatrix,
    first_input: usize,
    class_count: usize,
    step_count: usize,
    columns: impl Iterator<Item = usize>,
) -> (RuleSet, Logits) {
    const RANGE: f64 = 8.0;
    // The steps are finer near 0, where the most probable classes are.
    let get_level =
        |step: usize| -RANGE * (step * (step + 4)) as f64 / (step_count * (step_count + 4)) as f64;
    let get_threshold = |step: usize| get_level(step).midpoint(get_level(step + 1));
    let mut rules = RuleSet::new(vec![0.0; class_count]);
    for class in 0..class_count {
        for step in 0..step_count {
            let condition = Condition { input: first_input + class, threshold: get_threshold(step) };
            let height = get_level(step) - get_level(step + 1);
            rules.add(
                vec![Literal { condition, outcome: true }],
                |other| if other == class { height } else { 0.0 },
            );
        }
    }
    let mut reader = samples.reader();
    let mut values = Vec::new();
    let quantize =
        |&value: &f64| get_level((0..step_count).take_while(|&step| value < get_threshold(step)).count());
    columns.for_each(|column| {
        values.extend(reader.read_with_zeros(column)[first_input..][..class_count].iter().map(quantize))
    });
    (rules, Logits { class_count, values })
}
