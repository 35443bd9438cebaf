//! Exposes the net of the `export` example with the signature of its generated C function. The `newp` feature
//! selects the crate and the MAT-file instead of the generated Rust source.

#[cfg(feature = "newp")]
fn classify(x: &[f64; 64]) -> usize {
    const MAT_FILE: &[u8] = include_bytes!("../../target/examples/digits.mat");
    static NET: std::sync::LazyLock<newp::Cascade> =
        std::sync::LazyLock::new(|| newp::Cascade::from_bytes(MAT_FILE).unwrap());
    NET.classify_one(x).unwrap()
}

#[cfg(not(feature = "newp"))]
mod source {
    include!("../../target/examples/digits.rs");
}
#[cfg(not(feature = "newp"))]
use source::digit as classify;

#[unsafe(no_mangle)]
pub extern "C" fn digit(x: &[f64; 64]) -> i32 {
    classify(x) as i32
}
