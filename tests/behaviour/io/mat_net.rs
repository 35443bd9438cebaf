//! Nets in MAT-files. tests/scripts/make_fixtures.py generates the `network` objects.

use std::assert_matches;
use std::time::Duration;

use newp::mat::{MatFile, NetFeature, ValueType};
use newp::nalgebra::dmatrix;
use newp::{
    Cascade, Error, LearnFcn, MatError, Online, Perceptron, PerformFcn, SavedModelError, TrainFcn, init,
};

use crate::common::{
    create_customized_cascade, create_customized_net, create_net, flatten_parameters, gate_inputs,
    xor_targets,
};

const NETWORKS: &[u8] = include_bytes!("../../fixtures/networks.mat");

fn open_networks() -> MatFile {
    MatFile::from_bytes(NETWORKS).unwrap()
}

#[test]
fn round_trip_preserves_weights_settings_and_names() {
    let mut large_net = create_net(500, 2);
    large_net.init(init::randn, init::rands, &mut newp::rng(0)).unwrap();
    large_net.train_param.max_fail = Some(6);
    // A double cannot represent these two values exactly.
    let mut long_running_net = create_customized_net();
    long_running_net.train_param.epochs = usize::MAX - 1;
    long_running_net.train_param.time = Some(Duration::MAX);
    for net in [create_net(1, 1), create_customized_net(), large_net, long_running_net] {
        assert_eq!(Perceptron::from_bytes(&net.to_bytes().unwrap()).unwrap(), net);
    }
    let sparse_cascade = Cascade::new(&[[0.0, 255.0]; 9], 40, 3, &mut newp::rng(0)).unwrap();
    for net in [create_customized_cascade(), sparse_cascade] {
        assert_eq!(Cascade::from_bytes(&net.to_bytes().unwrap()).unwrap(), net);
    }
}

#[test]
fn network_object_loads_with_its_supported_settings() {
    let file = open_networks();
    let gate = file.perceptron("gate").unwrap();
    assert_eq!(flatten_parameters(&gate), [1.0, 1.0, -1.0]);
    assert_eq!(gate.ranges(), [[0.0, 0.0], [f64::NEG_INFINITY, f64::INFINITY]]);
    assert_eq!(gate.learn_fcn, LearnFcn::Learnpn);
    assert_eq!(gate.bias_learn_fcn, LearnFcn::Learnp);
    assert_eq!(gate.perform_fcn, PerformFcn::Sse);
    let param = gate.train_param;
    assert_eq!((param.epochs, param.goal), (20, 1e-6));
    assert_eq!((param.time, param.show, param.max_fail), (None, None, None));

    let param = file.perceptron("shown").unwrap().train_param;
    assert_eq!((param.show, param.max_fail), (Some(5), Some(3)));
    assert_eq!(param.time, Some(Duration::from_millis(2500)));
    assert_eq!(file.perceptron("gradient").unwrap().train_param, Default::default());
    assert_eq!(flatten_parameters(&file.perceptron("unbiased").unwrap()), [1.0, 1.0, 0.0]);
    assert_eq!(file.cascade("two").unwrap().sim(&gate_inputs()).unwrap(), xor_targets());
}

#[test]
fn unsupported_training_functions_allow_inference_but_not_training() {
    let p = gate_inputs();
    let t = xor_targets();
    let mut net = open_networks().perceptron("gradient").unwrap();
    assert_eq!(net.sim(&p).unwrap(), dmatrix![0., 1., 1., 1.]);
    assert_eq!(Perceptron::from_bytes(&net.to_bytes().unwrap()).unwrap(), net);
    assert_matches!(
        net.train(&p, &t),
        Err(Error::UnsupportedFunction { setting: "train_fcn", name, .. }) if name == "traingd"
    );
    assert_matches!(
        Online::new(net.clone()).learn_class(&[0, 1], 1),
        Err(Error::UnsupportedFunction { setting: "train_fcn", name, .. }) if name == "traingd"
    );
    net.train_fcn = TrainFcn::Trainc;
    assert_matches!(
        net.train(&p, &t),
        Err(Error::UnsupportedFunction { setting: "perform_fcn", name, .. }) if name == "crossentropy"
    );
    net.perform_fcn = PerformFcn::Mae;
    net.train(&p, &t).unwrap();
}

#[test]
fn unsupported_or_missing_bias_learning_function_prevents_training() {
    let file = open_networks();
    let mut linear = file.perceptron("linear").unwrap();
    assert_eq!(linear.learn_fcn, LearnFcn::Learnwh { lr: 0.25 });
    assert_eq!(linear.sim(&gate_inputs()).unwrap(), dmatrix![-1., 0., 0., 1.]);
    assert_matches!(
        linear.adapt(&gate_inputs(), &xor_targets()),
        Err(Error::UnsupportedFunction { setting: "bias_learn_fcn", name, .. }) if name == "learngdm"
    );
    assert_matches!(
        file.perceptron("unbiased").unwrap().train(&gate_inputs(), &xor_targets()),
        Err(Error::UnsupportedFunction { setting: "bias_learn_fcn", name, .. }) if name.is_empty()
    );
}

#[test]
fn input_processing_becomes_the_scaler() {
    let file = open_networks();
    let p = dmatrix![10., 14., 13.; 0., 1., 0.25];
    for name in ["minmax", "old_minmax", "old_std"] {
        let net = file.perceptron(name).unwrap();
        assert_eq!(net.sim(&p).unwrap(), dmatrix![-3., 1., -1.].map(newp::tansig), "{name}");
        assert_eq!(Perceptron::from_bytes(&net.to_bytes().unwrap()).unwrap(), net);
    }
}

#[test]
fn field_names_of_a_net_are_case_insensitive() {
    assert_eq!(open_networks().matrix("gate.iw{1,1}").unwrap(), dmatrix![1., 1.]);
}

#[test]
fn loaded_max_fail_has_no_effect_without_a_validation_set() {
    let mut net = open_networks().perceptron("shown").unwrap();
    net.train_param.show = None;
    net.train_param.epochs = 50;
    assert_eq!(net.train(&gate_inputs(), &xor_targets()).unwrap().stop, newp::Stop::MaxEpochs);
}

#[test]
fn unsupported_net_reports_its_feature() {
    let file = open_networks();
    for (name, expected) in [
        ("radbas", NetFeature::TransferFcn("radbas".into())),
        ("netprod", NetFeature::NetInputFcn("netprod".into())),
        ("delayed", NetFeature::Delays),
        ("recurrent", NetFeature::Feedback),
    ] {
        assert_matches!(
            file.perceptron(name),
            Err(Error::Mat(MatError::UnsupportedNet { path, features, .. })) if path == name && features == [expected.clone()]
        );
    }
    for (name, expected) in [
        ("fewer_rows", NetFeature::InputProcessing("removeconstantrows".into())),
        ("scaled_output", NetFeature::OutputProcessing("mapstd".into())),
    ] {
        assert_matches!(
            file.perceptron(name),
            Err(Error::Mat(MatError::RequiresNetwork { path, feature, .. })) if path == name && feature == expected
        );
    }
}

#[test]
fn old_scaler_settings_pass_a_constant_input_through() {
    let file = open_networks();
    let p = dmatrix![10., 13.; 5., -0.25];
    let expected = dmatrix![3., -0.75].map(newp::tansig);
    for name in ["old_constant", "old_constant_std"] {
        assert_eq!(file.perceptron(name).unwrap().sim(&p).unwrap(), expected);
        assert_eq!(file.network(name).unwrap().sim(&p).unwrap(), expected);
    }
}

#[test]
fn invalid_nets_are_rejected() {
    let file = open_networks();
    assert_matches!(
        file.perceptron("scaled_input"),
        Err(Error::Mat(MatError::InvalidProcessSettings { path, function, .. }))
            if path == "scaled_input" && function == "mapminmax"
    );
    assert_matches!(
        file.perceptron("wide_bias"),
        Err(Error::ShapeMismatch { argument: "b", expected: (1, 1), actual: (1, 500), .. })
    );
    assert_matches!(
        file.perceptron("future"),
        Err(Error::SavedModel(SavedModelError::UnsupportedVersion { path: Some(path), version: 99.0, max_version: 3, .. }))
            if path == "future"
    );
    assert_matches!(
        file.perceptron("gate.IW"),
        Err(Error::Mat(MatError::TypeMismatch { path, expected: ValueType::Net, actual: ValueType::CellArray, .. }))
            if path == "gate.IW"
    );
}

#[test]
fn layer_count_mismatch_recommends_the_other_model() {
    let file = open_networks();
    let error = file.perceptron("two").unwrap_err();
    assert_matches!(error, Error::Mat(MatError::LayerCountMismatch { expected: 1, actual: 2, .. }));
    assert_eq!(error.to_string(), "the net `two` has 2 layer(s), not 1: load it as a Cascade");
    let error = file.cascade("gate").unwrap_err();
    assert_matches!(error, Error::Mat(MatError::LayerCountMismatch { expected: 2, actual: 1, .. }));
    assert_eq!(error.to_string(), "the net `gate` has 1 layer(s), not 2: load it as a Perceptron");
}

#[test]
fn loading_requires_exactly_one_net() {
    assert_matches!(
        Perceptron::from_bytes(NETWORKS),
        Err(Error::Mat(MatError::MultipleNets { names, .. })) if names == open_networks().names()
    );
    let workspace = include_bytes!("../../fixtures/workspace.mat");
    assert_matches!(Perceptron::from_bytes(workspace), Err(Error::Mat(MatError::NoNet)));
}

#[test]
fn truncated_or_corrupt_file_never_loads_as_a_different_net() {
    let net = create_customized_net();
    let bytes = net.to_bytes().unwrap();
    for index in 0..bytes.len() {
        assert_matches!(
            Perceptron::from_bytes(&bytes[..index]),
            Err(Error::Mat(MatError::UnsupportedFormat { .. } | MatError::Corrupt(_) | MatError::NoNet)),
            "truncated at byte {index}"
        );
        let mut corrupt_bytes = bytes.clone();
        corrupt_bytes[index] ^= 0x10;
        if let Ok(loaded) = Perceptron::from_bytes(&corrupt_bytes) {
            assert_eq!(loaded, net, "bit flipped in byte {index}");
        }
    }
}
