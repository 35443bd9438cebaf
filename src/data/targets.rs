//! Validation of targets, and their conversion to the kernel's packed [`Targets`].

use super::argument::MatrixArgument;
use super::labels::{check_labels, write_label_targets};
use crate::error::{Error, Result};
use crate::kernel::{
    Activation, Targets, Transfer, Value, WORD_BITS, Word, compute_job_size, pack_column, pack_dense_columns,
    run_jobs,
};

/// Packs the target matrix `t`. Fails if a layer with `transfer` cannot output one of its columns.
pub fn pack_targets(t: &MatrixArgument, transfer: Transfer) -> Result<Targets> {
    let matrix = t.matrix();
    let (neuron_count, sample_count) = t.shape();
    let mut targets = Targets::try_zeros(transfer, neuron_count, sample_count)?;
    match borrow_storage(&mut targets) {
        TargetStorage::Real { values, activation } => {
            let mut reader = matrix.reader();
            for (column, values) in values.chunks_exact_mut(neuron_count).enumerate() {
                copy_real_column(t.name, column, reader.read_with_zeros(column), activation, values)?;
            }
        }
        TargetStorage::Packed { words, words_per_sample } => {
            let job_size = compute_job_size(sample_count, neuron_count);
            let jobs = (0..).step_by(job_size).zip(words.chunks_mut(job_size * words_per_sample));
            let cycles = matrix.value_count().saturating_add(4 * sample_count);
            let result = run_jobs(cycles, jobs, |(first_column, words)| {
                let mut reader = matrix.reader();
                let columns = first_column..first_column + words.len() / words_per_sample;
                if !matrix.is_sparse()
                    && pack_dense_columns(reader.read_values(columns), neuron_count, transfer, words)
                {
                    return Ok(());
                }
                // The targets are sparse, or this loop finds the first invalid column.
                for (column, words) in (first_column..).zip(words.chunks_exact_mut(words_per_sample)) {
                    if !pack_column(reader.read_with_zeros(column), transfer, words) {
                        return Err(column);
                    }
                }
                Ok(())
            });
            result.map_err(|column| {
                diagnose_column(t.name, column, matrix.reader().read_with_zeros(column), transfer)
            })?;
        }
    }
    Ok(targets)
}

/// Like [`pack_targets`], for one sample. It writes to preallocated `targets`.
#[inline]
pub fn pack_sample_targets<T: Value>(t: &[T], transfer: Transfer, targets: &mut Targets) -> Result<()> {
    match borrow_storage(targets) {
        TargetStorage::Real { values, activation } => copy_real_column("t", 0, t, activation, values),
        TargetStorage::Packed { words, .. } => {
            pack_column(t, transfer, words).then_some(()).ok_or_else(|| diagnose_column("t", 0, t, transfer))
        }
    }
}

/// Writes the targets that represent `labels` to preallocated `targets`.
#[inline]
pub fn pack_labels(labels: &[usize], targets: &mut Targets) -> Result<()> {
    let neuron_count = targets.neuron_count();
    // The bit of a single neuron is set for class 1, so its word is the class index too.
    let stores_class_index = neuron_count == 1 || matches!(targets, Targets::Competitive { .. });
    check_labels(labels, neuron_count.max(2))?;
    match borrow_storage(targets) {
        TargetStorage::Real { values, activation } => {
            write_label_targets(labels, Transfer::Smooth(activation).low(), values);
        }
        TargetStorage::Packed { words, words_per_sample } => {
            for (words, &label) in words.chunks_exact_mut(words_per_sample).zip(labels) {
                if stores_class_index {
                    words[0] = label as Word;
                } else {
                    words.fill(0);
                    words[label / WORD_BITS] = 1 << (label % WORD_BITS);
                }
            }
        }
    }
    Ok(())
}

/// Packs targets of 0 and 1, or of −1 and 1. Returns the bits, and the value that a clear bit represents.
#[cfg(any(feature = "plot", feature = "separability"))]
pub fn pack_binary_targets(t: &MatrixArgument) -> Result<(crate::kernel::BitMatrix, f64)> {
    let mut has_negative = false;
    t.for_each_finite(|_, column| has_negative |= column.values.contains(&-1.0))?;
    match pack_targets(t, Transfer::Threshold { low: if has_negative { -1.0 } else { 0.0 } }) {
        Ok(Targets::Threshold { bits, low }) => Ok((bits, low)),
        Ok(_) => unreachable!("the transfer function is a threshold"),
        Err(Error::InvalidTarget { argument, row, column, value, .. }) => {
            Err(Error::NotBinary { argument, row, column, value })
        }
        Err(error) => Err(error),
    }
}

enum TargetStorage<'a> {
    Packed { words: &'a mut [Word], words_per_sample: usize },
    Real { values: &'a mut [f64], activation: Activation },
}

#[inline]
fn borrow_storage(targets: &mut Targets) -> TargetStorage<'_> {
    match targets {
        Targets::Threshold { bits, .. } => TargetStorage::Packed {
            words_per_sample: bits.row_count().div_ceil(WORD_BITS),
            words: bits.words_mut(),
        },
        Targets::Competitive { classes, .. } => TargetStorage::Packed { words: classes, words_per_sample: 1 },
        Targets::Smooth { values, activation, .. } => TargetStorage::Real { values, activation: *activation },
    }
}

/// Copies one column of targets. Fails if one is outside the output range of `activation`.
#[inline]
fn copy_real_column<T: Value>(
    argument: &'static str,
    column: usize,
    targets: &[T],
    activation: Activation,
    output: &mut [f64],
) -> Result<()> {
    let (min, max) = activation.output_range().into_inner();
    for (row, (output, &target)) in output.iter_mut().zip(targets).enumerate() {
        *output = match target.into() {
            value if (min..=max).contains(&value) => value,
            value if value.is_finite() => {
                return Err(Error::TargetOutOfRange { argument, row, column, value, min, max });
            }
            value => return Err(Error::NotFinite { argument, row, column, value }),
        };
    }
    Ok(())
}

/// Returns the error for a column that [`pack_column`] rejected.
#[cold]
fn diagnose_column<T: Value>(
    argument: &'static str,
    column: usize,
    targets: &[T],
    transfer: Transfer,
) -> Error {
    let low = transfer.low();
    let values = targets.iter().map(|&target| target.into());
    match values.clone().enumerate().find(|&(_, value)| value != 1.0 && value != low) {
        Some((row, value)) if value.is_finite() => Error::InvalidTarget { argument, row, column, value, low },
        Some((row, value)) => Error::NotFinite { argument, row, column, value },
        None => {
            Error::NotOneHot { argument, column, one_count: values.filter(|&value| value == 1.0).count() }
        }
    }
}
