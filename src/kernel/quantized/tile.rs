//! [`Tile`]: 16 quantized samples, with one sample per lane.
//!
//! The *record* of a sample is a sequence of 32-bit fields: its quantized inputs in pairs, zero-padded to whole
//! blocks, then its scale, then a bound on its norm. A tile is 16 records, transposed to one vector per field.

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*, u32x16};

use super::quantize::{INTEGER_SCALE, MAX_QUANTIZED, bound_error_per_scale};
use crate::kernel::simd::{LANES, TILE_SIZE, TileVector, add_pair_products, prefetch_line};

/// The number of input pairs in a block, whose products are summed as integers.
pub const PAIRS_PER_BLOCK: usize = LANES / 2;

const _: () =
    assert!((2 * PAIRS_PER_BLOCK) as f64 * (MAX_QUANTIZED as f64 * MAX_QUANTIZED as f64) < i32::MAX as f64);

#[inline(always)]
pub fn count_blocks(input_count: usize) -> usize {
    input_count.div_ceil(2 * PAIRS_PER_BLOCK)
}

/// The constants of a tile that depend only on the input count.
#[derive(Clone, Copy)]
pub struct TileFormat {
    /// The number of fields in a record, which is the number of vectors in a tile.
    pub field_count: usize,
    /// A bound on ‖x − x̂‖ / scale.
    quantization_error_per_scale: f32,
    /// A bound on the error from `f32` rounding, relative to the magnitude ‖w‖·‖x‖ + |b|.
    relative_error: f32,
}

impl TileFormat {
    pub fn new(input_count: usize) -> Self {
        Self {
            field_count: count_blocks(input_count) * PAIRS_PER_BLOCK + 2,
            quantization_error_per_scale: bound_error_per_scale(input_count),
            relative_error: f32::EPSILON * (count_blocks(input_count) + 64) as f32,
        }
    }
}

/// A borrowed tile.
pub struct Tile<'a, S: Simd> {
    pub(super) blocks: &'a [[TileVector; PAIRS_PER_BLOCK]],
    pub(super) scales: &'a TileVector,
    /// An upper bound on both ‖x‖ and ‖x̂‖.
    pub(super) norms: &'a TileVector,
    /// The error in w·x per unit of ‖w‖: the quantization error of the sample, plus `f32` rounding.
    pub(super) error_bounds_per_weight_norm: f32x16<S>,
    /// See [`TileFormat::relative_error`].
    pub(super) relative_error: f32,
    /// The `f64` samples of the next tile, if it is not cached and they are consecutive and unconverted.
    pub(super) next_samples: Option<*const f64>,
}

/// The update of a neuron whose error is 1: `w += sample_coefficient · x` and `b += bias_change`.
#[derive(Clone, Copy)]
pub struct UpdatePerUnitError {
    sample_coefficient: f32,
    bias_change: f32,
}

impl UpdatePerUnitError {
    #[inline(always)]
    pub fn new(sample_coefficient: f64, bias_change: f64) -> Self {
        // Outside this range, `f32` could underflow or overflow. NaN makes the rest of the tile uncertain.
        let is_in_range = sample_coefficient > 1e-12 && sample_coefficient + bias_change < 1e5;
        let sample_coefficient = if is_in_range { sample_coefficient as f32 } else { f32::NAN };
        Self { sample_coefficient, bias_change: bias_change as f32 }
    }
}

/// The change in a neuron's net input for each sample of a tile, caused by a [`UpdatePerUnitError`].
pub struct Correction<S: Simd> {
    pub changes: f32x16<S>,
    /// The maximum error of `changes`.
    pub error_bound: f32x16<S>,
}

impl<'a, S: Simd> Tile<'a, S> {
    /// Views `format.field_count` vectors as a tile.
    #[inline(always)]
    pub(super) fn new(simd: S, format: TileFormat, vectors: &'a [TileVector]) -> Self {
        let (pairs, [scales, norms]) =
            vectors.split_last_chunk().expect("a record ends with its scale and norm");
        let is_integer = scales.load_f32(simd).simd_eq(INTEGER_SCALE);
        let quantization_errors = is_integer
            .select(f32x16::splat(simd, 0.0), scales.load_f32(simd) * format.quantization_error_per_scale);
        let error_bounds_per_weight_norm =
            norms.load_f32(simd).mul_add(format.relative_error, quantization_errors);
        Self {
            blocks: pairs.as_chunks().0,
            scales,
            norms,
            error_bounds_per_weight_norm,
            relative_error: format.relative_error,
            next_samples: None,
        }
    }

    /// Whether every sample consists of small integers, and so is quantized exactly.
    #[inline(always)]
    pub fn is_integer(&self) -> bool {
        self.scales.load_f32(self.error_bounds_per_weight_norm.simd).simd_eq(INTEGER_SCALE).all_true()
    }

    /// Computes the effect of `update` with the sample x in `lane`. The net input of each sample y changes
    /// by `sample_coefficient · (x·y) + bias_change`.
    ///
    /// It also prefetches the `f64` values of x from `sample_address`, because the real update will read them.
    #[inline(always)]
    pub fn compute_correction(
        &self,
        lane: usize,
        update: UpdatePerUnitError,
        sample_address: *const f64,
    ) -> Correction<S> {
        let simd = self.error_bounds_per_weight_norm.simd;
        let lane = lane % TILE_SIZE; // removes bounds checks
        let blocks = self.blocks;
        prefetch_line(sample_address.wrapping_add(blocks.len() * LANES));
        let [products] = compute_dot_products(
            simd,
            blocks,
            #[inline(always)]
            |block| prefetch_line(sample_address.wrapping_add(block * LANES)),
            #[inline(always)]
            |_, block, pair| u32x16::splat(simd, blocks[block][pair].0[lane]),
        );
        let scales = self.scales.load_f32(simd) * (self.scales.extract_f32(lane) * update.sample_coefficient);
        // The Cauchy–Schwarz bound of the module docs, with x in the role of w.
        let error_bound_from_x =
            self.norms.load_f32(simd) * self.error_bounds_per_weight_norm.to_array()[lane];
        let product_error_bound =
            self.error_bounds_per_weight_norm.mul_add(self.norms.extract_f32(lane), error_bound_from_x);
        Correction {
            changes: products.mul_add(scales, update.bias_change),
            error_bound: product_error_bound
                .mul_add(update.sample_coefficient, update.bias_change * self.relative_error),
        }
    }
}

/// Computes the unscaled dot products of each sample in `blocks` with each of `N` quantized operands.
///
/// `load_operand(operand, block, pair)` returns one pair of an operand. `prefetch(block)` runs before each block.
#[inline(always)]
pub fn compute_dot_products<S: Simd, const N: usize>(
    simd: S,
    blocks: &[[TileVector; PAIRS_PER_BLOCK]],
    prefetch: impl Fn(usize),
    load_operand: impl Fn(usize, usize, usize) -> u32x16<S>,
) -> [f32x16<S>; N] {
    let mut totals = [f32x16::splat(simd, 0.0); N];
    for (block, pairs) in blocks.iter().enumerate() {
        prefetch(block);
        for (operand, total) in totals.iter_mut().enumerate() {
            let mut sums = i32x16::splat(simd, 0);
            for (pair, samples) in pairs.iter().enumerate() {
                let samples: i16x32<S> = samples.load_u32(simd).bitcast();
                let operands: i16x32<S> = load_operand(operand, block, pair).bitcast();
                // The fused instruction has a longer latency, which only independent accumulators can hide.
                sums = if pair == 0 || N == 1 {
                    sums + samples.pairwise_dot_product(operands)
                } else {
                    add_pair_products(sums, samples, operands)
                };
            }
            *total += sums.to_float::<f32x16<S>>();
        }
    }
    totals
}
