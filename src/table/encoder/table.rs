//! Learns and applies the encoders of a whole table.

use hashbrown::HashMap;

use super::column::ColumnEncoder;
use super::encoded::{EncodedColumn, EncodedTable};
use crate::error::{Error, Result, TableError, check_limit};
use crate::kernel::map_jobs;
use crate::table::column::TableColumn;
use crate::table::frame::{Labels, Table};
use crate::table::inference::{TableContext, infer_type};
use crate::table::kind::Kind;
use crate::table::names::NameIndex;
use crate::table::rows::combine_errors;

// These limits keep every model within the limits of a MAT-file, so that whatever is fitted can be saved.
const MAX_COLUMN_COUNT: usize = 1 << 18;
const MAX_INPUT_COUNT: usize = 1 << 20;
const MAX_WEIGHT_COUNT: usize = 1 << 27;
const MAX_TEXT_BYTES: usize = 32 << 20;

/// Returns an encoder for every column but the label, and the labels. One error lists every invalid column.
pub fn learn_encoders(table: &Table, label_index: usize) -> Result<(Vec<ColumnEncoder>, Labels)> {
    check_limit("the number of columns to fit", table.columns.len() - 1, MAX_COLUMN_COUNT)?;
    let mut errors = Vec::new();
    let labels = table.read_labels(&table.columns[label_index]).map_err(|error| errors.push(error)).ok();
    let classes = labels.as_ref().map(|labels| &labels.classes[..]);
    let context = TableContext { classes, is_only_input: table.columns.len() == 2 };
    let columns = || table.list_columns_except(label_index);
    let mut encoders = Vec::new();
    let learn_encoder = |column| {
        infer_type(column, context)
            .and_then(|inference| ColumnEncoder::learn(column, inference, classes))
            .map_err(table.locate(column))
    };
    for result in map_jobs(estimate_cycles(table), columns(), learn_encoder) {
        result.map_or_else(|error| errors.push(error), |encoder| encoders.push(encoder));
    }
    combine_errors(errors)?;
    let labels = labels.ok_or(Error::Empty { name: "labels" })?;

    // The weights of terms are most of a model, so with many classes there are fewer terms.
    let has_terms = |encoder: &ColumnEncoder| {
        encoder.kind == Kind::Text || encoder.kind == Kind::Categories && encoder.terms.is_empty()
    };
    let mut pending: Vec<_> =
        encoders.iter_mut().zip(columns()).filter(|(encoder, _)| has_terms(encoder)).collect();
    let column_count = pending.len();
    let text_column_count = pending.iter().filter(|(encoder, _)| encoder.kind == Kind::Text).count();
    let max_term_count = (2_000_000 / labels.names.len().max(1)).clamp(8192, 1 << 18);
    for (encoder, column) in &mut pending {
        let column_term_count = if encoder.kind == Kind::Text {
            max_term_count.div_ceil(text_column_count)
        } else {
            (max_term_count / column_count).max(1000)
        };
        encoder.learn_terms(column, column_term_count).map_err(table.locate(column))?;
    }
    Ok((encoders, labels))
}

/// Checks that there is an input, and that a model with these encoders can be saved.
pub fn check_encoders(encoders: &[ColumnEncoder], class_names: &[String]) -> Result<()> {
    let input_count: usize = encoders.iter().map(ColumnEncoder::input_count).sum();
    if input_count == 0 {
        let ignored = encoders.iter().map(|encoder| (encoder.name.clone(), encoder.reason.clone())).collect();
        return Err(TableError::NoInputs { ignored }.into());
    }
    check_limit("the number of inputs for the table's columns", input_count, MAX_INPUT_COUNT)?;
    check_limit(
        "the number of inputs times the number of classes",
        input_count.saturating_mul(class_names.len()),
        MAX_WEIGHT_COUNT,
    )?;
    let count_bytes = |ColumnEncoder { name, terms, parser, .. }: &ColumnEncoder| {
        // Each saved marker and format also has a key.
        let settings = parser.missing_values.iter().chain(parser.date_formats.iter().map(String::as_str));
        name.len()
            + terms.iter().map(|term| term.len() + 1).sum::<usize>()
            + settings.map(|text| text.len() + 16).sum::<usize>()
    };
    let byte_count = encoders.iter().map(count_bytes).chain(class_names.iter().map(String::len)).sum();
    check_limit("the size in bytes of the names, categories and terms", byte_count, MAX_TEXT_BYTES)
}

/// The columns of a table that a model reads.
struct ColumnMatches {
    /// The column of each encoder, and then that of the label.
    indices: Vec<Option<usize>>,
    /// For each column of the table, whether it is in `indices`.
    is_used: Vec<bool>,
}

/// Matches columns by name. Exact matches come first, no column is used twice, and equal names match in order.
fn match_columns(encoders: &[ColumnEncoder], label: &str, table: &Table) -> ColumnMatches {
    let names = || encoders.iter().map(|encoder| encoder.name.as_str()).chain([label]);
    let mut is_used = vec![false; table.columns.len()];
    let mut indices = vec![None; encoders.len() + 1];
    for list_candidates in [NameIndex::get_exact, NameIndex::get_similar] {
        let mut candidates = HashMap::new();
        for (name, matched) in names().zip(&mut indices).filter(|(_, matched)| matched.is_none()) {
            let remaining =
                candidates.entry(name).or_insert_with(|| list_candidates(&table.name_index, name).iter());
            *matched = remaining.find(|&&index| !is_used[index]).copied();
            matched.iter().for_each(|&index| is_used[index] = true);
        }
    }
    ColumnMatches { indices, is_used }
}

/// Returns each encoder that has inputs, with its column of `table`.
pub fn find_input_columns<'a>(
    encoders: &'a [ColumnEncoder],
    label: &str,
    table: &'a Table,
) -> Result<Vec<(&'a ColumnEncoder, &'a TableColumn)>> {
    let ColumnMatches { indices, is_used } = match_columns(encoders, label, table);
    let blank_columns: HashMap<_, _> =
        table.blank_columns.iter().map(|column| (&column.name, column)).collect();
    let has_unused = is_used.contains(&false);

    let mut columns = Vec::new();
    for (encoder, index) in encoders.iter().zip(indices).filter(|(encoder, _)| encoder.input_count() > 0) {
        let column =
            index.map(|index| &table.columns[index]).or_else(|| blank_columns.get(&encoder.name).copied());
        let column = column.ok_or_else(|| table.name_index.make_not_found_error(&encoder.name))?;
        if has_unused {
            let is_exact = column.name == encoder.name;
            let candidates = if is_exact {
                table.name_index.get_exact(&encoder.name)
            } else {
                table.name_index.get_similar(&encoder.name)
            };
            if candidates.last().is_some_and(|&index| !is_used[index]) {
                return Err(TableError::DuplicateColumn { name: encoder.name.clone() }.into());
            }
        }
        columns.push((encoder, column));
    }
    Ok(columns)
}

/// Encodes the column of each encoder that has inputs.
pub fn encode_columns(encoders: &[ColumnEncoder], label: &str, table: &Table) -> Result<EncodedTable> {
    let columns = find_input_columns(encoders, label, table)?;
    let mut encoded = EncodedTable::new(table.rows());
    for (inputs, (encoder, _)) in encode_each(table, columns.iter().copied())?.into_iter().zip(&columns) {
        encoded.push_column(inputs, encoder.input_count());
    }
    Ok(encoded)
}

/// Encodes `columns` of `table`. One error lists every invalid column.
pub fn encode_each<'a>(
    table: &Table,
    columns: impl Iterator<Item = (&'a ColumnEncoder, &'a TableColumn)>,
) -> Result<Vec<EncodedColumn>> {
    let mut errors = Vec::new();
    let results = map_jobs(estimate_cycles(table), columns, |(encoder, column)| {
        encoder.encode(column).map(|encoded| encoder.apply_scores(encoded)).map_err(table.locate(column))
    });
    let encoded: Vec<_> =
        results.into_iter().filter_map(|result| result.map_err(|error| errors.push(error)).ok()).collect();
    combine_errors(errors)?;
    encoded.into_iter().collect()
}

fn estimate_cycles(table: &Table) -> usize {
    table.rows().saturating_mul(40 * table.columns.len())
}
