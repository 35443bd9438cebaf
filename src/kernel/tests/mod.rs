//! Differential tests: every strategy, at every SIMD level of this CPU, with and without threads, must equal the
//! reference implementation bit for bit.

mod bounds;
mod case;
mod differential;
mod support;
