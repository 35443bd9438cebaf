//! Models inside types that serde buffers: tagged enums, untagged enums and flattened structs.

use std::fmt::Debug;

use newp::{Cascade, Online, Perceptron};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::{create_customized_cascade, create_customized_net};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Tagged<M> {
    Model(M),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged<M> {
    Model(M),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flattened<M> {
    id: u32,
    #[serde(flatten)]
    model: M,
}

#[test]
fn nested_models_round_trip() {
    fn check<M: Clone + Debug + PartialEq + Serialize + DeserializeOwned>(model: M) {
        let expected =
            (Tagged::Model(model.clone()), Untagged::Model(model.clone()), Flattened { id: 7, model });
        for bytes in [rmp_serde::to_vec(&expected), rmp_serde::to_vec_named(&expected)] {
            assert_eq!(rmp_serde::from_slice::<(_, _, _)>(&bytes.unwrap()).unwrap(), expected);
        }
        let mut cbor = Vec::new();
        ciborium::into_writer(&expected, &mut cbor).unwrap();
        assert_eq!(ciborium::from_reader::<(_, _, _), _>(&cbor[..]).unwrap(), expected);
        let json = serde_json::to_string(&expected).unwrap();
        assert_eq!(serde_json::from_str::<(_, _, _)>(&json).unwrap(), expected);
    }
    check(create_customized_net());
    check(Online::new(create_customized_cascade()));
    #[cfg(feature = "csv")]
    {
        let json = include_str!("../../fixtures/format_2_table.json");
        check(serde_json::from_str::<(newp::TableClassifier, Vec<u64>)>(json).unwrap().0);
    }
}

/// Release 0.2.0 saved the fixtures, but could not read them.
#[test]
fn nested_version_2_models_load() {
    let (net, _, online): (Perceptron, Cascade, Online<Cascade>) =
        serde_json::from_str(include_str!("../../fixtures/format_2.json")).unwrap();
    let expected = (Tagged::Model(online), Flattened { id: 7, model: net });
    let message_pack = include_bytes!("../../fixtures/format_2_nested.msgpack");
    assert_eq!(rmp_serde::from_slice::<(_, _)>(message_pack).unwrap(), expected);
    let cbor = include_bytes!("../../fixtures/format_2_nested.cbor");
    assert_eq!(ciborium::from_reader::<(_, _), _>(&cbor[..]).unwrap(), expected);
}
