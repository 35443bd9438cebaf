//! [`PlotError`].

/// The reason that a figure cannot be drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlotError {
    /// The file name has the extension of a format other than SVG.
    #[error("cannot save a figure as .{extension}: figures are SVG, so end the file name with .svg")]
    #[non_exhaustive]
    UnsupportedExtension {
        /// The extension, without its dot.
        extension: String,
    },

    /// The samples passed to `plotpv` have more than three inputs.
    #[error(
        "p has {input_count} inputs, but a figure has at most 3 axes: select two inputs with plotpv_inputs"
    )]
    #[non_exhaustive]
    TooManyInputs {
        /// The row count of the samples.
        input_count: usize,
    },

    /// The indices passed to `plotpv_inputs` are equal or out of range.
    #[error("inputs is {inputs:?}, but must be two distinct indices in 0..{input_count}")]
    #[non_exhaustive]
    InvalidInputPair {
        /// The two indices.
        inputs: [usize; 2],
        /// The row count of the samples.
        input_count: usize,
    },

    /// A coordinate of a sample is too large to draw.
    #[error("column {column} (from 0) has a coordinate of magnitude above {limit:e}: scale the inputs down")]
    #[non_exhaustive]
    CoordinateTooLarge {
        /// The index of the sample.
        column: usize,
        /// The maximum magnitude.
        limit: f64,
    },

    /// A range passed to `axis` is reversed, too narrow or too large.
    #[error(
        "limits is {limits:?}, but must be a finite [x_min, x_max, y_min, y_max] with each minimum distinguishably \
         less than its maximum"
    )]
    #[non_exhaustive]
    InvalidAxisLimits {
        /// The invalid limits.
        limits: [f64; 4],
    },

    /// The input count of the net differs from that of the plotted samples.
    #[error("the net has {actual} input(s), but the plotted samples have {expected}")]
    #[non_exhaustive]
    NetInputMismatch {
        /// The row count of the samples.
        expected: usize,
        /// The input count of the net.
        actual: usize,
    },

    /// The net is drawn as decision regions, and its output count differs from that of the plotted targets.
    #[error("the net has {actual} output(s), but the plotted targets have {expected} row(s)")]
    #[non_exhaustive]
    NetOutputMismatch {
        /// The row count of the targets.
        expected: usize,
        /// The output neuron count of the net.
        actual: usize,
    },

    /// The net is drawn as decision regions, but the figure has three axes.
    #[error(
        "this net is drawn as decision regions, which require a 2D figure: select two inputs with plotpv_inputs"
    )]
    RegionsIn3d,

    /// An animation was added to a figure with three axes.
    #[error("animate requires a 2D figure, but the samples have three inputs: select two with plotpv_inputs")]
    AnimationIn3d,

    /// An animation step has no linear decision boundary for each neuron.
    #[error("animate requires a linear boundary for each neuron: no step may use Compet or a robust scaler")]
    UnsupportedAnimation,

    /// The samples passed to `plotfit` do not have exactly one input.
    #[error("p is {} × {}, but plotfit requires one input: a row with one column per sample", shape.0, shape.1)]
    #[non_exhaustive]
    FitInputCount {
        /// The shape of the samples.
        shape: (usize, usize),
    },

    /// The number of class names equals neither the class count nor the number of distinct target patterns.
    #[error(
        "class_names has {name_count} element(s), but must have one for each of the {class_count} classes or of \
         the {pattern_count} target patterns"
    )]
    #[non_exhaustive]
    ClassNameCountMismatch {
        /// The number of names.
        name_count: usize,
        /// The number of classes.
        class_count: usize,
        /// The number of distinct target columns.
        pattern_count: usize,
    },

    /// A confusion matrix has too many classes to draw.
    #[error(
        "the confusion matrix has {class_count} classes, but a figure shows at most {limit}: print it instead"
    )]
    #[non_exhaustive]
    TooManyClasses {
        /// The number of classes.
        class_count: usize,
        /// The maximum number of classes.
        limit: usize,
    },

    /// The number of values in an image differs from `height * width`.
    #[error("each image has {value_count} values, but height × width is {height} × {width}")]
    #[non_exhaustive]
    ImageShapeMismatch {
        /// The number of values in each image.
        value_count: usize,
        /// The requested height, in pixels.
        height: usize,
        /// The requested width, in pixels.
        width: usize,
    },

    /// The images have too many pixels in total.
    #[error(
        "{image_count} images of {pixels_per_image} pixels exceed the limit of {limit} pixels: select fewer columns"
    )]
    #[non_exhaustive]
    TooManyPixels {
        /// The number of images.
        image_count: usize,
        /// The number of pixels in each image.
        pixels_per_image: usize,
        /// The maximum total number of pixels.
        limit: usize,
    },

    /// The SVG backend failed.
    #[error("cannot draw the figure: {cause}")]
    #[non_exhaustive]
    Backend {
        /// The error from the backend.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}
