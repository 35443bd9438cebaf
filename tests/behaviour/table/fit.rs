//! What `TableClassifier::fit` learns, and what its model stores.

use std::assert_matches;

use newp::nalgebra::DMatrix;
use newp::{Error, Fit, Table, TableClassifier};

use super::{PENGUINS, read_table};
use crate::common::run_with_threads;

/// Returns a table of normal variables `x0`, `x1` and so on, with the label `y`.
fn make_normal_table(shape: (usize, usize), seed: u32, classify: impl Fn(&[f64]) -> bool) -> Table {
    let values = newp::rng(seed).randn(shape.1, shape.0);
    let labels = values.column_iter().map(|row| classify(row.as_slice()));
    let add_column =
        |table: Table, index| table.with_numbers(&format!("x{index}"), values.row(index).iter()).unwrap();
    (0..shape.1).fold(Table::new().with_numbers("y", labels).unwrap(), add_column)
}

fn compute_held_out_accuracy(table: &Table) -> f64 {
    let (train, test) = table.split("y", 0.25, 0).unwrap();
    TableClassifier::fit(&train, "y").unwrap().evaluate(&test).unwrap().accuracy()
}

fn draw_indices(count: usize, limit: usize, seed: u32) -> Vec<usize> {
    newp::rng(seed).rand(1, count).iter().map(|uniform| (uniform * limit as f64) as usize).collect()
}

#[test]
fn few_relevant_columns_are_found_among_many() {
    let rules: [fn(&[f64]) -> bool; 3] = [
        |x| x[7] > 0.5 || x[31] < -1.0,
        |x| x[7] * x[31] > 0.0,
        |x| x[1] > 0.0 && x[2] > -0.5 && x[3] < 0.7 || x[4] > 1.0 && x[5] < 0.0,
    ];
    for (index, rule) in rules.into_iter().enumerate() {
        let accuracy = compute_held_out_accuracy(&make_normal_table((2000, 120), 1, rule));
        assert!(accuracy > 0.96, "rule {index}: {accuracy}");
    }
}

#[test]
fn interaction_of_two_booleans_is_found_among_many() {
    let values = newp::rng(3).rand(300, 1200).map(|uniform| uniform < 0.45);
    let table = Table::new().with_numbers("y", values.column_iter().map(|row| row[20] != row[200])).unwrap();
    let add_column = |table: Table, index| {
        table
            .with_text(
                &format!("x{index}"),
                values.row(index).iter().map(|&value| if value { "yes" } else { "no" }),
            )
            .unwrap()
    };
    assert!(compute_held_out_accuracy(&(0..300).fold(table, add_column)) > 0.98);
}

#[test]
fn text_column_does_not_hide_an_interaction() {
    let ring = make_normal_table((1200, 2), 2, |x| x[0].hypot(x[1]) > 1.2);
    let words = draw_indices(4 * 1200, 50, 3);
    let notes = words
        .chunks(4)
        .map(|words| format!("word{} word{} word{} word{}", words[0], words[1], words[2], words[3]));
    let remarks =
        (0..1200).map(|row| if row % 300 == 0 { format!("called back on day {row}") } else { String::new() });
    let baseline = compute_held_out_accuracy(&ring);
    assert!(baseline > 0.96);
    assert!(compute_held_out_accuracy(&ring.clone().with_text("note", notes).unwrap()) > baseline - 0.015);
    assert!(compute_held_out_accuracy(&ring.with_text("note", remarks).unwrap()) > baseline - 0.015);
}

#[test]
fn irrelevant_codes_and_calendar_fields_get_no_inputs() {
    let table = make_normal_table((3000, 1), 2, |x| x[0] > 0.0);
    let codes = draw_indices(3000, 500, 3).into_iter().map(|code| format!("c{code}"));
    let add_dates = |table: Table, seed: u32| {
        let days = draw_indices(3000, 12 * 28, seed).into_iter();
        table
            .with_text(
                &format!("date{seed}"),
                days.map(|day| format!("2024-{:02}-{:02}", 1 + day / 28, 1 + day % 28)),
            )
            .unwrap()
    };
    let model = TableClassifier::fit(&(10..20).fold(table.with_text("code", codes).unwrap(), add_dates), "y")
        .unwrap();
    assert!(model.to_string().contains("without class scores"));
    // The test of each of the 20 fields has a false positive rate of about 4%.
    let stored = format!("{model:?}");
    assert!(stored.matches("Weekday 01").count() + stored.matches("Month 01").count() <= 3);
}

#[test]
fn text_of_many_classes_is_learned_beside_numbers() {
    let classes = draw_indices(1200, 30, 4);
    let table = make_normal_table((1200, 2), 5, |_| true)
        .drop_column("y")
        .unwrap()
        .with_numbers("y", &classes)
        .unwrap();
    let notes =
        classes.iter().enumerate().map(|(row, class)| format!("about topic{class} on day{}", row % 97));
    assert!(compute_held_out_accuracy(&table.with_text("note", notes).unwrap()) > 0.99);
}

#[test]
fn high_cardinality_category_is_learned() {
    let merchants = draw_indices(12_000, 1500, 6);
    let table = Table::new().with_numbers("y", merchants.iter().map(|merchant| merchant % 3)).unwrap();
    let table = table.with_text("merchant", merchants.iter().map(|merchant| format!("m{merchant}"))).unwrap();
    assert!(compute_held_out_accuracy(&table) > 0.96);
}

#[test]
fn hidden_is_the_number_of_neurons() {
    let penguins = read_table(PENGUINS);
    let text = super::make_table("note", |row| format!("{} words in row {row}", ["good", "bad"][row % 2]));
    for neuron_count in [1, 37, 3000] {
        for (table, label) in [(&penguins, "species"), (&text, "y")] {
            let model = Fit::new().hidden(neuron_count).table(table, label).unwrap();
            assert_eq!(model.cascade().unwrap().hidden().neurons(), neuron_count);
        }
    }
}

#[test]
fn model_is_the_same_for_any_thread_count() {
    let table = make_normal_table((9000, 6), 7, |x| x[0] * x[1] > x[2]);
    let table =
        table.with_text("code", draw_indices(9000, 80, 8).iter().map(|code| format!("c{code}"))).unwrap();
    let expected = TableClassifier::fit(&table, "y").unwrap();
    for thread_count in [1, 7] {
        run_with_threads(thread_count, || assert!(TableClassifier::fit(&table, "y").unwrap() == expected));
    }
}

#[test]
fn rare_terms_and_categories_are_not_stored() {
    let make_note = |row: usize| match row {
        7..11 => "my card is 4111222233334444 says zebulon".to_owned(),
        _ => format!("{} service on day {row}", ["good", "bad"][row % 2]),
    };
    let table = super::make_table("note", make_note);
    let addresses = (0..200).map(|row| format!("{}@example.org", if row < 190 { row / 4 } else { 777 }));
    for table in [table.clone(), table.with_text("address", addresses).unwrap()] {
        // `Debug` prints everything that is saved.
        let model = TableClassifier::fit(&table, "y").unwrap();
        let stored = format!("{model:?}");
        assert!(
            stored.contains("good service")
                && !stored.contains("4111222233334444")
                && !stored.contains("zebulon")
        );
        assert_eq!(stored.matches("@example").count(), stored.matches("777@example").count());
    }
}

#[test]
fn rare_category_is_still_learned() {
    let table = Table::new().with_text("y", ["a", "b", "c"].repeat(4)).unwrap();
    let model = TableClassifier::fit(
        &table.with_text("plan", ["Month-to-month", "yearly", "free"].repeat(4)).unwrap(),
        "y",
    )
    .unwrap();
    assert_eq!(
        ["MonthToMonth", "Yearly"].map(|plan| model.predict_row([("plan", plan)]).unwrap()),
        ["a", "b"]
    );
}

#[test]
fn copies_of_a_row_stay_on_one_side() {
    // The label is noise, so only a model that is validated on copies of its training rows is confident.
    let noise = make_normal_table((300, 4), 9, |x| x[3] > 0.0).drop_column("x3").unwrap();
    let copies = noise.select(&Vec::from_fn(1200, |row| row % 300)).unwrap();
    let (train, test) = copies.split("y", 0.25, 0).unwrap();
    assert_eq!(test.rows(), 300);
    let training_values = train.numbers("x0").unwrap();
    assert!(test.numbers("x0").unwrap().iter().all(|value| !training_values.contains(value)));
    assert!(TableClassifier::fit(&train, "y").unwrap().compute_metrics(&test).unwrap().log_loss() < 0.72);
    assert!(Fit::new().cross_validate(&copies, "y", 3).unwrap().accuracy() < 0.6);

    // Two columns of three values have only nine combinations.
    let coarse = super::make_table("u", |row| (row % 3).to_string())
        .with_numbers("v", (0..200).map(|row| row / 3 % 3))
        .unwrap();
    assert_eq!(coarse.split("y", 0.25, 0).unwrap().1.rows(), 50);
}

#[test]
fn sample_weights_scale_the_odds_and_zero_excludes_a_row() {
    let table = super::make_table("x", |row| ["u", "v"][row / 100].to_owned());
    let weights = Vec::from_fn(200, |row| if row < 100 { [4.0, 1.0][row % 2] } else { [0.0, 2.0][row % 2] });
    let model = Fit::new().sample_weights(&weights).table(&table, "y").unwrap();
    let probabilities = model.probabilities(&super::make_column(&["u", "v"])).unwrap();
    newp::approx::assert_abs_diff_eq!(
        probabilities,
        DMatrix::from_vec(2, 2, vec![0.8, 0.2, 0.0, 1.0]),
        epsilon = 0.06
    );

    let fit = |weights: &[f64]| Fit::new().sample_weights(weights).table(&table, "y");
    assert_matches!(fit(&[1.0]), Err(Error::LengthMismatch { argument: "sample_weights", actual: 1, .. }));
    assert_matches!(fit(&[-1.0; 200]), Err(Error::InvalidValue { name: "a sample weight", value: -1.0, .. }));
    assert_matches!(fit(&[0.0; 200]), Err(Error::Empty { name: "samples with a positive weight", .. }));
    assert_matches!(fit(&[0.0, 1.0].repeat(100)), Err(Error::OneClass { label: 1, .. }));
}
