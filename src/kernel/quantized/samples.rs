//! The cache of quantized samples, and [`TileSource`], which provides tiles with or without that cache.

use std::convert::Infallible;

use fearless_simd::{dispatch, prelude::*};

use super::encoder::{TileEncoder, transpose_pairs};
use super::tile::{Tile, TileFormat};
use crate::kernel::parallel::run_jobs;
use crate::kernel::simd::{TILE_SIZE, TileVector, chunk_starts, detect_level, prefetch_slice};
use crate::kernel::storage::{AlignedBuffer, SampleMatrix, SampleReader, Selection};
use crate::kernel::tuning::compute_job_size;

/// All samples of a matrix, quantized.
pub enum QuantizedSamples {
    /// Consecutive tiles, for sequential access.
    Tiles(AlignedBuffer<TileVector>),
    /// Consecutive records, for random access, with one vector of padding for [`transpose_pairs`].
    Records(AlignedBuffer<u32>),
}

impl QuantizedSamples {
    /// Quantizes `samples` for sequential access. Returns `None` if the allocation fails.
    pub fn new_tiles(samples: SampleMatrix) -> Option<Self> {
        let tiles = AlignedBuffer::try_zeros("quantized samples", count_vectors(samples)?).ok()?;
        Some(Self::Tiles(tiles).fill_from(samples))
    }

    /// Quantizes `samples` for random access. Returns `None` if the allocation fails.
    pub fn new_records(samples: SampleMatrix) -> Option<Self> {
        let len = count_vectors(samples)?.checked_add(1)?.checked_mul(TILE_SIZE)?;
        Some(Self::Records(AlignedBuffer::try_zeros("quantized samples", len).ok()?).fill_from(samples))
    }

    fn fill_from(mut self, samples: SampleMatrix) -> Self {
        let SampleMatrix { input_count, sample_count, .. } = samples;
        let field_count = TileFormat::new(input_count).field_count;
        let stores_tiles = matches!(self, Self::Tiles(_));
        let fields: &mut [u32] = match &mut self {
            Self::Tiles(tiles) => bytemuck::cast_slice_mut(tiles),
            Self::Records(records) => records,
        };
        // With large jobs, two threads rarely fault in the same huge page.
        let job_size =
            compute_job_size(sample_count, input_count).max(sample_count / 16).next_multiple_of(TILE_SIZE);
        let jobs = chunk_starts(sample_count, job_size).zip(fields.chunks_mut(job_size * field_count));
        let Ok(()) = run_jobs::<_, Infallible>(samples.value_count(), jobs, |(job_start, fields)| {
            let mut reader = samples.reader();
            let mut encoder = TileEncoder::new(input_count);
            let tiles = fields.chunks_exact_mut(TILE_SIZE * field_count);
            dispatch!(detect_level(), simd => for (index, fields) in tiles.enumerate() {
                let columns = samples.select_all().slice(job_start + index * TILE_SIZE, TILE_SIZE);
                if stores_tiles {
                    encoder.encode_tile(simd, &mut reader, columns, bytemuck::cast_slice_mut(fields));
                } else {
                    encoder.encode_records(simd, &mut reader, columns, fields);
                }
            });
            Ok(())
        });
        self
    }
}

/// Counts the vectors in all tiles of `samples`. Returns `None` on overflow.
fn count_vectors(samples: SampleMatrix) -> Option<usize> {
    samples.sample_count.div_ceil(TILE_SIZE).checked_mul(TileFormat::new(samples.input_count).field_count)
}

/// Provides the tiles of any columns in order: from cached tiles, from cached records, or by encoding it.
pub struct TileSource<'a> {
    format: TileFormat,
    /// At most one of the two caches is nonempty.
    cached_tiles: &'a [TileVector],
    cached_records: &'a [u32],
    /// The selected columns whose tiles have not been built.
    remaining_columns: Selection<'a>,
    /// The cached tiles that have not been loaded. It is empty if the selected columns are not cached as tiles.
    remaining_tiles: &'a [TileVector],
    /// The last tile that was not in `cached_tiles`.
    scratch_tile: Vec<TileVector>,
    encoder: Option<TileEncoder>,
}

impl<'a> TileSource<'a> {
    pub fn new(cache: Option<&'a QuantizedSamples>, input_count: usize) -> Self {
        Self {
            format: TileFormat::new(input_count),
            cached_tiles: if let Some(QuantizedSamples::Tiles(tiles)) = cache { tiles } else { &[] },
            cached_records: if let Some(QuantizedSamples::Records(records)) = cache { records } else { &[] },
            remaining_columns: Selection::from_range(0..0),
            remaining_tiles: &[],
            scratch_tile: Vec::new(),
            encoder: None,
        }
    }

    /// Sets the columns that [`Self::load_next_tile`] loads.
    pub fn select_columns(&mut self, columns: Selection<'a>) {
        let start = columns.range_start().filter(|start| start.is_multiple_of(TILE_SIZE));
        let tiles =
            start.and_then(|start| self.cached_tiles.get(start / TILE_SIZE * self.format.field_count..));
        self.remaining_tiles = tiles.unwrap_or_default();
        self.remaining_columns = columns;
    }

    #[inline(always)]
    pub fn load_next_tile<S: Simd>(&mut self, simd: S, reader: &mut SampleReader) -> Tile<'_, S> {
        let format = self.format;
        let mut next_samples = None;
        let vectors = match self.remaining_tiles.split_off(..format.field_count) {
            Some(vectors) => vectors,
            None => {
                let start = self.remaining_columns.range_start();
                next_samples = start.and_then(|start| reader.direct_address(start + TILE_SIZE));
                &self.build_next_tile(simd, reader)[..format.field_count]
            }
        };
        Tile { next_samples, ..Tile::new(simd, format, vectors) }
    }

    #[inline(never)]
    fn build_next_tile<S: Simd>(&mut self, simd: S, reader: &mut SampleReader) -> &[TileVector] {
        let columns = self.remaining_columns.slice(0, TILE_SIZE);
        self.remaining_columns = self.remaining_columns.slice(TILE_SIZE, usize::MAX);
        let records = self.cached_records;
        let field_count = self.format.field_count;
        self.scratch_tile.resize(field_count, TileVector::default());
        simd.vectorize(
            #[inline(always)]
            || {
                if records.is_empty() {
                    let encoder =
                        self.encoder.get_or_insert_with(|| TileEncoder::new(reader.matrix.input_count));
                    return encoder.encode_tile(simd, reader, columns, &mut self.scratch_tile);
                }
                for &column in columns.lookahead() {
                    prefetch_slice(
                        &records[column * field_count..][..field_count.next_multiple_of(TILE_SIZE)],
                    );
                }
                // The offsets count `i16`s, and a field holds two.
                let row_starts = std::array::from_fn(|lane| 2 * field_count * columns.column_or_last(lane));
                transpose_pairs(simd, bytemuck::cast_slice(records), row_starts, &mut self.scratch_tile);
            },
        );
        &self.scratch_tile
    }
}
