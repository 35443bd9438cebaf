//! Overflow during training.

use std::assert_matches;

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, TrainFcn};

use crate::common::{create_linear_net, create_net, create_net_with, run_with_threads};

#[test]
fn overflow_of_bias_only_is_reported() {
    for (input_count, sample_count) in [(2, 1), (30, 1), (30, 40)] {
        let iw = DMatrix::from_fn(1, input_count, |_, input| if input == 0 { -1.5e308 } else { 0.0 });
        let p = DMatrix::from_fn(input_count, sample_count, |input, _| input == 0);
        let t = DMatrix::from_element(1, sample_count, 1);
        let weights = Vec::from_fn(sample_count, |q| if q == 0 { 1.5e308 } else { 0.0 });
        assert_matches!(
            create_net_with(iw, 1e308).train_with(&p, &t).sample_weights(&weights).run(),
            Err(Error::Overflow { column: Some(0), .. })
        );
    }
}

#[test]
fn overflow_reports_first_column_for_any_thread_count() {
    let mut p = DMatrix::from_element(64, 16_384, 1.0);
    let mut t = DMatrix::from_element(8, 16_384, 1.0);
    for (neuron, column) in [(7, 2), (0, 5)] {
        p.column_mut(column).fill(1e300);
        t[(neuron, column)] = 0.0;
    }
    let weights = vec![1e10; p.ncols()];
    for thread_count in [1, 2, 7] {
        for train_fcn in [TrainFcn::Trainc, TrainFcn::Trainb] {
            let mut net = create_net(64, 8);
            net.train_fcn = train_fcn;
            let result =
                run_with_threads(thread_count, || net.train_with(&p, &t).sample_weights(&weights).run());
            assert_matches!(result, Err(Error::Overflow { column: Some(2), .. }));
        }
    }
}

#[test]
fn overflow_in_the_validation_set_is_attributed_to_it() {
    let p = dmatrix![1., 2.];
    let validation_p = dmatrix![0., 0., f64::MAX];
    let validation_t = dmatrix![0., 0., 0.];
    // The weight is 0 at first, so the overflow follows an update.
    for (mut net, t) in
        [(create_net(1, 1), dmatrix![1., 0.]), (create_linear_net(1, 0.1), dmatrix![20., 40.])]
    {
        let original = net.clone();
        assert_matches!(
            net.train_with(&p, &t).validation(&validation_p, &validation_t).run(),
            Err(Error::ValidationOverflow { column: Some(2), .. })
        );
        assert_eq!(net, original);
    }
    let mut cascade =
        newp::Cascade::from_layers(create_net_with(dmatrix![2.], 0.0), create_net(1, 1)).unwrap();
    assert_matches!(
        cascade.train_with(&p, &dmatrix![1., 0.]).validation(&validation_p, &validation_t).run(),
        Err(Error::ValidationOverflow { column: Some(2), .. })
    );
}
