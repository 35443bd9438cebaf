//! Matching the spellings of categories and booleans.

use newp::{CsvReader, Table, TableClassifier};

use super::{fit_model, make_table};

/// Fits a model in which each spelling is a class, and `rare` is the class of values that occur once.
fn fit_spellings(spellings: &[&str]) -> TableClassifier {
    let classes: Vec<_> = (0..240).map(|row| row % (spellings.len() + 1)).collect();
    let cells = classes
        .iter()
        .enumerate()
        .map(|(row, &class)| spellings.get(class).map_or(format!("r{row}"), |text| (*text).to_owned()));
    let labels = classes
        .iter()
        .map(|&class| if class < spellings.len() { class.to_string() } else { "rare".to_owned() });
    fit_model(&Table::new().with_text("x", cells).unwrap().with_text("y", labels).unwrap(), "y").unwrap()
}

fn predict_cells<const N: usize>(model: &TableClassifier, cells: [&str; N]) -> [String; N] {
    cells.map(|cell| model.predict_row([("x", cell)]).unwrap().to_owned())
}

#[test]
fn frequent_spellings_stay_apart() {
    let spellings = ["AA", "Aa", "aa", "Other", "other", "NA", ""];
    assert_eq!(predict_cells(&fit_spellings(&spellings), spellings), ["0", "1", "2", "3", "4", "5", "6"]);
}

#[test]
fn unseen_spelling_matches_a_category_that_differs_in_case_or_separators() {
    let model = fit_spellings(&["Month-to-month", "One year", "A+", "1.5", "F"]);
    assert_eq!(
        predict_cells(&model, ["MonthToMonth", "ONE_YEAR", "a+", "1,5", "f"]),
        ["0", "1", "2", "3", "4"]
    );
    assert_eq!(predict_cells(&model, ["A-", "A", "15", "no"]), ["rare"; 4]);
}

#[test]
fn booleans_match_in_every_spelling() {
    let spellings = [["False", "True"], ["no", "YES"], ["0", "1"], ["f", "t"], ["N", "Y"], ["off", "on"]];
    let fit_pair =
        |pair: [&str; 2]| fit_model(&make_table("x", |row| pair[row % 2].to_owned()), "y").unwrap();
    for model in spellings.map(fit_pair) {
        for pair in spellings {
            assert_eq!(predict_cells(&model, pair), ["a", "b"], "{pair:?} in {model}");
        }
    }
    let mixed = fit_model(&make_table("x", |row| spellings[row / 2 % 6][row % 2].to_owned()), "y").unwrap();
    assert!(mixed == fit_pair(spellings[0]));
    assert_eq!(predict_cells(&fit_spellings(&["No", "Yes", "No service"]), ["false", "TRUE"]), ["0", "1"]);
}

#[test]
fn missing_values_replaces_the_default_markers() {
    let text = format!("x,y\n{}", "NA,a\n-,b\n,b\nEU,c\n".repeat(20));
    let table = CsvReader::new().missing_values(["-"]).read_table_from(text.as_bytes()).unwrap();
    assert_eq!(table.text("x").unwrap()[..4], [Some("NA"), None, None, Some("EU")]);
    assert_eq!(predict_cells(&fit_model(&table, "y").unwrap(), ["NA", "-", "", "EU"]), ["a", "b", "b", "c"]);
}
