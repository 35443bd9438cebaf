//! [`Cascade`]: a frozen random layer that feeds a trained layer.

use std::fmt;

use nalgebra::DMatrix;
use rand::Rng;

use super::perceptron::Perceptron;
use super::random_layer::draw_random_layer;
use crate::error::{Error, Result, check_shape};
use crate::memory;
use crate::toolbox::settings::TransferFcn;

/// A frozen layer of threshold neurons (random features) that feeds a trained [`Perceptron`]. It can learn
/// classes that are not linearly separable.
///
/// # Examples
///
/// ```
/// use newp::Cascade;
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
/// let xor = dmatrix![0., 1., 1., 0.];
/// let mut net = Cascade::new(&[[0.0, 1.0]; 2], 30, 1, &mut newp::rng(0))?;
/// net.train(&p, &xor)?;
/// assert_eq!(net.sim(&p)?, xor);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Cascade {
    /// The trained layer, with the training settings and the class names. It must keep an input
    /// for each hidden neuron.
    pub output: Perceptron,
    /// Empty, or a name for each input. They are saved with the net.
    pub input_names: Vec<String>,
    pub(crate) hidden: Perceptron,
}

impl Cascade {
    /// Creates a random layer of `hidden` neurons, followed by `outputs` neurons with zero weights.
    ///
    /// Each hidden neuron has nonzero weights on two random inputs. The weights are scaled by `ranges`, so the
    /// offsets and units of the inputs do not matter. Half of the neurons are hyperplanes with a random direction through
    /// a random point within the ranges. The others compare their two inputs, with weights (w, −w), through a point
    /// in the central fifth of each range. Constant inputs are not used.
    ///
    /// # Errors
    ///
    /// The same as [`Perceptron::new_p`], or if a range is not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Cascade::new(&[[0.0, 255.0]; 64], 500, 10, &mut newp::rng(0))?;
    /// assert_eq!((net.hidden().iw().shape(), net.output.iw().shape()), ((500, 64), (10, 500)));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn new<R: Rng + ?Sized>(
        ranges: &[[f64; 2]],
        hidden: usize,
        outputs: usize,
        rng: &mut R,
    ) -> Result<Self> {
        let hidden_layer = Perceptron::from_layer(ranges, draw_random_layer(ranges, hidden, rng)?.into())?;
        let output_ranges = memory::try_collect("ranges", std::iter::repeat_n([0.0, 1.0], hidden))?;
        Self::from_layers(hidden_layer, Perceptron::new_p(&output_ranges, outputs)?)
    }

    /// Combines a frozen `hidden` layer and a trainable `output` layer. The input names and the scaler of
    /// `hidden` become those of the cascade.
    ///
    /// # Errors
    ///
    /// If `output` does not have an input for each hidden neuron or has a scaler, or `hidden` is neither
    /// `Hardlim` nor `Hardlims`.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::{Cascade, Perceptron, init};
    ///
    /// let mut net1 = Perceptron::new_p(&[[0.0, 1.0]; 2], 3)?;
    /// net1.init(init::rands, init::rands, &mut newp::rng(0))?;
    /// let net = Cascade::from_layers(net1.clone(), Perceptron::new_p(&[[0.0, 1.0]; 3], 1)?)?;
    /// assert_eq!(net.hidden(), &net1);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn from_layers(mut hidden: Perceptron, mut output: Perceptron) -> Result<Self> {
        if !matches!(hidden.transfer_fcn, TransferFcn::Hardlim | TransferFcn::Hardlims) {
            return Err(Error::InvalidHiddenTransfer { name: format!("{:?}", hidden.transfer_fcn) });
        }
        hidden.check_settings()?;
        hidden.parameters.make_sparse_if_faster()?;
        output.parameters.enable_quantized_cache();
        let input_names = std::mem::take(&mut hidden.input_names);
        let cascade = Self { output, input_names, hidden };
        cascade.check_layers()?;
        Ok(cascade)
    }

    /// The frozen layer. If most of its weights are zero, it stores only the nonzero ones until
    /// [`iw`](Perceptron::iw) is called.
    pub fn hidden(&self) -> &Perceptron {
        &self.hidden
    }

    /// The number of inputs, R.
    #[inline]
    pub fn inputs(&self) -> usize {
        self.hidden.inputs()
    }

    /// The number of classes: one per output neuron, or two for a single output neuron.
    #[inline]
    pub fn classes(&self) -> usize {
        self.output.classes()
    }

    /// Converts class indices to targets for the output layer. See [`Perceptron::targets`].
    ///
    /// # Errors
    ///
    /// If a label is not less than [`classes`](Self::classes).
    pub fn targets(&self, labels: &[usize]) -> Result<DMatrix<f64>> {
        self.output.targets(labels)
    }

    /// Checks that `output` is compatible with the hidden layer. It is a public field, so it may have been replaced.
    #[inline]
    pub(super) fn check_layers(&self) -> Result<()> {
        check_shape(
            "output.iw",
            self.output.layer().shape(),
            (self.output.neurons(), self.hidden.neurons()),
        )?;
        if self.output.scaler.is_some() { Err(Error::ScalerOnOutputLayer) } else { Ok(()) }
    }
}

/// Prints the layer sizes, and then the output layer in the format of a [`Perceptron`].
impl fmt::Display for Cascade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hidden = &self.hidden;
        writeln!(
            f,
            "Cascade: {} input(s), {} frozen {} neuron(s), then",
            hidden.inputs(),
            hidden.neurons(),
            hidden.transfer_fcn
        )?;
        self.output.fmt(f)
    }
}
