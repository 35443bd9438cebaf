//! Atomic file replacement: writes a temporary file, then renames it.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::error::{Result, map_io_error};

/// File systems usually limit a name to 255 bytes, and the temporary file's name is 8 bytes longer.
const MAX_FILE_NAME_LEN: usize = 247;

/// The number of symbolic links that Linux follows in one path.
const MAX_SYMLINK_DEPTH: usize = 40;

/// Writes `bytes` to `path`. After an error or a crash, an existing file at `path` is unchanged.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = open_atomically(path)?;
    file.write_all(bytes).and_then(|()| file.commit()).map_err(add_file_name_hint).map_err(map_io_error(path))
}

/// Opens a temporary file, which replaces `path` when it is committed.
///
/// # Errors
///
/// If `path` is not a writable regular file, or its directory is not writable.
pub fn open_atomically(path: &Path) -> Result<AtomicWriteFile> {
    let open_file = || {
        let target = resolve_symlinks(path)?;
        check_replaceable(&target)?;
        AtomicWriteFile::open(&target)
    };
    open_file().map_err(add_file_name_hint).map_err(map_io_error(path))
}

fn add_file_name_hint(error: io::Error) -> io::Error {
    if error.kind() != ErrorKind::InvalidFilename {
        return error;
    }
    io::Error::new(
        error.kind(),
        format!("{error}: use a valid file name of at most {MAX_FILE_NAME_LEN} bytes"),
    )
}

/// Returns the final target of `path`, so that the rename replaces the target and not the link. Unlike
/// `canonicalize`, this also resolves a dangling link.
fn resolve_symlinks(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINK_DEPTH {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.set_file_name(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Checks that an existing file is regular and writable. A rename ignores the permissions of its target.
fn check_replaceable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("the path is not a regular file")),
        Ok(metadata) if metadata.permissions().readonly() => Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "the file is read-only: make it writable, or save under another name",
        )),
        Ok(_) => OpenOptions::new().write(true).open(path).map(drop),
        Err(_) => Ok(()),
    }
}
