//! Strategy selection and tuning constants. They affect speed and memory, and never a result.
//!
//! Each heading names the benchmark that sets the values below it.

use std::time::Duration;

use super::config::{ChunkMode, FastPath, KernelConfig, Strategy};
use super::simd::{LANES, TILE_SIZE};

/// The size and format of a batch of samples, and the size of the layer that processes it.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    pub format: SampleFormat,
    pub input_count: usize,
    pub sample_count: usize,
    /// The number of values in all samples, without the implicit zeros of a sparse matrix.
    pub value_count: usize,
    pub neuron_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SampleFormat {
    Dense,
    Sparse,
    /// One bit per value: the outputs of a hidden layer.
    Bits,
}

/// The order in which each epoch reads the samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessOrder {
    /// Every sample, in column order.
    Sequential,
    /// A permutation or a subset.
    Random,
}

// ---- Strategy: benches/peers, and QuantizedTiles, DotProducts, ShortLoop and TilePrefetch in benches/ablation.rs ----

/// With fewer samples, copying the weights to another layout costs more than it saves.
const MIN_SAMPLES_FOR_WEIGHT_COPY: usize = 2 * TILE_SIZE;

/// With more inputs, the rounding error of the `f32` sums makes nearly every estimate uncertain.
const MAX_QUANTIZED_INPUTS: usize = 1 << 17;

/// With fewer inputs, a sequential sum is faster than a vectorized dot product.
pub const MIN_DOT_PRODUCT_INPUTS: usize = 3 * LANES;

/// With more inputs, reading all `f64` samples costs one neuron more than the cache misses of its mistakes.
pub const MAX_SHORT_LOOP_INPUTS: usize = 20;

/// Up to this many values, the samples stay in the last-level cache between epochs.
const MAX_L3_CACHED_VALUES: usize = 1 << 20;

/// With fewer samples, one neuron per lane is faster than one sample per lane.
pub const MIN_SAMPLES_FOR_SAMPLE_LANES: usize = LANES / 2;

impl Workload {
    /// Selects the strategy for training threshold neurons for up to `epoch_count` epochs.
    pub fn select_training_strategy(self, epoch_count: usize, order: AccessOrder) -> Strategy {
        let is_bits = self.format == SampleFormat::Bits;
        let is_short_loop_faster = match order {
            // With tiles, each mistake waits for its `f64` sample, unless that is cached.
            AccessOrder::Sequential => self.value_count > MAX_L3_CACHED_VALUES,
            // Gathering a tile of short samples costs more than one neuron's dot products.
            AccessOrder::Random => self.input_count <= 2 * LANES,
        };
        if self.fits_short_loop() && is_short_loop_faster {
            return self.apply_overrides(Strategy::Exact);
        }
        // Quantizing a long sample costs about three dot products. Bits need no quantization.
        let amortizes_quantization =
            self.input_count < 64 || is_bits || epoch_count.saturating_mul(self.neuron_count) > 3;
        // Each mistake reads its tile again, which costs four dot products if the tile exceeds the cache.
        let max_inputs =
            if self.neuron_count < 4 && !is_bits { MAX_QUANTIZED_INPUTS / 8 } else { MAX_QUANTIZED_INPUTS };
        let is_quantizable = self.input_count <= max_inputs && amortizes_quantization;
        self.apply_overrides(if is_quantizable { Strategy::Quantized } else { Strategy::DotProduct })
    }

    /// Selects the strategy for one inference pass.
    pub fn select_inference_strategy(self) -> Strategy {
        self.apply_overrides(match (self.input_count, self.neuron_count) {
            (..=MAX_QUANTIZED_INPUTS, _) if self.format == SampleFormat::Bits => Strategy::Quantized,
            (..48, 1) => Strategy::Exact,
            (..=MAX_QUANTIZED_INPUTS, 2..) => Strategy::Quantized,
            _ => Strategy::DotProduct,
        })
    }

    /// Selects a strategy that works on input-major weights, the layout in which a model stores them.
    #[inline]
    pub fn select_in_place_strategy(self) -> Strategy {
        // Both layouts are the same for a single neuron.
        let is_dense_row = self.neuron_count == 1 && self.format != SampleFormat::Sparse;
        if is_dense_row { Strategy::DotProduct } else { Strategy::Exact }
    }

    /// Returns `preferred`, unless the samples are sparse or few, or the [`KernelConfig`] overrides it.
    fn apply_overrides(self, preferred: Strategy) -> Strategy {
        if self.format == SampleFormat::Sparse {
            return Strategy::Exact;
        }
        KernelConfig::current().strategy.unwrap_or(match preferred {
            _ if self.sample_count < MIN_SAMPLES_FOR_WEIGHT_COPY => self.select_in_place_strategy(),
            Strategy::Quantized if !FastPath::QuantizedTiles.is_enabled() => self.select_in_place_strategy(),
            Strategy::DotProduct if !FastPath::DotProducts.is_enabled() => Strategy::Exact,
            _ => preferred,
        })
    }

    /// Whether the loop for one neuron on short samples applies.
    pub fn fits_short_loop(self) -> bool {
        self.neuron_count == 1
            && self.format == SampleFormat::Dense
            && self.input_count <= MAX_SHORT_LOOP_INPUTS
            && FastPath::ShortLoop.is_enabled()
    }

    /// Whether prefetching every `f64` sample costs less than the cache misses of the mistakes.
    pub fn prefers_sample_prefetch(self) -> bool {
        self.has_short_samples()
            && self.value_count > MAX_L3_CACHED_VALUES
            && FastPath::TilePrefetch.is_enabled()
    }

    /// Whether quantizing each tile on demand is as fast as loading it from a cache in shuffled order.
    pub fn has_short_samples(self) -> bool {
        self.input_count <= LANES
    }
}

// ---- Adaptation to the data: TrainingFallback and InferenceFallback in benches/ablation.rs ----

/// The number of samples after which training selects its [`ChunkMode`] again.
pub const TRAINING_CHUNK_SIZE: usize = 2048;

/// The number of chunks in [`ChunkMode::SampleLoop`] before tiles are tried again.
const FALLBACK_CHUNK_COUNT: u32 = 15;

/// Up to this many values, samples or weights stay in the cache without prefetching.
pub const MAX_CACHED_VALUES: usize = 1 << 18;

/// The running totals of a trainer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    /// The number of samples processed, which is the denominator of the weight average.
    pub sample_count: u64,
    pub mistake_count: u64,
    /// The number of estimates that were uncertain, and so were recomputed.
    pub recomputed_count: u64,
}

impl Workload {
    /// Selects the mode of the next chunk, from the mode of the last chunk and the counters before and after it.
    pub fn select_chunk_mode(self, last_mode: ChunkMode, before: Counters, after: Counters) -> ChunkMode {
        let sample_count = after.sample_count - before.sample_count;
        let recomputed_count = after.recomputed_count - before.recomputed_count;
        let is_mostly_uncertain = 3 * recomputed_count > sample_count * self.neuron_count as u64;
        match last_mode {
            ChunkMode::SampleLoop { remaining_chunks: count @ 2.. } => {
                ChunkMode::SampleLoop { remaining_chunks: count - 1 }
            }
            _ if is_mostly_uncertain && FastPath::TrainingFallback.is_enabled() => {
                ChunkMode::SampleLoop { remaining_chunks: FALLBACK_CHUNK_COUNT }
            }
            _ => ChunkMode::Tiles,
        }
    }
}

/// Whether so many of `estimate_count` quantized estimates were recomputed that exact inference is faster.
pub fn prefers_exact_inference(recomputed_count: usize, estimate_count: usize) -> bool {
    4 * recomputed_count > estimate_count + TILE_SIZE && FastPath::InferenceFallback.is_enabled()
}

// ---- Updates and sparse layers: OuterProduct in benches/ablation.rs, and benches/serving.rs ----

/// Whether updating every neuron with one outer product is faster than updating `error_count` neurons separately.
#[inline(always)]
pub fn prefers_outer_product(error_count: usize, neuron_count: usize) -> bool {
    error_count > 2.max(neuron_count / 4) && FastPath::OuterProduct.is_enabled()
}

/// Whether a hidden layer with `nonzero_count` nonzero weights is faster in sparse storage.
pub fn prefers_sparse_weights(nonzero_count: usize, neuron_count: usize, input_count: usize) -> bool {
    nonzero_count <= neuron_count * usize::max(8, input_count / 4)
}

// ---- Threads: Threads, NeuronGroups and BackgroundEvaluation in benches/ablation.rs, and benches/threads.rs ----

/// The estimated CPU cycles that justify spawning one more thread.
pub const MIN_CYCLES_PER_THREAD: usize = 400_000;

/// The neuron count from which a split pays for shuffled samples, whose tiles each group must gather.
const MIN_SHUFFLED_SPLIT_NEURONS: usize = 4;

/// The thread count times the neuron count from which three or more threads are used even if mistakes are rare.
const MIN_THREAD_NEURON_PRODUCT: usize = 16;

/// The estimated CPU cycles that make the cost of dequeuing a job negligible.
const MIN_CYCLES_PER_JOB: usize = 50_000;

/// How long a thread polls before it blocks. Waking a blocked thread takes as long as a small epoch.
pub const SPIN_TIMEOUT: Duration = Duration::from_micros(300);

/// Training may stop early, so at most this many epochs count towards spawning a thread.
const MAX_ANTICIPATED_EPOCHS: usize = 30;

impl Workload {
    /// Estimates the CPU cycles to compute the net inputs of one sample.
    pub fn estimate_cycles_per_sample(self) -> usize {
        // Loading a value costs about 8 multiplications, and a cycle performs about 16.
        let values_per_sample = self.value_count / self.sample_count.max(1);
        4 + self.neuron_count + values_per_sample.saturating_mul(self.neuron_count + 8) / 16
    }

    /// Estimates the CPU cycles of one pass over `sample_count` samples.
    pub fn estimate_cycles(self, sample_count: usize) -> usize {
        sample_count.saturating_mul(self.estimate_cycles_per_sample())
    }

    /// Selects the number of groups in which to train independent neurons, given the `counters` of earlier epochs.
    pub fn select_group_count(self, thread_count: usize, order: AccessOrder, counters: Counters) -> usize {
        // Up to two samples per input are usually separable (Cover's theorem), so their mistakes soon end.
        let has_frequent_mistakes =
            counters.mistake_count > counters.sample_count / 6 && self.sample_count / 2 > self.input_count;
        // Each group reads every sample. If that is most of the work, a second thread is better used for evaluation.
        let is_read_bound = !has_frequent_mistakes
            || self.format == SampleFormat::Sparse
            || order == AccessOrder::Random && self.neuron_count < MIN_SHUFFLED_SPLIT_NEURONS;
        let is_faster = !is_read_bound
            || thread_count > 2
                && thread_count.saturating_mul(self.neuron_count) >= MIN_THREAD_NEURON_PRODUCT;
        let is_forced = KernelConfig::current().thread_count > Some(2);
        if !((is_faster || is_forced) && FastPath::NeuronGroups.is_enabled()) {
            return 1;
        }
        // The largest group sets the time of an epoch, so smaller groups would only read the samples more often.
        self.neuron_count.div_ceil(self.neuron_count.div_ceil(thread_count))
    }

    /// Estimates the CPU cycles to evaluate `sample_count` samples after each of up to `epoch_count` epochs.
    pub fn estimate_evaluation_cycles(self, sample_count: usize, epoch_count: usize) -> usize {
        self.estimate_cycles(sample_count.saturating_mul(epoch_count.min(MAX_ANTICIPATED_EPOCHS)))
    }
}

/// Returns the number of items per job, for `item_count` items that each take `cycles_per_item`.
pub fn compute_job_size(item_count: usize, cycles_per_item: usize) -> usize {
    if KernelConfig::current().thread_count.is_some() {
        return 5;
    }
    (MIN_CYCLES_PER_JOB / cycles_per_item.max(1)).max((item_count / 64).min(256)).max(1)
}

// ---- Feed-forward nets: `benches/peers/run.sh networks` ----

/// The number of inputs in a panel of exact sums. Their values and a pass's weights stay in the L1 cache.
pub const INPUTS_PER_PANEL: usize = 64;

/// The number of samples that pass through a graph together. They share each load of the weights.
#[cfg(feature = "mat")]
pub const GRAPH_BLOCK_SIZE: usize = 4 * LANES;

/// Whether to evaluate `sample_count` samples as one padded block, whose buffer is limited to 16 MiB.
#[cfg(feature = "mat")]
pub fn prefers_graph_block(sample_count: usize, value_count: usize) -> bool {
    sample_count >= GRAPH_BLOCK_SIZE / 4 && value_count <= 1 << 16
}

/// Estimates the CPU cycles to evaluate one sample of a graph.
#[cfg(feature = "mat")]
pub fn estimate_graph_cycles(weight_count: usize, value_count: usize) -> usize {
    weight_count / 6 + 2 * value_count
}

// ---- Memory: benches/peers, benches/odd_inputs.rs, and HugePages and SparsePrefetch in benches/ablation.rs ----

/// The distance, in `f64` values, at which a sequential read prefetches.
pub const PREFETCH_DISTANCE: usize = 512;

/// The distance, in vectors, at which a read of cached tiles prefetches.
pub const TILE_PREFETCH_DISTANCE: usize = 64;

/// The buffer size in bytes from which huge pages are requested. They reduce page faults and TLB misses.
pub const MIN_HUGE_PAGE_BYTES: usize = 4 << 20;

/// Returns the number of samples per inference chunk, such that the chunk's net inputs stay in the L1 cache.
pub fn compute_inference_chunk_size(neuron_count: usize) -> usize {
    (2048 / neuron_count).clamp(1, 512).next_multiple_of(TILE_SIZE)
}

/// Returns the number of column-major samples to convert to `f64` at once, such that they stay in the L1 cache.
pub fn compute_block_size(input_count: usize) -> usize {
    round_to_tiles(1024 / input_count.max(1))
}

/// As [`compute_block_size`], for row-major samples. The block is large enough to use whole cache lines.
pub fn compute_row_major_block_size(input_count: usize) -> usize {
    let input_count = input_count.max(1);
    round_to_tiles(((1 << 15) / input_count).max(TILE_SIZE).min((1 << 21) / input_count))
}

/// Returns the number of samples that share an error bound in the loop for short samples.
pub fn compute_short_loop_block_size(input_count: usize, is_sequential: bool) -> usize {
    if is_sequential { compute_block_size(input_count) } else { 2 * TILE_SIZE }
}

fn round_to_tiles(sample_count: usize) -> usize {
    if sample_count > TILE_SIZE { sample_count - sample_count % TILE_SIZE } else { sample_count.max(1) }
}

#[cfg(test)]
mod tests {
    use super::ChunkMode::{SampleLoop, Tiles};
    use super::*;

    fn create_workload(input_count: usize, sample_count: usize, neuron_count: usize) -> Workload {
        let value_count = input_count * sample_count;
        Workload { format: SampleFormat::Dense, input_count, sample_count, value_count, neuron_count }
    }

    #[test]
    fn chunk_mode_falls_back_while_estimates_are_uncertain() {
        let select = |last_mode, recomputed_count| {
            let after = Counters { sample_count: 1000, mistake_count: 200, recomputed_count };
            create_workload(10, 1000, 1).select_chunk_mode(last_mode, Counters::default(), after)
        };
        let fallback = |remaining_chunks| SampleLoop { remaining_chunks };
        assert_eq!(select(Tiles, 0), Tiles);
        assert_eq!(select(Tiles, 500), fallback(FALLBACK_CHUNK_COUNT));
        assert_eq!(select(fallback(2), 0), fallback(1));
        assert_eq!(select(fallback(1), 0), Tiles);
    }

    #[test]
    fn short_loop_is_selected_for_one_neuron_on_uncached_or_shuffled_samples() {
        let select = |input_count, sample_count, neuron_count, order| {
            create_workload(input_count, sample_count, neuron_count).select_training_strategy(10, order)
        };
        assert_eq!(select(10, 1_000_000, 1, AccessOrder::Sequential), Strategy::Exact);
        assert_eq!(select(10, 1000, 1, AccessOrder::Random), Strategy::Exact);
        assert_eq!(select(10, 1000, 1, AccessOrder::Sequential), Strategy::Quantized);
        assert_eq!(select(10, 1_000_000, 2, AccessOrder::Sequential), Strategy::Quantized);
        assert_eq!(select(21, 1_000_000, 1, AccessOrder::Sequential), Strategy::Quantized);
    }
}
