//! Times pathological inputs, for which a fast path does not apply, against typical inputs of the same size.

mod common;

use common::timer::{Timing, measure};
use newp::mat::{MatFile, MatWriter};
use newp::nalgebra::{DMatrix, DMatrixView, Dyn};
use newp::nalgebra_sparse::{CooMatrix, CscMatrix};
use newp::rand::RngExt;
use newp::{Cascade, CsvReader, Perceptron, Samples, TrainFcn, TransferFcn, Twister, init};

const INPUT_COUNT: usize = 200;
const SAMPLE_COUNT: usize = 20_000;

fn print_row(name: &str, timing: Timing, baseline: Timing) {
    println!("| {name} | {timing} | {baseline} | {:.1}× |", baseline.speedup_over(timing));
}

fn create_random_net(input_count: usize, neuron_count: usize) -> Perceptron {
    let mut net = Perceptron::new_p(&vec![[0.0, 1.0]; input_count], neuron_count).unwrap();
    net.init(init::rands, init::rands, &mut newp::rng(1)).unwrap();
    net
}

fn measure_classify(net: &Perceptron, p: &impl Samples) -> Timing {
    measure(|| net.classify(p).unwrap())
}

fn measure_train(p: &impl Samples, t: &DMatrix<f64>, train_fcn: TrainFcn) -> Timing {
    let mut net = Perceptron::new_p(&[[0.0, 1.0]; INPUT_COUNT], t.nrows()).unwrap();
    net.transfer_fcn = TransferFcn::Compet;
    net.train_fcn = train_fcn;
    net.train_param.epochs = 5;
    measure(|| net.clone().train(p, t).unwrap())
}

fn benchmark_classify(p: &DMatrix<f64>) {
    let net = create_random_net(INPUT_COUNT, 200);
    let baseline = measure_classify(&net, p);
    let mut p_with_large_input = p.clone();
    p_with_large_input.row_mut(7).fill(1e12);
    print_row("`classify`, one input of 1e12", measure_classify(&net, &p_with_large_input), baseline);
    let identical_neurons =
        Perceptron::from_weights(&net.iw().select_rows(&[0; 200]), &DMatrix::<f64>::zeros(200, 1)).unwrap();
    print_row("`classify`, identical neurons", measure_classify(&identical_neurons, p), baseline);
}

fn benchmark_train(p: &DMatrix<f64>) {
    let t = newp::ind2vec(&create_random_net(INPUT_COUNT, 10).classify(p).unwrap(), 10).unwrap();
    let baseline = measure_train(p, &t, TrainFcn::Trainc);
    print_row("`train`, values near 1e140", measure_train(&(p * 1e140), &t, TrainFcn::Trainc), baseline);
    print_row("`train`, subnormal values", measure_train(&(p * 1e-310), &t, TrainFcn::Trainc), baseline);
    let transposed = p.transpose();
    let row_major = DMatrixView::<f64, Dyn, Dyn>::from_slice_with_strides(
        transposed.as_slice(),
        INPUT_COUNT,
        SAMPLE_COUNT,
        SAMPLE_COUNT,
        1,
    );
    let shuffled = TrainFcn::Trainr { seed: 0 };
    print_row(
        "`train`, shuffled, row-major",
        measure_train(&row_major, &t, shuffled),
        measure_train(p, &t, shuffled),
    );
}

fn benchmark_loaded_net(rng: &mut Twister) {
    const VOCABULARY_SIZE: usize = 200_000;
    const WORDS_PER_SAMPLE: usize = 40;
    let mut word_counts = CooMatrix::new(VOCABULARY_SIZE, SAMPLE_COUNT);
    for index in 0..WORDS_PER_SAMPLE * SAMPLE_COUNT {
        word_counts.push(rng.random_range(0..VOCABULARY_SIZE), index / WORDS_PER_SAMPLE, 1.0);
    }
    let p = CscMatrix::from(&word_counts);
    let net = create_random_net(VOCABULARY_SIZE, 20);
    let loaded = Perceptron::from_bytes(&net.to_bytes().unwrap()).unwrap();
    print_row("sparse `classify`, loaded net", measure_classify(&loaded, &p), measure_classify(&net, &p));
}

/// Compares the time per item at `item_count` and at a tenth of it. The ratio is 1 for linear complexity.
fn benchmark_scaling(name: &str, item_count: usize, measure_items: fn(usize) -> Timing) {
    let baseline_count = item_count / 10;
    print_row(
        &format!("{name}, {item_count} against {baseline_count}"),
        measure_items(item_count).per_item(item_count),
        measure_items(baseline_count).per_item(baseline_count),
    );
}

fn measure_plot_patterns(pattern_count: usize) -> Timing {
    let t = DMatrix::from_fn(12, pattern_count, |bit, q| q >> bit & 1 == 1);
    let p = newp::rng(0).rand(2, pattern_count);
    measure(|| newp::plot::plotpv(&p, &t).unwrap().to_svg().unwrap())
}

fn measure_mat_variables(variable_count: usize) -> Timing {
    let add_variable =
        |writer: MatWriter, index| writer.matrix(&format!("v{index}"), &DMatrix::<f64>::zeros(1, 1)).unwrap();
    measure(|| {
        let bytes = (0..variable_count).fold(MatWriter::new(), add_variable).into_bytes();
        let file = MatFile::from_bytes(bytes).unwrap();
        file.names().iter().for_each(|name| _ = file.matrix(name).unwrap());
    })
}

fn measure_ignored_columns(column_count: usize) -> Timing {
    let names = Vec::from_fn(column_count, |column| format!("c{column}"));
    let text = format!("{}\n{}", names.join(","), vec!["1"; column_count].join(","));
    let reader = names[1..].iter().fold(CsvReader::new(), |reader, name| reader.ignore(name));
    measure(|| reader.read_from(text.as_bytes()).unwrap())
}

fn benchmark_single_sample(p: &DMatrix<f64>, rng: &mut Twister) {
    for class_count in [26, 200] {
        let mut cascade = Cascade::new(&[[-0.5, 0.5]; INPUT_COUNT], 2000, class_count, rng).unwrap();
        cascade.output = create_random_net(2000, class_count);
        print_row(
            &format!("`Cascade::classify_one`, {class_count} classes, against `classify` on one column"),
            measure(|| cascade.classify_one(p.column(0).as_slice())),
            measure(|| cascade.classify(&p.column(0))),
        );
    }
}

fn main() {
    println!("| input | time | baseline | ratio |\n| --- | ---: | ---: | ---: |");
    let mut rng = newp::rng(0);
    let p = rng.rand(INPUT_COUNT, SAMPLE_COUNT).add_scalar(-0.5);
    benchmark_classify(&p);
    benchmark_train(&p);
    benchmark_loaded_net(&mut rng);
    benchmark_scaling("`plotpv`, per target pattern", 3000, measure_plot_patterns);
    benchmark_scaling("MAT-file, per variable", 20_000, measure_mat_variables);
    benchmark_scaling("CSV, per ignored column", 50_000, measure_ignored_columns);
    benchmark_single_sample(&p, &mut rng);
}
