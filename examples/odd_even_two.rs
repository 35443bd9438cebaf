//! Trains one neuron for even digits and one for odd digits. For some inputs both fire, or neither does.

mod common;

use common::glyphs;
use newp::plot::{plotimages, plotperf};
use newp::{Perceptron, ind2vec};

fn main() -> common::Result {
    let p = glyphs::to_matrix(&glyphs::DIGITS);
    let t = ind2vec(&[0, 1, 0, 1, 0, 1, 0, 1, 0, 1], 2)?;
    let mut net = Perceptron::new_p(&[[0.0, 1.0]; 15], 2)?;
    let tr = net.train(&p, &t)?;
    println!("{net}\nperf = {:?}", tr.perf);

    let path = common::prepare_output("odd_even_two.mat")?;
    net.save(&path)?;
    let net = Perceptron::load(&path)?;
    let test_p = glyphs::to_matrix(&[
        glyphs::DAMAGED_ZERO,
        glyphs::DIGITS[1],
        glyphs::NON_DIGITS[0],
        glyphs::NON_DIGITS[1],
    ]);
    let describe_output = |a: &[f64]| match a {
        [1.0, 0.0] => "10: even",
        [0.0, 1.0] => "01: odd",
        [1.0, 1.0] => "11: in conflict",
        _ => "00: rejected",
    };
    let captions: Vec<_> = net.sim(&test_p)?.as_slice().chunks(2).map(describe_output).collect();
    println!("a damaged 0, the 1, and two non-digits give {captions:?}");

    let figure = plotimages(&test_p, 5, 3)?.captions(&captions);
    figure
        .title("Four glyphs, and the net's outputs")
        .save(common::prepare_output("odd_even_two_glyphs.svg")?)?;
    plotperf(&tr).save(common::prepare_output("odd_even_two_perf.svg")?)?;
    Ok(())
}
