//! The Widrow-Hoff rule on layers with a smooth transfer function.

use std::assert_matches;

use newp::approx::{assert_abs_diff_eq, assert_abs_diff_ne, assert_relative_eq};
use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Cascade, Error, LearnFcn, Online, Perceptron, Stop, TrainFcn, TransferFcn};

use crate::common::{create_linear_net, flatten_parameters, gate_inputs, xor_targets};

/// The weights stay zero until the end of the batch, so each error equals its target.
#[test]
fn adapt_adds_learning_rate_times_errors() {
    let p = dmatrix![1., 2., 2., 3.; 2., 1., 3., 1.];
    let t = dmatrix![4., 5., 7., 7.];
    let mut net = create_linear_net(2, 0.1);
    let adapted = net.adapt(&p, &t).unwrap();
    assert_eq!(adapted.y, DMatrix::zeros(1, 4));
    assert_eq!(adapted.e, t);
    assert_relative_eq!(flatten_parameters(&net)[..], [4.9, 4.1, 2.3], max_relative = 1e-15);
    assert_eq!(newp::learnwh(&p, &t, 0.1).unwrap(), net.iw());
}

#[test]
fn widrow_hoff_converges_to_least_squares_solution() {
    let p = newp::rng(0).rand(3, 40);
    let t = dmatrix![2., -1., 0.5] * &p + newp::rng(1).rand(1, 40);
    let solution = &t * p.clone().insert_row(3, 1.0).pseudo_inverse(1e-12).unwrap();
    let mut expected = Perceptron::from_weights(&solution.columns(0, 3), &solution.columns(3, 1)).unwrap();
    expected.transfer_fcn = TransferFcn::Purelin;

    let mut net = create_linear_net(3, 0.02);
    net.train_fcn = TrainFcn::Trainb;
    assert_abs_diff_ne!(net, expected, epsilon = 0.1);
    net.train(&p, &t).unwrap();
    assert_abs_diff_eq!(net, expected, epsilon = 1e-9);
}

#[test]
fn cascade_trains_smooth_output_layer() {
    for transfer_fcn in [TransferFcn::Logsig, TransferFcn::Tansig, TransferFcn::Purelin] {
        let mut net = Cascade::new(&[[0.0, 1.0]; 2], 30, 1, &mut newp::rng(0)).unwrap();
        net.output = net.output.with_learn_fcn(LearnFcn::Learnwh { lr: 0.05 });
        net.output.transfer_fcn = transfer_fcn;
        net.output.train_param.goal = 0.2;
        let t = net.targets(&[0, 1, 1, 0]).unwrap();
        assert_eq!(net.train(&gate_inputs(), &t).unwrap().stop, Stop::GoalMet);
        assert_eq!(net.classify(&gate_inputs()).unwrap(), [0, 1, 1, 0]);
    }
}

#[test]
fn divergence_is_reported_and_leaves_net_unchanged() {
    for (lr, epochs) in [(5.0, 1000), (5.0, 8), (1e200, 1), (1e200, 1000)] {
        let mut net = create_linear_net(2, lr);
        net.train_param.epochs = epochs;
        let original = net.clone();
        assert_matches!(net.train(&gate_inputs(), &xor_targets()), Err(Error::Diverged { rate, .. }) if rate == lr);
        assert_eq!(net, original);
    }
    let p = newp::rng(0).rand(2, 2000);
    let t = newp::rng(1).rand(1, 2000);
    for error in [
        create_linear_net(2, 5.0).adapt_sequence(&p, &t).unwrap_err(),
        Online::new(create_linear_net(2, 5.0)).learn(&p, &t).unwrap_err(),
    ] {
        assert_matches!(error, Error::Diverged { rate: 5.0, bias_rate: 5.0, .. });
    }
}

#[test]
fn record_suggests_lower_learning_rate_if_perf_grows() {
    for (lr, is_too_high) in [(5.0, true), (0.1, false)] {
        let mut net = create_linear_net(2, lr);
        net.train_param.epochs = 2;
        let summary = net.train(&gate_inputs(), &xor_targets()).unwrap().to_string();
        assert_eq!(summary.contains("lower the learning rate"), is_too_high, "{summary}");
    }
}

#[test]
fn divergence_under_learnp_names_the_rule() {
    let p = gate_inputs() * 3.0;
    let mut net = create_linear_net(2, 1.0).with_learn_fcn(LearnFcn::Learnp);
    let error = net.train(&p, &xor_targets()).unwrap_err();
    assert_matches!(error, Error::Diverged { fixed_rate_fcn: Some("Learnp"), .. });
    assert!(!error.to_string().contains("lower the learning rate"), "{error}");
    net.train_param.epochs = 1;
    assert!(
        net.train(&p, &xor_targets())
            .unwrap()
            .to_string()
            .ends_with("under learnp: use Learnwh with a small rate")
    );
}
