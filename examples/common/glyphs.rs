//! Binary images of 5 × 3 pixels, for the odd-or-even examples.

use newp::nalgebra::DMatrix;

/// The digits 0 to 9, each in row-major order.
pub const DIGITS: [&str; 10] = [
    "111101101101111",
    "110010011010111",
    "111101011110111",
    "111111011001111",
    "010110110111010",
    "111110011001111",
    "011110111101111",
    "111101010010010",
    "111101111101111",
    "111101111011110",
];

pub const DAMAGED_ZERO: &str = "111101101101101";

/// Two glyphs that are not digits.
pub const NON_DIGITS: [&str; 2] = ["111011010111000", "111110101000111"];

/// Converts glyphs to a sample matrix, with one glyph in each column.
pub fn to_matrix(glyphs: &[&str]) -> DMatrix<f64> {
    DMatrix::from_iterator(15, glyphs.len(), glyphs.concat().bytes().map(|pixel| f64::from(pixel == b'1')))
}
