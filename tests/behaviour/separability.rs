//! The separability test. Each certificate is verified independently.

use std::assert_matches;
use std::time::Duration;

use newp::approx::assert_abs_diff_eq;
use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, Online, Separability, separability, separability_within};

use crate::common::{and_targets, create_net, gate_inputs, load_digits, load_peer_result, xor_targets};

/// Runs `separability`, verifies its certificate, and returns whether the samples are separable.
fn is_separable(p: &DMatrix<f64>, t: &DMatrix<f64>) -> bool {
    match separability(p, t).unwrap() {
        Separability::Separable { net, .. } => {
            assert_eq!(&net.sim(p).unwrap(), t);
            true
        }
        Separability::Inseparable { samples, weights, .. } => {
            assert!(samples.len() <= p.nrows() + 2 && weights.iter().all(|&weight| weight > 0.0));
            // Each sample is extended with a 1, so the last element of a sum is the total weight of its class.
            let mut class_sums = DMatrix::<f64>::zeros(p.nrows() + 1, 2);
            for (&q, &weight) in samples.iter().zip(&weights) {
                class_sums.column_mut(usize::from(t[q] == 1.0)).axpy(weight, &p.column(q).push(1.0), 1.0);
            }
            assert_abs_diff_eq!(
                class_sums.column(0),
                class_sums.column(1),
                epsilon = 1e-13 * p.amax().max(1.0)
            );
            assert_abs_diff_eq!(class_sums[(p.nrows(), 1)], 1.0, epsilon = 1e-13);
            false
        }
        other => panic!("{other} for {t}"),
    }
}

/// Counts the linearly separable Boolean functions of `input_count` inputs.
fn count_threshold_functions(input_count: usize) -> usize {
    let p = DMatrix::from_fn(input_count, 1 << input_count, |input, q| (q >> input & 1) as f64);
    let to_targets =
        |truth_table: usize| DMatrix::from_fn(1, p.ncols(), |_, q| (truth_table >> q & 1) as f64);
    (0..1 << p.ncols()).map(to_targets).filter(|t| is_separable(&p, t)).count()
}

#[test]
fn threshold_function_counts_match_for_two_and_three_inputs() {
    assert_eq!([2, 3].map(count_threshold_functions), [14, 104]);
}

#[test]
#[ignore = "slow without optimization"]
fn threshold_function_count_matches_for_four_inputs() {
    assert_eq!(count_threshold_functions(4), 1882);
}

#[test]
#[ignore = "slow without optimization"]
fn one_versus_rest_digits_match_linprog() {
    let (p, labels) = load_digits();
    let actual = Vec::from_fn(10, |digit| {
        let t = DMatrix::from_fn(1, labels.len(), |_, q| f64::from(labels[q] == digit));
        f64::from(is_separable(&p, &t))
    });
    assert_eq!(actual, load_peer_result("linprog digits"));
}

#[test]
fn update_bound_holds_and_margin_is_maximal() {
    for (p, t, max_margin) in
        [(gate_inputs(), and_targets(), 0.125f64.sqrt()), (dmatrix![100., 101.], dmatrix![0., 1.], 0.5)]
    {
        let Ok(Separability::Separable { margin, max_updates, .. }) = separability(&p, &t) else {
            panic!("expected Separable for {p}")
        };
        let mut online = Online::new(create_net(p.nrows(), 1));
        let samples = p.as_slice().chunks(p.nrows()).zip(t.as_slice().chunks(1));
        let update_count =
            samples.cycle().take(100_000).filter(|(x, t)| online.learn_one(x, t).unwrap()).count();
        assert_eq!(online.net().sim(&p).unwrap(), t);
        assert!(update_count as f64 <= max_updates, "{update_count} > {max_updates}");
        assert_abs_diff_eq!(margin, max_margin, epsilon = 1e-6);
    }
}

#[test]
fn result_is_independent_of_offset_and_scale() {
    for p in [gate_inputs().add_scalar(1e9), gate_inputs() * 1e-200, gate_inputs() * 1e200] {
        assert!(is_separable(&p, &and_targets()));
        assert!(!is_separable(&p, &xor_targets()));
        assert!(is_separable(&p, &and_targets().map(|t| 2.0 * t - 1.0)));
    }
}

#[test]
fn duplicate_sample_with_opposite_target_is_inseparable() {
    assert!(!is_separable(&dmatrix![0., 0.], &dmatrix![0., 1.]));
    let mut p = newp::rng(0).rand(5, 3000);
    let mut t = DMatrix::from_fn(1, 3000, |_, q| f64::from(p.column(q).sum() > 2.5));
    assert!(is_separable(&p, &t));
    p.set_column(1234, &p.column(77).into_owned());
    t[1234] = 1.0 - t[77];
    assert!(!is_separable(&p, &t));
}

#[test]
fn margin_below_solver_tolerance_is_not_inseparable() {
    for p in [dmatrix![0., 1e-20, 1.], dmatrix![1e-30, 2e-30, 1.], dmatrix![1., 1. + 1e-15, 9.]] {
        assert_matches!(
            separability(&p, &dmatrix![0., 1., 1.]),
            Ok(Separability::Separable { .. } | Separability::Undecided)
        );
    }
}

#[test]
fn display_includes_advice() {
    assert!(separability(&gate_inputs(), &and_targets()).unwrap().to_string().contains("allow more epochs"));
    assert!(separability(&gate_inputs(), &xor_targets()).unwrap().to_string().contains("use a Cascade"));
}

#[test]
fn invalid_data_is_rejected() {
    assert_matches!(
        separability(&gate_inputs(), &gate_inputs()),
        Err(Error::SampleTargetMismatch { t_shape: (2, 4), neuron_count: 1, .. })
    );
    assert_matches!(
        separability(&dmatrix![0., f64::NAN], &dmatrix![0., 1.]),
        Err(Error::NotFinite { argument: "p", row: 0, column: 1, value, .. }) if value.is_nan()
    );
    assert_matches!(
        separability(&gate_inputs(), &dmatrix![1., 2., 1., 2.]),
        Err(Error::NotBinary { argument: "t", column: 1, value: 2.0, .. })
    );
}

#[test]
fn problem_too_large_for_time_limit_is_not_started() {
    let p = newp::rng(0).rand(100_000, 60);
    let t = DMatrix::from_fn(1, 60, |_, q| q % 2 == 0);
    let mut result = None;
    let allocations =
        allocation_counter::measure(|| result = separability_within(&p, &t, Duration::from_secs(2)).ok());
    assert_eq!(result, Some(Separability::Undecided));
    assert!(allocations.bytes_max < 8 * p.len() as u64, "{}", allocations.bytes_max);
}
