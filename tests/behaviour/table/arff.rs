//! Weka's ARFF grammar and declared types.

use newp::{CellError, CsvReader, FileError, Kind, TableError};

use super::{fit_model, read_table, try_read};

const HEADER: &str = "% comment\n@RELATION 'r s'\n@attribute a numeric\n@attribute 'b\\'s' REAL\n@attribute y {NA,'class B'}\n@data\n";

#[test]
fn separators_quotes_comments_and_sparse_rows_are_read() {
    let expected = read_table("a,b's,y\n1,0,NA\n,4.5,class B");
    for data in [
        "1,0,NA\n?,4.5,'class B'",
        "1\t0\t'NA' % checked\n\n%\n?  4.5, \"class B\"\n",
        "%\n{0 1}\n{0 ?, 1 4.5, 2 'class B'}",
        "1,0,NA,{1}\n{0 ?,1 4.5,2 'class B'},{1.0}",
    ] {
        for terminator in ["\n", "\r", "\r\n"] {
            let table = read_table(&format!("{HEADER}{data}").replace('\n', terminator));
            assert_eq!(table, expected, "{data}");
            assert_eq!(table.text("y").unwrap()[0], Some("NA"));
        }
    }
}

#[test]
fn escapes_are_decoded() {
    let table = read_table(
        "@relation r\n@attribute s string\n@data\n'a\\nb\\t\\\\'\n\"the dogs', \\\"hi\\\" 5%\"\n'?'\n?",
    );
    assert_eq!(table.text("s").unwrap(), [Some("a\nb\t\\"), Some("the dogs', \"hi\" 5%"), Some("?"), None]);
}

#[test]
fn declared_types_are_used() {
    let rows: String = (0..40)
        .map(|row| {
            format!("{},00{},'0{}/02/1970 00h',{}\n", [3635, 9764][row % 2], row % 3, 1 + row % 9, row % 2)
        })
        .collect();
    let attributes = "@attribute zip {3635,9764}\n@attribute code string\n@attribute day date \"dd/MM/yyyy HH'h'\"\n@attribute y {0,1}";
    let table = read_table(&format!("@relation r\n{attributes}\n@data\n{rows}"));
    assert_eq!(table.timestamps("day").unwrap()[1], Some(32.0 * 86_400.0));
    assert_eq!(
        fit_model(&table, "y").unwrap().columns(),
        [("zip", Kind::Categories), ("code", Kind::Categories), ("day", Kind::DateTime)]
    );
}

#[test]
fn violations_of_the_grammar_are_errors() {
    let read_data = |data| try_read(&format!("{HEADER}{data}"));
    assert_cell_error!(read_data("1,2,EU"), 7, 3, CellError::UndeclaredValue(ref value) if value == "EU");
    assert_cell_error!(read_data("1,2"), 7, 3, CellError::ShortRow { expected: 3, actual: 2, .. });
    assert_cell_error!(read_data("1,2,'NA"), 7, 3, CellError::UnclosedQuote);
    assert_cell_error!(fit_model(&read_data("1,2,NA\nx,3,'class B'").unwrap(), "y"), 8, 1, CellError::InvalidNumber(ref value) if value == "x");
    for data in ["{1 1, 0 2}", "{3 1}", "{0}", "1,{,NA"] {
        assert_table_error!(
            read_data(data),
            TableError::File { cause: FileError::ArffSyntax { line: 7, .. }, .. }
        );
    }
    for rest in ["@attribute bag relational\n@data", "@attribute x numeric", "1,2"] {
        assert_table_error!(
            try_read(&format!("@relation r\n{rest}")),
            TableError::File { cause: FileError::ArffSyntax { line: 2, .. }, .. }
        );
    }
}

#[test]
fn instance_weights_are_discarded_only_on_request() {
    let text = format!("{HEADER}1,2,NA,{{5}}");
    assert_cell_error!(try_read(&text), 7, 4, CellError::InstanceWeight(ref weight) if weight == "5");
    assert_eq!(
        CsvReader::new().ignore_weights().read_table_from(text.as_bytes()).unwrap(),
        read_table("a,b's,y\n1,2,NA")
    );
}
