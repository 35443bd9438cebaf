//! Class labels.

use newp::{CellError, CsvReader};

use super::{PENGUINS, fit_model, read_table};

#[test]
fn labels_are_returned_as_written() {
    let labels = ["1,2", "+44", "007", "2.50", "12345678901234567890", "12345678901234567891"];
    let rows: String = (0..60).map(|row| format!("k{}\t{}\n", row % 6, labels[row % 6])).collect();
    let table = read_table(&format!("x\ty\n{rows}"));
    assert_eq!(fit_model(&table, "y").unwrap().predict(&table).unwrap()[..6], labels);
    let data =
        CsvReader::new().label("y").read_from(format!("x\ty\n{}", rows.replace('k', "")).as_bytes()).unwrap();
    assert_eq!(Vec::from_fn(6, |row| data.class_names[data.labels[row]].as_str()), labels);
}

#[test]
fn missing_labels_are_counted_and_drop_missing_removes_them() {
    let table = read_table(PENGUINS);
    assert_cell_error!(table.split("sex", 0.5, 0), 5, 7, CellError::MissingLabels { count: 11, .. });
    assert_eq!(
        fit_model(&table.drop_missing("sex").unwrap(), "sex").unwrap().class_names(),
        ["FEMALE", "MALE"]
    );
    let text = "x,y\n1,EU\n2,NA\n3,\n4,?";
    assert_cell_error!(
        CsvReader::new().label("y").read_from(text.as_bytes()),
        3,
        2,
        CellError::MissingLabels { count: 3, .. }
    );
    let table = CsvReader::new().classes(&["EU", "NA"]).read_table_from(text.as_bytes()).unwrap();
    assert_eq!(table.drop_missing("y").unwrap().rows(), 2);
}

#[test]
fn spreadsheet_error_and_totals_are_not_classes() {
    assert_cell_error!(fit_model(&read_table("x,y\n1,a\n2,#DIV/0!\n3,b"), "y"), 3, 2, CellError::ErrorLabel(ref label) if label == "#DIV/0!");
    assert_cell_error!(
        fit_model(&read_table(&format!("{PENGUINS}Total,,1,2,3,4,")), "species"),
        346,
        1,
        CellError::TotalsRow
    );
}
