//! Tables from `Serialize` records.

use std::collections::BTreeMap;

use newp::{Error, RecordError, Table, TableError};
use serde::Serialize;
use serde_json::json;

use super::{fit_model, read_table};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Plan {
    Basic,
    Plus,
}

#[derive(Serialize)]
struct Years(u8);

#[test]
fn records_give_the_same_table_and_model_as_their_csv_file() {
    #[derive(Serialize)]
    struct Customer {
        id: u64,
        age: Option<Years>,
        score: f32,
        balance: f64,
        income: String,
        opened: String,
        grade: char,
        is_active: bool,
        #[serde(skip)]
        _notes: Vec<u8>,
        plan: Plan,
    }
    let customers = Vec::from_fn(120, |row| Customer {
        id: u64::MAX - 7919 * row as u64,
        age: (row % 9 > 0).then_some(Years(20 + row as u8 % 50)),
        score: (row % 9 + 1) as f32 / 10.0,
        balance: row as f64 * -1.25 - 0.125,
        income: format!("{},000", 30 + row % 40),
        opened: format!("2024-03-{:02}", 1 + row % 28),
        grade: ['A', 'é', '7'][row % 3],
        is_active: row % 5 == 0,
        _notes: vec![1],
        plan: [Plan::Basic, Plan::Plus][row % 2],
    });
    let mut writer = csv::Writer::from_writer(Vec::new());
    customers.iter().for_each(|customer| writer.serialize(customer).unwrap());
    let expected = read_table(str::from_utf8(&writer.into_inner().unwrap()).unwrap());
    let table = Table::from_records(&customers).unwrap();
    for name in ["age", "score", "balance", "income"] {
        assert_eq!(table.numbers(name).unwrap(), expected.numbers(name).unwrap(), "{name}");
    }
    assert_eq!(table.text("id").unwrap()[0], Some("18446744073709551615"));
    assert_eq!(table, expected);
    let model = fit_model(&table, "plan").unwrap();
    assert_eq!(model, fit_model(&expected, "plan").unwrap());
    let single = Table::from_records([&customers[9]]).unwrap();
    assert_eq!(model.predict(&single).unwrap(), model.predict(&expected).unwrap()[9..10]);
}

#[test]
fn omitted_fields_are_missing_values_and_flattened_fields_are_columns() {
    #[derive(Serialize)]
    struct Inner {
        #[serde(skip_serializing_if = "Option::is_none")]
        x: Option<i128>,
        y: Plan,
    }
    #[derive(Serialize)]
    struct Outer {
        #[serde(flatten)]
        inner: Inner,
        #[serde(flatten)]
        extra: BTreeMap<u8, f64>,
    }
    let make_inner = |x| Inner { x, y: Plan::Plus };
    assert_eq!(Table::from_records([make_inner(None)]).unwrap(), read_table("x,y\n,plus"));
    let records = [
        Outer { inner: make_inner(Some(-(1 << 53) - 1)), extra: [(3, 0.5)].into() },
        Outer { inner: make_inner(None), extra: [(2, 1.5), (3, f64::NAN)].into() },
        Outer { inner: make_inner(Some(4)), extra: [].into() },
    ];
    let table = Table::from_records(&records).unwrap();
    assert_eq!(table.names(), ["x", "y", "3", "2"]);
    assert_eq!(table.text("x").unwrap(), [Some("-9007199254740993"), None, Some("4")]);
    assert_eq!(table.numbers("3").unwrap(), [Some(0.5), None, None]);
    assert_eq!(table.numbers("2").unwrap(), [None, Some(1.5), None]);
    assert_eq!(Table::from_records(&records[..0]).unwrap(), Table::new());
}

#[test]
fn invalid_record_is_an_error_that_names_its_index_and_field() {
    fn find_error(records: impl IntoIterator<Item: Serialize>) -> (usize, Option<String>, RecordError) {
        match Table::from_records(records) {
            Err(Error::Table(TableError::Record { index, field, cause, .. })) => (index, field, cause),
            result => panic!("{result:?}"),
        }
    }
    let field = Some("x".to_owned());
    for nested in [json!([1]), json!({"z": 1})] {
        let records = [json!({"a": 1, "x": null}), json!({"a": 2, "x": nested})];
        assert_eq!(find_error(records), (1, field.clone(), RecordError::NestedField));
    }
    let variant = BTreeMap::from([("x", Ok::<u8, u8>(1))]);
    assert_eq!(find_error([variant]), (0, field.clone(), RecordError::NestedField));
    for record in [json!(1), json!([1, 2]), json!(null)] {
        assert_eq!(find_error([json!({"x": 1}), record]), (1, None, RecordError::NoFieldNames));
    }
    assert_eq!(find_error([BTreeMap::from([((1, 2), 3)])]), (0, None, RecordError::NoFieldNames));
    assert_eq!(find_error([json!({" x": null, "x": 2})]), (0, field.clone(), RecordError::DuplicateField));
    let cell = std::cell::RefCell::new(1);
    let _borrow = cell.borrow_mut();
    std::assert_matches!(find_error([BTreeMap::from([("x", &cell)])]), (0, name, RecordError::Serialization(_)) if name == field);
}

#[test]
fn records_without_common_fields_are_limited() {
    let records = (0..100_000).map(|key| BTreeMap::from([(key, 1)]));
    std::assert_matches!(Table::from_records(records), Err(Error::LimitExceeded { .. }));
}
