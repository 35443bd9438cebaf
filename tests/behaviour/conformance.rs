//! Input validation and error atomicity, checked on every model and every entry point.

use std::assert_matches;
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::time::Duration;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{
    Cascade, Constraint, Error, LearnFcn, Model, Online, Perceptron, Result, Stop, TrainFcn, TrainRecord,
    TransferFcn,
};

use crate::common::{and_targets, create_net, create_net_with, gate_inputs};

type Matrix = DMatrix<f64>;

/// Both models have two inputs, one output neuron, and first-layer weights of at least 2.
fn create_perceptron() -> Perceptron {
    create_net_with(dmatrix![2., 2.], 0.0)
}

fn create_cascade() -> Cascade {
    Cascade::from_layers(create_net_with(dmatrix![2., 2.; 3., 2.], -3.0), create_net(2, 1)).unwrap()
}

/// Runs `call` on a clone of `model`, asserts that it fails without modifying the clone, and returns the error.
#[track_caller]
fn expect_error<M: Clone + PartialEq + Debug, T: Debug>(
    model: &M,
    call: impl FnOnce(&mut M) -> Result<T>,
) -> Error {
    let mut clone = model.clone();
    let error = call(&mut clone).unwrap_err();
    assert_eq!(&clone, model);
    error
}

/// Checks that `train` validates its samples and targets. `model` has two inputs and one `Hardlim` output.
fn check_training_validation<M: Clone + PartialEq + Debug, T: Debug>(
    model: &M,
    train: impl Fn(&mut M, &Matrix, &Matrix) -> Result<T>,
) {
    let get_error = |p: &Matrix, t: &Matrix| expect_error(model, |model| train(model, p, t));
    let p = gate_inputs();
    let t = and_targets();
    for (p, t) in [(p.transpose(), t.transpose()), (p.clone(), t.transpose()), (p.clone(), dmatrix![0., 1.])]
    {
        assert_matches!(
            get_error(&p, &t),
            Error::SampleTargetMismatch { p_shape, t_shape, input_count: 2, neuron_count: 1, .. }
                if p_shape == p.shape() && t_shape == t.shape()
        );
    }
    for (t, invalid_column) in
        [(dmatrix![0., -1., -1., 1.], 1), (dmatrix![1., 1., 1., 2.], 3), (dmatrix![0., 0., 0.5, 1.], 2)]
    {
        assert_matches!(
            get_error(&p, &t),
            Error::InvalidTarget { row: 0, column, value, low: 0.0, .. }
                if column == invalid_column && value == t[invalid_column]
        );
    }
    assert_matches!(
        get_error(&p, &dmatrix![0., 0., f64::NAN, 1.]),
        Error::NotFinite { row: 0, column: 2, value, .. } if value.is_nan()
    );
    for non_finite in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_matches!(
            get_error(&dmatrix![0., 0., 1., 1.; 0., 1., non_finite, 1.], &t),
            Error::NotFinite { row: 1, column: 2, value, .. } if value.to_bits() == non_finite.to_bits()
        );
    }
    train(&mut model.clone(), &p, &dmatrix![1., 1., 1., 1.]).unwrap();
}

/// Checks that `predict` validates its samples. The model has two inputs, each with a weight of at least 2.
fn check_inference_validation<T: Debug>(predict: impl Fn(&Matrix) -> Result<T>) {
    assert_matches!(
        predict(&gate_inputs().transpose()),
        Err(Error::InputCountMismatch { argument: "p", shape: (4, 2), input_count: 2, .. })
    );
    assert_matches!(
        predict(&dmatrix![0., 0.; 0., f64::NAN]),
        Err(Error::NotFinite { argument: "p", row: 1, column: 1, value, .. }) if value.is_nan()
    );
    assert_matches!(predict(&dmatrix![0., 1e308; 0., 1e308]), Err(Error::Overflow { column: Some(1), .. }));
    predict(&Matrix::zeros(2, 0)).unwrap();
}

#[test]
fn batch_methods_reject_invalid_data() {
    fn check(net: impl Model) {
        check_training_validation(&net, |net, p, t| net.train(p, t));
        check_training_validation(&net, |net, p, t| {
            net.train_with(&gate_inputs(), &and_targets()).validation(p, t).run()
        });
        assert_matches!(
            expect_error(&net, |net| net.train(&Matrix::zeros(2, 0), &Matrix::zeros(1, 0))),
            Error::Empty { name: "samples", .. }
        );
        check_inference_validation(|p| net.sim(p));
        check_inference_validation(|p| net.net_input(p));
        check_inference_validation(|p| net.classify(p));
        assert_eq!(net.sim(&Matrix::zeros(2, 0)).unwrap().shape(), (1, 0));
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
#[cfg(feature = "sparse")]
fn batch_methods_reject_invalid_sparse_data() {
    use newp::nalgebra_sparse::CscMatrix;

    fn check(net: impl Model) {
        check_training_validation(&net, |net, p, t| net.train(&CscMatrix::from(p), &CscMatrix::from(t)));
        check_inference_validation(|p| net.sim(&CscMatrix::from(p)));
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn single_sample_methods_reject_invalid_data() {
    fn check(net: impl Model) {
        assert_matches!(
            net.classify_one(&[1.0]),
            Err(Error::LengthMismatch { argument: "x", expected: 2, actual: 1, .. })
        );
        assert_matches!(
            net.classify_one(&[1.0, f32::NAN]),
            Err(Error::NotFinite { argument: "x", row: 1, value, .. }) if value.is_nan()
        );
        assert_matches!(net.sim_one(&[1e308, 1e308], &mut [0.0]), Err(Error::Overflow { column: None, .. }));
        assert_matches!(
            net.sim_one(&[1, 1], &mut []),
            Err(Error::LengthMismatch { argument: "a", expected: 1, actual: 0, .. })
        );
        assert_matches!(
            net.net_input_one(&[1e308, 1e308], &mut [0.0]),
            Err(Error::Overflow { column: None, .. })
        );
        assert_matches!(
            net.net_input_one(&[1, 1], &mut [0.0; 2]),
            Err(Error::LengthMismatch { argument: "n", expected: 1, actual: 2, .. })
        );
        assert_matches!(net.probabilities_one(&[1, 1], &mut [0.0; 2]), Err(Error::NotCalibrated));
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn online_rejects_invalid_data() {
    fn check(mut net: impl Model) {
        net.output_layer_mut().train_param.average = true;
        let mut online = Online::new(net);
        online.learn_class(&[0, 0], 0).unwrap();
        check_training_validation(&online, |online, p, t| online.learn(p, t));
        check_inference_validation(|p| online.sim(p));
        check_inference_validation(|p| online.classify(p));
        assert_matches!(
            expect_error(&online, |online| online.learn_classes(&gate_inputs(), &[0, 2])),
            Error::LengthMismatch { argument: "labels", expected: 4, actual: 2, .. }
        );
        assert_matches!(
            expect_error(&online, |online| online.learn_classes(&dmatrix![0., 1.; 0., 1.], &[0, 2])),
            Error::LabelOutOfRange { position: 1, label: 2, class_count: 2, .. }
        );
        assert_matches!(
            expect_error(&online, |online| online.add_class(&[0.0, 0.0, 0.0, 1.0], None)),
            Error::LengthMismatch { argument: "x", expected: 2, actual: 4, .. }
        );
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn smooth_layer_rejects_invalid_data() {
    fn check_training<M: Clone + PartialEq + Debug, T: Debug>(
        model: &M,
        train: impl Fn(&mut M, &Matrix, &Matrix) -> Result<T>,
    ) {
        let get_error = |p: &Matrix, t: &Matrix| expect_error(model, |model| train(model, p, t));
        assert_matches!(
            get_error(&gate_inputs().transpose(), &and_targets().transpose()),
            Error::SampleTargetMismatch { p_shape: (4, 2), t_shape: (4, 1), .. }
        );
        assert_matches!(
            get_error(&gate_inputs(), &dmatrix![0., 0.5, -1., 1.]),
            Error::TargetOutOfRange { argument: "t", row: 0, column: 2, value: -1.0, min: 0.0, max: 1.0, .. }
        );
        assert_matches!(
            get_error(&gate_inputs(), &dmatrix![0., f64::NAN, 1., 1.]),
            Error::NotFinite { argument: "t", row: 0, column: 1, value, .. } if value.is_nan()
        );
        assert_matches!(
            get_error(&dmatrix![0.; f64::NAN], &dmatrix![0.3]),
            Error::NotFinite { argument: "p", row: 1, column: 0, value, .. } if value.is_nan()
        );
    }
    fn check(mut net: impl Model) {
        net.output_layer_mut().transfer_fcn = TransferFcn::Logsig;
        check_inference_validation(|p| net.sim(p));
        check_training(&net, |net, p, t| net.train(p, t));
        check_training(&Online::new(net), |online, p, t| online.learn(p, t));
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn train_rejects_invalid_settings() {
    fn check(net: impl Model) {
        let get_error = |configure: fn(&mut Perceptron)| {
            let mut net = net.clone();
            configure(net.output_layer_mut());
            // Compares the `Debug` output, because a NaN setting makes a net unequal to itself.
            let original = format!("{net:?}");
            let error = net.train(&gate_inputs(), &and_targets()).unwrap_err();
            assert_eq!(format!("{net:?}"), original);
            error
        };
        assert_matches!(
            get_error(|net| net.learn_fcn = LearnFcn::Learnwh { lr: 0.0 }),
            Error::InvalidValue { name: "learn_fcn.lr", value: 0.0, constraint: Constraint::Positive, .. }
        );
        assert_matches!(
            get_error(|net| net.bias_learn_fcn = LearnFcn::Learnwh { lr: f64::NAN }),
            Error::InvalidValue { name: "bias_learn_fcn.lr", constraint: Constraint::Positive, .. }
        );
        assert_matches!(
            get_error(|net| {
                net.transfer_fcn = TransferFcn::Tansig;
                net.train_param.margin = Some(1.0);
            }),
            Error::MarginWithSmoothTransfer
        );
        assert_matches!(
            get_error(|net| net.train_param.goal = f64::NAN),
            Error::InvalidValue { name: "goal", constraint: Constraint::NotNan, .. }
        );
        assert_matches!(
            get_error(|net| net.train_param.show = Some(0)),
            Error::InvalidValue { name: "show", value: 0.0, constraint: Constraint::PositiveOrNone, .. }
        );
        assert_matches!(
            get_error(|net| net.train_param.max_fail = Some(0)),
            Error::InvalidValue { name: "max_fail", value: 0.0, constraint: Constraint::PositiveOrNone, .. }
        );
        assert_matches!(
            get_error(|net| net.train_param.margin = Some(-1.0)),
            Error::InvalidValue { name: "margin", value: -1.0, constraint: Constraint::NonNegative, .. }
        );
        assert_matches!(
            get_error(|net| net.train_param.margin = Some(f64::NAN)),
            Error::InvalidValue { name: "margin", constraint: Constraint::NonNegative, .. }
        );
        assert_matches!(
            get_error(|net| {
                net.train_fcn = TrainFcn::Trainb;
                net.train_param.average = true;
            }),
            Error::AverageWithTrainb
        );
        assert_matches!(get_error(|net| net.transfer_fcn = TransferFcn::Compet), Error::CompetWithOneNeuron);
        assert_matches!(
            get_error(|net| net.class_names = vec!["one".into()]),
            Error::LengthMismatch { argument: "class_names", expected: 2, actual: 1, .. }
        );
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn train_rejects_invalid_sample_weights() {
    fn check(net: impl Model) {
        let get_error = |weights: &[f64]| {
            expect_error(&net, |net| {
                net.train_with(&gate_inputs(), &and_targets()).sample_weights(weights).run()
            })
        };
        assert_matches!(
            get_error(&[1.0, 1.0]),
            Error::LengthMismatch { argument: "sample_weights", expected: 4, actual: 2, .. }
        );
        assert_matches!(
            get_error(&[1.0, -1.0, 1.0, 1.0]),
            Error::InvalidSampleWeight { position: 1, value: -1.0, .. }
        );
        assert_matches!(get_error(&[0.0; 4]), Error::AllSampleWeightsZero);
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn overflow_in_later_epoch_rolls_back_training() {
    fn check(mut net: impl Model) {
        net.output_layer_mut().train_fcn = TrainFcn::Trainr { seed: 1 };
        net.output_layer_mut().train_param.average = true;
        let mut last_epoch = 0;
        let error = expect_error(&net, |net| {
            net.train_with(&dmatrix![1., 1.; 1., 1.], &dmatrix![0., 1.])
                .sample_weights(&[1e306; 2])
                .on_epoch(|epoch, _, _| {
                    last_epoch = epoch;
                    ControlFlow::Continue(())
                })
                .run()
        });
        assert_matches!(error, Error::Overflow { .. });
        assert!(last_epoch > 5);
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn train_accepts_maximum_limits() {
    fn check(mut net: impl Model) {
        let param = &mut net.output_layer_mut().train_param;
        param.epochs = usize::MAX;
        param.time = Some(Duration::MAX);
        param.max_fail = Some(usize::MAX);
        let p = gate_inputs();
        let t = dmatrix![1., 1., 1., 1.];
        let record = net.train_with(&p, &t).validation(&p, &t).run().unwrap();
        assert_eq!((record.stop, record.epochs), (Stop::GoalMet, 0));
    }
    check(create_perceptron());
    check(create_cascade());
}

#[test]
fn adapt_rejects_invalid_data() {
    check_training_validation(&create_net(2, 1), |net, p, t| net.adapt(p, t));
    check_training_validation(&create_net(2, 1), |net, p, t| net.adapt_sequence(p, t));
}

#[test]
fn train_until_goal_rejects_invalid_data() {
    let cascade = Cascade::new(&[[0.0, 1.0]; 2], 5, 1, &mut newp::rng(0)).unwrap();
    check_training_validation(&cascade, |net, p, t| net.train_until_goal(p, t, 2, &mut newp::rng(0)));
}

#[test]
fn learn_one_rejects_invalid_data() {
    let online = Online::new(create_net(2, 1));
    let get_error = |x: &[f64], t: f64| expect_error(&online, |online| online.learn_one(x, &[t]));
    assert_matches!(
        get_error(&[1.0], 0.0),
        Error::LengthMismatch { argument: "x", expected: 2, actual: 1, .. }
    );
    assert_matches!(
        get_error(&[1.0, 1.0], -1.0),
        Error::InvalidTarget { argument: "t", row: 0, value: -1.0, low: 0.0, .. }
    );
    assert_matches!(
        get_error(&[1.0, f64::NAN], 0.0),
        Error::NotFinite { argument: "x", row: 1, value, .. } if value.is_nan()
    );
}

#[test]
fn overflow_is_not_reported_as_convergence() {
    let net = create_net(2, 1);
    let p = dmatrix![1e308, 1e308; 1e308, -1e308];
    let t = dmatrix![0., 1.];
    assert_matches!(expect_error(&net, |net| net.train(&p, &t)), Error::Overflow { column: Some(1), .. });
    assert_matches!(
        expect_error(&net, |net| net.adapt_sequence(&p, &t)),
        Error::Overflow { column: Some(1), .. }
    );
    assert_matches!(expect_error(&net, |net| net.adapt(&p, &dmatrix![0., 0.])), Error::Overflow { .. });
}

#[test]
fn public_types_are_thread_safe() {
    fn assert_thread_safe<T: Clone + Debug + PartialEq + Send + Sync + 'static>() {}
    assert_thread_safe::<Perceptron>();
    assert_thread_safe::<Cascade>();
    assert_thread_safe::<Online>();
    assert_thread_safe::<Online<Cascade>>();
    assert_thread_safe::<TrainRecord>();
}
