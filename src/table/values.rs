//! Parses a whole column as numbers or as dates.

use std::convert::Infallible;

use super::cell::Cell;
use super::column::{RowError, TableColumn};
use super::parse::boolean::parse_boolean;
use super::parse::date::{DateOrder, ParsedDate, Readings, parse_date, parse_with_format};
use super::parse::duration::{
    DURATION_UNIT, is_duration_unit, is_time_of_day, make_duration, parse_duration,
};
use super::parse::missing::{Markers, is_default_marker};
use super::parse::notation::{NumberEvidence, NumberFormat};
use super::parse::number::{Amount, Literal, Mark, Notation, parse_amount, reinterpret_as_grouped};
use super::storage::StringPool;
use crate::error::CellError;
use crate::kernel::{compute_job_size, run_jobs};

/// How a column was parsed in training. A model saves it, and applies it to the tables that it classifies.
#[derive(Clone, Debug, Default)]
pub struct ColumnParser {
    /// Whether the model is from format version 2, and keeps that version's rules for text and workbook dates.
    pub is_version_2: bool,
    pub missing_values: Markers,
    pub number_format: NumberFormat,
    /// Whether every number was 0 or 1, so that `false` and `true` are valid too.
    pub is_binary: bool,
    /// Whether the values were times without a date.
    pub is_time: bool,
    pub date_order: Option<DateOrder>,
    pub date_formats: Vec<String>,
}

impl ColumnParser {
    /// Returns whether a [`NumberScan`] of `literal` alone, with default options, would give its value unchanged.
    #[inline]
    pub fn is_plain_number(&self, literal: Literal) -> bool {
        let NumberFormat { decimal_mark, unit, .. } = &self.number_format;
        let is_unambiguous = match literal.notation() {
            Notation::Ambiguous(mark) => *decimal_mark == Some(mark),
            _ => true,
        };
        is_unambiguous && unit.is_none() && !self.missing_values.contains_number(literal.value)
    }
}

/// The values of a column.
#[derive(Default)]
pub struct Values {
    /// NaN for a missing or unparsed cell.
    pub values: Vec<f64>,
    /// The rows that are neither missing nor of the column's type, in ascending order.
    pub unparsed_rows: Vec<usize>,
}

impl Values {
    pub fn parsed(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().copied().filter(|value| !value.is_nan())
    }

    pub fn has_missing(&self) -> bool {
        self.parsed().count() + self.unparsed_rows.len() < self.values.len()
    }
}

/// The result of parsing one cell.
#[derive(Clone)]
enum Outcome<T> {
    Missing,
    Unparsed,
    Value(T),
}

/// The markers that apply in a column of numbers or dates.
struct MissingValues<'a>([Option<&'a Markers>; 2]);

impl<'a> MissingValues<'a> {
    fn new(column: &'a TableColumn, saved: Option<&'a ColumnParser>) -> Self {
        Self([column.options.missing_values.as_ref(), saved.map(|saved| &saved.missing_values)])
    }

    #[inline]
    fn contains_number(&self, value: f64) -> bool {
        self.0.iter().flatten().any(|markers| markers.contains_number(value))
    }

    fn parse_text<T>(&self, text: &str, parse: impl Fn(&str) -> Option<T>) -> Outcome<T> {
        if is_default_marker(text) || self.0.iter().flatten().any(|markers| markers.contains(text)) {
            return Outcome::Missing;
        }
        parse(text).map_or(Outcome::Unparsed, Outcome::Value)
    }
}

/// Parses each of `strings`, on several threads if there are many.
fn parse_strings<T: Clone + Send>(
    strings: &StringPool,
    parse: impl Fn(&str) -> Outcome<T> + Sync,
) -> Vec<Outcome<T>> {
    const CYCLES_PER_STRING: usize = 300;
    let job_size = compute_job_size(strings.len(), CYCLES_PER_STRING);
    let mut outcomes = vec![Outcome::Missing; strings.len()];
    let jobs = outcomes.chunks_mut(job_size).enumerate();
    let Ok(()) = run_jobs(strings.len().saturating_mul(CYCLES_PER_STRING), jobs, |(job, outcomes)| {
        outcomes
            .iter_mut()
            .zip(job * job_size..)
            .for_each(|(outcome, index)| *outcome = parse(strings.get(index)));
        Ok::<_, Infallible>(())
    });
    outcomes
}

/// A column's numbers, before its decimal mark is chosen.
pub struct NumberScan {
    /// An ambiguous mark is read as decimal.
    pub values: Values,
    pub evidence: NumberEvidence,
    /// The ambiguous mark of each row, if it has one.
    ambiguous_marks: Vec<Option<Mark>>,
}

impl NumberScan {
    pub fn new(column: &TableColumn, saved: Option<&ColumnParser>) -> Self {
        let cells = &column.cells;
        let missing = MissingValues::new(column, saved);
        let parse_text = |text: &str| {
            let boolean =
                || parse_boolean(text.trim()).filter(|_| saved.is_some_and(|saved| saved.is_binary));
            parse_amount(text).or_else(|| parse_duration(text)).or_else(|| {
                Some(Amount { value: boolean()?.into(), notation: Notation::Unmarked, unit: None })
            })
        };
        let strings = parse_strings(cells.strings(), |text| missing.parse_text(text, parse_text));
        let mut values = Values { values: vec![f64::NAN; cells.len()], unparsed_rows: Vec::new() };
        let mut evidence = NumberEvidence::default();
        let mut ambiguous_marks = vec![None; cells.len()];
        for (row, value) in values.values.iter_mut().enumerate() {
            let mut add_amount = |amount: &Amount| {
                evidence.add(amount, row as u64, || column.get_text(row));
                if let Notation::Ambiguous(mark) = amount.notation {
                    ambiguous_marks[row] = Some(mark);
                }
                amount.value
            };
            match cells.get(row) {
                Cell::Literal(literal) if !missing.contains_number(literal.value) => {
                    *value = add_amount(&literal.into())
                }
                Cell::Number(number) if !missing.contains_number(number) => *value = number,
                Cell::Empty | Cell::Literal(_) | Cell::Number(_) => {}
                Cell::Date(date) if saved.is_some_and(|saved| saved.is_version_2) => *value = date.serial,
                Cell::Date(date) if date.is_time() => {
                    *value = add_amount(&make_duration(date.seconds, DURATION_UNIT))
                }
                Cell::Date(_) => values.unparsed_rows.push(row),
                Cell::Text(_) => match &strings[cells.get_string_index(row)] {
                    Outcome::Missing => {}
                    Outcome::Unparsed => values.unparsed_rows.push(row),
                    Outcome::Value(amount) => *value = add_amount(amount),
                },
            }
        }
        Self { values, evidence, ambiguous_marks }
    }

    /// Chooses the decimal mark and checks the units.
    pub fn finish(
        mut self,
        column: &TableColumn,
        saved: Option<&ColumnParser>,
    ) -> Result<(Values, NumberFormat), RowError> {
        let mut context = column.options.marks;
        // Version 2 took the decimal mark from any column of the file, as in a file with semicolons.
        context.has_semicolon_separator |=
            saved.is_some_and(|saved| saved.is_version_2) && context.is_used == [false, true];
        let resolved = self.evidence.resolve(context, saved.map(|saved| &saved.number_format));
        let format = resolved.map_err(|(row, cause)| (row as usize, cause))?;
        // A typed number is the fraction of a percentage, but has no meaning as a duration.
        let is_typed_number = |&row: &usize| {
            matches!(column.cells.get(row), Cell::Number(_)) && self.values.values[row].abs() > 0.0
        };
        if let Some(unit) = format.unit.as_deref().filter(|unit| is_duration_unit(unit))
            && let Some(row) = (0..column.cells.len()).find(is_typed_number)
        {
            return Err((
                row,
                CellError::MixedUnits { value: column.get_text(row), expected: unit.to_owned() },
            ));
        }
        if format.is_grouped {
            for (value, mark) in self.values.values.iter_mut().zip(self.ambiguous_marks) {
                if mark.is_some() && mark != format.decimal_mark {
                    *value = reinterpret_as_grouped(*value);
                }
            }
        }
        Ok((self.values, format))
    }
}

/// A column's dates, before the order of day and month is chosen.
pub struct DateScan {
    readings: Vec<Readings>,
    unparsed_rows: Vec<usize>,
    /// The first row with a date, and the first with only a time.
    first_rows: [Option<usize>; 2],
    /// Whether most values are times without a date.
    pub is_time: bool,
    /// The formats of the reader, and then those of the model.
    formats: Vec<String>,
}

impl DateScan {
    pub fn new(column: &TableColumn, saved: Option<&ColumnParser>) -> Self {
        let cells = &column.cells;
        let missing = MissingValues::new(column, saved);
        let formats: Vec<_> = column
            .options
            .date_formats
            .iter()
            .chain(saved.iter().flat_map(|saved| &saved.date_formats))
            .cloned()
            .collect();
        let parse_text = |text: &str| parse_date(text, &formats);
        let parse_number = |text: &str| {
            parse_text(text).or_else(|| {
                Some(ParsedDate::new(parse_with_format(text, "%Y%m%d").filter(|_| text.len() == 8)?, false))
            })
        };
        let strings = parse_strings(cells.strings(), |text| missing.parse_text(text, parse_text));
        let mut unparsed_rows = Vec::new();
        let mut first_rows = [None; 2];
        let mut counts = [0usize; 2];
        let readings = Vec::from_fn(cells.len(), |row| {
            let outcome = match cells.get(row) {
                Cell::Empty => Outcome::Missing,
                Cell::Date(date) if date.is_time() && !is_time_of_day(date.seconds) => Outcome::Unparsed,
                Cell::Date(date) => Outcome::Value(ParsedDate::new(date.seconds, date.is_time())),
                Cell::Text(_) => strings[cells.get_string_index(row)].clone(),
                cell => missing.parse_text(&cell.to_string(), parse_number),
            };
            match outcome {
                Outcome::Value(ParsedDate { readings, is_time }) => {
                    first_rows[usize::from(is_time)].get_or_insert(row);
                    counts[usize::from(is_time)] += 1;
                    return readings;
                }
                Outcome::Unparsed => unparsed_rows.push(row),
                Outcome::Missing => {}
            }
            [f64::NAN; 3]
        });
        Self { readings, unparsed_rows, first_rows, is_time: counts[1] > counts[0], formats }
    }

    /// Returns the values under any valid order, which is enough to count them.
    pub fn preview(&self) -> Values {
        let values =
            self.readings.iter().map(|readings| readings.iter().copied().fold(f64::NAN, f64::min)).collect();
        Values { values, unparsed_rows: self.unparsed_rows.clone() }
    }

    /// Chooses the order of day and month. It is `None` if the order makes no difference.
    pub fn finish(
        self,
        column: &TableColumn,
        saved: Option<&ColumnParser>,
    ) -> Result<(Values, Option<DateOrder>), RowError> {
        let is_time = saved.map_or(self.is_time, |saved| saved.is_time);
        if let Some(row) = self.first_rows[usize::from(!is_time)] {
            let expected = if is_time { "times without a date" } else { "dates" };
            return Err((row, CellError::MixedDatesAndTimes { value: column.get_text(row), expected }));
        }
        let is_date = |readings: &Readings| readings.iter().any(|seconds| !seconds.is_nan());
        let is_ordered = |readings: &Readings| {
            is_date(readings) && readings[1..].iter().any(|seconds| *seconds != readings[0])
        };
        let is_invalid =
            |readings: &Readings, order: DateOrder| is_date(readings) && readings[order as usize].is_nan();
        let count_invalid =
            |&order: &DateOrder| self.readings.iter().filter(|readings| is_invalid(readings, order)).count();

        let mut order = None;
        if let Some(first_row) = self.readings.iter().position(is_ordered) {
            let valid: Vec<_> =
                DateOrder::ALL.into_iter().filter(|order| count_invalid(order) == 0).collect();
            let example = column.get_text(first_row);
            let mut formats: Vec<_> = self.formats[..column.options.date_formats.len()].iter().collect();
            formats.sort_by_key(|format| parse_with_format(example.trim(), format).is_none());
            let requested = formats
                .into_iter()
                .find_map(|format| DateOrder::from_format(format).filter(|order| valid.contains(order)));
            let chosen = match (requested.or(saved.and_then(|saved| saved.date_order)), &valid[..]) {
                (Some(order), _) | (None, &[order]) => order,
                (None, []) => DateOrder::ALL.into_iter().min_by_key(count_invalid).unwrap_or(DateOrder::Day),
                (None, &[first, ref others @ ..]) => {
                    let differs = |readings: &Readings| {
                        is_date(readings)
                            && others
                                .iter()
                                .any(|&other| readings[other as usize] != readings[first as usize])
                    };
                    if let Some(row) = self.readings.iter().position(differs) {
                        return Err((row, CellError::AmbiguousDate(column.get_text(row))));
                    }
                    first
                }
            };
            let is_unusable =
                |readings: &Readings| is_date(readings) && !readings[chosen as usize].is_finite();
            if let Some(row) = self.readings.iter().position(is_unusable) {
                return Err((row, CellError::InvalidDate(column.get_text(row))));
            }
            // Dates such as 01/01/2024 do not establish an order.
            order = Some((chosen, requested.is_some() || valid.len() == 1));
        }
        let index = order.map_or(0, |(order, _)| order as usize);
        let values = self.readings.iter().map(|readings| readings[index]).collect();
        let established = order.and_then(|(order, is_established)| is_established.then_some(order));
        Ok((Values { values, unparsed_rows: self.unparsed_rows }, established))
    }
}
