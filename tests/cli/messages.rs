//! Errors name flags.

use crate::common::Directory;

/// Returns a table with the header `x,y`, 60 rows whose `x` is `format_cell(row)`, and then `last_rows`.
fn create_table(format_cell: impl Fn(usize) -> String, last_rows: &str) -> Vec<u8> {
    let rows = (0..60).map(|row| format!("{},{}\n", format_cell(row), if row < 30 { "no" } else { "yes" }));
    format!("x,y\n{}{last_rows}", String::from_iter(rows)).into()
}

/// Adds the column `z`, because a table's only input is never an identifier.
fn add_input(table: Vec<u8>) -> Vec<u8> {
    let text = String::from_utf8(table).unwrap();
    text.replace("y\n", "y,z\n").replace("no\n", "no,1\n").replace("yes\n", "yes,2\n").into()
}

#[test]
fn ambiguous_table_names_the_flag_that_resolves_it() {
    let append_rows = |rows| create_table(|row| format!("{}.5", row % 17), rows);
    let arff = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n1,a,{2}\n2,b\n";
    let cases = [
        ([&append_rows("")[..], b"1,s\xed\n"].concat(), "--encoding windows-1252"),
        (append_rows("1,\"no\n"), "--quotes no"),
        (append_rows("# 1,no\n"), "--comments yes"),
        (append_rows("-,no\n"), "--missing-values -"),
        (append_rows("1,\n"), "--drop-missing y"),
        (append_rows("1,Yes\n"), "--classes no,yes,Yes"),
        (append_rows("1,#DIV/0!\n"), "--drop-missing y --missing-values #DIV/0!"),
        (append_rows("\"1,5\",no\n"), "--categories x"),
        (create_table(|row| format!("${}", row % 17), "€5,no\n"), "--categories x"),
        (create_table(|row| format!("\"{},250\"", 1 + row % 17), ""), "--decimal-comma no"),
        (create_table(|row| format!("0{}/0{}/2024", 1 + row % 9, 1 + row % 7), ""), "--date-format %d/%m/%Y"),
        (create_table(|row| format!("2024-01-{:02}", 1 + row % 28), "14:30,no\n"), "--categories x"),
        (add_input(create_table(|row| format!("{} (estimated)", 1000 + 37 * row), "")), "--text x"),
        (add_input(create_table(|row| row.to_string(), "")), "--numbers x"),
        (arff.into(), "--ignore-weights"),
    ];
    let directory = Directory::new();
    for (table, options) in cases {
        directory.write("table.csv", table);
        let arguments = "fit table.csv --label y --hidden 8 --output new.mat";
        let flag = options.split(' ').rfind(|word| word.starts_with("--")).unwrap();
        directory.assert_error(arguments, flag);
        directory.run(&format!("{arguments} {options}"));
    }
}

#[test]
fn invalid_argument_names_its_flag() {
    let directory = Directory::new();
    for (options, expected) in [
        ("--folds 1", "--folds is 1"),
        ("--holdout 1", "--holdout"),
        ("--holdout 0.0001", "--holdout"),
        ("--hidden 0", "--hidden"),
        ("--json", "--folds"),
        ("--folds 3 --importance", "--importance"),
        ("--encoding klingon", "--encoding is \"klingon\""),
        ("--separator \"", "--separator is"),
        ("--date-format day", "--date-format is \"day\""),
        ("--ignore absent", "--ignore: there is no column `absent`"),
        ("--dates 9", "--dates: there is no column `9`"),
        ("--classes a,b", "--classes"),
        ("--samples P", "--samples"),
    ] {
        directory.assert_error(&format!("fit iris.csv --label species --output new.mat {options}"), expected);
    }
    assert!(!directory.join("new.mat").exists());
}

#[test]
fn wrong_file_is_named() {
    let directory = Directory::new();
    directory.assert_error("predict absent.mat iris.csv", "absent.mat: ");
    directory.assert_error(
        "predict iris.csv penguins.mat",
        "iris.csv: the model must be a MAT-file, and MODEL comes before TABLE",
    );
    directory.assert_error("predict workspace.mat iris.csv", "workspace.mat: the file contains no net");
    directory.write("binary.csv", [0, 1, 2]);
    directory.assert_error("inspect binary.csv", "binary.csv: this is not a text file: save the table");
    directory.write("numbers.csv", "0,1,2\n5,3,9\n4,8,1\n");
    directory.assert_error("inspect numbers.csv", "--header yes");
}
