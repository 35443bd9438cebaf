//! Recognizes columns of integers that identify rows.

/// Fewer values than this are never an identifier.
const MIN_VALUE_COUNT: usize = 10;

/// Returns whether more than nine tenths of the values of a column are distinct.
pub fn is_nearly_unique(distinct_count: usize, value_count: usize) -> bool {
    value_count >= MIN_VALUE_COUNT && 10 * distinct_count > 9 * value_count
}

/// Returns whether `name` is a usual name for a key or a row number, such as `customerID`, `id_cliente` or `No`.
pub fn is_identifier_name(name: &str) -> bool {
    let words = split_words(name);
    let is_key = |word: Option<&String>| {
        word.is_some_and(|word| ["id", "uid", "uuid", "guid"].contains(&word.as_str()))
    };
    let row_number_names = [
        "",
        "index",
        "idx",
        "no",
        "nr",
        "row",
        "rowid",
        "rowindex",
        "rowno",
        "rownum",
        "rownumber",
        "rownames",
        "serial",
        "serialno",
        "slno",
        "sno",
        "srno",
        "unnamed0",
    ];
    is_key(words.first()) || is_key(words.last()) || row_number_names.contains(&words.concat().as_str())
}

/// Splits `name` at punctuation and at the capitals of camel case, into lower-case words.
fn split_words(name: &str) -> Vec<String> {
    let characters: Vec<_> = name.chars().collect();
    let is_same_word = |a: &char, b: &char| {
        a.is_alphanumeric() && b.is_alphanumeric() && !(a.is_lowercase() && b.is_uppercase())
    };
    let words = characters.chunk_by(is_same_word).filter(|word| word[0].is_alphanumeric());
    words.map(|word| word.iter().collect::<String>().to_lowercase()).collect()
}

/// Returns whether sorted, distinct integers fill enough of their range to be row numbers. A split leaves holes.
pub fn is_nearly_consecutive(distinct: &[f64]) -> bool {
    let [first, .., last] = distinct else { return false };
    // A few measurements can be distinct and dense by chance.
    let max_span_ratio = if distinct.len() < 30 { 1.5 } else { 3.0 };
    last - first < max_span_ratio * distinct.len() as f64
}

/// Returns whether the class frequencies differ between quantile bins of `values`, by a chi-squared test.
/// `distinct` holds the sorted distinct values, and NaN in `values` is skipped.
pub fn predicts_label(values: &[f64], distinct: &[f64], classes: &[usize]) -> bool {
    /// The number of standard deviations by which the statistic must exceed its mean under independence.
    const MIN_Z_SCORE: f64 = 5.0;
    /// The minimum of χ² / n, so that a slight drift in a large table does not count.
    const MIN_EFFECT_SIZE: f64 = 0.01;

    let bin_count = (distinct.len() / 10).clamp(2, 10);
    let mut counts = std::collections::BTreeMap::new();
    let mut bin_totals = vec![0.0; bin_count];
    for (value, class) in values.iter().zip(classes).filter(|(value, _)| !value.is_nan()) {
        let bin = distinct.partition_point(|other| other < value) * bin_count / distinct.len();
        counts.entry(class).or_insert_with(|| vec![0.0; bin_count])[bin] += 1.0;
        bin_totals[bin] += 1.0;
    }
    let total: f64 = bin_totals.iter().sum();
    let mut statistic = 0.0;
    for class_counts in counts.values() {
        let class_total: f64 = class_counts.iter().sum();
        for (count, bin_total) in class_counts.iter().zip(&bin_totals) {
            let expected = class_total * bin_total / total;
            statistic += (count - expected) * (count - expected) / expected;
        }
    }
    let degrees_of_freedom = ((bin_count - 1) * (counts.len() - 1)) as f64;
    statistic > degrees_of_freedom + MIN_Z_SCORE * (2.0 * degrees_of_freedom).sqrt()
        && statistic > MIN_EFFECT_SIZE * total
}
