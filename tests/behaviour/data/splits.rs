//! Random and stratified splits.

use std::assert_matches;

use newp::{Error, Split, dividerand, dividestratified};

fn get_subsets(split: &Split) -> [&[usize]; 3] {
    [&split.train, &split.val, &split.test]
}

/// Asserts that `split` contains each index below `sample_count` exactly once.
#[track_caller]
fn assert_partition(split: &Split, sample_count: usize) {
    let mut indices = get_subsets(split).concat();
    indices.sort_unstable();
    assert!(indices.into_iter().eq(0..sample_count));
}

#[test]
fn dividerand_normalizes_ratios_and_partitions_columns() {
    let split = dividerand(500, 0.85, 0.15, 0.15, &mut newp::rng(0)).unwrap();
    assert_eq!(get_subsets(&split).map(<[_]>::len), [370, 65, 65]);
    assert!(get_subsets(&split).iter().all(|subset| subset.is_sorted()));
    assert_partition(&split, 500);

    // The random keys are 0.81, 0.91, 0.13, 0.91 and 0.63.
    let split = dividerand(5, 3.0, 1.0, 1.0, &mut newp::rng(0)).unwrap();
    assert_eq!([split.train, split.val, split.test], [vec![0, 2, 4], vec![1], vec![3]]);
    assert_eq!(dividerand(1, 0.0, 0.5, 0.5, &mut newp::rng(0)).unwrap().test, [0]);
}

#[test]
fn dividerand_sums_ratios_in_toolbox_order() {
    let split = dividerand(50, 0.6, 0.11, 0.29, &mut newp::rng(0)).unwrap();
    assert_eq!(get_subsets(&split).map(<[_]>::len), [29, 6, 15]);
}

#[test]
fn dividerand_rejects_oversized_sample_count() {
    for sample_count in [usize::MAX, usize::MAX / 16, 1 << 50] {
        assert_matches!(
            dividerand(sample_count, 1.0, 1.0, 1.0, &mut newp::rng(0)),
            Err(Error::TooLarge { name: "samples", .. })
        );
    }
}

#[test]
fn dividestratified_applies_ratios_to_each_class() {
    let labels: Vec<_> = (0..1003).map(|q| if q < 3 { 10 + q } else { usize::from(q % 50 == 0) }).collect();
    let split = dividestratified(&labels, 0.5, 0.25, 0.25, &mut newp::rng(0)).unwrap();
    let count_label =
        |label| get_subsets(&split).map(|subset| subset.iter().filter(|&&q| labels[q] == label).count());
    assert_eq!([0, 1, 10, 12].map(count_label), [[490, 245, 245], [10, 5, 5], [1, 0, 0], [1, 0, 0]]);
    assert_partition(&split, 1003);
    assert_ne!(split, dividestratified(&labels, 0.5, 0.25, 0.25, &mut newp::rng(1)).unwrap());
}

#[test]
fn negative_ratio_is_rejected() {
    let rng = &mut newp::rng(0);
    for result in [dividerand(5, 1.0, -0.1, 0.0, rng), dividestratified(&[0, 1, 0], 1.0, -0.1, 0.0, rng)] {
        assert_matches!(result, Err(Error::InvalidRatios { train: 1.0, val: -0.1, test: 0.0, .. }));
    }
}

#[test]
fn divideind_sorts_and_validates_its_indices() {
    let split = newp::divideind(6, [4, 0, 2], 1..2, []).unwrap();
    assert_eq!(get_subsets(&split), [&[0, 2, 4][..], &[1], &[]]);
    assert_matches!(
        newp::divideind(6, 0..3, [], 3..),
        Err(Error::IndexOutOfRange { index: 6, count: 6, .. })
    );
}
