//! Normalization and tokenization of text.

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// Returns whether `text` starts and ends with a visible ASCII character, so that it is neither empty nor padded.
#[inline]
pub fn has_graphic_ends(text: &str) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(u8::is_ascii_graphic) && bytes.last().is_some_and(u8::is_ascii_graphic)
}

/// The same as [`str::trim`], but faster if there is nothing to remove.
#[inline]
pub fn trim(text: &str) -> &str {
    if has_graphic_ends(text) { text } else { text.trim() }
}

/// Trims `text`, and replaces each run of whitespace by one space.
pub fn collapse_whitespace(text: &str) -> String {
    if text.contains(char::is_whitespace) {
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    } else {
        text.to_owned()
    }
}

/// Converts `text` to NFKC and lower case, and collapses its whitespace.
pub fn fold_case(text: &str) -> String {
    let lower = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().collect::<String>().to_lowercase()
    };
    collapse_whitespace(&lower)
}

/// Removes the spaces and punctuation that only separate or end words, so that `month-to-month` equals
/// `monthtomonth`. Punctuation that distinguishes values stays: `a-`, `c++`, `-1`, `1.5`.
pub fn remove_separators(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let is_significant = |index: usize| {
        let before = index.checked_sub(1).map(|index| characters[index]);
        let after = characters.get(index + 1).copied();
        let is_between_digits = [before, after].iter().all(|c| c.is_some_and(char::is_numeric));
        match characters[index] {
            '-' => is_between_digits || before.is_none() || after.is_none(),
            '.' | ',' if before.is_none() => true,
            ' ' | '_' | '.' | ',' | '/' | ':' | ';' | '\'' | '’' | '"' | '(' | ')' | '!' | '–' => {
                is_between_digits
            }
            _ => true,
        }
    };
    (0..characters.len()).filter(|&index| is_significant(index)).map(|index| characters[index]).collect()
}

/// The rules that split text into tokens. In scripts without spaces, such as Chinese, a character is a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tokenizer {
    /// Unicode words, as in format version 2.
    Words,
    /// Unicode words, emoji and emoticons.
    WordsAndSymbols,
}

impl Tokenizer {
    /// Returns the distinct unigrams and bigrams of `text`, in ascending order.
    pub fn extract_terms(self, text: &str) -> Vec<String> {
        let text = fold_case(text).replace('’', "'");
        let tokens = match self {
            Self::Words => text.unicode_words().collect(),
            Self::WordsAndSymbols => split_tokens(&text),
        };
        let bigrams = tokens.windows(2).map(|pair| pair.join(" "));
        let mut terms: Vec<_> = tokens.iter().map(|&token| token.to_owned()).chain(bigrams).collect();
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}

fn split_tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut emoticon_end = 0;
    for (start, segment) in text.split_word_bound_indices() {
        if start < emoticon_end {
            continue;
        }
        if let Some(emoticon) = match_emoticon(&text[start..]) {
            emoticon_end = start + emoticon.len();
            tokens.push(emoticon);
        } else if segment.contains(char::is_alphanumeric) || segment.starts_with(is_pictograph) {
            // A variation selector changes only how an emoji is drawn.
            tokens.push(segment.trim_end_matches(['\u{fe0e}', '\u{fe0f}']));
        }
    }
    tokens
}

/// Returns whether `character` is in one of the Unicode blocks of symbols and emoji.
fn is_pictograph(character: char) -> bool {
    matches!(character, '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}')
}

/// Returns the emoticon at the start of `text`, which is in lower case.
fn match_emoticon(text: &str) -> Option<&str> {
    let length = match text.as_bytes() {
        [b':' | b';' | b'=', b'-' | b'\'', mouth, ..] if b")(][dpo/\\|*".contains(mouth) => 3,
        [b':' | b';' | b'=', mouth, ..] if b")(][dpo/\\|*".contains(mouth) => 2,
        [b'<', b'/', b'3', ..] | [b'^' | b'-' | b'>', b'_' | b'.', b'^' | b'-' | b'<', ..] => 3,
        [b'<', b'3', ..] | [b'^', b'^', ..] | [b'(' | b')', b':', b' ', ..] => 2,
        _ => return None,
    };
    let (emoticon, rest) = text.split_at(length);
    (!rest.starts_with(|c: char| c.is_alphanumeric() || c == '/')).then_some(emoticon)
}

/// Counts the words of `text`. A code such as `A-17-x` is one word, and a number is none.
pub fn count_words(text: &str) -> usize {
    let count_in_part = |part: &str| {
        if part.is_ascii() {
            return usize::from(part.contains(char::is_alphabetic));
        }
        // In Chinese, two characters are about one word.
        let is_word = |segment: &&str| segment.contains(|c: char| c.is_alphabetic() || is_pictograph(c));
        part.split_word_bounds().filter(is_word).count().div_ceil(2)
    };
    text.split_whitespace().map(count_in_part).sum()
}
