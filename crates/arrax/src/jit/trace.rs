//! Tracing for dynamic fronts, whose functions should run once however many sizes they see.
//!
//! While a function is traced, each call through the [table](crate::table) is noted, and gives
//! back [`Register`]s for what it returned. Extents are registers too, and so is arithmetic on
//! them. Where the function needs a plain value, its front adds a guard on that value.

use std::{
    cell::RefCell,
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

pub use super::traced::Traced;
use super::{
    cache::record_alone,
    program::{self, Instruction, Program, Routine},
    recorder,
    scoped::replacing,
};
use crate::{
    Array, Result,
    autodiff::level,
    dispatch::observe,
    error,
    table::{Function, Operator, Register, Value},
};

thread_local!(static ACTIVE: RefCell<Option<Tracer>> = const { RefCell::new(None) });

struct Tracer {
    id: u32,
    values: Vec<Value>,
    /// Of the innermost function that is being traced.
    instructions: Vec<Instruction>,
    is_in_call: bool,
    routines: Vec<Arc<Routine>>,
}

impl Drop for Tracer {
    fn drop(&mut self) {
        self.routines.iter().for_each(|routine| routine.close());
    }
}

fn with_tracer<R>(work: impl FnOnce(&mut Tracer) -> R) -> Option<R> {
    ACTIVE.with_borrow_mut(|active| active.as_mut().map(work))
}

/// Whether a traced function is running on this thread, and not some operator that it has called.
#[inline]
pub fn is_active() -> bool {
    observe::any() && with_tracer(|tracer| !tracer.is_in_call).unwrap_or(false)
}

pub(super) fn current() -> Option<u32> {
    with_tracer(|tracer| tracer.id)
}

pub(super) fn untraced<R>(work: impl FnOnce() -> R) -> R {
    replacing(&ACTIVE, None, work).0
}

/// Runs `work` on real arrays, unseen by any trace, recording or transform that is under way.
///
/// It is for state that is made on first use, and must outlast the call that first uses it.
pub fn outside_transforms<R>(work: impl FnOnce() -> R) -> R {
    let _alone = level::hide_all();
    untraced(|| recorder::suspended(work))
}

/// What a register holds in the trace that is being made.
pub fn value(register: Register) -> Result<Value> {
    let held = with_tracer(|tracer| {
        (tracer.id == register.trace).then(|| tracer.values[register.index as usize].clone())
    });
    held.flatten().ok_or_else(|| {
        error!(
            Runtime,
            "a value from inside a traced function is used outside it{}; return it from the \
             function, and do not keep it in a list, an attribute or a global",
            observe::location()
        )
    })
}

/// Gives registers to the arrays, numbers and functions in a value.
fn name(value: &Value) -> Result<Value> {
    value.try_map_leaves(&mut |leaf| {
        let new_register = |tracer: &mut Tracer| {
            tracer.values.push(leaf.clone());
            Value::Register(Register { trace: tracer.id, index: tracer.values.len() as u32 - 1 })
        };
        let varies = matches!(
            leaf,
            Value::Array(_) | Value::Scalar(_) | Value::Slice(_) | Value::Function(_)
        );
        Ok(varies.then(|| with_tracer(new_register)).flatten().unwrap_or_else(|| leaf.clone()))
    })
}

fn set_in_call(is_in_call: bool) -> bool {
    with_tracer(|tracer| std::mem::replace(&mut tracer.is_in_call, is_in_call)).unwrap_or(false)
}

/// Notes a call and runs it. The result has registers in it.
pub(crate) fn call(operator: &'static Operator, slots: &mut [Option<Value>]) -> Result<Value> {
    let (mut arguments, mut routines) = (slots.to_vec(), Vec::new());
    for (position, slot) in arguments.iter_mut().enumerate() {
        if let Some(Value::Function(source)) =
            slot.take_if(|value| matches!(value, Value::Function(source) if source.is_traceable))
        {
            let routine = Arc::new(Routine::new(source, current().unwrap_or(0)));
            with_tracer(|tracer| tracer.routines.push(routine.clone()));
            routines.push((position, routine));
        }
    }
    let mut instruction = Instruction {
        operator,
        arguments,
        routines,
        result: Value::None,
        ranks: Vec::new(),
        returns_argument: None,
    };
    let was_in_call = set_in_call(true);
    let result = instruction.call(&HashMap::new());
    set_in_call(was_in_call);

    let result = result?;
    result.for_each_leaf(&mut |leaf| instruction.ranks.push(program::rank(leaf)));
    // An argument that comes back, as `out` does, keeps its name.
    let is_result = |slot: &Option<Value>| {
        slot.as_ref()
            .is_some_and(|argument| program::is_same_array(argument, &result, &HashMap::new()))
    };
    instruction.returns_argument = instruction.arguments.iter().position(is_result);
    let named = match instruction
        .returns_argument
        .and_then(|position| instruction.arguments[position].clone())
    {
        Some(argument) => argument,
        None => name(&result).inspect(|named| instruction.result = named.clone())?,
    };
    with_tracer(|tracer| tracer.instructions.push(instruction));
    Ok(named)
}

/// Traces one call of a function, and gives its results too.
pub(super) fn subprogram(
    function: &Function,
    arguments: &[Value],
) -> Result<(Program, Vec<Value>)> {
    let names = arguments.iter().map(name).collect::<Result<Vec<_>>>()?;
    let swap = |instructions| {
        with_tracer(|tracer| std::mem::replace(&mut tracer.instructions, instructions))
            .unwrap_or_default()
    };
    let (outer, was_in_call) = (swap(Vec::new()), set_in_call(false));
    let results = function.call(&names);
    set_in_call(was_in_call);
    let (instructions, results) = (swap(outer), results?);

    let values = results
        .iter()
        .map(|result| program::resolve(result, &HashMap::new()))
        .collect::<Result<_>>()?;
    Ok((
        Program {
            parameters: names.iter().filter_map(Value::register).collect(),
            instructions,
            results,
        },
        values,
    ))
}

/// The program, and what each of its registers held.
pub(super) fn trace_whole(
    function: &Function,
    arguments: &[Array],
) -> Result<(Program, Vec<Value>)> {
    static TRACES: AtomicU32 = AtomicU32::new(1);
    let traced = record_alone(arguments, &|stand_ins| {
        let id = TRACES.fetch_add(1, Relaxed);
        let tracer = Tracer {
            id,
            values: Vec::new(),
            instructions: Vec::new(),
            is_in_call: false,
            routines: Vec::new(),
        };
        let trace = || subprogram(function, &Value::of_arrays(stand_ins));
        let (traced, tracer) = replacing(&ACTIVE, Some(tracer), trace);
        let values = tracer.map(|mut tracer| std::mem::take(&mut tracer.values));
        Ok((Vec::new(), (traced?.0, values.unwrap_or_default())))
    });
    Ok(traced?.1)
}
