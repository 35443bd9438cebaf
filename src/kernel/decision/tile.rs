//! Decisions for the samples of a tile. A vector holds the estimates of one neuron, with one sample per lane.

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};

use super::rule::DecisionRule;
use crate::kernel::simd::{LaneMask, TILE_SIZE, TileVector};
use crate::kernel::storage::{Selection, WORD_BITS, Word};

impl DecisionRule<'_> {
    /// Writes the packed targets of each tile of `columns`, with one vector for each of the `word_count` words of a sample.
    #[inline(always)]
    pub fn gather_tile_targets(self, columns: Selection, word_count: usize, targets: &mut Vec<TileVector>) {
        targets.resize(columns.len.div_ceil(TILE_SIZE) * word_count, TileVector::default());
        let targets: &mut [Word] = bytemuck::cast_slice_mut(targets);
        if let (Some(start), 1) = (columns.range_start(), self.target_stride) {
            for (target, word) in targets.iter_mut().zip(&self.targets[start..][..columns.len]) {
                *target = word >> self.target_shift & self.target_mask;
            }
            return;
        }
        for word in 0..word_count {
            for position in 0..columns.len {
                targets[(position / TILE_SIZE * word_count + word) * TILE_SIZE + position % TILE_SIZE] =
                    self.read_target(columns.column(position), word);
            }
        }
    }

    /// Writes the outputs that `estimates` imply. Returns the uncertain lanes: those whose outputs could
    /// differ if each estimate is wrong by up to the lane's `error_bound`.
    #[inline(always)]
    pub fn compute_tile_outputs<S: Simd>(
        self,
        estimates: &[TileVector],
        error_bound: f32x16<S>,
        targets: &[TileVector],
        outputs: &mut [TileVector],
    ) -> LaneMask {
        let simd = error_bound.simd;
        let zero = f32x16::splat(simd, 0.0);
        // The smallest error in the estimates that could change an output.
        let distance_to_boundary = match (self.is_competitive, self.margin) {
            (false, None) => apply_thresholds(
                simd,
                estimates,
                outputs,
                #[inline(always)]
                |_, _| zero,
            ),
            (false, Some(margin)) => {
                let if_target_set = zero + round_up_to_f32(margin.next_up());
                let if_target_clear = zero + round_up_to_f32(-margin);
                apply_thresholds(
                    simd,
                    estimates,
                    outputs,
                    #[inline(always)]
                    |word, mask| {
                        (targets[word].load_u32(simd) & mask)
                            .simd_ne(0)
                            .select(if_target_set, if_target_clear)
                    },
                )
            }
            (true, None) => {
                let top = find_top_two(simd, estimates, None);
                outputs[0].store_u32(top.best_neuron);
                (top.highest - top.second_highest) * 0.5
            }
            (true, Some(margin)) => {
                let target_class = targets[0].load_u32(simd);
                let top = find_top_two(simd, estimates, Some(target_class));
                let excess = top.excluded_estimate - top.highest - round_up_to_f32(margin.next_up());
                outputs[0].store_u32(excess.simd_ge(0.0).select(target_class, top.best_neuron));
                // The order of the other classes matters only if the margin is not met.
                excess.simd_ge(0.0).select(excess, (top.highest - top.second_highest).min(-excess)) * 0.5
            }
        };
        // The difference of two infinities is NaN, which is uncertain too.
        !to_lane_mask((distance_to_boundary - error_bound).simd_ge(0.0))
    }

    /// Returns the lanes in which `outputs` differs from `targets`.
    #[inline(always)]
    pub fn find_tile_mistakes<S: Simd>(simd: S, targets: &[TileVector], outputs: &[TileVector]) -> LaneMask {
        let mut is_equal = targets[0].load_u32(simd).simd_eq(outputs[0].load_u32(simd));
        for word in 1..outputs.len() {
            is_equal &= targets[word].load_u32(simd).simd_eq(outputs[word].load_u32(simd));
        }
        !to_lane_mask(is_equal)
    }
}

/// Sets the output bit of each neuron whose estimate is at least `get_threshold(word index, bit mask)`.
/// Returns the minimum distance of an estimate from its threshold.
#[inline(always)]
fn apply_thresholds<S: Simd>(
    simd: S,
    estimates: &[TileVector],
    outputs: &mut [TileVector],
    get_threshold: impl Fn(usize, Word) -> f32x16<S>,
) -> f32x16<S> {
    let mut min_distance = f32x16::splat(simd, f32::INFINITY);
    for (word, outputs) in outputs.iter_mut().enumerate() {
        let mut active = u32x16::splat(simd, 0);
        // From the last neuron to the first, each shifts its output into bit 0. A true mask is −1.
        for bit in (0..WORD_BITS.min(estimates.len() - word * WORD_BITS)).rev() {
            let excess = estimates[word * WORD_BITS + bit].load_f32(simd) - get_threshold(word, 1 << bit);
            active = active + active - excess.simd_ge(0.0).to_vector().bitcast::<u32x16<S>>();
            min_distance = min_distance.min(excess.abs());
        }
        outputs.store_u32(active);
    }
    min_distance
}

/// The result of a per-lane argmax over the neurons.
struct TopTwo<S: Simd> {
    best_neuron: u32x16<S>,
    highest: f32x16<S>,
    second_highest: f32x16<S>,
    excluded_estimate: f32x16<S>,
}

/// Finds the two highest estimates in each lane, ignoring the lane's `excluded_neuron`.
#[inline(always)]
fn find_top_two<S: Simd>(simd: S, estimates: &[TileVector], excluded_neuron: Option<u32x16<S>>) -> TopTwo<S> {
    let lowest = f32x16::splat(simd, f32::NEG_INFINITY);
    let mut neuron = u32x16::splat(simd, 0);
    let mut top =
        TopTwo { best_neuron: neuron, highest: lowest, second_highest: lowest, excluded_estimate: lowest };
    for estimate in estimates {
        let mut estimate = estimate.load_f32(simd);
        if let Some(excluded) = excluded_neuron {
            top.excluded_estimate = neuron.simd_eq(excluded).select(estimate, top.excluded_estimate);
            estimate = neuron.simd_eq(excluded).select(lowest, estimate);
        }
        top.best_neuron = estimate.simd_gt(top.highest).select(neuron, top.best_neuron);
        top.second_highest = top.second_highest.max(top.highest.min(estimate));
        top.highest = top.highest.max(estimate);
        neuron += 1;
    }
    top
}

/// Returns the smallest `f32` that is at least `value`. For any `x: f32`, `x >= result` is equivalent to `x >= value`.
#[inline(always)]
fn round_up_to_f32(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) < value { nearest.next_up() } else { nearest }
}

#[inline(always)]
fn to_lane_mask<S: Simd>(mask: mask32x16<S>) -> LaneMask {
    mask.to_bitmask() as LaneMask
}
