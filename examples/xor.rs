//! Solves XOR with two layers: first as a toolbox script does, then with a `Cascade`.

mod common;

use newp::mat::{MatFile, MatWriter};
use newp::nalgebra::{self, dmatrix};
use newp::plot::plotpv;
use newp::{Cascade, Perceptron, Stop, init, separability};

fn main() -> common::Result {
    let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
    let t = dmatrix![0., 1., 1., 0.];
    let mut rng = newp::rng(0);
    println!("One layer: {}", separability(&p, &t)?);

    // A random, untrained layer feeds a trained one. Few random layers make XOR linearly separable, so this
    // retries until training converges.
    let mut attempt_count = 0;
    let (net1, mut net2) = loop {
        attempt_count += 1;
        let mut net1 = Perceptron::new_p(&[[0.0, 1.0]; 2], 3)?;
        net1.init(init::rands, init::rands, &mut rng)?;
        let net2 = Perceptron::new_p(&[[0.0, 1.0]; 3], 1)?;
        if net2.clone().train(&net1.sim(&p)?, &t)?.stop == Stop::GoalMet {
            break (net1, net2);
        }
    };
    println!("With two separate nets, attempt {attempt_count} converges:");
    net2.train_param.show = Some(1);
    net2.train(&net1.sim(&p)?, &t)?;

    let path = common::prepare_output("xor.mat")?;
    MatWriter::new().perceptron("net1", &net1)?.perceptron("net2", &net2)?.save(&path)?;
    let file = MatFile::open(&path)?;
    let a = file.perceptron("net2")?.sim(&file.perceptron("net1")?.sim(&p)?)?;
    println!("after loading, the two nets give {:?}", a.as_slice());

    let mut net = Cascade::new(&[[0.0, 1.0]; 2], 3, 1, &mut rng)?;
    net.output.train_param.epochs = 100;
    let result = net.train_until_goal(&p, &t, 500, &mut rng)?;
    println!(
        "A Cascade, on draw {}: {}; it gives {:?}",
        result.draws,
        result.record,
        net.sim(&p)?.as_slice()
    );

    let figure = plotpv(&p, &t)?.plotpc(&net)?.plotpc(net.hidden())?.label("hidden");
    figure.title("XOR, by a cascade with three hidden neurons").save(common::prepare_output("xor.svg")?)?;
    Ok(())
}
