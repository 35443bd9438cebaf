//! Sample matrices and sparse samples.

use std::assert_matches;

use ndarray::Array2;
use newp::nalgebra::{DMatrix, DMatrixView};
use newp::{Cascade, Error, Online, Perceptron, SampleRows, Samples, TrainFcn};

use crate::common::{create_net, load_digits};

#[test]
fn minmax_rejects_empty_matrix() {
    assert_matches!(newp::minmax(&DMatrix::<f64>::zeros(3, 0)), Err(Error::Empty { name: "samples", .. }));
}

#[test]
fn oversized_view_is_rejected() {
    let view = DMatrixView::from_slice_with_strides(&[1u8], 1 << 44, 1, 0, 0);
    assert_matches!(newp::mae(&view), Err(Error::TooLarge { shape, .. }) if shape == (1 << 44, 1));
}

#[test]
fn invalid_sparse_sample_is_rejected_without_side_effects() {
    let cascade = Cascade::new(&[[0.0, 1.0]; 4], 9, 1, &mut newp::rng(0)).unwrap();
    let mut online_perceptron = Online::new(create_net(4, 1));
    let mut online_cascade = Online::new(cascade.clone());
    let mut collect_errors = |indices: &[usize], values: &[f64]| {
        [
            online_perceptron.classify_one((indices, values)).unwrap_err(),
            online_perceptron.learn_class((indices, values), 0).unwrap_err(),
            cascade.net_input_one((indices, values), &mut [0.0]).unwrap_err(),
            online_cascade.learn_one((indices, values), &[0.0]).unwrap_err(),
        ]
    };
    for error in collect_errors(&[1, 4], &[1.0, 1.0]) {
        assert_matches!(error, Error::IndexOutOfRange { name: "input", index: 4, count: 4, .. });
    }
    for error in collect_errors(&[2, 1], &[1.0, 1.0]) {
        assert_matches!(error, Error::IndicesNotAscending { position: 1, index: 1, .. });
    }
    for error in collect_errors(&[2, 2], &[1.0, 1.0]) {
        assert_matches!(error, Error::IndicesNotAscending { position: 1, index: 2, .. });
    }
    for error in collect_errors(&[2], &[1.0, 1.0]) {
        assert_matches!(error, Error::LengthMismatch { argument: "x.values", expected: 1, actual: 2, .. });
    }
    for error in collect_errors(&[0, 3], &[1.0, f64::NAN]) {
        assert_matches!(error, Error::NotFinite { argument: "x", row: 3, value, .. } if value.is_nan());
    }
    assert_eq!(online_perceptron, Online::new(create_net(4, 1)));
    assert_eq!(online_cascade, Online::new(cascade));
}

#[test]
fn sample_rows_give_same_results_as_matrix() {
    fn train(p: &impl Samples, t: &impl Samples) -> (Perceptron, DMatrix<f64>) {
        let mut net = Perceptron::from_data(p, t).unwrap();
        net.train_fcn = TrainFcn::Trainr { seed: 1 };
        net.train_param.epochs = 3;
        net.train(p, t).unwrap();
        let net_inputs = net.net_input(p).unwrap();
        (net, net_inputs)
    }
    let (p, labels) = load_digits();
    let t = newp::ind2vec(&labels, 10).unwrap();
    let expected = train(&p, &t);

    let array = Array2::from_shape_fn((p.ncols(), 64), |(sample, input)| p[(input, sample)]);
    let array_rows = SampleRows::new(array.as_slice().unwrap(), 64).unwrap();
    let flags: Vec<_> = t.iter().map(|&target| target == 1.0).collect();
    assert!(train(&array_rows, &SampleRows::new(&flags, 10).unwrap()) == expected);

    let vectors: Vec<Vec<f64>> = array.rows().into_iter().map(|row| row.to_vec()).collect();
    let target_arrays = flags.as_chunks::<10>().0;
    let nested_rows = SampleRows::from_rows(&vectors).unwrap();
    assert!(train(&nested_rows, &SampleRows::from_rows(target_arrays).unwrap()) == expected);

    let bytes = array.mapv(|pixel| pixel as u8);
    assert!(train(&SampleRows::new(bytes.as_slice().unwrap(), 64).unwrap(), &t) == expected);
    assert!(Perceptron::fit(&nested_rows, &labels).unwrap() == Perceptron::fit(&p, &labels).unwrap());
    assert_eq!(expected.0.classify(&SampleRows::<f64>::new(&[], 64).unwrap()).unwrap(), [0; 0]);
}

#[test]
fn sample_rows_are_not_copied() {
    let values = vec![1.0; 100 * 1000];
    let rows = vec![vec![1.0; 100]; 1000];
    let allocations = allocation_counter::measure(|| {
        newp::mae(&SampleRows::new(&values, 100).unwrap()).unwrap();
        newp::mae(&SampleRows::from_rows(&rows).unwrap()).unwrap();
    });
    assert!(allocations.bytes_total < size_of_val(&values[..]) as u64 / 10, "{allocations:?}");
}

#[test]
fn invalid_sample_rows_are_rejected() {
    assert_matches!(SampleRows::new(&[1.0], 0), Err(Error::Empty { name: "inputs", .. }));
    assert_matches!(
        SampleRows::new(&[1.0; 5], 2),
        Err(Error::IncompleteRow { value_count: 5, input_count: 2, .. })
    );
    assert_matches!(SampleRows::from_rows(&[[0.0; 2]; 0]), Err(Error::Empty { name: "samples", .. }));
    assert_matches!(SampleRows::from_rows(&[[0.0; 0]; 2]), Err(Error::Empty { name: "inputs", .. }));
    assert_matches!(
        SampleRows::from_rows(&[vec![1.0, 2.0], vec![3.0, 4.0], vec![5.0]]),
        Err(Error::RowLengthMismatch { row: 2, expected: 2, actual: 1, .. })
    );
    assert_matches!(
        create_net(2, 1).sim(&SampleRows::new(&[0.0, 0.0, f64::NAN, 0.0], 2).unwrap()),
        Err(Error::NotFinite { argument: "p", row: 0, column: 1, .. })
    );
}
