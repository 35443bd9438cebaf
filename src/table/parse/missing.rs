//! Missing-value markers.

use super::number::parse_plain_number;
use super::text::trim;

/// Returns whether `text` is blank, or one of the markers that apply without `missing_values`.
pub fn is_default_marker(text: &str) -> bool {
    let text = trim(text);
    ["", "na", "n/a", "#n/a", "nan", "null", "?"].iter().any(|marker| text.eq_ignore_ascii_case(marker))
}

/// The markers that were given to `missing_values`.
#[derive(Clone, Debug, Default)]
pub struct Markers {
    texts: Vec<String>,
    /// The values of the markers that are numbers, so that `-999` also matches `-999.0`.
    numbers: Vec<f64>,
}

impl Markers {
    pub fn new<'a>(markers: impl IntoIterator<Item = &'a str>) -> Self {
        let mut texts: Vec<_> = markers.into_iter().map(|marker| marker.trim().to_owned()).collect();
        texts.sort_unstable();
        texts.dedup();
        let numbers = texts.iter().filter_map(|text| parse_plain_number(text)).collect();
        Self { texts, numbers }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(String::as_str)
    }

    pub fn contains_number(&self, value: f64) -> bool {
        self.numbers.contains(&value)
    }

    pub fn contains(&self, text: &str) -> bool {
        let text = text.trim();
        self.texts.binary_search_by(|marker| marker.as_str().cmp(text)).is_ok()
            || !self.numbers.is_empty()
                && parse_plain_number(text).is_some_and(|value| self.contains_number(value))
    }
}
