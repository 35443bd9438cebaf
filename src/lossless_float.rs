//! Floats that round-trip exactly through any serde format.
//!
//! JSON has no infinity, and its parsers often round the last bit incorrectly, which would change a training
//! run. Human-readable formats therefore store a float as a string, with the shortest exact decimal.

use std::fmt;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        serializer.collect_str(&format_args!("{value:?}"))
    } else {
        serializer.serialize_f64(*value)
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    if deserializer.is_human_readable() {
        // serde buffers a tagged enum or a flattened struct, and that buffer claims to be human-readable
        // even if it holds the floats of a binary format.
        deserializer.deserialize_any(FloatVisitor)
    } else {
        f64::deserialize(deserializer)
    }
}

struct FloatVisitor;

impl Visitor<'_> for FloatVisitor {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a float, or a string that contains one")
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<f64, E> {
        text.parse().map_err(E::custom)
    }
}

/// A float inside a collection.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LosslessFloat(#[serde(with = "self")] pub f64);

impl From<LosslessFloat> for f64 {
    fn from(value: LosslessFloat) -> Self {
        value.0
    }
}

pub mod option {
    use super::{Deserialize, Deserializer, LosslessFloat, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        value.map(LosslessFloat).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(|LosslessFloat(value)| value))
    }
}
