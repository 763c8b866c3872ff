//! The traces of one function of a dynamic front, and the plans that are made from them.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use parking_lot::Mutex;

use super::{
    cache::{self, Compiled, Found, Plans, Signature},
    program::Program,
    trace::trace_whole,
};
use crate::{
    Array, Interruption, Result,
    array::storage::Epoch,
    table::{Function, Value},
};

/// The most traces that a function keeps. The oldest goes first.
const MAX_TRACES: usize = 32;

/// A program, with what its front noted about the function's result.
struct Trace<N> {
    program: Program,
    signature: Signature,
    made: Epoch,
    note: N,
}

/// The results of a call, with `None` in place of each array.
type Skeleton = Vec<Option<Value>>;

/// The trace that a plan came from, and the form of its results.
type Origin<N> = (Arc<Trace<N>>, Skeleton);

/// The traces and plans of one function of a dynamic front.
pub struct Traced<N> {
    traces: Mutex<VecDeque<Arc<Trace<N>>>>,
    plans: Plans<Origin<N>>,
}

impl<N> Default for Traced<N> {
    fn default() -> Self {
        Self { traces: Mutex::default(), plans: Plans::default() }
    }
}

impl<N> Traced<N> {
    /// Gives what `function` would, and the note that `take_note` gave just after it was traced.
    /// It gives nothing if the function uses sparse arrays, and its front must then call it.
    pub fn call<R>(
        &self,
        function: &Function,
        take_note: &dyn Fn() -> Result<N>,
        arguments: &[Array],
        read_note: impl FnOnce(&N) -> R,
    ) -> Result<Option<(Vec<Value>, R)>> {
        let Some(compiled) = self.compiled(function, take_note, arguments)? else {
            return Ok(None);
        };
        let (trace, skeleton) = &compiled.extra;
        let results = match compiled.try_run(arguments).transpose()? {
            Some(arrays) => {
                let mut arrays = arrays.into_iter().map(Value::Array);
                skeleton
                    .iter()
                    .filter_map(|known| known.clone().or_else(|| arrays.next()))
                    .collect()
            }
            None => trace.program.run(HashMap::new(), &Value::of_arrays(arguments))?,
        };
        Ok(Some((results, read_note(&trace.note))))
    }

    /// The plan for some arguments, as text.
    pub fn explain(
        &self,
        function: &Function,
        take_note: &dyn Fn() -> Result<N>,
        arguments: &[Array],
    ) -> Result<String> {
        self.compiled(function, take_note, arguments).map(cache::explain)
    }

    fn compiled(
        &self,
        function: &Function,
        take_note: &dyn Fn() -> Result<N>,
        arguments: &[Array],
    ) -> Result<Found<Origin<N>>> {
        let compile = |signature: &Signature| {
            let lower = |trace: &Arc<Trace<N>>| {
                Compiled::new(arguments, signature, &|stand_ins| {
                    let (arrays, skeleton) =
                        split(trace.program.run(HashMap::new(), &Value::of_arrays(stand_ins))?);
                    Ok((arrays, (trace.clone(), skeleton)))
                })
            };
            let known: Vec<_> = self
                .traces
                .lock()
                .iter()
                .filter(|trace| trace.signature.is_same_kind(signature))
                .cloned()
                .collect();
            for trace in &known {
                // Whatever stops an old trace, a new one either gets past it or shows the user's line.
                let compiled = match lower(trace) {
                    Ok(compiled) => compiled,
                    Err(error) if Interruption::is_cause_of(&error) => return Err(error),
                    Err(_) => continue,
                };
                if !compiled.plan.is_outdated(trace.made) {
                    return Ok(compiled);
                }
                self.traces.lock().retain(|other| !Arc::ptr_eq(other, trace));
            }
            let (program, _) = trace_whole(function, arguments)?;
            // Variables that the function made on first use do not outdate it.
            let made = Epoch::now();
            let trace =
                Arc::new(Trace { program, signature: signature.clone(), made, note: take_note()? });
            let compiled = lower(&trace)?;
            let mut traces = self.traces.lock();
            traces.push_front(trace);
            let evicted = (traces.len() > MAX_TRACES).then(|| traces.pop_back());
            drop(traces);
            drop(evicted);
            Ok(compiled)
        };
        self.plans.get(arguments, |_| true, compile)
    }
}

fn split(results: Vec<Value>) -> (Vec<Array>, Skeleton) {
    let mut arrays = Vec::new();
    let take_array = |result| match result {
        Value::Array(array) => {
            arrays.push(array);
            None
        }
        other => Some(other),
    };
    let skeleton = results.into_iter().map(take_array).collect();
    (arrays, skeleton)
}
