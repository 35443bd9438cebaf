//! The public functions that create a scatter plot and add nets, samples and labels to it.

use super::content::{
    MAX_COORDINATE, Overlay, Scatter, group_samples, has_linear_boundaries, is_resolvable, project_samples,
};
use crate::data::samples::Samples;
use crate::error::{Error, PlotError, Result, check_limit, check_shape};
use crate::model::Perceptron;
use crate::model_trait::Model;
use crate::plot::figure::Figure;

const DEFAULT_TITLE: &str = "Samples";

/// An animation with more steps is subsampled evenly.
const MAX_ANIMATION_STEPS: usize = 300;

/// The maximum input count of a net whose decision regions are drawn.
const MAX_REGION_INPUTS: usize = 10_000;

/// A net that [`plotpc`](Figure::plotpc) can draw: any [`Model`].
pub trait Classifier: Model {}

impl<M: Model> Classifier for M {}

/// Plots samples with up to three inputs, using a different marker for each target pattern. For one neuron,
/// the markers are a circle for class 0 and a plus for class 1.
///
/// # Errors
///
/// Returns an error if `p` has more than three rows or is not finite, `p` and `t` differ in column count, or
/// a target is not 0, 1 or −1.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let figure = newp::plot::plotpv(&dmatrix![0., 1.; 0., 1.], &dmatrix![0., 1.])?;
/// assert!(figure.class_names(&["off", "on"]).to_svg()?.contains("off"));
/// # Ok::<(), newp::Error>(())
/// ```
pub fn plotpv(p: &impl Samples, t: &impl Samples) -> Result<Figure<Scatter>> {
    let p = p.as_argument("p");
    let t = t.as_argument("t");
    let (input_count, sample_count) = p.shape();
    // If the column counts differ, `p` is probably transposed, which `Scatter::new` reports.
    if input_count > 3 && sample_count == t.shape().1 {
        return Err(PlotError::TooManyInputs { input_count }.into());
    }
    let axis_inputs = [0, 1, 2].map(|input| (input < input_count).then_some(input));
    Ok(Figure { title: DEFAULT_TITLE.to_owned(), content: Scatter::new(&p, &t, axis_inputs)? })
}

/// Plots two selected inputs of the samples, like [`plotpv`].
///
/// Nets are drawn with the other inputs fixed at their means, so a sample far from those means can appear on
/// the wrong side of a boundary.
///
/// # Errors
///
/// Returns the errors of [`plotpv`], except that `p` can have any number of rows, or an error if `inputs` are
/// not two distinct row indices of `p`.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = newp::rng(0).rand(5, 2);
/// assert!(newp::plot::plotpv_inputs(&p, &dmatrix![0., 1.], [4, 1])?.to_svg()?.contains("input 4"));
/// # Ok::<(), newp::Error>(())
/// ```
pub fn plotpv_inputs(p: &impl Samples, t: &impl Samples, inputs: [usize; 2]) -> Result<Figure<Scatter>> {
    let p = p.as_argument("p");
    let input_count = p.shape().0;
    let [x_input, y_input] = inputs;
    if x_input == y_input || x_input.max(y_input) >= input_count {
        return Err(PlotError::InvalidInputPair { inputs, input_count }.into());
    }
    let content = Scatter::new(&p, &t.as_argument("t"), [Some(x_input), Some(y_input), None])?;
    Ok(Figure { title: DEFAULT_TITLE.to_owned(), content })
}

impl Figure<Scatter> {
    /// Adds the decision boundaries of a net. Call it again to overlay another net.
    ///
    /// Each neuron is drawn as a line with an arrow to the side where it fires, or as a plane in 3D. A
    /// [`Cascade`](crate::Cascade), a `Compet` layer and a net with a robust scaler are drawn as shaded decision
    /// regions. The input names and class names of the net are used unless the figure already has them.
    ///
    /// # Errors
    ///
    /// Returns an error if the net and the samples differ in input count. For decision regions, returns an
    /// error if the figure is 3D, the net has more than 10,000 inputs, or its output count differs from the
    /// row count of the targets.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let p = dmatrix![1., 2.];
    /// let t = dmatrix![0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// net.train(&p, &t)?;
    /// assert!(newp::plot::plotpv(&p, &t)?.plotpc(&net)?.label("trained").to_svg()?.contains("trained"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn plotpc(mut self, net: &impl Classifier) -> Result<Self> {
        let scatter = &mut self.content;
        let model = net.as_model_ref();
        let output = model.output_layer();
        let input_count = net.inputs();
        if input_count != scatter.input_count() {
            return Err(
                PlotError::NetInputMismatch { expected: scatter.input_count(), actual: input_count }.into()
            );
        }
        for (label, input) in scatter.axis_labels.iter_mut().zip(scatter.axis_inputs) {
            *label = label.take().or_else(|| model.input_names().get(input?).cloned());
        }
        if scatter.class_names.is_empty() && output.neurons() == scatter.neuron_count {
            scatter.class_names.clone_from(&output.class_names);
        }
        if model.hidden_layer().is_none() && has_linear_boundaries(output) {
            let boundaries =
                scatter.project_boundaries(output)?.into_iter().map(|plane| vec![plane]).collect();
            return Ok(self.with_overlay(Overlay::Boundaries(boundaries)));
        }
        if scatter.is_3d() {
            return Err(PlotError::RegionsIn3d.into());
        }
        check_limit(
            "the input count of a net that is drawn as decision regions",
            input_count,
            MAX_REGION_INPUTS,
        )?;
        if output.neurons() != scatter.neuron_count {
            return Err(PlotError::NetOutputMismatch {
                expected: scatter.neuron_count,
                actual: output.neurons(),
            }
            .into());
        }
        Ok(self.with_overlay(Overlay::Regions(model.to_owned_model())))
    }

    /// Adds a looping animation in which the boundary of each neuron moves through the nets in `steps`.
    ///
    /// The animation uses CSS and no script. A viewer without animation shows the last step. More than 300
    /// steps are subsampled evenly.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`plotpc`](Self::plotpc), or an error if `steps` is empty, the nets differ in
    /// shape, the figure is 3D, or a net would be drawn as decision regions.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
    /// let t = dmatrix![0., 0., 0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// let mut steps = Vec::new();
    /// while net.adapt_sequence(&p, &t)?.e.amax() > 0.0 {
    ///     steps.push(net.clone()); // handle = plotpc(net.IW{1}, net.b{1}, handle); drawnow
    /// }
    /// assert!(newp::plot::plotpv(&p, &t)?.animate(&steps)?.to_svg()?.contains("@keyframes"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "drawnow")]
    pub fn animate(self, steps: &[Perceptron]) -> Result<Self> {
        let last = steps.last().ok_or(Error::Empty { name: "steps" })?;
        if self.content.is_3d() {
            return Err(PlotError::AnimationIn3d.into());
        }
        if !steps.iter().all(has_linear_boundaries) {
            return Err(PlotError::UnsupportedAnimation.into());
        }
        // `plotpc` validates the last net and copies its names. The animation replaces its overlay.
        let mut figure = self.plotpc(last)?;
        figure.content.overlays.pop();
        for net in steps {
            check_shape("the iw of a step", (net.neurons(), net.inputs()), (last.neurons(), last.inputs()))?;
        }
        let keyframe_count = steps.len().min(MAX_ANIMATION_STEPS);
        let mut boundaries = vec![Vec::new(); last.neurons()];
        for keyframe in 0..keyframe_count {
            let net = &steps[keyframe * (steps.len() - 1) / (keyframe_count - 1).max(1)];
            for (planes, plane) in boundaries.iter_mut().zip(figure.content.project_boundaries(net)?) {
                planes.push(plane);
            }
        }
        Ok(figure.with_overlay(Overlay::Boundaries(boundaries)))
    }

    /// Adds the samples `p` with the outputs `a` that a net computed for them. Each sample is drawn as the
    /// marker of its predicted class, inside a circle.
    ///
    /// # Errors
    ///
    /// Returns the errors of [`plotpv`], or an error if `p` or `a` differs in row count from the samples or
    /// targets of the figure.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let p = dmatrix![1., 2.];
    /// let t = dmatrix![0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// net.train(&p, &t)?;
    /// let test = dmatrix![0.5, 3.];
    /// let figure = newp::plot::plotpv(&p, &t)?.classified(&test, &net.sim(&test)?)?.label("test");
    /// assert!(figure.to_svg()?.contains("test: class 1"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn classified(self, p: &impl Samples, a: &impl Samples) -> Result<Self> {
        let p = p.as_argument("p");
        let a = a.as_argument("a");
        p.check_input_count(self.content.input_count())?;
        check_shape(a.name, a.shape(), (self.content.neuron_count, p.column_count()))?;
        let groups = group_samples(&p, &a, self.content.axis_inputs)?;
        Ok(self.with_overlay(Overlay::Classified(groups)))
    }

    /// Adds unlabeled samples, which are drawn as stars.
    ///
    /// # Errors
    ///
    /// Returns an error if `p` is not finite, or differs in row count from the samples of the figure.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let figure = newp::plot::plotpv(&dmatrix![0., 40.; 0., 50.], &dmatrix![0., 1.])?;
    /// let figure = figure.points(&dmatrix![0.7; 1.2])?.label("new").axis([-2.0, 2.0, -2.0, 2.0])?;
    /// assert!(figure.axis_labels("width", "height").to_svg()?.contains("new"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn points(self, p: &impl Samples) -> Result<Self> {
        let p = p.as_argument("p");
        p.check_input_count(self.content.input_count())?;
        let points = project_samples(&p, self.content.axis_inputs)?;
        Ok(self.with_overlay(Overlay::Points(points)))
    }

    /// Sets the legend label of the most recently added net or samples.
    #[doc(alias = "legend")]
    pub fn label(mut self, label: impl Into<String>) -> Self {
        if let Some((_, last_label)) = self.content.overlays.last_mut() {
            *last_label = label.into();
        }
        self
    }

    /// Sets the axis limits to `[x_min, x_max, y_min, y_max]`. The default is the padded range of the samples.
    ///
    /// # Errors
    ///
    /// Returns an error if a range is reversed, is too narrow to have distinct ticks, or has a limit that is
    /// NaN or above 10¹⁵⁰ in magnitude.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let figure = newp::plot::plotpv(&dmatrix![1., 2.], &dmatrix![0., 1.])?;
    /// assert!(figure.axis([0.0, 300.0, -1.0, 1.0])?.to_svg()?.contains("250"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn axis(mut self, limits: [f64; 4]) -> Result<Self> {
        let is_valid =
            |min: f64, max: f64| is_resolvable(min, max) && min.abs().max(max.abs()) <= MAX_COORDINATE;
        let [x_min, x_max, y_min, y_max] = limits;
        if !is_valid(x_min, x_max) || !is_valid(y_min, y_max) {
            return Err(PlotError::InvalidAxisLimits { limits }.into());
        }
        self.content.limits = Some(limits);
        Ok(self)
    }

    /// Sets the labels of the x and y axes.
    #[doc(alias = "xlabel", alias = "ylabel")]
    pub fn axis_labels(mut self, x: impl Into<String>, y: impl Into<String>) -> Self {
        self.content.axis_labels[0] = Some(x.into());
        self.content.axis_labels[1] = Some(y.into());
        self
    }

    /// Sets the label of the z axis, which only a 3D figure shows.
    pub fn zlabel(mut self, z: impl Into<String>) -> Self {
        self.content.axis_labels[2] = Some(z.into());
        self
    }

    /// Sets the class names in the legend. `names` has either one name for each class (two for a single
    /// neuron), or one for each target pattern that occurs, in binary order: 00, 01, 10, 11.
    pub fn class_names(mut self, names: &[impl AsRef<str>]) -> Self {
        self.content.class_names = names.iter().map(|name| name.as_ref().to_owned()).collect();
        self
    }

    fn with_overlay(mut self, overlay: Overlay) -> Self {
        self.content.overlays.push((overlay, String::new()));
        self
    }
}
