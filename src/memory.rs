//! Fallible allocation, for sizes that come from a file or from a product of arguments. Other sizes use `Vec`.
//!
//! Each function's `name` identifies the contents in [`Error::TooLarge`].

use bytemuck::Zeroable;
use bytemuck::allocation::try_zeroed_vec;
use nalgebra::DMatrix;

use crate::error::{Error, Result};

/// Allocates the zeroed elements of a `row_count × column_count` matrix.
pub fn try_zeros<T: Zeroable>(name: &'static str, row_count: usize, column_count: usize) -> Result<Vec<T>> {
    let len = row_count.checked_mul(column_count);
    len.and_then(|len| try_zeroed_vec(len).ok())
        .ok_or(Error::TooLarge { name, shape: (row_count, column_count) })
}

pub fn try_zero_matrix(name: &'static str, row_count: usize, column_count: usize) -> Result<DMatrix<f64>> {
    Ok(DMatrix::from_vec(row_count, column_count, try_zeros(name, row_count, column_count)?))
}

/// Reserves capacity for `additional` items. It grows by a quarter instead of doubling, to limit unused memory.
#[inline]
pub fn try_reserve<T>(name: &'static str, items: &mut Vec<T>, additional: usize) -> Result<()> {
    let has_capacity = items.capacity() - items.len() >= additional;
    if has_capacity || items.try_reserve_exact(additional.max(items.len() / 4)).is_ok() {
        return Ok(());
    }
    Err(Error::TooLarge { name, shape: (items.len().saturating_add(additional), 1) })
}

/// A fallible `Iterator::collect`.
pub fn try_collect<T>(name: &'static str, items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut collected = Vec::new();
    try_reserve(name, &mut collected, items.len())?;
    collected.extend(items);
    Ok(collected)
}
