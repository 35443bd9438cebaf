//! Rendering of a scatter plot with one or two inputs.

use nalgebra::DMatrix;

use super::content::{Overlay, Pattern, Scatter};
use super::series::{assign_styles, collect_boundaries, collect_series, decode_class, draw_markers};
use crate::data::samples::sealed::Samples as _;
use crate::error::{Error, Result};
use crate::model::ModelRef;
use crate::plot::animation::render_animation;
use crate::plot::canvas::{Area, DrawError, DrawResult};
use crate::plot::chart::{Viewport, draw_axes};
use crate::plot::plane::Bounds;
use crate::plot::regions::{Class, UnitPoint, render_regions};

/// The number of points in one call to the net. It bounds the memory for a net with many inputs.
const BATCH_SIZE: usize = 200;

pub fn draw_2d(scatter: &Scatter, area: &Area, background: &mut String) -> DrawResult {
    let bounds = scatter.compute_bounds();
    let [[left, right], [bottom, top], _] = bounds;
    let [x_label, y_label] = [0, 1].map(|axis| scatter.format_axis_label(axis));
    let axes = draw_axes(area, left..right, bottom..top, [&x_label, &y_label], |&x| x, Some)?;
    let viewport = Viewport {
        limits: [left, right, bottom, top],
        bottom_left: axes.to_pixel(left, bottom),
        top_right: axes.to_pixel(right, top),
    };

    for (overlay, _) in &scatter.overlays {
        if let Overlay::Regions(net) = overlay {
            let regions = render_regions(
                |points| classify_points(scatter, net.as_model_ref(), bounds, points),
                viewport,
            );
            *background += &regions.map_err(|error| match error {
                // The column would be an index into the internal grid, not into the caller's samples.
                Error::Overflow { .. } => DrawError(Error::Overflow { column: None }),
                error => DrawError(error),
            })?;
        }
    }
    draw_markers(area, &collect_series(scatter), bounds, |[x, y, _]| axes.to_pixel(x, y))?;
    let mut animated = Vec::new();
    for (index, boundary) in collect_boundaries(scatter, bounds).into_iter().enumerate() {
        match boundary.steps {
            [plane] => {
                plane.to_line().draw(area, viewport, |x, y| axes.to_pixel(x, y), index, &boundary.tag)?
            }
            steps => animated.push((index, steps.iter().map(|plane| plane.to_line()).collect())),
        }
    }
    if !animated.is_empty() {
        *background += &render_animation(&animated, viewport);
    }
    Ok(())
}

/// Returns the style index of the net's output at each of `points`, which are relative to `bounds`.
fn classify_points(
    scatter: &Scatter,
    model: ModelRef,
    bounds: Bounds,
    points: &[UnitPoint],
) -> Result<Vec<Class>> {
    let styles = assign_styles(scatter);
    let mut classes = Vec::new();
    for batch in points.chunks(BATCH_SIZE) {
        let mut p =
            DMatrix::from_fn(scatter.input_count(), batch.len(), |input, _| scatter.input_means[input]);
        for (axis, input) in scatter.axis_inputs.into_iter().flatten().enumerate() {
            let [min, max] = bounds[axis];
            for (column, point) in batch.iter().enumerate() {
                p[(input, column)] = min + (max - min) * point[axis];
            }
        }
        let p = p.as_argument("p");
        let is_smooth = model.output_layer().transfer_fcn.is_smooth();
        if is_smooth {
            classes.extend(model.classify(&p)?.into_iter().map(Some));
        } else {
            for outputs in model.sim(&p)?.column_iter() {
                let pattern: Pattern = (0..outputs.len()).filter(|&neuron| outputs[neuron] == 1.0).collect();
                classes.push(decode_class(scatter, &pattern).or_else(|| styles.get(&pattern).copied()));
            }
        }
    }
    Ok(classes)
}
