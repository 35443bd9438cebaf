//! The reasons that a command stops early.

use std::io::ErrorKind;
use std::path::Path;

use newp::{Error, TableError};

use crate::messages::format_error;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    /// The reader of standard output has exited, as `head` does. This is not an error.
    ClosedPipe,
    Message(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Message(format_error(&error))
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Message(format!("cannot write the output: {error}")),
        }
    }
}

impl From<csv::Error> for Failure {
    fn from(error: csv::Error) -> Self {
        match error.kind() {
            csv::ErrorKind::Io(cause) if cause.kind() == ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => std::io::Error::from(error).into(),
        }
    }
}

pub fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure::Message(message.into()))
}

/// Returns a function for `map_err` that names the file in which an error is.
pub fn name_file(path: &Path) -> impl Fn(Error) -> Failure {
    |error| match error {
        Error::Io { .. } | Error::Table(TableError::File { .. }) => error.into(),
        _ => Failure::Message(format!("{}: {}", path.display(), format_error(&error))),
    }
}

/// Returns a function for `map_err` that names the flag whose value caused an error.
pub fn name_flag(flag: &str) -> impl Fn(Error) -> Failure {
    move |error| Failure::Message(format!("{flag}: {}", format_error(&error)))
}
