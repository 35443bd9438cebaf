//! Files of each format version, in serde formats and as MAT-files. The fixtures must never change.

use std::assert_matches;

use newp::mat::{MatFile, MatWriter};
use newp::{Cascade, Error, LearnFcn, MatError, Online, Perceptron, TrainFcn, TransferFcn};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::common::{and_targets, create_customized_net, create_net, flatten_parameters, gate_inputs};

const VERSION_1_JSON: &str = include_str!("../../fixtures/format_1.json");
const VERSION_1_SPARSE_JSON: &str = include_str!("../../fixtures/format_1_wired.json");

/// Asserts that `new` contains every value of the version 1 JSON `old`, and that its version 2 fields are empty.
fn assert_fields_preserved(old: &Value, new: &Value) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let added = new.get("added").unwrap_or(&Value::Null);
            assert!(
                added.is_null()
                    || added["averaged"] == 0 && added["temperature"].is_null() && added["scaler"].is_null()
            );
            for (field, value) in old.iter().filter(|(field, _)| *field != "version") {
                let mut value = value.clone();
                // Version 2 omits the zero weights of a sparse layer.
                if field == "layer" && !added["wiring"].is_null() {
                    value["weights"].as_array_mut().unwrap().retain(|weight| weight != "0.0");
                }
                assert_fields_preserved(&value, &new[field]);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_fields_preserved(old, new));
        }
        _ => assert_eq!(old, new),
    }
}

#[test]
fn version_1_loads_from_json_postcard_and_mat() {
    let models: (Perceptron, Cascade, Online) = serde_json::from_str(VERSION_1_JSON).unwrap();
    assert_fields_preserved(
        &serde_json::from_str(VERSION_1_JSON).unwrap(),
        &serde_json::to_value(&models).unwrap(),
    );
    assert_eq!(
        postcard::from_bytes::<(_, _, _)>(include_bytes!("../../fixtures/format_1.postcard")).unwrap(),
        models
    );
    let file = MatFile::from_bytes(include_bytes!("../../fixtures/format_1.mat")).unwrap();
    assert_eq!((&file.perceptron("net").unwrap(), &file.cascade("cascade").unwrap()), (&models.0, &models.1));

    // Version 1 does not store the averaged sample count. `set_b` resets that count to 0.
    let mut expected_net = create_customized_net();
    expected_net.set_b(&expected_net.b().into_owned()).unwrap();
    assert_eq!(models.0, expected_net);
    let mut expected_online = Online::new(expected_net);
    expected_online.learn(&newp::rng(6).rand(3, 4), &newp::ind2vec(&[0, 1, 1, 0], 2).unwrap()).unwrap();
    assert_eq!((models.2.net(), models.2), (expected_online.net(), expected_online));
}

#[test]
fn version_1_sparse_cascade_and_unaveraged_online_load() {
    let models: (Cascade, Online) = serde_json::from_str(VERSION_1_SPARSE_JSON).unwrap();
    assert_fields_preserved(
        &serde_json::from_str(VERSION_1_SPARSE_JSON).unwrap(),
        &serde_json::to_value(&models).unwrap(),
    );
    assert_eq!(
        postcard::from_bytes::<(_, _)>(include_bytes!("../../fixtures/format_1_wired.postcard")).unwrap(),
        models
    );
    assert_eq!(Cascade::from_bytes(include_bytes!("../../fixtures/format_1_wired.mat")).unwrap(), models.0);

    let expected_cascade = Cascade::new(models.0.hidden().ranges(), 6, 1, &mut newp::rng(7)).unwrap();
    assert_eq!(flatten_parameters(models.0.hidden()), flatten_parameters(expected_cascade.hidden()));
    let mut expected_online = Online::new(create_net(2, 1));
    expected_online.learn(&gate_inputs(), &and_targets()).unwrap();
    assert_eq!(models.1, expected_online);
}

/// Creates models that use every field that version 2 added. Avoids `fit`, which may change between releases.
fn create_version_2_models() -> (Perceptron, Cascade, Online<Cascade>) {
    let p = newp::rng(8).rand(2, 30).map(|value| value.powi(8));
    let labels = [0, 1, 2].repeat(10);
    let mut smooth = create_net(2, 3).with_learn_fcn(LearnFcn::Learnwh { lr: 0.1 });
    smooth.transfer_fcn = TransferFcn::Tansig;
    smooth.train_param.epochs = 2;
    smooth.train_param.average = true;
    smooth.set_scaler(Some(newp::mapstd(&p).unwrap())).unwrap();
    smooth.train(&p, &smooth.targets(&labels).unwrap()).unwrap();
    // `calibrate` may also improve, so this sets the temperature that it found in version 2.
    let mut fields = serde_json::to_value(&smooth).unwrap();
    fields["added"]["temperature"] = "0.5239180886454913".into();
    let mut smooth: Perceptron = serde_json::from_value(fields).unwrap();
    smooth.train_fcn = TrainFcn::Lacking(serde_json::from_str("\"trainlm\"").unwrap());

    let mut cascade = Cascade::new(&[[0.0, 1.0]; 2], 6, 3, &mut newp::rng(9)).unwrap();
    cascade.output.train_param.epochs = 2;
    cascade.output.train_param.average = true;
    cascade.train(&p, &cascade.targets(&labels).unwrap()).unwrap();
    let mut online = Online::new(cascade.clone());
    online.learn_classes(&p, &labels).unwrap();
    (smooth, cascade, online)
}

#[test]
fn version_2_loads_from_json_postcard_and_mat() {
    let models = create_version_2_models();
    assert_eq!(
        serde_json::from_str::<(_, _, _)>(include_str!("../../fixtures/format_2.json")).unwrap(),
        models
    );
    assert_eq!(
        postcard::from_bytes::<(_, _, _)>(include_bytes!("../../fixtures/format_2.postcard")).unwrap(),
        models
    );
    let file = MatFile::from_bytes(include_bytes!("../../fixtures/format_2.mat")).unwrap();
    assert_eq!((file.perceptron("net").unwrap(), file.cascade("cascade").unwrap()), (models.0, models.1));
}

/// The fixtures contain a classifier with numeric, categorical and text columns, and its saved probabilities.
#[test]
#[cfg(feature = "csv")]
fn version_2_table_classifier_loads_and_predicts_identically() {
    use newp::{CsvReader, TableClassifier};
    let json = include_str!("../../fixtures/format_2_table.json");
    let (model, expected_bits): (TableClassifier, Vec<u64>) = serde_json::from_str(json).unwrap();
    let rows =
        CsvReader::new().read_table_from(&include_bytes!("../../fixtures/format_2_table.csv")[..]).unwrap();
    assert_eq!(model.probabilities(&rows).unwrap().map(f64::to_bits).as_slice(), expected_bits);
    assert_eq!(
        model,
        postcard::from_bytes(include_bytes!("../../fixtures/format_2_table.postcard")).unwrap()
    );
    assert_eq!(
        model,
        TableClassifier::from_bytes(include_bytes!("../../fixtures/format_2_table.mat")).unwrap()
    );
}

/// Asserts that `value` serializes as the fixtures, so that no saved field was lost or changed in loading it.
#[track_caller]
fn assert_serializes_as(value: &impl Serialize, json: &Value, postcard_bytes: &[u8]) {
    assert_eq!(&serde_json::to_value(value).unwrap(), json);
    assert_eq!(postcard::to_vec(value).unwrap(), postcard_bytes);
}

/// The fixtures contain fitted models, streams after `reset_average` and `add_class`, and the results of each.
#[test]
fn version_3_loads_and_predicts_identically() {
    type Models = (Perceptron, Cascade, Online, Online<Cascade>);
    let (json, expected_bits): (Value, [Vec<u64>; 4]) =
        serde_json::from_str(include_str!("../../fixtures/format_3.json")).unwrap();
    let postcard_bytes = include_bytes!("../../fixtures/format_3.postcard");
    let models = Models::deserialize(&json).unwrap();
    assert_serializes_as(&models, &json, postcard_bytes);
    assert_eq!(postcard::from_bytes::<Models>(postcard_bytes).unwrap(), models);

    let (net, cascade, online, online_cascade) = models;
    let file = MatFile::from_bytes(include_bytes!("../../fixtures/format_3.mat")).unwrap();
    assert_eq!(file.perceptron("net").unwrap(), net);
    assert_eq!(file.cascade("cascade").unwrap(), cascade);

    let p = newp::rng(10).rand(2, 4);
    let results = [
        net.probabilities(&p),
        cascade.probabilities(&p),
        online.net().net_input(&p),
        online_cascade.net().net_input(&p),
    ];
    assert_eq!(results.map(|result| Vec::from(result.unwrap().map(f64::to_bits).data)), expected_bits);
}

/// The fixtures contain a balanced classifier after `update` and `set_threshold`, and its saved predictions.
#[test]
#[cfg(feature = "csv")]
fn version_3_table_classifier_loads_and_predicts_identically() {
    use newp::{Table, TableClassifier};
    let text = include_str!("../../fixtures/format_3_table.json");
    let keys = "version decimal grouped unit binary time first format missing classes indicators conditions";
    keys.split(' ').for_each(|key| assert!(text.contains(&format!("\\n{key}=")), "{key}"));
    for kind in ["label with a threshold", "update state"] {
        assert!(text.contains(&format!(r#""kind":"{kind}""#)), "{kind}");
    }

    let (json, expected_bits, expected_labels): (Value, Vec<u64>, Vec<String>) =
        serde_json::from_str(text).unwrap();
    let postcard_bytes = include_bytes!("../../fixtures/format_3_table.postcard");
    let rows = Table::read_csv("tests/fixtures/format_3_table.csv").unwrap();
    for model in [
        TableClassifier::deserialize(&json).unwrap(),
        postcard::from_bytes(postcard_bytes).unwrap(),
        TableClassifier::load("tests/fixtures/format_3_table.mat").unwrap(),
    ] {
        assert_serializes_as(&model, &json, postcard_bytes);
        assert_eq!(model.probabilities(&rows).unwrap().map(f64::to_bits).as_slice(), expected_bits);
        assert_eq!(model.predict(&rows).unwrap(), expected_labels);
        // The net has no weight on some inputs, so the probabilities do not pin every encoder.
        assert_eq!(
            crate::digests::hash_values(model.encode(&rows).unwrap().as_slice()),
            8_914_821_530_135_848_057
        );
    }
}

#[test]
fn table_classifier_file_does_not_load_as_net() {
    let bytes = include_bytes!("../../fixtures/format_2_table.mat");
    for error in [Perceptron::from_bytes(bytes).unwrap_err(), Cascade::from_bytes(bytes).unwrap_err()] {
        assert_matches!(error, Error::Mat(MatError::NetOfTableClassifier));
    }
    #[cfg(feature = "csv")]
    {
        let table = newp::Table::read_csv("examples/data/iris.csv").unwrap();
        let bytes = newp::TableClassifier::fit(&table, "species").unwrap().to_bytes().unwrap();
        assert_matches!(Cascade::from_bytes(&bytes), Err(Error::Mat(MatError::NetOfTableClassifier)));
    }
    // An unrelated variable of the same name is ignored.
    let net = create_net(2, 1);
    let writer = MatWriter::new().perceptron("net", &net).unwrap().matrix("table", &gate_inputs()).unwrap();
    assert_eq!(Perceptron::from_bytes(&writer.into_bytes()).unwrap(), net);
}

#[test]
fn later_version_is_rejected_before_other_fields_are_read() {
    let json = r#"{"version": 4, "transfer_fcn": "Unheard of"}"#;
    let error = serde_json::from_str::<Perceptron>(json).unwrap_err();
    assert_eq!(
        error.to_string(),
        format!(
            "the format version is 4, but this release reads versions 1 to 3: update newp at line 1 column {}",
            error.column()
        )
    );
}
