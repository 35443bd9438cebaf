//! Encoding of numbers and dates: a standardized value, indicators for other cells, and calendar fields.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::DateTime;

use super::terms::{MAX_WORD_COUNT, MIN_FREQUENT_COUNT, MISSING, OTHER, find_term, select_most_frequent};
use crate::error::CellError;
use crate::table::column::{RowError, TableColumn};
use crate::table::parse::date::to_date_time;
use crate::table::parse::duration::SECONDS_PER_DAY;
use crate::table::parse::text::fold_case;
use crate::table::values::Values;

/// More distinct rare words than this are not typing errors that a user could list, so they share an input.
const MAX_REPORTED_WORD_COUNT: usize = 20;

/// The term of the time of day, as a number from −1 to 1.
const TIME_OF_DAY: &str = "Time";

/// The prefix of the terms of a one-hot calendar field, and its value, which is below 24.
type CalendarField = (&'static str, fn(DateTime) -> i8);

/// In ascending order of prefix.
const CALENDAR_FIELDS: [CalendarField; 3] = [
    ("Hour ", DateTime::hour),
    ("Month ", DateTime::month),
    ("Weekday ", |value| value.weekday().to_monday_one_offset()),
];

/// Returns the median, a robust spread, the minimum and the maximum.
pub fn compute_statistics(values: &Values) -> [f64; 4] {
    let mut values: Vec<_> = values.parsed().collect();
    let mut find_quantile = |level: f64| match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by((level * (count - 1) as f64) as usize, f64::total_cmp).1,
    };
    let mut spreads =
        [0.16, 0.01, 0.0].into_iter().map(|tail| find_quantile(1.0 - tail) / 2.0 - find_quantile(tail) / 2.0);
    let spread = spreads.find(|&spread| spread > 0.0).unwrap_or(1.0);
    [find_quantile(0.5), spread, find_quantile(0.0), find_quantile(1.0)]
}

#[inline]
pub fn standardize(value: f64, median: f64, spread: f64) -> f64 {
    ((value - median) / spread).clamp(f64::MIN, f64::MAX)
}

/// Returns a term for missing values and for each frequent word. A few rare words are an error.
pub fn learn_indicators(
    column: &TableColumn,
    values: &Values,
    expected: &'static str,
) -> Result<Vec<String>, RowError> {
    let mut counts = BTreeMap::new();
    let words = || values.unparsed_rows.iter().map(|&row| (row, column.get_text(row)));
    words().for_each(|(_, word)| *counts.entry(fold_case(&word)).or_insert(0) += 1);
    let frequent = counts.into_iter().filter(|&(_, count)| count >= MIN_FREQUENT_COUNT);
    let mut terms: Vec<_> =
        select_most_frequent(frequent, MAX_WORD_COUNT).into_iter().map(|(term, _)| term).collect();
    let (rare_rows, rare_words): (Vec<_>, BTreeSet<_>) =
        words().filter(|(_, word)| find_term(&terms, &fold_case(word)).is_none()).unzip();
    if rare_words.len() > MAX_REPORTED_WORD_COUNT {
        terms.push(OTHER.to_owned());
    } else if let Some(&row) = rare_rows.first() {
        return Err((
            row,
            CellError::UnexpectedValues { expected, values: rare_words.into_iter().collect() },
        ));
    }
    terms.extend(values.has_missing().then(|| MISSING.to_owned()));
    Ok(terms)
}

/// Returns a term for each value of each calendar field that varies, unless `classes` show that it is irrelevant.
pub fn learn_calendar_terms(values: &Values, classes: Option<&[usize]>) -> Vec<String> {
    let class_count = classes.and_then(|classes| classes.iter().max()).map_or(1, |max| max + 1);
    let mut counts = vec![vec![[0.0; 24]; class_count]; CALENDAR_FIELDS.len()];
    for (row, &seconds) in values.values.iter().enumerate().filter(|(_, seconds)| !seconds.is_nan()) {
        let date_time = to_date_time(seconds);
        for (counts, (_, get_field)) in counts.iter_mut().zip(CALENDAR_FIELDS) {
            counts[classes.map_or(0, |classes| classes[row])][get_field(date_time) as usize] += 1.0;
        }
    }
    let mut terms = Vec::new();
    for (counts, (prefix, _)) in counts.iter().zip(CALENDAR_FIELDS) {
        let seen: Vec<_> = (0..24).filter(|&value| counts.iter().any(|counts| counts[value] > 0.0)).collect();
        if seen.len() > 1 && may_depend_on_class(counts, &seen) {
            terms.extend(seen.iter().map(|value| format!("{prefix}{value:02}")));
        }
    }
    let varies = |get_part: fn(f64, f64) -> f64| {
        let mut parts = values.parsed().map(|seconds| get_part(seconds, SECONDS_PER_DAY));
        parts.next().is_some_and(|first| parts.any(|part| part != first))
    };
    // Within one day, the instant is already the time of day.
    terms.extend((varies(f64::div_euclid) && varies(f64::rem_euclid)).then(|| TIME_OF_DAY.to_owned()));
    terms
}

/// Pearson's χ² test on the `counts` of each class and each of the `seen` values. A small table always passes.
fn may_depend_on_class(counts: &[[f64; 24]], seen: &[usize]) -> bool {
    const MIN_ROW_COUNT: f64 = 100.0;
    let total = counts.as_flattened().iter().sum::<f64>();
    let value_totals = Vec::from_fn(24, |value| counts.iter().map(|counts| counts[value]).sum::<f64>());
    let mut statistic = 0.0;
    let mut class_count = 0;
    for (counts, class_total) in
        counts.iter().map(|counts| (counts, counts.iter().sum::<f64>())).filter(|&(_, total)| total > 0.0)
    {
        class_count += 1;
        for &value in seen {
            let expected = class_total * value_totals[value] / total;
            statistic += (counts[value] - expected) * (counts[value] - expected) / expected;
        }
    }
    let degrees_of_freedom = ((class_count - 1) * (seen.len() - 1)) as f64;
    total < MIN_ROW_COUNT || statistic >= degrees_of_freedom + 2.0 * (2.0 * degrees_of_freedom).sqrt()
}

/// The inputs of a column of numbers or dates. Input 0 is the value, and each term has the next one.
pub struct NumericInputs {
    values: Vec<f64>,
    /// The rows with a word, in ascending order, each with its term.
    words: Vec<(usize, usize)>,
    missing_term: Option<usize>,
    median: f64,
    spread: f64,
    calendar: Option<Box<Calendar>>,
}

struct Calendar {
    /// The range of the training values. A later or earlier instant is clamped to it.
    min: f64,
    max: f64,
    /// The term of each value of each of the `CALENDAR_FIELDS`.
    field_terms: [[Option<usize>; 24]; CALENDAR_FIELDS.len()],
    time_term: Option<usize>,
}

impl NumericInputs {
    /// `statistics` is from [`compute_statistics`], without the minimum and maximum for numbers.
    pub fn new(
        column: &TableColumn,
        values: Values,
        terms: &[String],
        statistics: &[f64],
    ) -> Result<Self, RowError> {
        let calendar = if let [_, _, min, max] = *statistics {
            Some(Box::new(Calendar::new(terms, min, max)))
        } else {
            None
        };
        let make_cause = if calendar.is_some() { CellError::InvalidDate } else { CellError::InvalidNumber };
        let find_word = |row| {
            let word = column.get_text(row);
            let term = find_term(terms, &fold_case(&word)).or_else(|| find_term(terms, OTHER));
            term.map(|term| (row, term)).ok_or_else(|| (row, make_cause(word)))
        };
        Ok(Self {
            words: values.unparsed_rows.into_iter().map(find_word).collect::<Result<_, _>>()?,
            values: values.values,
            missing_term: find_term(terms, MISSING),
            median: statistics[0],
            spread: statistics[1],
            calendar,
        })
    }

    /// Calls `add` with each input of `row` and its value, in ascending order. A cell without a value is at the median.
    #[inline]
    pub fn for_each(&self, row: usize, mut add: impl FnMut(usize, f64)) {
        let standardize = |value| standardize(value, self.median, self.spread);
        let value = self.values[row];
        if value.is_nan() {
            let word =
                self.words.binary_search_by_key(&row, |&(row, _)| row).ok().map(|index| self.words[index].1);
            word.or(self.missing_term).into_iter().for_each(|term| add(1 + term, 1.0));
        } else if let Some(calendar) = &self.calendar {
            add(0, standardize(value.clamp(calendar.min, calendar.max)));
            let date_time = to_date_time(value);
            let [hour, month, weekday] = std::array::from_fn(|field| {
                calendar.field_terms[field][CALENDAR_FIELDS[field].1(date_time) as usize]
                    .map(|term| (term, 1.0))
            });
            let time = calendar
                .time_term
                .map(|term| (term, 2.0 * value.rem_euclid(SECONDS_PER_DAY) / SECONDS_PER_DAY - 1.0));
            [hour, month, time, weekday].into_iter().flatten().for_each(|(term, value)| add(1 + term, value));
        } else {
            add(0, standardize(value));
        }
    }
}

impl Calendar {
    fn new(terms: &[String], min: f64, max: f64) -> Self {
        let field_terms = CALENDAR_FIELDS.map(|(prefix, _)| {
            let mut indices = [None; 24];
            for (index, term) in terms.iter().enumerate() {
                if let Some(slot) =
                    term.strip_prefix(prefix).and_then(|value| indices.get_mut(value.parse::<usize>().ok()?))
                {
                    *slot = Some(index);
                }
            }
            indices
        });
        Self { min, max, field_terms, time_term: find_term(terms, TIME_OF_DAY) }
    }
}
