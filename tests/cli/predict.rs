//! `newp predict`.

use std::fs::File;

use newp::mat::{MatFile, MatWriter};
use newp::{Cascade, Dataset, Network, Perceptron, Table, str2num};

use crate::common::{Directory, PENGUINS, run_command};

/// More rows than a chunk has.
const LONG_ROW_COUNT: usize = 70_000;

fn load_iris() -> Dataset {
    Dataset::read_csv("examples/data/iris.csv", "species").unwrap()
}

#[test]
fn table_model_has_the_bits_of_the_library() {
    let output = Directory::new().run("predict penguins.mat penguins.csv");
    let table = Table::read_csv("examples/data/penguins.csv").unwrap();
    assert_eq!(output.get_header(), "prediction,p(Adelie),p(Chinstrap),p(Gentoo)");
    assert_eq!(output.parse_column(0), PENGUINS.predict(&table).unwrap());
    assert_eq!(output.parse_numbers(1), PENGUINS.probabilities(&table).unwrap().as_slice());
    assert_eq!(output.stderr, "");
}

#[test]
fn matlab_net_takes_the_columns_in_order() {
    let directory = Directory::new();
    let p = load_iris().p;
    let net = Network::load("examples/data/patternnet.mat").unwrap();
    let output = directory.run("predict patternnet.mat iris.csv --ignore species");
    assert_eq!(output.get_header(), "prediction,output 1,output 2,output 3");
    assert_eq!(output.parse_numbers(1), net.sim(&p).unwrap().as_slice());
    assert_eq!(
        output.parse_column(0),
        Vec::from_iter(net.classify(&p).unwrap().iter().map(|class| (class + 1).to_string()))
    );

    directory.write("bare.csv", directory.read("iris.csv").split_once('\n').unwrap().1);
    assert_eq!(directory.run("predict patternnet.mat bare.csv --ignore 5").stdout, output.stdout);
    assert_eq!(
        directory.run("predict patternnet.mat bare.csv --id 5 --classes a,b,c").parse_column(1)[149],
        "c"
    );
    directory.assert_error(
        "predict patternnet.mat iris.csv",
        "the net has 4 input(s), but the table has 5 column(s)",
    );
    directory.assert_error("predict patternnet.mat bare.csv", "--ignore or --id");
    directory.assert_error("predict patternnet.mat bare.csv --ignore 4,5", "each row must be one sample");
    directory
        .assert_error("predict patternnet.mat bare.csv --ignore 5 --classes a,b", "--classes has 2 name(s)");
}

#[test]
fn net_with_input_names_finds_its_columns() {
    let directory = Directory::new();
    let iris = load_iris();
    let mut net = Cascade::fit(&iris.p, &iris.labels).unwrap();
    net.input_names = iris.input_names;
    net.output.class_names = iris.class_names;
    net.save(directory.join("cascade.mat")).unwrap();
    let reverse_cells = |line: &str| Vec::from_iter(line.rsplit(',')).join(",") + "\n";
    directory.write("reversed.csv", String::from_iter(directory.read("iris.csv").lines().map(reverse_cells)));
    let output = directory.run("predict cascade.mat reversed.csv");
    assert_eq!(output.get_header(), "prediction,p(setosa),p(versicolor),p(virginica)");
    assert_eq!(output.parse_numbers(1), net.probabilities(&iris.p).unwrap().as_slice());

    directory.write("bare.csv", "17,5.1,3.5,1.4,0.2\n");
    assert_eq!(directory.run("predict cascade.mat bare.csv --id 1").parse_column(1), ["setosa"]);
    directory.write("other.csv", "a,b,c,d\n5.1,3.5,1.4,0.2\n");
    directory.assert_error("predict cascade.mat other.csv", "there is no column `sepal length`");
}

#[test]
fn workspace_provides_nets_and_samples() {
    let directory = Directory::new();
    let p = str2num("[0 0 1 1; 0 1 0 1]").unwrap();
    let gate = Perceptron::from_weights(&str2num("[1 1]").unwrap(), &str2num("-2").unwrap()).unwrap();
    let pair =
        Perceptron::from_weights(&str2num("[1 0; 0 1]").unwrap(), &str2num("[-1; -1]").unwrap()).unwrap();
    let writer = MatWriter::new().perceptron("gate", &gate).unwrap().perceptron("pair", &pair).unwrap();
    writer
        .matrix("P", &p)
        .unwrap()
        .matrix("X", &p.transpose())
        .unwrap()
        .save(directory.join("lab.mat"))
        .unwrap();

    directory.assert_error("predict lab.mat lab.mat", "select one with --net, from: gate, pair");
    assert_eq!(
        directory.run("predict lab.mat lab.mat --net gate").stdout,
        "prediction,output 1\n0,0\n0,0\n0,0\n1,1\n"
    );
    assert_eq!(
        directory.run("predict lab.mat lab.mat --net pair --samples X").stdout,
        "output 1,output 2\n0,0\n0,1\n1,0\n1,1\n"
    );
    directory.assert_error("predict lab.mat lab.mat --net gate --samples Q", "--samples: `Q` does not exist");
    directory.assert_error("predict lab.mat lab.mat --net gate --header no", "do not apply to a .mat file");
}

#[test]
fn selecting_the_net_of_a_table_model_keeps_its_encoders() {
    let directory = Directory::new();
    let expected = directory.run("predict penguins.mat penguins.csv").stdout;
    assert_eq!(directory.run("predict penguins.mat penguins.csv --net net").stdout, expected);
}

#[test]
fn missing_input_is_an_error_unless_the_net_has_fixunknowns() {
    let directory = Directory::new();
    directory.save_linear_net(2);
    directory.write("missing.csv", "x,y\n1,2\n3,\n");
    directory.assert_error("predict sum.mat missing.csv", "line 3, column 2 (y): the value is missing");
    directory.write("blank.csv", "x,y\n1,2\n,\n3,4\n");
    let output = directory.run("predict sum.mat blank.csv --classes a,b");
    assert_eq!(output.stdout, "prediction,output 1\nb,3\n,\nb,7\n");
    assert_eq!(output.stderr, "note: the net has no input names, so it took these columns in order: x, y\n");
    directory.write("huge.csv", "x,y\n1,2\n1e308,1e308\n");
    directory.assert_error("predict sum.mat huge.csv", "line 3: arithmetic overflow");

    directory.write("unknown.csv", "3,,1,2,1,2,1,2,1\n");
    let net = MatFile::open("tests/fixtures/feedforward.mat").unwrap().network("valid.ports.net").unwrap();
    let expected = net.sim(&str2num("[3; NaN; 1; 2; 1; 2; 1; 2; 1]").unwrap()).unwrap();
    let actual = directory.run("predict feedforward.mat unknown.csv --net valid.ports.net").parse_numbers(0);
    assert_eq!(format!("{actual:?}"), format!("{:?}", expected.as_slice()));
}

#[test]
fn ids_and_classes_stay_text() {
    let directory = Directory::new();
    directory.save_linear_net(1);
    let ids = [
        "007",
        "1.50",
        "12345678901234567890",
        "NA",
        "",
        "a,\"b\"\nc",
        "-5",
        "=1+1",
        "@SUM(A1)",
        "\t+A1",
        "-A1",
    ];
    let rows = ids.map(|id| format!("\"{}\",1\n", id.replace('"', "\"\"")));
    directory.write("ids.csv", format!("=id,x\n{}", rows.concat()));

    let output = directory.run("predict sum.mat ids.csv --id =id --classes no,=yes");
    assert_eq!(output.get_header(), "'=id,prediction,output 1");
    assert_eq!(output.parse_column(0), [&ids[..7], &["'=1+1", "'@SUM(A1)", "'\t+A1", "'-A1"]].concat());
    assert_eq!(output.parse_column(1), ["'=yes"; 11]);
    assert_eq!(directory.run("predict sum.mat ids.csv --id 1 --no-escape").parse_column(0), ids);
}

#[test]
fn unnamed_row_labels_can_be_ids() {
    let directory = Directory::new();
    directory.save_linear_net(2);
    directory.write("cars.csv", ",x,y\nMazda,1,2\nFiat,3,4\n");
    assert_eq!(directory.run("predict sum.mat cars.csv").stdout, "output 1\n3\n7\n");
    assert_eq!(
        directory.run("predict sum.mat cars.csv --id 1").stdout,
        "column 1,output 1\nMazda,3\nFiat,7\n"
    );
}

#[test]
fn id_that_shifts_unnamed_inputs_is_an_error() {
    let directory = Directory::new();
    directory.write("bare.csv", directory.read("iris.csv").split_once('\n').unwrap().1);
    directory.run("fit bare.csv --label 5 --output bare.mat");
    directory.write("shifted.csv", "17,5.1,3.5,1.4,0.2\n");
    directory.assert_error("predict bare.mat shifted.csv --id 1", "`column 1` is an input of the model");
}

#[test]
fn empty_table_gives_only_the_header() {
    let directory = Directory::new();
    directory.write("header.csv", directory.read("penguins.csv").lines().next().unwrap());
    assert_eq!(
        directory.run("predict penguins.mat header.csv --id sex").stdout,
        "sex,prediction,p(Adelie),p(Chinstrap),p(Gentoo)\n"
    );
    directory.write("other.csv", "a,b,c,d\n");
    assert_eq!(directory.run("predict patternnet.mat other.csv").stdout.lines().count(), 1);
    directory.assert_error("predict penguins.mat other.csv", "there is no column `island`");
    directory.write("empty.csv", "");
    directory.assert_error("predict penguins.mat empty.csv", "empty.csv: the table is empty");
}

#[test]
fn long_input_has_one_line_for_each_row_and_one_warning() {
    let directory = Directory::new();
    let text = directory.read("penguins.csv").replace("Torgersen", "Atlantis") + ",,,,,,\n";
    let (header, rows) = text.split_once('\n').unwrap();
    directory.write("short.csv", &text);
    directory.write("long.csv", format!("{header}\n{}", rows.repeat(200)));

    let short = directory.run("predict penguins.mat short.csv").stdout;
    assert_eq!(short.lines().count(), 1 + 345);
    let long = run_command(
        directory
            .create_command("predict penguins.mat -")
            .stdin(File::open(directory.join("long.csv")).unwrap()),
    );
    let (header, rows) = short.split_once('\n').unwrap();
    assert!(long.stdout == format!("{header}\n{}", rows.repeat(200)));
    assert_eq!(
        long.stderr,
        "warning: column \"island\" has an unseen category in 10400 row(s), such as \"Atlantis\"\n"
    );
}

#[test]
fn decimal_mark_carries_across_chunks() {
    let directory = Directory::new();
    directory.save_linear_net(2);
    directory.write("early.tsv", format!("x\ty\n0,5\t0\n{}", "1,250\t0\n".repeat(LONG_ROW_COUNT)));
    assert_eq!(directory.run("predict sum.mat early.tsv").parse_numbers(0)[1..], [1.25; LONG_ROW_COUNT]);

    // The last row shows that the earlier points were thousands separators.
    directory.write("late.tsv", format!("x\ty\n{}0,5\t0\n", "1.250\t0\n".repeat(LONG_ROW_COUNT)));
    directory.assert_error("predict sum.mat late.tsv", "--decimal-comma");
    assert_eq!(directory.run("predict sum.mat late.tsv --decimal-comma yes").parse_numbers(0)[0], 1250.0);
}

#[test]
fn date_order_carries_across_chunks() {
    let directory = Directory::new();
    let format_row = |day: usize| format!("2024-{:02}-{:02},{}\n", 1 + day / 25, 1 + day % 25, day < 150);
    directory.write("days.csv", format!("day,early\n{}", String::from_iter((0..300).map(format_row))));
    directory.run("fit days.csv --label early --output days.mat");
    let rows = "11/02/2024,a\n".repeat(LONG_ROW_COUNT);
    directory.write("new.csv", format!("day,note\n25/12/2024,a\n{rows}"));
    assert_eq!(directory.run("predict days.mat new.csv").parse_column(0)[1..], ["true"; LONG_ROW_COUNT]);
    directory.write("mixed.csv", format!("day,note\n25/12/2024,a\n{rows}12/25/2024,a\n"));
    directory.assert_error("predict days.mat mixed.csv", "line 70003");
}

#[test]
fn single_sign_character_is_not_escaped() {
    let directory = Directory::new();
    directory.save_linear_net(1);
    directory.write("signs.csv", "x\n-1\n1\n");
    assert_eq!(directory.run("predict sum.mat signs.csv --classes -,+").parse_column(0), ["-", "+"]);
    assert_eq!(
        directory.run("predict sum.mat signs.csv --classes -A1,+A1").parse_column(0),
        ["'-A1", "'+A1"]
    );
}

#[test]
fn blank_column_between_inputs_is_an_error_unless_it_is_ignored() {
    let directory = Directory::new();
    directory.save_linear_net(2);
    directory.write("blank.csv", "1,,0\n2,,1\n");
    directory
        .assert_error("predict sum.mat blank.csv", "`column 2` has no values, but is between the inputs");
    assert_eq!(directory.run("predict sum.mat blank.csv --ignore 2").parse_numbers(0), [1.0, 3.0]);
    directory.write("trailing.csv", "1,0,\n2,1,\n");
    assert_eq!(directory.run("predict sum.mat trailing.csv").parse_numbers(0), [1.0, 3.0]);

    let rows = (0..40).map(|x| format!("{x},,{},{}\n", x % 3, u8::from(x < 20)));
    directory.write("labeled.csv", String::from_iter(rows));
    let report = directory.run_json("fit labeled.csv --label 4 --numeric --holdout 0.25 --ignore 2");
    assert_eq!(report["samples"], 10);
}

#[test]
fn only_named_input_can_be_an_id() {
    let directory = Directory::new();
    directory.run("fit iris.csv --label species --numeric --ignore 2,3,4 --output iris.mat");
    directory.write("lengths.csv", "sepal length\n4.5\n");
    let output = directory.run("predict iris.mat lengths.csv --id 1");
    assert_eq!([output.parse_column(0), output.parse_column(1)], [["4.5"], ["setosa"]]);
}
