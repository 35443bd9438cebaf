//! Learning curves: performance as a function of the epoch.

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, DrawResult, FONT_SIZE, Pixel, Size, align_text, draw_text, format_number};
use super::chart::{Legend, draw_axes};
use super::figure::{Draw, Figure};
use super::style::{STAR, Symbol, get_class_color};
use crate::train::TrainRecord;

/// The maximum number of markers on a curve. A longer curve has markers at evenly spaced epochs.
const MAX_MARKER_COUNT: usize = 30;

const KEPT_EPOCH_SYMBOL: Symbol = Symbol::Marker(STAR, BLACK);

/// Values up to this threshold are plotted as zero.
const ZERO_THRESHOLD: f64 = 1e-100;

/// The minimum ratio of the largest to the smallest positive value that selects a logarithmic axis.
const MIN_LOG_RATIO: f64 = 30.0;

/// The scale and limits of the y axis.
#[derive(Clone, Copy)]
enum Scale {
    Linear {
        min: f64,
        max: f64,
    },
    /// If any value is zero, it is drawn at `zero_position`, which is below `min` and an axis break.
    Logarithmic {
        min: f64,
        max: f64,
        zero_position: Option<f64>,
    },
}

/// The content of a [`plotperf`] figure.
#[derive(Clone, Debug)]
pub struct Curves {
    record: TrainRecord,
}

/// Plots the training and validation performance at each epoch, the goal, and the epoch that was kept.
///
/// The y axis spans the values. It is logarithmic if the positive values span a factor of at least 30, and
/// zeros are then drawn below an axis break.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![1., 2.];
/// let t = dmatrix![0., 1.];
/// let tr = newp::Perceptron::from_data(&p, &t)?.train(&p, &t)?;
/// assert!(newp::plot::plotperf(&tr).to_svg()?.contains("goal met"));
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "plotperform")]
pub fn plotperf(tr: &TrainRecord) -> Figure<Curves> {
    let title = format!("Training: {} at epoch {}", tr.stop, tr.epochs);
    Figure { title, content: Curves { record: tr.clone() } }
}

/// The fields of a `TrainRecord` are public, so its values can be negative, NaN or arbitrarily large.
fn is_drawable(value: f64) -> bool {
    (0.0..1e150).contains(&value)
}

impl Curves {
    /// Returns the name and values of each non-empty curve.
    fn series(&self) -> impl Iterator<Item = (&'static str, &Vec<f64>)> {
        [("training", &self.record.perf), ("validation", &self.record.vperf)]
            .into_iter()
            .filter(|(_, values)| !values.is_empty())
    }

    fn select_scale(&self) -> Scale {
        let positive_goal = Some(self.record.goal).filter(|&goal| goal > ZERO_THRESHOLD);
        let values = self.series().flat_map(|(_, values)| values).copied().chain(positive_goal);
        let mut min_positive = f64::INFINITY;
        let mut max_value = 0.0;
        let mut has_zero = false;
        for value in values.filter(|&value| is_drawable(value)) {
            if value > ZERO_THRESHOLD {
                min_positive = min_positive.min(value);
            } else {
                has_zero = true;
            }
            max_value = value.max(max_value);
        }
        if max_value >= MIN_LOG_RATIO * min_positive {
            let padding_factor = (max_value / min_positive).powf(0.04).min(100.0);
            let min = min_positive / padding_factor;
            let zero_position = has_zero.then(|| min / padding_factor.powi(3));
            return Scale::Logarithmic { min, max: max_value * padding_factor, zero_position };
        }
        let min = if has_zero || min_positive > max_value { 0.0 } else { min_positive };
        let max = if max_value > 1e-12 { max_value } else { 1.0 };
        let padding = if max - min > 1e-6 * max { 0.06 * (max - min) } else { 0.1 * max };
        Scale::Linear { min: min - padding, max: max + padding }
    }

    /// Returns the goal if the y axis includes it.
    fn find_visible_goal(&self) -> Option<f64> {
        let axis_includes_zero = match self.select_scale() {
            Scale::Linear { min, .. } => min <= 0.0,
            Scale::Logarithmic { zero_position, .. } => zero_position.is_some(),
        };
        Some(self.record.goal)
            .filter(|&goal| is_drawable(goal) && (goal > ZERO_THRESHOLD || axis_includes_zero))
    }

    fn build_legend(&self) -> Legend {
        let mut entries = Vec::new();
        for (index, (name, _)) in self.series().enumerate() {
            entries.push((Symbol::from_class(index), name.to_owned()));
        }
        if let Some(goal) = self.find_visible_goal() {
            entries.push((Symbol::DashedLine(BLACK), format!("goal {}", format_number(goal))));
        }
        entries.push((KEPT_EPOCH_SYMBOL, format!("kept epoch {}", self.record.kept_epoch)));
        Legend { entries }
    }

    /// Draws the axes and curves. The coordinates of `y_axis` are performance values divided by `y_unit`.
    fn draw_chart<Y>(&self, area: &Area, scale: Scale, y_axis: Y, y_unit: f64) -> DrawResult
    where
        Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
    {
        let last_epoch = self.series().map(|(_, values)| values.len() - 1).fold(1, usize::max);
        let y_label = format!("performance ({})", self.record.perform_fcn);
        // The interval of the y axis that the break replaces. It has no tick labels, and zeros are at its start.
        let axis_break = match scale {
            Scale::Logarithmic { min, zero_position: Some(zero_position), .. } => Some(zero_position..min),
            _ => None,
        };
        let axis_break = axis_break.as_ref();
        let y_tick_value =
            |y: f64| Some(y * y_unit).filter(|&value| axis_break.is_none_or(|range| value >= range.end));
        let axes =
            draw_axes(area, 0..last_epoch, y_axis, ["epoch", &y_label], |&epoch| epoch as f64, y_tick_value)?;
        let to_pixel = |epoch, value: f64| {
            axes.to_pixel(epoch, axis_break.map_or(value, |range| value.max(range.start)) / y_unit)
        };
        if let Some(range) = axis_break {
            let (x, zero_y) = to_pixel(0, range.start);
            draw_text(area, "0", (x - 10, zero_y), align_text(FONT_SIZE, HPos::Right))?;
            let (_, break_y) = to_pixel(0, range.start.sqrt() * range.end.sqrt());
            for y in [break_y - 3, break_y + 3] {
                area.draw(&PathElement::new([(x - 7, y + 3), (x + 7, y - 3)], BLACK))?;
            }
        }
        if let Some(goal) = self.find_visible_goal() {
            let endpoints = [to_pixel(0, goal), to_pixel(last_epoch, goal)];
            area.draw(&DashedPathElement::new(endpoints, 9, 6, BLACK.stroke_width(2)))?;
        }
        for (index, (_, values)) in self.series().enumerate() {
            let drawable = values.iter().enumerate().filter(|(_, value)| is_drawable(**value));
            let points: Vec<_> = drawable.map(|(epoch, &value)| to_pixel(epoch, value)).collect();
            let stroke_width = if points.len() > 200 { 1 } else { 2 };
            area.draw(&PathElement::new(
                downsample_path(&points),
                get_class_color(index).stroke_width(stroke_width),
            ))?;
            for &point in points.iter().step_by(points.len().div_ceil(MAX_MARKER_COUNT).max(1)) {
                Symbol::from_class(index).draw(area, point)?;
            }
        }
        if let Some((_, values)) = self.series().last()
            && let Some(&value) = values.get(self.record.kept_epoch)
            && is_drawable(value)
        {
            KEPT_EPOCH_SYMBOL.draw(area, to_pixel(self.record.kept_epoch, value))?;
        }
        Ok(())
    }
}

/// M4 downsampling: keeps the first, minimum, maximum and last point in each pixel column, which does not
/// change the rendered path.
fn downsample_path(points: &[Pixel]) -> Vec<Pixel> {
    let mut path = Vec::new();
    for column in points.chunk_by(|a, b| a.0 == b.0) {
        path.extend(
            [column.first(), column.iter().min(), column.iter().max(), column.last()].into_iter().flatten(),
        );
    }
    path.dedup();
    path
}

impl Draw for Curves {
    fn compute_size(&self) -> Size {
        self.build_legend().compute_figure_size()
    }

    fn draw(&self, area: &Area, _background: &mut String) -> DrawResult {
        let scale = self.select_scale();
        match scale {
            Scale::Linear { min, max } => self.draw_chart(area, scale, min..max, 1.0)?,
            Scale::Logarithmic { min, max, zero_position } => {
                let bottom = zero_position.map_or(min, |position| position * (position / min).cbrt());
                // plotters omits ticks below 2·10⁻¹⁶, so the axis is rescaled to start between 1 and 10.
                let y_unit = 10f64.powf(bottom.log10().floor());
                self.draw_chart(area, scale, (bottom / y_unit..max / y_unit).log_scale(), y_unit)?;
            }
        }
        self.build_legend().draw(area)
    }
}
