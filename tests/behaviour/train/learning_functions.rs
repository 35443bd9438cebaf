//! `learnp` and `learnpn` as free functions.

use std::assert_matches;

use newp::nalgebra::dmatrix;
use newp::{Error, LearnFcn};

use crate::common::create_net;

#[test]
fn learning_functions_return_the_update_that_adapt_applies() {
    let p = newp::rng(0).rand(3, 5);
    let t = newp::ind2vec(&[0, 1, 1, 3, 2], 4).unwrap();
    let mut learnp_net = create_net(3, 4);
    let mut learnpn_net = create_net(3, 4).with_learn_fcn(LearnFcn::Learnpn);
    learnp_net.adapt(&p, &t).unwrap();
    let e = learnpn_net.adapt(&p, &t).unwrap().e;
    assert_eq!(newp::learnp(&p, &e).unwrap(), learnp_net.iw());
    assert_eq!(newp::learnpn(&p, &e).unwrap(), learnpn_net.iw());
}

#[test]
fn learnp_rejects_transposed_errors_and_overflow() {
    assert_matches!(
        newp::learnp(&newp::rng(0).rand(3, 5), &newp::rng(1).rand(5, 4)),
        Err(Error::ShapeMismatch { argument: "e", expected: (5, 5), actual: (5, 4), .. })
    );
    assert_matches!(
        newp::learnp(&dmatrix![1e300], &dmatrix![1e300]),
        Err(Error::Overflow { column: Some(0), .. })
    );
}
