//! The terms of an encoder: the sorted names of its inputs.
//!
//! A term that comes from a cell is in lower case, so it cannot equal a reserved term, which starts with a capital.

use hashbrown::HashMap;

use crate::data::folds::hash_text;

/// The term for a missing value.
pub const MISSING: &str = "Gap";

/// The term for rare and unseen values.
pub const OTHER: &str = "Other";

/// The prefix of a term from [`hash_term`].
pub const HASH: &str = "Hash ";

/// The maximum number of words among numbers that get an input of their own.
pub const MAX_WORD_COUNT: usize = 1000;

/// A spelling or a word that is in this many rows is not a typing error, and is saved as text.
pub const MIN_FREQUENT_COUNT: usize = 5;

/// Returns the name under which a rare term is saved: 24 bits of its hash. So many values share a hash that the
/// name does not disclose a card number or an address.
pub fn hash_term(term: &str) -> String {
    format!("{HASH}{:06x}", hash_text(term) >> 40)
}

/// Sums the row counts of equal terms, which hashing can produce.
pub fn merge_counts(counts: impl IntoIterator<Item = (String, usize)>) -> HashMap<String, usize> {
    let mut merged = HashMap::new();
    counts.into_iter().for_each(|(term, count)| *merged.entry(term).or_insert(0) += count);
    merged
}

pub fn find_term(terms: &[String], term: &str) -> Option<usize> {
    terms.binary_search_by(|other| other.as_str().cmp(term)).ok()
}

/// Returns the `max_count` most frequent of `counts`, in ascending order of term. Ties go to the earlier term.
pub fn select_most_frequent(
    counts: impl IntoIterator<Item = (String, usize)>,
    max_count: usize,
) -> Vec<(String, usize)> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    counts.truncate(max_count);
    counts.sort_unstable();
    counts
}
