//! Results are bit-identical for any thread count, optimization level, feature set and CPU.

use std::assert_matches;

use newp::Error;
use newp::nalgebra::DMatrix;
#[cfg(feature = "sparse")]
use newp::nalgebra_sparse::CscMatrix;

use crate::common::{create_net_with, run_with_threads};
use crate::digests::{
    self, compute_fit_digest, compute_smooth_digest, compute_training_digest, load_digits,
    load_repeated_digits,
};

fn run_with_each_thread_count(check: impl Fn() + Sync) {
    for thread_count in [1, 2, 7] {
        run_with_threads(thread_count, &check);
    }
}

#[test]
fn training_and_inference_match_digest() {
    let (p, labels) = load_repeated_digits();
    run_with_each_thread_count(|| {
        assert_eq!(compute_training_digest(&p, &labels), digests::TRAINING);
        #[cfg(feature = "sparse")]
        assert_eq!(compute_training_digest(&CscMatrix::from(&p), &labels), digests::TRAINING);
    });
}

#[test]
fn inference_reports_first_overflowing_column() {
    let (mut p, _) = load_repeated_digits();
    for column in [8999, 4100, 6000] {
        p.column_mut(column).fill(1e308);
    }
    run_with_each_thread_count(|| {
        let net = create_net_with(DMatrix::from_element(3, 64, 1.0), 0.0);
        assert_matches!(net.sim(&p), Err(Error::Overflow { column: Some(4100), .. }));
    });
}

#[test]
fn smooth_layers_match_digest() {
    let (p, labels) = load_digits();
    run_with_each_thread_count(|| assert_eq!(compute_smooth_digest(&p, &labels), digests::SMOOTH));
}

#[test]
fn fit_matches_digest() {
    let (p, labels) = load_digits();
    run_with_each_thread_count(|| assert_eq!(compute_fit_digest(&p, &labels), digests::FIT));
    assert_eq!(compute_fit_digest(&p.map(|pixel| pixel as u8), &labels), digests::FIT);
    #[cfg(feature = "sparse")]
    assert_eq!(compute_fit_digest(&CscMatrix::from(&p), &labels), digests::FIT);
}

#[test]
fn linear_design_matches_digest() {
    let (p, labels) = load_digits();
    assert_eq!(digests::compute_linear_digest(&p, &labels), digests::LINEAR);
}

#[test]
#[cfg(feature = "mat")]
fn network_matches_digest() {
    use digests::network::{NETWORK, compute_network_digest};
    run_with_each_thread_count(|| assert_eq!(compute_network_digest(), NETWORK));
    let baseline = newp::KernelConfig {
        simd_level: Some(fearless_simd::Level::baseline()),
        ..newp::KernelConfig::AUTOMATIC
    };
    assert_eq!(baseline.install(compute_network_digest), NETWORK);
}

#[cfg(feature = "csv")]
#[test]
fn table_fit_matches_digest() {
    let notes = Vec::from_fn(344, |row| format!("bird {} near nest {row}", row / 100));
    let table = newp::CsvReader::new()
        .read_table_from(&include_bytes!("../../examples/data/penguins.csv")[..])
        .unwrap();
    let table = table
        .with_text("note", notes)
        .unwrap()
        .with_text("nest", (0..344).map(|row| format!("n{}", row % 50)))
        .unwrap();
    run_with_each_thread_count(|| {
        let mut model = newp::TableClassifier::fit(&table, "island").unwrap();
        model.update(&table).unwrap();
        assert_eq!(
            digests::hash_values(model.probabilities(&table).unwrap().as_slice()),
            6_696_466_816_692_095_431
        );
    });
}
