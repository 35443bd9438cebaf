//! [`DecisionRule`], and its decisions for one sample.

use crate::kernel::simd::{prefetch_line, select_branchless};
use crate::kernel::storage::{Selection, Targets, WORD_BITS, Word, iter_set_bits};

/// Maps net inputs to packed outputs.
#[derive(Clone, Copy, Debug)]
pub struct DecisionRule<'a> {
    /// Whether the neuron with the highest net input wins. Otherwise each neuron is thresholded independently.
    pub is_competitive: bool,
    /// The training margin. An output that is correct by no more than this is replaced by a wrong one.
    pub margin: Option<f64>,
    /// The packed targets of all samples. Outputs depend on them only if there is a margin.
    pub(super) targets: &'a [Word],
    /// The number of words from one sample's targets to the next.
    pub(super) target_stride: usize,
    /// The shift and the mask that extract the targets of a group of neurons from a word.
    pub(super) target_shift: u32,
    pub(super) target_mask: Word,
    /// The absolute error of a wrong output: 2 for outputs of ±1, and 1 otherwise.
    pub error_magnitude: f64,
}

/// The result of an argmax over the net inputs.
struct TopTwo {
    best_neuron: usize,
    second_highest: f64,
}

impl<'a> DecisionRule<'a> {
    /// Inference with independent neurons.
    pub const THRESHOLD: Self = Self {
        is_competitive: false,
        margin: None,
        targets: &[],
        target_stride: 1,
        target_shift: 0,
        target_mask: Word::MAX,
        error_magnitude: 1.0,
    };

    /// Inference with competing neurons.
    pub const ARGMAX: Self = Self { is_competitive: true, ..Self::THRESHOLD };

    /// Creates the rule for training. Returns `None` for smooth neurons, which have no threshold.
    #[inline(always)]
    pub fn for_targets(targets: &'a Targets, margin: Option<f64>) -> Option<Self> {
        match targets {
            Targets::Threshold { bits, low } => Some(Self {
                margin,
                targets: bits.words(),
                target_stride: bits.row_count().div_ceil(WORD_BITS),
                error_magnitude: 1.0 - low,
                ..Self::THRESHOLD
            }),
            Targets::Competitive { classes, .. } => Some(Self { margin, targets: classes, ..Self::ARGMAX }),
            Targets::Smooth { .. } => None,
        }
    }

    /// Restricts the rule to `neuron_count` independent neurons from `first_neuron`, whose targets are in one word.
    #[inline(always)]
    pub fn select_neurons(self, first_neuron: usize, neuron_count: usize) -> Self {
        Self {
            targets: &self.targets[first_neuron / WORD_BITS..],
            target_shift: (first_neuron % WORD_BITS) as u32,
            target_mask: Word::MAX >> (WORD_BITS - neuron_count),
            ..self
        }
    }

    /// Returns one word of the packed targets of the sample in `column`.
    #[inline(always)]
    pub fn read_target(self, column: usize, word: usize) -> Word {
        self.targets[column * self.target_stride + word] >> self.target_shift & self.target_mask
    }

    /// Prefetches the targets of the [lookahead](Selection::lookahead) of shuffled `columns`.
    #[inline(always)]
    pub fn prefetch_lookahead(self, columns: Selection) {
        for &column in columns.lookahead() {
            prefetch_line(self.targets.as_ptr().wrapping_add(column * self.target_stride));
        }
    }

    /// For competing neurons, replaces `is_competitive` by a constant that the optimizer propagates.
    #[inline(always)]
    pub fn assume_competitive(self) -> Self {
        debug_assert!(self.is_competitive);
        Self { is_competitive: true, ..self }
    }

    /// The same for independent neurons. A single neuron is always independent, because `Compet` rejects it.
    #[inline(always)]
    pub fn assume_independent(self) -> Self {
        debug_assert!(!self.is_competitive);
        Self { is_competitive: false, ..self }
    }

    #[inline(always)]
    pub fn words_per_sample(self, neuron_count: usize) -> usize {
        if self.is_competitive { 1 } else { neuron_count.div_ceil(WORD_BITS) }
    }

    /// Writes the outputs of the sample in `column`. Each net input must be exact, or certain to give the same outputs.
    #[inline(always)]
    pub fn compute_outputs(self, column: usize, net_inputs: &[f64], outputs: &mut [Word]) {
        if self.is_competitive {
            let best_neuron = self.find_top_two(column, net_inputs).best_neuron;
            let meets_margin =
                self.compute_margin_excess(column, net_inputs, best_neuron).is_some_and(|x| x > 0.0);
            outputs[0] = if meets_margin { self.targets[column] } else { best_neuron as Word };
            return;
        }

        for (word, net_inputs) in net_inputs.chunks(WORD_BITS).enumerate() {
            let mut active = 0;
            for (bit, &net_input) in net_inputs.iter().enumerate() {
                active |=
                    Word::from(net_input >= self.compute_threshold(column, word * WORD_BITS + bit)) << bit;
            }
            outputs[word] = active;
        }
    }

    /// Calls `refine(neuron, estimate)` on each estimate whose error, of up to `error_bound`, could change the outputs.
    #[inline(always)]
    pub fn for_each_uncertain<E>(
        self,
        column: usize,
        estimates: &mut [f64],
        error_bound: f64,
        mut refine: impl FnMut(usize, &mut f64) -> Result<(), E>,
    ) -> Result<(), E> {
        // A competing neuron whose estimate is below this cannot have the highest net input.
        let mut candidate_cutoff = 0.0;
        if self.is_competitive {
            let TopTwo { best_neuron, second_highest } = self.find_top_two(column, estimates);
            let is_best_certain = estimates[best_neuron] - second_highest > 2.0 * error_bound;
            let is_certain = match self.compute_margin_excess(column, estimates, best_neuron) {
                Some(excess) => excess > 2.0 * error_bound || excess < -2.0 * error_bound && is_best_certain,
                None => is_best_certain,
            };
            if is_certain {
                return Ok(());
            }
            candidate_cutoff = estimates[best_neuron] - 2.0 * error_bound;
        }
        for (neuron, estimate) in estimates.iter_mut().enumerate() {
            // A comparison with NaN is false, so a NaN estimate or bound is uncertain.
            let is_certain = if self.is_competitive {
                *estimate < candidate_cutoff && self.margin_target_class(column) != Some(neuron)
            } else {
                (*estimate - self.compute_threshold(column, neuron)).abs() > error_bound
            };
            if !is_certain {
                refine(neuron, estimate)?;
            }
        }
        Ok(())
    }

    /// Calls `visit(neuron, target − output)` for each wrong output in the word at `word_index` of a sample.
    #[inline(always)]
    pub fn for_each_error(
        self,
        word_index: usize,
        target: Word,
        output: Word,
        mut visit: impl FnMut(usize, f64),
    ) {
        if !self.is_competitive {
            for bit in iter_set_bits(target ^ output) {
                visit(word_index * WORD_BITS + bit, self.compute_error(output >> bit));
            }
        } else if target != output {
            visit(target as usize, 1.0);
            visit(output as usize, -1.0);
        }
    }

    /// Returns target − output for an independent neuron whose wrong output is bit 0 of `output`.
    #[inline(always)]
    pub fn compute_error(self, output: Word) -> f64 {
        // The output becomes the sign bit. A select would be compiled to an unpredictable branch.
        f64::from_bits(self.error_magnitude.to_bits() | u64::from(output) << 63)
    }

    /// Counts the wrong outputs of the whole layer, for consecutive samples that start at `first_column`.
    #[inline(always)]
    pub fn count_errors(self, first_column: usize, words_per_sample: usize, outputs: &[Word]) -> u64 {
        let count_in_word = |target: Word, output: Word| {
            if self.is_competitive { 2 * u32::from(target != output) } else { (target ^ output).count_ones() }
        };
        let pairs = self.targets[first_column * words_per_sample..].iter().zip(outputs);
        // 32-bit lanes are faster. One chunk has fewer than 2³² outputs, even for the largest layer.
        pairs.map(|(&target, &output)| count_in_word(target, output)).sum::<u32>().into()
    }

    /// Returns the minimum net input that activates `neuron` for the sample in `column`.
    #[inline(always)]
    fn compute_threshold(self, column: usize, neuron: usize) -> f64 {
        self.margin.map_or(0.0, |margin| {
            let target = self.read_target(column, neuron / WORD_BITS) >> (neuron % WORD_BITS) & 1;
            select_branchless(target == 1, margin.next_up(), -margin)
        })
    }

    /// The target class, if it must win by a margin.
    #[inline(always)]
    fn margin_target_class(self, column: usize) -> Option<usize> {
        self.margin.map(|_| self.targets[column] as usize)
    }

    /// Finds the two highest net inputs. If there is a margin, the target class is excluded.
    #[inline(always)]
    fn find_top_two(self, column: usize, net_inputs: &[f64]) -> TopTwo {
        let excluded = self.margin_target_class(column);
        let mut best_neuron = 0;
        let mut highest = f64::NEG_INFINITY;
        let mut second_highest = f64::NEG_INFINITY;
        for (neuron, &net_input) in net_inputs.iter().enumerate() {
            let net_input = if excluded == Some(neuron) { f64::NEG_INFINITY } else { net_input };
            best_neuron = std::hint::select_unpredictable(net_input > highest, neuron, best_neuron);
            second_highest = second_highest.max(highest.min(net_input));
            highest = if net_input > highest { net_input } else { highest };
        }
        TopTwo { best_neuron, second_highest }
    }

    /// Returns `n[target class] − n[best_other_class] − margin`, or `None` if there is no margin.
    #[inline(always)]
    fn compute_margin_excess(
        self,
        column: usize,
        net_inputs: &[f64],
        best_other_class: usize,
    ) -> Option<f64> {
        Some(net_inputs[self.margin_target_class(column)?] - net_inputs[best_other_class] - self.margin?)
    }
}
