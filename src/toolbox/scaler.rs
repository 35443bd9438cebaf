//! Scalers, which map inputs with different units to a common scale.

use nalgebra::DMatrix;

use crate::data::argument::MatrixArgument;
use crate::data::ranges::minmax;
use crate::data::samples::Samples;
use crate::error::{Error, RangeConstraint, Result, check_not_empty, check_ranges};
use crate::kernel::{Affine, OverflowAt, PiecewiseLinear, Sample, Scaling};
use crate::memory;

/// A scaler that maps each row of `p` onto \[−1, 1\]. As in the toolbox, a row that is constant, or
/// narrower than 2·10⁻¹⁴, is unchanged: see [`Scaler::zero_constant_rows`]. If every row has
/// a minimum of 0 and a gain of 1, as the range \[0, 2\] has, the toolbox skips the mapping, and so does this.
///
/// The perceptron rule converges much faster if the inputs have a common scale. Attach the scaler to the net
/// with [`set_scaler`](crate::Perceptron::set_scaler), and the net takes raw inputs.
///
/// # Errors
///
/// The same as [`minmax`].
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![100., 101., 104.];
/// assert_eq!(newp::mapminmax(&p)?.apply(&p)?, dmatrix![-1., -0.5, 1.]);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn mapminmax(p: &impl Samples) -> Result<Scaler> {
    Scaler::new(&minmax(p)?)
}

/// A scaler that gives each row of `p` a mean of 0 and a standard deviation of 1, with Q − 1 as the
/// variance's divisor. As in the toolbox, a constant row is unchanged.
///
/// # Errors
///
/// The same as [`minmax`], or if a row's sum of squares overflows.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![10., 12., 14.];
/// assert_eq!(newp::mapstd(&p)?.apply(&p)?, dmatrix![-1., 0., 1.]);
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "StandardScaler", alias = "zscore")]
pub fn mapstd(p: &impl Samples) -> Result<Scaler> {
    let ranges = minmax(p)?;
    let p = p.as_argument("p");
    let sample_count = p.column_count() as f64;
    let means: Vec<_> = sum_rows(&p, |_, value| value)?.into_iter().map(|sum| sum / sample_count).collect();
    let squared_deviations = sum_rows(&p, |row, value| (value - means[row]) * (value - means[row]))?;
    let standardize_row = |row: usize| match 1.0 / (squared_deviations[row] / (sample_count - 1.0)).sqrt() {
        gain if gain.is_finite() && !is_constant(ranges[row]) => Affine::new(means[row], gain, 0.0).into(),
        _ => Affine::IDENTITY.into(),
    };
    let functions = memory::try_collect("ranges", (0..ranges.len()).map(standardize_row))?;
    Scaler::from_functions(ranges, functions)
}

/// Sums `compute_term(row, value)` over each row, from left to right.
fn sum_rows(p: &MatrixArgument, compute_term: impl Fn(usize, f64) -> f64) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; p.row_count()];
    let mut reader = p.matrix().reader();
    for column in 0..p.column_count() {
        for (row, &value) in reader.read_with_zeros(column).iter().enumerate() {
            sums[row] += compute_term(row, value);
        }
    }
    if Sample::dense(&sums).is_finite() { Ok(sums) } else { Err(Error::Overflow { column: None }) }
}

/// A mapping of each input, from [`mapminmax`], [`mapstd`] or [`maprobust`](crate::maprobust).
#[derive(Clone, Debug, PartialEq)]
pub struct Scaler {
    ranges: Vec<[f64; 2]>,
    scaling: Scaling,
}

impl Scaler {
    /// The scaler that [`mapminmax`] gives for samples with these ranges.
    ///
    /// # Errors
    ///
    /// If `ranges` is empty, or a range is reversed or not finite.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let scaler = newp::mapminmax(&dmatrix![0., 8.])?;
    /// assert_eq!(newp::Scaler::new(scaler.ranges())?, scaler);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn new(ranges: &[[f64; 2]]) -> Result<Self> {
        let is_skipped =
            ranges.iter().all(|&[min, max]| min == 0.0 && (max == 2.0 || is_constant([min, max])));
        let normalize_range = |&[min, max]: &[f64; 2]| match 2.0 / (max - min) {
            gain if gain > 0.0 && !is_constant([min, max]) && !is_skipped => {
                Affine::new(min, gain, -1.0).into()
            }
            _ => Affine::IDENTITY.into(),
        };
        Self::from_functions(
            ranges.to_vec(),
            memory::try_collect("ranges", ranges.iter().map(normalize_range))?,
        )
    }

    /// Validates `ranges` and `functions`, which may come from a file.
    pub(crate) fn from_functions(ranges: Vec<[f64; 2]>, functions: Vec<PiecewiseLinear>) -> Result<Self> {
        check_not_empty("inputs", ranges.len())?;
        check_ranges(&ranges, RangeConstraint::Finite)?;
        if functions.len() != ranges.len() || !functions.iter().all(PiecewiseLinear::is_valid) {
            return Err(Error::InvalidScaler);
        }
        Ok(Self { ranges, scaling: Scaling::new(functions) })
    }

    pub(crate) fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    /// Maps constant rows to 0, which the toolbox leaves unchanged. They carry no information, and a large
    /// constant dominates the other inputs, so use this unless the results must match the toolbox's.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let p = dmatrix![0., 8.; 230., 230.];
    /// assert_eq!(newp::mapminmax(&p)?.zero_constant_rows().apply(&p)?, dmatrix![-1., 1.; 0., 0.]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[must_use]
    #[doc(alias = "removeconstantrows")]
    pub fn zero_constant_rows(self) -> Self {
        let replace_constant = |(function, &range): (&PiecewiseLinear, &[f64; 2])| {
            let is_skipped = function.as_affine() == Some(Affine::IDENTITY) && is_constant(range);
            if is_skipped { Affine::new(range[0], 0.0, 0.0).into() } else { function.clone() }
        };
        let functions = self.scaling.functions().iter().zip(&self.ranges).map(replace_constant).collect();
        Self { scaling: Scaling::new(functions), ..self }
    }

    /// The `[min, max]` of each input.
    pub fn ranges(&self) -> &[[f64; 2]] {
        &self.ranges
    }

    /// Scales the samples `p`. Only [`maprobust`](crate::maprobust) clips values outside the original ranges.
    ///
    /// # Errors
    ///
    /// If `p` has another number of rows or is not finite, or a scaled value overflows.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// assert_eq!(newp::mapminmax(&dmatrix![0., 8.])?.apply(&dmatrix![2., 12.])?, dmatrix![-0.5, 2.]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn apply(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        let p = p.as_argument("p");
        p.check_input_count(self.ranges.len())?;
        let mut scaled = memory::try_zero_matrix("values", p.row_count(), p.column_count())?;
        let mut reader = p.matrix().with_scaling(Some(&self.scaling)).reader();
        for (column, values) in scaled.as_mut_slice().chunks_mut(p.row_count()).enumerate() {
            let sample = reader.read_sample(column);
            if sample.indices.is_some() {
                // An implicit zero may scale to −0.0.
                values
                    .iter_mut()
                    .zip(self.scaling.functions())
                    .for_each(|(value, function)| *value = function.apply(0.0));
            }
            sample.entries().for_each(|(row, value)| values[row] = value);
            if !Sample::dense(values).is_finite() {
                return Err(p.diagnose_overflow(OverflowAt(column)));
            }
        }
        Ok(scaled)
    }
}

/// Whether the toolbox treats a row with this range as constant.
fn is_constant([min, max]: [f64; 2]) -> bool {
    2.0 / (max - min).abs() > 1e14
}
