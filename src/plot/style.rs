//! Colors and markers.

use plotters::prelude::*;

use super::canvas::{Area, DrawResult, Pixel};

/// The Okabe-Ito palette without yellow, which has too little contrast on white.
const CLASS_COLORS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(70, 70, 70),
];

/// Dark colors for decision boundaries and star markers, distinct from [`CLASS_COLORS`].
const OVERLAY_COLORS: [RGBColor; 5] =
    [BLACK, RGBColor(94, 60, 153), RGBColor(140, 81, 10), RGBColor(1, 102, 94), RGBColor(120, 120, 120)];

/// Polylines relative to the marker's center. 10 shapes and 7 colors give 70 distinct markers.
const MARKER_SHAPES: [&[Pixel]; 10] = [
    &[], // An empty polyline denotes a circle.
    &[(-6, 0), (6, 0), (0, 0), (0, -6), (0, 6)],
    &[(0, -6), (6, 4), (-6, 4), (0, -6)],
    &[(-5, -5), (5, -5), (5, 5), (-5, 5), (-5, -5)],
    &[(-5, -5), (5, 5), (0, 0), (5, -5), (-5, 5)],
    &[(0, -6), (6, 0), (0, 6), (-6, 0), (0, -6)],
    &[(0, 6), (6, -4), (-6, -4), (0, 6)],
    &[(0, 6), (0, 0), (-5, -5), (0, 0), (5, -5)],
    &[(-5, -5), (5, -5), (-5, 5), (5, 5), (-5, -5)],
    &[(6, 0), (-4, 6), (-4, -6), (6, 0)],
];

pub const STAR: &[Pixel] = &[(0, -9), (5, 7), (-9, -3), (9, -3), (-5, 7), (0, -9)];

pub fn get_class_color(index: usize) -> RGBColor {
    CLASS_COLORS[index % CLASS_COLORS.len()]
}

pub fn get_overlay_color(index: usize) -> RGBColor {
    OVERLAY_COLORS[index % OVERLAY_COLORS.len()]
}

pub fn format_color(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}")
}

/// The symbol of a data point or a legend entry.
#[derive(Clone, Copy)]
pub enum Symbol {
    Marker(&'static [Pixel], RGBColor),
    /// The marker of a class inside a circle.
    CircledMarker(usize),
    SolidLine(RGBColor),
    DashedLine(RGBColor),
    /// No symbol, for a legend entry that is only a note.
    Blank,
}

impl Symbol {
    pub fn from_class(class: usize) -> Self {
        Self::Marker(MARKER_SHAPES[class % MARKER_SHAPES.len()], get_class_color(class))
    }

    pub fn draw(self, area: &Area, center: Pixel) -> DrawResult {
        let draw_polyline = |offsets: &[Pixel], color: RGBColor| {
            let points: Vec<_> = offsets.iter().map(|(dx, dy)| (center.0 + dx, center.1 + dy)).collect();
            area.draw(&PathElement::new(points, color.stroke_width(2)))
        };
        match self {
            Self::Marker([], color) => area.draw(&Circle::new(center, 5, color.stroke_width(2)))?,
            Self::Marker(offsets, color) => draw_polyline(offsets, color)?,
            Self::CircledMarker(class) => {
                area.draw(&Circle::new(center, 11, get_class_color(class).mix(0.25).filled()))?;
                area.draw(&Circle::new(center, 11, BLACK))?;
                Self::from_class(class).draw(area, center)?;
            }
            Self::SolidLine(color) => draw_polyline(&[(-12, 0), (12, 0)], color)?,
            Self::DashedLine(color) => {
                draw_polyline(&[(-12, 0), (-3, 0)], color)?;
                draw_polyline(&[(3, 0), (12, 0)], color)?;
            }
            Self::Blank => {}
        }
        Ok(())
    }
}
