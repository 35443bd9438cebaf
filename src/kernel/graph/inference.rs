//! Evaluates a [`Graph`] on one sample without allocating, or on a batch with one sample per SIMD lane.

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};

use fearless_simd::{dispatch, prelude::*};

use super::description::Graph;
use super::steps::run_steps;
use crate::kernel::net_input::sample_lanes::transpose_samples;
use crate::kernel::overflow::{Overflow, OverflowAt};
use crate::kernel::parallel::run_jobs;
use crate::kernel::simd::{LANES, chunk_starts, detect_level};
use crate::kernel::single::ScaledSample;
use crate::kernel::storage::{AlignedBuffer, Sample, SampleMatrix, SampleReader, Selection, Value};
use crate::kernel::tuning::{GRAPH_BLOCK_SIZE, compute_job_size, estimate_graph_cycles, prefers_graph_block};

/// The value counts of the two stack buffers. Zeroing the large one would take longer than evaluating a small net.
const SMALL_BUFFER_LEN: usize = 128;
const LARGE_BUFFER_LEN: usize = 4096;

thread_local! {
    /// The values of a graph that exceeds `LARGE_BUFFER_LEN`.
    static HEAP_BUFFER: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

impl Graph<'_> {
    /// Returns `consume(outputs)` for one sample.
    pub fn evaluate_sample<T: Value, Output>(
        &self,
        sample: Sample<T>,
        consume: impl FnOnce(&[f64]) -> Output,
    ) -> Result<Output, Overflow> {
        let evaluate = |values: &mut [f64]| {
            ScaledSample { raw: sample, scaling: None }.write_dense(&mut values[..self.input_count]);
            self.run_single_lane(values).map(|()| consume(&values[self.output_range()]))
        };
        match self.output_range().end {
            ..=SMALL_BUFFER_LEN => evaluate(&mut [0.0; SMALL_BUFFER_LEN]),
            value_count if value_count <= LARGE_BUFFER_LEN => evaluate(&mut [0.0; LARGE_BUFFER_LEN]),
            value_count => HEAP_BUFFER.with_borrow_mut(|values| {
                values.resize(values.len().max(value_count), 0.0);
                evaluate(values)
            }),
        }
    }

    fn run_single_lane(&self, values: &mut [f64]) -> Result<(), Overflow> {
        dispatch!(detect_level(), simd => run_steps::<_, 1>(simd, self, values.as_chunks_mut().0))
    }

    /// Writes the outputs of all samples as a column-major matrix.
    pub fn evaluate_batch(&self, samples: SampleMatrix, outputs: &mut [f64]) -> Result<(), OverflowAt> {
        let output_count = self.output_range().len();
        let value_count = self.output_range().end;
        let cycles = estimate_graph_cycles(self.weight_count(), value_count);
        let job_size = compute_job_size(samples.sample_count, cycles).next_multiple_of(GRAPH_BLOCK_SIZE);
        let jobs = (0..).step_by(job_size).zip(outputs.chunks_mut(job_size.saturating_mul(output_count)));
        // Jobs reuse each other's buffers, so that each thread allocates and zeroes only one.
        let idle_buffers = Mutex::new(Vec::new());
        let lock_buffers = || idle_buffers.lock().unwrap_or_else(PoisonError::into_inner);
        // The transposition writes whole squares, so it may pass the last value.
        let allocate_buffer = || AlignedBuffer::zeros((value_count + LANES) * GRAPH_BLOCK_SIZE);
        run_jobs(cycles.saturating_mul(samples.sample_count), jobs, |(start, outputs)| {
            let mut reader = samples.reader();
            let mut buffer = lock_buffers().pop();
            let blocks = outputs.chunks_mut(GRAPH_BLOCK_SIZE * output_count);
            for (start, outputs) in (start..).step_by(GRAPH_BLOCK_SIZE).zip(blocks) {
                let columns = samples.select_all().slice(start, GRAPH_BLOCK_SIZE);
                if prefers_graph_block(columns.len, value_count) {
                    let values = buffer.get_or_insert_with(allocate_buffer).as_chunks_mut().0;
                    let result = dispatch!(detect_level(), simd => {
                        self.evaluate_block(simd, &mut reader, columns, values, outputs)
                    });
                    if result.is_ok() {
                        continue;
                    }
                }
                // After a failure, this finds the first sample that caused it.
                for (column, outputs) in (start..).zip(outputs.chunks_mut(output_count)) {
                    self.evaluate_sample(reader.read_sample(column), |values| {
                        outputs.copy_from_slice(values)
                    })
                    .map_err(|Overflow| OverflowAt(column))?;
                }
            }
            lock_buffers().extend(buffer);
            Ok(())
        })
    }

    /// Writes the outputs of up to [`GRAPH_BLOCK_SIZE`] columns. Unused lanes repeat some of those columns.
    #[inline(always)]
    fn evaluate_block<S: Simd>(
        &self,
        simd: S,
        reader: &mut SampleReader,
        columns: Selection,
        values: &mut [[f64; GRAPH_BLOCK_SIZE]],
        outputs: &mut [f64],
    ) -> Result<(), Overflow> {
        if reader.matrix.is_sparse() {
            values[..self.input_count].fill([0.0; GRAPH_BLOCK_SIZE]);
            (0..GRAPH_BLOCK_SIZE).for_each(|lane| {
                let sample = reader.read_sample(columns.column_or_last(lane));
                sample.entries().for_each(|(input, value)| values[input][lane] = value);
            });
        } else {
            for first_lane in chunk_starts(GRAPH_BLOCK_SIZE, LANES) {
                let group = columns.slice(first_lane.min(columns.len - 1), LANES);
                transpose_samples(
                    simd,
                    reader.read_concatenated(group, LANES),
                    self.input_count,
                    values,
                    first_lane,
                );
            }
        }
        run_steps(simd, self, values)?;
        let results = &values[self.output_range()];
        for (lane, outputs) in outputs.chunks_exact_mut(results.len()).take(GRAPH_BLOCK_SIZE).enumerate() {
            outputs.iter_mut().zip(results).for_each(|(output, result)| *output = result[lane]);
        }
        Ok(())
    }
}
