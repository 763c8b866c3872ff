//! Trading time for memory: values for a backward pass are computed again when it needs them.
//!
//! What is repeated is the kernels, not the function. So random draws come out the same, arrays
//! from outside are read as they were, and no write to one happens twice.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{Arc, OnceLock, Weak},
};

use arrax_base::kernel::{Kernel, StoredKernel};
use parking_lot::Mutex;

use crate::{
    Array, Result,
    array::{
        Meta,
        snapshot::Snapshot,
        storage::{Origin, Storage},
    },
    autodiff::level::{self, Moment},
    dispatch::{
        self,
        observe::{self, Observer},
    },
    error,
    jit::recorder,
};

thread_local!(static OPEN: RefCell<Vec<Journal>> = const { RefCell::new(Vec::new()) });

/// Runs `work` so that nothing it computes is kept for a backward pass.
pub(crate) fn recomputable<R>(work: impl FnOnce() -> R) -> R {
    struct Close {
        _observer: Observer,
    }
    impl Drop for Close {
        fn drop(&mut self) {
            drop(OPEN.with_borrow_mut(Vec::pop));
        }
    }
    if level::active().is_empty() {
        return work();
    }
    OPEN.with_borrow_mut(|open| {
        open.push(Journal { began: Moment::tick(), numbers: HashMap::new(), log: Arc::default() })
    });
    let _close = Close { _observer: Observer::new() };
    work()
}

/// Runs `work`, whose kernels are only recorded for a plan, out of sight of the open checkpoints.
pub(crate) fn unlogged<R>(work: impl FnOnce() -> R) -> R {
    with_open(|_| work())
}

/// Whether kernels on this thread are being logged.
pub(crate) fn is_open() -> bool {
    observe::any() && OPEN.with_borrow(|open| !open.is_empty())
}

/// The values that an array had at one moment: in memory, or as a way to get them again.
pub(crate) enum Kept {
    Stored(Snapshot),
    Recomputable { log: Arc<Mutex<Log>>, values: Arc<OnceLock<Snapshot>> },
}

impl Kept {
    pub fn of(array: &Array) -> Result<Self> {
        with_open(|journals| keep(journals, array))
    }

    pub fn array(&self) -> Result<Array> {
        match self {
            Self::Stored(snapshot) => Ok(snapshot.array()),
            Self::Recomputable { log, values } => {
                if values.get().is_none() {
                    let Log { buffers, entries } = log.lock().clone();
                    recorder::recomputing(|| replay(&buffers, &entries))?;
                }
                values
                    .get()
                    .map(Snapshot::array)
                    .ok_or_else(|| error!(Runtime, "a checkpoint lost a value"))
            }
        }
    }
}

/// Notes a kernel that is about to run in every checkpoint that it belongs to.
pub(crate) fn note(kernel: Kernel<'_>, inputs: &[&Array], outputs: &[Array]) -> Result<()> {
    with_open(|journals| {
        for depth in 0..journals.len() {
            let (outer, [journal, ..]) = journals.split_at_mut(depth) else { continue };
            let Some(outputs) = outputs.iter().map(|output| journal.locate(output)).collect()
            else {
                continue;
            };
            let source = |input: &&Array| {
                journal.locate(input).map_or_else(
                    || keep(outer, input).map(Source::Outside),
                    |place| Ok(Source::Inside(place)),
                )
            };
            let inputs = inputs.iter().map(source).collect::<Result<_>>()?;
            journal.log.lock().entries.push(Arc::new(Entry::Kernel {
                kernel: kernel.into(),
                inputs,
                outputs,
            }));
        }
        Ok(())
    })
}

/// The journals are set aside meanwhile, since taking a snapshot may launch a kernel.
fn with_open<R>(work: impl FnOnce(&mut [Journal]) -> R) -> R {
    if !observe::any() {
        return work(&mut []);
    }
    let mut journals = OPEN.take();
    let result = work(&mut journals);
    OPEN.set(journals);
    result
}

fn keep(journals: &mut [Journal], array: &Array) -> Result<Kept> {
    let Some((place, journal)) =
        journals.iter_mut().rev().find_map(|journal| Some((journal.locate(array)?, &*journal)))
    else {
        return Snapshot::of(array).map(Kept::Stored);
    };
    let values = Arc::default();
    journal.log.lock().entries.push(Arc::new(Entry::Keep(place, Arc::downgrade(&values))));
    Ok(Kept::Recomputable { log: journal.log.clone(), values })
}

struct Journal {
    began: Moment,
    /// The buffer for each storage that was made inside. A weak handle reserves its address.
    numbers: HashMap<*const Storage, (Weak<Storage>, usize)>,
    log: Arc<Mutex<Log>>,
}

#[derive(Clone, Default)]
pub(crate) struct Log {
    /// The bytes of each, and whether it starts as zeros.
    buffers: Vec<(Meta, bool)>,
    entries: Vec<Arc<Entry>>,
}

#[expect(clippy::large_enum_variant, reason = "nearly every entry is a kernel")]
enum Entry {
    Kernel { kernel: StoredKernel, inputs: Vec<Source>, outputs: Vec<Place> },
    Keep(Place, Weak<OnceLock<Snapshot>>),
}

enum Source {
    Inside(Place),
    Outside(Kept),
}

/// Some elements of a buffer.
struct Place(usize, Meta);

impl Journal {
    /// Where an array lies, if kernels of this checkpoint made all of its memory.
    fn locate(&mut self, array: &Array) -> Option<Place> {
        let storage = array.shared_storage();
        if storage.born < self.began
            || !storage.holds_values()
            || !matches!(storage.origin(), Origin::Unset | Origin::Zeros)
        {
            return None;
        }
        let (_, number) = self.numbers.entry(Arc::as_ptr(storage)).or_insert_with(|| {
            let buffers = &mut self.log.lock().buffers;
            buffers.push((Meta::of(&array.all_bytes()), storage.origin() == Origin::Zeros));
            (Arc::downgrade(storage), buffers.len() - 1)
        });
        Some(Place(*number, Meta::of(array)))
    }
}

impl Entry {
    fn buffers(&self) -> Vec<usize> {
        match self {
            Self::Keep(place, _) => vec![place.0],
            Self::Kernel { inputs, outputs, .. } => {
                let inside = inputs.iter().filter_map(|input| {
                    if let Source::Inside(place) = input { Some(place) } else { None }
                });
                inside.chain(outputs).map(|place| place.0).collect()
            }
        }
    }
}

fn replay(buffers: &[(Meta, bool)], entries: &[Arc<Entry>]) -> Result<()> {
    let is_awaited = |entry: &Arc<Entry>| matches!(&**entry, Entry::Keep(_, values) if values.strong_count() > 0);
    let entries = &entries[..entries.iter().rposition(is_awaited).map_or(0, |last| last + 1)];
    let mut last_use = vec![0; buffers.len()];
    entries.iter().enumerate().for_each(|(at, entry)| {
        entry.buffers().into_iter().for_each(|buffer| last_use[buffer] = at)
    });

    let mut memory: Vec<Option<Array>> = vec![None; buffers.len()];
    for (position, entry) in entries.iter().enumerate() {
        let mut view = |Place(buffer, meta): &Place| {
            let bytes = match (&mut memory[*buffer], &buffers[*buffer]) {
                (Some(bytes), _) => bytes,
                (slot, (bytes, true)) => slot.insert(Array::zeroed(bytes.clone())?),
                (slot, (bytes, false)) => slot.insert(Array::uninit(bytes.clone())?),
            };
            Ok(bytes.view_as(meta.layout.clone(), meta.dtype, true))
        };
        match &**entry {
            Entry::Keep(place, values) => {
                if let Some(values) = values.upgrade() {
                    _ = values.set(Snapshot::of(&view(place)?)?);
                }
            }
            Entry::Kernel { kernel, inputs, outputs } => {
                let outputs = outputs.iter().map(&mut view).collect::<Result<Vec<_>>>()?;
                let read = |input: &Source| match input {
                    Source::Inside(place) => view(place),
                    Source::Outside(kept) => kept.array(),
                };
                let inputs = inputs.iter().map(read).collect::<Result<Vec<_>>>()?;
                dispatch::launch_unchecked(
                    kernel.as_kernel(),
                    &inputs.iter().collect::<Vec<_>>(),
                    &outputs,
                )?;
            }
        }
        entry
            .buffers()
            .into_iter()
            .filter(|&buffer| last_use[buffer] == position)
            .for_each(|buffer| memory[buffer] = None);
    }
    Ok(())
}
