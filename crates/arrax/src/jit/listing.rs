//! A trace laid open, for translating a function into another system's operators.

use super::{
    program::Instruction,
    trace::{self, trace_whole},
};
use crate::{
    Array, Result,
    table::{Function, Operator, Register, Value},
};

/// The calls through the [table](crate::table) that a function made, in order.
pub struct Listing {
    /// The function's arguments.
    pub parameters: Vec<Register>,
    /// Its calls.
    pub calls: Vec<Call>,
    /// What it returned.
    pub results: Vec<Value>,
    examples: Vec<Value>,
}

/// An entry of a [`Listing`]. An array that is not a register was captured by the function.
pub struct Call {
    /// What was called.
    pub operator: &'static Operator,
    /// A slot for each parameter. That of a function which was traced in turn is empty.
    pub arguments: Vec<Option<Value>>,
    /// What it returned: new registers, or one of its arguments.
    pub result: Value,
}

impl Listing {
    /// Traces a function on arrays like these. Nothing is computed.
    pub fn of(function: &Function, arguments: &[Array]) -> Result<Self> {
        let (program, examples) = trace::untraced(|| trace_whole(function, arguments))?;
        let call = |Instruction { operator, arguments, result, returns_argument, .. }| {
            let returned = returns_argument.and_then(|position| arguments[position].clone());
            Call { operator, arguments, result: returned.unwrap_or(result) }
        };
        Ok(Self {
            parameters: program.parameters,
            calls: program.instructions.into_iter().map(call).collect(),
            results: program.results,
            examples,
        })
    }

    /// What a register held: a number, or an array that may have no data.
    pub fn example(&self, register: Register) -> &Value {
        &self.examples[register.index as usize]
    }

    /// Whether two registers held arrays in the same memory.
    pub fn are_aliases(&self, a: Register, b: Register) -> bool {
        matches!(
            (self.example(a), self.example(b)),
            (Value::Array(a), Value::Array(b)) if std::ptr::eq(a.storage(), b.storage())
        )
    }

    /// Whether a register held memory that outlives a call: an argument's, or a captured array's.
    pub fn is_outside(&self, register: Register) -> bool {
        matches!(self.example(register), Value::Array(array) if array.storage().has_data())
            || self.parameters.iter().any(|&parameter| self.are_aliases(parameter, register))
    }
}
