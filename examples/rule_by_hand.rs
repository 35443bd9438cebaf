//! Applies the perceptron learning rule one sample at a time, and plots the resulting decision boundary.

mod common;

use newp::Perceptron;
use newp::nalgebra::{self, dmatrix};
use newp::plot::plotpv;

fn main() -> common::Result {
    let p = dmatrix![2., 1., -2., -1.; 2., -2., 2., 0.];
    let t = dmatrix![0., 1., 0., 1.];
    let mut net = Perceptron::new_p(&[[-2.0, 2.0]; 2], 1)?;

    println!("sample    n   a   e   W         b");
    for (sample, (p, t)) in p.column_iter().zip(t.column_iter()).enumerate() {
        let n = net.net_input(&p)?[0];
        let adapted = net.adapt(&p, &t)?;
        let a = adapted.y[0];
        let e = adapted.e[0];
        let w = net.iw();
        let b = net.b()[0];
        println!("{sample:6} {n:4} {a:3} {e:3}   [{} {}] {b:3}", w[0], w[1]);
    }

    let tr = Perceptron::from_data(&p, &t)?.train(&p, &t)?;
    println!("train makes the same updates: perf = {:?}", tr.perf);
    plotpv(&p, &t)?
        .plotpc(&net)?
        .title("The rule by hand")
        .save(common::prepare_output("rule_by_hand.svg")?)?;
    Ok(())
}
