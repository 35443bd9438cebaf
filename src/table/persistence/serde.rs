//! `Serialize` and `Deserialize` for a `TableClassifier`.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::column::SavedColumn;
use crate::error::Result;
use crate::lossless_float::LosslessFloat;
use crate::model::AnyModel;
use crate::table::classifier::TableClassifier;

#[derive(Serialize, Deserialize)]
#[serde(rename = "TableClassifier")]
struct TableForm {
    /// The first field, because it contains the format version.
    net: AnyModel,
    label: String,
    columns: Vec<ColumnForm>,
}

#[derive(Serialize, Deserialize)]
struct ColumnForm {
    name: String,
    kind: String,
    reason: String,
    terms: Vec<String>,
    numbers: Vec<LosslessFloat>,
}

impl Serialize for TableClassifier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let to_form = |SavedColumn { name, kind, reason, terms, numbers }| ColumnForm {
            name,
            kind,
            reason,
            terms,
            numbers: numbers.into_iter().map(LosslessFloat).collect(),
        };
        let columns = self.to_saved_columns().map(to_form).collect();
        TableForm { net: self.net.clone(), label: self.label().to_owned(), columns }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for TableClassifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let form = TableForm::deserialize(deserializer)?;
        let from_form = |ColumnForm { name, kind, reason, terms, numbers }| SavedColumn {
            name,
            kind,
            reason,
            terms,
            numbers: numbers.into_iter().map(f64::from).collect(),
        };
        Self::from_saved(form.label, form.columns.into_iter().map(from_form).collect(), form.net)
            .map_err(de::Error::custom)
    }
}
