//! The memory layouts of weights, samples and targets.

mod bits;
mod buffer;
mod convert;
mod layer;
mod reader;
mod samples;
mod scaling;
mod selection;
mod sparse_weights;
mod target_packing;
mod targets;
mod weights;

pub use bits::{BitMatrix, WORD_BITS, Word, iter_set_bits};
pub use buffer::AlignedBuffer;
pub use convert::{ConvertColumns, convert_matrix, convert_slice};
pub use layer::Layer;
pub use reader::SampleReader;
pub use samples::{Sample, SampleMatrix, SparsityPattern, Storage, Value};
pub use scaling::{Affine, PiecewiseLinear, Scaling};
pub use selection::Selection;
pub use sparse_weights::SparseWeights;
pub use target_packing::{pack_column, pack_dense_columns};
pub use targets::Targets;
pub use weights::{Layout, Weights, WeightsMut, WeightsRef};
