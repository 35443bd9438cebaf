//! The in-memory representation of a MATLAB value.

use nalgebra::DMatrix;

use crate::error::{Error, MatError, Result, ValueType};
use crate::io::fallible_string;
use crate::memory;

/// A sparse matrix with at most this many elements is converted to dense, whatever its density.
const MAX_DENSIFIED_ELEMENTS: usize = 1 << 22;

/// A larger sparse matrix is converted only if it has at most this many elements per stored value.
const MAX_ELEMENTS_PER_STORED_VALUE: usize = 100;

/// A MATLAB value. Its elements are in column-major order.
pub struct Array {
    /// The row count, and the product of all the other dimensions.
    pub shape: (usize, usize),
    pub data: ArrayData,
}

pub enum ArrayData {
    Numeric(Vec<f64>),
    Sparse(Box<SparseColumns>),
    Text(String),
    Cells(Vec<Array>),
    Struct {
        fields: FieldNames,
        /// Field `f` of element `e` is at index `e * fields.count() + f`.
        values: Box<[Array]>,
    },
    /// A value whose contents the parser skips.
    Unsupported(ValueType),
}

/// The field names of a struct as a file stores them: each is padded with NUL to `width` bytes.
#[derive(Default)]
pub struct FieldNames {
    pub width: usize,
    pub bytes: Vec<u8>,
}

impl FieldNames {
    pub fn count(&self) -> usize {
        self.bytes.len() / self.width.max(1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let padded_names = self.bytes.chunks_exact(self.width.max(1));
        padded_names.map(|name| name.split(|&byte| byte == 0).next().unwrap_or_default())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.iter().any(|field| field == name.as_bytes())
    }

    /// Returns the index of the field `name`. In a net, this falls back to a case-insensitive match, as
    /// MATLAB's `network` class does.
    pub fn find_index(&self, name: &str) -> Option<usize> {
        let name = name.as_bytes();
        self.iter().position(|field| field == name).or_else(|| {
            self.iter().position(|field| field.eq_ignore_ascii_case(name)).filter(|_| self.contains("IW"))
        })
    }
}

/// A matrix in compressed sparse column (CSC) form. Row indices are in range, and ascend in each column.
#[derive(Default)]
pub struct SparseColumns {
    pub column_offsets: Vec<usize>,
    pub row_indices: Vec<usize>,
    pub values: Vec<f64>,
}

impl SparseColumns {
    /// Collects the non-zero elements of `matrix`.
    #[cfg(feature = "sparse")]
    pub fn from_dense(matrix: &DMatrix<f64>) -> Result<Self> {
        let nonzero_count = matrix.iter().filter(|&&value| value != 0.0).count();
        let mut sparse = Self::default();
        memory::try_reserve("columns", &mut sparse.column_offsets, matrix.ncols() + 1)?;
        memory::try_reserve("values", &mut sparse.row_indices, nonzero_count)?;
        memory::try_reserve("values", &mut sparse.values, nonzero_count)?;
        sparse.column_offsets.push(0);
        for column in matrix.column_iter() {
            for (row, &value) in column.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
                sparse.row_indices.push(row);
                sparse.values.push(value);
            }
            sparse.column_offsets.push(sparse.values.len());
        }
        Ok(sparse)
    }

    fn into_dense(self, shape: (usize, usize)) -> Result<DMatrix<f64>> {
        let mut matrix = memory::try_zero_matrix("values", shape.0, shape.1)?;
        for (column, &[start, end]) in self.column_offsets.array_windows().enumerate() {
            for index in start..end {
                matrix[(self.row_indices[index], column)] = self.values[index];
            }
        }
        Ok(matrix)
    }
}

impl Array {
    /// Creates a row vector, or `[]` if there are no `values`.
    pub fn from_row(values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        Self { shape: (values.len().min(1), values.len()), data: ArrayData::Numeric(values) }
    }

    pub fn scalar(value: f64) -> Self {
        Self::from_row([value])
    }

    /// Creates `[]`.
    pub fn empty() -> Self {
        Self::from_row([])
    }

    pub fn from_matrix(matrix: DMatrix<f64>) -> Self {
        Self { shape: matrix.shape(), data: ArrayData::Numeric(matrix.data.into()) }
    }

    pub fn from_rows<const COLUMN_COUNT: usize>(rows: &[[f64; COLUMN_COUNT]]) -> Result<Self> {
        let indices = 0..rows.len() * COLUMN_COUNT;
        let values = indices.map(|index| rows[index % rows.len()][index / rows.len()]);
        Ok(Self {
            shape: (rows.len(), COLUMN_COUNT),
            data: ArrayData::Numeric(memory::try_collect("values", values)?),
        })
    }

    /// Creates a char array with one row.
    pub fn from_text(text: impl ToString) -> Self {
        let text = text.to_string();
        Self { shape: (usize::from(!text.is_empty()), text.chars().count()), data: ArrayData::Text(text) }
    }

    /// Creates a cell array with one column.
    pub fn from_cells(cells: impl IntoIterator<Item = Self>) -> Self {
        let cells: Vec<_> = cells.into_iter().collect();
        Self { shape: (cells.len(), cells.len().min(1)), data: ArrayData::Cells(cells) }
    }

    /// Creates a 1 × 1 struct from field names and values.
    pub fn from_fields(fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        const NAME_WIDTH: usize = 32;
        let (names, values): (String, Vec<_>) =
            fields.into_iter().map(|(name, value)| (format!("{name:\0<NAME_WIDTH$}"), value)).unzip();
        let fields = FieldNames { width: NAME_WIDTH, bytes: names.into_bytes() };
        Self { shape: (1, 1), data: ArrayData::Struct { fields, values: values.into() } }
    }

    pub fn value_type(&self) -> ValueType {
        match self.data {
            ArrayData::Numeric(_) => ValueType::Matrix,
            ArrayData::Sparse(_) => ValueType::SparseMatrix,
            ArrayData::Text(_) => ValueType::Text,
            ArrayData::Cells(_) => ValueType::CellArray,
            ArrayData::Struct { .. } => ValueType::Struct,
            ArrayData::Unsupported(value_type) => value_type,
        }
    }

    /// Returns the error for finding this array at `path`, where the type `expected` is required.
    pub fn type_mismatch_error(&self, path: &str, expected: ValueType) -> Error {
        MatError::TypeMismatch { path: path.to_owned(), expected, actual: self.value_type() }.into()
    }

    /// Copies the strings of a cell array. `[]` counts as an empty one. `path` names the array in errors.
    pub fn to_strings(&self, path: &str) -> Result<Vec<String>> {
        let cells = match &self.data {
            ArrayData::Cells(cells) => cells.as_slice(),
            ArrayData::Numeric(values) if values.is_empty() => &[],
            _ => return Err(self.type_mismatch_error(path, ValueType::TextCellArray)),
        };
        let mut strings = Vec::new();
        memory::try_reserve("strings", &mut strings, cells.len())?;
        for cell in cells {
            let ArrayData::Text(text) = &cell.data else {
                return Err(self.type_mismatch_error(path, ValueType::TextCellArray));
            };
            strings.push(fallible_string::with_capacity(text.len())? + text);
        }
        Ok(strings)
    }

    /// Moves the values into a dense matrix, and leaves the array empty. `path` names the array in errors.
    pub fn take_matrix(&mut self, path: &str) -> Result<DMatrix<f64>> {
        let shape = std::mem::take(&mut self.shape);
        match &mut self.data {
            ArrayData::Numeric(values) => Ok(DMatrix::from_vec(shape.0, shape.1, std::mem::take(values))),
            ArrayData::Sparse(sparse) => {
                let density_limit = sparse.values.len().saturating_mul(MAX_ELEMENTS_PER_STORED_VALUE);
                if shape.0.saturating_mul(shape.1) > density_limit.max(MAX_DENSIFIED_ELEMENTS) {
                    return Err(MatError::SparseMatrixTooLarge { path: path.to_owned(), shape }.into());
                }
                std::mem::take(&mut **sparse).into_dense(shape)
            }
            _ => Err(self.type_mismatch_error(path, ValueType::Matrix)),
        }
    }
}
