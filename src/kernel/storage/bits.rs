//! Bit-packed matrices, for the targets and the outputs of threshold neurons.

use crate::error::{Error, Result};
use crate::memory;

pub type Word = u32;

pub const WORD_BITS: usize = Word::BITS as usize;

/// A column-major matrix of bits. Each column starts at a word boundary.
#[derive(Clone, Debug)]
pub struct BitMatrix {
    row_count: usize,
    words_per_column: usize,
    words: Vec<Word>,
}

impl BitMatrix {
    /// Allocates a matrix of zero bits. `name` identifies it in an allocation error.
    pub fn try_zeros(name: &'static str, row_count: usize, column_count: usize) -> Result<Self> {
        let words_per_column = row_count.div_ceil(WORD_BITS);
        let words = memory::try_zeros(name, words_per_column, column_count)
            .map_err(|_| Error::TooLarge { name, shape: (row_count, column_count) })?;
        Ok(Self { row_count, words_per_column, words })
    }

    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        (self.row_count, self.words.len() / self.words_per_column)
    }

    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    #[inline(always)]
    pub fn column(&self, column: usize) -> &[Word] {
        &self.words[column * self.words_per_column..][..self.words_per_column]
    }

    #[cfg(any(feature = "plot", feature = "separability"))]
    pub fn get(&self, row: usize, column: usize) -> bool {
        self.column(column)[row / WORD_BITS] >> (row % WORD_BITS) & 1 == 1
    }

    /// Iterates over the rows whose bit is set in `column`, in ascending order.
    pub fn iter_set_rows(&self, column: usize) -> impl Iterator<Item = usize> {
        let words = self.column(column).iter().enumerate();
        words.flat_map(|(index, &word)| iter_set_bits(word).map(move |bit| index * WORD_BITS + bit))
    }

    #[inline(always)]
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [Word] {
        &mut self.words
    }
}

/// Iterates over the indices of the set bits of `word`, in ascending order.
#[inline(always)]
pub fn iter_set_bits(mut word: Word) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (word != 0).then_some(word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(index)
    })
}
