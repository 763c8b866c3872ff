//! Where an array keeps its value at each level.

use std::sync::atomic::{
    AtomicBool,
    Ordering::{Acquire, Release},
};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{
    level::{self, Level},
    reverse::Source,
};
use crate::{Array, sparse::Parts};

/// What an array is at one level.
#[derive(Clone)]
pub(crate) enum Value {
    /// The output of a node, at a reverse-mode level.
    Source(Source),
    /// The tangent at a forward-mode level, or all the values at a batch level, laid out as a
    /// [companion](super::companion).
    Companion(Array),
}

/// An array that gradients are taken for, and the buffer that they go to.
#[derive(Clone)]
pub(crate) struct Variable {
    pub source: Source,
    pub grad: Array,
}

/// The current value of an array and its views at each level. Most stay empty.
#[derive(Default)]
pub(crate) struct Cell {
    is_used: AtomicBool,
    is_independent: AtomicBool,
    contents: Mutex<Option<Box<Contents>>>,
}

#[derive(Default)]
struct Contents {
    values: SmallVec<[(Level, Value); 1]>,
    variable: Option<Variable>,
    /// Of a sparse array, whose values are followed in its place.
    parts: Option<Parts>,
}

impl Contents {
    fn value(&self, level: &Level) -> Option<&Value> {
        self.values.iter().find(|(own, _)| own == level).map(|(_, value)| value)
    }

    fn variable_at(&self, level: &Level) -> Option<&Variable> {
        self.variable.as_ref().filter(|_| level == Level::tape())
    }
}

/// When dropped, gives an owner back the value that it had on the tape.
pub(crate) struct Restore {
    owner: Array,
    value: Option<Value>,
}

impl Restore {
    pub fn new(owner: &Array) -> Self {
        Self { owner: owner.clone(), value: owner.cell().get(Level::tape()) }
    }
}

impl Drop for Restore {
    fn drop(&mut self) {
        self.owner.cell().set(Level::tape(), self.value.take());
    }
}

impl Cell {
    /// A view that is taken during a pause is a constant, as every other result is then.
    #[inline]
    pub fn for_view_of(owner: &Self) -> Self {
        let is_independent = !owner.is_empty() && level::is_only_paused();
        Self { is_independent: is_independent.into(), ..Self::default() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.is_used.load(Acquire)
    }

    /// Whether a view has stopped sharing its base's cell.
    #[inline]
    pub fn is_independent(&self) -> bool {
        self.is_independent.load(Acquire)
    }

    pub fn has(&self, level: &Level) -> bool {
        let has =
            |cell: &Contents| cell.value(level).is_some() || cell.variable_at(level).is_some();
        !self.is_empty() && self.contents.lock().as_deref().is_some_and(has)
    }

    /// A variable that was written to while recording is itself again once that graph is spent.
    pub fn get(&self, level: &Level) -> Option<Value> {
        let contents = self.contents.lock();
        let contents = contents.as_deref()?;
        match (contents.value(level), contents.variable_at(level)) {
            (Some(Value::Source(written)), Some(_)) if !written.is_released() => {
                Some(Value::Source(written.clone()))
            }
            (_, Some(variable)) => Some(Value::Source(variable.source.clone())),
            (value, None) => value.cloned(),
        }
    }

    pub fn set(&self, level: &Level, value: Option<Value>) {
        self.replace(|contents| {
            let is_replaced = |(own, _): &(Level, Value)| own == level || own.has_ended();
            let (replaced, kept) = contents.values.drain(..).partition(is_replaced);
            contents.values = kept;
            contents.values.extend(value.map(|value| (level.clone(), value)));
            replaced
        });
    }

    pub fn variable(&self) -> Option<Variable> {
        if self.is_empty() {
            return None;
        }
        self.contents.lock().as_ref()?.variable.clone()
    }

    /// Cuts the array loose from its base and its recorded past.
    pub fn set_variable(&self, variable: Option<Variable>) {
        self.is_independent.store(true, Release);
        self.set(Level::tape(), None);
        self.replace(|contents| std::mem::replace(&mut contents.variable, variable));
    }

    pub fn parts(&self) -> Option<Parts> {
        self.contents.lock().as_ref()?.parts.clone()
    }

    pub fn set_parts(&self, parts: Parts) {
        self.replace(|contents| contents.parts.replace(parts));
    }

    /// What `change` returns is dropped outside the lock, since it may own foreign memory.
    fn replace<T>(&self, change: impl FnOnce(&mut Contents) -> T) {
        let mut guard = self.contents.lock();
        let contents = guard.get_or_insert_default();
        let replaced = change(contents);
        let Contents { values, variable, parts } = &**contents;
        self.is_used.store(!values.is_empty() || variable.is_some() || parts.is_some(), Release);
        drop(guard);
        drop(replaced);
    }
}
