//! The thread pool. The caller works too; workers spin briefly between jobs, then park.

use std::{
    any::Any,
    num::NonZero,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    ptr,
    sync::{
        LazyLock, Mutex, Once, OnceLock,
        atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::*},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

/// Long enough to bridge the interpreter's time between two operators, since waking a parked
/// thread costs more than a mid-sized kernel.
const SPIN: Duration = Duration::from_micros(200);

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

/// Calls `task` once for each index below `count`, on any threads, and waits for them all.
///
/// The caller runs the tasks alone when the pool is busy, so calls may nest.
pub(crate) fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    if count > 1 && thread_count() > 1 {
        let pool = Pool::get();
        if !pool.taken.swap(true, Acquire) {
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

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// The tasks that one thread starts with. A thread takes the same part of each job, which is
/// then still in its cache, and helps with the other parts when its own is done.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    next: AtomicUsize,
    end: AtomicUsize,
}

struct Pool {
    taken: AtomicBool,
    job: AtomicPtr<Job<'static>>,
    /// Counts the jobs posted.
    epoch: AtomicUsize,
    /// The workers that may be looking at the job.
    visitors: AtomicUsize,
    shares: Box<[Share]>,
    workers: OnceLock<Vec<Thread>>,
}

static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

impl Pool {
    fn get() -> &'static Self {
        if POOL.load(Acquire).is_null() {
            prepare_for_forks();
            let pool = Box::into_raw(Box::new(Self {
                taken: AtomicBool::new(false),
                job: AtomicPtr::default(),
                epoch: AtomicUsize::new(0),
                visitors: AtomicUsize::new(0),
                shares: (0..thread_count()).map(|_| Share::default()).collect(),
                workers: OnceLock::new(),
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
        let job = Job { task, panic: Mutex::new(None) };
        let threads = self.shares.len();
        for (thread, share) in self.shares.iter().enumerate() {
            share.next.store((count * thread).div_ceil(threads), Relaxed);
            share.end.store((count * (thread + 1)).div_ceil(threads), Relaxed);
        }
        self.job.store(ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        self.epoch.fetch_add(1, Release);
        let workers = self.workers.get_or_init(|| self.spawn_workers());
        workers.iter().take(count - 1).for_each(Thread::unpark);

        self.work(&job, 0);
        self.job.store(ptr::null_mut(), SeqCst);
        while !spin_until(|| self.visitors.load(SeqCst) == 0) {
            thread::yield_now();
        }
        self.taken.store(false, Release);
        if let Ok(Some(panic)) = job.panic.into_inner() {
            resume_unwind(panic);
        }
    }

    /// A thread that cannot be started is not missed: the others take its share.
    fn spawn_workers(&'static self) -> Vec<Thread> {
        let spawn = |index| {
            let worker = thread::Builder::new().name(format!("arrax-{index}"));
            Some(worker.spawn(move || self.serve(index)).ok()?.thread().clone())
        };
        (1..self.shares.len()).filter_map(spawn).collect()
    }

    fn serve(&self, index: usize) {
        let mut seen = 0;
        loop {
            while !spin_until(|| self.epoch.load(Acquire) != seen) {
                thread::park();
            }
            seen = self.epoch.load(Acquire);
            self.visitors.fetch_add(1, SeqCst);
            // SAFETY: `run` withdraws its job and then waits until there are no visitors, so a
            // job that is seen here outlives this visit.
            if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
                self.work(job, index);
            }
            self.visitors.fetch_sub(1, SeqCst);
        }
    }

    fn work(&self, job: &Job<'_>, first_share: usize) {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for share in self.shares[first_share..].iter().chain(&self.shares[..first_share]) {
                let end = share.end.load(Relaxed);
                let claims = std::iter::repeat_with(|| share.next.fetch_add(1, Relaxed));
                claims.take_while(|&index| index < end).for_each(job.task);
            }
        }));
        if let (Err(panic), Ok(mut slot)) = (outcome, job.panic.lock()) {
            *slot = Some(panic);
        }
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
    static REGISTERED: Once = Once::new();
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
