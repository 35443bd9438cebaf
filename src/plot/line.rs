//! The decision boundary of a neuron in two dimensions.

use plotters::prelude::*;

use super::canvas::{Area, DrawResult, FONT_SIZE, Pixel, center_text, draw_text};
use super::chart::{Limits, Viewport};
use super::style::get_overlay_color;

/// The position of each boundary's arrow, as a fraction of its length. They differ because boundaries often
/// intersect near their midpoints.
const ARROW_POSITIONS: [f64; 5] = [0.35, 0.65, 0.2, 0.8, 0.5];

/// The vertices of an arrow in pixels, as (distance from the line, distance along the line).
const ARROW_VERTICES: [(f64, f64); 7] =
    [(0.0, -1.0), (14.0, -1.0), (14.0, -5.0), (24.0, 0.0), (14.0, 5.0), (14.0, 1.0), (0.0, 1.0)];

/// The line w·p + b = 0, in data coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub w: [f64; 2],
    pub b: f64,
}

impl Line {
    /// Scales the coefficients to a maximum magnitude of 1, so that w·p + b cannot overflow within the limits.
    pub fn normalize(self) -> Self {
        let max_magnitude = self.w[0].abs().max(self.w[1].abs()).max(self.b.abs());
        Self { w: self.w.map(|weight| weight / max_magnitude), b: self.b / max_magnitude }
    }

    /// Returns the endpoints of the segment that is within the limits, or `None` if there is none.
    pub fn clip(self, [left, right, bottom, top]: Limits) -> Option<[(f64, f64); 2]> {
        let Self { w, b } = self.normalize();
        // A zero weight gives a non-finite coordinate, which `clamp_if_near` rejects.
        let on_vertical_edges = [left, right].map(|x| (x, -(w[0] * x + b) / w[1]));
        let on_horizontal_edges = [bottom, top].map(|y| (-(w[1] * y + b) / w[0], y));
        let clamp_if_near = |value: f64, min: f64, max: f64| {
            // The tolerance keeps a line through a corner despite rounding errors.
            let tolerance = 1e-9 * (max - min);
            (min - tolerance..=max + tolerance).contains(&value).then(|| value.clamp(min, max))
        };
        let intersections = on_vertical_edges
            .into_iter()
            .chain(on_horizontal_edges)
            .filter_map(|(x, y)| clamp_if_near(x, left, right).zip(clamp_if_near(y, bottom, top)));
        let is_steep = (w[0] * (right - left)).abs() > (w[1] * (top - bottom)).abs();
        let compare =
            |a: &(f64, f64), b: &(f64, f64)| if is_steep { a.1.total_cmp(&b.1) } else { a.0.total_cmp(&b.0) };
        let endpoints = [intersections.clone().min_by(compare)?, intersections.max_by(compare)?];
        (endpoints[0] != endpoints[1]).then_some(endpoints)
    }

    /// Returns the gradient of the normalized w·p + b in pixel coordinates. It points to the side where the
    /// neuron fires.
    pub fn compute_pixel_gradient(self, viewport: Viewport) -> (f64, f64) {
        let w = self.normalize().w;
        let [left, right, bottom, top] = viewport.limits;
        (w[0] * (right - left) / viewport.width(), -w[1] * (top - bottom) / viewport.height())
    }

    /// Draws the line, an arrow to the side where the neuron fires, and `tag` at the tip of the arrow.
    /// `style_index` selects the color and the position of the arrow.
    pub fn draw(
        self,
        area: &Area,
        viewport: Viewport,
        to_pixel: impl Fn(f64, f64) -> Pixel,
        style_index: usize,
        tag: &str,
    ) -> DrawResult {
        let Some(endpoints) = self.clip(viewport.limits) else { return Ok(()) };
        let [start, end] = endpoints.map(|(x, y)| to_pixel(x, y));
        let color = get_overlay_color(style_index);
        area.draw(&PathElement::new([start, end], color.stroke_width(2)))?;

        let (dx, dy) = self.compute_pixel_gradient(viewport);
        let (sin, cos) = dy.atan2(dx).sin_cos();
        let fraction = ARROW_POSITIONS[style_index % ARROW_POSITIONS.len()];
        let base_x = f64::from(start.0) + fraction * f64::from(end.0 - start.0);
        let base_y = f64::from(start.1) + fraction * f64::from(end.1 - start.1);
        let transform = |(normal, tangent): (f64, f64)| {
            let x = base_x + normal * cos - tangent * sin;
            let y = base_y + normal * sin + tangent * cos;
            (x.round() as i32, y.round() as i32)
        };
        area.draw(&Polygon::new(ARROW_VERTICES.map(transform), color))?;
        draw_text(area, tag, transform((34.0, 0.0)), center_text(FONT_SIZE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clip_handles_vertical_steep_and_degenerate_lines() {
        let limits = [-1.0, 1.0, -1.0, 1.0];
        assert_eq!(Line { w: [1.0, 0.0], b: 0.0 }.clip(limits), Some([(0.0, -1.0), (0.0, 1.0)]));
        assert_eq!(Line { w: [10.0, -1.0], b: 0.0 }.clip(limits), Some([(-0.1, -1.0), (0.1, 1.0)]));
        assert_eq!(Line { w: [1e308, 1e308], b: 0.0 }.clip(limits), Some([(-1.0, 1.0), (1.0, -1.0)]));
        for (w, b) in [([0.0, 0.0], 0.0), ([0.0, 0.0], 1.0), ([1.0, 1.0], 3.0), ([1.0, 1.0], 2.0)] {
            assert_eq!(Line { w, b }.clip(limits), None);
        }
    }

    #[test]
    fn clipped_endpoints_lie_on_line_and_frame() {
        let limits = [100.0, 103.0, -0.02, 0.05];
        let [left, right, bottom, top] = limits;
        for u in crate::rng(1).rand(4, 500).column_iter() {
            let w = [u[0] - 0.5, 100.0 * (u[1] - 0.5)];
            let interior_point = (left + 3.0 * u[2], bottom + 0.07 * u[3]);
            let b = -(w[0] * interior_point.0 + w[1] * interior_point.1);
            for (x, y) in (Line { w, b }).clip(limits).unwrap() {
                assert!((w[0] * x + w[1] * y + b).abs() < 1e-11);
                assert!(x == left || x == right || y == bottom || y == top);
                assert!((left..=right).contains(&x) && (bottom..=top).contains(&y));
            }
        }
    }
}
