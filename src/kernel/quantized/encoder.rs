//! [`TileEncoder`]: quantizes 16 samples, and transposes them into a tile.

use fearless_simd::{f32x16, i16x32, prelude::*, u32x16};

use super::quantize::{INTEGER_SCALE, are_small_integers, bound_error_per_scale, choose_scale, quantize};
use super::tile::compute_dot_products;
use crate::kernel::config::FastPath;
use crate::kernel::simd::{LANES, TILE_SIZE, TileVector, transpose};
use crate::kernel::storage::{AlignedBuffer, BitMatrix, SampleReader, Selection, Storage, WORD_BITS};

/// Encodes one tile at a time. The samples of a tile share one scale.
pub struct TileEncoder {
    /// The concatenated quantized samples, with one vector of padding for [`transpose_pairs`].
    quantized: AlignedBuffer<i16>,
    /// The scale of the last tile.
    scale: f32,
    /// The scratch tile of [`Self::encode_records`].
    scratch_tile: Vec<TileVector>,
}

impl TileEncoder {
    pub fn new(input_count: usize) -> Self {
        let quantized = AlignedBuffer::zeros(TILE_SIZE * input_count + 2 * TILE_SIZE);
        Self { quantized, scale: INTEGER_SCALE, scratch_tile: Vec::new() }
    }

    /// Sets `self.scale` and `self.quantized` for `values`.
    #[inline(always)]
    fn quantize_samples<S: Simd>(&mut self, simd: S, values: &[[f64; LANES]]) {
        let quantized = self.quantized.as_chunks_mut().0;
        let is_integer = are_small_integers(simd, values);
        // The previous scale is usually adequate, which saves a pass to find the maximum.
        if !is_integer && self.scale != INTEGER_SCALE && FastPath::ScaleReuse.is_enabled() {
            let stats = quantize::<S, true>(simd, values, 1.0 / self.scale, quantized);
            if stats.is_in_range() && stats.has_adequate_resolution() {
                return;
            }
        }
        self.scale = if is_integer { INTEGER_SCALE } else { choose_scale(values) };
        quantize::<S, true>(simd, values, 1.0 / self.scale, quantized);
    }

    /// Encodes `columns` into `tile`, whose padding pairs must already be zero.
    #[inline(always)]
    pub fn encode_tile<S: Simd>(
        &mut self,
        simd: S,
        reader: &mut SampleReader,
        columns: Selection,
        tile: &mut [TileVector],
    ) {
        let input_count = reader.matrix.input_count;
        if let Storage::Bits { bits, low } = reader.matrix.storage {
            reader.prefetch_lookahead(columns);
            return encode_bits(simd, bits, low, columns, tile);
        }
        self.quantize_samples(
            simd,
            reader.read_concatenated(columns, TILE_SIZE)[..TILE_SIZE * input_count].as_chunks().0,
        );

        let (pairs, [scales, norms]) =
            tile.split_last_chunk_mut().expect("a record ends with its scale and norm");
        let row_starts = std::array::from_fn(|lane| lane * input_count);
        transpose_pairs(simd, &self.quantized, row_starts, &mut pairs[..input_count.div_ceil(2)]);
        clear_pair_padding(simd, pairs, input_count);
        let blocks = pairs.as_chunks().0;
        let [squared_norms] = compute_dot_products(
            simd,
            blocks,
            #[inline(always)]
            |_| (),
            #[inline(always)]
            |_, block, pair| blocks[block][pair].load_u32(simd),
        );
        let error = if self.scale == INTEGER_SCALE { 0.0 } else { bound_error_per_scale(input_count) };
        scales.store_f32(f32x16::splat(simd, self.scale));
        // With an infinite scale, the quantized values are arbitrary and the sum may be negative; hence `abs`.
        norms.store_f32((squared_norms.abs().sqrt() + error) * self.scale);
    }

    /// Encodes `columns` as 16 concatenated records, which is the transpose of a tile.
    #[inline(always)]
    pub fn encode_records<S: Simd>(
        &mut self,
        simd: S,
        reader: &mut SampleReader,
        columns: Selection,
        records: &mut [u32],
    ) {
        let field_count = records.len() / TILE_SIZE;
        let mut tile = std::mem::take(&mut self.scratch_tile);
        tile.resize(field_count, TileVector::default());
        self.encode_tile(simd, reader, columns, &mut tile);
        for (lane, record) in records.chunks_exact_mut(field_count).enumerate() {
            record.iter_mut().zip(&tile).for_each(|(field, vector)| *field = vector.0[lane]);
        }
        self.scratch_tile = tile;
    }
}

/// Encodes bit-packed samples into `tile`. A set bit becomes 1, and a clear bit becomes `low`, which is 0 or −1.
#[inline(always)]
fn encode_bits<S: Simd>(simd: S, bits: &BitMatrix, low: f64, columns: Selection, tile: &mut [TileVector]) {
    let (pairs, [scales, norms]) =
        tile.split_last_chunk_mut().expect("a record ends with its scale and norm");
    let input_count = bits.row_count();
    let word_count = input_count.div_ceil(WORD_BITS);
    let mut samples = [&[][..]; TILE_SIZE];
    for (lane, sample) in samples.iter_mut().enumerate() {
        *sample = &bits.column(columns.column_or_last(lane))[..word_count];
    }
    let if_set = i16x32::splat(simd, 1);
    let if_clear = i16x32::splat(simd, low as i16);
    let mut set_bit_counts = u32x16::splat(simd, 0);
    for word in 0..word_count {
        let words = u32x16::from_fn(
            simd,
            #[inline(always)]
            |lane| samples[lane][word],
        );
        set_bit_counts += words.count_ones();
        // Each half of the word is duplicated into both `i16`s of a lane. Each `i16` then tests its own bit.
        let halves = [words & 0xffff | words << 16, words & 0xffff_0000 | words >> 16];
        let pairs = &mut pairs[word * WORD_BITS / 2..input_count.div_ceil(2)];
        // The constant trip count lets the compiler unroll the loop.
        for pair in 0..WORD_BITS / 2 {
            if pair < pairs.len() {
                let bit_masks: u32 = bytemuck::cast([1u16 << (2 * pair % 16), 2 << (2 * pair % 16)]);
                let masked: i16x32<S> = (halves[pair / 8] & bit_masks).bitcast();
                pairs[pair].store_u32(masked.simd_eq(0).select(if_clear, if_set).bitcast::<u32x16<S>>());
            }
        }
    }
    clear_pair_padding(simd, pairs, input_count);
    let squared_norms =
        if low == 0.0 { set_bit_counts.to_float() } else { f32x16::splat(simd, input_count as f32) };
    scales.store_f32(f32x16::splat(simd, INTEGER_SCALE));
    norms.store_f32(squared_norms.sqrt());
}

/// Zeroes the second element of the last pair if `input_count` is odd.
#[inline(always)]
fn clear_pair_padding<S: Simd>(simd: S, pairs: &mut [TileVector], input_count: usize) {
    if input_count % 2 == 1 {
        let first_element_mask: u32 = bytemuck::cast([u16::MAX, 0]);
        let last_pair = &mut pairs[input_count / 2];
        last_pair.store_u32(last_pair.load_u32(simd) & first_element_mask);
    }
}

/// Sets lane `i` of `output[k]` to the k-th pair of the row that starts at `values[row_starts[i]]`.
/// It reads up to one vector past the end of each row.
#[inline(always)]
pub fn transpose_pairs<S: Simd>(
    simd: S,
    values: &[i16],
    row_starts: [usize; TILE_SIZE],
    output: &mut [TileVector],
) {
    let square_count = output.len().div_ceil(TILE_SIZE);
    let mut rows = [&[][..]; TILE_SIZE];
    for lane in 0..TILE_SIZE {
        rows[lane] = &values[row_starts[lane]..].as_chunks().0[..square_count];
    }
    for square_index in 0..square_count {
        let mut square = [u32x16::splat(simd, 0); TILE_SIZE];
        for lane in 0..TILE_SIZE {
            square[lane] = i16x32::load_array_ref(simd, &rows[lane][square_index]).bitcast();
        }
        let transposed = transpose(square);
        let output = &mut output[square_index * TILE_SIZE..];
        // The constant trip count keeps `transposed` in registers.
        for index in 0..TILE_SIZE {
            if index < output.len() {
                output[index].store_u32(transposed[index]);
            }
        }
    }
}
