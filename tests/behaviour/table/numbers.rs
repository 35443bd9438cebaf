//! Amounts, decimal marks and missing-value markers.

use newp::{CellError, CsvReader, TableError};

use super::{PENGUINS, fit_model, make_column, make_table, read_table};

#[test]
fn amounts_are_numbers_in_a_table_and_in_a_dataset() {
    let cases = [
        ("$1,535.95", 1535.95),
        ("-$5", -5.0),
        ("$-5", -5.0),
        ("($1,066.67)", -1066.67),
        ("(12)", -12.0),
        ("1,387.63-", -1387.63),
        ("$45,000", 45000.0),
        ("R$ 1.535,95", 1535.95),
        ("₹12,34,567", 1_234_567.0),
        ("USD 7.5", 7.5),
        ("12,50 €", 12.5),
        ("Rs. 40", 40.0),
        ("CHF 1’234.5", 1234.5),
        ("51.2%", 0.512),
        ("0,7 %", 0.007),
        ("3 750", 3750.0),
        ("3\u{202f}750,5", 3750.5),
        ("1.234.567", 1_234_567.0),
        ("39.1 mm", 39.1),
        ("-4 °C", -4.0),
        ("80 m²", 80.0),
        ("１２．５", 12.5),
        ("1.536K", 1536.0),
        ("$2.5M", 2.5e6),
        ("−1,5e-3", -0.0015),
        (".5", 0.5),
        ("007", 7.0),
    ];
    for (text, expected) in cases {
        assert_eq!(make_column(&[text, "NA"]).numbers("x").unwrap(), [Some(expected), None], "{text}");
        let file = format!("x\tz\n{text}\t1\n{text}\t2");
        assert_eq!(CsvReader::new().read_from(file.as_bytes()).unwrap().p[0], expected, "{text}");
    }
}

#[test]
fn malformed_amounts_are_not_numbers() {
    for text in [
        "1,2,3", "12,34.5", "1.2.3", "(5", "--5", "5-", "10+", "<5", "3-4", "C111", "$5 kg", "2nd", "1e999",
        "1 23",
    ] {
        assert_cell_error!(make_column(&[text]).numbers("x"), 1, 1, CellError::InvalidNumber(ref value) if value == text);
    }
}

#[test]
fn mixed_units_and_marks_are_errors() {
    for (first, second, unit) in
        [("1.5 kg", "433 g", "kg"), ("$5", "€5", "$"), ("5%", "5", "%"), ("1 mW", "1 MW", "mW")]
    {
        assert_cell_error!(make_column(&[first, second]).numbers("x"), 2, 1, CellError::MixedUnits { ref value, ref expected, .. } if value == second && expected == unit);
    }
    assert_eq!(make_column(&["1 year", "2 Years", "0"]).numbers("x").unwrap(), [1.0, 2.0, 0.0].map(Some));
    assert_cell_error!(make_column(&["1.5", "2,5"]).numbers("x"), 2, 1, CellError::MixedDecimalMarks(ref value) if value == "2,5");
    assert_cell_error!(make_column(&["1.200 €"]).numbers("x"), 1, 1, CellError::AmbiguousDecimalMark(ref value) if value == "1.200 €");
    let weights = make_table("x", |row| format!("{row} {}", ["kg", "g"][row % 2]));
    assert_cell_error!(fit_model(&weights, "y"), 2, 2, CellError::MixedUnits { ref value, .. } if value == "1 g");
}

#[test]
fn decimal_mark_comes_from_the_column_in_any_row_order() {
    assert_eq!(make_column(&["1,234", "5.5"]).numbers("x").unwrap(), [Some(1234.0), Some(5.5)]);
    assert_eq!(make_column(&["5,5", "1,234"]).numbers("x").unwrap(), [Some(5.5), Some(1.234)]);
    let text = "income,rating\n\"45,000\",\"1,3\"\n900,\"2,5\"";
    assert_cell_error!(read_table(text).numbers("income"), 2, 1, CellError::AmbiguousDecimalMark(ref value) if value == "45,000");
    assert_cell_error!(CsvReader::new().read_from(text.as_bytes()), 2, 1, CellError::AmbiguousDecimalMark(ref value) if value == "45,000");
    let reader = CsvReader::new().decimal_comma(false);
    assert_eq!(reader.read_from(text.as_bytes()).unwrap().p.as_slice(), [45000.0, 1.3, 900.0, 2.5]);
    assert_eq!(reader.read_table_from(text.as_bytes()).unwrap().numbers("income").unwrap()[0], Some(45000.0));
}

#[test]
fn model_parses_numbers_as_in_training() {
    let model =
        fit_model(&make_table("x", |row| format!("{}.{:03},5 €", 1 + 8 * (row % 2), row)), "y").unwrap();
    assert_eq!(["9.100", "9,100"].map(|cell| model.predict_row([("x", cell)]).unwrap()), ["b", "a"]);
    assert_cell_error!(model.predict_row([("x", "$9")]), 1, 1, CellError::MixedUnits { ref expected, .. } if expected == "€");
}

#[test]
fn percentage_is_an_error_in_a_column_that_was_trained_on_plain_numbers() {
    let model = fit_model(&make_table("x", |row| (row % 7 + 75 * (row % 2)).to_string()), "y").unwrap();
    assert_eq!(model.predict_row([("x", "80")]).unwrap(), "b");
    assert_cell_error!(model.predict_row([("x", "80%")]), 1, 1, CellError::UnexpectedPercentage(ref value) if value == "80%");
}

#[test]
fn rare_words_among_numbers_are_an_error_that_missing_values_resolves() {
    for marker in ["-", "None", "inf", "<NA>", "\\N", ".", "3b.7"] {
        let text = PENGUINS.replace("36.7,19.3", &format!("{marker},19.3"));
        assert_cell_error!(fit_model(&read_table(&text), "species"), 6, 3, CellError::UnexpectedValues { ref values, .. } if *values == [marker]);
        let table = CsvReader::new().missing_values([marker]).read_table_from(text.as_bytes()).unwrap();
        assert_eq!(table.numbers("bill_length_mm").unwrap()[3..6], [None, None, Some(39.3)]);
    }
}

#[test]
fn model_saves_its_missing_value_markers() {
    let rows: String =
        (0..100).map(|row| format!("{},{}\n", ["-999.0", "7"][row % 2], ["a", "b"][row % 2])).collect();
    let table = CsvReader::new()
        .missing_values(["-999", "-"])
        .read_table_from(format!("x,y\n{rows}").as_bytes())
        .unwrap();
    let model = fit_model(&table, "y").unwrap();
    assert_eq!(
        ["-999", "-", "", "7"].map(|cell| model.predict_row([("x", cell)]).unwrap()),
        ["a", "a", "a", "b"]
    );
}

#[test]
fn frequent_words_among_numbers_are_flags() {
    let table = make_table("x", |row| match row % 10 {
        0 => "lost".to_owned(),
        1 => "See above".to_owned(),
        _ => (row + 1000 * (row % 2)).to_string(),
    });
    let model = fit_model(&table, "y").unwrap();
    assert_eq!(
        ["LOST", "see above", "77", "1150"].map(|cell| model.predict_row([("x", cell)]).unwrap()),
        ["a", "b", "a", "b"]
    );
    assert_cell_error!(model.predict_row([("x", "stolen")]), 1, 1, CellError::InvalidNumber(ref value) if value == "stolen");
}

#[test]
fn one_error_lists_every_invalid_column() {
    let rows: String = (0..30)
        .map(|row| format!("0{}/02/2024\t{},000\t{row} {}\ta\n", 1 + row % 9, row + 1, ["g", "kg"][row % 2]))
        .collect();
    let result = fit_model(&read_table(&format!("day\tpay\tmass\ty\n{rows}01/02/2024\t1\t1 g\t")), "y");
    let Err(newp::Error::Table(TableError::Columns { errors, .. })) = result else { panic!("{result:?}") };
    std::assert_matches!(
        errors[..],
        [
            TableError::Cell { line: 32, column: 4, cause: CellError::MissingLabels { count: 1, .. }, .. },
            TableError::Cell { line: 2, column: 1, cause: CellError::AmbiguousDate(_), .. },
            TableError::Cell { line: 2, column: 2, cause: CellError::AmbiguousDecimalMark(_), .. },
            TableError::Cell { line: 3, column: 3, cause: CellError::MixedUnits { .. }, .. },
        ]
    );
}
