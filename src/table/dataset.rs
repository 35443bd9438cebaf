//! `Dataset`: a table of numbers with no missing values, as a matrix and its labels.

use std::io::Read;

use nalgebra::DMatrix;

use super::cell::Cell;
use super::column::ParseOptions;
use super::format::Source;
use super::frame::check_indices;
use super::labels::LabelEncoder;
use super::options::CsvReader;
use super::parse::notation::NumberEvidence;
use super::parse::number::{Amount, Mark, Notation, parse_amount, reinterpret_as_grouped};
use super::rows::{BlankColumns, Rows, combine_errors};
use crate::error::{CellError, Result, check_not_empty};
use crate::memory;

/// Samples with their classes and names. For categories, text or missing values, use a [`Table`](crate::Table).
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// # let directory = tempfile::tempdir().unwrap();
/// # let path = directory.path().join("fruit.csv");
/// std::fs::write(&path, "grams;cm;fruit\n150;7,5;pear\n12;2,1;cherry\n").unwrap();
/// let data = newp::Dataset::read_csv(&path, "fruit")?;
/// assert_eq!(data.p, dmatrix![150., 12.; 7.5, 2.1]);
/// assert_eq!(data.labels, [1, 0]);
/// assert_eq!(data.class_names, ["cherry", "pear"]);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dataset {
    /// The inputs, with a column for each row of the table.
    pub p: DMatrix<f64>,
    /// Each sample's class, as a position in `class_names`. Empty if no label column was named.
    pub labels: Vec<usize>,
    /// The classes, sorted: as numbers, if they all are.
    pub class_names: Vec<String>,
    /// The inputs' names. Empty if the table has no header.
    pub input_names: Vec<String>,
}

impl Dataset {
    /// Parses each row directly into the matrix, so that no `Table` is held in memory beside it.
    pub(super) fn read(source: Source<impl Read>, options: &CsvReader) -> Result<Self> {
        let mut marks = source.make_mark_context(options);
        let mut rows = Rows::new(source, options, BlankColumns::Forbid)?;
        let input_count = rows.input_count;
        let label_position = rows.selected.get(input_count).copied();
        let declaration = label_position.and_then(|position| rows.source.header.declarations.get(position));
        let parse_options = ParseOptions::new(options, marks, declaration);
        let mut encoder = LabelEncoder::new(&options.classes, &parse_options);
        let mut columns = vec![InputColumn::default(); input_count];
        let mut values = Vec::new();
        let mut labels = Vec::new();
        let mut sample_count = 0;
        let mut first_unlabelled_line = None;
        while rows.advance()? {
            // Without labels the rows are to be classified, so a row of empty cells is an error and is not skipped.
            if rows.record.fields.is_empty() || label_position.is_some() && rows.record.is_blank() {
                continue;
            }
            let line = rows.record.line;
            let start = values.len();
            memory::try_reserve("values", &mut values, input_count)?;
            memory::try_reserve("labels", &mut labels, 1)?;
            values.resize(start + input_count, 0.0);
            rows.for_each_cell(|index, cell| {
                if index < input_count {
                    values[start + index] = columns[index].parse(cell, sample_count, line, &parse_options)?;
                } else if let Some(class) = encoder.encode(&rows.record.get_text(rows.selected[index]))? {
                    labels.push(class);
                } else {
                    first_unlabelled_line.get_or_insert(line);
                }
                Ok(())
            })?;
            sample_count += 1;
        }
        check_not_empty("samples in the table", sample_count)?;
        values.shrink_to_fit();
        let mut p = DMatrix::from_vec(input_count, sample_count, values);

        let mut errors = Vec::new();
        if let Some((line, position)) = first_unlabelled_line.zip(label_position) {
            errors.push(rows.make_error(
                line,
                position,
                CellError::MissingLabels { count: sample_count - labels.len() },
            ));
        }
        marks.is_used = Mark::ALL.map(|mark| columns.iter().any(|column| column.evidence.uses(mark)));
        for (index, column) in columns.iter().enumerate() {
            match column.evidence.resolve(marks, None) {
                Ok(format) => {
                    let grouped = format
                        .decimal_mark
                        .into_iter()
                        .flat_map(|mark| column.list_ambiguous(mark.opposite()));
                    grouped
                        .for_each(|sample| p[(index, sample)] = reinterpret_as_grouped(p[(index, sample)]));
                }
                Err((line, cause)) => errors.push(rows.make_error(line, rows.selected[index], cause)),
            }
        }
        combine_errors(errors)?;
        let class_names = encoder.finish(&mut labels);
        let named_count = if rows.source.header.names.is_empty() { 0 } else { input_count };
        let input_names =
            rows.selected[..named_count].iter().map(|&position| rows.get_name(position)).collect();
        Ok(Self { p, labels, class_names, input_names })
    }

    /// Returns the given samples, in that order, with all the names.
    ///
    /// # Errors
    ///
    /// If an index is out of range.
    ///
    /// # Examples
    ///
    /// ```
    /// let data = newp::CsvReader::new().label(1).read_from("7,a\n8,b\n9,a".as_bytes())?;
    /// assert_eq!(data.select(&[2, 1])?.p.as_slice(), [9.0, 8.0]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn select(&self, samples: &[usize]) -> Result<Self> {
        let count =
            if self.labels.is_empty() { self.p.ncols() } else { self.p.ncols().min(self.labels.len()) };
        check_indices("sample", samples, count)?;
        Ok(Self {
            p: self.p.select_columns(samples),
            labels: samples.iter().filter_map(|&sample| self.labels.get(sample).copied()).collect(),
            class_names: self.class_names.clone(),
            input_names: self.input_names.clone(),
        })
    }
}

/// What is known about the notation of one input.
#[derive(Clone, Default)]
struct InputColumn {
    evidence: NumberEvidence,
    /// For each [`Mark`], a bit set of the samples in which it is ambiguous.
    ambiguous_samples: [Vec<u64>; 2],
}

impl InputColumn {
    /// Returns the value of `cell`, with an ambiguous mark read as decimal.
    #[inline]
    fn parse(
        &mut self,
        cell: Cell,
        sample: usize,
        line: u64,
        options: &ParseOptions,
    ) -> Result<f64, CellError> {
        let make_error = || CellError::InvalidNumber(cell.to_string());
        let value = match cell {
            Cell::Empty => return Err(CellError::Empty),
            Cell::Date(_) => return Err(make_error()),
            Cell::Number(value) => value,
            Cell::Literal(literal) => self.add(&literal.into(), cell, sample, line),
            Cell::Text(text) => self.add(&parse_amount(text).ok_or_else(make_error)?, cell, sample, line),
        };
        let is_marker = options.missing_values.as_ref().is_some_and(|markers| markers.contains_number(value));
        if is_marker { Err(CellError::Empty) } else { Ok(value) }
    }

    #[inline]
    fn add(&mut self, amount: &Amount, cell: Cell, sample: usize, line: u64) -> f64 {
        self.evidence.add(amount, line, || cell.to_string());
        if let Notation::Ambiguous(mark) = amount.notation {
            let bits = &mut self.ambiguous_samples[mark as usize];
            bits.resize(sample / 64 + 1, 0);
            bits[sample / 64] |= 1 << (sample % 64);
        }
        amount.value
    }

    fn list_ambiguous(&self, mark: Mark) -> impl Iterator<Item = usize> {
        let bits = &self.ambiguous_samples[mark as usize];
        (0..64 * bits.len()).filter(|sample| bits[sample / 64] >> (sample % 64) & 1 == 1)
    }
}
