//! Finds two features that predict the class only together, as in XOR. A greedy tree misses such a pair among many
//! features, because neither has a gain of its own.

use super::features::Feature;
use crate::fit::labeled_data::LabeledData;
use crate::kernel::vectorize;

const WORD_COUNT: usize = 16;

/// The number of pairs is quadratic in this.
const MAX_FEATURE_COUNT: usize = 4096;

/// One bit for each sample of a subsample.
type Bits = [u64; WORD_COUNT];

/// Divides each feature at its median, and returns the pair whose product correlates most with the largest class,
/// unless chance explains that correlation.
pub fn find_interacting_pair(features: &[Feature], data: &LabeledData) -> Option<[usize; 2]> {
    let columns = data.take_columns(64 * WORD_COUNT);
    let sample_count = columns.len() as f64;
    let pack_bits = |is_set: &dyn Fn(usize) -> bool| {
        let mut bits = [0; WORD_COUNT];
        columns
            .iter()
            .enumerate()
            .for_each(|(index, &column)| bits[index / 64] |= u64::from(is_set(column)) << (index % 64));
        bits
    };
    let count_common =
        |a: &Bits, b: &Bits| f64::from(a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum::<u32>());
    let largest =
        (0..data.class_count()).max_by(|&a, &b| data.class_weights[a].total_cmp(&data.class_weights[b]))?;
    let targets = pack_bits(&|column| data.classes[column] == largest);
    let target_mean = count_common(&targets, &targets) / sample_count;

    // Each feature's index, bits and mean, and the sum of the centered targets where its bit is set.
    let mut binarized = Vec::new();
    for (index, Feature { codes, .. }) in features.iter().enumerate().take(MAX_FEATURE_COUNT) {
        let mut sorted: Vec<_> = columns.iter().map(|&column| codes[column]).collect();
        let median = *sorted.select_nth_unstable(columns.len() / 2).1;
        // Many samples can equal the median, so they join the smaller side.
        let is_median_high = sorted.iter().filter(|&&code| code > median).count()
            < sorted.iter().filter(|&&code| code < median).count();
        let bits = pack_bits(&|column| codes[column] > median || is_median_high && codes[column] == median);
        let count = count_common(&bits, &bits);
        if (0.1..0.9).contains(&(count / sample_count)) {
            binarized.push((
                index,
                bits,
                count / sample_count,
                count_common(&bits, &targets) - target_mean * count,
            ));
        }
    }
    // The largest of n χ² variables is about 2 ln n, and there are fewer than features² pairs.
    let mut best_score = 4.0 * libm::log(binarized.len().max(2) as f64) + 8.0;
    let mut best_pair = None;
    vectorize(
        #[inline(always)]
        || {
            for (position, &(a, bits_a, mean_a, sum_a)) in binarized.iter().enumerate() {
                let targets_a = std::array::from_fn(|word| bits_a[word] & targets[word]);
                let scale = sample_count * target_mean * (1.0 - target_mean) * mean_a * (1.0 - mean_a);
                for (b, bits_b, mean_b, sum_b) in &binarized[..position] {
                    let joint_sum =
                        count_common(&targets_a, bits_b) - target_mean * count_common(&bits_a, bits_b);
                    let covariance = joint_sum - mean_b * sum_a - mean_a * sum_b;
                    let score = covariance * covariance / (scale * mean_b * (1.0 - mean_b));
                    if score > best_score {
                        best_score = score;
                        best_pair = Some([a, *b]);
                    }
                }
            }
        },
    );
    best_pair
}
