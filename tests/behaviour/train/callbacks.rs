//! The `on_epoch` callback: cancellation, checkpoints and panics.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use newp::{Cascade, TrainFcn, ind2vec};

use crate::common::{create_net, flatten_parameters, load_digits};

/// The data set is large enough that the next epoch runs concurrently with the callback.
#[test]
fn callback_receives_net_of_its_epoch_and_cancel_keeps_it() {
    let (p, labels) = load_digits();
    let t = ind2vec(&labels, 10).unwrap();
    let mut net = create_net(64, 10);
    net.train_param.average = true;
    let mut history = Vec::new();
    let training = net.train_with(&p, &t).on_epoch(|epoch, perf, net| {
        assert_eq!(epoch, history.len());
        assert_eq!(net.perform(&t, &net.sim(&p).unwrap()).unwrap(), perf);
        history.push(flatten_parameters(net));
        if epoch == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(training.run().unwrap().epochs, 3);
    assert_eq!(flatten_parameters(&net), history[3]);
}

#[test]
fn checkpoint_from_callback_resumes_exactly() {
    let (p, labels) = load_digits();
    let t = ind2vec(&labels, 10).unwrap();
    let mut uninterrupted = create_net(64, 10);
    uninterrupted.train_fcn = TrainFcn::Trainr { seed: 5 };
    uninterrupted.train_param.epochs = 4;
    let mut checkpoint = None;
    let training = uninterrupted.train_with(&p, &t).on_epoch(|epoch, _, net| {
        if epoch == 2 {
            checkpoint = Some(net.clone());
        }
        ControlFlow::Continue(())
    });
    training.run().unwrap();
    let mut resumed = checkpoint.unwrap();
    resumed.train_param.epochs = 2;
    #[cfg(feature = "mat")]
    assert_eq!(newp::Perceptron::from_bytes(&resumed.to_bytes().unwrap()).unwrap(), resumed);
    resumed.train(&p, &t).unwrap();
    resumed.train_param.epochs = 4;
    assert_eq!(resumed, uninterrupted);
}

#[test]
fn panic_in_callback_keeps_net_of_its_epoch() {
    let (p, labels) = load_digits();
    let t = ind2vec(&labels, 10).unwrap();
    let mut net = Cascade::new(&newp::minmax(&p).unwrap(), 100, 10, &mut newp::rng(0)).unwrap();
    net.output.train_fcn = TrainFcn::Trainr { seed: 5 };
    net.output.train_param.epochs = 2;
    let mut expected = net.clone();
    expected.train(&p, &t).unwrap();
    net.output.train_param.epochs = 9;
    let callback = |epoch, _, _: &Cascade| {
        if epoch == 2 { panic!("intentional panic") } else { ControlFlow::Continue(()) }
    };
    assert!(catch_unwind(AssertUnwindSafe(|| net.train_with(&p, &t).on_epoch(callback).run())).is_err());
    net.output.train_param.epochs = 2;
    assert_eq!(net, expected);
}
