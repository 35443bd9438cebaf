//! `newp evaluate`.

use newp::mat::MatWriter;
use newp::nalgebra::DMatrix;
use newp::{Perceptron, Table};
use serde_json::json;

use crate::common::{Directory, PENGUINS};

#[test]
fn table_model_reports_the_metrics_of_the_library() {
    let directory = Directory::new();
    let expected = PENGUINS.compute_metrics(&Table::read_csv("examples/data/penguins.csv").unwrap()).unwrap();
    let output = directory.run("evaluate penguins.mat penguins.csv --plot-confusion a.svg --plot-roc b.svg");
    assert!(output.stdout.starts_with(&expected.to_string()));
    assert_eq!(directory.read("a.svg"), newp::plot::plotconfusion(expected.confusion()).to_svg().unwrap());
    assert_eq!(directory.read("b.svg"), newp::plot::plotroc(&expected).to_svg().unwrap());

    directory.write("renamed.csv", directory.read("penguins.csv").replacen("species", "truth", 1));
    let report = directory.run_json("evaluate penguins.mat renamed.csv --label truth");
    assert!((report["log_loss"].as_f64().unwrap() - expected.log_loss()).abs() < 1e-15);
    assert_eq!(report["classes"][1]["name"], "Chinstrap");
    directory.assert_error("evaluate penguins.mat renamed.csv", "--label: there is no column `species`");
}

#[test]
fn json_has_each_metric() {
    let directory = Directory::new();
    directory.save_linear_net(1);
    directory.write("signs.csv", "x,sign\n-1,low\n1,low\n2,low\n3,high\n");
    let expected = json!({
        "samples": 4,
        "accuracy": 0.5,
        "baseline_accuracy": 0.75,
        "balanced_accuracy": 2.0 / 3.0,
        "macro_f1": 0.5,
        "log_loss": null,
        "macro_roc_auc": null,
        "classes": [
            { "name": "low", "samples": 3, "precision": 1.0, "recall": 1.0 / 3.0, "f1": 0.5, "roc_auc": null, "average_precision": null },
            { "name": "high", "samples": 1, "precision": 1.0 / 3.0, "recall": 1.0, "f1": 0.5, "roc_auc": null, "average_precision": null },
        ],
        "confusion": [[1, 2], [0, 1]],
    });
    assert_eq!(directory.run_json("evaluate sum.mat signs.csv --label sign --classes low,high"), expected);
    directory.assert_error(
        "evaluate sum.mat signs.csv --label sign --classes low,high --plot-roc a.svg",
        "--plot-roc",
    );
}

#[test]
fn matlab_classes_count_from_one_unless_they_are_named() {
    let directory = Directory::new();
    let expected = directory
        .run_json("evaluate patternnet.mat iris.csv --label 5 --classes setosa,versicolor,virginica");
    assert!(expected["accuracy"].as_f64() > Some(0.95) && expected["log_loss"].is_f64());
    let write_labels = |header: &str, [first, second, third]: [&str; 3]| {
        let text = directory.read("iris.csv").replace("species", header);
        directory.write(
            "labels.csv",
            text.replace("setosa", first).replace("versicolor", second).replace("virginica", third),
        );
    };
    write_labels("y", ["1", "2", "3"]);
    assert_eq!(
        directory.run_json("evaluate patternnet.mat labels.csv --label y")["confusion"],
        expected["confusion"]
    );
    write_labels("a,b,c", ["1,0,0", "0,1,0", "0,0,1"]);
    assert_eq!(
        directory.run_json("evaluate patternnet.mat labels.csv --label a,b,c")["confusion"],
        expected["confusion"]
    );
    write_labels("y", ["0", "1", "2"]);
    directory.assert_error("evaluate patternnet.mat labels.csv --label y", "--classes");
    directory.assert_error("evaluate patternnet.mat labels.csv", "--label is required");
}

#[test]
fn targets_give_the_errors_of_the_outputs() {
    let directory = Directory::new();
    directory.save_linear_net(2);
    directory.write("sums.csv", "x,t,y\n1,4,2\n2,1,2\n");
    assert_eq!(
        directory.run_json("evaluate sum.mat sums.csv --targets t"),
        json!({ "samples": 2, "mse": 5.0, "mae": 2.0 })
    );
    directory.assert_error("evaluate sum.mat sums.csv", "--targets");
    directory.assert_error("evaluate sum.mat sums.csv --targets t,y", "requires 1 target");
    directory.write("missing.csv", "x,t,y\n1,4,2\n2,,2\n");
    directory.assert_error("evaluate sum.mat missing.csv --targets t", "line 3, column 2 (t)");
    directory.assert_error("evaluate penguins.mat penguins.csv --targets sex", "use --label");
}

#[test]
fn classes_of_one_output_are_the_limits_of_its_saved_range() {
    let directory = Directory::new();
    directory.write("labels.csv", "x,y\n-1,3\n1,5\n");
    let report = directory.run_json("evaluate feedforward.mat labels.csv --net valid.fitting.net --label y");
    assert_eq!([&report["classes"][0]["name"], &report["classes"][1]["name"]], ["3", "5"]);
}

#[test]
fn input_count_selects_the_orientation_of_a_workspace() {
    let directory = Directory::new();
    let biases = DMatrix::from_element(3, 1, -0.5);
    let net = Perceptron::from_weights(&DMatrix::<f64>::identity(3, 3), &biases).unwrap();
    net.save(directory.join("identity.mat")).unwrap();
    let rows = DMatrix::from_fn(100, 3, |row, column| f64::from(row % 3 == column));
    let writer = MatWriter::new().matrix("P", &rows).unwrap().matrix("T", &rows).unwrap();
    writer.matrix("X", &rows.transpose()).unwrap().save(directory.join("data.mat")).unwrap();
    for samples in ["P", "X"] {
        let command = format!("evaluate identity.mat data.mat --samples {samples}");
        assert_eq!(directory.run_json(&format!("{command} --label T"))["samples"], 100);
        assert_eq!(
            directory.run_json(&format!("{command} --targets T")),
            json!({ "samples": 100, "mse": 0.0, "mae": 0.0 })
        );
    }
}
