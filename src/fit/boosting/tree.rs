//! Grows one regression tree, best leaf first, from histograms of gradients.

use std::ops::{Add, Range, Sub};

use super::features::{BIN_COUNT, CODES_PER_BIN, Feature};
use crate::kernel::vectorize;

/// The number of classes whose gradients determine the splits of one tree.
pub const GRADIENT_COUNT: usize = 3;

/// It is added to the second derivative of a leaf, which shrinks the values of small leaves.
pub const L2_PENALTY: f32 = 1.5;

/// The minimum sum of the second derivatives in a leaf.
const MIN_CURVATURE: f32 = 0.2;

/// The gradients of a few classes, and then the sum of their second derivatives. It fills one SIMD register.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub struct Derivatives(pub [f32; GRADIENT_COUNT + 1]);

impl Add for Derivatives {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

impl Sub for Derivatives {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane] - other.0[lane]))
    }
}

type Histogram = [Derivatives; BIN_COUNT];

/// A training sample of one tree.
#[derive(Clone, Copy, Default)]
pub struct Example {
    pub derivatives: Derivatives,
    pub column: u32,
    pub weight: f32,
}

/// A feature that a tree may split on.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub feature: usize,
    /// It is added to the codes, so that different trees have different bin edges.
    pub offset: u8,
}

#[derive(Clone, Copy)]
pub struct TreeLimits {
    pub leaf_count: usize,
    pub depth: usize,
}

/// Moves samples from leaf `parent` to a new leaf: those for which a condition of a feature equals `outcome`.
#[derive(Clone, Copy)]
pub struct Split {
    pub parent: usize,
    pub feature: usize,
    pub condition: usize,
    pub outcome: bool,
    pub gain: f32,
}

/// The split of a leaf that has the highest gain.
#[derive(Clone, Copy)]
struct BestSplit {
    gain: f32,
    candidate: Candidate,
    bin: usize,
}

struct Leaf {
    examples: Range<usize>,
    depth: usize,
    /// One for each candidate.
    histograms: Vec<Histogram>,
    best_split: Option<BestSplit>,
}

pub struct TreeGrower<'a> {
    pub features: &'a [Feature],
    pub candidates: &'a [Candidate],
    pub limits: TreeLimits,
}

impl TreeGrower<'_> {
    /// Returns the splits, of which number `i` creates leaf `i + 1`, and the range of each leaf in the reordered
    /// `examples`.
    pub fn grow(&self, examples: &mut [Example]) -> (Vec<Split>, Vec<Range<usize>>) {
        let histograms = self.compute_histograms(examples);
        let mut leaves = vec![Leaf {
            examples: 0..examples.len(),
            depth: 0,
            best_split: self.find_best_split(&histograms),
            histograms,
        }];
        let mut splits = Vec::new();
        let mut scratch = vec![Example::default(); examples.len()];
        while leaves.len() < self.limits.leaf_count {
            let best_splits =
                leaves.iter().enumerate().filter_map(|(index, leaf)| Some((index, leaf.best_split?)));
            let Some((parent, BestSplit { gain, candidate, bin })) =
                best_splits.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain))
            else {
                break;
            };
            let has_more_splits = leaves.len() + 1 < self.limits.leaf_count;
            let leaf = &mut leaves[parent];
            leaf.best_split = None;
            let feature = &self.features[candidate.feature];
            let condition = feature.find_condition(bin, candidate.offset);
            if condition >= feature.conditions.len() {
                continue; // The gain was rounding error in an empty bin.
            }
            let Range { start, end } = leaf.examples;
            let middle = start + partition(&mut examples[start..end], &mut scratch, feature, condition);

            // The smaller side is the new leaf, so its neuron is rarely active and its histograms are cheap.
            let outcome = middle - start <= end - middle;
            let [moved, remaining] =
                if outcome { [start..middle, middle..end] } else { [middle..end, start..middle] };
            leaf.examples = remaining;
            leaf.depth += 1;
            let mut child =
                Leaf { examples: moved.clone(), depth: leaf.depth, histograms: Vec::new(), best_split: None };
            if has_more_splits && leaf.depth < self.limits.depth {
                child.histograms = self.compute_histograms(&examples[moved]);
                let pairs =
                    leaf.histograms.as_flattened_mut().iter_mut().zip(child.histograms.as_flattened());
                pairs.for_each(|(sum, &moved)| *sum = *sum - moved);
                leaf.best_split = self.find_best_split(&leaf.histograms);
                child.best_split = self.find_best_split(&child.histograms);
            }
            leaves.push(child);
            splits.push(Split { parent, feature: candidate.feature, condition, outcome, gain });
        }
        (splits, leaves.into_iter().map(|leaf| leaf.examples).collect())
    }

    fn compute_histograms(&self, examples: &[Example]) -> Vec<Histogram> {
        // Consecutive additions to one bin would wait for each other, so several features are interleaved.
        const WIDTH: usize = 4;
        let mut histograms =
            vec![[Derivatives::default(); BIN_COUNT]; self.candidates.len().next_multiple_of(WIDTH)];
        for (candidates, histograms) in
            self.candidates.chunks(WIDTH).zip(histograms.as_chunks_mut::<WIDTH>().0)
        {
            let candidates: [_; WIDTH] = std::array::from_fn(|index| candidates[index % candidates.len()]);
            let sample_count = self.features[0].codes.len();
            let codes = candidates.map(|candidate| &self.features[candidate.feature].codes[..sample_count]);
            for &Example { derivatives, column, .. } in examples {
                for index in 0..WIDTH {
                    let code = codes[index][column as usize].wrapping_add(candidates[index].offset);
                    let sum = &mut histograms[index][usize::from(code) / CODES_PER_BIN];
                    *sum = *sum + derivatives;
                }
            }
        }
        histograms
    }

    /// Finds the split that most reduces the second-order approximation of the loss.
    fn find_best_split(&self, histograms: &[Histogram]) -> Option<BestSplit> {
        let compute_score =
            |Derivatives([a, b, c, curvature])| (a * a + b * b + c * c) / (curvature + L2_PENALTY);
        let total = histograms.first()?.iter().fold(Derivatives::default(), |sum, &bin| sum + bin);
        if total.0[GRADIENT_COUNT] < 2.0 * MIN_CURVATURE {
            return None;
        }
        let mut best_score = compute_score(total);
        let mut best = None;
        vectorize(
            #[inline(always)]
            || {
                for (&candidate, histogram) in self.candidates.iter().zip(histograms) {
                    // One side of each split, with a row for each lane.
                    let mut sides = [[0.0; BIN_COUNT]; GRADIENT_COUNT + 1];
                    let mut store = |bin: usize, sum: Derivatives| {
                        (0..=GRADIENT_COUNT).for_each(|lane| sides[lane][bin] = sum.0[lane])
                    };
                    let feature = &self.features[candidate.feature];
                    let bin_count = feature.conditions.len().min(BIN_COUNT - 1);
                    if feature.is_ordered {
                        let mut sum = Derivatives::default();
                        for (bin, &value) in histogram[..bin_count].iter().enumerate() {
                            sum = sum + value;
                            store(bin, sum);
                        }
                    } else {
                        (0..bin_count).for_each(|bin| store(bin, histogram[bin + 1]));
                    }
                    let mut scores = [0.0; BIN_COUNT];
                    for (bin, score) in scores.iter_mut().enumerate() {
                        let side = Derivatives(std::array::from_fn(|lane| sides[lane][bin]));
                        let other = total - side;
                        let is_valid = (side.0[GRADIENT_COUNT] >= MIN_CURVATURE)
                            & (other.0[GRADIENT_COUNT] >= MIN_CURVATURE);
                        let sum = compute_score(side) + compute_score(other);
                        *score = if is_valid { sum } else { 0.0 };
                    }
                    if scores.iter().fold(false, |any, &score| any | (score > best_score)) {
                        for (bin, score) in scores.into_iter().enumerate() {
                            if score > best_score {
                                best_score = score;
                                best = Some(BestSplit { gain: score - compute_score(total), candidate, bin });
                            }
                        }
                    }
                }
            },
        );
        best
    }
}

/// Moves the examples that satisfy `condition` to the front, in their order, and returns their number.
fn partition(
    examples: &mut [Example],
    scratch: &mut [Example],
    feature: &Feature,
    condition: usize,
) -> usize {
    let (first, last) = feature.to_code_range(condition).into_inner();
    let mut front_count = 0;
    for index in 0..examples.len() {
        // Writing to both sides avoids an unpredictable branch.
        let example = examples[index];
        examples[front_count] = example;
        scratch[index - front_count] = example;
        front_count +=
            usize::from(feature.codes[example.column as usize].wrapping_sub(first) <= last - first);
    }
    let back = &mut examples[front_count..];
    back.copy_from_slice(&scratch[..back.len()]);
    front_count
}
