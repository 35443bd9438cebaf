//! Trains one neuron to classify digits as even or odd, saves it, and loads it to classify a damaged digit.

mod common;

use common::glyphs;
use newp::Perceptron;
use newp::nalgebra::{self, dmatrix};
use newp::plot::{plotimages, plotperf};

fn main() -> common::Result {
    let p = glyphs::to_matrix(&glyphs::DIGITS);
    let t = dmatrix![1., 0., 1., 0., 1., 0., 1., 0., 1., 0.];
    let mut net = Perceptron::new_p(&[[0.0, 1.0]; 15], 1)?;
    let tr = net.train(&p, &t)?;
    println!("{net}\nperf = {:?}", tr.perf);

    let path = common::prepare_output("odd_even.mat")?;
    net.save(&path)?;
    let net = Perceptron::load(&path)?;
    let a = net.sim(&glyphs::to_matrix(&[glyphs::DAMAGED_ZERO, glyphs::DIGITS[1]]))?;
    println!("a damaged 0 gives {}, and the 1 gives {}", a[0], a[1]);

    plotimages(&p, 5, 3)?.title("Training glyphs").save(common::prepare_output("odd_even_glyphs.svg")?)?;
    plotperf(&tr).save(common::prepare_output("odd_even_perf.svg")?)?;
    Ok(())
}
