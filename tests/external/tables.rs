//! Public tables as their authors saved them. They are not in this repository.

use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use newp::nalgebra::DMatrix;
use newp::{CellError, CsvReader, Error, Fit, Metrics, Result, Table, TableClassifier, TableError};

fn locate_file(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("NEWP_TABLE_FILES").expect("NEWP_TABLE_FILES is not set")).join(name)
}

/// Fits three quarters of a file's rows, and returns the accuracy on the rest. If the first attempt fails, it
/// applies the one option that the error names.
fn compute_accuracy(file_name: &str, label: &str) -> Result<f64> {
    let path = locate_file(file_name);
    let split = |table: newp::Table| table.split(label, 0.25, 0);
    let (train, test) = match CsvReader::new().read_table(&path).and_then(split) {
        Err(Error::Table(TableError::Cell { cause: CellError::InvalidEncoding, .. })) => {
            split(CsvReader::new().encoding("windows-1252").read_table(&path)?)?
        }
        Err(Error::Table(TableError::Cell { cause: CellError::MissingLabels { .. }, .. })) => {
            split(CsvReader::new().read_table(&path)?.drop_missing(label)?)?
        }
        result => result?,
    };
    Ok(Fit::new().table(&train, label)?.evaluate(&test)?.accuracy())
}

#[test]
#[ignore = "requires NEWP_TABLE_FILES"]
fn public_tables_train_with_at_most_one_option() {
    let files = [
        ("clientes.csv", "Categoria", 0.9),
        ("colic.orig.arff", "pathology_cp_data", 0.6),
        ("hr.csv", "left", 0.95),
        ("marketing.csv", "Response", 0.86),
        ("personal_loan.xlsx", "Personal Loan", 0.95),
        ("scms.csv", "Shipment Mode", 0.85),
        ("telco.csv", "Churn", 0.77),
        ("vehicle_fraud.csv", "FraudFound_P", 0.9),
        ("weatherAUS.csv", "RainTomorrow", 0.83),
    ];
    for (file_name, label, min_accuracy) in files {
        let accuracy =
            compute_accuracy(file_name, label).unwrap_or_else(|error| panic!("{file_name}: {error}"));
        assert!(accuracy > min_accuracy, "{file_name}: {accuracy}");
    }
}

/// Fits the first months, and predicts each later month before learning from it. It prints the figures of the manual.
#[test]
#[ignore = "requires NEWP_TABLE_FILES"]
fn public_weather_updates_improve_on_a_frozen_model() -> Result<()> {
    const LABEL: &str = "RainTomorrow";
    let table =
        Table::read_csv(locate_file("weatherAUS.csv"))?.drop_column("RISK_MM")?.drop_missing(LABEL)?;
    let seconds: Vec<_> = table.timestamps("Date")?.into_iter().flatten().collect();
    let start = seconds.iter().copied().fold(f64::INFINITY, f64::min);
    let months: Vec<_> = seconds.iter().map(|time| ((time - start) / (30.44 * 86_400.0)) as usize).collect();
    let select_months = |range: Range<usize>| {
        table.select(&Vec::from_iter((0..months.len()).filter(|&row| range.contains(&months[row]))))
    };

    for first_month in [12, 24] {
        // The frozen, the updated and the refitted model.
        let mut models = vec![TableClassifier::fit(&select_months(0..first_month)?, LABEL)?; 3];
        let mut labels = Vec::new();
        let mut probabilities = [const { Vec::new() }; 3];
        let mut durations = [Duration::ZERO; 2];
        for month in first_month..=months.iter().copied().max().unwrap() {
            let new_rows = select_months(month..month + 1)?;
            labels.extend(new_rows.text(LABEL)?.iter().map(|&label| usize::from(label == Some("Yes"))));
            for (model, probabilities) in models.iter().zip(&mut probabilities) {
                probabilities.extend(&model.probabilities(&new_rows)?);
            }
            let all_rows = select_months(0..month + 1)?;
            let start = Instant::now();
            models[1].update(&new_rows)?;
            durations[0] += start.elapsed();
            let start = Instant::now();
            models[2] = TableClassifier::fit(&all_rows, LABEL)?;
            durations[1] += start.elapsed();
        }
        let metrics = probabilities
            .map(|values| Metrics::new(&labels, &DMatrix::<f64>::from_vec(2, labels.len(), values)).unwrap());
        let areas = metrics.each_ref().map(|metrics| metrics.roc_auc(1).unwrap());
        println!("after {first_month} months: ROC AUC {areas:.4?}; updates and refits took {durations:.2?}");
        assert!(areas[1] > areas[0] && metrics[1].log_loss() < metrics[0].log_loss());
        assert!(areas[1] > areas[2] - 0.01);
    }
    Ok(())
}
