//! Dates and times.

use newp::{CellError, CsvReader, Kind, Table, TableError};

use super::{fit_model, make_column, make_table, read_table};

/// 2024-03-25 00:00 UTC.
const MIDNIGHT: f64 = 1_711_324_800.0;

/// Formats day `index` of a calendar of 28-day months that starts in `year`.
fn format_day(year: usize, index: usize) -> String {
    format!("{}-{:02}-{:02}", year + index / 336, 1 + index / 28 % 12, 1 + index % 28)
}

#[test]
fn usual_formats_give_one_instant() {
    let dates = [
        "2024-03-25",
        "2024/3/25",
        "2024.03.25",
        "25/03/2024",
        "3/25/2024",
        "3/25/24",
        "25.03.2024",
        "25.03.24",
        "25-Mar-24",
        "25-MAR-2024",
        "25 March 2024",
        "Mar 25, 2024",
        "Monday, March 25, 2024",
        "2024年3月25日",
    ];
    let times = [
        ("", 0.0),
        (" 14:30", 52_200.0),
        ("T14:30:15.25Z", 52_215.25),
        (" 2:30 PM", 52_200.0),
        (" 12:00:01 am", 1.0),
        (" 14:30:00+02:00", 45_000.0),
        (" 14:30:00 -0100", 55_800.0),
        (" 14:30:00 UTC", 52_200.0),
    ];
    for (time, seconds) in times {
        for date in dates {
            let text = format!("{date}{time}");
            assert_eq!(make_column(&[&text]).timestamps("x").unwrap(), [Some(MIDNIGHT + seconds)], "{text}");
        }
    }
    assert_eq!(
        make_column(&["02:20", "1:05:00 PM", ""]).timestamps("x").unwrap(),
        [Some(8400.0), Some(47_100.0), None]
    );
}

#[test]
fn codes_and_impossible_dates_are_not_dates() {
    for text in ["2024-02-30", "1-2-3", "1.2.10", "16:9", "25:00", "2024-03-25x", "13/13/2024", "7"] {
        assert_cell_error!(make_column(&[text]).timestamps("x"), 1, 1, CellError::InvalidDate(ref value) if value == text);
    }
}

#[test]
fn order_of_day_and_month_comes_from_the_column_or_from_date_format() {
    let april_3 = Some(MIDNIGHT + 9.0 * 86_400.0);
    assert_eq!(make_column(&["03/04/2024", "25/03/2024"]).timestamps("x").unwrap()[0], april_3);
    assert_eq!(make_column(&["03/25/2024", "04/03/2024"]).timestamps("x").unwrap()[1], april_3);
    assert_cell_error!(make_column(&["01/01/2024", "03/04/2024"]).timestamps("x"), 2, 1, CellError::AmbiguousDate(ref value) if value == "03/04/2024");
    assert_cell_error!(
        make_column(&["25/03/2024", "26/03/2024", "03/25/2024"]).timestamps("x"),
        3,
        1,
        CellError::InvalidDate(_)
    );

    let read_with =
        |format, text: &str| CsvReader::new().date_format(format).read_table_from(text.as_bytes());
    let table = read_with("%d/%m/%Y", "a,b\n03/04/2024,03.04.2024 00:00").unwrap();
    assert_eq!([table.timestamps("a").unwrap(), table.timestamps("b").unwrap()], [[april_3]; 2]);
    assert_eq!(read_with("%Y|%j", "a,b\n2024|094,1").unwrap().timestamps("a").unwrap(), [april_3]);
    for invalid in ["dd/mm/yyyy", "%d", "%"] {
        assert_table_error!(read_with(invalid, "a\n1"), TableError::InvalidDateFormat { ref format, .. } if format == invalid);
    }
}

#[test]
fn model_keeps_the_order_of_day_and_month() {
    let model = fit_model(&make_table("x", |row| format!("{}/{}/2024", 1 + row % 27, [2, 11][row % 2])), "y")
        .unwrap();
    assert_eq!(
        ["11/02/2024", "02/11/2024", "2024-11-02"].map(|cell| model.predict_row([("x", cell)]).unwrap()),
        ["a", "b", "b"]
    );
    assert_cell_error!(model.predict_row([("x", "02/25/2024")]), 1, 1, CellError::InvalidDate(ref value) if value == "02/25/2024");
}

#[test]
fn month_weekday_hour_and_instant_are_inputs() {
    let compute_accuracy = |make_cell: &dyn Fn(usize) -> String, is_positive: &dyn Fn(usize) -> bool| {
        let make_rows = |rows: std::ops::Range<usize>| {
            let labels = rows.clone().map(|row| is_positive(row).to_string());
            Table::new().with_text("x", rows.map(make_cell)).unwrap().with_text("y", labels).unwrap()
        };
        let model = fit_model(&make_rows(0..672), "y").unwrap();
        assert_eq!(model.columns(), [("x", Kind::DateTime)]);
        model.evaluate(&make_rows(672..1008)).unwrap().accuracy()
    };
    let make_day = |row| format_day(2021, row);
    let days = Table::new().with_text("x", (0..1008).map(make_day)).unwrap().timestamps("x").unwrap();
    // 1970-01-03 was a Saturday.
    let is_weekend = |row: usize| (2..4).contains(&(days[row].unwrap() as usize / 86_400 % 7));
    assert!(compute_accuracy(&make_day, &is_weekend) > 0.97);
    assert!(compute_accuracy(&make_day, &|row| (5..8).contains(&(row / 28 % 12))) > 0.97);
    assert!(compute_accuracy(&make_day, &|row| row > 400) > 0.97);
    let is_working_hour = |row: usize| (9..17).contains(&(row * 5 % 24));
    assert!(
        compute_accuracy(&|row| format!("{} {:02}:10", make_day(row), row * 5 % 24), &is_working_hour) > 0.97
    );
    assert!(compute_accuracy(&|row| format!("{:02}:{:02}", row * 5 % 24, row % 59), &is_working_hour) > 0.97);
}

#[test]
fn compact_dates_need_a_kind_or_a_format() {
    let rows: String =
        (0..60).map(|row| format!("{},{}\n", format_day(2024, 5 * row).replace('-', ""), row / 30)).collect();
    let text = format!("x,y\n{rows}");
    let get_kind = |table: Table| fit_model(&table, "y").unwrap().columns()[0].1;
    assert_eq!(get_kind(read_table(&text)), Kind::Numbers);
    assert_eq!(get_kind(read_table(&text).with_kind("x", Kind::DateTime).unwrap()), Kind::DateTime);
    assert_eq!(
        get_kind(CsvReader::new().date_format("%Y%m%d").read_table_from(text.as_bytes()).unwrap()),
        Kind::DateTime
    );
}

#[test]
fn formats_of_logs_and_statistics_packages_are_dates() {
    for (text, seconds) in [
        ("20240325T143015", 52_215.0),
        ("20240325T143015Z", 52_215.0),
        ("25MAR2024", 0.0),
        ("Mon Mar 25 14:30:15 2024", 52_215.0),
        ("Mon Mar 25 14:30:15 +0100 2024", 48_615.0),
    ] {
        assert_eq!(make_column(&[text]).timestamps("x").unwrap(), [Some(MIDNIGHT + seconds)], "{text}");
    }
    assert_cell_error!(make_column(&["1MAR5"]).timestamps("x"), 1, 1, CellError::InvalidDate(_));
}

#[test]
fn time_of_day_and_date_are_not_interchangeable() {
    let dates = fit_model(&make_table("x", |row| format_day(1970, row)), "y").unwrap();
    let times = fit_model(&make_table("x", |row| format!("{}:{:02}", row % 24, row % 59)), "y").unwrap();
    let reloaded = times.clone();
    #[cfg(feature = "serde")]
    let reloaded = serde_json::from_str(&serde_json::to_string(&reloaded).unwrap()).unwrap();
    for (model, valid, invalid) in [
        (&dates, "1970-01-01 14:30", "14:30"),
        (&times, "14:30", "2024-03-25"),
        (&reloaded, "2:30 PM", "1970-01-01 14:30"),
    ] {
        model.predict_row([("x", valid)]).unwrap();
        assert_table_error!(
            model.predict_row([("x", invalid)]),
            TableError::Cell { name: Some(ref name), cause: CellError::MixedDatesAndTimes { ref value, .. }, .. }
                if name == "x" && value == invalid
        );
    }
    let custom = CsvReader::new().date_format("%Hh%M").read_table_from(&b"x,z\n14h30,1"[..]).unwrap();
    assert_cell_error!(dates.predict(&custom), 2, 1, CellError::MixedDatesAndTimes { expected: "dates", .. });
    times.predict(&custom).unwrap();

    let mixed = make_table("x", |row| if row == 0 { "14:30".to_owned() } else { format_day(2024, row) });
    assert_cell_error!(fit_model(&mixed, "y"), 1, _, CellError::MixedDatesAndTimes { expected: "dates", .. });
}

#[test]
fn ordinal_days_and_months_without_a_day_are_dates() {
    let march_1 = MIDNIGHT - 24.0 * 86_400.0;
    for (text, expected) in [
        ("March 25th, 2024", MIDNIGHT),
        ("25th of March 2024", MIDNIGHT),
        ("Monday, March 25TH, 2024 at 2:30 PM", MIDNIGHT + 52_200.0),
        ("1st Mar 2024", march_1),
        ("Sept. 2nd, 2024", march_1 + 185.0 * 86_400.0),
        ("03/2024", march_1),
        ("3-2024", march_1),
        ("2024/03", march_1),
        ("March-2024", march_1),
        ("Mar '24", march_1),
    ] {
        assert_eq!(make_column(&[text]).timestamps("x").unwrap(), [Some(expected)], "{text}");
    }
    for text in ["1/4000", "13/2024", "25th", "03/2024 14:30"] {
        assert_cell_error!(make_column(&[text]).timestamps("x"), 1, 1, CellError::InvalidDate(_));
    }
    let months = make_table("x", |row| format!("{:02}/{}", 1 + row % 12, 2020 + row % 5));
    assert_eq!(fit_model(&months, "y").unwrap().columns(), [("x", Kind::DateTime)]);
}

#[test]
fn two_digits_beside_a_month_name_are_a_year_unless_all_could_be_days() {
    let parse = |cells: &[&str]| make_column(cells).timestamps("x");
    assert_eq!(parse(&["Mar-24", "Dec-99"]).unwrap(), parse(&["2024-03-01", "1999-12-01"]).unwrap());
    let months = make_table("x", |row| format!("{}-{}", ["Mar", "Apr"][row % 2], 20 + row % 5));
    assert_cell_error!(fit_model(&months, "y"), 1, 2, CellError::AmbiguousDate(ref value) if value == "Mar-20");
    for (cell, format, expected) in [
        ("Mar-24", "%b-%y", "2024-03-01"),
        ("Mar-24", "%b-%d", "1972-03-24"),
        ("29-Feb", "%d-%b", "1972-02-29"),
    ] {
        assert_cell_error!(parse(&[cell]), 1, 1, CellError::AmbiguousDate(_));
        let table = CsvReader::new().date_format(format).read_table_from(format!("x\n{cell}").as_bytes());
        assert_eq!(table.unwrap().timestamps("x").unwrap(), parse(&[expected]).unwrap(), "{format}");
    }
    assert_cell_error!(parse(&["25/03/2024", "Mar-24"]), 2, 1, CellError::InvalidDate(_));
}

#[test]
fn durations_are_numbers_of_seconds() {
    for (text, expected) in [
        ("36:15:00", 130_500.0),
        ("36:15", 130_500.0),
        ("-0:00:01.5", -1.5),
        ("1 day, 12:15:00", 130_500.0),
        ("-1 days +23:00:00", -3600.0),
        ("PT36H15M00S", 130_500.0),
    ] {
        assert_eq!(make_column(&[text]).numbers("x").unwrap(), [Some(expected)], "{text}");
    }
    for text in ["36:60", "36:5", "36:15:00:00", ":15", "1e1:15", "36:15.5"] {
        assert_cell_error!(make_column(&[text]).numbers("x"), 1, 1, CellError::InvalidNumber(_));
    }
    // Beside `1:02:15`, `59:30` could be minutes and seconds, and `5` has no unit.
    for other in ["59:30", "5"] {
        assert_cell_error!(make_column(&["1:02:15", other]).numbers("x"), 2, 1, CellError::MixedUnits { .. });
    }
    for long_hours in [15, 100] {
        let table =
            make_table("x", |row| format!("{}:{:02}:00", row % 11 + long_hours * (row % 2), row % 59));
        let model = fit_model(&table, "y").unwrap();
        assert_eq!(model.columns(), [("x", Kind::Numbers)]);
        assert_eq!(
            ["02:00:00", "105:00:00"].map(|cell| model.predict_row([("x", cell)]).unwrap()),
            ["a", "b"]
        );
        let seconds = Table::new().with_numbers("x", [1.5]).unwrap();
        assert_cell_error!(model.predict(&seconds), 1, 1, CellError::MixedUnits { .. });
    }
    assert_eq!(read_table("36:15:00,a\n10:00:00,b\n11:00:00,b").rows(), 3);
}
