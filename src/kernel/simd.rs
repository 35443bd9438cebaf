//! Shared SIMD operations. A vector has 512 bits on every CPU; with narrower registers it occupies several.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, f32x16, f64x8, i16x32, i32x16, prelude::*, u32x16};

use super::config::KernelConfig;

/// The number of `f64` lanes in a vector.
pub const LANES: usize = 8;

/// The number of 32-bit lanes in a vector, which is the number of samples in a tile.
pub const TILE_SIZE: usize = 16;

pub const CACHE_LINE_BYTES: usize = 64;

/// One bit per lane, with lane 0 in the least significant bit.
pub type LaneMask = u32;

/// One `u32` or `f32` per sample of a tile, aligned to a cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct TileVector(pub [u32; TILE_SIZE]);

impl TileVector {
    #[inline(always)]
    pub fn load_u32<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn load_f32<S: Simd>(&self, simd: S) -> f32x16<S> {
        self.load_u32(simd).bitcast()
    }

    #[inline(always)]
    pub fn extract_f32(&self, lane: usize) -> f32 {
        f32::from_bits(self.0[lane])
    }

    #[inline(always)]
    pub fn store_u32<S: Simd>(&mut self, values: u32x16<S>) {
        values.store_array(&mut self.0);
    }

    #[inline(always)]
    pub fn store_f32<S: Simd>(&mut self, values: f32x16<S>) {
        self.store_u32(values.bitcast::<u32x16<S>>());
    }
}

/// Returns the best SIMD level of this CPU, unless the [`KernelConfig`] overrides it.
#[inline]
pub fn detect_level() -> Level {
    KernelConfig::current().simd_level.unwrap_or_else(Level::new)
}

/// Calls an `#[inline(always)]` closure with the CPU's target features, so that its loops can be auto-vectorized.
#[inline(always)]
pub fn vectorize<T>(function: impl FnOnce() -> T) -> T {
    dispatch!(detect_level(), _ => function())
}

/// Loads the first [`LANES`] values of a slice.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64]) -> f64x8<S> {
    f64x8::from_slice(simd, &values[..LANES])
}

/// Equivalent to `(0..len).step_by(chunk_size)`, in a form that compiles to a tighter loop.
#[inline(always)]
pub fn chunk_starts(len: usize, chunk_size: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(chunk_size)).map(move |chunk| chunk * chunk_size)
}

/// Computes `sums[i] + a[2i]·b[2i] + a[2i + 1]·b[2i + 1]`, which must not overflow.
#[inline(always)]
pub fn add_pair_products<S: Simd>(sums: i32x16<S>, a: i16x32<S>, b: i16x32<S>) -> i32x16<S> {
    // AVX-512 VNNI has one instruction for this. LLVM splits it, unless it is the saturating variant.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = sums.simd.level().as_avx512() {
        use std::arch::x86_64::{__m512i, _mm512_dpwssds_epi32};
        fearless_simd::kernel!(
            #[inline(always)]
            fn add_fused(_avx512: Avx512, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
                _mm512_dpwssds_epi32(sums, a, b)
            }
        );
        return add_fused(avx512, sums.into(), a.into(), b.into()).simd_into(sums.simd);
    }
    sums + a.pairwise_dot_product(b)
}

/// Transposes a matrix of `N` vectors with `N` lanes each.
#[inline(always)]
pub fn transpose<S: Simd, V: SimdBase<S>, const N: usize>(matrix: [V; N]) -> [V; N] {
    const { assert!(N == 8 || N == 16) };
    // Each shuffle rotates the bits of an element's index by one. A loop would spill the vectors to memory.
    let matrix = shuffle(shuffle(shuffle(matrix)));
    if N == 16 { shuffle(matrix) } else { matrix }
}

/// Performs a perfect shuffle of all `N × N` elements.
#[inline(always)]
fn shuffle<S: Simd, V: SimdBase<S>, const N: usize>(input: [V; N]) -> [V; N] {
    let mut output = input;
    for pair in 0..N / 2 {
        (output[2 * pair], output[2 * pair + 1]) = input[pair].interleave(input[pair + N / 2]);
    }
    output
}

/// Returns `if condition { if_true } else { if_false }` without a branch, for unpredictable conditions.
#[inline(always)]
pub fn select_branchless(condition: bool, if_true: f64, if_false: f64) -> f64 {
    // LLVM compiles a select between floats to a branch, so this selects between integers.
    let difference = if_true.to_bits().wrapping_sub(if_false.to_bits());
    f64::from_bits(if_false.to_bits().wrapping_add(select_unpredictable(condition, difference, 0)))
}

/// Prefetches the start of `values`. The hardware prefetcher takes over after 32 cache lines.
#[inline(always)]
pub fn prefetch_slice<T>(values: &[T]) {
    let byte_count = size_of_val(values).min(32 * CACHE_LINE_BYTES);
    let mut offset = 0;
    while offset < byte_count {
        prefetch_line(values.as_ptr().wrapping_byte_add(offset));
        offset += CACHE_LINE_BYTES;
    }
    prefetch_line(values.as_ptr().wrapping_byte_add(byte_count.saturating_sub(1)));
}

/// Prefetches one cache line on x86-64. `address` need not be valid, because it is not dereferenced.
#[inline(always)]
pub fn prefetch_line<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = Level::baseline().as_sse2() {
        fearless_simd::kernel!(
            #[inline(always)]
            fn prefetch(_sse2: Sse2, line: *const i8) {
                std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(line);
            }
        );
        prefetch(sse2, address.cast());
    }
    let _ = address;
}
