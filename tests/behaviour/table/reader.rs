//! `CsvReader`: separators, headers, comments and column selection.

use newp::nalgebra::dmatrix;
use newp::{CellError, Column, CsvReader, Dataset, Error, FileError, Result, TableError};

const CLEAN: &str = "width,height,kind\n1.5,20,pear\n-0.25,3e2,apple\n7,0.125,pear\n";

fn reader() -> CsvReader {
    CsvReader::new().label(Column::Last)
}

fn read(text: impl AsRef<[u8]>) -> Result<Dataset> {
    reader().read_from(text.as_ref())
}

#[test]
fn plain_csv_is_read() {
    let data = read(CLEAN).unwrap();
    assert_eq!(data.p, dmatrix![1.5, -0.25, 7.; 20., 300., 0.125]);
    assert_eq!(data.labels, [1, 0, 1]);
    assert_eq!([data.class_names, data.input_names], [["apple", "pear"], ["width", "height"]]);
}

#[test]
fn every_dialect_gives_the_same_dataset() {
    let each_line = |change: &dyn Fn(usize, &str) -> String| {
        CLEAN.lines().enumerate().map(|(row, line)| change(row, line) + "\n").collect()
    };

    let german = CLEAN.replace(',', ";").replace('.', ",");
    let variants: Vec<String> = vec![
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "  \t "),
        CLEAN.replace(',', " ,\u{a0}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('-', "−"),
        CLEAN.trim_end().to_owned(),
        german.replace(';', "\t"),
        german.replace(';', " "),
        format!("sep=;\n{german}"),
        format!("\u{feff}{CLEAN}"),
        format!("# {CLEAN}"),
        format!("# {}", CLEAN.replace(',', " ")),
        format!("Fruit, measured in 2024\n\nExported,17,\n{CLEAN}"),
        format!("Fruit of the orchard\n{}", CLEAN.replace(',', " ")),
        each_line(&|_, line| format!("\"{}\"", line.replace(',', "\", \""))),
        each_line(&|_, line| format!("\"{}\"", line.replace(',', "\",\"").replace('.', ","))),
        each_line(&|_, line| format!(",{line}")),
        each_line(&|row, line| if row == 0 { format!(",{line}") } else { format!("{row},{line}") }),
        format!(
            "% about \"fruit\n# more, of, it\n{}# the end",
            CLEAN.replace("apple\n", "apple\n# a remark\n")
        ),
        each_line(&|row, line| if row == 0 { line.to_owned() } else { format!("r{row},{line}") }),
        format!(
            "% fruit\n@RELATION f\n@attribute width real\n@attribute 'height' real\n@attribute kind{{apple,pear}}\n\n@data\n{}",
            CLEAN.split_once('\n').unwrap().1.replace("pear", "'pear'")
        ),
        german,
    ];
    for text in variants {
        assert_eq!(read(&text).map_err(|error| error.to_string()), Ok(read(CLEAN).unwrap()), "{text:?}");
    }
    let utf16: Vec<_> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).unwrap(), read(CLEAN).unwrap());
}

#[test]
fn header_is_optional() {
    let body = CLEAN.split_once('\n').unwrap().1;
    for text in [body.to_owned(), format!("Fruit\n{body}"), format!("Fruit,,\n\n{body}")] {
        let data = read(text).unwrap();
        assert_eq!((data.p, data.input_names.len()), (read(CLEAN).unwrap().p, 0));
    }
    assert_table_error!(CsvReader::new().label("kind").read_from(body.as_bytes()), TableError::NoHeader { ref name, .. } if name == "kind");
}

#[test]
fn invalid_cell_is_located_with_any_line_terminator() {
    for ending in ["\n\n", "\r\n\r\n", "\r\r"] {
        let edit = |old: &str, new: &str| read(CLEAN.replace(old, new).replace('\n', ending));
        assert_table_error!(edit("3e2", ""), TableError::Cell { line: 5, column: 2, name: Some(ref name), cause: CellError::Empty, .. } if name == "height");
        for cell in ["NA", "NaN", "1e999"] {
            assert_cell_error!(edit("3e2", cell), 5, 2, CellError::InvalidNumber(ref value) if value == cell);
        }
        assert_cell_error!(edit("3e2", "\"1,5\""), 7, 2, CellError::MixedDecimalMarks(ref value) if value == "0.125");
        assert_cell_error!(edit("apple", ""), 5, 3, CellError::MissingLabels { count: 1, .. });
        assert_cell_error!(edit(",apple", ""), 5, 3, CellError::ShortRow { expected: 3, actual: 2, .. });
        assert_cell_error!(edit("apple", "N/A"), 5, 3, CellError::MissingLabels { count: 1, .. });
        assert_cell_error!(edit(",kind", ""), 1, 3, CellError::ShortHeader { expected: 3, actual: 2, .. });
        assert_cell_error!(edit("apple", "apple,9"), 5, 4, CellError::ExtraCell(ref value) if value == "9");
        assert_cell_error!(edit("apple", "\"apple"), 5, 3, CellError::UnclosedQuote);
        assert_cell_error!(edit("1.5,20", "?,?"), 3, 1, CellError::InvalidNumber(ref value) if value == "?");
    }
    assert_cell_error!(read(b"x,kind\n1,caf\xe9\n"), 2, 2, CellError::InvalidEncoding);
    assert_cell_error!(read(b"gr\xf6\xdfe,kind\n1,a\n"), 1, 1, CellError::InvalidEncoding);
    assert_table_error!(read("PK\x03\x04\0\0"), TableError::File { cause: FileError::NotText, .. });
    std::assert_matches!(read(""), Err(Error::Empty { name: "rows in the table", .. }));
    std::assert_matches!(read("width,height,kind\n"), Err(Error::Empty { name: "samples in the table", .. }));
}

#[test]
fn invalid_first_sample_is_not_skipped_as_a_title() {
    for first in ["1,,a", "x,2,a", ",2,a", "1,2", "1", "?,?,a", "?,!,a", "NA,,a", ",,a", "1,NA,a\nNA,?,z"] {
        assert!(read(format!("{first}\n3,4,b\n5,6,a\n7,8,b\n")).is_err(), "{first}");
    }
}

#[test]
fn ambiguous_marks_and_headers_are_errors() {
    let grouped = "x\ty\n1,234\ta\n12,500\tb\n";
    assert_cell_error!(read(grouped), 2, 1, CellError::AmbiguousDecimalMark(ref value) if value == "1,234");
    assert_eq!(reader().decimal_comma(true).read_from(grouped.as_bytes()).unwrap().p, dmatrix![1.234, 12.5]);
    assert_eq!(read(format!("{grouped}0,5\ta")).unwrap().p, dmatrix![1.234, 12.5, 0.5]);
    assert_cell_error!(read("x;y\n1.234;a\n7;b"), 2, 1, CellError::AmbiguousDecimalMark(ref value) if value == "1.234");

    assert_eq!(
        CsvReader::new().decimal_comma(true).read_from("1,5\n2,25".as_bytes()).unwrap().p,
        dmatrix![1.5, 2.25]
    );
    assert_eq!(read("x,y,\n1,2,a\n2,4,b").unwrap().input_names, ["x", "y"]);

    let spectra = format!("400,410,kind\n{}", "0.2,0.1,a\n0.3,0.1,b\n".repeat(4));
    assert_cell_error!(read(&spectra), 1, 1, CellError::AmbiguousHeader);
    assert_eq!(reader().header(true).read_from(spectra.as_bytes()).unwrap().input_names, ["400", "410"]);
    assert_eq!(CsvReader::new().label("kind").read_from(spectra.as_bytes()).unwrap().labels.len(), 8);
    assert_eq!(reader().header(false).read_from(spectra.as_bytes()).unwrap().labels.len(), 9);
    assert_eq!(read("x,x,kind\n1,2,a").unwrap().input_names, ["x", "x"]);
    assert_table_error!(reader().ignore("x").read_from(&b"x,x,kind\n1,2,a"[..]), TableError::DuplicateColumn { ref name, .. } if name == "x");

    for header in
        ["0,1,2\n5,3,0\n2,8,1", "4000,3998,3996,class\n1,5,2,a\n7,1,1,b", "9,2,red,blue\n1,2,3,0\n4,5,7,1"]
    {
        assert_cell_error!(read(header), 1, 1, CellError::AmbiguousHeader);
    }
}

#[test]
fn similar_labels_are_merged_or_rejected() {
    assert_eq!(read("1,cafe\u{301}\n2,café\n3,a\n4,A").unwrap().class_names, ["A", "a", "café"]);
    assert_cell_error!(read("0,1.1\n0,1.10"), 2, 2, CellError::SimilarLabels { ref label, ref other, .. } if label == "1.10" && other == "1.1");
    assert_cell_error!(read("0;1\n0;1,000"), 2, 2, CellError::SimilarLabels { ref label, ref other, .. } if label == "1,000" && other == "1");
    assert_eq!(
        reader().classes(&["1.1", "1.10"]).read_from("0,1.1\n0,1.10".as_bytes()).unwrap().labels,
        [0, 1]
    );
    for slip in ["PEAR", "pear.", "ｐｅａｒ"] {
        let text = format!("{CLEAN}1,2,{slip}");
        assert_cell_error!(read(&text), 5, 3, CellError::SimilarLabels { ref label, ref other, .. } if label == slip && other == "pear");
        assert_eq!(
            reader().classes(&["apple", "pear", slip]).read_from(text.as_bytes()).unwrap().labels,
            [1, 0, 1, 2]
        );
    }
}

#[test]
fn classes_sort_as_numbers_if_they_all_are() {
    let numbers = read("x,y\n0,10\n0,9.0\n0,-1\n0,+9").unwrap();
    assert_eq!(
        (numbers.class_names, numbers.labels),
        (["-1", "9", "10"].map(String::from).into(), vec![2, 1, 0, 1])
    );
    assert_eq!(read("x,y\n0,10\n0,9\n0,none").unwrap().class_names, ["10", "9", "none"]);
}

#[test]
fn second_file_is_read_with_the_names_of_the_first() {
    let first = read(CLEAN).unwrap();
    let serving = CsvReader::new().inputs(&first.input_names).classes(&first.class_names);
    let second = "kind;id;height;width\npear;A7;2;1\n";
    let labelled = serving.clone().label("kind").read_from(second.as_bytes()).unwrap();
    assert_eq!(
        (labelled.p, labelled.labels, labelled.class_names),
        (dmatrix![1.; 2.], vec![1], first.class_names)
    );
    assert!(serving.read_from(second.as_bytes()).unwrap().labels.is_empty());
    assert_table_error!(serving.read_from("width,depth\n1,2".as_bytes()), TableError::ColumnNotFound { ref name, ref available, .. } if name == "height" && *available == ["width", "depth"]);
    assert_cell_error!(serving.label(0).read_from(second.replace("pear", "plum").as_bytes()), 2, 1, CellError::UnknownClass { ref label, class_count: 2, .. } if label == "plum");
}

#[test]
fn columns_are_selected_or_ignored_by_name_or_position() {
    let chosen = |reader: CsvReader| reader.read_from(CLEAN.as_bytes()).map(|data| data.input_names);
    assert_eq!(chosen(reader().ignore(0)).unwrap(), ["height"]);
    assert_eq!(chosen(CsvReader::new().label(2).inputs([1, 0])).unwrap(), ["height", "width"]);
    assert_table_error!(
        chosen(reader().inputs(["kind"])),
        TableError::ColumnSelectedTwice { position: 2, .. }
    );
    std::assert_matches!(
        chosen(reader().ignore(3)),
        Err(Error::IndexOutOfRange { name: "column", index: 3, count: 3, .. })
    );
    std::assert_matches!(
        read(CLEAN).unwrap().select(&[3]),
        Err(Error::IndexOutOfRange { name: "sample", index: 3, count: 3, .. })
    );
}

#[test]
fn rows_after_the_detection_window_are_read() {
    let body = "1;2,5;a\r\n3;4;b\r\n".repeat(20_000);
    assert_eq!(read(&body).unwrap().p.sum(), 210_000.0);
    assert_cell_error!(read(body + "5;x;a"), 40001, 2, CellError::InvalidNumber(ref value) if value == "x");
    assert_table_error!(
        reader().read_from(std::io::repeat(b'7')),
        TableError::File { cause: FileError::RowTooLong { line: 1, .. }, .. }
    );
}

#[test]
fn single_cell_does_not_change_the_separator() {
    let sizes = "kind,size,x\na,10 x 20 x 30 x 5 cm,1.5\nb,12 x 25 x 31 x 7 cm,2.5";
    assert_eq!(
        CsvReader::new().label(0).inputs([2]).read_from(sizes.as_bytes()).unwrap().p,
        dmatrix![1.5, 2.5]
    );
    assert_eq!(read("x;y\n1,5;a\n2,5;b\n3,5;a\n1.234,5;b").unwrap().p, dmatrix![1.5, 2.5, 3.5, 1234.5]);
    assert_eq!(read("x;y\n950;a\n1 200;b\n1 300;b").unwrap().p, dmatrix![950., 1200., 1300.]);
    assert_table_error!(
        reader().separator(b'"').read_from(CLEAN.as_bytes()),
        TableError::InvalidSeparator { separator: b'"', .. }
    );
}

#[test]
fn trailing_comment_or_semicolon_is_removed() {
    for text in [
        "1, 2, 0;\n3, 4, 1;\n5, 6, 1",
        "# n=2 d=2 k=1\n1 2 0\n3 4 1 # checked\n5 6 1",
        "1,2,0 # ok\n3,4,1\n5,6,1",
    ] {
        let data = read(text).unwrap();
        assert_eq!(
            (data.labels, data.class_names.len(), data.input_names.len()),
            (vec![0, 1, 1], 2, 0),
            "{text}"
        );
    }
    assert_eq!(read("1,room # 1\n2,#2").unwrap().class_names, ["#2", "room # 1"]);
}

#[test]
fn row_with_a_comment_character_is_not_dropped() {
    let reader = CsvReader::new().label(0);
    let read =
        |reader: &CsvReader, text: &str| reader.read_from(text.as_bytes()).map(|data| data.labels.len());
    assert_eq!(read(&reader, "tag,x\nplain,1\n#rust,2\nplain,3").unwrap(), 3);
    assert_eq!(read(&reader, "colour,x\n#ff0000,1\n#00ff00,2").unwrap(), 2);
    let text = "tag,x\nplain,1\n# plain,2\nplain,3";
    assert_cell_error!(read(&reader, text), 3, 1, CellError::AmbiguousComment);
    assert_eq!([true, false].map(|are| read(&reader.clone().comments(are), text).unwrap()), [2, 3]);
}

#[test]
fn unbalanced_quotes_and_truncated_text_are_errors() {
    let reader = reader().ignore("note");
    let stray = "note,x,y\nok,1,a\n\"big,2,b\nok,3,a\n\"odd,4,b\nok,5,a";
    assert_cell_error!(reader.read_from(stray.as_bytes()), 3, 1, CellError::UnclosedQuote);
    let proper = "note,x,y\n\"big,2,b\r\n\r\n\"\"ok\"\"\",3,a\nok,z,a";
    assert_cell_error!(reader.read_from(proper.as_bytes()), 5, 2, CellError::InvalidNumber(ref value) if value == "z");

    let utf16: Vec<_> = "\u{feff}1,a\n2,b".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_table_error!(
        read(&utf16[..utf16.len() - 1]),
        TableError::File { cause: FileError::Truncated { line: 2, .. }, .. }
    );
    assert_table_error!(read("1 3:0.7 9:1\n0 2:1"), TableError::File { cause: FileError::Svmlight, .. });
}

#[test]
fn padding_before_a_quote_is_ignored_and_stray_quotes_do_not_merge_rows() {
    let read = |text: &str| CsvReader::new().read_table_from(text.as_bytes());
    let clean = read("x,note,y\n1,\"a, b\",p\n2,\"say, \"\"hi\"\"\",q\n3,\"two\nlines\",p").unwrap();
    assert_eq!(
        read("x, note, y\n1,  \"a, b\", p\n2, \"say, \"\"hi\"\"\", \"q\"\n3, \"two\nlines\", p").unwrap(),
        clean
    );
    assert_eq!(clean.rows(), 3);
    assert_eq!(
        read("a,b\n \"Smith, J\",\t\"x, y\"\nLee,z").unwrap(),
        read("a,b\n\"Smith, J\",\"x, y\"\nLee,z").unwrap()
    );
    assert_cell_error!(
        read("note,x,y\nok,1,a\n\"big,2,b\nok,3,a\nodd\",4,b\nok,5,a"),
        3,
        1,
        CellError::AmbiguousQuote
    );
}
