//! Recognizes nets, and finds those inside structs and cell arrays.

use std::fmt::Write;

use super::array::{Array, ArrayData, FieldNames};
use super::format::Limit;
use crate::error::Result;
use crate::memory;

/// The fields that identify a struct as a net.
pub const NET_FIELDS: [&str; 2] = ["IW", "layers"];

pub fn has_net_fields(fields: &FieldNames) -> bool {
    NET_FIELDS.iter().all(|field| fields.contains(field))
}

/// What the header of a variable shows about the nets in it.
#[derive(Clone, Copy, PartialEq)]
pub enum VariableKind {
    Net,
    /// An opaque object of a class such as `SeriesNetwork` or `dlnetwork`.
    OpaqueNet,
    /// A cell array, struct or object, which may contain nets.
    Container,
    /// The column encoders of a `TableClassifier`.
    TableEncoder,
    Other,
}

/// The paths of the nets that have been found.
#[derive(Default)]
pub struct NetPaths {
    pub paths: Vec<String>,
    total_len: usize,
}

impl NetPaths {
    pub fn push(&mut self, path: &str) -> Result<()> {
        self.total_len += path.len();
        Limit::TEXT_BYTES.check(self.total_len)?;
        memory::try_reserve("nets", &mut self.paths, 1)?;
        self.paths.push(path.to_owned());
        Ok(())
    }

    /// Adds the nets in `array`, whose path is `path`. The parser's nesting limit bounds the recursion.
    pub fn search(&mut self, array: &Array, path: &mut String) -> Result<()> {
        let parent_len = path.len();
        match &array.data {
            ArrayData::Cells(cells) => {
                for (number, cell) in (1u32..).zip(cells) {
                    path.truncate(parent_len);
                    let _ = write!(path, "{{{number}}}");
                    self.search(cell, path)?;
                }
            }
            ArrayData::Struct { fields, .. } if has_net_fields(fields) => self.push(path)?,
            ArrayData::Struct { fields, values } => {
                for (number, element) in (1u32..).zip(values.chunks(fields.count().max(1))) {
                    for (name, value) in fields.iter().zip(element) {
                        path.truncate(parent_len);
                        if array.shape != (1, 1) {
                            let _ = write!(path, "({number})");
                        }
                        path.extend([".", &String::from_utf8_lossy(name)]);
                        self.search(value, path)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
