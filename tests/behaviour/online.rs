//! `Online`: incremental training, weight averaging and new classes.

use std::assert_matches;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Cascade, Error, Fit, Model, Online, Perceptron, TrainFcn, TransferFcn, ind2vec};

use crate::common::{
    LabeledData, compute_accuracy, create_net, create_net_with, flatten_parameters, load_digits, load_iris,
    select_samples,
};

/// A stratified split of the digits into thirds.
struct DigitSplit {
    initial: LabeledData,
    stream: LabeledData,
    test: LabeledData,
}

fn split_digits() -> DigitSplit {
    let (p, labels) = load_digits();
    let split = newp::dividestratified(&labels, 1.0, 1.0, 1.0, &mut newp::rng(1)).unwrap();
    DigitSplit {
        initial: select_samples(&p, &labels, &split.train),
        stream: select_samples(&p, &labels, &split.val),
        test: select_samples(&p, &labels, &split.test),
    }
}

#[test]
fn learn_matches_repeated_learn_one() {
    let mut batched = Online::new(create_net(1, 1));
    let mut incremental = batched.clone();
    batched.learn(&dmatrix![1., 2.], &dmatrix![0., 0.]).unwrap();
    assert_eq!([1.0, 2.0].map(|x| incremental.learn_one(&[x], &[0.0]).unwrap()), [true, false]);
    assert_eq!(flatten_parameters(&batched.net()), [-1.0, -1.0]);
    assert_eq!(batched, incremental);
}

#[test]
fn trainb_is_rejected() {
    let mut net = create_net(1, 1);
    net.train_fcn = TrainFcn::Trainb;
    assert_matches!(Online::new(net).learn_one(&[1.0], &[1.0]), Err(Error::OnlineWithTrainb));
}

#[test]
fn fitted_net_keeps_accuracy_during_online_training() {
    fn check(net: impl Model) {
        let DigitSplit { stream: (p, labels), test: (test_p, test_labels), .. } = split_digits();
        let initial_accuracy = compute_accuracy(&test_labels, &net.classify(&test_p).unwrap());
        let mut incremental = Online::new(net.clone());
        for (index, (x, &label)) in p.as_slice().chunks(64).zip(&labels).enumerate() {
            incremental.learn_class(x, label).unwrap();
            if index.is_power_of_two() {
                let accuracy = compute_accuracy(&test_labels, &incremental.classify(&test_p).unwrap());
                assert!(accuracy >= initial_accuracy - 0.005);
            }
        }
        let mut batched = Online::new(net);
        batched.learn_classes(&p, &labels).unwrap();
        assert!(incremental == batched);
    }
    let (p, labels) = split_digits().initial;
    check(Perceptron::fit(&p, &labels).unwrap());
    check(Fit::new().hidden(500).cascade(&p, &labels).unwrap());
}

#[test]
fn average_includes_samples_of_earlier_training() {
    // The average over these two samples is w = 0.5, b = −0.5.
    let mut trained = create_net(1, 1);
    trained.train_param.epochs = 1;
    trained.train_param.average = true;
    trained.train(&dmatrix![1., -1.], &dmatrix![1., 0.]).unwrap();
    // After each of these two samples, w = −2.5 and b = −1.5. The new average is over all four.
    let p = dmatrix![3., 3.];
    let t = dmatrix![0., 0.];
    let mut online = Online::new(trained.clone());
    online.learn(&p, &t).unwrap();
    assert_eq!(flatten_parameters(&online.net()), [-1.0, -1.0]);
    assert_eq!(online.presented(), 2);
    let mut retrained = trained.clone();
    retrained.train(&p, &t).unwrap();
    assert_eq!(retrained, online.net());

    // Setting a parameter resets the average.
    trained.set_b(&dmatrix![-0.5]).unwrap();
    trained.train(&p, &t).unwrap();
    assert_eq!(flatten_parameters(&trained), [-2.5, -1.5]);
}

#[test]
fn averaged_net_keeps_accuracy_under_label_noise() {
    let (p, labels) = load_digits();
    let t = ind2vec(&labels, 10).unwrap();
    let mut net = create_net(64, 10);
    net.transfer_fcn = TransferFcn::Compet;
    net.train_fcn = TrainFcn::Trainr { seed: 5 };
    net.train_param.epochs = 5;
    net.train_param.average = true;
    net.train(&p.columns(0, 1000), &t.columns(0, 1000)).unwrap();
    let count_correct = |net: &Perceptron| {
        let predictions = net.classify(&p.columns(1100, 697)).unwrap();
        predictions.iter().zip(&labels[1100..]).filter(|(predicted, label)| predicted == label).count()
    };
    #[cfg(feature = "mat")]
    let net = Perceptron::from_bytes(&net.to_bytes().unwrap()).unwrap();
    let mut online = Online::new(net.clone());
    // Every fifth label is wrong.
    let noisy_t =
        DMatrix::from_fn(10, 100, |class, q| class == (labels[1000 + q] + usize::from(q % 5 == 0)) % 10);
    online.learn(&p.columns(1000, 100), &noisy_t).unwrap();
    let before = count_correct(&net);
    let after = count_correct(&online.net());
    assert!(after + 5 >= before, "correct predictions fell from {before} to {after}");
}

#[test]
fn added_class_is_learned_without_forgetting_others() {
    fn check(net: impl Model) {
        let DigitSplit { stream: (p, labels), test: (test_p, test_labels), .. } = split_digits();
        let before = net.classify(&test_p).unwrap();
        let mut online = Online::new(net);
        assert_matches!(
            online.learn_class(p.column(0).as_slice(), 9),
            Err(Error::LabelOutOfRange { label: 9, class_count: 9, .. })
        );
        let first_nine = p.column(labels.iter().position(|&label| label == 9).unwrap());
        assert_eq!(online.add_class(first_nine.as_slice(), Some("nine")).unwrap(), 9);
        assert_eq!(online.classify(&test_p).unwrap(), before);
        assert_eq!(online.current().output_layer().class_names[8..], ["8", "nine"]);
        for _ in 0..3 {
            online.learn_classes(&p, &labels).unwrap();
        }

        let after = online.classify(&test_p).unwrap();
        let count_correct = |predictions: &[usize], classes: std::ops::Range<usize>| {
            let pairs = predictions.iter().zip(&test_labels);
            pairs.filter(|&(predicted, label)| predicted == label && classes.contains(label)).count()
        };
        assert!(count_correct(&after, 9..10) >= 45);
        assert!(count_correct(&after, 0..9) + 5 >= count_correct(&before, 0..9));
    }
    let (p, labels) = split_digits().initial;
    let without_nines: Vec<_> = (0..labels.len()).filter(|&q| labels[q] != 9).collect();
    let (p, labels) = select_samples(&p, &labels, &without_nines);
    check(Perceptron::fit(&p, &labels).unwrap());
    check(Fit::new().hidden(500).cascade(&p, &labels).unwrap());
}

#[test]
fn run_of_added_class_preserves_other_classes() {
    fn check<Net: Model>(fit: impl Fn(&DMatrix<f64>, &[usize]) -> Net, (p, labels): &LabeledData) {
        let new_class = *labels.iter().max().unwrap();
        let (new_columns, old_columns): (Vec<_>, Vec<_>) =
            (0..labels.len()).partition(|&q| labels[q] == new_class);
        let (old_p, old_labels) = select_samples(p, labels, &old_columns);
        let mut online = Online::new(fit(&old_p, &old_labels));
        let before = compute_accuracy(&old_labels, &online.classify(&old_p).unwrap());
        online.add_class(p.column(new_columns[0]).as_slice(), None).unwrap();
        online.learn_classes(&p.select_columns(&new_columns[1..50]), &[new_class; 49]).unwrap();
        let after = compute_accuracy(&old_labels, &online.classify(&old_p).unwrap());
        assert!(after >= before - 0.05, "accuracy fell from {before} to {after}");

        // 7 is coprime to both sample counts, so this order mixes the classes.
        let stream = Vec::from_fn(300 * (new_class + 1), |position| 7 * position % labels.len());
        let (stream_p, stream_labels) = select_samples(p, labels, &stream);
        online.learn_classes(&stream_p, &stream_labels).unwrap();
        let recall = online.compute_metrics(p, labels).unwrap().confusion().recall(new_class).unwrap();
        assert!(recall >= 0.8, "the recall of the new class is {recall}");
    }
    for data in [load_iris(), load_digits()] {
        check(|p, labels| Perceptron::fit(p, labels).unwrap(), &data);
        check(|p, labels| Fit::new().hidden(300).cascade(p, labels).unwrap(), &data);
    }
}

/// Labels each column by the sign of the sum of two inputs.
fn label_by_sum(p: &DMatrix<f64>, inputs: [usize; 2]) -> Vec<usize> {
    p.column_iter().map(|x| usize::from(x[inputs[0]] + x[inputs[1]] > 0.0)).collect()
}

#[test]
fn reset_average_recovers_from_drift_within_1000_samples() {
    fn check(net: impl Model) {
        let [stream, test] = [1, 2].map(|seed| newp::rng(seed).randn(4, 1000));
        let reverse_rule = |p| label_by_sum(p, [0, 1]).iter().map(|label| 1 - label).collect::<Vec<_>>();
        let learn_stream = |online: &mut Online<_>| {
            online.learn_classes(&stream, &reverse_rule(&stream)).unwrap();
            compute_accuracy(&reverse_rule(&test), &online.classify(&test).unwrap())
        };
        let mut delayed = Online::new(net.clone());
        assert!(learn_stream(&mut delayed) < 0.5);
        delayed.reset_average();
        assert!(learn_stream(&mut delayed) > 0.95);
        assert_eq!(delayed.presented(), 2000);

        let mut immediate = Online::new(net.clone());
        immediate.reset_average();
        assert!(immediate.net().probabilities(&test).unwrap() == net.probabilities(&test).unwrap());
        let after_first_reset = immediate.clone();
        immediate.reset_average();
        assert!(immediate == after_first_reset);
        assert!(learn_stream(&mut immediate) > 0.95);
    }
    let p = newp::rng(0).randn(4, 3000);
    let labels = label_by_sum(&p, [0, 1]);
    check(Perceptron::fit(&p, &labels).unwrap());
    check(Cascade::fit(&p, &labels).unwrap());
}

#[test]
fn reset_average_without_averaging_changes_nothing() {
    let mut online = Online::new(create_net(1, 1));
    online.learn(&dmatrix![1., 2.], &dmatrix![0., 0.]).unwrap();
    let original = online.clone();
    online.reset_average();
    assert_eq!(online, original);
}

#[test]
fn fitted_perceptron_learns_input_that_was_constant() {
    for (constant, scale) in [(0.0, 1.0), (5.0, 1.0), (-2e-4, 1e-4), (1e9, 1e6)] {
        let [mut initial, stream, test] = [0, 1, 2].map(|seed| newp::rng(seed).randn(3, 1000));
        let to_raw = |p: &DMatrix<f64>| {
            p.map_with_location(|input, _, value| if input == 2 { constant + scale * value } else { value })
        };
        initial.row_mut(2).fill(0.0);
        let net = Perceptron::fit(&to_raw(&initial), &label_by_sum(&initial, [0, 2])).unwrap();
        assert_eq!(net.iw().column(2).amax(), 0.0);

        let mut online = Online::new(net);
        online.reset_average();
        online.learn_classes(&to_raw(&stream), &label_by_sum(&stream, [0, 2])).unwrap();
        let accuracy =
            compute_accuracy(&label_by_sum(&test, [0, 2]), &online.classify(&to_raw(&test)).unwrap());
        assert!(accuracy > 0.95, "the accuracy is {accuracy} for the constant {constant}");
    }
}

#[test]
fn constant_input_keeps_sparse_samples_sparse() {
    let mut p = DMatrix::<f64>::identity(100, 100);
    p.row_mut(0).fill(2.0);
    p.row_mut(1).fill(-2.0);
    let net = Perceptron::fit(&p, &[0, 1].repeat(50)).unwrap();
    assert_eq!(net.scaler().unwrap().apply(&DMatrix::<f64>::zeros(100, 1)).unwrap().amax(), 0.0);
}

#[test]
fn add_class_preserves_ties_and_rejects_duplicate_name() {
    let mut online = Online::new(create_net_with(dmatrix![2., 1.], -3.0));
    online.add_class(&[-1.0, 0.0], Some("new")).unwrap();
    // This sample is exactly on the original decision boundary.
    assert_eq!(online.classify_one(&[1.0, 1.0]).unwrap(), 1);
    assert_matches!(
        online.add_class(&[-1.0, 0.0], Some("new")),
        Err(Error::DuplicateClassName { name, .. }) if name == "new"
    );
}

#[test]
fn add_class_converts_single_neuron_to_compet_layer() {
    let net = create_net_with(dmatrix![100., 0.], -300.0);
    let mut online = Online::new(net.clone());
    assert_matches!(
        online.add_class(&[f64::NAN, 0.0], None),
        Err(Error::NotFinite { argument: "x", row: 0, value, .. }) if value.is_nan()
    );
    assert_eq!(online, Online::new(net));
    assert_eq!(online.add_class(&[3.0, 50.0], None).unwrap(), 2);
    assert_eq!(online.classify(&dmatrix![0., 6., 3.; 0., 0., 40.]).unwrap(), [0, 1, 2]);
    assert_eq!(online.current().transfer_fcn, TransferFcn::Compet);
    assert!(online.current().class_names.is_empty());
}

#[test]
#[cfg(feature = "serde")]
fn cascade_checkpoint_resumes_exactly_after_add_class_and_reset_average() {
    let DigitSplit { initial: (p, labels), stream: (stream_p, stream_labels), .. } = split_digits();
    let mut online = Online::new(Fit::new().hidden(100).cascade(&p, &labels).unwrap());
    for _ in 0..3 {
        online.learn_classes(&p, &labels).unwrap();
    }
    online.add_class(p.column(1).as_slice(), None).unwrap();
    online.learn_class(p.column(0).as_slice(), 10).unwrap();
    online.reset_average();
    let from_json: Online<Cascade> = serde_json::from_str(&serde_json::to_string(&online).unwrap()).unwrap();
    let from_postcard: Online<Cascade> = postcard::from_bytes(&postcard::to_vec(&online).unwrap()).unwrap();
    let results = [online, from_json, from_postcard].map(|mut online| {
        online.learn_classes(&stream_p, &stream_labels).unwrap();
        (online.net(), online)
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn learn_applies_no_sample_if_any_is_invalid() {
    let mut online = Online::new(create_net(1, 1));
    assert_matches!(
        online.learn(&dmatrix![1., f64::NAN], &dmatrix![0., 0.]),
        Err(Error::NotFinite { row: 0, column: 1, value, .. }) if value.is_nan()
    );
    assert_eq!(online, Online::new(create_net(1, 1)));
}

#[test]
fn learn_keeps_samples_before_overflow() {
    let mut online = Online::new(create_net(1, 1));
    assert_matches!(
        online.learn(&dmatrix![1e308, 1e308, 1.], &dmatrix![0., 0., 1.]),
        Err(Error::Overflow { column: Some(1), .. })
    );
    assert_eq!(online.presented(), 1);
    assert_eq!(flatten_parameters(&online.net()), [-1e308, -1.0]);
}

#[test]
fn state_after_overflow_matches_learning_preceding_samples() {
    for (input_count, neuron_count) in [(1, 1), (30, 1), (30, 5)] {
        let mut net = create_net(input_count, neuron_count);
        net.train_param.average = true;
        let p = DMatrix::from_fn(input_count, 20, |_, q| if q == 19 { 1e308 } else { [2.0, -2.0][q % 2] });
        let t = DMatrix::from_fn(neuron_count, 20, |_, q| q % 2 == 0);
        let mut actual = Online::new(net.clone());
        assert_matches!(actual.learn(&p, &t), Err(Error::Overflow { column: Some(19), .. }));
        let mut expected = Online::new(net);
        expected.learn(&p.columns(0, 19), &t.columns(0, 19)).unwrap();
        assert_eq!(actual, expected);
    }
}

#[test]
fn overflow_of_average_only_leaves_state_unchanged() {
    let mut net = create_net(1, 2);
    net.train_param.average = true;
    let mut online = Online::new(net);
    online.learn(&dmatrix![1., 1.], &dmatrix![1., 1.; 1., 1.]).unwrap();
    let original = online.clone();
    assert_matches!(online.learn_one(&[1e308], &[0, 0]), Err(Error::Overflow { column: None, .. }));
    assert_eq!(online, original);
}
