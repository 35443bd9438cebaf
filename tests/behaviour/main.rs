//! Tests of the public API, filed by module. They form one binary, so the crate is linked only once.

mod common;
mod conformance;
mod data;
mod digests;
mod error;
#[cfg(unix)]
mod export;
mod fit;
mod io;
mod metrics;
mod model;
mod online;
mod pinned;
#[cfg(feature = "plot")]
mod plot;
#[cfg(feature = "separability")]
mod separability;
#[cfg(feature = "serde")]
mod serialization;
#[cfg(feature = "csv")]
mod table;
mod toolbox;
mod train;
