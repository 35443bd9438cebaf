//! Detection of missing fields, which serde would otherwise replace by `None` or a default.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A field that serializes as its `value`. With `#[serde(default)]`, it records whether the input contained it.
#[derive(Default)]
pub struct Field<T> {
    pub value: T,
    pub is_present: bool,
}

impl<T> From<T> for Field<T> {
    fn from(value: T) -> Self {
        Self { value, is_present: true }
    }
}

impl<T: Serialize> Serialize for Field<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Field<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::from)
    }
}

/// How the input represents an optional field.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Missing,
    Null,
    Value,
}

impl<T> Field<Option<T>> {
    pub fn presence(&self) -> Presence {
        match self.value {
            Some(_) => Presence::Value,
            None if self.is_present => Presence::Null,
            None => Presence::Missing,
        }
    }
}
