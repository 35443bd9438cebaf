//! Weights that match other libraries. tests/scripts/make_fixtures.py generates the expected values.

use newp::approx::assert_relative_eq;
use newp::{Perceptron, TransferFcn, ind2vec};

use crate::common::{LabeledData, flatten_parameters, load_digits, load_iris, load_peer_result};

/// Trains a net for 7 epochs, and returns its weights and biases.
fn train_parameters((p, labels): &LabeledData, configure: impl Fn(&mut Perceptron)) -> Vec<f64> {
    let t = ind2vec(labels, labels.iter().max().unwrap() + 1).unwrap();
    let mut net = Perceptron::from_data(p, &t).unwrap();
    net.train_param.epochs = 7;
    configure(&mut net);
    net.train(p, &t).unwrap();
    flatten_parameters(&net)
}

fn load_datasets() -> [(&'static str, LabeledData); 2] {
    let (pixels, labels) = load_digits();
    [("iris", load_iris()), ("digits", (pixels * 0.1, labels))]
}

#[test]
fn zero_margin_matches_scikit_learn_exactly() {
    for (name, dataset) in load_datasets() {
        let actual = train_parameters(&dataset, |net| net.train_param.margin = Some(0.0));
        assert_eq!(actual, load_peer_result(&format!("scikit-learn {name}")));
    }
}

#[test]
fn averaged_weights_match_scikit_learn() {
    for (name, dataset) in load_datasets() {
        let actual = train_parameters(&dataset, |net| {
            net.train_param.margin = Some(0.0);
            net.train_param.average = true;
        });
        let expected = load_peer_result(&format!("averaged {name}"));
        assert_relative_eq!(actual[..], expected[..], epsilon = 0.0, max_relative = 1e-9);
    }
}

#[test]
fn compet_matches_mlpack_exactly() {
    let actual = train_parameters(&load_digits(), |net| net.transfer_fcn = TransferFcn::Compet);
    assert_eq!(actual, load_peer_result("mlpack digits"));
}
