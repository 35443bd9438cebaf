//! TF-IDF encoding of free text, with binary term frequencies.

use hashbrown::HashMap;

use super::terms::{MIN_FREQUENT_COUNT, MISSING, find_term, hash_term, merge_counts, select_most_frequent};
use crate::table::column::ParseOptions;
use crate::table::parse::missing::is_default_marker;
use crate::table::parse::text::Tokenizer;
use crate::table::values::ColumnParser;

fn extract_terms(text: &str, options: &ParseOptions, parser: &ColumnParser) -> Vec<String> {
    if is_default_marker(text) || options.is_missing(text) || parser.missing_values.contains(text) {
        return vec![MISSING.to_owned()];
    }
    if parser.is_version_2 { Tokenizer::Words } else { Tokenizer::WordsAndSymbols }.extract_terms(text)
}

/// Returns the most frequent terms and their inverse document frequencies.
pub fn learn_text(
    counts: &[(&str, usize)],
    options: &ParseOptions,
    parser: &ColumnParser,
    max_term_count: usize,
) -> (Vec<String>, Vec<f64>) {
    let mut frequencies = HashMap::new();
    let mut row_count = 0;
    for &(text, count) in counts {
        extract_terms(text, options, parser)
            .into_iter()
            .for_each(|term| *frequencies.entry(term).or_insert(0) += count);
        row_count += count;
    }
    let compute_weight = |count: usize| 1.0 + libm::log((row_count + 1) as f64 / (count + 1) as f64);
    let hash_rare_term = |(term, count): (String, usize)| {
        (if count < MIN_FREQUENT_COUNT && term != MISSING { hash_term(&term) } else { term }, count)
    };
    select_most_frequent(merge_counts(frequencies.into_iter().map(hash_rare_term)), max_term_count)
        .into_iter()
        .map(|(term, count)| (term, compute_weight(count)))
        .unzip()
}

/// Returns the index and the weight of each known term of `text`, scaled to a Euclidean norm of 1.
pub fn encode_text(
    text: &str,
    options: &ParseOptions,
    parser: &ColumnParser,
    terms: &[String],
    weights: &[f64],
) -> Vec<(usize, f64)> {
    let find_input = |term: &String| find_term(terms, term).or_else(|| find_term(terms, &hash_term(term)));
    let mut inputs: Vec<_> = extract_terms(text, options, parser).iter().filter_map(find_input).collect();
    inputs.sort_unstable();
    inputs.dedup();
    let norm = inputs.iter().map(|&input| weights[input] * weights[input]).sum::<f64>().sqrt();
    inputs.into_iter().map(|input| (input, weights[input] / norm)).collect()
}
