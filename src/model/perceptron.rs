//! [`Perceptron`]: construction, weights and settings.

use nalgebra::{DMatrix, DMatrixView};
use rand::Rng;

use super::parameters::Parameters;
use crate::data::argument::MatrixArgument;
use crate::data::labels::labels_to_targets;
use crate::data::ranges::minmax;
use crate::data::samples::{Samples, sealed::Samples as _};
use crate::error::{
    Error, RangeConstraint, Result, check_length, check_not_empty, check_ranges, check_shape,
};
use crate::kernel::{Layer, Transfer, Weights};
use crate::memory;
use crate::toolbox::scaler::Scaler;
use crate::toolbox::settings::{LearnFcn, PerformFcn, TrainFcn, TransferFcn};
use crate::toolbox::train_param::TrainParam;

/// One layer of neurons: a = hardlim(W·p + b), or another [`TransferFcn`] of it.
///
/// With R inputs, S neurons and Q samples, `p` is R × Q and `t` is S × Q: samples are columns.
/// Settings are public fields, and are checked by the call that uses them.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
/// use newp::{Perceptron, Stop};
///
/// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
/// let t = dmatrix![0., 0., 0., 1.];
/// let mut net = Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
/// net.train_param.epochs = 20;
/// assert_eq!(net.train(&p, &t)?.stop, Stop::GoalMet);
/// assert_eq!(net.sim(&p)?, t);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Perceptron {
    /// How net inputs become outputs.
    pub transfer_fcn: TransferFcn,
    /// How errors change the weights.
    pub learn_fcn: LearnFcn,
    /// How errors change the biases.
    pub bias_learn_fcn: LearnFcn,
    /// The order in which training presents the samples.
    pub train_fcn: TrainFcn,
    /// The performance function, which summarizes the errors.
    pub perform_fcn: PerformFcn,
    /// When training stops, and which weights it keeps.
    pub train_param: TrainParam,
    /// Empty, or a name for each input. They are saved with the net.
    pub input_names: Vec<String>,
    /// Empty, or a name for each of [`classes`](Self::classes). They are saved with the net.
    pub class_names: Vec<String>,
    ranges: Vec<[f64; 2]>,
    pub(crate) scaler: Option<Scaler>,
    pub(crate) parameters: Parameters,
    /// The number of epochs that `Trainr` has shuffled, which is the index of its next permutation.
    pub(crate) shuffled_epochs: u64,
}

impl Perceptron {
    /// Creates a net with zero weights and the toolbox's default settings.
    ///
    /// `ranges` has the `[min, max]` of each input. It determines the number of inputs, and is used by
    /// range-based initialization. Samples are never scaled or clipped to it.
    ///
    /// # Errors
    ///
    /// If there are no inputs or no neurons, a range is reversed or NaN, or there would be more
    /// than 2²⁸ weights and biases.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0], [-2.0, 2.0]], 3)?;
    /// assert_eq!(net.iw().shape(), (3, 2));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "newp", alias = "perceptron")]
    pub fn new_p(ranges: &[[f64; 2]], neurons: usize) -> Result<Self> {
        Self::check_dimensions(ranges, neurons)?;
        Self::from_layer(ranges, Layer::Dense(Weights::try_zeros(neurons, ranges.len())?))
    }

    /// Checks the arguments of [`new_p`](Self::new_p).
    pub(super) fn check_dimensions(ranges: &[[f64; 2]], neurons: usize) -> Result<()> {
        check_not_empty("inputs", ranges.len())?;
        check_not_empty("neurons", neurons)?;
        check_ranges(ranges, RangeConstraint::Ordered)?;
        Weights::check_size(neurons, ranges.len())
    }

    /// Creates a net with default settings from `layer`, which has one input per range.
    pub(crate) fn from_layer(ranges: &[[f64; 2]], layer: Layer) -> Result<Self> {
        Self::check_dimensions(ranges, layer.neuron_count())?;
        Ok(Self {
            transfer_fcn: TransferFcn::default(),
            learn_fcn: LearnFcn::default(),
            bias_learn_fcn: LearnFcn::default(),
            train_fcn: TrainFcn::default(),
            perform_fcn: PerformFcn::default(),
            train_param: TrainParam::default(),
            input_names: Vec::new(),
            class_names: Vec::new(),
            ranges: memory::try_collect("ranges", ranges.iter().copied())?,
            scaler: None,
            parameters: Parameters::new(layer),
            shuffled_epochs: 0,
        })
    }

    /// The toolbox's `newp(P, T)`: the ranges of `p`, and a neuron for each row of `t`.
    ///
    /// # Errors
    ///
    /// The same as [`minmax`] and [`new_p`](Self::new_p).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let net = newp::Perceptron::from_data(&dmatrix![3., 5., 4.], &dmatrix![0., 1., 1.])?;
    /// assert_eq!(net.ranges(), [[3.0, 5.0]]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "configure")]
    pub fn from_data(p: &impl Samples, t: &impl Samples) -> Result<Self> {
        let ranges = minmax(p)?;
        let p = p.as_argument("p");
        let t = t.as_argument("t");
        Self::new_p(&ranges, t.row_count()).map_err(|error| match error {
            // Samples in rows imply a huge net, but the orientation is the real cause.
            Error::TooLarge { .. }
                if p.row_count() == t.row_count() && p.column_count() != t.column_count() =>
            {
                Error::SampleTargetMismatch {
                    argument: "p",
                    p_shape: p.shape(),
                    t_shape: t.shape(),
                    input_count: p.column_count(),
                    neuron_count: t.column_count(),
                }
            }
            error => error,
        })
    }

    /// Creates a net from weights `iw` (S × R) and biases `b` (S × 1). Its ranges are unbounded.
    ///
    /// # Errors
    ///
    /// If the shapes do not match, or a value is not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::approx::assert_relative_eq;
    /// use newp::{LearnFcn, Perceptron, str2num};
    ///
    /// let mut net = Perceptron::new_p(&[[0.0, 9.0]; 2], 1)?.with_learn_fcn(LearnFcn::Learnpn);
    /// net.adapt(&str2num("[1; 2]")?, &str2num("0")?)?;
    /// let printed = Perceptron::from_weights(&str2num("-0.4082 -0.8165")?, &str2num("-0.7071")?)?;
    /// assert_relative_eq!(net, printed, epsilon = 5e-5); // MATLAB prints four decimals
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn from_weights(iw: &impl Samples, b: &impl Samples) -> Result<Self> {
        let (neuron_count, input_count) = iw.as_argument("iw").shape();
        Weights::check_size(neuron_count.max(1), input_count)?;
        let ranges = std::iter::repeat_n([f64::NEG_INFINITY, f64::INFINITY], input_count);
        let mut net = Self::new_p(&memory::try_collect("ranges", ranges)?, neuron_count)?;
        net.set_iw(iw)?;
        net.set_b(b)?;
        Ok(net)
    }

    /// Sets the learning function of both weights and biases, as `newp`'s last argument does.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::{LearnFcn, Perceptron};
    ///
    /// let net = Perceptron::new_p(&[[0.0, 1.0]], 1)?.with_learn_fcn(LearnFcn::Learnpn);
    /// assert_eq!(net.bias_learn_fcn, LearnFcn::Learnpn);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[must_use]
    pub fn with_learn_fcn(self, learn_fcn: LearnFcn) -> Self {
        Self { learn_fcn, bias_learn_fcn: learn_fcn, ..self }
    }

    /// Draws new weights and biases with functions from [`init`](crate::init), or closures.
    /// The biases are drawn first, as in the toolbox.
    ///
    /// # Errors
    ///
    /// If a function returns the wrong shape, or a value that is not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::{Perceptron, init};
    ///
    /// let mut net = Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// net.init(init::rands, init::rands, &mut newp::rng(0))?;
    /// assert_eq!(net.b()[0], 0.6294473727863579);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "initFcn")]
    pub fn init<R: Rng + ?Sized>(
        &mut self,
        weights: impl FnOnce(usize, &[[f64; 2]], &mut R) -> DMatrix<f64>,
        biases: impl FnOnce(usize, &[[f64; 2]], &mut R) -> DMatrix<f64>,
        rng: &mut R,
    ) -> Result<()> {
        // The init functions abort if their allocation fails, so test that size first.
        drop(memory::try_zeros::<f64>("weights", self.neurons(), self.inputs() + 1)?);
        let b = biases(self.neurons(), &[[1.0, 1.0]], rng);
        let iw = weights(self.neurons(), &self.ranges, rng);
        check_weights(&b.as_argument("b"), (self.neurons(), 1))?;
        self.set_iw(&iw).map_err(|error| match error {
            Error::NotFinite { column, .. } if !self.ranges[column].iter().all(|bound| bound.is_finite()) => {
                let [min, max] = self.ranges[column];
                Error::InvalidRange { input: column, min, max, constraint: RangeConstraint::Finite }
            }
            error => error,
        })?;
        self.shuffled_epochs = 0;
        self.set_b(&b)
    }

    /// The number of inputs, R.
    #[inline]
    pub fn inputs(&self) -> usize {
        self.layer().input_count()
    }

    /// The number of neurons, S.
    #[inline]
    pub fn neurons(&self) -> usize {
        self.layer().neuron_count()
    }

    /// The number of classes: one per neuron, or two for a single neuron.
    #[inline]
    pub fn classes(&self) -> usize {
        self.neurons().max(2)
    }

    /// Converts class indices to targets for this net: the inverse of [`classify`](Self::classify). The neuron of
    /// the class has target 1. The others have 0, or −1 for `Hardlims`, `Tansig` and `Purelin`.
    ///
    /// # Errors
    ///
    /// If a label is not less than [`classes`](Self::classes).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]], 1)?;
    /// net.transfer_fcn = newp::TransferFcn::Hardlims;
    /// assert_eq!(net.targets(&[0, 1, 0])?, dmatrix![-1., 1., -1.]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn targets(&self, labels: &[usize]) -> Result<DMatrix<f64>> {
        labels_to_targets(labels, self.neurons(), self.transfer_fcn.low())
    }

    /// The input ranges that were passed to [`new_p`](Self::new_p).
    pub fn ranges(&self) -> &[[f64; 2]] {
        &self.ranges
    }

    /// The weights, S × R. If the net has a scaler, they apply to the scaled inputs. Call `into_owned()` for a `DMatrix`.
    ///
    /// For a sparse hidden layer, the first call allocates the dense matrix.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 3)?;
    /// assert_eq!(net.iw().into_owned(), newp::nalgebra::DMatrix::zeros(3, 2));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "IW", alias = "weights")]
    pub fn iw(&self) -> DMatrixView<'_, f64> {
        // nalgebra's products read out of bounds unless a view's columns are contiguous.
        DMatrixView::from_slice(self.weights().as_slice(), self.neurons(), self.inputs())
    }

    /// The biases, S × 1.
    #[doc(alias = "biases")]
    pub fn b(&self) -> DMatrixView<'_, f64> {
        DMatrixView::from_slice(self.layer().biases(), self.neurons(), 1)
    }

    /// Sets the weights.
    ///
    /// # Errors
    ///
    /// If `iw` is not S × R, or not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// net.set_iw(&dmatrix![1., -1.])?;
    /// assert_eq!(net.iw(), dmatrix![1., -1.]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn set_iw(&mut self, iw: &impl Samples) -> Result<()> {
        let iw = iw.as_argument("iw");
        check_weights(&iw, (self.neurons(), self.inputs()))?;
        let mut reader = iw.matrix().reader();
        self.parameters.modify_weights(|weights| {
            for input in 0..weights.input_count {
                for (neuron, &weight) in reader.read_with_zeros(input).iter().enumerate() {
                    weights.set_weight(neuron, input, weight);
                }
            }
        });
        Ok(())
    }

    /// Sets the biases.
    ///
    /// # Errors
    ///
    /// If `b` is not S × 1, or not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]], 2)?;
    /// net.set_b(&dmatrix![0.5; -3.])?;
    /// assert_eq!(net.b()[1], -3.0);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn set_b(&mut self, b: &impl Samples) -> Result<()> {
        let b = b.as_argument("b");
        check_shape(b.name, b.shape(), (self.neurons(), 1))?;
        let biases = b.to_dense()?;
        self.parameters.modify_weights(|weights| {
            biases.iter().enumerate().for_each(|(neuron, &bias)| weights.set_bias(neuron, bias));
        });
        Ok(())
    }

    /// Evaluates `perform_fcn` on the errors `t − a`.
    ///
    /// # Errors
    ///
    /// If `t` and `a` differ in shape, are empty, or are not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]], 1)?;
    /// assert_eq!(net.perform(&dmatrix![0., 1.], &dmatrix![1., 1.])?, 0.5);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn perform(&self, t: &impl Samples, a: &impl Samples) -> Result<f64> {
        let t = t.as_argument("t");
        let a = a.as_argument("a");
        check_shape(a.name, a.shape(), t.shape())?;
        check_not_empty("targets", t.row_count().min(t.column_count()))?;
        self.perform_fcn.evaluate(&(t.to_dense()? - a.to_dense()?).as_argument("t - a"))
    }

    #[inline]
    pub(crate) fn layer(&self) -> &Layer {
        self.parameters.layer()
    }

    /// The dense weights. A sparse layer creates them on first use.
    #[inline]
    pub(crate) fn weights(&self) -> &Weights {
        self.layer().weights()
    }

    pub(crate) fn temperature(&self) -> Result<f64> {
        self.parameters.metadata.temperature.ok_or(Error::NotCalibrated)
    }

    /// The kernel's form of `transfer_fcn`, after [`Self::check_transfer_fcn`].
    #[inline]
    pub(crate) fn transfer(&self) -> Result<Transfer> {
        self.check_transfer_fcn()?;
        Ok(self.transfer_fcn.to_transfer())
    }

    #[inline]
    pub(super) fn check_transfer_fcn(&self) -> Result<()> {
        if self.transfer_fcn == TransferFcn::Compet && self.neurons() == 1 {
            Err(Error::CompetWithOneNeuron)
        } else {
            Ok(())
        }
    }

    pub(crate) fn check_class_names(&self) -> Result<()> {
        check_names("class_names", &self.class_names, self.classes())
    }

    /// Checks every public field.
    pub(crate) fn check_settings(&self) -> Result<()> {
        self.check_transfer_fcn()?;
        check_names("input_names", &self.input_names, self.inputs())?;
        self.check_class_names()?;
        if self.train_param.margin.is_some() && self.transfer_fcn.is_smooth() {
            return Err(Error::MarginWithSmoothTransfer);
        }
        self.train_param.validate(self.train_fcn)
    }
}

/// Checks that `names` is empty or has `expected_count` elements.
pub fn check_names(argument: &'static str, names: &[String], expected_count: usize) -> Result<()> {
    if names.is_empty() { Ok(()) } else { check_length(argument, names.len(), expected_count) }
}

fn check_weights(weights: &MatrixArgument, expected_shape: (usize, usize)) -> Result<()> {
    check_shape(weights.name, weights.shape(), expected_shape)?;
    weights.check_finite()
}
