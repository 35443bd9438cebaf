//! Replaces `atomic.rs` on `wasm32-unknown-unknown`, which has no file system.

use std::io::ErrorKind;
use std::path::Path;

use crate::error::{Result, map_io_error};

pub fn write_atomically(path: &Path, _bytes: &[u8]) -> Result<()> {
    Err(map_io_error(path)(ErrorKind::Unsupported.into()))
}
