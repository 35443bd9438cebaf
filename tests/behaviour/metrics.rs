//! `Metrics`, and `compute_metrics` on each model.

use std::assert_matches;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Confusion, Constraint, Error, Fit, Metrics, Model, Online, Perceptron};
use serde_json::Value;

use crate::common::{create_net_with, load_iris};

fn create_binary_metrics() -> Metrics {
    let probabilities = dmatrix![0.9, 0.6, 0.6, 0.7, 0.2; 0.1, 0.4, 0.4, 0.3, 0.8];
    Metrics::new(&[0, 0, 1, 1, 1], &probabilities).unwrap()
}

/// tests/scripts/make_metrics_fixture.py generates the cases. They include ties, absent classes and a single class.
#[test]
fn metrics_match_scikit_learn() {
    fn parse<T: serde::de::DeserializeOwned>(value: &Value) -> T {
        T::deserialize(value).unwrap()
    }
    let cases: Vec<Value> = serde_json::from_str(include_str!("../fixtures/metrics.json")).unwrap();
    assert_eq!(cases.len(), 7);
    for case in cases {
        let assert_close = |actual: Option<f64>, expected: &Value| match (actual, expected.as_f64()) {
            (Some(actual), Some(expected)) => {
                assert!((actual - expected).abs() < 1e-13, "{}: {actual} for {expected}", case["name"]);
            }
            (actual, expected) => assert_eq!(actual, expected, "{}", case["name"]),
        };
        let labels: Vec<usize> = parse(&case["labels"]);
        let numerators: Vec<f64> = parse(&case["numerators"]);
        let class_count = numerators.len() / labels.len();
        let probabilities =
            DMatrix::from_vec(class_count, labels.len(), numerators) / parse::<f64>(&case["denominator"]);
        let metrics = Metrics::new(&labels, &probabilities).unwrap();
        assert_close(Some(metrics.log_loss()), &case["log_loss"]);
        assert_close(Some(metrics.accuracy()), &case["accuracy"]);
        assert_close(metrics.macro_roc_auc(), &case["macro_roc_auc"]);
        assert_eq!(
            metrics.confusion().counts().transpose().as_slice(),
            parse::<Vec<usize>>(&case["confusion"])
        );
        for class in 0..class_count {
            assert_close(metrics.roc_auc(class), &case["roc_auc"][class]);
            assert_close(metrics.average_precision(class), &case["average_precision"][class]);
            assert_close(metrics.find_threshold(class, 0.8).ok(), &case["threshold"][class]);
        }
        assert_eq!((metrics.roc_auc(class_count), metrics.average_precision(class_count)), (None, None));
    }
}

#[test]
fn threshold_is_highest_that_reaches_recall() {
    let metrics = create_binary_metrics();
    for (min_recall, threshold, counts) in [
        (0.0, 0.8, dmatrix![2, 0; 2, 1]),
        (1.0 / 3.0, 0.8, dmatrix![2, 0; 2, 1]),
        (0.34, 0.4, dmatrix![1, 1; 1, 2]),
        (1.0, 0.3, dmatrix![1, 1; 0, 3]),
    ] {
        assert_eq!(metrics.find_threshold(1, min_recall).unwrap(), threshold);
        assert_eq!(metrics.clone().with_threshold(1, threshold).unwrap().confusion().counts(), &counts);
    }
}

#[test]
fn sample_below_threshold_gets_most_probable_other_class() {
    let probabilities = dmatrix![0.1, 0.2, 0.1; 0.6, 0.6, 0.7; 0.3, 0.2, 0.2];
    let metrics = Metrics::new(&[2, 0, 1], &probabilities).unwrap();
    assert_eq!(metrics.accuracy(), 1.0 / 3.0);
    assert_eq!(metrics.with_threshold(1, 0.7).unwrap().accuracy(), 1.0);
}

#[test]
fn invalid_probabilities_and_labels_are_rejected() {
    let get_error =
        |labels: &[usize], probabilities: DMatrix<f64>| Metrics::new(labels, &probabilities).unwrap_err();
    let uniform = || DMatrix::from_element(2, 3, 0.5);
    assert_matches!(get_error(&[], DMatrix::zeros(2, 0)), Error::Empty { name: "samples", .. });
    assert_matches!(get_error(&[0], DMatrix::zeros(0, 1)), Error::Empty { name: "rows", .. });
    assert_matches!(
        get_error(&[0], uniform()),
        Error::LengthMismatch { argument: "labels", expected: 3, actual: 1, .. }
    );
    assert_matches!(get_error(&[0, 1, 1], uniform().transpose()), Error::SamplesInRows { shape: (3, 2), .. });
    assert_matches!(
        get_error(&[0, 2, 1], uniform()),
        Error::LabelOutOfRange { position: 1, label: 2, class_count: 2, .. }
    );
    assert_matches!(
        get_error(&[0], dmatrix![0.5; f64::NAN]),
        Error::NotFinite { argument: "probabilities", row: 1, column: 0, .. }
    );
    assert_matches!(
        get_error(&[0], dmatrix![1.5; -0.5]),
        Error::InvalidValue { value: 1.5, constraint: Constraint::Probability, .. }
    );
    assert_matches!(
        get_error(&[0, 1], dmatrix![1.0, 0.25]),
        Error::ProbabilitiesNotNormalized { column: 1, sum: 0.25, .. }
    );
}

#[test]
fn invalid_class_recall_threshold_and_names_are_rejected() {
    let metrics = create_binary_metrics();
    for value in [-0.1, 1.1, f64::NAN] {
        assert_matches!(
            metrics.find_threshold(1, value),
            Err(Error::InvalidValue { name: "min_recall", .. })
        );
        assert_matches!(
            metrics.clone().with_threshold(1, value),
            Err(Error::InvalidValue { name: "threshold", .. })
        );
    }
    for error in
        [metrics.find_threshold(2, 0.5).unwrap_err(), metrics.clone().with_threshold(2, 0.5).unwrap_err()]
    {
        assert_matches!(error, Error::IndexOutOfRange { name: "class", index: 2, count: 2, .. });
    }
    assert_matches!(
        metrics.with_names(&["a", "b", "c"]),
        Err(Error::LengthMismatch { argument: "names", expected: 2, actual: 3, .. })
    );
    let single_class = Metrics::new(&[0], &dmatrix![0.5; 0.5]).unwrap().with_names(&["no", "yes"]).unwrap();
    assert_matches!(
        single_class.find_threshold(1, 0.0),
        Err(Error::ClassWithoutSamples { name, .. }) if name == "yes"
    );
}

#[test]
fn metrics_display_as_report() {
    let probabilities = dmatrix![0.75, 0.25, 0.25; 0.25, 0.75, 0.5; 0.0, 0.0, 0.25];
    let metrics =
        Metrics::new(&[0, 0, 1], &probabilities).unwrap().with_names(&["cat", "dog", "unseen"]).unwrap();
    let expected = "\
class     samples  ROC AUC  average precision
cat             2   0.7500             0.8333
dog             1   0.5000             0.5000
unseen          0        -                  -
log loss 0.7890";
    assert_eq!(metrics.to_string(), format!("{expected}\n\n{}", metrics.confusion()));
}

#[test]
fn models_compute_metrics_with_their_class_names() {
    fn check(mut net: impl Model) {
        let (p, labels) = load_iris();
        let names = ["setosa", "versicolor", "virginica"];
        net.output_layer_mut().class_names = names.map(String::from).into();
        let expected =
            Metrics::new(&labels, &net.probabilities(&p).unwrap()).unwrap().with_names(&names).unwrap();
        assert_eq!(net.compute_metrics(&p, &labels).unwrap(), expected);
        assert_matches!(
            net.compute_metrics(&p, &labels[1..]),
            Err(Error::LengthMismatch { argument: "labels", expected: 150, actual: 149, .. })
        );

        let mut online = Online::new(net);
        assert_eq!(online.compute_metrics(&p, &labels).unwrap(), expected);
        assert!(online.learn_class(p.column(0).as_slice(), 2).unwrap());
        let mut updated = online.net();
        assert_matches!(updated.compute_metrics(&p, &labels), Err(Error::NotCalibrated));
        updated.calibrate(&p, &labels).unwrap();
        assert_eq!(
            online.compute_metrics(&p, &labels).unwrap(),
            updated.compute_metrics(&p, &labels).unwrap()
        );
    }
    let (p, labels) = load_iris();
    check(Perceptron::fit(&p, &labels).unwrap());
    check(Fit::new().hidden(64).cascade(&p, &labels).unwrap());
}

#[test]
fn confusion_matches_classify_on_decision_boundary() {
    let mut net = create_net_with(dmatrix![1.], 0.0);
    let p = dmatrix![-1., 0., 1.];
    net.calibrate(&p, &[0, 1, 1]).unwrap();
    let expected = Confusion::new(&[0, 1, 1], &[0, 1, 1]).unwrap();
    assert_eq!(net.compute_metrics(&p, &[0, 1, 1]).unwrap().confusion(), &expected);
}
