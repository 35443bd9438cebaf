//! Disables each of the kernel's fast paths in turn, and prints the slowdown.
//!
//! A fast path must gain 5% in the geometric mean, or 20% on some workload. The arguments are optional: a seed for
//! the random shapes, and the names of the paths to measure.

#[allow(dead_code)]
#[path = "common/timer.rs"]
mod timer;

use std::hint::black_box;
use std::rc::Rc;

use newp::nalgebra::{DMatrix, DMatrixView};
use newp::nalgebra_sparse::CscMatrix;
use newp::rand::rngs::Xoshiro256PlusPlus as Rng;
use newp::rand::seq::IndexedRandom;
use newp::rand::{RngExt, SeedableRng};
use newp::{
    Cascade, FastPath, KernelConfig, LearnFcn, Online, Perceptron, Samples, TrainFcn, TransferFcn, init,
};
use timer::{Timing, measure_interleaved};

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Train,
    Classify,
    /// `classify_one` or `learn_class`.
    SingleSample,
}

/// Each fast path, and the operations that can reach it.
const FAST_PATHS: &[(FastPath, &[Operation])] = {
    use FastPath::*;
    use Operation::*;
    &[
        (QuantizedTiles, &[Train, Classify]),
        (QuantizedCache, &[Train]),
        (ExactIntegers, &[Train, Classify]),
        (ScaleReuse, &[Train, Classify]),
        (TilePrefetch, &[Train]),
        (ShortLoop, &[Train]),
        (TrainingFallback, &[Train]),
        (InferenceFallback, &[Train, Classify]),
        (DotProducts, &[Train, Classify]),
        (SampleLanes, &[Train, Classify]),
        (SingleNeuron, &[Train, Classify]),
        (OuterProduct, &[Train]),
        (SampleCache, &[Train]),
        (SparsePrefetch, &[Train]),
        (HugePages, &[Train]),
        (ErrorCount, &[Train]),
        (BackgroundEvaluation, &[Train]),
        (NeuronGroups, &[Train]),
        (Threads, &[Train, Classify]),
        (SingleSampleQuantized, &[SingleSample]),
        (SingleSampleDot, &[SingleSample]),
        (SingleSampleCopy, &[SingleSample]),
    ]
};

const RANDOM_SHAPE_COUNT: usize = 16;

struct Workload {
    operation: Operation,
    name: String,
    run: Box<dyn Fn()>,
}

impl Workload {
    /// Returns the timings with `path` enabled and disabled.
    fn compare(&self, path: FastPath) -> [Timing; 2] {
        let config = KernelConfig { disabled: Some(path), ..KernelConfig::AUTOMATIC };
        measure_interleaved([&mut || (self.run)(), &mut || config.install(&self.run)])
    }
}

#[derive(Clone, Copy, Debug)]
enum Distribution {
    Uniform,
    Binary,
    /// The magnitudes of the inputs span this many powers of ten.
    Scaled(u8),
}

#[derive(Clone, Copy)]
struct Shape {
    sample_count: usize,
    input_count: usize,
    class_count: usize,
    epoch_count: usize,
    /// The fraction of labels that are replaced at random.
    label_noise: f64,
    distribution: Distribution,
}

impl Shape {
    fn new(sample_count: usize, input_count: usize, class_count: usize) -> Self {
        let distribution = Distribution::Uniform;
        Self { sample_count, input_count, class_count, epoch_count: 10, label_noise: 0.02, distribution }
    }

    /// Draws from the ranges of benches/peers, with a lower limit on the size.
    fn random(rng: &mut Rng) -> Self {
        let mut draw_log_uniform = |min: f64, max: f64| rng.random_range(min.ln()..max.ln()).exp() as usize;
        let input_count = draw_log_uniform(3.0, 3000.0);
        Self {
            input_count,
            sample_count: (draw_log_uniform(1e5, 1e7) / input_count).clamp(2 * input_count, 300_000),
            epoch_count: draw_log_uniform(5.0, 30.0),
            class_count: *[2, 2, 2, 3, 5, 10, 30].choose(rng).unwrap(),
            label_noise: *[0.002, 0.02, 0.1].choose(rng).unwrap(),
            distribution: *[Distribution::Uniform, Distribution::Binary, Distribution::Scaled(4)]
                .choose(rng)
                .unwrap(),
        }
    }

    fn generate_samples(self, rng: &mut Rng) -> DMatrix<f64> {
        DMatrix::from_fn(self.input_count, self.sample_count, |input, _| match self.distribution {
            Distribution::Uniform => rng.random_range(-1.0..1.0),
            Distribution::Binary => f64::from(rng.random::<bool>()),
            Distribution::Scaled(decades) => {
                rng.random_range(-1.0..1.0) * 10f64.powi((input % (usize::from(decades) + 1)) as i32)
            }
        })
    }

    fn generate_sparse_samples(self, nonzero_count: usize, rng: &mut Rng) -> CscMatrix<f64> {
        let stride = self.input_count / nonzero_count;
        let len = nonzero_count * self.sample_count;
        let offsets = Vec::from_fn(self.sample_count + 1, |column| column * nonzero_count);
        // As in text, a few inputs are frequent and most are rare.
        let mut draw_offset = || (stride as f64).powf(rng.random()) as usize - 1;
        let rows = Vec::from_fn(len, |index| index % nonzero_count * stride + draw_offset());
        let values = Vec::from_fn(len, |_| rng.random());
        CscMatrix::try_from_csc_data(self.input_count, self.sample_count, offsets, rows, values).unwrap()
    }

    /// A net with zero weights that always trains for `epoch_count` epochs.
    fn create_net(self) -> Perceptron {
        let neuron_count = if self.class_count == 2 { 1 } else { self.class_count };
        let mut net = Perceptron::new_p(&vec![[-1.0, 1.0]; self.input_count], neuron_count).unwrap();
        net.train_param.epochs = self.epoch_count;
        net.train_param.goal = -1.0;
        net
    }

    /// The classes that a random net assigns to `p`, with label noise.
    fn generate_labels(self, p: &impl Samples, rng: &mut Rng) -> Vec<usize> {
        let mut teacher = self.create_net();
        teacher.init(init::rands, init::zeros, rng).unwrap();
        teacher.set_b(&-teacher.net_input(p).unwrap().column_mean()).unwrap();
        let mut labels = teacher.classify(p).unwrap();
        for label in &mut labels {
            if rng.random_bool(self.label_noise) {
                *label = rng.random_range(0..self.class_count);
            }
        }
        labels
    }
}

struct Suite {
    rng: Rng,
    workloads: Vec<Workload>,
}

impl Suite {
    fn add<T>(&mut self, operation: Operation, name: String, run: impl Fn() -> T + 'static) {
        self.workloads.push(Workload { operation, name, run: Box::new(move || drop(black_box(run()))) });
    }

    /// Adds `train` and `classify` on `p`, for a net whose settings `configure` has changed.
    fn add_batch(
        &mut self,
        label: &str,
        shape: Shape,
        p: impl Samples + 'static,
        configure: fn(&mut Perceptron),
    ) {
        let mut net = shape.create_net();
        configure(&mut net);
        let t = net.targets(&shape.generate_labels(&p, &mut self.rng)).unwrap();
        let mut trained = net.clone();
        trained.train(&p, &t).unwrap();
        let name =
            format!("{} × {}, {} classes, {label}", shape.sample_count, shape.input_count, shape.class_count);
        let p = Rc::new(p);
        let shared_p = Rc::clone(&p);
        self.add(Operation::Train, format!("train {name}"), move || net.clone().train(&*p, &t).unwrap());
        self.add(Operation::Classify, format!("classify {name}"), move || {
            trained.classify(&*shared_p).unwrap()
        });
    }

    fn add_dense(&mut self, label: &str, shape: Shape, configure: fn(&mut Perceptron)) {
        let p = shape.generate_samples(&mut self.rng);
        self.add_batch(label, shape, p, configure);
    }

    /// The inputs and settings that the random shapes do not cover.
    fn add_special_cases(&mut self) {
        let low_noise = |shape| Shape { label_noise: 0.002, ..shape };
        self.add_dense("few mistakes", low_noise(Shape::new(40_000, 150, 2)), |_| ());
        self.add_dense("few mistakes", low_noise(Shape::new(300_000, 20, 2)), |_| ());
        self.add_dense("few mistakes", low_noise(Shape::new(600_000, 5, 10)), |net| {
            net.transfer_fcn = TransferFcn::Compet
        });
        self.add_dense("larger than the cache", Shape::new(10_000, 2000, 2), |_| ());
        self.add_dense("larger than the cache", Shape::new(600_000, 12, 2), |_| ());
        self.add_dense("one-vs-rest", Shape::new(60_000, 30, 12), |_| ());
        self.add_dense("long samples", Shape { epoch_count: 2, ..Shape::new(100, 50_000, 2) }, |_| ());
        for shape in [Shape::new(30_000, 100, 5), Shape::new(500_000, 2, 2)] {
            self.add_dense("Trainr", shape, |net| net.train_fcn = TrainFcn::Trainr { seed: 0 });
        }
        self.add_dense("Logsig", Shape::new(2000, 64, 10), |net| {
            net.transfer_fcn = TransferFcn::Logsig;
            net.learn_fcn = LearnFcn::Learnwh { lr: 0.01 };
        });
        let shape = Shape::new(10_000, 50, 5);
        self.add_batch(
            "values above 1e13",
            shape,
            shape.generate_samples(&mut self.rng.clone()) * 1e20,
            |_| (),
        );
        let shape = Shape::new(5000, 200, 5);
        let transposed = shape.generate_samples(&mut self.rng).transpose();
        let values: &[f64] = Vec::leak(transposed.data.into());
        self.add_batch(
            "row-major",
            shape,
            DMatrixView::from_slice_with_strides(values, 200, 5000, 5000, 1),
            |_| (),
        );
        for class_count in [2, 20] {
            let shape = Shape::new(50_000, 1 << 18, class_count);
            let p = shape.generate_sparse_samples(100, &mut self.rng);
            self.add_batch("sparse", shape, p, |_| ());
        }
    }

    /// Adds `classify_one` for a perceptron, and `learn_class`.
    fn add_single_sample(&mut self, input_count: usize, class_count: usize) {
        let shape = Shape::new(200, input_count, class_count);
        let p = shape.generate_samples(&mut self.rng);
        let labels = shape.generate_labels(&p, &mut self.rng);
        let mut net = shape.create_net();
        net.init(init::rands, init::rands, &mut self.rng).unwrap();
        let name = format!("{input_count} → {class_count}");
        let online = Online::new(net.clone());
        let samples = p.clone();
        self.add(Operation::SingleSample, format!("classify_one {name}"), move || {
            samples.as_slice().chunks(input_count).map(|x| net.classify_one(x).unwrap()).sum::<usize>()
        });
        self.add(Operation::SingleSample, format!("learn_class {name}"), move || {
            let mut online = online.clone();
            let samples = p.as_slice().chunks(input_count).zip(&labels);
            samples.filter(|&(x, &label)| online.learn_class(x, label).unwrap()).count()
        });
    }

    /// Adds `classify_one` for a cascade.
    fn add_cascade(&mut self, input_count: usize, hidden_count: usize, class_count: usize) {
        let p = Shape::new(200, input_count, class_count).generate_samples(&mut self.rng);
        let ranges = vec![[-1.0, 1.0]; input_count];
        let mut net = Cascade::new(&ranges, hidden_count, class_count, &mut self.rng).unwrap();
        net.output.init(init::rands, init::rands, &mut self.rng).unwrap();
        net.set_scaler(Some(newp::maprobust(&p).unwrap())).unwrap();
        let name = format!("classify_one {input_count} → {hidden_count} → {class_count}");
        self.add(Operation::SingleSample, name, move || {
            p.as_slice().chunks(input_count).map(|x| net.classify_one(x).unwrap()).sum::<usize>()
        });
    }
}

fn create_workloads(seed: u64) -> Vec<Workload> {
    let mut suite = Suite { rng: Rng::seed_from_u64(seed), workloads: Vec::new() };
    for index in 0..RANDOM_SHAPE_COUNT {
        let shape = Shape::random(&mut suite.rng);
        let label = format!("{:?}", shape.distribution);
        if shape.class_count > 2 && index % 2 == 0 {
            suite.add_dense(&format!("{label}, Compet"), shape, |net| net.transfer_fcn = TransferFcn::Compet);
        } else {
            suite.add_dense(&label, shape, |_| ());
        }
    }
    suite.add_special_cases();
    for (input_count, class_count) in [(4, 2), (64, 2), (784, 2), (64, 10)] {
        suite.add_single_sample(input_count, class_count);
    }
    for (input_count, hidden_count, class_count) in
        [(4, 100, 2), (30, 2048, 2), (784, 4000, 10), (30, 4096, 200)]
    {
        suite.add_cascade(input_count, hidden_count, class_count);
    }
    suite.workloads
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let (seeds, names): (Vec<_>, Vec<_>) =
        arguments.iter().partition(|argument| argument.parse::<u64>().is_ok());
    let workloads = create_workloads(seeds.first().map_or(0, |seed| seed.parse().unwrap()));
    println!("| disabled path | mean slowdown | largest | its workload | enabled | disabled |");
    println!("| --- | ---: | ---: | --- | ---: | ---: |");
    for &(path, operations) in FAST_PATHS {
        if !names.is_empty() && !names.contains(&&format!("{path:?}")) {
            continue;
        }
        let measure = |workload: &Workload| {
            let [enabled, disabled] = workload.compare(path);
            (enabled.speedup_over(disabled), enabled, disabled)
        };
        let affected = workloads.iter().filter(|workload| operations.contains(&workload.operation));
        let mut ratios: Vec<_> = affected.map(|workload| (measure(workload).0, workload)).collect();
        let mean = (ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        // The maximum of many noisy ratios is biased upwards, so the top three are measured again, and the median
        // of five fresh measurements is reported.
        ratios.sort_by(|a, b| b.0.total_cmp(&a.0));
        let remeasured = ratios[..3].iter().map(|&(_, workload)| {
            let mut repeats = [(); 5].map(|()| measure(workload));
            repeats.sort_by(|a, b| a.0.total_cmp(&b.0));
            (repeats[2], &workload.name)
        });
        let ((largest, enabled, disabled), name) = remeasured.max_by(|a, b| a.0.0.total_cmp(&b.0.0)).unwrap();
        println!("| `{path:?}` | {mean:.2}× | {largest:.2}× | {name} | {enabled} | {disabled} |");
    }
}
