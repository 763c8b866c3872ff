//! A ufunc as a value: found by name, and called through the table.

use std::{
    collections::HashMap,
    sync::{
        LazyLock,
        atomic::{AtomicU8, Ordering::Relaxed},
    },
};

use arrax_base::kernel::Binary;

use crate::{
    Array, DType, Device, Result, Scalar,
    array::Meta,
    ensure, error,
    ops::reduce::functions::identity_of,
    table::{self, FromValue, Operator, Parameter, Value},
};

/// An operator that has the interface of a ufunc.
pub struct Function {
    operator: &'static Operator,
    parameters: Vec<Parameter>,
    /// By the dtypes of the first and the last operand, the place of the result's in
    /// [`DType::ALL`], counted from 1. It is 0 until a call has found it.
    results: [[AtomicU8; DType::ALL.len()]; DType::ALL.len()],
}

impl Function {
    /// The ufunc that has a name or an alias.
    pub fn named(name: &str) -> Result<&'static Self> {
        static ALL: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| {
            let entries = |operator: &'static Operator| {
                let names = operator.aliases.iter().chain([&operator.name]);
                names.map(move |&name| {
                    let parameters = (operator.parameters)();
                    (name, Function { operator, parameters, results: Default::default() })
                })
            };
            table::operators().filter(|operator| operator.is_ufunc).flat_map(entries).collect()
        });
        ALL.get(name).ok_or_else(|| error!(Value, "there is no ufunc named {name:?}"))
    }

    /// The name, which is never an alias.
    pub fn name(&self) -> &'static str {
        self.operator.name
    }

    /// The number of operands.
    pub fn nin(&self) -> usize {
        self.parameters.iter().take_while(|parameter| parameter.default.is_none()).count()
    }

    /// The number of results.
    pub fn nout(&self) -> usize {
        if self.position("out2").is_some() { 2 } else { 1 }
    }

    /// What reducing no elements gives, if anything.
    pub fn identity(&self) -> Option<Scalar> {
        let identity = self.scalar_function().and_then(identity_of)?;
        Some(if self.is_logical() { identity.is_nonzero().into() } else { identity })
    }

    pub(super) fn is_logical(&self) -> bool {
        self.name().starts_with("logical_")
    }

    /// The scalar function that kernels can fold or scatter with in `dtype`, if there is one.
    pub(super) fn kernel(&self, dtype: DType) -> Option<Binary> {
        let function = self.scalar_function()?;
        let is_exact = match function {
            // The ufunc refuses negative exponents, and steps in the 16-bit floats' own precision.
            Binary::Power => !dtype.is_integer(),
            Binary::NextAfter => dtype == dtype.computed(),
            _ => !self.is_logical() || dtype.is_bool(),
        };
        let typed = function.on(dtype);
        (is_exact && typed.domain().has(dtype) && typed.result(dtype) == dtype).then_some(function)
    }

    fn scalar_function(&self) -> Option<Binary> {
        use Binary::*;
        Some(match self.name() {
            "add" => Add,
            "subtract" => Subtract,
            "multiply" => Multiply,
            "divide" => Divide,
            "floor_divide" => FloorDivide,
            "remainder" => Remainder,
            "fmod" => Fmod,
            "power" | "float_power" => Power,
            "maximum" => Maximum,
            "minimum" => Minimum,
            "fmax" => Fmax,
            "fmin" => Fmin,
            "arctan2" => Atan2,
            "hypot" => Hypot,
            "logaddexp" => LogAddExp,
            "logaddexp2" => LogAddExp2,
            "copysign" => CopySign,
            "nextafter" => NextAfter,
            "ldexp" => Ldexp,
            "bitwise_and" | "logical_and" => And,
            "bitwise_or" | "logical_or" => Or,
            "bitwise_xor" | "logical_xor" => Xor,
            "left_shift" => ShiftLeft,
            "right_shift" => ShiftRight,
            "gcd" => Gcd,
            "lcm" => Lcm,
            "equal" => Equal,
            "not_equal" => NotEqual,
            "less" => Less,
            "less_equal" => LessEqual,
            _ => return None,
        })
    }

    pub(super) fn check_is_binary(&self) -> Result<()> {
        ensure!(self.nin() == 2, Value, "`{}` does not take two operands", self.name());
        Ok(())
    }

    pub(super) fn check_has_one_result(&self) -> Result<()> {
        ensure!(self.nout() == 1, Value, "`{}` has more than one result", self.name());
        Ok(())
    }

    /// The dtype of the result for operands of `dtypes`, or the error that the ufunc has for them.
    pub(super) fn result_dtype(&self, dtypes: &[DType]) -> Result<DType> {
        let known = &self.results[dtypes[0] as usize][dtypes[dtypes.len() - 1] as usize];
        if let Some(place) = known.load(Relaxed).checked_sub(1) {
            return Ok(DType::ALL[usize::from(place)]);
        }
        let model = |&dtype| Array::uninit(Meta::new(&[], dtype, Device::Meta)?);
        let models = crate::Arrays(dtypes.iter().map(model).collect::<Result<_>>()?);
        let result = self.apply(&models.refs())?.dtype();
        known.store(result as u8 + 1, Relaxed);
        Ok(result)
    }

    /// Calls a ufunc that has one result.
    pub(super) fn apply(&self, operands: &[&Array]) -> Result<Array> {
        Array::from_value(&mut self.call(operands, [])?)
    }

    /// Calls the ufunc on as many operands as it takes.
    pub(super) fn call<const N: usize>(
        &self,
        operands: &[&Array],
        options: [(&str, Value); N],
    ) -> Result<Value> {
        let mut slots: Vec<_> = operands.iter().map(|&x| Some(Value::Array(x.clone()))).collect();
        slots.resize(self.parameters.len(), None);
        for (name, value) in options {
            let missing = || error!(Type, "`{}` has no argument `{name}`", self.name());
            slots[self.position(name).ok_or_else(missing)?] = Some(value);
        }
        self.operator.call_directly(&mut slots)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }
}
