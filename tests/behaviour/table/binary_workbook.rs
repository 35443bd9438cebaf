//! The binary workbook formats, xls and xlsb, written record by record.

use std::io::Write;

use newp::{CellError, CsvReader, Error, Result, Table};
use tempfile::NamedTempFile;

use super::read_table;

#[derive(Clone, Copy)]
enum Value {
    /// An index into the shared strings.
    Shared(u32),
    Number(f64),
    /// A serial number with the format `m/d/yy`.
    Date(f64),
    /// A serial number with the format `[h]:mm:ss`.
    Duration(f64),
    /// A formula with this stored result, which is the empty string if `None`.
    Formula(Option<f64>),
}

use Value::{Date, Duration, Formula, Number, Shared};

/// The built-in number format of each cell style.
const NUMBER_FORMATS: [u16; 3] = [0, 14, 46];

/// The row, the column and the value.
type Cell = (u16, u16, Value);

type WriteWorkbook = fn(&[&str], &[Cell]) -> NamedTempFile;

impl Value {
    fn style(self) -> u16 {
        match self {
            Date(_) => 1,
            Duration(_) => 2,
            _ => 0,
        }
    }
}

fn encode_words(words: impl IntoIterator<Item = u16>) -> Vec<u8> {
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn encode_xls_record(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let data = parts.concat();
    [encode_words([kind, data.len() as u16]), data].concat()
}

/// Writes an xls file whose second sheet is active and has `cells`. `globals` are further workbook records.
fn write_xls_with(globals: &[u8], strings: &[&str], cells: &[Cell]) -> NamedTempFile {
    let begin = |kind| encode_xls_record(0x809, &[&encode_words([0x600, kind, 0, 0, 0, 0, 0, 0])]);
    let end = encode_xls_record(0xa, &[]);
    let mut stream = [&begin(5), globals].concat();
    stream.extend(encode_xls_record(0x3d, &[&encode_words([0, 0, 0, 0, 0, 1, 0, 1, 0])]));
    for format in NUMBER_FORMATS {
        stream.extend(encode_xls_record(0xe0, &[&encode_words([0, format]), &[0; 16]]));
    }
    stream.extend(encode_xls_record(0xfc, &[&[0; 4], &(strings.len() as u32).to_le_bytes()]));
    for text in strings {
        // Each string has one formatting run. Its first character is 8-bit, and the others continue in UTF-16.
        let (first, rest) = text.split_at(1);
        let length = (text.len() as u16).to_le_bytes();
        stream.extend(encode_xls_record(0x3c, &[&length, &[8, 1, 0], first.as_bytes()]));
        for chunk in rest.as_bytes().chunks(4000) {
            stream.extend(encode_xls_record(
                0x3c,
                &[&[1], &encode_words(chunk.iter().map(|&byte| byte.into()))],
            ));
        }
        stream.extend(encode_xls_record(0x3c, &[&[0; 4]]));
    }
    let empty_sheet = [begin(0x10), end.clone()].concat();
    let first_offset = stream.len() + 2 * 13 + end.len();
    for (offset, name) in [(first_offset, b'a'), (first_offset + empty_sheet.len(), b'b')] {
        stream.extend(encode_xls_record(0x85, &[&(offset as u32).to_le_bytes(), &[0, 0, 1, 0, name]]));
    }
    stream.extend([&end[..], &empty_sheet, &begin(0x10)].concat());
    for &(row, column, value) in cells {
        let position = encode_words([row, column, value.style()]);
        stream.extend(match value {
            Shared(index) => encode_xls_record(0xfd, &[&position, &index.to_le_bytes()]),
            Number(number) | Date(number) | Duration(number) => {
                encode_xls_record(0x203, &[&position, &number.to_le_bytes()])
            }
            Formula(result) => {
                let result = result.map_or([3, 0, 0, 0, 0, 0, 0xff, 0xff], f64::to_le_bytes);
                encode_xls_record(6, &[&position, &result, &[0; 6], &[3, 0, 0x1e, 7, 0]])
            }
        });
    }
    stream.extend(end);
    let file = NamedTempFile::with_suffix(".xls").unwrap();
    let mut compound_file = cfb::CompoundFile::create(file.as_file()).unwrap();
    compound_file.create_stream("Workbook").unwrap().write_all(&stream).unwrap();
    compound_file.flush().unwrap();
    file
}

fn write_xls(strings: &[&str], cells: &[Cell]) -> NamedTempFile {
    write_xls_with(&[], strings, cells)
}

fn encode_xlsb_record(kind: usize, parts: &[&[u8]]) -> Vec<u8> {
    let data = parts.concat();
    let mut record = Vec::new();
    for mut value in [kind, data.len()] {
        while value >= 0x80 {
            record.push(value as u8 | 0x80);
            value >>= 7;
        }
        record.push(value as u8);
    }
    [record, data].concat()
}

fn write_xlsb(strings: &[&str], cells: &[Cell]) -> NamedTempFile {
    let record = encode_xlsb_record;
    let encode_text =
        |text: &str| encode_words([text.len() as u16, 0].into_iter().chain(text.encode_utf16()));
    let sheet_entry = record(0x9c, &[&[0; 8], &encode_text("rId1"), &encode_text("b")]);
    let workbook = [sheet_entry, record(0x90, &[]), record(0x84, &[])].concat();
    let mut styles = record(0x269, &[&[3, 0, 0, 0]]);
    styles
        .extend(NUMBER_FORMATS.map(|format| record(0x2f, &[&encode_words([0, format]), &[0; 12]])).concat());
    let mut shared = record(0x9f, &[&[0; 4], &(strings.len() as u32).to_le_bytes()]);
    shared.extend(strings.iter().flat_map(|text| record(0x13, &[&[0], &encode_text(text)])));
    let mut sheet = [record(0x81, &[]), record(0x94, &[&[0; 16]]), record(0x91, &[])].concat();
    for &(row, column, value) in cells {
        let position = encode_words([column, 0, value.style(), 0]);
        sheet.extend(record(0, &[&encode_words([row, 0]), &[0; 13]]));
        sheet.extend(match value {
            Shared(index) => record(7, &[&position, &index.to_le_bytes()]),
            Number(number) | Date(number) | Duration(number) => {
                record(5, &[&position, &number.to_le_bytes()])
            }
            Formula(result) => record(9, &[&position, &result.unwrap().to_le_bytes(), &[0; 10]]),
        });
    }
    sheet.extend([record(0x92, &[]), record(0x82, &[])].concat());
    let file = NamedTempFile::with_suffix(".xlsb").unwrap();
    let mut archive = zip::ZipWriter::new(file.as_file());
    for (name, bytes) in [
        ("xl/_rels/workbook.bin.rels", &br#"<Relationship Id="rId1" Target="worksheets/sheet1.bin"/>"#[..]),
        ("xl/workbook.bin", &workbook),
        ("xl/styles.bin", &styles),
        ("xl/sharedStrings.bin", &shared),
        ("xl/worksheets/sheet1.bin", &sheet),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap();
    file
}

/// Reads the sheet `b`, and asserts that the peak allocation is below 16 MB.
#[track_caller]
fn read_in_bounded_memory(file: &NamedTempFile) -> Result<Table> {
    let mut result = None;
    let usage = allocation_counter::measure(|| result = Some(CsvReader::new().sheet("b").read_table(file)));
    assert!(usage.bytes_max < 16_000_000, "{:?}: {} bytes", file.path(), usage.bytes_max);
    result.unwrap()
}

#[test]
fn cells_equal_those_of_a_csv_file() {
    let rows = [
        [Shared(0), Shared(1), Shared(2), Shared(3)],
        [Number(1.5), Date(45_376.0), Duration(1.5), Shared(4)],
        [Formula(Some(7.0)), Date(45_377.5), Duration(-0.25), Shared(4)],
    ];
    let cells =
        Vec::from_fn(12, |index| (2 + index as u16 / 4, 1 + index as u16 % 4, rows[index / 4][index % 4]));
    let expected =
        read_table("x,day,took,y\n1.5,2024-03-25,36:00:00,pear\n7,2024-03-26 12:00:00,-6:00:00,pear");
    for write in [write_xlsb, write_xls] as [WriteWorkbook; 2] {
        assert_eq!(Table::read_csv(write(&["x", "day", "took", "y", "pear"], &cells)).unwrap(), expected);
    }
}

#[test]
fn distant_cell_is_not_expanded() {
    let cells = [(0, 0, Shared(0)), (1, 0, Number(1.0)), (65_535, 255, Number(2.0))];
    std::assert_matches!(
        read_in_bounded_memory(&write_xls(&["x"], &cells)),
        Err(Error::LimitExceeded { actual: 16_777_216, .. })
    );
    std::assert_matches!(
        read_in_bounded_memory(&write_xlsb(&["x"], &[cells[0], cells[1], (65_535, 16_383, Number(2.0))])),
        Err(Error::LimitExceeded { actual: 1_073_741_824, .. })
    );
}

#[test]
fn long_shared_string_is_limited_only_if_it_is_repeated() {
    let long_text = "x".repeat(30_000);
    for write in [write_xlsb, write_xls] as [WriteWorkbook; 2] {
        let write_column = |get_index: fn(u16) -> u32| {
            let cells = Vec::from_iter((0..5000).map(|row| (row, 0, Shared(get_index(row)))));
            write(&["short", &long_text], &cells)
        };
        std::assert_matches!(read_in_bounded_memory(&write_column(|_| 1)), Err(Error::LimitExceeded { .. }));
        let table = read_in_bounded_memory(&write_column(|row| (row == 9).into())).unwrap();
        assert_eq!(table.text("column 1").unwrap()[8..10], [Some("short"), Some(&long_text)]);
    }
}

#[test]
fn xls_formula_without_a_result_is_an_error_unless_the_workbook_was_calculated() {
    let read_with = |globals: &[u8], last| {
        let cells = [(0, 0, Shared(0)), (1, 0, Number(1.0)), (2, 0, Formula(None)), (3, 0, last)];
        CsvReader::new().sheet("b").read_table(write_xls_with(globals, &["x"], &cells))
    };
    assert_cell_error!(read_with(&[], Number(7.0)), 3, 1, CellError::UncalculatedFormula);
    let recalculation_id = encode_xls_record(0x1c1, &[&encode_words([0x1c1, 0, 1, 0])]);
    for result in [read_with(&recalculation_id, Number(7.0)), read_with(&[], Formula(Some(7.0)))] {
        assert_eq!(result.unwrap().numbers("x").unwrap(), [Some(1.0), None, Some(7.0)]);
    }
}
