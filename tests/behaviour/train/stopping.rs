//! Stopping criteria, early stopping and `train_until_goal`.

use std::assert_matches;
use std::ops::ControlFlow;
use std::time::Duration;

use newp::nalgebra::dmatrix;
use newp::{Cascade, Error, Stop, TransferFcn, ind2vec, init};

use crate::common::{and_targets, create_net, flatten_parameters, gate_inputs, xor_targets};

#[test]
fn stopping_criteria_are_checked_in_priority_order() {
    let p = gate_inputs();
    let t = xor_targets();
    let mut net = create_net(2, 1);
    net.train_param.epochs = 0;
    net.train_param.goal = 1.0;
    net.train_param.time = Some(Duration::ZERO);
    let cancelled = net.train_with(&p, &t).on_epoch(|_, _, _| ControlFlow::Break(())).run();
    assert_eq!(cancelled.unwrap().stop, Stop::Cancelled);
    assert_eq!(net.train(&p, &t).unwrap().stop, Stop::GoalMet);
    net.train_param.goal = 0.0;
    assert_eq!(net.train(&p, &t).unwrap().stop, Stop::MaxEpochs);
    net.train_param.epochs = usize::MAX;
    assert_eq!(net.train(&p, &t).unwrap().stop, Stop::MaxTime);
}

#[test]
fn train_runs_until_max_epochs() {
    let p = dmatrix![100., 101.];
    let t = dmatrix![0., 1.];
    let mut net = create_net(1, 1);
    let record = net.clone().train(&p, &t).unwrap();
    assert_eq!((record.stop, record.epochs), (Stop::MaxEpochs, 1000));
    net.train_param.epochs = 20_000;
    assert_eq!(net.train(&p, &t).unwrap().stop, Stop::GoalMet);
    assert_eq!(create_net(2, 1).train(&gate_inputs(), &xor_targets()).unwrap().epochs, 1000);
}

#[test]
fn train_keeps_last_epoch_unless_keep_best_is_set() {
    let p = dmatrix![1., 2., 3., 4., 5.];
    let t = dmatrix![0., 0., 1., 0., 1.];
    for (keep_best, error_count) in [(false, 2.0), (true, 1.0)] {
        let mut net = create_net(1, 1);
        net.train_param.epochs = 12;
        net.train_param.keep_best = keep_best;
        assert_eq!(net.train(&p, &t).unwrap().final_perf(), error_count / 5.0);
        assert_eq!((&t - net.sim(&p).unwrap()).abs().sum(), error_count);
    }
}

#[test]
fn early_stopping_requires_max_fail_and_restores_best_epoch() {
    let p = gate_inputs();
    let t = and_targets();
    let inverted = t.map(|target| 1.0 - target);
    let mut net = create_net(2, 1);
    assert_eq!(net.clone().train_with(&p, &t).validation(&p, &inverted).run().unwrap().stop, Stop::GoalMet);
    net.train_param.max_fail = Some(1);
    let record = net.train_with(&p, &t).validation(&p, &inverted).run().unwrap();
    // The initial zero weights are not a candidate, so epoch 1 is the best.
    assert_eq!((record.stop, record.kept_epoch, record.final_perf()), (Stop::Validation, 1, 0.75));
    assert_eq!(record.vperf, [0.25, 0.25, 0.5]);
    assert_eq!(flatten_parameters(&net), [1.0, 1.0, 0.0]);
}

#[test]
fn early_stopping_never_restores_initial_zero_weights() {
    // 96% of the samples are in class 0, which is the prediction of a `Compet` layer with zero weights.
    let create_targets =
        |sample_count| ind2vec(&Vec::from_fn(sample_count, |q| usize::from(q % 25 == 0)), 2).unwrap();
    let t = create_targets(300);
    let validation_t = create_targets(100);
    for seed in 0..20 {
        let rng = &mut newp::rng(seed);
        let mut net = create_net(5, 2);
        net.transfer_fcn = TransferFcn::Compet;
        net.train_param.epochs = 30;
        net.train_param.max_fail = Some(3);
        net.train_param.keep_best = seed % 2 == 1;
        let record =
            net.train_with(&rng.rand(5, 300), &t).validation(&rng.rand(5, 100), &validation_t).run().unwrap();
        assert!(record.kept_epoch > 0 && net.iw().amax() > 0.0, "{record}");
    }
}

/// The first epoch is already running when the callback for epoch 0 exhausts the time limit.
#[test]
#[cfg(feature = "parallel")]
fn epoch_started_before_deadline_is_kept() {
    let p = newp::rng(0).rand(64, 20_000);
    let time_limit = Duration::from_secs(2);
    let mut net = create_net(64, 1);
    net.train_param.time = Some(time_limit);
    let t = net.targets(&[0, 1].repeat(10_000)).unwrap();
    let record = crate::common::run_with_threads(2, || {
        let training = net.train_with(&p, &t).on_epoch(|epoch, _, _| {
            std::thread::sleep(if epoch == 0 { time_limit } else { Duration::ZERO });
            ControlFlow::Continue(())
        });
        training.run().unwrap()
    });
    assert_eq!((record.stop, record.epochs), (Stop::MaxTime, 1));
    assert!(net.iw().amax() > 0.0);
}

#[test]
fn train_until_goal_solves_xor_for_every_seed() {
    let p = gate_inputs();
    let t = xor_targets();
    for seed in 1..=1000 {
        let mut rng = newp::rng(seed);
        let mut net = Cascade::new(&[[0.0, 1.0]; 2], 3, 1, &mut rng).unwrap();
        net.output.train_param.epochs = 100;
        assert_eq!(net.train_until_goal(&p, &t, 500, &mut rng).unwrap().record.stop, Stop::GoalMet);
        assert_eq!(net.sim(&p).unwrap(), t);
    }
}

#[test]
fn train_until_goal_keeps_best_draw_if_goal_is_unreachable() {
    // With one hidden neuron the minimum error on XOR is 0.25. A constant hidden neuron gives 0.5.
    let p = gate_inputs();
    let t = xor_targets();
    let mut net = Cascade::from_layers(create_net(2, 1), create_net(1, 1)).unwrap();
    net.output.train_param.epochs = 20;
    net.output.train_param.keep_best = true;
    let original = net.clone();
    assert_matches!(
        net.train_until_goal_with(&p, &t, 9, |_, _, _| dmatrix![1.], init::rands, &mut newp::rng(0)),
        Err(Error::ShapeMismatch { expected: (1, 2), actual: (1, 1), .. })
    );
    assert_matches!(
        net.train_until_goal(&p, &t, 0, &mut newp::rng(0)),
        Err(Error::Empty { name: "draws", .. })
    );
    assert_eq!(net, original);

    let result = net.train_until_goal(&p, &t, 40, &mut newp::rng(0)).unwrap();
    assert_eq!((result.draws, result.record.final_perf()), (40, 0.25));
    assert_eq!(net.output.perform(&t, &net.sim(&p).unwrap()).unwrap(), 0.25);
}
