//! Reads Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017) from its gzipped IDX files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::GzDecoder;
use newp::nalgebra::DMatrix;

pub const CLASS_NAMES: [&str; 10] =
    ["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "ankle boot"];

const PIXELS_PER_IMAGE: usize = 28 * 28;

/// Returns the images, one in each column, and their labels. `split` is `train` or `t10k`.
pub fn read_split(directory: &Path, split: &str) -> io::Result<(DMatrix<u8>, Vec<usize>)> {
    let pixels = read_idx_data(&directory.join(format!("{split}-images-idx3-ubyte.gz")), 16)?;
    let labels = read_idx_data(&directory.join(format!("{split}-labels-idx1-ubyte.gz")), 8)?;
    if pixels.len() != PIXELS_PER_IMAGE * labels.len() {
        return Err(io::Error::other("the files do not contain one label for each image of 28 × 28 pixels"));
    }
    Ok((
        DMatrix::from_vec(PIXELS_PER_IMAGE, labels.len(), pixels),
        labels.into_iter().map(usize::from).collect(),
    ))
}

/// Decompresses an IDX file, and returns the bytes after its header.
fn read_idx_data(path: &Path, header_size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| GzDecoder::new(file).read_to_end(&mut bytes))
        .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
    Ok(bytes.split_off(header_size.min(bytes.len())))
}
