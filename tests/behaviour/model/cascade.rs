//! The random hidden layer, and the constraints between the two layers.

use std::assert_matches;
use std::f64::consts::PI;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::rand::RngExt;
use newp::{Cascade, Error, RangeConstraint, Stop, TrainFcn, TransferFcn, Twister, minmax};

use crate::common::{
    LabeledData, and_targets, compute_accuracy, create_net, create_net_with, flatten_parameters, gate_inputs,
    xor_targets,
};

/// Generates two interleaved spirals of two turns each, with Gaussian noise.
fn generate_spirals(sample_count: usize, rng: &mut Twister) -> LabeledData {
    let mut p = rng.randn(2, sample_count) * 0.1;
    for (index, mut point) in p.column_iter_mut().enumerate() {
        let angle = 4.0 * PI * rng.random::<f64>();
        let radius = if index % 2 == 0 { angle } else { -angle };
        point[0] += radius * angle.cos();
        point[1] += radius * angle.sin();
    }
    (p, (0..sample_count).map(|index| index % 2).collect())
}

#[test]
fn cascade_learns_spirals_at_any_offset_and_scale() {
    for (seed, offset, scales) in [(1, 0.0, [1.0, 1.0]), (2, 1e6, [1.0, 1.0]), (3, -50.0, [1e-6, 1e4])] {
        let rng = &mut newp::rng(seed);
        let mut generate = |sample_count| {
            let (p, labels) = generate_spirals(sample_count, rng);
            (p.map_with_location(|row, _, value| (value + offset) * scales[row]), labels)
        };
        let (p, labels) = generate(2000);
        let (test_p, test_labels) = generate(4000);
        let mut net = Cascade::new(&minmax(&p).unwrap(), 1000, 1, rng).unwrap();
        net.output.train_fcn = TrainFcn::Trainr { seed };
        net.output.train_param.average = true;
        net.output.train_param.epochs = 50;
        net.train(&p, &net.targets(&labels).unwrap()).unwrap();
        let accuracy = compute_accuracy(&test_labels, &net.classify(&test_p).unwrap());
        assert!(accuracy >= 0.99, "{accuracy}");
    }
}

#[test]
fn xor_success_rate_is_independent_of_offset_and_scale() {
    let count_successes = |p: DMatrix<f64>| {
        let converges = |&seed: &u32| {
            let mut net = Cascade::new(&minmax(&p).unwrap(), 3, 1, &mut newp::rng(seed)).unwrap();
            net.output.train_param.epochs = 100;
            net.train(&p, &xor_targets()).unwrap().stop == Stop::GoalMet
        };
        (1..=300).filter(converges).count()
    };
    let counts =
        [gate_inputs(), gate_inputs().add_scalar(100.0), gate_inputs() * 1000.0].map(count_successes);
    assert!(counts[0] > 150 && counts == [counts[0]; 3], "{counts:?}");
}

#[test]
fn hidden_weights_for_seed_are_pinned() {
    let cascade = Cascade::new(&[[0.0, 1.0], [5.0, 5.0], [100.0, 300.0]], 2, 1, &mut newp::rng(0)).unwrap();
    let comparison_neuron = [0.7460263674129879, 0.0, -0.0037301318370649393, 0.4528109751752652];
    let random_direction_neuron = [0.9150136708685952, 0.0, 0.004648885351992765, -1.5115415728173291];
    assert_eq!(flatten_parameters(cascade.hidden()), [comparison_neuron, random_direction_neuron].concat());
}

#[test]
fn new_rejects_invalid_sizes_and_ranges() {
    let ranges = [[0.0, 1.0]];
    let rng = &mut newp::rng(0);
    assert_matches!(Cascade::new(&ranges, 0, 1, rng), Err(Error::Empty { name: "neurons", .. }));
    for size in [usize::MAX, usize::MAX / 16, 1 << 50] {
        for result in [Cascade::new(&ranges, size, 1, rng), Cascade::new(&ranges, 1, size, rng)] {
            assert_matches!(result, Err(Error::TooLarge { name: "weights", shape, .. }) if shape == (size, 1));
        }
    }
    assert_matches!(
        Cascade::new(&[[1.7e308; 2]; 2], 8, 1, rng),
        Err(Error::InvalidRange { input: 0, constraint: RangeConstraint::Normal, .. })
    );
}

#[test]
fn from_layers_requires_threshold_hidden_layer() {
    for (transfer_fcn, expected) in [
        (TransferFcn::Compet, "Compet"),
        (TransferFcn::Logsig, "Logsig"),
        (TransferFcn::Tansig, "Tansig"),
        (TransferFcn::Purelin, "Purelin"),
    ] {
        let mut hidden = create_net(2, 2);
        hidden.transfer_fcn = transfer_fcn;
        assert_matches!(
            Cascade::from_layers(hidden, create_net(2, 1)),
            Err(Error::InvalidHiddenTransfer { name, .. }) if name == expected
        );
    }
}

#[test]
fn unused_input_must_be_finite() {
    let net = Cascade::from_layers(create_net_with(dmatrix![0., 1., 0.], 0.0), create_net(1, 1)).unwrap();
    assert_matches!(
        net.sim(&dmatrix![0.; 0.; f64::NAN]),
        Err(Error::NotFinite { row: 2, column: 0, value, .. }) if value.is_nan()
    );
    assert_matches!(
        net.classify_one(&[0.0, 0.0, f64::INFINITY]),
        Err(Error::NotFinite { row: 2, value: f64::INFINITY, .. })
    );
}

#[test]
fn mismatched_output_layer_fails_at_next_call() {
    let mut cascade = Cascade::from_layers(create_net(2, 3), create_net(3, 1)).unwrap();
    cascade.output = create_net(4, 1);
    for error in [
        cascade.sim(&gate_inputs()).unwrap_err(),
        cascade.classify_one(&[0.0, 0.0]).unwrap_err(),
        cascade.train(&gate_inputs(), &and_targets()).unwrap_err(),
    ] {
        assert_matches!(
            error,
            Error::ShapeMismatch { argument: "output.iw", expected: (1, 3), actual: (1, 4), .. }
        );
    }
}
