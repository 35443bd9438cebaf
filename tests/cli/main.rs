//! Runs the `newp` binary.

mod common;
mod evaluate;
mod export;
mod fit;
mod inspect;
mod messages;
mod predict;
mod streams;
