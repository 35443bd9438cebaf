//! [`Network`]: inference with a feed-forward net that MATLAB saved.

use std::fmt;

use nalgebra::DMatrix;

use super::display::MAX_DISPLAYED;
use crate::data::argument::{check_finite, check_sample_shape};
use crate::data::samples::{Element, OneSample, Samples};
use crate::error::{Error, Result, check_length};
use crate::kernel::{Graph, Overflow, OverflowAt, Sample, Value};
use crate::memory;

/// A feed-forward net that MATLAB saved, such as a `patternnet`, `fitnet`, `feedforwardnet`, `cascadeforwardnet`
/// or `newff`. It is for inference only.
///
/// It takes raw inputs and returns outputs in the units of the targets, because it applies the net's own input
/// and output processing. A sample is the values of all input ports, concatenated, and so is its output.
///
/// | part | supported |
/// | --- | --- |
/// | topology | any number of layers, input ports and outputs, with skip connections but no delays or feedback |
/// | transfer functions | `tansig`, `logsig`, `purelin`, `softmax`, `hardlim`, `hardlims`, `compet`, `satlin`, `satlins`, `poslin`, `elliotsig` |
/// | processing, on inputs and outputs | `mapminmax`, `mapstd`, `removeconstantrows`, `fixunknowns` |
///
/// Results agree with MATLAB's up to rounding error, and are bit-identical on every CPU.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let net = newp::Network::load("examples/data/patternnet.mat")?;
/// println!("{net}");
/// let p = dmatrix![5.1, 6.7; 3.5, 3.0; 1.4, 5.2; 0.2, 2.3];
/// assert!(net.sim(&p)?[(0, 0)] > 0.9);
/// assert_eq!(net.classify(&p)?, [0, 2]);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(
    alias = "patternnet",
    alias = "fitnet",
    alias = "feedforwardnet",
    alias = "cascadeforwardnet",
    alias = "newff"
)]
pub struct Network {
    pub(crate) graph: Graph<'static>,
    /// If the net has one output, the lowest output of class 1.
    pub(crate) class_threshold: f64,
    /// If the net has one output, the targets of classes 0 and 1.
    pub(crate) target_range: [f64; 2],
    pub(crate) summary: Summary,
}

/// The structure of the saved net, for `Display`. Indices count from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub name: String,
    /// Whether the net has the scaler of a `Perceptron` or a `Cascade`.
    pub has_scaler: bool,
    pub inputs: Vec<PortSummary>,
    pub layers: Vec<LayerSummary>,
    pub outputs: Vec<PortSummary>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PortSummary {
    /// The index of an input port, or of an output's layer.
    pub index: usize,
    pub size: usize,
    pub process_names: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LayerSummary {
    pub neuron_count: usize,
    pub transfer_name: String,
    pub has_bias: bool,
    pub input_sources: Vec<usize>,
    pub layer_sources: Vec<usize>,
}

impl Network {
    /// The number of values in a sample, R: the total size of the input ports, before processing.
    #[inline]
    pub fn inputs(&self) -> usize {
        self.graph.input_count
    }

    /// The number of outputs for a sample, S.
    #[inline]
    pub fn outputs(&self) -> usize {
        self.graph.output_range().len()
    }

    /// The number of classes: one per output, or two for a single output.
    pub fn classes(&self) -> usize {
        self.outputs().max(2)
    }

    /// Computes the outputs for each sample, as an S × Q matrix.
    ///
    /// NaN means "unknown" in the rows that the net's `fixunknowns` handles, both in `p` and in the result.
    ///
    /// # Errors
    ///
    /// If `p` does not have R rows, any other value of `p` is not finite, or the arithmetic overflows.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Network::load("examples/data/patternnet.mat")?;
    /// assert_eq!(net.sim(&newp::rng(0).rand(4, 100))?.shape(), (3, 100));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "predict")]
    pub fn sim(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        let p = p.as_argument("p");
        p.check_input_count(self.inputs())?;
        let mut outputs = memory::try_zero_matrix("outputs", self.outputs(), p.column_count())?;
        self.graph.evaluate_batch(p.matrix(), outputs.as_mut_slice()).map_err(|OverflowAt(column)| {
            let invalid_input =
                self.find_invalid_input(p.name, column, p.matrix().reader().read_sample(column));
            invalid_input.unwrap_or(Error::Overflow { column: Some(column) })
        })?;
        Ok(outputs)
    }

    /// Writes the S outputs for one dense or [sparse](OneSample) sample to `a`, with the same bits as
    /// [`sim`](Self::sim).
    ///
    /// It does not allocate, with one exception. If the inputs, processed values and neurons number more than
    /// 4096 in total, the first call on each thread allocates a buffer that later calls reuse.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if `a` does not have S elements.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Network::load("examples/data/patternnet.mat")?;
    /// let mut a = [0.0; 3];
    /// net.sim_one(&[5.1, 3.5, 1.4, 0.2], &mut a)?;
    /// assert!(a[0] > 0.9);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn sim_one<T: Element>(&self, x: impl OneSample<T>, a: &mut [f64]) -> Result<()> {
        check_length("a", a.len(), self.outputs())?;
        self.evaluate_sample(x.as_sample(), |outputs| a.copy_from_slice(outputs))
    }

    /// Predicts the class of each sample: the index of the highest output, or the first on a tie.
    ///
    /// A net with one output predicts 1 if that output is at least the midpoint of its saved range, which is 0.5 for
    /// targets of 0 and 1. If the file has no finite range, the threshold is 0 for a transfer function from −1
    /// to 1, and 0.5 for any other.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if an output is unknown.
    #[doc(alias = "vec2ind")]
    pub fn classify(&self, p: &impl Samples) -> Result<Vec<usize>> {
        let outputs = self.sim(p)?;
        let columns = outputs.as_slice().chunks(self.outputs()).enumerate();
        columns.map(|(column, outputs)| self.select_class(column, outputs)).collect()
    }

    /// Predicts the class of one sample. It allocates no more than [`sim_one`](Self::sim_one).
    ///
    /// # Errors
    ///
    /// The same as [`classify`](Self::classify).
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Network::load("examples/data/patternnet.mat")?;
    /// assert_eq!(net.classify_one(&[6.7, 3.0, 5.2, 2.3])?, 2);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn classify_one<T: Element>(&self, x: impl OneSample<T>) -> Result<usize> {
        self.evaluate_sample(x.as_sample(), |outputs| self.select_class(0, outputs))?
    }

    fn evaluate_sample<T: Value, Output>(
        &self,
        x: Sample<T>,
        consume: impl FnOnce(&[f64]) -> Output,
    ) -> Result<Output> {
        check_sample_shape(x, self.inputs())?;
        let result = self.graph.evaluate_sample(x, consume);
        result.map_err(|Overflow| self.find_invalid_input("x", 0, x).unwrap_or(Overflow.into()))
    }

    #[cold]
    fn find_invalid_input<T: Value>(
        &self,
        argument: &'static str,
        column: usize,
        x: Sample<T>,
    ) -> Option<Error> {
        let (row, value) = x.entries().find(|&(row, value)| !self.graph.accepts_input(row, value))?;
        Some(Error::NotFinite { argument, row, column, value })
    }

    fn select_class(&self, column: usize, outputs: &[f64]) -> Result<usize> {
        check_finite("the output", column, Sample::dense(outputs))?;
        Ok(match outputs {
            [output] => usize::from(*output >= self.class_threshold),
            _ => {
                (1..outputs.len()).fold(0, |best, row| if outputs[row] > outputs[best] { row } else { best })
            }
        })
    }
}

/// Prints the inputs, layers and outputs with their connections, as the toolbox's `view` draws them. Subscripts
/// count from 1, as in the saved net.
impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { name, has_scaler, inputs, layers, outputs } = &self.summary;
        let name = if name.is_empty() { String::new() } else { format!(" {name:?}") };
        write!(
            f,
            "Network{name}: {} input(s), {} layer(s), {} output(s)",
            self.inputs(),
            layers.len(),
            self.outputs()
        )?;
        let format_input = |port: &PortSummary| {
            let names = port.process_names.iter().map(String::as_str).chain(has_scaler.then_some("scaler"));
            let steps: String = names.flat_map(|name| [" → ", name]).collect();
            format!("inputs{{{}}}: {} value(s){steps}", port.index + 1, port.size)
        };
        let format_layer = |(index, layer): (usize, &LayerSummary)| {
            let LayerSummary { neuron_count, transfer_name, has_bias, input_sources, layer_sources } = layer;
            let ports = input_sources.iter().map(|source| format!("inputs{{{}}}", source + 1));
            let sources = ports.chain(layer_sources.iter().map(|source| format!("layers{{{}}}", source + 1)));
            let bias = if *has_bias { "" } else { " without biases" };
            let sources = join_truncated(sources, ", ");
            format!("layers{{{}}}: {sources} → {neuron_count} {transfer_name} neuron(s){bias}", index + 1)
        };
        let format_output = |port: &PortSummary| {
            let steps: String =
                port.process_names.iter().rev().flat_map(|name| [" → reverse ", name]).collect();
            format!("outputs{{{0}}}: layers{{{0}}}{steps} → {1} value(s)", port.index + 1, port.size)
        };
        let separator = "\n  ";
        let sections = [
            join_truncated(inputs.iter().map(format_input), separator),
            join_truncated(layers.iter().enumerate().map(format_layer), separator),
            join_truncated(outputs.iter().map(format_output), separator),
        ];
        sections.iter().try_for_each(|section| write!(f, "{separator}{section}"))
    }
}

/// Joins up to [`MAX_DISPLAYED`] items, and the number of omitted ones.
fn join_truncated(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut displayed: Vec<_> = items.by_ref().take(MAX_DISPLAYED).collect();
    if let omitted_count @ 1.. = items.count() {
        displayed.push(format!("… {omitted_count} more"));
    }
    displayed.join(separator)
}
