//! The category matching of format version 2. It must not change, because saved models depend on it.

use unicode_normalization::UnicodeNormalization;

use super::terms::{MISSING, OTHER, find_term};
use crate::table::parse::missing::is_default_marker;
use crate::table::parse::number::{Notation, parse_amount, parse_plain_number};
use crate::table::parse::text::fold_case;

pub fn find_category(terms: &[String], text: &str) -> Option<usize> {
    // That version's reader removed a second pair of quotes, but `with_text` did not.
    let text = text.trim();
    let unquoted =
        text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|inner| !inner.contains('"'));
    find_term(terms, &make_term(text))
        .or_else(|| find_term(terms, &make_term(unquoted?.trim())))
        .or_else(|| find_term(terms, OTHER))
}

fn make_term(text: &str) -> String {
    if is_default_marker(text) {
        return MISSING.to_owned();
    }
    if text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return fold_case(text.trim_end_matches('.'));
    }
    match parse_plain_number(text).filter(|_| text.contains(['.', ',', '+', '−'])) {
        Some(value) => {
            let is_ambiguous =
                parse_amount(text).is_some_and(|amount| matches!(amount.notation, Notation::Ambiguous(_)));
            if value.fract() == 0.0 && !is_ambiguous {
                (value + 0.0).to_string()
            } else {
                fold_case(&text.replace(',', "."))
            }
        }
        None => fold_case(&text.nfc().collect::<String>()),
    }
}
