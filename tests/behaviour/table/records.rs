//! Delimited text: no row or cell is lost or changed.

use newp::{CellError, CsvReader, Error, FileError, Table, TableError};

use super::{PENGUINS, read_table, try_read};

#[test]
fn row_with_the_tables_cell_count_is_not_a_comment() {
    for text in [
        "x,z,y\n1.5,1,a\n#SPILL!,2,b\n2.5,3,a\n",
        "x;z;y\n1,5;1;a\n#NV;2;b\n2,5;3;a",
        "x z y\n1 2 a\n#102 3 b\n4 5 a",
    ] {
        assert_eq!(read_table(text).rows(), 3, "{text}");
        assert_cell_error!(
            CsvReader::new().label("y").read_from(text.as_bytes()),
            3,
            1,
            CellError::InvalidNumber(_)
        );
    }
    let table = read_table("#id,colour,y\n#102,red,a\n103,#00ff00,b\n# the end");
    assert_eq!(table.names(), ["#id", "colour", "y"]);
    assert_eq!(table.text("id").unwrap(), [Some("#102"), Some("103")]);
    assert_cell_error!(
        try_read("x,z,y\n1,2,a\n#102,3\n4,5,b"),
        3,
        3,
        CellError::ShortRow { expected: 3, actual: 2, .. }
    );
    assert_cell_error!(try_read("x,z,y\n1,2,a\n# 2,3,b\n4,5,b"), 3, 1, CellError::AmbiguousComment);
}

#[test]
fn row_of_missing_values_is_kept() {
    assert_eq!(
        read_table("x,z\n1,2\n,\n\n3,4\n,\n").numbers("x").unwrap(),
        [Some(1.0), None, Some(3.0), None]
    );
    assert_eq!(read_table("x\n1\n\n\"\"\n3\n").numbers("x").unwrap(), [Some(1.0), None, None, Some(3.0)]);
    assert_cell_error!(CsvReader::new().read_from("x,z\n1,2\n,\n3,4".as_bytes()), 3, 1, CellError::Empty);
}

#[test]
fn first_row_with_only_a_word_is_a_title_only_above_a_header() {
    let table = read_table("alice,,\nbob,4,5\ncarol,6,7");
    assert_eq!(table.text("column 1").unwrap(), ["alice", "bob", "carol"].map(Some));
    assert_eq!(read_table("Survey,,\nname,x,z\nbob,4,5"), read_table("name,x,z\nbob,4,5"));
}

#[test]
fn quotes_that_span_rows_are_an_error_that_the_quotes_option_resolves() {
    for separator in ["\t", ","] {
        let text =
            "text|y\nfine|pos\n\"great start|pos\nbad|neg\nsize 12\"|neg\nworse|neg".replace('|', separator);
        assert_cell_error!(try_read(&text), 3, 1, CellError::AmbiguousQuote);
        let count_rows =
            |quotes| CsvReader::new().quotes(quotes).read_table_from(text.as_bytes()).unwrap().rows();
        assert_eq!([false, true].map(count_rows), [5, 3]);
    }
}

#[test]
fn quoted_fields_are_read_as_rfc_4180_specifies() {
    for value in
        ["first\nsecond ", "\"yes\"", " padded ", "a\r\n\r\nb", "one\n# two", "Hello, world\nagain", "\""]
    {
        let table = read_table(&format!(
            "tag,note\nfun,plain\n#rust,\"{}\"\nsad,other\n",
            value.replace('"', "\"\"")
        ));
        assert_eq!(table.text("note").unwrap(), [Some("plain"), Some(value), Some("other")]);
    }
    assert_eq!(read_table("note,x\n\"big\" dog,1").text("note").unwrap(), [Some("\"big\" dog")]);
}

#[test]
fn single_column_is_not_split() {
    let columns = [
        ["review text", "very good", "not bad", "too short"],
        ["genres", "Action|Comedy", "Drama|Comedy", "Action|Drama"],
        ["tags", "a;b", "c;a", "b;c"],
        ["tags", "a;b", "c;d", "e;f"],
        ["tags", "a|b", "c|d", "c|e"],
        ["mass", "3 750", "4 100", "5 000"],
        ["length", "39.1 mm", "40.2 mm", "7 mm"],
        ["rate", "1,5", "2,25", "3,1"],
        ["city", "Paris, France", "Rome, Italy", "Oslo, Norway"],
        ["created at", "2021-06-22 11:38", "2021-06-23 11:38", "2021-06-24 11:38"],
    ];
    for lines in columns {
        assert_eq!(read_table(&lines.join("\n")), Table::new().with_text(lines[0], &lines[1..]).unwrap());
    }
}

#[test]
fn title_above_a_table_of_words_is_skipped_if_a_column_repeats() {
    let text = "name;y\nann;no\nbob;yes\ncarol;no\ndan;yes";
    assert_eq!(read_table(&format!("Survey\n{text}")), read_table(text));
}

#[test]
fn trailing_delimiter_is_not_a_column_of_row_labels() {
    for text in [
        "id,x,y\n1,0.5,a\n2,1.5,b\n3,2.5,a",
        "name,x\nann,5\nbob,6\ncarol,7",
        "name,y\nann,a\nbob,b\ncarol,a",
        "x\n5\n6\n7",
    ] {
        let (header, rows) = text.split_once('\n').unwrap();
        let make_rows = |format_row: fn((usize, &str)) -> String| {
            String::from_iter(rows.lines().enumerate().map(format_row))
        };
        let trailing = make_rows(|(_, row)| format!("{row},\n"));
        assert_eq!(read_table(&format!("{header}\n{trailing}")), read_table(text), "{text}");
        if header.contains(',') {
            let labeled = make_rows(|(index, row)| format!("\"{}\",{row}\n", index + 1));
            assert_eq!(read_table(&format!("{header}\n{labeled}")), read_table(text), "{text}");
        }
    }
    assert_cell_error!(
        try_read("x,y\n1,a,\n2,b,\n3,a,stray\n4,b,"),
        1,
        3,
        CellError::ShortHeader { expected: 3, actual: 2, .. }
    );
}

#[test]
fn encoding_is_an_option() {
    let bytes = b"regi\xe3o,x\nS\xe3o Paulo \x80,1";
    assert_cell_error!(CsvReader::new().read_table_from(&bytes[..]), 1, 1, CellError::InvalidEncoding);
    let read_with = |label| CsvReader::new().encoding(label).read_table_from(&bytes[..]);
    assert_eq!(read_with("Windows-1252").unwrap(), read_table("região,x\nSão Paulo €,1"));
    assert_cell_error!(read_with("utf-8"), 1, 1, CellError::InvalidEncoding);
    assert_cell_error!(read_with("euc-jp"), 1, 1, CellError::InvalidEncoding);
    assert_table_error!(read_with("klingon"), TableError::UnknownEncoding { ref label, .. } if label == "klingon");
}

#[test]
fn unnamed_column_with_a_value_gets_a_positional_name() {
    let table = read_table(&format!("y,v,,\n{}no,0.25,checked,\n", "no,1.5,,\n".repeat(300)));
    assert_eq!(table.names(), ["y", "v", "column 3"]);
    assert_eq!(table.text("column 3").unwrap()[300], Some("checked"));
}

#[test]
fn chunks_are_the_rows_of_the_table_and_end_after_an_error() {
    fn assert_send(_: &impl Send) {}
    let whole = read_table(PENGUINS);
    for size in [1, 86, 100, 1000] {
        let chunks = CsvReader::new().read_chunks("examples/data/penguins.csv", size).unwrap();
        assert_send(&chunks);
        let expected =
            Vec::from_iter(0..344).chunks(size).map(|rows| whole.select(rows).unwrap()).collect::<Vec<_>>();
        assert_eq!(chunks.map(Result::unwrap).collect::<Vec<_>>(), expected);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "x,y\n1,a\n2,b\n3\n4,b\n5,a").unwrap();
    let mut chunks = CsvReader::new().read_chunks(&file, 2).unwrap();
    assert_cell_error!(chunks.nth(1).unwrap(), 4, 2, CellError::ShortRow { expected: 2, actual: 1, .. });
    assert!(chunks.next().is_none());
    std::assert_matches!(
        CsvReader::new().read_chunks(&file, 0),
        Err(Error::Empty { name: "rows in a chunk", .. })
    );
}

#[test]
fn records_that_cross_buffer_boundaries_are_whole() {
    let text = format!("note,x\r\n{}z,bad", "\"two\r\nlines\",7\r\n".repeat(200_000));
    let table = read_table(&text);
    assert!(table.text("note").unwrap()[..200_000].iter().all(|note| *note == Some("two\r\nlines")));
    assert_cell_error!(table.numbers("x"), 400_002, 2, CellError::InvalidNumber(_));
}

#[test]
fn first_invalid_cell_of_a_large_file_is_reported() {
    let rows = "1,a,b\n".repeat(100_000);
    let bytes = [b"x,y,z\n", rows.as_bytes(), b"1,a,\xff\n1,\xff,b\n1\n", rows.as_bytes()].concat();
    assert_cell_error!(CsvReader::new().read_table_from(&bytes[..]), 100_002, 3, CellError::InvalidEncoding);
}

#[test]
fn too_many_columns_are_rejected() {
    assert_table_error!(
        try_read(&"1,".repeat(1 << 20)),
        TableError::File { cause: FileError::TooManyColumns { line: 1, .. }, .. }
    );
}
