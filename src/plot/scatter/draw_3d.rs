//! Rendering of a scatter plot with three inputs.

use plotters::coord::CoordTranslate;
use plotters::prelude::*;

use super::content::Scatter;
use super::series::{collect_boundaries, collect_series, draw_markers};
use crate::plot::canvas::{Area, DrawResult, FONT_SIZE, center_text, draw_text};
use crate::plot::chart::{CHART_SIZE, format_tick};
use crate::plot::plane::{Point, is_in_bounds};
use crate::plot::style::get_overlay_color;

/// If there are at most this many points, a vertical stem from each to the bottom plane shows its depth.
const MAX_STEM_COUNT: usize = 100;

pub fn draw_3d(scatter: &Scatter, area: &Area) -> DrawResult {
    let bounds = scatter.compute_bounds();
    let [[x_min, x_max], [y_min, y_max], [z_min, z_max]] = bounds;
    let (chart_area, _) = area.split_horizontally(CHART_SIZE.width);
    // In plotters, the second axis is vertical and the third points toward the viewer.
    let mut chart =
        ChartBuilder::on(&chart_area).build_cartesian_3d(x_min..x_max, z_min..z_max, y_max..y_min)?;
    chart.with_projection(|mut projection| {
        projection.yaw = 0.55;
        projection.pitch = 0.3;
        projection.scale = 0.8;
        projection.into_matrix()
    });
    let min_span = (x_max - x_min).min(y_max - y_min).min(z_max - z_min);
    let formatter = |&value: &f64| format_tick(value, min_span);
    chart
        .configure_axes()
        .x_labels(6)
        .y_labels(6)
        .z_labels(6)
        .x_formatter(&formatter)
        .y_formatter(&formatter)
        .z_formatter(&formatter)
        .label_style(("sans-serif", FONT_SIZE))
        .axis_panel_style(BLACK.mix(0.03))
        .light_grid_style(TRANSPARENT)
        .bold_grid_style(BLACK.mix(0.12))
        .draw()?;
    let origin = area.get_base_pixel();
    let to_pixel = |[x, y, z]: Point| {
        let pixel = chart.as_coord_spec().translate(&(x, z, y));
        (pixel.0 - origin.0, pixel.1 - origin.1)
    };

    // Each axis label is at a pixel offset from an anchor point on its axis.
    let label_anchors = [
        ([x_min.midpoint(x_max), y_min, z_min], (-25, 45)),
        ([x_max, y_min.midpoint(y_max), z_min], (70, 30)),
        ([x_min, y_min, z_max], (-10, -35)),
    ];
    for (axis, (anchor, (dx, dy))) in label_anchors.into_iter().enumerate() {
        let (x, y) = to_pixel(anchor);
        draw_text(area, &scatter.format_axis_label(axis), (x + dx, y + dy), center_text(FONT_SIZE))?;
    }
    for (index, boundary) in collect_boundaries(scatter, bounds).iter().enumerate() {
        // A 3D figure has no animation, and `collect_boundaries` omits planes that have no vertices.
        let mut vertices: Vec<_> = boundary.steps[0].clip(bounds).into_iter().map(to_pixel).collect();
        let (x, y) = vertices[0];
        let color = get_overlay_color(index);
        area.draw(&Polygon::new(vertices.clone(), color.mix(0.15)))?;
        vertices.push((x, y));
        area.draw(&PathElement::new(vertices, color.stroke_width(2)))?;
        draw_text(area, &boundary.tag, (x, y - 14), center_text(FONT_SIZE))?;
    }
    let series = collect_series(scatter);
    let points = series.iter().flat_map(|series| series.points);
    if points.clone().count() <= MAX_STEM_COUNT {
        for &[x, y, z] in points.filter(|point| is_in_bounds(point, bounds)) {
            area.draw(&PathElement::new([to_pixel([x, y, z]), to_pixel([x, y, z_min])], BLACK.mix(0.3)))?;
        }
    }
    draw_markers(area, &series, bounds, to_pixel)
}
