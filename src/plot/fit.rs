//! The outputs of a net with one input, over its targets.

use nalgebra::DMatrix;
use plotters::prelude::*;

use super::canvas::{Area, DrawResult, Size};
use super::chart::{Legend, draw_axes};
use super::figure::{Draw, Figure};
use super::plane::Point;
use super::scatter::content::{MAX_COORDINATE, pad_range};
use super::scatter::series::{Series, draw_markers};
use super::style::{Symbol, get_class_color};
use crate::data::samples::Samples;
use crate::error::{PlotError, Result, check_not_empty, check_shape};
use crate::model_trait::Model;

/// The number of inputs at which the net is evaluated.
const CURVE_POINT_COUNT: usize = 400;

/// A net that [`plotfit`] can draw: any [`Model`], or a `Network`.
pub trait Regressor: sealed::Regressor {}

impl<Net: sealed::Regressor> Regressor for Net {}

mod sealed {
    use super::{DMatrix, Model, Result};

    pub trait Regressor {
        fn compute_outputs(&self, p: &DMatrix<f64>) -> Result<DMatrix<f64>>;
    }

    impl<M: Model> Regressor for M {
        fn compute_outputs(&self, p: &DMatrix<f64>) -> Result<DMatrix<f64>> {
            self.sim(p)
        }
    }

    #[cfg(feature = "mat")]
    impl Regressor for crate::model::Network {
        fn compute_outputs(&self, p: &DMatrix<f64>) -> Result<DMatrix<f64>> {
            self.sim(p)
        }
    }
}

/// The content of a [`plotfit`] figure.
#[derive(Clone, Debug)]
pub struct FitCurves {
    /// For each output, the samples with their targets.
    targets: Vec<Vec<Point>>,
    /// For each output, the points of the net's curve.
    curves: Vec<Vec<Point>>,
    axis_labels: [String; 2],
}

/// Plots the targets of samples with one input, and the net's output over the range of those samples.
///
/// # Errors
///
/// Returns an error if `p` or the net has several inputs, `t` lacks a row for each output or a column for each
/// sample, or a value is not finite or is above 10¹⁵⁰ in magnitude.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![1., 2., 3.];
/// let t = dmatrix![2.0, 4.1, 5.9];
/// let net = newp::Perceptron::new_lind(&p, &t)?;
/// assert!(newp::plot::plotfit(&net, &p, &t)?.axis_labels("load", "strain").to_svg()?.contains("strain"));
/// # Ok::<(), newp::Error>(())
/// ```
pub fn plotfit(net: &impl Regressor, p: &impl Samples, t: &impl Samples) -> Result<Figure<FitCurves>> {
    let p = p.as_argument("p");
    if p.row_count() != 1 {
        return Err(PlotError::FitInputCount { shape: p.shape() }.into());
    }
    check_not_empty("samples", p.column_count())?;
    let p = p.to_dense()?;
    let t = t.as_argument("t");
    check_shape(t.name, t.shape(), (net.compute_outputs(&p)?.nrows(), p.ncols()))?;
    let targets = pair_rows(&p, &t.to_dense()?);
    let is_too_large = |point: &Point| point.iter().any(|value| value.abs() > MAX_COORDINATE);
    if let Some(column) = targets.iter().find_map(|points| points.iter().position(is_too_large)) {
        return Err(PlotError::CoordinateTooLarge { column, limit: MAX_COORDINATE }.into());
    }
    let min = p.min();
    let spacing = (p.max() - min) / (CURVE_POINT_COUNT - 1) as f64;
    let grid = DMatrix::from_fn(1, CURVE_POINT_COUNT, |_, index| min + index as f64 * spacing);
    let mut curves = pair_rows(&grid, &net.compute_outputs(&grid)?);
    // This also removes unknown outputs, which are NaN.
    curves.iter_mut().for_each(|curve| curve.retain(|point| point[1].abs() <= MAX_COORDINATE));
    let axis_labels = ["input", "target and output"].map(String::from);
    Ok(Figure { title: "Function fit".to_owned(), content: FitCurves { targets, curves, axis_labels } })
}

/// Returns the points (x, y) for each row of `y`.
fn pair_rows(x: &DMatrix<f64>, y: &DMatrix<f64>) -> Vec<Vec<Point>> {
    y.row_iter().map(|row| x.iter().zip(&row).map(|(&x, &y)| [x, y, 0.0]).collect()).collect()
}

impl Figure<FitCurves> {
    /// Sets the labels of the x and y axes.
    #[doc(alias = "xlabel", alias = "ylabel")]
    pub fn axis_labels(mut self, x: impl Into<String>, y: impl Into<String>) -> Self {
        self.content.axis_labels = [x.into(), y.into()];
        self
    }
}

impl FitCurves {
    fn build_legend(&self) -> Legend {
        let create_entries = |row| {
            let suffix = if self.curves.len() > 1 { format!(" {row}") } else { String::new() };
            let curve_symbol = Symbol::SolidLine(get_class_color(row));
            [(Symbol::from_class(row), format!("target{suffix}")), (curve_symbol, format!("output{suffix}"))]
        };
        Legend { entries: (0..self.curves.len()).flat_map(create_entries).collect() }
    }
}

impl Draw for FitCurves {
    fn compute_size(&self) -> Size {
        self.build_legend().compute_figure_size()
    }

    fn draw(&self, area: &Area, _background: &mut String) -> DrawResult {
        let points = self.targets.iter().chain(&self.curves).flatten();
        let bounds = [0, 1, 2].map(|axis| pad_range(points.clone().map(|point| point[axis])));
        let [[left, right], [bottom, top], _] = bounds;
        let labels = self.axis_labels.each_ref().map(String::as_str);
        let axes = draw_axes(area, left..right, bottom..top, labels, |&x| x, Some)?;
        let to_pixel = |[x, y, _]: Point| axes.to_pixel(x, y);
        let series = Vec::from_fn(self.targets.len(), |row| Series {
            symbol: Symbol::from_class(row),
            points: &self.targets[row],
            label: String::new(),
        });
        draw_markers(area, &series, bounds, to_pixel)?;
        for (row, curve) in self.curves.iter().enumerate() {
            let path: Vec<_> = curve.iter().copied().map(to_pixel).collect();
            area.draw(&PathElement::new(path, get_class_color(row).stroke_width(2)))?;
        }
        self.build_legend().draw(area)
    }
}
