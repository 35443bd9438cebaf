//! The constants of the Level 5 format, and the limits of this crate's reader and writer.

use crate::error::{Corruption, Error, MatError, Result, check_limit};

pub const HEADER_LEN: usize = 128;
pub const VERSION: u16 = 0x0100;

/// The length of a data element's tag: its type code and its size in bytes, each a `u32`.
pub const TAG_LEN: usize = 8;

/// The byte order of a file.
#[derive(Clone, Copy, PartialEq)]
pub enum ByteOrder {
    LittleEndian,
    BigEndian,
}

impl ByteOrder {
    pub fn decode_u32(self, bytes: [u8; 4]) -> u32 {
        match self {
            Self::LittleEndian => u32::from_le_bytes(bytes),
            Self::BigEndian => u32::from_be_bytes(bytes),
        }
    }
}

/// The type codes of data elements: `miINT8` and so on in the specification.
pub mod data_type {
    pub const INT8: u32 = 1;
    pub const UINT8: u32 = 2;
    pub const INT16: u32 = 3;
    pub const UINT16: u32 = 4;
    pub const INT32: u32 = 5;
    pub const UINT32: u32 = 6;
    pub const SINGLE: u32 = 7;
    pub const DOUBLE: u32 = 9;
    pub const INT64: u32 = 12;
    pub const UINT64: u32 = 13;
    pub const MATRIX: u32 = 14;
    pub const COMPRESSED: u32 = 15;
    pub const UTF8: u32 = 16;
    pub const UTF16: u32 = 17;
    pub const UTF32: u32 = 18;
}

/// The class codes of arrays (`mxCELL_CLASS` and so on), and the flags that share their 32-bit word.
pub mod class {
    pub const CELL: u32 = 1;
    pub const STRUCT: u32 = 2;
    pub const OBJECT: u32 = 3;
    pub const CHAR: u32 = 4;
    pub const SPARSE: u32 = 5;
    pub const DOUBLE: u32 = 6;
    pub const UINT64: u32 = 15;
    pub const FUNCTION: u32 = 16;
    pub const OPAQUE: u32 = 17;

    pub const MASK: u32 = 0xff;
    pub const COMPLEX_FLAG: u32 = 0x800;
    pub const LOGICAL_FLAG: u32 = 0x200;
}

/// The maximum value of a quantity.
pub struct Limit {
    /// The name of the quantity in [`Error::LimitExceeded`].
    name: &'static str,
    max: usize,
}

impl Limit {
    /// MATLAB's own limit for this format.
    pub const VARIABLE_BYTES: Self = Self::new("the decompressed size in bytes of a variable", 1 << 31);
    pub const VALUE_COUNT: Self = Self::new("the number of values in a variable", 1 << 29);
    pub const ARRAY_COUNT: Self = Self::new("the number of cells and fields in a variable", 1 << 22);
    pub const TEXT_BYTES: Self = Self::new("the size in bytes of a variable's text", 1 << 27);
    pub const NESTING_DEPTH: Self = Self::new("the nesting depth", 64);
    pub const DIMENSION_COUNT: Self = Self::new("the number of dimensions", 64);
    pub const DIMENSION_LEN: Self = Self::new("the length of a dimension", i32::MAX as usize);
    pub const NAME_LEN: Self = Self::new("the length of a name", 4096);
    pub const FIELD_COUNT: Self = Self::new("the number of fields in a struct", 1 << 16);
    pub const LAYER_COUNT: Self = Self::new("the number of layers in a net", 1 << 10);
    pub const WEIGHT_COUNT: Self = Self::new("the number of weights in a net", 1 << 28);
    pub const NET_VALUE_COUNT: Self =
        Self::new("the number of inputs, neurons and processed values in a net", 1 << 22);

    const fn new(name: &'static str, max: usize) -> Self {
        Self { name, max }
    }

    pub fn check(&self, value: usize) -> Result<()> {
        check_limit(self.name, value, self.max)
    }
}

/// The maximum number of variable or field names that an error stores.
pub const MAX_REPORTED_NAMES: usize = 1000;

impl From<Corruption> for Error {
    fn from(corruption: Corruption) -> Self {
        MatError::Corrupt(corruption).into()
    }
}
