//! Converts labels to class indices.

use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::column::ParseOptions;
use super::parse::number::{canonicalize_number, parse_plain_number};
use crate::error::CellError;
use crate::io::text::match_spreadsheet_error;

/// Assigns class indices in order of first occurrence.
pub struct LabelEncoder<'a> {
    options: &'a ParseOptions,
    names: Vec<String>,
    /// Whether the names were given, so that no others are allowed.
    is_fixed: bool,
    /// The class of each spelling so far, and of each canonical form.
    by_spelling: HashMap<String, usize>,
    by_canonical: HashMap<String, usize>,
    by_similarity: HashMap<String, usize>,
}

impl<'a> LabelEncoder<'a> {
    pub fn new(class_names: &[String], options: &'a ParseOptions) -> Self {
        let classes = || class_names.iter().enumerate().rev();
        Self {
            options,
            names: class_names.to_vec(),
            is_fixed: !class_names.is_empty(),
            by_spelling: classes().map(|(class, name)| (name.clone(), class)).collect(),
            by_canonical: classes().map(|(class, name)| (canonicalize_label(name), class)).collect(),
            by_similarity: HashMap::new(),
        }
    }

    /// Returns the class of `label`, or `None` if it is missing.
    pub fn encode(&mut self, label: &str) -> Result<Option<usize>, CellError> {
        let label = label.trim();
        if let Some(&class) = self.by_spelling.get(label) {
            return Ok(Some(class));
        }
        if self.options.is_missing(label) {
            return Ok(None);
        }
        let canonical = canonicalize_label(label);
        let class = match self.by_canonical.get(&canonical) {
            Some(&class) if self.is_fixed => class,
            // A class with several spellings is named by their canonical form.
            Some(&class) => {
                self.names[class] = canonical;
                class
            }
            None => self.add_class(label, canonical)?,
        };
        self.by_spelling.insert(label.to_owned(), class);
        Ok(Some(class))
    }

    fn add_class(&mut self, label: &str, canonical: String) -> Result<usize, CellError> {
        let class = self.names.len();
        if self.is_fixed {
            return Err(CellError::UnknownClass { label: label.to_owned(), class_count: class });
        }
        if match_spreadsheet_error(label) == Some(label) {
            return Err(CellError::ErrorLabel(label.to_owned()));
        }
        if let Some(other) = self.by_similarity.insert(make_similarity_key(&canonical), class) {
            return Err(CellError::SimilarLabels {
                label: label.to_owned(),
                other: self.names[other].clone(),
            });
        }
        self.by_canonical.insert(canonical, class);
        self.names.push(label.to_owned());
        Ok(class)
    }

    /// Returns the class names in their final order, and renumbers `labels` to match.
    pub fn finish(self, labels: &mut [usize]) -> Vec<String> {
        if self.is_fixed {
            return self.names;
        }
        let values: Option<Vec<_>> = self.names.iter().map(|name| parse_plain_number(name)).collect();
        let mut classes: Vec<_> = self.names.into_iter().zip(0..).collect();
        classes.sort_unstable();
        if let Some(values) = values {
            classes.sort_by(|(_, a), (_, b)| f64::total_cmp(&values[*a], &values[*b]));
        }
        let mut new_indices = vec![0; classes.len()];
        classes.iter().enumerate().for_each(|(new, &(_, old))| new_indices[old] = new);
        labels.iter_mut().for_each(|label| *label = new_indices[*label]);
        classes.into_iter().map(|(name, _)| name).collect()
    }
}

/// `1`, `+1` and `1.0` are one class, as are the Unicode normalization forms of a name.
fn canonicalize_label(label: &str) -> String {
    canonicalize_number(label).nfc().collect()
}

/// Labels with one key may be a typing error for each other. Single letters are distinguished by case.
fn make_similarity_key(label: &str) -> String {
    match parse_plain_number(label) {
        // An `f64` distinguishes numbers of up to 15 digits.
        Some(value) if label.len() <= 15 => (value + 0.0).to_string(),
        _ if label.chars().count() == 1 => label.to_owned(),
        _ => label.nfkc().collect::<String>().to_lowercase().trim_end_matches('.').to_owned(),
    }
}
