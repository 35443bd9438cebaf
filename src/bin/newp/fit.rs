//! `newp fit`.

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use newp::batch::{Evaluation, Predictor, SavedModel};
use newp::{Fit, Kind, Table};

use crate::failure::{Result, fail, name_file, name_flag};
use crate::input::{LabeledTable, TableArguments, resolve_names};
use crate::output::{check_outputs, create_progress_bar, print_line};
use crate::report::ReportArguments;

#[derive(Args)]
#[command(
    group = ArgGroup::new("validation").args(["folds", "holdout"]),
    mut_group("report", |group| group.requires("validation")),
    mut_arg("importance", |argument| argument.conflicts_with_all(["folds", "numeric"])),
)]
pub struct Arguments {
    /// The column to predict, or a one-hot column for each class; for a MAT-file, a variable [default: T]
    #[arg(long, value_name = "COLUMNS")]
    label: Option<String>,
    /// The MAT-file to save the model in
    #[arg(long, short, value_name = "MODEL", required_unless_present = "validation")]
    output: Option<PathBuf>,
    /// Print the metrics of stratified k-fold cross-validation; the saved model is fitted to all rows
    #[arg(long, value_name = "COUNT")]
    folds: Option<usize>,
    /// Fit without this fraction of the rows, and print the metrics on them
    #[arg(long, value_name = "FRACTION", value_parser = parse_fraction)]
    holdout: Option<f64>,
    /// The seed of every random selection
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Weight each class inversely to its frequency
    #[arg(long)]
    balanced: bool,
    /// Predict CLASS if its probability is at least this, as in yes=0.1; it is saved with the model
    #[arg(long, value_name = "CLASS=PROBABILITY", value_parser = parse_threshold, conflicts_with_all = ["folds", "numeric"])]
    threshold: Option<(String, f64)>,
    /// The number of hidden neurons [default: chosen on held-out rows]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    hidden: Option<u32>,
    /// Fit a net on the raw numbers, which `newp export` can write whole
    #[arg(long, conflicts_with_all = ["folds", "categories", "text", "dates"])]
    numeric: bool,
    /// Skip the rows that have no value in these columns
    #[arg(long, value_name = "COLUMNS")]
    drop_missing: Vec<String>,
    /// Columns to read as numbers
    #[arg(long, value_name = "COLUMNS")]
    numbers: Vec<String>,
    /// Columns to read as categories, such as postcodes
    #[arg(long, value_name = "COLUMNS")]
    categories: Vec<String>,
    /// Columns to read as free text
    #[arg(long, value_name = "COLUMNS")]
    text: Vec<String>,
    /// Columns to read as dates or times
    #[arg(long, value_name = "COLUMNS")]
    dates: Vec<String>,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    report: ReportArguments,
}

fn parse_fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&value| value > 0.0 && value < 1.0)
        .ok_or("expected a number between 0 and 1, such as 0.25")
}

fn parse_threshold(text: &str) -> Result<(String, f64), &'static str> {
    let (class, probability) =
        text.rsplit_once('=').ok_or("expected a class and a probability, such as yes=0.1")?;
    Ok((class.to_owned(), parse_fraction(probability)?))
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { output, report, .. } = arguments;
    let path = &arguments.table.path;
    if output.as_ref().is_some_and(|output| output == "-") {
        return fail("--output must be a file");
    }
    check_outputs(&[path], &[&[("--output", output.as_deref())][..], &report.list_outputs()].concat())?;
    let (table, label) = arguments.read_table()?;
    let (table, test) = match arguments.holdout {
        Some(fraction) => {
            let (train, test) = table.split(&label, fraction, arguments.seed).map_err(name_file(path))?;
            if train.rows().min(test.rows()) == 0 {
                return fail(format!("--holdout {fraction} leaves no rows to fit or none to evaluate"));
            }
            (train, Some(test))
        }
        None => (table, None),
    };
    let cross_validate =
        |count| arguments.create_fit("cross-validating").cross_validate(&table, &label, count);
    let metrics = arguments.folds.map(cross_validate).transpose().map_err(name_file(path))?;
    let mut evaluation = metrics.map(Evaluation::Probabilities);

    let mut predictor = None;
    if output.is_some() || test.is_some() {
        let model = arguments.fit_model(&table, &label)?;
        let ignored = arguments.table.ignore.iter();
        predictor = Some(ignored.fold(Predictor::new(model), |predictor, columns| predictor.ignore(columns)));
    }
    let mut importance = None;
    if let (Some(predictor), Some(test)) = (&mut predictor, &test) {
        evaluation = Some(predictor.evaluate(test, &[&label]).map_err(name_file(path))?);
    }
    if let (Some(predictor), Some(test), true) = (&predictor, &test, report.importance) {
        importance = Some(predictor.compute_importance(test, &[&label])?);
    }

    // Files are written first, because a closed pipe ends the command.
    evaluation.iter().try_for_each(|evaluation| report.save_figures(evaluation))?;
    if let Some(predictor) = predictor.as_ref().filter(|_| !report.json) {
        let separator = if evaluation.is_some() { "\n" } else { "" };
        print_line(format_args!(
            "fitted to {} rows\n{}{separator}",
            table.count_samples(),
            predictor.model()
        ))?;
    }
    evaluation.map_or(Ok(()), |evaluation| report.print(&evaluation, importance))
}

impl Arguments {
    /// Returns the table with its kinds set, and the name of its label column.
    fn read_table(&self) -> Result<(Table, String)> {
        if self.table.is_workspace() && !self.table.classes.is_empty() {
            return fail("--classes does not apply when fitting to a .mat file");
        }
        let LabeledTable { mut table, labels } =
            self.table.read_labeled("--label", self.label.as_deref(), &self.drop_missing, None)?;
        for (flag, selections, kind) in [
            ("--numbers", &self.numbers, Kind::Numbers),
            ("--categories", &self.categories, Kind::Categories),
            ("--text", &self.text, Kind::Text),
            ("--dates", &self.dates, Kind::DateTime),
            ("--ignore", &self.table.ignore, Kind::Ignored),
        ] {
            for name in resolve_names(&table, flag, selections)? {
                // A blank column without a name is already excluded from the table.
                if kind != Kind::Ignored || table.names().contains(&name.as_str()) {
                    table = table.with_kind(&name, kind)?;
                }
            }
        }
        // The name of a one-hot label selects its columns again in `newp evaluate`.
        let label = labels.join(",");
        if labels.len() > 1 {
            table = table.merge_one_hot(&labels, &label).map_err(name_file(&self.table.path))?;
        }
        Ok((table, label))
    }

    /// Fits the model, and saves it if there is an output.
    fn fit_model(&self, table: &Table, label: &str) -> Result<SavedModel> {
        let fit = self.create_fit("fitting");
        if self.numeric {
            let net = fit.numeric_table(table, label).map_err(name_file(&self.table.path))?;
            self.output.iter().try_for_each(|path| net.save(path))?;
            return Ok(SavedModel::Cascade(Box::new(net)));
        }
        let mut model = fit.table(table, label).map_err(name_file(&self.table.path))?;
        if let Some((class, probability)) = &self.threshold {
            model.set_threshold(class, *probability).map_err(name_flag("--threshold"))?;
        }
        self.output.iter().try_for_each(|path| model.save(path))?;
        Ok(SavedModel::Table(Box::new(model)))
    }

    fn create_fit(&self, message: &'static str) -> Fit<'static> {
        const STEP_COUNT: u64 = 1000;
        let bar = create_progress_bar("{msg} {bar:40} {percent}%").with_message(message);
        bar.set_length(STEP_COUNT);
        let mut fit = Fit::new().seed(self.seed).on_progress(move |fraction| {
            bar.set_position((STEP_COUNT as f64 * fraction) as u64);
            ControlFlow::Continue(())
        });
        if let Some(neuron_count) = self.hidden {
            fit = fit.hidden(neuron_count as usize);
        }
        if self.balanced { fit.balanced() } else { fit }
    }
}
