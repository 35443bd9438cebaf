//! The kind that is inferred for a column.

use newp::{CellError, Kind, Table};

use super::{fit_model, make_table};

/// Returns the kind of a column beside another input, and asserts that the order of the rows does not change it.
#[track_caller]
fn infer_kind(name: &str, make_cell: impl Fn(usize) -> String) -> Kind {
    let table = make_table(name, make_cell).with_numbers("other", (0..200).map(|row| row % 2)).unwrap();
    let shuffled = table.select(&Vec::from_fn(200, |row| row * 77 % 200)).unwrap();
    let [kind, shuffled_kind] = [table, shuffled].map(|table| fit_model(&table, "y").unwrap().columns()[0].1);
    assert_eq!(kind, shuffled_kind);
    kind
}

fn make_sparse_integer(row: usize) -> String {
    (row * 7919 % 10_000).to_string()
}

#[test]
fn each_kind_is_inferred() {
    assert_eq!(infer_kind("n", make_sparse_integer), Kind::Numbers);
    assert_eq!(infer_kind("n", |row| format!("{} mm", row % 50)), Kind::Numbers);
    assert_eq!(infer_kind("n", |row| format!("${}.50", row * 3)), Kind::Numbers);
    assert_eq!(
        infer_kind("n", |row| if row % 3 == 0 { "<0.5".to_owned() } else { make_sparse_integer(row) }),
        Kind::Numbers
    );
    assert_eq!(infer_kind("n", |row| format!("2024年{}月{}日", 1 + row / 28, 1 + row % 28)), Kind::DateTime);
    assert_eq!(
        infer_kind("n", |row| if row % 3 > 0 {
            "not sent".to_owned()
        } else {
            format!("{}-Jun-06", 1 + row % 29)
        }),
        Kind::DateTime
    );
    assert_eq!(infer_kind("n", |row| format!("A-{row}-x-y")), Kind::Ignored);
    assert_eq!(infer_kind("n", |_| "same".to_owned()), Kind::Ignored);
    assert_eq!(infer_kind("n", |row| ["1", "2", "3", "more"][row % 4].to_owned()), Kind::Categories);
    assert_eq!(
        infer_kind("n", |row| format!("{}{}", row % 12, ["A", "C", "D", "E", "F", "G", "H"][row % 7])),
        Kind::Categories
    );
    assert_eq!(infer_kind("n", |row| format!("this is note {row}")), Kind::Text);
    assert_eq!(infer_kind("n", |row| format!("model{row} {}", ["fig", "sock", "pear"][row % 3])), Kind::Text);
}

#[test]
fn with_kind_overrides_inference() {
    let codes = make_table("code", |row| (row % 6).to_string()).with_kind("Code", Kind::Categories).unwrap();
    assert!(fit_model(&codes, "y").unwrap().to_string().ends_with("code: 6 categories (as you chose)"));
    let words = make_table("x", |row| ["p", "q"][row % 2].to_owned()).with_kind("x", Kind::Numbers).unwrap();
    assert_cell_error!(fit_model(&words, "y"), 1, 2, CellError::InvalidNumber(ref value) if value == "p");
}

#[test]
fn only_a_whole_word_makes_a_name_an_identifier() {
    for name in ["user_id", "customerID", "OrderId", "id_cliente", "Unnamed: 0", "RowNumber", "No", "#"] {
        assert_eq!(infer_kind(name, make_sparse_integer), Kind::Ignored, "{name}");
    }
    for name in ["AMOUNT_PAID", "amount_paid", "BID", "idle_time", "price index", "no_of_rooms"] {
        assert_eq!(infer_kind(name, make_sparse_integer), Kind::Numbers, "{name}");
    }
    assert_eq!(infer_kind("price", |row| (row * row + row).to_string()), Kind::Numbers);
}

#[test]
fn row_numbers_are_ignored_unless_they_predict_the_label_under_an_ordinary_name() {
    assert_eq!(infer_kind("n", |row| row.to_string()), Kind::Ignored);
    assert_eq!(infer_kind("n", |row| format!("{}.0", 500 - row)), Kind::Ignored);
    let make_sorted = |name| {
        let table = Table::new()
            .with_numbers(name, 0..200)
            .unwrap()
            .with_numbers("x", (0..200).map(|row| row % 7))
            .unwrap();
        table
            .with_text("y", (0..200).map(|row| ["a", "b"][row / 100]))
            .unwrap()
            .split("y", 0.25, 0)
            .unwrap()
            .0
    };
    assert_eq!(fit_model(&make_sorted("No"), "y").unwrap().columns()[0].1, Kind::Ignored);
    assert_cell_error!(fit_model(&make_sorted("case"), "y"), _, 1, CellError::AmbiguousIdentifier);
    let chosen = make_sorted("case").with_kind("case", Kind::Numbers).unwrap();
    assert_eq!(fit_model(&chosen, "y").unwrap().predict_row([("case", "190"), ("x", "3")]).unwrap(), "b");
}

#[test]
fn quantities_in_an_unsupported_notation_are_not_dropped_as_identifiers() {
    let make_timestamp = |row: usize| format!("2024-03-25 14:{:02}:{:02} EST", row / 60, row % 60);
    let notations: [fn(usize) -> String; 4] = [
        |row| format!("{}.30*", 7000 + 13 * row),
        |row| format!("{} sq ft", 7000 + 13 * row),
        |row| format!("{},- €", 7000 + 13 * row),
        make_timestamp,
    ];
    for make_cell in notations {
        let table = make_table("x", make_cell).with_numbers("other", (0..200).map(|row| row % 2)).unwrap();
        assert_cell_error!(fit_model(&table, "y"), _, 2, CellError::UnsupportedNotation(value) if *value == make_cell(0));
        let ignored = table.with_kind("x", Kind::Ignored).unwrap();
        assert_eq!(fit_model(&ignored, "y").unwrap().columns()[0].1, Kind::Ignored);
    }
    assert_eq!(infer_kind("order_id", make_timestamp), Kind::Ignored);
    assert_eq!(infer_kind("phone", |row| format!("555-{:04}", 1000 + 13 * row)), Kind::Ignored);
    assert_eq!(infer_kind("order", |row| format!("#{}", 1000 + 13 * row)), Kind::Ignored);
}

#[test]
fn presence_of_an_identifier_is_an_input() {
    for (name, prefix) in [("coupon", "C"), ("coupon_id", "")] {
        let table =
            make_table(
                name,
                |row| if row % 2 == 0 { String::new() } else { format!("{prefix}{}", row * 7919) },
            );
        let model = fit_model(&table.with_numbers("x", (0..200).map(|row| row % 7)).unwrap(), "y").unwrap();
        assert_eq!(
            ["", "123456"].map(|cell| model.predict_row([(name, cell), ("x", "3")]).unwrap()),
            ["a", "b"]
        );
    }
}
