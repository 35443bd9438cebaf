//! Infers the type of a column from its values. Their order does not affect the result.

use hashbrown::{HashMap, HashSet};

use super::column::{RowError, TableColumn};
use super::format::Declaration;
use super::identifier::{is_identifier_name, is_nearly_consecutive, is_nearly_unique, predicts_label};
use super::kind::Kind;
use super::parse::date::{parse_date, parse_with_format};
use super::parse::duration::{is_duration_unit, is_time_of_day};
use super::parse::number::{Mark, is_currency, parse_plain_number};
use super::parse::text::{count_words, fold_case};
use super::values::{ColumnParser, DateScan, NumberScan, Values};
use crate::error::CellError;

/// With at most this many distinct values, numbers or dates that are mixed with words are categories.
const MAX_LEVEL_COUNT: usize = 10;

/// The type of a column, with the values that were parsed to find it.
pub enum ColumnType {
    Numbers(Values),
    DateTime(Values),
    Categories,
    /// An identifier with missing values. Only whether it is present is an input.
    Presence,
    Text,
    Ignored,
}

pub struct Inference {
    pub column_type: ColumnType,
    pub reason: &'static str,
    pub parser: ColumnParser,
}

/// What the rest of the table contributes to the decision on an identifier.
#[derive(Clone, Copy)]
pub struct TableContext<'a> {
    /// `None` if the labels are invalid.
    pub classes: Option<&'a [usize]>,
    pub is_only_input: bool,
}

pub fn infer_type(column: &TableColumn, context: TableContext) -> Result<Inference, RowError> {
    let missing_values = column.options.missing_values.clone().unwrap_or_default();
    let mut parser = ColumnParser { missing_values, ..ColumnParser::default() };
    let (column_type, reason) = match column.kind {
        Some(kind) => (apply_kind(column, kind, &mut parser)?, "as you chose"),
        None => detect_type(column, context, &mut parser)?,
    };
    Ok(Inference { column_type, reason, parser })
}

fn apply_kind(column: &TableColumn, kind: Kind, parser: &mut ColumnParser) -> Result<ColumnType, RowError> {
    Ok(match kind {
        Kind::Numbers => ColumnType::Numbers(finish_numbers(NumberScan::new(column, None), column, parser)?),
        Kind::DateTime => ColumnType::DateTime(finish_dates(DateScan::new(column, None), column, parser)?),
        Kind::Categories => ColumnType::Categories,
        Kind::Text => ColumnType::Text,
        Kind::Ignored => ColumnType::Ignored,
    })
}

type Decision = (ColumnType, &'static str);

const CONSTANT: Decision = (ColumnType::Ignored, "it is constant");
const EMPTY: Decision = (ColumnType::Ignored, "it is empty");

fn detect_type(
    column: &TableColumn,
    context: TableContext,
    parser: &mut ColumnParser,
) -> Result<Decision, RowError> {
    let declaration = column.options.declaration.as_ref();
    if matches!(declaration, Some(Declaration::Nominal | Declaration::String)) {
        return detect_text_type(column, context);
    }
    let numbers = NumberScan::new(column, None);
    let number_count = numbers.values.parsed().count();
    let is_numeric = declaration == Some(&Declaration::Numeric);
    let is_date = declaration.is_some() && !is_numeric;
    let could_be_times =
        numbers.evidence.units().any(is_duration_unit) && numbers.values.parsed().all(is_time_of_day);
    if is_date
        || !is_numeric
            && (numbers.values.unparsed_rows.len() > number_count
                || could_be_times
                || has_compact_dates(column, &numbers.values))
    {
        let dates = DateScan::new(column, None);
        if is_date || is_typed(column, &dates.preview()) {
            let values = finish_dates(dates, column, parser)?;
            return Ok(check_constant(&values)
                .unwrap_or((ColumnType::DateTime(values), "its cells are dates or times")));
        }
    }
    if is_numeric || is_typed(column, &numbers.values) && !has_categorical_units(&numbers) {
        let values = finish_numbers(numbers, column, parser)?;
        return detect_numeric_type(column, values, context);
    }
    detect_text_type(column, context)
}

/// Returns whether a `date_format` such as `%Y%m%d` matches every number of the column.
fn has_compact_dates(column: &TableColumn, numbers: &Values) -> bool {
    let formats = &column.options.date_formats;
    let is_date = |value: f64| {
        value >= 1e6
            && formats.iter().any(|format| parse_with_format(&format!("{value:08}"), format).is_some())
    };
    numbers.parsed().all(is_date)
}

/// Returns whether the parsed cells determine the type of the column, despite any unparsed ones.
fn is_typed(column: &TableColumn, values: &Values) -> bool {
    let parsed_count = values.parsed().count();
    let word_rows = &values.unparsed_rows;
    // One word among numbers is a typing error, which is reported.
    if parsed_count == 0 || word_rows.is_empty() || word_rows.len() == 1 && parsed_count >= 4 {
        return parsed_count > 0;
    }
    has_many_levels(values.parsed().map(f64::to_bits))
        && (parsed_count >= word_rows.len()
            || !has_many_levels(word_rows.iter().map(|&row| column.get_text(row))))
}

fn has_many_levels<T: std::hash::Hash + Eq>(mut values: impl Iterator<Item = T>) -> bool {
    let mut levels = HashSet::new();
    values.any(|value| levels.insert(value) && levels.len() > MAX_LEVEL_COUNT)
}

/// Returns whether the suffixes are parts of names or codes: `2A` and `3B`, or `300mg` beside `10mg/ml` and `5/10mg`.
fn has_categorical_units(scan: &NumberScan) -> bool {
    let NumberScan { values, evidence, .. } = scan;
    if evidence.units().all(|unit| unit == "%" || is_currency(unit) || is_duration_unit(unit)) {
        return false;
    }
    let has_many_words = 10 * values.unparsed_rows.len() > values.values.len();
    let has_few_levels = !has_many_levels(values.parsed().map(f64::to_bits));
    evidence.has_code_suffixes()
        || evidence.units().count() > 1 && has_many_words
        || has_few_levels && values.parsed().all(|value| value.fract() == 0.0)
}

fn finish_numbers(
    scan: NumberScan,
    column: &TableColumn,
    parser: &mut ColumnParser,
) -> Result<Values, RowError> {
    let (values, mut format) = scan.finish(column, None)?;
    // The saved mark depends on the values, so that `1.0` in a CSV file and 1 in a workbook give one model.
    if !format.is_grouped && format.decimal_mark != Some(Mark::Comma) {
        format.decimal_mark = values.parsed().any(|value| value.fract() != 0.0).then_some(Mark::Point);
    }
    parser.number_format = format;
    parser.is_binary = values.parsed().all(|value| value == 0.0 || value == 1.0);
    check_declared_type(column, values, CellError::InvalidNumber)
}

fn finish_dates(scan: DateScan, column: &TableColumn, parser: &mut ColumnParser) -> Result<Values, RowError> {
    parser.is_time = scan.is_time;
    let (values, order) = scan.finish(column, None)?;
    parser.date_order = order;
    parser.date_formats.clone_from(&column.options.date_formats);
    check_declared_type(column, values, CellError::InvalidDate)
}

/// Rejects unparsed cells if the file declares the type, or if no cell has the type that `with_kind` set.
fn check_declared_type(
    column: &TableColumn,
    values: Values,
    make_cause: fn(String) -> CellError,
) -> Result<Values, RowError> {
    let is_declared = column.kind.is_none() && column.options.declaration.is_some();
    match values.unparsed_rows.first() {
        Some(&row) if is_declared || values.parsed().next().is_none() => {
            Err((row, make_cause(column.get_text(row))))
        }
        _ => Ok(values),
    }
}

fn check_constant(values: &Values) -> Option<Decision> {
    let Some(first) = values.parsed().next() else { return Some(EMPTY) };
    values.values.iter().all(|&value| value == first).then_some(CONSTANT)
}

fn detect_numeric_type(
    column: &TableColumn,
    values: Values,
    context: TableContext,
) -> Result<Decision, RowError> {
    if let Some(decision) = check_constant(&values) {
        return Ok(decision);
    }
    if values.parsed().all(|value| value.fract() == 0.0 && value >= 0.0) {
        let mut distinct: Vec<_> = values.parsed().collect();
        let value_count = distinct.len();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        if is_nearly_unique(distinct.len(), value_count) {
            if is_identifier_name(&column.name) {
                return Ok(decide_identifier(values.has_missing()));
            }
            if !context.is_only_input && is_nearly_consecutive(&distinct) {
                if context.classes.is_some_and(|classes| predicts_label(&values.values, &distinct, classes)) {
                    return Err((0, CellError::AmbiguousIdentifier));
                }
                return Ok(decide_identifier(values.has_missing()));
            }
        }
    }
    Ok((ColumnType::Numbers(values), "its cells are numbers"))
}

fn decide_identifier(has_missing: bool) -> Decision {
    if has_missing {
        (ColumnType::Presence, "it is an identifier, so only its presence is an input")
    } else {
        (ColumnType::Ignored, "it is an identifier")
    }
}

fn detect_text_type(column: &TableColumn, context: TableContext) -> Result<Decision, RowError> {
    const CATEGORIES: Decision = (ColumnType::Categories, "its cells repeat");
    let dictionary = column.to_dictionary()?;
    let mut counts = dictionary.count_values();
    let spelling_count = counts.len();
    counts.retain(|(text, _)| !column.options.is_missing(text));
    if counts.is_empty() {
        return Ok(EMPTY);
    }
    if spelling_count == 1 {
        return Ok(CONSTANT);
    }
    if column.options.declaration == Some(Declaration::Nominal) {
        return Ok(CATEGORIES);
    }
    let value_count: usize = counts.iter().map(|(_, count)| count).sum();
    let distinct_count = counts.iter().map(|(text, _)| fold_case(text)).collect::<HashSet<_>>().len();
    let word_count: usize = counts.iter().map(|(text, count)| count_words(text) * count).sum();
    let is_unique = is_nearly_unique(distinct_count, value_count);
    let is_long_text =
        word_count >= 3 * value_count && (4 * distinct_count > value_count || distinct_count > 1000);
    let is_varied = distinct_count > MAX_LEVEL_COUNT && 2 * distinct_count > value_count;
    Ok(if is_long_text || is_varied && has_recurring_words(&counts) || is_unique && context.is_only_input {
        (ColumnType::Text, "its cells are varied text")
    } else if is_unique {
        // Measurements in an unsupported notation are distinct too, and must not be dropped as an identifier.
        let quantity_count = counts.iter().filter(|(text, _)| starts_with_quantity(text)).count();
        if 2 * quantity_count > counts.len() && !is_identifier_name(&column.name) {
            let row =
                (0..column.cells.len()).find(|&row| starts_with_quantity(&column.get_text(row))).unwrap_or(0);
            return Err((row, CellError::UnsupportedNotation(column.get_text(row))));
        }
        decide_identifier(value_count < column.cells.len())
    } else {
        CATEGORIES
    })
}

/// Returns whether the first word of `text` is a date, or is a number and has all the digits of `text`.
fn starts_with_quantity(text: &str) -> bool {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let word = word.trim_prefix('\'').trim_end_matches(|c: char| c.is_ascii_punctuation());
    parse_date(word, &[]).is_some()
        || parse_plain_number(word).is_some() && !rest.contains(|c: char| c.is_ascii_digit())
}

/// Returns whether most of the distinct values have a word that is in some of the others, but not in all.
fn has_recurring_words(counts: &[(&str, usize)]) -> bool {
    let phrases = || {
        counts
            .iter()
            .map(|(text, _)| *text)
            .filter(|text| text.contains(char::is_whitespace) || count_words(text) > 1)
    };
    let split_words = |text| {
        unicode_segmentation::UnicodeSegmentation::split_word_bounds(text)
            .filter(|word: &&str| count_words(word) > 0)
    };
    let mut frequencies = HashMap::new();
    phrases().flat_map(split_words).for_each(|word| *frequencies.entry(word).or_insert(0) += 1);
    let is_recurring = |word| (3..counts.len()).contains(&frequencies[word]);
    2 * phrases().filter(|text| split_words(text).any(is_recurring)).count() > counts.len()
}
