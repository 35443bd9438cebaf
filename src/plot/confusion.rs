//! A confusion matrix as a heat map.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{
    Area, DrawResult, FONT_SIZE, Size, align_text, center_text, draw_text, estimate_max_width,
};
use super::chart::CHART_SIZE;
use super::figure::{Draw, Figure};
use super::style::get_class_color;
use crate::error::PlotError;
use crate::toolbox::confusion::Confusion;

/// The maximum number of classes for which the figure is readable.
const MAX_CLASS_COUNT: usize = 100;

/// The content of a [`plotconfusion`] figure.
#[derive(Clone, Debug)]
pub struct Counts {
    /// `None` if `class_count` exceeds the limit, so that a large matrix is not copied.
    confusion: Option<Confusion>,
    class_count: usize,
}

/// Plots a confusion matrix, with a row for each true class. The shade of a cell is proportional to its
/// fraction of the row total. Rendering the figure fails if there are more than 100 classes.
///
/// # Examples
///
/// ```
/// let confusion = newp::Confusion::new(&[0, 1, 1, 1], &[0, 1, 1, 0])?;
/// assert!(newp::plot::plotconfusion(&confusion).to_svg()?.contains("75.0%"));
/// # Ok::<(), newp::Error>(())
/// ```
pub fn plotconfusion(confusion: &Confusion) -> Figure<Counts> {
    let title =
        format!("Confusion: {:.1}% of {} correct", 100.0 * confusion.accuracy(), confusion.counts().sum());
    let class_count = confusion.names().len();
    let confusion = (class_count <= MAX_CLASS_COUNT).then(|| confusion.clone());
    Figure { title, content: Counts { confusion, class_count } }
}

/// Dimensions in pixels.
struct Layout {
    cell_size: i32,
    /// The width of the longest class name.
    label_width: i32,
    /// Whether the class names below the grid are vertical, because they are wider than a cell.
    rotates_labels: bool,
}

impl Layout {
    fn new(confusion: &Confusion) -> Self {
        let cell_size = (480 / confusion.names().len() as i32).clamp(36, 130);
        let label_width = estimate_max_width(confusion.names());
        Self { cell_size, label_width, rotates_labels: label_width > cell_size - 6 }
    }
}

impl Draw for Counts {
    fn compute_size(&self) -> Size {
        let Some(confusion) = &self.confusion else { return CHART_SIZE };
        let Layout { cell_size, label_width, rotates_labels } = Layout::new(confusion);
        let grid_size = cell_size * self.class_count as i32;
        let label_height = if rotates_labels { label_width } else { 16 };
        Size { width: grid_size + label_width + 100, height: grid_size + label_height + 70 }
    }

    fn draw(&self, area: &Area, _background: &mut String) -> DrawResult {
        let class_count = self.class_count;
        let Some(confusion) = &self.confusion else {
            return Err(PlotError::TooManyClasses { class_count, limit: MAX_CLASS_COUNT }.into());
        };
        let counts = confusion.counts();
        let Layout { cell_size, label_width, rotates_labels } = Layout::new(confusion);
        // Returns the top left corner of a cell.
        let to_pixel = |row: usize, column: usize| {
            (label_width + 60 + cell_size * column as i32, 6 + cell_size * row as i32)
        };
        let (left, top) = to_pixel(0, 0);
        let (right, bottom) = to_pixel(class_count, class_count);
        let count_font_size =
            FONT_SIZE.min(2.0 * f64::from(cell_size) / (counts.max().to_string().len() + 1) as f64);

        for (class, name) in confusion.names().iter().enumerate() {
            let row_total = counts.row(class).sum() as f64;
            for (column, &count) in counts.row(class).iter().enumerate().filter(|(_, count)| **count > 0) {
                let opacity = 0.08 + 0.92 * count as f64 / row_total;
                let (x, y) = to_pixel(class, column);
                let fill = get_class_color(0).mix(opacity).filled();
                area.draw(&Rectangle::new([(x, y), (x + cell_size, y + cell_size)], fill))?;
                let style = center_text(count_font_size).color(if opacity > 0.7 { &WHITE } else { &BLACK });
                draw_text(area, &count.to_string(), (x + cell_size / 2, y + cell_size / 2), style)?;
            }
            let (x, y) = to_pixel(class, class);
            for grid_line in [[(left, y), (right, y)], [(x, top), (x, bottom)]] {
                area.draw(&PathElement::new(grid_line, BLACK.mix(0.15)))?;
            }
            let right_aligned = align_text(FONT_SIZE, HPos::Right);
            draw_text(area, name, (left - 8, y + cell_size / 2), right_aligned.clone())?;
            if rotates_labels {
                let style = right_aligned.transform(FontTransform::Rotate270);
                draw_text(area, name, (x + cell_size / 2, bottom + 8), style)?;
            } else {
                draw_text(area, name, (x + cell_size / 2, bottom + 16), center_text(FONT_SIZE))?;
            }
        }
        area.draw(&Rectangle::new([(left, top), (right, bottom)], BLACK))?;
        let vertical = center_text(FONT_SIZE).transform(FontTransform::Rotate270);
        draw_text(area, "true class", (22, top.midpoint(bottom)), vertical)?;
        let x_label_position = (left.midpoint(right), self.compute_size().height - 26);
        draw_text(area, "predicted class", x_label_position, center_text(FONT_SIZE))
    }
}
