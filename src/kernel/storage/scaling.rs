//! The arithmetic of a scaler: one piecewise linear function per input.

/// `(x − input_offset) · gain + output_offset`, in the toolbox's order of operations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine {
    pub input_offset: f64,
    pub gain: f64,
    pub output_offset: f64,
}

impl Affine {
    /// Preserves every bit. Adding −0.0, unlike +0.0, preserves the sign of a zero.
    pub const IDENTITY: Self = Self::new(0.0, 1.0, -0.0);

    pub const fn new(input_offset: f64, gain: f64, output_offset: f64) -> Self {
        Self { input_offset, gain, output_offset }
    }

    /// Returns `[input_offset, gain, output_offset]`.
    pub fn to_array(self) -> [f64; 3] {
        [self.input_offset, self.gain, self.output_offset]
    }

    #[inline(always)]
    pub fn apply(&self, value: f64) -> f64 {
        (value - self.input_offset) * self.gain + self.output_offset
    }

    /// The inverse of [`Self::apply`], in the toolbox's order of operations.
    #[cfg(feature = "mat")]
    #[inline(always)]
    pub fn invert(&self, value: f64) -> f64 {
        (value - self.output_offset) / self.gain + self.input_offset
    }
}

/// Clips a value to `clip_range`, and then applies the segment that contains it.
#[derive(Clone, Debug, PartialEq)]
pub struct PiecewiseLinear {
    /// `[min, max]`.
    pub clip_range: [f64; 2],
    pub first_segment: Affine,
    /// Each segment starts at its `input_offset`. They are in ascending order.
    pub later_segments: Box<[Affine]>,
}

/// A function with one segment and no clipping.
impl From<Affine> for PiecewiseLinear {
    fn from(first_segment: Affine) -> Self {
        Self { clip_range: [f64::NEG_INFINITY, f64::INFINITY], first_segment, later_segments: Box::new([]) }
    }
}

impl PiecewiseLinear {
    /// Returns `None` if `segments` is empty.
    pub fn new(clip_range: [f64; 2], mut segments: impl Iterator<Item = Affine>) -> Option<Self> {
        Some(Self { clip_range, first_segment: segments.next()?, later_segments: segments.collect() })
    }

    pub fn segments(&self) -> impl Iterator<Item = &Affine> {
        std::iter::once(&self.first_segment).chain(&self.later_segments)
    }

    pub fn segments_mut(&mut self) -> impl Iterator<Item = &mut Affine> {
        std::iter::once(&mut self.first_segment).chain(&mut self.later_segments)
    }

    /// Whether `clip_range` is ordered, and the segments are finite and sorted.
    pub fn is_valid(&self) -> bool {
        self.clip_range[0] <= self.clip_range[1]
            && self.segments().flat_map(|segment| segment.to_array()).all(f64::is_finite)
            && self.later_segments.is_sorted_by(|a, b| a.input_offset < b.input_offset)
    }

    /// Returns the only segment, if there is one segment and no clipping.
    #[inline(always)]
    pub fn as_affine(&self) -> Option<Affine> {
        let is_unbounded = self.clip_range == [f64::NEG_INFINITY, f64::INFINITY];
        (is_unbounded && self.later_segments.is_empty()).then_some(self.first_segment)
    }

    /// Returns NaN if `value` is not finite, so that clipping cannot hide invalid input.
    #[inline(always)]
    pub fn apply(&self, value: f64) -> f64 {
        if !value.is_finite() {
            return f64::NAN;
        }
        let [min, max] = self.clip_range;
        let value = if value < min { min } else { value };
        let value = if value > max { max } else { value };
        if self.later_segments.is_empty() {
            return self.first_segment.apply(value);
        }
        let index = self.later_segments.partition_point(|segment| segment.input_offset <= value);
        let later_segment = &self.later_segments[index.saturating_sub(1)];
        std::hint::select_unpredictable(index == 0, &self.first_segment, later_segment).apply(value)
    }
}

/// One [`PiecewiseLinear`] function per input.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    functions: Vec<PiecewiseLinear>,
    preserves_zeros: bool,
}

impl Scaling {
    pub fn new(functions: Vec<PiecewiseLinear>) -> Self {
        Self { preserves_zeros: functions.iter().all(|function| function.apply(0.0) == 0.0), functions }
    }

    #[inline(always)]
    pub fn functions(&self) -> &[PiecewiseLinear] {
        &self.functions
    }

    /// Whether every function maps 0 to 0, so that sparse samples stay sparse.
    #[inline(always)]
    pub fn preserves_zeros(&self) -> bool {
        self.preserves_zeros
    }
}
