//! The plotters drawing area, and text on it.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::{Error, PlotError};

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// An `(x, y)` position in pixels, with `y` increasing downward.
pub type Pixel = (i32, i32);

/// A size in pixels.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub width: i32,
    pub height: i32,
}

pub type DrawResult<T = ()> = Result<T, DrawError>;

/// Wraps [`Error`] so that `?` converts plotters' errors, without a public `From` impl that exposes plotters.
#[derive(Debug)]
pub struct DrawError(pub Error);

impl From<PlotError> for DrawError {
    fn from(error: PlotError) -> Self {
        Self(error.into())
    }
}

impl From<DrawingAreaErrorKind<std::io::Error>> for DrawError {
    fn from(error: DrawingAreaErrorKind<std::io::Error>) -> Self {
        PlotError::Backend { cause: Box::new(error) }.into()
    }
}

/// The font size of all text except titles.
pub const FONT_SIZE: f64 = 18.0;

/// Returns a vertically centered text style.
pub fn align_text(font_size: f64, alignment: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", font_size).into_font()).pos(Pos::new(alignment, VPos::Center))
}

pub fn center_text(font_size: f64) -> TextStyle<'static> {
    align_text(font_size, HPos::Center)
}

/// Replaces the characters that XML forbids. plotters escapes the markup characters.
pub fn sanitize_text(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c.is_whitespace(), " ")
        .replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

pub fn draw_text(area: &Area, text: &str, position: Pixel, style: TextStyle) -> DrawResult {
    Ok(area.draw(&Text::new(sanitize_text(text), position, style))?)
}

/// Estimates the width in pixels of the longest of `texts` at [`FONT_SIZE`], capped at 80 characters.
pub fn estimate_max_width<'a>(texts: impl IntoIterator<Item = &'a String>) -> i32 {
    const CHARACTER_WIDTH: i32 = 9;
    // CJK characters and emoji, from U+2E80, are twice as wide.
    let count_columns =
        |text: &String| text.chars().map(|c| if c < '\u{2e80}' { 1 } else { 2 }).sum::<usize>();
    CHARACTER_WIDTH * texts.into_iter().map(count_columns).max().unwrap_or(0).min(80) as i32
}

/// Formats `value` with at most 12 significant digits, which hides floating-point rounding errors.
pub fn format_number(value: f64) -> String {
    // Adding 0.0 converts −0.0 to 0.0.
    let value = format!("{value:.11e}").parse::<f64>().unwrap_or(value) + 0.0;
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}
