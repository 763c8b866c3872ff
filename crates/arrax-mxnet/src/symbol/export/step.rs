//! A call, as a rule sees it.

use std::{cell::Cell, ops::Deref};

use arrax::{
    Array, Axes, DType, Result, Scalar,
    jit::Call,
    table::{FromValue, Parameter, Value},
};
use arrax_base::{bail, ensure, error};

use super::{
    build::Tensor,
    extent::Extent,
    number::Number,
    translator::{Item, Translator},
};

/// Arguments that show only in the result's dtype, or not in its values at all.
const SETTLED: [&str; 9] =
    ["out", "dtype", "casting", "device", "copy", "order", "cudnn_off", "cudnn_tune", "workspace"];

/// Notes which arguments a rule reads, so that any other is refused and never ignored.
pub struct Step<'a> {
    translator: &'a Translator<'a>,
    pub call: &'a Call,
    parameters: Vec<(Parameter, Cell<bool>)>,
}

/// Picks an argument, by position or by name.
pub trait Key: Copy {
    fn matches(self, position: usize, name: &str) -> bool;
}

impl Key for usize {
    fn matches(self, position: usize, _: &str) -> bool {
        self == position
    }
}

impl Key for &str {
    fn matches(self, _: usize, name: &str) -> bool {
        self == name
    }
}

impl<'a> Deref for Step<'a> {
    type Target = Translator<'a>;

    fn deref(&self) -> &Self::Target {
        self.translator
    }
}

impl<'a> Step<'a> {
    pub fn new(translator: &'a Translator<'a>, call: &'a Call) -> Self {
        let unread = |parameter| (parameter, Cell::new(false));
        let parameters = (call.operator.parameters)().into_iter().map(unread).collect();
        Self { translator, call, parameters }
    }

    /// An argument or its default. One that the operator does not have is `None`.
    pub fn value(&self, key: impl Key) -> Value {
        let mut all = self.parameters.iter().zip(&self.call.arguments).enumerate();
        let found = all.find(|(at, ((parameter, _), _))| key.matches(*at, parameter.name));
        let Some((_, ((parameter, is_read), slot))) = found else { return Value::None };
        is_read.set(true);
        slot.clone().or_else(|| parameter.default.map(|default| default())).unwrap_or(Value::None)
    }

    pub fn has(&self, key: impl Key) -> bool {
        !matches!(self.value(key), Value::None)
    }

    pub fn is_write(&self) -> bool {
        self.has("out")
    }

    pub fn check_all_read(&self) -> Result<()> {
        for ((parameter, is_read), slot) in self.parameters.iter().zip(&self.call.arguments) {
            let default = parameter.default.map(|default| default().to_string());
            let is_default = |value: &Value| Some(value.to_string()) == default;
            ensure!(
                is_read.get() || SETTLED.contains(&parameter.name) || slot.iter().all(is_default),
                Value,
                "its argument `{}`",
                parameter.name
            );
        }
        Ok(())
    }

    /// The first result in the example.
    pub fn result(&self) -> Result<&'a Array> {
        let mut first = None;
        self.call.result.for_each_leaf(&mut |name| {
            if let Value::Register(register) = name {
                first.get_or_insert(*register);
            }
        });
        let first = first.ok_or_else(|| error!(Value, "it gives back a kept array"))?;
        Ok(self.translator.example_array(first))
    }

    pub fn input(&self, key: impl Key) -> Result<Tensor> {
        self.tensor(&self.value(key))
    }

    /// An argument in the dtype of the result.
    pub fn operand(&self, key: impl Key) -> Result<Tensor> {
        self.converted(&self.value(key), self.result()?.dtype())
    }

    pub fn optional_operand(&self, key: impl Key) -> Result<Option<Tensor>> {
        self.has(key).then(|| self.operand(key)).transpose()
    }

    pub fn converted(&self, value: &Value, dtype: DType) -> Result<Tensor> {
        Ok(match self.number(value) {
            Some(Number::Plain(number)) => self.scalar(exact(number)?, dtype),
            _ => self.cast(&self.tensor(value)?, dtype),
        })
    }

    /// A list of arrays, in the dtype of the result.
    pub fn operands(&self, key: impl Key) -> Result<Vec<Tensor>> {
        let (mut list, dtype) = (self.value(key), self.result()?.dtype());
        let items = list.items().ok_or_else(|| error!(Value, "an array in place of a list"))?;
        items.iter().map(|item| self.converted(item, dtype)).collect()
    }

    pub fn number(&self, value: &Value) -> Option<Number> {
        match value {
            Value::Scalar(number) => Some(Number::Plain(*number)),
            Value::Register(register) => match &self.items[register] {
                Item::Known(value) => self.number(value),
                Item::Number(number) => Some(number.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn count(&self, key: impl Key) -> Result<Number> {
        self.as_count(&self.value(key))
    }

    /// An argument that is a count, or a list of them.
    pub fn counts(&self, key: impl Key) -> Result<Vec<Number>> {
        let mut value = self.value(key);
        let items = value.items().map(|items| items.to_vec()).unwrap_or(vec![value]);
        items.iter().map(|item| self.as_count(item)).collect()
    }

    fn as_count(&self, value: &Value) -> Result<Number> {
        let constant = || self.constant(value).map(|count: isize| Number::Plain(count.into()));
        self.number(value).map_or_else(constant, Ok)
    }

    /// A count as a known extent, for which it may have to be fixed.
    pub fn extent(&self, count: &Number) -> Result<Extent> {
        let extent = Some(count.extent()).filter(Extent::is_known);
        let extent = extent.unwrap_or_else(|| Number::Plain(self.fix_number(count)).extent());
        ensure!(extent.is_known(), Value, "arrays without elements");
        Ok(extent)
    }

    pub fn extents(&self, key: impl Key) -> Result<Vec<Extent>> {
        self.counts(key)?.iter().map(|count| self.extent(count)).collect()
    }

    /// An argument that MXNet takes as a constant. Extents in it are fixed.
    pub fn setting<T: for<'v> FromValue<'v>>(&self, key: impl Key) -> Result<T> {
        self.constant(&self.value(key))
    }

    pub fn constant<T: for<'v> FromValue<'v>>(&self, value: &Value) -> Result<T> {
        let fixed = value.try_map_leaves(&mut |leaf| {
            Ok(self
                .number(leaf)
                .map_or(leaf.clone(), |number| Value::Scalar(self.fix_number(&number))))
        })?;
        T::from_value(&mut self.known(&fixed)?)
    }

    /// A string argument in lower case, or nothing for `None`.
    pub fn word(&self, key: impl Key) -> String {
        if let Value::Text(text) = self.value(key) { text.to_lowercase() } else { String::new() }
    }

    /// An axis that the trace has shown to be within `rank`, counted from the first.
    pub fn axis(&self, key: impl Key, rank: usize) -> Result<usize> {
        Ok(self.setting::<isize>(key)?.rem_euclid(rank.max(1) as isize) as usize)
    }

    /// Some such axes, or for `None` all.
    pub fn axes(&self, key: impl Key, rank: usize) -> Result<Vec<usize>> {
        Ok(match self.setting::<Axes>(key)?.0.filter(|_| rank > 0) {
            Some(axes) => axes.iter().map(|axis| axis.rem_euclid(rank as isize) as usize).collect(),
            None => (0..rank).collect(),
        })
    }

    pub fn sorted_axes(&self, key: impl Key, rank: usize) -> Result<Vec<usize>> {
        self.axes(key, rank).map(|mut axes| {
            axes.sort();
            axes
        })
    }

    /// An array with its argument `axis`, where `None` flattens the array.
    pub fn along_axis(&self, x: Tensor) -> Result<(Tensor, usize)> {
        match self.has("axis") && x.rank() > 0 {
            true => self.axis("axis", x.rank()).map(|axis| (x, axis)),
            false => Ok((self.reshape(&x, vec![Extent::UNKNOWN]), 0)),
        }
    }
}

/// MXNet reads a number as a `float64`.
pub fn exact(number: Scalar) -> Result<Scalar> {
    match number {
        Scalar::Int(value) if value as f64 as i128 != value => {
            bail!(Value, "the integer {value}, which MXNet would round")
        }
        _ => Ok(number),
    }
}
