//! Initializers, transfer functions, scalers and metrics.

use std::assert_matches;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Cascade, Confusion, Error, Perceptron, RangeConstraint, init, mapminmax, maprobust, mapstd};

use crate::common::{create_net, gate_inputs, load_iris};

#[test]
fn init_draws_biases_then_weights_in_column_order() {
    let mut net = create_net(2, 2);
    net.init(init::rands, init::randsmall, &mut newp::rng(0)).unwrap();
    let uniform = newp::rng(0).rand(2, 3);
    assert_eq!(net.b(), uniform.columns(0, 1).map(|u| 0.02 * u - 0.01));
    assert_eq!(net.iw(), uniform.columns(1, 2).map(|u| 2.0 * u - 1.0));
}

#[test]
fn failed_init_leaves_net_unchanged() {
    let mut net = Perceptron::new_p(&[[0.0, f64::INFINITY]], 1).unwrap();
    let original = net.clone();
    let rng = &mut newp::rng(0);
    assert_matches!(
        net.init(init::midpoint, init::rands, rng),
        Err(Error::InvalidRange {
            input: 0,
            min: 0.0,
            max: f64::INFINITY,
            constraint: RangeConstraint::Finite,
            ..
        })
    );
    assert_matches!(
        net.init(init::rands, |_, _, _| dmatrix![f64::NAN], rng),
        Err(Error::NotFinite { argument: "b", row: 0, column: 0, value, .. }) if value.is_nan()
    );
    assert_matches!(
        net.init(|_, _, _| DMatrix::zeros(2, 3), init::rands, rng),
        Err(Error::ShapeMismatch { expected: (1, 1), actual: (2, 3), .. })
    );
    assert_eq!(net, original);
    assert_matches!(
        Cascade::new(net.ranges(), 3, 1, rng),
        Err(Error::InvalidRange {
            input: 0,
            min: 0.0,
            max: f64::INFINITY,
            constraint: RangeConstraint::Normal,
            ..
        })
    );
}

#[test]
fn randnr_and_randnc_normalize_rands() {
    let ranges = [[0.0, 1.0]; 30];
    let weights = init::rands(20, &ranges, &mut newp::rng(0));
    let compute_norm = |values: Vec<&f64>| values.iter().map(|&value| value * value).sum::<f64>().sqrt();
    let unit_rows =
        weights.map_with_location(|row, _, w| w / compute_norm(weights.row(row).iter().collect()));
    let unit_columns =
        weights.map_with_location(|_, column, w| w / compute_norm(weights.column(column).iter().collect()));
    assert_eq!(init::randnr(20, &ranges, &mut newp::rng(0)), unit_rows);
    assert_eq!(init::randnc(20, &ranges, &mut newp::rng(0)), unit_columns);
}

#[test]
fn thresholds_map_negative_zero_to_one() {
    assert_eq!((newp::hardlim(-0.0), newp::hardlims(-0.0)), (1.0, 1.0));
}

#[test]
fn thresholds_propagate_nan() {
    assert!(newp::hardlim(f64::NAN).is_nan() && newp::hardlims(f64::NAN).is_nan());
}

#[test]
fn mapminmax_maps_rows_to_unit_interval() {
    let p = load_iris().0.insert_row(4, 9.0);
    let scaler = mapminmax(&p).unwrap();
    let scaled = scaler.apply(&p).unwrap();
    assert_eq!((scaled.row(0).min(), scaled.row(0).max(), scaled[(4, 0)]), (-1.0, 1.0, 9.0));
    assert_matches!(
        scaler.apply(&gate_inputs()),
        Err(Error::InputCountMismatch { argument: "p", shape: (2, 4), input_count: 5, .. })
    );
}

#[test]
fn mapminmax_preserves_or_zeroes_constant_rows() {
    let p = dmatrix![1e-19, 2e-19, 8e-19, 9e-19; 0.3, 0.1 + 0.2, 0.3, 0.3; -0.0, 0.0, 0.0, -0.0; 0.1, 0.1, 0.1, 0.1];
    let scaler = mapminmax(&p).unwrap();
    assert_eq!(scaler.apply(&p).unwrap().map(f64::to_bits), p.map(f64::to_bits));
    assert_eq!(scaler.zero_constant_rows().apply(&p).unwrap(), DMatrix::zeros(4, 4));
    // A row whose range overflows is not scaled, but is not constant either.
    let wide = dmatrix![-1e308, 0.1, 1e308];
    assert_eq!(mapminmax(&wide).unwrap().zero_constant_rows().apply(&wide).unwrap(), wide);
}

#[test]
fn mapstd_preserves_or_zeroes_constant_rows() {
    let p = dmatrix![2., 4., 6.; 0.1, 0.1, 0.1];
    assert_eq!(mapstd(&p).unwrap().apply(&p).unwrap(), dmatrix![-1., 0., 1.; 0.1, 0.1, 0.1]);
    assert_eq!(mapstd(&p).unwrap().zero_constant_rows().apply(&p).unwrap().row(1).amax(), 0.0);
    assert_eq!(mapstd(&dmatrix![5.]).unwrap().apply(&dmatrix![7.]).unwrap(), dmatrix![7.]);
}

#[test]
fn mapstd_reports_overflow() {
    assert_matches!(mapstd(&dmatrix![-1e200, 1e200]), Err(Error::Overflow { column: None, .. }));
}

#[test]
fn maprobust_is_monotonic_and_insensitive_to_units_skew_and_outliers() {
    let mut z = newp::rng(0).randn(1, 5000);
    z.as_mut_slice().sort_by(f64::total_cmp);
    let mut with_outliers = z.clone();
    with_outliers[0] = -999.0;
    with_outliers[4999] = 1e9;
    for p in [z.clone(), z.map(|z| 1e6 + 1e-3 * z), z.map(|z| (2.0 * z).exp()), with_outliers] {
        let scaled = maprobust(&p).unwrap().apply(&p).unwrap();
        assert!(scaled.as_slice().is_sorted() && scaled.amax() < 5.0);
        assert!((scaled - &z).abs().mean() < 0.08);
    }
}

#[test]
fn confusion_displays_counts_precision_and_recall() {
    let confusion =
        Confusion::new(&[0, 0, 1], &[0, 1, 1]).unwrap().with_names(&["cat", "dog", "unseen"]).unwrap();
    let expected = "true \\ predicted    cat    dog  unseen  recall
cat                   1      1       0   0.500
dog                   0      1       0   1.000
unseen                0      0       0       -
precision         1.000  0.500       -
accuracy 0.6667 on 3 samples";
    assert_eq!(confusion.to_string(), expected);
    assert_matches!(
        confusion.with_names(&["cat"]),
        Err(Error::LengthMismatch { argument: "names", expected: 3, actual: 1, .. })
    );
}

#[test]
fn confusion_rejects_oversized_label() {
    assert_matches!(
        Confusion::new(&[usize::MAX], &[0]),
        Err(Error::LabelOutOfRange { position: 0, label: usize::MAX, .. })
    );
}

#[test]
fn perform_rejects_empty_targets() {
    let empty = DMatrix::<f64>::zeros(0, 1 << 50);
    assert_matches!(create_net(1, 1).perform(&empty, &empty), Err(Error::Empty { name: "targets", .. }));
}

#[test]
fn mapminmax_is_skipped_if_every_gain_is_one_and_every_minimum_zero() {
    for p in [dmatrix![0., 1., 2.; 2., 0., 1.], dmatrix![0., 1., 2.; 0., 0., 0.]] {
        assert_eq!(mapminmax(&p).unwrap().apply(&p).unwrap(), p);
    }
    for (p, expected) in [
        (dmatrix![0., 2.; 1., 3.], dmatrix![-1., 1.; -1., 1.]),
        (dmatrix![0., 2.; 0., 4.], dmatrix![-1., 1.; -1., 1.]),
        (dmatrix![0., 2.; 5., 5.], dmatrix![-1., 1.; 5., 5.]),
    ] {
        assert_eq!(mapminmax(&p).unwrap().apply(&p).unwrap(), expected);
    }
}
