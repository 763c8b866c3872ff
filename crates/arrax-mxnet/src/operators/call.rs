//! One call of an operator, as its row sees it.

use arrax::{
    Array, Result,
    table::{FromValue, IntoValue, Value},
};
use arrax_base::{bail, ensure, error};

use super::{Input, Operator, Parameter, signature::Condition};
use crate::{
    Attributes, attributes,
    dialect::{self, Function},
};

/// Parameters that say how MXNet was to compute a result, or repeat what the inputs show.
const HINTS: [&str; 8] = [
    "cudnn_off",
    "cudnn_tune",
    "forward_stype",
    "infer_range",
    "max_calib_range",
    "min_calib_range",
    "num_args",
    "workspace",
];

/// Checked arguments. Indexing gives an input.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    operator: &'a Operator,
    attributes: &'a Attributes,
    pub inputs: &'a [Array],
    /// Where the only result is bound. A row may write it there, and return that array.
    pub out: Option<&'a Array>,
}

impl<'a> Call<'a> {
    pub fn new(
        operator: &'a Operator,
        inputs: &'a [Array],
        attributes: &'a Attributes,
        out: Option<&'a Array>,
    ) -> Result<Self> {
        let known = || operator.parameters.iter().map(|parameter| parameter.name);
        for (key, _) in attributes.iter() {
            ensure!(
                known().any(|name| name == key) || (key.starts_with("__") && key.ends_with("__")),
                Type,
                "there is no parameter `{key:.80}`; the parameters are {:?}",
                known().collect::<Vec<_>>()
            );
        }
        Ok(Self { operator, attributes, inputs, out })
    }

    /// The same call on other arrays.
    pub fn with_inputs(&self, inputs: &'a [Array]) -> Self {
        Self { inputs, ..*self }
    }

    /// A parameter as it was written, or its default.
    pub fn text(&self, name: &str) -> Result<&'a str> {
        let default = || self.operator.parameters.iter().find(|known| known.name == name)?.default;
        // MXNet's Python writes `None` for a dtype that was left out.
        let given = self.attributes.text(name).filter(|&text| (name, text) != ("dtype", "None"));
        given.or_else(default).ok_or_else(|| error!(Type, "the parameter `{name}` is missing"))
    }

    pub fn get<T: for<'v> FromValue<'v>>(&self, name: &str) -> Result<T> {
        attributes::read(name, self.text(name)?)
    }

    pub fn value(&self, name: &str) -> Result<Value> {
        attributes::parse(name, self.text(name)?)
    }

    /// The items of a tuple. A bare number is one item, and `None` is none.
    pub fn list<T: for<'v> FromValue<'v>>(&self, name: &str) -> Result<Vec<T>> {
        match self.value(name)? {
            Value::None => Ok(Vec::new()),
            Value::Tuple(_) => self.get(name),
            _ => Ok(vec![self.get(name)?]),
        }
    }

    /// A parameter that must be one of `words`.
    pub fn word(&self, name: &str, words: &[&str]) -> Result<&'a str> {
        let word = self.text(name)?;
        ensure!(words.contains(&word), Value, "`{name}` must be one of {words:?}, not {word:.80}");
        Ok(word)
    }

    pub fn expected_inputs(&self) -> Result<Vec<Input>> {
        let mut expected = Vec::new();
        for input in &self.operator.inputs {
            let is_taken = match input.condition {
                None => true,
                Some(Condition::Flag(name, wanted)) => {
                    self.get::<Option<bool>>(name)?.unwrap_or(false) == wanted
                }
                Some(Condition::Word(name, word)) => self.text(name)? == word,
            };
            expected.extend(is_taken.then_some(*input));
        }
        Ok(expected)
    }

    pub fn check_input_count(&self) -> Result<()> {
        let (expected, given) = (self.expected_inputs()?, self.inputs.len());
        let fixed = expected.iter().filter(|input| !input.is_variadic).count();
        ensure!(
            given == fixed || (given > fixed && fixed < expected.len()),
            Type,
            "{given} arrays were given for the inputs {:?}",
            expected.iter().map(|input| input.name).collect::<Vec<_>>()
        );
        Ok(())
    }

    /// Hands the call to an operator of arrax, which may write straight to [`Self::out`].
    pub fn forward_into(&self, target: &str) -> Result<Vec<Array>> {
        let takes_out = function(target)?.slot("out").is_some();
        let out = self.out.filter(|_| takes_out).map(|out| ("out", out.clone().into_value()));
        self.forward_with(target, &[], out.as_slice())
    }

    /// Hands the call to an operator of arrax, but for the parameters that the row has `handled`.
    pub fn forward(&self, target: &str, handled: &[&str]) -> Result<Array> {
        only(self.forward_with(target, handled, &[])?)
    }

    /// As [`Self::forward`], with further arguments.
    pub fn forward_with(
        &self,
        target: &str,
        handled: &[&str],
        extras: &[(&str, Value)],
    ) -> Result<Vec<Array>> {
        let mut arguments = Arguments::new(function(target)?);
        for parameter in &self.operator.parameters {
            let is_due = !HINTS.contains(&parameter.name) && !handled.contains(&parameter.name);
            if is_due && let Some(value) = self.stated(parameter)? {
                arguments.set(parameter.keyword, value)?;
            }
        }
        for (keyword, value) in extras {
            arguments.set(keyword, value.clone())?;
        }
        let expected = self.expected_inputs()?;
        let mut positional = Vec::new();
        for (at, array) in self.inputs.iter().enumerate() {
            match expected.get(at).filter(|input| input.is_optional()) {
                Some(input) => arguments.set(input.name, array.clone().into_value())?,
                None => positional.push(array.clone()),
            }
        }
        arguments.place(positional)?;
        arguments.call()
    }

    /// A parameter's value, unless that is MXNet's way to leave it out.
    fn stated(&self, parameter: &Parameter) -> Result<Option<Value>> {
        if self.operator.is_native && self.attributes.text(parameter.name).is_none() {
            return Ok(None);
        }
        let value = self.value(parameter.name)?;
        let is_left_out = match (&value, parameter.default) {
            (Value::None, Some("None" | "()")) => !self.operator.is_native,
            (Value::Tuple(items), Some("()")) => items.is_empty(),
            _ => false,
        };
        Ok((!is_left_out).then_some(value))
    }
}

impl std::ops::Index<usize> for Call<'_> {
    type Output = Array;

    fn index(&self, at: usize) -> &Array {
        &self.inputs[at]
    }
}

/// Calls an operator of arrax with arguments by position, in the dialect.
pub(super) fn apply<const N: usize>(target: &str, values: [Value; N]) -> Result<Array> {
    let mut arguments = Arguments::new(function(target)?);
    arguments.slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = Some(value));
    only(arguments.call()?)
}

pub(super) fn only(mut results: Vec<Array>) -> Result<Array> {
    let count = results.len();
    results
        .pop()
        .filter(|_| count == 1)
        .ok_or_else(|| error!(Value, "there are {count} results, not 1"))
}

fn function(name: &str) -> Result<&'static Function> {
    dialect::function(name).ok_or_else(|| error!(Runtime, "arrax has no operator `{name}`"))
}

/// The slots of a call to an operator of arrax.
struct Arguments {
    function: &'static Function,
    slots: Vec<Option<Value>>,
}

impl Arguments {
    fn new(function: &'static Function) -> Self {
        Self { function, slots: vec![None; function.parameters.len()] }
    }

    fn set(&mut self, keyword: &str, value: Value) -> Result<()> {
        let Some(at) = self.function.slot(keyword) else {
            bail!(Value, "`{keyword}` is not supported, but it is {value}")
        };
        self.slots[at] = Some(value);
        Ok(())
    }

    /// Gives the arrays, in order, to the open parameters that take arrays. One that takes a list
    /// of them gets all that are left.
    fn place(&mut self, arrays: Vec<Array>) -> Result<()> {
        let mut arrays = arrays.into_iter().map(Value::Array);
        for (parameter, slot) in self.function.parameters.iter().zip(&mut self.slots) {
            if arrays.len() == 0 || slot.is_some() || parameter.name == "out" {
                continue;
            }
            let hint = (parameter.hint)();
            if hint.starts_with("Sequence[ArrayLike]") {
                *slot = Some(Value::Tuple(arrays.by_ref().collect()));
            } else if ["ArrayLike", "ndarray", "Any"].iter().any(|kind| hint.contains(kind)) {
                *slot = arrays.next();
            }
        }
        ensure!(arrays.len() == 0, Type, "{} arrays too many were given", arrays.len());
        Ok(())
    }

    fn call(mut self) -> Result<Vec<Array>> {
        let mut results = Vec::new();
        gather(self.function.call(&mut self.slots)?, &mut results)?;
        Ok(results)
    }
}

fn gather(value: Value, results: &mut Vec<Array>) -> Result<()> {
    match value {
        Value::None => {}
        Value::Array(array) => results.push(array),
        Value::List(items) | Value::Tuple(items) | Value::Record(_, items) => {
            items.into_iter().try_for_each(|item| gather(item, results))?;
        }
        other => results.push(other.to_array(None)?),
    }
    Ok(())
}
