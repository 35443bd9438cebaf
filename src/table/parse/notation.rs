//! Chooses the decimal mark and the unit of a column from all its numbers, in any order.

use super::duration::{DURATION_UNIT, is_duration_unit};
use super::number::{Amount, Mark, Notation, allows_point_grouping};
use crate::error::CellError;

/// How the numbers of a column are written.
#[derive(Clone, Debug, Default)]
pub struct NumberFormat {
    /// `None` if no number has a mark.
    pub decimal_mark: Option<Mark>,
    /// Whether the opposite of `decimal_mark` separates thousands.
    pub is_grouped: bool,
    pub unit: Option<Box<str>>,
}

/// What the reader's options and the rest of the file show about a mark that a column leaves ambiguous.
#[derive(Clone, Copy, Debug, Default)]
pub struct MarkContext {
    /// The mark that `decimal_comma` or the file format specifies.
    pub specified: Option<Mark>,
    pub has_semicolon_separator: bool,
    /// For each [`Mark`], whether some number in the file has it as an unambiguous decimal mark.
    pub is_used: [bool; 2],
}

impl MarkContext {
    /// Returns the decimal mark of a column whose only marks are ambiguous uses of `mark`.
    ///
    /// An ambiguous comma is decimal only between semicolons. Elsewhere `"45,000"` is usually an integer,
    /// whatever the other columns hold.
    fn resolve(self, mark: Mark) -> Option<Mark> {
        match (self.has_semicolon_separator, mark, self.is_used) {
            (false, Mark::Point, [true, _] | [_, false]) | (true, Mark::Point, [true, false]) => {
                Some(Mark::Point)
            }
            (false, Mark::Comma, [true, false]) => Some(Mark::Point),
            (true, Mark::Comma, [false, _] | [_, true]) | (true, Mark::Point, [false, true]) => {
                Some(Mark::Comma)
            }
            _ => None,
        }
    }
}

/// A cell that an error can name: its row index or line number, and its text.
type Example = (u64, String);

/// The first cell of each notation and unit in a column.
#[derive(Clone, Debug, Default)]
pub struct NumberEvidence {
    /// Indexed by [`Mark`].
    decimal: [Option<Example>; 2],
    ambiguous: [Option<Example>; 2],
    is_grouped: bool,
    units: Vec<(Box<str>, Example)>,
    /// A nonzero number without a unit.
    unitless: Option<Example>,
}

impl NumberEvidence {
    /// With this many distinct suffixes, the cells are codes such as `12A`, not amounts.
    const MAX_UNIT_COUNT: usize = 6;

    #[inline]
    pub fn add(&mut self, amount: &Amount, row: u64, get_text: impl Fn() -> String) {
        let make_example = || (row, get_text());
        match amount.notation {
            Notation::Unmarked => {}
            Notation::Decimal(mark) | Notation::Grouped(mark) => {
                self.is_grouped |= amount.notation == Notation::Grouped(mark);
                self.decimal[mark as usize].get_or_insert_with(make_example);
            }
            Notation::Ambiguous(mark) => _ = self.ambiguous[mark as usize].get_or_insert_with(make_example),
        }
        match &amount.unit {
            None if amount.value != 0.0 => _ = self.unitless.get_or_insert_with(make_example),
            Some(unit)
                if !self.has_code_suffixes()
                    && !self.units.iter().any(|(known, _)| is_same_unit(known, unit)) =>
            {
                self.units.push((unit.clone(), make_example()));
            }
            _ => {}
        }
    }

    pub fn has_code_suffixes(&self) -> bool {
        self.units.len() >= Self::MAX_UNIT_COUNT
    }

    pub fn units(&self) -> impl Iterator<Item = &str> {
        self.units.iter().map(|(unit, _)| &**unit)
    }

    /// Returns whether some number has `mark` as an unambiguous decimal mark.
    pub fn uses(&self, mark: Mark) -> bool {
        self.decimal[mark as usize].is_some()
    }

    /// Returns the format of the column, or the row and the cause of a conflict.
    ///
    /// The decimal mark comes from the first of these that determines it: the column's unambiguous numbers,
    /// the `decimal_comma` option, the `saved` format of a model, and the rest of the file.
    pub fn resolve(
        &self,
        context: MarkContext,
        saved: Option<&NumberFormat>,
    ) -> Result<NumberFormat, (u64, CellError)> {
        let unit = self.resolve_unit(saved)?;
        let mut decimal_mark = match &self.decimal {
            [Some(point), Some(comma)] => {
                let (row, text) = point.max(comma);
                return Err((*row, CellError::MixedDecimalMarks(text.clone())));
            }
            _ => Mark::ALL.into_iter().find(|&mark| self.uses(mark)),
        };
        let ambiguous =
            || Mark::ALL.into_iter().filter_map(|mark| Some((mark, self.ambiguous[mark as usize].as_ref()?)));
        if decimal_mark.is_none() {
            for (mark, (row, text)) in ambiguous() {
                let is_uncertain =
                    unit.as_deref().is_some_and(allows_point_grouping) && !context.has_semicolon_separator;
                let resolved = context
                    .specified
                    .or(saved.and_then(|saved| {
                        saved.decimal_mark.filter(|&known| known == mark || saved.is_grouped)
                    }))
                    .or(context.resolve(mark).filter(|_| !is_uncertain));
                if resolved.is_none() || decimal_mark.is_some() && decimal_mark != resolved {
                    return Err((*row, CellError::AmbiguousDecimalMark(text.clone())));
                }
                decimal_mark = resolved;
            }
        }
        let is_grouped = self.is_grouped || ambiguous().any(|(mark, _)| Some(mark) != decimal_mark);
        Ok(NumberFormat { decimal_mark, is_grouped, unit })
    }

    fn resolve_unit(&self, saved: Option<&NumberFormat>) -> Result<Option<Box<str>>, (u64, CellError)> {
        let unit = saved.and_then(|saved| saved.unit.as_deref()).or(self.units().next());
        let Some(unit) = unit else { return Ok(None) };
        let other_unit =
            self.units.iter().find(|(other, _)| !is_same_unit(unit, other)).map(|(_, example)| example);
        // Beside percentages, `5` could be 5% or 500%, and beside durations, hours or seconds. Other units do not
        // change the value.
        let unitless = self.unitless.as_ref().filter(|_| unit == "%" || is_duration_unit(unit));
        if let Some((row, text)) = other_unit.or(unitless) {
            return Err((*row, CellError::MixedUnits { value: text.clone(), expected: unit.to_owned() }));
        }
        match (saved, self.units.first()) {
            (Some(NumberFormat { unit: None, .. }), Some((_, (row, text))))
                if unit.starts_with(char::is_alphabetic) =>
            {
                Err((*row, CellError::InvalidNumber(text.clone())))
            }
            (Some(NumberFormat { unit: None, .. }), Some((_, (row, text)))) if unit == "%" => {
                Err((*row, CellError::UnexpectedPercentage(text.clone())))
            }
            _ => Ok(Some(unit.into())),
        }
    }
}

/// Compares units, with `year` equal to `years` and `KG` to `kg`. Case distinguishes `mW` from `MW`.
fn is_same_unit(first: &str, second: &str) -> bool {
    let to_singular = |unit: &str| {
        if unit.len() > 2 { unit.trim_end_matches('.').trim_end_matches('s').len() } else { unit.len() }
    };
    let first = &first[..to_singular(first)];
    let second = &second[..to_singular(second)];
    first == second
        || [first, second].contains(&DURATION_UNIT) && is_duration_unit(first) && is_duration_unit(second)
        || first.eq_ignore_ascii_case(second) && !(first.len() <= 3 && first.starts_with(['m', 'M']))
}
