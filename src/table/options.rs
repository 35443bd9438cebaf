//! `CsvReader` and its options. The methods that read are in `reader.rs`.

use encoding_rs::Encoding;

use super::parse::date::is_valid_format;
use crate::error::{Result, TableError};

/// A column of a table. A name or a `usize` converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Column {
    /// By its name in the header.
    Name(String),
    /// By its position in the file, from 0.
    Position(usize),
    /// The last one.
    Last,
}

impl From<usize> for Column {
    fn from(position: usize) -> Self {
        Self::Position(position)
    }
}

impl From<&str> for Column {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<&String> for Column {
    fn from(name: &String) -> Self {
        Self::Name(name.clone())
    }
}

impl From<String> for Column {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

/// Reads a [`Table`](crate::Table) or a [`Dataset`](crate::Dataset), with a choice of columns and classes.
///
/// It reads delimited text, ARFF and, with the `excel` feature, workbooks. The separator is whichever of tab,
/// semicolon, bar, comma and spaces gives most of the first 200 rows one length. Blank lines, comments after `#`
/// or `%`, and titles above the table are skipped. The first row is a header if it has words above columns of
/// numbers or dates or, where there are none, if none of its cells recurs below. An unnamed first column of row
/// labels, as pandas and R write, is omitted.
///
/// Where a file can be read in two ways, the error names the option that decides.
///
/// To serve a saved net, read a file against its names, whatever the order of the columns:
///
/// ```
/// # let mut net = newp::Perceptron::new_p(&[[0.0, 200.0]; 2], 1)?;
/// # net.input_names = vec!["grams".into(), "cm".into()];
/// # net.class_names = vec!["cherry".into(), "pear".into()];
/// let reader = newp::CsvReader::new().inputs(&net.input_names).classes(&net.class_names);
/// let data = reader.read_from("id,cm,grams\nA7,8.1,160".as_bytes())?;
/// assert_eq!(data.p.as_slice(), [160.0, 8.1]);
/// assert_eq!(net.class_names[net.classify(&data.p)?[0]], "pear");
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CsvReader {
    pub(super) label: Option<Column>,
    pub(super) inputs: Vec<Column>,
    pub(super) ignored: Vec<Column>,
    pub(super) classes: Vec<String>,
    pub(super) header: Option<bool>,
    pub(super) decimal_comma: Option<bool>,
    pub(super) separator: Option<u8>,
    pub(super) comments: Option<bool>,
    pub(super) quotes: Option<bool>,
    pub(super) missing_values: Option<Vec<String>>,
    pub(super) date_formats: Vec<String>,
    pub(super) ignores_weights: bool,
    encoding: Option<String>,
    #[cfg(feature = "excel")]
    pub(super) sheet: Option<String>,
}

impl CsvReader {
    /// A reader that takes every column as an input.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the classes from this column.
    ///
    /// # Examples
    ///
    /// ```
    /// let data = newp::CsvReader::new().label(newp::Column::Last).read_from("7,b\n8,a".as_bytes())?;
    /// assert_eq!(data.labels, [1, 0]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn label(self, column: impl Into<Column>) -> Self {
        Self { label: Some(column.into()), ..self }
    }

    /// Takes only these columns as inputs, in this order. An empty list means all of them.
    ///
    /// # Examples
    ///
    /// ```
    /// let data = newp::CsvReader::new().inputs(["z", "x"]).read_from("x,y,z\n1,2,3".as_bytes())?;
    /// assert_eq!(data.p.as_slice(), [3.0, 1.0]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn inputs(self, columns: impl IntoIterator<Item: Into<Column>>) -> Self {
        Self { inputs: columns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Omits a column, such as an ID.
    ///
    /// # Examples
    ///
    /// ```
    /// let reader = newp::CsvReader::new().label("ok").ignore("id");
    /// assert_eq!(reader.read_from("id,x,ok\nA7,0.5,yes".as_bytes())?.input_names, ["x"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn ignore(mut self, column: impl Into<Column>) -> Self {
        self.ignored.push(column.into());
        self
    }

    /// Numbers the classes by these names, and rejects any other label. With an empty list, they
    /// are found in the file.
    ///
    /// # Examples
    ///
    /// ```
    /// let reader = newp::CsvReader::new().label(1).classes(&["low", "high"]);
    /// assert_eq!(reader.read_from("7,high".as_bytes())?.labels, [1]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn classes(self, names: &[impl AsRef<str>]) -> Self {
        Self { classes: names.iter().map(|name| name.as_ref().to_owned()).collect(), ..self }
    }

    /// Sets whether the table's first row is a header, for one whose names are numbers.
    ///
    /// # Examples
    ///
    /// ```
    /// let data = newp::CsvReader::new().header(true).read_from("400,410\n0.3,0.7".as_bytes())?;
    /// assert_eq!(data.input_names, ["400", "410"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn header(self, present: bool) -> Self {
        Self { header: Some(present), ..self }
    }

    /// Sets the decimal mark of the columns in which every number with a mark looks like `1,234`.
    ///
    /// # Examples
    ///
    /// ```
    /// let data = newp::CsvReader::new().decimal_comma(true).read_from("1,234\t5".as_bytes())?;
    /// assert_eq!(data.p.as_slice(), [1.234, 5.0]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn decimal_comma(self, comma: bool) -> Self {
        Self { decimal_comma: Some(comma), ..self }
    }

    /// Sets the separator of the cells. A space stands for any run of spaces and tabs.
    ///
    /// # Examples
    ///
    /// ```
    /// let data = newp::CsvReader::new().separator(b':').read_from("1:2\n3:4".as_bytes())?;
    /// assert_eq!(data.p.shape(), (2, 2));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn separator(self, separator: u8) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Sets whether lines that start with `#` or `%` are comments. By default, one with the
    /// table's number of cells is a sample, or an error if a space follows the character.
    pub fn comments(self, are_comments: bool) -> Self {
        Self { comments: Some(are_comments), ..self }
    }

    /// Sets whether `"` encloses fields as in RFC 4180, or is an ordinary character. By default it encloses them,
    /// but a quoted field that spans lines is an error if each line also looks like a row.
    ///
    /// # Examples
    ///
    /// ```
    /// let text = "note\ty\n\"great start\ta\nsize 12\"\tb";
    /// assert_eq!(newp::CsvReader::new().quotes(false).read_table_from(text.as_bytes())?.rows(), 2);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn quotes(self, are_delimiters: bool) -> Self {
        Self { quotes: Some(are_delimiters), ..self }
    }

    /// Sets the text encoding by its WHATWG label, such as `windows-1252`, `latin1` or `shift_jis`. The default
    /// is UTF-8. A byte-order mark takes precedence.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::CsvReader::new().encoding("windows-1252").read_table_from(&b"gr\xf6\xdfe\n7"[..])?;
    /// assert_eq!(table.names(), ["größe"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn encoding(self, label: &str) -> Self {
        Self { encoding: Some(label.to_owned()), ..self }
    }

    /// Sets the markers of a missing value, which match exactly, or by value if they are numbers. A model saves them.
    ///
    /// They replace `NA`, `N/A`, `#N/A`, `NaN`, `null` and `?`, except in columns of numbers or dates, where
    /// those have no other meaning. An empty cell is always missing.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::CsvReader::new().missing_values(["-"]).read_table_from("region,x\nNA,-\nEU,2".as_bytes())?;
    /// assert_eq!(table.text("region")?, [Some("NA"), Some("EU")]);
    /// assert_eq!(table.numbers("x")?, [None, Some(2.0)]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "na_values", alias = "TreatAsMissing")]
    pub fn missing_values(self, markers: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            missing_values: Some(markers.into_iter().map(|marker| marker.as_ref().to_owned()).collect()),
            ..self
        }
    }

    /// Adds a `strptime` format for dates, in [`jiff`'s syntax](https://docs.rs/jiff/latest/jiff/fmt/strtime/).
    /// It also sets the order of day and month in every column that leaves it ambiguous. A model saves it.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::CsvReader::new().date_format("%d/%m/%Y").read_table_from("day\n02/01/1970".as_bytes())?;
    /// assert_eq!(table.timestamps("day")?, [Some(86_400.0)]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn date_format(mut self, format: &str) -> Self {
        self.date_formats.push(format.to_owned());
        self
    }

    /// Discards the instance weights of an ARFF file. By default a weight other than 1 is an error.
    pub fn ignore_weights(self) -> Self {
        Self { ignores_weights: true, ..self }
    }

    /// Reads this sheet of a workbook, instead of the active one.
    #[cfg(feature = "excel")]
    pub fn sheet(self, name: &str) -> Self {
        Self { sheet: Some(name.to_owned()), ..self }
    }

    pub(super) fn validate(&self) -> Result<()> {
        if let Some(separator) = self.separator
            && (!separator.is_ascii() || b"\"\r\n".contains(&separator))
        {
            return Err(TableError::InvalidSeparator { separator }.into());
        }
        if let Some(format) = self.date_formats.iter().find(|format| !is_valid_format(format)) {
            return Err(TableError::InvalidDateFormat { format: format.clone() }.into());
        }
        Ok(())
    }

    pub(super) fn find_encoding(&self) -> Result<Option<&'static Encoding>> {
        let Some(label) = &self.encoding else { return Ok(None) };
        let encoding = Encoding::for_label_no_replacement(label.as_bytes());
        Ok(Some(encoding.ok_or_else(|| TableError::UnknownEncoding { label: label.clone() })?))
    }

    /// Returns whether `cells` has the name of the label, the first input or the first ignored column.
    pub(super) fn is_named_in(&self, cells: &[String]) -> bool {
        let mut columns = self.label.iter().chain(self.inputs.first()).chain(self.ignored.first());
        columns.any(|column| matches!(column, Column::Name(name) if cells.contains(name)))
    }
}
