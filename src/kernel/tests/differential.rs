//! Training and inference against the reference implementation.

use nalgebra::{DMatrix, DMatrixView};
use proptest::prelude::*;

use super::case::{Case, DISTRIBUTIONS, Distribution, choose_one, create_random_net};
#[cfg(feature = "sparse")]
use super::support::to_sparse;
use super::support::{
    Predictions, any_distribution, any_input_count, assert_same_bits, check_case, check_element,
    check_every_chunk_mode, check_predictions, create_proptest_config, for_each_config, for_each_simd_level,
    learn_online, predict_reference, read_entries, to_single_epoch, to_training_result, train_case,
    train_reference,
};
use crate::kernel::config::KernelConfig;
use crate::kernel::parallel::with_background_worker;
use crate::kernel::reference::{self, TrainingResult};
use crate::kernel::simd::detect_level;
use crate::{Cascade, LearnFcn, Perceptron, Samples, TrainFcn, TransferFcn};

#[test]
fn ties_match_reference_for_every_input_count() {
    for input_count in 1..=70 {
        let case = Case::new(input_count as u32, Distribution::Tenths, input_count);
        check_case(&case, &case.p);
    }
}

#[test]
fn error_bounds_near_f32_max_do_not_overflow() {
    let p = DMatrix::from_element(4096, 16, 6e13);
    let mut net = Perceptron::new_p(&vec![[0.0, 1.0]; 4096], 1).unwrap();
    net.set_iw(&p.column(0).transpose()).unwrap();
    net.set_b(&DMatrix::from_element(1, 1, f32::MAX)).unwrap();
    net.train_param.epochs = 3;
    net.train_param.margin = Some(1e39);
    let case = Case { net, p, t: DMatrix::from_element(1, 16, 1.0), sample_weights: None, validation: None };
    check_case(&case, &case.p);
}

#[test]
fn margin_just_above_f32_max_matches_reference() {
    let p = DMatrix::from_element(4096, 16, 9e12);
    let signs = DMatrix::from_vec(2, 1, vec![1.0, -1.0]);
    let mut net = Perceptron::new_p(&vec![[0.0, 1.0]; 4096], 2).unwrap();
    net.set_iw(&(&signs * p.column(0).transpose())).unwrap();
    net.set_b(&(signs * f64::from(f32::MAX / 2.0))).unwrap();
    net.transfer_fcn = TransferFcn::Compet;
    net.train_param.epochs = 3;
    net.train_param.margin = Some(f64::from(f32::MAX) + 1e29);
    let case = Case { t: net.targets(&[0; 16]).unwrap(), net, p, sample_weights: None, validation: None };
    check_case(&case, &case.p);
}

/// The first sample is a mistake. Its fractional part, which quantization loses, determines the second tile.
#[test]
fn integer_tile_after_fractional_update_matches_reference() {
    for first in [1.0 - 1e-9, 1.0 + 1e-9] {
        let p = DMatrix::from_fn(1, 64, |_, q| if q < 16 { first } else { -1.0 });
        let mut net = Perceptron::new_p(&[[-1.0, 1.0]], 1).unwrap();
        net.train_param.epochs = 2;
        let t = DMatrix::zeros(1, 64);
        check_every_chunk_mode(&Case { net, p, t, sample_weights: None, validation: None });
    }
}

/// The weights start at zero, so the error bound of the loop for short samples must allow for all their growth.
#[test]
fn single_neuron_on_short_samples_matches_reference_across_blocks() {
    for input_count in 1..=21 {
        let rng = &mut crate::rng(input_count as u32);
        let mut net = Perceptron::new_p(&vec![[0.0, 1.0]; input_count], 1).unwrap();
        net.train_param.epochs = 2;
        net.train_fcn = choose_one(rng, &[TrainFcn::Trainc, TrainFcn::Trainc, TrainFcn::Trainr { seed: 1 }]);
        let p = choose_one(rng, &[Distribution::Tenths, Distribution::Cancelling]).draw_matrix(
            input_count,
            1100,
            rng,
        );
        let t = Distribution::Binary.draw_matrix(1, 1100, rng);
        let case = Case { net, p, t, sample_weights: None, validation: None };
        check_case(&case, &case.p);
    }
}

/// More samples than one training chunk or one conversion block holds.
#[test]
fn converted_samples_match_reference_across_chunks() {
    for (seed, input_count) in (0..).zip([1, 2, 3, 4, 7, 13, 17, 70]) {
        let rng = &mut crate::rng(seed);
        let samples = 2100;
        let mut net = create_random_net(Distribution::Tenths, input_count, 1 + seed as usize % 3 * 2, rng);
        net.train_param.epochs = 3;
        let narrow = Distribution::Tenths.draw_matrix(input_count, samples, rng).cast::<f32>();
        let p = narrow.map(f64::from);
        let t = net.targets(&net.classify(&p.map(f64::sin)).unwrap()).unwrap();
        let case = Case { net, p, t, sample_weights: None, validation: None };
        check_case(&case, &narrow);
        let row_major = case.p.transpose();
        check_case(
            &case,
            &DMatrixView::from_slice_with_strides(row_major.as_slice(), input_count, samples, samples, 1),
        );
    }
}

#[test]
fn worker_threads_inherit_the_simd_level() {
    for_each_simd_level(|| {
        let (started, has_started) = std::sync::mpsc::channel();
        let get_level_and_thread = move |()| {
            started.send(()).unwrap();
            (format!("{:?}", detect_level()), std::thread::current().id())
        };
        let (level, thread) =
            KernelConfig { thread_count: Some(2), ..KernelConfig::current() }.install(|| {
                with_background_worker(0, get_level_and_thread, |worker| {
                    assert!(worker.has_thread());
                    worker.run_concurrently((), || has_started.recv().unwrap())
                })
            });
        assert_eq!(level, format!("{:?}", detect_level()));
        assert_ne!(thread, std::thread::current().id());
    });
}

/// Returns the reference result of `case`. If the reference overflows, this checks that `train` fails too, and
/// rejects the case, so that proptest generates a replacement.
fn train_reference_or_reject(case: &Case) -> Result<TrainingResult, TestCaseError> {
    train_reference(case).ok_or_else(|| {
        assert_eq!(train_case(&mut case.net.clone(), case, &case.p), None);
        TestCaseError::reject("the reference overflows")
    })
}

proptest! {
    #![proptest_config(create_proptest_config(270))]

    #[test]
    fn dense_samples_match_reference(seed: u32, distribution in any_distribution(), input_count in any_input_count()) {
        let case = Case::new(seed, distribution, input_count);
        check_case(&case, &case.p);
    }

    /// With this many samples, the weights exceed the range of their scale.
    #[test]
    fn every_chunk_mode_matches_reference(seed: u32, distribution in prop::sample::select(&DISTRIBUTIONS[..8]), input_count in 1..=20usize, is_plain: bool) {
        let rng = &mut crate::rng(seed);
        let mut net = create_random_net(distribution, input_count, choose_one(rng, &[1, 1, 1, 3]), rng);
        if is_plain {
            net.learn_fcn = LearnFcn::Learnp;
            net.bias_learn_fcn = LearnFcn::Learnp;
            net.train_fcn = TrainFcn::Trainc;
        }
        let labels = Vec::from_iter((0..200).map(|_| choose_one(rng, &[0, 1, net.classes() - 1])));
        let p = distribution.draw_matrix(input_count, labels.len(), rng);
        let t = net.targets(&labels).unwrap();
        let case = Case { net, p, t, sample_weights: None, validation: None };
        check_every_chunk_mode(&case);
    }
}

proptest! {
    #![proptest_config(create_proptest_config(70))]

    #[test]
    #[cfg(feature = "sparse")]
    fn sparse_samples_match_reference(seed: u32, distribution in any_distribution(), input_count in any_input_count()) {
        let mut case = Case::new(seed, distribution, input_count);
        case.p.zip_apply(&crate::rng(seed).rand(input_count, case.p.ncols()), |value, u| *value *= f64::from(u < 0.3));
        check_case(&case, &to_sparse(&case.p));
    }

    #[test]
    fn strided_views_match_reference(seed: u32, distribution in any_distribution(), input_count in 1..=40usize, steps in (0..3usize, 0..3usize)) {
        let case = Case::new(seed, distribution, input_count);
        let (rows, columns) = case.p.shape();
        let mut padded = DMatrix::from_element(3 * rows + 1, 3 * columns + 2, f64::NAN);
        padded.view_with_steps_mut((1, 2), (rows, columns), steps).copy_from(&case.p);
        check_case(&case, &padded.view_with_steps((1, 2), (rows, columns), steps));
        let row_major = case.p.transpose();
        check_case(&case, &DMatrixView::from_slice_with_strides(row_major.as_slice(), rows, columns, columns, 1));
    }

    #[test]
    fn every_element_type_matches_reference(seed: u32, input_count in 1..=70usize, element in 0..8) {
        let case = Case::new(seed, Distribution::Tenths, input_count);
        match element {
            0 => check_element(case, |value| value as f32),
            1 => check_element(case, |value| (value * 1e10) as i32),
            2 => check_element(case, |value| (value * 2e10) as u32),
            3 => check_element(case, |value| (value * 2e5) as i16),
            4 => check_element(case, |value| (value * 3e5) as u16),
            5 => check_element(case, |value| (value * 500.0) as i8),
            6 => check_element(case, |value| (value * 900.0) as u8),
            _ => check_element(case, |value| value > 0.0),
        }
    }

    #[test]
    fn attached_scaler_matches_scaler_apply(seed: u32, input_count in 1..=40usize, preserves_zeros: bool) {
        let mut case = Case { validation: None, ..Case::new(seed, Distribution::Tenths, input_count) };
        let raw = case.p.clone();
        let ranges = if preserves_zeros { vec![[0.0, 0.0]; input_count] } else { crate::minmax(&raw).unwrap() };
        let scaler = crate::Scaler::new(&ranges).unwrap();
        case.p = scaler.apply(&raw).unwrap();
        let training = train_reference(&case);
        let predictions = predict_reference(&case.net, &case.p);
        case.net.set_scaler(Some(scaler)).unwrap();
        fn check_scaled(case: &Case, p: &impl Samples, raw: &DMatrix<f64>, training: &Option<TrainingResult>, predictions: Option<&Predictions>) {
            let mut net = case.net.clone();
            check_predictions(&net, p, raw, predictions);
            assert_same_bits(&train_case(&mut net, case, p).map(|record| to_training_result(&net, record)), training);
        }
        for_each_config(|| {
            check_scaled(&case, &raw, &raw, &training, predictions.as_ref());
            #[cfg(feature = "sparse")]
            check_scaled(&case, &to_sparse(&raw), &raw, &training, predictions.as_ref());
        });
    }

    #[test]
    fn online_and_adapt_match_one_reference_epoch(seed: u32, distribution in any_distribution(), input_count in any_input_count(), split_index in 0..40usize) {
        let mut case = to_single_epoch(Case::new(seed, distribution, input_count));
        let expected = train_reference_or_reject(&case)?;
        let p = case.p.clone();
        let t = case.t.clone();
        let split_index = split_index.min(case.p.ncols());
        for_each_config(|| assert_same_bits(&reference::collect_weights(&learn_online(&case.net, &p, &t, split_index)), &expected.weights));

        case.net.train_param.margin = None;
        case.net.train_param.average = false;
        for train_fcn in [TrainFcn::Trainc, TrainFcn::Trainb] {
            case.net.train_fcn = train_fcn;
            let expected = train_reference_or_reject(&case)?;
            for_each_config(|| {
                let mut net = case.net.clone();
                if train_fcn == TrainFcn::Trainb {
                    assert_eq!(net.adapt(&p, &t).unwrap().y, case.net.sim(&p).unwrap());
                } else {
                    // Each output comes from the weights after the preceding samples.
                    let mut stepped = net.clone();
                    let adapted = net.adapt_sequence(&p, &t).unwrap();
                    for q in 0..p.ncols() {
                        let n = reference::compute_net_inputs(&reference::collect_weights(&stepped), &read_entries(&p)(q)).unwrap();
                        assert_eq!(adapted.y.column(q).as_slice(), reference::compute_outputs(net.transfer_fcn, &n));
                        assert_eq!(adapted.e.column(q), t.column(q) - adapted.y.column(q));
                        stepped.adapt(&p.column(q), &t.column(q)).unwrap();
                    }
                }
                assert_same_bits(&reference::collect_weights(&net), &expected.weights);
            });
        }
    }

    #[test]
    fn cascade_matches_two_reference_layers(seed: u32, distribution in any_distribution(), input_count in 1..=40usize, hidden in 1..=300usize, is_sparse: bool) {
        let rng = &mut crate::rng(!seed);
        let mut layer = create_random_net(distribution, input_count, hidden, rng);
        layer.transfer_fcn = choose_one(rng, &[TransferFcn::Hardlim, TransferFcn::Hardlims]);
        if is_sparse {
            let keep = |s: usize, r: usize| f64::from(r == s % input_count || r == s * s % input_count);
            layer.set_iw(&layer.iw().map_with_location(|s, r, weight| weight * keep(s, r))).unwrap();
        }
        let mut case = Case { validation: None, ..Case::new(seed, choose_one(rng, &DISTRIBUTIONS[..5]), hidden) };
        case.net.train_param.max_fail = None;
        let p = distribution.draw_matrix(input_count, case.p.ncols(), rng);
        let features = predict_reference(&layer, &p).map(|(_, a, _)| DMatrix::from_vec(hidden, p.ncols(), a));
        let predictions = features.as_ref().and_then(|features| predict_reference(&case.net, features));
        let training = features.and_then(|features| {
            case.p = features;
            train_reference(&case)
        });
        for_each_config(|| {
            let mut net = Cascade::from_layers(layer.clone(), case.net.clone()).unwrap();
            check_predictions(&net, &p, &p, predictions.as_ref());
            #[cfg(feature = "sparse")]
            check_predictions(&net, &to_sparse(&p), &p, predictions.as_ref());
            let record = train_case(&mut net, &case, &p);
            assert_same_bits(&record.map(|record| to_training_result(&net.output, record)), &training);
            assert_eq!(net.hidden(), &layer);
        });

        let case = to_single_epoch(case);
        prop_assume!(predictions.is_some());
        let expected = train_reference_or_reject(&case)?;
        let net = Cascade::from_layers(layer, case.net).unwrap();
        for_each_simd_level(|| {
            let streamed = learn_online(&net, &p, &case.t, p.ncols() / 2);
            assert_same_bits(&reference::collect_weights(&streamed.output), &expected.weights);
        });
    }
}
