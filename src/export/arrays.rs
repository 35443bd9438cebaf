//! Renders a net's parameters and names as the static arrays that the templates index.

use std::fmt::{self, Display, Write};

use super::description::{list_sparse_row, split_source};
use super::language::{ElementType, Language};
use crate::kernel::{Affine, Layer, Scaling, Source, Weights, compute_job_size, map_jobs};

/// The maximum length in bytes of a line of array elements, without its indentation.
const MAX_LINE_LEN: usize = 110;

/// Accumulates the definitions of arrays. A `step` argument is the start of the names of one step's arrays.
pub struct ArrayWriter<'a> {
    language: Language,
    /// Each name starts with this and an underscore.
    prefix: &'a str,
    /// The pieces of the source, which are copied only once.
    parts: Vec<String>,
}

impl<'a> ArrayWriter<'a> {
    pub fn new(language: Language, prefix: &'a str) -> Self {
        Self { language, prefix, parts: Vec::new() }
    }

    /// Returns the definitions, between `prefix` and `suffix`.
    pub fn into_source(self, prefix: &str, suffix: &str) -> String {
        let parts = self.parts.iter().map(String::as_str);
        Vec::from_iter(std::iter::once(prefix).chain(parts).chain([suffix])).concat()
    }

    pub fn write_segments<'b>(&mut self, step: &str, segments: impl Iterator<Item = &'b Affine>) {
        self.write_floats(
            &format!("{step}_segments"),
            "Affine segments as rows of from, gain and to. Each maps x to (x - from) * gain + to.",
            segments.map(|segment| segment.to_array()),
        );
    }

    /// Writes what a piecewise linear scaling needs in addition to its segments.
    pub fn write_segment_limits(&mut self, step: &str, scaling: &Scaling) {
        let functions = scaling.functions();
        // Infinity has no literal. Only finite values are scaled, so `f64::MAX` clips them identically.
        let limits =
            functions.iter().map(|function| function.clip_range.map(|limit| limit.clamp(f64::MIN, f64::MAX)));
        self.write_floats(
            &format!("{step}_clip_limits"),
            "The lower and upper clipping limit of each input.",
            limits,
        );
        let segment_counts = functions.iter().map(|function| function.segments().count());
        self.write_offsets(
            &format!("{step}_segment_offsets"),
            "The index of each input's first segment.",
            segment_counts,
        );
    }

    /// Writes the index of each source. Unless all are plain values, it also writes their kinds and constants.
    pub fn write_sources(&mut self, step: &str, sources: &[Source]) {
        let encode_kind = |source: &Source| match source {
            Source::Value(_) => 0,
            Source::Constant(_) => 1,
            Source::ValueOr { .. } => 2,
            Source::IsKnown(_) => 3,
            Source::ValueIfKnown(_) => 4,
        };
        let kinds: Vec<usize> = sources.iter().map(encode_kind).collect();
        let (indices, constants): (Vec<_>, Vec<_>) = sources.iter().map(split_source).collect();
        self.write_indices(&format!("{step}_indices"), "The index of the value for each position.", indices);
        if kinds.iter().any(|&kind| kind != 0) {
            self.write_indices(
                &format!("{step}_kinds"),
                "0: the value. 1: a constant. 2: a constant for NaN. 3: whether it is known. 4: NaN unless it is known.",
                kinds,
            );
            self.write_floats(&format!("{step}_constants"), "The constant for each position.", [constants]);
        }
    }

    pub fn write_dense_layer(&mut self, step: &str, weights: &Weights) {
        const CYCLES_PER_WEIGHT: usize = 400;
        let row_count = compute_job_size(weights.input_count, CYCLES_PER_WEIGHT * weights.neuron_count);
        let jobs = weights.as_slice().chunks(row_count * weights.neuron_count);
        let blocks =
            map_jobs(weights.as_slice().len().saturating_mul(CYCLES_PER_WEIGHT), jobs, |weights_of_job| {
                format_floats(weights_of_job.chunks(weights.neuron_count).map(|row| row.iter().copied()))
            });
        let comment = "A layer's weights: one row per input.";
        self.write_array(&format!("{step}_weights"), comment, ElementType::Float, blocks);
        self.write_floats(
            &format!("{step}_biases"),
            "The layer's biases.",
            [weights.biases().iter().copied()],
        );
    }

    /// Writes the weights in compressed sparse row (CSR) form, with one row per neuron.
    pub fn write_sparse_layer(&mut self, step: &str, layer: &Layer) {
        let rows = Vec::from_fn(layer.neuron_count(), |neuron| list_sparse_row(layer, neuron));
        let row_lengths = rows.iter().map(Vec::len);
        self.write_offsets(
            &format!("{step}_offsets"),
            "The index of each neuron's first weight.",
            row_lengths,
        );
        let indices = rows.iter().flatten().map(|&(input, _)| input).collect();
        self.write_indices(&format!("{step}_indices"), "The input index of each weight.", indices);
        let weights = rows.iter().map(|row| row.iter().map(|&(_, weight)| weight));
        self.write_floats(
            &format!("{step}_weights"),
            "A layer's stored weights: one row per neuron.",
            weights,
        );
        self.write_floats(&format!("{step}_biases"), "The layer's biases.", [layer.biases().iter().copied()]);
    }

    /// Writes nothing if `strings` is empty.
    pub fn write_strings(&mut self, name: &str, comment: &str, strings: &[String]) {
        if !strings.is_empty() {
            let language = self.language;
            let literals = strings.iter().map(|text| language.format_string_literal(text));
            self.write_array(name, comment, ElementType::String, vec![format_rows([literals])]);
        }
    }

    fn write_floats(
        &mut self,
        name: &str,
        comment: &str,
        rows: impl IntoIterator<Item: IntoIterator<Item = f64>>,
    ) {
        self.write_array(name, comment, ElementType::Float, vec![format_floats(rows)]);
    }

    /// Writes the prefix sums of `lengths`, from 0 to their total.
    fn write_offsets(&mut self, name: &str, comment: &str, lengths: impl Iterator<Item = usize>) {
        let mut total = 0;
        let mut offsets = vec![0];
        for length in lengths {
            total += length;
            offsets.push(total);
        }
        self.write_indices(name, comment, offsets);
    }

    pub fn write_indices(&mut self, name: &str, comment: &str, indices: Vec<usize>) {
        let max = indices.iter().copied().max().unwrap_or(0);
        self.write_array(name, comment, ElementType::Index { max }, vec![format_rows([indices])]);
    }

    /// Writes a one-dimensional array of the literals in `blocks`.
    fn write_array(&mut self, name: &str, comment: &str, element_type: ElementType, blocks: Vec<Literals>) {
        let name = format!("{}_{name}", self.prefix);
        let element_count = blocks.iter().map(|block| block.count).sum();
        self.parts.push(self.language.format_array_start(&name, comment, element_type, element_count));
        self.parts.extend(blocks.into_iter().map(|block| block.text));
        self.parts.push(self.language.array_end().to_owned());
    }
}

/// Lines of array elements.
struct Literals {
    text: String,
    count: usize,
}

fn format_floats(rows: impl IntoIterator<Item: IntoIterator<Item = f64>>) -> Literals {
    // `Debug` prints the shortest decimal that round-trips, in a syntax that both languages accept.
    let to_literal = |value: f64| fmt::from_fn(move |f| fmt::Debug::fmt(&value, f));
    format_rows(rows.into_iter().map(|row| row.into_iter().map(to_literal)))
}

/// Each of `rows` starts on a new line.
fn format_rows(rows: impl IntoIterator<Item: IntoIterator<Item: Display>>) -> Literals {
    let mut text = String::new();
    let mut count = 0;
    for row in rows {
        let mut remaining_line_len = 0;
        for element in row {
            let start = text.len();
            let _ = write!(text, " {element},");
            let len = text.len() - start;
            if len > remaining_line_len {
                text.insert_str(start, "\n   ");
                remaining_line_len = MAX_LINE_LEN;
            }
            remaining_line_len = remaining_line_len.saturating_sub(len);
            count += 1;
        }
    }
    Literals { text, count }
}
