//! `newp evaluate`.

use clap::Args;
use newp::batch::{OutputErrors, Predictor, SavedModel};
use serde_json::json;

use crate::failure::{Result, fail, name_file};
use crate::input::{LabeledTable, ModelArguments, TableArguments};
use crate::output::{check_outputs, print_line, warn_of_unseen_categories};
use crate::report::ReportArguments;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelArguments,
    /// The column of classes, or a one-hot column for each class [default: the model's; for a MAT-file, T]
    #[arg(long, value_name = "COLUMNS")]
    label: Option<String>,
    /// Print the mse and mae against a column of numbers for each output of a net; for a MAT-file, a variable
    #[arg(long, value_name = "COLUMNS", conflicts_with_all = ["label", "classes", "importance", "plot_confusion", "plot_roc"])]
    targets: Option<String>,
    /// Skip the rows that have no value in these columns
    #[arg(long, value_name = "COLUMNS")]
    drop_missing: Vec<String>,
    #[command(flatten)]
    table: TableArguments,
    #[command(flatten)]
    report: ReportArguments,
}

pub fn run(arguments: &Arguments) -> Result {
    let Arguments { model, table: source, report, .. } = arguments;
    check_outputs(&[&model.path, &source.path], &report.list_outputs())?;
    let mut predictor = source.create_predictor(model.load()?)?;
    if arguments.targets.is_some() {
        return compare_outputs(arguments, &predictor);
    }
    if !predictor.is_classifier() && arguments.label.is_none() {
        return fail(
            "the net has no classes: compare its outputs with --targets, or its highest output with --label",
        );
    }
    let saved_label = match predictor.model() {
        SavedModel::Table(model) if !source.is_workspace() => Some(model.label()),
        _ => None,
    };
    let selection = arguments.label.as_deref().or(saved_label);
    let LabeledTable { table, labels } =
        source.read_labeled("--label", selection, &arguments.drop_missing, Some(predictor.model()))?;
    let evaluation = predictor.evaluate(&table, &labels).map_err(name_file(&source.path))?;
    let importance = report.importance.then(|| predictor.compute_importance(&table, &labels)).transpose()?;
    warn_of_unseen_categories(&predictor);
    report.save_figures(&evaluation)?;
    report.print(&evaluation, importance)
}

fn compare_outputs(arguments: &Arguments, predictor: &Predictor) -> Result {
    let Arguments { table: source, targets, drop_missing, .. } = arguments;
    let LabeledTable { table, labels } =
        source.read_labeled("--targets", targets.as_deref(), drop_missing, Some(predictor.model()))?;
    let OutputErrors { sample_count, mse, mae, .. } =
        predictor.compare_outputs(&table, &labels).map_err(name_file(&source.path))?;
    if arguments.report.json {
        print_line(json!({ "samples": sample_count, "mse": mse, "mae": mae }))
    } else {
        print_line(format_args!("mse {mse:?}, mae {mae:?} on {sample_count} samples"))
    }
}
