//! The random number generator. The output for a seed is part of the API.

use newp::rand::RngExt;

#[test]
fn rng_matches_matlab() {
    assert_eq!(
        newp::rng(0).rand(3, 1).as_slice(),
        [0.8147236863931789, 0.9057919370756192, 0.12698681629350606]
    );
    assert_eq!(newp::rng(1).random::<f64>(), 0.417022004702574);
}
