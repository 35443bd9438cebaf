//! Error messages whose advice is computed from the fields.

use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, TransferFcn};

use crate::common::{and_targets, create_linear_net, create_net, gate_inputs, xor_targets};

#[test]
fn error_is_thread_safe() {
    fn assert_thread_safe<T: std::error::Error + Send + Sync + 'static>() {}
    assert_thread_safe::<Error>();
}

#[test]
fn sample_target_mismatch_names_matrix_to_transpose() {
    for (p_shape, t_shape, advice) in [
        ((4, 2), (4, 1), ", so use SampleRows if the data is row-major, or else transpose both"),
        ((2, 4), (4, 1), ", so use SampleRows if the data is row-major, or else transpose the targets"),
        ((4, 2), (1, 4), ", so use SampleRows if the data is row-major, or else transpose the samples"),
        ((2, 4), (1, 2), ""),
    ] {
        let p = DMatrix::<f64>::zeros(p_shape.0, p_shape.1);
        let t = DMatrix::<f64>::zeros(t_shape.0, t_shape.1);
        let expected = format!(
            "p is {} × {} and its targets are {} × {}, but the net requires 2 × Q and 1 × Q: each sample is a column{advice}",
            p_shape.0, p_shape.1, t_shape.0, t_shape.1
        );
        assert_eq!(create_net(2, 1).train(&p, &t).unwrap_err().to_string(), expected);
    }
}

#[test]
fn input_count_mismatch_suggests_transpose() {
    assert_eq!(
        create_net(2, 1).sim(&gate_inputs().transpose()).unwrap_err().to_string(),
        "p is 4 × 2, but the net has 2 input(s): each sample is a column, so use SampleRows if the data is \
         row-major, or else transpose it"
    );
    assert_eq!(
        newp::Perceptron::fit(&gate_inputs().transpose(), &[0, 0, 0, 1]).unwrap_err().to_string(),
        "the matrix is 4 × 2, with 4 labels: each sample is a column, so use SampleRows if the data is row-major, \
         or else transpose it"
    );
    assert_eq!(
        create_net(2, 1).sim(&and_targets()).unwrap_err().to_string(),
        "p is 1 × 4, but the net has 2 input(s): each sample is a column"
    );
}

#[test]
fn invalid_target_suggests_encoding() {
    for (transfer_fcn, value, low, advice) in [
        (TransferFcn::Hardlim, -1.0, 0, ": for targets of -1 and 1, set transfer_fcn to Hardlims"),
        (TransferFcn::Hardlims, 0.0, -1, ": for targets of 0 and 1, set transfer_fcn to Hardlim"),
        (TransferFcn::Hardlim, 2.0, 0, ": convert class indices to targets with ind2vec"),
        (TransferFcn::Hardlim, 0.5, 0, ""),
    ] {
        let mut net = create_net(1, 1);
        net.transfer_fcn = transfer_fcn;
        assert_eq!(
            net.train(&dmatrix![0.], &dmatrix![value]).unwrap_err().to_string(),
            format!(
                "t contains {value} at row 0, column 0 (from 0), but the net outputs only {low} and 1{advice}"
            )
        );
    }
}

#[test]
fn debug_format_prints_message() {
    let error = create_linear_net(2, 5.0).train(&gate_inputs(), &xor_targets()).unwrap_err();
    assert_eq!(
        format!("{error:?}"),
        "training diverged: scale the inputs down, or lower the learning rate, which is 5 for the weights and 5 \
         for the biases, by with_learn_fcn(LearnFcn::Learnwh { lr })"
    );
}
