//! Tests of the error bounds. A bound that is too tight changes a result only rarely, and one that is too loose
//! never does but disables the fast path, so the differential tests could miss either.

use fearless_simd::{dispatch, prelude::*};
use nalgebra::DMatrix;
use proptest::prelude::*;

use super::case::{Distribution, choose_one, create_random_net};
use super::support::{
    any_distribution, any_input_count, create_proptest_config, for_each_simd_level, read_entries,
};
use crate::data::samples::sealed::Samples as _;
use crate::data::targets::pack_targets;
use crate::kernel::config::{KernelConfig, Strategy};
use crate::kernel::net_input::dot_product::{Estimate, estimate_net_input};
use crate::kernel::quantized::{QuantizedWeights, ScalePolicy, TileSource, UpdatePerUnitError};
use crate::kernel::simd::{TILE_SIZE, TileVector, detect_level};
use crate::kernel::single::try_classify;
use crate::kernel::storage::Layout;
use crate::kernel::tuning::Counters;
use crate::kernel::{
    AccessOrder, HiddenLayer, LabeledSamples, LearningRule, OverflowCheck, PreparedSamples, Rates, Sample,
    ScaledSample, Trainer, TrainerSettings, UpdateMode, reference,
};
use crate::{Cascade, Perceptron, TransferFcn};

/// One estimate per sample and neuron.
type Estimates = Vec<Vec<Estimate>>;

/// Estimates one tile, and corrects it for an update of every neuron by `coefficients[i]` times sample `i`.
fn estimate_quantized(net: &Perceptron, p: &DMatrix<f64>, coefficients: &[f64]) -> Estimates {
    let argument = p.as_argument("p");
    let weights = net.weights().to_layout(Layout::NeuronMajor).unwrap();
    let mut quantized = QuantizedWeights::allocate(&weights).unwrap();
    let mut source = TileSource::new(None, p.nrows());
    let mut estimates = vec![TileVector::default(); net.neurons()];
    let has_integer_updates = coefficients.iter().all(|coefficient| coefficient.fract() == 0.0);
    let scale_policy = if has_integer_updates { ScalePolicy::UnscaledIfInteger } else { ScalePolicy::Scaled };
    let error_bounds = dispatch!(detect_level(), simd => {
                quantized.quantize_all(simd, weights.as_ref(), scale_policy);
                source.select_columns(argument.matrix().select_all());
                let tile = source.load_next_tile(simd, &mut argument.matrix().reader());
                let mut bound = quantized.estimate_tile(&tile, coefficients.iter().sum::<f64>() as f32, &mut estimates);
                for (lane, &coefficient) in coefficients.iter().enumerate() {
                    let correction = tile.compute_correction(lane, UpdatePerUnitError::new(coefficient, coefficient), p.as_ptr());
                    estimates.iter_mut().for_each(|estimate| estimate.store_f32(estimate.load_f32(simd) + correction.changes));
                    bound.per_lane += correction.error_bound * f32::from(!bound.has_no_rounding);
                }
                bound.per_lane.to_array()
    });
    let extract_lane = |lane: usize| {
        let error_bound = error_bounds[lane].into();
        estimates
            .iter()
            .map(|vector| Estimate { value: vector.extract_f32(lane).into(), error_bound })
            .collect()
    };
    Vec::from_fn(TILE_SIZE, extract_lane)
}

fn estimate_by_dot_products(weights: &reference::Weights, p: &DMatrix<f64>) -> Estimates {
    let estimate = |row: &[f64], sample: &[f64]| dispatch!(detect_level(), simd => estimate_net_input(simd, row, sample, row[p.nrows()]));
    p.as_slice()
        .chunks(p.nrows())
        .map(|sample| weights.iter().map(|row| estimate(row, sample)).collect())
        .collect()
}

proptest! {
    #![proptest_config(create_proptest_config(600))]

    #[test]
    fn error_bounds_contain_the_reference_net_input(
        seed: u32,
        distribution in any_distribution(),
        bias_distribution in any_distribution(),
        input_count in any_input_count(),
        update_count in 0..TILE_SIZE,
    ) {
        let rng = &mut crate::rng(seed);
        let neuron_count = 7;
        let mut net = create_random_net(distribution, input_count, neuron_count, rng);
        net.set_b(&choose_one(rng, &[bias_distribution, distribution]).draw_matrix(neuron_count, 1, rng)).unwrap();
        let p = distribution.draw_matrix(input_count, TILE_SIZE, rng);
        let coefficients = vec![choose_one(rng, &[1.0, 2.0, 0.1, 1e-9, 3e4]); choose_one(rng, &[0, update_count])];
        let mut weights = reference::collect_weights(&net);
        for (column, coefficient) in coefficients.iter().enumerate() {
            for row in &mut weights {
                for (weight, value) in row.iter_mut().zip(p.column(column).iter().chain(&[1.0])) {
                    *weight += coefficient * value;
                }
            }
        }
        let is_in_range = [p.amax(), net.iw().amax(), net.b().amax()].iter().all(|&magnitude| magnitude < 1e12);
        for_each_simd_level(|| {
            let results = [estimate_quantized(&net, &p, &coefficients), estimate_by_dot_products(&weights, &p)];
            for (column, estimates) in results.iter().flat_map(|estimates| estimates.iter().enumerate()) {
                for (row, estimate) in weights.iter().zip(estimates) {
                    let is_bounded = estimate.error_bound.is_finite();
                    match reference::compute_net_inputs(&vec![row.clone()], &read_entries(&p)(column)) {
                        Some(n) if is_bounded => {
                            assert!((n[0] - estimate.value).abs() <= estimate.error_bound, "{n:?}: {estimate:?}");
                        }
                        _ => assert!(!is_bounded && !is_in_range, "{estimate:?}"),
                    }
                }
            }
        });
    }
}

/// Trains one epoch on 1000 samples, with the strategy that is selected for `epoch_count` epochs.
fn train_first_epoch(
    distribution: Distribution,
    input_count: usize,
    neuron_count: usize,
    epoch_count: usize,
) -> (Strategy, Counters) {
    let rng = &mut crate::rng(1);
    let p = distribution.draw_matrix(input_count, 1000, rng);
    let mut net = create_random_net(distribution, input_count, neuron_count, rng);
    net.set_iw(&distribution.draw_matrix(neuron_count, input_count, rng)).unwrap();
    net.set_b(&distribution.draw_matrix(neuron_count, 1, rng)).unwrap();
    net.transfer_fcn = if neuron_count > 5 { TransferFcn::Compet } else { TransferFcn::Hardlim };
    let t = net.targets(&Vec::from_fn(1000, |column| column % net.classes())).unwrap();
    let targets = pack_targets(&t.as_argument("t"), net.transfer().unwrap()).unwrap();
    let p = p.as_argument("p");
    let samples = PreparedSamples::for_training(p.matrix(), &targets, epoch_count, AccessOrder::Sequential);
    let settings = TrainerSettings {
        rule: LearningRule {
            rates: Rates { weight_rate: 1.0, bias_rate: 1.0 },
            normalizes_sample: false,
            normalizes_bias: false,
        },
        mode: UpdateMode::Immediate,
        margin: None,
        overflow_check: OverflowCheck::Lazy,
        initial_sample_count: 0,
    };
    let mut weights = samples.copy_weights_for_training(net.weights()).unwrap();
    let mut trainer = Trainer::new(settings, &weights).unwrap();
    trainer.train_epoch(&mut weights, LabeledSamples::new(&samples, &targets), None).unwrap();
    (samples.strategy, trainer.counters())
}

#[test]
fn quantized_estimates_are_rarely_uncertain_and_never_for_integers() {
    for_each_simd_level(|| {
        assert_eq!(train_first_epoch(Distribution::Uniform, 300, 1, 1).0, Strategy::DotProduct);
        for (input_count, neuron_count) in [(5, 3), (300, 1), (40, 12)] {
            for (distribution, expected_range) in
                [(Distribution::Uniform, 0..40), (Distribution::Binary, 0..1)]
            {
                let (strategy, counters) = train_first_epoch(distribution, input_count, neuron_count, 9);
                assert_eq!(strategy, Strategy::Quantized);
                assert!(counters.mistake_count > 200, "{counters:?}");
                assert!(
                    expected_range.contains(&counters.recomputed_count),
                    "{distribution:?}, {input_count} inputs: {counters:?}"
                );
            }
        }
        // These values exceed the quantized range, so every estimate is recomputed.
        assert_eq!(train_first_epoch(Distribution::Scaled(60), 5, 1, 9).1.recomputed_count, 1000);
    });
}

#[test]
fn short_loop_estimates_are_uncertain_only_near_ties() {
    let config = KernelConfig { strategy: Some(Strategy::Exact), ..KernelConfig::AUTOMATIC };
    for input_count in [3, 16, 20] {
        let train = |distribution| config.install(|| train_first_epoch(distribution, input_count, 1, 9).1);
        let counters = train(Distribution::Uniform);
        assert!(counters.mistake_count > 200 && counters.recomputed_count == 0, "{counters:?}");
        assert_ne!(train(Distribution::Binary).recomputed_count, 0);
    }
}

/// Counts the columns of `p` whose class the quantized output layer determines, and checks those classes.
fn count_certain_classes(net: &Cascade, p: &DMatrix<f64>) -> usize {
    let weights = QuantizedWeights::from_weights(net.output.weights()).unwrap();
    let hidden = HiddenLayer { layer: net.hidden.layer(), low: net.hidden.transfer_fcn.low() };
    let is_certain = |&(x, expected): &(&[f64], usize)| {
        let sample = ScaledSample { raw: Sample::dense(x), scaling: None };
        let class = try_classify(hidden, &weights, net.output.layer().biases(), sample).unwrap();
        class.inspect(|&class| assert_eq!(class, expected)).is_some()
    };
    p.as_slice().chunks(p.nrows()).zip(net.classify(p).unwrap()).filter(is_certain).count()
}

#[test]
fn quantized_cascade_output_is_certain_except_for_near_ties() {
    for (input_count, hidden_count, neuron_count) in [(5, 77, 1), (70, 300, 2), (1100, 4200, 7)] {
        let rng = &mut crate::rng(2);
        let mut net = Cascade::new(&vec![[-1.0, 1.0]; input_count], hidden_count, neuron_count, rng).unwrap();
        let p = Distribution::Uniform.draw_matrix(input_count, 100, rng);
        let weights = Distribution::Uniform.draw_matrix(neuron_count, hidden_count, rng);
        net.output.set_iw(&weights).unwrap();
        for transfer_fcn in [TransferFcn::Hardlims, TransferFcn::Hardlim] {
            net.hidden.transfer_fcn = transfer_fcn;
            for_each_simd_level(|| std::assert_matches!(count_certain_classes(&net, &p), 90..));
        }

        // The first hidden neuron sets the scale, and the other weights are within the quantization error.
        let mut near_ties = &weights * 1e-5;
        near_ties.column_mut(0).fill(1.0);
        near_ties[(0, 1)] += 1e-4;
        net.output.set_iw(&near_ties).unwrap();
        // Competing neurons always tie. A single neuron is certain only if the first hidden neuron is active.
        let expected_count =
            if neuron_count == 1 { net.hidden.sim(&p).unwrap().row(0).sum() as usize } else { 0 };
        for_each_simd_level(|| assert_eq!(count_certain_classes(&net, &p), expected_count));
    }
}
