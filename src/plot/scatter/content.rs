//! [`Scatter`], and the projection of samples and nets onto its axes.

use std::collections::BTreeMap;

use crate::data::argument::MatrixArgument;
use crate::data::targets;
use crate::error::{Error, PlotError, Result, check_not_empty};
use crate::memory;
use crate::model::{AnyModel, AsAnyModel, Perceptron};
use crate::plot::chart::Limits;
use crate::plot::plane::{Bounds, Plane, Point};
use crate::toolbox::settings::TransferFcn;

/// The maximum magnitude of a coordinate.
pub const MAX_COORDINATE: f64 = 1e150;

/// The index of the input on each axis, or `None` if the y or z axis is unused.
pub type AxisInputs = [Option<usize>; 3];

/// The ascending indices of the neurons whose target or output is 1.
pub type Pattern = Vec<usize>;

/// Points, grouped by the pattern of their targets or outputs.
pub type Groups = BTreeMap<Pattern, Vec<Point>>;

/// The content of a [`plotpv`](super::plotpv) figure.
#[derive(Clone, Debug)]
pub struct Scatter {
    pub(super) axis_inputs: AxisInputs,
    /// The mean of each input. Nets are evaluated with the inputs that have no axis fixed at their means.
    pub(super) input_means: Vec<f64>,
    /// The row count of the targets.
    pub(super) neuron_count: usize,
    pub(super) groups: Groups,
    pub(super) class_names: Vec<String>,
    pub(super) axis_labels: [Option<String>; 3],
    pub(super) limits: Option<Limits>,
    /// Each overlay with its legend label, which is empty by default.
    pub(super) overlays: Vec<(Overlay, String)>,
}

/// Content that is drawn in addition to the samples.
#[derive(Clone, Debug)]
pub enum Overlay {
    /// Samples without a class.
    Points(Vec<Point>),
    /// Samples with the outputs of a net.
    Classified(Groups),
    /// The boundary of each neuron at each animation step. A static boundary has one step.
    Boundaries(Vec<Vec<Plane>>),
    /// A copy of a model. It is evaluated at render time, because the axis limits can change until then.
    Regions(AnyModel),
}

impl Scatter {
    pub(super) fn new(p: &MatrixArgument, t: &MatrixArgument, axis_inputs: AxisInputs) -> Result<Self> {
        let (input_count, sample_count) = p.shape();
        let (neuron_count, target_count) = t.shape();
        if target_count != sample_count {
            return Err(Error::SampleTargetMismatch {
                argument: "p",
                p_shape: p.shape(),
                t_shape: t.shape(),
                input_count,
                neuron_count,
            });
        }
        check_not_empty("inputs", input_count)?;
        check_not_empty("samples", sample_count)?;
        check_not_empty("target rows", neuron_count)?;
        let groups = group_samples(p, t, axis_inputs)?;
        // A sparse matrix can have more rows than fit in memory.
        let mut input_means = memory::try_zeros::<f64>("inputs", input_count, 1)?;
        p.for_each_finite(|_, sample| {
            sample.entries().for_each(|(input, value)| input_means[input] += value / sample_count as f64)
        })?;
        Ok(Self {
            axis_inputs,
            input_means,
            neuron_count,
            groups,
            class_names: Vec::new(),
            axis_labels: [None, None, None],
            limits: None,
            overlays: Vec::new(),
        })
    }

    pub(super) fn input_count(&self) -> usize {
        self.input_means.len()
    }

    /// The number of classes. A single neuron distinguishes two.
    pub(super) fn class_count(&self) -> usize {
        self.neuron_count.max(2)
    }

    pub(super) fn is_3d(&self) -> bool {
        self.axis_inputs[2].is_some()
    }

    pub(super) fn format_axis_label(&self, axis: usize) -> String {
        let default_label = self.axis_inputs[axis].map(|input| format!("input {input}"));
        self.axis_labels[axis].clone().or(default_label).unwrap_or_default()
    }

    /// Returns the padded bounding box of all points. `limits`, if set, overrides its x and y ranges.
    pub(super) fn compute_bounds(&self) -> Bounds {
        let mut point_sets: Vec<_> = self.groups.values().collect();
        for (overlay, _) in &self.overlays {
            match overlay {
                Overlay::Points(points) => point_sets.push(points),
                Overlay::Classified(groups) => point_sets.extend(groups.values()),
                Overlay::Boundaries(_) | Overlay::Regions(_) => {}
            }
        }
        let [x, y, z] =
            [0, 1, 2].map(|axis| pad_range(point_sets.iter().copied().flatten().map(|point| point[axis])));
        self.limits.map_or([x, y, z], |[left, right, bottom, top]| [[left, right], [bottom, top], z])
    }

    /// Returns the decision boundary of each neuron. `net` must satisfy [`has_linear_boundaries`].
    pub(super) fn project_boundaries(&self, net: &Perceptron) -> Result<Vec<Plane>> {
        let project_neuron = |neuron| {
            let (weights, bias) = compose_scaler(net, neuron)?;
            let fixed_inputs = (0..weights.len()).filter(|&input| !self.axis_inputs.contains(&Some(input)));
            let b = fixed_inputs.map(|input| weights[input] * self.input_means[input]).sum::<f64>() + bias;
            Ok(Plane { w: self.axis_inputs.map(|input| input.map_or(0.0, |input| weights[input])), b })
        };
        (0..net.neurons()).map(project_neuron).collect()
    }
}

/// Returns the range of `values`, with a margin on each side.
pub fn pad_range(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    let min = values.clone().fold(f64::INFINITY, f64::min);
    let max = values.fold(f64::NEG_INFINITY, f64::max);
    let padding = if is_resolvable(min, max) { 0.15 * (max - min) } else { 1f64.max(0.1 * max.abs()) };
    [min - padding, max + padding]
}

/// Returns whether the range is wide enough for its tick labels to differ.
pub fn is_resolvable(min: f64, max: f64) -> bool {
    max - min > 1e-14f64.max(1e-9 * min.abs().max(max.abs()))
}

/// Returns whether each neuron has its own linear decision boundary. That is not the case under `Compet`, or
/// with a scaler that clips or is piecewise linear.
pub fn has_linear_boundaries(net: &Perceptron) -> bool {
    net.transfer_fcn != TransferFcn::Compet
        && net
            .as_model_ref()
            .scaling()
            .is_none_or(|scaling| scaling.functions().iter().all(|function| function.as_affine().is_some()))
}

/// Returns the weights and the bias of `neuron` in terms of unscaled inputs. If `net` has a scaler, it must be
/// affine: for z = gain · p + offset, w·z + b = (w · gain)·p + (w·offset + b).
fn compose_scaler(net: &Perceptron, neuron: usize) -> Result<(Vec<f64>, f64)> {
    let mut weights: Vec<f64> = net.iw().row(neuron).iter().copied().collect();
    let mut bias = net.b()[neuron];
    if let Some(scaling) = net.as_model_ref().scaling() {
        let mut weighted_offset = 0.0;
        for (weight, function) in weights.iter_mut().zip(scaling.functions()) {
            weighted_offset += *weight * function.apply(0.0);
            // Adding 0.0 converts −0.0 to 0.0, as for stored weights.
            *weight = *weight * function.first_segment.gain + 0.0;
        }
        bias += weighted_offset;
    }
    if bias.is_finite() && weights.iter().all(|weight| weight.is_finite()) {
        Ok((weights, bias))
    } else {
        Err(Error::Overflow { column: None })
    }
}

/// Projects the samples onto the axes, and groups them by their columns of `t`.
pub fn group_samples(p: &MatrixArgument, t: &MatrixArgument, axis_inputs: AxisInputs) -> Result<Groups> {
    let (targets, _) = targets::pack_binary_targets(t)?;
    let mut groups = Groups::new();
    for (column, point) in project_samples(p, axis_inputs)?.into_iter().enumerate() {
        let pattern = (0..t.shape().0).filter(|&neuron| targets.get(neuron, column)).collect();
        groups.entry(pattern).or_default().push(point);
    }
    Ok(groups)
}

/// Returns the coordinates of each sample on the axes.
pub fn project_samples(p: &MatrixArgument, axis_inputs: AxisInputs) -> Result<Vec<Point>> {
    let mut points: Vec<Point> = Vec::new();
    p.for_each_finite(|_, sample| {
        points.push(axis_inputs.map(|input| {
            sample.entries().find(|&(row, _)| Some(row) == input).map_or(0.0, |(_, value)| value)
        }));
    })?;
    match points.iter().position(|point| point.iter().any(|value| value.abs() > MAX_COORDINATE)) {
        Some(column) => Err(PlotError::CoordinateTooLarge { column, limit: MAX_COORDINATE }.into()),
        None => Ok(points),
    }
}
