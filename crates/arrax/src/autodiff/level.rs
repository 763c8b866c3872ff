//! The transforms that are running on this thread.

use std::{
    cell::RefCell,
    marker::PhantomData,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use smallvec::SmallVec;

use crate::{Array, Result, ensure};

/// The most transforms that may run inside each other. An operation recurses through them all.
const MAX_LEVELS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Reverse,
    Forward,
    Batch {
        size: usize,
    },
    /// A branch that may not be the one taken.
    Gate,
}

/// One run of one transform.
#[derive(Clone)]
pub(crate) struct Level(Arc<Identity>);

struct Identity {
    kind: Kind,
    began: Moment,
    has_ended: AtomicBool,
    /// Of a gate: whether its branch is taken.
    condition: Option<Array>,
}

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A clock that ticks whenever a level begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(u64);

static CLOCK: AtomicU64 = AtomicU64::new(0);

impl Moment {
    #[inline]
    pub fn now() -> Self {
        Self(CLOCK.load(Relaxed))
    }

    /// A moment after every one so far.
    pub fn tick() -> Self {
        Self(CLOCK.fetch_add(1, Relaxed) + 1)
    }
}

struct Entry {
    level: Level,
    is_paused: bool,
}

thread_local! {
    /// The outermost level first.
    static STACK: RefCell<Vec<Entry>> = const { RefCell::new(Vec::new()) };
}

/// Guards change this thread's stack, so they must be dropped on it.
type NotSend = PhantomData<*const ()>;

impl Level {
    fn new(kind: Kind, condition: Option<Array>) -> Self {
        Self(Arc::new(Identity {
            kind,
            began: Moment::tick(),
            has_ended: AtomicBool::new(false),
            condition,
        }))
    }

    pub fn condition(&self) -> Option<&Array> {
        self.0.condition.as_ref()
    }

    /// The level of `autograd::record`, whose graphs outlast each scope and cross threads.
    pub fn tape() -> &'static Self {
        static TAPE: LazyLock<Level> = LazyLock::new(|| Level::new(Kind::Reverse, None));
        &TAPE
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    pub fn began(&self) -> Moment {
        self.0.began
    }

    pub fn has_ended(&self) -> bool {
        self.0.has_ended.load(Relaxed)
    }

    /// Whether the level is on the stack and paused, or `None` if it is not there.
    pub fn is_paused(&self) -> Option<bool> {
        STACK.with_borrow(|stack| Some(stack[self.position(stack)?].is_paused))
    }

    /// Whether no level has begun since this one, but for gates.
    pub fn is_innermost(&self) -> bool {
        STACK.with_borrow(|stack| {
            stack
                .iter()
                .rfind(|entry| entry.level.kind() != Kind::Gate)
                .is_none_or(|entry| entry.level == *self)
        })
    }

    /// Puts the level on the stack if need be, paused or not, and returns its earlier state.
    /// `None` takes it off.
    pub fn set_paused(&self, state: Option<bool>) -> Option<bool> {
        STACK.with_borrow_mut(|stack| match (self.position(stack), state) {
            (Some(at), Some(paused)) => Some(std::mem::replace(&mut stack[at].is_paused, paused)),
            (Some(at), None) => Some(stack.remove(at).is_paused),
            (None, state) => {
                stack.extend(state.map(|is_paused| Entry { level: self.clone(), is_paused }));
                None
            }
        })
    }

    /// Hides this level and those inside it, so that its rules are seen only by those outside.
    pub fn beneath(&self) -> Beneath {
        let hidden = STACK.with_borrow_mut(|stack| {
            let position = self.position(stack).unwrap_or(stack.len());
            stack.drain(position..).collect()
        });
        Beneath { hidden, thread: PhantomData }
    }

    fn position(&self, stack: &[Entry]) -> Option<usize> {
        stack.iter().position(|entry| entry.level == *self)
    }
}

pub(crate) struct Beneath {
    hidden: SmallVec<[Entry; 2]>,
    thread: NotSend,
}

impl Drop for Beneath {
    fn drop(&mut self) {
        STACK.with_borrow_mut(|stack| stack.extend(self.hidden.drain(..)));
    }
}

/// A new innermost level, which ends when this is dropped.
pub(crate) struct Scope {
    pub level: Level,
    thread: NotSend,
}

impl Scope {
    pub fn enter(kind: Kind) -> Result<Self> {
        Self::of(Level::new(kind, None))
    }

    pub fn gate(condition: &Array) -> Result<Self> {
        Self::of(Level::new(Kind::Gate, Some(condition.clone())))
    }

    fn of(level: Level) -> Result<Self> {
        let depth = STACK.with_borrow(Vec::len);
        ensure!(depth < MAX_LEVELS, Value, "transforms are nested more than {MAX_LEVELS} deep");
        level.set_paused(Some(false));
        Ok(Self { level, thread: PhantomData })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        self.level.set_paused(None);
        self.level.0.has_ended.store(true, Relaxed);
    }
}

/// The innermost active level at which any of the arrays has a value.
#[inline]
pub(crate) fn innermost(arrays: &[&Array]) -> Option<Level> {
    if arrays.iter().all(|array| array.owner().cell().is_empty()) {
        return None;
    }
    let has_stake = |level: &&Level| {
        level.kind() == Kind::Gate || arrays.iter().any(|array| array.owner().cell().has(level))
    };
    STACK.with_borrow(|stack| active_in(stack).rev().find(has_stake).cloned())
}

/// Whether a derivative is being taken with respect to something that any of the arrays depends on.
pub(crate) fn is_differentiated<'a>(arrays: impl IntoIterator<Item = &'a Array>) -> bool {
    let mut levels = active();
    levels.retain(|level| matches!(level.kind(), Kind::Reverse | Kind::Forward));
    arrays.into_iter().any(|array| levels.iter().any(|level| array.owner().cell().has(level)))
}

/// Hides every level until the result is dropped.
pub(crate) fn hide_all() -> Beneath {
    Beneath { hidden: STACK.take().into(), thread: PhantomData }
}

/// The levels that see operations now, the outermost first.
pub(crate) fn active() -> SmallVec<[Level; 2]> {
    STACK.with_borrow(|stack| active_in(stack).cloned().collect())
}

/// Whether `autograd::pause` is all that is going on.
pub(crate) fn is_only_paused() -> bool {
    STACK.with_borrow(|stack| matches!(stack[..], [Entry { is_paused: true, .. }]))
}

fn active_in(stack: &[Entry]) -> impl DoubleEndedIterator<Item = &Level> {
    stack.iter().filter(|entry| !entry.is_paused).map(|entry| &entry.level)
}
