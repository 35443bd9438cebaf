//! Conversions between labels and targets.

use std::assert_matches;

use newp::nalgebra::dmatrix;
use newp::{Error, ind2vec};

#[test]
fn ind2vec_rejects_oversized_class_count() {
    for class_count in [usize::MAX, usize::MAX / 16, 1 << 50] {
        assert_matches!(ind2vec(&[0, 0], class_count), Err(Error::TooLarge { shape, .. }) if shape == (class_count, 2));
    }
}

#[test]
fn argmax_rejects_nan() {
    assert_matches!(
        newp::argmax(&dmatrix![1.; f64::NAN]),
        Err(Error::NotFinite { argument: "a", row: 1, column: 0, value, .. }) if value.is_nan()
    );
}
