//! Durations such as `36:15:00`, as numbers of seconds.

use jiff::SignedDuration;

use super::number::{Amount, Notation};

pub const SECONDS_PER_DAY: f64 = 86_400.0;

/// The unit of a duration whose fields are certain. The other units of durations start with it.
pub const DURATION_UNIT: &str = "duration";

pub fn is_duration_unit(unit: &str) -> bool {
    unit.strip_prefix(DURATION_UNIT).is_some_and(|form| form.is_empty() || form.starts_with(' '))
}

pub fn is_time_of_day(seconds: f64) -> bool {
    (0.0..SECONDS_PER_DAY).contains(&seconds)
}

pub fn make_duration(seconds: f64, unit: &str) -> Amount {
    Amount { value: seconds, notation: Notation::Unmarked, unit: Some(unit.into()) }
}

/// Parses `36:15`, `-0:00:01.5`, `1 day, 12:15:00` as Python writes it, or `PT36H15M00S` as OpenDocument does.
///
/// Two fields and three have different units, because `59:30` beside `1:02:15` could be minutes and seconds.
pub fn parse_duration(text: &str) -> Option<Amount> {
    let text = text.trim();
    if text.trim_prefix('-').starts_with("PT") && text.ends_with('S') {
        let duration: SignedDuration = text.parse().ok()?;
        return Some(make_duration(duration.as_millis() as f64 / 1000.0, DURATION_UNIT));
    }
    let (start, rest) = text.split_once(':')?;
    let (days, hours) = match start.split_once(" day") {
        Some((days, hours)) => (days.parse::<i32>().ok()?, hours.trim_start_matches(['s', ',', ' ', '+'])),
        None => (0, start),
    };
    let (minutes, seconds, unit) = match rest.split_once(':') {
        Some((minutes, seconds)) => (minutes, seconds, "duration h:mm:ss"),
        None => (rest, "00", "duration h:mm"),
    };
    let parse_field = |field: &str| match field.as_bytes() {
        [b'0'..=b'5', b'0'..=b'9'] => field.parse::<f64>().ok(),
        [b'0'..=b'5', b'0'..=b'9', b'.', fraction @ ..] if fraction.iter().all(u8::is_ascii_digit) => {
            field.parse().ok()
        }
        _ => None,
    };
    let magnitude = 3600.0 * f64::from(hours.trim_prefix('-').parse::<u32>().ok()?)
        + 60.0 * parse_field(minutes).filter(|_| minutes.len() == 2)?
        + parse_field(seconds)?;
    let clock = if hours.starts_with('-') { -magnitude } else { magnitude };
    // Milliseconds are the precision of a workbook's durations.
    Some(make_duration(((SECONDS_PER_DAY * f64::from(days) + clock) * 1000.0).round() / 1000.0, unit))
}
