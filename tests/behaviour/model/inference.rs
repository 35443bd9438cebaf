//! Summation order, allocation and threading during inference.

use std::assert_matches;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use newp::nalgebra::DMatrix;
use newp::{Cascade, Error, Model, Online, TransferFcn, init};

use crate::common::{create_net, create_net_with};

/// Creates a matrix in which each column is `prefix`, padded with zeros.
fn pad_columns(prefix: &[f64], input_count: usize, sample_count: usize) -> DMatrix<f64> {
    DMatrix::from_fn(input_count, sample_count, |row, _| prefix.get(row).copied().unwrap_or(0.0))
}

#[test]
fn net_input_is_independent_of_batch_size_and_padding() {
    for (input_count, sample_count, neuron_count) in
        [(3, 1, 1), (3, 100, 1), (40, 1, 1), (40, 100, 1), (40, 100, 9)]
    {
        let net = create_net_with(DMatrix::from_element(neuron_count, input_count, 1.0), -0.5);
        let p = pad_columns(&[1e16, 1.0, -1e16], input_count, sample_count);
        assert!(net.net_input(&p).unwrap().iter().all(|&n| n == -0.5));
        assert_eq!(net.sim(&p).unwrap().max(), 0.0);
    }
}

#[test]
fn overflow_in_left_to_right_sum_is_reported() {
    // These values cancel without overflow if they are summed in four SIMD lanes.
    let cancelling = [1e308, 1e308, 0.0, 0.0, -1e308, -1e308];
    for (p, neuron_count) in [
        (pad_columns(&[1e308, 1e308, -1e308, -1e308], 4, 1), 1),
        (pad_columns(&cancelling, 32, 1), 1),
        (pad_columns(&cancelling, 32, 64), 8),
    ] {
        let net = create_net_with(DMatrix::from_element(neuron_count, p.nrows(), 1.0), 0.0);
        assert_matches!(net.sim(&p), Err(Error::Overflow { column: Some(0), .. }));
        assert_matches!(net.classify_one(p.column(0).as_slice()), Err(Error::Overflow { column: None, .. }));
    }
}

/// Asserts that no single-sample method of `net` or of `Online` allocates, even on its first call.
fn assert_no_allocation(mut net: impl Model) {
    let input_count = net.inputs();
    let neuron_count = net.output_layer().neurons();
    let p = newp::rng(1).rand(input_count, 50);
    let labels = [0, 1].repeat(25);
    let output = net.output_layer_mut();
    output.transfer_fcn = if neuron_count > 1 { TransferFcn::Compet } else { TransferFcn::Hardlims };
    output.train_param.average = true;
    output.train_param.epochs = 1;
    let t = net.targets(&labels).unwrap();
    net.train(&p, &t).unwrap();
    net.calibrate(&p, &labels).unwrap();
    let mut online = Online::new(net.clone());
    let mut outputs = vec![0.0; neuron_count];
    let mut probabilities = vec![0.0; net.classes()];

    let mut update_count = 0;
    let allocations = allocation_counter::measure(|| {
        for (x, t) in p.as_slice().chunks(input_count).zip(t.as_slice().chunks(neuron_count)) {
            let sparse = (&[1], &x[..1]);
            update_count += usize::from(online.learn_one(x, t).unwrap());
            update_count += usize::from(online.learn_class(sparse, 1).unwrap());
            online.classify_one(x).unwrap();
            online.sim_one(sparse, &mut outputs).unwrap();
            online.net_input_one(x, &mut outputs).unwrap();
            net.classify_one(x).unwrap();
            net.classify_one(sparse).unwrap();
            net.sim_one(x, &mut outputs).unwrap();
            net.net_input_one(x, &mut outputs).unwrap();
            net.probabilities_one(sparse, &mut probabilities).unwrap();
        }
    });
    assert!(update_count > 0);
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn single_sample_methods_do_not_allocate() {
    for (input_count, neuron_count) in [(2, 1), (100, 1), (1100, 70)] {
        let rng = &mut newp::rng(0);
        let mut dense = create_net(input_count, neuron_count);
        dense.init(init::rands, init::rands, rng).unwrap();
        assert_no_allocation(Cascade::new(dense.ranges(), 300, neuron_count, rng).unwrap());
        assert_no_allocation(
            Cascade::from_layers(dense.clone(), create_net(neuron_count, neuron_count)).unwrap(),
        );
        dense.set_scaler(Some(newp::mapminmax(&rng.rand(input_count, 5)).unwrap())).unwrap();
        assert_no_allocation(dense);
    }
}

#[test]
fn busy_rayon_pool_does_not_block_calls() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (release_sender, release_receiver) = mpsc::channel::<()>();
    let (started_sender, started_receiver) = mpsc::channel();
    let release_receiver = Arc::new(Mutex::new(release_receiver));
    let block_until_released = move || {
        started_sender.send(()).unwrap();
        let _ = release_receiver.lock().unwrap().recv();
    };
    // Blocks every thread of the global pool, and one of the two threads of `pool`.
    for _ in 0..rayon::current_num_threads() {
        rayon::spawn(block_until_released.clone());
    }
    pool.spawn(block_until_released);
    started_receiver.iter().take(rayon::current_num_threads() + 1).count();

    let (result_sender, result_receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let train_and_predict = || {
            let p = newp::rng(0).rand(64, 20_000);
            let mut net = create_net(64, 4);
            net.train_param.epochs = 2;
            net.train(&p, &net.targets(&[0, 1, 2, 3].repeat(5000)).unwrap()).unwrap();
            let cascade = Cascade::new(net.ranges(), 100, 4, &mut newp::rng(0)).unwrap();
            (net.classify(&p).unwrap(), cascade.sim(&p).unwrap())
        };
        result_sender.send(train_and_predict() == pool.install(train_and_predict))
    });
    // The timeout only detects a deadlock. It does not test speed.
    let result = result_receiver.recv_timeout(Duration::from_secs(60));
    drop(release_sender);
    assert_eq!(result, Ok(true));
}
