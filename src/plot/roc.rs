//! Receiver operating characteristic (ROC) curves.

use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::canvas::{Area, DrawResult, Size};
use super::chart::{Legend, draw_axes};
use super::figure::{Draw, Figure};
use super::style::{Symbol, get_class_color};
use crate::toolbox::metrics::Metrics;

/// The number of markers on each curve.
const MARKER_COUNT: usize = 6;

/// The content of a [`plotroc`] figure.
#[derive(Clone, Debug)]
pub struct Roc {
    curves: Vec<RocCurve>,
}

#[derive(Clone, Debug)]
struct RocCurve {
    label: String,
    /// The false and true positive rate at each threshold. Empty if either is undefined.
    rates: Vec<(f64, f64)>,
}

/// Plots the one-vs-rest ROC curve of each class, with its area in the legend. A class without a
/// [`roc_auc`](Metrics::roc_auc) has no curve.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let metrics = newp::Metrics::new(&[0, 0, 1, 1], &dmatrix![0.9, 0.6, 0.65, 0.2; 0.1, 0.4, 0.35, 0.8])?;
/// assert!(newp::plot::plotroc(&metrics).to_svg()?.contains("AUC 0.750"));
/// # Ok::<(), newp::Error>(())
/// ```
pub fn plotroc(metrics: &Metrics) -> Figure<Roc> {
    let compute_curve = |(class, name): (usize, &String)| {
        if let Ok(sweep) = metrics.sweep_thresholds(class)
            && let Some(area) = sweep.compute_roc_auc()
        {
            let rates = sweep.points.iter().map(|point| {
                (
                    point.false_positives as f64 / sweep.negative_count as f64,
                    point.true_positives as f64 / sweep.positive_count as f64,
                )
            });
            return RocCurve { label: format!("{name}: AUC {area:.3}"), rates: rates.collect() };
        }
        RocCurve { label: format!("{name}: AUC undefined"), rates: Vec::new() }
    };
    let curves = metrics.names().iter().enumerate().map(compute_curve).collect();
    Figure { title: "Receiver operating characteristic".to_owned(), content: Roc { curves } }
}

impl RocCurve {
    /// Returns the point at which the two rates add up to `rate_sum`, which is between 0 and 2, exclusive.
    fn interpolate_point(&self, rate_sum: f64) -> (f64, f64) {
        let index = self.rates.partition_point(|(x, y)| x + y < rate_sum);
        let (start_x, start_y) = self.rates[index - 1];
        let (end_x, end_y) = self.rates[index];
        let fraction = (rate_sum - (start_x + start_y)) / ((end_x + end_y) - (start_x + start_y));
        (start_x + fraction * (end_x - start_x), start_y + fraction * (end_y - start_y))
    }
}

impl Roc {
    fn build_legend(&self) -> Legend {
        let mut entries = vec![(Symbol::DashedLine(BLACK), "chance".to_owned())];
        for (class, curve) in self.curves.iter().enumerate() {
            let symbol = if curve.rates.is_empty() { Symbol::Blank } else { Symbol::from_class(class) };
            entries.push((symbol, curve.label.clone()));
        }
        Legend { entries }
    }
}

impl Draw for Roc {
    fn compute_size(&self) -> Size {
        self.build_legend().compute_figure_size()
    }

    fn draw(&self, area: &Area, _background: &mut String) -> DrawResult {
        // The padding keeps a perfect curve off the frame.
        let labels = ["false positive rate", "true positive rate (recall)"];
        let axes = draw_axes(area, -0.02..1.02, -0.02..1.02, labels, |&rate: &f64| rate, Some)?;
        let to_pixel = |(x, y)| axes.to_pixel(x, y);
        area.draw(&DashedPathElement::new([(0.0, 0.0), (1.0, 1.0)].map(to_pixel), 9, 6, BLACK))?;
        for (class, curve) in self.curves.iter().enumerate().filter(|(_, curve)| !curve.rates.is_empty()) {
            // The curve is monotonic, so at most width + height distinct pixels remain.
            let mut path: Vec<_> = curve.rates.iter().copied().map(to_pixel).collect();
            path.dedup();
            area.draw(&PathElement::new(path, get_class_color(class).stroke_width(2)))?;
            // Each class has its own phase, so that the markers of coinciding curves do not overlap.
            let phase = (class as f64 + 0.5) / self.curves.len() as f64;
            for marker in 0..MARKER_COUNT {
                let point = curve.interpolate_point(2.0 * (marker as f64 + phase) / MARKER_COUNT as f64);
                Symbol::from_class(class).draw(area, to_pixel(point))?;
            }
        }
        self.build_legend().draw(area)
    }
}
