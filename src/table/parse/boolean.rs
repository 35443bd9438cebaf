//! The spellings of true and false.

/// Each spelling of false, with the spelling of true that goes with it.
const SPELLINGS: [[&str; 2]; 6] =
    [["false", "true"], ["no", "yes"], ["off", "on"], ["0", "1"], ["f", "t"], ["n", "y"]];

/// Parses a boolean in any letter case.
pub fn parse_boolean(text: &str) -> Option<bool> {
    let find_index = |pair: &[&str; 2]| pair.iter().position(|spelling| text.eq_ignore_ascii_case(spelling));
    SPELLINGS.iter().find_map(find_index).map(|index| index == 1)
}

/// Returns whether `values`, which are in lower case, are booleans and include both true and false.
///
/// A single letter without its opposite may be a category, as in `f`, `n`, `t`, so it is accepted only as one
/// of two values.
pub fn are_booleans(values: &[&str]) -> bool {
    let has_unpaired_letter =
        SPELLINGS[4..].iter().any(|[no, yes]| values.contains(no) != values.contains(yes));
    let contains = |truth| values.iter().any(|value| parse_boolean(value) == Some(truth));
    values.iter().all(|value| parse_boolean(value).is_some())
        && contains(false)
        && contains(true)
        && (values.len() == 2 || !has_unpaired_letter)
}
