//! Conversions between class indices and targets or outputs.

use nalgebra::DMatrix;

use super::samples::Samples;
use crate::error::{Error, Result, check_not_empty};
use crate::memory::{try_collect, try_zero_matrix};

/// Returns one column of `neuron_count` targets per label. Each target is 1 or `low`.
pub fn labels_to_targets(labels: &[usize], neuron_count: usize, low: f64) -> Result<DMatrix<f64>> {
    check_labels(labels, neuron_count.max(2))?;
    let mut t = try_zero_matrix("targets", neuron_count, labels.len())?;
    write_label_targets(labels, low, t.as_mut_slice());
    Ok(t)
}

/// Like [`labels_to_targets`], for valid labels and a preallocated column-major matrix.
pub fn write_label_targets(labels: &[usize], low: f64, targets: &mut [f64]) {
    let Some(neuron_count) = targets.len().checked_div(labels.len()) else { return };
    targets.fill(low);
    for (column, &label) in targets.chunks_exact_mut(neuron_count).zip(labels) {
        match column {
            [single] => *single = [low, 1.0][label],
            _ => column[label] = 1.0,
        }
    }
}

pub fn check_labels(labels: &[usize], class_count: usize) -> Result<()> {
    match labels.iter().position(|&label| label >= class_count) {
        Some(position) => Err(Error::LabelOutOfRange { position, label: labels[position], class_count }),
        None => Ok(()),
    }
}

/// Converts class indices, which count from 0, to one-hot targets.
///
/// # Errors
///
/// If a label is not less than `classes`.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::ind2vec(&[0, 1, 1], 2)?, dmatrix![1., 0., 0.; 0., 1., 1.]);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn ind2vec(labels: &[usize], classes: usize) -> Result<DMatrix<f64>> {
    check_labels(labels, classes)?;
    let mut t = try_zero_matrix("targets", classes, labels.len())?;
    for (column, &label) in labels.iter().enumerate() {
        t[(label, column)] = 1.0;
    }
    Ok(t)
}

/// Returns the row of the 1 in each column of `a`, or `None` if the column has no 1 or several. For real-valued
/// outputs, use [`argmax`].
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::vec2ind(&dmatrix![0., 0., 1.; 1., 0., 1.]), [Some(1), None, None]);
/// ```
pub fn vec2ind(a: &impl Samples) -> Vec<Option<usize>> {
    let a = a.as_argument("a");
    let mut reader = a.matrix().reader();
    let find_only_one = |column| {
        let mut ones = reader.read_sample(column).entries().filter(|&(_, output)| output == 1.0);
        ones.next().filter(|_| ones.next().is_none()).map(|(neuron, _)| neuron)
    };
    (0..a.shape().1).map(find_only_one).collect()
}

/// Returns the row of the maximum of each column, or the first on a tie: `[~, i] = max(A, [], 1)`, but
/// counting from 0.
///
/// # Errors
///
/// If `a` has no rows, or is not finite.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::argmax(&dmatrix![0., 0.2, 1.; 0., 0.7, 1.])?, [0, 1, 0]);
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "max")]
pub fn argmax(a: &impl Samples) -> Result<Vec<usize>> {
    let a = a.as_argument("a");
    check_not_empty("rows", a.shape().0)?;
    a.check_finite()?;
    let mut reader = a.matrix().reader();
    let find_max_row = |column| {
        let values = reader.read_with_zeros(column);
        (1..values.len()).fold(0, |best, row| if values[row] > values[best] { row } else { best })
    };
    try_collect("labels", (0..a.shape().1).map(find_max_row))
}
