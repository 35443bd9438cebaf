//! Estimates how `train` scales to eight cores, on a machine with any number of them.
//!
//! The kernel runs in a pool of eight threads, with a scheduler that replaces its threads. That scheduler times each
//! job alone, and assigns it to the simulated thread that is free first. The critical path is then the serial time,
//! plus the time of the busiest thread in each parallel section. It omits contention for memory bandwidth.
//!
//! The optional argument is a seed for the random shapes.

mod common;

use std::cell::Cell;
use std::time::{Duration, Instant};

use common::timer::{measure, measure_interleaved};
use common::{Problem, Shape, create_net, generate_problem};
use newp::rand::rngs::Xoshiro256PlusPlus;
use newp::rand::{RngExt, SeedableRng};
use newp::{FastPath, KernelConfig};

const THREAD_COUNT: usize = 8;
const EPOCH_COUNT: usize = 10;
const ROUND_COUNT: usize = 7;
const SHAPE_COUNT: usize = 12;

thread_local! {
    /// The total time of the jobs that are not on the critical path.
    static OVERLAPPED_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    /// The measured time to spawn and join one thread.
    static SPAWN_TIME: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Runs every job on the calling thread, and records the time that `thread_count` threads would save.
fn simulate_threads(thread_count: usize, run_next_job: &dyn Fn() -> bool) {
    // The calling thread spawns the others in turn, and then starts its own first job.
    let mut end_times = Vec::from_fn(thread_count, |index| SPAWN_TIME.get() * index.max(1) as u32);
    end_times[0] = end_times[thread_count - 1];
    let start = Instant::now();
    let mut job_start = start;
    while run_next_job() {
        let now = Instant::now();
        *end_times.iter_mut().min().unwrap() += now - job_start;
        job_start = now;
    }
    let parallel_time = end_times.into_iter().max().unwrap();
    // If threads would be slower, wait for the difference.
    while start.elapsed() < parallel_time {}
    OVERLAPPED_TIME.set(OVERLAPPED_TIME.get() + start.elapsed() - parallel_time);
}

/// Returns the critical path of one call of `train`, in seconds.
fn measure_critical_path(train: impl Fn()) -> f64 {
    // A background thread would bypass the scheduler.
    let disabled = Some(FastPath::BackgroundEvaluation);
    let config = KernelConfig { scheduler: Some(simulate_threads), disabled, ..KernelConfig::AUTOMATIC };
    OVERLAPPED_TIME.set(Duration::ZERO);
    let start = Instant::now();
    config.install(train);
    (start.elapsed() - OVERLAPPED_TIME.get()).as_secs_f64()
}

/// Returns the time of `train` on one thread, and its critical path divided by that time. Each is a median of
/// rounds. A round measures both, so that drift in the machine's speed cancels.
fn measure_scaling(train: impl Fn()) -> [f64; 2] {
    SPAWN_TIME.set(Duration::from_secs_f64(measure(|| std::thread::spawn(|| ()).join().unwrap()).min));
    let rounds = [(); ROUND_COUNT].map(|()| {
        let start = Instant::now();
        run_without_fast_path(FastPath::Threads, &train);
        let serial_time = start.elapsed().as_secs_f64();
        [serial_time, measure_critical_path(&train) / serial_time]
    });
    [0, 1].map(|index| {
        let mut values = rounds.map(|round| round[index]);
        values.sort_by(f64::total_cmp);
        values[ROUND_COUNT / 2]
    })
}

fn run_without_fast_path(path: FastPath, function: impl FnOnce()) {
    KernelConfig { disabled: Some(path), ..KernelConfig::AUTOMATIC }.install(function);
}

/// Draws the input count, the value count and the neuron count, each log-uniformly.
fn draw_shape(rng: &mut Xoshiro256PlusPlus) -> Shape {
    let mut draw = |min: f64, max: f64| rng.random_range(min.ln()..max.ln()).exp() as usize;
    let input_count = draw(8.0, 2000.0);
    Shape::new(input_count, draw(2e5, 1e7) / input_count, draw(10.0, 40.0))
}

fn main() {
    let seed = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREAD_COUNT).build().unwrap();
    println!(
        "| Q × R | neurons | one thread, ms | critical path on {THREAD_COUNT} | this machine's gain from groups |"
    );
    println!("| ---: | ---: | ---: | ---: | ---: |");
    for _ in 0..SHAPE_COUNT {
        let shape @ Shape { input_count, sample_count, neuron_count } = draw_shape(rng);
        let Problem { p, t } = generate_problem(shape);
        let train = || _ = create_net(input_count, neuron_count, EPOCH_COUNT).train(&p, &t).unwrap();
        let [ungrouped, grouped] =
            measure_interleaved([&mut || run_without_fast_path(FastPath::NeuronGroups, train), &mut || {
                train()
            }]);
        let gain = grouped.speedup_over(ungrouped);
        let [serial_time, fraction] = pool.install(|| measure_scaling(train));
        let milliseconds = 1e3 * serial_time;
        println!(
            "| {sample_count} × {input_count} | {neuron_count} | {milliseconds:.1} | {fraction:.2} | {gain:.2}× |"
        );
    }
}
