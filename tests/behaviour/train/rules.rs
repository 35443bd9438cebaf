//! Learning rules, weight averaging, shuffling and sample weights.

use std::assert_matches;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, LearnFcn, PerformFcn, Stop, TrainFcn, TransferFcn, ind2vec, init};

use crate::common::{and_targets, create_net, create_net_with, flatten_parameters, gate_inputs, load_digits};

#[test]
fn zero_net_input_activates_neuron() {
    let mut net = create_net(2, 1);
    net.train(&gate_inputs(), &and_targets()).unwrap();
    assert_eq!(flatten_parameters(&net), [2.0, 1.0, -3.0]);
}

#[test]
fn learnpn_can_fail_where_learnp_converges() {
    let p = dmatrix![0., 4., -5., 4.; -1., 0., -7., 1.];
    let t = dmatrix![0., 1., 1., 1.];
    assert_eq!(create_net(2, 1).train(&p, &t).unwrap().stop, Stop::GoalMet);
    assert_eq!(
        create_net(2, 1).with_learn_fcn(LearnFcn::Learnpn).train(&p, &t).unwrap().stop,
        Stop::MaxEpochs
    );
}

#[test]
fn hardlims_error_has_magnitude_two() {
    for (perform_fcn, perf) in [(PerformFcn::Mae, 1.5), (PerformFcn::Mse, 3.0), (PerformFcn::Sse, 12.0)] {
        let mut net = create_net(2, 1);
        net.transfer_fcn = TransferFcn::Hardlims;
        net.perform_fcn = perform_fcn;
        let t = net.targets(&[0, 0, 0, 1]).unwrap();
        assert_eq!(net.perform(&t, &net.sim(&gate_inputs()).unwrap()).unwrap(), perf);
        assert_eq!(net.train(&gate_inputs(), &t).unwrap().perf[0], perf);
        assert_eq!(flatten_parameters(&net), [4.0, 2.0, -6.0]);
    }
}

#[test]
fn compet_requires_one_hot_targets() {
    let mut net = create_net(2, 2);
    net.transfer_fcn = TransferFcn::Compet;
    assert_matches!(
        net.train(&gate_inputs(), &gate_inputs()),
        Err(Error::NotOneHot { argument: "t", column: 0, one_count: 0, .. })
    );
}

#[test]
fn adapt_never_outputs_negative_zero() {
    let mut net = create_net_with(dmatrix![0.], -1.0);
    let y = net.adapt_sequence(&dmatrix![1.0], &dmatrix![-0.0]).unwrap().y;
    assert_eq!(y[0].to_bits(), 0);
}

#[test]
fn average_is_mean_of_weights_after_each_sample() {
    let mut net = create_net(1, 1);
    net.train_param.epochs = 1;
    net.train_param.average = true;
    net.train(&dmatrix![1., -1.], &dmatrix![1., 0.]).unwrap();
    assert_eq!(flatten_parameters(&net), [0.5, -0.5]);
}

#[test]
fn shuffle_order_for_seed_is_pinned() {
    let mut net = create_net(6, 1);
    net.train_fcn = TrainFcn::Trainr { seed: 1 };
    net.train_param.epochs = 1;
    net.train_param.margin = Some(99.0);
    net.train_param.average = true;
    net.train(&DMatrix::<f64>::identity(6, 6), &DMatrix::from_element(1, 6, true)).unwrap();
    // Sample i changes only weight i, from 0 to 1, so the averaged weight determines its position in the epoch.
    let positions: Vec<_> = net.iw().iter().map(|mean| (6.0 - 6.0 * mean).round() as usize).collect();
    assert_eq!(positions, [5, 1, 4, 2, 0, 3]);
}

#[test]
fn shuffle_sequence_continues_across_calls_until_init() {
    let (p, labels) = load_digits();
    let t = ind2vec(&labels, 10).unwrap();
    let mut original = create_net(64, 10);
    original.train_fcn = TrainFcn::Trainr { seed: 9 };
    original.train_param.epochs = 3;
    let mut uninterrupted = original.clone();
    uninterrupted.train(&p, &t).unwrap();
    let mut incremental = original.clone();
    incremental.train_param.epochs = 1;
    for _ in 0..3 {
        incremental.train(&p, &t).unwrap();
    }
    assert_eq!(flatten_parameters(&incremental), flatten_parameters(&uninterrupted));
    uninterrupted.init(init::zeros, init::zeros, &mut newp::rng(0)).unwrap();
    assert_eq!(uninterrupted, original);
}

#[test]
fn zero_weight_sample_is_excluded_from_average() {
    let mut net = create_net(1, 1);
    net.train_param.epochs = 1;
    net.train_param.average = true;
    let p = dmatrix![1., -1., 7., 7.];
    let t = dmatrix![1., 0., 0., 0.];
    net.train_with(&p, &t).sample_weights(&[1.0, 1.0, 0.0, 0.0]).run().unwrap();
    assert_eq!(net.iw()[0], 0.5);
}

#[test]
fn zero_weight_equals_omitting_sample() {
    let (mut p, labels) = load_digits();
    let t = ind2vec(&labels, 10).unwrap();
    let included: Vec<_> = (0..labels.len()).filter(|q| q % 3 > 0).collect();
    let weights: Vec<_> = (0..labels.len()).map(|q| f64::from(q % 3 > 0)).collect();
    p.column_mut(3).fill(1e308);
    for train_fcn in [TrainFcn::Trainc, TrainFcn::Trainr { seed: 1 }, TrainFcn::Trainb] {
        let mut weighted = create_net(64, 10);
        weighted.train_fcn = train_fcn;
        weighted.train_param.epochs = 3;
        weighted.train_param.average = train_fcn != TrainFcn::Trainb;
        let mut filtered = weighted.clone();
        assert_eq!(
            weighted.train_with(&p, &t).sample_weights(&weights).run().unwrap(),
            filtered.train(&p.select_columns(&included), &t.select_columns(&included)).unwrap()
        );
        assert_eq!(weighted, filtered);
    }
    // A sample with zero weight must still be finite.
    p[(5, 3)] = f64::NAN;
    assert_matches!(
        create_net(64, 10).train_with(&p, &t).sample_weights(&weights).run(),
        Err(Error::NotFinite { row: 5, column: 3, value, .. }) if value.is_nan()
    );
}
