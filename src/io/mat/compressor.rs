//! [`Compressor`]: a zlib encoder that stores incompressible data as it is.
//!
//! Deflate makes trained weights larger, and is several times slower than a copy in both directions. Stored blocks are
//! part of the zlib format, so the checksum still covers them. This calls zlib-rs directly, because flate2's `set_level`
//! passes a null output pointer to a C backend, which another crate in the build can select.

use std::io::{self, Write};

use zlib_rs::{Deflate, DeflateError, DeflateFlush};

use crate::memory;

/// The maximum number of bytes that one `write` encodes. Callers buffer this many.
pub const BLOCK_LEN: usize = 1 << 14;

/// The maximum number of blocks that are stored before compression is tried again.
const MAX_STORED_BLOCK_COUNT: usize = 64;

const STORED_LEVEL: i32 = 0;
const FASTEST_LEVEL: i32 = 1;
const WINDOW_BITS: u8 = 15;

/// Appends a zlib stream to a `Vec`. It fails only if the `Vec` cannot grow.
pub struct Compressor<'a> {
    stream: Deflate,
    output: &'a mut Vec<u8>,
    /// The number of blocks since the last one that deflate reduced by an eighth.
    incompressible_count: usize,
    /// The number of blocks that remain to be stored.
    remaining_stored_count: usize,
}

impl<'a> Compressor<'a> {
    pub fn new(output: &'a mut Vec<u8>) -> Self {
        Self {
            stream: Deflate::new(FASTEST_LEVEL, true, WINDOW_BITS),
            output,
            incompressible_count: 0,
            remaining_stored_count: 0,
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.encode_block(&[], DeflateFlush::Finish).map(drop)
    }

    /// Returns the encoded length of `block`.
    fn encode_block(&mut self, block: &[u8], flush: DeflateFlush) -> io::Result<usize> {
        // This exceeds deflate's worst case, so one call encodes and flushes the whole block.
        let mut buffer = [0; BLOCK_LEN + BLOCK_LEN / 4];
        let start = self.stream.total_out();
        self.stream.compress(block, &mut buffer, flush).map_err(convert_error)?;
        let encoded = &buffer[..(self.stream.total_out() - start) as usize];
        memory::try_reserve("bytes", self.output, encoded.len()).map_err(io::Error::other)?;
        self.output.extend(encoded);
        Ok(encoded.len())
    }
}

fn convert_error(error: DeflateError) -> io::Error {
    io::Error::other(error.as_str())
}

impl Write for Compressor<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let block = &bytes[..bytes.len().min(BLOCK_LEN)];
        let is_stored = self.remaining_stored_count > 0;
        self.stream.set_level(if is_stored { STORED_LEVEL } else { FASTEST_LEVEL }).map_err(convert_error)?;
        let encoded_len = self.encode_block(block, DeflateFlush::SyncFlush)?;
        let is_compressible = encoded_len <= block.len() - block.len() / 8;
        self.incompressible_count = if is_compressible { 0 } else { self.incompressible_count + 1 };
        self.remaining_stored_count = if is_stored {
            self.remaining_stored_count - 1
        } else {
            // The backoff is a fraction of the incompressible run, so it skips little of the data after that run.
            MAX_STORED_BLOCK_COUNT.min(self.incompressible_count / 4)
        };
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
