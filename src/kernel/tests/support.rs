//! Runs a [`Case`] through the crate and through the reference implementation, and compares the results.

use std::mem::DropGuard;

use fearless_simd::{Level, Simd};
use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::case::{Case, DISTRIBUTIONS, Distribution};
use crate::kernel::config::{self, ChunkMode, KernelConfig};
use crate::kernel::reference::{self, LabeledSet, TrainingResult};
use crate::{Element, Error, Model, Online, Perceptron, Samples, TrainFcn, TrainRecord};

/// Runs `check` with `config`, and prints `config` if it panics.
fn run_with_config(config: KernelConfig, check: impl FnOnce()) {
    let _report = DropGuard::new(config, |config| {
        if std::thread::panicking() {
            eprintln!("failed with {config:?}");
        }
    });
    config.install(check);
}

/// Runs `check` at every SIMD level, with each strategy and with automatic selection.
pub fn for_each_config(mut check: impl FnMut()) {
    let strategies =
        [config::Strategy::Exact, config::Strategy::DotProduct, config::Strategy::Quantized].map(Some);
    let mut level_index = 0;
    for_each_simd_level(|| {
        for (index, strategy) in strategies.into_iter().chain([None]).enumerate() {
            // Each strategy cycles through one to three threads from one level to the next. Two threads split
            // many neurons into groups after an epoch with frequent mistakes, and three split any from the start.
            let thread_count = Some(1 + (level_index + index) % 3);
            run_with_config(KernelConfig { strategy, thread_count, ..KernelConfig::current() }, &mut check);
        }
        level_index += 1;
    });
}

pub fn for_each_simd_level(mut check: impl FnMut()) {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_sse2().map(Simd::level),
        best.as_sse4_2().map(Simd::level),
        best.as_avx2().map(Simd::level),
        best.as_avx512().map(Simd::level),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(fearless_simd::dispatch!(best, simd => Simd::level(simd)))];
    for simd_level in levels.into_iter().filter(Option::is_some) {
        run_with_config(KernelConfig { simd_level, ..KernelConfig::AUTOMATIC }, &mut check);
    }
}

/// Returns a function that gives the reference implementation one column of `p`.
pub fn read_entries(p: &DMatrix<f64>) -> impl Fn(usize) -> Vec<(usize, f64)> {
    |q| p.column(q).iter().copied().enumerate().collect()
}

/// `Debug` prints a float exactly, and unlike `==` it tells the two zeros apart.
#[track_caller]
pub fn assert_same_bits<T: std::fmt::Debug>(actual: T, expected: T) {
    assert!(format!("{actual:?}") == format!("{expected:?}"), "{actual:?}\nis not\n{expected:?}");
}

pub fn ok_unless_overflow<T>(result: crate::Result<T>) -> Option<T> {
    result
        .inspect_err(|error| {
            std::assert_matches!(
                error,
                Error::Overflow { .. } | Error::ValidationOverflow { .. } | Error::Diverged { .. }
            )
        })
        .ok()
}

pub fn to_training_result(net: &Perceptron, record: TrainRecord) -> TrainingResult {
    let TrainRecord { perf, vperf, stop, kept_epoch, .. } = record;
    TrainingResult { weights: reference::collect_weights(net), perf, vperf, stop, kept_epoch }
}

pub fn train_reference(case: &Case) -> Option<TrainingResult> {
    let sample = &read_entries(&case.p);
    let set = LabeledSet { sample, targets: case.t.as_slice(), weights: case.sample_weights.as_deref() };
    let validation = case.validation.as_ref().map(|(p, t)| (read_entries(p), t.as_slice()));
    let validation =
        validation.as_ref().map(|(sample, targets)| LabeledSet { sample, targets, weights: None });
    reference::train(&case.net, &set, validation.as_ref())
}

/// The net inputs, outputs and classes.
pub type Predictions = (Vec<f64>, Vec<f64>, Vec<usize>);

pub fn predict_reference(net: &Perceptron, p: &DMatrix<f64>) -> Option<Predictions> {
    let weights = reference::collect_weights(net);
    let n: Vec<_> = (0..p.ncols())
        .map(|q| reference::compute_net_inputs(&weights, &read_entries(p)(q)))
        .collect::<Option<_>>()?;
    let class =
        |n: &Vec<f64>| if n.len() == 1 { usize::from(n[0] >= 0.0) } else { reference::find_argmax(n, None) };
    let outputs = n.iter().flat_map(|n| reference::compute_outputs(net.transfer_fcn, n)).collect();
    Some((n.concat(), outputs, n.iter().map(class).collect()))
}

/// Checks every inference method of a Perceptron or a Cascade for `p`, which holds the values of `dense`.
pub fn check_predictions(
    net: &impl Model,
    p: &impl Samples,
    dense: &DMatrix<f64>,
    expected: Option<&Predictions>,
) {
    let values =
        |result: crate::Result<DMatrix<f64>>| ok_unless_overflow(result).map(|a| a.as_slice().to_vec());
    assert_same_bits(values(net.net_input(p)).as_ref(), expected.map(|e| &e.0));
    assert_same_bits(values(net.sim(p)).as_ref(), expected.map(|e| &e.1));
    assert_eq!(ok_unless_overflow(net.classify(p)).as_ref(), expected.map(|e| &e.2));

    let collect_nonzero = |x: &[f64]| -> (Vec<_>, Vec<_>) {
        x.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).unzip()
    };
    let samples = || dense.as_slice().chunks(dense.nrows());
    let classes: Option<Vec<_>> = samples().map(|x| ok_unless_overflow(net.classify_one(x))).collect();
    assert_eq!(classes.as_ref(), expected.map(|e| &e.2));
    let Some((net_inputs, outputs, classes)) = expected else { return };
    let neuron_count = net.output_layer().neurons();
    for (column, x) in samples().enumerate() {
        let mut actual = vec![7.0; neuron_count];
        let range = column * neuron_count..(column + 1) * neuron_count;
        let (indices, values) = collect_nonzero(x);
        net.sim_one(x, &mut actual).unwrap();
        assert_eq!(actual, outputs[range.clone()]);
        net.net_input_one(x, &mut actual).unwrap();
        assert_eq!(actual, net_inputs[range.clone()]);
        net.net_input_one((&indices, &values), &mut actual).unwrap();
        assert_eq!(actual, net_inputs[range]);
        assert_eq!(net.classify_one((&indices, &values)).unwrap(), classes[column]);
    }
}

/// Learns the columns before `split_index` in chunks, and the rest one at a time, in dense and sparse form.
/// Checks that `Online` predicts as its net does, and returns that net.
pub fn learn_online<M: Model>(net: &M, p: &DMatrix<f64>, t: &DMatrix<f64>, split_index: usize) -> M {
    let mut online = Online::new(net.clone());
    #[cfg(feature = "sparse")]
    online.learn(&to_sparse(&p.columns(0, split_index / 2).into()), &t.columns(0, split_index / 2)).unwrap();
    let rest = online.presented() as usize..split_index;
    online.learn(&p.columns_range(rest.clone()), &t.columns_range(rest)).unwrap();
    for (q, x) in p.as_slice().chunks(p.nrows()).enumerate().skip(split_index) {
        let (indices, values): (Vec<_>, Vec<_>) =
            read_entries(p)(q).into_iter().filter(|entry| entry.1 != 0.0).unzip();
        match q % 2 {
            0 => online.learn_one(x, t.column(q).as_slice()).unwrap(),
            _ => online.learn_one((&indices, &values), t.column(q).as_slice()).unwrap(),
        };
    }
    let net = online.net();
    let mut n = vec![0.0; t.nrows()];
    online.net_input_one(p.column(0).as_slice(), &mut n).unwrap();
    assert_same_bits(&n[..], net.net_input(&p.column(0)).unwrap().as_slice());
    assert_eq!(online.sim(&p.column(0)).unwrap(), net.sim(&p.column(0)).unwrap());
    assert_eq!(online.classify(p).unwrap(), net.classify(p).unwrap());
    net
}

/// Sets the parameters with which `train` is equivalent to online learning.
pub fn to_single_epoch(mut case: Case) -> Case {
    let param = &mut case.net.train_param;
    param.epochs = 1;
    param.goal = -1.0;
    param.keep_best = false;
    param.max_fail = None;
    case.net.train_fcn = TrainFcn::Trainc;
    Case { sample_weights: None, validation: None, ..case }
}

/// Trains a Perceptron or a Cascade on the case, with `p` for its samples.
pub fn train_case<M: Model>(net: &mut M, case: &Case, p: &impl Samples) -> Option<TrainRecord> {
    let before = net.clone();
    let mut training = net.train_with(p, &case.t);
    if let Some(weights) = &case.sample_weights {
        training = training.sample_weights(weights);
    }
    if let Some((p, t)) = &case.validation {
        training = training.validation(p, t);
    }
    let record = ok_unless_overflow(training.run());
    assert!(record.is_some() || *net == before, "an error changed the net");
    record
}

pub fn check_every_chunk_mode(case: &Case) {
    let expected = train_reference(case);
    for_each_simd_level(|| {
        for mode in [ChunkMode::Tiles, ChunkMode::SampleLoop { remaining_chunks: 1 }] {
            let strategy = Some(config::Strategy::Quantized);
            run_with_config(
                KernelConfig { strategy, chunk_mode: Some(mode), ..KernelConfig::current() },
                || {
                    let mut net = case.net.clone();
                    let record = train_case(&mut net, case, &case.p);
                    assert_same_bits(&record.map(|record| to_training_result(&net, record)), &expected);
                },
            );
        }
    });
}

/// Trains and simulates on `p`, which holds the case's samples in some other form.
pub fn check_case(case: &Case, p: &impl Samples) {
    let training = train_reference(case);
    let predictions = predict_reference(&case.net, &case.p);
    for_each_config(|| {
        check_predictions(&case.net, p, &case.p, predictions.as_ref());
        let mut net = case.net.clone();
        let record = train_case(&mut net, case, p);
        assert_same_bits(&record.map(|record| to_training_result(&net, record)), &training);
    });
}

pub fn check_element<T: Element>(mut case: Case, narrow: impl Fn(f64) -> T) {
    let p = case.p.map(narrow);
    case.p = p.map(Into::into);
    check_case(&case, &p);
    let x = &p.as_slice()[..p.nrows()];
    assert_eq!(case.net.classify_one(x).unwrap(), case.net.classify(&p).unwrap()[0]);
}

#[cfg(feature = "sparse")]
pub fn to_sparse(p: &DMatrix<f64>) -> nalgebra_sparse::CscMatrix<f64> {
    p.into()
}

/// Input counts around every vector width and block size.
pub fn any_input_count() -> impl Strategy<Value = usize> {
    prop_oneof![20 => 1..=70usize, 2 => 126..=130usize, 1 => 254..=258usize, 1 => Just(1090)]
}

pub fn any_distribution() -> impl Strategy<Value = Distribution> {
    prop_oneof![prop::sample::select(&DISTRIBUTIONS[..5]), prop::sample::select(&DISTRIBUTIONS[..])]
}

pub fn create_proptest_config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Default::default()
    }
}
