//! Typed access to the fields of a saved net.

use nalgebra::DMatrix;

use super::array::{Array, ArrayData};
use super::net_search::NET_FIELDS;
use crate::error::{Error, MatError, NetFeature, Result, SavedModelError, ValueType};
use crate::io::FORMAT_VERSION;

/// The number of characters of a function name that are read. MATLAB's identifiers are shorter.
const MAX_FUNCTION_NAME_LEN: usize = 4096;

/// A struct that this crate saved, or a `network` object that MATLAB saved.
///
/// A `field` argument is a path relative to the net, such as `.trainParam.epochs`. The `get_*` methods
/// that return an `Option` return `None` if the field is missing or has another type.
pub struct NetStruct<'a> {
    array: &'a mut Array,
    /// The path of the net in the file, for errors.
    pub path: &'a str,
    pub is_saved_by_newp: bool,
}

impl<'a> NetStruct<'a> {
    /// Checks that `array` is a net, and that its format version is supported.
    pub fn new(array: &'a mut Array, path: &'a str) -> Result<Self> {
        if array.value_type() == ValueType::Opaque {
            let features = vec![NetFeature::OpaqueObject(path.to_owned())];
            return Err(MatError::UnsupportedNet { path: path.to_owned(), features }.into());
        }
        if NET_FIELDS.iter().any(|field| array.resolve_path(&format!(".{field}"), 0).is_err()) {
            return Err(array.type_mismatch_error(path, ValueType::Net));
        }
        let mut net = Self { array, path, is_saved_by_newp: false };
        if let Some(version) = net.get_number(".newpVersion") {
            if !(1..=FORMAT_VERSION).any(|supported| version == f64::from(supported)) {
                let path = Some(path.to_owned());
                return Err(SavedModelError::UnsupportedVersion {
                    path,
                    version,
                    max_version: FORMAT_VERSION,
                }
                .into());
            }
            net.is_saved_by_newp = true;
        }
        Ok(net)
    }

    /// Checks the shape of `field` against the shape that the rest of the net implies.
    pub fn check_shape(&self, field: &str, actual: (usize, usize), expected: (usize, usize)) -> Result<()> {
        if actual == expected {
            return Ok(());
        }
        Err(MatError::InconsistentShape { path: format!("{}{field}", self.path), expected, actual }.into())
    }

    pub fn unconfigured_error(&self) -> Error {
        MatError::UnconfiguredNet { path: self.path.to_owned() }.into()
    }

    pub fn get_array(&mut self, field: &str) -> Option<&Array> {
        self.array.resolve_path(field, 0).ok().map(|array| &*array)
    }

    pub fn get_data(&mut self, field: &str) -> Option<&ArrayData> {
        self.get_array(field).map(|array| &array.data)
    }

    pub fn get_numbers(&mut self, field: &str) -> Option<&[f64]> {
        if let ArrayData::Numeric(values) = self.get_data(field)? { Some(values) } else { None }
    }

    /// Moves the elements of a matrix out of the struct.
    pub fn take_numbers(&mut self, field: &str) -> Option<Vec<f64>> {
        self.get_numbers(field)?;
        self.take_matrix(field).ok().map(|matrix| matrix.data.into())
    }

    /// Returns the first element of a matrix, unless it is NaN.
    pub fn get_number(&mut self, field: &str) -> Option<f64> {
        self.get_numbers(field)?.first().copied().filter(|value| !value.is_nan())
    }

    pub fn get_text(&mut self, field: &str) -> Option<&str> {
        if let ArrayData::Text(text) = self.get_data(field)? { Some(text) } else { None }
    }

    pub fn get_function_name(&mut self, field: &str) -> Option<String> {
        Some(self.get_text(field)?.chars().take(MAX_FUNCTION_NAME_LEN).collect())
    }

    /// Returns an integer that is stored as a double or as decimal text. A double saturates, so MATLAB's
    /// `Inf` becomes `u64::MAX`.
    pub fn get_u64(&mut self, field: &str) -> Option<u64> {
        self.get_number(field).map(|value| value as u64).or_else(|| self.get_text(field)?.parse().ok())
    }

    pub fn get_usize(&mut self, field: &str) -> Option<usize> {
        self.get_u64(field).map(|value| value.try_into().unwrap_or(usize::MAX))
    }

    /// Returns whether the field is a non-zero number.
    pub fn get_bool(&mut self, field: &str) -> bool {
        self.get_number(field).is_some_and(|value| value != 0.0)
    }

    /// Returns the strings of a cell array. A missing field gives an empty vector.
    pub fn get_strings(&mut self, field: &str) -> Result<Vec<String>> {
        let path = format!("{}{field}", self.path);
        self.get_array(field).map_or(Ok(Vec::new()), |array| array.to_strings(&path))
    }

    /// Moves a required matrix out of the struct.
    pub fn take_matrix(&mut self, field: &str) -> Result<DMatrix<f64>> {
        let path = format!("{}{field}", self.path);
        self.array.resolve_path(&path, self.path.len())?.take_matrix(&path)
    }
}
