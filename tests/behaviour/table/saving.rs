//! The saved forms of a `TableClassifier`.

use newp::{CsvReader, Error, Table, TableClassifier};

use super::{PENGUINS, fit_model, make_table, read_table};

fn reload_in_each_format(model: &TableClassifier) -> [TableClassifier; 3] {
    [
        TableClassifier::from_bytes(&model.to_bytes().unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_vec(model).unwrap()).unwrap(),
        serde_json::from_str(&serde_json::to_string(model).unwrap()).unwrap(),
    ]
}

fn predict_bits(model: &TableClassifier, table: &Table) -> Vec<u64> {
    model.probabilities(table).unwrap().iter().map(|probability| probability.to_bits()).collect()
}

#[test]
fn saved_model_is_restored_and_a_damaged_one_is_rejected() {
    let text = make_table("note 🐧", |row| format!("{} words, in 𝒳 row {row}", ["some", "企鹅"][row % 2]));
    let few = read_table(PENGUINS).select(&[0, 1, 3, 200, 201, 340]).unwrap();
    for model in [fit_model(&few, "species").unwrap(), fit_model(&text, "y").unwrap()] {
        assert!(reload_in_each_format(&model).iter().all(|loaded| *loaded == model));
        let json = serde_json::to_value(&model).unwrap();
        let mut truncated = json.clone();
        truncated["columns"][0]["terms"].as_array_mut().unwrap().pop();
        assert!(serde_json::from_value::<TableClassifier>(truncated).is_err());
        for settings in ["\nversion=4", "\nversion=3\nfirst=hour", "\nunit=$", "\nversion=3\nformat=%"] {
            let mut damaged = json.clone();
            damaged["columns"][0]["kind"] = format!("{}{settings}", model.columns()[0].1).into();
            assert!(serde_json::from_value::<TableClassifier>(damaged).is_err(), "{settings}");
        }
    }
}

#[test]
fn parsers_are_saved() {
    let make_row = |row: usize| {
        format!(
            "{}/0{}/2024;2024|{:03};{}.000,5 €;{};{}\n",
            1 + row % 27,
            1 + row % 5,
            1 + row,
            1 + row % 9,
            row % 2,
            row % 3
        )
    };
    let text = format!("day;ordinal;pay;flag;y\n{}", (0..60).map(make_row).collect::<String>());
    let reader = CsvReader::new().missing_values(["-", "two\nlines"]).date_format("%Y|%j");
    let model = fit_model(&reader.read_table_from(text.as_bytes()).unwrap(), "y").unwrap();
    let served = read_table("day,ordinal,pay,flag\n02/03/2024,2024|007,3.000,yes\n-,-,\"two\nlines\",-");
    let expected =
        predict_bits(&model, &read_table("day,ordinal,pay,flag\n2024-03-02,2024-01-07,3000,1\n,,,"));
    for loaded in reload_in_each_format(&model) {
        assert_eq!(predict_bits(&loaded, &served), expected);
    }
}

/// The fixtures hold models that 0.2.0 saved, and its probabilities for the rows of a file.
#[test]
fn version_2_keeps_its_tokenizer_case_folding_and_date_categories() {
    let (model, expected): (TableClassifier, Vec<u64>) =
        serde_json::from_str(include_str!("../../fixtures/format_2_spellings.json")).unwrap();
    let table = Table::read_csv("tests/fixtures/format_2_spellings.csv").unwrap();
    let from_mat = TableClassifier::load("tests/fixtures/format_2_spellings.mat").unwrap();
    let from_postcard =
        postcard::from_bytes(include_bytes!("../../fixtures/format_2_spellings.postcard")).unwrap();
    for loaded in reload_in_each_format(&model).into_iter().chain([model, from_mat, from_postcard]) {
        assert_eq!(predict_bits(&loaded, &table), expected);
    }
}

#[test]
#[cfg(feature = "excel")]
fn version_2_reads_workbook_dates_as_serial_numbers() {
    let (model, expected): (TableClassifier, Vec<u64>) =
        serde_json::from_str(include_str!("../../fixtures/format_2_dates.json")).unwrap();
    assert_eq!(
        predict_bits(&model, &Table::read_csv("tests/fixtures/format_2_dates.xlsx").unwrap()),
        expected
    );
}

#[test]
fn table_too_wide_to_save_is_rejected_before_fitting() {
    let row = "1\t".repeat((1 << 18) + 1);
    let table = CsvReader::new()
        .header(false)
        .separator(b'\t')
        .read_table_from(format!("{row}a\n{row}b").as_bytes())
        .unwrap();
    std::assert_matches!(
        fit_model(&table, "column 262146"),
        Err(Error::LimitExceeded { actual: 262_145, limit: 262_144, .. })
    );
}
