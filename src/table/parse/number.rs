//! Numbers: plain decimal literals, and amounts with a currency, unit, grouping or accounting brackets.

use std::borrow::Cow;
use std::fmt;

use unicode_normalization::UnicodeNormalization;

/// Longer text is not tried as an amount.
const MAX_AMOUNT_LENGTH: usize = 96;
const MAX_UNIT_LENGTH: usize = 12;

/// A `u64` holds this many digits.
const MAX_LITERAL_LENGTH: usize = 19;

const CURRENCY_CODES: [&str; 40] = [
    "AED", "ARS", "AUD", "BRL", "CAD", "CHF", "CLP", "CNY", "COP", "CZK", "DKK", "EGP", "EUR", "GBP", "HKD",
    "HUF", "IDR", "ILS", "INR", "JPY", "KES", "KRW", "MXN", "MYR", "NGN", "NOK", "NZD", "PKR", "PLN", "RM",
    "RUB", "Rp", "Rs", "Rs.", "SEK", "SGD", "TRY", "USD", "ZAR", "kr",
];

/// Currencies whose amounts are written with a decimal point, so that `$45,000` is not ambiguous.
const DECIMAL_POINT_CURRENCIES: [&str; 7] = ["$", "US$", "USD", "£", "GBP", "¥", "₹"];

/// Each is also exact as an `f64`.
const POWERS_OF_TEN: [u64; MAX_LITERAL_LENGTH] = {
    let mut powers = [1; MAX_LITERAL_LENGTH];
    let mut exponent = 1;
    while exponent < MAX_LITERAL_LENGTH {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// A character that is either the decimal mark or the thousands separator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub const ALL: [Self; 2] = [Self::Point, Self::Comma];

    pub fn opposite(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

/// What the text of a number shows about its decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notation {
    /// It has no mark.
    Unmarked,
    /// This is the decimal mark.
    Decimal(Mark),
    /// This is the decimal mark, and the opposite one separates thousands.
    Grouped(Mark),
    /// This mark is either decimal or a thousands separator, as in `12,345`.
    Ambiguous(Mark),
}

/// A number such as `-12.50`, whose text can be restored exactly from these fields.
#[derive(Clone, Copy, Debug)]
pub struct Literal {
    pub value: f64,
    pub fraction_digits: u8,
    pub mark: Mark,
}

impl Literal {
    /// Returns `None` for any other text, including `007`, `+1`, `1e3` and more digits than `value` preserves.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        Self::parse_prefix(text, text.len())
    }

    /// Parses the first `length` bytes of `buffer`, eight at a time. That is fastest if more bytes follow them.
    #[inline(always)]
    pub fn parse_prefix(buffer: &[u8], length: usize) -> Option<Self> {
        let is_negative = *buffer.first()? == b'-';
        let unsigned = &buffer[usize::from(is_negative)..];
        let literal = match length.wrapping_sub(is_negative.into()) {
            _ if !unsigned.first()?.is_ascii_digit() => None,
            length @ 1..=8 => Self::parse_words::<1>(unsigned, length),
            length @ 9..=MAX_LITERAL_LENGTH => Self::parse_words::<3>(unsigned, length),
            _ => None,
        }?;
        Some(Self {
            value: f64::from_bits(literal.value.to_bits() | u64::from(is_negative) << 63),
            ..literal
        })
    }

    /// Parses `length` bytes that start with a digit, and fit in `WORD_COUNT` words.
    #[inline(always)]
    fn parse_words<const WORD_COUNT: usize>(unsigned: &[u8], length: usize) -> Option<Self> {
        let mut mantissa = 0u64;
        let mut integer_digits = length;
        let mut mark = Mark::Point;
        for offset in (0..WORD_COUNT).map(|word| 8 * word).take_while(|&offset| offset < length) {
            let mut digit_count = (length - offset).min(8);
            // Each byte becomes the value of its digit. The shift replaces the excess bytes by leading zeros.
            let mut digits = (load_word(&unsigned[offset..]) ^ repeat_byte(b'0')) << (64 - 8 * digit_count);
            let non_digits = (digits.wrapping_add(repeat_byte(0x80 - 10)) | digits) & repeat_byte(0x80);
            if non_digits != 0 {
                let shift = non_digits.trailing_zeros() - 7;
                mark = match (digits >> shift) as u8 ^ b'0' {
                    _ if non_digits & (non_digits - 1) != 0 || integer_digits < length => return None,
                    b'.' => Mark::Point,
                    b',' => Mark::Comma,
                    _ => return None,
                };
                integer_digits = offset + digit_count + shift as usize / 8 - 8;
                // The digits before the mark overwrite it.
                digits = (digits & !(u64::MAX << shift)) << 8 | digits & (u64::MAX << 8) << shift;
                digit_count -= 1;
            }
            mantissa = mantissa * POWERS_OF_TEN[digit_count] + combine_digits(digits);
        }
        if (integer_digits + 1 == length) | (integer_digits > 1) & (unsigned[0] == b'0') {
            return None;
        }
        let fraction_digits = length.saturating_sub(integer_digits + 1);
        let divisor = POWERS_OF_TEN[fraction_digits];
        // Below 10¹⁵ both operands are exact, so the quotient is correctly rounded and preserves every digit.
        let value = if WORD_COUNT == 1 || mantissa < POWERS_OF_TEN[15] {
            mantissa.cast_signed() as f64 / divisor.cast_signed() as f64
        } else {
            Some(divide_exactly(mantissa, divisor))
                .filter(|&value| mark == Mark::Point && rounds_to(value, divisor, mantissa))?
        };
        Some(Self { value, fraction_digits: fraction_digits as u8, mark })
    }

    #[inline]
    pub fn notation(self) -> Notation {
        match self.fraction_digits {
            0 => Notation::Unmarked,
            3 if (1.0..1000.0).contains(&self.value.abs()) => Notation::Ambiguous(self.mark),
            _ => Notation::Decimal(self.mark),
        }
    }
}

const fn repeat_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Returns the first eight of `bytes` in little-endian order, padded with zeros.
#[inline(always)]
pub fn load_word(bytes: &[u8]) -> u64 {
    if let Some(&chunk) = bytes.first_chunk() {
        return u64::from_le_bytes(chunk);
    }
    let load_half = |half: &[u8; 4]| u64::from(u32::from_le_bytes(*half));
    match bytes.first_chunk().zip(bytes.last_chunk()) {
        Some((first, last)) => load_half(first) | load_half(last) << (8 * (bytes.len() - 4)),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// Returns the number whose decimal digits are the bytes of `digits`, from the lowest. Each step joins adjacent groups.
#[inline(always)]
fn combine_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    quads.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// Returns the correctly rounded quotient of two positive integers.
fn divide_exactly(dividend: u64, divisor: u64) -> f64 {
    // The scaled quotient has 63 or 64 bits. The last, which is far below those of an `f64`, marks a remainder.
    let shift = 63 + dividend.leading_zeros() - divisor.leading_zeros();
    let scaled = u128::from(dividend) << shift;
    let quotient = scaled / u128::from(divisor);
    let has_remainder = quotient * u128::from(divisor) != scaled;
    (quotient as u64 | u64::from(has_remainder)) as f64 * f64::from_bits(u64::from(1023 - shift) << 52)
}

/// Returns whether `value` × `factor` is less than ½ from `mantissa`, in exact arithmetic.
fn rounds_to(value: f64, factor: u64, mantissa: u64) -> bool {
    let significand = u128::from(value.to_bits() & ((1 << 52) - 1) | 1 << 52);
    let shift = 1075 - (value.to_bits() >> 52) as i32;
    let scaled = significand * u128::from(factor);
    (1..127).contains(&shift) && scaled.abs_diff(u128::from(mantissa) << shift) < 1 << (shift - 1)
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let precision = usize::from(self.fraction_digits);
        let divisor = POWERS_OF_TEN[precision];
        let mantissa = (self.value.abs() * divisor as f64 + 0.5) as u64;
        let sign = if self.value.is_sign_negative() { "-" } else { "" };
        match self.mark {
            // Integers are formatted several times as fast as floats, and the mantissa is exact below 10¹⁴.
            _ if mantissa < 100_000_000_000_000 && precision == 0 => write!(f, "{sign}{mantissa}"),
            Mark::Point if mantissa < 100_000_000_000_000 => {
                write!(f, "{sign}{}.{:0precision$}", mantissa / divisor, mantissa % divisor)
            }
            Mark::Point => write!(f, "{:.precision$}", self.value),
            Mark::Comma => f.write_str(&format!("{:.precision$}", self.value).replace('.', ",")),
        }
    }
}

/// A number in any supported notation.
#[derive(Clone, Debug, PartialEq)]
pub struct Amount {
    /// The value, with an ambiguous mark read as decimal. A percentage is divided by 100.
    pub value: f64,
    pub notation: Notation,
    /// The currency, the unit or `%`.
    pub unit: Option<Box<str>>,
}

impl From<Literal> for Amount {
    #[inline]
    fn from(literal: Literal) -> Self {
        Self { value: literal.value, notation: literal.notation(), unit: None }
    }
}

/// Converts the value of an ambiguous amount to the value that it has if its mark separates thousands.
pub fn reinterpret_as_grouped(value: f64) -> f64 {
    // The result is an integer, or a multiple of 0.01 for a percentage.
    (value * 1e5).round() / 100.0
}

/// Parses a finite number without grouping or unit, in which either mark is decimal.
pub fn parse_plain_number(text: &str) -> Option<f64> {
    let parse = |text: &str| fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite());
    match parse(text) {
        None if text.contains([',', '−']) && !text.ends_with(',') => {
            parse(&text.replace(',', ".").replace('−', "-"))
        }
        value => value,
    }
}

/// Parses text such as `1e-3`, `(1,066.67)`, `R$ 1.535,95`, `51.2%`, `1.5K` or `39.1 mm`.
pub fn parse_amount(text: &str) -> Option<Amount> {
    let text = text.trim();
    if let Ok(value) = fast_float2::parse::<f64, _>(text) {
        let notation = match text.split_once('.') {
            Some((integer, fraction)) => {
                classify_mark(integer.trim_start_matches(['+', '-']), Mark::Point, fraction)
            }
            None => Notation::Unmarked,
        };
        return value.is_finite().then_some(Amount { value, notation, unit: None });
    }
    if text.len() > MAX_AMOUNT_LENGTH {
        return None;
    }
    let text =
        if text.is_ascii() { Cow::Borrowed(text) } else { text.nfkc().map(normalize_punctuation).collect() };
    let first_digit = text.find(|c: char| c.is_ascii_digit())?;
    let has_leading_mark = text[..first_digit].ends_with(['.', ',']) && !text[..first_digit].ends_with("Rs.");
    let (prefix, rest) = text.split_at(first_digit - usize::from(has_leading_mark));
    let (digits, rest) = rest.split_at(find_digits_end(rest.as_bytes()));
    let (exponent, suffix) = split_exponent(rest);
    // Accounting systems write the sign last. After a single digit, it is more often part of a grade.
    let has_trailing_minus = prefix.is_empty() && suffix == "-" && digits.len() > 1;
    let affixes = if has_trailing_minus { Affixes::parse("-", "") } else { Affixes::parse(prefix, suffix) }?;
    let (mut decimal, mut notation) = remove_grouping(digits)?;
    decimal.push_str(&format!("e{}", exponent.saturating_add(affixes.exponent)));
    let magnitude = fast_float2::parse(&decimal).ok().filter(|value: &f64| value.is_finite())?;
    let mut value = if affixes.is_negative { -magnitude } else { magnitude };
    if let Notation::Ambiguous(mark) = notation {
        if suffix.len() < rest.len() {
            notation = Notation::Decimal(mark);
        } else if mark == Mark::Comma
            && DECIMAL_POINT_CURRENCIES.iter().any(|symbol| prefix.trim_matches(SIGNS) == *symbol)
        {
            notation = Notation::Grouped(Mark::Point);
            value = reinterpret_as_grouped(value);
        }
    }
    Some(Amount { value, notation, unit: affixes.unit.map(Box::from) })
}

/// Returns whether `unit` is a currency symbol, such as `€` or `R$`, or a common currency code.
pub fn is_currency(unit: &str) -> bool {
    let is_symbol = |c: char| matches!(c, '$' | '¢'..='¥' | '฿' | '₠'..='⃀');
    let country = unit.strip_suffix(is_symbol);
    country.is_some_and(|country| country.len() <= 3 && country.bytes().all(|byte| byte.is_ascii_uppercase()))
        || CURRENCY_CODES.contains(&unit)
}

/// Returns whether `unit` is a currency that is also written with a point between thousands, as in `1.200 €`.
pub fn allows_point_grouping(unit: &str) -> bool {
    is_currency(unit) && !DECIMAL_POINT_CURRENCIES.contains(&unit)
}

fn normalize_punctuation(character: char) -> char {
    match character {
        '−' | '–' => '-',
        '’' => '\'',
        other => other,
    }
}

/// Returns the length of the leading digits, with the marks and separators between them.
fn find_digits_end(text: &[u8]) -> usize {
    let is_digit = |index: usize| text.get(index).is_some_and(u8::is_ascii_digit);
    let is_inside = |index: usize| is_digit(index) || b"., '".contains(&text[index]) && is_digit(index + 1);
    (0..text.len()).find(|&index| !is_inside(index)).unwrap_or(text.len())
}

/// Splits an exponent such as `e-3` from the start of `text`. It is 0 if there is none.
fn split_exponent(text: &str) -> (i32, &str) {
    let split = || {
        let signed = text.strip_prefix(['e', 'E'])?;
        let rest = signed
            .strip_prefix(['+', '-'])
            .unwrap_or(signed)
            .trim_start_matches(|c: char| c.is_ascii_digit());
        Some((signed[..signed.len() - rest.len()].parse().ok()?, rest))
    };
    split().unwrap_or((0, text))
}

fn classify_mark(integer: &str, mark: Mark, fraction: &str) -> Notation {
    let is_group = fraction.len() == 3 && fraction.bytes().all(|byte| byte.is_ascii_digit());
    if is_group && (1..=3).contains(&integer.len()) && !integer.starts_with('0') {
        Notation::Ambiguous(mark)
    } else {
        Notation::Decimal(mark)
    }
}

/// Rewrites `digits` with a decimal point and no grouping. Returns `None` if the groups are malformed.
fn remove_grouping(digits: &str) -> Option<(String, Notation)> {
    let to_mark = |character| if character == ',' { Mark::Comma } else { Mark::Point };
    let decimal_mark =
        digits.chars().rfind(|c| matches!(c, '.' | ',')).filter(|&c| digits.matches(c).count() == 1);
    let (integer, fraction) = decimal_mark.and_then(|mark| digits.split_once(mark)).unwrap_or((digits, ""));
    let separator = integer.chars().find(|c| !c.is_ascii_digit());
    let groups: Vec<_> = integer.split(separator.unwrap_or(' ')).collect();
    // Indian grouping has two digits in the middle groups: 12,34,567.
    let is_middle_group = |group: &&str| group.len() == 3 || group.len() == 2 && separator == Some(',');
    if let [first, middle @ .., last] = &groups[..]
        && !((1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(is_middle_group)
            && last.len() == 3)
    {
        return None;
    }
    let notation = match (separator, decimal_mark) {
        (Some(separator @ ('.' | ',')), _) => Notation::Grouped(to_mark(separator).opposite()),
        (_, Some(mark)) => classify_mark(integer, to_mark(mark), fraction),
        (_, None) => Notation::Unmarked,
    };
    Some((format!("{}.{fraction}", groups.concat()), notation))
}

/// The characters that may surround a currency or a unit.
const SIGNS: [char; 5] = ['+', '-', '(', ')', ' '];

/// The meaning of the text before and after the digits of an amount.
struct Affixes<'a> {
    is_negative: bool,
    /// The power of ten from `%` or from a multiplier such as `K`.
    exponent: i32,
    unit: Option<&'a str>,
}

impl<'a> Affixes<'a> {
    fn parse(prefix: &'a str, suffix: &'a str) -> Option<Self> {
        let currency = prefix.trim_matches(SIGNS);
        if !currency.is_empty() && !is_currency(currency) {
            return None;
        }
        let signs = prefix.chars().chain(suffix.chars()).filter(|&c| c != ' ' && SIGNS.contains(&c));
        let is_negative = match signs.collect::<String>().as_str() {
            "" => false,
            "+" if prefix.contains('+') => false,
            "-" if prefix.contains('-') => true,
            "()" if prefix.contains('(') && suffix.contains(')') => true,
            _ => return None,
        };
        let find_multiplier = |(symbol, exponent): (&str, i32)| {
            let rest =
                suffix.strip_prefix(symbol).filter(|rest| rest.is_empty() || rest.starts_with([' ', ')']))?;
            Some((exponent, rest))
        };
        let multipliers = [("k", 3), ("K", 3), ("M", 6), ("B", 9), ("bn", 9)];
        let (exponent, suffix) = multipliers.into_iter().find_map(find_multiplier).unwrap_or((0, suffix));
        let (exponent, unit) = match (currency, suffix.trim_matches(SIGNS)) {
            ("", "") => (exponent, None),
            ("", "%") => (exponent - 2, Some("%")),
            ("", unit) if is_currency(unit) || is_unit(unit) => (exponent, Some(unit)),
            (currency, "") => (exponent, Some(currency)),
            _ => return None,
        };
        Some(Self { is_negative, exponent, unit })
    }
}

/// Returns whether `text` has the form of a unit, such as `mm`, `km/h`, `m2` or `°C`.
fn is_unit(text: &str) -> bool {
    let letters = text.strip_suffix(['2', '3']).unwrap_or(text);
    let is_ordinal_or_time =
        ["st", "nd", "rd", "th", "am", "pm"].iter().any(|suffix| text.eq_ignore_ascii_case(suffix));
    text.len() <= MAX_UNIT_LENGTH
        && letters.starts_with(|c: char| c.is_alphabetic() || c == '°')
        && letters.chars().all(|c| c.is_alphabetic() || "°/.".contains(c))
        && !is_ordinal_or_time
}

/// Rewrites a decimal number so that `1`, `+1` and `1.0` are equal. Codes such as `007` and `1.10` keep their digits.
pub fn canonicalize_number(text: &str) -> &str {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let number = text.strip_prefix('+').unwrap_or(text);
    let (integer, fraction) = number.split_once('.').unwrap_or((number, "0"));
    let magnitude = integer.strip_prefix('-').unwrap_or(integer);
    if !is_digits(magnitude) || !is_digits(fraction) {
        return text;
    }
    let is_ambiguous = matches!(classify_mark(magnitude, Mark::Point, fraction), Notation::Ambiguous(_));
    if fraction.bytes().all(|byte| byte == b'0') && !is_ambiguous { integer } else { number }
}
