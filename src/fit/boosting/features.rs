//! Quantizes the inputs to one byte each, so that a split is found from a histogram.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use crate::error::Result;

use crate::kernel::{Condition, SampleMatrix, compute_job_size, map_jobs};
use crate::memory;

/// The number of histogram bins of a feature.
pub const BIN_COUNT: usize = 32;

/// The number of consecutive codes that share a histogram bin.
pub const CODES_PER_BIN: usize = 8;

/// One bin is left free, so that adding an offset within a bin cannot overflow a byte.
const MAX_LEVEL_COUNT: usize = (BIN_COUNT - 1) * CODES_PER_BIN;

/// The maximum number of quantized inputs for each nonzero input of a typical sample. It keeps the time for a sparse
/// matrix in proportion to its size.
const MAX_INPUTS_PER_NONZERO: usize = 64;

/// The number of codes beyond which the sparsest inputs are left out.
const MAX_CODE_COUNT: usize = 1 << 26;

/// One quantized input, or a bundle of binary inputs of which at most one is high, such as a one-hot category.
pub struct Feature {
    /// If they are ordered, level `l` satisfies the first `l` of them. Otherwise it satisfies only number `l − 1`.
    pub conditions: Vec<Condition>,
    pub is_ordered: bool,
    /// The level of each sample times `stride`, which spreads the levels over the bins.
    pub codes: Vec<u8>,
    stride: usize,
}

impl Feature {
    /// Returns the condition that holds above `bin`, or only in `bin + 1` for a bundle, if `offset` is added to codes.
    pub fn find_condition(&self, bin: usize, offset: u8) -> usize {
        (CODES_PER_BIN * (bin + 1) - usize::from(offset)).div_ceil(self.stride) - 1
    }

    /// The codes that satisfy a condition.
    pub fn to_code_range(&self, condition: usize) -> RangeInclusive<u8> {
        let first = ((condition + 1) * self.stride) as u8;
        first..=if self.is_ordered { u8::MAX } else { first }
    }

    /// Adds a binary input to this bundle, unless it is high in a sample together with one of the others.
    fn try_bundle(&mut self, other: &Self) -> bool {
        let is_bundle = !self.is_ordered && !other.is_ordered && self.conditions.len() + 2 < BIN_COUNT;
        if !is_bundle || self.codes.iter().zip(&other.codes).fold(false, |any, (&a, &b)| any | (a.min(b) > 0))
        {
            return false;
        }
        self.conditions.push(other.conditions[0]);
        let level = self.conditions.len() as u8;
        self.codes.iter_mut().zip(&other.codes).for_each(|(code, other)| *code += other * level);
        true
    }
}

/// Quantizes `columns` of `samples`, at quantiles of the columns in `subsample`. Constant inputs have no feature.
pub fn quantize_inputs(
    samples: SampleMatrix,
    columns: &[usize],
    subsample: &[usize],
) -> Result<Vec<Feature>> {
    let thresholds = find_thresholds(samples, subsample, MAX_CODE_COUNT / columns.len())?;
    let width = thresholds.len();
    if width == 0 {
        return Ok(Vec::new());
    }
    // The row of each input in a block of values. Row 0 receives the inputs that have no thresholds.
    let mut indices = memory::try_zeros::<u32>("inputs", samples.input_count, 1)?;
    thresholds.iter().zip(1..).for_each(|(&(input, _), number)| indices[input] = number);

    // Each block of samples is stored input by input.
    const BLOCK_SIZE: usize = 64;
    let mut levels = memory::try_zeros::<u8>("values", width, columns.len().next_multiple_of(BLOCK_SIZE))?;
    let job_size = compute_job_size(columns.len(), 10 * width).next_multiple_of(BLOCK_SIZE);
    let jobs = columns.chunks(job_size).zip(levels.chunks_mut(job_size * width));
    map_jobs(columns.len().saturating_mul(10 * width), jobs, |(columns, levels)| {
        let mut reader = samples.reader();
        let mut values = vec![[0.0; BLOCK_SIZE]; width + 1];
        for (columns, block) in columns.chunks(BLOCK_SIZE).zip(levels.chunks_mut(BLOCK_SIZE * width)) {
            values.fill([0.0; BLOCK_SIZE]);
            for (position, &column) in columns.iter().enumerate() {
                let entries = reader.read_sample(column).entries();
                entries.for_each(|(input, value)| values[indices[input] as usize][position] = value);
            }
            for ((levels, values), (_, thresholds)) in
                block.chunks_mut(BLOCK_SIZE).zip(&values[1..]).zip(&thresholds)
            {
                for (level, &value) in levels.iter_mut().zip(values) {
                    *level = thresholds.partition_point(|&threshold| threshold <= value) as u8;
                }
            }
        }
    });

    let mut features = Vec::<Feature>::new();
    for (index, (input, thresholds)) in thresholds.into_iter().enumerate() {
        let stride = (MAX_LEVEL_COUNT / (thresholds.len() + 1)).min(CODES_PER_BIN);
        let mut codes = Vec::with_capacity(levels.len() / width);
        for block in levels.chunks(BLOCK_SIZE).skip(index).step_by(width) {
            codes.extend(block.iter().map(|level| level * stride as u8));
        }
        codes.truncate(columns.len());
        let conditions: Vec<_> =
            thresholds.into_iter().map(|threshold| Condition { input, threshold }).collect();
        let feature = Feature { is_ordered: conditions.len() > 1, conditions, codes, stride };
        if !features.last_mut().is_some_and(|bundle| bundle.try_bundle(&feature)) {
            features.push(feature);
        }
    }
    Ok(features)
}

/// Returns each input that varies in `columns`, with its ascending thresholds.
fn find_thresholds(
    samples: SampleMatrix,
    columns: &[usize],
    max_sparse_count: usize,
) -> Result<Vec<(usize, Vec<f64>)>> {
    let mut inputs =
        memory::try_collect("inputs", (0..samples.input_count).map(|input| (input, Vec::new())))?;
    let mut reader = samples.reader();
    for &column in columns {
        let nonzero = reader.read_sample(column).entries().filter(|&(_, value)| value != 0.0);
        nonzero.for_each(|(input, value)| inputs[input].1.push(value));
    }
    let nonzero_count = inputs.iter().map(|(_, values)| values.len()).sum::<usize>();
    inputs.sort_by_key(|(_, values)| Reverse(values.len()));
    let mean_count = nonzero_count.div_ceil(columns.len());
    inputs.truncate((MAX_INPUTS_PER_NONZERO * mean_count).min(max_sparse_count.max(4 * mean_count)));
    inputs.sort_by_key(|&(input, _)| input);
    map_jobs(nonzero_count.saturating_mul(40), inputs.iter_mut(), |(_, values)| {
        values.resize(columns.len(), 0.0);
        values.sort_unstable_by(f64::total_cmp);
        *values = divide_sorted(values);
    });
    inputs.retain(|(_, thresholds)| !thresholds.is_empty());
    Ok(inputs)
}

/// Returns thresholds that divide `sorted` into levels of about equal size. A frequent value has its own level.
fn divide_sorted(sorted: &[f64]) -> Vec<f64> {
    let runs: Vec<_> = sorted.chunk_by(f64::eq).collect();
    let mut thresholds = Vec::new();
    let mut remaining_count = sorted.len();
    let mut level_size = 0;
    for (index, [run, next]) in runs.array_windows().enumerate() {
        level_size += run.len();
        let free_level_count = MAX_LEVEL_COUNT - 1 - thresholds.len();
        let is_full = level_size.max(next.len()) * free_level_count >= remaining_count;
        if is_full || runs.len() - index <= free_level_count {
            let midpoint = run[0].midpoint(next[0]);
            thresholds.push(if midpoint > run[0] { midpoint } else { next[0] });
            remaining_count -= std::mem::take(&mut level_size);
        }
    }
    thresholds
}
