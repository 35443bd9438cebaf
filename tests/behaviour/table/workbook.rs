//! Workbooks.

use std::io::Write;

use newp::{CellError, CsvReader, Error, FileError, Result, Table, TableError};
use rust_xlsxwriter::{Chart, ChartType, Format, Workbook, Worksheet};

use super::{fit_model, make_table, read_table};

pub fn read_workbook(workbook: &mut Workbook) -> Result<Table> {
    let file = tempfile::NamedTempFile::with_suffix(".xlsx").unwrap();
    workbook.save(&file).unwrap();
    Table::read_csv(&file)
}

/// Adds a sheet with the comma-separated `text`, starting at row and column `offset`.
fn add_sheet<'a>(workbook: &'a mut Workbook, name: &str, offset: u16, text: &str) -> &'a mut Worksheet {
    let sheet = workbook.add_worksheet().set_name(name).unwrap();
    for (line, row) in text.lines().zip(u32::from(offset)..) {
        for (cell, column) in line.split(',').zip(offset..) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    sheet
}

#[test]
fn sheet_is_chosen_by_name() {
    let path = "tests/fixtures/fruit.xlsx";
    assert_eq!(
        Table::read_csv(path).unwrap(),
        read_table("grams,fruit\n1.234,\"a \"\"big\"\", pear\"\n,cherry")
    );
    assert_eq!(CsvReader::new().sheet("Second").read(path).unwrap().p.as_slice(), [7.0, 8.0]);
    assert_table_error!(CsvReader::new().sheet("Third").read(path), TableError::SheetNotFound { ref name, ref available, .. } if name == "Third" && available[1] == "Second");
}

#[test]
fn active_worksheet_is_read_and_errors_list_the_others() {
    for is_chart_active in [false, true] {
        let mut workbook = Workbook::new();
        let mut chart = Chart::new(ChartType::Line);
        chart.add_series().set_values("old!$A$2:$A$2");
        workbook.add_chartsheet().set_active(is_chart_active).insert_chart(0, 0, &chart).unwrap();
        add_sheet(&mut workbook, "old", 0, "x,y\n1,stale").set_hidden(true);
        add_sheet(&mut workbook, "notes", 0, "x,y\n1,notes");
        add_sheet(&mut workbook, "data", 0, "x,y\n1,data").set_active(!is_chart_active);
        let table = read_workbook(&mut workbook).unwrap();
        let [expected, other] = if is_chart_active { ["notes", "data"] } else { ["data", "notes"] };
        assert_eq!(table.text("y").unwrap(), [Some(expected)]);
        assert_table_error!(table.text("z"), TableError::ColumnNotFound { ref other_sheets, .. } if *other_sheets == ["old", other]);
    }
}

#[test]
fn table_is_found_at_any_offset() {
    let words = "colour,shape,fruit\nred,round,cherry\ngreen,long,pear";
    let titled = format!("Fruit survey\n{words}");
    for (text, expected) in
        [(words, words), (&titled, words), (",x,y\n0,1.5,a\n1,2.5,b", "x,y\n1.5,a\n2.5,b")]
    {
        for offset in [0, 1, 2, 300] {
            let mut workbook = Workbook::new();
            add_sheet(&mut workbook, "s", offset, text);
            assert_eq!(read_workbook(&mut workbook).unwrap(), read_table(expected), "{text} at {offset}");
        }
    }
}

#[test]
fn merged_cells_are_filled_except_in_a_title() {
    let mut workbook = Workbook::new();
    let sheet = add_sheet(&mut workbook, "s", 0, "\nsite,kind\n,p\n,q\nsouth,p");
    sheet.merge_range(0, 0, 0, 1, "Survey", &Format::new()).unwrap();
    sheet.merge_range(2, 0, 3, 0, "north", &Format::new()).unwrap();
    assert_eq!(read_workbook(&mut workbook).unwrap(), read_table("site,kind\nnorth,p\nnorth,q\nsouth,p"));
}

#[test]
fn uncalculated_formula_is_an_error() {
    let path = "tests/fixtures/uncalculated.xlsx";
    assert_cell_error!(Table::read_csv(path), 4, 1, CellError::UncalculatedFormula);
    assert_eq!(CsvReader::new().ignore("x").read_table(path).unwrap().rows(), 3);
}

#[test]
fn dates_equal_those_of_a_csv_file_in_both_date_systems() {
    let expected = read_table("day,at\n2024-03-25 12:00:00,06:00:00\n2024-03-26,18:00:00");
    for name in ["dates_1900.xlsx", "dates_1904.xlsx", "dates.ods"] {
        let table = Table::read_csv(format!("tests/fixtures/{name}")).unwrap();
        for column in ["day", "at"] {
            assert_eq!(table.timestamps(column).unwrap(), expected.timestamps(column).unwrap(), "{name}");
        }
    }
}

#[test]
fn small_workbook_cannot_demand_much_memory() {
    let mut blank = Workbook::new();
    add_sheet(&mut blank, "s", 0, "x,y\n1,a").write(6000, 16_383, " ").unwrap();
    assert_eq!(read_workbook(&mut blank).unwrap(), read_table("x,y\n1,a"));

    let mut distant = Workbook::new();
    add_sheet(&mut distant, "s", 0, "x,y\n1,a").write(6000, 16_383, "z").unwrap();
    std::assert_matches!(read_workbook(&mut distant), Err(Error::LimitExceeded { actual: 98_320_384, .. }));

    let mut repeated = Workbook::new();
    repeated
        .add_worksheet()
        .write_column(0, 0, std::iter::repeat_n("x".repeat(30_000).as_str(), 3000))
        .unwrap();
    std::assert_matches!(read_workbook(&mut repeated), Err(Error::LimitExceeded { actual: 90_000_000, .. }));
}

#[test]
fn opendocument_has_merged_cells_formula_errors_and_size_limits() {
    let read_sheet = |name| CsvReader::new().sheet(name).read_table("tests/fixtures/layout.ods");
    assert_eq!(read_sheet("merged").unwrap(), read_table("site,kind\nnorth,p\nnorth,q"));
    assert_cell_error!(read_sheet("formula"), 3, 1, CellError::UncalculatedFormula);
    std::assert_matches!(
        Table::read_csv("tests/fixtures/distant.ods"),
        Err(Error::LimitExceeded { actual: 96_022_001, .. })
    );
}

#[test]
fn damaged_workbook_is_an_error() {
    let file = tempfile::NamedTempFile::with_suffix(".xlsx").unwrap();
    std::fs::write(&file, &include_bytes!("../../fixtures/fruit.xlsx")[..900]).unwrap();
    assert_table_error!(
        Table::read_csv(&file),
        TableError::File { cause: FileError::InvalidWorkbook(_), .. }
    );
}

#[test]
fn workbook_times_are_not_dates() {
    let model = fit_model(&make_table("at", |row| format!("{}-03-25", 1900 + row)), "y").unwrap();
    for name in ["dates_1900.xlsx", "dates_1904.xlsx", "dates.ods"] {
        let table = Table::read_csv(format!("tests/fixtures/{name}")).unwrap();
        assert_cell_error!(
            model.predict(&table),
            2,
            2,
            CellError::MixedDatesAndTimes { expected: "dates", .. }
        );
    }
}

/// Reads an OpenDocument file whose only visible sheet has `rows`. A hidden sheet that exceeds the limits precedes it.
fn read_opendocument(rows: &str) -> Result<Table> {
    let content = format!(
        r#"<style:style style:name="ta1"><style:table-properties table:display="false"/></style:style>
        <office:spreadsheet><table:table table:name="first" table:style-name="ta1">
        <table:table-row table:number-rows-repeated="1000000">
        <table:table-cell table:number-columns-repeated="1000" office:value="1"/></table:table-row></table:table>
        <table:table table:name="second">{rows}</table:table></office:spreadsheet>"#
    );
    read_opendocument_parts("<manifest:manifest/>", &content)
}

fn read_opendocument_parts(manifest: &str, content: &str) -> Result<Table> {
    let file = tempfile::NamedTempFile::with_suffix(".ods").unwrap();
    let mut archive = zip::ZipWriter::new(file.as_file());
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", manifest),
        ("content.xml", content),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
    Table::read_csv(&file)
}

#[test]
fn opendocument_cells_keep_their_text_and_omit_comments() {
    let cells = [
        r#"><text:p>note</text:p>"#,
        r#"office:value-type="string"><text:p>a<text:s text:c="2"/>b<text:tab/><text:span>c</text:span></text:p>"#,
        r#"office:value-type="string"> <text:p>d &amp; &#233;</text:p> <text:p>e<text:line-break/>f</text:p>"#,
        r#"office:value-type="string"><office:annotation><text:p>comment</text:p></office:annotation><text:p>g</text:p>"#,
        r#"office:value-type="string"><text:p>h</text:p><draw:frame><text:p>caption</text:p></draw:frame>"#,
        r#"office:string-value="i &lt; j"><text:p>displayed</text:p>"#,
        r#"office:boolean-value="true"><text:p>WAHR</text:p>"#,
        r#"office:value="0" calcext:value-type="error"><text:p>#DIV/0!</text:p>"#,
    ];
    let rows = cells.map(|cell| {
        format!("<table:table-row><table:table-cell {cell}</table:table-cell></table:table-row>")
    });
    let expected = "note\n\"a  b\tc\"\n\"d & é\ne\nf\"\ng\nh\ni < j\ntrue\n#DIV/0!";
    assert_eq!(read_opendocument(&rows.concat()).unwrap(), read_table(expected));
}

#[test]
fn opendocument_spans_end_at_the_next_value_and_empty_results_are_missing() {
    let make_cell = |attributes: &str, text: &str| {
        format!("<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>")
    };
    let span = r#"table:number-rows-spanned="9" table:number-columns-spanned="2""#;
    let formula = r#"table:formula="of:=T(1)""#;
    let rows = [
        [("", "site"), ("", "kind")],
        [(span, "north"), ("", "p")],
        [("", ""), (formula, "")],
        [(span, "south"), ("", "q")],
        [("", ""), ("", "p")],
    ]
    .map(|cells| cells.map(|(attributes, text)| make_cell(attributes, text)).concat())
    .map(|cells| format!("<table:table-row>{cells}</table:table-row>"));
    let expected = read_table("site,kind\nnorth,p\nnorth,\nsouth,q\nsouth,p");
    assert_eq!(read_opendocument(&rows.concat()).unwrap(), expected);
}

#[test]
fn damaged_or_encrypted_opendocument_is_an_error() {
    let row = r#"<table:table-row><table:table-cell office:value="1"/></table:table-row>"#;
    let sheet_start = format!(r#"<table:table table:name="a">{row}"#);
    let sheet = format!("{sheet_start}</table:table>");
    assert_eq!(read_opendocument_parts("", &sheet).unwrap().rows(), 1);
    for result in [
        read_opendocument_parts("", &sheet_start),
        read_opendocument_parts("", "<office:spreadsheet>"),
        read_opendocument_parts("<manifest:encryption-data/>", &sheet),
        read_opendocument(&format!("<a></b>{row}")),
        read_opendocument(&row.replace('1', "one")),
        read_opendocument(&row.replace("office:value", r#"table:number-columns-repeated="x" office:value"#)),
        read_opendocument(
            &row.replace("/>", &format!("><table:table>{row}</table:table></table:table-cell>")),
        ),
        read_opendocument(&format!(r#"<table:table-cell office:value="2"/>{row}"#)),
    ] {
        assert_table_error!(result, TableError::File { cause: FileError::InvalidWorkbook(_), .. });
    }
}

#[test]
fn opendocument_repetitions_are_limited_before_they_are_expanded() {
    let make_rows = |row_count: u64, column_count: u64, attributes: &str, text: &str| {
        format!(
            r#"<table:table-row table:number-rows-repeated="{row_count}"><table:table-cell
            table:number-columns-repeated="{column_count}" {attributes}><text:p>{text}</text:p></table:table-cell>
            </table:table-row>"#
        )
    };
    let number = r#"office:value-type="float" office:value="1""#;
    let string = r#"office:value-type="string""#;
    let long_text = "x".repeat(30_000);
    let rows = make_rows(1000, 10, number, "") + &make_rows(1_000_000, 16_384, "", "");
    assert_eq!(read_opendocument(&rows).unwrap().rows(), 1000);
    let cases = [
        ("count above u32::MAX", make_rows(1100, 1 << 32, number, "")),
        (
            "distant cell",
            [(1, number), (90_000, ""), (1, number)]
                .map(|(count, value)| make_rows(count, 1000, value, ""))
                .concat(),
        ),
        ("index above u32::MAX", make_rows(1 << 32, 1, "", "") + &make_rows(1, 1, number, "")),
        ("no value-type", make_rows(1100, 16_384, r#"office:value="1""#, "")),
        ("long text", make_rows(300, 10, string, &long_text)),
        ("long attribute", make_rows(300, 10, &format!(r#"office:string-value="{long_text}""#), "")),
        ("repeated spaces", make_rows(300, 10, string, r#"x<text:s text:c="30000"/>x"#)),
        ("spaces in one cell", make_rows(1, 1, string, r#"<text:s text:c="4000000000"/>"#)),
    ];
    let accepted: Vec<_> = cases
        .iter()
        .filter(|(_, rows)| !matches!(read_opendocument(rows), Err(Error::LimitExceeded { .. })))
        .map(|(name, _)| name)
        .collect();
    assert!(accepted.is_empty(), "{accepted:?}");
}

#[test]
fn workbook_durations_give_the_same_model_as_text() {
    let get_minutes = |row: usize| 7 * row + 2000 * (row % 2);
    let text = make_table("x", |row| format!("{}:{:02}", get_minutes(row) / 60, get_minutes(row) % 60));
    let mut workbook = Workbook::new();
    let sheet = add_sheet(&mut workbook, "s", 0, &format!("y,x{}", "\na\nb".repeat(100)));
    let format = Format::new().set_num_format("[h]:mm");
    for row in 0..200 {
        sheet.write_with_format(row as u32 + 1, 1, get_minutes(row) as f64 / 1440.0, &format).unwrap();
    }
    let table = read_workbook(&mut workbook).unwrap();
    let models = [&table, &text].map(|table| fit_model(table, "y").unwrap());
    assert_eq!(models[0].columns(), [("x", newp::Kind::Numbers)]);
    assert_eq!(models[0], models[1]);
    assert_eq!(models[0].predict(&text).unwrap(), models[1].predict(&table).unwrap());

    let times = fit_model(&make_table("x", |row| format!("{}:{:02}", row % 24, row % 59)), "y").unwrap();
    assert_cell_error!(times.predict(&table), 3, 2, CellError::InvalidDate(ref value) if value == "33:27:00");
    let numbers = fit_model(&make_table("x", |row| (row % 50).to_string()), "y").unwrap();
    assert_cell_error!(numbers.predict(&table), 2, 2, CellError::InvalidNumber(_));
}
