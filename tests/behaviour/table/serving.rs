//! Cross-validation, thresholds, single rows, calibration and updates of a `TableClassifier`.

use std::assert_matches;
use std::ops::ControlFlow;

use newp::{CellError, CsvReader, Error, Fit, Table, TableClassifier, TableError};

use super::{PENGUINS, make_table, read_table};

/// Returns rows whose label is `yes` with log odds of `2x + offset`, and 1 more on the `basic` plan.
fn make_customers(row_count: usize, offset: f64, seed: u32) -> Table {
    let mut rng = newp::rng(seed);
    let x = rng.randn(1, row_count);
    let uniform = rng.rand(1, row_count);
    let draw_label = |row: usize| {
        let logit = 2.0 * x[row] + offset + f64::from(row.is_multiple_of(2));
        if uniform[row] < 1.0 / (1.0 + (-logit).exp()) { "yes" } else { "no" }
    };
    let table = Table::new().with_text("y", (0..row_count).map(draw_label)).unwrap();
    table
        .with_numbers("x", x.iter())
        .unwrap()
        .with_text("plan", (0..row_count).map(|row| ["basic", "pro"][row % 2]))
        .unwrap()
}

fn compute_log_loss(model: &TableClassifier, table: &Table) -> f64 {
    model.compute_metrics(table).unwrap().log_loss()
}

#[test]
fn rows_tables_and_the_net_give_the_same_bits() {
    let penguins = read_table(PENGUINS);
    let notes = Vec::from_fn(344, |row| format!("bird {} near nest {row}", row / 100));
    let mixed = penguins
        .with_text("note", &notes)
        .unwrap()
        .with_text("nest", (0..344).map(|row| format!("n{}", row / 7)))
        .unwrap();
    let text = make_table("note", |row| format!("{} words in row {row}", ["good", "bad"][row % 2]));
    for (table, label) in [(mixed, "species"), (make_customers(500, -1.0, 1), "y"), (text, "y")] {
        let mut model = TableClassifier::fit(&table, label).unwrap();
        for _ in 0..2 {
            let probabilities = model.probabilities(&table).unwrap();
            let p = model.encode(&table).unwrap();
            let expected = model
                .cascade()
                .map_or_else(|| model.perceptron().unwrap().probabilities(&p), |net| net.probabilities(&p));
            assert_eq!(probabilities, expected.unwrap());
            let columns: Vec<_> =
                table.names().into_iter().map(|name| (name, table.text(name).unwrap())).collect();
            for (row, class) in model.predict(&table).unwrap().into_iter().enumerate() {
                let cells = || columns.iter().filter_map(|(name, cells)| Some((name, cells[row]?)));
                assert_eq!(model.probabilities_row(cells()).unwrap(), probabilities.column(row).as_slice());
                assert_eq!(model.predict_row(cells()).unwrap(), class);
            }
            model.update(&table).unwrap();
        }
    }
}

#[test]
fn number_in_a_row_is_parsed_as_in_a_table() {
    let spellings: [fn(usize) -> String; 5] = [
        |row| format!("{}.5", row % 40),
        |row| format!("{},5", row % 40),
        |row| format!("{},234.5", 1 + row % 40),
        |row| format!("{}%", row % 40),
        |row| format!("{}", row % 40),
    ];
    for spell in spellings {
        let lines = (0..200).map(|row| format!("{}\t{}\n", spell(row), row % 40 / 20));
        let text = format!("x\ty\n{}", String::from_iter(lines));
        let table = CsvReader::new().missing_values(["39"]).read_table_from(text.as_bytes()).unwrap();
        let model = TableClassifier::fit(&table, "y").unwrap();
        for cell in ["39", "30", "0", "30.25", "30,25", "1.234", "1,234", "0.234"] {
            let expected = model.probabilities(&Table::new().with_text("x", [cell]).unwrap());
            let expected = expected.ok().map(|probabilities| probabilities.as_slice().to_vec());
            assert_eq!(model.probabilities_row([("x", cell)]).ok(), expected, "{cell} after {}", spell(0));
        }
    }
}

#[test]
fn extra_field_is_ignored_whatever_else_is_given() {
    let model = TableClassifier::fit(&make_customers(300, 0.0, 1), "y").unwrap();
    for cells in [&[("x", "1"), ("plan", "pro")][..], &[("x", "1")], &[]] {
        let with_extra = cells.iter().copied().chain([("remark", "none"), ("y", "yes")]);
        assert_eq!(
            model.probabilities_row(with_extra).unwrap(),
            model.probabilities_row(cells.iter().copied()).unwrap()
        );
    }
    assert_eq!(
        model.probabilities_row([(" X", "1")]).unwrap(),
        model.probabilities_row([("x", "1")]).unwrap()
    );
    assert_table_error!(model.predict_row([("x", "1"), ("x", "2")]), TableError::DuplicateColumn { ref name, .. } if name == "x");
    assert_table_error!(model.predict_row([("Plan", "pro"), ("PLAN", "pro")]), TableError::DuplicateColumn { ref name, .. } if name == "PLAN");
    assert_cell_error!(model.probabilities_row([("plan", "pro"), ("x", "high")]), 1, 2, CellError::InvalidNumber(ref value) if value == "high");
}

#[test]
fn cross_validation_estimates_held_out_metrics() {
    let table = make_customers(3000, -3.0, 1);
    let mut fractions = Vec::new();
    let record_progress = |fraction| {
        fractions.push(fraction);
        ControlFlow::Continue(())
    };
    let estimate = Fit::new().on_progress(record_progress).cross_validate(&table, "y", 3).unwrap();
    assert!(fractions.is_sorted() && fractions.last() == Some(&1.0));
    assert_eq!(estimate.names(), ["no", "yes"]);
    assert_eq!(estimate.confusion().counts().sum(), 3000);
    let actual =
        TableClassifier::fit(&table, "y").unwrap().compute_metrics(&make_customers(6000, -3.0, 2)).unwrap();
    assert!((estimate.log_loss() - actual.log_loss()).abs() < 0.03);
    assert!((estimate.roc_auc(1).unwrap() - actual.roc_auc(1).unwrap()).abs() < 0.03);

    for fold_count in [0, 1, 69] {
        assert_table_error!(
            Fit::new().cross_validate(&read_table(PENGUINS), "species", fold_count),
            TableError::InvalidFoldCount { fold_count: actual, ref class, row_count: 68, .. } if actual == fold_count && class == "Chinstrap"
        );
    }
}

#[test]
fn threshold_sets_the_recall_and_is_saved() {
    let test = make_customers(3000, -4.0, 2);
    let mut model = Fit::new().balanced().table(&make_customers(2000, -4.0, 1), "y").unwrap();
    let original = model.clone();
    let threshold = model.compute_metrics(&test).unwrap().find_threshold(1, 0.4).unwrap();
    model.set_threshold("yes", threshold).unwrap();
    assert_eq!(model.threshold(), Some(("yes", threshold)));
    let confusion = model.evaluate(&test).unwrap();
    assert!((0.4..0.42).contains(&confusion.recall(1).unwrap()));
    assert_eq!(model.compute_metrics(&test).unwrap().confusion(), &confusion);
    assert_eq!(model.probabilities(&test).unwrap(), original.probabilities(&test).unwrap());
    #[cfg(feature = "mat")]
    assert!(TableClassifier::from_bytes(&model.to_bytes().unwrap()).unwrap() == model);
    #[cfg(feature = "serde")]
    assert!(postcard::from_bytes::<TableClassifier>(&postcard::to_vec(&model).unwrap()).unwrap() == model);
    assert!(model != original);
    model.clear_threshold();
    assert!(model == original);
}

#[test]
fn invalid_changes_leave_the_model_unchanged() {
    let mut model = TableClassifier::fit(&make_customers(300, 0.0, 1), "y").unwrap();
    let original = model.clone();
    for threshold in [-0.1, 1.1, f64::NAN] {
        assert_matches!(
            model.set_threshold("yes", threshold),
            Err(Error::InvalidValue { name: "threshold", .. })
        );
    }
    assert_table_error!(model.set_threshold("maybe", 0.5), TableError::ClassNotInModel { ref class, .. } if class == "maybe");
    for change in [TableClassifier::update, TableClassifier::calibrate] {
        let mut apply = |rows: &str| change(&mut model, &read_table(&format!("x,plan,y\n1,pro,yes\n{rows}")));
        assert_table_error!(apply("2,pro,maybe"), TableError::ClassNotInModel { ref class, .. } if class == "maybe");
        assert_cell_error!(apply("2,pro,"), 3, 3, CellError::MissingLabels { count: 1, .. });
        assert_cell_error!(apply("high,pro,no"), 3, 1, CellError::InvalidNumber(_));
    }
    assert!(model == original);
}

#[test]
fn calibration_corrects_the_class_frequencies() {
    let test = make_customers(6000, -3.0, 3);
    let best_loss =
        compute_log_loss(&TableClassifier::fit(&make_customers(3000, -3.0, 1), "y").unwrap(), &test);
    let mut model = Fit::new().balanced().table(&make_customers(3000, -3.0, 1), "y").unwrap();
    assert!(compute_log_loss(&model, &test) > best_loss + 0.08);
    model.calibrate(&make_customers(2000, -3.0, 2)).unwrap();
    assert!(compute_log_loss(&model, &test) < best_loss + 0.01);
}

#[test]
fn update_follows_drift_and_keeps_a_stable_model() {
    let mut model = TableClassifier::fit(&make_customers(3000, -3.0, 1), "y").unwrap();
    let test = make_customers(6000, -3.0, 2);
    let loss = compute_log_loss(&model, &test);
    model.update(&make_customers(3000, -3.0, 3)).unwrap();
    assert!(compute_log_loss(&model, &test) < loss + 0.01);

    let test = make_customers(6000, 0.0, 4);
    let best_loss =
        compute_log_loss(&TableClassifier::fit(&make_customers(3000, 0.0, 5), "y").unwrap(), &test);
    assert!(compute_log_loss(&model, &test) > best_loss + 0.3);
    model.update(&make_customers(3000, 0.0, 5)).unwrap();
    assert!(compute_log_loss(&model, &test) < best_loss + 0.02);
}

#[test]
fn update_is_as_accurate_by_row_as_by_table() {
    let test = make_customers(6000, 0.0, 2);
    let new_rows = make_customers(2000, 0.0, 3);
    let mut by_table = TableClassifier::fit(&make_customers(300, -2.0, 1), "y").unwrap();
    let mut by_row = by_table.clone();
    let initial_loss = compute_log_loss(&by_table, &test);
    by_table.update(&new_rows).unwrap();
    (0..new_rows.rows()).for_each(|row| by_row.update(&new_rows.select(&[row]).unwrap()).unwrap());
    let [table_loss, row_loss] = [by_table, by_row].map(|model| compute_log_loss(&model, &test));
    assert!(table_loss < initial_loss - 0.1, "{table_loss} from {initial_loss}");
    assert!((row_loss - table_loss).abs() < 0.01, "{row_loss} against {table_loss}");
}

#[cfg(all(feature = "mat", feature = "serde"))]
#[test]
fn saved_model_resumes_updates_with_the_same_bits() {
    let mut model = Fit::new().balanced().table(&make_customers(300, -1.0, 1), "y").unwrap();
    model.update(&make_customers(100, 0.0, 2)).unwrap();
    let mut json = serde_json::to_value(&model).unwrap();
    let copies = [
        TableClassifier::from_bytes(&model.to_bytes().unwrap()).unwrap(),
        serde_json::from_value(json.clone()).unwrap(),
    ];
    model.update(&make_customers(100, 0.0, 3)).unwrap();
    for mut copy in copies {
        copy.update(&make_customers(100, 0.0, 3)).unwrap();
        assert!(copy == model);
    }

    let state = json["columns"].as_array_mut().unwrap().last_mut().unwrap();
    assert_eq!(state["kind"], "update state");
    state["numbers"].as_array_mut().unwrap().pop();
    assert_matches!(serde_json::from_value::<TableClassifier>(json), Err(error) if error.is_data());
}

#[test]
fn update_keeps_classes_balanced() {
    let test = make_customers(4000, -4.0, 2);
    let mut model = Fit::new().balanced().table(&make_customers(2000, -4.0, 1), "y").unwrap();
    model.update(&make_customers(4000, -4.0, 3)).unwrap();
    assert!(model.evaluate(&test).unwrap().recall(1) > Some(0.7));
}

#[test]
fn update_from_chunks_uses_constant_memory() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("penguins.csv");
    let (header, rows) = PENGUINS.split_once('\n').unwrap();
    let mut model = super::fit_model(&read_table(PENGUINS), "species").unwrap();
    let [short, long] = [200, 600].map(|copy_count| {
        std::fs::write(&path, format!("{header}\n{}", rows.repeat(copy_count))).unwrap();
        let update = || {
            CsvReader::new()
                .read_chunks(&path, 500)
                .unwrap()
                .for_each(|chunk| model.update(&chunk.unwrap()).unwrap())
        };
        allocation_counter::measure(update).bytes_max
    });
    assert!(long < short + short / 4, "{long} bytes for three times the rows of {short}");
}

#[test]
fn unseen_categories_are_counted_by_column() {
    let model = super::fit_model(&read_table(PENGUINS), "species").unwrap();
    assert_eq!(model.find_unseen_categories(&read_table(PENGUINS)).unwrap(), []);
    let text = PENGUINS
        .replacen("Biscoe", "Anvers", 2)
        .replacen("Dream", "Cormorant", 3)
        .replace("Torgersen", "TORGERSEN");
    let unseen = model.find_unseen_categories(&read_table(&text)).unwrap();
    assert_eq!(Vec::from_iter(unseen.iter().map(|unseen| &unseen.column)), ["island"]);
    assert_eq!(unseen[0].values, [("Cormorant".to_owned(), 3), ("Anvers".to_owned(), 2)]);
}

#[test]
fn cross_validation_of_a_large_noisy_table_does_not_overfit() {
    // Each fit validates on a small part of such a table, which must not be the part that is held out.
    let noise = newp::rng(0).randn(4, 40_000);
    let table = Table::new().with_numbers("y", noise.row(0).iter().map(|&value| value > 0.0)).unwrap();
    let table = (1..4)
        .fold(table, |table, row| table.with_numbers(&format!("x{row}"), noise.row(row).iter()).unwrap());
    assert!(Fit::new().cross_validate(&table, "y", 2).unwrap().log_loss() < 0.695);
}

#[test]
fn table_without_rows_has_no_predictions_and_changes_nothing() {
    let table = make_customers(300, 0.0, 1);
    let mut model = TableClassifier::fit(&table, "y").unwrap();
    let original = model.clone();
    let empty = table.select(&[]).unwrap();
    assert_eq!(model.predict(&empty).unwrap(), [""; 0]);
    assert_eq!(model.probabilities(&empty).unwrap().shape(), (2, 0));
    model.update(&empty).unwrap();
    assert_matches!(model.calibrate(&empty), Err(Error::Empty { .. }));
    assert_matches!(model.compute_metrics(&empty), Err(Error::Empty { .. }));
    assert!(model == original);
}

#[test]
fn snake_case_names_match_columns_with_spaces() {
    let create_table = |name| Table::new().with_text(name, ["basic", "pro"].repeat(10)).unwrap();
    let train = create_table("Payment Plan").with_text("churn", ["yes", "no"].repeat(10)).unwrap();
    let model = TableClassifier::fit(&train, "churn").unwrap();
    let expected = model.probabilities(&train).unwrap();
    assert_eq!(model.probabilities(&create_table("payment_plan")).unwrap(), expected);
    assert_eq!(model.probabilities_row([("payment_plan", "pro")]).unwrap(), expected.column(1).as_slice());
}

#[test]
fn cells_of_a_row_are_matched_in_any_order() {
    let model = TableClassifier::fit(&make_customers(300, 0.0, 1), "y").unwrap();
    let cells = [("x", "1.5"), ("plan", "pro"), ("y", "yes")];
    let expected = model.probabilities_row(cells).unwrap();
    for order in [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        assert_eq!(model.probabilities_row(order.map(|index| cells[index])).unwrap(), expected);
    }
    let repeated = model.predict_row([1, 0, 1].map(|index| cells[index]));
    assert_table_error!(repeated, TableError::DuplicateColumn { ref name, .. } if name == "plan");
}

#[test]
fn parallel_folds_give_the_metrics_of_sequential_ones() {
    let table = make_customers(200, -1.0, 1);
    let create_fit = || Fit::new().seed(3).balanced().hidden(64);
    // A callback keeps the folds on the calling thread.
    let expected =
        create_fit().on_progress(|_| ControlFlow::Continue(())).cross_validate(&table, "y", 3).unwrap();
    let config = newp::KernelConfig { thread_count: Some(3), ..newp::KernelConfig::AUTOMATIC };
    let actual = config.install(|| create_fit().cross_validate(&table, "y", 3)).unwrap();
    assert_eq!((actual.log_loss(), actual.roc_auc(1)), (expected.log_loss(), expected.roc_auc(1)));
}
