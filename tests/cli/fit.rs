//! `newp fit`.

use newp::mat::MatWriter;
use newp::nalgebra::DMatrix;
use newp::{Cascade, Dataset, Fit, Kind, Table, TableClassifier, ind2vec};

use crate::common::Directory;

fn load_penguins() -> Table {
    Table::read_csv("examples/data/penguins.csv").unwrap()
}

#[test]
fn saved_model_equals_that_of_the_library() {
    let directory = Directory::new();
    let options = "--seed 3 --balanced --hidden 64 --drop-missing sex --ignore island --categories 5";
    let output = directory.run(&format!("fit penguins.csv --label species --output new.mat {options}"));
    let table = load_penguins().drop_missing("sex").unwrap().with_kind("island", Kind::Ignored).unwrap();
    let table = table.with_kind("flipper_length_mm", Kind::Categories).unwrap();
    let expected = Fit::new().seed(3).balanced().hidden(64).table(&table, "species").unwrap();
    assert!(TableClassifier::load(directory.join("new.mat")).unwrap() == expected);
    assert_eq!(output.stdout, format!("fitted to 333 rows\n{expected}\n"));
}

#[test]
fn folds_give_the_metrics_of_cross_validation() {
    let report = Directory::new().run_json("fit penguins.csv --label species --folds 3");
    let expected = Fit::new().cross_validate(&load_penguins(), "species", 3).unwrap();
    assert_eq!(report["samples"], 344);
    assert!((report["log_loss"].as_f64().unwrap() - expected.log_loss()).abs() < 1e-15);
}

#[test]
fn holdout_evaluates_the_saved_model_on_other_rows() {
    let directory = Directory::new();
    let report =
        directory.run_json("fit penguins.csv --label species --holdout 0.25 -o new.mat --importance");
    let (train, test) = load_penguins().split("species", 0.25, 0).unwrap();
    let expected = TableClassifier::fit(&train, "species").unwrap();
    assert!(TableClassifier::load(directory.join("new.mat")).unwrap() == expected);
    assert_eq!(report["samples"], test.rows());
    assert_eq!(report["importance"][0]["column"], expected.importance(&test).unwrap()[0].0);
}

#[test]
fn numeric_net_takes_raw_values() {
    let directory = Directory::new();
    directory.run("fit iris.csv --label species --numeric --ignore 1 --output iris.mat");
    let iris = newp::CsvReader::new().label("species").ignore(0).read("examples/data/iris.csv").unwrap();
    let mut expected = Cascade::fit(&iris.p, &iris.labels).unwrap();
    expected.input_names = iris.input_names;
    expected.output.class_names = iris.class_names;
    assert!(Cascade::load(directory.join("iris.mat")).unwrap() == expected);
    directory.assert_error("fit penguins.csv --label species --numeric -o new.mat", "column 2 (island)");
    directory
        .assert_error("fit penguins.csv --label 1 --numeric --ignore 2,7 -o new.mat", "line 5, column 3");
}

#[test]
fn workspace_may_have_any_orientation_and_one_hot_targets() {
    let directory = Directory::new();
    let iris = Dataset::read_csv("examples/data/iris.csv", "species").unwrap();
    let t = ind2vec(&iris.labels, 3).unwrap();
    let y = DMatrix::from_iterator(150, 1, iris.labels.iter().map(|&label| label as f64 + 1.0));
    let variables = [
        ("P", iris.p.clone()),
        ("X", iris.p.transpose()),
        ("Y", t.transpose()),
        ("T", t),
        ("y", y),
        ("z", DMatrix::zeros(1, 7)),
    ];
    let writer =
        variables.iter().try_fold(MatWriter::new(), |writer, (name, value)| writer.matrix(name, value));
    writer.unwrap().save(directory.join("data.mat")).unwrap();

    let outputs =
        ["--seed 0", "--samples X --label Y", "--samples X --label y", "--label y"].map(|options| {
            directory.run(&format!("fit data.mat --output new.mat {options}"));
            assert!(directory.run_json("evaluate new.mat data.mat")["accuracy"].as_f64() > Some(0.95));
            directory.run("predict new.mat data.mat")
        });
    assert_eq!(outputs[0].get_header(), "prediction,p(1),p(2),p(3)");
    assert!(outputs.iter().all(|output| output.stdout == outputs[0].stdout));
    directory.assert_error(
        "fit data.mat --output new.mat --label z",
        "the samples are 4 × 150 and the targets are 1 × 7",
    );
}

#[test]
fn one_hot_columns_are_one_label() {
    let directory = Directory::new();
    let rows = String::from_iter(
        (0..60).map(|x| format!("{},{},{}\n", u8::from(x < 30), f64::from(x) / 7.0, u8::from(x >= 30))),
    );
    directory.write("pets.csv", format!("cat,x,dog\n{rows}"));
    directory.run("fit pets.csv --label cat,dog --output pets.mat");
    assert_eq!(TableClassifier::load(directory.join("pets.mat")).unwrap().columns(), [("x", Kind::Numbers)]);
    assert_eq!(directory.run("predict pets.mat pets.csv").parse_column(0)[59], "dog");
    assert!(directory.run_json("evaluate pets.mat pets.csv")["accuracy"].as_f64() > Some(0.9));
    directory.write("both.csv", format!("cat,x,dog\n{rows}1,0.5,1\n"));
    directory
        .assert_error("fit both.csv --label cat,dog --output pets.mat", "line 62, column 3 (dog): one-hot");
}

#[test]
fn label_of_a_workspace_is_not_a_header() {
    let directory = Directory::new();
    let iris = Dataset::read_csv("examples/data/iris.csv", "species").unwrap();
    let writer = MatWriter::new().matrix("P", &iris.p).unwrap();
    writer.matrix("T", &ind2vec(&iris.labels, 3).unwrap()).unwrap().save(directory.join("data.mat")).unwrap();

    directory.run("fit iris.csv --label species --numeric --output named.mat");
    assert_eq!(
        directory.run_json("evaluate named.mat data.mat"),
        directory.run_json("evaluate named.mat iris.csv --label species")
    );
    directory.run("fit data.mat --numeric --output unnamed.mat");
    assert_eq!(
        directory.run("predict unnamed.mat iris.csv --ignore species").stdout,
        directory.run("predict unnamed.mat data.mat").stdout
    );
}

#[test]
fn threshold_is_saved_with_the_model() {
    let directory = Directory::new();
    directory.run("fit penguins.csv --label species --threshold Chinstrap=0.01 -o new.mat");
    let mut expected = TableClassifier::fit(&load_penguins(), "species").unwrap();
    expected.set_threshold("Chinstrap", 0.01).unwrap();
    assert!(TableClassifier::load(directory.join("new.mat")).unwrap() == expected);
    directory
        .assert_error("fit penguins.csv --label species --threshold Emperor=0.5 -o other.mat", "--threshold");
    assert!(!directory.join("other.mat").exists());
}
