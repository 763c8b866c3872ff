//! Where a program's time and memory go, by operator.
//!
//! ```
//! use arrax::{prelude::*, profile::Profiler};
//!
//! let profiler = Profiler::start();
//! let total = exp(&ones([100, 100], DType::Float32)?)?.sum(..)?;
//! let profile = profiler.finish();
//!
//! let rows = profile.rows();
//! let row = rows.iter().find(|row| row.name == "exp").unwrap();
//! assert_eq!((row.calls, row.allocated_bytes), (1, 40_000));
//! println!("{profile}");
//! # Ok::<(), arrax::Error>(())
//! ```

mod report;

use std::{
    cell::RefCell,
    marker::PhantomData,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use self::report::Event;
pub use self::report::{Profile, Row};
use crate::{
    dispatch::observe::{self, Observer},
    jit::recorder,
};

/// What some time was spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Task {
    Operator(&'static str),
    /// The part of a backward pass that belongs to an operator.
    Gradient(&'static str),
    /// A step of a jitted function's plan, by its kind of kernel.
    Fused(&'static str),
}

/// What a thread has noted since its outermost profiler started.
struct Log {
    profilers: usize,
    /// In the order in which they began.
    events: Vec<Event>,
    /// The events that have not ended, by position, the outermost first.
    open: Vec<usize>,
    live_bytes: Arc<AtomicUsize>,
}

thread_local!(static LOG: RefCell<Option<Log>> = const { RefCell::new(None) });

fn with_log<R>(work: impl FnOnce(&mut Log) -> R) -> Option<R> {
    LOG.with_borrow_mut(|log| log.as_mut().map(work))
}

/// Whether this thread is being profiled.
#[inline]
pub(crate) fn is_active() -> bool {
    observe::any() && LOG.with_borrow(Option::is_some)
}

/// Notes the operators that this thread calls, until it is finished or dropped. Profilers nest.
///
/// Each kernel on a GPU is waited for, so that its time is counted where it belongs.
#[must_use = "the profile lasts only as long as this value"]
pub struct Profiler {
    began: Instant,
    first_event: usize,
    bytes_before: usize,
    _observer: Observer,
    thread: PhantomData<*const ()>,
}

impl Profiler {
    /// Starts a profile.
    pub fn start() -> Self {
        let (first_event, bytes_before) = LOG.with_borrow_mut(|log| {
            let log = log.get_or_insert_with(|| Log {
                profilers: 0,
                events: Vec::new(),
                open: Vec::new(),
                live_bytes: Arc::default(),
            });
            log.profilers += 1;
            (log.events.len(), log.live_bytes.load(Relaxed))
        });
        let (began, _observer) = (Instant::now(), Observer::new());
        Self { began, first_event, bytes_before, _observer, thread: PhantomData }
    }

    /// Ends the profile.
    pub fn finish(self) -> Profile {
        let elapsed = self.began.elapsed();
        let mut events =
            with_log(|log| log.events[self.first_event..].to_vec()).unwrap_or_default();
        for event in &mut events {
            event.live_bytes = event.live_bytes.saturating_sub(self.bytes_before);
        }
        Profile { began: self.began, elapsed, events }
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        let remaining = with_log(|log| {
            log.profilers -= 1;
            log.profilers
        });
        if remaining == Some(0) {
            LOG.set(None);
        }
    }
}

/// Counts the time until it is dropped toward a task.
pub(crate) struct Span(PhantomData<*const ()>);

impl Span {
    /// There is none without a profiler, or while operators are only being traced.
    pub fn open(task: Task) -> Option<Self> {
        if recorder::is_active() {
            return None;
        }
        with_log(|log| {
            log.open.push(log.events.len());
            log.events.push(Event {
                task,
                began: Instant::now(),
                duration: Duration::ZERO,
                nested: Duration::ZERO,
                allocated_bytes: 0,
                live_bytes: log.live_bytes.load(Relaxed),
            });
            Self(PhantomData)
        })
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        with_log(|log| {
            let Some(position) = log.open.pop() else { return };
            let duration = log.events[position].began.elapsed();
            log.events[position].duration = duration;
            if let Some(&outer) = log.open.last() {
                log.events[outer].nested += duration;
            }
        });
    }
}

/// Counts a storage's bytes as in use until it is dropped, on whichever thread.
pub(crate) struct Charge {
    bytes: usize,
    live_bytes: Arc<AtomicUsize>,
}

impl Charge {
    /// Puts new memory down to the running task, if there is a profiler.
    #[inline(always)]
    pub fn of(bytes: usize) -> Option<Box<Self>> {
        if observe::any() { Self::noted(bytes) } else { None }
    }

    #[cold]
    fn noted(bytes: usize) -> Option<Box<Self>> {
        with_log(|log| {
            let live = log.live_bytes.fetch_add(bytes, Relaxed) + bytes;
            if let Some(&running) = log.open.last() {
                let event = &mut log.events[running];
                event.allocated_bytes += bytes;
                event.live_bytes = event.live_bytes.max(live);
            }
            Box::new(Self { bytes, live_bytes: log.live_bytes.clone() })
        })
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.live_bytes.fetch_sub(self.bytes, Relaxed);
    }
}
