//! The saved form of a column's encoder, which MAT-files and serde share.

use crate::error::{Result, TableError};
use crate::kernel::Condition;
use crate::table::encoder::{ColumnEncoder, Scores};
use crate::table::kind::Kind;
use crate::table::parse::date::{DateOrder, is_valid_format};
use crate::table::parse::missing::Markers;
use crate::table::parse::number::Mark;
use crate::table::values::ColumnParser;

const MARK_NAMES: [&str; 2] = ["point", "comma"];
const ORDER_NAMES: [&str; 3] = ["day", "month", "year"];

pub struct SavedColumn {
    pub name: String,
    /// The kind, and then a `key=value` line for each setting and size. Format version 2 has only the kind.
    pub kind: String,
    pub reason: String,
    pub terms: Vec<String>,
    /// The numbers of the encoder, the indicator terms and weights of its scores, and the input and threshold of
    /// each condition.
    pub numbers: Vec<f64>,
}

/// The sizes that divide [`SavedColumn::numbers`]. They are not saved if they are 0.
#[derive(Default)]
struct Sizes {
    class_count: usize,
    indicator_count: usize,
    condition_count: usize,
}

impl From<&ColumnEncoder> for SavedColumn {
    fn from(encoder: &ColumnEncoder) -> Self {
        let ColumnParser {
            is_version_2,
            missing_values,
            number_format,
            is_binary,
            is_time,
            date_order,
            date_formats,
        } = &encoder.parser;
        let scores = encoder.scores.as_ref();
        let sizes = [
            ("classes", scores.map_or(0, |scores| scores.class_count)),
            ("indicators", scores.map_or(0, |scores| scores.indicator_terms.len())),
            ("conditions", encoder.conditions.len()),
        ];
        let sizes =
            sizes.into_iter().filter(|&(_, size)| size > 0).map(|(key, size)| format!("\n{key}={size}"));
        let mut numbers = encoder.numbers.clone();
        if let Some(Scores { indicator_terms, weights, .. }) = scores {
            numbers.extend(indicator_terms.iter().map(|&term| term as f64).chain(weights.iter().copied()));
        }
        numbers.extend(
            encoder.conditions.iter().flat_map(|condition| [condition.input as f64, condition.threshold]),
        );
        let settings = [
            ("version", (!is_version_2).then_some("3")),
            ("decimal", number_format.decimal_mark.map(|mark| MARK_NAMES[mark as usize])),
            ("grouped", number_format.is_grouped.then_some("true")),
            ("unit", number_format.unit.as_deref()),
            ("binary", is_binary.then_some("true")),
            ("time", is_time.then_some("true")),
            ("first", date_order.map(|order| ORDER_NAMES[order as usize])),
        ];
        let settings = settings.into_iter().filter_map(|(key, value)| Some((key, value?)));
        let formats = date_formats.iter().map(|format| ("format", format.as_str()));
        let markers = missing_values.iter().map(|marker| ("missing", marker));
        let lines = settings
            .chain(formats)
            .chain(markers)
            .map(|(key, value)| format!("\n{key}={}", value.replace('\n', "\n ")));
        Self {
            name: encoder.name.clone(),
            kind: std::iter::once(encoder.kind.to_string()).chain(lines).chain(sizes).collect(),
            reason: encoder.reason.clone(),
            terms: encoder.terms.clone(),
            numbers,
        }
    }
}

impl SavedColumn {
    /// Returns the encoder, if it is one that training could produce.
    pub fn restore(self) -> Result<ColumnEncoder> {
        let name = self.name.clone();
        self.decode().filter(is_valid).ok_or_else(|| TableError::InvalidSavedColumn { name }.into())
    }

    fn decode(self) -> Option<ColumnEncoder> {
        let Self { name, kind, reason, terms, mut numbers } = self;
        let (kind, settings) = kind.split_once('\n').unwrap_or((&kind, ""));
        let kinds = [Kind::Numbers, Kind::DateTime, Kind::Categories, Kind::Text, Kind::Ignored];
        let kind = kinds.into_iter().find(|known| known.to_string() == kind)?;
        let (parser, Sizes { class_count, indicator_count, condition_count }) = parse_settings(settings)?;
        if !numbers.iter().all(|number| number.is_finite()) {
            return None;
        }
        // The longer part keeps the allocation, because the weights can take many megabytes.
        let mut split_off_end = |count: usize| {
            let start = numbers.len().checked_sub(count)?;
            if count <= start {
                return Some(numbers.split_off(start));
            }
            let rest = numbers.drain(..start).collect();
            Some(std::mem::replace(&mut numbers, rest))
        };
        let conditions = split_off_end(condition_count.checked_mul(2)?)?;
        let conditions = conditions
            .as_chunks()
            .0
            .iter()
            .map(|&[input, threshold]| Condition { input: input as usize, threshold })
            .collect();
        let weights = split_off_end(class_count.checked_mul(terms.len() + 1)?)?;
        let indicator_terms = split_off_end(indicator_count)?.into_iter().map(|term| term as usize).collect();
        let scores = (class_count > 0).then_some(Scores { class_count, indicator_terms, weights });
        Some(ColumnEncoder { name, kind, reason, parser, terms, numbers, scores, conditions })
    }
}

fn is_valid(encoder: &ColumnEncoder) -> bool {
    let ColumnEncoder { kind, terms, numbers, scores, conditions, .. } = encoder;
    let are_numbers_valid = match (kind, &numbers[..], scores) {
        (Kind::Numbers, &[_, spread], None) => spread > 0.0,
        (Kind::DateTime, &[_, spread, min, max], None) => spread > 0.0 && min <= max,
        (Kind::Categories, [], _) => true,
        (Kind::Text, weights, _) => {
            weights.len() == terms.len() && weights.iter().all(|weight| (1.0..100.0).contains(weight))
        }
        (Kind::Ignored, [], None) => terms.is_empty(),
        _ => false,
    };
    are_numbers_valid
        && terms.is_sorted_by(|a, b| a < b)
        && scores.iter().all(|scores| scores.indicator_terms.is_sorted_by(|a, b| a < b))
        && conditions.is_sorted()
        && conditions.iter().all(|condition| condition.input < encoder.input_count())
}

/// Parses `key=value` lines. A line that starts with a space continues the previous value.
fn parse_settings(text: &str) -> Option<(ColumnParser, Sizes)> {
    let mut settings: Vec<(&str, String)> = Vec::new();
    for line in text.split_terminator('\n') {
        match line.strip_prefix(' ') {
            Some(continuation) => settings.last_mut()?.1.extend(["\n", continuation]),
            None => settings.push(line.split_once('=').map(|(key, value)| (key, value.to_owned()))?),
        }
    }
    let mut parser = ColumnParser { is_version_2: true, ..ColumnParser::default() };
    let mut markers = Vec::new();
    let mut sizes = Sizes::default();
    for (key, value) in &settings {
        let find_index = |names: &[&str]| names.iter().position(|name| name == value);
        match (*key, value.as_str()) {
            ("version", "3") => parser.is_version_2 = false,
            ("decimal", _) => parser.number_format.decimal_mark = Some(Mark::ALL[find_index(&MARK_NAMES)?]),
            ("grouped", "true") => parser.number_format.is_grouped = true,
            ("unit", unit) => parser.number_format.unit = Some(unit.into()),
            ("binary", "true") => parser.is_binary = true,
            ("time", "true") => parser.is_time = true,
            ("first", _) => parser.date_order = Some(DateOrder::ALL[find_index(&ORDER_NAMES)?]),
            ("format", format) if is_valid_format(format) => parser.date_formats.push(format.to_owned()),
            ("missing", marker) => markers.push(marker),
            ("classes", count) => sizes.class_count = count.parse().ok()?,
            ("indicators", count) => sizes.indicator_count = count.parse().ok()?,
            ("conditions", count) => sizes.condition_count = count.parse().ok()?,
            _ => return None,
        }
    }
    parser.missing_values = Markers::new(markers);
    (parser.is_version_2 == settings.is_empty()).then_some((parser, sizes))
}
