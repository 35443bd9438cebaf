//! Samples or weights as a grid of grayscale images.

use nalgebra::{DMatrix, DMatrixView};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{
    Area, DrawResult, FONT_SIZE, Pixel, Size, align_text, center_text, draw_text, estimate_max_width,
    format_number,
};
use super::figure::{Draw, Figure};
use crate::data::samples::Samples;
use crate::error::{PlotError, Result, check_not_empty};
use crate::model::Perceptron;

/// The maximum number of image pixels in a figure. Each can require its own SVG rectangle.
const MAX_PIXEL_COUNT: usize = 40_000;

const GRAY_LEVEL_COUNT: i32 = 32;

/// The space between images. The vertical space contains the caption.
const SPACING: Size = Size { width: 24, height: 42 };

/// The content of a [`plotimages`] or [`plotweights`] figure.
#[derive(Clone, Debug)]
pub struct Images {
    /// One image in each column.
    values: DMatrix<f64>,
    is_column_major: bool,
    height: usize,
    width: usize,
    captions: Vec<String>,
}

/// Plots each column of `p` as an image of `height` × `width` pixels, in row-major order unless you call
/// [`by_columns`](Figure::by_columns). All images share one gray scale, from white for the minimum value to
/// black for the maximum.
///
/// # Errors
///
/// Returns an error if `p` is empty, is not finite, does not have `height * width` rows, or has more than
/// 40,000 elements.
///
/// # Examples
///
/// ```
/// let images = newp::rng(0).rand(15, 2);
/// assert!(newp::plot::plotimages(&images, 5, 3)?.captions(&["one", "two"]).to_svg()?.contains("two"));
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "imagesc", alias = "plotchar")]
pub fn plotimages(p: &impl Samples, height: usize, width: usize) -> Result<Figure<Images>> {
    let p = p.as_argument("p");
    let (pixels_per_image, image_count) = p.shape();
    check_not_empty("pixels", pixels_per_image.min(image_count))?;
    if height.checked_mul(width) != Some(pixels_per_image) {
        return Err(PlotError::ImageShapeMismatch { value_count: pixels_per_image, height, width }.into());
    }
    if pixels_per_image.saturating_mul(image_count) > MAX_PIXEL_COUNT {
        return Err(PlotError::TooManyPixels { image_count, pixels_per_image, limit: MAX_PIXEL_COUNT }.into());
    }
    let captions = Vec::from_fn(image_count, |index| index.to_string());
    let content = Images { values: p.to_dense()?, is_column_major: false, height, width, captions };
    Ok(Figure { title: "Samples".to_owned(), content })
}

/// Plots the weights of each neuron as an image, like [`plotimages`], with the class name as its caption.
///
/// # Errors
///
/// Returns the errors of [`plotimages`], or an error if `net.class_names` is neither empty nor has one name
/// for each class.
///
/// # Examples
///
/// ```
/// let net = newp::Perceptron::new_p(&[[0.0, 16.0]; 64], 10)?;
/// assert!(newp::plot::plotweights(&net, 8, 8)?.to_svg()?.contains("Weights"));
/// # Ok::<(), newp::Error>(())
/// ```
#[doc(alias = "plotwb", alias = "hintonw")]
pub fn plotweights(net: &Perceptron, height: usize, width: usize) -> Result<Figure<Images>> {
    net.check_class_names()?;
    let weights = net.weights().as_slice();
    let neuron_count = net.neurons();
    // A transposed view avoids copying weights that may be too large to draw.
    let transposed =
        DMatrixView::from_slice_with_strides(weights, net.inputs(), neuron_count, neuron_count, 1);
    let figure = plotimages(&transposed, height, width)?.title("Weights");
    // A single neuron has two class names, and its weights represent the second class.
    Ok(match net.class_names.len().checked_sub(neuron_count) {
        Some(first_class) => figure.captions(&net.class_names[first_class..]),
        None => figure,
    })
}

impl Figure<Images> {
    /// Reads each image in column-major order, which is the layout of MATLAB's `img(:)`.
    #[doc(alias = "reshape")]
    pub fn by_columns(mut self) -> Self {
        self.content.is_column_major = true;
        self
    }

    /// Sets the captions below the images. The default is the index of each image.
    pub fn captions(mut self, captions: &[impl AsRef<str>]) -> Self {
        self.content.captions = captions.iter().map(|caption| caption.as_ref().to_owned()).collect();
        self
    }
}

struct Layout {
    /// The side of one image pixel, in SVG pixels.
    zoom: i32,
    /// The size of an image, including its caption and spacing.
    cell: Size,
    images_per_row: usize,
}

impl Images {
    fn compute_layout(&self) -> Layout {
        let image_count = self.values.ncols();
        let zoom = (120 / self.height.max(self.width) as i32).max(2);
        let cell = Size {
            width: (zoom * self.width as i32).max(estimate_max_width(&self.captions)) + SPACING.width,
            height: zoom * self.height as i32 + SPACING.height,
        };
        Layout { zoom, cell, images_per_row: image_count.min(5.max(image_count.isqrt())) }
    }

    fn get_pixel_value(&self, image: usize, row: usize, column: usize) -> f64 {
        let index = if self.is_column_major { column * self.height + row } else { row * self.width + column };
        self.values[(index, image)]
    }
}

impl Draw for Images {
    fn compute_size(&self) -> Size {
        let Layout { cell, images_per_row, .. } = self.compute_layout();
        let row_count = self.values.ncols().div_ceil(images_per_row);
        Size {
            width: (cell.width * images_per_row as i32 + SPACING.width).max(440),
            height: cell.height * row_count as i32 + 50,
        }
    }

    fn draw(&self, area: &Area, _background: &mut String) -> DrawResult {
        let Layout { zoom, cell, images_per_row } = self.compute_layout();
        let size = self.compute_size();
        let min = self.values.min();
        let max = self.values.max();
        // Halving prevents overflow. If all values are equal, the quotient is NaN, which casts to level 0.
        let to_level = |value: f64| {
            ((value / 2.0 - min / 2.0) / (max / 2.0 - min / 2.0) * f64::from(GRAY_LEVEL_COUNT - 1)).round()
                as i32
        };

        for image in 0..self.values.ncols() {
            let grid_row = (image / images_per_row) as i32;
            let grid_column = (image % images_per_row) as i32;
            let center_x = size.width / 2 + cell.width * (2 * grid_column + 1 - images_per_row as i32) / 2;
            let left = center_x - zoom * self.width as i32 / 2;
            let top = 6 + cell.height * grid_row;
            let to_pixel = |row: usize, column: usize| (left + zoom * column as i32, top + zoom * row as i32);
            for row in 0..self.height {
                let levels =
                    Vec::from_fn(self.width, |column| to_level(self.get_pixel_value(image, row, column)));
                // Each run of equal levels is one rectangle. White runs are omitted.
                let mut start = 0;
                for run in levels.chunk_by(|a, b| a == b) {
                    let end = start + run.len();
                    if run[0] > 0 {
                        area.draw(&Rectangle::new(
                            [to_pixel(row, start), to_pixel(row + 1, end)],
                            to_gray(run[0]),
                        ))?;
                    }
                    start = end;
                }
            }
            let (right, bottom) = to_pixel(self.height, self.width);
            area.draw(&Rectangle::new([(left, top), (right, bottom)], RGBColor(130, 130, 130)))?;
            let caption = self.captions.get(image).map_or("", String::as_str);
            draw_text(area, caption, (center_x, bottom + 16), center_text(FONT_SIZE))?;
        }
        draw_color_bar(area, (size.width / 2, size.height - 24), min, max)
    }
}

fn to_gray(level: i32) -> ShapeStyle {
    let lightness = 255 - (255 * level / (GRAY_LEVEL_COUNT - 1)) as u8;
    RGBColor(lightness, lightness, lightness).filled()
}

fn draw_color_bar(area: &Area, (center_x, y): Pixel, min: f64, max: f64) -> DrawResult {
    let to_x = |level: i32| center_x + 5 * (level - GRAY_LEVEL_COUNT / 2);
    for level in 0..GRAY_LEVEL_COUNT {
        area.draw(&Rectangle::new([(to_x(level), y - 7), (to_x(level + 1), y + 7)], to_gray(level)))?;
    }
    let left = to_x(0);
    let right = to_x(GRAY_LEVEL_COUNT);
    area.draw(&Rectangle::new([(left, y - 7), (right, y + 7)], BLACK))?;
    let format_limit = |value: f64| format_number(format!("{value:.3e}").parse().unwrap_or(value));
    draw_text(area, &format_limit(min), (left - 8, y), align_text(FONT_SIZE, HPos::Right))?;
    draw_text(area, &format_limit(max), (right + 8, y), align_text(FONT_SIZE, HPos::Left))
}
