//! Times every method that processes data on four problem shapes, then measures how the time and memory of
//! `train` and `sim` scale.

mod common;

use common::timer::{Timing, measure};
use common::{Problem, Shape, create_net, generate_problem, measure_peak_memory};
use newp::nalgebra::{DMatrix, DMatrixView};
use newp::{Cascade, LearnFcn, Online, Perceptron, Samples, TrainFcn, TransferFcn, init};

/// Few inputs, a typical shape, many inputs, and many neurons.
const SHAPES: [Shape; 4] = [
    Shape::new(2, 500_000, 1),
    Shape::new(200, 20_000, 10),
    Shape::new(100_000, 100, 1),
    Shape::new(100, 2000, 1000),
];

fn measure_train(net: &Perceptron, p: &impl Samples, t: &DMatrix<f64>) -> Timing {
    measure(|| net.clone().train(p, t).unwrap())
}

fn measure_methods(shape: Shape) -> Vec<(&'static str, Timing)> {
    let Shape { input_count, sample_count, neuron_count } = shape;
    let Problem { p, t } = generate_problem(shape);
    let untrained = create_net(input_count, neuron_count, 5);
    let measure_with_setting = |configure: fn(&mut Perceptron)| {
        let mut net = untrained.clone();
        configure(&mut net);
        let t = if net.transfer_fcn == TransferFcn::Hardlims { t.map(|t| 2.0 * t - 1.0) } else { t.clone() };
        measure_train(&net, &p, &t)
    };
    let mut trained = untrained.clone();
    trained.train(&p, &t).unwrap();
    let p_f32 = p.map(|x| x as f32);
    let p_u8 = p.map(|x| (128.0 * (x + 1.0)) as u8);
    let transposed = p.transpose();
    let p_row_major = DMatrixView::from_slice_with_strides(
        transposed.as_slice(),
        input_count,
        sample_count,
        sample_count,
        1,
    );
    let p_binary = p.map(|x| f64::from(x > 0.0));
    let p_mixed_scales = p.map_with_location(|input, _, x| x * 10f64.powi(input as i32 % 13 - 6));
    let sample_weights = vec![0.5; sample_count];
    let mut cascade = Cascade::new(untrained.ranges(), 200, neuron_count, &mut newp::rng(0)).unwrap();
    cascade.output.train_param = untrained.train_param;

    vec![
        ("`train`, 5 epochs", measure_train(&untrained, &p, &t)),
        ("… shuffled", measure_with_setting(|net| net.train_fcn = TrainFcn::Trainr { seed: 0 })),
        ("… `Trainb`", measure_with_setting(|net| net.train_fcn = TrainFcn::Trainb)),
        ("… averaged", measure_with_setting(|net| net.train_param.average = true)),
        ("… `Learnpn`", measure_with_setting(|net| net.learn_fcn = LearnFcn::Learnpn)),
        ("… `Hardlims`", measure_with_setting(|net| net.transfer_fcn = TransferFcn::Hardlims)),
        (
            "… equal-sized validation set",
            measure(|| untrained.clone().train_with(&p, &t).validation(&p, &t).run().unwrap()),
        ),
        (
            "… sample weights",
            measure(|| untrained.clone().train_with(&p, &t).sample_weights(&sample_weights).run().unwrap()),
        ),
        ("… `f32`", measure_train(&untrained, &p_f32, &t)),
        ("… `u8`", measure_train(&untrained, &p_u8, &t)),
        ("… row-major", measure_train(&untrained, &p_row_major, &t)),
        ("… binary inputs", measure_train(&untrained, &p_binary, &t)),
        ("… scales from 10⁻⁶ to 10⁶", measure_train(&untrained, &p_mixed_scales, &t)),
        ("… 200 hidden neurons", measure(|| cascade.clone().train(&p, &t).unwrap())),
        ("`adapt`", measure(|| untrained.clone().adapt(&p, &t).unwrap())),
        ("`adapt_sequence`", measure(|| untrained.clone().adapt_sequence(&p, &t).unwrap())),
        ("`Online::learn`", measure(|| Online::new(untrained.clone()).learn(&p, &t).unwrap())),
        ("`sim`", measure(|| trained.sim(&p).unwrap())),
        ("… `u8`", measure(|| trained.sim(&p_u8).unwrap())),
        ("… row-major", measure(|| trained.sim(&p_row_major).unwrap())),
        ("… 200 hidden neurons", measure(|| cascade.sim(&p).unwrap())),
        ("`classify`", measure(|| trained.classify(&p).unwrap())),
        ("`net_input`", measure(|| trained.net_input(&p).unwrap())),
        ("`minmax`", measure(|| newp::minmax(&p).unwrap())),
        ("`mapminmax` and `apply`", measure(|| newp::mapminmax(&p).unwrap().apply(&p).unwrap())),
        ("`perform`", measure(|| trained.perform(&t, &t).unwrap())),
        ("`init`", measure(|| untrained.clone().init(init::rands, init::rands, &mut newp::rng(0)).unwrap())),
        #[cfg(feature = "mat")]
        (
            "`to_bytes` and `from_bytes`",
            measure(|| Perceptron::from_bytes(&trained.to_bytes().unwrap()).unwrap()),
        ),
    ]
}

fn format_shape(Shape { input_count, sample_count, neuron_count }: Shape) -> String {
    format!("{sample_count} × {input_count}, {neuron_count}")
}

fn print_method_table() {
    let columns = SHAPES.map(measure_methods);
    println!("| Q × R, S | {} |", SHAPES.map(format_shape).join(" | "));
    println!("| --- |{}", " ---: |".repeat(SHAPES.len()));
    for (row, (name, _)) in columns[0].iter().enumerate() {
        println!("| {name} | {} |", columns.each_ref().map(|column| column[row].1.to_string()).join(" | "));
    }
}

fn print_scaling_table() {
    println!(
        "\n| Q × R, S, epochs | `train` | peak memory | documented bound | `sim` | peak memory | output size |"
    );
    println!("| --- |{}", " ---: |".repeat(6));
    for (shape, epochs) in [
        (Shape::new(200, 50_000, 10), 5),
        (Shape::new(200, 500_000, 10), 5),
        (Shape::new(2000, 50_000, 10), 5),
        (Shape::new(200, 50_000, 100), 5),
        (Shape::new(200, 50_000, 10), 50),
        (Shape::new(1, 5_000_000, 1), 5),
        (Shape::new(9, 2_000_000, 3), 5),
    ] {
        let Problem { p, t } = generate_problem(shape);
        let mut untrained = create_net(shape.input_count, shape.neuron_count, epochs);
        untrained.train_fcn = TrainFcn::Trainr { seed: 0 };
        untrained.train_param.average = true;
        untrained.train_param.keep_best = true;
        let mut net = untrained.clone();
        let (_, train_bytes) = measure_peak_memory(|| net.train(&p, &t).unwrap());
        let (_, sim_bytes) = measure_peak_memory(|| net.sim(&p).unwrap());
        // The memory bound of `train` in docs/performance.md.
        let bound_bytes = 0.6 * (8 * p.len()) as f64 + (32 * shape.sample_count + 40 * net.iw().len()) as f64;
        println!(
            "| {}, {epochs} | {} | {:.0} MB | {:.0} MB | {} | {:.0} MB | {:.0} MB |",
            format_shape(shape),
            measure_train(&untrained, &p, &t),
            train_bytes / 1e6,
            bound_bytes / 1e6,
            measure(|| net.sim(&p).unwrap()),
            sim_bytes / 1e6,
            (8 * t.len()) as f64 / 1e6,
        );
    }
}

fn main() {
    print_method_table();
    print_scaling_table();
}
