//! Prints an evaluation as text or JSON, and draws its figures.

use std::path::{Path, PathBuf};

use clap::Args;
use newp::batch::Evaluation;
use newp::plot::{plotconfusion, plotroc};
use serde_json::{Value, json};

use crate::failure::{Result, fail, name_flag};
use crate::output::print_line;

#[derive(Args)]
#[command(next_help_heading = "Options for the metrics")]
#[group(id = "report", multiple = true)]
pub struct ReportArguments {
    /// Print the metrics as one JSON object
    #[arg(long)]
    pub json: bool,
    /// Also print the permutation importance of each column
    #[arg(long)]
    pub importance: bool,
    /// Draw the confusion matrix
    #[arg(long, value_name = "FILE.svg", value_parser = parse_svg_path)]
    plot_confusion: Option<PathBuf>,
    /// Draw the ROC curves
    #[arg(long, value_name = "FILE.svg", value_parser = parse_svg_path)]
    plot_roc: Option<PathBuf>,
}

fn parse_svg_path(text: &str) -> Result<PathBuf, &'static str> {
    if text.to_lowercase().ends_with(".svg") { Ok(text.into()) } else { Err("the name must end in .svg") }
}

impl ReportArguments {
    pub fn list_outputs(&self) -> [(&str, Option<&Path>); 2] {
        [("--plot-confusion", self.plot_confusion.as_deref()), ("--plot-roc", self.plot_roc.as_deref())]
    }

    pub fn save_figures(&self, evaluation: &Evaluation) -> Result {
        if let Some(path) = &self.plot_roc {
            let Evaluation::Probabilities(metrics) = evaluation else {
                return fail("--plot-roc requires a model that has probabilities");
            };
            plotroc(metrics).save(path).map_err(name_flag("--plot-roc"))?;
        }
        if let Some(path) = &self.plot_confusion {
            plotconfusion(evaluation.confusion()).save(path).map_err(name_flag("--plot-confusion"))?;
        }
        Ok(())
    }

    pub fn print(&self, evaluation: &Evaluation, importance: Option<Vec<(&str, f64)>>) -> Result {
        if self.json {
            let mut report = convert_to_json(evaluation);
            if let Some(importance) = importance {
                let to_object =
                    |(column, increase)| json!({ "column": column, "log_loss_increase": increase });
                report["importance"] = importance.into_iter().map(to_object).collect();
            }
            return print_line(report);
        }
        print_line(evaluation)?;
        if let Some(importance) = importance {
            print_line("\npermutation importance (increase in log loss)")?;
            importance
                .iter()
                .try_for_each(|(column, increase)| print_line(format_args!("{increase:8.4}  {column}")))?;
        }
        Ok(())
    }
}

/// Converts the metrics to an object. A metric that is undefined is `null`.
fn convert_to_json(evaluation: &Evaluation) -> Value {
    let confusion = evaluation.confusion();
    let metrics = if let Evaluation::Probabilities(metrics) = evaluation { Some(metrics) } else { None };
    let counts = confusion.counts();
    let classes = confusion.names().iter().enumerate().map(|(class, name)| {
        json!({
            "name": name,
            "samples": counts.row(class).sum(),
            "precision": confusion.precision(class),
            "recall": confusion.recall(class),
            "f1": confusion.f1(class),
            "roc_auc": metrics.and_then(|metrics| metrics.roc_auc(class)),
            "average_precision": metrics.and_then(|metrics| metrics.average_precision(class)),
        })
    });
    json!({
        "samples": counts.sum(),
        "accuracy": confusion.accuracy(),
        "baseline_accuracy": evaluation.compute_baseline_accuracy(),
        "balanced_accuracy": confusion.balanced_accuracy(),
        "macro_f1": confusion.macro_f1(),
        "log_loss": metrics.map(newp::Metrics::log_loss),
        "macro_roc_auc": metrics.and_then(newp::Metrics::macro_roc_auc),
        "classes": Vec::from_iter(classes),
        "confusion": Vec::from_iter(counts.row_iter().map(|row| Vec::from_iter(row.iter().copied()))),
    })
}
