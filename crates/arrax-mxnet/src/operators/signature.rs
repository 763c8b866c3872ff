//! How a row states an operator's names, inputs and parameters.
//!
//! ```text
//! Name|alias(data, bias if not no_bias, cell if mode=lstm, mut state, *rest; k, dim=0 as axis)
//! ```
//!
//! Inputs come before the semicolon, and parameters after it, with their defaults. `as` gives the
//! keyword that arrax has for a parameter. Items are parted by a comma and a space, so a default
//! that is a tuple has no spaces.

use super::{Body, Operator};
use crate::dialect::Function;

/// An array that an operator takes.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The keyword.
    pub name: &'static str,
    /// Whether it is a state that the operator changes, as `moving_mean` is.
    pub is_auxiliary: bool,
    /// Whether it stands for any number of arrays.
    pub is_variadic: bool,
    pub(super) condition: Option<Condition>,
}

/// When an input is taken, by the value of a parameter.
#[derive(Clone, Copy, Debug)]
pub(super) enum Condition {
    Flag(&'static str, bool),
    Word(&'static str, &'static str),
}

/// A parameter of an operator.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The keyword.
    pub name: &'static str,
    /// The text that it has when left out, if it may be.
    pub default: Option<&'static str>,
    pub(super) keyword: &'static str,
}

impl Operator {
    pub(super) fn new(signature: &str, body: Box<Body>) -> Self {
        // The table is built once, and lasts as long as the program.
        let signature: &'static str = signature.to_owned().leak();
        let (names, arguments) = split(signature, "(");
        let arguments = arguments.and_then(|rest| rest.strip_suffix(')')).unwrap_or_default();
        let (inputs, parameters) = split(arguments, "; ");
        let items = |list: &'static str| list.split(", ").filter(|item| !item.is_empty());
        let (name, aliases) = split(names, "|");
        Self {
            name,
            aliases: aliases.into_iter().flat_map(|aliases| aliases.split('|')).collect(),
            inputs: items(inputs).map(Input::new).collect(),
            parameters: parameters.into_iter().flat_map(items).map(Parameter::new).collect(),
            is_native: false,
            body,
            count: |_| Ok(1),
        }
    }

    /// The row of one of arrax's own operators. Inputs go to the parameters that take arrays.
    pub(super) fn native(function: &'static Function) -> Self {
        let name = function.name;
        let mut row =
            super::several(&format!("{name}(*data)"), move |call| call.forward_into(name));
        let keywords = function.parameters.iter().flat_map(|known| [Some(known.name), known.alias]);
        let parameter = |name| Parameter { name, default: Some("None"), keyword: name };
        row.parameters = keywords.flatten().map(parameter).collect();
        Self { is_native: true, ..row }
    }
}

impl Input {
    fn new(text: &'static str) -> Self {
        let (name, condition) = split(text, " if ");
        let condition = condition.map(|text| match (text.strip_prefix("not "), split(text, "=")) {
            (Some(flag), _) => Condition::Flag(flag, false),
            (_, (key, Some(word))) => Condition::Word(key, word),
            (_, (flag, None)) => Condition::Flag(flag, true),
        });
        Self {
            name: name.trim_start_matches("mut ").trim_start_matches('*'),
            is_auxiliary: name.starts_with("mut "),
            is_variadic: name.starts_with('*'),
            condition,
        }
    }

    /// Whether some calls go without it.
    pub fn is_optional(&self) -> bool {
        self.condition.is_some()
    }
}

impl Parameter {
    fn new(text: &'static str) -> Self {
        let (text, keyword) = split(text, " as ");
        let (name, default) = split(text, "=");
        Self {
            name,
            default,
            keyword: keyword.unwrap_or(if name == "ctx" { "device" } else { name }),
        }
    }
}

fn split(text: &'static str, separator: &str) -> (&'static str, Option<&'static str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}
