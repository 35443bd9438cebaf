//! [`ScaledSample`]: one sample with a scaling that is applied on access.

use crate::kernel::storage::{Sample, Scaling, Value};

#[derive(Clone, Copy)]
pub struct ScaledSample<'a, T> {
    pub raw: Sample<'a, T>,
    pub scaling: Option<&'a Scaling>,
}

impl<'a, T: Value> ScaledSample<'a, T> {
    #[inline(always)]
    fn scale_value(&self, input: usize, value: f64) -> f64 {
        self.scaling.map_or(value, |scaling| scaling.functions()[input].apply(value))
    }

    /// The raw values, if the sample is dense and there is no scaling.
    #[inline(always)]
    pub(super) fn as_plain_slice(&self) -> Option<&'a [T]> {
        (self.raw.indices.is_none() && self.scaling.is_none()).then_some(self.raw.values)
    }

    /// The scaled value of `input`, which may be an implicit zero.
    #[inline(always)]
    pub(super) fn read_input(&self, input: usize) -> f64 {
        let position = self.raw.indices.map_or(Ok(input), |indices| indices.binary_search(&input));
        self.scale_value(input, position.map_or(0.0, |position| self.raw.values[position].into()))
    }

    /// Whether the sample is sparse, and the scaling maps some of its implicit zeros to nonzero values.
    #[inline(always)]
    pub fn is_densified(&self) -> bool {
        self.raw.indices.is_some() && !self.scaling.is_none_or(Scaling::preserves_zeros)
    }

    /// The stored values as (input index, scaled value) pairs.
    #[inline(always)]
    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.raw.entries().map(|(input, value)| (input, self.scale_value(input, value)))
    }

    /// Writes the scaled value of every input.
    #[inline(always)]
    pub fn write_dense(&self, output: &mut [f64]) {
        if let Some(values) = self.as_plain_slice() {
            return output.iter_mut().zip(values).for_each(|(output, &value)| *output = value.into());
        }
        if self.raw.indices.is_some() {
            output.iter_mut().enumerate().for_each(|(input, output)| *output = self.scale_value(input, 0.0));
        }
        self.entries().for_each(|(input, value)| output[input] = value);
    }
}
