//! Models in serde formats. A serde error carries only a message, so these tests compare whole messages.

#[cfg(feature = "mat")]
mod format_versions;
mod nesting;

use newp::{Cascade, Error, Online, TrainFcn, ind2vec};
use serde_json::{Value, json};

use crate::common::{create_customized_cascade, create_customized_net, create_net, load_digits};

fn create_customized_online() -> Online {
    let mut online = Online::new(create_customized_net());
    online.learn(&newp::rng(6).rand(3, 4), &ind2vec(&[0, 1, 1, 0], 2).unwrap()).unwrap();
    online
}

#[test]
fn models_round_trip_through_text_and_binary_formats() {
    let models = (create_customized_net(), create_customized_cascade(), create_customized_online());
    assert_eq!(serde_json::from_str::<(_, _, _)>(&serde_json::to_string(&models).unwrap()).unwrap(), models);
    assert_eq!(postcard::from_bytes::<(_, _, _)>(&postcard::to_vec(&models).unwrap()).unwrap(), models);
}

#[test]
fn resumed_online_learning_equals_uninterrupted_learning() {
    let (pixels, labels) = load_digits();
    let p = pixels * 0.1;
    let t = ind2vec(&labels, 10).unwrap();
    let mut net = create_net(64, 10);
    net.train_param.average = true;
    let mut uninterrupted = Online::new(net.clone());
    uninterrupted.learn(&p, &t).unwrap();
    let mut resumed = Online::new(net);
    for start in [0, 599, 1198] {
        resumed.learn(&p.columns(start, 599), &t.columns(start, 599)).unwrap();
        resumed = serde_json::from_str(&serde_json::to_string(&resumed).unwrap()).unwrap();
    }
    assert_eq!(resumed.net(), uninterrupted.net());
    assert_eq!(resumed, uninterrupted);
}

#[test]
fn deserialization_validates_every_field() {
    for (pointer, invalid_value, expected) in [
        (
            "/net/version",
            json!(99),
            "the format version is 99, but this release reads versions 1 to 3: update newp",
        ),
        (
            "/net/layer/weights/0",
            json!("NaN"),
            "weights contains NaN at row 0, column 0 (from 0): replace it with a finite value",
        ),
        ("/net/layer/weights", json!([]), "weights has 0 element(s), but must have 6"),
        (
            "/net/ranges/0/0",
            json!("1"),
            "the range [1.0, 0.0] of input 0 (from 0) must be ordered as [min, max]",
        ),
        ("/net/class_names", json!(["one"]), "class_names has 1 element(s), but must have 2"),
        ("/net/train_param/margin", json!("-1"), "margin is -1, but must be finite and not negative"),
        ("/lag", Value::Null, "the saved field `lag` must be present if and only if `average` is true"),
        ("/lag/biases", json!(["0"]), "lag.biases has 1 element(s), but must have 2"),
        (
            "/presented",
            json!(u64::MAX),
            "the presented sample count is 18446744073709551615, which exceeds the limit of 4611686018427387903",
        ),
    ] {
        let mut value = serde_json::to_value(create_customized_online()).unwrap();
        *value.pointer_mut(pointer).unwrap() = invalid_value;
        assert_eq!(serde_json::from_value::<Online>(value).unwrap_err().to_string(), expected);
    }
}

#[test]
fn deserialization_validates_sparse_indices() {
    let net = Cascade::new(&[[0.0, 1.0]; 2], 3, 1, &mut newp::rng(0)).unwrap();
    let mut value = serde_json::to_value(net).unwrap();
    value["hidden"]["added"]["wiring"][1][0] = json!(2);
    assert_eq!(
        serde_json::from_value::<Cascade>(value).unwrap_err().to_string(),
        "the saved field `wiring` must list strictly ascending input indices below 2, but does not for neuron 1 \
         (from 0)"
    );
}

#[test]
fn missing_field_is_rejected() {
    let paths = ["added", "added/streamed", "added/temperature", "added/scaler", "added/wiring"];
    for (version, path) in [2, 3].into_iter().flat_map(|version| paths.map(|path| (version, path))) {
        let mut value = serde_json::to_value(create_customized_cascade()).unwrap();
        value["hidden"]["version"] = json!(version);
        let pointer = format!("/hidden/{path}");
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        value.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(name).unwrap();
        assert_eq!(
            serde_json::from_value::<Cascade>(value).unwrap_err().to_string(),
            format!("the saved field `{name}` is missing")
        );
    }
}

/// TOML is such a format.
#[test]
fn format_that_omits_null_fields_loads() {
    fn remove_nulls(value: &mut Value) {
        if let Value::Object(fields) = value {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
    }
    let mut value = serde_json::to_value(create_customized_cascade()).unwrap();
    remove_nulls(&mut value);
    assert_eq!(serde_json::from_value::<Cascade>(value).unwrap(), create_customized_cascade());
}

#[test]
fn serialization_rejects_invalid_settings() {
    let mut net = create_customized_net();
    net.train_fcn = TrainFcn::Trainb;
    assert_eq!(serde_json::to_string(&net).unwrap_err().to_string(), Error::AverageWithTrainb.to_string());
}
