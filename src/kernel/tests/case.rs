//! Random training problems that stress the error bounds.

use nalgebra::DMatrix;
use rand::RngExt;

use crate::{LearnFcn, Perceptron, PerformFcn, TrainFcn, TransferFcn, Twister};

/// The distribution of sample values and weights.
#[derive(Clone, Copy, Debug)]
pub enum Distribution {
    Uniform,
    /// Zeros and ones: exact ties everywhere.
    Binary,
    /// Binary, except for rare values that are fractional or exceed the quantized range.
    MostlyBinary,
    /// Multiples of a tenth: ties in real arithmetic, which rounding breaks either way.
    Tenths,
    /// Integers with a perturbation far below 16 bits.
    NearTies,
    /// Integers whose sums need more bits than an `f32` has.
    LargeIntegers,
    /// Huge terms that cancel, and absorb the small terms in some summation orders.
    Cancelling,
    /// Each value of its range magnitude, between these powers of two.
    MixedMagnitudes(i32, i32),
    /// Tenths, times this power of two.
    Scaled(i32),
}

pub const DISTRIBUTIONS: [Distribution; 20] = [
    Distribution::Uniform,
    Distribution::Binary,
    Distribution::Tenths,
    Distribution::NearTies,
    Distribution::Cancelling,
    Distribution::MostlyBinary,
    Distribution::LargeIntegers,
    Distribution::MixedMagnitudes(-30, 30),
    Distribution::MixedMagnitudes(-1074, 0),
    Distribution::MixedMagnitudes(-600, 510),
    Distribution::MixedMagnitudes(1000, 1023),
    Distribution::Scaled(-1070),
    Distribution::Scaled(-536),
    Distribution::Scaled(-58),
    Distribution::Scaled(-45),
    Distribution::Scaled(42),
    Distribution::Scaled(49),
    Distribution::Scaled(483),
    Distribution::Scaled(510),
    Distribution::Scaled(1021),
];

fn compute_power_of_two(exponent: i32) -> f64 {
    2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}

pub fn choose_one<T: Copy>(rng: &mut Twister, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

impl Distribution {
    fn draw_value(self, rng: &mut Twister) -> f64 {
        let small = f64::from(rng.random_range(-3..=3));
        match self {
            Self::Uniform => rng.random_range(-1.0..1.0),
            Self::Binary => f64::from(rng.random::<bool>()),
            Self::MostlyBinary if rng.random_bool(0.003) => choose_one(rng, &[0.1, 1e-9, 9000.0, 20000.0]),
            Self::MostlyBinary => f64::from(rng.random::<bool>()),
            Self::Tenths => small * 0.1,
            Self::NearTies => small + choose_one(rng, &[0.0, 0.0, 1e-7, -1e-7, 1e-15, -1e-300]),
            Self::LargeIntegers => f64::from(rng.random_range(1000..2000)),
            Self::Cancelling => choose_one(rng, &[0.0, 0.0, 1.0, -1.0, 1e16, -1e16]),
            Self::MixedMagnitudes(min, max) => {
                small * 0.3 * compute_power_of_two(rng.random_range(min..=max))
            }
            Self::Scaled(exponent) => small * 0.1 * compute_power_of_two(exponent),
        }
    }

    pub fn draw_matrix(self, rows: usize, columns: usize, rng: &mut Twister) -> DMatrix<f64> {
        DMatrix::from_fn(rows, columns, |_, _| self.draw_value(rng))
    }
}

/// A net with random settings and weights, with its training and validation sets.
pub struct Case {
    pub net: Perceptron,
    pub p: DMatrix<f64>,
    pub t: DMatrix<f64>,
    pub sample_weights: Option<Vec<f64>>,
    pub validation: Option<(DMatrix<f64>, DMatrix<f64>)>,
}

impl Case {
    pub fn new(seed: u32, distribution: Distribution, input_count: usize) -> Self {
        let rng = &mut crate::rng(seed);
        let neuron_count = if input_count > 200 {
            choose_one(rng, &[1, 4])
        } else {
            choose_one(rng, &[1, 1, 2, 3, 5, 10, 14, 19, 25, 66])
        };
        let sample_count = choose_one(rng, &[1, 7, 32, 33, 39, 40]);
        let mut net = create_random_net(distribution, input_count, neuron_count, rng);

        if rng.random_bool(0.25) {
            net.transfer_fcn =
                choose_one(rng, &[TransferFcn::Purelin, TransferFcn::Logsig, TransferFcn::Tansig]);
            net.train_param.margin = None;
        }

        let mut draw_set = |sample_count| {
            let labels: Vec<_> = (0..sample_count).map(|_| rng.random_range(0..net.classes())).collect();
            let t = match net.transfer_fcn {
                TransferFcn::Compet => net.targets(&labels).unwrap(),
                other if other.is_smooth() => {
                    Distribution::Uniform.draw_matrix(neuron_count, sample_count, rng).abs()
                }
                other => DMatrix::from_fn(neuron_count, sample_count, |_, _| {
                    choose_one(rng, &[other.low(), other.low(), 1.0])
                }),
            };
            (distribution.draw_matrix(input_count, sample_count, rng), t)
        };
        let (p, t) = draw_set(sample_count);
        let validation = draw_set(35);
        let validation = rng.random_bool(0.3).then_some(validation);
        net.train_param.max_fail = choose_one(rng, &[None, Some(1), Some(2)]);
        let first = choose_one(rng, &[1.0, 1.0, 1.0, 1.0, 1e307]);
        let weight = |q| if q == 0 { first } else { choose_one(rng, &[0.0, 0.1, 1.0, 3.0]) };
        let sample_weights = Vec::from_fn(sample_count, weight);
        let sample_weights = rng.random_bool(0.3).then_some(sample_weights);
        Self { net, p, t, sample_weights, validation }
    }
}

pub fn create_random_net(
    distribution: Distribution,
    input_count: usize,
    neuron_count: usize,
    rng: &mut Twister,
) -> Perceptron {
    let mut net = Perceptron::new_p(&vec![[0.0, 1.0]; input_count], neuron_count).unwrap();
    let transfer_fcns = [TransferFcn::Hardlim, TransferFcn::Hardlims, TransferFcn::Compet];
    net.transfer_fcn = choose_one(rng, &transfer_fcns[..if neuron_count == 1 { 2 } else { 3 }]);
    let learn_fcns = [LearnFcn::Learnp, LearnFcn::Learnp, LearnFcn::Learnpn];
    let all_learn_fcns = [&learn_fcns[..], &[0.01, 3.7].map(|lr| LearnFcn::Learnwh { lr })].concat();
    net.learn_fcn = choose_one(rng, &all_learn_fcns);
    net.bias_learn_fcn = choose_one(rng, &all_learn_fcns);
    net.perform_fcn = choose_one(rng, &[PerformFcn::Mae, PerformFcn::Mse, PerformFcn::Sse]);
    let seed = rng.random();
    net.train_fcn = choose_one(rng, &[TrainFcn::Trainc, TrainFcn::Trainr { seed }, TrainFcn::Trainb]);
    net.train_param.epochs = choose_one(rng, &[0, 1, 3, 4]);
    net.train_param.margin = choose_one(rng, &[None, None, Some(0.0), Some(0.1), Some(1.0), Some(1e-300)]);
    net.train_param.average = net.train_fcn != TrainFcn::Trainb && rng.random_bool(0.4);
    net.train_param.keep_best = rng.random_bool(0.3);
    if rng.random_bool(0.8) {
        let distribution =
            choose_one(rng, &[distribution, distribution, Distribution::Binary, Distribution::Tenths]);
        net.set_iw(&distribution.draw_matrix(neuron_count, input_count, rng)).unwrap();
        net.set_b(&(distribution.draw_matrix(neuron_count, 1, rng) * choose_one(rng, &[0.0, 1.0]))).unwrap();
    }
    net
}
