//! Fits both models to Fashion-MNIST. The argument is the directory of the data set, which is
//! /usr/share/datasets/fashion-mnist for Debian's `dataset-fashion-mnist` package.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use common::fashion_mnist::{CLASS_NAMES, read_split};
use newp::Confusion;
use newp::plot::{plotconfusion, plotweights};

fn main() -> ExitCode {
    common::report_result(run())
}

fn run() -> common::Result {
    let directory = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: fashion_mnist DIRECTORY")?);
    let (p, labels) = read_split(&directory, "train")?;
    let (test_p, test_labels) = read_split(&directory, "t10k")?;

    let start = Instant::now();
    let mut net = common::create_fit_with_progress("Perceptron")?.perceptron(&p, &labels)?;
    let elapsed = start.elapsed();
    let perceptron_confusion = Confusion::new(&test_labels, &net.classify(&test_p)?)?;
    println!("Perceptron: accuracy {:.4}, fitted in {elapsed:.1?}", perceptron_confusion.accuracy());

    let start = Instant::now();
    let cascade = common::create_fit_with_progress("Cascade")?.cascade(&p, &labels)?;
    let elapsed = start.elapsed();
    let cascade_confusion =
        Confusion::new(&test_labels, &cascade.classify(&test_p)?)?.with_names(&CLASS_NAMES)?;
    println!("Cascade:    accuracy {:.4}, fitted in {elapsed:.1?}", cascade_confusion.accuracy());

    net.class_names = CLASS_NAMES.map(String::from).into();
    plotweights(&net, 28, 28)?.save(common::prepare_output("fashion_weights.svg")?)?;
    plotconfusion(&cascade_confusion).save(common::prepare_output("fashion_confusion.svg")?)?;
    Ok(())
}
