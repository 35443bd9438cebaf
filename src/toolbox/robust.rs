//! A piecewise linear scaler that is robust to outliers and skew.

use super::scaler::Scaler;
use crate::data::argument::MatrixArgument;
use crate::data::ranges::compute_ranges;
use crate::data::rng::fill_permutation;
use crate::data::samples::Samples;
use crate::error::Result;
use crate::kernel::{Affine, PiecewiseLinear};
use crate::memory;

/// The size of the random subsample from which quantiles are estimated.
const QUANTILE_SAMPLE_COUNT: usize = 2048;

/// The quantiles at which a function may change its slope.
const KNOT_QUANTILES: [f64; 13] = [0.002, 0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99, 0.998];

/// Larger values are clipped, and knots closer than its reciprocal are merged, so that no gain overflows.
const MAX_MAGNITUDE: f64 = 1e290;

/// A scaler that gives each row of `p` a mean of about 0 and a standard deviation of about 1, despite outliers
/// and skew. `fit` uses it. The toolbox has no counterpart.
///
/// The mapping of a row is monotonic and piecewise linear. It has one slope wherever the quantiles are spaced
/// roughly like those of a normal distribution. Elsewhere it compresses long tails and expands dense regions.
/// Values outside the row's range are clipped, and a constant row becomes 0.
///
/// If fewer than 5% of the values of `p` are nonzero, as with word counts, zeros map to zeros. Rows of similar
/// magnitude are then divided by the same number, which preserves any weighting such as TF-IDF.
///
/// # Errors
///
/// The same as [`minmax`](crate::minmax).
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![1., 2., 3., 4., 5., 6., 7., 1e9];
/// let scaled = newp::maprobust(&p)?.apply(&p)?;
/// assert!(scaled[6] - scaled[0] > 2.0 && scaled[7] < 2.0);
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "RobustScaler", alias = "QuantileTransformer")]
pub fn maprobust(p: &impl Samples) -> Result<Scaler> {
    fit_robust_scaler(&p.as_argument("p"))
}

pub(crate) fn fit_robust_scaler(p: &MatrixArgument) -> Result<Scaler> {
    let ranges = compute_ranges(p)?;
    let (input_count, sample_count) = p.shape();
    let mut stats = memory::try_zeros::<FeatureStats>("ranges", input_count, 1)?;
    p.for_each_finite(|_, sample| sample.entries().for_each(|(input, value)| stats[input].add_value(value)))?;

    // Sparsity is measured from the values, because the storage format must not change a result.
    let nonzero_count = stats.iter().map(|stats| stats.nonzero_count as u64).sum::<u64>();
    let functions = if nonzero_count * 20 < input_count as u64 * sample_count as u64 {
        fit_zero_preserving_functions(p, &ranges, &stats)?
    } else {
        fit_quantile_functions(p, &ranges, &Vec::from_iter(0..input_count))?
    };
    Scaler::from_functions(ranges, functions)
}

/// Gives each constant input a slope, so that a perceptron can learn it if it varies later. The constant still
/// maps to 0, so its fitted weights are 0, and no prediction changes until they are trained.
pub(crate) fn unclip_constant_inputs(scaler: &Scaler) -> Result<Scaler> {
    let replace_function = |(function, &[constant, max]): (&PiecewiseLinear, &[f64; 2])| {
        if constant != max || function.clip_range != [constant; 2] {
            return function.clone();
        }
        // The scale is unknown. It is taken as 1, unless that is far from the magnitude of the constant.
        let magnitude = if constant == 0.0 { 1.0 } else { constant.abs().max(1.0 / MAX_MAGNITUDE) };
        let unit = 1.0_f64.clamp(1e-3 * magnitude, magnitude);
        let mut clip_range = [constant - 3.0 * unit, constant + 3.0 * unit];
        // Sparse samples stay sparse only if 0 is clipped to the constant.
        if scaler.scaling().preserves_zeros() && constant != 0.0 {
            clip_range[usize::from(constant < 0.0)] = constant;
        }
        PiecewiseLinear { clip_range, ..Affine::new(constant, 1.0 / unit, 0.0).into() }
    };
    let functions = scaler.scaling().functions().iter().zip(scaler.ranges()).map(replace_function);
    Scaler::from_functions(scaler.ranges().to_vec(), memory::try_collect("ranges", functions)?)
}

/// Statistics of one input.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct FeatureStats {
    nonzero_count: usize,
    max_magnitude: f64,
    /// This represents the scale of the input, because the maximum may be an outlier.
    second_magnitude: f64,
}

impl FeatureStats {
    fn add_value(&mut self, value: f64) {
        self.nonzero_count += usize::from(value != 0.0);
        self.second_magnitude = self.second_magnitude.max(self.max_magnitude.min(value.abs()));
        self.max_magnitude = self.max_magnitude.max(value.abs());
    }
}

fn fit_zero_preserving_functions(
    p: &MatrixArgument,
    ranges: &[[f64; 2]],
    stats: &[FeatureStats],
) -> Result<Vec<PiecewiseLinear>> {
    let mut magnitudes: Vec<_> =
        stats.iter().map(|stats| stats.second_magnitude).filter(|&magnitude| magnitude > 0.0).collect();
    magnitudes.sort_unstable_by(f64::total_cmp);
    let median = magnitudes.get(magnitudes.len() / 2).copied().unwrap_or(1.0);

    let fit_function = |stats: &FeatureStats| {
        let magnitude =
            if stats.second_magnitude > 0.0 { stats.second_magnitude } else { stats.max_magnitude };
        let is_near_median = magnitude == 0.0 || (median / 16.0..median * 16.0).contains(&magnitude);
        let divisor =
            if is_near_median { median } else { magnitude }.clamp(1.0 / MAX_MAGNITUDE, MAX_MAGNITUDE);
        let limit = magnitude.max(4.0 * divisor);
        PiecewiseLinear { clip_range: [-limit, limit], ..Affine::new(0.0, 1.0 / divisor, 0.0).into() }
    };
    let mut functions = memory::try_collect("ranges", stats.iter().map(fit_function))?;

    // A dense input among sparse ones, such as a year, is scaled by quantiles, and then shifted so that 0 maps to 0.
    let min_nonzero_count = p.column_count() - p.column_count() / 4;
    let dense_inputs: Vec<_> =
        (0..stats.len()).filter(|&input| stats[input].nonzero_count >= min_nonzero_count).collect();
    for (mut function, &input) in
        fit_quantile_functions(p, ranges, &dense_inputs)?.into_iter().zip(&dense_inputs)
    {
        let clipped_zero = 0.0_f64.clamp(function.clip_range[0], function.clip_range[1]);
        let shift = function.apply(clipped_zero);
        function.segments_mut().for_each(|segment| segment.output_offset -= shift);
        // Recompute the offset of the segment that contains zero, so that no rounding error remains there.
        let index = function.later_segments.partition_point(|segment| segment.input_offset <= clipped_zero);
        let segment = index
            .checked_sub(1)
            .map_or(&mut function.first_segment, |index| &mut function.later_segments[index]);
        segment.output_offset = -((clipped_zero - segment.input_offset) * segment.gain);
        functions[input] = function;
    }
    Ok(functions)
}

/// Fits one function for each of `inputs`, which are in ascending order.
fn fit_quantile_functions(
    p: &MatrixArgument,
    ranges: &[[f64; 2]],
    inputs: &[usize],
) -> Result<Vec<PiecewiseLinear>> {
    let mut columns = vec![0; p.column_count()];
    fill_permutation(&mut columns, |column| column, 0, 0);
    columns.truncate(QUANTILE_SAMPLE_COUNT);
    columns.sort_unstable();

    // The subsample in row-major order, with one row per element of `inputs`.
    let mut rows = memory::try_zeros::<f64>("values", columns.len(), inputs.len())?;
    let mut reader = p.matrix().reader();
    for (position, &column) in columns.iter().enumerate() {
        for (input, value) in reader.read_sample(column).entries() {
            let row = if inputs.len() == ranges.len() { Ok(input) } else { inputs.binary_search(&input) };
            if let Ok(row) = row {
                rows[row * columns.len() + position] = value.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE) + 0.0;
            }
        }
    }
    let fit_function = |(values, &input): (&mut [f64], &usize)| {
        values.sort_unstable_by(f64::total_cmp);
        let knots = find_knots(values, ranges[input].map(|bound| bound.clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE)));
        let gain_tolerance = if is_skewed(values) { 1.0 } else { 3.0 };
        standardize(interpolate_knots(&knots, gain_tolerance), values)
    };
    Ok(rows.chunks_mut(columns.len()).zip(inputs).map(fit_function).collect())
}

/// Whether one tail is more than four times as long as the other.
fn is_skewed(sorted: &[f64]) -> bool {
    let [low, median, high] =
        [0.1, 0.5, 0.9].map(|quantile| sorted[(quantile * sorted.len() as f64) as usize]);
    let lower_tail = median - low;
    let upper_tail = high - median;
    lower_tail.max(upper_tail) > 4.0 * lower_tail.min(upper_tail)
}

/// A value at which a function may change its slope.
struct Knot {
    value: f64,
    /// The midrank as a fraction: the samples below `value`, plus half of those that equal it.
    rank: f64,
    /// Whether `value` is the minimum or the maximum, and occurs at most once in the subsample.
    is_outlier: bool,
}

impl Knot {
    /// The standard normal quantile of `rank`, by Pólya's approximation.
    fn normal_score(&self) -> f64 {
        let squared = -std::f64::consts::FRAC_PI_2 * libm::log(4.0 * self.rank * (1.0 - self.rank));
        squared.abs().sqrt().copysign(self.rank - 0.5)
    }
}

fn find_knots(sorted: &[f64], [min, max]: [f64; 2]) -> Vec<Knot> {
    let count = sorted.len() as f64;
    let quantiles = KNOT_QUANTILES.map(|quantile| sorted[(quantile * count) as usize]);
    let mut values = [&[min], &quantiles[..], &[max]].concat();
    // If two adjacent samples span most of an interval, as after a sentinel such as −9999, both become knots.
    for interval in values.clone().windows(2) {
        let from_start = &sorted[sorted.partition_point(|&value| value < interval[0])..];
        let mut adjacent_pairs = from_start.windows(2).take_while(|pair| pair[1] <= interval[1]);
        values.extend(
            adjacent_pairs
                .find(|pair| pair[1] - pair[0] > 0.9 * (interval[1] - interval[0]))
                .unwrap_or_default(),
        );
    }
    values.sort_unstable_by(f64::total_cmp);
    values.dedup_by(|later, earlier| *later - *earlier < 1.0 / MAX_MAGNITUDE);
    let create_knot = |value: f64| {
        let less_count = sorted.partition_point(|&other| other < value);
        let less_or_equal_count = sorted.partition_point(|&other| other <= value);
        let rank = ((less_count + less_or_equal_count) as f64 / 2.0 + 0.25) / (count + 0.5);
        Knot {
            value,
            rank,
            is_outlier: less_or_equal_count - less_count <= 1 && (value == min || value == max),
        }
    };
    values.into_iter().map(create_knot).collect()
}

/// Connects the knots by segments. They all have the median gain, clamped to within a factor of `gain_tolerance`
/// of the gain that maps the segment's knots to their normal scores.
fn interpolate_knots(knots: &[Knot], gain_tolerance: f64) -> PiecewiseLinear {
    let intervals = knots.iter().zip(&knots[1..]);
    let compute_normal_gain =
        |low: &Knot, high: &Knot| (high.normal_score() - low.normal_score()) / (high.value - low.value);

    // A weighted median, in which the central intervals have the most weight.
    let compute_weight = |low: &Knot, high: &Knot| (high.rank - low.rank) * low.rank.min(1.0 - high.rank);
    let mut gains: Vec<_> = intervals
        .clone()
        .map(|(low, high)| (compute_normal_gain(low, high), compute_weight(low, high)))
        .collect();
    gains.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut remaining_weight = gains.iter().map(|&(_, weight)| weight).sum::<f64>() / 2.0;
    let median = gains.iter().find(|&&(_, weight)| {
        remaining_weight -= weight;
        remaining_weight <= 0.0
    });
    let median_gain = median.map_or(0.0, |&(gain, _)| gain);

    let mut segments = Vec::<Affine>::new();
    let mut output_offset = 0.0;
    for (low, high) in intervals {
        let normal_gain = compute_normal_gain(low, high);
        let width = high.value - low.value;
        let mut gain = median_gain.max(normal_gain / gain_tolerance).min(normal_gain * gain_tolerance);
        // An outlier maps to within one standard deviation of the next knot.
        if low.is_outlier || high.is_outlier {
            gain = gain.min(1.0 / width);
        }
        if segments.last().is_none_or(|segment| segment.gain != gain) {
            segments.push(Affine::new(low.value, gain, output_offset));
        }
        output_offset += gain * width;
    }
    let clip_range = [knots[0].value, knots[knots.len() - 1].value];
    PiecewiseLinear::new(clip_range, segments.into_iter())
        .unwrap_or_else(|| PiecewiseLinear { clip_range, ..Affine::new(clip_range[0], 0.0, 0.0).into() })
}

/// Shifts and scales `function`, so that it maps `values` to a mean of 0 and a standard deviation of 1.
fn standardize(mut function: PiecewiseLinear, values: &[f64]) -> PiecewiseLinear {
    let count = values.len() as f64;
    let mean = values.iter().map(|&value| function.apply(value)).sum::<f64>() / count;
    let deviations = values.iter().map(|&value| function.apply(value) - mean);
    let standard_deviation = (deviations.map(|deviation| deviation * deviation).sum::<f64>() / count).sqrt();
    // A rare binary feature has a tiny standard deviation, so the divisor has a lower limit.
    let divisor = standard_deviation.max(function.apply(function.clip_range[1]) / 8.0);
    if divisor > 0.0 {
        for segment in function.segments_mut() {
            segment.gain /= divisor;
            segment.output_offset = (segment.output_offset - mean) / divisor;
        }
    }
    function
}
