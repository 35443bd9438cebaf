//! The time limit of a separability test.

use std::time::{Duration, Instant};

use crate::error::Result;

/// The assumed throughput of the solver's factorization on a slow machine.
pub const MULTIPLY_ADDS_PER_SECOND: f64 = 1e9;

/// The maximum estimated duration of an uninterruptible step, whatever the time limit.
const MAX_STEP_SECONDS: f64 = 30.0;

#[derive(Clone, Copy)]
pub struct TimeBudget {
    /// `None` if the time limit is too large for an `Instant`.
    deadline: Option<Instant>,
}

impl TimeBudget {
    pub fn new(time_limit: Duration) -> Result<Self> {
        Ok(Self { deadline: crate::train::compute_deadline(time_limit)? })
    }

    pub fn remaining_seconds(self) -> f64 {
        self.deadline.map_or(f64::INFINITY, |deadline| {
            deadline.saturating_duration_since(Instant::now()).as_secs_f64()
        })
    }

    /// Returns whether an uninterruptible step of `multiply_adds` operations is expected to finish in time.
    pub fn allows_step(self, multiply_adds: f64) -> bool {
        multiply_adds < MULTIPLY_ADDS_PER_SECOND * self.remaining_seconds().min(MAX_STEP_SECONDS)
    }
}
