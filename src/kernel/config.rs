//! The kernel's choices of algorithm, and [`KernelConfig`], which overrides them in tests and benchmarks.

use std::cell::Cell;
use std::mem::DropGuard;

use fearless_simd::Level;

/// The algorithm that computes net inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Sums in the reference order, with one neuron or one sample per lane. Requires input-major weights. One threshold
    /// neuron on short samples trains with dot products instead, because both layouts are the same for it.
    Exact,
    /// Estimates with a vectorized `f64` dot product. Requires neuron-major weights and dense samples.
    DotProduct,
    /// Estimates with 16-bit integers, a tile at a time. Requires neuron-major weights and dense samples.
    Quantized,
}

/// How [`Strategy::Quantized`] trains on the next chunk of samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkMode {
    /// Uses tiles.
    Tiles,
    /// Uses dot products on one sample at a time, because too many estimates were uncertain.
    SampleLoop {
        /// The number of chunks until tiles are tried again.
        remaining_chunks: u32,
    },
}

/// An optimization that `benches/ablation.rs` can disable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastPath {
    /// `Strategy::Quantized`.
    QuantizedTiles,
    /// Quantizing the samples once per run instead of once per epoch.
    QuantizedCache,
    /// An error bound of zero when the weights and samples are small integers.
    ExactIntegers,
    /// Quantizing a tile with the scale of the previous tile.
    ScaleReuse,
    /// Prefetching every short sample while training by tiles.
    TilePrefetch,
    /// The training loop for one neuron on short samples.
    ShortLoop,
    /// `ChunkMode::SampleLoop`.
    TrainingFallback,
    /// Switching inference to `Strategy::Exact` when too many estimates are uncertain.
    InferenceFallback,
    /// `Strategy::DotProduct` for batches.
    DotProducts,
    /// Exact inference with one sample per lane.
    SampleLanes,
    /// Loops that are specialized for a layer of one neuron.
    SingleNeuron,
    /// Updating all neurons with one outer product.
    OuterProduct,
    /// Converting row-major or scaled samples to `f64` once per run.
    SampleCache,
    /// Prefetching the weights that a sparse sample selects.
    SparsePrefetch,
    /// Huge pages for large buffers.
    HugePages,
    /// Computing `perf` from the number of wrong outputs.
    ErrorCount,
    /// Evaluating `perf` on a second thread during the next epoch.
    BackgroundEvaluation,
    /// Training groups of independent neurons on separate threads.
    NeuronGroups,

    /// All use of threads.
    Threads,
    /// A quantized output layer in `Cascade::classify_one`.
    SingleSampleQuantized,
    /// A dot product in `classify_one` for a layer of one neuron.
    SingleSampleDot,
    /// A small stack buffer for a single sample that enters a sparse layer.
    SingleSampleCopy,
}

impl FastPath {
    #[inline(always)]
    pub(super) fn is_enabled(self) -> bool {
        KernelConfig::current().disabled != Some(self)
    }
}

/// Overrides of the kernel's automatic choices. `None` keeps the automatic choice. No override changes a result.
#[derive(Clone, Copy, Debug)]
pub struct KernelConfig {
    /// The SIMD instruction set.
    pub simd_level: Option<Level>,
    /// The strategy for batches, wherever the samples allow it.
    pub strategy: Option<Strategy>,
    /// The mode of every chunk.
    pub chunk_mode: Option<ChunkMode>,
    /// The number of threads, however small the work. Jobs are also made small, so that they are shared.
    pub thread_count: Option<usize>,
    /// A fast path to disable.
    pub disabled: Option<FastPath>,
    /// A replacement for the threads that share a queue of jobs, with which a benchmark simulates more cores.
    pub scheduler: Option<Scheduler>,
}

/// Receives a thread count, and a function that runs the next job. It must call that function until it returns `false`.
type Scheduler = fn(usize, &dyn Fn() -> bool);

thread_local! {
    static CURRENT: Cell<KernelConfig> = const { Cell::new(KernelConfig::AUTOMATIC) };
}

impl KernelConfig {
    /// No overrides.
    pub const AUTOMATIC: Self = Self {
        simd_level: None,
        strategy: None,
        chunk_mode: None,
        thread_count: None,
        disabled: None,
        scheduler: None,
    };

    #[inline(always)]
    pub(super) fn current() -> Self {
        CURRENT.get()
    }

    /// Runs `function` with this configuration, on this thread and on the threads that the kernel spawns.
    pub fn install<T>(self, function: impl FnOnce() -> T) -> T {
        let _restore = DropGuard::new(CURRENT.replace(self), |previous| CURRENT.set(previous));
        function()
    }
}
