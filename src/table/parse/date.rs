//! Dates and times, parsed by `jiff` into seconds since 1970-01-01 00:00 UTC.
//!
//! A value without an offset is taken as UTC, and a time without a date is on 1970-01-01.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::{SignedDuration, Timestamp};

use super::duration::{is_time_of_day, parse_duration};
use super::text::trim;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// Longer text is tried only against the formats that the user gave.
const MAX_LENGTH: usize = 64;

/// The field that comes first in a date such as `01-02-03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    Day,
    Month,
    Year,
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::Day, Self::Month, Self::Year];

    /// Returns the order of the fields in a `strptime` format, if it has a date.
    pub fn from_format(format: &str) -> Option<Self> {
        format.split('%').skip(1).find_map(|specifier| {
            match specifier.chars().find(char::is_ascii_alphabetic)? {
                'd' | 'e' => Some(Self::Day),
                'm' | 'b' | 'B' | 'h' | 'D' => Some(Self::Month),
                'y' | 'Y' | 'F' => Some(Self::Year),
                _ => None,
            }
        })
    }
}

/// The value of a cell under each [`DateOrder`], or NaN where it is invalid under that order. It is infinite
/// where it would be a day without a year, which only makes the cell ambiguous.
pub type Readings = [f64; 3];

#[derive(Clone, Copy)]
pub struct ParsedDate {
    pub readings: Readings,
    /// Whether it is a time without a date.
    pub is_time: bool,
}

impl ParsedDate {
    /// Returns a value that is the same under every [`DateOrder`].
    pub fn new(seconds: f64, is_time: bool) -> Self {
        Self { readings: [seconds; 3], is_time }
    }
}

/// The built-in formats whose first separator is `separator`: those that apply under any [`DateOrder`], and those
/// that apply only under their own.
fn get_date_formats(separator: char) -> (&'static [&'static str], &'static [&'static str]) {
    match separator {
        '-' => (
            &["%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y", "%b-%d-%Y", "%Y-%b-%d"],
            &["%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
        ),
        '/' => (&["%Y/%m/%d", "%d/%b/%Y", "%d/%b/%y"], &["%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y"]),
        '.' => (&["%Y.%m.%d", "%d. %B %Y", "%b. %d, %Y"], &["%d.%m.%Y", "%m.%d.%Y", "%d.%m.%y", "%m.%d.%y"]),
        ' ' => (
            &[
                "%d %b %Y",
                "%d %B %Y",
                "%b %d, %Y",
                "%B %d, %Y",
                "%b %d %Y",
                "%B %d %Y",
                "%d %B, %Y",
                "%d %b %y",
                "%a %b %d %Y",
                "%a %d %b %Y",
            ],
            &[],
        ),
        ',' => (&["%a, %d %b %Y", "%a, %b %d, %Y", "%A, %B %d, %Y", "%A, %d %B %Y"], &[]),
        '年' => (&["%Y年%m月%d日"], &[]),
        _ => (&[], &[]),
    }
}

/// Parses a date, a time or both, by the user's `formats` and the built-in ones.
pub fn parse_date(text: &str, formats: &[String]) -> Option<ParsedDate> {
    let text = trim(text);
    let mut parsed = None;
    if text.len() <= MAX_LENGTH && text.bytes().any(|byte| byte.is_ascii_digit()) {
        parsed = parse_iso(text)
            .or_else(|| parse_built_in(text))
            .or_else(|| parse_month(text))
            .or_else(|| parse_built_in(&simplify(text)?));
    }
    if let Some((format, seconds)) =
        formats.iter().find_map(|format| Some((format, parse_with_format(text, format)?)))
    {
        let order = DateOrder::from_format(format);
        let is_time = order.is_none() && !format.contains("%s");
        parsed.get_or_insert(ParsedDate::new(seconds, is_time)).readings
            [order.unwrap_or(DateOrder::Year) as usize] = seconds;
    }
    parsed
}

/// Parses all of `text` by a `strptime` format. A month without a day is its first day, and a day without a year
/// is in the leap year 1972.
pub fn parse_with_format(text: &str, format: &str) -> Option<f64> {
    let mut fields = BrokenDownTime::parse(format, text).ok()?;
    if let Ok(timestamp) = fields.to_timestamp() {
        return Some(timestamp.as_millisecond() as f64 / 1000.0);
    }
    let has_date = fields.year().is_some() || fields.month().is_some() || fields.day().is_some();
    let date = if has_date { complete_date(&mut fields)? } else { EPOCH.date() };
    let time =
        if fields.hour().is_some() { fields.to_time().ok()? } else { has_date.then(Time::midnight)? };
    Some(to_seconds(date.to_datetime(time)))
}

/// Returns whether `format` can parse the text that it writes.
pub fn is_valid_format(format: &str) -> bool {
    let example = BrokenDownTime::from(Timestamp::UNIX_EPOCH).to_string(format);
    !format.contains(['\n', '\r']) && example.is_ok_and(|text| parse_with_format(&text, format).is_some())
}

pub fn to_seconds(date_time: DateTime) -> f64 {
    date_time.duration_since(EPOCH).as_millis() as i64 as f64 / 1000.0
}

/// The inverse of [`to_seconds`]. Values outside the years −9999 to 9999 saturate.
pub fn to_date_time(seconds: f64) -> DateTime {
    EPOCH.saturating_add(SignedDuration::from_millis((seconds * 1000.0).round() as i64))
}

/// Parses the usual forms of ISO 8601, several times as fast as [`parse_built_in`] and with the same result.
fn parse_iso(text: &str) -> Option<ParsedDate> {
    let [b'1'..=b'9', _, _, _, b'-', _, _, b'-', _, _, time @ ..] = text.as_bytes() else { return None };
    let date_time = match time.trim_suffix(b"Z") {
        [] => text.parse::<Date>().ok()?.into(),
        [b'T' | b' ', _, _, b':', _, _, b':', _, _, fraction @ ..]
            if fraction.trim_prefix(b".").iter().all(u8::is_ascii_digit) =>
        {
            text.trim_suffix('Z').parse().ok()?
        }
        _ => return None,
    };
    Some(ParsedDate::new(to_seconds(date_time), false))
}

fn parse_built_in(text: &str) -> Option<ParsedDate> {
    // OpenDocument stores a time as an ISO 8601 duration.
    if text.starts_with("PT") {
        let seconds = parse_duration(text)?.value;
        return is_time_of_day(seconds).then_some(ParsedDate::new(seconds, true));
    }
    let separator = text.chars().find(|c| !c.is_ascii_alphanumeric());
    if separator == Some(':') {
        return parse_time(text, EPOCH.date()).map(|seconds| ParsedDate::new(seconds, true));
    }
    let (unordered, ordered) = separator.map(get_date_formats).unwrap_or_default();
    // These formats have no separator, or have the time before the year.
    let whole_formats: &[_] = match (separator, text.len()) {
        (None, 9) => &["%d%b%Y"],
        (None, 15 | 16) => &["%Y%m%dT%H%M%S", "%Y%m%dT%H%M%SZ"],
        (Some(' '), 23..=30) => &["%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y"],
        _ => &[],
    };
    let seconds = unordered.iter().find_map(|format| parse_date_and_time(text, format));
    if let Some(seconds) =
        seconds.or_else(|| whole_formats.iter().find_map(|format| parse_with_format(text, format)))
    {
        return Some(ParsedDate::new(seconds, false));
    }
    let mut readings = None;
    for format in ordered {
        if let Some(seconds) = parse_date_and_time(text, format) {
            readings.get_or_insert([f64::NAN; 3])[DateOrder::from_format(format)? as usize] = seconds;
        }
    }
    readings.map(|readings| ParsedDate { readings, is_time: false })
}

/// Parses a month and a year, as the first day of that month.
fn parse_month(text: &str) -> Option<ParsedDate> {
    let (first, second) = text.split_once(['-', '/', ' '])?;
    [[first, second], [second, first]].into_iter().find_map(|[month, year]| {
        let is_named = month.starts_with(char::is_alphabetic);
        let year_format = match year.len() {
            2 if is_named => "%y",
            3 if is_named => "'%y",
            // Other numbers make fractions and codes, such as `1/4000` and `2024-7`.
            4 if is_named || !text.contains(' ') && (month.len() == 2 || month == first) => "%Y",
            _ => return None,
        };
        let year = BrokenDownTime::parse(year_format, year)
            .ok()?
            .year()
            .filter(|year| (1700..2200).contains(year))?;
        let month =
            ["%m", "%b", "%B"].into_iter().find_map(|format| BrokenDownTime::parse(format, month).ok())?;
        let date = Date::new(year, month.month()?, 1).ok()?;
        let mut parsed = ParsedDate::new(to_seconds(date.into()), false);
        if year_format == "%y" {
            let could_be_day = (1..=31).contains(&(year % 100));
            parsed.readings[DateOrder::Day as usize] = if could_be_day { f64::INFINITY } else { f64::NAN };
            parsed.readings[DateOrder::Month as usize] = f64::NAN;
        }
        Some(parsed)
    })
}

/// Removes the suffix of an ordinal day, and abbreviates September as `strptime` does. Returns `None` if there is
/// nothing to change.
fn simplify(text: &str) -> Option<String> {
    let is_ordinal = |&[digit, first, second]: &[u8; 3]| {
        digit.is_ascii_digit() && [b"st", b"nd", b"rd", b"th"].contains(&&[first | 0x20, second | 0x20])
    };
    let simplified = match text.as_bytes().array_windows().position(is_ordinal) {
        Some(index) => [&text[..=index], text[index + 3..].trim_prefix(" of")].concat(),
        None if text.contains("Sept") => text.to_owned(),
        None => return None,
    };
    Some(if text.contains("September") { simplified } else { simplified.replacen("Sept", "Sep", 1) })
}

/// Parses a date by `format`, and the time that may follow it.
fn parse_date_and_time(text: &str, format: &str) -> Option<f64> {
    let (mut fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let (date_text, rest) = text.split_at_checked(length)?;
    // `jiff` accepts years with fewer digits, which would make dates of codes such as `1-2-3` and `1.2.10`.
    let is_two_digits = |field: Option<&str>| field.is_some_and(|field| field.len() == 2);
    let mut numbers = date_text.split(|c: char| !c.is_ascii_digit());
    let is_complete = match format {
        "%d.%m.%y" | "%m.%d.%y" => length == 8,
        _ if format.starts_with("%y") => is_two_digits(numbers.next()),
        _ if format.ends_with("%y") => is_two_digits(numbers.next_back()),
        _ => fields.year()? >= 1000 || text.starts_with("000"),
    };
    let date = complete_date(&mut fields).filter(|_| is_complete)?;
    match rest {
        "" => Some(to_seconds(date.into())),
        _ => parse_time(rest.strip_prefix(['T', ' ', ',', ':'])?.trim_start().trim_prefix("at "), date),
    }
}

fn complete_date(fields: &mut BrokenDownTime) -> Option<Date> {
    if fields.day().is_none() && fields.month().is_some() {
        fields.set_day(Some(1)).ok()?;
    } else if fields.year().is_none() && fields.month().is_some() {
        fields.set_year(Some(1972)).ok()?;
    }
    fields.to_date().ok()
}

/// Parses a time on `date`, and the offset from UTC that may follow it.
fn parse_time(text: &str, date: Date) -> Option<f64> {
    // Minutes have two digits, unlike the ratio `16:9`.
    text.split_once(':')?.1.as_bytes().get(1).filter(|byte| byte.is_ascii_digit())?;
    ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"].into_iter().find_map(|format| {
        let (fields, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let offset = match text.get(length..)?.trim_start().trim_prefix("UTC").trim_prefix("GMT") {
            "" | "Z" => 0,
            offset => ["%:z", "%z", "%:::z"]
                .into_iter()
                .find_map(|format| BrokenDownTime::parse(format, offset).ok())?
                .offset()?
                .seconds(),
        };
        Some(to_seconds(date.to_datetime(fields.to_time().ok()?)) - f64::from(offset))
    })
}
