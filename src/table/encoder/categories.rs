//! One-hot encoding of categories and booleans.

use std::cell::OnceCell;
use std::cmp::Reverse;

use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::terms::{
    HASH, MIN_FREQUENT_COUNT, MISSING, OTHER, find_term, hash_term, merge_counts, select_most_frequent,
};
use crate::table::column::ParseOptions;
use crate::table::parse::boolean::{are_booleans, parse_boolean};
use crate::table::parse::missing::{Markers, is_default_marker};
use crate::table::parse::number::{Literal, canonicalize_number};
use crate::table::parse::text::{collapse_whitespace, fold_case, remove_separators};

/// The prefix of a term that matches only one spelling. The most frequent spelling has the case-folded term.
const EXACT: &str = "Exact:";

/// In a table with fewer rows, every category has an input.
const MIN_ROWS_FOR_POOLING: usize = 200;

/// Removes the differences that never distinguish categories: padding, Unicode normalization form, a final period,
/// and the notation of a number.
fn normalize_spelling(text: &str) -> String {
    let text = if text.is_ascii() {
        collapse_whitespace(text)
    } else {
        collapse_whitespace(&text.nfc().collect::<String>())
    };
    if text.starts_with(char::is_alphabetic) {
        text.trim_end_matches('.').to_owned()
    } else if Literal::parse(text.as_bytes()).is_some() {
        canonicalize_number(&text.replace(',', ".")).to_owned()
    } else {
        canonicalize_number(&text).to_owned()
    }
}

/// Returns the terms of a column, from each distinct value and its number of rows.
pub fn learn_categories(
    counts: &[(&str, usize)],
    options: &ParseOptions,
    max_term_count: usize,
) -> Vec<String> {
    let row_count: usize = counts.iter().map(|(_, count)| count).sum();
    let mut groups: HashMap<String, HashMap<String, usize>> = HashMap::new();
    for &(text, count) in counts {
        let is_missing = options.is_missing(text);
        // A default marker such as `NA` may be a category, but one that the user listed is not.
        let spelling = if is_missing && options.missing_values.is_some() {
            String::new()
        } else {
            normalize_spelling(text)
        };
        let key = if is_missing { MISSING.to_owned() } else { fold_case(&spelling) };
        *groups.entry(key).or_default().entry(spelling).or_default() += count;
    }
    let keys: Vec<_> = groups.keys().map(String::as_str).filter(|&key| key != MISSING).collect();
    if are_booleans(&keys) {
        let missing = groups.contains_key(MISSING).then_some(MISSING);
        return missing.into_iter().chain(["false", "true"]).map(str::to_owned).collect();
    }

    let is_small = row_count < MIN_ROWS_FOR_POOLING;
    let min_frequent_count =
        if is_small { (row_count / 20).clamp(2, MIN_FREQUENT_COUNT) } else { MIN_FREQUENT_COUNT };
    let mut term_counts = Vec::new();
    for (key, spellings) in groups {
        let total: usize = spellings.values().sum();
        let mut spellings: Vec<_> = spellings.into_iter().collect();
        spellings.sort_unstable_by_key(|(spelling, count)| {
            (!spelling.is_empty(), Reverse(*count), spelling.clone())
        });
        // Case is usually significant in a short code. In a word, a minority spelling is usually an inconsistency.
        let is_code = key != MISSING && key.chars().count() <= 3;
        let is_frequent =
            |&(_, count): &(String, usize)| count >= min_frequent_count && (is_code || 7 * count >= total);
        let mut shared_count = total;
        for (spelling, count) in spellings.into_iter().skip(1).filter(is_frequent) {
            term_counts.push((format!("{EXACT}{spelling}"), count));
            shared_count -= count;
        }
        term_counts.push((key, shared_count));
    }
    // Rare categories share an input, from which the net also learns what an unseen one means.
    let hash_rare_term = |(term, count): (String, usize)| {
        (if count < MIN_FREQUENT_COUNT && term != MISSING { hash_category(&term) } else { term }, count)
    };
    let term_counts = merge_counts(term_counts.into_iter().map(hash_rare_term));
    let distinct_count = term_counts.len();
    let frequent = select_most_frequent(
        term_counts.into_iter().filter(|&(_, count)| is_small || count > 1),
        max_term_count,
    );
    let other = (frequent.len() < distinct_count).then(|| OTHER.to_owned());
    let mut terms: Vec<_> = frequent.into_iter().map(|(term, _)| term).chain(other).collect();
    terms.sort_unstable();
    terms
}

/// Hashes a rare category without its separators, because a hash cannot be matched loosely.
fn hash_category(term: &str) -> String {
    let loose_key = remove_separators(term);
    hash_term(if loose_key.is_empty() { term } else { &loose_key })
}

/// Finds the term of a value.
pub struct CategoryMatcher<'a> {
    terms: &'a [String],
    /// Whether some term starts with [`EXACT`], and whether some is a hash. Most columns need neither lookup.
    has_exact: bool,
    has_hashes: bool,
    /// The term that each loose key identifies, or `None` if several have it.
    by_loose_key: OnceCell<HashMap<String, Option<usize>>>,
}

impl<'a> CategoryMatcher<'a> {
    pub fn new(terms: &'a [String]) -> Self {
        let has_prefix = |prefix: &str| {
            terms
                .get(terms.partition_point(|term| term.as_str() < prefix))
                .is_some_and(|term| term.starts_with(prefix))
        };
        Self {
            terms,
            has_exact: has_prefix(EXACT),
            has_hashes: has_prefix(HASH),
            by_loose_key: OnceCell::new(),
        }
    }

    /// Tries the exact spelling, the case-folded one, and then a loose match. Otherwise the value is missing or unseen.
    pub fn find(&self, text: &str, options: &ParseOptions, saved_markers: &Markers) -> Option<usize> {
        let is_listed =
            saved_markers.contains(text) || options.missing_values.is_some() && options.is_missing(text);
        let find_known = || {
            let spelling = normalize_spelling(text);
            let key = fold_case(&spelling);
            let find_hash =
                |term: &str| find_term(self.terms, &self.has_hashes.then(|| hash_category(term))?);
            self.has_exact
                .then(|| find_term(self.terms, &format!("{EXACT}{spelling}")))
                .flatten()
                .or_else(|| find_hash(&self.has_hashes.then(|| format!("{EXACT}{spelling}"))?))
                .or_else(|| find_term(self.terms, &key))
                .or_else(|| find_hash(&key))
                .or_else(|| if is_default_marker(text) { None } else { self.find_loosely(&key) })
        };
        let known = if is_listed { None } else { find_known() };
        known
            .or_else(|| {
                find_term(self.terms, MISSING)
                    .filter(|_| is_listed || options.is_missing(text) || text.trim().is_empty())
            })
            .or_else(|| find_term(self.terms, OTHER))
    }

    /// Returns the only term that equals `key` apart from separators, or is another spelling of the same boolean.
    pub fn find_loosely(&self, key: &str) -> Option<usize> {
        let by_loose_key = self.by_loose_key.get_or_init(|| {
            let has_truth = |truth| self.terms.iter().any(|term| parse_boolean(term) == Some(truth));
            let has_both_truths = has_truth(false) && has_truth(true);
            let mut indices = HashMap::new();
            for (index, term) in
                self.terms.iter().enumerate().filter(|(_, term)| !term.starts_with(char::is_uppercase))
            {
                // The `f` of `f` and `m` is not a boolean.
                let key =
                    if term.len() == 1 && !has_both_truths { term.clone() } else { make_loose_key(term) };
                indices.entry(key).and_modify(|index| *index = None).or_insert(Some(index));
            }
            indices
        });
        let key = make_loose_key(key);
        *by_loose_key.get(&key).filter(|_| !key.is_empty())?
    }
}

fn make_loose_key(key: &str) -> String {
    parse_boolean(key).map_or_else(|| remove_separators(key), |truth| truth.to_string())
}
