//! Splits into training, validation and test sets.

use rand::{Rng, RngExt};

use crate::error::{Error, Result};
use crate::memory::try_zeros;

/// The column indices of three sets, each in ascending order, from [`dividerand`], [`dividestratified`] or
/// [`divideind`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// The training set.
    #[doc(alias = "trainInd")]
    pub train: Vec<usize>,
    /// The validation set.
    #[doc(alias = "valInd")]
    pub val: Vec<usize>,
    /// The test set.
    #[doc(alias = "testInd")]
    pub test: Vec<usize>,
}

/// Randomly splits `samples` columns into a training, a validation and a test set, as the toolbox
/// does from the same stream. The ratios are scaled to sum to 1.
///
/// # Errors
///
/// If a ratio is negative or not finite, or all are zero.
///
/// # Examples
///
/// ```
/// let p = newp::rng(1).rand(4, 20);
/// let split = newp::dividerand(p.ncols(), 0.7, 0.15, 0.15, &mut newp::rng(0))?;
/// assert_eq!(p.select_columns(&split.train).ncols(), 14);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn dividerand<R: Rng + ?Sized>(
    samples: usize,
    train: f64,
    val: f64,
    test: f64,
    rng: &mut R,
) -> Result<Split> {
    let [val, test] =
        normalize_ratios(train, val, test)?.map(|fraction| (fraction * samples as f64).round() as usize);
    let order = draw_permutation(samples, rng)?;
    let (rest, test) = order.split_at(samples.saturating_sub(test));
    let (train, val) = rest.split_at(rest.len().saturating_sub(val));
    Ok(Split::from_unsorted(train.to_vec(), val.to_vec(), test.to_vec()))
}

/// A stratified [`dividerand`]: each set gets its fraction of every class, to within about one sample. If a
/// class has one sample, it goes to the training set, unless `train` is 0. The toolbox has no counterpart.
///
/// # Errors
///
/// The same as [`dividerand`].
///
/// # Examples
///
/// ```
/// let labels = [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1];
/// let split = newp::dividestratified(&labels, 0.75, 0.0, 0.25, &mut newp::rng(0))?;
/// assert_eq!(split.test.iter().map(|&column| labels[column]).collect::<Vec<_>>(), [0, 0, 1]);
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "cvpartition", alias = "stratify", alias = "train_test_split")]
pub fn dividestratified<R: Rng + ?Sized>(
    labels: &[usize],
    train: f64,
    val: f64,
    test: f64,
    rng: &mut R,
) -> Result<Split> {
    let [val_fraction, test_fraction] = normalize_ratios(train, val, test)?;
    let mut order = draw_permutation(labels.len(), rng)?;
    order.sort_by_key(|&column| labels[column]);

    let mut sets = Split { train: Vec::new(), val: Vec::new(), test: Vec::new() };
    let mut cumulative_count = 0;
    for class_columns in order.chunk_by(|&a, &b| labels[a] == labels[b]) {
        // Rounding the cumulative count carries the remainder of one class over to the next.
        cumulative_count += class_columns.len();
        let compute_quota = |fraction: f64, set: &[usize]| {
            let deficit = ((fraction * cumulative_count as f64).round() as usize).saturating_sub(set.len());
            deficit.min((fraction * class_columns.len() as f64).ceil() as usize)
        };
        let available_count = class_columns.len() - usize::from(train > 0.0);
        let test_count = compute_quota(test_fraction, &sets.test).min(available_count);
        let remaining_count = available_count - test_count;
        let val_count = if train > 0.0 {
            compute_quota(val_fraction, &sets.val).min(remaining_count)
        } else {
            remaining_count
        };
        sets.test.extend(&class_columns[..test_count]);
        sets.val.extend(&class_columns[test_count..test_count + val_count]);
        sets.train.extend(&class_columns[test_count + val_count..]);
    }
    Ok(Split::from_unsorted(sets.train, sets.val, sets.test))
}

/// Splits `samples` columns into a training, a validation and a test set by their indices, which count from 0.
///
/// Each set is sorted. As in the toolbox, the sets may overlap, and need not cover every column.
///
/// # Errors
///
/// If an index is not less than `samples`.
///
/// # Examples
///
/// ```
/// let split = newp::divideind(10, 0..6, [7, 6], 8..10)?; // divideind(10, 1:6, [8 7], 9:10)
/// assert_eq!(split.val, [6, 7]);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn divideind(
    samples: usize,
    train: impl IntoIterator<Item = usize>,
    val: impl IntoIterator<Item = usize>,
    test: impl IntoIterator<Item = usize>,
) -> Result<Split> {
    Ok(Split {
        train: collect_indices(samples, train)?,
        val: collect_indices(samples, val)?,
        test: collect_indices(samples, test)?,
    })
}

fn collect_indices(count: usize, indices: impl IntoIterator<Item = usize>) -> Result<Vec<usize>> {
    let check_index = |index| {
        if index < count { Ok(index) } else { Err(Error::IndexOutOfRange { name: "sample", index, count }) }
    };
    let mut indices = indices.into_iter().map(check_index).collect::<Result<Vec<_>>>()?;
    indices.sort_unstable();
    Ok(indices)
}

impl Split {
    fn from_unsorted(mut train: Vec<usize>, mut val: Vec<usize>, mut test: Vec<usize>) -> Self {
        [&mut train, &mut val, &mut test].into_iter().for_each(|columns| columns.sort_unstable());
        Self { train, val, test }
    }
}

/// Returns the fractions of the validation set and the test set.
fn normalize_ratios(train: f64, val: f64, test: f64) -> Result<[f64; 2]> {
    let total = (train + test) + val; // the toolbox's order, which can affect rounding
    if !(total.is_finite() && total > 0.0 && train >= 0.0 && val >= 0.0 && test >= 0.0) {
        return Err(Error::InvalidRatios { train, val, test });
    }
    Ok([val / total, test / total])
}

/// Draws the toolbox's permutation: the order that sorts one uniform random number per sample.
fn draw_permutation<R: Rng + ?Sized>(sample_count: usize, rng: &mut R) -> Result<Vec<usize>> {
    let mut keyed_columns = try_zeros::<[u64; 2]>("samples", 1, sample_count)?;
    for (column, keyed_column) in (0..).zip(&mut keyed_columns) {
        // The bit patterns of non-negative floats sort like their values.
        *keyed_column = [rng.random::<f64>().to_bits(), column];
    }
    keyed_columns.sort_unstable();
    Ok(keyed_columns.iter().map(|&[_, column]| column as usize).collect())
}
