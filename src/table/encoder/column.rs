//! The encoder of one column.

use std::fmt;

use super::categories::{CategoryMatcher, learn_categories};
use super::encoded::{CodedInputs, EncodedColumn};
use super::numeric::{
    NumericInputs, compute_statistics, learn_calendar_terms, learn_indicators, standardize,
};
use super::scores::Scores;
use super::terms::{MISSING, OTHER, find_term};
use super::text::{encode_text, learn_text};
use super::version_2;
use crate::error::Result;
use crate::kernel::Condition;
use crate::table::cell::Cell;
use crate::table::column::ParseOptions;
use crate::table::column::{RowError, TableColumn};
use crate::table::inference::{ColumnType, Inference};
use crate::table::kind::Kind;
use crate::table::parse::date::to_date_time;
use crate::table::parse::number::Literal;
use crate::table::storage::Dictionary;
use crate::table::values::{ColumnParser, DateScan, NumberScan};

/// What was learned about one column from the training rows.
#[derive(Clone, Debug)]
pub struct ColumnEncoder {
    pub name: String,
    pub kind: Kind,
    /// Why it is of that kind.
    pub reason: String,
    pub parser: ColumnParser,
    /// The name of each input, in ascending order. Numbers and dates have one more input before these.
    pub terms: Vec<String>,
    /// For numbers, the median and the spread. For dates, also the minimum and the maximum. For text, the weight of
    /// each term.
    pub numbers: Vec<f64>,
    /// If present, their inputs replace those of the terms.
    pub scores: Option<Scores>,
    /// Conditions on the inputs of this column, in ascending order. Their outcomes follow the inputs of all columns.
    pub conditions: Vec<Condition>,
}

impl ColumnEncoder {
    /// Learns the encoder of `column`. Text and categories have no terms until [`learn_terms`](Self::learn_terms).
    pub fn learn(
        column: &TableColumn,
        inference: Inference,
        classes: Option<&[usize]>,
    ) -> Result<Self, RowError> {
        let (kind, mut terms, numbers) = match inference.column_type {
            ColumnType::Numbers(values) => (
                Kind::Numbers,
                learn_indicators(column, &values, "numbers")?,
                compute_statistics(&values)[..2].to_vec(),
            ),
            ColumnType::DateTime(values) => {
                let terms =
                    [learn_indicators(column, &values, "dates")?, learn_calendar_terms(&values, classes)]
                        .concat();
                (Kind::DateTime, terms, compute_statistics(&values).to_vec())
            }
            ColumnType::Categories => (Kind::Categories, Vec::new(), Vec::new()),
            ColumnType::Presence => {
                (Kind::Categories, vec![MISSING.to_owned(), OTHER.to_owned()], Vec::new())
            }
            ColumnType::Text => (Kind::Text, Vec::new(), Vec::new()),
            ColumnType::Ignored => (Kind::Ignored, Vec::new(), Vec::new()),
        };
        terms.sort_unstable();
        let reason = inference.reason.to_owned();
        Ok(Self {
            name: column.name.clone(),
            kind,
            reason,
            parser: inference.parser,
            terms,
            numbers,
            scores: None,
            conditions: Vec::new(),
        })
    }

    pub fn learn_terms(&mut self, column: &TableColumn, max_term_count: usize) -> Result<(), RowError> {
        let dictionary = column.to_dictionary()?;
        let counts = dictionary.count_values();
        if self.kind == Kind::Text {
            (self.terms, self.numbers) = learn_text(&counts, &column.options, &self.parser, max_term_count);
        } else {
            self.terms = learn_categories(&counts, &column.options, max_term_count);
        }
        Ok(())
    }

    /// The number of inputs, without the conditions.
    #[inline]
    pub fn input_count(&self) -> usize {
        let value_count = usize::from(matches!(self.kind, Kind::Numbers | Kind::DateTime));
        self.scores.as_ref().map_or(value_count + self.terms.len(), Scores::input_count)
    }

    /// Returns the values or the terms of `column`, which [`apply_scores`](Self::apply_scores) makes into inputs.
    pub fn encode(&self, column: &TableColumn) -> Result<EncodedColumn, RowError> {
        let parser = Some(&self.parser);
        let values = match self.kind {
            Kind::Numbers => NumberScan::new(column, parser).finish(column, parser)?.0,
            Kind::DateTime => DateScan::new(column, parser).finish(column, parser)?.0,
            Kind::Categories | Kind::Text | Kind::Ignored => {
                let Dictionary { values, codes } = self.to_dictionary(column)?;
                return Ok(self.encode_values(values.iter(), codes, &column.options));
            }
        };
        NumericInputs::new(column, values, &self.terms, &self.numbers).map(EncodedColumn::Numeric)
    }

    /// Replaces the terms of an encoded column by their scores, if there are any.
    pub fn apply_scores(&self, encoded: EncodedColumn) -> Result<EncodedColumn> {
        match (&self.scores, encoded) {
            (Some(scores), EncodedColumn::Coded(terms)) => scores.encode(terms),
            (_, encoded) => Ok(encoded),
        }
    }

    /// Returns the only input of a cell that is a plain number, faster than [`encode_cell`](Self::encode_cell).
    #[inline]
    pub fn encode_plain_number(&self, text: &str) -> Option<f64> {
        let (Kind::Numbers, &[median, spread]) = (self.kind, &self.numbers[..]) else { return None };
        let literal =
            Literal::parse(text.as_bytes()).filter(|&literal| self.parser.is_plain_number(literal))?;
        Some(standardize(literal.value, median, spread))
    }

    /// Encodes one cell, as if it were a column. `scratch` is a column that this may overwrite.
    pub fn encode_cell(&self, text: &str, scratch: &mut TableColumn) -> Result<EncodedColumn, RowError> {
        if matches!(self.kind, Kind::Categories | Kind::Text) {
            return Ok(self.encode_values([text], vec![0], &scratch.options));
        }
        let cells = std::sync::Arc::make_mut(&mut scratch.cells);
        cells.clear();
        cells.push(Cell::from_text(text)).map_err(|cause| (0, cause))?;
        self.encode(scratch)
    }

    /// Returns the values of a column of categories that have no term of their own, most frequent first.
    pub fn count_unseen_categories(&self, column: &TableColumn) -> Result<Vec<(String, usize)>, RowError> {
        let is_presence = self.terms == [MISSING, OTHER];
        if self.kind != Kind::Categories || is_presence {
            return Ok(Vec::new());
        }
        let matcher = CategoryMatcher::new(&self.terms);
        let is_unseen = |&(text, _): &(&str, usize)| {
            let is_missing = column.options.is_missing(text) || self.parser.missing_values.contains(text);
            !is_missing
                && self
                    .find_category(&matcher, text, &column.options)
                    .is_none_or(|term| self.terms[term] == OTHER)
        };
        let dictionary = self.to_dictionary(column)?;
        let mut counts: Vec<_> = dictionary.count_values().into_iter().filter(is_unseen).collect();
        counts.sort_unstable_by_key(|&(text, count)| (std::cmp::Reverse(count), text));
        Ok(counts.into_iter().map(|(text, count)| (text.to_owned(), count)).collect())
    }

    fn to_dictionary(&self, column: &TableColumn) -> Result<Dictionary, RowError> {
        if self.parser.is_version_2 {
            return column.cells.to_dictionary(|date| date.serial.to_string()).map_err(|cause| (0, cause));
        }
        column.to_dictionary()
    }

    fn find_category(&self, matcher: &CategoryMatcher, text: &str, options: &ParseOptions) -> Option<usize> {
        if self.parser.is_version_2 {
            return version_2::find_category(&self.terms, text);
        }
        matcher.find(text, options, &self.parser.missing_values)
    }

    /// Encodes the distinct `values` of a column of categories or text, which `codes` index.
    fn encode_values<'a>(
        &self,
        values: impl IntoIterator<Item = &'a str>,
        codes: Vec<u32>,
        options: &ParseOptions,
    ) -> EncodedColumn {
        let matcher = CategoryMatcher::new(&self.terms);
        let mut inputs = CodedInputs::default();
        for text in values {
            let terms = match self.kind {
                Kind::Text => encode_text(text, options, &self.parser, &self.terms, &self.numbers),
                _ => Vec::from_iter(self.find_category(&matcher, text, options).map(|term| (term, 1.0))),
            };
            inputs.push_value(|entries| entries.extend(terms));
        }
        inputs.codes = codes;
        EncodedColumn::Coded(inputs)
    }
}

/// Encoders are equal if they map equal values to equal inputs, however their training files spelled the values.
impl PartialEq for ColumnEncoder {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
            && self.kind == other.kind
            && self.parser.is_version_2 == other.parser.is_version_2
            && self.terms == other.terms
            && self.numbers == other.numbers
            && self.scores == other.scores
            && self.conditions == other.conditions
    }
}

/// How the column is encoded, and why.
impl fmt::Display for ColumnEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_missing = find_term(&self.terms, MISSING).is_some();
        let has_other = find_term(&self.terms, OTHER).is_some();
        let term_count = self.terms.len() - usize::from(has_missing) - usize::from(has_other);
        match self.kind {
            Kind::Numbers => write!(f, "numbers around {}", self.numbers[0])?,
            Kind::DateTime => write!(
                f,
                "dates from {} to {}",
                to_date_time(self.numbers[2]),
                to_date_time(self.numbers[3])
            )?,
            Kind::Categories => write!(f, "{term_count} categories")?,
            Kind::Text => write!(f, "text, as {term_count} words and pairs")?,
            Kind::Ignored => write!(f, "ignored")?,
        }
        if matches!(self.kind, Kind::Numbers | Kind::DateTime) {
            self.parser.number_format.unit.iter().try_for_each(|unit| write!(f, ", read from {unit}"))?;
            let words: Vec<_> =
                self.terms.iter().filter(|term| !term.starts_with(char::is_uppercase)).collect();
            match words.len() {
                0 => {}
                1..=5 => write!(f, ", with flags for {words:?}")?,
                count => write!(f, ", with flags for {count} frequent words")?,
            }
        }
        match &self.scores {
            Some(Scores { class_count: 1, .. }) => {
                write!(f, ", without class scores, which did not predict the label")?
            }
            Some(_) => write!(f, ", summarized as class scores")?,
            None => {}
        }
        let other = if has_other { ", with a flag for other values" } else { "" };
        let missing = if has_missing { ", with a flag for missing values" } else { "" };
        write!(f, "{other}{missing} ({})", self.reason)
    }
}
