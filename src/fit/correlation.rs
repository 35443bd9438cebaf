//! Finds correlated inputs. In an image, these are the neighbors of a pixel.

use crate::error::Result;
use crate::kernel::{SampleMatrix, map_jobs};
use crate::memory;
use crate::model::Perceptron;

/// The maximum input count. The correlation matrix has one element per pair of inputs.
pub const MAX_CORRELATED_INPUTS: usize = 4096;

/// For each input, returns the inputs that correlate most with it on `columns`, in descending order of
/// correlation. `samples` must be standardized.
pub fn find_correlated_inputs(samples: SampleMatrix, columns: &[usize]) -> Result<Vec<Vec<usize>>> {
    let input_count = samples.input_count;
    let mut transposed = memory::try_zero_matrix("values", columns.len(), input_count)?;
    let mut reader = samples.reader();
    for (position, &column) in columns.iter().enumerate() {
        reader.read_sample(column).entries().for_each(|(input, value)| transposed[(position, input)] = value);
    }
    // Net inputs are a matrix product that, unlike nalgebra's, has the same bits on every CPU.
    let mut multiplier = Perceptron::new_p(&vec![[0.0, 0.0]; columns.len()], input_count)?;
    multiplier.set_iw(&transposed.transpose())?;
    let correlations = multiplier.net_input(&transposed)?;

    let max_count = (input_count / 4).clamp(3, 32);
    let find_most_correlated = |input: usize| {
        let mut others: Vec<_> = (0..input_count).filter(|&other| other != input).collect();
        let column = &correlations.as_slice()[input * input_count..];
        let compare = |&a: &usize, &b: &usize| column[b].total_cmp(&column[a]).then(a.cmp(&b));
        if others.len() > max_count {
            others.select_nth_unstable_by(max_count, compare);
        }
        let mut best = others[..max_count.min(others.len())].to_vec();
        best.sort_unstable_by(compare);
        best
    };
    Ok(map_jobs(20 * input_count * input_count, 0..input_count, find_most_correlated))
}
