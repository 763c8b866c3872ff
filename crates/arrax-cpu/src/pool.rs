//! The thread pool. The caller works too; workers spin briefly between jobs, then park.

use std::{
    any::Any,
    cell::UnsafeCell,
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    ptr,
    sync::{
        LazyLock, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize, Ordering::*, fence},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

/// Long enough to bridge the interpreter's time between two operators, since waking a parked
/// thread costs more than a mid-sized kernel.
const SPIN: Duration = Duration::from_micros(200);

/// The least work that repays waking the workers. The caller loses several microseconds to the
/// system call, and they arrive some tens later.
const WORTH_WAKING: Duration = Duration::from_micros(60);

/// The threads that a kernel may use: `ARRAX_NUM_THREADS`, else `OMP_NUM_THREADS`, else the cores
/// that the process is allowed.
pub fn thread_count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let setting = |name| std::env::var(name).ok()?.trim().parse::<NonZero<usize>>().ok();
        let set = setting("ARRAX_NUM_THREADS").or_else(|| setting("OMP_NUM_THREADS"));
        set.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
    });
    if IS_ALONE.load(Relaxed) { 1 } else { *COUNT }
}

static IS_ALONE: AtomicBool = AtomicBool::new(false);

/// Runs all later kernels on their caller's thread, for a process that is one of many workers.
pub fn use_one_thread() {
    IS_ALONE.store(true, Relaxed);
}

/// Whether to share out work that would take one thread about `time`.
///
/// Parked workers are left alone until enough such work has come in quick succession.
pub(crate) fn is_worth_sharing(time: Duration) -> bool {
    if thread_count() == 1 {
        return false;
    }
    let pool = Pool::get();
    if time >= WORTH_WAKING || !pool.seats[1].is_parked.load(Relaxed) {
        return true;
    }
    let (Ok(mut unshared), now) = (pool.unshared.try_lock(), Instant::now()) else { return false };
    let recent =
        if now.duration_since(unshared.since) < SPIN { unshared.time } else { Duration::ZERO };
    *unshared = Unshared { time: recent + time, since: now };
    unshared.time >= WORTH_WAKING
}

/// Calls `task` once for each index below `count`, on any threads, and waits for them all.
///
/// The caller runs the tasks alone when the pool is busy, so calls may nest.
pub(crate) fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    if count > 1 && thread_count() > 1 {
        let pool = Pool::get();
        if !pool.taken.0.swap(true, Acquire) {
            return pool.run(count, task);
        }
    }
    (0..count).for_each(task);
}

/// Calls `task` once with each item, on any threads. The items are started in order.
#[inline]
pub(crate) fn for_each_item<I: ExactSizeIterator + Send>(items: I, task: impl Fn(I::Item) + Sync) {
    let count = items.len();
    if count <= 1 {
        return items.for_each(task);
    }
    let items = Mutex::new(items);
    for_each(count, &|_| {
        let item = items.lock().ok().and_then(|mut items| items.next());
        item.into_iter().for_each(&task);
    });
}

#[derive(Clone, Copy)]
struct Job {
    task: *const (dyn Fn(usize) + Sync),
    /// The threads that take part.
    threads: usize,
    /// Whether a share has several tasks, so that a worker which is done can help with it.
    is_divisible: bool,
}

const IDLE: u8 = 0;
const POSTED: u8 = 1;
const RUNNING: u8 = 2;

/// All that passes between the caller and one thread, in one cache line.
///
/// A thread starts with the same share of each job, which is then still in its cache, and helps
/// with the other shares when its own is done.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// The caller posts a job. Then either the worker runs it, or the caller withdraws it.
    state: AtomicU8,
    is_parked: AtomicBool,
    job: UnsafeCell<Option<Job>>,
    /// The tasks of the share that nobody has claimed.
    next: AtomicUsize,
    end: AtomicUsize,
}

// SAFETY: only the pool's one caller writes the job, while the seat is idle. Only the worker reads
// it, while the seat is running. The task may be called from any thread.
unsafe impl Sync for Seat {}

/// The work that callers have done alone without a pause, and when the last of it began.
struct Unshared {
    time: Duration,
    since: Instant,
}

/// What a caller writes, kept off the cache line that workers read.
#[repr(align(128))]
struct Apart<T>(T);

struct Pool {
    taken: Apart<AtomicBool>,
    /// The caller's, and then one for each worker.
    seats: Box<[Seat]>,
    workers: OnceLock<Vec<Option<Thread>>>,
    unshared: Mutex<Unshared>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    has_panicked: AtomicBool,
}

static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

impl Pool {
    fn get() -> &'static Self {
        if POOL.load(Acquire).is_null() {
            prepare_for_forks();
            let seat = |_| Seat { is_parked: true.into(), ..Seat::default() };
            let pool = Box::into_raw(Box::new(Self {
                taken: Apart(false.into()),
                seats: (0..thread_count().max(2)).map(seat).collect(),
                workers: OnceLock::new(),
                unshared: Mutex::new(Unshared { time: Duration::ZERO, since: Instant::now() }),
                panic: Mutex::new(None),
                has_panicked: false.into(),
            }));
            if POOL.compare_exchange(ptr::null_mut(), pool, AcqRel, Acquire).is_err() {
                // SAFETY: another thread's pool was published, so this one was never shared.
                drop(unsafe { Box::from_raw(pool) });
            }
        }
        // SAFETY: a published pool is never freed.
        unsafe { &*POOL.load(Acquire) }
    }

    fn run(&'static self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let workers = self.workers.get_or_init(|| self.spawn_workers());
        let threads = self.seats.len().min(count);
        // SAFETY: only the lifetime changes, and no seat is left posted or running on return.
        let task = unsafe {
            std::mem::transmute::<&(dyn Fn(usize) + Sync), *const (dyn Fn(usize) + Sync)>(task)
        };
        let (job, seats) =
            (Job { task, threads, is_divisible: count > threads }, &self.seats[..threads]);
        for (thread, seat) in seats.iter().enumerate() {
            seat.next.store((count * thread).div_ceil(threads), Relaxed);
            seat.end.store((count * (thread + 1)).div_ceil(threads), Relaxed);
        }
        for seat in &seats[1..] {
            // SAFETY: the seat is idle, and this thread has taken the pool.
            unsafe { *seat.job.get() = Some(job) };
            seat.state.store(POSTED, Release);
        }
        // Either a worker that is about to park sees its job, or this sees that it parks.
        fence(SeqCst);
        for (seat, worker) in seats[1..].iter().zip(workers) {
            if seat.is_parked.load(Relaxed) && seat.is_parked.swap(false, Relaxed) {
                worker.iter().for_each(Thread::unpark);
            }
        }

        self.work(job, 0);
        for seat in &seats[1..] {
            if seat.state.load(Acquire) != POSTED || !seat.advance(IDLE) {
                while !spin_until(|| seat.state.load(Acquire) == IDLE) {
                    thread::yield_now();
                }
            }
        }
        let panic = self.take_panic();
        self.taken.0.store(false, Release);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// A thread that cannot be started is not missed: the others take its share.
    fn spawn_workers(&'static self) -> Vec<Option<Thread>> {
        let spawn = |index| {
            let worker = thread::Builder::new().name(format!("arrax-{index}"));
            Some(worker.spawn(move || self.serve(index)).ok()?.thread().clone())
        };
        (1..self.seats.len()).map(spawn).collect()
    }

    fn serve(&self, index: usize) {
        let seat = &self.seats[index];
        loop {
            while !spin_until(|| seat.state.load(Relaxed) == POSTED) {
                seat.is_parked.store(true, SeqCst);
                if seat.state.load(SeqCst) != POSTED {
                    thread::park();
                }
                seat.is_parked.store(false, Relaxed);
            }
            if seat.advance(RUNNING) {
                // SAFETY: the seat is running, so the caller leaves the job alone.
                unsafe { *seat.job.get() }.into_iter().for_each(|job| self.work(job, index));
                seat.state.store(IDLE, Release);
            }
        }
    }

    /// Takes part in a job whose caller is this thread, or waits for it.
    fn work(&self, job: Job, own: usize) {
        let shares = if own == 0 || job.is_divisible { job.threads } else { 1 };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for seat in self.seats[own..job.threads].iter().chain(&self.seats[..own]).take(shares) {
                // SAFETY: the caller has not returned, so the task is alive.
                std::iter::from_fn(|| seat.claim()).for_each(unsafe { &*job.task });
            }
        }));
        if let Err(panic) = outcome {
            if let Ok(mut slot) = self.panic.lock() {
                *slot = Some(panic);
            }
            self.has_panicked.store(true, Relaxed);
        }
    }

    fn take_panic(&self) -> Option<Box<dyn Any + Send>> {
        let has_panicked =
            self.has_panicked.load(Relaxed) && self.has_panicked.swap(false, Relaxed);
        has_panicked.then(|| self.panic.lock().ok()?.take())?
    }
}

impl Seat {
    /// Moves on from a posted job, unless the other side has.
    fn advance(&self, state: u8) -> bool {
        self.state.compare_exchange(POSTED, state, Acquire, Acquire).is_ok()
    }

    fn claim(&self) -> Option<usize> {
        let end = self.end.load(Relaxed);
        // Looking first leaves the cache line of a finished share where it is.
        let is_open = self.next.load(Relaxed) < end;
        is_open.then(|| self.next.fetch_add(1, Relaxed)).filter(|&task| task < end)
    }
}

/// Whether `done` came true within [`SPIN`].
fn spin_until(done: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..64 {
            if done() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > SPIN {
            return false;
        }
    }
}

/// Arranges for a forked child, which has none of the workers, to start a pool of its own.
pub fn prepare_for_forks() {
    #[cfg(unix)]
    static REGISTERED: std::sync::Once = std::sync::Once::new();
    #[cfg(unix)]
    REGISTERED.call_once(|| {
        extern "C" fn forget() {
            POOL.store(ptr::null_mut(), Release);
        }
        // SAFETY: the handler only stores to an atomic, which is allowed after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(forget)) };
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_task_runs_once_even_when_calls_nest_and_race() {
        let check = || {
            for count in 0..200 {
                let runs: Vec<_> = (0..count * 3).map(|_| AtomicUsize::new(0)).collect();
                for_each(count, &|outer| {
                    for_each(3, &|inner| _ = runs[outer * 3 + inner].fetch_add(1, Relaxed));
                });
                assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
            }
        };
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(check)));
    }

    #[test]
    fn a_panic_reaches_the_caller_and_leaves_the_pool_usable() {
        assert!(catch_unwind(|| for_each(64, &|index| assert_ne!(index, 63))).is_err());
        let total = AtomicUsize::new(0);
        for_each(64, &|index| _ = total.fetch_add(index, Relaxed));
        assert_eq!(total.into_inner(), 63 * 32);
    }
}
