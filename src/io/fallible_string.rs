//! Fallible allocation of strings whose length comes from a file.

use crate::error::{Error, Result};

/// As `String::with_capacity`.
pub fn with_capacity(len: usize) -> Result<String> {
    let mut text = String::new();
    text.try_reserve_exact(len).map_err(|_| Error::TooLarge { name: "text", shape: (len, 1) })?;
    Ok(text)
}

/// As `Iterator::collect`. Iterates twice, first to compute the length.
pub fn from_chars(chars: impl Iterator<Item = char> + Clone) -> Result<String> {
    let mut text = with_capacity(chars.clone().map(char::len_utf8).sum())?;
    chars.for_each(|character| text.push(character));
    Ok(text)
}

/// As `String::from_utf8_lossy_owned`. Valid UTF-8 is not copied.
pub fn from_utf8_lossy(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).or_else(|error| {
        from_chars(error.as_bytes().utf8_chunks().flat_map(|chunk| {
            let replacement = (!chunk.invalid().is_empty()).then_some(char::REPLACEMENT_CHARACTER);
            chunk.valid().chars().chain(replacement)
        }))
    })
}
