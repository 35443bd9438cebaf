//! [`Condition`], and a lookup of the rules that hold for one sample.

use std::cmp::Ordering;

/// Whether an unscaled input is at least `threshold`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition {
    pub input: usize,
    /// Finite, and not −0.0.
    pub threshold: f64,
}

impl Eq for Condition {}

impl Ord for Condition {
    fn cmp(&self, other: &Self) -> Ordering {
        self.input.cmp(&other.input).then(self.threshold.total_cmp(&other.threshold))
    }
}

impl PartialOrd for Condition {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// For each interval between the thresholds of an input, a bit set of the rules that the interval permits. The
/// rules that hold for a sample are the intersection of one set per input.
#[cfg(feature = "csv")]
#[derive(Clone)]
pub struct RuleSets {
    word_count: usize,
    inputs: Vec<InputIntervals>,
}

/// The intervals of one input that has conditions.
#[cfg(feature = "csv")]
#[derive(Clone)]
struct InputIntervals {
    input: usize,
    /// In ascending order.
    thresholds: Vec<f64>,
    /// One bit set of rules per interval, concatenated.
    sets: Vec<u64>,
}

#[cfg(feature = "csv")]
impl RuleSets {
    /// `conditions` are sorted. Each requirement is a rule, the index of a condition, and the required outcome.
    pub fn new(
        conditions: &[Condition],
        rule_count: usize,
        requirements: impl Iterator<Item = (usize, usize, bool)>,
    ) -> Self {
        let word_count = rule_count.div_ceil(64);
        let mut inputs = Vec::new();
        let mut locations = Vec::new();
        for group in conditions.chunk_by(|a, b| a.input == b.input) {
            locations.extend((1..=group.len()).map(|interval| (inputs.len(), interval)));
            let thresholds = group.iter().map(|condition| condition.threshold).collect();
            let sets = vec![u64::MAX; (group.len() + 1) * word_count];
            inputs.push(InputIntervals { input: group[0].input, thresholds, sets });
        }
        for (rule, condition, outcome) in requirements {
            let (group, first_true_interval) = locations[condition];
            let (below, above) = inputs[group].sets.split_at_mut(first_true_interval * word_count);
            let excluded = if outcome { below } else { above };
            excluded.chunks_mut(word_count).for_each(|set| set[rule / 64] &= !(1 << (rule % 64)));
        }
        Self { word_count, inputs }
    }

    /// Returns a bit for each rule, which is set if the rule holds for `sample`. The bits after the last are set.
    #[inline(always)]
    pub fn find_active_rules(&self, sample: &[f64]) -> Vec<u64> {
        let mut words = vec![u64::MAX; self.word_count];
        for InputIntervals { input, thresholds, sets } in &self.inputs {
            let interval = thresholds.partition_point(|&threshold| threshold <= sample[*input]);
            words.iter_mut().zip(&sets[interval * self.word_count..]).for_each(|(word, set)| *word &= set);
        }
        words
    }
}
