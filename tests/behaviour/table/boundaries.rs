//! Cells at the boundaries of the reader's windows, batches, words and hash keys.

use newp::rand::RngExt;
use newp::{CellError, CsvReader, KernelConfig, Result, Table};

use super::{make_column, read_table};

/// Reads a table that has a header on one thread and on two, and checks that the results are equal.
#[track_caller]
fn read_on_each_thread_count(text: &[u8]) -> Result<Table> {
    let [serial, parallel] = [1, 2].map(|count| {
        let config = KernelConfig { thread_count: Some(count), ..KernelConfig::AUTOMATIC };
        config.install(|| CsvReader::new().separator(b',').header(true).read_table_from(text))
    });
    assert_eq!(serial.as_ref().map_err(ToString::to_string), parallel.as_ref().map_err(ToString::to_string));
    parallel
}

/// Writes `columns` with the `csv` crate, and checks that every cell is read back.
#[track_caller]
fn assert_round_trip(columns: &[Vec<String>], builder: &csv::WriterBuilder) {
    let names = Vec::from_fn(columns.len(), |index| format!("c{index}"));
    let mut writer = builder.from_writer(Vec::new());
    writer.write_record(&names).unwrap();
    for row in 0..columns[0].len() {
        writer.write_record(columns.iter().map(|column| &column[row])).unwrap();
    }
    let table = read_on_each_thread_count(&writer.into_inner().unwrap()).unwrap();
    for (name, expected) in names.iter().zip(columns) {
        let actual = table.text(name).unwrap().into_iter().map(Option::unwrap_or_default);
        assert!(actual.eq(expected), "column {name} differs");
    }
}

#[test]
fn separators_quotes_and_terminators_are_found_at_every_offset() {
    let values = ["", "7", "é", "a,b", "\"", "x\"\"y\"", "two\r\nlines"];
    let row_count = 140 * values.len();
    let columns = [
        Vec::from_fn(row_count, |row| "x".repeat(row / values.len())),
        Vec::from_fn(row_count, |row| values[row % values.len()].to_owned()),
        Vec::from_fn(row_count, |row| values[row % 5].to_owned()),
    ];
    for terminator in [csv::Terminator::CRLF, csv::Terminator::Any(b'\n'), csv::Terminator::Any(b'\r')] {
        for style in [csv::QuoteStyle::Necessary, csv::QuoteStyle::Always] {
            assert_round_trip(&columns, csv::WriterBuilder::new().terminator(terminator).quote_style(style));
        }
    }
}

#[test]
fn byte_order_mark_of_a_concatenated_file_is_skipped() {
    assert_eq!(read_table("x,y\n1,a\n\u{feff}2,b\n\u{feff}\"3\",c"), read_table("x,y\n1,a\n2,b\n3,c"));
}

#[test]
fn cells_survive_every_batch_and_column_group() {
    for (row_count, column_count) in [(40_000, 2), (1023, 67), (1024, 67), (1025, 67), (600, 259)] {
        let make_cell = |row: usize, column: usize| match (row + column) % 4 {
            0 => format!("{row}.{column}"),
            1 => format!("r{row}c{column}"),
            2 => format!("a, {}", row % 9),
            _ => String::new(),
        };
        let columns =
            Vec::from_fn(column_count, |column| Vec::from_fn(row_count, |row| make_cell(row, column)));
        assert_round_trip(&columns, &csv::WriterBuilder::new());
    }
}

#[test]
fn cell_that_is_too_long_to_pack_is_read() {
    let make_cells = |prefix: &str| Vec::from_fn(8, |row| prefix.to_owned() + &"x".repeat(65_531 + row));
    assert_round_trip(&[make_cells("a"), make_cells(","), make_cells("\"")], &csv::WriterBuilder::new());
}

#[test]
fn first_invalid_cell_is_reported_whatever_its_batch() {
    // A batch of two columns has 16,384 rows.
    for index in [0, 16_383, 16_384, 16_385, 39_990] {
        let mut rows: Vec<&[u8]> = vec![b"1,a\n"; 40_000];
        rows[index] = b"1,\xff\n";
        rows[index + 1] = b"\xff,a\n";
        rows[index + 2] = b"1,a,extra\n";
        let result = read_on_each_thread_count(&[&b"x,y\n"[..], &rows.concat()].concat());
        assert_cell_error!(result, line, 2, CellError::InvalidEncoding if line == index as u64 + 2);
    }
}

#[test]
fn strings_with_a_common_prefix_stay_distinct() {
    // The values repeat after more rows than the hash table initially accepts.
    let make_cell = |row: usize| format!("{}{}", "k".repeat(1 + row % 6000 / 300), row % 300);
    let nul_suffixes = Vec::from_fn(20_000, |row| format!("k{}k", "\0".repeat(row / 1000)));
    assert_round_trip(&[Vec::from_fn(20_000, make_cell), nul_suffixes], &csv::WriterBuilder::new());
}

#[test]
fn decimal_of_any_length_keeps_its_value_and_its_text() {
    let mut rng = newp::rng(0);
    let mut cells = Vec::new();
    for length in 1..=21 {
        for mark_index in 1..=length {
            for sign in ["", "-"].repeat(10) {
                let mut digits: String = (0..length).map(|_| rng.random_range('0'..='9')).collect();
                digits.insert(mark_index, '.');
                cells.push(format!("{sign}{}", digits.trim_suffix('.')));
            }
        }
    }
    cells.extend((0..5000).map(|_| (rng.random::<f64>() * 10f64.powi(rng.random_range(-1..16))).to_string()));
    let expected = Vec::from_iter(cells.iter().map(|cell| cell.parse::<f64>().ok()));
    let from_file = read_table(&format!("x\n{}", cells.join("\n")));
    for table in [from_file, Table::new().with_text("x", &cells).unwrap()] {
        assert_eq!(table.numbers("x").unwrap(), expected);
        assert!(table.text("x").unwrap().into_iter().flatten().eq(&cells));
    }
}

#[test]
fn character_next_to_the_digits_in_ascii_is_not_a_digit() {
    for index in 1..19 {
        for character in ["/", ":", "_", "é", ".5."] {
            let mut cell = "1".repeat(19);
            cell.replace_range(index..(index + character.len()).min(19), character);
            assert_eq!(make_column(&[&cell]).text("x").unwrap(), [Some(cell.as_str())]);
        }
    }
}

#[test]
fn iso_date_is_parsed_as_it_is_with_slashes() {
    let times = [
        "",
        "Z",
        " 23:59:59",
        "T23:59:60",
        "T00:00:00Z",
        " 24:00:00",
        "T10:20:30.25Z",
        "T10:20:30.",
        " 10:20:305",
        " 10:20:30+02:00",
        "T10:20:30.1234567891",
    ];
    for date in
        ["2024-02-29", "2023-02-29", "1000-01-01", "0999-01-01", "9999-12-31", "1969-12-31", "2024-13-01"]
    {
        for time in times {
            let parse = |date: &str| make_column(&[&format!("{date}{time}")]).timestamps("x").ok();
            assert_eq!(parse(date), parse(&date.replace('-', "/")), "{date}{time}");
        }
    }
}
