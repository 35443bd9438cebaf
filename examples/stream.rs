//! Trains on a stream, saves a checkpoint halfway, and verifies that resuming equals uninterrupted training.

mod common;

use newp::plot::plotpv;
use newp::rand::RngExt;
use newp::{Online, Perceptron};

const SAMPLE_COUNT: usize = 200_000;

/// Generates points that are labeled by a linear boundary, with 10% of the labels flipped.
fn generate_samples() -> impl Iterator<Item = ([f64; 2], [bool; 1])> {
    let mut rng = newp::rng(1);
    std::iter::repeat_with(move || {
        let x: [f64; 2] = [rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0)];
        (x, [(x[0] + 2.0 * x[1] > 0.5) != rng.random_bool(0.1)])
    })
}

/// Continues training until `online` has seen `sample_count` samples.
fn train_until(online: &mut Online, sample_count: usize) -> newp::Result<()> {
    let mut samples = generate_samples().take(sample_count).skip(online.presented() as usize);
    samples.try_for_each(|(x, t)| online.learn_one(&x, &t).map(drop))
}

fn main() -> common::Result {
    let mut net = Perceptron::new_p(&[[-1.0, 1.0]; 2], 1)?;
    net.train_param.average = true;

    let mut first_half = Online::new(net.clone());
    train_until(&mut first_half, SAMPLE_COUNT / 2)?;
    let checkpoint_path = common::prepare_output("stream.json")?;
    std::fs::write(&checkpoint_path, serde_json::to_string(&first_half)?)?;

    let mut resumed: Online = serde_json::from_str(&std::fs::read_to_string(&checkpoint_path)?)?;
    train_until(&mut resumed, SAMPLE_COUNT)?;
    let mut uninterrupted = Online::new(net);
    train_until(&mut uninterrupted, SAMPLE_COUNT)?;
    assert_eq!(resumed, uninterrupted);
    println!(
        "after {} samples, the resumed stream equals an uninterrupted one:\n{}",
        resumed.presented(),
        resumed.net()
    );

    let (points, targets): (Vec<_>, Vec<_>) = generate_samples().take(300).unzip();
    let p = newp::nalgebra::DMatrixView::from_slice(points.as_flattened(), 2, 300);
    let t = newp::nalgebra::DMatrixView::from_slice(targets.as_flattened(), 1, 300);
    let figure = plotpv(&p, &t)?
        .plotpc(&resumed.net())?
        .label("average")
        .plotpc(resumed.current())?
        .label("last weights");
    figure
        .title("Averaged and final weights, on noisy labels")
        .save(common::prepare_output("stream.svg")?)?;
    Ok(())
}
