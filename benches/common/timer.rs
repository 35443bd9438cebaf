//! The timer that every benchmark uses.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// A round repeats a fast function until it lasts this long, so that the clock's resolution is negligible.
const MIN_ROUND_DURATION: Duration = Duration::from_micros(200);

/// Rounds are added until both minimums are reached.
const MIN_ROUND_COUNT: usize = 3;
const MIN_TOTAL_DURATION: Duration = Duration::from_millis(200);

/// The seconds that one call takes, over several rounds.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The fastest round. Noise only adds time, so ratios use this.
    pub min: f64,
    pub median: f64,
}

impl Timing {
    /// The relative excess of the median over the minimum.
    pub fn spread(self) -> f64 {
        self.median / self.min - 1.0
    }

    /// The time per item, for a call that processes `item_count` items.
    pub fn per_item(self, item_count: usize) -> Self {
        Self { min: self.min / item_count as f64, median: self.median / item_count as f64 }
    }

    /// How many times as fast as `baseline` this is.
    pub fn speedup_over(self, baseline: Self) -> f64 {
        baseline.min / self.min
    }
}

/// The minimum and the spread, such as `1.5 ms (+3%)`.
impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scale, unit) = match self.min {
            ..1e-6 => (1e9, "ns"),
            ..1e-3 => (1e6, "µs"),
            _ => (1e3, "ms"),
        };
        write!(f, "{:.1} {unit} (+{:.0}%)", self.min * scale, 100.0 * self.spread())
    }
}

/// The fields of `Timing` in benches/peers/timing.py.
pub fn to_json(timing: Timing) -> serde_json::Value {
    serde_json::json!({ "seconds": timing.min, "spread": timing.spread() })
}

/// Times one function.
pub fn measure<T>(mut function: impl FnMut() -> T) -> Timing {
    let [timing] = measure_interleaved([&mut || drop(black_box(function()))]);
    timing
}

/// Times several functions in alternating rounds, so that drift in the machine's speed affects each equally.
pub fn measure_interleaved<const N: usize>(mut functions: [&mut dyn FnMut(); N]) -> [Timing; N] {
    let start = Instant::now();
    let mut call_counts = [1u32; N];
    let mut rounds = [const { Vec::new() }; N];
    while rounds.iter().any(|times| times.len() < MIN_ROUND_COUNT) || start.elapsed() < MIN_TOTAL_DURATION {
        for ((function, call_count), times) in functions.iter_mut().zip(&mut call_counts).zip(&mut rounds) {
            let round_start = Instant::now();
            (0..*call_count).for_each(|_| function());
            let elapsed = round_start.elapsed();
            if elapsed < MIN_ROUND_DURATION {
                *call_count *= 4;
            } else {
                times.push(elapsed.as_secs_f64() / f64::from(*call_count));
            }
        }
    }
    rounds.map(|mut times| {
        times.sort_by(f64::total_cmp);
        Timing { min: times[0], median: times[times.len() / 2] }
    })
}
