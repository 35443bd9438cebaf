//! Construction, accessors, comparison and formatting.

use std::assert_matches;

use newp::approx::{assert_abs_diff_eq, assert_abs_diff_ne, assert_relative_eq, assert_ulps_eq};
use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Cascade, Error, LearnFcn, Perceptron, RangeConstraint, TransferFcn, init, mapminmax};

use crate::common::{and_targets, create_net, create_net_with, flatten_parameters, gate_inputs};

#[test]
fn ranges_do_not_affect_training() {
    for range in [[50.0, 60.0], [3.0, 3.0], [f64::NEG_INFINITY, f64::INFINITY]] {
        let mut net = Perceptron::new_p(&[range; 2], 1).unwrap();
        net.train(&gate_inputs(), &and_targets()).unwrap();
        assert_eq!(flatten_parameters(&net), [2.0, 1.0, -3.0]);
    }
}

#[test]
fn new_p_rejects_unordered_range() {
    assert_matches!(
        Perceptron::new_p(&[[0.0, 1.0], [1.0, 0.0]], 1),
        Err(Error::InvalidRange { input: 1, min: 1.0, max: 0.0, constraint: RangeConstraint::Ordered, .. })
    );
    assert_matches!(
        Perceptron::new_p(&[[f64::NAN, 1.0]], 1),
        Err(Error::InvalidRange { input: 0, min, constraint: RangeConstraint::Ordered, .. }) if min.is_nan()
    );
}

#[test]
fn new_p_rejects_empty_and_oversized_layers() {
    let ranges = [[0.0, 1.0]];
    assert_matches!(Perceptron::new_p(&[], 1), Err(Error::Empty { name: "inputs", .. }));
    assert_matches!(Perceptron::new_p(&ranges, 0), Err(Error::Empty { name: "neurons", .. }));
    for neuron_count in [usize::MAX, usize::MAX / 16, 1 << 50] {
        assert_matches!(
            Perceptron::new_p(&ranges, neuron_count),
            Err(Error::TooLarge { name: "weights", shape, .. }) if shape == (neuron_count, 1)
        );
    }
}

#[test]
fn from_data_detects_samples_in_rows() {
    let p = DMatrix::<f64>::zeros(60_000, 2);
    assert_matches!(
        Perceptron::from_data(&p, &p.column(0)),
        Err(Error::SampleTargetMismatch { p_shape: (60_000, 2), t_shape: (60_000, 1), .. })
    );
}

#[test]
fn negative_zero_is_stored_as_positive_zero() {
    let net = create_net_with(dmatrix![-0.0, 0.0], -0.0);
    assert!(flatten_parameters(&net).iter().all(|value| value.to_bits() == 0));
}

/// nalgebra 0.35 reads out of bounds in a product with a view whose columns are not contiguous.
#[test]
fn weight_views_have_contiguous_columns() {
    for (neuron_count, input_count) in [(10, 256), (1, 9), (3, 2), (70, 1)] {
        let rng = &mut newp::rng(0);
        let mut dense = create_net(input_count, neuron_count);
        dense.init(init::rands, init::rands, rng).unwrap();
        let cascade = Cascade::new(dense.ranges(), neuron_count, 2, rng).unwrap();
        for (layer, sample_count) in [(&dense, 1), (&dense, 7), (cascade.hidden(), 1)] {
            assert_eq!((layer.iw().strides().0, layer.b().strides().0), (1, 1));
            let p = rng.rand(input_count, sample_count);
            let n = layer.iw() * &p + layer.b() * DMatrix::from_element(1, sample_count, 1.0);
            assert_abs_diff_eq!(n, layer.net_input(&p).unwrap(), epsilon = 1e-12);
        }
    }
}

#[test]
fn scaler_preserves_class_of_sample_on_boundary() {
    let p = dmatrix![1., 4.];
    let t = dmatrix![1., 0.];
    let mut net = create_net(1, 1);
    net.set_scaler(Some(mapminmax(&p).unwrap())).unwrap();
    net.train(&p, &t).unwrap();
    assert_eq!(net.sim(&p).unwrap(), t);
}

#[test]
fn set_scaler_rejects_wrong_input_count() {
    assert_matches!(
        create_net(1, 1).set_scaler(Some(mapminmax(&gate_inputs()).unwrap())),
        Err(Error::LengthMismatch { argument: "scaler.ranges", expected: 1, actual: 2, .. })
    );
}

#[test]
fn approx_eq_compares_only_fields_that_affect_outputs() {
    let net = create_net_with(dmatrix![0.3, 1.], 2.0);
    let perturbed = create_net_with(dmatrix![0.1 + 0.2, 1.], 2.0);
    assert_ne!(net, perturbed);
    assert_ulps_eq!(net, perturbed.clone().with_learn_fcn(LearnFcn::Learnpn));
    let to_cascade = |hidden: &Perceptron| Cascade::from_layers(hidden.clone(), create_net(1, 1)).unwrap();
    assert_relative_eq!(to_cascade(&net), to_cascade(&perturbed));

    let mut others = [create_net_with(dmatrix![0.3, 1.], 2.1), create_net(3, 1), net.clone(), net.clone()];
    others[2].transfer_fcn = TransferFcn::Hardlims;
    others[3].set_scaler(Some(mapminmax(&gate_inputs()).unwrap())).unwrap();
    for other in others {
        assert_abs_diff_ne!(net, other, epsilon = 0.01);
        assert_abs_diff_ne!(to_cascade(&net), to_cascade(&other), epsilon = 0.01);
    }
}

#[test]
fn debug_format_shows_weights() {
    let net = create_net_with(dmatrix![0.3, 1.], 2.0);
    assert!(format!("{net:?}").contains("iw: [[0.3, 1.0]], b: [2.0]"), "{net:?}");
}

#[test]
fn display_shows_settings_and_truncates_large_weights() {
    let mut net = create_net(2, 1);
    net.train(&gate_inputs(), &and_targets()).unwrap();
    let expected = "Perceptron: 2 input(s), 1 hardlim neuron(s)
  training: trainc, learnp, up to 1000 epochs, goal mae ≤ 0
  W | b:
     2  1 | -3";
    assert_eq!(net.to_string(), expected);
    assert!(create_net(5000, 300).to_string().len() < 2000);
}
