//! Stratified folds in which identical samples stay together.

use std::collections::{HashMap, HashSet};

use super::rng::fill_permutation;

/// Returns, for each sample, the first sample that is identical to it. Such a group must not be split between
/// training and validation, because a model that memorizes would score too well.
///
/// `read_cells(sample, cells)` appends the column and a hash of the value of each cell that is not zero or empty.
/// Every sample is its own group if the columns have so few distinct values that samples coincide by chance.
pub fn group_duplicates(
    sample_count: usize,
    mut read_cells: impl FnMut(usize, &mut Vec<(usize, u64)>),
) -> Vec<usize> {
    let mut cells = Vec::new();
    let mut hashes = Vec::from_fn(sample_count, |sample| {
        read_cells(sample, &mut cells);
        let hash_cell =
            |(column, value)| mix_bits(value ^ (column as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        (cells.drain(..).map(hash_cell).fold(0, u64::wrapping_add), sample)
    });
    hashes.sort_unstable();
    let mut groups = Vec::from_iter(0..sample_count);
    let runs = || hashes.chunk_by(|a, b| a.0 == b.0);
    if runs().count() == sample_count {
        return groups;
    }

    // Hash order is a random order, so this counts the distinct values of each column in a random subsample.
    let mut distinct_values = HashMap::<usize, (HashSet<u64>, usize)>::new();
    let subsample: Vec<_> = runs().take(256).map(|run| run[0].1).collect();
    for &sample in &subsample {
        read_cells(sample, &mut cells);
        for (column, value) in cells.drain(..) {
            let (values, cell_count) = distinct_values.entry(column).or_default();
            values.insert(value);
            *cell_count += 1;
        }
    }
    let combination_count = distinct_values
        .values()
        .map(|(values, cell_count)| (values.len() + usize::from(*cell_count < subsample.len())) as u64)
        .fold(1, u64::saturating_mul);
    if combination_count > 10 * sample_count as u64 {
        // A larger group is a frequent value, not a copy, and would unbalance the folds.
        let mut sizes: Vec<_> = runs().map(<[_]>::len).collect();
        sizes.sort_unstable();
        let max_size = (sample_count / 20).max(4 * sizes[sizes.len() / 2]);
        for run in runs().filter(|run| run.len() <= max_size) {
            run.iter().for_each(|&(_, sample)| groups[sample] = run[0].1);
        }
    }
    groups
}

/// Hashes text by FNV-1a. Saved models depend on the result, so it must not change.
#[cfg(feature = "csv")]
pub fn hash_text(text: &str) -> u64 {
    mix_bits(
        text.bytes()
            .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)),
    )
}

/// The finalizer of SplitMix64, a bijection in which every output bit depends on every input bit.
fn mix_bits(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// A sample's location in a stratified shuffle. The samples of a group have equal slots.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The class of the group's first sample.
    pub stratum: usize,
    /// From 0 to 1. Any interval holds that fraction of each stratum.
    pub position: f64,
    /// Whether the group is the whole stratum, so that holding it out would remove its class from training.
    pub is_whole_stratum: bool,
}

impl Slot {
    #[cfg(feature = "csv")]
    pub fn to_fold(self, fold_count: usize) -> usize {
        (self.position * fold_count as f64) as usize
    }
}

/// Shuffles the `groups` from [`group_duplicates`] within each class.
pub fn shuffle_stratified(classes: &[usize], groups: &[usize], seed: u32) -> Vec<Slot> {
    let mut group_sizes = vec![0; classes.len()];
    let mut stratum_sizes = vec![0; classes.iter().max().map_or(0, |max| max + 1)];
    for &group in groups {
        group_sizes[group] += 1;
        stratum_sizes[classes[group]] += 1;
    }
    let mut order = vec![0; classes.len()];
    fill_permutation(&mut order, |sample| sample, seed, u64::MAX);
    let mut seen_counts = vec![0; stratum_sizes.len()];
    let mut centers = vec![0.0; classes.len()];
    for group in order {
        centers[group] = seen_counts[classes[group]] as f64 + group_sizes[group] as f64 / 2.0;
        seen_counts[classes[group]] += group_sizes[group];
    }
    let create_slot = |&group: &usize| {
        let stratum = classes[group];
        Slot {
            stratum,
            position: centers[group] / stratum_sizes[stratum] as f64,
            is_whole_stratum: group_sizes[group] == stratum_sizes[stratum],
        }
    };
    groups.iter().map(create_slot).collect()
}
