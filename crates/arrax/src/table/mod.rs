//! The operator table, through which other languages call operators by name.
//!
//! Each entry is derived from the operator's Rust definition, so the fronts cannot drift apart.
//!
//! ```
//! use arrax::{array, table::{self, Value}};
//!
//! let flip = table::operators().find(|operator| operator.name == "flip").unwrap();
//! let flipped = flip.call(&mut [Some(Value::Array(array![1, 2, 3])), None])?;
//! assert!(matches!(flipped, Value::Array(x) if x == array![3, 2, 1]));
//! # Ok::<(), arrax::Error>(())
//! ```

mod convert;
mod function;
mod nested;
mod placement;
mod value;

pub(crate) use self::convert::{choose, keywords, record};
pub use self::{
    convert::{FromValue, IntoValue},
    function::Function,
    value::{Fields, Register, Value},
};
pub use crate::ops::index::BasicIndex;
use crate::{
    Array, Error, Operand, Result, device, dispatch::observe, error, jit::trace,
    transform::context::Operating,
};

/// An operator, as a dynamic front sees it.
pub struct Operator {
    /// The name within its [namespace](Self::namespace).
    pub name: &'static str,
    /// Further names for the same operator.
    pub aliases: &'static [&'static str],
    /// Whether it is also a method of arrays.
    pub is_method: bool,
    /// Whether it has the interface of a NumPy ufunc.
    pub is_ufunc: bool,
    /// Lists the parameters, in order.
    pub parameters: fn() -> Vec<Parameter>,
    /// Gives the Python annotation of the result.
    pub returns: fn() -> String,
    pub(crate) module: &'static str,
    pub(crate) doc: &'static str,
    pub(crate) invoke: fn(&mut [Option<Value>]) -> Result<Value>,
    pub(crate) elementwise: Option<Elementwise>,
}

/// An elementwise function of some operands, and of `out`, with its other options left alone.
pub type Elementwise = fn(&[Operand<'_>], Option<&Array>) -> Result<Array>;

/// A parameter of an [`Operator`].
pub struct Parameter {
    /// The keyword.
    pub name: &'static str,
    /// A second keyword.
    pub alias: Option<&'static str>,
    /// Gives the value that the parameter has when left out, if it may be.
    pub default: Option<fn() -> Value>,
    /// Whether it takes all remaining positional arguments, as a tuple.
    pub is_variadic: bool,
    /// Gives the Python annotation.
    pub hint: fn() -> String,
}

inventory::collect!(Operator);

/// Every operator, in no particular order.
pub fn operators() -> impl Iterator<Item = &'static Operator> {
    inventory::iter::<Operator>()
}

impl Operator {
    /// `npx`, a submodule of NumPy such as `random`, or nothing for NumPy's top level.
    pub fn namespace(&self) -> &'static str {
        let is_namespace = |module: &&str| {
            [
                "internal",
                "npx",
                "random",
                "linalg",
                "fft",
                "image",
                "sparse",
                "stride_tricks",
                "ufunc",
            ]
            .contains(module)
        };
        self.module.split("::").skip(1).take(2).find(is_namespace).unwrap_or("")
    }

    /// The documentation, without the Rust examples and links.
    pub fn description(&self) -> String {
        let prose: String = self.doc.split("```").step_by(2).collect();
        let lines: Vec<_> =
            prose.lines().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        lines.join("\n").trim().replace("[`", "`").replace("`]", "`")
    }

    /// Calls the operator with one slot for each parameter. An empty slot takes the default.
    #[inline]
    pub fn call(&'static self, arguments: &mut [Option<Value>]) -> Result<Value> {
        if trace::is_active() {
            trace::call(self, arguments)
        } else {
            self.call_directly(arguments)
        }
    }

    /// What stands for [`Self::call`] on this thread just now, with no [`Value`]s to make, if the
    /// operator is elementwise. None of the arrays that it is given may be weak.
    #[inline]
    pub fn elementwise(&self) -> Option<Elementwise> {
        self.elementwise.filter(|_| !observe::any() && !device::are_several())
    }

    /// Calls the operator with no tracer looking on.
    #[inline]
    pub(crate) fn call_directly(&self, arguments: &mut [Option<Value>]) -> Result<Value> {
        let result = match device::are_several() {
            true => self.call_among_devices(arguments),
            false => (self.invoke)(arguments).map_err(|error| error.in_operator(self.name)),
        };
        match &result {
            Ok(value) if value.exposes_scalar() => value.parted_from_scalars(),
            _ => result,
        }
    }

    #[inline(never)]
    fn call_among_devices(&self, arguments: &mut [Option<Value>]) -> Result<Value> {
        placement::gather(arguments)
            .and_then(|_scope| (self.invoke)(arguments))
            .map_err(|error| error.in_operator(self.name))
    }
}

/// Runs the body of an operator, and puts its name on any error.
#[inline(always)]
pub(crate) fn named<T>(name: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let _operating = Operating::enter(name);
    body().map_err(|error| error.in_operator(name))
}

/// Converts one argument of a dynamic call.
#[inline(never)]
pub(crate) fn argument<'a, T: FromValue<'a>>(slot: &'a mut Option<Value>, name: &str) -> Result<T> {
    let value = slot.as_mut().ok_or_else(|| error!(Type, "the argument `{name}` is missing"))?;
    T::from_value(value).map_err(|error| error.at(format_args!("argument `{name}`")))
}

#[cold]
pub(crate) fn wrong_count(given: usize) -> Error {
    error!(Type, "{given} slots were given, which is not one for each parameter")
}

/// Names the `T` of a `Result<T>`.
pub(crate) trait Fallible {
    type Ok;
}

impl<T> Fallible for Result<T> {
    type Ok = T;
}
