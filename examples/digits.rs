//! Fits a `Perceptron` and a `Cascade` to handwritten digits, and evaluates them on a test set.

mod common;

use newp::plot::{plotconfusion, plotimages, plotweights};
use newp::{Confusion, Dataset, dividestratified};

fn main() -> common::Result {
    let digits = Dataset::read_csv(common::get_data_path("digits.csv"), "digit")?;
    let split = dividestratified(&digits.labels, 0.75, 0.0, 0.25, &mut newp::rng(0))?;
    let train = digits.select(&split.train)?;
    let test = digits.select(&split.test)?;
    println!("training on {} digits, testing on {} others", train.p.ncols(), test.p.ncols());

    // Without a progress bar, these calls are `Perceptron::fit(&p, &labels)` and `Cascade::fit(&p, &labels)`.
    let net = common::create_fit_with_progress("Perceptron")?.perceptron(&train.p, &train.labels)?;
    let perceptron_confusion = Confusion::new(&test.labels, &net.classify(&test.p)?)?;
    println!("Perceptron: accuracy {:.3}", perceptron_confusion.accuracy());

    let cascade = common::create_fit_with_progress("Cascade")?.cascade(&train.p, &train.labels)?;
    let cascade_confusion = Confusion::new(&test.labels, &cascade.classify(&test.p)?)?;
    println!(
        "Cascade:    accuracy {:.3}, with {} hidden neurons",
        cascade_confusion.accuracy(),
        cascade.hidden().neurons()
    );

    let captions: Vec<_> = test.labels.iter().map(usize::to_string).collect();
    plotimages(&test.p.columns(0, 15), 8, 8)?
        .captions(&captions)
        .save(common::prepare_output("digits.svg")?)?;
    plotweights(&net, 8, 8)?
        .title("The weights of each neuron")
        .save(common::prepare_output("digits_weights.svg")?)?;
    plotconfusion(&perceptron_confusion).save(common::prepare_output("digits_confusion.svg")?)?;
    Ok(())
}
