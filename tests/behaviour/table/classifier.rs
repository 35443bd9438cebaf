//! `TableClassifier`: fitting, prediction and importance.

use newp::{CellError, Error, Kind, Table, TableClassifier, TableError};

use super::{PENGUINS, fit_model, make_table, read_table};

#[test]
fn variants_of_a_file_give_the_same_model() {
    let model = fit_model(&read_table(PENGUINS), "species").unwrap();
    let variants = [
        PENGUINS.replace(',', ";").replace('.', ","),
        PENGUINS.replace(',', "\t").replace('\n', "\r\n"),
        PENGUINS.replace(",\n", ",NA\n").replace(",,,,", ",?,NaN,n/a,"),
        PENGUINS.replace("MALE", "male ").replacen("Biscoe", " BISCOE.", 20),
        format!("Palmer penguins,,,,,,\n\n{PENGUINS}# the end\n"),
    ];
    for text in variants {
        assert!(fit_model(&read_table(&text), "species").unwrap() == model, "{}", &text[..200]);
    }
}

#[test]
fn missing_value_is_an_input() {
    assert_eq!(read_table("x,z\n#N/A,2\n1,2\n5,1").numbers("x").unwrap(), [None, Some(1.0), Some(5.0)]);
    for filled in ["7", "red"] {
        let table = make_table("x", |row| ["", filled][row % 2].to_owned());
        let model = fit_model(&table, "y").unwrap();
        assert_eq!(
            [model.predict_row([("x", "NA")]).unwrap(), model.predict_row([("x", filled)]).unwrap()],
            ["a", "b"]
        );
    }
}

#[test]
fn prediction_matches_columns_by_name_and_uses_the_training_kinds() {
    let model = fit_model(&read_table(PENGUINS), "species").unwrap();
    let names = "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex";
    let usual = read_table(&format!("{names}\nDream,50,19,195,3700,MALE"));
    let other = read_table(
        "SEX;extra;body_mass_g;flipper_length_mm;bill_depth_mm;bill_length_mm;island\nmale;x;3700;195;19,0;50;dream",
    );
    assert_eq!(model.probabilities(&usual).unwrap(), model.probabilities(&other).unwrap());
    assert_eq!(model.predict(&usual).unwrap(), ["Chinstrap"]);
    assert_eq!(
        model.predict(&read_table(&format!("{names}\nAtlantis,50,15,225,5500,7"))).unwrap(),
        ["Gentoo"]
    );

    assert_table_error!(model.predict(&read_table("island,sex\nDream,MALE")), TableError::ColumnNotFound { ref name, ref available, .. } if name == "bill_length_mm" && available.contains(&"sex".to_owned()));
    assert_cell_error!(model.predict(&read_table(&format!("{names}\nDream,long,19,195,3700,MALE"))), 2, 2, CellError::InvalidNumber(ref value) if value == "long");
    let whole_row = names.split(',').zip(["Dream", "50", "19", "195", "3700", "MALE"]);
    assert_eq!(model.predict_row(whole_row.chain([("remark", "none")])).unwrap(), "Chinstrap");

    let unseen = read_table(&format!(
        "species,{names}\nEmperor,Dream,50,19,195,3700,MALE\nCHINSTRAP,Dream,50,19,195,3700,MALE"
    ));
    let confusion = model.evaluate(&unseen).unwrap();
    assert_eq!((confusion.accuracy(), confusion.names()[3].as_str()), (0.5, "Emperor"));
    assert!(model.importance(&read_table(PENGUINS)).unwrap()[0].0.starts_with("bill_length"));
}

#[test]
fn text_is_encoded_as_unigrams_and_bigrams_in_any_script() {
    let sentences = [["man bites dog today", "dog bites man today"], ["今天天气很好", "今天股票大跌"]];
    for (pair, probe) in sentences.into_iter().zip(["A DOG bites", "股票"]) {
        let table = make_table("note", |row| format!("{} {row}", pair[row % 2]));
        let model = TableClassifier::fit(&table, "y").unwrap();
        assert!(model.perceptron().is_some());
        assert_eq!(
            [model.predict_row([("note", pair[0])]).unwrap(), model.predict_row([("note", probe)]).unwrap()],
            ["a", "b"]
        );
    }
}

#[test]
fn single_column_of_sentences_is_not_split() {
    for sentences in [&["my card; it is lost"][..], &["where is it", "who is he", "it is 2"]] {
        let table = read_table(&format!("note\n{}", sentences.join("\n")));
        assert_eq!(table, Table::new().with_text("note", sentences).unwrap());
    }
}

#[test]
fn nonlinear_table_gets_a_cascade() {
    let table = make_table("u", |row| ["p", "q", "q", "p"][row % 4].to_owned());
    let table = table.with_text("v", (0..200).map(|row| ["p", "p", "q", "q"][row % 4])).unwrap();
    assert_eq!(fit_model(&table, "y").unwrap().evaluate(&table).unwrap().accuracy(), 1.0);
}

#[test]
fn invalid_training_tables_are_rejected() {
    let penguins = read_table(PENGUINS);
    assert_table_error!(fit_model(&penguins, "kind"), TableError::ColumnNotFound { ref name, ref available, .. } if name == "kind" && available.contains(&"species".to_owned()));
    assert_cell_error!(fit_model(&penguins, "sex"), 5, 7, CellError::MissingLabels { count: 11, .. });
    assert_table_error!(fit_model(&penguins.select(&[0, 1]).unwrap(), "species"), TableError::OneClass { ref class, .. } if class == "Adelie");
    std::assert_matches!(
        fit_model(&make_table("n", |row| row.to_string()), "n"),
        Err(Error::TooManyClasses { class_count: 200, .. })
    );
    assert_table_error!(fit_model(&make_table("n", |_| "1".to_owned()), "y"), TableError::NoInputs { ref ignored, .. } if *ignored == [("n".to_owned(), "it is constant".to_owned())]);
    std::assert_matches!(
        penguins.split("species", 1.0, 0),
        Err(Error::InvalidValue { name: "held_out", value: 1.0, .. })
    );
    assert_table_error!(penguins.clone().with_text("sex", ["x"]), TableError::DuplicateColumn { ref name, .. } if name == "sex");
    std::assert_matches!(
        penguins.with_text("new", ["x"]),
        Err(Error::LengthMismatch { expected: 344, actual: 1, .. })
    );
}

#[test]
fn emoji_and_emoticons_are_tokens() {
    for pair in [["😀", "😡"], [":)", ":("], [":-D", "</3"], ["❤️", "👎🏽"]] {
        let make_note = |row: usize| {
            format!("{} walk number {}{}", ["long", "wet", "calm"][row % 3], row / 2, pair[row % 2])
        };
        let model = fit_model(&make_table("note", make_note), "y").unwrap();
        assert_eq!(model.columns(), [("note", Kind::Text)]);
        assert_eq!(
            pair.map(|token| model.predict_row([("note", format!("walk {token}"))]).unwrap()),
            ["a", "b"]
        );
    }
}

#[test]
fn exact_name_matches_first_and_no_column_is_used_twice() {
    let table =
        make_table("t", |row| (row % 2).to_string()).with_numbers("T", (0..200).map(|row| row % 7)).unwrap();
    let model = fit_model(&table, "y").unwrap();
    assert_table_error!(model.predict(&read_table("t\n1")), TableError::ColumnNotFound { ref name, .. } if name == "T");
    assert_eq!(model.predict(&read_table("T,t\n0,1\n1,0")).unwrap(), ["b", "a"]);
    // `T` alone leaves `t` missing, whatever its own value.
    assert_eq!(model.predict_row([("T", "0")]).unwrap(), model.predict_row([("T", "1")]).unwrap());
    assert_table_error!(model.predict(&read_table("t,T,t\n0,1,2")), TableError::DuplicateColumn { ref name, .. } if name == "t");
}

#[test]
fn every_row_gets_a_prediction_and_blank_rows_are_not_trained_on() {
    let model = fit_model(&read_table(PENGUINS), "species").unwrap();
    let rows = "island,bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g,sex\n,,,,,\nDream,50,19,195,3700,MALE\nNA,,,,,\n\n,,,,,\n";
    assert_eq!(model.predict(&read_table(rows)).unwrap().len(), 4);
    let padded = read_table(&format!("{PENGUINS},,,,,,\n,,,,,,\n"));
    assert!(fit_model(&padded, "species").unwrap() == model);
    assert_eq!(model.evaluate(&padded).unwrap().counts().sum(), 344);
    assert_eq!(
        padded.split("species", 0.5, 0).unwrap(),
        read_table(PENGUINS).split("species", 0.5, 0).unwrap()
    );
    assert!(model.predict_row([("", ""); 0]).is_ok());
}

#[test]
fn importance_is_the_increase_in_log_loss_when_a_column_is_shuffled() {
    // `Table::select` with all pairs of rows gives the exact mean over every way to shuffle a column.
    let table = read_table(PENGUINS).select(&Vec::from_iter((0..344).step_by(4))).unwrap();
    let notes = table
        .text("species")
        .unwrap()
        .iter()
        .zip(0..)
        .map(|(name, row)| format!("{} seen on day {row}", if row % 3 == 0 { "bird" } else { name.unwrap() }))
        .collect::<Vec<_>>();
    let text_only = Table::new().with_text("species", table.text("species").unwrap()).unwrap();
    for table in [table.with_text("note", &notes).unwrap(), text_only.with_text("note", &notes).unwrap()] {
        let model = TableClassifier::fit(&table, "species").unwrap();
        let row_count = table.rows();
        let loss = model.compute_metrics(&table).unwrap().log_loss();
        let rows = table.select(&Vec::from_fn(row_count * row_count, |pair| pair / row_count)).unwrap();
        let donors = table.select(&Vec::from_fn(row_count * row_count, |pair| pair % row_count)).unwrap();
        let importance = model.importance(&rows).unwrap();
        assert!(importance.is_sorted_by(|a, b| a.1 >= b.1) && importance[0].1 > 0.2, "{importance:?}");
        for (name, increase) in importance {
            let shuffled =
                rows.drop_column(name).unwrap().with_text(name, donors.text(name).unwrap()).unwrap();
            let expected = model.compute_metrics(&shuffled).unwrap().log_loss() - loss;
            assert!(
                (increase - expected).abs() < 0.002 + 0.1 * expected,
                "{name}: {increase} for {expected}"
            );
        }
    }
}

#[test]
fn prediction_of_a_sparse_row_allocates_in_proportion_to_the_columns() {
    let count_bytes = |column_count: usize| {
        let add_column = |table: Table, index: usize| {
            table.with_numbers(&format!("c{index}"), [index % 2, 2, 3, 4]).unwrap()
        };
        let table =
            (0..column_count).fold(Table::new().with_text("y", ["a", "b", "a", "b"]).unwrap(), add_column);
        let model = fit_model(&table, "y").unwrap();
        let cells = (0..column_count).step_by(2).map(|index| (format!("c{index}"), "1"));
        allocation_counter::measure(|| _ = model.predict_row(cells).unwrap()).bytes_total
    };
    assert!(count_bytes(2000) < 20 * count_bytes(200));
}

#[test]
fn columns_take_any_numeric_type_and_options() {
    let table = Table::new()
        .with_numbers("a", [1u8, 2])
        .unwrap()
        .with_numbers("b", [Some(-3i64), None].iter())
        .unwrap()
        .with_numbers("c", [0.5f32, f32::NAN])
        .unwrap()
        .with_numbers("d", [u64::MAX, 0])
        .unwrap()
        .with_text("e", [Some("x".to_owned()), None].iter())
        .unwrap();
    assert_eq!(table, read_table("a,b,c,d,e\n1,-3,0.5,18446744073709551615,x\n2,,,0,"));
    assert_eq!(
        table.drop_column("C").unwrap().drop_missing("b").unwrap(),
        read_table("a,b,d,e\n1,-3,18446744073709551615,x")
    );
    let infinite = Table::new().with_numbers("x", [1.0, f64::INFINITY]).unwrap();
    assert_cell_error!(infinite.numbers("x"), 2, 1, CellError::InvalidNumber(ref value) if value == "inf");
}
