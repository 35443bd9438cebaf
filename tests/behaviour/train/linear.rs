//! `new_lin`, `new_lind` and `maxlinlr`, with results that MATLAB printed.

use std::assert_matches;

use newp::approx::{assert_abs_diff_eq, assert_relative_eq};
use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, Perceptron, Stop, maxlinlr, maxlinlr_with_bias, minmax, str2num};

use crate::common::flatten_parameters;

#[test]
fn maxlinlr_matches_published_rates() {
    let p = dmatrix![1., 2., -4., 7.; 0.1, 3., 10., 6.];
    assert_abs_diff_eq!(maxlinlr_with_bias(&p).unwrap(), 0.0067, epsilon = 5e-5);
    assert_abs_diff_eq!(maxlinlr(&p).unwrap(), 0.0069, epsilon = 5e-5);
    assert_eq!(maxlinlr(&str2num("-5:5").unwrap()).unwrap(), 0.9999 / 110.0);
    assert_relative_eq!(maxlinlr(&p.transpose()).unwrap(), maxlinlr(&p).unwrap(), max_relative = 1e-14);
}

#[test]
fn new_lin_matches_published_runs() {
    let p = dmatrix![15.2, 10.4, 21.2, 18.6, 26.4, 23.4, 13.5, 16.7, 24.0, 19.1] / 10.0;
    let t = dmatrix![28.6, 19.3, 40.5, 35.6, 48.9, 45.0, 29.2, 34.1, 46.7, 37.4] / 10.0;
    let mut net = Perceptron::new_lin(&minmax(&p).unwrap(), 1, 0.01).unwrap();
    net.train_param.epochs = 3000;
    net.train(&p, &t).unwrap();
    assert_abs_diff_eq!(flatten_parameters(&net)[..], [1.8129, 0.2356], epsilon = 5e-5);
    // The slowest mode decays by 0.5% per epoch, so about 10⁻⁷ of it remains.
    assert_abs_diff_eq!(Perceptron::new_lind(&p, &t).unwrap(), net, epsilon = 1e-6);

    let p = dmatrix![1., 2., 3.; 4., 5., 6.];
    let mut net = Perceptron::new_lin(&minmax(&p).unwrap(), 1, maxlinlr_with_bias(&p).unwrap()).unwrap();
    net.train_param.epochs = 500;
    net.train_param.goal = 0.001;
    assert_eq!(net.train(&p, &dmatrix![0.5, 1., -1.]).unwrap().stop, Stop::MaxEpochs);
    assert_abs_diff_eq!(net.sim(&dmatrix![1.; 4.]).unwrap()[0], 0.8971, epsilon = 5e-5);
}

#[test]
fn new_lind_minimizes_the_squared_error_for_any_rank_and_scale() {
    let p = newp::rng(0).rand(4, 30);
    let t = newp::rng(1).rand(2, 30);
    let design = p.clone().insert_row(4, 1.0);
    let expected = &t * design.clone().pseudo_inverse(1e-12).unwrap() * design;
    let mut redundant = p.clone().insert_rows(4, 3, 0.0);
    redundant.set_row(4, &(0.1 * p.row(0) - 0.3 * p.row(1)));
    redundant.row_mut(5).fill(7.0);
    for samples in [p.clone(), &p * 1e-200, &p * 1e200, redundant] {
        let net = Perceptron::new_lind(&samples, &t).unwrap();
        assert_abs_diff_eq!(net.sim(&samples).unwrap(), expected, epsilon = 1e-12);
        assert_eq!(flatten_parameters(&net).iter().filter(|&&value| value != 0.0).count(), 10);
    }
    // With fewer samples than parameters, the fit is exact.
    let net = Perceptron::new_lind(&p.columns(0, 3), &t.columns(0, 3)).unwrap();
    assert_abs_diff_eq!(net.sim(&p.columns(0, 3)).unwrap(), t.columns(0, 3).into_owned(), epsilon = 1e-12);
}

#[test]
fn invalid_arguments_are_rejected() {
    assert_matches!(Perceptron::new_lin(&[[0.0, 1.0]], 1, 0.0), Err(Error::InvalidValue { name: "lr", .. }));
    let p = dmatrix![1., 2.];
    assert_matches!(Perceptron::new_lind(&p, &dmatrix![1.]), Err(Error::SampleTargetMismatch { .. }));
    assert_matches!(
        Perceptron::new_lind(&p, &dmatrix![1., f64::NAN]),
        Err(Error::NotFinite { argument: "t", .. })
    );
    assert_matches!(Perceptron::new_lind(&(&p * 1e-200), &(&p * 1e200)), Err(Error::Overflow { .. }));
    assert_matches!(maxlinlr(&dmatrix![0., 0.]), Err(Error::InvalidValue { value: 0.0, .. }));
    assert_matches!(maxlinlr(&dmatrix![1e200]), Err(Error::Overflow { .. }));
    assert_matches!(
        maxlinlr_with_bias(&DMatrix::<f64>::zeros(2, 0)),
        Err(Error::Empty { name: "samples", .. })
    );
}

#[test]
fn best_perf_follows_the_validation_set_if_there_is_one() {
    let p = dmatrix![1., 2., 3.];
    let t = dmatrix![2., 4., 6.];
    let mut net = Perceptron::new_lin(&[[1.0, 3.0]], 1, 0.01).unwrap();
    net.train_param.epochs = 30;
    let tr = net.clone().train(&p, &t).unwrap();
    assert_eq!((tr.best_epoch(), tr.best_perf(), tr.best_vperf()), (30, tr.perf[30], None));

    // The outputs pass these lower targets on their way to `t`.
    let tr = net.train_with(&p, &t).validation(&p, &(&t / 2.0)).run().unwrap();
    assert_eq!((tr.best_epoch(), tr.kept_epoch), (4, 30));
    assert_eq!((tr.best_perf(), tr.best_vperf()), (tr.perf[4], tr.vperf.iter().copied().reduce(f64::min)));
    #[cfg(feature = "mat")]
    {
        let bytes = newp::mat::MatWriter::new().record("tr", &tr).unwrap().into_bytes();
        let file = newp::mat::MatFile::from_bytes(bytes).unwrap();
        assert_eq!(
            ["tr.best_epoch", "tr.best_perf"].map(|path| file.matrix(path).unwrap()[0]),
            [4.0, tr.perf[4]]
        );
    }
}
