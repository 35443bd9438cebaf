//! The typed value of one cell.

use std::fmt;

use jiff::civil::Time;

use super::parse::date::to_date_time;
use super::parse::duration::is_time_of_day;
use super::parse::number::Literal;

/// A cell as a file or the caller gave it. Only the column determines whether `007` is a number or `01/02/2024`
/// is in January, so such values stay `Text` until the column is parsed.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Empty,
    /// A decimal number from a text format.
    Literal(Literal),
    /// A finite number from a workbook or from `with_numbers`.
    Number(f64),
    Date(SheetDate),
    Text(&'a str),
}

/// A date or time from a workbook.
#[derive(Clone, Copy, Debug)]
pub struct SheetDate {
    /// Seconds since 1970-01-01 00:00.
    pub seconds: f64,
    /// The number that the workbook stores, which is what a model of format version 2 was trained on.
    pub serial: f64,
}

impl SheetDate {
    /// Returns whether this is a time without a date or a duration, whose two fields are the same duration in different units.
    pub fn is_time(self) -> bool {
        (self.seconds - 86_400.0 * self.serial).abs() < 1.0
    }
}

impl<'a> Cell<'a> {
    pub fn from_text(text: &'a str) -> Self {
        match Literal::parse(text.as_bytes()) {
            Some(literal) => Self::Literal(literal),
            None if text.is_empty() => Self::Empty,
            None => Self::Text(text),
        }
    }

    /// NaN is a missing value. An infinity becomes text, which is invalid in a column of numbers.
    pub fn from_number(value: f64) -> Self {
        match value {
            f64::INFINITY => Self::Text("inf"),
            f64::NEG_INFINITY => Self::Text("-inf"),
            _ if value.is_nan() => Self::Empty,
            _ => Self::Number(value),
        }
    }
}

/// Text as it was written, a number as its shortest decimal, a date in ISO 8601, and a duration as `36:15:00`.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Empty => Ok(()),
            Self::Literal(literal) => literal.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Text(text) => f.write_str(text),
            Self::Date(date @ SheetDate { seconds, .. }) if date.is_time() && !is_time_of_day(seconds) => {
                let sign = if seconds < 0.0 { "-" } else { "" };
                let hours = (seconds.abs() / 3600.0).floor();
                write!(f, "{sign}{hours}:{}", to_date_time(seconds.abs()).strftime("%M:%S%.f"))
            }
            Self::Date(date) => match to_date_time(date.seconds) {
                value if date.is_time() => value.time().fmt(f),
                value if value.time() == Time::midnight() => value.date().fmt(f),
                value => write!(f, "{} {}", value.date(), value.time()),
            },
        }
    }
}
