//! Tests that run.mjs calls in WebAssembly without an operating system. Each returns `true` if it passes.

#[allow(dead_code)]
#[path = "../behaviour/digests.rs"]
mod digests;

use std::time::Duration;

use newp::nalgebra::DMatrix;
use newp::{Cascade, Error, Perceptron};

#[unsafe(no_mangle)]
pub extern "C" fn training_and_inference_match_digest() -> bool {
    let (p, labels) = digests::load_repeated_digits();
    digests::compute_training_digest(&p, &labels) == digests::TRAINING
}

#[unsafe(no_mangle)]
pub extern "C" fn fit_matches_digest() -> bool {
    let (p, labels) = digests::load_digits();
    digests::compute_fit_digest(&p, &labels) == digests::FIT
}

#[unsafe(no_mangle)]
pub extern "C" fn smooth_layers_match_digest() -> bool {
    let (p, labels) = digests::load_digits();
    digests::compute_smooth_digest(&p, &labels) == digests::SMOOTH
}

#[unsafe(no_mangle)]
pub extern "C" fn linear_design_matches_digest() -> bool {
    let (p, labels) = digests::load_digits();
    digests::compute_linear_digest(&p, &labels) == digests::LINEAR
}

#[unsafe(no_mangle)]
pub extern "C" fn network_matches_digest() -> bool {
    digests::network::compute_network_digest() == digests::network::NETWORK
}

#[unsafe(no_mangle)]
pub extern "C" fn from_bytes_succeeds_and_save_fails() -> bool {
    let Ok(net) = Cascade::from_bytes(include_bytes!("../fixtures/format_1_wired.mat")) else { return false };
    net.classify_one(&vec![0.0; net.inputs()]).is_ok() && matches!(net.save("net.mat"), Err(Error::Io { .. }))
}

#[unsafe(no_mangle)]
pub extern "C" fn train_rejects_time_limit() -> bool {
    let p = DMatrix::<f64>::zeros(1, 1);
    let mut net = Perceptron::new_p(&[[0.0, 1.0]], 1).unwrap();
    net.train_param.time = Some(Duration::from_secs(1));
    matches!(net.train(&p, &p), Err(Error::ClockUnavailable))
}
