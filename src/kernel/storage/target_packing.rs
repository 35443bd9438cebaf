//! Validation and packing of the targets of threshold or competing neurons.
//!
//! Nothing branches on a target, because targets are unpredictable.

use fearless_simd::{dispatch, mask64x8, prelude::*};

use super::bits::{WORD_BITS, Word};
use super::samples::Value;
use crate::kernel::simd::{LANES, detect_level, load, prefetch_line};
use crate::kernel::transfer::Transfer;
use crate::kernel::tuning::PREFETCH_DISTANCE;

/// Writes one bit per target or, for competing neurons, the row of the 1. Returns whether the column is valid.
#[inline(always)]
pub fn pack_column<T: Value>(targets: &[T], transfer: Transfer, words: &mut [Word]) -> bool {
    let low = transfer.low();
    let mut valid_count = 0;
    let ones = targets.chunks(WORD_BITS).map(|targets| {
        let mut ones = 0;
        for (bit, &target) in targets.iter().enumerate() {
            ones |= Word::from(target.into() == 1.0) << bit;
            valid_count += usize::from((target.into() == 1.0) | (target.into() == low));
        }
        ones
    });
    write_words(ones, transfer, words) & (valid_count == targets.len())
}

/// Like [`pack_column`], for concatenated columns of `neuron_count` targets. It compares a vector at a time.
pub fn pack_dense_columns(
    targets: &[f64],
    neuron_count: usize,
    transfer: Transfer,
    words: &mut [Word],
) -> bool {
    let (vectors, remainder) = targets.as_chunks::<LANES>();
    let mut last_vector = [1.0; LANES];
    last_vector[..remainder.len()].copy_from_slice(remainder);
    // One bit per target, and padding for an unaligned read of 8 bytes.
    let mut bytes = vec![0; vectors.len() + 8];
    dispatch!(detect_level(), simd => {
        let mut is_valid = mask64x8::splat(simd, true);
        for (index, byte) in bytes[..vectors.len() + 1].iter_mut().enumerate() {
            prefetch_line(targets.as_ptr().wrapping_add(index * LANES + PREFETCH_DISTANCE));
            let values = load(simd, vectors.get(index).unwrap_or(&last_vector));
            is_valid &= values.simd_eq(1.0) | values.simd_eq(transfer.low());
            *byte = values.simd_eq(1.0).to_bitmask() as u8;
        }
        let read_bits = |start: usize, len: usize| {
            let bits = u64::from_le_bytes(bytes[start / 8..][..8].try_into().expect("the slice has 8 bytes"));
            (bits >> (start % 8) & ((1 << len) - 1)) as Word
        };
        let mut is_valid = is_valid.all_true();
        if neuron_count <= WORD_BITS {
            for (column, words) in words.as_chunks_mut::<1>().0.iter_mut().enumerate() {
                is_valid &= write_words([read_bits(column * neuron_count, neuron_count)], transfer, words);
            }
            return is_valid;
        }
        let word_count = words.len() / (targets.len() / neuron_count);
        for (column, words) in words.chunks_exact_mut(word_count).enumerate() {
            let rows = (0..neuron_count).step_by(WORD_BITS);
            let ones = rows.map(|row| read_bits(column * neuron_count + row, WORD_BITS.min(neuron_count - row)));
            is_valid &= write_words(ones, transfer, words);
        }
        is_valid
    })
}

/// Writes a column whose targets of 1 are the set bits of `ones`. Returns `false` if competing neurons do not have exactly one.
#[inline(always)]
fn write_words(ones: impl IntoIterator<Item = Word>, transfer: Transfer, words: &mut [Word]) -> bool {
    let is_competitive = transfer == Transfer::Competitive;
    let mut one_count = 0;
    let mut one_row = 0;
    for (index, ones) in ones.into_iter().enumerate() {
        one_count += ones.count_ones();
        one_row = if ones == 0 { one_row } else { (index * WORD_BITS) as Word + ones.trailing_zeros() };
        words[if is_competitive { 0 } else { index }] = if is_competitive { one_row } else { ones };
    }
    !is_competitive | (one_count == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dense_columns_match_single_columns() {
        const COLUMN_COUNT: usize = 11;
        for transfer in [Transfer::Competitive, Transfer::Threshold { low: -1.0 }] {
            for neuron_count in [1, 2, 7, 8, 9, 31, 32, 33, 64, 70] {
                let word_count = if transfer == Transfer::Competitive {
                    1
                } else {
                    usize::div_ceil(neuron_count, WORD_BITS)
                };
                let is_one = |index: usize| index % neuron_count == index / neuron_count * 13 % neuron_count;
                let valid = Vec::from_fn(neuron_count * COLUMN_COUNT, |index| {
                    if is_one(index) { 1.0 } else { transfer.low() }
                });
                for (index, value) in (0..valid.len())
                    .flat_map(|index| [1.0, transfer.low(), 0.5, f64::NAN].map(|value| (index, value)))
                {
                    let mut targets = valid.clone();
                    targets[index] = value;
                    let mut expected = vec![0; word_count * COLUMN_COUNT];
                    let mut columns = targets.chunks(neuron_count).zip(expected.chunks_mut(word_count));
                    let is_valid = columns.all(|(targets, words)| pack_column(targets, transfer, words));
                    let mut words = vec![0; expected.len()];
                    assert_eq!(pack_dense_columns(&targets, neuron_count, transfer, &mut words), is_valid);
                    assert!(!is_valid || words == expected, "{neuron_count} neurons, {value} at {index}");
                }
            }
        }
    }
}
