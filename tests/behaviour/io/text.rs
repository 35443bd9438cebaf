//! `str2num` and `load_ascii`.

use std::assert_matches;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, MatrixTextError, str2num};

/// Writes `contents` to a temporary file, and reads that with `load_ascii`.
fn load_from_file(contents: impl AsRef<[u8]>) -> newp::Result<DMatrix<f64>> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("x.txt");
    std::fs::write(&path, contents).unwrap();
    newp::load_ascii(path)
}

#[track_caller]
fn unwrap_text_error(result: newp::Result<DMatrix<f64>>) -> MatrixTextError {
    match result {
        Err(Error::MatrixText(error)) => error,
        other => panic!("expected a MatrixTextError, but got {other:?}"),
    }
}

#[test]
fn equivalent_notations_parse_to_the_same_matrix() {
    let expected = dmatrix![1., -2.5, 3e4; 4., 5., 0.5];
    for text in [
        "[1 -2.5 3e4; 4 5 .5]",
        "P = [1, −2.5, 30000;\r\n     4, +5, 0.5,];  % a comment; with [brackets]",
        "\u{feff}% saved\n   1.0000000e+00  -2.5000000e+00\t3.0000000e+04\n\n4 5 0.5\n",
        "[1 -2.5 3e4\n%{\n7 8 9\n%}\n4 5 .5]",
        "1,-2.5,3E4\r4,5,.5",
        "[1 -2.5 ... continued\n 3e4\n 4 5 .5;\n]\n# the end",
        "[1 4; -2.5 5; 3e4 .5]';",
    ] {
        assert_eq!(str2num(text).unwrap(), expected, "{text}");
        assert_eq!(load_from_file(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn load_ascii_treats_semicolons_outside_brackets_as_commas() {
    for text in ["1;2\n3;4\n", "1, 2;\n3, 4;\n", "# name: P\n# rows: 2\n 1 2\n 3 4\n"] {
        assert_eq!(load_from_file(text).unwrap(), dmatrix![1., 2.; 3., 4.]);
    }
}

#[test]
fn load_ascii_accepts_invalid_utf8_only_in_comments() {
    assert_eq!(load_from_file(b"% gr\xf6\xdfe\n1 2").unwrap(), dmatrix![1., 2.]);
    assert_matches!(
        unwrap_text_error(load_from_file(b"1 2\xf63")),
        MatrixTextError::InvalidNumber { line: 1, token, .. } if token == "2\u{fffd}3"
    );
}

#[test]
fn load_ascii_rejects_decimal_commas_and_multiple_variables() {
    assert_matches!(
        unwrap_text_error(load_from_file("1,5;2,5")),
        MatrixTextError::AmbiguousComma { line: 1, .. }
    );
    assert_matches!(
        unwrap_text_error(load_from_file("# name: P\n1 2\n# name: T\n0 1")),
        MatrixTextError::MultipleVariables { line: 3, .. }
    );
}

#[test]
fn syntax_errors_report_their_line() {
    let parse_error = |text| unwrap_text_error(str2num(text));
    for text in ["1 2\n3", "1 2\r\n3", "1 2\r3"] {
        assert_matches!(
            parse_error(text),
            MatrixTextError::RowLengthMismatch { line: 2, expected: 2, actual: 1, .. }
        );
    }
    assert_matches!(
        parse_error("1,2\n#DIV/0!,4"),
        MatrixTextError::SpreadsheetError { line: 2, ref value, .. } if value == "#DIV/0!" );
    for error in ["#SPILL!", "#WERT!", "#NV", "#¿NOMBRE?"] {
        let text = format!("1 2\n{error} 3\n4 5");
        assert_matches!(unwrap_text_error(str2num(&text)), MatrixTextError::SpreadsheetError { line: 2, ref value, .. } if value == error);
    }
    assert_matches!(parse_error("[1 2]\n[3 4]"), MatrixTextError::TrailingText { line: 2, .. });
    assert_matches!(parse_error("[1 2\n3 4"), MatrixTextError::UnclosedBracket { line: 2, .. });
    assert_matches!(parse_error("1,,2"), MatrixTextError::MissingNumber { line: 1, .. });
    assert_matches!(str2num("[] % nothing"), Err(Error::Empty { name: "numbers", .. }));
}

#[test]
fn invalid_number_reports_the_token_with_advice() {
    let expression_hint =
        "pass one matrix of numeric literals and ranges, without arithmetic or function calls";
    for (text, expected_token, advice) in [
        ("[1 - 2]", "-", expression_hint),
        ("eye(3)", "eye(3", expression_hint),
        ("[pi 1]", "pi", expression_hint),
        ("(1 -2)", "(", expression_hint),
        ("1 [2]", "[", expression_hint),
        (
            "1:Inf",
            "1:Inf",
            "a range must be finite and, in a file, in brackets; for times of day, use CsvReader",
        ),
        ("x,y\n1,2", "x", "for a table with a header or text columns, use CsvReader"),
        ("1\0 \0-\0", "1\0", "the text is not UTF-8 or ASCII; convert it, or open a MAT-file with MatFile"),
    ] {
        let error = unwrap_text_error(str2num(text));
        assert_matches!(&error, MatrixTextError::InvalidNumber { line: 1, token, .. } if token == expected_token);
        assert_eq!(error.to_string(), format!("line 1: {expected_token:?} is not a number: {advice}"));
    }
}

#[test]
fn nested_matrices_cells_ranges_and_logicals_are_parsed() {
    for (text, expected) in [
        ("[[1;1] [1;0]]", dmatrix![1., 1.; 1., 0.]),
        ("P = {[2;2] [1;-2]};", dmatrix![2., 1.; 2., -2.]),
        ("[[1 2]' [3 4; 5 6], []; 7:9]", dmatrix![1., 3., 4.; 2., 5., 6.; 7., 8., 9.]),
        ("-2:1", dmatrix![-2., -1., 0., 1.]),
        ("x = (3 : -2 : 0)';", dmatrix![3.; 1.]),
        ("[1:0 5 1:0:3 0:2.5]", dmatrix![5., 0., 1., 2.]),
        ("0:0.1:0.3", dmatrix![0., 0.1, 0.3 - 0.1, 0.3]),
        ("t=1;", dmatrix![1.]),
        ("P =\n\n 1 2\n 3 4", dmatrix![1., 2.; 3., 4.]),
        ("[1d3 2.5D-1 true false]", dmatrix![1000., 0.25, 1., 0.]),
        ("#{\n7 8\n#}\n1 2", dmatrix![1., 2.]),
    ] {
        assert_eq!(str2num(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn operators_and_inconsistent_blocks_are_rejected() {
    for text in ["[1 2] * 3", "[[1 2]-1]", "{[1; 2] [3; 4]}'", "n=3\n1\n2", "t = 1 -2"] {
        assert_matches!(unwrap_text_error(str2num(text)), MatrixTextError::TrailingText { .. }, "{text}");
    }
    assert_matches!(
        unwrap_text_error(str2num("[[1; 2] 3]")),
        MatrixTextError::BlockHeightMismatch { line: 1, expected: 2, actual: 1, .. }
    );
    assert_matches!(str2num("1:1e15"), Err(Error::LimitExceeded { limit: 67_108_864, .. }));
    assert_matches!(str2num(&"[".repeat(100_000)), Err(Error::LimitExceeded { limit: 64, .. }));
    assert_matches!(
        unwrap_text_error(load_from_file("12:30 5\n12:45 6")),
        MatrixTextError::InvalidNumber { line: 1, token, .. } if token == "12:30"
    );
}

#[test]
fn random_text_never_panics() {
    let tokens = [
        "[", "]", "{", "}", "(", ")", "'", ":", ";", ",", " ", "\n", "\r", "1", "-2", "=", "...", "%{", "é",
        "\u{a0}",
    ];
    let indices = newp::rng(0).rand(7, 30_000).map(|value| (value * tokens.len() as f64) as usize);
    let texts =
        indices.column_iter().map(|column| column.iter().map(|&index| tokens[index]).collect::<String>());
    assert!(
        texts.filter_map(|text| str2num(&text).ok()).inspect(|matrix| assert!(!matrix.is_empty())).count()
            > 20
    );
}

#[test]
fn octave_types_are_expanded_or_named() {
    let load_variable = |description: &str| {
        load_from_file(format!("# Created by Octave\n# name: x\n# type: {description}\n\n"))
    };
    for (description, expected) in [
        ("double_range\n# base, limit, increment\n0 5 2", dmatrix![0., 2., 4.]),
        ("diagonal matrix\n# rows: 2\n# columns: 3\n4\n5", dmatrix![4., 0., 0.; 0., 5., 0.]),
        ("sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 2\n2 1 7\n1 2 5", dmatrix![0., 5.; 7., 0.]),
        ("int32 matrix\n# ndims: 2\n 2 2\n 1\n 2\n 3\n 4", dmatrix![1., 3.; 2., 4.]),
        ("global matrix\n# rows: 1\n# columns: 2\n 1 2", dmatrix![1., 2.]),
        ("bool\n1", dmatrix![1.]),
    ] {
        assert_eq!(load_variable(description).unwrap(), expected, "{description}");
    }
    for (description, expected) in [
        ("permutation matrix\n# size: 2\n# orient: c\n2\n1", "permutation matrix"),
        ("string\n# elements: 1\n# length: 2\n12", "string"),
        ("matrix\n# ndims: 3\n 1 1 2\n 1\n 2", "3-dimensional matrix"),
        ("cell\n# rows: 1\n# columns: 1\n# name: <cell-element>\n# type: scalar\n1", "cell"),
    ] {
        assert_matches!(
            unwrap_text_error(load_variable(description)),
            MatrixTextError::UnsupportedOctaveType { line: 3, name, .. } if name == expected
        );
    }
    for description in ["sparse matrix\n# nnz: 1\n# rows: 1\n# columns: 1\n2 1 7", "range\n1 2"] {
        assert_matches!(
            unwrap_text_error(load_variable(description)),
            MatrixTextError::OctaveHeaderMismatch { line: 3, .. }
        );
    }
}
