//! `scaler` and `set_scaler` for both models.

use super::cascade::Cascade;
use super::perceptron::Perceptron;
use crate::error::{Result, check_length};
use crate::toolbox::scaler::Scaler;

impl Perceptron {
    /// The scaler that every method applies to its samples, if there is one.
    #[doc(alias = "processFcns")]
    pub fn scaler(&self) -> Option<&Scaler> {
        self.scaler.as_ref()
    }

    /// Sets or removes the scaler. Every method that takes samples applies it, with the same bits as
    /// [`Scaler::apply`], and it is saved with the net. The weights apply to the scaled inputs. A different
    /// scaler resets the calibration.
    ///
    /// # Errors
    ///
    /// If the scaler has a different number of inputs than the net.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let p = dmatrix![100., 101.]; // without scaling, training takes 10,000 epochs
    /// let t = dmatrix![0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// net.set_scaler(Some(newp::mapminmax(&p)?))?;
    /// assert_eq!(net.train(&p, &t)?.epochs, 1);
    /// assert_eq!(net.sim(&p)?, t);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn set_scaler(&mut self, scaler: Option<Scaler>) -> Result<()> {
        if self.replace_scaler(scaler)? {
            self.parameters.metadata.temperature = None;
        }
        Ok(())
    }

    /// Sets the scaler. Returns whether it differs from the previous one.
    fn replace_scaler(&mut self, scaler: Option<Scaler>) -> Result<bool> {
        if let Some(scaler) = &scaler {
            check_length("scaler.ranges", scaler.ranges().len(), self.inputs())?;
        }
        Ok(std::mem::replace(&mut self.scaler, scaler) != self.scaler)
    }
}

impl Cascade {
    /// The scaler that every method applies to its samples before the hidden layer, if there is one.
    #[doc(alias = "processFcns")]
    pub fn scaler(&self) -> Option<&Scaler> {
        self.hidden.scaler()
    }

    /// Sets or removes the scaler in front of the hidden layer. See [`Perceptron::set_scaler`].
    ///
    /// # Errors
    ///
    /// If the scaler has a different number of inputs than the net.
    pub fn set_scaler(&mut self, scaler: Option<Scaler>) -> Result<()> {
        if self.hidden.replace_scaler(scaler)? {
            self.output.parameters.metadata.temperature = None;
        }
        Ok(())
    }
}
