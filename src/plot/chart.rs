//! 2D axes and legends.

use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{
    Area, DrawResult, FONT_SIZE, Pixel, Size, align_text, draw_text, estimate_max_width, format_number,
    sanitize_text,
};
use super::style::Symbol;

/// The size of a chart, including its axis labels and excluding its legend.
pub const CHART_SIZE: Size = Size { width: 700, height: 540 };

const MAX_LEGEND_ENTRIES: usize = 18;

/// Axis limits in data coordinates: `[x_min, x_max, y_min, y_max]`.
pub type Limits = [f64; 4];

/// The rectangle that the axes enclose, in data coordinates and in pixels.
#[derive(Clone, Copy)]
pub struct Viewport {
    pub limits: Limits,
    pub bottom_left: Pixel,
    pub top_right: Pixel,
}

impl Viewport {
    pub fn width(self) -> f64 {
        f64::from(self.top_right.0 - self.bottom_left.0)
    }

    pub fn height(self) -> f64 {
        f64::from(self.bottom_left.1 - self.top_right.1)
    }
}

/// A legend, drawn to the right of its chart.
pub struct Legend {
    pub entries: Vec<(Symbol, String)>,
}

impl Legend {
    /// Returns the combined size of the chart and the legend.
    pub fn compute_figure_size(&self) -> Size {
        let labels = self.entries.iter().take(MAX_LEGEND_ENTRIES).map(|(_, label)| label);
        Size { width: CHART_SIZE.width + 56 + estimate_max_width(labels).max(90), ..CHART_SIZE }
    }

    pub fn draw(&self, area: &Area) -> DrawResult {
        let omitted_count = self.entries.len().saturating_sub(MAX_LEGEND_ENTRIES);
        let ellipsis = (omitted_count > 0).then(|| (Symbol::Blank, format!("… {omitted_count} more")));
        let x = CHART_SIZE.width + 16;
        for (row, (symbol, label)) in (0..).zip(self.entries.iter().take(MAX_LEGEND_ENTRIES).chain(&ellipsis))
        {
            let y = 24 + 25 * row;
            symbol.draw(area, (x, y))?;
            draw_text(area, label, (x + 22, y), align_text(FONT_SIZE, HPos::Left))?;
        }
        Ok(())
    }
}

/// The coordinate system of a chart.
pub struct Axes<'a, X: Ranged, Y: Ranged> {
    chart: ChartContext<'a, SVGBackend<'a>, Cartesian2d<X, Y>>,
    /// The position of the drawing area in the SVG document.
    origin: Pixel,
}

impl<X: Ranged, Y: Ranged> Axes<'_, X, Y> {
    /// Converts data coordinates to a position in the drawing area.
    pub fn to_pixel(&self, x: X::ValueType, y: Y::ValueType) -> Pixel {
        let (x, y) = self.chart.backend_coord(&(x, y));
        (x - self.origin.0, y - self.origin.1)
    }
}

/// Draws the grid, ticks, axis labels and frame of a chart.
///
/// `x_tick_value` and `y_tick_value` convert an axis coordinate to the number that labels its tick. `None`
/// omits the label.
pub fn draw_axes<'a, X, Y>(
    area: &Area<'a>,
    x_axis: X,
    y_axis: Y,
    [x_label, y_label]: [&str; 2],
    x_tick_value: fn(&X::Value) -> f64,
    y_tick_value: impl Fn(f64) -> Option<f64>,
) -> DrawResult<Axes<'a, X::CoordDescType, Y::CoordDescType>>
where
    X: AsRangedCoord<CoordDescType: ValueFormatter<X::Value>>,
    Y: AsRangedCoord<Value = f64, CoordDescType: ValueFormatter<f64>>,
{
    let (chart_area, _) = area.split_horizontally(CHART_SIZE.width);
    let mut chart = ChartBuilder::on(&chart_area)
        .margin(12)
        .margin_right(24)
        .x_label_area_size(52)
        .y_label_area_size(92)
        .build_cartesian_2d(x_axis, y_axis)?;
    let x_range = chart.x_range();
    let y_range = chart.y_range();
    let x_min = x_tick_value(&x_range.start);
    let x_span = x_tick_value(&x_range.end) - x_min;
    // An axis that excludes zero may be logarithmic, where small tick values are not rounding errors.
    let y_span = if y_range.start <= 0.0 { y_range.end - y_range.start } else { 0.0 };
    let has_long_x_labels = format_tick(x_min, x_span).len() > 8 && x_min.abs() > 1e3 * x_span;
    chart
        .configure_mesh()
        .x_labels(if has_long_x_labels { 4 } else { 8 })
        .y_labels(9)
        .x_label_formatter(&|x| format_tick(x_tick_value(x), x_span))
        .y_label_formatter(&|&y| y_tick_value(y).map_or_else(String::new, |y| format_tick(y, y_span)))
        .x_desc(sanitize_text(x_label))
        .y_desc(sanitize_text(y_label))
        .label_style(("sans-serif", FONT_SIZE))
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.1))
        .draw()?;
    let corners = [(x_range.start, y_range.start), (x_range.end, y_range.end)];
    chart.plotting_area().draw(&Rectangle::new(corners, BLACK))?;
    Ok(Axes { chart, origin: area.get_base_pixel() })
}

/// Formats a tick value, as 0 if it is negligible relative to `axis_span`: plotters computes ticks by
/// repeated addition, so the tick at zero can have a rounding error.
pub fn format_tick(value: f64, axis_span: f64) -> String {
    format_number(if value.abs() < 1e-9 * axis_span { 0.0 } else { value })
}
