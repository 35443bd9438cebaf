//! `newp predict`.

use std::borrow::Cow;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;
use newp::batch::{Predictions, Predictor};

use crate::failure::{Result, name_file};
use crate::input::{ModelArguments, TableArguments};
use crate::output::{
    check_outputs, create_progress_bar, print_diagnostic, warn_of_unseen_categories, write_output,
};

const MAX_LISTED_NAMES: usize = 16;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// Columns to copy to the output
    #[arg(long, value_name = "COLUMNS")]
    id: Vec<String>,
    /// The CSV file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Do not put an apostrophe before text that a spreadsheet would evaluate as a formula
    #[arg(long)]
    no_escape: bool,
    #[command(flatten)]
    table: TableArguments,
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { model, table, output, .. } = arguments;
    check_outputs(&[&model.path, &table.path], &[("--output", output.as_deref())])?;
    let predictor = table.create_predictor(model.load()?)?;
    let mut predictor = arguments.id.iter().fold(predictor, |predictor, columns| predictor.id(columns));
    let chunks = table.read_chunks(&predictor)?;
    let prints_to_terminal = output.is_none() && std::io::stdout().is_terminal();
    let bar = if prints_to_terminal {
        ProgressBar::hidden()
    } else {
        create_progress_bar("predicted {human_pos} rows")
    };
    let result = write_output(output.as_deref(), |output| {
        let mut writer = csv::Writer::from_writer(output);
        for (index, chunk) in chunks.enumerate() {
            let predictions =
                chunk.and_then(|chunk| predictor.predict(chunk)).map_err(name_file(&table.path))?;
            if index == 0 {
                arguments.write_header(&mut writer, &predictor, &predictions)?;
            }
            arguments.write_rows(&mut writer, &predictor, &predictions)?;
            bar.inc(predictions.values.ncols() as u64);
        }
        Ok(())
    });
    drop(bar);
    if result.is_ok() && !predictor.ordered_inputs().is_empty() {
        let names = predictor.ordered_inputs();
        let ellipsis = if names.len() > MAX_LISTED_NAMES { ", …" } else { "" };
        let names = names[..names.len().min(MAX_LISTED_NAMES)].join(", ");
        print_diagnostic(format_args!(
            "note: the net has no input names, so it took these columns in order: {names}{ellipsis}"
        ));
    }
    warn_of_unseen_categories(&predictor);
    result
}

impl Arguments {
    fn write_header(
        &self,
        writer: &mut csv::Writer<impl Write>,
        predictor: &Predictor,
        predictions: &Predictions,
    ) -> Result {
        let mut names =
            Vec::from_iter(predictions.ids.iter().map(|(name, _)| self.escape(name).into_owned()));
        names.extend(predictor.is_classifier().then(|| "prediction".to_owned()));
        if predictor.is_calibrated() {
            names.extend(predictor.class_names().iter().map(|class| format!("p({class})")));
        } else {
            names.extend((1..=predictions.values.nrows()).map(|number| format!("output {number}")));
        }
        Ok(writer.write_record(names)?)
    }

    fn write_rows(
        &self,
        writer: &mut csv::Writer<impl Write>,
        predictor: &Predictor,
        predictions: &Predictions,
    ) -> Result {
        let mut buffer = zmij::Buffer::new();
        for (row, values) in predictions.values.column_iter().enumerate() {
            let class = predictions.classes[row].map_or("", |class| &predictor.class_names()[class]);
            let ids = predictions.ids.iter().map(|(_, cells)| cells[row].as_str());
            for text in ids.chain(predictor.is_classifier().then_some(class)) {
                writer.write_field(self.escape(text).as_bytes())?;
            }
            for &value in &values {
                writer.write_field(if value.is_nan() {
                    ""
                } else {
                    buffer.format(value).trim_suffix(".0")
                })?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(writer.flush()?)
    }

    /// Puts an apostrophe before text such as `=1+1`, which a spreadsheet would evaluate as a formula.
    fn escape<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
            && !matches!(text, "+" | "-")
            && !text.parse().is_ok_and(f64::is_finite);
        if is_formula && !self.no_escape { format!("'{text}").into() } else { text.into() }
    }
}
