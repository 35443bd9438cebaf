//! Converts the columns of a table to the inputs of a net.

mod categories;
mod column;
mod encoded;
mod numeric;
mod scores;
mod table;
mod terms;
mod text;
mod version_2;

pub use categories::CategoryMatcher;
pub use column::ColumnEncoder;
pub use encoded::{EncodedColumn, EncodedTable};
pub use scores::{MAX_INDICATOR_COUNT, Requirement, Scores};
pub use table::{check_encoders, encode_columns, encode_each, find_input_columns, learn_encoders};
