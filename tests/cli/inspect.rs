//! `newp inspect`.

use crate::common::{Directory, PENGUINS};

#[test]
fn model_is_printed_under_any_file_name() {
    let directory = Directory::new();
    std::fs::rename(directory.join("penguins.mat"), directory.join("model")).unwrap();
    assert_eq!(directory.run("inspect model").stdout, format!("{}\n", *PENGUINS));
    assert!(directory.run("inspect patternnet.mat").stdout.contains("4 input(s), 2 layer(s), 3 output(s)"));
}

#[test]
fn workspace_lists_variables_and_nets() {
    let directory = Directory::new();
    assert!(
        directory
            .run("inspect workspace.mat")
            .stdout
            .contains("\n  as_i2: 2 × 3, a real two-dimensional matrix\n")
    );
    let text = directory.run("inspect feedforward.mat").stdout;
    assert!(text.contains("\nvalid.ports.net: Network \"Three ports\""), "{text}");
    assert!(text.contains("\ninvalid.cyclic: cannot load"), "{text}");
    assert!(
        directory
            .run("inspect feedforward.mat --net valid.ports.net")
            .stdout
            .starts_with("Network \"Three ports\"")
    );
}

#[test]
fn table_lists_the_kind_of_each_column() {
    let directory = Directory::new();
    let text = directory.run("inspect penguins.csv").stdout;
    assert!(text.starts_with("344 rows, 7 columns\n  species: categories"), "{text}");
    assert!(text.contains("body_mass_g: numbers"), "{text}");
    assert!(directory.run("inspect fruit.xlsx").stdout.contains(": numbers"));
    directory.write("dates.csv", "day,x\n01/02/2024,1\n03/04/2024,2\n");
    assert!(directory.run("inspect dates.csv").stdout.contains("--date-format"));
}
