//! `fit` and its calibrated probabilities.

use std::assert_matches;
use std::ops::ControlFlow;

use newp::approx::assert_abs_diff_eq;
use newp::nalgebra::{self, DMatrix, dmatrix};
use newp::{Cascade, Confusion, Error, Fit, Model, Perceptron, Samples};

use crate::common::{compute_accuracy, gate_inputs, load_digits, select_samples};

fn evaluate_accuracy(net: &impl Model, p: &impl Samples, labels: &[usize]) -> f64 {
    compute_accuracy(labels, &net.classify(p).unwrap())
}

fn fit_small_cascade(p: &impl Samples, labels: &[usize]) -> Cascade {
    Fit::new().hidden(256).cascade(p, labels).unwrap()
}

/// Generates unit-variance Gaussian clusters in three dimensions, with means `spacing` apart along input 0.
fn generate_clusters(labels: &[usize], spacing: f64, seed: u32) -> DMatrix<f64> {
    let mut p = newp::rng(seed).randn(3, labels.len());
    for (column, &label) in labels.iter().enumerate() {
        p[(0, column)] += spacing * label as f64;
    }
    p
}

fn cycle_labels(class_count: usize, sample_count: usize) -> Vec<usize> {
    Vec::from_fn(sample_count, |index| index % class_count)
}

#[test]
fn digit_accuracy_is_robust_to_outlier_and_skew() {
    let (p, labels) = load_digits();
    let split = newp::dividestratified(&labels, 0.6, 0.0, 0.4, &mut newp::rng(0)).unwrap();
    let insert_outlier = |value| {
        let mut p = p.clone();
        p.column_mut(split.train[5]).fill(value);
        p
    };
    let evaluate_both_models = |p: &DMatrix<f64>| {
        let (train_p, train_labels) = select_samples(p, &labels, &split.train);
        let (test_p, test_labels) = select_samples(p, &labels, &split.test);
        [
            evaluate_accuracy(&Perceptron::fit(&train_p, &train_labels).unwrap(), &test_p, &test_labels),
            evaluate_accuracy(&Cascade::fit(&train_p, &train_labels).unwrap(), &test_p, &test_labels),
        ]
    };
    let baseline = evaluate_both_models(&p);
    assert!(baseline[0] > 0.95 && baseline[1] > 0.97, "{baseline:?}");
    for distorted in [insert_outlier(-999.0), insert_outlier(1e9), p.map(f64::exp)] {
        let accuracies = evaluate_both_models(&distorted);
        assert!(accuracies[0] > baseline[0] - 0.01 && accuracies[1] > baseline[1] - 0.01, "{accuracies:?}");
    }
}

#[test]
fn tiny_and_degenerate_problems_are_fitted_exactly() {
    fn check(net: impl Model, p: &DMatrix<f64>, labels: &[usize]) {
        assert_eq!(net.classify(p).unwrap(), labels, "{p}");
        let probabilities = net.probabilities(p).unwrap();
        for (column, &label) in probabilities.column_iter().zip(labels) {
            assert_abs_diff_eq!(column.sum(), 1.0, epsilon = 1e-12);
            assert_eq!(column.imax(), label, "{p}{probabilities}");
        }
        let mut absent_classes = (0..net.classes()).filter(|class| !labels.contains(class));
        assert!(absent_classes.all(|class| probabilities.row(class).max() == 0.0));
    }
    for (p, labels) in [
        (dmatrix![0., 1.], vec![1, 0]),
        (dmatrix![1., 4., 9.], vec![0, 1, 2]),
        (dmatrix![0., 1., 2., 3., 50.; 7., 7., 7., 7., 7.], vec![0, 0, 0, 0, 1]),
        (dmatrix![0., 1., 10., 11.], vec![3, 3, 8, 8]),
        (dmatrix![0., 1., 10., 11., 20., 21.], vec![5, 5, 1, 1, 2, 2]),
        (dmatrix![-1.7e308, -1e200, 1e200, 1.7e308], vec![0, 0, 1, 1]),
        (dmatrix![1e-200, 2e-200, 8e-200, 9e-200], vec![0, 0, 1, 1]),
    ] {
        check(Perceptron::fit(&p, &labels).unwrap(), &p, &labels);
        check(fit_small_cascade(&p, &labels), &p, &labels);
    }
    let xor_labels = [0, 1, 1, 0];
    for seed in 0..5 {
        check(
            Fit::new().seed(seed).cascade(&gate_inputs(), &xor_labels).unwrap(),
            &gate_inputs(),
            &xor_labels,
        );
    }
}

#[test]
fn continuous_input_is_learned_among_one_hot_inputs() {
    let labels = cycle_labels(2, 1000);
    let noise = newp::rng(0).rand(1, 1000);
    for (offset, scale) in [(5.0, 5.0), (2000.0, 10.0), (-3.0, 2.0)] {
        let p = DMatrix::from_fn(101, 1000, |row, q| match row {
            0 => offset + scale * (labels[q] as f64 + 0.8 * noise[q]),
            _ => f64::from(row == 1 + q / 2 % 100),
        });
        let net = Perceptron::fit(&p, &labels).unwrap();
        assert!(evaluate_accuracy(&net, &p, &labels) > 0.99);
        assert_eq!(net.scaler().unwrap().apply(&DMatrix::<f64>::zeros(101, 1)).unwrap().amax(), 0.0);
    }
}

#[test]
fn continuous_input_is_learned_despite_sentinel_values() {
    let p = newp::rng(0).rand(1, 1000).map_with_location(|_, q, value| if q < 370 { -9999.0 } else { value });
    let labels: Vec<_> = p.iter().map(|&value| usize::from(value > 0.1)).collect();
    assert!(evaluate_accuracy(&fit_small_cascade(&p, &labels), &p, &labels) > 0.98);
}

#[test]
fn constant_inputs_predict_most_frequent_class() {
    let p = DMatrix::from_element(2, 40, 3.0);
    let labels = Vec::from_fn(40, |q| usize::from(q % 4 > 0));
    assert_eq!(Perceptron::fit(&p, &labels).unwrap().classify(&p).unwrap(), [1; 40]);
    assert_eq!(fit_small_cascade(&p, &labels).classify(&p).unwrap(), [1; 40]);
}

#[test]
fn fit_rejects_invalid_data() {
    let p = dmatrix![0., 1., 2.; 3., 4., 5.];
    assert_matches!(Cascade::fit(&p, &[4, 4, 4]), Err(Error::OneClass { label: 4, .. }));
    assert_matches!(Perceptron::fit(&p, &[0, 1]), Err(Error::SamplesInRows { shape: (2, 3), .. }));
    assert_matches!(
        Perceptron::fit(&p, &[0, 1, 0, 1]),
        Err(Error::LengthMismatch { argument: "labels", expected: 3, actual: 4, .. })
    );
    assert_matches!(
        Cascade::fit(&p, &[0, 1, usize::MAX]),
        Err(Error::LabelOutOfRange { position: 2, label: usize::MAX, .. })
    );
    assert_matches!(
        Cascade::fit(&dmatrix![0., f64::NAN], &[0, 1]),
        Err(Error::NotFinite { row: 0, column: 1, value, .. }) if value.is_nan()
    );
    assert_matches!(
        Perceptron::fit(&DMatrix::<f64>::zeros(2, 0), &[]),
        Err(Error::Empty { name: "samples", .. })
    );
    assert_matches!(
        Cascade::fit(&DMatrix::<f64>::zeros(0, 2), &[0, 1]),
        Err(Error::Empty { name: "inputs", .. })
    );
    assert_matches!(
        Perceptron::fit(&DMatrix::<f64>::zeros(1, 1001), &cycle_labels(1001, 1001)),
        Err(Error::TooManyClasses { class_count: 1001, sample_count: 1001, .. })
    );
    assert_matches!(
        Fit::new().hidden(0).cascade(&p, &[0, 1, 0]),
        Err(Error::Empty { name: "hidden neurons", .. })
    );
    assert_matches!(
        Fit::new().hidden(usize::MAX).cascade(&p, &[0, 1, 0]),
        Err(Error::TooLarge { name: "weights", shape: (usize::MAX, 2), .. })
    );
}

#[test]
fn balanced_improves_recall_of_rare_class() {
    let labels = Vec::from_fn(4000, |index| usize::from(index % 100 == 0));
    let p = generate_clusters(&labels, 2.0, 1);
    let test_p = generate_clusters(&labels, 2.0, 2);
    let compute_score = |predictions: newp::Result<Vec<usize>>| {
        Confusion::new(&labels, &predictions.unwrap()).unwrap().balanced_accuracy()
    };
    assert!(compute_score(Perceptron::fit(&p, &labels).unwrap().classify(&test_p)) < 0.65);
    assert!(compute_score(Fit::new().balanced().perceptron(&p, &labels).unwrap().classify(&test_p)) > 0.78);
    let cascade = Fit::new().balanced().hidden(256).cascade(&p, &labels).unwrap();
    assert!(compute_score(cascade.classify(&test_p)) > 0.75);
}

#[test]
fn progress_increases_to_one_and_can_cancel() {
    let labels = cycle_labels(3, 6000);
    let p = generate_clusters(&labels, 3.0, 1);
    let mut fractions = Vec::new();
    let record_progress = |fraction| {
        fractions.push(fraction);
        ControlFlow::Continue(())
    };
    let net = Fit::new().hidden(64).on_progress(record_progress).cascade(&p, &labels).unwrap();
    assert!(fractions.is_sorted() && fractions.len() > 10);
    assert_matches!(fractions[..], [0.0, .., 1.0]);
    assert_eq!(net, Fit::new().hidden(64).cascade(&p, &labels).unwrap());
    assert_ne!(net, Fit::new().hidden(64).seed(1).cascade(&p, &labels).unwrap());

    for threshold in [0.0, 0.3, 0.9] {
        let cancel =
            |fraction| if fraction >= threshold { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        assert_matches!(
            Fit::new().hidden(64).on_progress(cancel).cascade(&p, &labels),
            Err(Error::Cancelled)
        );
        assert_matches!(Fit::new().on_progress(cancel).perceptron(&p, &labels), Err(Error::Cancelled));
    }
}

#[test]
fn probabilities_are_calibrated_until_net_changes() {
    // For means 2 apart, the true probability of class 1 is the logistic function of 2 (x − 1).
    let labels = cycle_labels(2, 4000);
    let p = generate_clusters(&labels, 2.0, 1);
    let points = dmatrix![0., 1., 1.5; 0., 0., 0.; 0., 0., 0.];
    let assert_calibrated = |net: &Perceptron| {
        let actual = net.probabilities(&points).unwrap().rows(1, 1).into_owned();
        assert_abs_diff_eq!(actual, dmatrix![0.119, 0.5, 0.731], epsilon = 0.06);
    };
    let mut net = Perceptron::fit(&p, &labels).unwrap();
    assert_calibrated(&net);

    net.train_param.epochs = 1;
    net.train(&p, &net.targets(&labels).unwrap()).unwrap();
    assert_matches!(net.probabilities(&points), Err(Error::NotCalibrated));
    assert_matches!(
        net.calibrate(&p, &labels[1..]),
        Err(Error::LengthMismatch { argument: "labels", expected: 4000, actual: 3999, .. })
    );
    assert_matches!(
        net.calibrate(&points, &[0, 1, 2]),
        Err(Error::LabelOutOfRange { position: 2, label: 2, class_count: 2, .. })
    );
    net.calibrate(&generate_clusters(&labels, 2.0, 2), &labels).unwrap();
    assert_calibrated(&net);
    net.set_scaler(None).unwrap();
    assert_matches!(net.probabilities(&points), Err(Error::NotCalibrated));
}

#[cfg(feature = "sparse")]
#[test]
fn sparse_fit_matches_dense_fit_and_preserves_sparsity() {
    let labels = cycle_labels(3, 300);
    let uniform = newp::rng(0).rand(600, labels.len());
    let p = uniform
        .map_with_location(|word, q, u| f64::from(u < if word / 10 == labels[q] { 0.4 } else { 0.01 }));
    let sparse = newp::nalgebra_sparse::CscMatrix::from(&p);
    let net = Perceptron::fit(&sparse, &labels).unwrap();
    assert_eq!(net, Perceptron::fit(&p, &labels).unwrap());
    assert_eq!(net.scaler().unwrap().apply(&p).unwrap(), p);
    assert!(evaluate_accuracy(&net, &sparse, &labels) > 0.95);
    assert_eq!(fit_small_cascade(&sparse, &labels), fit_small_cascade(&p, &labels));
}

#[cfg(all(feature = "mat", feature = "serde"))]
#[test]
fn fitted_nets_round_trip_through_each_format() {
    let labels = cycle_labels(3, 300);
    let p = generate_clusters(&labels, 2.0, 1).map(f64::exp);
    let net = Perceptron::fit(&p, &labels).unwrap();
    let cascade = fit_small_cascade(&p, &labels);
    assert_eq!(Perceptron::from_bytes(&net.to_bytes().unwrap()).unwrap(), net);
    assert_eq!(Cascade::from_bytes(&cascade.to_bytes().unwrap()).unwrap(), cascade);
    assert_eq!(serde_json::from_str::<Perceptron>(&serde_json::to_string(&net).unwrap()).unwrap(), net);
    assert_eq!(postcard::from_bytes::<Cascade>(&postcard::to_vec(&cascade).unwrap()).unwrap(), cascade);

    let predictions: Vec<_> = p.column_iter().map(|x| cascade.classify_one(x.as_slice()).unwrap()).collect();
    assert_eq!(predictions, cascade.classify(&p).unwrap());
}

#[test]
fn cascade_finds_two_relevant_inputs_among_many() {
    let p = newp::rng(0).randn(200, 3000);
    let labels: Vec<_> = p.column_iter().map(|x| usize::from(x[5] > 0.5 || x[90] < -1.0)).collect();
    let net = Cascade::fit(&p.columns(0, 2000), &labels[..2000]).unwrap();
    assert!(evaluate_accuracy(&net, &p.columns(2000, 1000), &labels[2000..]) > 0.98);
}

#[test]
fn no_hidden_neuron_is_parallel_to_a_sample() {
    let labels = cycle_labels(2, 300);
    let p = generate_clusters(&labels, 2.0, 1);
    let net = Cascade::fit(&p, &labels).unwrap();
    let scaled = net.hidden().scaler().unwrap().apply(&p).unwrap();
    let weights = net.hidden().iw();
    let dense_rows: Vec<_> =
        weights.row_iter().filter(|row| row.iter().all(|&weight| weight != 0.0)).collect();
    assert!(dense_rows.len() > 10);
    for row in dense_rows {
        assert!(
            scaled
                .column_iter()
                .all(|sample| (row.normalize().transpose() - sample.normalize()).amax() > 1e-6)
        );
    }
}

#[test]
fn mean_probability_matches_the_rate_of_a_rare_class() {
    for (period, sample_count, spacing, tolerance) in [(4, 8000, 1.0, 0.06), (20_000, 100_000, 1.0, 0.5)] {
        let labels = Vec::from_fn(sample_count, |index| usize::from(index % period == 0));
        let p = generate_clusters(&labels, spacing, 1);
        let test_p = generate_clusters(&labels, spacing, 2);
        let linear = Perceptron::fit(&p, &labels).unwrap().probabilities(&test_p);
        for probabilities in [linear, fit_small_cascade(&p, &labels).probabilities(&test_p)] {
            let ratio = probabilities.unwrap().row(1).mean() * period as f64;
            assert!((ratio - 1.0).abs() < tolerance, "{ratio} times the rate of 1 in {period}");
        }
    }
}

#[test]
fn calibration_ignores_an_extreme_sample() {
    let labels = cycle_labels(2, 1000);
    let p = generate_clusters(&labels, 3.0, 1).add_scalar(-1.5);
    let [clean, distorted] = [p[(0, 1)], 1e6].map(|value| {
        let mut net = crate::common::create_net_with(dmatrix![1., 0., 0.], 0.0);
        let mut held_out = p.clone();
        held_out[(0, 1)] = value;
        net.calibrate(&held_out, &labels).unwrap();
        net.compute_metrics(&p, &labels).unwrap().log_loss()
    });
    assert!(clean < 0.2 && distorted < clean + 0.002, "{distorted} for {clean}");
}

#[test]
fn calibration_ignores_a_class_without_samples() {
    let labels = cycle_labels(2, 200);
    let p = generate_clusters(&labels, 4.0, 1);
    let labels: Vec<_> = labels.iter().map(|label| 2 * label).collect();
    let mut net = Perceptron::fit(&p, &labels).unwrap();
    net.calibrate(&p, &labels).unwrap();
    assert!(net.compute_metrics(&p, &labels).unwrap().log_loss() < 0.1);
}
