//! Animates the decision boundary of a net during training.

mod common;

use newp::plot::plotpv;
use newp::{Perceptron, str2num};

fn main() -> common::Result {
    let p = str2num("[-0.5 -0.7 0.3 -0.1 0.8 -0.2 0.5 0.1; -0.5 0.5 -0.5 1.0 0.1 0.3 0.7 -0.9]")?;
    let t = str2num("[1 1 0 0 0 1 0 1]")?;
    let mut net = Perceptron::from_data(&p, &t)?;

    let mut steps = Vec::new();
    while net.sim(&p)? != t {
        for (p, t) in p.column_iter().zip(t.column_iter()) {
            if net.adapt(&p, &t)?.e[0] != 0.0 {
                steps.push(net.clone());
            }
        }
    }
    println!("after {} weight updates: {net}", steps.len());
    let figure = plotpv(&p, &t)?.animate(&steps)?.title("Each mistake moves the boundary");
    Ok(figure.save(common::prepare_output("learning.svg")?)?)
}
