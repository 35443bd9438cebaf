//! Parsers for the text of one cell. They do not depend on the file format.

pub mod boolean;
pub mod date;
pub mod duration;
pub mod missing;
pub mod notation;
pub mod number;
pub mod text;
