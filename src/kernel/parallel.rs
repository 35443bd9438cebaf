//! Parallel execution on scoped threads.
//!
//! Each call spawns its own threads, and the calling thread runs any job that they have not started. A
//! job that is queued in a shared pool cannot be reclaimed, so a busy pool could block the call indefinitely.

use std::cell::Cell;
use std::mem::DropGuard;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, TryRecvError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::Instant;

use super::config::{FastPath, KernelConfig};
use super::tuning::{MIN_CYCLES_PER_THREAD, SPIN_TIMEOUT};

/// The number of worker threads that [`run_jobs`] is running in the whole process.
static ACTIVE_WORKER_COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Whether this module spawned the current thread. A worker spawns no further threads.
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

/// Returns the number of threads to spawn, in addition to the calling thread, for `cycles` of work.
fn choose_worker_count(cycles: usize) -> usize {
    match KernelConfig::current().thread_count {
        _ if IS_WORKER.get() || !FastPath::Threads.is_enabled() => 0,
        Some(thread_count) => thread_count.saturating_sub(1),
        None if cycles < MIN_CYCLES_PER_THREAD => 0,
        None => (get_thread_limit() - 1).min(cycles / MIN_CYCLES_PER_THREAD),
    }
}

/// Returns the number of threads, including the calling one, that [`run_jobs`] would now use for `cycles` of work.
pub fn choose_thread_count(cycles: usize) -> usize {
    match choose_worker_count(cycles) {
        0 => 1,
        count => 1 + count.min(count_idle_threads(ACTIVE_WORKER_COUNT.load(Ordering::Relaxed))),
    }
}

/// Concurrent calls share one thread limit, so that a multithreaded caller does not oversubscribe the CPUs.
fn count_idle_threads(active_worker_count: usize) -> usize {
    let thread_limit = KernelConfig::current().thread_count.map_or_else(get_thread_limit, |_| usize::MAX);
    (thread_limit - 1).saturating_sub(active_worker_count)
}

/// Returns the size of the enclosing rayon pool, or else `RAYON_NUM_THREADS`, or else the number of CPUs.
#[cfg(feature = "parallel")]
fn get_thread_limit() -> usize {
    // Querying rayon outside a pool would start its global pool, and panic if that has failed to start.
    static DEFAULT_LIMIT: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        let requested = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
        requested.or_else(|| thread::available_parallelism().ok()).map_or(1, std::num::NonZero::get)
    });
    if rayon_core::current_thread_index().is_some() {
        rayon_core::current_num_threads()
    } else {
        *DEFAULT_LIMIT
    }
}

#[cfg(not(feature = "parallel"))]
fn get_thread_limit() -> usize {
    1
}

/// Spawns a thread that inherits the [`KernelConfig`]. Returns `false` if the operating system refuses.
fn try_spawn_worker<'scope>(
    scope: &'scope Scope<'scope, '_>,
    function: impl FnOnce() + Send + 'scope,
) -> bool {
    let config = KernelConfig::current();
    let run = move || {
        IS_WORKER.set(true);
        config.install(function);
    };
    thread::Builder::new().name("newp".to_owned()).spawn_scoped(scope, run).is_ok()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Polls `attempt` until it returns `Some`. Returns `None` after [`SPIN_TIMEOUT`].
fn spin_until<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            None if start.elapsed() < SPIN_TIMEOUT => thread::yield_now(),
            result => return result,
        }
    }
}

/// Calls `run` on every job, using as many threads as the estimated total of `cycles` justifies.
///
/// No job starts after one has failed. The result is the minimum error of the jobs that did start.
pub fn run_jobs<Job: Send, E: Ord + Send>(
    cycles: usize,
    mut jobs: impl Iterator<Item = Job> + Send,
    run: impl Fn(Job) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let max_worker_count = jobs.size_hint().1.map_or(usize::MAX, |job_count| job_count.saturating_sub(1));
    let requested_count = choose_worker_count(cycles).min(max_worker_count);
    if requested_count == 0 {
        return jobs.try_for_each(run);
    }
    let active_count = ACTIVE_WORKER_COUNT.fetch_add(requested_count, Ordering::Relaxed);
    let worker_count = requested_count.min(count_idle_threads(active_count));
    ACTIVE_WORKER_COUNT.fetch_sub(requested_count - worker_count, Ordering::Relaxed);
    let _release = DropGuard::new(worker_count, |count| {
        ACTIVE_WORKER_COUNT.fetch_sub(count, Ordering::Relaxed);
    });

    let queue = Mutex::new((jobs, Vec::new()));
    // Jobs start in order, so every job before a failed one still finishes, and the error is deterministic.
    let dequeue = || {
        let (jobs, errors) = &mut *lock(&queue);
        if errors.is_empty() { jobs.next() } else { None }
    };
    let run_next_job = || dequeue().map(|job| run(job).map_err(|error| lock(&queue).1.push(error))).is_some();
    let drain_queue = || while run_next_job() {};
    match KernelConfig::current().scheduler {
        Some(schedule) => schedule(1 + worker_count, &run_next_job),
        None => thread::scope(|scope| {
            let _ = (0..worker_count).all(|_| try_spawn_worker(scope, drain_queue));
            drain_queue();
        }),
    }
    lock(&queue).1.drain(..).min().map_or(Ok(()), Err)
}

/// Returns the result of `run` for every job, in order. It uses threads as [`run_jobs`] does.
pub fn map_jobs<Job: Send, T: Send>(
    cycles: usize,
    jobs: impl IntoIterator<Item = Job>,
    run: impl Fn(Job) -> T + Sync,
) -> Vec<T> {
    let jobs = Vec::from_iter(jobs);
    let mut results = Vec::from_fn(jobs.len(), |_| None);
    let Ok(()) = run_jobs::<_, std::convert::Infallible>(
        cycles,
        jobs.into_iter().zip(&mut results),
        |(job, result)| {
            *result = Some(run(job));
            Ok(())
        },
    );
    results.into_iter().flatten().collect()
}

/// A job that stores its own result, so that it can share threads with jobs of another type.
pub type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Like [`run_jobs`], but the threads first run all of `tasks`. Short `jobs` then fill the time in which threads
/// would wait for the longest task.
pub fn run_tasks_and_jobs<Job: Send, E: Ord + Send>(
    cycles: usize,
    tasks: Vec<Task>,
    jobs: impl Iterator<Item = Job> + Send,
    run: impl Fn(Job) -> Result<(), E> + Sync,
) -> Result<(), E> {
    enum Work<'a, Job> {
        Task(Task<'a>),
        Job(Job),
    }
    run_jobs(cycles, tasks.into_iter().map(Work::Task).chain(jobs.map(Work::Job)), |work| match work {
        Work::Task(task) => {
            task();
            Ok(())
        }
        Work::Job(job) => run(job),
    })
}

/// Calls one function repeatedly, on a second thread if there is one, while the caller does other work.
pub struct BackgroundWorker<'a, Job, Output> {
    slot: &'a Mutex<JobSlot<'a, Job, Output>>,
    /// Signals that `slot` has a job. Dropping it ends the thread. `None` if there is no thread.
    notifier: Option<mpsc::Sender<()>>,
}

struct JobSlot<'a, Job, Output> {
    function: &'a mut (dyn FnMut(Job) -> Output + Send),
    job: Option<Job>,
    output: Option<Output>,
}

impl<Job, Output> JobSlot<'_, Job, Output> {
    /// Runs the job, unless the other thread already has.
    fn run_pending_job(&mut self) {
        if let Some(job) = self.job.take() {
            self.output = Some((self.function)(job));
        }
    }
}

/// Calls `body` with a worker for `function`. The worker has a thread if the total of `cycles` justifies one.
pub fn with_background_worker<Job: Send, Output: Send, T>(
    cycles: usize,
    mut function: impl FnMut(Job) -> Output + Send,
    body: impl FnOnce(&BackgroundWorker<Job, Output>) -> T,
) -> T {
    let slot = &Mutex::new(JobSlot { function: &mut function, job: None, output: None });
    if choose_worker_count(cycles) == 0 || !FastPath::BackgroundEvaluation.is_enabled() {
        return body(&BackgroundWorker { slot, notifier: None });
    }
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let has_thread = try_spawn_worker(scope, move || {
            let poll = || Some(receiver.try_recv()).filter(|result| *result != Err(TryRecvError::Empty));
            while spin_until(poll).map_or_else(|| receiver.recv().is_ok(), |result| result.is_ok()) {
                lock(slot).run_pending_job();
            }
        });
        body(&BackgroundWorker { slot, notifier: has_thread.then_some(sender) })
    })
}

impl<Job, Output> BackgroundWorker<'_, Job, Output> {
    pub fn has_thread(&self) -> bool {
        self.notifier.is_some()
    }

    /// Runs `job` on the worker thread and `foreground` on the calling thread. If the worker has not started
    /// `job` when `foreground` returns, the calling thread runs it.
    pub fn run_concurrently(&self, job: Job, foreground: impl FnOnce()) -> Output {
        lock(self.slot).job = Some(job);
        self.notifier.as_ref().map(|notifier| notifier.send(()));
        foreground();
        let mut slot = spin_until(|| self.slot.try_lock().ok()).unwrap_or_else(|| lock(self.slot));
        slot.run_pending_job();
        slot.output.take().expect("the worker thread panicked")
    }
}
