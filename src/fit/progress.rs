//! Progress reporting and cancellation.

use std::ops::ControlFlow;

use crate::error::{Error, Result};

/// The optional callback of `Fit::on_progress`.
#[derive(Default)]
pub struct Progress<'a> {
    pub callback: Option<Box<dyn FnMut(f64) -> ControlFlow<()> + 'a>>,
    /// The part of the whole job that the current fit is.
    pub range: [f64; 2],
}

impl Progress<'_> {
    /// Reports the completed `fraction` of the work. Fails if the callback cancels the fit.
    pub fn report(&mut self, fraction: f64) -> Result<()> {
        let [start, end] = self.range;
        match self
            .callback
            .as_mut()
            .map(|callback| callback((end - (end - start) * (1.0 - fraction)).max(start)))
        {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            Some(ControlFlow::Continue(())) | None => Ok(()),
        }
    }
}
