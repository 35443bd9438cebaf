//! The back end for C and Rust: one function per step, and a function that calls them in order.
//!
//! A step stores its results in a local array, unless it is *streamed*: the next layer then computes each of them
//! as it needs it. A wide scaler or hidden threshold layer therefore uses no stack.

use super::arrays::ArrayWriter;
use super::description::{Description, Scores, Slice};
use super::language::Language;
use super::template::Bindings;
use crate::error::{Result, check_limit};
use crate::kernel::{Activation, LayerTransfer, Operation, Source, Step, Transfer};

/// Compilers run out of memory on smaller arrays than this.
const MAX_WEIGHT_COUNT: usize = 1 << 24;

pub fn render_source(description: &Description, language: Language, name: &str) -> Result<String> {
    language.check_function_name(name)?;
    let graph = &description.graph;
    check_limit("the number of weights", graph.weight_count(), MAX_WEIGHT_COUNT)?;
    let mut bindings = Bindings::default();
    bindings.set_value("$name", name);
    bindings.set_value("$NAME", name.to_uppercase());

    let mut writer = SourceWriter {
        description,
        template: language.template(),
        name,
        is_streamed: find_streamed_steps(&graph.steps),
        file_bindings: bindings,
        arrays: ArrayWriter::new(language, name),
        functions: String::new(),
        calls: String::new(),
    };
    writer.arrays.write_strings("class_names", "The name of each class.", description.class_names);
    writer.arrays.write_strings("input_names", "The name of each input.", description.input_names);
    if !graph.nullable_inputs.is_empty() {
        let flags = (0..graph.input_count).map(|input| usize::from(graph.accepts_input(input, f64::NAN)));
        writer.arrays.write_indices(
            "nullable",
            "1 for each input in which NaN means unknown.",
            flags.collect(),
        );
    }
    (0..graph.steps.len()).for_each(|index| writer.write_step(index));

    let SourceWriter { template, file_bindings: mut bindings, arrays, functions, calls, .. } = writer;
    let output_count = graph.output_range().len();
    if let Some(temperature) = description.temperature {
        ["calibrated", "uses softmax", "uses exp", "uses division"]
            .into_iter()
            .for_each(|condition| bindings.set_condition(condition, true));
        bindings.set_value("$temperature", format!("{temperature:?}"));
    }
    bindings.set_condition("network", description.scores == Scores::Outputs);
    bindings.set_condition("nullable", !graph.nullable_inputs.is_empty());
    bindings.set_condition("single output", output_count == 1);
    bindings.set_value("$version", env!("CARGO_PKG_VERSION"));
    bindings.set_value("$input_count", graph.input_count);
    bindings.set_value("$output_count", output_count);
    bindings.set_value("$class_count", output_count.max(2));
    bindings.set_value("$threshold", format!("{:?}", description.class_threshold));
    bindings.set_value("$last", format_vector_name(Some(graph.steps.len() - 1)));
    let suffix = if description.scores == Scores::Outputs { "sim" } else { "net_input" };
    bindings.set_value("$scores", format!("{name}_{suffix}"));
    let source = bindings.render(template, "file").replacen("$functions\n", &functions, 1);
    // The arrays are inserted last, because class and input names may contain placeholder text.
    let source = source.replacen("$calls\n", &calls, 1);
    let (prefix, suffix) = source.split_once("$arrays\n").unwrap_or((&source, ""));
    Ok(arrays.into_source(prefix, suffix))
}

/// A scaler or a threshold layer is streamed if its only reader is the next step, a layer that is not streamed.
fn find_streamed_steps(steps: &[Step]) -> Vec<bool> {
    let mut is_streamed = vec![false; steps.len()];
    // The lowest value that any step after the reader reads.
    let mut later_input_start = usize::MAX;
    for (index, [step, reader]) in steps.array_windows().enumerate().rev() {
        is_streamed[index] = (matches!(step.operation, Operation::Scale(_))
            || find_low_output(step).is_some())
            && matches!(reader.operation, Operation::Layer(..))
            && !is_streamed[index + 1]
            && reader.input == step.output
            && later_input_start >= step.output.end;
        later_input_start = later_input_start.min(reader.input.start);
    }
    is_streamed
}

/// Returns the output of an inactive neuron, if `step` is a threshold layer.
fn find_low_output(step: &Step) -> Option<f64> {
    match step.operation {
        Operation::Layer(_, LayerTransfer::Trainable(Transfer::Threshold { low })) => Some(low),
        _ => None,
    }
}

/// The name of the local array with the results of a step, or of the sample.
fn format_vector_name(step: Option<usize>) -> String {
    step.map_or_else(|| "x".to_owned(), |index| format!("values{index}"))
}

struct SourceWriter<'a, 'model> {
    description: &'a Description<'model>,
    template: &'static str,
    name: &'a str,
    is_streamed: Vec<bool>,
    /// The name of the net, and the helper functions that the steps use.
    file_bindings: Bindings,
    arrays: ArrayWriter<'a>,
    functions: String,
    calls: String,
}

impl SourceWriter<'_, '_> {
    /// Writes the arrays, the function and the call of the step `index`.
    fn write_step(&mut self, index: usize) {
        let steps = &self.description.graph.steps;
        let Step { input, output, operation } = &steps[index];
        let prefix = format!("step{index}");
        let mut bindings = Bindings::default();
        bindings.set_value("$name", self.name);
        bindings.set_value("$step", format!("{}_{prefix}", self.name));
        bindings.set_value("$STEP", format!("{}_{prefix}", self.name).to_uppercase());
        bindings.set_value("$input_count", input.len());
        bindings.set_value("$output_count", output.len());
        bindings.set_value("$output", format_vector_name(Some(index)));
        bindings.set_condition("last", index + 1 == steps.len());

        let streamed_source = index.checked_sub(1).filter(|&source| self.is_streamed[source]);
        if let Some(source) = streamed_source {
            let low = find_low_output(&steps[source]);
            bindings.set_condition("streamed", true);
            bindings.set_condition("from threshold", low.is_some());
            bindings.set_condition("from hardlim", low == Some(0.0));
            bindings.set_value("$source", format!("{}_step{source}", self.name));
        }

        let section = match operation {
            Operation::Scale(scaling) => {
                let is_piecewise = scaling.functions().iter().any(|function| function.as_affine().is_none());
                bindings.set_condition("piecewise", is_piecewise);
                self.arrays.write_segments(
                    &prefix,
                    scaling.functions().iter().flat_map(|function| function.segments()),
                );
                if is_piecewise {
                    self.arrays.write_segment_limits(&prefix, scaling);
                }
                "scale"
            }
            Operation::Unscale(maps) => {
                self.file_bindings.set_condition("uses division", true);
                self.arrays.write_segments(&prefix, maps.iter());
                "unscale"
            }
            Operation::Gather(sources) => {
                let is_mixed = sources.iter().any(|source| !matches!(source, Source::Value(_)));
                bindings.set_condition("mixed", is_mixed);
                self.arrays.write_sources(&prefix, sources);
                "gather"
            }
            Operation::Layer(layer, _) if self.is_streamed[index] => {
                self.arrays.write_sparse_layer(&prefix, layer);
                "neuron"
            }
            Operation::Layer(layer, transfer) => {
                if index + 1 < steps.len() || self.description.scores == Scores::Outputs {
                    self.bind_transfer(&mut bindings, *transfer);
                }
                self.arrays.write_dense_layer(&prefix, layer.weights());
                bindings.set_condition("layer", true);
                "layer"
            }
        };
        if !self.is_streamed[index] {
            self.write_call(&mut bindings, streamed_source.unwrap_or(index));
        }
        self.functions += &bindings.render(self.template, section);
    }

    fn bind_transfer(&mut self, bindings: &mut Bindings, transfer: LayerTransfer) {
        let (condition, helpers): (_, &[_]) = match transfer {
            LayerTransfer::Trainable(Transfer::Smooth(Activation::Linear)) => return,
            LayerTransfer::Trainable(Transfer::Smooth(Activation::Logistic)) => {
                ("logsig", &["uses exp", "uses division"])
            }
            LayerTransfer::Trainable(Transfer::Smooth(Activation::Tanh)) => {
                ("tansig", &["uses exp", "uses division"])
            }
            LayerTransfer::Trainable(Transfer::Competitive) => ("compet", &[]),
            LayerTransfer::Trainable(Transfer::Threshold { low }) => {
                bindings.set_value("$low", format!("{low:?}"));
                ("threshold", &[])
            }
            LayerTransfer::Softmax => ("softmax", &["uses softmax", "uses exp", "uses division"]),
            LayerTransfer::Clamp { min, max } => {
                bindings.set_value("$min", format!("{min:?}"));
                bindings.set_value("$max", format!("{max:?}"));
                ("clamp", &[])
            }
            LayerTransfer::Elliott => ("elliotsig", &["uses division"]),
        };
        bindings.set_condition(condition, true);
        helpers.iter().for_each(|helper| self.file_bindings.set_condition(helper, true));
    }

    /// Writes a call whose argument is the input of the step `argument_step`. An input that is not one whole array
    /// is copied to a new one.
    fn write_call(&mut self, bindings: &mut Bindings, argument_step: usize) {
        bindings.set_value("$argument_count", self.description.graph.steps[argument_step].input.len());
        match &self.description.list_input_slices(argument_step)[..] {
            [Slice { step, is_whole: true, .. }] => {
                bindings.set_value("$argument", format_vector_name(*step))
            }
            slices => {
                bindings.set_value("$argument", format!("inputs{argument_step}"));
                self.calls += &bindings.render(self.template, "declare argument");
                let mut offset = 0;
                for Slice { step, range, .. } in slices {
                    bindings.set_value("$vector", format_vector_name(*step));
                    bindings.set_value("$start", range.start);
                    bindings.set_value("$length", range.len());
                    bindings.set_value("$offset", offset);
                    self.calls += &bindings.render(self.template, "copy slice");
                    offset += range.len();
                }
            }
        }
        self.calls += &bindings.render(self.template, "call");
    }
}
