//! [`QuantizedWeights`], and the estimates that they give for a tile.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{dispatch, f32x16, prelude::*, u32x16};

use super::quantize::{INTEGER_SCALE, are_small_integers, bound_error_per_scale, choose_scale, quantize};
use super::tile::{PAIRS_PER_BLOCK, Tile, compute_dot_products, count_blocks};
use crate::error::Result;
use crate::kernel::simd::{TILE_SIZE, TileVector, detect_level, prefetch_line};
use crate::kernel::storage::{Layout, WORD_BITS, Weights, WeightsRef};
use crate::kernel::tuning::TILE_PREFETCH_DISTANCE;
use crate::memory;

/// `f32` represents every integer up to 2²⁴. This limit leaves headroom for the difference of two
/// estimates, and for rounding in the magnitude that is compared with it.
const EXACT_INTEGER_LIMIT: f32 = (1 << 21) as f32;

/// A bound on the error from underflow, including corrections. The worst case is a product of tiny scales
/// and a tiny coefficient that multiplies a large integer sum, which loses less than 1e-30.
const UNDERFLOW_ERROR: f32 = 1e-29;

/// Zero blocks after the last row, so that [`QuantizedWeights::row_with_arbitrary_padding`] stays in bounds.
const PADDING_BLOCKS: usize = WORD_BITS / (2 * PAIRS_PER_BLOCK);

/// The number of neurons that share one pass over a tile. More would spill registers.
const MAX_NEURONS_PER_PASS: usize = 5;

/// How to choose the scale of the weights.
#[derive(Clone, Copy, PartialEq)]
pub enum ScalePolicy {
    /// Use [`INTEGER_SCALE`] if all weights and biases are small integers. Later updates must be integers too.
    UnscaledIfInteger,
    /// Always scale the weights to the quantized range.
    Scaled,
}

/// A weight is too large for the current scale.
pub struct OutOfRange;

/// The error bound of a tile's estimates.
#[derive(Clone, Copy)]
pub struct TileErrorBound<S: Simd> {
    pub per_lane: f32x16<S>,
    /// Whether all arithmetic is on small integers, so that `per_lane` is zero and corrections add no error.
    pub has_no_rounding: bool,
}

/// The quantized weights for one block of inputs. Each `u32` is a pair of `i16`.
type Block = [u32; PAIRS_PER_BLOCK];

/// A quantized copy of a layer. All neurons share one scale and one error bound.
#[derive(Clone, Debug)]
pub struct QuantizedWeights {
    /// One row of `blocks_per_neuron` [`Block`]s per neuron. This and the `f32` biases are stored as whole cache
    /// lines, so that training does not write to a line that another thread uses.
    blocks: Vec<TileVector>,
    blocks_per_neuron: usize,
    biases: Vec<TileVector>,
    scale: f32,
    inverse_scale: f32,
    /// A bound on ‖w − ŵ‖.
    quantization_error: f32,
    /// The maximum squared norm of a quantized row since the scale was chosen.
    max_squared_norm: f32,
    /// The maximum absolute bias since the scale was chosen.
    max_bias: f32,
}

impl QuantizedWeights {
    /// Allocates storage for the shape of `weights`. Call [`Self::quantize_all`] before use.
    pub(in crate::kernel) fn allocate(weights: &Weights) -> Result<Self> {
        let blocks_per_neuron = count_blocks(weights.input_count);
        let block_count = weights.neuron_count * blocks_per_neuron + PADDING_BLOCKS;
        Ok(Self {
            blocks: memory::try_zeros(
                "quantized weights",
                (block_count * PAIRS_PER_BLOCK).div_ceil(TILE_SIZE),
                1,
            )?,
            blocks_per_neuron,
            biases: memory::try_zeros("quantized weights", weights.neuron_count.div_ceil(TILE_SIZE), 1)?,
            scale: 0.0,
            inverse_scale: 0.0,
            quantization_error: 0.0,
            max_squared_norm: 0.0,
            max_bias: 0.0,
        })
    }

    /// Quantizes input-major weights, for single-sample inference.
    pub fn from_weights(weights: &Weights) -> Result<Self> {
        let neuron_major = weights.to_layout(Layout::NeuronMajor)?;
        let mut quantized = Self::allocate(weights)?;
        dispatch!(detect_level(), simd => quantized.quantize_all(simd, neuron_major.as_ref(), ScalePolicy::Scaled));
        Ok(quantized)
    }

    /// Whether the weights and biases are small integers, and so are quantized exactly.
    #[inline(always)]
    pub(in crate::kernel) fn is_integer(&self) -> bool {
        self.scale == INTEGER_SCALE
    }

    pub(in crate::kernel) fn scale(&self) -> f64 {
        self.scale.into()
    }

    pub(in crate::kernel) fn max_bias(&self) -> f64 {
        self.max_bias.into()
    }

    /// The quantized weights of `neuron`, with one array per word of hidden outputs. Values past its last input are arbitrary.
    #[inline(always)]
    pub(in crate::kernel) fn row_with_arbitrary_padding(
        &self,
        neuron: usize,
        word_count: usize,
    ) -> &[[i16; WORD_BITS]] {
        let values: &[i16] =
            cast_slice(&cast_slice::<_, Block>(&self.blocks)[neuron * self.blocks_per_neuron..]);
        &values.as_chunks().0[..word_count]
    }

    /// Chooses a new scale, and quantizes every neuron of neuron-major `weights`.
    #[inline(never)]
    pub(in crate::kernel) fn quantize_all<S: Simd>(
        &mut self,
        simd: S,
        weights: WeightsRef,
        scale_policy: ScalePolicy,
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let values =
                    &weights.slice_from(0).as_chunks().0[..weights.neuron_count * self.blocks_per_neuron];
                let is_integer = scale_policy == ScalePolicy::UnscaledIfInteger
                    && are_small_integers(simd, values)
                    && weights.biases().iter().all(|bias| bias.fract() == 0.0);
                self.scale = if is_integer { INTEGER_SCALE } else { choose_scale(values) };
                self.inverse_scale = 1.0 / self.scale;
                self.quantization_error =
                    if is_integer { 0.0 } else { self.scale * bound_error_per_scale(weights.input_count) };
                self.max_squared_norm = 0.0;
                self.max_bias = 0.0;
                for neuron in 0..weights.neuron_count {
                    // The scale was chosen for these weights. If it is infinite, so is the error bound.
                    let _ = self.quantize_neuron(simd, weights, neuron);
                }
            },
        );
    }

    /// Quantizes one neuron with the current scale. Fails if a weight is out of range for that scale.
    #[inline(always)]
    pub(in crate::kernel) fn quantize_neuron<S: Simd>(
        &mut self,
        simd: S,
        weights: WeightsRef,
        neuron: usize,
    ) -> Result<(), OutOfRange> {
        let row = weights.padded_row(neuron);
        let output = &mut cast_slice_mut(&mut self.blocks)[neuron * row.len()..][..row.len()];
        let stats = quantize::<S, false>(simd, row, self.inverse_scale, output);
        let bias = weights.biases()[neuron] as f32;
        cast_slice_mut(&mut self.biases)[neuron] = bias;
        // Unlike `f32::max`, comparing bit patterns propagates NaN.
        let max_magnitude = |max: f32, value: f32| f32::from_bits(max.to_bits().max(value.abs().to_bits()));
        self.max_squared_norm = max_magnitude(self.max_squared_norm, stats.sum_of_squares.reduce_sum());
        self.max_bias = max_magnitude(self.max_bias, bias);
        if stats.is_in_range() { Ok(()) } else { Err(OutOfRange) }
    }

    /// Writes one vector of estimated net inputs per neuron, and returns their error bound.
    ///
    /// `max_coefficient_sum` bounds the sum of the absolute coefficients of all corrections that will be
    /// applied to these estimates. It determines whether integer arithmetic stays exact.
    #[inline(always)]
    pub(in crate::kernel) fn estimate_tile<S: Simd>(
        &self,
        tile: &Tile<S>,
        max_coefficient_sum: f32,
        estimates: &mut [TileVector],
    ) -> TileErrorBound<S> {
        let simd = tile.error_bounds_per_weight_norm.simd;
        let mut neuron = 0;
        while neuron < estimates.len() {
            // A constant neuron count keeps the accumulators in registers.
            neuron += match estimates.len() - neuron {
                1 => self.estimate_neurons::<S, 1>(tile, neuron, estimates),
                2 => self.estimate_neurons::<S, 2>(tile, neuron, estimates),
                MAX_NEURONS_PER_PASS.. => {
                    self.estimate_neurons::<S, MAX_NEURONS_PER_PASS>(tile, neuron, estimates)
                }
                _ => self.estimate_neurons::<S, 3>(tile, neuron, estimates),
            };
        }

        let weight_norm = self.max_squared_norm.sqrt() * self.scale + self.quantization_error;
        let sample_norms = tile.norms.load_f32(simd);
        // Zero weights that are never corrected give exact results for any samples.
        if self.is_integer() && (tile.is_integer() || weight_norm + max_coefficient_sum == 0.0) {
            let corrected_weight_norms = sample_norms.mul_add(max_coefficient_sum, weight_norm);
            let magnitudes =
                sample_norms.mul_add(corrected_weight_norms, self.max_bias + max_coefficient_sum);
            if magnitudes.simd_lt(EXACT_INTEGER_LIMIT).all_true() {
                return TileErrorBound { per_lane: f32x16::splat(simd, 0.0), has_no_rounding: true };
            }
        }
        // The factor 4 overflows to infinity if the difference of two estimates could overflow `f32`.
        let bias_error_bound = (4.0 * self.max_bias) * (0.25 * tile.relative_error) + UNDERFLOW_ERROR;
        let weight_error_bound = sample_norms.mul_add(self.quantization_error, bias_error_bound);
        TileErrorBound {
            per_lane: tile.error_bounds_per_weight_norm.mul_add(weight_norm, weight_error_bound),
            has_no_rounding: false,
        }
    }

    /// Writes the estimates of `N` neurons that start at `first_neuron`, and returns `N`.
    #[inline(always)]
    fn estimate_neurons<S: Simd, const N: usize>(
        &self,
        tile: &Tile<S>,
        first_neuron: usize,
        estimates: &mut [TileVector],
    ) -> usize {
        let simd = tile.error_bounds_per_weight_norm.simd;
        let block_count = tile.blocks.len();
        let blocks: &[Block] = cast_slice(&self.blocks);
        let mut rows = [&[][..]; N];
        for (neuron, row) in (first_neuron..).zip(&mut rows) {
            *row = &blocks[neuron * block_count..][..block_count];
        }
        let tile_address = tile.blocks.as_ptr().cast::<TileVector>();
        let vector_count = block_count * PAIRS_PER_BLOCK;
        // A pass prefetches as many cache lines as it reads.
        let address = match tile.next_samples {
            // The `f64` samples of a tile have four times as many lines as the tile.
            Some(samples) => samples
                .cast::<TileVector>()
                .wrapping_add((first_neuron / MAX_NEURONS_PER_PASS).min(3) * vector_count),
            None if first_neuron == 0 => tile_address.wrapping_add(TILE_PREFETCH_DISTANCE),
            // Later passes find this tile in the cache, so they prefetch the next one.
            None => tile_address.wrapping_add(vector_count),
        };
        // The blocks do not cover the two vectors of scales and norms.
        (0..2).for_each(|line| prefetch_line(address.wrapping_add(vector_count + line)));
        let sums: [_; N] = compute_dot_products(
            simd,
            tile.blocks,
            #[inline(always)]
            |block| {
                (0..PAIRS_PER_BLOCK)
                    .for_each(|line| prefetch_line(address.wrapping_add(block * PAIRS_PER_BLOCK + line)));
            },
            #[inline(always)]
            |row, block, pair| u32x16::splat(simd, rows[row][block][pair]),
        );
        let scales = tile.scales.load_f32(simd) * self.scale;
        let biases: &[f32] = &cast_slice(&self.biases)[first_neuron..][..N];
        for ((estimate, sum), &bias) in estimates[first_neuron..][..N].iter_mut().zip(sums).zip(biases) {
            estimate.store_f32(sum.mul_add(scales, bias));
        }
        N
    }
}
