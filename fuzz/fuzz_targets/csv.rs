#![no_main]

use newp::{Column, CsvReader, Fit, Table, TableClassifier};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(matrix) = newp::str2num(&String::from_utf8_lossy(bytes)) {
        assert!(!matrix.is_empty());
    }
    let readers = [
        CsvReader::new(),
        CsvReader::new().label(Column::Last),
        CsvReader::new().label(0).ignore(1).header(true).decimal_comma(true),
        CsvReader::new().label("kind").inputs(["b", "a"]).classes(&["x", "1"]),
        CsvReader::new().encoding("windows-1252").quotes(false).comments(false).ignore_weights(),
        CsvReader::new().missing_values(["-", "0"]).date_format("%d/%m/%Y"),
    ];
    let reader = &readers[bytes.len() % readers.len()];
    if let Ok(table) = reader.read_table_from(bytes) {
        check_table(&table);
    }
    if let Ok(data) = reader.read_from(bytes) {
        assert!(!data.p.is_empty() && data.p.iter().all(|value| value.is_finite()));
        assert!([0, data.p.ncols()].contains(&data.labels.len()));
        assert!([0, data.p.nrows()].contains(&data.input_names.len()));
        assert!(data.labels.iter().all(|&label| label < data.class_names.len()));
    }
});

fn check_table(table: &Table) {
    for name in table.names() {
        for values in [table.numbers(name), table.timestamps(name)].into_iter().flatten() {
            assert_eq!(values.len(), table.rows());
            assert!(values.into_iter().flatten().all(f64::is_finite));
        }
    }
    if let Ok(model) = Fit::new().hidden(4).table(table, table.names()[0]) {
        let loaded = TableClassifier::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert!(loaded == model);
        assert_eq!(loaded.predict(table).unwrap().len(), table.rows());
    }
}
