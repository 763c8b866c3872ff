//! Values kept as they were, at no cost until something writes over them.

use std::sync::{
    Arc, Weak,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use parking_lot::Mutex;

use crate::{Array, Result, dispatch, jit::recorder};

/// An overlap check costs about as much as copying this many bytes.
const BYTES_PER_CHECK: usize = 256;
/// And the smallest copy costs about as much as this many checks.
const CHECKS_PER_COPY: usize = 8;

/// The values that an array had at one moment.
///
/// It points into the array's storage until a write would overlap it, and then to a copy.
pub(crate) struct Snapshot(Arc<Mutex<Array>>);

impl Snapshot {
    pub fn of(array: &Array) -> Result<Self> {
        let snapshot = Self(Arc::new(Mutex::new(array.untracked())));
        let bytes = array.layout().clone().without_repeats().size() * array.dtype().size();
        let checks_left = CHECKS_PER_COPY + bytes / BYTES_PER_CHECK;
        array.with_watchers(|watchers| {
            watchers.add(Watcher { snapshot: Arc::downgrade(&snapshot.0), checks_left })
        });
        // Writes to lent memory cannot be seen coming. None can come in the middle of a plan.
        if array.storage().watchers.loans.load(SeqCst) > 0 && !recorder::is_active() {
            array.settle_all()?;
        }
        Ok(snapshot)
    }

    /// The values, which must not be written to.
    pub fn array(&self) -> Array {
        self.0.lock().clone()
    }
}

/// The snapshots that still point into a storage.
#[derive(Default)]
pub(crate) struct Watchers {
    list: Mutex<Vec<Watcher>>,
    is_watched: AtomicBool,
    loans: AtomicUsize,
}

struct Watcher {
    snapshot: Weak<Mutex<Array>>,
    /// A snapshot is copied once checking it has cost as much as the copy. Otherwise a loop that
    /// fills a buffer would check each earlier step's snapshot at every step.
    checks_left: usize,
}

impl Array {
    /// Copies out the snapshots that a write to this array would change.
    #[inline]
    pub(crate) fn settle(&self) -> Result<()> {
        self.with_watchers(|watchers| watchers.settle(self, true))
    }

    /// Copies out every snapshot of this array's storage.
    pub(crate) fn settle_all(&self) -> Result<()> {
        self.with_watchers(|watchers| watchers.settle(self, false))
    }

    #[inline]
    fn with_watchers<R>(&self, work: impl FnOnce(&Watchers) -> R) -> R {
        let recorded = recorder::watchers(self.shared_storage());
        work(recorded.as_deref().unwrap_or(&self.storage().watchers))
    }
}

impl Watchers {
    #[inline]
    fn settle(&self, target: &Array, spares_others: bool) -> Result<()> {
        if self.is_watched() { self.settle_listed(target, spares_others) } else { Ok(()) }
    }

    #[inline]
    pub fn is_watched(&self) -> bool {
        self.is_watched.load(SeqCst)
    }

    pub fn start_loan(&self) {
        self.loans.fetch_add(1, SeqCst);
    }

    pub fn end_loan(&self) {
        self.loans.fetch_sub(1, SeqCst);
    }

    fn add(&self, watcher: Watcher) {
        let mut list = self.list.lock();
        if list.len() == list.capacity() {
            list.retain(|watcher| watcher.snapshot.strong_count() > 0);
            let live = list.len();
            list.reserve(live);
        }
        list.push(watcher);
        self.is_watched.store(true, SeqCst);
    }

    /// A snapshot stays listed until its copy is in place, so a second writer cannot slip past it.
    fn settle_listed(&self, target: &Array, spares_others: bool) -> Result<()> {
        let mut due = Vec::new();
        {
            let mut list = self.list.lock();
            list.retain_mut(|watcher| {
                let Some(snapshot) = watcher.snapshot.upgrade() else { return false };
                let array = snapshot.lock().clone();
                if !std::ptr::eq(array.storage(), target.storage())
                    || !array.storage().holds_values()
                {
                    return false;
                }
                watcher.checks_left = watcher.checks_left.saturating_sub(1);
                let is_spared =
                    spares_others && !target.footprint().may_overlap(&array.footprint());
                if watcher.checks_left == 0 || !is_spared {
                    due.push((snapshot, array));
                }
                true
            });
            self.is_watched.store(!list.is_empty(), SeqCst);
        }
        for (snapshot, array) in due {
            let copy = dispatch::duplicate(&array)?;
            copy.storage().note_outside_values();
            let mut current = snapshot.lock();
            if current.is(&array) {
                *current = copy;
            }
        }
        Ok(())
    }
}
