//! `Network`. tests/scripts/make_networks.py generates the nets, and their expected outputs with NumPy.

use std::assert_matches;

use newp::approx::relative_eq;
use newp::mat::{MatFile, NetFeature, ValueType};
use newp::nalgebra::{DMatrix, dmatrix};
use newp::rand::RngExt;
use newp::{Cascade, Error, KernelConfig, MatError, Network, Perceptron, init};

use crate::common::{create_net, load_iris};
use crate::digests::network::{FEEDFORWARD_NETS, load_network_cases, open_feedforward_nets};

const NESTED: &[u8] = include_bytes!("../../fixtures/nested.mat");

fn load_valid_net(name: &str) -> Network {
    open_feedforward_nets().network(&format!("valid.{name}.net")).unwrap()
}

fn load_invalid_net(name: &str) -> Error {
    open_feedforward_nets().network(&format!("invalid.{name}")).unwrap_err()
}

fn to_bits(values: &[f64]) -> Vec<u64> {
    values.iter().map(|value| value.to_bits()).collect()
}

#[test]
fn sim_matches_numpy() {
    let cases = load_network_cases();
    assert_eq!(cases.len(), 15);
    for case in cases {
        let outputs = case.net.sim(&case.p).unwrap();
        assert_eq!(outputs.shape(), case.expected.shape(), "{}", case.name);
        for (actual, expected) in outputs.iter().zip(&case.expected) {
            let is_unknown = actual.is_nan() && expected.is_nan();
            assert!(
                is_unknown || relative_eq!(actual, expected, epsilon = 1e-13),
                "{}: {actual}, {expected}",
                case.name
            );
        }
    }
}

#[test]
fn batch_size_storage_and_threads_do_not_change_bits() {
    for case in load_network_cases() {
        let net = &case.net;
        let columns = Vec::from_fn(75, |column| column % case.p.ncols());
        let p =
            case.p.select_columns(&columns).map(|value| if value.abs() < 1.0 { 0.0 } else { value as f32 });
        let mut expected = vec![0.0; net.outputs() * p.ncols()];
        for (x, a) in p.as_slice().chunks(p.nrows()).zip(expected.chunks_mut(net.outputs())) {
            net.sim_one(x, a).unwrap();
            let (indices, values): (Vec<_>, Vec<_>) =
                x.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).unzip();
            let mut sparse_outputs = vec![0.0; a.len()];
            net.sim_one((&indices, &values), &mut sparse_outputs).unwrap();
            assert_eq!(to_bits(&sparse_outputs), to_bits(a), "{}", case.name);
        }
        let check = |outputs: newp::Result<DMatrix<f64>>, column_count: usize| {
            let expected = &expected[..column_count * net.outputs()];
            assert_eq!(to_bits(outputs.unwrap().as_slice()), to_bits(expected), "{}", case.name);
        };
        (0..=p.ncols()).for_each(|column_count| check(net.sim(&p.columns(0, column_count)), column_count));
        let config = KernelConfig { thread_count: Some(3), ..KernelConfig::AUTOMATIC };
        check(config.install(|| net.sim(&p)), p.ncols());
        #[cfg(feature = "sparse")]
        check(net.sim(&newp::nalgebra_sparse::CscMatrix::from(&p)), p.ncols());
    }
}

#[test]
fn saved_perceptron_and_cascade_give_the_same_bits_as_a_network() {
    let (p, labels) = load_iris();
    let cascade = Cascade::fit(&p, &labels).unwrap();
    let network = Network::from_bytes(&cascade.to_bytes().unwrap()).unwrap();
    assert_eq!(network.sim(&p).unwrap(), cascade.sim(&p).unwrap());

    let p = newp::rng(0).rand(200, 30);
    let mut net = create_net(200, 20);
    net.init(init::rands, init::rands, &mut newp::rng(1)).unwrap();
    net.transfer_fcn = newp::TransferFcn::Tansig;
    net.set_scaler(Some(newp::maprobust(&p).unwrap())).unwrap();
    assert_eq!(Network::from_bytes(&net.to_bytes().unwrap()).unwrap().sim(&p).unwrap(), net.sim(&p).unwrap());
}

#[test]
fn single_sample_calls_do_not_allocate() {
    let count_allocations = |net: &Network| {
        let x = vec![0.5; net.inputs()];
        let mut a = vec![0.0; net.outputs()];
        allocation_counter::measure(|| {
            net.sim_one(&x, &mut a).unwrap();
            _ = net.classify_one(&x);
        })
        .count_total
    };
    for case in load_network_cases() {
        assert_eq!(count_allocations(&case.net), 0, "{}", case.name);
    }
    let large_net = Network::from_bytes(&create_net(5000, 2).to_bytes().unwrap()).unwrap();
    assert_eq!([count_allocations(&large_net), count_allocations(&large_net)], [1, 0]);
}

#[test]
fn classify_takes_the_highest_output_or_the_midpoint_of_one_output() {
    let (p, labels) = load_iris();
    let net = Network::from_bytes(include_bytes!("../../../examples/data/patternnet.mat")).unwrap();
    let classes = net.classify(&p).unwrap();
    assert_eq!(classes, newp::argmax(&net.sim(&p).unwrap()).unwrap());
    assert!(crate::common::compute_accuracy(&labels, &classes) > 0.95);
    assert_eq!(net.classify_one(p.column(149).as_slice()).unwrap(), classes[149]);

    // The saved range of this output is [3, 5].
    let net = load_valid_net("fitting");
    let p = newp::str2num("-20:0.25:20").unwrap();
    let outputs = net.sim(&p).unwrap();
    assert!(outputs.min() < 4.0 && outputs.max() > 4.0);
    assert_eq!(
        net.classify(&p).unwrap(),
        Vec::from_iter(outputs.iter().map(|&output| usize::from(output >= 4.0)))
    );

    let mut layer = crate::common::create_net_with(dmatrix![1.], 0.0);
    for (transfer_fcn, expected) in
        [(newp::TransferFcn::Tansig, [0, 1, 1]), (newp::TransferFcn::Purelin, [0, 0, 1])]
    {
        layer.transfer_fcn = transfer_fcn;
        let net = Network::from_bytes(&layer.to_bytes().unwrap()).unwrap();
        assert_eq!(net.classify(&dmatrix![-0.1, 0.1, 0.5]).unwrap(), expected);
    }
}

#[test]
fn invalid_samples_are_rejected() {
    let net = load_valid_net("ports");
    assert_matches!(net.sim(&dmatrix![1., 2.]), Err(Error::InputCountMismatch { input_count: 9, .. }));
    assert_matches!(
        net.sim_one(&[0.0; 9], &mut [0.0]),
        Err(Error::LengthMismatch { argument: "a", expected: 8, .. })
    );
    assert_matches!(net.classify_one(&[0.0]), Err(Error::LengthMismatch { argument: "x", expected: 9, .. }));
    // Row 1 accepts NaN but not infinity, and rows 2 and 6 are removed.
    for (invalid_row, value) in [(1, f64::INFINITY), (0, f64::NAN), (2, f64::NAN), (6, f64::NAN)] {
        let mut p = DMatrix::zeros(9, 40);
        p[(8, 3)] = f64::NAN;
        p[(invalid_row, 21)] = value;
        p[(0, 38)] = f64::NAN;
        assert_matches!(net.sim(&p), Err(Error::NotFinite { argument: "p", row, column: 21, .. }) if row == invalid_row);
        let result = net.sim_one(p.column(21).as_slice(), &mut [0.0; 8]);
        assert_matches!(result, Err(Error::NotFinite { argument: "x", row, .. }) if row == invalid_row);
    }
    let p = open_feedforward_nets().matrix("valid.ports.p").unwrap();
    assert_matches!(net.classify(&p), Err(Error::NotFinite { argument: "the output", .. }));

    let mut p = DMatrix::zeros(64, 20);
    p.column_mut(10).fill(f64::MAX);
    assert_matches!(load_valid_net("wide").sim(&p), Err(Error::Overflow { column: Some(10), .. }));
}

#[test]
fn display_lists_ports_layers_and_connections() {
    let expected = "Network \"Three ports\": 9 input(s), 4 layer(s), 8 output(s)
  inputs{1}: 4 value(s) → fixunknowns → removeconstantrows → mapminmax
  inputs{2}: 2 value(s)
  inputs{3}: 3 value(s) → mapstd → removeconstantrows → fixunknowns
  layers{1}: inputs{2}, layers{3} → 5 logsig neuron(s)
  layers{2}: inputs{1}, inputs{3}, layers{1} → 3 softmax neuron(s)
  layers{3}: inputs{3} → 6 elliotsig neuron(s) without biases
  layers{4}: inputs{1} → 2 satlin neuron(s)
  outputs{1}: layers{1} → reverse fixunknowns → 3 value(s)
  outputs{2}: layers{2} → reverse mapstd → reverse removeconstantrows → 5 value(s)";
    assert_eq!(load_valid_net("ports").to_string(), expected);
}

#[test]
fn unsupported_net_lists_every_feature() {
    let error = load_invalid_net("unsupported");
    let expected = [
        NetFeature::TransferFcn("radbas".into()),
        NetFeature::Delays,
        NetFeature::WeightFcn("dist".into()),
        NetFeature::TransferFcn("tribas".into()),
        NetFeature::OutputProcessing("lvqoutputs".into()),
        NetFeature::Feedback,
    ];
    assert_matches!(&error, Error::Mat(MatError::UnsupportedNet { features, .. }) if *features == expected);
    assert!(expected.iter().all(|feature| error.to_string().contains(&feature.to_string())));
    assert_matches!(
        load_invalid_net("cyclic"),
        Error::Mat(MatError::UnsupportedNet { features, .. }) if features == [NetFeature::Feedback]
    );
}

/// Encodes an uncompressed data element.
fn encode_element(data_type: u32, data: &[u8]) -> Vec<u8> {
    let mut bytes = [&data_type.to_le_bytes(), &(data.len() as u32).to_le_bytes(), data].concat();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

#[test]
fn opaque_objects_are_reported_as_unsupported() {
    let create_file = |class_name: &str| {
        let flags = encode_element(6, &[17, 0, 0, 0, 0, 0, 0, 0]);
        let names = ["model", "MCOS", class_name].map(|name| encode_element(1, name.as_bytes())).concat();
        [newp::mat::MatWriter::new().into_bytes(), encode_element(14, &[flags, names].concat())].concat()
    };
    assert_matches!(
        Network::from_bytes(&create_file("SeriesNetwork")),
        Err(Error::Mat(MatError::UnsupportedNet { features, .. })) if features == [NetFeature::OpaqueObject("model".into())]
    );
    assert_matches!(Network::from_bytes(&create_file("table")), Err(Error::Mat(MatError::NoNet)));

    // Changing the class code of each struct in turn must never drop settings silently.
    let original = Network::from_bytes(NESTED).unwrap();
    let struct_flags = encode_element(6, &[2, 0, 0, 0, 0, 0, 0, 0]);
    let mut reported = Vec::new();
    for offset in (0..NESTED.len()).filter(|&offset| NESTED[offset..].starts_with(&struct_flags)) {
        let mut bytes = NESTED.to_vec();
        bytes[offset + 8] = 17;
        match Network::from_bytes(&bytes) {
            Ok(net) => assert_eq!(net, original),
            Err(Error::Mat(MatError::UnsupportedNet { features, .. })) => reported.extend(features),
            Err(error) => assert_matches!(error, Error::Mat(MatError::NoNet)),
        }
    }
    let fields = [
        "inputs{1}",
        "inputs{1}.processSettings{1}",
        "layers{1}",
        "layers{2}",
        "outputs{2}",
        "outputs{2}.processSettings{1}",
    ];
    assert_eq!(
        reported,
        fields.map(|field| NetFeature::OpaqueObject(format!("study.runs(2).results{{2}}.{field}")))
    );
}

#[test]
fn inconsistent_nets_are_rejected() {
    for (name, field, expected_shape, actual_shape) in [
        ("wrong_weights", "LW{2,1}", (1, 3), (1, 4)),
        ("wrong_bias", "b{1}", (3, 1), (2, 1)),
        ("wrong_connections", "layerConnect", (2, 2), (3, 3)),
    ] {
        assert_matches!(
            load_invalid_net(name),
            Error::Mat(MatError::InconsistentShape { path, expected, actual, .. })
                if path == format!("invalid.{name}.{field}") && expected == expected_shape && actual == actual_shape
        );
    }
    for (name, port) in [("wrong_scaling", ".outputs{2}"), ("wrong_rows", ".inputs{1}")] {
        assert_matches!(
            load_invalid_net(name),
            Error::Mat(MatError::InvalidProcessSettings { field, .. }) if field == format!("{port}.processSettings{{1}}")
        );
    }
    assert_matches!(load_invalid_net("huge_input"), Error::LimitExceeded { limit: 4_194_304, .. });
    assert_matches!(load_invalid_net("nan_weight"), Error::NotFinite { row: 0, column: 0, .. });
    assert_matches!(load_invalid_net("unconfigured"), Error::Mat(MatError::UnconfiguredNet { .. }));
}

#[test]
fn other_models_recommend_network() {
    let file = open_feedforward_nets();
    for (name, expected) in
        [("fitting", NetFeature::HiddenTransferFcn("tansig".into())), ("skips", NetFeature::LayerCount(3))]
    {
        let path = format!("valid.{name}.net");
        for error in [file.perceptron(&path).unwrap_err(), file.cascade(&path).unwrap_err()] {
            assert!(error.to_string().contains("Network::load"));
            assert_matches!(error, Error::Mat(MatError::RequiresNetwork { feature, .. }) if feature == expected);
        }
    }
    assert_matches!(file.perceptron("invalid.cyclic"), Err(Error::Mat(MatError::UnsupportedNet { .. })));
}

#[test]
fn nested_nets_fields_and_strings_are_found() {
    let file = MatFile::from_bytes(NESTED).unwrap();
    assert_eq!(file.find_nets().unwrap(), ["study.runs(2).results{2}"]);
    assert_eq!(Network::from_bytes(NESTED).unwrap(), load_valid_net("fitting"));
    assert_matches!(
        Perceptron::from_bytes(NESTED),
        Err(Error::Mat(MatError::RequiresNetwork { path, .. })) if path == "study.runs(2).results{2}"
    );
    assert_eq!(file.fields("study").unwrap(), ["title", "runs"]);
    assert_eq!(file.fields("study.runs").unwrap(), ["results"]);
    assert_eq!(file.text("study.title").unwrap(), "größe");
    assert_matches!(
        file.fields("count"),
        Err(Error::Mat(MatError::TypeMismatch { expected: ValueType::Struct, .. }))
    );
    assert_matches!(
        file.text("count"),
        Err(Error::Mat(MatError::TypeMismatch { expected: ValueType::Text, .. }))
    );

    // A variable that is a net takes precedence over nested ones.
    let net = create_net(2, 1);
    assert_eq!(Perceptron::from_bytes(&[NESTED, &net.to_bytes().unwrap()[128..]].concat()).unwrap(), net);
    assert_matches!(
        Network::from_bytes(FEEDFORWARD_NETS),
        Err(Error::Mat(MatError::MultipleNets { names, .. })) if names.len() == 25 && names[0] == "valid.tansig.net"
    );
}

#[test]
fn mutated_file_gives_an_error_or_a_consistent_net() {
    // The mutations apply to the decompressed variable, because a checksum protects the compressed one.
    let mut original = FEEDFORWARD_NETS[..128].to_vec();
    let mut decoder = flate2::read::ZlibDecoder::new(&FEEDFORWARD_NETS[136..]);
    std::io::copy(&mut decoder, &mut original).unwrap();
    let find_offset = |text: &[u8]| original.windows(text.len()).position(|window| window == text).unwrap();
    // The net `ports` lies between the last `poslin` layer before it and its own name.
    let end = find_offset(b"Three ports");
    let start = original[..end].windows(6).rposition(|window| window == b"poslin").unwrap();
    let mut rng = newp::rng(0);
    let mut loaded_count = 0;
    for _ in 0..2000 {
        let mut bytes = original.clone();
        for _ in 0..rng.random_range(1..4) {
            bytes[rng.random_range(start / 4..end / 4) * 4] = rng.random_range(0..10);
        }
        let Ok(net) = MatFile::from_bytes(bytes).and_then(|file| file.network("valid.ports.net")) else {
            continue;
        };
        loaded_count += 1;
        let outputs = net.sim(&DMatrix::from_element(net.inputs(), 8, 0.5)).unwrap();
        let mut a = vec![0.0; net.outputs()];
        net.sim_one(&vec![0.5; net.inputs()], &mut a).unwrap();
        assert_eq!(to_bits(&a), to_bits(outputs.column(7).as_slice()));
    }
    assert!((100..1900).contains(&loaded_count), "{loaded_count}");
}
