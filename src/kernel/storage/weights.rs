//! The dense weights and biases of a layer.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::dispatch;

use super::buffer::AlignedBuffer;
use crate::error::{Error, Result};
use crate::kernel::overflow::Overflow;
use crate::kernel::simd::{LANES, detect_level};

/// The memory order of the weights. The two are identical for a single neuron.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The weights of one input are contiguous: an unpadded column-major matrix. Models store this layout.
    InputMajor,
    /// The weights of one neuron are contiguous, and zero-padded to a multiple of [`LANES`].
    NeuronMajor,
}

/// Weights and biases. None is −0.0, and all are finite except in a training run that is about to fail.
#[derive(Clone, Copy, Debug)]
pub struct Weights<Values = AlignedBuffer<f64>> {
    pub neuron_count: usize,
    pub input_count: usize,
    pub(in crate::kernel) neuron_stride: usize,
    pub(in crate::kernel) input_stride: usize,
    /// The biases, then the weights. Both are zero-padded, so that a vector can be loaded at any position.
    values: Values,
}

/// Borrowed weights. Inner loops use these to avoid matching on the [`AlignedBuffer`] at every access.
pub type WeightsRef<'a> = Weights<&'a [f64]>;
pub type WeightsMut<'a> = Weights<&'a mut [f64]>;

impl Weights {
    /// The maximum number of weights and biases in a layer, which take 2 GiB.
    pub const MAX_PARAMETER_COUNT: usize = 1 << 28;

    pub fn check_size(neuron_count: usize, input_count: usize) -> Result<()> {
        match neuron_count.checked_mul(input_count.saturating_add(1)) {
            Some(..=Self::MAX_PARAMETER_COUNT) => Ok(()),
            _ => Err(Error::TooLarge { name: "weights", shape: (neuron_count, input_count) }),
        }
    }

    /// Allocates input-major zeros.
    pub fn try_zeros(neuron_count: usize, input_count: usize) -> Result<Self> {
        Self::check_size(neuron_count, input_count)?;
        Weights::without_storage(neuron_count, input_count, Layout::InputMajor).try_zeros_like()
    }

    /// Allocates input-major zeros. Like a `Vec`, it aborts if the allocation fails.
    pub(super) fn zeros(neuron_count: usize, input_count: usize) -> Self {
        let dimensions = Weights::without_storage(neuron_count, input_count, Layout::InputMajor);
        dimensions.with_storage(AlignedBuffer::zeros(dimensions.storage_len()))
    }

    /// Like `clone`, but returns an error if the allocation fails.
    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = self.try_zeros_like()?;
        copy.values.copy_from_slice(&self.values);
        Ok(copy)
    }

    pub(in crate::kernel) fn to_layout(&self, layout: Layout) -> Result<Self> {
        self.copy_neurons(0..self.neuron_count, layout)
    }

    /// Copies `neurons` to a new layer. Fails if a value is not finite.
    pub(in crate::kernel) fn copy_neurons(&self, neurons: Range<usize>, layout: Layout) -> Result<Self> {
        let mut copy = Weights::without_storage(neurons.len(), self.input_count, layout).try_zeros_like()?;
        copy.zip_ranges(0..neurons.len(), self, neurons.start, |_, value| value)?;
        Ok(copy)
    }

    /// Replaces each weight and bias `x` by `function(x, y)`, where `y` is the corresponding value of `other`.
    ///
    /// `other` has the same shape in any layout. `function(0, 0)` must be 0, because it is applied to the
    /// padding too. Every value is written, even if the result is an error because one is not finite.
    pub fn zip_apply(&mut self, other: &Self, function: impl Fn(f64, f64) -> f64) -> Result<(), Overflow> {
        self.zip_neurons(0, other, function)
    }

    /// Like [`Self::zip_apply`], if `other` holds only the neurons from `first_neuron`.
    pub(in crate::kernel) fn zip_neurons(
        &mut self,
        first_neuron: usize,
        other: &Self,
        function: impl Fn(f64, f64) -> f64,
    ) -> Result<(), Overflow> {
        self.zip_ranges(first_neuron..first_neuron + other.neuron_count, other, 0, function)
    }

    /// Applies `function` to `neurons`, and to the neurons of `other` from `other_start`.
    fn zip_ranges(
        &mut self,
        neurons: Range<usize>,
        other: &Self,
        other_start: usize,
        function: impl Fn(f64, f64) -> f64,
    ) -> Result<(), Overflow> {
        let mut destination = self.as_mut();
        let other = other.as_ref();
        let mut all_finite = true;
        let apply = {
            #[inline(always)]
            |value: &mut f64, other: f64| {
                *value = function(*value, other);
                value.is_finite()
            }
        };
        if (destination.neuron_count, destination.neuron_stride, destination.input_stride)
            == (other.neuron_count, other.neuron_stride, other.input_stride)
        {
            all_finite = dispatch!(detect_level(), _ => {
                let mut all_finite = true;
                for (value, &other) in destination.values.iter_mut().zip(other.values) {
                    all_finite &= apply(value, other);
                }
                all_finite
            });
        } else {
            let neuron_pairs = neurons.zip(other_start..);
            for (neuron, other_neuron) in neuron_pairs.clone() {
                all_finite &= apply(destination.bias_mut(neuron), other.biases()[other_neuron]);
            }
            // A blocked transpose, so that both the reads and the writes stay in the cache.
            const BLOCK_SIZE: usize = 64;
            for first_input in (0..destination.input_count).step_by(BLOCK_SIZE) {
                for (neuron, other_neuron) in neuron_pairs.clone() {
                    for input in first_input..destination.input_count.min(first_input + BLOCK_SIZE) {
                        all_finite &=
                            apply(destination.weight_mut(neuron, input), other.weight(other_neuron, input));
                    }
                }
            }
        }
        if all_finite { Ok(()) } else { Err(Overflow) }
    }

    pub fn is_zero(&self) -> bool {
        self.values.iter().all(|&value| value == 0.0)
    }

    pub fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
    }

    pub fn fill_zeros(&mut self) {
        self.values.fill(0.0);
    }

    /// The weights of an input-major layer as a column-major matrix, without the biases.
    pub fn as_slice(&self) -> &[f64] {
        &self.as_ref().slice_from(0)[..self.neuron_count * self.input_count]
    }
}

impl Weights<()> {
    fn without_storage(neuron_count: usize, input_count: usize, layout: Layout) -> Self {
        let (neuron_stride, input_stride) = match layout {
            _ if neuron_count == 1 => (1, 1),
            Layout::InputMajor => (1, neuron_count),
            Layout::NeuronMajor => (input_count.next_multiple_of(LANES), 1),
        };
        Self { neuron_count, input_count, neuron_stride, input_stride, values: () }
    }
}

impl<Values> Weights<Values> {
    /// Allocates zeros with the shape and the layout of `self`.
    pub(in crate::kernel) fn try_zeros_like(&self) -> Result<Weights> {
        let values = AlignedBuffer::try_zeros("weights", self.storage_len())
            .map_err(|_| Error::TooLarge { name: "weights", shape: (self.neuron_count, self.input_count) })?;
        Ok(self.with_storage(values))
    }

    #[inline(always)]
    fn with_storage<Other>(&self, values: Other) -> Weights<Other> {
        let Self { neuron_count, input_count, neuron_stride, input_stride, .. } = *self;
        Weights { neuron_count, input_count, neuron_stride, input_stride, values }
    }

    /// For a layer of one neuron, replaces the count and the strides by constants that the optimizer propagates.
    #[inline(always)]
    pub(in crate::kernel) fn assume_single_neuron(self) -> Self {
        Self { neuron_count: 1, neuron_stride: 1, input_stride: 1, ..self }
    }

    pub(in crate::kernel) fn is_neuron_major(&self) -> bool {
        self.input_stride == 1
    }

    fn storage_len(&self) -> usize {
        let matrix_len =
            usize::max(self.neuron_count * self.neuron_stride, self.input_count * self.input_stride);
        self.offset(0, 0) + matrix_len + LANES
    }

    /// The index of a weight in `values`.
    #[inline(always)]
    fn offset(&self, neuron: usize, input: usize) -> usize {
        self.neuron_count.next_multiple_of(LANES) + neuron * self.neuron_stride + input * self.input_stride
    }
}

impl<Values: Deref<Target = [f64]>> Weights<Values> {
    #[inline(always)]
    pub(in crate::kernel) fn as_ref(&self) -> WeightsRef<'_> {
        self.with_storage(&*self.values)
    }

    #[inline(always)]
    pub fn weight(&self, neuron: usize, input: usize) -> f64 {
        self.values[self.offset(neuron, input)]
    }

    #[inline(always)]
    pub fn biases(&self) -> &[f64] {
        &self.values[..self.neuron_count]
    }
}

impl<'a> WeightsRef<'a> {
    /// The storage from the first weight of `neuron` to the end, including the padding.
    #[inline(always)]
    pub(in crate::kernel) fn slice_from(self, neuron: usize) -> &'a [f64] {
        &self.values[self.offset(neuron, 0)..]
    }

    /// The weights of `neuron` in a neuron-major layer.
    #[inline(always)]
    pub(in crate::kernel) fn row(self, neuron: usize) -> &'a [f64] {
        debug_assert!(self.is_neuron_major());
        &self.slice_from(neuron)[..self.input_count]
    }

    /// Like [`Self::row`], but zero-padded to whole vectors.
    #[inline(always)]
    pub(in crate::kernel) fn padded_row(self, neuron: usize) -> &'a [[f64; LANES]] {
        &self.slice_from(neuron).as_chunks().0[..self.input_count.div_ceil(LANES)]
    }
}

impl<Values: DerefMut<Target = [f64]>> Weights<Values> {
    #[inline(always)]
    pub(in crate::kernel) fn as_mut(&mut self) -> WeightsMut<'_> {
        self.with_storage(()).with_storage(&mut *self.values)
    }

    #[inline(always)]
    fn weight_mut(&mut self, neuron: usize, input: usize) -> &mut f64 {
        let offset = self.offset(neuron, input);
        &mut self.values[offset]
    }

    #[inline(always)]
    pub(in crate::kernel) fn bias_mut(&mut self, neuron: usize) -> &mut f64 {
        &mut self.values[neuron]
    }

    /// The mutable form of [`WeightsRef::slice_from`].
    #[inline(always)]
    pub(in crate::kernel) fn slice_from_mut(&mut self, neuron: usize) -> &mut [f64] {
        let offset = self.offset(neuron, 0);
        &mut self.values[offset..]
    }

    /// Sets a weight. Adding +0.0 turns −0.0 into +0.0.
    pub fn set_weight(&mut self, neuron: usize, input: usize, weight: f64) {
        *self.weight_mut(neuron, input) = weight + 0.0;
    }

    /// Sets a bias. Adding +0.0 turns −0.0 into +0.0.
    pub fn set_bias(&mut self, neuron: usize, bias: f64) {
        *self.bias_mut(neuron) = bias + 0.0;
    }
}

/// Both operands must have the same layout.
impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        self.neuron_count == other.neuron_count
            && self.input_count == other.input_count
            && *self.values == *other.values
    }
}
