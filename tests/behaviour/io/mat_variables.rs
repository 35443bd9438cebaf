//! Variables, paths and limits of `MatFile` and `MatWriter`. tests/scripts/make_fixtures.py generates the workspace.

use std::assert_matches;
use std::io::Write;

use newp::mat::{Corruption, FileFormat, MatFile, MatWriter, ValueType};
use newp::nalgebra::{DMatrix, dmatrix};
use newp::{Error, MatError};

// Class codes of arrays.
const CELL_CLASS: u32 = 1;
const STRUCT_CLASS: u32 = 2;
const SPARSE_CLASS: u32 = 5;
const DOUBLE_CLASS: u32 = 6;
const LOGICAL_CLASS: u32 = 0x209;

// Type codes of data elements.
const INT8: u32 = 1;
const INT32: u32 = 5;
const UINT32: u32 = 6;
const DOUBLE: u32 = 9;
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;

fn open_workspace() -> MatFile {
    MatFile::from_bytes(include_bytes!("../../fixtures/workspace.mat")).unwrap()
}

/// Returns the 32-bit words of an array named `x`. Its tag declares at least `min_declared_len` bytes.
fn encode_array(class: u32, dimensions: [u32; 2], contents: &[u32], min_declared_len: u32) -> Vec<u32> {
    let flags = [UINT32, 8, class, 0];
    let dimensions = [INT32, 8, dimensions[0], dimensions[1]];
    let name = [1 << 16 | INT8, u32::from(b'x')];
    let body = [&flags[..], &dimensions, &name, contents].concat();
    [&[MATRIX, min_declared_len.max(4 * body.len() as u32)], &body[..]].concat()
}

/// Returns a file with `words` as its only variable, compressed.
fn encode_file(words: &[u32]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    words.iter().for_each(|word| encoder.write_all(&word.to_le_bytes()).unwrap());
    let body = encoder.finish().unwrap();
    let tag = [COMPRESSED, body.len() as u32].map(u32::to_le_bytes).concat();
    [MatWriter::new().into_bytes(), tag, body].concat()
}

/// Reads the invalid variable `words`, and returns its error. Peak allocation must be below `max_bytes`.
#[track_caller]
fn read_invalid_variable(words: &[u32], max_bytes: u64) -> Error {
    let bytes = encode_file(words);
    let mut error = None;
    let allocations = allocation_counter::measure(|| {
        error = MatFile::from_bytes(bytes).and_then(|file| file.matrix("x")).err();
    });
    assert!(allocations.bytes_max < max_bytes, "{error:?}: {} bytes", allocations.bytes_max);
    error.unwrap()
}

#[test]
fn every_real_class_converts_to_double() {
    let file = open_workspace();
    let numeric_names = file.names().into_iter().filter(|name| name.starts_with("as_"));
    let matrices: Vec<_> = numeric_names.map(|name| file.matrix(name).unwrap()).collect();
    assert_eq!(matrices, vec![dmatrix![0., 1., 2.; 3., 4., 5.]; 10]);
    assert_eq!(file.matrix("logical").unwrap(), dmatrix![1., 0.]);
    assert_eq!(file.matrix("sparse").unwrap(), dmatrix![0., 2.5; 3., 0.]);
}

#[test]
fn paths_select_cells_and_fields() {
    let file = open_workspace();
    for (path, expected) in [("nested.list{2}", 3.0), ("nested.list{1, 2}.x", 2.0), ("runs(2).x", 6.0)] {
        assert_eq!(file.matrix(path).unwrap(), dmatrix![expected]);
    }
}

#[test]
fn type_mismatch_reports_both_types() {
    let file = open_workspace();
    for (name, value_type) in [
        ("complex", ValueType::Complex),
        ("cube", ValueType::Multidimensional),
        ("words", ValueType::Text),
        ("nested", ValueType::Struct),
        ("nested.list", ValueType::CellArray),
    ] {
        assert_matches!(
            file.matrix(name),
            Err(Error::Mat(MatError::TypeMismatch { path, expected: ValueType::Matrix, actual, .. }))
                if path == name && actual == value_type
        );
    }
    assert_matches!(
        file.matrix("logical.x"),
        Err(Error::Mat(MatError::TypeMismatch { path, expected: ValueType::Struct, actual: ValueType::Matrix, .. }))
            if path == "logical"
    );
}

#[test]
fn invalid_paths_report_the_failing_segment() {
    let file = open_workspace();
    assert_matches!(
        file.matrix("missing"),
        Err(Error::Mat(MatError::NotFound { path, available, .. })) if path == "missing" && available == file.names()
    );
    assert_matches!(
        file.matrix("nested.missing.x"),
        Err(Error::Mat(MatError::NotFound { path, available, .. })) if path == "nested.missing" && available == ["list"]
    );
    assert_matches!(
        file.matrix("nested.list{0}"),
        Err(Error::Mat(MatError::SubscriptOutOfRange { path, shape: (2, 2), .. })) if path == "nested.list{0}"
    );
    assert_matches!(
        file.matrix("nested.list{x}"),
        Err(Error::Mat(MatError::InvalidPath { path, .. })) if path == "nested.list{x}"
    );
    assert_matches!(
        file.matrix("runs.x"),
        Err(Error::Mat(MatError::MissingSubscript { path, shape: (1, 2), .. })) if path == "runs"
    );
}

#[test]
fn last_variable_with_a_duplicate_name_is_read() {
    let mut bytes = MatWriter::new().into_bytes();
    let header_len = bytes.len();
    for (name, value) in [("b", 1.0), ("c", 2.0), ("b", 3.0), ("a", 4.0)] {
        bytes.extend(&MatWriter::new().matrix(name, &dmatrix![value]).unwrap().into_bytes()[header_len..]);
    }
    let file = MatFile::from_bytes(bytes).unwrap();
    assert_eq!(["a", "b", "c"].map(|name| file.matrix(name).unwrap()[0]), [4.0, 3.0, 2.0]);
}

#[test]
fn large_sparse_matrix_is_not_converted_to_dense() {
    let file = open_workspace();
    assert_matches!(
        file.matrix("huge_sparse"),
        Err(Error::Mat(MatError::SparseMatrixTooLarge { path, shape: (1_000_000, 100), .. })) if path == "huge_sparse"
    );
    #[cfg(feature = "sparse")]
    assert_eq!(file.sparse("huge_sparse").unwrap().triplet_iter().collect::<Vec<_>>(), [(999_999, 99, &7.0)]);
}

#[test]
#[cfg(feature = "sparse")]
fn dense_matrix_is_read_as_sparse() {
    let file = open_workspace();
    assert_eq!(file.sparse("as_f8").unwrap(), (&file.matrix("as_f8").unwrap()).into());
}

#[test]
fn unsupported_formats_are_identified() {
    let mut hdf5 = MatWriter::new().into_bytes();
    hdf5[125] = 2; // The high byte of the version.
    let version_4 = [0u32, 1, 1, 0, 2].map(u32::to_le_bytes).concat();
    for (bytes, expected) in [
        (&hdf5[..], FileFormat::Hdf5),
        (&version_4, FileFormat::Version4),
        (b"# Created by Octave 7", FileFormat::OctaveText),
        (b"", FileFormat::Empty),
    ] {
        assert_matches!(
            MatFile::from_bytes(bytes),
            Err(Error::Mat(MatError::UnsupportedFormat { format, .. })) if format == expected
        );
    }
    assert_eq!(
        MatFile::from_bytes(hdf5).unwrap_err().to_string(),
        "the file is an HDF5 file (-v7.3), not a Level 5 MAT-file: in MATLAB or Octave, write one with \
         `save -v7 name.mat`"
    );
}

#[test]
fn corrupt_variables_fail_without_allocating_their_declared_size() {
    let unsorted_sparse = [INT32, 8, 2, 1, INT32, 8, 0, 2, DOUBLE, 16, 0, 0, 0, 0];
    for (words, expected) in [
        (
            encode_array(DOUBLE_CLASS, [10_000, 10_000], &[DOUBLE, 800_000_000], 900_000_000),
            Corruption::TruncatedVariable,
        ),
        (encode_array(CELL_CLASS, [1 << 22, 1], &[], 1 << 30), Corruption::TruncatedVariable),
        (encode_array(SPARSE_CLASS, [3, 1], &unsorted_sparse, 0), Corruption::InvalidSparseIndices),
    ] {
        assert_matches!(
            read_invalid_variable(&words, 1 << 20),
            Error::Mat(MatError::Corrupt(corruption)) if corruption == expected
        );
    }
}

#[test]
fn variables_over_a_limit_fail_without_allocating_their_declared_size() {
    let nested_cells = (0..100).fold(vec![MATRIX, 0], |inner, _| encode_array(CELL_CLASS, [1, 1], &inner, 0));
    for (words, expected_name, expected_limit) in [
        (
            encode_array(DOUBLE_CLASS, [1, 1], &[], u32::MAX),
            "the decompressed size in bytes of a variable",
            1 << 31,
        ),
        (
            encode_array(DOUBLE_CLASS, [1 << 30, 1 << 30], &[], 0),
            "the number of values in a variable",
            1 << 29,
        ),
        (encode_array(DOUBLE_CLASS, [u32::MAX, 1], &[], 0), "the length of a dimension", (1 << 31) - 1),
        (
            encode_array(CELL_CLASS, [1 << 30, 1], &[], 0),
            "the number of cells and fields in a variable",
            1 << 22,
        ),
        (nested_cells, "the nesting depth", 64),
    ] {
        assert_matches!(
            read_invalid_variable(&words, 1 << 20),
            Error::LimitExceeded { name, limit, .. } if name == expected_name && limit == expected_limit
        );
    }
}

#[test]
fn field_names_of_empty_structs_count_toward_the_array_limit() {
    // 2¹⁶ field names of one byte each.
    let names_header = [4 << 16 | INT32, 1, INT8, 1 << 16];
    let names = vec![u32::from_le_bytes(*b"aaaa"); 1 << 14];
    let empty_struct = encode_array(STRUCT_CLASS, [0, 0], &[&names_header[..], &names].concat(), 0);
    assert_matches!(
        read_invalid_variable(&encode_array(CELL_CLASS, [100, 1], &empty_struct.repeat(100), 0), 8 << 20),
        Error::LimitExceeded { name: "the number of cells and fields in a variable", limit: 0x40_0000, .. }
    );
}

#[test]
fn octave_sparse_logical_matrix_is_read_despite_its_dense_class() {
    let row_indices = [INT32, 16, 0, 1, 0, 1];
    let column_offsets = [INT32, 12, 0, 2, 4, 0];
    let ones = [0, 0x3ff0_0000].repeat(4);
    let contents = [&row_indices[..], &column_offsets, &[DOUBLE, 32], &ones].concat();
    let file = MatFile::from_bytes(encode_file(&encode_array(LOGICAL_CLASS, [2, 2], &contents, 0))).unwrap();
    assert_eq!(file.matrix("x").unwrap(), DMatrix::from_element(2, 2, 1.0));
}

#[test]
fn writer_preserves_special_values_and_empty_shapes() {
    let special = dmatrix![f64::NAN, -0.0; f64::INFINITY, 5e-324];
    let empty = DMatrix::<u8>::zeros(0, 3);
    let writer = MatWriter::new().matrix("special", &special).unwrap().matrix("empty", &empty).unwrap();
    let file = MatFile::from_bytes(writer.into_bytes()).unwrap();
    assert_eq!(file.matrix("special").unwrap().map(f64::to_bits), special.map(f64::to_bits));
    assert_eq!(file.matrix("empty").unwrap().shape(), (0, 3));
}

#[test]
fn writer_stores_random_values_and_compresses_the_others() {
    let random = newp::rng(0).rand(1, 300_000);
    // Each pair is the length of the runs of random values, and the maximum size as a fraction of the data.
    // The zeros between those runs are nine times as long.
    for (run_len, max_fraction) in [(300_000, 1.01), (30_000, 0.15), (3000, 0.15), (7, 0.15)] {
        let p =
            random.map_with_location(|_, index, value| if index / run_len % 10 == 0 { value } else { 0.0 });
        let mut bytes = MatWriter::new().matrix("P", &p).unwrap().into_bytes();
        assert!(
            bytes.len() as f64 <= max_fraction * size_of_val(p.as_slice()) as f64,
            "{run_len}: {}",
            bytes.len()
        );
        assert!(MatFile::from_bytes(&bytes[..]).unwrap().matrix("P").unwrap() == p, "{run_len}");

        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        // The checksum covers stored blocks too. A corrupt match distance may still copy the same zeros.
        let result = MatFile::from_bytes(bytes).unwrap().matrix("P");
        assert_matches!(result.map(|values| values == p), Err(Error::Mat(_)) | Ok(true), "{run_len}");
    }
}

#[test]
fn writer_rejects_invalid_and_duplicate_names() {
    let matrix = dmatrix![1.0];
    for invalid_name in ["", "end", "while", "1st", "a b", "größe", &"x".repeat(64)] {
        assert_matches!(
            MatWriter::new().matrix(invalid_name, &matrix),
            Err(Error::Mat(MatError::InvalidVariableName { name, .. })) if name == invalid_name
        );
    }
    assert_matches!(
        MatWriter::new().matrix("x", &matrix).unwrap().matrix("x", &matrix),
        Err(Error::Mat(MatError::DuplicateVariableName { name, .. })) if name == "x"
    );
}
