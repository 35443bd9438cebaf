//! The variables of a MATLAB workspace as a table.

use nalgebra::DMatrix;

use crate::error::{Error, MatError, Result, ValueType, check_not_empty};
use crate::io::mat::MatFile;
use crate::io::mat::array::ArrayData;
use crate::table::frame::Table;

/// The name of the column of a single target, or of text labels.
const LABEL_NAME: &str = "class";

impl MatFile {
    /// Returns the type and the shape of the value at `path`.
    ///
    /// # Errors
    ///
    /// If `path` is invalid or does not exist, or the variable is corrupt or exceeds a [limit](crate::mat#limits).
    #[doc(alias = "whos")]
    pub fn describe(&self, path: &str) -> Result<(ValueType, (usize, usize))> {
        self.read_array(path, |array| Ok((array.value_type(), array.shape)))
    }

    /// Reads the matrix `samples` as a table with the columns `column 1`, `column 2` and so on. Samples are the
    /// matrix's columns, unless only its column count equals `input_count`.
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix).
    pub fn table(&self, samples: &str, input_count: usize) -> Result<Table> {
        let p = self.matrix(samples)?;
        create_table(&if has_samples_in_rows(&p, input_count) { p } else { p.transpose() })
    }

    /// Reads `samples` as [`table`](Self::table) does, followed by `targets`. Returns the table and the names of its
    /// target columns: `class` for a vector or a cell array of strings, and `1`, `2` and so on for a matrix.
    ///
    /// Each matrix has a sample in each column or, if the sample counts then differ, in each row. If both
    /// orientations match, the model's `input_count` selects one, as in [`table`](Self::table).
    ///
    /// # Errors
    ///
    /// The errors of [`matrix`](Self::matrix), or if the variables differ in their number of samples.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::mat::{MatFile, MatWriter};
    ///
    /// let writer = MatWriter::new().matrix("P", &newp::str2num("[0 0 1; 0 1 1]")?)?.matrix("T", &newp::str2num("[0 0 1]")?)?;
    /// let (table, targets) = MatFile::from_bytes(writer.into_bytes())?.labeled_table("P", "T", None)?;
    /// assert_eq!(table.names(), ["column 1", "column 2", "class"]);
    /// assert_eq!(targets, ["class"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn labeled_table(
        &self,
        samples: &str,
        targets: &str,
        input_count: Option<usize>,
    ) -> Result<(Table, Vec<String>)> {
        let p = self.matrix(samples)?;
        let make_error = |t_shape| Error::from(MatError::SampleCountMismatch { p_shape: p.shape(), t_shape });
        if self.read_array(targets, |array| Ok(matches!(array.data, ArrayData::Cells(_))))? {
            let labels = self.texts(targets)?;
            let rows = orient_rows(&p, labels.len()).ok_or_else(|| make_error((1, labels.len())))?;
            return Ok((create_table(&rows)?.with_text(LABEL_NAME, labels)?, vec![LABEL_NAME.to_owned()]));
        }
        let t = self.matrix(targets)?;
        // A vector has one target for each sample, whichever its orientation.
        let sample_counts =
            if t.nrows() == 1 || t.ncols() == 1 { [t.len(); 2] } else { [t.ncols(), t.nrows()] };
        let preferred_count =
            input_count.map(|count| if has_samples_in_rows(&p, count) { p.nrows() } else { p.ncols() });
        let (rows, target_rows) = preferred_count
            .into_iter()
            .chain(sample_counts)
            .find_map(|count| orient_rows(&p, count).zip(orient_rows(&t, count)))
            .ok_or_else(|| make_error(t.shape()))?;
        let names = match target_rows.ncols() {
            1 => vec![LABEL_NAME.to_owned()],
            count => Vec::from_fn(count, |index| (index + 1).to_string()),
        };
        let mut table = create_table(&rows)?;
        for (name, values) in names.iter().zip(target_rows.column_iter()) {
            table = table.with_numbers(name, values.iter())?;
        }
        Ok((table, names))
    }
}

fn has_samples_in_rows(p: &DMatrix<f64>, input_count: usize) -> bool {
    p.nrows() != input_count && p.ncols() == input_count
}

/// Returns `matrix` with a row for each of `sample_count` samples, if either dimension has that size.
fn orient_rows(matrix: &DMatrix<f64>, sample_count: usize) -> Option<DMatrix<f64>> {
    if matrix.ncols() == sample_count {
        Some(matrix.transpose())
    } else {
        (matrix.nrows() == sample_count).then(|| matrix.clone())
    }
}

fn create_table(rows: &DMatrix<f64>) -> Result<Table> {
    // An empty matrix can have any size in its other dimension.
    check_not_empty("values in the samples", rows.len())?;
    let mut columns = rows.column_iter().zip(1..);
    columns.try_fold(Table::new(), |table, (values, number)| {
        table.with_numbers(&format!("column {number}"), values.iter())
    })
}
