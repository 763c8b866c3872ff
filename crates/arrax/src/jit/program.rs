//! A function as a list of operator calls, which can be run again on arrays of other sizes.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use parking_lot::Mutex;

use super::{recorder, trace};
use crate::{
    DType, Error, Result, error,
    table::{Function, Operator, Register, Value},
    transform::context,
};

/// A call whose arguments may name registers.
pub(super) struct Instruction {
    pub operator: &'static Operator,
    pub arguments: Vec<Option<Value>>,
    /// The functions among the arguments, each after its position.
    pub routines: Vec<(usize, Arc<Routine>)>,
    /// What the call returned, with a register in place of each array, number and function.
    pub result: Value,
    /// The rank of each array among those, which the traced function may have relied on.
    pub ranks: Vec<Option<usize>>,
    /// The argument that it returned itself, if any, which then has to hold at other sizes too.
    pub returns_argument: Option<usize>,
}

pub(super) struct Program {
    pub parameters: Vec<Register>,
    pub instructions: Vec<Instruction>,
    pub results: Vec<Value>,
}

/// A function that was passed to an operator. It is traced when it is first called, and again for
/// other ranks or dtypes, as a loop's state may take on after its first step.
pub(super) struct Routine {
    source: Mutex<Option<Function>>,
    trace: u32,
    programs: Mutex<Vec<(Kinds, Arc<Program>)>>,
}

/// The rank and dtype of each argument that is an array.
type Kinds = Vec<Option<(usize, DType)>>;

type Registers = HashMap<Register, Value>;

/// The error for a program that would not have been traced this way at these sizes.
#[cold]
pub(crate) fn mismatch() -> Error {
    error!(Runtime, "a function was called again on arrays for which it behaves differently")
}

impl Program {
    pub fn run(&self, mut registers: Registers, arguments: &[Value]) -> Result<Vec<Value>> {
        let _scopes = context::Unwinding::new();
        registers.extend(self.parameters.iter().copied().zip(arguments.iter().cloned()));
        let mut is_needed = HashSet::new();
        self.results
            .iter()
            .for_each(|result| result.for_each_leaf(&mut |leaf| is_needed.extend(leaf.register())));
        let last_uses = |instruction: &Instruction| {
            instruction.reads().into_iter().filter(|&read| is_needed.insert(read)).collect()
        };
        let last_uses: Vec<Vec<_>> = self.instructions.iter().rev().map(last_uses).collect();

        for (instruction, spent) in self.instructions.iter().zip(last_uses.iter().rev()) {
            let result = instruction.call(&registers)?;
            let returned = instruction
                .returns_argument
                .and_then(|position| instruction.arguments[position].as_ref());
            if returned.is_some_and(|argument| !is_same_array(argument, &result, &registers)) {
                return Err(mismatch());
            }
            spent.iter().for_each(|register| _ = registers.remove(register));
            let (mut leaves, mut names) = (Vec::new(), Vec::new());
            result.for_each_leaf(&mut |leaf| leaves.push(leaf.clone()));
            instruction.result.for_each_leaf(&mut |name| names.push(name.register()));
            if !leaves.iter().map(rank).eq(instruction.ranks.iter().copied()) {
                return Err(mismatch());
            }
            registers.extend(
                names.into_iter().zip(leaves).filter_map(|(name, leaf)| Some((name?, leaf))),
            );
        }
        self.results.iter().map(|result| resolve(result, &registers)).collect()
    }

    /// The registers that the program reads and does not set.
    fn free_registers(&self) -> Vec<Register> {
        let mut free: HashSet<_> = self.instructions.iter().flat_map(Instruction::reads).collect();
        self.results
            .iter()
            .for_each(|result| result.for_each_leaf(&mut |leaf| free.extend(leaf.register())));
        for instruction in &self.instructions {
            instruction
                .result
                .for_each_leaf(&mut |name| _ = name.register().map(|name| free.remove(&name)));
        }
        free.into_iter().filter(|register| !self.parameters.contains(register)).collect()
    }
}

pub(super) fn is_same_array(argument: &Value, result: &Value, registers: &Registers) -> bool {
    let is_one = matches!(argument, Value::Array(_) | Value::Register(_));
    is_one
        && matches!((resolve(argument, registers), result), (Ok(Value::Array(a)), Value::Array(b)) if a.is(b))
}

pub(super) fn rank(value: &Value) -> Option<usize> {
    if let Value::Array(array) = value { Some(array.ndim()) } else { None }
}

impl Instruction {
    fn reads(&self) -> Vec<Register> {
        let mut reads: Vec<_> =
            self.routines.iter().flat_map(|(_, routine)| routine.free_registers()).collect();
        self.arguments
            .iter()
            .flatten()
            .for_each(|argument| argument.for_each_leaf(&mut |leaf| reads.extend(leaf.register())));
        reads
    }

    pub fn call(&self, registers: &Registers) -> Result<Value> {
        let resolved = self
            .arguments
            .iter()
            .map(|slot| slot.as_ref().map(|value| resolve(value, registers)).transpose());
        let mut slots = resolved.collect::<Result<Vec<_>>>()?;
        for (position, routine) in &self.routines {
            let held = |register| Some((register, registers.get(&register)?.clone()));
            let captured: Registers =
                routine.free_registers().into_iter().filter_map(held).collect();
            let routine = routine.clone();
            slots[*position] = Some(Value::Function(Function::new(move |arguments| {
                routine.call(&captured, arguments)
            })));
        }
        self.operator.call_directly(&mut slots)
    }
}

impl Routine {
    pub fn new(source: Function, trace: u32) -> Self {
        Self { source: Mutex::new(Some(source)), trace, programs: Mutex::default() }
    }

    /// Lets go of a function that has been traced. It may well hold whatever holds the trace, in a
    /// cycle that the front's collector could not see.
    pub fn close(&self) {
        let is_traced = !self.programs.lock().is_empty();
        let source = self.source.lock().take_if(|_| is_traced);
        drop(source);
    }

    fn free_registers(&self) -> Vec<Register> {
        self.programs.lock().iter().flat_map(|(_, program)| program.free_registers()).collect()
    }

    fn call(&self, captured: &Registers, arguments: &[Value]) -> Result<Vec<Value>> {
        let kind = |value: &Value| match value {
            Value::Array(array) => Some((array.ndim(), array.dtype())),
            _ => None,
        };
        let kinds: Kinds = arguments.iter().map(kind).collect();
        let known = self.programs.lock().iter().find(|(own, _)| *own == kinds).cloned();
        if let Some((_, program)) = known {
            return program.run(captured.clone(), arguments);
        }
        let source = self.source.lock().clone().ok_or_else(mismatch)?;
        if trace::current() == Some(self.trace) {
            let (program, results) = trace::subprogram(&source, arguments)?;
            self.programs.lock().push((kinds, Arc::new(program)));
            Ok(results)
        } else if !recorder::is_active() || trace::current().is_some() {
            // A custom gradient is first called by a backward pass outside the trace.
            trace::untraced(|| source.call(arguments))
        } else {
            Err(mismatch())
        }
    }
}

/// While a trace is being made, its registers are found in the tracer.
pub(super) fn resolve(value: &Value, registers: &Registers) -> Result<Value> {
    value.try_map_leaves(&mut |leaf| match leaf.register() {
        Some(register) => {
            registers.get(&register).cloned().map_or_else(|| trace::value(register), Ok)
        }
        None => Ok(leaf.clone()),
    })
}
