//! The arguments that select a model or a table.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{BoolishValueParser, TypedValueParser};
use newp::batch::{Predictor, SavedModel};
use newp::mat::MatFile;
use newp::{CsvReader, Table};

use crate::failure::{Result, fail, name_file, name_flag};

#[derive(Args)]
pub struct ModelArguments {
    /// A MAT-file that newp or MATLAB saved
    #[arg(id = "model", value_name = "MODEL")]
    pub path: PathBuf,
    /// The net to use, if the file has several, such as net2 or 'runs(3).net'
    #[arg(long, value_name = "VARIABLE")]
    net: Option<String>,
}

impl ModelArguments {
    pub fn load(&self) -> Result<SavedModel> {
        match load_model(&self.path, self.net.as_deref()) {
            Err(newp::Error::Mat(newp::MatError::UnsupportedFormat {
                format: newp::mat::FileFormat::Unknown,
                ..
            })) => fail(format!(
                "{}: the model must be a MAT-file, and MODEL comes before TABLE",
                self.path.display()
            )),
            result => result.map_err(name_file(&self.path)),
        }
    }
}

pub fn load_model(path: &Path, variable: Option<&str>) -> newp::Result<SavedModel> {
    variable.map_or_else(|| SavedModel::load(path), |variable| SavedModel::load_variable(path, variable))
}

#[derive(Args)]
pub struct TableArguments {
    /// A CSV, ARFF, workbook or MAT-file, or - for standard input
    #[arg(id = "table", value_name = "TABLE")]
    pub path: PathBuf,
    /// Columns that are not inputs
    #[arg(long, value_name = "COLUMNS")]
    pub ignore: Vec<String>,
    /// The names of the classes; for a net, in the order of its outputs
    #[arg(long, value_name = "NAMES", value_delimiter = ',', allow_hyphen_values = true)]
    pub classes: Vec<String>,
    /// The variable that holds the samples, if TABLE is a MAT-file [default: P]
    #[arg(long, value_name = "VARIABLE")]
    samples: Option<String>,
    #[command(flatten)]
    reader: ReaderArguments,
}

/// A table, with the names of the columns that hold its labels or targets.
pub struct LabeledTable {
    pub table: Table,
    pub labels: Vec<String>,
}

pub type ChunkIterator = Box<dyn Iterator<Item = newp::Result<Table>> + Send>;

impl TableArguments {
    pub fn is_workspace(&self) -> bool {
        has_mat_extension(&self.path)
    }

    pub fn create_predictor(&self, model: SavedModel) -> Result<Predictor> {
        let is_net = !matches!(model, SavedModel::Table(_));
        let predictor =
            self.ignore.iter().fold(Predictor::new(model), |predictor, columns| predictor.ignore(columns));
        if !is_net || self.classes.is_empty() {
            return Ok(predictor);
        }
        let class_count = predictor.class_names().len();
        predictor.with_class_names(self.classes.clone()).or_else(|_| {
            fail(format!(
                "--classes has {} name(s), but the net has {class_count} classes",
                self.classes.len()
            ))
        })
    }

    /// Reads the whole table. `selection` is the value of `flag`: columns, or a variable of a MAT-file.
    pub fn read_labeled(
        &self,
        flag: &str,
        selection: Option<&str>,
        drop_missing: &[String],
        model: Option<&SavedModel>,
    ) -> Result<LabeledTable> {
        let (mut table, labels) = if let Some((file, samples)) = self.open_workspace()? {
            file.labeled_table(samples, selection.unwrap_or("T"), model.map(SavedModel::input_count))
                .map_err(self.name_variables(flag))?
        } else {
            let Some(selection) = selection else {
                return fail(format!("{flag} is required: give the name or the number of a column"));
            };
            let table = read_table(&self.path, &self.create_reader())?;
            let labels = table.resolve_names(selection).map_err(name_flag(flag))?;
            (table, labels)
        };
        for name in resolve_names(&table, "--drop-missing", drop_missing)? {
            table = table.drop_missing(&name)?;
        }
        Ok(LabeledTable { table, labels })
    }

    pub fn read_chunks(&self, predictor: &Predictor) -> Result<ChunkIterator> {
        if let Some((file, samples)) = self.open_workspace()? {
            let table =
                file.table(samples, predictor.model().input_count()).map_err(name_flag("--samples"))?;
            return Ok(Box::new(std::iter::once(Ok(table))));
        }
        let reader = self.create_reader();
        Ok(if is_standard_input(&self.path) {
            Box::new(predictor.read_chunks_from(&reader, std::io::stdin())?)
        } else {
            Box::new(predictor.read_chunks(&reader, self.path.clone()).map_err(name_file(&self.path))?)
        })
    }

    fn name_variables(&self, flag: &str) -> impl Fn(newp::Error) -> crate::failure::Failure {
        move |error| name_flag(&format!("{}, with --samples and {flag}", self.path.display()))(error)
    }

    /// Returns the file and the variable of its samples, if the table is a MAT-file.
    fn open_workspace(&self) -> Result<Option<(MatFile, &str)>> {
        match (self.is_workspace(), &self.samples) {
            (false, None) => Ok(None),
            (false, Some(_)) => fail("--samples applies only if TABLE is a .mat file"),
            (true, _) if self.reader != ReaderArguments::default() => {
                fail("the options for reading a table do not apply to a .mat file")
            }
            (true, samples) => {
                let file = MatFile::open(&self.path).map_err(name_file(&self.path))?;
                Ok(Some((file, samples.as_deref().unwrap_or("P"))))
            }
        }
    }

    fn create_reader(&self) -> CsvReader {
        self.reader.create_reader().classes(&self.classes)
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Options for reading a table")]
pub struct ReaderArguments {
    /// Whether the first row is a header
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// The character between cells, or the word tab or space
    #[arg(long, value_name = "CHARACTER", value_parser = clap::builder::StringValueParser::new().try_map(parse_separator))]
    separator: Option<u8>,
    /// Whether the comma in 1,234 is a decimal mark
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    decimal_comma: Option<bool>,
    /// Whether lines that start with # or % are comments
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    comments: Option<bool>,
    /// Whether double quotes enclose cells
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    quotes: Option<bool>,
    /// The text encoding, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// A strptime format of dates, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT")]
    date_format: Vec<String>,
    /// The markers of a missing value, separated by commas [default: NA,N/A,#N/A,NaN,null,?]
    #[arg(long, value_name = "MARKERS", value_delimiter = ',', allow_hyphen_values = true)]
    missing_values: Vec<String>,
    /// The sheet of a workbook [default: the active one]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Discard the instance weights of an ARFF file
    #[arg(long)]
    ignore_weights: bool,
}

impl ReaderArguments {
    pub fn create_reader(&self) -> CsvReader {
        let mut reader = CsvReader::new();
        reader = self.header.into_iter().fold(reader, CsvReader::header);
        reader = self.separator.into_iter().fold(reader, CsvReader::separator);
        reader = self.decimal_comma.into_iter().fold(reader, CsvReader::decimal_comma);
        reader = self.comments.into_iter().fold(reader, CsvReader::comments);
        reader = self.quotes.into_iter().fold(reader, CsvReader::quotes);
        reader = self.encoding.as_deref().into_iter().fold(reader, CsvReader::encoding);
        reader = self.sheet.as_deref().into_iter().fold(reader, CsvReader::sheet);
        reader = self.date_format.iter().map(String::as_str).fold(reader, CsvReader::date_format);
        if !self.missing_values.is_empty() {
            reader = reader.missing_values(&self.missing_values);
        }
        if self.ignore_weights { reader.ignore_weights() } else { reader }
    }
}

fn parse_separator(text: String) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, tab or space"),
    }
}

pub fn read_table(path: &Path, reader: &CsvReader) -> Result<Table> {
    if is_standard_input(path) {
        return Ok(reader.read_table_from(std::io::stdin())?);
    }
    reader.read_table(path).map_err(name_file(path))
}

/// Returns the names of the columns in `selections`, which are the values of `flag`.
pub fn resolve_names(table: &Table, flag: &str, selections: &[String]) -> Result<Vec<String>> {
    let names: newp::Result<Vec<_>> =
        selections.iter().map(|selection| table.resolve_names(selection)).collect();
    Ok(names.map_err(name_flag(flag))?.concat())
}

pub fn is_standard_input(path: &Path) -> bool {
    path == "-"
}

pub fn has_mat_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mat"))
}
